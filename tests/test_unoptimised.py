"""Inlining and the passes for unoptimised input keep each program's meaning, and stay within their bounds."""

import re

import numpy as np
import pytest
from conftest import run
from lane_kernel import ACTIVE, LANES, expect, inputs, kernel

X = inputs(np.uint32)
LANE = np.arange(LANES, dtype=np.uint32)
CHECKED = ["--interpret", "--fail-on-warning"]
NO_TRIPLE = 'target triple = ""\n'  # With AMDGPU's, LLVM's verifier demands addrspace(5) of an alloca.


def test_a_callees_noalias_lasts_for_one_call(comber):
    extra = """define internal i32 @swap(ptr addrspace(1) noalias %p, i32 %new) {
  %old = load i32, ptr addrspace(1) %p
  store i32 %new, ptr addrspace(1) %p
  ret i32 %old
}
define internal i32 @read(i32 %unused, ptr addrspace(1) noalias %p) {
  %value = load i32, ptr addrspace(1) %p
  ret i32 %value
}"""
    body = """%same = call ptr addrspace(1) asm "", "=v,0"(ptr addrspace(1) %from)
  %old = call i32 @swap(ptr addrspace(1) %same, i32 %lane)
  %new = call i32 @read(i32 0, ptr addrspace(1) %from)
  %r = add i32 %old, %new"""
    expect(comber, body, X, X + LANE, extra=extra)


def test_a_callees_assumption_holds_only_where_it_is_called(comber):
    extra = """define internal i32 @low_lane() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %small = icmp ult i32 %id, 8
  call void @llvm.assume(i1 %small)
  ret i32 %id
}"""
    body = """%low = icmp ult i32 %lane, 8
  br i1 %low, label %calls, label %join
calls:
  %id = call i32 @low_lane()
  br label %join
join:
  %part = phi i32 [0, %body], [%id, %calls]
  %high = lshr i32 %lane, 3
  %r = add i32 %part, %high"""
    expect(comber, body, X, np.where(LANE < 8, LANE, LANE >> 3), extra=extra, flags=CHECKED)


def test_lanes_meet_again_after_an_inlined_call(comber):
    extra = """define internal i32 @steps(i32 %x) convergent {
entry:
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %again]
  %low = and i32 %x, 3
  %found = icmp eq i32 %low, %n
  br i1 %found, label %early, label %again
early:
  ret i32 %n
again:
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %late
late:
  ret i32 100
}"""
    body = """%steps = call i32 @steps(i32 %x)
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %wide = call i64 @llvm.ctpop.i64(i64 %mask)
  %count = trunc i64 %wide to i32
  %r = add i32 %steps, %count"""
    expect(comber, body, X, np.where(X & 3 == 3, 100, X & 3) + ACTIVE.sum(), extra=extra, flags=CHECKED)


def test_each_copy_has_its_own_slot(comber):
    extra = """define internal i32 @keep(i32 %x, ptr addrspace(5) %outer) {
  %own = alloca [64 x i32], addrspace(5)
  %index = and i32 %x, 63
  %at = getelementptr i32, ptr addrspace(5) %own, i32 %index
  store volatile i32 %x, ptr addrspace(5) %at
  %before = load volatile i32, ptr addrspace(5) %outer
  %mine = load volatile i32, ptr addrspace(5) %at
  %sum = add i32 %before, %mine
  store volatile i32 %sum, ptr addrspace(5) %outer
  ret i32 %sum
}
define internal i32 @twice(i32 %x) {
  %total = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %total
  %first = call i32 @keep(i32 %x, ptr addrspace(5) %total)
  %second = call i32 @keep(i32 %first, ptr addrspace(5) %total)
  ret i32 %second
}"""
    body = "%r = call i32 @twice(i32 %x)"
    expect(comber, body, X, 2 * (X + 1), extra=extra, flags=CHECKED)
    size = re.search(r"private_segment_fixed_size (\d+)", comber.assembly(extra + kernel(body)))
    assert int(size[1]) < 2 * 256


ARITHMETIC = "%a = mul i32 %x, %x\n%r = xor i32 %a, 5"
NO_CODE = """%slot = alloca [2000 x i8], addrspace(5)
  call void @llvm.lifetime.start(ptr addrspace(5) %slot)
  call void @llvm.lifetime.end(ptr addrspace(5) %slot)
  %r = add i32 %x, 0"""


