"""comber-hipcc and comber-clang. Device code is taken back out of the outputs and run on the emulator."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import import_package, require_cached, require_programs

from bench.corpora.programs.toolchain import debian, device_libs_flag, hip_program_flags

BOTH = ["gfx942", "gfx1100"]
ARCHES = [f"--offload-arch={chip}" for chip in BOTH]
# These sources need neither HIP's headers nor the device libraries.
BARE = ["-nogpuinc", "-nogpulib"]
PRELUDE = """#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
"""
SAXPY = """#include "prelude.h"
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
  if (i < n) y[i] = a * x[i] + y[i];
}
"""
OPENCL = """kernel void saxpy(float a, global const float* x, global float* y, int n) {
  const int i = INDEX;
  if (i < n) y[i] = a * x[i] + y[i];
}
"""
INDEX = "-DINDEX=__builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x()"


@pytest.fixture
def api(comber_path):
    return import_package(comber_path)


@pytest.fixture
def hipcc(comber_path, tmp_path, monkeypatch):
    require_programs("clang-22", "clang-offload-bundler-22", "llvm-objcopy-22")
    monkeypatch.setenv("COMBER_CLANG", "clang-22")
    (tmp_path / "prelude.h").write_text(PRELUDE)
    (tmp_path / "saxpy.hip").write_text(SAXPY)
    (tmp_path / "saxpy.cl").write_text(OPENCL)
    monkeypatch.chdir(tmp_path)
    return lambda *words, name="comber-hipcc", **options: run(comber_path.with_name(name), *words, **options)


def device_code(path, chip):
    bundle, code = path.with_suffix(".fatbin"), path.with_suffix(f".{chip}")
    if path.read_bytes().startswith(b"\x7fELF"):
        run("llvm-objcopy-22", "-Obinary", "--only-section=.hip_fatbin", path, bundle)
    else:
        shutil.copy(path, bundle)
    run("clang-offload-bundler-22", "--unbundle", "--type=o", f"--targets=hipv4-amdgcn-amd-amdhsa--{chip}",
        f"--input={bundle}", f"--output={code}")
    return code


def check_saxpy(api, code):
    assert b"clang version" not in code.read_bytes(), "LLVM's back end leaves its name in the code object"
    x, y = np.arange(300, dtype=np.float32), np.ones(300, np.float32)
    api.run(code, [np.float32(2), x, y, np.int32(300)], kernel="saxpy", groups=2, group_size=256)
    assert y.tolist() == (2 * x + 1).tolist()


def test_a_file_for_the_host_alone_compiles_quietly(hipcc, tmp_path):
    (tmp_path / "host.cpp").write_text("int twice(int x) { return 2 * x; }\n")
    assert hipcc(*BARE, *ARCHES, "-c", "host.cpp").stderr == ""


def test_an_object_holds_every_chip_and_has_a_dependency_file(api, hipcc, tmp_path):
    (tmp_path / "temporary").mkdir()
    done = hipcc(*BARE, *ARCHES, "-Werror", "-MD", "-c", "saxpy.hip", env={**os.environ, "TMPDIR": "temporary"})
    assert (done.stdout, done.stderr, list((tmp_path / "temporary").iterdir())) == ("", "", [])
    assert (tmp_path / "saxpy.d").read_text().split() == ["saxpy.o:", "saxpy.hip", "prelude.h"]
    for chip in BOTH:
        check_saxpy(api, device_code(tmp_path / "saxpy.o", chip))


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-g"], ["-save-temps"], ["--comber-verify", "-ffp-contract=fast"],
                                   ["--comber-optimiser=llvm"]])
def test_genco_writes_a_bundle(api, hipcc, tmp_path, flags):
    hipcc(*BARE, "--offload-arch=gfx90a:xnack-,gfx1201", "--genco", *flags, "saxpy.hip", "-o", "saxpy.co")
    for chip in ("gfx90a:xnack-", "gfx1201"):
        check_saxpy(api, device_code(tmp_path / "saxpy.co", chip))


@pytest.mark.parametrize("flag, runs", [("--comber-optimiser=llvm", True), ("--comber-optimiser=comber", False),
                                        ("-O3", False), ("-fenable-matrix", True)])
def test_llvms_optimiser_runs_only_if_chosen_or_needed(hipcc, flag, runs):
    done = hipcc(*BARE, ARCHES[0], "--genco", flag, "-Xclang", "-fdebug-pass-manager",
                 "saxpy.hip", "-o", "saxpy.co")
    assert ("InstCombinePass" in done.stderr) == runs


def test_response_files_nest_and_odd_names_stay_names(api, hipcc, tmp_path):
    (tmp_path / "saxpy.hip").rename(tmp_path / "it's $(a) \"b\".cpp")
    (tmp_path / "inner.rsp").write_text("--genco\r\n" + r'''"it's $(a) \"b\".cpp"''')
    (tmp_path / "outer.rsp").write_text(f"{' '.join(BARE)} --amdgpu-target=gfx942 @inner.rsp -o out\\ put.co")
    hipcc("@outer.rsp")
    check_saxpy(api, device_code(tmp_path / "out put.co", "gfx942"))
    (tmp_path / "inner.rsp").write_text("@outer.rsp")
    assert "includes itself" in hipcc("@outer.rsp", status=1).stderr


def test_relocatable_device_code_is_linked_and_then_compiled(api, hipcc, tmp_path):
    (tmp_path / "saxpy.hip").write_text(SAXPY.replace("extern", "__device__ float times(float, float);\nextern")
                                        .replace("a * x[i]", "times(a, x[i])"))
    (tmp_path / "times.hip").write_text(PRELUDE + "__device__ float times(float a, float b) { return a * b; }")
    hipcc(*BARE, *ARCHES, "-fgpu-rdc", "-fPIC", "-c", "saxpy.hip", "times.hip")
    hipcc(*BARE, *ARCHES, "-fgpu-rdc", "-shared", "-no-hip-rt", "saxpy.o", "times.o", "-o", "saxpy.so")
    for chip in BOTH:
        check_saxpy(api, device_code(tmp_path / "saxpy.so", chip))


def test_host_files_keep_their_language(hipcc, tmp_path):
    (tmp_path / "new.c").write_text("int answer(void) { int new = 7; return new; }")
    (tmp_path / "main.cpp").write_text('extern "C" int answer();\nint main() { return answer(); }')
    hipcc("-c", "new.c")
    hipcc(*BARE, "-no-hip-rt", "-Werror", ARCHES[0], "main.cpp", "new.o", "-o", "program")
    run(tmp_path / "program", status=7)


@pytest.mark.parametrize("name, flags", [
    ("comber-hipcc", ["--offload-arch=gfx942"]),
    ("comber-hipcc", ["-mcpu=gfx1100", "-mwavefrontsize64", "-c"]),
    ("comber-clang", ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-O2"]),
])
def test_opencl(api, hipcc, tmp_path, name, flags):
    hipcc(*flags, "-nogpulib", INDEX, "saxpy.cl", "-o", "saxpy.out", name=name)
    check_saxpy(api, tmp_path / "saxpy.out")


def test_opencl_files_may_call_each_other(api, hipcc, tmp_path):
    (tmp_path / "saxpy.cl").write_text("float times(float, float);" + OPENCL.replace("a * x[i]", "times(a, x[i])"))
    (tmp_path / "times.cl").write_text("float times(float a, float b) { return a * b; }")
    flags = ["-mcpu=gfx942", "-nogpulib"]
    hipcc(*flags, INDEX, "saxpy.cl", "times.cl", "-o", "together")
    hipcc(*flags, INDEX, "-flto", "-c", "saxpy.cl", "times.cl")
    hipcc(*flags, "saxpy.o", "times.o", "-o", "apart")
    check_saxpy(api, tmp_path / "together")
    check_saxpy(api, tmp_path / "apart")


def test_opencl_with_the_device_libraries(api, hipcc, tmp_path):
    require_cached("rocm-device-libs-6.4.3")
    done = hipcc(ARCHES[0], device_libs_flag(), "-DINDEX=get_global_id(0)", "--comber-stats", "saxpy.cl")
    assert "vgprs" in done.stderr
    check_saxpy(api, tmp_path / "a.out")


@pytest.mark.parametrize("source, flags, message", [
    ("int x = ;", ARCHES, "bad.hip:1:9: error: expected expression"),
    ("", ["--offload-arch=gfx9999"], "unsupported HIP gpu architecture"),
    ("", ["--offload-arch=gfx803"], "gfx803"),
    ("", [*ARCHES, "--comber-optimiser=gcc"], "must be 'llvm' or 'comber'"),
    ("", [*ARCHES, "--comber-optimiser=comber", "-fpass-plugin=x.so"], "needs --comber-optimiser=llvm"),
    ('__attribute__((device, used)) void f() { asm("v_nonsense"); }', ARCHES, "v_nonsense"),
])
def test_a_failure_leaves_no_output(hipcc, tmp_path, source, flags, message):
    (tmp_path / "bad.hip").write_text(source)
    assert message in hipcc(*BARE, *flags, "bad.hip", "-o", "bad", status=1).stderr
    assert not (tmp_path / "bad").exists()


def test_manners(hipcc):
    assert "Examples:" in hipcc("--help").stdout
    version = hipcc("--version").stdout
    assert "clang version" in version and "Comber" in version
    assert "no-such-clang" in hipcc("-c", "saxpy.hip", env={"COMBER_CLANG": "no-such-clang"}, status=1).stderr


def test_a_cmake_project_builds_under_ccache(api, hipcc, comber_path, tmp_path, monkeypatch):
    require_programs("ccache")
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    rocm, runtime = debian("libamdhip64-dev") / "usr", next(debian("libamdhip64-5").rglob("libamdhip64.so.5"))
    (tmp_path / "libamdhip64.so").symlink_to(runtime)
    compatibility = ROOT / "examples/hip/debian12.h"
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "cache"))
    build = tmp_path / "build"
    flags = f"--rocm-path={rocm} -isystem {rocm}/include {device_libs_flag()} -w"
    run("cmake", "-S", ROOT / "examples/hip", "-B", build, "-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        f"-DCMAKE_CXX_COMPILER={comber_path.with_name('comber-hipcc')}", "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_CXX_FLAGS={flags} {ARCHES[0]} -nogpuinc",
        f"-DCMAKE_EXE_LINKER_FLAGS=-L{tmp_path} -Wl,--allow-shlib-undefined", timeout=900)
    # Debian's old headers need a few definitions, which CMake's trial programs can do without.
    run("cmake", "-B", build, "-S", ROOT / "examples/hip", f"-DCMAKE_CXX_FLAGS={flags} -include {compatibility}")
    for _ in range(2):
        run("cmake", "--build", build, "--clean-first", timeout=900)
        for chip in BOTH:
            check_saxpy(api, device_code(build / "saxpy", chip))
    counts = dict(line.split() for line in run("ccache", "--print-stats").stdout.splitlines())
    assert (counts["cache_miss"], counts["direct_cache_hit"]) == ("1", "1")


def test_cmakes_hip_language_takes_comber_clang(api, hipcc, comber_path, tmp_path):
    """An empty package stands in for the one that a ROCm installation has."""
    package = tmp_path / "rocm/lib/cmake/hip-lang"
    package.mkdir(parents=True)
    (package / "hip-lang-config.cmake").write_text(
        "if(NOT TARGET hip-lang::device)\nadd_library(hip-lang::device INTERFACE IMPORTED)\nendif()\n"
        "set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(Saxpy HIP)\nadd_library(saxpy OBJECT saxpy.hip)\n")
    run("cmake", "-B", "build", "-GNinja", f"-DCMAKE_HIP_COMPILER={comber_path.with_name('comber-clang++')}",
        f"-DCMAKE_HIP_COMPILER_ROCM_ROOT={tmp_path / 'rocm'}", f"-DCMAKE_HIP_ARCHITECTURES={';'.join(BOTH)}",
        f"-DCMAKE_HIP_FLAGS={' '.join(BARE)} -D__host__=", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
    run("cmake", "--build", "build")
    for chip in BOTH:
        check_saxpy(api, device_code(next((tmp_path / "build").rglob("saxpy.hip.o")), chip))


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_the_device_runtime_compiles(hipcc, tmp_path, level):
    """malloc, printf and assert bring in much of the device library. They need a host, so this cannot be run."""
    require_cached("libamdhip64-dev", "rocm-device-libs-6.4.3")
    rocm = debian("libamdhip64-dev") / "usr"
    (tmp_path / "heap.hip").write_text("""#include <cassert>
    extern "C" __global__ void heap(void** p, int n) { assert(n > 0); free(*p); *p = malloc(n); printf("%d", n); }""")
    done = hipcc(f"--rocm-path={rocm}", "-isystem", rocm / "include", device_libs_flag(), "-w", *ARCHES, level, "-c",
                 "--comber-verify", "--comber-stats", "heap.hip")
    assert done.stderr.count(" heap\n") == len(BOTH)


PLAIN = """__attribute__((device)) inline float doubled(float v) { float t = v + v; return t; }
extern "C" __attribute__((global)) void k(float* p, int n) { float first = doubled(p[n]); if (first > 0) p[0] = first; }
"""


@pytest.fixture
def plain(hipcc, tmp_path):
    (tmp_path / "plain.hip").write_text(PLAIN)
    words = ["-xhip", *BARE, "--cuda-device-only", ARCHES[0], "plain.hip", "-S", "-o", "-"]
    return lambda *flags, **options: hipcc(*words, *flags, name="comber-clang++", **options)


@pytest.mark.parametrize("flags, printed, said", [
    (["-Rpass-analysis=kernel-resource"], "", r"remark: Function Name: k .*Occupancy \[waves/SIMD\]: 8 "),
    (["-Rpass-analysis=inline"], "", "^$"),
    (["-Rpass-analysis"], "", "remark: Function Name: k "),
    (["-O2", "-falign-functions=64", "-fdata-sections", "-fno-omit-frame-pointer"], "",
     "'-falign-functions' has no effect.*'-fdata-sections' has no effect.*'-fno-omit-frame-pointer' has no effect"),
    (["-O0", "-Wframe-larger-than=8"], "", r"warning: stack frame size \(\d+\) exceeds limit \(8\) in 'doubled\("),
    (["-O0", "-Wframe-larger-than=800"], "", "^$"),
    (["-mllvm", "-amdgpu-kernarg-preload-count=4"], "preload_length 3", "^$"),
    (["-mtgsplit"], "tg_split 1", "^$"),
    (["-g"], ".debug_frame", "^$"),
    (["-mllvm", "-amdgpu-schedule-relaxed-occupancy"], "", "warning: '-mllvm -amdgpu-schedule-relaxed-occupancy'"),
    (["-mllvm", "-amdgpu-schedule-relaxed-occupancy", "-w"], "", "^$"),
])
def test_flags_for_the_back_end(plain, flags, printed, said):
    done = plain(*flags)
    assert printed in done.stdout and re.search(said, done.stderr, re.S)


def test_a_large_frame_can_be_an_error(plain):
    assert "error: stack frame size" in plain("-O0", "-Wframe-larger-than=8", "-Werror", status=1).stderr


def test_a_profiles_data_holds_the_distance_to_its_counters(plain, comber, tmp_path):
    (tmp_path / "plain.s").write_text(plain("-fprofile-generate").stdout)
    comber("as", "plain.s", "-o", "own.hsaco")
    run(comber.path.with_name("comber-hipcc"), *BARE, ARCHES[0], "-fprofile-generate", "--cuda-device-only", "-c",
        "--no-gpu-bundle-output", "plain.hip", "-o", "direct.hsaco")
    for code in ("own.hsaco", "direct.hsaco"):
        symbols = {name: int(at, 16) for at, name in re.findall(r"(\w+) . (\S+)", run("llvm-nm-22", code).stdout)}
        field = symbols["__profd_k"] + 16
        words = run("llvm-objdump-22", "-s", "-j__llvm_prf_data", code).stdout.split("data:\n")[1].splitlines()
        data = bytes.fromhex("".join("".join(line[:41].split()[1:]) for line in words))
        start = int(words[0].split()[0], 16)
        distance = int.from_bytes(data[field - start:][:8], "little", signed=True)
        assert distance == symbols["__profc_k"] - symbols["__profd_k"]


@pytest.mark.parametrize("flags", [["-c"], ["-fgpu-rdc", "-r", "-no-hip-rt"]])
def test_the_new_offloading_driver(api, hipcc, tmp_path, flags):
    done = hipcc(*BARE, *ARCHES, "--offload-new-driver", *flags, "--comber-stats", "saxpy.hip", "-o", "saxpy.o")
    assert done.stderr.count(" saxpy\n") == len(BOTH)
    run("llvm-objcopy-22", "-Obinary", "--only-section=.hip_fatbin", "saxpy.o", "fat")
    for chip in BOTH:
        check_saxpy(api, device_code(tmp_path / "fat", chip))


OPENMP = """void scale(float* y, int n) {
#pragma omp target teams distribute parallel for map(tofrom: y[0:n])
  for (int i = 0; i < n; ++i) y[i] = 2 * y[i] + 1;
}
#ifdef __AMDGPU__  // What joins clang 22's code to LLVM 19's runtime.
#pragma omp begin declare target device_type(nohost)
__attribute__((address_space(4), weak)) const int __oclc_ABI_version = 600;
void __kmpc_parallel_51(void*, int, int, int, int, void*, void*, void**, long);
void __kmpc_parallel_60(void* a, int b, int c, int d, int e, void* f, void* g, void** h, long i, int strict) {
  __kmpc_parallel_51(a, b, c, d, e, f, g, h, i);
}
#pragma omp end declare target
#endif
"""


def test_an_openmp_target_region(api, hipcc, tmp_path):
    """Debian packages OpenMP's device runtime only for LLVM 19."""
    require_cached("libomp-19-dev")
    runtime = next(debian("libomp-19-dev", "*-gfx942.bc").rglob("libomptarget-amdgpu-gfx942.bc"))
    (tmp_path / "scale.c").write_text(OPENMP)
    done = hipcc("-fopenmp", ARCHES[0], "-nogpulib", "-O2", "-shared", "-fPIC", "-nodefaultlibs", "--comber-stats",
                 "--comber-verify", "-Xoffload-linker", runtime, "scale.c", "-o", "scale.so", name="comber-clang")
    library = (tmp_path / "scale.so").read_bytes()
    (tmp_path / "scale.hsaco").write_bytes(library[library.index(b"\x7fELF\2\1\1\x40"):])
    y = np.arange(1000, dtype=np.float32)
    api.run(tmp_path / "scale.hsaco", [np.uint64(0), np.uint64(1000), y], kernel=done.stderr.split()[-1], groups=3,
            group_size=256)
    assert y.tolist() == [2 * x + 1 for x in range(1000)]


