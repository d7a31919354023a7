"""LLVM 23's text and bitcode."""

import re

import numpy as np
import pytest
from conftest import run
from front_ends import require_cached
from lane_kernel import expect, inputs

from bench.corpora.programs.toolchain import clang_23

LITERALS = [("float", "f0x3DCCCCCD", 0x3DCCCCCD), ("float", "1.000000e-01", 0x3DCCCCCD), ("float", "+inf", 0x7F800000),
            ("float", "-qnan", 0xFFC00000), ("float", "+snan(0x5)", 0x7F800005), ("float", "+nan(0x12)", 0x7FC00012),
            ("float", "9.999940e-41", 0x116C2), ("float", "-0x1.8p+1", 0xC0400000), ("half", "9.997550e-02", 0x2E66),
            ("half", "f0x7E01", 0x7E01), ("bfloat", "3.007810e-01", 0x3E9A), ("double", "-inf", 0xFFF << 52),
            ("double", "f0x7FF0000000000005", 0x7FF0000000000005)]
SOURCE = """typedef float four __attribute__((ext_vector_type(4)));
typedef int ints __attribute__((ext_vector_type(4)));
__attribute__((constant)) float table[4] = {1.5f, 0.1f, __builtin_inff(), 1e-40f};
__attribute__((device, noinline)) float pick(unsigned n) { return table[n & 3] + (float)n + (float)(int)n; }
extern "C" __attribute__((global)) void test(four* y, ints* n) {
  const int i = __builtin_amdgcn_workitem_id_x();
  y[i] = y[i].yyyy * 0.1f + pick(i);
  n[i] = (n[i] + 3).zzzz;
}
"""
ASYNC = """@tile = addrspace(3) global [192 x i32] poison
declare void @llvm.amdgcn.asyncmark()
declare void @llvm.amdgcn.wait.asyncmark(i16 immarg)
declare void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1), ptr addrspace(3), i32 immarg, i32 immarg, i32 immarg)
"""


@pytest.mark.parametrize("reader", ["own", "llvm"])
def test_float_literals(comber, reader):
    module = "".join(f"@v{i} = addrspace(1) global {type} {text}\n" for i, (type, text, _) in enumerate(LITERALS))
    widths = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
    as_bits = "".join(f"@v{i} = addrspace(1) global i{widths[type]} u{bits:#x}\n"
                      for i, (type, _, bits) in enumerate(LITERALS))
    assert comber.assembly(module, f"--reader={reader}") == comber.assembly(as_bits)


@pytest.mark.parametrize("reader", ["own", "llvm"])
@pytest.mark.parametrize("modes, single, others", [
    ("float: preservesign", 0, 3), ("preservesign", 0, 0), ("preservesign, float: ieee", 3, 0),
    ("ieee|preservesign, float: preservesign|ieee", 1, 2)])
def test_denormal_modes(comber, reader, modes, single, others):
    module = f"define amdgpu_kernel void @k() #0 {{\nret void\n}}\nattributes #0 = {{ denormal_fpenv({modes}) }}\n"
    found = re.findall(r"denorm_mode_\w+ (\d)", comber.assembly(module, f"--reader={reader}"))
    assert found == [str(single), str(others)]


@pytest.mark.parametrize("reader", ["own", "llvm"])
def test_the_targets_memory_has_one_name(comber, reader):
    comber.assembly("define void @f() memory(readwrite, target_mem: none) {\nret void\n}\n", f"--reader={reader}")


def test_a_mistake_is_reported_where_it_is(comber):
    assert ":4:" in comber.refusal("define float @f() {\n%x = fadd float f0x3DCCCCCD, +inf\nret flaot %x\n}\n")
    assert "wrong type" in comber.refusal("declare void @llvm.amdgcn.wait.asyncmark()\n")


