"""The decorators that compile functions with Numba.

Kernels allocate nothing: Python passes them their arrays. Numba can then omit reference counting,
which would otherwise dominate calls that pass tuples of arrays.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
import numpy as np

from repro.jit import numba_hooks

# Casts for use in kernels. An unsigned index avoids Numba's check for a negative one.
as_signed: Any = np.int64
as_unsigned: Any = np.uint64

_entry_points: dict[tuple[Any, ...], Callable[..., Any]] = {}


def jit_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    dispatcher = numba.njit(nogil=True, **numba_hooks.DISPATCHER_OPTIONS)(function)
    numba_hooks.install_kernel_cache(dispatcher)
    return dispatcher


def jit_internal[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It has no wrapper, so Python must not call it."""
    return cast(Function, numba_hooks.InternalFunction(function))


def jit_noinline[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit_internal`, but never inlined, so that a long function is optimized only once."""
    vars(function)["llvm_attributes"] = ["noinline"]
    return jit_internal(function)


def jit_cold[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit_noinline`, for a rarely called function that LLVM moves out of hot loops."""
    vars(function)["llvm_attributes"] = ["noinline", "cold"]
    return jit_internal(function)


def jit_shared[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `jit_noinline`, but compiled with its callees once, however many kernels call it."""
    vars(function)["is_shared"] = True
    return jit_internal(function)


def jit_intrinsic(definition: Callable[..., Any]) -> Any:
    """Define a function in LLVM code. Callers omit the first parameter of `definition`."""
    return numba.extending.intrinsic(definition)


def jit_record[Record: type](record_class: Record) -> Record:
    """Mark a NamedTuple that kernels take by address. They can only read its fields by name."""
    numba_hooks.register_record(record_class)
    return record_class


def get_entry_point(kernel: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """Return the machine code of `kernel` for `arguments`, bypassing 10 µs of type dispatch.

    A record is identified by its class alone, so the class must determine the types of its fields.
    With bounds checks on, the dispatcher is returned instead, and a test verifies that assumption.
    """
    if numba.config.BOUNDSCHECK:
        return kernel
    key = (kernel, *map(_get_type_key, arguments))
    if key not in _entry_points:
        _entry_points[key] = kernel.compile(tuple(map(numba.typeof, arguments)))
    return _entry_points[key]


def _get_type_key(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return type(value)


@cache
def has_vector_popcount() -> bool:
    """Whether kernels are compiled with AVX-512's vector instruction for counting bits."""
    return "+avx512vpopcntdq" in numba_hooks.get_target_features()
