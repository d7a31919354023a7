; Rule: the instruction right after v_perm_pk16_* must be a short vector ALU one; v_nop will do.
; Source: LLVM after 22, feature vperm-pk16-hazard.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <2 x i32>, ptr addrspace(1) %p, i32 %t
  %v = load <2 x i32>, ptr addrspace(1) %q
  %r = call <2 x i32> @llvm.amdgcn.perm.pk16.b4.u4(i32 %t, i32 %t, <2 x i32> %v)
  store <2 x i32> %r, ptr addrspace(1) %q
  ret void
}
