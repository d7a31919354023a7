"""Shapes on which Comber's code was once slower than llc's. Cycles are the emulator's, and so do not vary."""

import json
import re

import numpy as np
import pytest
from conftest import run
from lane_kernel import expect, inputs, kernel

HEAD = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i32 %n) {
j0:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
"""


def finish(total):
    return f"""%to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 {total}, ptr addrspace(1) %to
  ret void
}}"""


def masked_sum():
    text = HEAD + "%s0 = add i32 %lane, 0\n"
    for i in range(8):
        text += f"""%x{i} = add i32 %lane, {17 * i}
  %c{i} = icmp slt i32 %x{i}, %n
  br i1 %c{i}, label %l{i}, label %j{i + 1}
l{i}:
  %p{i} = getelementptr i32, ptr addrspace(1) %in, i32 %x{i}
  %v{i} = load i32, ptr addrspace(1) %p{i}
  br label %j{i + 1}
j{i + 1}:
  %m{i} = phi i32 [%v{i}, %l{i}], [0, %j{i}]
  %s{i + 1} = xor i32 %s{i}, %m{i}
"""
    return text + finish("%s8"), lambda x, lane: np.bitwise_xor.reduce(
        [lane, *(np.where(lane + 17 * i < 150, x[lane + 17 * i], 0) for i in range(8))])


def strided_rows():
    text = HEAD + "%s0 = add i32 %lane, 0\n%column = sub nsw i32 %lane, %n\n"
    for i in range(32):
        text += f"""%r{i} = mul nsw i32 %n, {i + 1}
  %x{i} = add nsw i32 %r{i}, %column
  %p{i} = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %x{i}
  %v{i} = load i32, ptr addrspace(1) %p{i}
  %s{i + 1} = xor i32 %s{i}, %v{i}