def call_tree(depth, leaf):
    """Inlined whole, it would have 2**depth leaves."""
    head = "define internal i32 @f{}(i32 %x) alwaysinline {{\n"
    text = head.format(0) + leaf + "\nret i32 %r\n}\n"
    for level in range(1, depth + 1):
        text += (head.format(level) + f"%a = call i32 @f{level - 1}(i32 %x)\n"
                 f"%r = call i32 @f{level - 1}(i32 %a)\nret i32 %r\n}}\n")
    return text + kernel(f"%r = call i32 @f{depth}(i32 %x)")


@pytest.mark.parametrize("leaf", [ARITHMETIC, NO_CODE], ids=["arithmetic", "no_code"])
def test_growth_by_inlining_is_bounded(comber, leaf):
    text = comber("compile", "-mcpu=gfx942", "--stop-after=inline", comber.source(call_tree(40, leaf))).stdout
    assert " call " in text and text.count("\n") < (1.6 if leaf == NO_CODE else 1.1) * 2**20  # Slots have lines too.


@pytest.mark.parametrize("trips, hint, is_unrolled", [
    (8, "mustprogress", True), (500, "mustprogress", False), (500, "unroll.enable", True),
    (8, "unroll.disable", False), (10**9, "unroll.full", False)])
def test_unrolling_follows_the_pragma_within_its_bound(comber, trips, hint, is_unrolled):
    module = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
entry:
  %counter = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %counter
  br label %loop
loop:
  %i = load i32, ptr addrspace(5) %counter
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  store i32 %next, ptr addrspace(5) %counter
  %more = icmp ult i32 %next, {trips}
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}}
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.{hint}"}}
"""
    assert comber.assembly(module).count("global_store") == (trips if is_unrolled else 1)


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_an_alloca_may_have_a_flat_address(comber, level):
    body = """%slot = alloca [4 x i32]
  %index = and i32 %x, 3
  %at = getelementptr i32, ptr %slot, i32 %index
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr %slot, align 4
  %r = load i32, ptr %at"""
    expect(comber, body, X, (X & 3) + 1, extra=NO_TRIPLE, flags=[level, *CHECKED])


def test_a_flat_alloca_becomes_values(comber):
    module = """define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %slot = alloca float
  call void @llvm.lifetime.start(ptr %slot)
  store float %x, ptr %slot
  %v = load float, ptr %slot
  store float %v, ptr addrspace(1) %out
  ret void
}"""
    assert "private_segment_fixed_size 0" in comber.assembly(NO_TRIPLE + module)


VIEW = """@other = internal addrspace(3) global [64 x i32] poison
@shared = internal addrspace(3) global [72 x i32] poison
@view = private addrspace(4) constant {ptr, i32} {
  ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i64 8), i32 7}
