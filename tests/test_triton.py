"""Comber inside Triton."""

import os

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import import_package, library_beside, require_cached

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
    assert "6 passed" in done.stdout


@pytest.fixture
def by_variable(comber_path, tmp_path):
    """Python's folder for a user's packages stands in for an installed wheel."""
    packages = tmp_path / "user/lib/python3.13/site-packages"
    packages.mkdir(parents=True)
    for name in ("comber", "comber_triton.pth", "_comber_startup.py"):
        (packages / name).symlink_to(ROOT / "python" / name)
    return {**os.environ, "PYTHONUSERBASE": str(tmp_path / "user"), "TRITON_HOME": str(tmp_path), "PYTHONPATH": "",
            "COMBER_LIBRARY": str(library_beside(comber_path)), "COMBER_TRITON": "1"}


@pytest.mark.parametrize("version", ["3.4.0", "3.5.1", "3.6.0"])
def test_the_variable_reaches_every_process(by_variable, comber_path, tmp_path, version):
    require_cached(f"triton-{version}")
    done = run(triton_python(version=version), ROOT / "tests/triton_by_variable.py", tmp_path / "code", env=by_variable)
    assert done.stdout == "True True\n"
    x = np.linspace(-1, 1, 64, dtype=np.float32)
    want, spare = 2 * np.exp(x), [np.uint64(0)] * (1 if version == "3.4.0" else 2)
    import_package(comber_path).run(tmp_path / "code", [x, *spare], kernel="double", groups=1, group_size=64)
    assert np.allclose(x, want)


def test_an_unknown_triton_is_refused_by_name(by_variable):
    require_cached("triton-3.6.0")
    program = "import triton; triton.__version__ = '3.99.0'; import comber.triton"
    done = run(triton_python(), "-c", program, env={**by_variable, "COMBER_TRITON": "0"}, status=1)
    assert "3.4 to 3.8, and this is Triton 3.99.0" in done.stderr


def test_the_workers_of_torch_compile_use_comber(by_variable, tmp_path):
    require_cached("triton-torch-3.6.0")
    caches = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor"), "TRITON_CACHE_DIR": str(tmp_path / "kernels")}
    run(triton_python(with_torch=True), ROOT / "tests/torch_by_variable.py", env=by_variable | caches, timeout=600)
    records = [path.read_text() for path in (tmp_path / "kernels").rglob("triton_*.json")]
    assert records and all("comber_version" in record for record in records)