"""
    return text + finish("%s32"), lambda x, lane: np.bitwise_xor.reduce([lane, *(x[lane + 150 * i] for i in range(32))])


@pytest.mark.parametrize("shape", [masked_sum, strided_rows])
@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_no_more_cycles_than_llc(comber, shape, chip):
    text, meaning = shape()
    module, x = comber.source(text), np.random.default_rng(0).integers(0, 2**31, 8192, np.int32)
    np.save(comber.folder / "x.npy", x)
    np.save(comber.folder / "zeros.npy", np.zeros(64, np.int32))
    np.save(comber.folder / "want.npy", meaning(x, np.arange(64)).astype(np.int32))
    launch = comber.folder / "k.json"
    launch.write_text(json.dumps({"module": module.name, "kernel": "k", "groups": [1], "group_size": [64], "args": [
        {"buffer": "x.npy"}, {"buffer": "zeros.npy", "expect": "want.npy"}, {"i32": 150}]}))
    run("llc-22", "-O3", f"-mcpu={chip}", "-filetype=obj", module, "-o", comber.folder / "llc.o")
    ours, theirs = (json.loads(comber("run", *flags, "--stats-json=-", launch).stdout)[0]["modelled_cycles"]
                    for flags in ([f"-mcpu={chip}", "--interpret"], ["--code", comber.folder / "llc.o"]))
    assert all(ours[latency] <= 1.05 * theirs[latency] for latency in ("low_latency", "high_latency"))


def test_exponentials_overlap_the_next_product(comber):
    steps = range(8)
    lines = [f"%x{i} = extractelement <8 x float> %x, i32 {i}\n%e{i} = call float @llvm.amdgcn.exp2(float %x{i})"
             for i in steps]
    lines += ["%c0 = bitcast <16 x float> zeroinitializer to <16 x float>"]
    lines += [f"%c{i + 1} = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x2f32(float %e{i}, float %x0, "
              f"<16 x float> %c{i}, i32 0, i32 0, i32 0)" for i in steps]
    module = comber.source("\n".join(["define <16 x float> @f(<8 x float> %x) {", *lines, "ret <16 x float> %c8\n}"]))
    order = re.findall("v_exp|v_mfma", comber("compile", "-mcpu=gfx942", module, "-o", "-").stdout)
    assert order[order.index("v_mfma"):].count("v_exp") >= 4


@pytest.mark.parametrize("stored, is_scalar", [("!float", True), ("!int", False), ("!char", False), ("!other", False),
                                               ("!twin", False), ("!member", False)])
@pytest.mark.parametrize("reader", [[], ["--reader=llvm"]])
def test_a_store_of_another_type_leaves_a_load_scalar(comber, stored, is_scalar, reader):
    numbers = {"!int": 10, "!float": 11, "!char": 12, "!other": 13, "!twin": 14, "!member": 15}
    module = comber.source(f"""
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
  store i32 0, ptr addrspace(1) %out, !tbaa !{numbers[stored]}
  %x = load i32, ptr addrspace(1) %in, !tbaa !10
  store i32 %x, ptr addrspace(3) null
  ret void
}}
!0 = !{{!"Simple C++ TBAA"}}
!1 = !{{!"omnipotent char", !0, i64 0}}
!2 = !{{!"int", !1, i64 0}}
!3 = !{{!"float", !1, i64 0}}
!4 = !{{!"Simple C/C++ TBAA"}}
!5 = !{{!"omnipotent char", !4, i64 0}}
!6 = !{{!"float", !5, i64 0}}
!7 = !{{!"int", !1, i64 0}}
!8 = !{{!"pair", !3, i64 0, !2, i64 4}}
!10 = !{{!2, !2, i64 0}}
!11 = !{{!3, !3, i64 0}}
!12 = !{{!1, !1, i64 0}}
!13 = !{{!6, !6, i64 0}}
!14 = !{{!7, !7, i64 0}}
!15 = !{{!8, !2, i64 4}}
""")
    assert ("global_load" not in comber("compile", "-mcpu=gfx942", *reader, module, "-o", "-").stdout) == is_scalar


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("mask, shift", [(0x55, 2), (0x51, 2), (0x55, 3)])
def test_a_count_of_bits_by_masks(comber, bits, mask, shift):
    """Only the first is one; the others must stay as they are written."""
    def each(byte):
        return int.from_bytes(bytes([byte]) * (bits // 8), "little")

    body = f"""%a = lshr T %x, 1\n%b = and T {each(mask)}, %a\n%c = sub T %x, %b\n%d = lshr T %c, {shift}
      %e = and T %d, {each(0x33)}\n%f = and T %c, {each(0x33)}\n%g = add T %f, %e\n%h = lshr T %g, 4\n%i = add T %g, %h
      %j = and T %i, {each(0x0f)}\n%k = mul T %j, {each(1)}\n%r = lshr T %k, {bits - 8}""".replace("T", f"i{bits}")
    x = inputs(np.dtype(f"u{bits // 8}"))
    pairs = x - (x >> 1 & each(mask))
    nibbles = (pairs & each(0x33)) + (pairs >> shift & each(0x33))
    expect(comber, body, x, (nibbles + (nibbles >> 4) & each(0x0f)) * each(1) >> bits - 8)
    assembly = comber("compile", "-mcpu=gfx942", comber.source(kernel(body, bits)), "-o", "-").stdout
    assert ("v_bcnt" in assembly) == ((mask, shift) == (0x55, 2))


def test_arithmetic_before_a_conversion_is_packed_in_tritons_ir(comber):
    lines = ["%a = add i32 %lane, 0\n%b = or i32 %a, 0\n%c = xor i32 %b, 0",
             "%p = getelementptr <2 x float>, ptr addrspace(1) %in, i32 %c\n%v = load <2 x float>, ptr addrspace(1) %p"]
    lines += [f"%x{i} = extractelement <2 x float> %v, i32 {i}\n%y{i} = fmul float %x{i}, %x{i}" for i in (0, 1)]
    lines += [f"%h{i} = fptrunc float %y{i} to bfloat" for i in (0, 1)]
    lines += ["%t = insertelement <2 x bfloat> poison, bfloat %h0, i32 0",
              "%u = insertelement <2 x bfloat> %t, bfloat %h1, i32 1\n%r = bitcast <2 x bfloat> %u to i32"]
    module = comber.source(HEAD + "\n".join([*lines, finish("%r")]))
    assert "v_pk_mul_f32" in comber("compile", "-mcpu=gfx942", module, "-o", "-").stdout


@pytest.mark.parametrize("ending, is_inlined", [("", True), ("call void @llvm.trap()", False)])
def test_the_report_of_a_failed_assertion_stays_a_call(comber, ending, is_inlined):
    stores = "store volatile i32 0, ptr addrspace(1) %p\n" * 300
    module = comber.source(f"{HEAD}call void @report(ptr addrspace(1) %out)\n{ending}\nret void\n}}\n"
                           f"define internal void @report(ptr addrspace(1) %p) {{\n{stores}ret void\n}}")
    assert ("s_swappc" not in comber("compile", "-mcpu=gfx942", module, "-o", "-").stdout) == is_inlined
