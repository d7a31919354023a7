"""HIP programs as users write them, through clang at each level, against the same source on the host."""

import ctypes
import json
import re

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import require_programs

FOLDER = ROOT / "tests/cases/programs"
LANES = 64
COMMON = ["-std=c++20", "-w", "-ffp-contract=off", "-fenable-matrix", "-fno-rtti", "-fno-exceptions", "-fno-math-errno"]
DEVICE = ["-x", "hip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-Xclang", "-fcuda-allow-variadic-functions",
          "-fgpu-allow-device-init"]
# As on the GPU, each operation on a 16-bit float rounds.
HOST = ["-x", "c++", "-O1", "-shared", "-fPIC", "--rtlib=compiler-rt", "-Xclang", "-ffloat16-excess-precision=none",
        "-Xclang", "-fbfloat16-excess-precision=none"]


@pytest.fixture(scope="module", params=sorted(path.name for path in FOLDER.glob("*.hip")))
def program(request, tmp_path_factory):
    """The source, and a folder with a launch for each of its cases that expects the host's results."""
    require_programs("clang-22")
    source, folder = FOLDER / request.param, tmp_path_factory.mktemp("program")
    run("clang++-22", *COMMON, *HOST, source, "-o", folder / "host.so")
    host = ctypes.CDLL(str(folder / "host.so"))
    random = np.random.default_rng(1)
    pairs = random.integers(0, 1 << 64, (LANES, 2), np.uint64) >> random.choice(np.uint64([0, 0, 30, 62]), (LANES, 2))
    np.save(folder / "in.npy", pairs)
    np.save(folder / "out.npy", np.zeros(LANES, np.uint64))
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE):
        function = ctypes.CFUNCTYPE(*[ctypes.c_uint64] * 3)((name, host))
        np.save(folder / f"{name}.npy", np.array([function(a, b) for a, b in pairs.tolist()], np.uint64))
        launch = {"kernel": name, "groups": [1, 1, 1], "group_size": [LANES, 1, 1],
                  "args": [{"buffer": "in.npy"}, {"buffer": "out.npy", "expect": f"{name}.npy"}]}
        (folder / f"{name}.json").write_text(json.dumps(launch))
    return source, folder


@pytest.mark.parametrize("chip, flags", [
    ("gfx942", "-O0"), ("gfx942", "-O3 -g"), ("gfx1100", "-O0 -g"), ("gfx1201", "-Os"), ("gfx1030", "-O1"),
    ("gfx942", "-O3 -Xclang -disable-llvm-passes"),
])
def test_results_are_the_hosts(comber, program, chip, flags):
    source, launches = program
    if "-disable-llvm-passes" in flags and "matrix_type" in source.read_text():
        pytest.skip("only LLVM's optimiser lowers llvm.matrix")
    module = comber.folder / "module.bc"
    run("clang-22", *COMMON, *DEVICE, f"--offload-arch={chip}", *flags.split(), "-emit-llvm", "-c", source,
        "-o", module)
    comber("run", "-q", "--code", comber.compile(module, chip=chip), launches)
