"""Kernels aimed at faults that users of AMD GPU compilers have reported; see cases/faults/README.md."""

import pytest
from conftest import ROOT, run

LAUNCHES = sorted((ROOT / "tests/cases/faults").glob("*.json"))
WRONG_IN_LLC = {"irreducible", "wide_division", "fp_mode"}
LLC_FAULT = pytest.mark.xfail(reason="llc 22 miscompiles this; a later release may not", strict=False)


@pytest.mark.parametrize("flags", ["-O3", "-O1", "-O0", "--stress-vgprs=32 --stress-sgprs=40"])
@pytest.mark.parametrize("launch", LAUNCHES, ids=lambda path: path.stem)
def test_our_code_passes(comber, launch, flags):
    assert comber("run", "-mcpu=gfx942", "--verify", *flags.split(), launch).stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize("launch", [
    pytest.param(path, id=path.stem, marks=[LLC_FAULT] if path.stem in WRONG_IN_LLC else []) for path in LAUNCHES])
def test_llcs_code_passes(comber, tmp_path, launch):
    run("llc-22", "-O3", "-mcpu=gfx942", "-filetype=obj", launch.with_suffix(".ll"), "-o", tmp_path / "llc.o")
    run("ld.lld-22", "-shared", tmp_path / "llc.o", "-o", tmp_path / "llc.hsaco")
    assert comber("run", "--code", tmp_path / "llc.hsaco", launch).stdout.endswith("1 passed, 0 failed\n")


def test_the_example_passes(comber, chip):
    done = comber("run", f"-mcpu={chip}", "--verify", ROOT / "examples/matmul")
    assert done.stdout.endswith("1 passed, 0 failed\n")
