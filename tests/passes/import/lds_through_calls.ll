; pass: import  targets: gfx942  flags: -O0
; Variables that callees use share an address where no kernel reaches both, and dynamic LDS follows the static part.
@a = internal addrspace(3) global [10000 x i32] poison
@b = internal addrspace(3) global [10000 x i32] poison
@own = internal addrspace(3) global i32 poison
@dynamic = external addrspace(3) global [0 x i8], align 16
; CHECK-LABEL: callable @use_a
; CHECK: store 0, 0, 1 lds
define internal void @use_a() {
  store i32 1, ptr addrspace(3) @a
  ret void
}
; CHECK-LABEL: callable @use_b
; CHECK: store 0, 0, 2 lds
define internal void @use_b() {
  store i32 2, ptr addrspace(3) @b
  ret void
}
; CHECK-LABEL: kernel @first {{.*}}lds_bytes=40016
; CHECK: store 40000, 0, 3 lds
; CHECK: store 40016, 0, 4 lds
define amdgpu_kernel void @first() {
  call void @use_a()
  store i32 3, ptr addrspace(3) @own
  store i32 4, ptr addrspace(3) @dynamic
  ret void
}
; CHECK-LABEL: kernel @second {{.*}}lds_bytes=40000
define amdgpu_kernel void @second() {
  call void @use_b()
  ret void
}
