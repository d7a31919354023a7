"""Comber inside Triton 3.6."""

import os

import pytest
from conftest import ROOT, run
from front_ends import library_beside, require_cached

from bench.suites import triton_python

GENERATOR = ROOT / "bench/corpora/triton"


@pytest.fixture
def in_triton(comber_path, tmp_path):
    require_cached("triton-3.6.0")
    environment = {**os.environ, "PYTHONPATH": f"{ROOT / 'python'}:{GENERATOR}", "TRITON_HOME": str(tmp_path),
                   "COMBER_LIBRARY": str(library_beside(comber_path))}
    return lambda *words: run(triton_python(), *words, env=environment, timeout=1800)


def test_cache_assembly_hooks_and_autotuner(in_triton):
    assert "\nOK" in in_triton(ROOT / "tests/triton_behaviours.py").stderr


@pytest.mark.parametrize("chip, only, least, optimiser", [
    ("gfx942", "", 41, "llvm"), ("gfx1100", "vec_add|softmax_f32", 2, "llvm"),
    ("gfx942", "vec_add|softmax|gelu|cumsum|matmul_f32", 5, "comber")])
def test_the_generators_kernels_give_numpys_results(in_triton, comber, tmp_path, chip, only, least, optimiser):
    in_triton(GENERATOR / "through_comber.py", "--mcpu", chip, "--only", only, "--out", tmp_path,
              "--optimiser", optimiser)
    launches = sorted((tmp_path / chip).glob("*.json"))
    assert len(launches) >= least
    runs = [comber("run", "--code", launch.with_suffix(".hsaco"), launch, status=None) for launch in launches]
    assert [done.stdout + done.stderr for done in runs if done.returncode != 0] == []


@pytest.fixture
def with_torch(comber_path, tmp_path):
    require_cached("triton-torch-3.6.0")
    return {**os.environ, "PYTHONPATH": str(ROOT / "python"), "TRITON_HOME": str(tmp_path),
            "COMBER_LIBRARY": str(library_beside(comber_path))}


def test_the_example(with_torch):
    done = run(triton_python(with_torch=True), ROOT / "examples/python/triton_softmax.py", env=with_torch)
    assert (done.stdout, done.stderr) == ("the result is PyTorch's\n", "")


@pytest.mark.parametrize("compiler", ["comber", "stock"])
def test_launches_on_cpu_tensors(with_torch, compiler):
    done = run(triton_python(with_torch=True), "-m", "pytest", "-q", "--noconftest", "-pno:cacheprovider",
               ROOT / "tests/triton_emulated.py", env={**with_torch, "COMPILER": compiler})
    assert "5 passed" in done.stdout
