; Rule: on gfx1250, at agent scope and above, later loads may overtake global_inv, so it must be awaited; and earlier
;       accesses must finish before global_wb is issued.
; Source: llvm/llvm-project#175865 (merged).
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %flag, ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %d = getelementptr i32, ptr addrspace(1) %data, i32 %t
  %o = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %f = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %v = load i32, ptr addrspace(1) %d
  %s = add i32 %v, %f
  store i32 %s, ptr addrspace(1) %o
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  ret void
}
