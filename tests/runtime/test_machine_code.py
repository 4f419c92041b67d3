import llvmlite.binding as llvm
import numpy as np
import pytest

from rpslab.runtime.lanes import Kernel
from rpslab.runtime.machine_code import machine_code, processor

DOUBLING = "define double @kernel(double %x) {\n%y = fadd double %x, %x\nret double %y\n}"


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    monkeypatch.setenv("RPSLAB_CACHE", str(tmp_path))
    made, emit = [], llvm.TargetMachine.emit_object
    monkeypatch.setattr(llvm.TargetMachine, "emit_object", lambda *given: made.append(1) or emit(*given))
    return made


def scaled(factor):
    kernel = Kernel(8, np.float64, {"values": np.float64})
    kernel.rows("values")[0] = kernel.rows("values")[0] * factor
    kernel.compile()(values=(values := np.arange(1.0, 9.0)))
    return values


def test_a_kernel_is_compiled_once_and_a_changed_one_anew(compilations):
    for factor, compiled in (3.0, 1), (3.0, 1), (0.0, 2), (-0.0, 3):
        assert scaled(factor).tobytes() == (np.arange(1.0, 9.0) * factor).tobytes()
        assert len(compilations) == compiled


def test_damaged_machine_code_is_never_run(compilations, tmp_path):
    scaled(3.0)
    (kept,) = (file for file in tmp_path.rglob("*") if file.is_file() and not file.suffix)
    kept.write_bytes(kept.read_bytes()[:-100])
    assert scaled(3.0)[1] == 6
    assert len(compilations) == 2


def test_processors_that_share_a_cache_each_get_their_own_code(compilations):
    for target in processor(), processor()._replace(name="generic", features=""):
        machine_code(DOUBLING, target, False)
    assert len(compilations) == 2
