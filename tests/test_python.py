"""The Python package, and the wheel."""

import ctypes
import json
import multiprocessing
import os
import pickle
import re
import sys
import threading
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from conftest import CHIPS, ROOT, TRIPLE, run
from front_ends import import_package, library_beside

MATMUL = ROOT / "examples/matmul/matmul.ll"
SPILLS = ROOT / "tests/cases/faults/spills.ll"
BROKEN = TRIPLE + "define amdgpu_kernel void @k() {\n  nonsense\n}\n"
# out[id] = in[id] * factor + addend, by way of LDS.
SCALE = TRIPLE + """
define amdgpu_kernel void @scale(ptr addrspace(1) %in, ptr addrspace(1) %out, float %factor, <2 x float> %addends,
                                 ptr addrspace(3) %lds, ptr addrspace(1) %unused) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %slot = getelementptr float, ptr addrspace(3) %lds, i32 %id
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  %x = load float, ptr addrspace(1) %from
  store volatile float %x, ptr addrspace(3) %slot
  %y = load volatile float, ptr addrspace(3) %slot
  %product = fmul float %y, %factor
  %addend = extractelement <2 x float> %addends, i32 1
  %sum = fadd float %product, %addend
  store float %sum, ptr addrspace(1) %to
  ret void
}
"""


@pytest.fixture(scope="module")
def api(comber_path):
    return import_package(comber_path)


def scale(api, source, out, lanes=64):
    arguments = [source, out, np.float32(3), np.float32([9, 0.5]).tobytes(), api.Local(256), None]
    api.run(api.compile(SCALE, "gfx942"), arguments, groups=1, group_size=lanes)


