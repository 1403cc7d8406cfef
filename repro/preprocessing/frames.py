"""Converts a table of any library to a DataFrame, and extracts the arrays of its columns."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from repro._support.errors import InputError
from repro._support.notices import format_names, log_notice
from repro._support.text import normalize_text
from repro.model.arcs import Node
from repro.preprocessing.column import list_values
from repro.preprocessing.factorization import ColumnArray, factorize_array
from repro.preprocessing.limits import MAX_STATES, check_table_size
from repro.preprocessing.spelling import is_numeral

_MAX_DECLARED_NUMERALS = 20


class ArrowTable(Protocol):
    """A table that exports Arrow data, as a polars DataFrame and a pyarrow Table do."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


type Table = pd.DataFrame | ArrowTable


def convert_to_frame(table: Table) -> pd.DataFrame:
    """Return `table` if it is a pandas DataFrame, and otherwise convert it through Arrow."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # A Series exports Arrow data too, but is not a table.
            frame = convert_arrow_table(pa.table(table))
            for notice in frame.attrs.get("notices", ()):
                log_notice(notice)
            return frame
    raise InputError(
        f"cases must be a pandas DataFrame, a polars DataFrame or an Arrow table, not "
        f"{type(table).__name__}; repro.read_cases reads one from a file"
    )


def convert_arrow_table(table: pa.Table) -> pd.DataFrame:
    """Convert `table`, with a named pandas index as columns, and without its nested columns.

    A notice in ``attrs["notices"]`` names the nested columns. A dictionary that only compresses its
    column does not become declared categories.
    """
    _check_distinct_names(table.column_names)
    nested_names = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    metadata = table.schema.pandas_metadata or {"columns": []}
    frame = table.drop_columns(nested_names).to_pandas()
    index_names = [name for name in frame.index.names if name is not None and name not in frame]
    if index_names:
        frame = frame.reset_index(index_names)
    # Parquet stores the categories of text only, but pandas records which columns had them.
    categorical_names = {
        entry["name"] for entry in metadata["columns"] if entry["pandas_type"] == "categorical"
    }
    for name, series in frame.items():
        if isinstance(series.dtype, pd.CategoricalDtype):
            if not _has_declared_states(series):
                frame[name] = series.astype(series.cat.categories.dtype)
        elif name in categorical_names:
            frame[name] = factorize_array(_get_array(series)).declare_values().to_categorical()
    frame.attrs = {}
    if nested_names:
        notice = f"excluded {format_names(nested_names)}: lists and records cannot be states"
        frame.attrs["notices"] = (notice,)
    return frame


def _has_declared_states(series: pd.Series) -> bool:
    """Return False for an unordered dictionary of raw cells: blank ones, or many numerals."""
    categories = series.cat.categories
    if series.cat.ordered or categories.dtype != "str":
        return True
    if len(categories) > MAX_STATES or any(
        not text or normalize_text(text) != text for text in categories
    ):
        return False
    return sum(map(is_numeral, categories)) <= _MAX_DECLARED_NUMERALS


def extract_column_arrays(frame: pd.DataFrame) -> dict[Node, ColumnArray]:
    """Return the array of each column by name, without copying.

    Raises
    ------
    InputError
        If `frame` is empty or too large, or has duplicate column names.
    """
    row_count, column_count = frame.shape
    if row_count == 0:
        raise InputError("the table has no rows")
    if column_count == 0:
        raise InputError("the table has no columns")
    check_table_size(row_count, column_count)
    arrays = dict(zip(list_values(frame.columns), _iterate_arrays(frame), strict=True))
    if len(arrays) < column_count:
        _check_distinct_names(frame.columns)
    return arrays


def _iterate_arrays(frame: pd.DataFrame) -> Iterable[ColumnArray]:
    """Iterate over the arrays of the columns, which the caller must not modify.

    Every public way builds a Series for each column, which takes as long as a small search. It is
    the fallback, in case a later pandas removes its private method.
    """
    if hasattr(frame, "_iter_column_arrays"):
        return frame._iter_column_arrays()
    return (_get_array(series) for _, series in frame.items())


def _check_distinct_names(names: Iterable[Node]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"two columns are named {name!r}")


def _get_array(series: pd.Series) -> ColumnArray:
    """Return the array of `series`, unwrapped if it is a plain NumPy array."""
    array = series.array
    return np.asarray(array) if type(array) is pd.arrays.NumpyExtensionArray else array
