; pass: import  targets: gfx942
; Elements that are taken apart and put back in order are the value that was loaded.
; CHECK: [[V:%[0-9]+]] = load b64
; CHECK-NEXT: store {{.*}}, 0, [[V]] global
define amdgpu_kernel void @f(ptr addrspace(1) %p) {
  %v = load <4 x half>, ptr addrspace(1) %p
  %low = shufflevector <4 x half> %v, <4 x half> poison, <2 x i32> <i32 0, i32 1>
  %word = bitcast <2 x half> %low to i32
  %pair = insertelement <2 x i32> poison, i32 %word, i32 0
  %bytes = bitcast <2 x i32> %pair to <8 x i8>
  %all = bitcast <4 x half> %v to <8 x i8>
  %r = shufflevector <8 x i8> %bytes, <8 x i8> %all, <8 x i32> <i32 0, i32 1, i32 2, i32 poison, i32 12, i32 13, i32 14, i32 15>
  store <8 x i8> %r, ptr addrspace(1) %p
  ret void
}
