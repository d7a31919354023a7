"""What one lane does with shared state, or an instruction does in all lanes, leaves the waiting lanes' values alone."""

import re

import numpy as np
import pytest
from lane_kernel import expect, inputs, kernel

X = inputs()


def is_cdna(chip):
    return chip.startswith("gfx9")


def matrix(chip, c):
    """The type of an integer matrix product of %y with itself, and the lines that add it to `c`, as %d."""
    if is_cdna(chip):
        return "<16 x i32>", (f"%d = call <16 x i32> @llvm.amdgcn.mfma.i32.16x16x4i8(i32 %y, i32 %y, <16 x i32> {c}, "
                              "i32 0, i32 0, i32 0)")
    dwords, depth, reuse = {"gfx1100": (4, 16, ""), "gfx1201": (2, 16, ""), "gfx1250": (8, 64, ", i1 0, i1 0")}[chip]
    a = f"i1 0, <{dwords} x i32> %a"
    return "<8 x i32>", f"""%a = insertelement <{dwords} x i32> splat (i32 77), i32 %y, i32 0
        %d = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x{depth}.iu8({a}, {a}, <8 x i32> {c}{reuse}, i1 0)"""


def writer(kind, chip):
    """Lines from %y to %w that write registers in all lanes; None if the chip has no such thing."""
    if kind == "matrix" and chip != "gfx1030":
        vector, lines = matrix(chip, "splat (i32 -3)")
        return f"{lines}\n%w = extractelement {vector} %d, i32 1"
    if kind == "transposing_load" and chip in ("gfx950", "gfx1250"):
        return f"""%at = getelementptr [2 x i32], ptr addrspace(3) @tile, i32 %lane
            store <2 x i32> splat (i32 77), ptr addrspace(3) %at
            %d = call <2 x i32> @llvm.amdgcn.ds.{"read" if is_cdna(chip) else "load"}.tr8.b64(ptr addrspace(3) %at)
            %w = extractelement <2 x i32> %d, i32 1"""
    if kind == "whole_wave":
        return """%all = call i32 @llvm.amdgcn.set.inactive(i32 %y, i32 1000)
            %other = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 true)
            %both = mul i32 %all, %other
            %w = call i32 @llvm.amdgcn.strict.wwm(i32 %both)"""
    if kind == "assembly":
        bits, mask = (64, "exec") if is_cdna(chip) else (32, "exec_lo")
        text = "\\0A".join([f"s_or_saveexec_b{bits} $1, -1", "v_mov_b32 $0, $2",
                            *(f"v_mov_b32 v{n}, 9" for n in range(5)), f"s_mov_b{bits} {mask}, $1"])
        return f"""%d = call {{i32, i{bits}}} asm sideeffect "{text}", "=v,=s,v"(i32 %y)
            %w = extractvalue {{i32, i{bits}}} %d, 0"""
    return None


def program(write, shape, count, in_agprs=False, called=False):
    """A body and its module's other lines. Every lane keeps `count` values, and its result is their sum."""
    extra = "@tile = internal addrspace(3) global [128 x i32] poison, align 16\n"
    if called:
        extra += f"define internal i32 @writer(i32 %y, i32 %lane) noinline {{\n{write}\nret i32 %w\n}}\n"
        write = "%w = call i32 @writer(i32 %y, i32 %lane)"
    make, read = ("v_accvgpr_write_b32", "v_accvgpr_read_b32") if in_agprs else ("v_mov_b32", "v_mov_b32")
    bank = "a" if in_agprs else "v"
    values = "\n".join(f"""%m{n} = add i32 %x, {n}
        %v{n} = call i32 asm sideeffect "{make} $0, $1", "={bank},v"(i32 %m{n})""" for n in range(count))
    total = "%s0 = add i32 0, 0\n" + "\n".join(
        f"""%u{n} = call i32 asm sideeffect "{read} $0, $1", "=v,{bank}"(i32 %v{n})
        %s{n + 1} = add i32 %s{n}, %u{n}""" for n in range(count))
    # The written value is junk, so it is compared with a copy in memory.
    shapes = {
        "branch": f"""%odd = trunc i32 %x to i1
            br i1 %odd, label %writes, label %reads
          writes:
            %y = add i32 %x, 5
            {write}
            store volatile i32 %w, ptr addrspace(1) %to
            %scaled = mul i32 %x, {count}
            %known = add i32 %scaled, {count * (count - 1) // 2}
            br label %join
          reads:
            {total}
            br label %join
          join:
            %r = phi i32 [%known, %writes], [%s{count}, %reads]""",
        "loop": f"""%trips = and i32 %x, 3
            br label %loop
          loop:
            %i = phi i32 [0, %body], [%next, %loop]
            %y = add i32 %x, %i
            {write}
            store volatile i32 %w, ptr addrspace(1) %to
            %next = add i32 %i, 1
            %again = icmp ult i32 %i, %trips
            br i1 %again, label %loop, label %after
          after:
            %stored = load volatile i32, ptr addrspace(1) %to
            %zero = sub i32 %w, %stored
            {total}
            %r = add i32 %s{count}, %zero""",
    }
    return f"{values}\n{shapes[shape]}", extra


