"""Shapes that generated code has, at sizes where passes change their method. Nothing here is timed."""

import json
import re

import numpy as np
import pytest
from lane_kernel import expect, inputs

from bench.corpora import scale

MASK = 2**32 - 1


@pytest.mark.parametrize("shape", scale.SHAPES)
def test_each_shape_compiles_and_passes_the_checks(comber, shape):
    assert comber.compile(scale.module(shape, 150)).read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize("shape, size", [("exits", 2000), ("calls", 3000), ("chain", 30000), ("inserts", 20000)])
def test_a_long_function_needs_no_deep_stack(comber, shape, size):
    output = comber.folder / "out.hsaco"
    comber("compile", "-mcpu=gfx942", comber.source(scale.module(shape, size)), "-o", output)
    assert output.stat().st_size > 4 * size


def test_values_that_leave_by_different_exits_share_registers(comber):
    text = comber.assembly(scale.module("exits", 300))
    assert int(re.search(r"; NumVgprs: (\d+)", text)[1]) < 32 and "; ScratchSize: 0" in text


def test_each_of_many_exits_takes_its_own_values_out(comber, chip):
    count = 40
    lines = ["br label %loop\nloop:\n%k = phi i32 [%x, %body], [%k.next, %latch]",
             "%round = phi i32 [0, %body], [%round.next, %latch]\nbr label %step0"]
    for i in range(count):
        lines.append(f"""step{i}:
            %a{i} = mul i32 %k, {2 * i + 3}
            %uniform{i} = mul i32 %round, {i + 1}
            %wide{i} = mul i64 {f"%k64, {0x123456789 + i}" if i else "0, 0"}
            %odd{i} = icmp slt i32 %a{i}, 0
            %rest{i} = urem i32 %a{i}, 211
            %leaves{i} = icmp eq i32 %rest{i}, {i}
            {"" if i else "%k64 = zext i32 %k to i64"}
            br i1 %leaves{i}, label %out{i}, label %{f"step{i + 1}" if i + 1 < count else "latch"}
          out{i}:
            %shifted{i} = lshr i64 %wide{i}, 20
            %part{i} = trunc i64 %shifted{i} to i32
            %chosen{i} = select i1 %odd{i}, i32 %part{i}, i32 %a{i}
            %result{i} = add i32 %chosen{i}, %uniform{i}
            br label %done""")
    lines.append("latch:\n%k.next = add i32 %k, 12345\n%round.next = add i32 %round, 1")
    lines.append("%more = icmp ult i32 %round.next, 9\nbr i1 %more, label %loop, label %done")
    lines.append("done:\n%r = phi i32 [%k, %latch], " + ", ".join(f"[%result{i}, %out{i}]" for i in range(count)))

    def result(first):
        for round_ in range(9):
            k = first + 12345 * round_ & MASK
            for i in range(count):
                a = k * (2 * i + 3) & MASK
                if a % 211 == i:
                    wide = k * (0x123456789 + i) if i else 0
                    return (wide >> 20 if a >> 31 else a) + round_ * (i + 1) & MASK
        return k

    x = inputs(np.uint32)
    expect(comber, "\n".join(lines), x, [result(int(first)) for first in x], chip=chip)


def test_a_cycle_with_many_entries_keeps_each_entrys_values(comber, chip):
    count = 40
    cases = " ".join(f"i32 {i}, label %state{i}" for i in range(1, count))
    lines = [f"%first = urem i32 %x, {count}\nswitch i32 %first, label %state0 [{cases}]"]
    for i in range(count):
        before = (i - 1) % count
        lines.append(f"""state{i}:
            %a{i} = phi i32 [%x, %body], [%b{before}, %state{before}]
            %n{i} = phi i32 [{i}, %body], [%m{before}, %state{before}]
            %b{i} = mul i32 %a{i}, {2 * i + 3}
            %m{i} = add i32 %n{i}, 1
            %more{i} = icmp ult i32 %m{i}, {2 * count - i}
            br i1 %more{i}, label %state{(i + 1) % count}, label %done""")
    lines.append("done:\n%r = phi i32 " + ", ".join(f"[%b{i}, %state{i}]" for i in range(count)))

    def result(value):
        steps = value % count
        while True:
            state = steps % count
            value, steps = value * (2 * state + 3) & MASK, steps + 1
            if steps >= 2 * count - state:
                return value

    x = inputs(np.uint32)
    expect(comber, "\n".join(lines), x, [result(int(first)) for first in x], chip=chip)


