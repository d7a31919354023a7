"""A pass that changes one value, or makes a promise about it, does no harm to the values around it."""

import numpy as np
import pytest
from lane_kernel import ACTIVE, LANES, expect, inputs, kernel

X = inputs(np.uint32)
LANE = np.arange(LANES)
STEPS = {"add": lambda x, c: x + c, "mul": lambda x, c: x * c, "shl": lambda x, c: x << c}


@pytest.mark.parametrize("op", STEPS)
def test_counter_that_starts_from_another_reduced_counter(comber, op):
    body = f"""br label %outer
outer:
  %i = phi i32 [%x, %body], [%i1, %latch]
  %rows = phi i32 [0, %body], [%rows1, %latch]
  %before = phi i32 [0, %body], [%r, %latch]
  %start = {op} i32 %i, 5
  br label %inner
inner:
  %j = phi i32 [%start, %outer], [%j1, %inner]
  %columns = phi i32 [0, %outer], [%columns1, %inner]
  %hash = phi i32 [%before, %outer], [%r, %inner]
  %term = {op} i32 %j, 7
  %scaled = mul i32 %hash, 31
  %r = xor i32 %scaled, %term
  %j1 = add i32 %j, 1
  %columns1 = add i32 %columns, 1
  %more = icmp ult i32 %columns1, 4
  br i1 %more, label %inner, label %latch
latch:
  %i1 = add i32 %i, 1
  %rows1 = add i32 %rows, 1
  %again = icmp ult i32 %rows1, 3
  br i1 %again, label %outer, label %done
done:"""
    step, want = STEPS[op], X * 0
    for row in range(3):
        for column in range(4):
            want = want * 31 ^ step(step(X + row, 5) + column, 7)
    expect(comber, body, X, want, flags=["--interpret"])


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("dividend, other, want", [("%x", "%inverse", X * np.uint32(0xAAAAAAAB)), ("%triple", "%x", X)],
                         ids=["same_product", "its_operand"])
def test_unused_exact_quotient_bounds_no_other_value(comber, level, dividend, other, want):
    body = f"""%triple = mul i32 %x, 3
  %quotient = udiv exact i32 {dividend}, 3
  %inverse = mul i32 %x, 2863311531
  %top = lshr i32 {other}, 31
  %never = icmp eq i32 %lane, {LANES}
  %r = select i1 %never, i32 %quotient, i32 %top"""
    expect(comber, body, X, want >> 31, flags=[level, "--interpret"])


def test_uniform_flat_load_beside_one_that_may_reach_scratch(comber):
    body = """%flat = addrspacecast ptr addrspace(1) %in to ptr
  %p = call ptr asm "", "=s,0"(ptr %flat)
  %q = getelementptr i32, ptr %p, i32 1
  %a = load i32, ptr %p, !noalias.addrspace !{i32 5, i32 6}
  %b = load i32, ptr %q
  %square = mul i32 %a, %a
  %r = add i32 %square, %b"""
    expect(comber, body, X, X[:1] * X[:1] + X[1:2])


def test_whole_wave_value_gets_no_counter(comber):
    body = """%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 1000)
  br label %loop
loop:
  %i = phi i32 [1, %body], [%next, %loop]
  %sum = phi i32 [0, %body], [%r, %loop]
  %product = mul i32 %all, %i
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %product, i32 32945)
  %whole = call i32 @llvm.amdgcn.strict.wwm(i32 %other)
  %r = add i32 %sum, %whole
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:"""
    expect(comber, body, X, np.where(ACTIVE, X, np.uint32(1000))[LANE ^ 1] * 6, flags=["--interpret"])


