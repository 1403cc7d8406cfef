"""One direct test for each use of Numba's private interfaces."""

import gc
import re
from types import SimpleNamespace
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core.compiler import DefaultPassBuilder, Flags  # noqa: TID251

from repro.jit import numba_hooks
from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import (
    get_entry_point,
    jit_internal,
    jit_kernel,
    jit_noinline,
    jit_record,
    jit_shared,
)
from repro.jit.records import PinnedRecord


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


@jit_record
class Accumulator(NamedTuple):
    totals: np.ndarray
    increment: int


@jit_internal
def add_one(value):
    return value + 1


@jit_noinline
def scale_value(value):
    return value * value + 3


def call_both_helpers(value):
    return add_one(value) + add_one(1) + add_one(2) + scale_value(value)


def add_increment(accumulator):
    accumulator.totals[0] += accumulator.increment


def get_llvm_code(kernel):
    return kernel.inspect_llvm(kernel.signatures[0])


def test_dispatcher_options_disable_allocation():
    def allocate_array():
        return np.zeros(3)[0]

    with pytest.raises(numba.TypingError, match="array passed into the function"):
        jit_kernel(allocate_array)()


def test_callees_are_linked_into_the_kernel_with_their_attributes():
    kernel = jit_kernel(call_both_helpers)
    assert kernel(4) == 5 + 2 + 3 + 19
    definitions = re.findall("^define .*", get_llvm_code(kernel), re.MULTILINE)
    assert not [line for line in definitions if "add_one" in line]
    (noinline_definition,) = [line for line in definitions if "scale_value" in line]
    assert noinline_definition.startswith("define internal")
    (compiled_callee,) = add_one.dispatcher.overloads.values()
    assert compiled_callee.library.get_pointer_to_function("any") == 0


def test_constant_arguments_share_one_compilation():
    jit_kernel(call_both_helpers)(4)
    assert add_one.dispatcher.signatures == [(numba.int64,)]


def test_second_dispatcher_loads_the_cached_machine_code():
    first = jit_kernel(call_both_helpers)
    second = jit_kernel(call_both_helpers)
    assert first(4) == second(4)
    assert (first.stats.cache_hits.total(), second.stats.cache_hits.total()) == (0, 1)


def test_kernel_from_the_cache_can_be_linked_into_another():
    jit_kernel(call_both_helpers)(4)
    callee = jit_kernel(call_both_helpers)

    @jit_kernel
    def double_result(value):
        return 2 * callee(value)

    assert double_result(4) == 2 * 29
    assert callee.stats.cache_hits.total() == 1


def test_shared_function_is_compiled_once_for_all_kernels(monkeypatch):
    optimized_names = []
    optimize_module = numba_hooks._LinkedLibrary._optimize_final_module

    def record_optimization(library):
        optimized_names.append(library.name.rpartition(".")[2])
        optimize_module(library)

    monkeypatch.setattr(numba_hooks._LinkedLibrary, "_optimize_final_module", record_optimization)

    @jit_shared
    def inner(value):
        return scale_value(value)

    @jit_shared
    def outer(value):
        return add_one(inner(value))

    @jit_kernel
    def call_outer(value):
        return outer(value)

    @jit_kernel
    def call_both(value):
        return outer(value) + inner(value) + scale_value(value)

    assert (call_outer(4), call_both(4)) == (20, 58)
    assert optimized_names == ["inner", "outer", "call_outer", "call_both"]
    assert not re.search("^define .*5inner", get_llvm_code(call_both), re.MULTILINE)
    assert re.search("^declare .*5inner", get_llvm_code(call_both), re.MULTILINE)


def test_every_removed_pass_exists_in_numba():
    state = SimpleNamespace(func_ir=None, flags=Flags())
    pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
    assert {step.name() for step, _ in pipeline.passes} > numba_hooks._UNUSED_PASSES


@pytest.mark.skipif(numba.config.BOUNDSCHECK, reason="entry points then dispatch on types")
@pytest.mark.parametrize("totals", [np.zeros(1, dtype=np.float32), [0.0]])
def test_entry_point_rejects_a_record_with_a_wrong_array(totals):
    entry_point = get_entry_point(jit_kernel(add_increment), (Accumulator(np.zeros(1), 5),))
    with pytest.raises(TypeError, match="record Accumulator has the wrong type"):
        entry_point(Accumulator(totals, 5))


def test_record_is_passed_as_one_pointer():
    accumulator = Accumulator(np.zeros(1), 5)
    kernel = jit_kernel(add_increment)
    kernel(accumulator)
    get_entry_point(kernel, (accumulator,))(accumulator)
    assert accumulator.totals[0] == 10
    model = kernel.targetctx.data_model_manager[numba.typeof(accumulator)]
    assert model.get_argument_type().is_pointer


def test_iterator_yields_set_bits_across_empty_words():
    @jit_kernel
    def list_bits(bitset, indexes):
        for position, index in enumerate(iterate_bits(bitset)):
            indexes[position] = index

    indexes = np.full(5, -1)
    list_bits(np.array([0b101, 0, -(2**63), 0]), indexes)
    assert indexes.tolist() == [0, 2, 191, -1, -1]


def test_listener_logs_once_and_restores_garbage_collection(capsys):
    listener = numba_hooks.CompilationListener()
    start_event = SimpleNamespace(data={"dispatcher": SimpleNamespace(py_func=jit_kernel)})
    for _ in range(2):
        listener.on_start(start_event)
        listener.on_start(start_event)
        listener.on_end(start_event)
        assert not gc.isenabled()
        listener.on_end(start_event)
        assert gc.isenabled()
    assert capsys.readouterr().err.count("compiling") == 1


def test_target_features_follow_the_configuration(monkeypatch):
    monkeypatch.setattr(numba.config, "CPU_FEATURES", None)
    assert numba_hooks.get_target_features().startswith(("+", "-"))
    monkeypatch.setattr(numba.config, "CPU_FEATURES", "+sse2")
    assert numba_hooks.get_target_features() == "+sse2"


@jit_record
class Wrapper(NamedTuple):
    first: Accumulator
    scale: int
    second: Accumulator


def test_pinned_nested_record_is_passed_as_an_address():
    @jit_kernel
    def transfer_increment(wrapper):
        wrapper.second.totals[0] += wrapper.scale * wrapper.first.increment

    wrapper = Wrapper(Accumulator(np.zeros(1), 5), 3, Accumulator(np.zeros(1), 7))
    pinned = PinnedRecord(wrapper)
    get_entry_point(transfer_increment, (wrapper,))(pinned.argument)
    assert (wrapper.first.totals[0], wrapper.second.totals[0]) == (0, 15)
