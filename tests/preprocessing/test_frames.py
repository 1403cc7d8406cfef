from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import repro
from repro.preprocessing.frames import extract_column_arrays

ANSWERS = pd.DataFrame({"a": ["yes", "no", "no"] * 20, "b": ["yes", "no", "yes", "no"] * 15})
TIMES = pd.to_datetime(["2020-01-01", "2020-01-02"])
COLUMNS = {
    "object integers": pd.Series([1, 2], dtype=object),
    "object booleans": pd.Series([False, True], dtype=object),
    "object numbers": pd.Series([1, 2.5], dtype=object),
    "huge integers": pd.Series([1, 10**30]),
    "mixed": pd.Series([1, "x"]),
    "decimal": pd.Series([Decimal("1.5"), Decimal(2)]),
    "dates": pd.Series([date(2020, 1, 1), date(2020, 1, 2)]),
    "times": pd.Series([time(1), time(2)]),
    "bytes": pd.Series([b"a", b"b"]),
    "lists": pd.Series([[1], [1, 2]]),
    "tuples": pd.Series([(1, 2), (3, 4)]),
    "dicts": pd.Series([{"a": 1}, {"a": 2}]),
    "complex": pd.Series([1j, 2j]),
    "half": pd.Series([0.5, 1], dtype="float16"),
    "infinite": pd.Series([0.5, np.inf]),
    "nullable integers": pd.Series([1, 2], dtype="Int8"),
    "nullable booleans": pd.Series([False, True], dtype="boolean"),
    "sparse": pd.Series([0, 1], dtype="Sparse[int]"),
    "periods": pd.Series(TIMES.to_period("D")),
    "time zone": pd.Series(TIMES.tz_localize("Asia/Tokyo")),
    "object durations": pd.Series(pd.to_timedelta([1, 2], "D"), dtype=object),
    "intervals": pd.Series(pd.interval_range(0, 2)),
    "interval categories": pd.Series(pd.cut([1, 5], 2)),
    **{
        f"Arrow {array.type}": pd.Series(pd.arrays.ArrowExtensionArray(array))
        for array in [
            pa.array([1, 2]),
            pa.array([False, True]),
            pa.array(["a", "b"]),
            pa.array(["a", "b"]).dictionary_encode(),
            pa.array([[1], [2]]),
            pa.array(TIMES.date),
            pa.array(TIMES.tz_localize("Asia/Tokyo")),
            pa.array(TIMES - TIMES[0]),
            pa.array([Decimal("1.5"), Decimal(2)]),
        ]
    },
}


@pytest.mark.parametrize("has_missing_value", [False, True])
@pytest.mark.parametrize("name", COLUMNS)
def test_column_of_any_dtype_has_two_states(name, has_missing_value):
    rows = [0, 1, 1, 0, 2] if has_missing_value else [0, 1, 1, 0]
    frame = COLUMNS[name].reindex(rows).to_frame("x")
    network = repro.fit(frame, [], missing="drop", quiet=True)
    assert len(network.states["x"]) == 2
    assert network.log_likelihood(frame) == pytest.approx(4 * np.log(0.5))


@pytest.mark.parametrize("values", [(1, 0), (True, False)])
def test_object_column_equals_typed_column(values):
    frame = ANSWERS.replace(dict(zip(["yes", "no"], values, strict=True))).astype(object)
    result = repro.learn(frame, "hc")
    expected = repro.learn(frame.infer_objects(), "hc")
    assert repr(result.cases.states) == repr(expected.cases.states)
    assert result.score == expected.score


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_table_of_another_library_equals_dataframe(library):
    table = pa.table(ANSWERS)
    if library == "polars":
        table = pytest.importorskip("polars").DataFrame(table)
    assert repro.learn(table, "hc").score == repro.learn(ANSWERS, "hc").score
    assert repro.score(table, []) == repro.score(ANSWERS, [])
    network = repro.fit(table, repro.DAG(["a"], []))
    assert network.log_likelihood(table, by_row=True).equals(network.log_likelihood(ANSWERS, True))


@pytest.mark.parametrize("table", [ANSWERS["a"], ANSWERS.to_numpy(), "cases.csv"])
def test_other_type_raises_input_error(table):
    with pytest.raises(repro.InputError, match="must be a pandas DataFrame"):
        repro.learn(table)


def test_column_arrays_are_the_same_without_the_private_method_of_pandas(monkeypatch):
    frame = pd.DataFrame({"count": [1, 2], "text": ["a", "b"], "state": pd.Categorical([0, 1])})
    frame["time"] = pd.to_datetime(["2024-01-01", "2024-01-02"])

    def describe_arrays():
        return [(type(array), list(array)) for array in extract_column_arrays(frame).values()]

    expected = describe_arrays()
    monkeypatch.delattr(pd.DataFrame, "_iter_column_arrays", raising=False)
    assert describe_arrays() == expected
