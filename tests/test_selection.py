"""Selection's own sequences, run on the emulator against NumPy. The fuzzer covers ordinary arithmetic."""

import numpy as np
import pytest
from lane_kernel import ACTIVE, LANES, expect, inputs, per_wave

REDUCTIONS = {
    "add": lambda x: x.sum(dtype=x.dtype), "sub": lambda x: (-x).sum(dtype=x.dtype), "min": np.min, "max": np.max,
    "umin": lambda x: x[x.view(f"u{x.itemsize}").argmin()], "umax": lambda x: x[x.view(f"u{x.itemsize}").argmax()],
    "and": np.bitwise_and.reduce, "or": np.bitwise_or.reduce, "xor": np.bitwise_xor.reduce,
}


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("operation", REDUCTIONS)
def test_wave_reduction_leaves_out_inactive_lanes(comber, chip, dtype, operation):
    x = inputs(dtype)
    kind = f"i{8 * x.itemsize}"
    body = f"%r = call {kind} @llvm.amdgcn.wave.reduce.{operation}({kind} %x, i32 0)"
    expect(comber, body, x, per_wave(chip, x, REDUCTIONS[operation]), chip)


def test_whole_wave_mode_reads_inactive_lanes_and_spares_them(comber, chip):
    x = inputs()
    body = """%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 1000)
              %other = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 true)
              %sum = add i32 %other, %all
              %r = call i32 @llvm.amdgcn.strict.wwm(i32 %sum)"""
    expect(comber, body, x, x + np.where(ACTIVE, x, np.int32(1000))[np.arange(LANES) ^ 1], chip)


def test_two_loaded_halves_make_one_dword(comber, chip):
    x = inputs()
    body = """%high.at = getelementptr i8, ptr addrspace(1) %from, i32 2
              %high = load volatile i16, ptr addrspace(1) %from
              %low = load volatile i16, ptr addrspace(1) %high.at
              %half = insertelement <2 x i16> poison, i16 %low, i32 0
              %pair = insertelement <2 x i16> %half, i16 %high, i32 1
              %r = bitcast <2 x i16> %pair to i32"""
    expect(comber, body, x, x.view(np.int16).reshape(-1, 2)[:, ::-1].copy().view(np.int32).ravel(), chip)


def test_paired_lds_reads_do_not_pass_a_store(comber, chip):
    x = inputs()
    body = """%a = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
              %b = getelementptr i32, ptr addrspace(3) %a, i32 1024
              %zero = and i32 %third, 4
              %hidden = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %zero)
              %same = getelementptr i32, ptr addrspace(3) %b, i32 %hidden
              %also = getelementptr i32, ptr addrspace(3) %a, i32 %hidden
              store i32 5, ptr addrspace(3) %also
              store i32 6, ptr addrspace(3) %same
              %first = load i32, ptr addrspace(3) %a
              store i32 %x, ptr addrspace(3) %same
              %second = load i32, ptr addrspace(3) %b
              %r = add i32 %first, %second"""
    expect(comber, body, x, x + np.int32(5), chip, "@tile = addrspace(3) global [2048 x i32] poison, align 4\n")


@pytest.mark.parametrize("mode", [0, 1, 2, 3, 8, 13, 19])
def test_rounding_mode_reads_back(comber, mode):
    body = f"""%hidden = call i32 asm "s_mov_b32 $0, {mode}", "=s"()
               call void @llvm.set.rounding(i32 %hidden)
               %r = call i32 @llvm.get.rounding()"""
    expect(comber, body, inputs(), mode)


@pytest.mark.parametrize("constant", [-100, 0x7fffffff, 0x80000000, -0x80000000, 1 << 40])
@pytest.mark.parametrize("source", ["%x", "%uniform"])
def test_wide_constants_are_literals_only_where_they_fit(comber, chip, constant, source):
    x = inputs(np.int64)
    body = f"""%uniform = load i64, ptr addrspace(1) %in
               %sum = add i64 {source}, {constant}
               %product = mul i64 %sum, {constant}
               %shift = and i64 {source}, 7
               %shifted = ashr i64 {constant}, %shift
               %below = icmp slt i64 %shifted, {constant}
               %real = bitcast i64 {source} to double
               %less = fcmp olt double %real, bitcast (i64 {constant} to double)
               %either = xor i1 %below, %less
               %r = select i1 %either, i64 %product, i64 %shifted"""
    value = x if source == "%x" else np.full(LANES, x[0])
    shifted = np.int64(constant) >> (value & 7)
    either = (shifted < constant) ^ (value.view(np.float64) < np.int64(constant).view(np.float64))
    expect(comber, body, x, np.where(either, (value + constant) * constant, shifted), chip)


def test_extensions_share_their_zero(comber):
    lines = ["%v0 = call i32 @llvm.amdgcn.workitem.id.x()"]
    for i in range(8):
        lines += [f"%i{i} = zext i32 %v{i} to i64", f"%q{i} = getelementptr i32, ptr addrspace(1) %p, i64 %i{i}",
                  f"%v{i + 1} = load i32, ptr addrspace(1) %q{i}"]
    body = "\n".join([*lines, "store i32 %v8, ptr addrspace(1) %q7", "ret void"])
    module = comber.source(f"define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\n{body}\n}}")
    assert comber("compile", "-mcpu=gfx942", module).stdout.count("v_mov_b32") <= 2


@pytest.mark.parametrize("operation, kind, dtype", [("sub", "i32", np.int32), ("fsub", "float", np.float32)])
def test_the_interpreter_reduces_by_subtraction(comber, operation, kind, dtype):
    x = (inputs() % 1000).astype(dtype)
    body = f"""%a = bitcast i32 %x to {kind}
               %b = call {kind} @llvm.amdgcn.wave.reduce.{operation}({kind} %a, i32 0)
               %r = bitcast {kind} %b to i32"""
    want = per_wave("gfx942", x, REDUCTIONS["sub"])
    expect(comber, body, x.view(np.int32), want.view(np.int32), flags=["--interpret"])