def test_missing_device_libraries_get_a_cure(hipcc):
    assert "conda-forge's rocm-device-libs" in hipcc(ARCHES[0], "--rocm-path=none", "-c", "saxpy.hip", status=1).stderr


def test_hiprtc_links_bitcode_and_bundles(hipcc, comber, tmp_path, monkeypatch):
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    flags = hip_program_flags(tmp_path)
    (tmp_path / "times.hip").write_text(PRELUDE + "__device__ float times(float a, float b) { return a * b; }")
    hipcc(*BARE, *ARCHES, "-fgpu-rdc", "--genco", "-c", "--gpu-bundle-output", "times.hip", "-o", "times.bc")
    hipcc(*flags, "--cuda-host-only", "-c", ROOT / "tests/cases/rtc_link.cpp")
    hipcc(*flags, "rtc_link.o", "-Wl,--unresolved-symbols=ignore-all", "-Wl,--export-dynamic", "-o", "link")
    monkeypatch.setenv("HIPCC_COMPILE_FLAGS_APPEND", " ".join(flags[:4]))
    done = comber("emulate", "-mcpu=gfx1100", "--", "./link", "times.bc")
    assert done.stdout == "21.000\n" and "_Z5timesff' is not defined" in done.stderr


def test_hiprtc_treats_options_and_headers_as_amds_does(comber, tmp_path, monkeypatch):
    require_programs("clang-22")
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    monkeypatch.setenv("COMBER_CLANG", "clang-22")
    monkeypatch.setenv("HIPCC_COMPILE_FLAGS_APPEND", " ".join(hip_program_flags(tmp_path)[:4]))
    comber("emulate", "-mcpu=gfx942", "--", sys.executable, ROOT / "tests/cases/rtc_sources.py")


