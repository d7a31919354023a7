"""LLVM's own hazard passes must add nothing to Comber's code. `judges/llvm_hazards.cpp` runs them on code objects."""

import re

import pytest
from conftest import CHIPS, ROOT, TRIPLE, run

from tools.chips import chips
from tools.fuzz.generate import generate
from tools.fuzz.program import to_ir
from tools.fuzz.trial import Setting

GENERIC = [name for name, chip in chips().items() if chip.members]
TARGETS = [(name, chips()[name].wave_sizes[0]) for name in CHIPS + GENERIC] + [("gfx1010", 64), ("gfx1100", 64)]
GUARD = re.compile(r"^\t(s_nop|v_nop|s_wait_alu|s_waitcnt_depctr|s_waitcnt_vscnt)\b.*\n", re.M)


def random_kernels(chip, wave):
    setting = Setting(chip, wave, "verify", ())
    return TRIPLE + "".join(to_ir(generate(seed, setting.machine, setting.missing_features)) for seed in range(12))


def judge(comber, chip, wave, *files, status):
    return run(comber.path.with_name("llvm_hazards"), chip, f"+wavefrontsize{wave}", *files, status=status).stdout


@pytest.mark.parametrize("chip, wave", TARGETS)
def test_llvm_adds_nothing(comber, chip, wave):
    attributes = f"-mattr=+wavefrontsize{wave}"
    files = [comber.compile(random_kernels(chip, wave), attributes, "--stress-sgprs=24", chip=chip, name="r.hsaco"),
             comber.compile(ROOT / "examples/matmul/matmul.ll", attributes, chip=chip)]
    assert re.fullmatch(r"0 added to \d{4,} instructions\n", judge(comber, chip, wave, *files, status=0))


@pytest.mark.parametrize("chip, wave", [("gfx942", 64), ("gfx1010", 32), ("gfx1100", 64), ("gfx1201", 32)])
def test_llvm_misses_the_guards_once_they_are_weakened(comber, tmp_path, chip, wave):
    attributes = f"-mattr=+wavefrontsize{wave}"
    assembly = comber.assembly(random_kernels(chip, wave), attributes, chip=chip)
    (tmp_path / "bare.s").write_text(GUARD.sub("\ts_nop 0\n", assembly))  # Each function keeps its size.
    comber("as", attributes, tmp_path / "bare.s", "-o", tmp_path / "bare.hsaco")
    assert "before" in judge(comber, chip, wave, tmp_path / "bare.hsaco", status=1)
