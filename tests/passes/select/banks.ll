; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942 gfx1100
; Uniform integer work stays on the scalar unit; a lane's work reads its result in place.
target triple = "amdgcn-amd-amdhsa"

; CHECK: [[PRODUCT:%s[0-9]+]] = s_mul_i32
; CHECK: v_xor_b32{{.*}}[[PRODUCT]]
; CHECK-NOT: v_readfirstlane
define amdgpu_kernel void @banks(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %product = mul i32 %a, %b
  %mixed = xor i32 %lane, %product
  store i32 %mixed, ptr addrspace(1) %out
  ret void
}
