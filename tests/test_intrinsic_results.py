"""Intrinsics that steer lanes, waves or whole tiles, run on the emulator against NumPy and beside llc's code."""

import json
import re

import numpy as np
import pytest
from lane_kernel import ACTIVE, LANES, expect, inputs, kernel

X = inputs()
LANE = np.arange(LANES)
BARRIER = """fence syncscope("workgroup") release
             call void @llvm.amdgcn.s.barrier()
             fence syncscope("workgroup") acquire
"""


def in_all_lanes(comber, body, want, chip, extra="", **options):
    expect(comber, body, X, want, chip, extra, all_lanes=True, **options)


@pytest.mark.parametrize("name", ["kill", "wqm.demote"])
def test_ended_lanes_store_nothing(comber, chip, name):
    body = f"%stays = icmp sgt i32 %x, 0\ncall void @llvm.amdgcn.{name}(i1 %stays)\n%r = add i32 %x, 1"
    expect(comber, body, X, np.where(X > 0, X + 1, X), chip)


def test_kill_is_refused_in_a_called_function(comber):
    assert "only supported in a kernel" in comber.refusal(
        "define void @f(i1 %stays) {\ncall void @llvm.amdgcn.kill(i1 %stays)\nret void\n}")


@pytest.mark.parametrize("outer", ["strict.wqm", "strict.wwm"])
def test_nested_whole_wave_values(comber, chip, outer):
    body = f"""%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 1000)
               %inner = call i32 @llvm.amdgcn.strict.wwm(i32 %all)
               %other = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %inner, i32 177, i32 15, i32 15, i1 true)
               %r = call i32 @llvm.amdgcn.{outer}(i32 %other)"""
    expect(comber, body, X, np.where(ACTIVE, X, np.int32(1000))[LANE ^ 1], chip)


def test_without_clusters_each_workgroup_is_one(comber):
    body = """%a = call i32 @llvm.amdgcn.cluster.id.x()
              %b = call i32 @llvm.amdgcn.workgroup.id.x()
              %c = call i32 @llvm.amdgcn.cluster.workgroup.max.flat.id()
              %d = sub i32 %a, %b
              %r = or i32 %d, %c"""
    expect(comber, body, X, 0)


@pytest.mark.parametrize("chip", ["gfx1201", "gfx1250"])
def test_a_lone_wave_is_first_at_the_barrier(comber, chip):
    """The instruction does nothing there, and leaves scc as it was."""
    body = """%first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
              call void @llvm.amdgcn.s.barrier.wait(i16 -1)
              %r = zext i1 %first to i32"""
    assert re.search(r"s_cmp_eq_u32 0, 0\n\ts_barrier_signal_isfirst", comber.assembly(kernel(body), chip=chip))


EXCHANGE = """%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
              %across = xor i32 %lane, 32
              %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %across
              store i32 %x, ptr addrspace(3) %mine
              fence syncscope("workgroup") release
              {}
              fence syncscope("workgroup") acquire
              %r = load i32, ptr addrspace(3) %theirs"""
TILE = "@tile = addrspace(3) global [128 x i32] poison, align 16\n"
NAMED = TILE + '@bars = internal addrspace(3) global [5 x target("amdgcn.named.barrier", 0)] poison\n'
FIFTH = "ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @bars, i32 64)"


@pytest.mark.parametrize("in_function", [False, True])
def test_waves_meet_at_a_named_barrier(comber, in_function):
    meet = f"call void @llvm.amdgcn.s.barrier.signal.var({FIFTH}, i32 2)\n"
    meet += "call void @llvm.amdgcn.s.barrier.wait(i16 1)\n"
    body = f"call void @llvm.amdgcn.s.barrier.init({FIFTH}, i32 2)\ncall void @llvm.amdgcn.s.barrier.join({FIFTH})\n"
    body += BARRIER + EXCHANGE.format("call void @meet()" if in_function else meet)
    extra = NAMED + (f"define internal void @meet() noinline {{\n{meet}ret void\n}}\n" if in_function else "")
    in_all_lanes(comber, body, X[LANE ^ 32], "gfx1250", extra, llc=not in_function)
    assembly = comber.assembly(extra + kernel(body), chip="gfx1250")
    assert ".amdhsa_named_barrier_count 2" in assembly and ".amdhsa_group_segment_fixed_size 512" in assembly


def test_state_of_a_named_barrier(comber):
    body = f"""call void @llvm.amdgcn.s.barrier.init({FIFTH}, i32 7)
               %state = call i32 @llvm.amdgcn.s.get.named.barrier.state({FIFTH})
               %r = and i32 %state, 2032"""
    in_all_lanes(comber, body, 7 << 4, "gfx1250", NAMED, llc=True)


@pytest.mark.parametrize("count, chip, cause", [(17, "gfx1250", "needs 17 named barriers"), (5, "gfx942", "has none")])
def test_named_barriers_are_limited(comber, count, chip, cause):
    body = f"call void @llvm.amdgcn.s.barrier.join({FIFTH})\n%r = add i32 %x, 1"
    assert cause in comber.refusal(NAMED.replace("[5 x", f"[{count} x") + kernel(body), chip=chip)


@pytest.mark.parametrize("chip", ["gfx1201", "gfx1250"])
def test_cluster_barrier_holds_the_workgroup(comber, chip):
    in_all_lanes(comber, EXCHANGE.format("call void @llvm.amdgcn.s.cluster.barrier()"), X[LANE ^ 32], chip, TILE,
                 llc=True)


