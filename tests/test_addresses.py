"""Addresses that are poison, negative or outside their object in lanes that never use them; alias scopes in loops."""

import json

import numpy as np
import pytest

from tools.through_clang.guarded import descriptor_flags

LANE = np.arange(32, dtype=np.int32)
DATA = np.arange(1, 257, dtype=np.int32) ** 2
ROUNDS = 5

# A body goes from %i, the lane, to %r. %n is ROUNDS, and %buffer covers %in.
KERNEL = """
define amdgpu_kernel void @{name}(ptr addrspace(1) %in, ptr addrspace(1) noalias %out, i32 %n) {{
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %i to i1
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 1024, i32 FLAGS)
  {body}
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %r, ptr addrspace(1) %to
  ret void
}}
"""
NEIGHBOURS = """
define internal i32 @neighbours.{space}(ptr addrspace({space}) %a, i32 %i) noinline {{
entry:
  %j = add nsw i32 %i, -1
  %p = getelementptr i32, ptr addrspace({space}) %a, i32 %j
  %inside = icmp sgt i32 %i, 0
  br i1 %inside, label %left, label %join
left:
  %x = load i32, ptr addrspace({space}) %p
  br label %join
join:
  %s = phi i32 [0, %entry], [%x, %left]
  %q = getelementptr i32, ptr addrspace({space}) %a, i32 %i
  %y = load i32, ptr addrspace({space}) %q
  %r = add i32 %s, %y
  ret i32 %r
}}
"""
SHARED = NEIGHBOURS.format(space=0) + NEIGHBOURS.format(space=5) + """
@tile = internal addrspace(3) global [256 x i32] poison

define internal i32 @second(ptr %p) noinline {
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> <i1 false, i1 true>, <2 x i32> poison)
  %r = extractelement <2 x i32> %v, i32 1
  ret i32 %r
}
define internal i32 @after_no_wrap(ptr %p) noinline {
  %q = getelementptr nuw i8, ptr %p, i64 4
  %r = load i32, ptr %q
  ret i32 %r
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
"""
FILL_TILE = """
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) align 4 @tile, ptr addrspace(1) align 4 %in, i32 256, i1 false)
  %flat = addrspacecast ptr addrspace(3) @tile to ptr
  %own = getelementptr i32, ptr %flat, i32 %i
  %before = getelementptr i32, ptr %own, i32 -1
"""
LOAD = "call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 {}, i32 0, i32 0)"


def at(index):
    """Zero before the start, as a guard or a range check gives."""
    return np.where(index >= 0, DATA[index], 0)


def in_a_loop(body):
    """The body has %round and %next, and ends in the block `last` with %v. %r is the sum of those."""
    return f"""
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %last]
  %sum = phi i32 [0, %entry], [%r, %last]
  %next = add nuw nsw i32 %round, 1
  {body}
  %r = add i32 %sum, %v
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:"""


CASES = {
    "flat_base_below_the_aperture": (FILL_TILE + "%r = call i32 @neighbours.0(ptr %flat, i32 %i)",
                                     at(LANE - 1) + at(LANE)),
    "negative_scratch_base": ("""
  %a = alloca [64 x i32], addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 4 %a, ptr addrspace(1) align 4 %in, i32 256, i1 false)
  %r = call i32 @neighbours.5(ptr addrspace(5) %a, i32 %i)""", at(LANE - 1) + at(LANE)),
    "masked_element_before_the_start": (FILL_TILE + "%r = call i32 @second(ptr %before)", at(LANE)),
    "no_wrap_is_not_inbounds": (FILL_TILE + "%r = call i32 @after_no_wrap(ptr %before)", at(LANE)),
    "poison_anchor": ("""
  %j = or disjoint i32 %i, 1
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %j
  %kept = ptrtoint ptr addrspace(1) %p to i64
  %k = add nuw i32 %i, 2
  %q = getelementptr i32, ptr addrspace(1) %in, i32 %k
  br i1 %odd, label %join, label %even
even:
  %x = load volatile i32, ptr addrspace(1) %p
  %unused = call i64 asm sideeffect "", "=v,0"(i64 %kept)
  br label %join
join:
  %s = phi i32 [0, %entry], [%x, %even]
  %y = load i32, ptr addrspace(1) %q
  %r = add i32 %s, %y""", np.where(LANE % 2, 0, at(LANE + 1)) + at(LANE + 2)),
    "poison_leads_the_rows": ("""
  %j = or disjoint i32 %i, 1
  %a = mul i32 %j, %n
  %p = shl i32 %a, 2
  %even = xor i1 %odd, true
  %chosen = select i1 %even, i32 %p, i32 -2147483648
  %x = """ + LOAD.format("%chosen") + """
  %k = add i32 %i, 2
  %b = mul i32 %k, %n
  %q = shl i32 %b, 2
  %y = """ + LOAD.format("%q") + """
  %r = add i32 %x, %y""", np.where(LANE % 2, 0, at((LANE + 1) * ROUNDS)) + at((LANE + 2) * ROUNDS)),
    "masked_offset_is_negative": ("""
  %j = add i32 %i, -1
  %a = shl i32 %j, 2
  %left = icmp sge i32 %j, 0
  %first = select i1 %left, i32 %a, i32 -2147483648
  %x = """ + LOAD.format("%first") + """
  %b = shl i32 %i, 2
  %right = icmp slt i32 %i, %n
  %second = select i1 %right, i32 %b, i32 -2147483648
  %y = """ + LOAD.format("%second") + """
  %r = add i32 %x, %y""", at(LANE - 1) + np.where(LANE < ROUNDS, at(LANE), 0)),
    "neighbours_across_a_buffers_start": ("""
  %j = sub i32 %i, %n
  %a = shl i32 %j, 2
  %b = add i32 %a, 4
  %c = add i32 %a, 64
  %x = """ + LOAD.format("%a") + """
  %y = """ + LOAD.format("%b") + """
  %z = """ + LOAD.format("%c") + """
  %s = add i32 %x, %y
  %r = add i32 %s, %z""", sum(at(LANE - ROUNDS + step) for step in (0, 1, 16))),
    "last_dword_of_a_load_before_the_start": ("""
  %j = sub i32 %i, %n
  %a = shl i32 %j, 2
  %wide = call <4 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v4i32(ptr addrspace(8) %buffer, i32 %a, i32 0, i32 0)
  %r = extractelement <4 x i32> %wide, i32 3""", np.where(LANE >= ROUNDS, at(LANE - ROUNDS + 3), 0)),
    "scope_lasts_one_round": (in_a_loop("""
  %from = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %round
  %cell = getelementptr inbounds i32, ptr addrspace(1) %in, i32 %next
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %v = load i32, ptr addrspace(1) %from, !alias.scope !2
  %w = add i32 %v, 3
  store i32 %w, ptr addrspace(1) %cell, !noalias !2
  br label %last
last:"""), np.full(32, sum(DATA[0] + 3 * turn for turn in range(ROUNDS)))),
}

