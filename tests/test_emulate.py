"""`comber emulate` with its stand-in for HIP's runtime; and `run --device` and `selftest`, with that as their GPU."""

import json
import os
import re
import signal
import subprocess

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import library_beside, require_cached

from bench.corpora.programs.toolchain import hip_program_flags


@pytest.fixture(autouse=True)
def unsanitized(comber_path):
    library_beside(comber_path)


@pytest.fixture(scope="module")
def program(comber_path, tmp_path_factory):
    """It is linked against the real library."""
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    folder = tmp_path_factory.mktemp("hip")
    run(comber_path.with_name("comber-hipcc"), *hip_program_flags(folder), "--offload-arch=gfx942", "-O1", "-g",
        "--offload-arch=gfx1100", "--offload-compress", ROOT / "tests/cases/hip/runtime.hip", "-o", folder / "runtime",
        env={**os.environ, "COMBER_CLANG": "clang-22"})
    return folder / "runtime"


def emulate(comber, *command, chip="gfx942", flags=(), **options):
    return comber("emulate", f"-mcpu={chip}", *flags, "--", *command, **options)


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("use, launches", [("list_through_all_kinds_of_memory", "2 launches"), ("rows", "0 launches"),
                                           ("streams_in_threads", "8 launches"), ("grid_barrier", "1 launch")])
def test_a_right_program_passes(comber, program, use, launches, chip):
    done = emulate(comber, program, use, chip=chip)
    assert done.stderr == f"comber: emulated {launches} on {chip}: 0 errors, 0 warnings\n"


def test_quiet_drops_the_summary(comber, program):
    assert emulate(comber, program, "rows", flags=["-q"]).stderr == ""


def test_a_program_that_llvm_compiled(comber, program, tmp_path):
    run("clang++-22", "-xhip", "-O1", "--hip-link", *hip_program_flags(tmp_path), "--offload-arch=gfx90a:xnack-",
        ROOT / "examples/hip/saxpy.cpp", "-o", tmp_path / "saxpy")
    assert emulate(comber, tmp_path / "saxpy", chip="gfx90a").stdout == "0 of 1000 results are wrong\n"
    assert "only for gfx90a:xnack-" in emulate(comber, tmp_path / "saxpy", chip="gfx90a:xnack+", status=1).stderr


def test_a_module_is_loaded_from_a_file_and_unloaded(comber, program, tmp_path):
    comber("extract", "-mcpu=gfx942", program, "-o", tmp_path / "code")
    module = next((tmp_path / "code").iterdir())
    report = emulate(comber, program, "module", env={"MODULE": str(module)}).stderr
    assert "fails: invalid resource handle" in report and report.endswith("1 launch on gfx942: 0 errors, 1 warning\n")


@pytest.mark.parametrize("chip, facts", [("gfx942", "9.4 64 64 65536"), ("gfx1100", "11.0 32 32 65536")])
def test_properties_and_printf(comber, program, chip, facts):
    assert emulate(comber, program, "properties", chip=chip).stdout == f"{chip} {facts}\nhello 42\n(nil)|0x10  |\n"


def test_refused_calls_are_warnings(comber, program):
    assert "has already been freed, by hipFree at runtime+0x" in emulate(comber, program, "errors").stderr
    assert "0 errors, 6 warnings" in emulate(comber, program, "errors", flags=["--fail-on-warning"], status=1).stderr


def test_work_that_is_refused_is_named_as_the_program_called_it(comber, program):
    report = emulate(comber, program, "work_that_is_not_done").stderr
    assert re.findall(r"warning: (\w+) at runtime\+", report) == [
        "hipLaunchKernel", "hipMemcpyToSymbol", "hipMemcpyDtoH", "hipMemcpy2D", "hipMemset2D", "hipMemsetD32",
        "hipHostFree"]
    assert "the stream does not exist" in report and "past the end of the variable" in report


def test_a_race_is_reported_once_and_demangled(comber, program):
    report = emulate(comber, program, "same_race_in_each_launch").stderr
    assert "`last_one_wins(int*)`" in report and report.endswith("3 launches on gfx942: 0 errors, 1 warning\n")
    assert "_Z" not in report + emulate(comber, program, "errors").stderr


@pytest.mark.parametrize("use, chip, message", [
    ("overrun", "gfx942", r"out of bounds, at offset 400 of allocation \d, from hipMalloc at runtime\+0x\w+ \(400 b"),
    ("use_after_free", "gfx942", r"after free, at offset 8 of allocation \d, from hipMalloc .* freed by hipFree at"),
    ("atomic_overrun", "gfx942", r"amd_hip_atomic.h:[\d:]+, after \S*runtime.hip:\d+"),
    ("stack_overflow", "gfx942", "raise hipLimitStackSize"),
    ("graph", "gfx942", "hipGraphCreate at .*: the emulator does not implement this call"),
    ("use_after_free", "gfx90a", "there is no code for gfx90a, only for gfx1100, gfx942"),
])
def test_a_fault_fails_a_program_that_ignores_it(comber, program, use, chip, message):
    done = emulate(comber, program, use, chip=chip, status=1)
    assert re.search(message, done.stderr) and done.stderr.endswith("1 error, 0 warnings\n") and done.stdout == ""


