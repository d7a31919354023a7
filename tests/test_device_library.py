"""Programs that use HIP's headers and ROCm's device library, and the host services that the emulator gives them."""

import json
import math

import numpy as np
import pytest
from conftest import ROOT
from front_ends import require_cached, require_programs

from bench.corpora.programs.toolchain import clang, debian, opencl

LANES = 96
NUMBERS = np.arange(LANES, dtype=np.int32)


@pytest.fixture(scope="module", params=[("gfx942", "-O0"), ("gfx1100", "-O3")], ids="".join)
def library(request, tmp_path_factory):
    require_programs("clang-22")
    require_cached("libamdhip64-dev", "rocm-device-libs-6.4.3")
    chip, level = request.param
    rocm, module = debian("libamdhip64-dev") / "usr", tmp_path_factory.mktemp("library") / "module.bc"
    clang(["-x", "hip", "--cuda-device-only", f"--offload-arch={chip}", level, f"--rocm-path={rocm}", "-isystem",
           f"{rocm}/include", "-include", f"{ROOT}/examples/hip/debian12.h"],
          ROOT / "tests/cases/device_library.hip", module)
    return module


def launch(comber, module, kernel, data, want, status=0, **comparison):
    np.save(comber.folder / "data.npy", data)
    np.save(comber.folder / "want.npy", np.asarray(want, data.dtype))
    path = comber.folder / "launch.json"
    path.write_text(json.dumps({"module": str(module), "kernel": kernel, "groups": [1, 1, 1],
                                "group_size": [len(data), 1, 1], "dynamic_lds": data.nbytes,
                                "args": [{"buffer": "data.npy", "expect": "want.npy", **comparison}]}))
    return comber("run", "-q", "--verify", path, status=status)


def test_printf(comber, library):
    parity = ["even", "odd, and with more text than fits in one packet of fifty-six bytes"]
    lines = {i: f"{i - 1:3} {parity[i % 2]} {i / 4:.2f} {1 << i % 64:x} a   7%\n" for i in (0, 33, 66)}
    done = launch(comber, library, "greet", NUMBERS, [len(lines[i]) if i in lines else i for i in range(LANES)])
    assert sorted(done.stdout.splitlines(keepends=True)[:-1]) == sorted(lines.values())


def test_assert(comber, library):
    launch(comber, library, "insist", NUMBERS + 6, NUMBERS + 6)
    message = launch(comber, library, "insist", NUMBERS, NUMBERS, status=1).stderr
    assert "data[threadIdx.x] != 5" in message and "trap" in message


def test_new_and_malloc(comber, library):
    launch(comber, library, "chain", NUMBERS, [sum(range(i, i + i % 4 + 1)) for i in range(LANES)])


def test_shuffles_and_lds_through_a_call(comber, library):
    sums = NUMBERS.reshape(-1, 16).sum(axis=1).repeat(16)
    launch(comber, library, "exchange", NUMBERS,
           NUMBERS[::-1] + NUMBERS.sum() + sums + NUMBERS - (NUMBERS % 8 != 0) + LANES // 3)


def test_mathematics(comber, library):
    numbers = (NUMBERS + 1) / 8
    launch(comber, library, "mathematics", numbers,
           [math.sin(x * 1e6) + x ** 0.3 + math.erf(x) + math.lgamma(x) + math.atan2(x, 3) + math.tanh(x)
            + x ** (1 / 3) + math.expm1(-x) + 32 * x for x in numbers], atol=2e-6)


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_opencl_printf(comber, level):
    require_programs("clang-22")
    require_cached("rocm-device-libs-6.4.3")
    opencl("""kernel void report(global int* data) {
      int i = data[get_global_id(0)];
      if (i == 2) printf("%s: %hhd %v3hld %.1v2hlf %5.2f\\n", "row", (char)-i, (int3)(i, 4, 5), (float2)(i), i / 8.0f);
    }""", comber.folder / "module.bc", "gfx942", [level])
    done = launch(comber, comber.folder / "module.bc", "report", NUMBERS, NUMBERS)
    assert done.stdout.startswith("row: -2 2,4,5 2.0,2.0  0.25\n")


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_opencl_work_group_functions(comber, level):
    require_programs("clang-22")
    require_cached("rocm-device-libs-6.4.3")
    opencl("""kernel void turn(global int* data) {
      local int copy[96];
      async_work_group_copy(copy, data, 96, 0);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      data[get_local_id(0)] = work_group_scan_inclusive_add(copy[95 - get_local_id(0)]);
    }""", comber.folder / "module.bc", "gfx942", [level, "-cl-std=CL2.0"])
    launch(comber, comber.folder / "module.bc", "turn", NUMBERS, NUMBERS[::-1].cumsum())
