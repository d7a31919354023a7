"""Rare input that llc takes."""

import re

import numpy as np
import pytest
from conftest import run
from lane_kernel import expect, inputs


@pytest.mark.parametrize("chip, body, printed", [
    ("gfx942", 'call double asm sideeffect "v_floor_f64 $0, $1", "=v,A"(double 0x3FC45F306DC9C882)', "0.15915494"),
    ("gfx1100", 'call i32 asm sideeffect "v_dot4_i32_i8 $0, $1, $1, 0", "=v,v"(i32 %n)', "v_dot4_i32_iu8"),
])
def test_inline_assembly(comber, chip, body, printed):
    assert printed in comber.assembly(f"define void @f(i32 %n) {{\n{body}\nret void\n}}\n", chip=chip)


@pytest.mark.parametrize("name, is_real", [("matrix.transpose.v4f32", True), ("matrix.transpos.v4f32", False)])
def test_only_a_name_that_llvm_lacks_is_called_misspelt(comber, name, is_real):
    message = comber.refusal(f"""declare <4 x float> @llvm.{name}(<4 x float>, i32, i32)
define <4 x float> @f(<4 x float> %m) {{
  %r = call <4 x float> @llvm.{name}(<4 x float> %m, i32 2, i32 2)
  ret <4 x float> %r
}}""")
    assert ("spelling" in message) != is_real


def test_a_callee_asks_for_the_size_of_lds(comber):
    assert "0x12c" in comber.assembly("""@tile = addrspace(3) global [300 x i8] poison
define internal i32 @size() noinline {
  %r = call i32 @llvm.amdgcn.groupstaticsize()
  ret i32 %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store volatile i8 1, ptr addrspace(3) @tile
  %r = call i32 @size()
  store i32 %r, ptr addrspace(1) %out
  ret void
}""")


@pytest.mark.parametrize("reader", ["own", "llvm"])
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_lds_that_llvm_has_laid_out(comber, chip, reader, level):
    extra = """@low = internal addrspace(3) global [64 x i32] poison, !absolute_symbol !0
@high = internal addrspace(3) global [64 x i32] poison, !absolute_symbol !1
@free = internal addrspace(3) global [64 x i32] poison
@table = internal addrspace(4) constant [2 x i32] [i32 ptrtoint (ptr addrspace(3) @low to i32), \
i32 ptrtoint (ptr addrspace(3) @high to i32)]
!0 = !{i32 0, i32 1}
!1 = !{i32 512, i32 513}
!2 = !{i32 1}
define internal i32 @look_up() noinline {
  %id = call i32 @llvm.amdgcn.lds.kernel.id()
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %id
  %address = load i32, ptr addrspace(4) %p
  ret i32 %address
}
"""
    body = """%address = call i32 @look_up()
      %tile = inttoptr i32 %address to ptr addrspace(3)
      %p = getelementptr i32, ptr addrspace(3) %tile, i32 %lane
      store i32 %x, ptr addrspace(3) %p
      %other = getelementptr i32, ptr addrspace(3) @free, i32 %lane
      store volatile i32 0, ptr addrspace(3) %other
      %q = getelementptr i32, ptr addrspace(3) @high, i32 %lane
      %back = load i32, ptr addrspace(3) %q
      %r = add i32 %back, %address"""
    x = inputs()
    expect(comber, body, x, x + 512, chip, extra, [f"--reader={reader}", level], "!llvm.amdgcn.lds.kernel.id !2")


def test_an_address_in_lds_must_be_one(comber):
    assert "one address" in comber.refusal("@v = addrspace(3) global i32 poison, !absolute_symbol !{i32 0, i32 64}\n")


def test_nothing_is_placed_over_dynamic_lds_with_a_fixed_address(comber):
    assert "'free' needs one too" in comber.refusal("""@free = addrspace(3) global i32 poison
@rest = external addrspace(3) global [0 x i32], !absolute_symbol !{i32 0, i32 1}
""")


def test_m0_is_written_and_read(comber, chip):
    body = """call void @llvm.write_register.i32(metadata !0, i32 77)
      %seen = call i32 asm sideeffect "s_add_u32 $0, m0, 1", "=s,~{scc}"()
      %read = call i32 @llvm.read_register.i32(metadata !0)
      %sum = add i32 %seen, %read
      %r = add i32 %x, %sum"""
    expect(comber, body, inputs(), inputs() + 155, chip, '!0 = !{!"m0"}\n')


@pytest.mark.parametrize("call, name, message", [
    ("void @llvm.write_register.i64(metadata !0, i64 0)", "exec", "only m0"),
    ("i64 @llvm.read_register.i64(metadata !0)", "m0", "32 bits"),
    ("i32 @llvm.read_register.i32(metadata !0)", "s0", "cannot be read")])
def test_other_named_registers(comber, call, name, message):
    assert message in comber.refusal(f'define void @f() {{\ncall {call}\nret void\n}}\n!0 = !{{!"{name}"}}\n')


@pytest.mark.parametrize("chip, bits, load, store, atomic", [
    ("gfx942", 4, "sc1", "sc1", ""), ("gfx942", 6, "nt sc1", "nt sc1", "nt"), ("gfx90a", 4, "glc", "", "")])
