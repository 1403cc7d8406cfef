"""Every use of Numba's private interfaces. No other module may import `numba.core`.

pyproject.toml admits one minor release of Numba. Raise that bound only when
tests/jit/test_numba_hooks.py, which tests each hook directly, passes on the new release.

==========================  ==============================================================
hook                        purpose
==========================  ==============================================================
`DISPATCHER_OPTIONS`        Compiles without reference counting or unused wrappers.
`WholeProgramCompiler`      Optimizes a kernel and its callees once, as one LLVM module.
`install_kernel_cache`      Replaces Numba's disk cache with `repro.jit.cache`.
`InternalFunction`          Compiles a callee once, not once for each constant argument.
`register_record`           Passes a NamedTuple to kernels by address.
`emit_record_copy`          Keeps an unboxed record, which Python then passes as an integer.
`register_iterator`         Lets an intrinsic return an iterator over integers.
`CompilationListener`       Logs a notice at the first compilation, and pauses the GC.
`get_target_features`       Names the CPU features that kernels are compiled for.
==========================  ==============================================================
"""

import gc
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils as cgutils  # Helpers for emitting LLVM, which intrinsics import.
from numba.core import event
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler, CompileResult
from numba.core.imputils import RefType, iternext_impl, lower_getattr_generic
from numba.core.serialize import dumps
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    models,
    register_model,
    typeof_impl,
    unbox,
)
from numba.np.numpy_support import as_dtype

from repro._support.notices import log_notice
from repro._support.sources import hash_with_imports
from repro.jit.cache import read_entry, write_entry

# ---- Whole-program compilation ----
#
# Numba optimizes and emits each internal function, and then does so again inside each caller.
# Deferring that until the kernel is complete cuts the time of the first call by about two thirds.
# A shared function is compiled once to machine code, which kernels call by its symbol.

# Numba's passes for language features that no kernel uses. Each analyzes a function again.
_UNUSED_PASSES = {
    "with_lifting",
    "inline_closure_likes",
    "inline_inlinables",
    "inline_overloads",
    "literal_unroll",
    "LiteralPropagation",
}


class _UnoptimizedLibrary(JITCodeLibrary):
    """Skips Numba's per-function optimization passes."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _DeferredLibrary(_UnoptimizedLibrary):
    """An internal function. It remains LLVM code, with no address and no environment."""

    attributes: Sequence[str] = ()

    def finalize(self) -> None:
        for function, attribute in product(self.get_defined_functions(), self.attributes):
            function.add_function_attribute(attribute)
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self._final_module  # Numba's copy only allows for linking it twice into one module.

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> _DeferredLibrary:
        return self  # Receives the call of `set_env`.

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _LinkedLibrary(_UnoptimizedLibrary):
    """A kernel, linked with all of its transitive callees but the shared ones, and then optimized.

    `shared_objects` has the object code of those, by symbol, with callees before their callers.
    """

    def finalize(self) -> None:
        self._entry_names = [function.name for function in self.get_defined_functions()]
        self.shared_objects: dict[str, bytes] = {}
        libraries = self._linking_libraries
        for library in libraries:  # The list grows until it has every callee.
            self.shared_objects |= getattr(library, "shared_objects", {})
            if isinstance(library, _DeferredLibrary):
                callees = dict.fromkeys(library._linking_libraries)
                libraries += [callee for callee in callees if callee not in libraries]
        libraries[:] = [library for library in libraries if not isinstance(library, _SharedLibrary)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self.get_defined_functions():
            if function.name in self._entry_names:
                # A record's fields are invariant only after the wrapper has stored them.
                function.add_function_attribute("noinline")
            else:
                function.linkage = "internal"
        # Most loops run over the one or two words of a bitset, where unrolling only costs time.
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = False
        tuning.loop_interleaving = False
        tuning.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _SharedLibrary(_LinkedLibrary):
    """An internal function that is compiled like a kernel."""

    def finalize(self) -> None:
        super().finalize()
        (symbol,) = self._entry_names
        self.shared_objects[symbol] = self._get_compiled_object()


class WholeProgramCompiler(Compiler):
    """Numba's pipeline with the libraries above. It applies a function's `llvm_attributes`."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        is_internal = self.state.flags.no_cpython_wrapper
        library_class: Any = _DeferredLibrary if is_internal else _LinkedLibrary
        if getattr(function, "is_shared", False):
            library_class = _SharedLibrary
        self.state.library = library_class(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.attributes = getattr(function, "llvm_attributes", ())
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


DISPATCHER_OPTIONS = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    "error_model": "numpy",
    "pipeline_class": WholeProgramCompiler,
}