define internal i32 @through_view(i32 %lane) noinline {
  %v = alloca {ptr, i32}, addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) align 8 %v, ptr addrspace(4) align 8 @view, i64 LENGTH, i1 false)
  %both = load {ptr, i32}, ptr addrspace(5) %v
  %base = extractvalue {ptr, i32} %both, 0
  %n = extractvalue {ptr, i32} %both, 1
  %at = getelementptr i32, ptr %base, i32 %lane
  %value = load i32, ptr %at
  %r = add i32 %value, %n
  ret i32 %r
}
"""
USE_VIEW = """%mine = getelementptr [72 x i32], ptr addrspace(3) @shared, i32 0, i32 %lane
  %past = getelementptr i32, ptr addrspace(3) %mine, i32 8
  store i32 %x, ptr addrspace(3) %past
  %beside = getelementptr i32, ptr addrspace(3) @other, i32 %lane
  store volatile i32 0, ptr addrspace(3) %beside
  %r = call i32 @through_view(i32 %lane)"""


@pytest.mark.parametrize("level, attribute", [("-O0", "noinline"), ("-O3", "noinline"), ("-O3", "")])
def test_a_local_is_initialised_with_an_lds_address(comber, level, attribute):
    extra = VIEW.replace("LENGTH", "16").replace("noinline", attribute)
    expect(comber, USE_VIEW, X, X + 7, extra=extra, flags=[level, *CHECKED])


def test_part_of_an_initialiser_with_an_lds_address_is_refused(comber):
    assert "'shared', in LDS" in comber.refusal(VIEW.replace("LENGTH", "12") + kernel(USE_VIEW))


def test_unused_hidden_functions_are_left_out_beside_a_kernel(comber):
    functions = "".join(f"define {visibility} void @{name}() {{\nret void\n}}\n" for name, visibility in [
        ("unused", "hidden"), ("twin", "protected"), ("listed", "hidden"), ("plain", "")])
    functions += '@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"\n'

    def labels(module):
        return set(re.findall(r"^(\w+):", comber.assembly(module, "--whole-program"), re.M))

    assert labels(functions) >= {"unused", "twin", "listed", "plain"}
    assert labels(functions + kernel("%r = add i32 %x, 1")) - {"test"} == {"listed", "plain"}


def test_an_array_that_a_pointer_walks_becomes_values(comber):
    extra = """define internal void @fill(ptr %begin, i32 %x) {
entry:
  %end = getelementptr inbounds i32, ptr %begin, i64 40
  br label %loop
loop:
  %at = phi ptr [%begin, %entry], [%next, %loop]
  %value = phi i32 [%x, %entry], [%tripled, %loop]
  store i32 %value, ptr %at
  %tripled = mul i32 %value, 3
  %next = getelementptr inbounds i32, ptr %at, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %last, label %loop
last:
  ret void
}
define internal i32 @third(i32 %x) {
  %slot = alloca [40 x i32], addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  call void @fill(ptr %flat, i32 %x)
  %at = getelementptr i32, ptr %flat, i64 2
  %r = load i32, ptr %at
  ret i32 %r
}"""
    body = "%r = call i32 @third(i32 %x)"
    expect(comber, body, X, X * 9, extra=extra, flags=CHECKED)
    assert "private_segment_fixed_size 0" in comber.assembly(extra + kernel(body))


def test_llcs_object_runs_with_a_callee_in_its_own_section(comber):
    extra = """$twice = comdat any
define linkonce_odr hidden i32 @twice(i32 %x) noinline comdat {
  %r = shl i32 %x, 1
  ret i32 %r
}"""
    expect(comber, "%r = call i32 @twice(i32 %x)", X, X * 2, extra=extra, llc=True)


def test_a_reference_to_the_lesser_of_two_locals_needs_no_stack(comber):
    extra = """define internal ptr @min(ptr %a, ptr %b) {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %less = icmp ult i32 %y, %x
  %r = select i1 %less, ptr %b, ptr %a
  ret ptr %r
}
define internal i32 @capped(i32 %x) {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %a
  store i32 2000000000, ptr addrspace(5) %b
  %flat_a = addrspacecast ptr addrspace(5) %a to ptr
  %flat_b = addrspacecast ptr addrspace(5) %b to ptr
  %least = call ptr @min(ptr %flat_a, ptr %flat_b)
  %r = load i32, ptr %least
  ret i32 %r
}"""
    body = "%r = call i32 @capped(i32 %x)"
    expect(comber, body, X, np.minimum(X, 2000000000), extra=extra, flags=CHECKED)
    assert "private_segment_fixed_size 0" in comber.assembly(extra + kernel(body))


@pytest.mark.parametrize("start, step, test", [
    (0, 1, "slt"), (-9, 3, "sle"), (2**31 - 26, 1, "slt"), (-26, 1, "ult"), (-5, 2, "ne"), (2**31 - 9, 1, "ule"),
    (7, -1, "sgt"), (-2**31 + 55, -2, "sge"), (30, -1, "ugt"), (3, -1, "ne")])
def test_unrolling_by_four_keeps_each_lanes_count(comber, start, step, test):
    extra = f"""@table = internal addrspace(1) global [2 x i32] [i32 5, i32 11]
