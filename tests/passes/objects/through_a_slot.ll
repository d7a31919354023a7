; pass: promote,objects  targets: gfx942
; CHECK: load {{.*}} invariant {{.*}}object=
; CHECK: store {{.*}} object=1
define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %out) {
  %in.slot = alloca ptr addrspace(1), addrspace(5)
  %out.slot = alloca ptr addrspace(1), addrspace(5)
  store ptr addrspace(1) %in, ptr addrspace(5) %in.slot
  store ptr addrspace(1) %out, ptr addrspace(5) %out.slot
  %from = load ptr addrspace(1), ptr addrspace(5) %in.slot
  %to = load ptr addrspace(1), ptr addrspace(5) %out.slot
  %x = load i32, ptr addrspace(1) %from
  store i32 %x, ptr addrspace(1) %to
  ret void
}
