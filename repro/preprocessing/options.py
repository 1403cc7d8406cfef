"""The options that control how a table is converted to discrete cases."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

from numpy.typing import ArrayLike

from repro._support.errors import InputError, build_unknown_name_error
from repro._support.notices import format_names
from repro._support.parameters import format_parameter
from repro._support.validation import check_count, check_range
from repro.model.arcs import Node
from repro.preprocessing.limits import MAX_MAGNITUDE, MAX_STATES

type ColumnNames = Hashable | Iterable[Hashable]
type MissingStrategy = Literal["fill", "state", "drop"]
type DecimalSeparator = Literal[".", ","]
type DateOrder = Literal["day-first", "month-first"]
type BinSpecification = int | tuple[float, ...]  # A maximum bin count, or the edges.

DEFAULT_BIN_COUNT = 4
_OTHER_COLUMNS = "*"
_LIST_KEYWORDS = ("drop", "keep", "merge_case", "gap_states", "gap_marks")
# Public functions forward every keyword that they do not know, so a misspelling of one of their
# parameters is detected here. These are the names to suggest.
_CALLER_KEYWORDS = (
    "learner",
    "score",
    "seed",
    "start",
    "max_parents",
    "time_limit",
    "required",
    "forbidden",
    "tiers",
    "replicates",
)


class TableOptions(TypedDict, total=False):
    """The keywords of `learn`, `score`, `fit` and `bootstrap` that control how a table is encoded.

    A parameter that takes a list of columns also takes a single column name.

    Parameters
    ----------
    bins : int or mapping, optional
        The number of bins of each column that has more distinct numbers, dates, durations or
        answers on a scale. A mapping names columns that are always binned, each with a bin count
        or a list of bin edges; its key ``"*"`` sets the bin count of the other columns. By default
        each column's bin count is chosen from the data, and is usually 4.
    max_values : int, default 20
        A column with more distinct values is binned, or tested for being an identifier. If it is
        given, a column with no more values than this is binned only as `bins` says.
    drop : list of column names, optional
        Columns to exclude.
    keep : list of column names, optional
        Columns in which each distinct value is a state: they are never binned or excluded, and
        tokens such as ``NA`` are not missing values.
    merge_case : list of column names, optional
        Columns in which values that differ only in letter case are one state.
    missing : {"fill", "state", "drop"}, default "fill"
        Estimate missing values by expectation–maximization (EM), encode them as the state
        ``(missing)``, or drop their rows.
    gap_states : list of column names, optional
        Columns whose missing values become the state ``(missing)``, regardless of `missing`.
    gap_marks : list of str or float, optional
        Additional cell values that denote a missing value, such as -99.
    fill_seed : int, default 0
        The random seed of EM's draws.
    decimal : {".", ","}, optional
        The decimal separator, for columns in which a value such as ``1,234`` is ambiguous.
    dates : {"day-first", "month-first"}, optional
        The field order, for columns in which a date such as ``01/02/2024`` is ambiguous.
    weights : column name or array of int, optional
        The number of cases that each row stands for. The result is that of the table in which each
        row is repeated so often.
    quiet : bool, default False
        Record the notices in the encoding without printing them.
    """

    # Mapping keys are invariant, so `Mapping[Node, ...]` would reject a `dict[str, int]`.
    bins: int | Mapping[Any, int | Collection[float]]
    max_values: int
    drop: ColumnNames
    keep: ColumnNames
    merge_case: ColumnNames
    missing: MissingStrategy
    gap_states: ColumnNames
    gap_marks: str | float | Iterable[str | float]
    fill_seed: int
    decimal: DecimalSeparator | None
    dates: DateOrder | None
    weights: Hashable | ArrayLike
    quiet: bool


@dataclass(frozen=True)
class EncodingOptions:
    """Validated `TableOptions`, with defaults filled in, lists as tuples and `bins` as a dict."""

    bins: dict[Node, BinSpecification] = field(default_factory=dict)
    max_values: int = 20
    drop: tuple[Node, ...] = ()
    keep: tuple[Node, ...] = ()
    merge_case: tuple[Node, ...] = ()
    missing: MissingStrategy = "fill"
    gap_states: tuple[Node, ...] = ()
    gap_marks: tuple[str | float, ...] = ()
    fill_seed: int = 0
    decimal: DecimalSeparator | None = None
    dates: DateOrder | None = None
    weights: Hashable | ArrayLike = None
    quiet: bool = False

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> EncodingOptions:
        """Normalize and validate `keywords`. Raise `InputError` for an invalid name or value."""
        if not keywords:
            return _DEFAULT_OPTIONS
        arguments: dict[str, Any] = {}
        for keyword, value in keywords.items():
            _check_keyword(keyword)
            if keyword == "bins":
                arguments[keyword] = _normalize_bins(value)
            elif keyword in _LIST_KEYWORDS:
                arguments[keyword] = _to_tuple(value)
            else:
                arguments[keyword] = value
        options = cls(**arguments)
        options._validate_values()
        return options

    @property
    def binned_columns(self) -> tuple[Node, ...]:
        """The columns that `bins` names, which are binned however few values they have."""
        return tuple(node for node in self.bins if node != _OTHER_COLUMNS)

    @property
    def weight_columns(self) -> tuple[Node, ...]:
        """The column that `weights` names, if it names one."""
        if self.weights is None or not isinstance(self.weights, Hashable):
            return ()
        return (self.weights,)

    @property
    def columns(self) -> tuple[Node, ...]:
        """The columns that any option names."""
        listed_columns = self.drop + self.keep + self.merge_case + self.gap_states
        return listed_columns + self.binned_columns + self.weight_columns

    def get_bin_specification(self, node: Node) -> BinSpecification | None:
        """Return the maximum bin count or the bin edges of the column `node`, if given."""
        return self.bins.get(node, self.bins.get(_OTHER_COLUMNS))

    def _validate_values(self) -> None:
        _check_choice("missing", self.missing, get_args(MissingStrategy.__value__))
        if self.decimal is not None:
            _check_choice("decimal", self.decimal, get_args(DecimalSeparator.__value__))
        if self.dates is not None:
            _check_choice("dates", self.dates, get_args(DateOrder.__value__))
        check_count("fill_seed", self.fill_seed)
        check_count("max_values", self.max_values, 2, MAX_STATES)
        for node, specification in self.bins.items():
            _check_bin_specification(node, specification)
        for node in self.keep:
            if node in self.binned_columns or node in self.merge_case:
                keyword = "merge_case" if node in self.merge_case else "bins"
                raise InputError(
                    f"column {node!r} cannot be in both {format_parameter('keep')} and "
                    f"{format_parameter(keyword)}"
                )


_DEFAULT_OPTIONS = EncodingOptions()


def _check_keyword(keyword: str) -> None:
    table_keywords = TableOptions.__annotations__
    if keyword not in table_keywords:
        caller_keywords = [name for name in _CALLER_KEYWORDS if name != keyword]
        raise build_unknown_name_error("option", keyword, [*table_keywords, *caller_keywords])


def _check_choice(keyword: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(
            f"{format_parameter(keyword)} must be one of {format_names(choices)}, not {value!r}"
        )


def _check_bin_specification(node: Node, specification: BinSpecification) -> None:
    if node != _OTHER_COLUMNS and isinstance(specification, tuple) and specification:
        name = f"each edge of {node!r} in {format_parameter('bins')}"
        for edge in specification:
            check_range(name, edge, -MAX_MAGNITUDE, MAX_MAGNITUDE)
    else:
        check_count("bins", specification, 2, MAX_STATES)


def _normalize_bins(bins: Any) -> dict[Node, Any]:
    """Return `bins` as a dict, with each list, array or range of edges as a tuple."""
    if not isinstance(bins, Mapping):
        return {_OTHER_COLUMNS: bins}
    return {
        node: _to_tuple(specification) if isinstance(specification, Sized) else specification
        for node, specification in bins.items()
    }


def _to_tuple(value: Any) -> tuple[Any, ...]:
    """Convert an iterable to a tuple. A string or a scalar becomes a tuple of one item."""
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