define internal i32 @sum(i32 %trips) {{
entry:
  %span = mul i32 %trips, {step}
  %bound = add i32 %span, {start}
  br label %loop
loop:
  %i = phi i32 [{start}, %entry], [%next, %loop]
  %count = phi i32 [0, %entry], [%counted, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %odd = and i32 %count, 1
  %at = getelementptr i32, ptr addrspace(1) @table, i32 %odd
  %term = load i32, ptr addrspace(1) %at
  %more = add i32 %sum, %term
  %counted = add i32 %count, 1
  %next = add i32 %i, {step}
  %again = icmp {test} i32 %next, %bound
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}}"""
    body = "%low = urem i32 %lane, 23\n%trips = add i32 %low, 1\n%r = call i32 @sum(i32 %trips)"
    trips = LANE % 23 + 1 + test.endswith(("le", "ge"))
    expect(comber, body, X, trips // 2 * 16 + trips % 2 * 5, extra=extra, flags=CHECKED)
    text = comber("compile", "-mcpu=gfx942", "--stop-after=unroll-partly", comber.source(extra + kernel(body))).stdout
    assert text.count(" load ") == 1 + (8 + 2 + 1 if abs(step) <= 16 else 4 + 1)


@pytest.mark.parametrize("attributes, is_known", [
    ('"uniform-work-group-size"="true" !reqd_work_group_size !0', True), ('"uniform-work-group-size"="true"', False),
    ("!reqd_work_group_size !0", False)])
def test_the_group_size_is_known_if_it_is_required_and_whole(comber, attributes, is_known):
    extra = """!0 = !{i32 64, i32 1, i32 1}
define internal i32 @local_size() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %hidden
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %is_whole = icmp ult i32 %group, %count
  %offset = select i1 %is_whole, i64 12, i64 18
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 %offset
  %short = load i16, ptr addrspace(4) %at
  %size = zext i16 %short to i32
  ret i32 %size
}"""
    body = "%r = call i32 @local_size()"
    expect(comber, body, X, LANES, extra=extra, attributes=attributes, flags=CHECKED)
    module = comber.source(extra + kernel(body, attributes=attributes))
    text = comber("compile", "-mcpu=gfx942", "--stop-after=simplify", module).stdout
    assert ("implicitarg_ptr" not in text) == is_known


HEAD_TO_BODY = """define internal i32 @f(i32 %x, i32 %trips) convergent alwaysinline {{
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %step]
  %sum = phi i32 [%x, %entry], [%more, %step]
  {head}
  %again = icmp ult i32 %i, %trips
  br i1 %again, label %step, label %done
step:
  {body}
  %more = add i32 %sum, %term
  %next = add i32 %i, 1
  br label %head, !llvm.loop !0
done:
  ret i32 %sum
}}
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.{hint}"}}
"""
THREE_TRIPS = """%group = call i32 @llvm.amdgcn.workgroup.id.x()
  %trips = add i32 %group, 3
  %r = call i32 @f(i32 %x, i32 %trips)"""


def test_no_phi_comes_into_whole_wave_code(comber):
    head = "%all = call i32 @llvm.amdgcn.set.inactive(i32 %sum, i32 7)"
    body = """%first = call i32 @llvm.amdgcn.readlane(i32 %all, i32 0)
  %term = call i32 @llvm.amdgcn.strict.wwm(i32 %first)"""
    expect(comber, THREE_TRIPS, X, X + 21, extra=HEAD_TO_BODY.format(head=head, body=body, hint="mustprogress"))


@pytest.mark.parametrize("trips", ["%trips", "3"], ids=["rotated", "unrolled"])
def test_a_tuple_leaves_a_copied_region_in_dwords(comber, trips):
    table = ", ".join(f"i32 {number}" for number in range(16))
    extra = f"""@table = addrspace(1) global [16 x i32] [{table}]