@pytest.mark.parametrize("insert, extract, ty, index", [("insertelement", "extractelement", "<100 x i32>", "i32 "),
                                                        ("insertvalue", "extractvalue", "[100 x i32]", "")])
def test_a_later_insertion_leaves_an_earlier_large_value_alone(comber, insert, extract, ty, index):
    x = inputs(np.uint32)
    expect(comber, f"""
        %a = {insert} {ty} zeroinitializer, i32 5, {index}0
        %b = {insert} {ty} %a, i32 %x, {index}70
        %c = {insert} {ty} %b, i32 9, {index}70
        %d = {insert} {ty} %c, i32 100, {index}1
        %old = {extract} {ty} %b, {index}70
        %new = {extract} {ty} %d, {index}70
        %kept = {extract} {ty} %d, {index}0
        %sum = add i32 %old, %new
        %r = add i32 %sum, %kept""", x, x + np.uint32(14))


@pytest.mark.parametrize("call", ["call i32 @middle(i32 %n)", "call i32 %pointer(i32 %n)"])
def test_a_kernels_register_limit_reaches_every_function_below_it(comber, call):
    loads = "\n".join(f"%v{i} = load volatile i32, ptr addrspace(1) null" for i in range(60))
    stores = "\n".join(f"store volatile i32 %v{i}, ptr addrspace(1) null" for i in range(60))
    code = comber.source(f"""
        @table = addrspace(1) global ptr @middle
        define internal i32 @leaf(i32 %n) noinline {{\n{loads}\n{stores}\nret i32 %n\n}}
        define internal i32 @middle(i32 %n) noinline {{\n%r = call i32 @leaf(i32 %n)\nret i32 %r\n}}
        define amdgpu_kernel void @k(i32 %n, ptr %pointer) "amdgpu-num-vgpr"="32" {{\n%r = {call}\nret void\n}}""")
    done = comber("compile", "-mcpu=gfx1100", "--verify", "--stats=json", code, "-o", comber.folder / "out.hsaco")
    assert json.loads(done.stdout)["kernels"][0]["vgprs"] <= 32


@pytest.mark.parametrize("shape", ["kernels", "calls"])
def test_many_functions_give_the_same_bytes_on_any_number_of_threads(comber, shape):
    module = scale.module(shape, 600)
    assert len({comber.compile(module, f"-j{threads}").read_bytes() for threads in (1, 2, 5)}) == 1


def test_a_long_chain_of_aliases_is_followed_to_its_end(comber):
    text = comber.assembly(scale.module("aliases", 3000))
    assert set(re.findall(r"(a\d+)\S*@rel32", text)) == {"a0"}


@pytest.mark.parametrize("link, count, message", [
    ("getelementptr (i8, ptr addrspace(1) @a{}, i64 4)", 2000, "aliases nest more deeply than the limit of 256"),
    ("ptr addrspace(1) @a{}", 3, "Aliases cannot form a cycle")])
def test_aliases_without_a_near_end_are_refused(comber, link, count, message):
    start = "global i32 0" if count > 3 else "alias i32, ptr addrspace(1) @a3"
    lines = [f"@a0 = {'addrspace(1) ' * (count > 3)}{start}"]
    lines += [f"@a{i + 1} = alias i32, {link.format(i)}" for i in range(count)]
    done = comber("compile", "-mcpu=gfx942", comber.source("\n".join(lines)), "-o", comber.folder / "out.o", status=1)
    assert message in done.stderr


