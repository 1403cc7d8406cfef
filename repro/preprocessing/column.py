"""One column of a table, as integer codes into its distinct values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

# The name of a Categorical's categories if a reader inferred them from the cells. Unlike declared
# categories, they may still be binned or excluded.
INFERRED_CATEGORIES = "as read"


def list_values(values: pd.Index) -> list[Hashable]:
    """Return ``values.tolist()``. For text in Arrow's memory, Arrow is four times as fast."""
    if isinstance(values.dtype, pd.StringDtype) and values.dtype.storage == "pyarrow":
        texts = values.array.__arrow_array__()
        if not texts.null_count:
            return texts.to_pylist()
    return values.tolist()


@dataclass(frozen=True, eq=False)
class Column:
    """A dictionary-encoded column. Its methods return new columns.

    Attributes
    ----------
    codes : ndarray of int, shape (row_count,)
        The index in `values` of each row's value, or -1 for a missing value.
    values : pandas.Index
        The distinct values.
    is_declared : bool
        Whether the user declared `values` as the states, for example as categories.
    """

    codes: np.ndarray
    values: pd.Index
    is_declared: bool = False

    def count_values(self) -> np.ndarray:
        """Return the number of rows that have each value."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    def count_observed_rows(self) -> int:
        """Return the number of rows whose value is not missing."""
        return int(np.count_nonzero(self.codes >= 0))

    def get_value(self, row: int) -> str:
        """Return the value in `row` as text, which is empty for a missing value."""
        code = self.codes[row]
        return str(self.values[code]) if code >= 0 else ""

    def is_unique(self, row: int) -> bool:
        """Return whether no other row has the value of `row`."""
        return bool(np.count_nonzero(self.codes == self.codes[row]) == 1)

    def map_codes(self, new_codes: Sequence[int] | np.ndarray, new_values: pd.Index) -> Column:
        """Replace each code ``i`` by ``new_codes[i]``, an index into `new_values` or -1."""
        dtype = np.int8 if len(new_values) < np.iinfo(np.int8).max else np.int32
        lookup = np.full(len(new_codes) + 1, -1, dtype=dtype)  # The last entry maps -1 to -1.
        lookup[:-1] = new_codes
        return Column(lookup.take(self.codes), new_values, self.is_declared)

    def rename_values(self, labels: Sequence[Hashable], order: Sequence[Hashable] = ()) -> Column:
        """Replace ``values[i]`` by ``labels[i]``, merging equal labels.

        `order` lists the new values, by default the labels other than None in order of first
        occurrence. A label that is not in `order` becomes a missing value.
        """
        order = order or [label for label in dict.fromkeys(labels) if label is not None]
        code_by_label = {label: code for code, label in enumerate(order)}
        new_codes = [code_by_label.get(label, -1) for label in labels]
        return self.map_codes(new_codes, pd.Index(order, dtype=object, tupleize_cols=False))

    def mask_values(self, is_missing: np.ndarray) -> Column:
        """Remove the values for which `is_missing` is true; their cells become missing."""
        new_codes = np.where(is_missing, -1, np.cumsum(~is_missing) - 1)
        return self.map_codes(new_codes, self.values[~is_missing])

    def remove_unused_values(self) -> Column:
        """Remove the values that no row has."""
        is_unused = self.count_values() == 0
        return self.mask_values(is_unused) if is_unused.any() else self

    def declare_values(self) -> Column:
        """Mark `values` as the declared states."""
        return replace(self, is_declared=True)

    def select_rows(self, rows: np.ndarray | slice) -> Column:
        """Return the given rows, with all of `values`."""
        return replace(self, codes=self.codes[rows])

    def to_categorical(self) -> pd.Categorical:
        """Convert to a Categorical whose categories record whether they were declared."""
        categories = self.values
        if not self.is_declared:
            categories = categories.infer_objects().rename(INFERRED_CATEGORIES)
        return pd.Categorical.from_codes(self.codes, categories, validate=False)