@pytest.mark.parametrize("level", [["-O0"], ["-O3", "-g", "-fgpu-flush-denormals-to-zero"]])
def test_clangs_text_and_bitcode_give_the_same_code(comber, tmp_path, level):
    require_cached("clang-23")
    (tmp_path / "test.hip").write_text(SOURCE)
    for flag, name in (("-S", "test.ll"), ("-c", "test.bc")):
        run(clang_23(), "-x", "hip", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--no-gpu-bundle-output", *level,
            "--offload-arch=gfx942", "-fuse-cuid=none", "-emit-llvm", flag, "test.hip", "-o", name, cwd=tmp_path)
    texts = {re.sub(r'\t\.(ascii|byte|long|quad)\t.*\n', "", comber.assembly(tmp_path / name, f"--reader={reader}"))
             for name, reader in (("test.ll", "own"), ("test.ll", "llvm"), ("test.bc", "own"))}
    assert len(texts) == 1 and f"denorm_mode_32 {3 if level == ['-O0'] else 0}" in texts.pop()


def test_a_wait_leaves_the_later_groups_in_flight(comber):
    def load(slot):
        place = f"getelementptr (i32, ptr addrspace(3) @tile, i32 {64 * slot})"
        return ("call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, "
                f"ptr addrspace(3) {place}, i32 4, i32 0, i32 0)")

    mark = "call void @llvm.amdgcn.asyncmark()"
    body = "\n".join([load(0), mark, load(1), load(2), mark, "call void @llvm.amdgcn.wait.asyncmark(i16 1)",
                      "%p = getelementptr i32, ptr addrspace(3) @tile, i32 %lane", "%a = load i32, ptr addrspace(3) %p",
                      "call void @llvm.amdgcn.wait.asyncmark(i16 0)",
                      "%q = getelementptr i32, ptr addrspace(3) %p, i32 128",
                      "%b = load i32, ptr addrspace(3) %q", "%r = add i32 %a, %b"])
    x = inputs()
    expect(comber, body, x, x + x, chip="gfx950", extra=ASYNC)
    assembly = comber.assembly(comber.folder / "module.ll", chip="gfx950")
    assert re.search(r"load_lds.*vmcnt\(2\).*ds_read.*vmcnt\(0\).*ds_read", assembly, re.S)


BYTES = """%slot = alloca [2 x b64], addrspace(5)
  %bits = bitcast ptr addrspace(1) %from to b64
  store b64 %bits, ptr addrspace(5) %slot
  %pair = load <2 x b32>, ptr addrspace(5) %slot
  %whole = bitcast <2 x b32> %pair to b64
  %pointer = bitcast b64 %whole to ptr addrspace(1)
  %loaded = load b32, ptr addrspace(1) %pointer
  %odd = trunc i32 %lane to i1
  %chosen = select i1 %odd, b32 %loaded, b32 -5
  %number = bitcast b32 %chosen to i32
  %letters = load i32, ptr addrspace(1) @text
  %r = xor i32 %number, %letters"""


@pytest.mark.parametrize("form", ["own", "llvm", "bitcode"])
def test_the_byte_type(comber, tmp_path, form):
    x = inputs()
    extra = '@text = addrspace(1) global [4 x b8] c"abcd"\n@wide = addrspace(1) global b128 -2\n'
    want = np.where(np.arange(64) % 2 == 1, x, -5) ^ 0x64636261
    expect(comber, BYTES, x, want, extra=extra, flags=["--reader=" + form.replace("bitcode", "own")])
    if form == "bitcode":
        require_cached("clang-23")
        run(clang_23(), "--target=amdgcn-amd-amdhsa", "-nogpulib", "-c", "-emit-llvm", "-Xclang",
            "-disable-llvm-passes", "module.ll", "-o", "module.bc", cwd=tmp_path)
        comber("run", "--code", comber.compile(tmp_path / "module.bc"), tmp_path / "launch.json")


def test_bytes_have_no_arithmetic(comber):
    comber.refusal("define b32 @f(b32 %x) {\n%r = add b32 %x, %x\nret b32 %r\n}\n", "--reader=own")