def test_each_kernel_gets_the_lds_of_its_own_callees(comber):
    """More variables than one walk of the call graph serves. Kernel i calls function i, which calls those below."""
    lines = []
    for i in range(70):
        lines.append(f"""@v{i} = internal addrspace(3) global i32 poison
            define internal void @f{i}() noinline {{
              store volatile i32 1, ptr addrspace(3) @v{i}
              {f"call void @f{i - 1}()" if i else ""}
              ret void
            }}
            define amdgpu_kernel void @k{i}() {{
              call void @f{i}()
              ret void
            }}""")
    sizes = re.findall(r"\.amdhsa_group_segment_fixed_size (\d+)", comber.assembly("\n".join(lines)))
    assert sizes == [str(4 * i + 4) for i in range(70)]


def test_the_masks_of_deeply_nested_ifs_spill_to_lanes(comber):
    """With VGPRs short too. A spill of an SGPR to scratch takes several instructions."""
    text = comber.assembly(scale.module("nested_ifs", 700))
    assert len(re.findall(r"^\s+[svg]\w+_\w+ ", text, re.M)) < 30 * 700


@pytest.mark.parametrize("start", ["%x", "7"], ids=["divergent", "uniform"])
def test_a_state_machine_keeps_its_values_behind_one_header(comber, chip, start):
    count = 60
    targets = [((i + 1) % count, (7 * i + 3) % count) for i in range(count)]
    lines = [f"%v = alloca i32, addrspace(5)\n%n = alloca i32, addrspace(5)\nstore i32 {start}, ptr addrspace(5) %v",
             "store i32 0, ptr addrspace(5) %n\n%outside = xor i32 %x, 99\nbr label %state0"]
    for i, (even, odd) in enumerate(targets):
        lines.append(f"""state{i}:
            %a{i} = load i32, ptr addrspace(5) %v
            %m{i} = mul i32 %a{i}, 1103515245
            %b{i} = add i32 %m{i}, {i}
            store i32 %b{i}, ptr addrspace(5) %v
            %k{i} = load i32, ptr addrspace(5) %n
            %l{i} = add i32 %k{i}, 1
            store i32 %l{i}, ptr addrspace(5) %n
            %stop{i} = icmp ugt i32 %l{i}, {20 + i}
            br i1 %stop{i}, label %done, label %go{i}
          go{i}:
            %odd{i} = icmp slt i32 %b{i}, 0
            br i1 %odd{i}, label %state{odd}, label %state{even}""")
    lines.append("done:\n%last_value = load i32, ptr addrspace(5) %v\n%r = add i32 %last_value, %outside")

    def result(first):
        value, state, steps = first if start == "%x" else 7, 0, 0
        while True:
            value, steps = value * 1103515245 + state & MASK, steps + 1
            if steps > 20 + state:
                return value + (first ^ 99) & MASK
            state = targets[state][value >> 31]

    x = inputs(np.uint32)
    expect(comber, "\n".join(lines), x, [result(int(first)) for first in x], chip=chip)


@pytest.mark.parametrize("bits", [65, 128, 200, 1024])
@pytest.mark.parametrize("cpu", ["gfx942", "gfx1100"])
def test_a_wide_product_carries_through_every_dword(comber, cpu, bits):
    pattern = int("fedcba98ffffffff" * 16, 16) % 2**bits
    lines = [f"%a = sext i32 %x to i{bits}\n%b = xor i{bits} %a, {pattern}\n%c = mul i{bits} %b, %a",
             f"%p = mul i{bits} %c, %b\n%s0 = add i32 0, 0"]
    shifts = range(0, bits, 32)
    for i, shift in enumerate(shifts):
        lines.append(f"%h{i} = lshr i{bits} %p, {shift}\n%t{i} = trunc i{bits} %h{i} to i32")
        lines.append(f"%s{i + 1} = add i32 %s{i}, %t{i}")
    x = inputs()
    products = [a * (a ^ pattern)**2 % 2**bits for a in map(int, x)]
    sums = np.array([sum(product >> shift for shift in shifts) & MASK for product in products], np.uint32)
    expect(comber, "\n".join([*lines, f"%r = add i32 %s{len(shifts)}, 0"]), x, sums.view(np.int32), chip=cpu)
