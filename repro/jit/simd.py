"""The innermost counting loops, written with LLVM's portable vector types.

Numba's auto-vectorizer does not produce these, or adds set-up code that dominates short loops.
"""

from itertools import batched
from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from repro.jit.decorators import jit_intrinsic
from repro.jit.numba_hooks import cgutils

MAX_ACCUMULATED_ROWS = 15  # The largest count that fits into a nibble.
CACHE_LINE_BYTES = 64
CODES_PER_VECTOR = 64
FLOATS_PER_VECTOR = 8

_CODE_VECTOR = ir.VectorType(ir.IntType(16), CODES_PER_VECTOR)
_WORD_VECTOR = ir.VectorType(ir.IntType(64), 8)
_FLOAT_VECTOR = ir.VectorType(ir.DoubleType(), FLOATS_PER_VECTOR)
_ROW_VECTOR = ir.VectorType(ir.IntType(16), 16)


def allocate_aligned_array(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Return an uninitialized array that starts on a cache line."""
    byte_count = prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + CACHE_LINE_BYTES, dtype=np.uint8)
    offset = -buffer.__array_interface__["data"][0] % CACHE_LINE_BYTES
    return np.ndarray(shape, dtype, buffer, offset)


@jit_intrinsic
def match_codes(_typing_context: Any, codes: Any, code: Any) -> Any:
    """Return a word whose bit i is set if ``codes[i] == code``, for the first 64 uint16 codes."""

    def emit_match(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (code_array,) = _unpack_arrays(context, builder, signature, arguments)
        values = builder.load(builder.bitcast(code_array.data, _CODE_VECTOR.as_pointer()), align=2)
        broadcast = _broadcast_code(builder, arguments[1])
        return builder.bitcast(builder.icmp_unsigned("==", values, broadcast), ir.IntType(64))

    return types.int64(codes, code), emit_match


@jit_intrinsic
def count_row_batch(
    _typing_context: Any,
    codes: Any,
    arities: Any,
    variables: Any,
    counts: Any,
    first_row: Any,
    replica_stride: Any,
) -> Any:
    """Increment the uint32 `counts` at the cell keys of the 64 rows from `first_row` on.

    A key has 16 bits, with one digit for each of `variables`, most significant first, in the base
    of its entry in `arities`. Row r counts at ``key + r % 4 * replica_stride``. `codes` has shape
    (variable_count, row_count), dtype uint16 and C order. The keys stay in registers, because a
    load would wait until the addresses of the earlier increments are known.
    """

    def emit_counting(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = _unpack_arrays(context, builder, signature, arguments)
        code_array, arity_array, variable_array, count_array = arrays
        first_row, replica_stride = arguments[-2:]
        row_count = builder.extract_value(code_array.shape, 1)
        key_vector = cgutils.alloca_once_value(builder, _CODE_VECTOR(None))
        with cgutils.for_range(builder, variable_array.nitems) as loop:
            variable = builder.load(builder.gep(variable_array.data, [loop.index]))
            arity = builder.load(builder.gep(arity_array.data, [variable]))
            base = _broadcast_code(builder, builder.trunc(arity, _CODE_VECTOR.element))
            offset = builder.add(builder.mul(variable, row_count), first_row)
            address = builder.gep(code_array.data, [offset])
            digits = builder.load(builder.bitcast(address, _CODE_VECTOR.as_pointer()), align=2)
            shifted_keys = builder.mul(builder.load(key_vector), base)
            builder.store(builder.add(shifted_keys, digits), key_vector)
        replicas = [
            builder.gep(count_array.data, [builder.mul(replica_stride, cgutils.intp_t(replica))])
            for replica in range(4)
        ]
        word_vector = ir.VectorType(cgutils.intp_t, CODES_PER_VECTOR // 4)
        key_words = builder.bitcast(builder.load(key_vector), word_vector)
        for index in range(word_vector.count):
            word = builder.extract_element(key_words, cgutils.int32_t(index))
            for lane, replica in enumerate(replicas):
                shifted_word = builder.lshr(word, cgutils.intp_t(16 * lane))
                address = builder.gep(replica, [builder.and_(shifted_word, cgutils.intp_t(0xFFFF))])
                builder.store(builder.add(builder.load(address), cgutils.int32_t(1)), address)

    return types.void(codes, arities, variables, counts, types.intp, types.intp), emit_counting


@jit_intrinsic
def intersect_bitmaps(_typing_context: Any, first: Any, second: Any, target: Any) -> Any:
    """Count the bits set in both bitmaps, and store their intersection unless `target` is None.

    Each bitmap is aligned to 64 bytes, and its length is a multiple of 8 words.
    """

    def emit_intersection(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = _unpack_arrays(context, builder, signature, arguments)
        vector_count = builder.lshr(arrays[0].nitems, cgutils.intp_t(3))
        totals = cgutils.alloca_once_value(builder, _WORD_VECTOR([0] * 8))
        with cgutils.for_range(builder, vector_count) as loop:
            first_address, second_address, *target_addresses = (
                _get_vector_address(builder, array, _WORD_VECTOR, loop.index) for array in arrays
            )
            intersection = builder.and_(builder.load(first_address), builder.load(second_address))
            for address in target_addresses:
                builder.store(intersection, address)
            counts = _call_llvm(builder, "llvm.ctpop.v8i64", _WORD_VECTOR, intersection)
            builder.store(builder.add(builder.load(totals), counts), totals)
        reduction = "llvm.vector.reduce.add.v8i64"
        return _call_llvm(builder, reduction, _WORD_VECTOR.element, builder.load(totals))

    return types.int64(first, second, target), emit_intersection


@jit_intrinsic
def add_float_vector(_typing_context: Any, target: Any, addend: Any) -> Any:
    """Do ``target += addend``, for contiguous arrays of `FLOATS_PER_VECTOR` float64 values."""

    def emit_addition(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = [
            builder.bitcast(array.data, _FLOAT_VECTOR.as_pointer())
            for array in _unpack_arrays(context, builder, signature, arguments)
        ]
        total = builder.fadd(*(builder.load(address, align=8) for address in addresses))
        builder.store(total, addresses[0], align=8)

    return types.void(target, addend), emit_addition


@jit_intrinsic
def prefetch_row(_typing_context: Any, row: Any) -> Any:
    """Hint the CPU to load the start of the array `row` into its cache."""

    def emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (array,) = _unpack_arrays(context, builder, signature, arguments)
        hints = map(cgutils.int32_t, (0, 3, 1))  # For reading; high locality; the data cache.
        _call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), array.data, *hints)

    return types.void(row), emit_prefetch


@jit_intrinsic
def accumulate_rows(_typing_context: Any, block: Any, rows: Any, counters: Any) -> Any:
    """Add the 256 bits of each selected row of `block` to 256 uint8 `counters`, in place.

    `block` has shape (row_count, 32) and dtype uint8. `rows` holds at most `MAX_ACCUMULATED_ROWS`
    uint32 indexes. Bit b of byte p is added to ``counters[32 * b + p]``. The rows are first summed
    into four vectors of nibbles, each for the bit positions b and b + 4.
    """

    def emit_accumulation(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = _unpack_arrays(context, builder, signature, arguments)
        block_array, row_array, counter_array = arrays

        def load_row(position: Any) -> Any:
            row = builder.load(builder.gep(row_array.data, [position]))
            index = builder.zext(row, cgutils.intp_t)
            address = _get_vector_address(builder, block_array, _ROW_VECTOR, index)
            return builder.load(address, align=1)

        nibble_sums = [cgutils.alloca_once_value(builder, _broadcast_constant(0)) for _ in range(4)]
        is_full = builder.icmp_signed("==", row_array.nitems, cgutils.intp_t(MAX_ACCUMULATED_ROWS))
        with builder.if_else(is_full) as (full_branch, partial_branch):
            with full_branch:
                positions = map(cgutils.intp_t, range(MAX_ACCUMULATED_ROWS))
                digits = _sum_bitwise(builder, list(map(load_row, positions)))
                sums = _transpose_nibbles(builder, digits)
                for address, nibbles in zip(nibble_sums, sums, strict=True):
                    builder.store(nibbles, address)
            with partial_branch, cgutils.for_range(builder, row_array.nitems) as loop:
                row_bits = load_row(loop.index)
                for bit, address in enumerate(nibble_sums):
                    _add_masked(builder, address, row_bits, shift=bit, mask=0x1111)
        for bit in range(8):
            address = _get_vector_address(builder, counter_array, _ROW_VECTOR, cgutils.intp_t(bit))
            nibbles = builder.load(nibble_sums[bit % 4])
            _add_masked(builder, address, nibbles, shift=bit & 4, mask=0x0F0F)

    return types.void(block, rows, counters), emit_accumulation


def _unpack_arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return Numba's structure for each of `arguments` that is an array."""
    return [
        context.make_array(argument_type)(context, builder, value)
        for argument_type, value in zip(signature.args, arguments, strict=True)
        if isinstance(argument_type, types.Array)
    ]


def _get_vector_address(builder: Any, array: Any, vector_type: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(array.data, vector_type.as_pointer()), [index])


def _call_llvm(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments)


def _broadcast_code(builder: Any, code: Any) -> Any:
    scalar = builder.insert_element(_CODE_VECTOR(None), code, cgutils.int32_t(0))
    lanes = ir.VectorType(cgutils.int32_t, CODES_PER_VECTOR)(None)
    return builder.shuffle_vector(scalar, scalar, lanes)


def _broadcast_constant(value: int) -> Any:
    return _ROW_VECTOR([value] * _ROW_VECTOR.count)


def _add_masked(builder: Any, address: Any, vector: Any, shift: int, mask: int) -> None:
    """Emit ``*address += (vector >> shift) & mask``."""
    shifted = builder.lshr(vector, _broadcast_constant(shift))
    addend = builder.and_(shifted, _broadcast_constant(mask))
    builder.store(builder.add(builder.load(address, align=1), addend), address, align=1)


def _sum_bitwise(builder: Any, addends: list[Any]) -> list[Any]:
    """Sum 2ⁿ − 1 vectors at each bit position with full adders. Return the n binary digits."""
    lowest_digit = addends[0]
    carries = []
    for first, second in batched(addends[1:], 2, strict=True):
        parity = builder.xor(first, second)
        carries.append(builder.or_(builder.and_(first, second), builder.and_(parity, lowest_digit)))
        lowest_digit = builder.xor(lowest_digit, parity)
    higher_digits = _sum_bitwise(builder, carries) if carries else []
    return [lowest_digit, *higher_digits]


def _transpose_nibbles(builder: Any, vectors: list[Any]) -> list[Any]:
    """Within each nibble, swap bit b of vector v with bit v of vector b."""
    vectors = list(vectors)
    for low, high, mask in ((0, 1, 0x5555), (2, 3, 0x5555), (0, 2, 0x3333), (1, 3, 0x3333)):
        shift = _broadcast_constant(high - low)
        difference = builder.xor(builder.lshr(vectors[low], shift), vectors[high])
        difference = builder.and_(difference, _broadcast_constant(mask))
        vectors[low] = builder.xor(vectors[low], builder.shl(difference, shift))
        vectors[high] = builder.xor(vectors[high], difference)
    return vectors