def test_whole_wave_value_is_not_copied_with_a_run_of_accesses(comber):
    def access(i):
        return f"""
  %index{i} = add i32 %first, {i}
  %wide{i} = zext i32 %index{i} to i64
  %p{i} = getelementptr i32, ptr addrspace(1) %out, i64 %wide{i}
  store i32 %lane, ptr addrspace(1) %p{i}"""

    def is_guarded(last):
        body = f"""%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 1000)
  %first = xor i32 %x, %lane {access(0)} {access(1)}
  %product = mul i32 %all, 5 {access(2)} {access(3)} {access(4)}
  %r = {last}"""
        return "ballot" in comber("compile", "-mcpu=gfx942", "--stop-after=guard-indices", "-o", "-",
                                  comber.source(kernel(body))).stdout

    assert is_guarded("add i32 %product, 1")
    assert not is_guarded("call i32 @llvm.amdgcn.strict.wwm(i32 %product)")


POISON = {
    "exact_quotient": "%poison = udiv exact i32 %x, 3",
    "widened_product": """%product = mul nsw i32 %x, %x
  %sum = add nsw i32 %product, %lane
  %wide = sext i32 %sum to i64
  %scaled = shl i64 %wide, 3
  %p = getelementptr i8, ptr addrspace(1) %in, i64 %scaled
  %address = ptrtoint ptr addrspace(1) %p to i64
  %high = lshr i64 %address, 32
  %poison = trunc i64 %high to i32""",
    "merged_load": """%pair = getelementptr [2 x i32], ptr addrspace(1) %in, i32 %third
  %next = getelementptr i32, ptr addrspace(1) %pair, i32 1
  %first = load i32, ptr addrspace(1) %pair, !range !{i32 0, i32 1024}
  %second = load i32, ptr addrspace(1) %next, !range !{i32 0, i32 1024}
  %poison = xor i32 %first, %second""",
    "counter": """br label %loop
loop:
  %i = phi i32 [%lane, %body], [%next, %loop]
  %rounds = phi i32 [0, %body], [%rounds1, %loop]
  %product = mul nsw i32 %i, 100000001
  %poison = xor i32 %product, 5
  %next = add nsw i32 %i, 1
  %rounds1 = add i32 %rounds, 1
  %more = icmp ult i32 %rounds1, 3
  br i1 %more, label %loop, label %done
done:""",
}


@pytest.mark.parametrize("name", POISON)
def test_facts_stay_true_when_poison_is_replaced(comber, name):
    body = POISON[name] + f"""
  %shifted = lshr i32 %poison, 4
  %never = icmp eq i32 %lane, {LANES}
  %r = select i1 %never, i32 %shifted, i32 7"""
    expect(comber, body, X, 7, flags=["--interpret"])


def test_phi_that_moves_ahead_of_an_irreducible_loop_may_be_undefined(comber):
    body = """%odd = trunc i32 %x to i1
  %low = trunc i32 %lane to i1
  br i1 %odd, label %either, label %left
either:
  br i1 %low, label %left, label %right
left:
  %a = phi i32 [%lane, %body], [%x, %either], [%again, %right]
  store volatile i32 %a, ptr addrspace(1) %to
  %a1 = load volatile i32, ptr addrspace(1) %to
  br label %right
right:
  %b = phi i32 [%x, %either], [%a1, %left]
  %b1 = lshr i32 %b, 8
  store volatile i32 %b1, ptr addrspace(1) %to
  %again = load volatile i32, ptr addrspace(1) %to
  %more = icmp ugt i32 %b1, 0
  br i1 %more, label %left, label %done
done:
  %r = add i32 %b1, 7"""
    expect(comber, body, X, 7, flags=["--interpret"])


def test_row_that_steps_from_an_access_is_not_defined_above_it(comber):
    def rows(name):
        return f"""{name}:
  %{name}.first = mul nuw i32 %row, %stride
  %{name}.p = getelementptr i32, ptr addrspace(1) %in, i32 %{name}.first
  %{name}.a = load i32, ptr addrspace(1) %{name}.p
  %{name}.below = add i32 %row, 1
  %{name}.second = mul i32 %{name}.below, %stride
  %{name}.q = getelementptr i32, ptr addrspace(1) %in, i32 %{name}.second
  %{name}.b = load i32, ptr addrspace(1) %{name}.q
  br label %join"""

    body = f"""%group = call i32 @llvm.amdgcn.workgroup.id.x()
  %stride = add i32 %group, 2
  %row = sub i32 %lane, 40
  switch i32 %row, label %join [i32 0, label %left  i32 1, label %right]
{rows("left")}
{rows("right")}
join:
  %a = phi i32 [0, %body], [%left.a, %left], [%right.b, %right]
  %b = phi i32 [0, %body], [%left.b, %left], [%right.a, %right]
  %r = sub i32 %a, %b"""
    want = np.select([LANE == 40, LANE == 41], [X[:1] - X[2:3], X[4:5] - X[2:3]], 0)
    expect(comber, body, X, want, flags=["--interpret"])


