; pass: import  targets: gfx942
; A sum that may be poison is frozen before it shares a dword. Loaded bytes, and a lone element, are not.
; CHECK: [[SUM:%[0-9]+]] = add b32 {{.*}}nsw
; CHECK-NEXT: freeze b32 [[SUM]]
; CHECK-NOT: freeze
define amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %a, i32 %b) {
  %loaded = load <4 x i8>, ptr addrspace(1) %p
  %sum = add nsw i32 %a, %b
  %byte = trunc i32 %sum to i8
  %all = insertelement <4 x i8> %loaded, i8 %byte, i32 1
  store <4 x i8> %all, ptr addrspace(1) %p
  %product = mul nsw i32 %a, %b
  %lone = trunc i32 %product to i8
  store i8 %lone, ptr addrspace(1) %p
  ret void
}
