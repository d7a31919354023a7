; Rule: on gfx1200 and gfx1201, earlier accesses must finish before a plain store of system scope. That includes a
;       buffer store whose cache operand asks for the scope.
; Source: LLVM feature waits-before-system-scope-stores; llc-22 waits.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(8) %r) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %x = shl i32 %t, 2
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %t, ptr addrspace(8) %r, i32 %x, i32 0, i32 0)
  %y = add i32 %x, 4096
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %t, ptr addrspace(8) %r, i32 %y, i32 0, i32 24)
  ret void
}