define internal <4 x i32> @f(i32 %stop, i32 %trips) {{
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %latch]
  %at = getelementptr i32, ptr addrspace(1) @table, i32 %i
  %four = load volatile <4 x i32>, ptr addrspace(1) %at, align 4
  %again = icmp ult i32 %i, {trips}
  br i1 %again, label %step, label %done
step:
  %stops = icmp eq i32 %i, %stop
  br i1 %stops, label %done, label %latch
latch:
  %next = add i32 %i, 1
  store volatile i32 0, ptr addrspace(1) @table
  br label %head
done:
  ret <4 x i32> %four
}}"""
    body = """%stop = and i32 %x, 7
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %trips = add i32 %group, 3
  %four = call <4 x i32> @f(i32 %stop, i32 %trips)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %four)"""
    expect(comber, body, X, 4 * np.minimum(X & 7, 3) + 6, extra=extra, flags=["--interpret"])


def test_a_result_too_wide_for_phis_is_not_copied(comber):
    outputs = "{" + ", ".join(["i32"] * 40) + "}"
    head = f'%all = call {outputs} asm "v_mov_b32 $39, $40", "{"=v," * 40}v"(i32 %i)'
    body = f"%term = extractvalue {outputs} %all, 39"
    expect(comber, THREE_TRIPS, X, X + 3, extra=HEAD_TO_BODY.format(head=head, body=body, hint="mustprogress"))


@pytest.mark.parametrize("hint, loads", [("mustprogress", 8 + 2 + 1), ("unroll.disable", 1)])
def test_a_rotated_loop_keeps_its_pragma(comber, hint, loads):
    body = "%at = getelementptr i32, ptr addrspace(1) @table, i32 %i\n%term = load i32, ptr addrspace(1) %at"
    extra = "@table = addrspace(1) global [64 x i32] zeroinitializer\n"
    module = comber.source(extra + HEAD_TO_BODY.format(head="", body=body, hint=hint) + kernel(THREE_TRIPS))
    text = comber("compile", "-mcpu=gfx942", "--stop-after=unroll-partly", module).stdout
    assert text.count(" load ") == 1 + loads


def test_assembly_that_defines_a_macro_is_not_copied(comber):
    extra = r"""define internal i32 @f(i32 %x) {
  %r = call i32 asm ".macro inc a, b\0Av_add_u32 \5Ca, 1, \5Cb\0A.endm\0Ainc $0, $1", "=v,v"(i32 %x)
  ret i32 %r
}"""
    expect(comber, "%a = call i32 @f(i32 %x)\n%r = call i32 @f(i32 %a)", X, X + 2, extra=extra)


def test_hundreds_of_copies_share_their_slots(comber):
    extra = """define internal i32 @f(i32 %x) alwaysinline {
  %slot = alloca [512 x i32], addrspace(5)
  %index = and i32 %x, 511
  %at = getelementptr i32, ptr addrspace(5) %slot, i32 %index
  store volatile i32 %x, ptr addrspace(5) %at
  %kept = load volatile i32, ptr addrspace(5) %at
  %r = add i32 %kept, 1
  ret i32 %r
}"""
    calls = "".join(f"%r{i + 1} = call i32 @f(i32 %r{i})\n" for i in range(199))
    expect(comber, f"%r0 = add i32 %x, 0\n{calls}%r = call i32 @f(i32 %r199)", X, X + 200, extra=extra)


def test_whole_wave_code_does_not_reach_into_its_caller(comber):
    extra = """define internal i32 @f(i32 %x) convergent {
  %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 7)
  %first = call i32 @llvm.amdgcn.readlane(i32 %all, i32 0)
  %sum = add i32 %first, %x
  %whole = call i32 @llvm.amdgcn.strict.wwm(i32 %sum)
  ret i32 %whole
}"""
    body = "%first = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)\n%r = call i32 @f(i32 %first)"
    expect(comber, body, X, 7 + LANE[ACTIVE][0], extra=extra)


def test_threading_keeps_a_uniform_value_uniform(comber):
    extra = """define internal i1 @is_set(i32 %x, ptr addrspace(1) %at) {
entry:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %looks, label %known
looks:
  %value = load volatile i32, ptr addrspace(1) %at
  %set = icmp ugt i32 %value, 2000000000
  ret i1 %set
known:
  ret i1 true
}"""
    body = """%group = call i32 @llvm.amdgcn.workgroup.id.x()
  %set = call i1 @is_set(i32 %x, ptr addrspace(1) %from)
  %uniform = xor i32 %group, 5
  br i1 %set, label %adds, label %join
adds:
  %sum = call i32 asm "v_add_u32 $0, $1, $2", "=v,s,v"(i32 %uniform, i32 %x)
  br label %join
