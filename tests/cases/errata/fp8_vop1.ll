; Rule: on gfx942 the plain VOP1 forms of v_cvt_f32_fp8 and v_cvt_f32_bf8 cannot be trusted; byte 0 needs SDWA too.
; Source: LLVM feature cvt-fp8-vop1-bug; llc-22 uses SDWA on gfx942 and VOP1 on gfx950.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr <4 x float>, ptr addrspace(1) %p, i32 %t
  %x = load i32, ptr addrspace(1) %pa
  %a = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 0)
  %b = call float @llvm.amdgcn.cvt.f32.bf8(i32 %x, i32 0)
  %c = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %x, i1 false)
  %v0 = shufflevector <2 x float> %c, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %v1 = insertelement <4 x float> %v0, float %a, i32 2
  %v2 = insertelement <4 x float> %v1, float %b, i32 3
  store <4 x float> %v2, ptr addrspace(1) %pa
  ret void
}
