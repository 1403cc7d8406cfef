"""Converts a DataFrame to discrete cases, and records how in an `Encoding`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Unpack

import numpy as np
import pandas as pd

from repro._support.errors import InputError, build_unknown_name_error
from repro._support.notices import log_notice
from repro._support.parameters import format_parameter
from repro.model.arcs import Node
from repro.model.cases import Cases
from repro.preprocessing.bin_selection import select_bin_counts
from repro.preprocessing.column import INFERRED_CATEGORIES, Column, list_values
from repro.preprocessing.column_encoder import ColumnEncoder
from repro.preprocessing.encoding import Encoding
from repro.preprocessing.factorization import ColumnArray, factorize_array
from repro.preprocessing.frames import Table, convert_to_frame, extract_column_arrays
from repro.preprocessing.frequency_detection import check_frequency_table
from repro.preprocessing.limits import MAX_STATES
from repro.preprocessing.missing_values import handle_missing_values
from repro.preprocessing.options import EncodingOptions, TableOptions
from repro.preprocessing.weights import describe_weights, expand_rows, read_weights


def fit_encoding(frame: Table | Cases, **table: Unpack[TableOptions]) -> tuple[Cases, Encoding]:
    """Encode a table for counting.

    Parameters
    ----------
    frame : DataFrame, Arrow table or Cases
        One row for each case. Declared categories become states unchanged. `Cases` are returned
        as they are.
    **table
        See `TableOptions`.

    Returns
    -------
    cases : Cases
        The table without the excluded columns. It has missing values only if `missing` is "fill".
    encoding : Encoding
        The decisions, with the notices that `read_cases` left in ``frame.attrs``.

    Raises
    ------
    InputError
        If the table or an option is invalid, or the values of a column are ambiguous.
    """
    options = EncodingOptions.from_keywords(table)
    encoding_keywords = [keyword for keyword in table if keyword != "quiet"]
    if isinstance(frame, Cases):
        if encoding_keywords:
            parameter = format_parameter(encoding_keywords[0])
            raise InputError(f"these cases are already encoded, so {parameter} cannot apply")
        return frame, Encoding()

    frame = convert_to_frame(frame)
    arrays = extract_column_arrays(frame)
    reader_notices = frame.attrs.get("notices", ())
    if not encoding_keywords and (cases := _stack_declared_columns(arrays)):
        return cases, Encoding(notices=reader_notices)

    for node in options.columns:
        if node not in arrays:
            raise build_unknown_name_error("column", node, arrays)
    encoder = ColumnEncoder(options)
    included_arrays = {
        node: array for node, array in arrays.items() if node not in encoder.exclusion_reasons
    }
    if options.weights is None:
        notices = check_frequency_table(arrays, options)
    else:
        weights = read_weights(arrays, frame.index, options)
        included_arrays = expand_rows(included_arrays, weights)
        notices = [describe_weights(weights)]
    incomplete_cases = _encode_columns(
        encoder, included_arrays, may_bin_few_values="max_values" not in table
    )
    notices += encoder.format_notices()
    cases, missing_counts = handle_missing_values(incomplete_cases, options, notices)
    if not options.quiet:
        for notice in notices:
            log_notice(notice)
    return cases, Encoding(
        bins=encoder.binner.bins,
        left_out=encoder.exclusion_reasons,
        kept=options.keep,
        merged_case=options.merge_case,
        gap_marks=tuple(map(str, options.gap_marks)),
        gaps=missing_counts,
        missing=options.missing,
        fill_seed=options.fill_seed,
        notices=(*reader_notices, *notices),
        skip_rules=dict(cases.skip_rules),
    )


def _stack_declared_columns(arrays: Mapping[Node, ColumnArray]) -> Cases | None:
    """The fast path: return the cases if all states are declared and no value is missing."""
    states = []
    column_codes = []
    for array in arrays.values():
        if not isinstance(array, pd.Categorical):
            return None
        categories = array.categories
        if categories.name == INFERRED_CATEGORIES or len(categories) > MAX_STATES:
            return None
        states.append(tuple(list_values(categories)))
        column_codes.append(array.codes)
    codes = np.concatenate(column_codes, dtype=np.uint16, casting="unsafe")
    cases = Cases(tuple(arrays), states, codes.reshape(len(arrays), -1))
    return cases if cases.is_complete else None


def _encode_columns(
    encoder: ColumnEncoder, arrays: Mapping[Node, ColumnArray], may_bin_few_values: bool
) -> Cases:
    """Return the columns that `encoder` includes, with `MISSING_CODE` for missing values."""
    row_count = max(map(len, arrays.values()), default=0)
    codes = np.empty((len(arrays), row_count), dtype=np.uint16)
    variables: dict[Node, int] = {}
    states: dict[Node, tuple[Hashable, ...]] = {}
    binner = encoder.binner

    def store_column(node: Node, column: Column) -> None:
        codes[variables.setdefault(node, len(variables))] = column.codes
        states[node] = tuple(column.values.tolist())

    def encode_nodes(nodes: Iterable[Node]) -> Cases:
        for node in nodes:
            if column := encoder.encode_column(node, factorize_array(arrays[node])):
                store_column(node, column)
        for node, column in encoder.resolve_ambiguous_tokens().items():
            store_column(node, column)
        if not variables:
            notices = encoder.format_notices()
            raise InputError("; ".join(["no column is left to learn from", *notices]))
        fine_values = {variables[node]: values for node, values in binner.fine_values.items()}
        return Cases(tuple(variables), list(states.values()), codes[: len(variables)], fine_values)

    cases = encode_nodes(arrays)
    ordered_columns = {
        variables[node]: column
        for node, column in binner.ordered_columns.items()
        if may_bin_few_values or node in binner.bins
    }
    for variable, bin_count in select_bin_counts(cases, ordered_columns).items():
        binner.selected_counts[cases.nodes[variable]] = bin_count
    return encode_nodes(binner.selected_counts) if binner.selected_counts else cases
