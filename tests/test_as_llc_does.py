"""Rare input that llc takes."""

import pytest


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