join:
  %r = phi i32 [%sum, %adds], [%x, %body]"""
    expect(comber, body, X, np.where((X & 1 == 0) | (X > 2000000000), X + 5, X), extra=extra)


@pytest.mark.parametrize("hint, attributes, stays", [
    ("", "", False), ("", '"amdgpu-no-queue-ptr"', True), ("alwaysinline", '"amdgpu-no-queue-ptr"', False)])
def test_a_call_that_llvms_optimiser_left_stays(comber, hint, attributes, stays):
    callee = f"define internal i32 @twice(i32 %x) {hint} {{\n%r = shl i32 %x, 1\nret i32 %r\n}}\n"
    text = comber.assembly(callee + kernel("%r = call i32 @twice(i32 %x)", attributes=attributes))
    assert ("s_swappc" in text) == stays


SHARED_HELPER = """@large = internal addrspace(3) global [10000 x i32] poison
@unread = internal addrspace(3) global [500 x i32] poison
@dynamic = external addrspace(3) global [0 x i32], align 16
define internal ptr addrspace(3) @dynamic_start() ATTRIBUTE {
  ret ptr addrspace(3) @dynamic
}
define amdgpu_kernel void @with_array(i32 %i) {
  %at = getelementptr i32, ptr addrspace(3) @large, i32 %i
  %x = load i32, ptr addrspace(3) %at
  %start = call ptr addrspace(3) @dynamic_start()
  store i32 %x, ptr addrspace(3) %start
  ret void
}
define amdgpu_kernel void @without(i32 %i) {
  %at = getelementptr i32, ptr addrspace(3) @unread, i32 %i
  store i32 1, ptr addrspace(3) %at
  %start = call ptr addrspace(3) @dynamic_start()
  store i32 %i, ptr addrspace(3) %start
  ret void
}
"""


@pytest.mark.parametrize("attribute, sizes", [("", [40000, 0]), ("noinline", [40000, 40000])])
def test_lds_is_laid_out_after_inlining(comber, attribute, sizes):
    text = comber.assembly(SHARED_HELPER.replace("ATTRIBUTE", attribute))
    assert [int(size) for size in re.findall(r"amdhsa_group_segment_fixed_size (\d+)", text)] == sizes


def test_an_lds_variable_that_is_read_through_memory_stays(comber):
    extra = """@kept = internal addrspace(3) global [64 x i32] poison
