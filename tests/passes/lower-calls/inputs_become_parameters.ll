; pass: lower-calls  targets: gfx942
; An id travels down the call graph, whatever the attributes claim.
; CHECK-LABEL: callable @leaf
; CHECK-NEXT: .parameter b32
; CHECK-LABEL: callable @middle {{.*}}recursive
; CHECK: call b32 @leaf %0
; CHECK-LABEL: kernel @f
; CHECK: [[ID:%[0-9]+]] = input b32 workgroup_id_y
; CHECK: call @middle [[ID]]
define internal i32 @leaf() {
  %id = call i32 @llvm.amdgcn.workgroup.id.y()
  ret i32 %id
}
define internal void @middle() {
  %id = call i32 @leaf()
  call void @middle()
  ret void
}
define amdgpu_kernel void @f() "amdgpu-no-workgroup-id-y" {
  call void @middle()
  ret void
}
