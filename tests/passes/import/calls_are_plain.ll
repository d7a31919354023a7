; pass: import  targets: gfx942
; The callee still reads its own input. A result of more than 32 dwords goes through an address.
; CHECK-LABEL: callable @wide {{.*}}inputs=0x10
; CHECK-NEXT: .parameter b32
; CHECK: input b32 workgroup_id_y
; CHECK-LABEL: kernel @f
; CHECK-NOT: input
; CHECK: call @wide %
define internal <40 x i32> @wide() {
  %id = call i32 @llvm.amdgcn.workgroup.id.y()
  %r = insertelement <40 x i32> zeroinitializer, i32 %id, i32 39
  ret <40 x i32> %r
}
define amdgpu_kernel void @f() {
  %r = call <40 x i32> @wide()
  ret void
}