def check(comber, chip, write, shape, count, flags, **options):
    body, extra = program(write, shape, count, **options)
    expect(comber, body, X, X * np.int32(count) + np.int32(count * (count - 1) // 2), chip, extra, flags)


@pytest.mark.parametrize("shape", ["branch", "loop"])
@pytest.mark.parametrize("kind", ["matrix", "transposing_load", "whole_wave", "assembly"])
def test_waiting_lanes_keep_their_values(comber, kind, shape):
    chips = [chip for chip in ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")
             if writer(kind, chip)]
    for turn, chip in enumerate(chips):
        write = writer(kind, chip)
        check(comber, chip, write, shape, 54, [f"-O{turn % 4}"])
        check(comber, chip, write, shape, 30, [f"-O{3 - turn % 4}", "--stress-vgprs=12"])
        check(comber, chip, write, shape, 20, [f"-O{(turn + 2) % 4}"], called=True)


@pytest.mark.parametrize("shape", ["branch", "loop"])
@pytest.mark.parametrize("chip", ["gfx908", "gfx942"])
def test_waiting_lanes_keep_their_agprs(comber, chip, shape):
    write = writer("matrix", chip)
    for flags in ([], ["--stress-vgprs=24"]):
        for called in (False, True):
            check(comber, chip, write, shape, 20, flags, in_agprs=True, called=called)


def test_lanes_may_stay_on_between_two_statements(comber):
    write = """%saved = call i64 asm sideeffect "s_or_saveexec_b64 $0, -1", "=s"()
               %w = call i32 asm sideeffect "v_mov_b32 $0, 7", "=v"()
               call void asm sideeffect "s_mov_b64 exec, $0", "s"(i64 %saved)"""
    for shape in ("branch", "loop"):
        check(comber, "gfx942", write, shape, 54, [])


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_an_accumulator_under_a_divergent_branch_stays_in_place(comber, chip):
    vector, product = matrix(chip, "%c")
    body = f"""%trips = call i32 @llvm.amdgcn.readfirstlane(i32 %x)
               %any = icmp ne i32 %trips, 0
               br i1 %any, label %loop, label %after
             loop:
               %y = phi i32 [0, %body], [%next, %loop]
               %c = phi {vector} [zeroinitializer, %body], [%d, %loop]
               {product}
               %next = add i32 %y, 1
               %again = icmp ult i32 %next, %trips
               br i1 %again, label %loop, label %after
             after:
               %sums = phi {vector} [zeroinitializer, %body], [%d, %loop]
               %r = call i32 @llvm.vector.reduce.xor({vector} %sums)"""
    assembly = comber.assembly(kernel(body), chip=chip)
    operands = re.search(r"v_(?:mfma|wmma)\w+ (\S+), \S+ \S+ (\S+)", assembly)
    assert operands[1] == operands[2]
    assert "scratch_" not in assembly and not re.search(r"v_mov_b\d+\w* v\S+ v", assembly[operands.end():])


BUSY = """define internal void @busy() noinline {
            %t = alloca [64 x i32], addrspace(5)
            store volatile [64 x i32] zeroinitializer, ptr addrspace(5) %t
            %sum = call i32 @llvm.amdgcn.wave.reduce.add(i32 1, i32 0)
            store volatile i32 %sum, ptr addrspace(5) %t
            ret void
          }
"""


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("arms", ["%leaves, label %stays", "%stays, label %leaves"])
def test_a_lane_releases_only_its_own_stack(comber, chip, arms, level):
    body = f"""%top = call ptr addrspace(5) @llvm.stacksave()
               %size = or i32 %lane, 4
               %array = alloca i32, i32 %size, addrspace(5)
               store volatile i32 %x, ptr addrspace(5) %array
               %odd = trunc i32 %x to i1
               br i1 %odd, label {arms}
             leaves:
               call void @llvm.stackrestore(ptr addrspace(5) %top)
               call void @busy()
               br label %join
             stays:
               call void @busy()
               %second = alloca i32, i32 %size, addrspace(5)
               store volatile i32 0, ptr addrspace(5) %second
               %kept = load volatile i32, ptr addrspace(5) %array
               call void @llvm.stackrestore(ptr addrspace(5) %top)
               br label %join
             join:
               %same = phi i32 [%x, %leaves], [%kept, %stays]
               %r = add i32 %same, 1"""
    expect(comber, body, X, X + np.int32(1), chip, BUSY, [level])


@pytest.mark.parametrize("chip", ["gfx90a", "gfx1100"])
def test_a_stack_does_not_grow_with_the_lanes_that_left_a_loop(comber, chip):
    """Each lane leaves in another round, and still holds that round's array."""
    function = """define internal i32 @rounds(i32 %x, i32 %lane) noinline {
             entry:
               %base = call ptr addrspace(5) @llvm.stacksave()
               br label %loop
             loop:
               %i = phi i32 [0, %entry], [%next, %latch]
               %top = call ptr addrspace(5) @llvm.stacksave()
               %size = or i32 %i, 64
               %array = alloca i32, i32 %size, addrspace(5)
               store volatile i32 %x, ptr addrspace(5) %array
               call void @busy()
               %done = icmp eq i32 %i, %lane
               br i1 %done, label %after, label %latch
             latch:
               call void @llvm.stackrestore(ptr addrspace(5) %top)
               %next = add i32 %i, 1
               br label %loop
             after:
               %kept = load volatile i32, ptr addrspace(5) %array
               %first = ptrtoint ptr addrspace(5) %base to i32
               %last = ptrtoint ptr addrspace(5) %array to i32
               %growth = sub i32 %last, %first
               %r = sub i32 %growth, %kept
               ret i32 %r
             }
    """
    expect(comber, "%r = call i32 @rounds(i32 %x, i32 %lane)", X, -X, chip, BUSY + function)