@where = internal addrspace(3) global [64 x ptr addrspace(3)] poison
define internal void @put(i32 %lane, i32 %x) {
  %at = getelementptr i32, ptr addrspace(3) @kept, i32 %lane
  store i32 %x, ptr addrspace(3) %at
  %note = getelementptr i32, ptr addrspace(3) @where, i32 %lane
  store volatile ptr addrspace(3) %at, ptr addrspace(3) %note
  ret void
}"""
    body = """call void @put(i32 %lane, i32 %x)
  %note = getelementptr i32, ptr addrspace(3) @where, i32 %lane
  %again = load volatile ptr addrspace(3), ptr addrspace(3) %note
  %r = load i32, ptr addrspace(3) %again"""
    expect(comber, body, X, X, extra=extra, flags=CHECKED)


@pytest.mark.parametrize("offset, attribute, listed", [
    ("80", "", {"hostcall_buffer"}), ("96", "noinline", {"heap_v1"}), ("0", "", set()),
    ("%n", "", {"hostcall_buffer", "heap_v1", "queue_ptr"})])
def test_a_kernel_asks_only_for_the_services_that_it_can_reach(comber, offset, attribute, listed):
    text = comber.assembly(f"""define internal i64 @field(i64 %n) {attribute} {{
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 {offset}
  %value = load i64, ptr addrspace(4) %at
  ret i64 %value
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %n) {{
  %value = call i64 @field(i64 %n)
  store i64 %value, ptr addrspace(1) %out
  ret void
}}""")
    assert set(re.findall("hidden_(hostcall_buffer|heap_v1|queue_ptr)", text)) == listed


@pytest.mark.parametrize("attribute, loads", [("noalias", 1), ("", 2)])
def test_a_callees_noalias_holds_after_inlining(comber, attribute, loads):
    text = comber.assembly(f"""define internal void @twice(ptr addrspace(1) {attribute} %to, ptr addrspace(1) %from) {{
  %x = load i32, ptr addrspace(1) %from
  store i32 %x, ptr addrspace(1) %to
  %y = load i32, ptr addrspace(1) %from
  %far = getelementptr i32, ptr addrspace(1) %to, i32 9
  store i32 %y, ptr addrspace(1) %far
  ret void
}}
define amdgpu_kernel void @k(ptr addrspace(1) %to, ptr addrspace(1) %base) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %base, i32 %lane
  call void @twice(ptr addrspace(1) %to, ptr addrspace(1) %from)
  ret void
}}""")
    assert text.count("global_load") == loads


def test_a_deep_chain_of_calls_is_inlined_whole(comber):
    depth = 3000
    extra = "define internal i32 @f0(i32 %x) {\nret i32 %x\n}\n" + "".join(
        f"define internal i32 @f{n}(i32 %x) {{\n%a = mul i32 %x, 3\n%b = call i32 @f{n - 1}(i32 %a)\n"
        f"%r = xor i32 %b, {n}\nret i32 %r\n}}\n" for n in range(1, depth + 1))
    body = f"%r = call i32 @f{depth}(i32 %x)"
    expect(comber, body, X, X * np.uint32(pow(3, depth, 2**32)) ^ np.uint32(depth), extra=extra)
    assert "s_swappc" not in comber.assembly(extra + kernel(body))


@pytest.mark.parametrize("flags, worker, is_replaced", [
    ("afn", "__ocml_sqrt_f32", True), ("", "__ocml_sqrt_f32", False), ("afn", "own_root", False)])
def test_an_approximate_call_of_the_library_is_its_intrinsic(comber, flags, worker, is_replaced):
    text = comber.assembly(f"""define internal float @{worker}(float %x) {{
  %r = fadd float %x, 1.0
  ret float %r
}}
define internal float @_Z4sqrtf(float %x) {{
  %r = call float @{worker}(float %x)
  ret float %r
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {{
  %r = call {flags} float @_Z4sqrtf(float %x)
  store float %r, ptr addrspace(1) %out
  ret void
}}""")
    assert ("v_sqrt_f32" in text) == is_replaced


def test_bitcode_gives_the_same_code_though_unreached_bodies_are_not_read(comber):
    def function(name, linkage, result):
        return f"define {linkage} i32 @{name}(i32 %x) noinline {{\n{result}\nret i32 %r\n}}\n"

    module = ('target triple = "amdgcn-amd-amdhsa"\n@table = addrspace(1) global [1 x ptr] [ptr @in_table]\n'
              + function("unreached", "internal", "%r = call i32 @behind_unreached(i32 %x)")
              + function("behind_unreached", "linkonce_odr", "%r = add i32 %x, 1")
              + function("in_table", "internal", "%r = call i32 @behind_table(i32 %x)")
              + function("behind_table", "internal", "%r = add i32 %x, 2")
              + function("in_constant", "internal", "%r = add i32 %x, 3")
              + function("hidden", "hidden", "%r = add i32 %x, ptrtoint (ptr @in_constant to i32)")
              + kernel("%r = add i32 %x, 4"))
    text, bitcode = comber.source(module), comber.folder / "module.bc"
    run("llvm-as-22", text, "-o", bitcode)
    from_text, from_bitcode = (comber("compile", "-mcpu=gfx942", "--stop-after=import", path).stdout
                               for path in (text, bitcode))
    assert from_text == from_bitcode and "@behind_table" in from_text and "unreached" not in from_text


@pytest.mark.parametrize("test", ["false", "%odd"])
def test_an_undefined_function_is_refused_only_if_a_call_is_left(comber, test):
    extra = """declare i32 @nowhere(i32)
define internal i32 @maybe(i32 %x, i1 %calls) {
entry:
  br i1 %calls, label %call, label %done
call:
  %y = call i32 @nowhere(i32 %x)
  ret i32 %y
done:
  ret i32 %x
}
"""
    body = f"%odd = trunc i32 %x to i1\n%r = call i32 @maybe(i32 %x, i1 {test})"
    if test == "false":
        expect(comber, body, X, X, extra=extra)
        assert b"nowhere" not in comber.compile(extra + kernel(body)).read_bytes()
    else:
        done = comber("compile", "-mcpu=gfx942", comber.source(extra + kernel(body)), "-o", comber.folder / "a.hsaco",
                      status=1)
        assert "'nowhere' is not defined" in done.stderr


@pytest.mark.parametrize("choice, fits", [("true", True), ("%odd", False)])
def test_the_limit_on_lds_counts_what_is_left_after_inlining(comber, choice, fits):
    module = comber.source("""@a = internal addrspace(3) global [12000 x i32] poison
@b = internal addrspace(3) global [12000 x i32] poison
define internal i32 @pick(i1 %first, i32 %i) {
  %array = select i1 %first, ptr addrspace(3) @a, ptr addrspace(3) @b
  %at = getelementptr i32, ptr addrspace(3) %array, i32 %i
  %r = load i32, ptr addrspace(3) %at
  ret i32 %r
}
""" + kernel(f"%odd = trunc i32 %x to i1\n%r = call i32 @pick(i1 {choice}, i32 %x)"))
    done = comber("compile", "-mcpu=gfx942", module, status=0 if fits else 1)
    assert "group_segment_fixed_size 48000" in done.stdout if fits else "96000 bytes of LDS" in done.stderr