def test_a_word_that_is_loaded_with_and_without_a_range(comber):
    body = """%promised = load i64, ptr addrspace(1) %from, !range !{i64 0, i64 6917529027641081856}
  %plain = load i64, ptr addrspace(1) %from
  %is_kept = icmp ult i64 %plain, 6917529027641081856
  %flipped = xor i64 %promised, -9223372036854775808
  %frozen = freeze i64 %flipped
  %r = select i1 %is_kept, i64 %frozen, i64 0"""
    x = inputs(np.uint64)
    expect(comber, body, x, np.where(x < 3 << 61, x ^ np.uint64(1 << 63), 0), flags=["--interpret"])


UNOPTIMISED = "%x1 = add i32 %x, 0\n%x2 = add i32 %x1, 0\n%same = add i32 %x2, 0\n"


def test_half_of_a_pair_that_a_phi_reads_before_the_other_half(comber):
    def steps(name, start):
        return f"""%{name}.bits = and i32 {start}, 15
  %{name}0 = uitofp i32 %{name}.bits to float
  %{name}1 = fmul float %{name}0, %{name}0
  %{name}2 = fadd float %{name}1, %{name}0
  %{name}3 = fmul float %{name}2, %{name}1
  %{name} = fadd float %{name}3, %{name}2"""

    body = UNOPTIMISED + f"""{steps("a", "%same")}
  %low = icmp ult i32 %lane, 20
  br i1 %low, label %arm, label %join
arm:
  %loaded = load volatile float, ptr addrspace(1) %from
  br label %join
join:
  %chosen = phi float [%a, %body], [%loaded, %arm]
  {steps("b", "%lane")}
  %half = insertelement <2 x float> poison, float %a, i32 0
  %pair = insertelement <2 x float> %half, float %b, i32 1
  %place = getelementptr <2 x float>, ptr addrspace(3) @pairs, i32 %lane
  store volatile <2 x float> %pair, ptr addrspace(3) %place
  %r = bitcast float %chosen to i32"""
    start = (X & 15).astype(np.float32)
    want = ((start * start + start) * (start * start + 1)).view(np.uint32)
    expect(comber, body, X, np.where(LANE < 20, X, want), extra="@pairs = addrspace(3) global [128 x float] poison")


def test_shared_value_keeps_the_promise_of_two_ranges(comber):
    body = """%a = load i32, ptr addrspace(1) %from, !range !0
  %first = xor i32 %a, 9
  %b = load i32, ptr addrspace(1) %from, !range !0
  %second = xor i32 %b, 9
  %c = load i32, ptr addrspace(1) %from
  %small = icmp ult i32 %c, 128
  %p = select i1 %small, i32 %first, i32 %c
  %q = select i1 %small, i32 %second, i32 %c
  %r = add i32 %p, %q"""
    x = X & 255
    expect(comber, body, x, 2 * np.where(x < 128, x ^ 9, x), extra="!0 = !{i32 0, i32 128}", flags=["--interpret"])


def test_small_division_that_runs_before_its_test_for_zero(comber):
    body = UNOPTIMISED + """%d = and i32 %same, 3
  %safe = icmp ne i32 %d, 0
  br i1 %safe, label %divide, label %join
divide:
  %q = udiv i32 %lane, %d
  br label %join
join:
  %r = phi i32 [%q, %divide], [7, %body]"""
    expect(comber, body, X, np.where(X & 3, LANE // np.maximum(X & 3, 1), 7), flags=["--interpret"])
