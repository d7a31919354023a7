; Rule: on gfx942 and gfx950, v_fma_mixlo_f16 counts as a partial write, so the next vector instruction that touches
;       its result needs one wait state.
; Source: getDstSelForwardingOperand in LLVM after 22.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <4 x float>, ptr addrspace(1) %p, i32 %t
  %v = load <4 x float>, ptr addrspace(1) %q
  %a = extractelement <4 x float> %v, i32 0
  %b = extractelement <4 x float> %v, i32 1
  %c = extractelement <4 x float> %v, i32 2
  %x = call contract float @llvm.fma.f32(float %a, float %b, float %c)
  %y = call contract float @llvm.fma.f32(float %c, float %b, float %a)
  %hx = fptrunc contract float %x to half
  %hy = fptrunc contract float %y to half
  %r0 = insertelement <2 x half> poison, half %hx, i32 0
  %r = insertelement <2 x half> %r0, half %hy, i32 1
  store <2 x half> %r, ptr addrspace(1) %q
  ret void
}
