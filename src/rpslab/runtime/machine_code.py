"""From a kernel's instructions to a function that runs on this processor.

The machine code is kept on disk under the instructions themselves, so it cannot go stale, and notebooks that run
together compile a kernel once between them.
"""

import ctypes
import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numpy.typing import DTypeLike, NDArray

from rpslab.runtime.cache import cached

_NO_BYTES = ctypes.c_char * 0


class Processor(NamedTuple):
    system: str
    name: str
    features: str


@cache
def processor() -> Processor:
    """Numba's variables, which choose another processor than this one, apply here too."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return Processor(
        llvm.get_process_triple(),
        os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name()),
        os.environ.get("NUMBA_CPU_FEATURES", llvm.get_host_cpu_features().flatten()),
    )


def loaded(instructions: str, arguments: Mapping[str, Any], light: bool) -> Callable[..., Callable[[], None]]:
    """A function that takes the arguments of `kernel` by name, checks them, and gives a call without any."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(processor()))
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code(instructions, processor(), light)))
    engine.finalize_object()
    kinds = (ctypes.c_int64 if kind is int else ctypes.c_void_p for kind in arguments.values())
    native = ctypes.CFUNCTYPE(None, *kinds)(engine.get_function_address("kernel"))

    def bind(**given: Any) -> Callable[[], None]:
        values = [given[name] if k is int else _address(given[name], k) for name, k in arguments.items()]
        run: Any = partial(native, *values)
        run.needs = engine, given  # the machine code and the arrays live as long as this does
        return run

    return bind


@cached
def machine_code(instructions: str, target: Processor, light: bool) -> bytes:
    machine, module = _machine(target), llvm.parse_assembly(instructions)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    (_few_passes() if light else passes.getModulePassManager()).run(module, passes)
    return machine.emit_object(module)


def _machine(target: Processor) -> Any:
    """A new one each time, because an engine that uses it takes it over. The options are Numba's."""
    system = llvm.Target.from_triple(target.system)
    relocation = "static" if system.name.startswith("x86") else "default"
    return system.create_target_machine(
        target.name, target.features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True
    )


def _few_passes() -> Any:
    manager = llvm.create_new_module_pass_manager()
    # First, while variables are in memory. Later it would merge the ends of `cases`, at the cost of many registers.
    manager.add_instruction_combine_pass()
    manager.add_sroa_pass()
    manager.add_simplify_cfg_pass()
    manager.add_loop_rotate_pass()
    return manager


def _address(array: NDArray, dtype: DTypeLike) -> int:
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"A kernel needs a contiguous array of {dtype}, not one of {array.dtype}.")
    if array.flags.writeable:  # this takes a third of the time, which tells in a search's many short calls
        return ctypes.addressof(_NO_BYTES.from_buffer(array))  # type: ignore[arg-type]
    return array.ctypes.data
