; pass: import  targets: gfx942
; A field's offset comes after the variable index, and both additions keep `nuw`.
; CHECK: [[SUM:%[0-9]+]] = ptr_add b32 {{.*}} nuw
; CHECK-NEXT: ptr_add b32 [[SUM]], 4 {{.*}}nuw
define ptr addrspace(3) @f(ptr addrspace(3) %p, i32 %i) {
  %at = getelementptr nuw { i32, [8 x i32] }, ptr addrspace(3) %p, i32 0, i32 1, i32 %i
  ret ptr addrspace(3) %at
}