class InternalFunction:
    """A function that only kernels call. Its dispatcher is created when one of them is compiled.

    A run that finds its kernels in the cache would otherwise create hundreds and use none.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self.__doc__ = function.__doc__

    @cached_property
    def dispatcher(self) -> Any:
        """Numba's dispatcher. It treats a constant argument like any other value of its type."""
        dispatcher = numba.njit(no_cpython_wrapper=True, **DISPATCHER_OPTIONS)(self.py_func)
        get_call_template = dispatcher.get_call_template

        def get_nonliteral_template(argument_types: Any, keyword_types: Any) -> Any:
            return get_call_template(tuple(map(types.unliteral, argument_types)), keyword_types)

        dispatcher.get_call_template = get_nonliteral_template
        return dispatcher


@typeof_impl.register(InternalFunction)
def _infer_function_type(function: InternalFunction, context: Any) -> Any:
    return typeof_impl(function.dispatcher, context)


def get_target_features() -> str:
    """Return LLVM's feature string, such as "+avx2,-avx512f", for the compilation target."""
    features = numba.config.CPU_FEATURES
    return get_host_cpu_features() if features is None else features


# ---- The disk cache ----


class _KernelCache(NullCache):
    """Replaces Numba's cache, which misses edits to callees and shares one unlocked index."""

    def __init__(self, function: Any) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._source_digest = hash_with_imports(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba's own version first initializes the whole compiler, which takes 0.25 s.
        payload = read_entry(self._build_key(signature, target_context.codegen()))
        if payload is None:
            return None
        object_code, bitcode, entry_names, shared_objects, fields = pickle.loads(payload)
        codegen = target_context.codegen()
        defined_symbols = codegen._engine._defined_symbols
        for symbol, shared_object in shared_objects.items():
            if symbol not in defined_symbols:
                codegen.unserialize_library(_build_library_state(symbol, shared_object))
        defined_symbols.update(entry_names, shared_objects)
        library_state = _build_library_state(self._name, object_code)
        compile_result = CompileResult._rebuild(target_context, library_state, *fields)
        compile_result.library.shared_objects = shared_objects
        compile_result.library._get_module_for_linking = partial(binding.parse_bitcode, bitcode)
        return compile_result

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        (_, _, (object_code, bitcode)), *fields = compile_result._reduce()
        library = compile_result.library
        payload = (object_code, bitcode, library._entry_names, library.shared_objects, fields)
        write_entry(self._build_key(signature, compile_result.codegen), dumps(payload))

    def _build_key(self, signature: Any, codegen: Any) -> str:
        versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        target = (codegen.magic_tuple(), bool(numba.config.BOUNDSCHECK))
        return repr((self._name, self._source_digest, signature, versions, target))


def _build_library_state(name: str, object_code: bytes) -> tuple[Any, ...]:
    """Return a library in Numba's serialized form, with an empty module as its bitcode.

    Parsing the bitcode would take most of the loading time. Numba needs it only to list the
    symbols, and to link a kernel into another that is being compiled.
    """
    return name, "object", (object_code, binding.parse_assembly("").as_bitcode())


def install_kernel_cache(dispatcher: Any) -> None:
    """Make `dispatcher` load and save its machine code through `repro.jit.cache`."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)


# ---- Records ----
#
# Numba passes a NamedTuple by value, which for the engine is 200 words at each call. That slows
# small functions down and doubles the compilation time.


class _RecordType(types.Type):
    """A pointer to a NamedTuple of type `contents`."""

    def __init__(self, contents: types.BaseNamedTuple) -> None:
        self.contents = contents
        super().__init__(contents.instance_class.__name__)

    @property
    def key(self) -> Any:
        return self.contents

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        # The symbol of a shared function must identify its argument types in every process.
        return f"{self.name}_{sha256(self._description.encode()).hexdigest()[:12]}", ()

    @cached_property
    def field_types(self) -> dict[str, Any]:
        return dict(zip(self.contents.fields, self.contents, strict=True))

    def __repr__(self) -> str:
        return self._description  # Part of the cache key.

    @cached_property
    def _description(self) -> str:
        return f"{self.name}({self.field_types})"


def register_record(record_class: type) -> None:
    """Make kernels take instances of the NamedTuple `record_class` by address."""

    @typeof_impl.register(record_class)
    def infer_record_type(record: Any, context: Any) -> _RecordType:
        field_types = [typeof_impl(field, context) for field in record]
        return _RecordType(types.BaseTuple.from_types(field_types, record_class))


@register_model(_RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record_type: _RecordType) -> None:
        pointer_type = manager[record_type.contents].get_value_type().as_pointer()
        super().__init__(manager, record_type, pointer_type)


@unbox(_RecordType)
def _unbox_record(record_type: _RecordType, record: Any, unboxer: Any) -> NativeValue:
    """Unbox a record or, if `record` is an int, take it as the address of an unboxed one."""
    builder = unboxer.builder
    pointer_type = unboxer.context.get_value_type(record_type)
    address = cgutils.alloca_once(builder, pointer_type)
    is_error = cgutils.alloca_once_value(builder, cgutils.false_bit)
    int_type = unboxer.pyapi.get_c_object("PyLong_Type")
    is_address = builder.icmp_unsigned("==", unboxer.pyapi.get_type(record), int_type)
    with builder.if_else(is_address) as (address_branch, record_branch):
        with address_branch:
            pointer = unboxer.pyapi.long_as_voidptr(record)
            builder.store(builder.bitcast(pointer, pointer_type), address)
        with record_branch:
            pointer, has_failed = _unbox_fields(record_type, record, unboxer)
            builder.store(pointer, address)
            builder.store(has_failed, is_error)
            with builder.if_then(has_failed, likely=False):
                message = f"a field of the record {record_type.name} has the wrong type"
                unboxer.pyapi.err_set_string("PyExc_TypeError", message)
    return NativeValue(builder.load(address), builder.load(is_error))


def _unbox_fields(record_type: _RecordType, record: Any, unboxer: Any) -> tuple[Any, Any]:
    """Unbox `record` onto the stack. Return its address, and whether that has failed.

    Each array is unboxed in place, without a branch. Numba's own code for a tuple builds it as one
    value, which made the wrapper a quarter of a kernel's LLVM code. No field needs a cleanup.
    """
    builder = unboxer.builder
    pointer = cgutils.alloca_once(builder, unboxer.context.get_value_type(record_type.contents))
    has_failed = cgutils.false_bit
    for index, field_type in enumerate(record_type.contents):
        field = unboxer.pyapi.tuple_getitem(record, index)
        field_address = cgutils.gep_inbounds(builder, pointer, 0, index)
        if isinstance(field_type, types.Array):
            is_error = _unbox_array(field_type, field, field_address, unboxer)
        elif isinstance(field_type, _RecordType):
            field_pointer, is_error = _unbox_fields(field_type, field, unboxer)
            builder.store(field_pointer, field_address)
        else:
            native = unboxer.unbox(field_type, field)
            builder.store(native.value, field_address)
            is_error = native.is_error
        has_failed = builder.or_(has_failed, is_error)
    return pointer, has_failed


def _unbox_array(array_type: types.Array, array: Any, address: Any, unboxer: Any) -> Any:
    """Unbox `array` at `address`. Return whether it is no array, or has the wrong item size."""
    builder = unboxer.builder
    status = unboxer.pyapi.numba_array_adaptor(array, builder.bitcast(address, cgutils.voidptr_t))
    item_size = unboxer.context.make_array(array_type)(
        unboxer.context, builder, ref=address
    ).itemsize
    expected_size = item_size.type(as_dtype(array_type.dtype).itemsize)
    has_wrong_size = builder.icmp_unsigned("!=", item_size, expected_size)
    return builder.or_(cgutils.is_not_null(builder, status), has_wrong_size)


def emit_record_copy(builder: Any, record_type: Any, source: Any, target: Any) -> Any:
    """Emit a deep copy of the record at `source` to `target`. Return the address after the copy."""
    copy = builder.bitcast(target, source.type)
    cgutils.raw_memcpy(builder, copy, source, cgutils.sizeof(builder, source.type), 1)
    end = builder.gep(copy, [cgutils.intp_t(1)])
    for index, field_type in enumerate(record_type.contents):
        if isinstance(field_type, _RecordType):
            field_address = cgutils.gep_inbounds(builder, copy, 0, index)
            field = builder.load(field_address)
            builder.store(builder.bitcast(end, field.type), field_address)
            end = emit_record_copy(builder, field_type, field, end)
    return end


@infer_getattr
class _RecordFieldTemplate(AttributeTemplate):
    key = _RecordType

    def resolve_field(self, record_type: _RecordType, name: str) -> Any:
        return record_type.field_types.get(name)

    generic_resolve = resolve_field


@lower_getattr_generic(_RecordType)
def _load_record_field(
    _context: Any, builder: Any, record_type: _RecordType, address: Any, name: str
) -> Any:
    field_index = record_type.contents.fields.index(name)
    value = builder.load(cgutils.gep_inbounds(builder, address, 0, field_index))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # Hoistable from loops.
    return value


# ---- Iterators ----


def register_iterator(
    name: str, fields: list[tuple[str, Any]], emit_next: Callable[[Any, Any], tuple[Any, Any]]
) -> Any:
    """Define and return a Numba type that iterates over int64 values.

    `fields` are the names and Numba types of the iterator's state. ``emit_next(builder, state)``
    emits one step, and returns the LLVM values of whether there is an item, and of the item.
    """

    class IteratorType(types.SimpleIteratorType):
        pass

    @register_model(IteratorType)
    class IteratorModel(models.StructModel):
        def __init__(self, manager: Any, iterator_type: IteratorType) -> None:
            super().__init__(manager, iterator_type, fields)

    @lower_builtin("iternext", IteratorType)
    @iternext_impl(RefType.BORROWED)
    def lower_next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
        state = context.make_helper(builder, signature.args[0], arguments[0])
        has_item, item = emit_next(builder, state)
        result.set_valid(has_item)
        result.yield_(item)

    return IteratorType(name, types.int64)


# ---- Compilation events ----


class CompilationListener(event.Listener):
    """Logs once why the first call is slow, and disables garbage collection while compiling."""

    def __init__(self) -> None:
        self._has_logged = False
        self._depth = 0  # A kernel's callees compile within its own compilation.
        self._was_gc_enabled = True

    def on_start(self, start_event: event.Event) -> None:
        if self._depth:
            self._depth += 1
        elif start_event.data["dispatcher"].py_func.__module__.startswith("repro."):
            if not self._has_logged:
                log_notice("compiling for this machine; later runs skip this")
                self._has_logged = True
            self._was_gc_enabled = gc.isenabled()
            gc.disable()
            self._depth = 1

    def on_end(self, end_event: event.Event) -> None:
        if self._depth == 1 and self._was_gc_enabled:
            gc.enable()
        self._depth = max(self._depth - 1, 0)


event.register("numba:compile", CompilationListener())