def test_an_origin_leads_to_the_source(comber, program):
    address = re.search(r"hipFree at runtime\+(\w+)", emulate(comber, program, "use_after_free", status=1).stderr)[1]
    line = int(re.search(r"runtime.hip:(\d+)", run("llvm-addr2line-22", "-e", program, address).stdout)[1])
    assert "hipFree(data)" in (ROOT / "tests/cases/hip/runtime.hip").read_text().splitlines()[line - 1]


def test_the_summary_covers_all_processes(comber, program):
    script = '"$0" overrun; "$0" properties; kill -SEGV $$'
    assert "3 launches on gfx942: 1 error," in emulate(comber, "sh", "-c", script, program, status=1).stderr


def test_manners(comber, tmp_path):
    emulate(comber, "sh", "-c", "exit 7", status=7)
    assert "signal 11" in emulate(comber, "sh", "-c", "kill -SEGV $$", status=139).stderr
    done = emulate(comber, "echo", "-mcpu=x", "--", "--help", "", "[a,b]")
    assert done.stdout == "-mcpu=x -- --help  [a,b]\n" and "nothing was emulated" in done.stderr
    assert "cannot run 'absent'" in emulate(comber, "absent", status=1).stderr
    assert "-mcpu" in comber("emulate", "--", "true", status=2).stderr

    with subprocess.Popen([comber.path, "emulate", "-mcpu=gfx942", "--", "sh", "-c", "echo; exec sleep 100"],
                          stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("abi, size, name_offset, device_memory, remembers", [
    (5, 792, 396, 1, False), (6, 1472, 1160, 2, False), (7, 1472, 1160, 2, True)])
def test_each_abi(comber, abi, size, name_offset, device_memory, remembers):
    script = f"""if True:
        from ctypes import *
        hip, text = CDLL("libamdhip64.so.{abi}"), create_string_buffer(b"x" * 2000)
        hip.hipGetDeviceProperties{"R0600" if abi > 5 else ""}(text, 0)
        pointer, attributes = c_void_p(), (c_int * 8)()
        hip.hipSetDevice(3)
        hip.hipMalloc(byref(pointer), c_size_t(4))
        hip.hipPointerGetAttributes(attributes, pointer)
        print(text.raw.index(b"xx"), text.raw.rindex(b"gfx942"), attributes[0], hip.hipGetLastError() != 0)"""
    done = emulate(comber, "/usr/bin/python3", "-c", script)
    assert done.stdout == f"{size} {name_offset} {device_memory} {remembers}\n"


def test_every_function_of_debians_library_is_there(comber_path, program):
    def functions(library):
        return set(re.findall(r"^(?:__)?hip[A-Z]\w+", run("llvm-nm-22", "-Dj", "--defined-only", library).stdout, re.M))

    for_tracers = {"hipApiName", "hipGetCmdName", "__hipGetPCH"}
    ours = functions(comber_path.parent / "lib/comber/libcomber_hip.so")
    assert functions(program.with_name("libamdhip64.so")) - ours <= for_tracers


def test_launch_files_run_on_a_device(comber, tmp_path):
    on_device = [comber.path, "run", "--device"]
    done = emulate(comber, *on_device, ROOT / "tests/cases/faults")
    assert done.stdout.endswith("16 passed, 0 failed\n") and "16 launches" in done.stderr

    np.save(tmp_path / "zeros", np.zeros(2, np.int32))
    module = comber.source("""define amdgpu_kernel void @k({ ptr addrspace(1), i32 } %a) {
      %p = extractvalue { ptr addrspace(1), i32 } %a, 0
      %v = extractvalue { ptr addrspace(1), i32 } %a, 1
      store i32 %v, ptr addrspace(1) %p
      ret void }""")
    path = tmp_path / "launch.json"

    def launch(offset, expect, *flags, status=0):
        pair = {"bytes": np.uint64([offset, 7]).tobytes().hex(),
                "addresses": [{"at": 0, "buffer": "zeros.npy", "expect": expect}]}
        path.write_text(json.dumps({"module": module.name, "kernel": "k", "groups": [1], "group_size": [1],
                                    "args": [pair]}))
        return emulate(comber, *on_device, *flags, path, chip="gfx1100", status=status).stderr

    launch(4, "new.npy", "--record")
    assert np.load(tmp_path / "new.npy").tolist() == [0, 7]
    assert "2 of 2 elements differ" in launch(0, "new.npy", status=1)
    assert "hipDeviceSynchronize fails with hipErrorLaunchFailure" in launch(4096, "new.npy", status=1)


@pytest.mark.parametrize("chip, summary", [("gfx942", "34 passed, 0 failed, 0 skipped"),
                                           ("gfx1100", "50 passed, 0 failed, 18 skipped")])
def test_the_selftest_writes_a_report(comber, tmp_path, chip, summary):
    emulate(comber, comber.path, "selftest", chip=chip, cwd=tmp_path)
    report = (tmp_path / "comber-selftest.txt").read_text()
    assert f"GPU: Comber's emulated {chip} ({chip})" in report and report.endswith(summary + "\n")