SHARED_TILES = """#include "prelude.h"
__attribute__((shared)) int a[64], b[64];
extern __attribute__((shared)) int dynamic[];
#define SWAP(tile, with) { tile[i] = with * i; __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \\
  __builtin_amdgcn_s_barrier(); __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); return tile[i ^ with]; }
__device__ __attribute__((noinline)) int f(int i) SWAP(a, 1)
__device__ __attribute__((noinline)) int g(int i) SWAP(b, 2)
__device__ __attribute__((noinline)) int h(int i) SWAP(dynamic, 4)
#define KERNEL(name, sum) extern "C" __global__ void name(int* p) { \\
  const int i = __builtin_amdgcn_workitem_id_x(); p[i] = sum; }
KERNEL(first, f(i) + a[i])
KERNEL(both, f(i) + g(i) + a[i] + b[i])
KERNEL(last, g(i) + h(i) + b[i] + dynamic[i])
"""


def test_linked_kernels_share_lds_through_their_callees(api, hipcc, tmp_path):
    (tmp_path / "tiles.hip").write_text(SHARED_TILES)
    hipcc(*BARE, *ARCHES, "-fgpu-rdc", "-fPIC", "-shared", "-no-hip-rt", "--comber-verify", "tiles.hip", "-o", "t.so")
    i = np.arange(64)
    for chip in BOTH:
        code = device_code(tmp_path / "t.so", chip)
        for name, steps in (("first", [1]), ("both", [1, 2]), ("last", [2, 4])):
            out = np.zeros(64, np.int32)
            api.run(code, [out], kernel=name, groups=1, group_size=64, dynamic_lds=256 * (name == "last"))
            assert out.tolist() == sum(step * ((i ^ step) + i) for step in steps).tolist()


def test_a_program_that_uses_hiprtc(hipcc, comber, tmp_path, monkeypatch):
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    flags = hip_program_flags(tmp_path)
    hipcc(*flags, ARCHES[0], ROOT / "examples/hip/rtc.cpp", "-o", "rtc")
    monkeypatch.setenv("HIPCC_COMPILE_FLAGS_APPEND", " ".join(flags[:4]))
    done = comber("emulate", "-mcpu=gfx1100", "--", "./rtc")
    assert done.stdout == "_Z5scaleIfEvPT_S0_ gave the right results\n" and "1 launch" in done.stderr
