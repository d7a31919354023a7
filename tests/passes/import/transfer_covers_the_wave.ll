; pass: import  targets: gfx942
; The LDS side has a slot for each lane, from the instruction's offset; the global side moves by that offset too.
; CHECK: to_lds {{.*}} global bytes=2 {{.*}}displacement=512 offset=512 lds.bytes=4 {{.*}}lds.begin=512 lds.end=768
@tile = internal addrspace(3) global [256 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %in) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 2, i32 512, i32 0)
  ret void
}