def tensor_body(wait):
    """Wave 0 loads a tile of 8 x 8 dwords from a tensor of 6 x 7, whose rows are 8 apart; 1 dword pads each row."""
    shape = [2 << 16 | 1 << 20 | 2 << 22, 6 << 16, 7 << 16, 8 << 16, 8, 8, 0, 0]
    return f"""%first = icmp ult i32 %lane, 32
               br i1 %first, label %load, label %loaded
             load:
               %address = ptrtoint ptr addrspace(1) %in to i64
               %typed = or i64 %address, -9223372036854775808
               %pair = insertelement <2 x i64> <i64 1, i64 0>, i64 %typed, i32 1
               %place = bitcast <2 x i64> %pair to <4 x i32>
               call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %place,
                   <8 x i32> <{", ".join(f"i32 {dword}" for dword in shape)}>, i32 0)
               {wait}
               br label %loaded
             loaded:
               {BARRIER}
               %row = lshr i32 %lane, 3
               %index = add i32 %lane, %row
               %element = getelementptr i32, ptr addrspace(3) @tile, i32 %index
               %r = load volatile i32, ptr addrspace(3) %element"""


def test_tensor_load_pads_rows_and_reads_zeros_outside(comber):
    want = np.where((LANE % 8 < 6) & (LANE // 8 < 7), X, 0)
    in_all_lanes(comber, tensor_body("call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)"), want, "gfx1250", TILE, llc=True)


def test_emulator_reports_a_tensor_load_without_its_wait(comber):
    comber.compile(TILE + kernel(tensor_body(""), all_lanes=True), chip="gfx1250")
    np.save(comber.folder / "in.npy", X)
    (comber.folder / "launch.json").write_text(json.dumps(
        {"kernel": "test", "groups": [1, 1, 1], "group_size": [LANES, 1, 1], "args": [{"buffer": "in.npy"}] * 2}))
    report = comber("run", "--code", comber.folder / "out.hsaco", comber.folder / "launch.json", status=1).stderr
    assert "without waiting for `tensor_load_to_lds" in report


@pytest.mark.parametrize("flags", [(), ("-O0",)])
def test_tied_wmma_keeps_the_other_halves(comber, flags):
    ones = "<16 x half> splat (half 1.0)"
    body = f"""%low = and i32 %x, 65535
               %sums = insertelement <8 x i32> zeroinitializer, i32 %low, i32 0
               %c = bitcast <8 x i32> %sums to <16 x half>
               %d = call <16 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16.tied({ones}, {ones}, <16 x half> %c, i1 true)
               %dwords = bitcast <16 x half> %d to <8 x i32>
               %first = extractelement <8 x i32> %dwords, i32 0
               %r = add i32 %first, %low"""
    in_all_lanes(comber, body, 0x4c000000 + 2 * (X & 65535), "gfx1100", flags=flags, llc=True)


def test_matrix_instruction_is_skipped_by_a_wave_without_lanes(comber):
    """It ignores exec, so it would overwrite what the wave's waiting lanes keep for the join."""
    body = """%never = icmp ugt i32 %lane, 100
              br i1 %never, label %product, label %join
            product:
              %d = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, <4 x float> zeroinitializer,
                                                                   i32 0, i32 0, i32 0)
              %e = extractelement <4 x float> %d, i32 0
              %f = bitcast float %e to i32
              br label %join
            join:
              %r = phi i32 [%x, %body], [%f, %product]"""
    in_all_lanes(comber, body, X, "gfx942")
    assert re.search(r"s_cbranch_execz.*v_mfma", comber.assembly(kernel(body, all_lanes=True)), re.S)


@pytest.mark.parametrize("inactive, number", [
    ("%fill = add i32 1000, 0", 1000),
    ("%fill = load volatile i32, ptr addrspace(1) %in", X[0]),
    ("%word = load volatile i32, ptr addrspace(1) %in\n%fill = xor i32 %word, 5", X[0] ^ 5)])
def test_whole_wave_move_before_a_sum(comber, chip, inactive, number):
    body = f"""{inactive}
               %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 %fill)
               %other = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 true)
               %whole = call i32 @llvm.amdgcn.strict.wwm(i32 %other)
               %r = add i32 %whole, %x"""
    expect(comber, body, X, np.where(ACTIVE, X, np.int32(number))[LANE ^ 1] + X, chip)


def test_whole_wave_value_through_a_load_is_refused(comber):
    body = """%all = call i32 @llvm.amdgcn.set.inactive(i32 %lane, i32 0)
              %p = getelementptr i32, ptr addrspace(1) %in, i32 %all
              %loaded = load i32, ptr addrspace(1) %p
              %r = call i32 @llvm.amdgcn.strict.wwm(i32 %loaded)"""
    done = comber("compile", "-mcpu=gfx942", comber.source(kernel(body)), status=1)
    assert "cannot run with all lanes on" in done.stderr


def test_frozen_uniform_phi_is_one_value(comber, chip):
    body = """%wave = call i32 @llvm.amdgcn.workgroup.id.x()
              %never = icmp ne i32 %wave, 0
              br i1 %never, label %read, label %join
            read:
              %word = load volatile i32, ptr addrspace(1) %in
              br label %join
            join:
              %maybe = phi i32 [poison, %body], [%word, %read]
              %frozen = freeze i32 %maybe
              %index = and i32 %frozen, 63
              %p = getelementptr i32, ptr addrspace(1) %in, i32 %index
              %scalar = load i32, ptr addrspace(1) %p, !invariant.load !{}
              store volatile i32 %index, ptr addrspace(1) %to
              %again = load volatile i32, ptr addrspace(1) %to
              %q = getelementptr i32, ptr addrspace(1) %in, i32 %again
              %vector = load i32, ptr addrspace(1) %q
              %r = sub i32 %scalar, %vector"""
    expect(comber, body, X, 0, chip)