def test_dlc_is_coherence_across_the_device(comber, chip, bits, load, store, atomic):
    place = f"<4 x i32> %d, i32 0, i32 0, i32 {bits})"
    assembly = comber.assembly(f"""define amdgpu_kernel void @k(<4 x i32> %d) {{
  %x = call i32 @llvm.amdgcn.raw.buffer.load.i32({place}
  %y = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %d, i32 0, i32 {bits})
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %x, {place}
  call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %y, {place}
  ret void
}}""", chip=chip)
    for kind, wanted in (("load", [load, load]), ("store", [store]), ("atomic", [atomic])):
        lines = re.findall(f"buffer_{kind}.*", assembly)
        assert [" ".join(sorted(re.findall(r"\b(?:glc|slc|dlc|sc[01]|nt)\b", line))) for line in lines] == wanted


def test_a_narrow_mask_holds_a_narrow_group(comber):
    module = """define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) "amdgpu-flat-work-group-size"="1,LANES" {
  %m = call i32 @llvm.amdgcn.icmp.i32.i32(i32 %n, i32 3, i32 34)
  store i32 %m, ptr addrspace(1) %p
  ret void
}"""
    comber.compile(module.replace("LANES", "32"))
    assert "64 lanes" in comber.refusal(module.replace("LANES", "33"))


def test_a_call_with_too_few_or_too_many_arguments(comber):
    extra = "define i32 @twice(i32 %x, i64 %unused) noinline {\n%r = add i32 %x, %x\nret i32 %r\n}\n"
    body = "%y = call i32 @twice(i32 %x)\n%r = call i32 @twice(i32 %y, i64 0, float 1.0)"
    expect(comber, body, inputs(), 4 * inputs(), extra=extra)
    warnings = comber("compile", "-mcpu=gfx942", comber.folder / "module.ll").stderr
    assert "with 1 arguments, and the definition has 2" in warnings and "with 3 arguments" in warnings


@pytest.mark.parametrize("space", [2, 8, 9])
def test_only_a_dead_load_needs_no_instruction(comber, space):
    module = f"define i8 @f(ptr addrspace({space}) %p) {{\n%x = load KIND i8, ptr addrspace({space}) %p\nret i8 END\n}}"
    comber.compile(module.replace("KIND", "").replace("END", "0"))
    for kind, end in (("volatile", "0"), ("", "%x")):
        assert f"address space {space}" in comber.refusal(module.replace("KIND", kind).replace("END", end))


@pytest.mark.parametrize("flag", [0, 1])
def test_scc_passes_from_one_statement_to_another(comber, flag):
    body = f"""%c = call i1 asm sideeffect "s_cmp_eq_u32 {flag}, 1", "={{scc}}"()
      %n = call i32 asm sideeffect "s_cselect_b32 $0, 5, 9", "=s,{{scc}}"(i1 %c)
      %r = add i32 %x, %n"""
    expect(comber, body, inputs(), inputs() + (5 if flag else 9))


def test_the_top_of_the_stack_is_uniform_until_lanes_allocate(comber):
    module = """define void @f(i32 %n) {
  ALLOCATE
  %top = call ptr addrspace(5) @llvm.stacksave.p5()
  call void asm sideeffect "s_mov_b32 m0, $0", "s"(ptr addrspace(5) %top)
  ret void
}"""
    comber.compile(module.replace("ALLOCATE", ""))
    allocation = "%p = alloca i32, i32 %n, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %p"
    assert "differ between lanes" in comber.refusal(module.replace("ALLOCATE", allocation))


@pytest.mark.parametrize("chip, register", [("gfx942", "v250"), ("gfx942", "a250"), ("gfx1100", "a0")])
def test_a_clobber_of_what_the_function_cannot_use(comber, chip, register):
    body = f'call void asm sideeffect "TEXT", "~{{{register}}}"()\n%r = add i32 %x, 1'
    expect(comber, body.replace("TEXT", ""), inputs(), inputs() + 1, chip)
    write = f"{'v_mov_b32' if register[0] == 'v' else 'v_accvgpr_write_b32'} {register}, 0"
    comber.refusal((comber.folder / "module.ll").read_text().replace('""', f'"{write}"'), chip=chip)


def test_an_overloaded_name_may_end_in_anything(comber):
    expect(comber, "%r = call i32 @llvm.umin.u32(i32 %x, i32 9)", inputs(np.uint32), np.minimum(inputs(np.uint32), 9),
           extra="declare i32 @llvm.umin.u32(i32, i32)\n")


@pytest.mark.parametrize("chip, low, high", [("gfx942", "flat_scratch_lo", "flat_scratch_hi"),
                                             ("gfx1100", "FLAT_SCR_LO", "FLAT_SCR_HI"),
                                             ("gfx1201", "SCRATCH_BASE_LO", "SCRATCH_BASE_HI")])
def test_the_base_of_scratch_is_read(comber, llvm_link, chip, low, high):
    module = 'define i64 @f() {\n%r = call i64 @llvm.read_register.i64(metadata !{!"flat_scratch"})\nret i64 %r\n}\n'
    code = llvm_link(comber.compile(module, chip=chip, name="out.s"), chip)
    assert re.search(f"{low}.*{high}", run("llvm-objdump-22", "-d", code).stdout, re.S)


@pytest.mark.parametrize("barrier, operand", [("%n", "m0"), ("100", "m0"), ("-1", "-1")])
def test_a_barrier_is_named_by_m0_or_a_small_constant(comber, llvm_link, barrier, operand):
    call = f"call i32 @llvm.amdgcn.s.get.barrier.state(i32 {barrier})"
    module = f"define i32 @f(i32 inreg %n) {{\n%r = {call}\nret i32 %r\n}}\n"
    path = comber.compile(module, chip="gfx1201", name="out.s")
    assert re.search(rf"s_get_barrier_state s\d+, {operand}", path.read_text())
    llvm_link(path, "gfx1201")