def test_structures_are_laid_out_as_the_header_says(api, tmp_path):
    claims = ["#include <comber.h>"]
    for name in ("Options", "Diagnostic", "Kernel", "Result", "Argument", "Launch"):
        mirror, struct = getattr(api._library, name), f"comber_{name.lower()}"
        claims.append(f"static_assert(sizeof({struct}) == {ctypes.sizeof(mirror)});")
        claims += [f"static_assert(offsetof({struct}, {field}) == {getattr(mirror, field).offset});"
                   for field, _ in mirror._fields_]
    run("clang-22", "-std=c23", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-", input="\n".join(claims))


def test_results_equal_the_command_lines(api, comber):
    compiled = api.compile(MATMUL, "gfx942", keep_assembly=True)
    assert compiled.output == comber.compile(MATMUL).read_bytes()
    assert compiled.assembly == comber.assembly(MATMUL) == api.compile(MATMUL, "gfx942", filetype="asm").assembly
    figures = json.loads(comber("compile", "-mcpu=gfx942", "--stats=json", MATMUL, "-o", os.devnull).stdout)
    assert [asdict(kernel) for kernel in compiled.kernels] == figures["kernels"]
    assert api.__version__ in comber("--version").stdout


def test_the_example_runs(api):
    output = run(sys.executable, ROOT / "examples/python/matmul.py", env={**os.environ, "PYTHONPATH": ROOT / "python"})
    assert "the product is NumPy's" in output.stdout


def test_every_kind_of_argument_reaches_the_kernel(api):
    source, out = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    source.flags.writeable = False
    scale(api, source, out)
    assert out.tolist() == (source * 3 + 0.5).tolist()


def test_one_array_may_be_input_and_output(api):
    both = np.arange(64, dtype=np.float32)
    scale(api, both, both)
    assert both.tolist() == [3 * x + 0.5 for x in range(64)]


def test_a_store_beyond_an_array_is_a_launch_error(api):
    whole = np.zeros(64, np.float32)
    with pytest.raises(api.LaunchError, match="global_store|buffer_store"):
        scale(api, whole.copy(), whole[:60])
    assert not whole[60:].any()


@pytest.mark.parametrize("argument, error, text", [
    (1, TypeError, "np.int32"),
    (np.zeros(128, np.float32)[::2], ValueError, "not contiguous"),
    (np.zeros(64, object), TypeError, "cannot read"),
])
def test_an_unsuitable_argument_is_refused(api, argument, error, text):
    with pytest.raises(error, match=text):
        scale(api, argument, np.zeros(64, np.float32))


@pytest.mark.parametrize("options, text", [
    ({"mcpu": "gfx924"}, "gfx942"), ({"opt_level": 4}, "opt_level"), ({"max_scratch": -1}, "max_scratch"),
    ({"filetype": "elf"}, "hsaco, obj, asm"),
])
def test_a_wrong_option_is_a_value_error(api, options, text):
    with pytest.raises(ValueError, match=text):
        api.compile(SCALE, **{"mcpu": "gfx942", **options})


def test_a_file_name_in_a_string_gets_a_hint(api):
    with pytest.raises(TypeError, match="pathlib.Path"):
        api.compile("matmul.ll", "gfx942")


def test_a_refusal_names_its_place(api):
    with pytest.raises(api.CompileError, match=r"^k\.ll:3:3: error: ") as caught:
        api.compile(BROKEN, "gfx942", name="k.ll")
    assert [(item.severity, item.line) for item in caught.value.diagnostics] == [("error", 3)]


def test_the_scratch_limit_has_an_error_that_survives_pickling(api):
    needed = api.compile(SPILLS, "gfx942").kernels[0].scratch_bytes
    assert api.compile(SPILLS, "gfx942", max_scratch=needed)
    with pytest.raises(api.ScratchLimitError) as caught:
        api.compile(SPILLS, "gfx942", max_scratch=0)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert 0 < copy.needed <= needed and str(copy) == str(caught.value)


def test_check_finds_a_deleted_wait(api):
    assembly = api.compile(SCALE, "gfx942", filetype="asm").assembly
    assert api.check(assembly) and api.check(api.disassemble(api.assemble(assembly)))
    report = api.check(re.sub(r"s_waitcnt vmcnt\(0\)", "", assembly))
    assert not report
    finding = report.findings[0]
    assert (finding.kind, finding.function, finding.mend) == ("missing-wait", "scale", "s_waitcnt vmcnt(0)")
    assert "global_load_dword" in assembly.splitlines()[finding.producer.line - 1]


def test_other_threads_run_during_a_call(api):
    """The kernel spins until this thread sets a flag in its buffer, which it can only do without the GIL."""
    code = api.compile(TRIPLE + """
    define amdgpu_kernel void @spin(ptr addrspace(1) %started, ptr addrspace(1) %flag) {
      store volatile i32 1, ptr addrspace(1) %started
      br label %loop
    loop:
      %value = load volatile i32, ptr addrspace(1) %flag
      %set = icmp ne i32 %value, 0
      br i1 %set, label %done, label %loop
    done:
      store volatile i32 2, ptr addrspace(1) %started
      ret void
    }""", "gfx942")
    started, flag = np.zeros(1, np.int32), np.zeros(1, np.int32)
    worker = threading.Thread(target=api.run, args=(code, [started, flag]), kwargs={"groups": 1, "group_size": 1})
    worker.start()
    while worker.is_alive() and not started[0]:
        pass
    flag[0] = 1
    worker.join()
    assert started[0] == 2


def check_sweep(api, executor):
    jobs = [(SCALE, api.Options(chip)) for chip in CHIPS] + [BROKEN, MATMUL]
    *swept, refusal, last = api.compile_many(jobs, executor, mcpu="gfx942", return_errors=True)
    assert swept == [api.compile(SCALE, chip) for chip in CHIPS]
    assert isinstance(refusal, api.CompileError) and str(refusal).startswith(f"<job {len(CHIPS)}>:3:3: error")
    assert last == api.compile(MATMUL, "gfx942")
    with pytest.raises(api.CompileError, match=f"<job {len(CHIPS)}>"):
        api.compile_many(jobs, executor, mcpu="gfx942")


def test_compile_many_on_threads(api):
    check_sweep(api, None)


def test_compile_many_on_processes(api):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        check_sweep(api, pool)


def test_compile_many_on_a_dask_cluster(api, tmp_path):
    distributed = pytest.importorskip("distributed", reason="python3-distributed is not installed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
                                  local_directory=str(tmp_path)) as cluster, distributed.Client(cluster) as client:
        check_sweep(api, client.get_executor())


def test_the_wheel_works_outside_the_checkout(comber_path, tmp_path):
    library_beside(comber_path)
    pytest.importorskip("ensurepip", reason="python3-venv is not installed")
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    run(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(programs / "pip", "wheel", "--no-index", f"--config-settings=build-dir={comber_path.parent}", "-w", tmp_path,
        ROOT, timeout=1800)
    wheel = next(tmp_path.glob("comber-*.whl"))
    names = {name.split("/", 1)[-1] for name in zipfile.ZipFile(wheel).namelist()}
    assert {"py.typed", "libcomber.so", "licenses/notices/llvm.txt", "licenses/notices/fmt.txt"} <= names
    assert {"comber_triton.pth", "_comber_startup.py", "lib/comber/libcomber_rtc.so", "lib/comber/debian12.h"} <= names
    run(programs / "pip", "install", "--no-index", wheel, env=environment)
    output = run(programs / "python", ROOT / "examples/python/matmul.py", cwd=tmp_path, env=environment).stdout
    assert "the product is NumPy's" in output
    run(programs / "comber", "run", "-mcpu=gfx942", ROOT / "examples/matmul", env=environment)
    run(programs / "comber", "emulate", "-mcpu=gfx942", "--", programs / "comber", "run", "--device",
        ROOT / "examples/matmul", env=environment)
    assert run(programs / "comber-llc", "--version", env=environment).stdout.startswith("comber-llc ")
