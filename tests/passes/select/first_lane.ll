; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942
; Under a branch another lane may be the first, so the earlier read is not reused.
target triple = "amdgcn-amd-amdhsa"

; CHECK: v_readfirstlane_b32
; CHECK: branch_lanes
; CHECK: v_readfirstlane_b32
define amdgpu_kernel void @first(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %outer = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
  %later = icmp ugt i32 %lane, %outer
  br i1 %later, label %then, label %end
then:
  %inner = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
  store i32 %inner, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