TRANSFERS = {
    "constant_offset_to_the_start_of_lds": ("""
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 4, i32 400,
                                                 i32 0, i32 0, i32 0)
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  %r = load i32, ptr addrspace(3) %own""", np.full(32, DATA[100])),
    "double_buffer_waits_for_the_last_round": ("""
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  store i32 0, ptr addrspace(3) %own""" + in_a_loop("""
  %side = and i32 %round, 1
  %other = xor i32 %side, 1
  %from = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 %side, i32 %i
  %half = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 %other
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %next
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %v = load i32, ptr addrspace(3) %from, !alias.scope !2
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %source, ptr addrspace(3) %half, i32 4, i32 0, i32 0),
       !noalias !2
  br label %last
last:"""), np.full(32, DATA[1:ROUNDS].sum())),
}


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O3"])
def test_results_are_numpys(comber, chip, level):
    cases = CASES | (TRANSFERS if chip.startswith(("gfx9", "gfx10")) else {})
    module = SHARED + "".join(KERNEL.format(name=name, body=body) for name, (body, _) in cases.items())
    code = comber.compile(module.replace("FLAGS", str(descriptor_flags(chip))), level, chip=chip)
    np.save(comber.folder / "in.npy", DATA)
    np.save(comber.folder / "out.npy", np.zeros_like(LANE))
    for name, (_, expected) in cases.items():
        np.save(comber.folder / f"{name}.npy", expected.astype(np.int32))
        arguments = [{"buffer": "in.npy"}, {"buffer": "out.npy", "expect": f"{name}.npy"}, {"i32": ROUNDS}]
        launch = {"kernel": name, "groups": [1, 1, 1], "group_size": [len(LANE), 1, 1], "args": arguments}
        (comber.folder / f"{name}.json").write_text(json.dumps(launch))
    assert f"{len(cases)} passed" in comber("run", "--fail-on-warning", "--code", code, comber.folder).stdout


@pytest.mark.parametrize("flags, folds", [("inbounds", True), ("nuw", False), ("", False)])
def test_flat_offset_needs_inbounds(comber, flags, folds):
    assembly = comber.assembly(f"""
define i32 @field(ptr %p) {{
  %q = getelementptr {flags} i8, ptr %p, i64 40
  %r = load i32, ptr %q
  ret i32 %r
}}""")
    assert ("offset:40" in assembly) == folds


@pytest.mark.parametrize("declared_in, is_scalar", [("entry", True), ("loop", False), ("end", True)])
def test_only_a_scope_outside_loops_allows_a_scalar_load(comber, declared_in, is_scalar):
    def declare(block):
        return "call void @llvm.experimental.noalias.scope.decl(metadata !2)" * (block == declared_in)

    body = declare("entry") + in_a_loop(declare("loop") + """
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %round
  %v = load i32, ptr addrspace(1) %from, !alias.scope !2
  %cell = getelementptr i32, ptr addrspace(1) %in, i32 %v
  store i32 %i, ptr addrspace(1) %cell, !noalias !2
  br label %last
last:""") + declare("end")
    assembly = comber.assembly((SHARED + KERNEL.format(name="k", body=body)).replace("FLAGS", "0"))
    assert ("global_load" not in assembly) == is_scalar
