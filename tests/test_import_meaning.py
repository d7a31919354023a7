"""Import and the early passes keep LLVM's meaning of poison, assumptions, pointers, lifetimes, layout and calls."""

import json
import re

import numpy as np
import pytest
from conftest import run
from lane_kernel import LANES, expect, inputs

LEVELS = pytest.mark.parametrize("level", ["-O0", "-O3"])
LANE = np.arange(LANES)
# Two such numbers overflow when they are added, though known bits call the sum positive if it has `nsw`.
LARGE = inputs(np.uint32) | np.uint32(0x40000000)
OVERFLOW = """
  %half = and i32 %x, 2147483647
  %poison = add nsw i32 %half, 1073741824
"""


def launch(comber, module, want, level, *numbers):
    """Runs @k(out, numbers...) in one lane."""
    np.save(comber.folder / "zeros.npy", np.zeros(len(want), np.uint32))
    np.save(comber.folder / "want.npy", np.array(want, np.uint32))
    args = [{"buffer": "zeros.npy", "expect": "want.npy"}, *({"i32": number} for number in numbers)]
    path = comber.folder / "launch.json"
    path.write_text(json.dumps({"module": comber.source(module).name, "kernel": "k", "groups": [1, 1, 1],
                                "group_size": [1, 1, 1], "args": args}))
    comber("run", "-mcpu=gfx942", "--verify", "--fail-on-warning", level, path)


def function(body):
    return f"define internal i32 @f(i32 %x) noinline {{\nentry:\n{body}\n  ret i32 %r\n}}\n"


CALL = "%r = call i32 @f(i32 %x)"


@LEVELS
def test_frozen_sum_is_clamped(comber, level):
    body = OVERFLOW + """
  %f = freeze i32 %poison
  %i = call i32 @llvm.smax.i32(i32 %f, i32 0)
  %j = call i32 @llvm.smin.i32(i32 %i, i32 15)
  store volatile i32 %j, ptr addrspace(1) %to
  %back = load volatile i32, ptr addrspace(1) %to
  %r = lshr i32 %back, 4"""
    expect(comber, body, LARGE, 0, flags=[level])


@LEVELS
@pytest.mark.parametrize("source", ["load i32, ptr addrspace(1) %from, !range !{i32 0, i32 4}",
                                    "call range(i32 0, 4) i32 @f(i32 %x)"])
def test_frozen_value_outside_its_range_is_masked(comber, level, source):
    body = f"""
  %v = {source}
  %f = freeze i32 %v
  %m = and i32 %f, 3
  store volatile i32 %m, ptr addrspace(1) %to
  %back = load volatile i32, ptr addrspace(1) %to
  %r = lshr i32 %back, 2"""
    expect(comber, body, LARGE, 0, extra=function("%r = add i32 %x, 1"), flags=[level])


@LEVELS
def test_frozen_uninitialised_memory_is_one_value(comber, level):
    callee = function("""
  %s = alloca i32, addrspace(5)
  %u = load i32, ptr addrspace(5) %s
  %f = freeze i32 %u
  %never = icmp eq i32 %x, 0
  %chosen = select i1 %never, i32 %x, i32 %f
  %r = sub i32 %chosen, %f""")
    expect(comber, CALL, LARGE, 0, extra=callee, flags=[level])


# %bad is poison. Its known bits say that it is zero above bit 6, and the hardware's sum sets bit 8.
BAD = OVERFLOW + "  %bad = lshr i32 %poison, 23\n"


@LEVELS
@pytest.mark.parametrize("packing", ["""
  %v0 = insertelement <4 x i8> <i8 0, i8 6, i8 0, i8 0>, i8 %low, i32 0
  store volatile <4 x i8> %v0, ptr addrspace(1) %to
  %all = load volatile <4 x i8>, ptr addrspace(1) %to
  %good = extractelement <4 x i8> %all, i32 1""", """
  %zero = lshr i32 %lane, 10
  %v0 = insertelement <4 x i8> <i8 0, i8 6, i8 0, i8 0>, i8 %low, i32 %zero
  %good = extractelement <4 x i8> %v0, i32 1""", """
  %v0 = insertelement <2 x i8> <i8 0, i8 6>, i8 %low, i32 0
  %on = icmp ne i32 %x, 0
  %v1 = select i1 %on, <2 x i8> %v0, <2 x i8> zeroinitializer
  %good = extractelement <2 x i8> %v1, i32 1"""], ids=["store", "variable_index", "select"])
def test_poison_stays_in_its_element(comber, level, packing):
    body = BAD + "  %low = trunc i32 %bad to i8" + packing + "\n  %r = zext i8 %good to i32"
    expect(comber, body, LARGE, 6, flags=[level])


@LEVELS
def test_poison_stays_in_its_byte_of_a_slot(comber, level):
    callee = function("""
  %s = alloca [4 x i8], align 4, addrspace(5)""" + BAD + """
  %low = trunc i32 %bad to i8
  store i32 1536, ptr addrspace(5) %s
  store i8 %low, ptr addrspace(5) %s
  %second = getelementptr i8, ptr addrspace(5) %s, i32 1
  %good = load i8, ptr addrspace(5) %second
  %r = zext i8 %good to i32""")
    expect(comber, CALL, LARGE, 6, extra=callee, flags=[level])


