; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942 gfx1100
; gfx942 reads one scalar per instruction, so two are copied; gfx1100 reads two.
target triple = "amdgcn-amd-amdhsa"

; GFX942: v_fma_f32{{[.e64]*}} %s{{[0-9]+}}, %v{{[0-9]+}}, %v
; GFX1100: v_fma_f32{{[.e64]*}} %s{{[0-9]+}}, %s{{[0-9]+}}, %v
define amdgpu_kernel void @bus(ptr addrspace(1) %out, float %a, float %b, float %c) {
  %r = call float @llvm.fma.f32(float %a, float %b, float %c)
  store float %r, ptr addrspace(1) %out
  ret void
}
