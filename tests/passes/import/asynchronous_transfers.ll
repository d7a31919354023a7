; pass: import  targets: gfx1250
; Each lane has its own LDS address, and the offset is on both sides, in either direction.
; CHECK: to_lds {{.*}} global bytes=16 {{.*}}offset=32 asynchronous lds.bytes=16 {{.*}}lds.begin=32 lds.end=48
; CHECK: from_lds {{.*}} global bytes=4 {{.*}}offset=8 asynchronous lds.bytes=4 {{.*}}lds.begin=8 lds.end=12
@tile = internal addrspace(3) global [256 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %p) {
  call void @llvm.amdgcn.global.load.async.to.lds.b128(ptr addrspace(1) %p, ptr addrspace(3) @tile, i32 32, i32 0)
  call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %p, ptr addrspace(3) @tile, i32 8, i32 0)
  ret void
}