@LEVELS
@pytest.mark.parametrize("leaves", ["call void @check(i32 %n)", 'call void asm sideeffect "s_endpgm", ""()'])
def test_assumption_that_is_never_reached(comber, level, leaves):
    launch(comber, f"""
define internal void @check(i32 %n) noinline {{
  %bad = icmp uge i32 %n, 16
  br i1 %bad, label %stop, label %ok
stop:
  call void @llvm.amdgcn.endpgm()
  unreachable
ok:
  ret void
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
  %h = lshr i32 %n, 4
  store i32 %h, ptr addrspace(1) %out
  {leaves}
  %small = icmp ult i32 %n, 16
  call void @llvm.assume(i1 %small)
  ret void
}}""", [6], level, 100)


@LEVELS
@pytest.mark.parametrize("address", ["add i64 %gi, %step", "ptrtoint ptr %far to i64"])
def test_integer_arithmetic_leaves_the_address_space(comber, level, address):
    body = f"""
  %slot = getelementptr i32, ptr addrspace(3) @lds, i32 %lane
  store volatile i32 77, ptr addrspace(3) %slot
  %sf = addrspacecast ptr addrspace(3) %slot to ptr
  %gf = addrspacecast ptr addrspace(1) %from to ptr
  %si = ptrtoint ptr %sf to i64
  %gi = ptrtoint ptr %gf to i64
  %d = sub i64 %si, %gi
  %odd = trunc i32 %x to i1
  %step = select i1 %odd, i64 %d, i64 0
  %far = getelementptr i8, ptr %gf, i64 %step
  %ai = {address}
  %a = inttoptr i64 %ai to ptr
  %r = load volatile i32, ptr %a"""
    x = inputs()
    expect(comber, body, x, np.where(x & 1, 77, x), extra="@lds = internal addrspace(3) global [64 x i32] poison\n",
           flags=[level])


@pytest.mark.parametrize(
    "content", ["[17 x i8]", "[16 x i8]", "{i8, i8}", "<{i8, i32}>", "[2 x {i8}]", "i16", "[9 x i16]"])
def test_variable_has_the_alignment_that_llvm_gives_it(comber, content):
    module = comber.source(f"@v = addrspace(1) global {content} zeroinitializer\n")
    theirs = re.search(r"\.p2align\s+(\d+).*\nv:", run("llc-22", "-mcpu=gfx942", module, "-o", "-").stdout)
    ours = re.search(r"align=(\d+)", comber("compile", "-mcpu=gfx942", "--stop-after=import", module).stdout)
    assert (int(ours[1]) if ours else 1) == (1 << int(theirs[1]) if theirs else 1)


@LEVELS
@pytest.mark.parametrize("words", [2, 200])
def test_variadic_argument_by_value_is_copied(comber, level, words):
    launch(comber, f"""
define internal void @take(ptr addrspace(1) %out, i32 %n, ...) noinline {{
  %ap = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %ap)
  %p = load ptr, ptr addrspace(5) %ap
  %tail = getelementptr i32, ptr %p, i32 {words}
  %v = load <2 x i32>, ptr %tail, align 4
  store <2 x i32> %v, ptr addrspace(1) %out
  ret void
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %s = alloca [{words} x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %s, i32 {words - 1}
  store i32 42, ptr addrspace(5) %last
  call void (ptr addrspace(1), i32, ...) @take(ptr addrspace(1) %out, i32 1, i32 2, \
ptr addrspace(5) byval([{words} x i32]) %s, i32 43)
  ret void
}}""", [42, 43], level)


@LEVELS
@pytest.mark.parametrize("count", [30, 31, 32, 33, 70, 253, 254])
def test_wide_arguments_and_results(comber, level, count):
    """Around the limits of the registers, and of the widest type. The callee also needs an input."""
    vector = f"<{count} x i32>"
    callee = f"""
define internal {vector} @f({vector} %v, i32 %k) noinline {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %w = call {vector} @llvm.vector.reverse({vector} %v)
  %sum = add i32 %id, %k
  %r = insertelement {vector} %w, i32 %sum, i32 1
  ret {vector} %r
}}"""
    body = f"""
  %steps = call {vector} @llvm.stepvector()
  %v = insertelement {vector} %steps, i32 %x, i32 0
  %w = call {vector} @f({vector} %v, i32 1000)
  %a = extractelement {vector} %w, i32 0
  %b = extractelement {vector} %w, i32 1
  %c = extractelement {vector} %w, i32 {count - 1}
  %ab = add i32 %a, %b
  %r = xor i32 %ab, %c"""
    x = inputs()
    expect(comber, body, x, (count - 1 + LANE + 1000) ^ x, extra=callee, flags=[level])


def test_slots_that_share_bytes_keep_their_values(comber):
    """%a and %b are never alive together; %c overlaps both. Variable indices keep all three in memory."""
    def use(slot, value):
        return f"""
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %{slot})
  %{slot}.to = getelementptr i32, ptr addrspace(5) %{slot}, i32 %i
  store i32 {value}, ptr addrspace(5) %{slot}.to"""

    def finish(slot):
        return f"""
  %{slot}.from = getelementptr i32, ptr addrspace(5) %{slot}, i32 %j
  %{slot}.value = load i32, ptr addrspace(5) %{slot}.from
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %{slot})"""

    callee = function("".join(f"  %{slot} = alloca [64 x i32], addrspace(5)\n" for slot in "abc") + """
  %i = and i32 %x, 63
  %j = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %i)""" + use("a", "%x") + use("c", 100) + finish("a") + use("b", 7)
                      + finish("c") + finish("b") + """
  %ab = mul i32 %a.value, %b.value
  %r = add i32 %ab, %c.value""")
    x = inputs()
    expect(comber, CALL, x, x * np.int32(7) + np.int32(100), extra=callee)
    lowered = comber("compile", "-mcpu=gfx942", "--stop-after=lower-pointers", comber.folder / "module.ll").stdout
    assert lowered.count(".slot size=256") == 2
