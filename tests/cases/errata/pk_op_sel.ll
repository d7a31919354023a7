; Rule: on gfx950, v_pk_add_f32 and v_pk_mul_f32 must not have op_sel:[0,1], and v_pk_fma_f32 must not set op_sel for
;       src1 or src2. The low result is sometimes wrong.
; Source: ROCm/rocMLIR#2459 (seen on hardware with op_sel:[0,1,0]); fixPkF32InvalidOpSel in LLVM after 22.
;         llc-22 avoids the form on this input, but not on all.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr [3 x <2 x float>], ptr addrspace(1) %p, i32 %t, i32 0
  %pb = getelementptr [3 x <2 x float>], ptr addrspace(1) %p, i32 %t, i32 1
  %pc = getelementptr [3 x <2 x float>], ptr addrspace(1) %p, i32 %t, i32 2
  %a = load <2 x float>, ptr addrspace(1) %pa
  %b = load <2 x float>, ptr addrspace(1) %pb
  %c = load <2 x float>, ptr addrspace(1) %pc
  %hi = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %hi, <2 x float> %c)
  %m = fmul <2 x float> %c, %hi
  store <2 x float> %r, ptr addrspace(1) %pa
  store <2 x float> %m, ptr addrspace(1) %pb
  %lo = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 0, i32 0>
  %s = fadd <2 x float> %a, %lo
  store <2 x float> %s, ptr addrspace(1) %pc
  ret void
}
