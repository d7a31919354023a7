"""An installation works from any folder, and needs no LLVM."""

import os
import re

import pytest
from conftest import ROOT, run
from front_ends import require_cached

from bench.corpora.programs.toolchain import hip_program_flags


@pytest.fixture(scope="module")
def prefix(comber_path, tmp_path_factory):
    if "COMBER_SANITIZE:STRING=\n" not in (comber_path.parent / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", comber_path.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def check_example_program(program, prefix):
    example, code = prefix / "share/doc/comber/examples/matmul", program.with_name("matmul.hsaco")
    environment = {"LD_LIBRARY_PATH": str(next(prefix.rglob("libcomber.so")).parent)}
    assert run(program, "gfx942", example / "matmul.ll", code, env=environment).stdout.startswith("matmul: ")
    run(prefix / "bin/comber", "run", "--code", code, example)


def test_a_c_program_builds_with_cmake(prefix, tmp_path):
    run("cmake", "-S", ROOT / "examples/c_api", "-B", tmp_path, "-GNinja", "-DCMAKE_C_COMPILER=clang-22",
        f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    check_example_program(tmp_path / "compile", prefix)


def test_a_c_program_builds_with_pkg_config(prefix, tmp_path):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.rglob("comber.pc")).parent)}
    flags = run("pkg-config", "--cflags", "--libs", "comber", env=environment).stdout.split()
    run("clang-22", "-std=c99", "-Wall", "-Wpedantic", "-Werror", ROOT / "examples/c_api/compile.c", *flags,
        "-o", tmp_path / "compile")
    check_example_program(tmp_path / "compile", prefix)


def test_the_hip_example_runs_on_the_emulator(prefix, tmp_path):
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    run(prefix / "bin/comber-hipcc", *hip_program_flags(tmp_path), "--offload-arch=gfx942", "-o", tmp_path / "saxpy",
        prefix / "share/doc/comber/examples/hip/saxpy.cpp", env={**os.environ, "COMBER_CLANG": "clang-22"})
    done = run(prefix / "bin/comber", "emulate", "-mcpu=gfx942", "--", tmp_path / "saxpy")
    assert done.stdout == "0 of 1000 results are wrong\n" and "1 launch on gfx942: 0 errors" in done.stderr
    assert list(prefix.rglob("libamdhip64*")) == [], "it would shadow the real library"


def test_the_library_exports_its_header_and_nothing_else(prefix):
    library = next(prefix.rglob("libcomber.so"))
    declared = re.findall(r"^COMBER_API .*?(comber_\w+)\(", (prefix / "include/comber.h").read_text(), re.M)
    assert run("llvm-nm-22", "-Dj", "--defined-only", library).stdout.split() == sorted(declared)
    needed = re.findall(r"NEEDED.*\[(.*?)\.so", run("llvm-readelf-22", "-d", library, prefix / "bin/comber").stdout)
    assert {name for name in needed if not name.startswith("ld-linux")} <= {"libc", "libm", "libgcc_s"}


def test_the_library_neither_forks_nor_sets_affinity(prefix):
    imported = run("llvm-nm-22", "-Dj", "--undefined-only", next(prefix.rglob("libcomber.so"))).stdout
    assert "pthread_create" in imported and not re.search("fork|spawn|setaffinity", imported)


def test_llvms_code_generator_is_not_linked_in(prefix):
    symbols = run("llvm-nm-22", "-C", prefix / "bin/comber").stdout
    assert "llvm::LLParser" in symbols
    assert not re.search(r"llvm::(SelectionDAG|MachineFunction|MCStreamer|GCNSubtarget)::", symbols)


def test_notices_and_the_manual_page_are_installed(prefix):
    notices = {path.stem for path in (prefix / "share/doc/comber/notices").iterdir() if path.stat().st_size}
    assert {"llvm", "fmt", "cli11", "nlohmann-json", "zlib", "zstd", "glibc", "libstdc++"} <= notices
    assert "\\-\\-mcpu CHIP" in (prefix / "share/man/man1/comber.1").read_text()
    assert run(prefix / "bin/comber-llc", "--version").stdout.startswith("comber-llc ")
