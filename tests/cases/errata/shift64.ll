; Rule: a 64-bit shift must not take its amount from the last VGPR of the wave's allocation, on gfx942 and gfx950 as
;       on gfx90a. The inline assembly only pins the register.
; Source: llvm/llvm-project#183839 (merged).
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i64, ptr addrspace(1) %p, i32 %t
  %x = load i64, ptr addrspace(1) %q
  %n = call i32 asm "v_and_b32 $0, 63, $1", "={v7},v"(i32 %t)
  %w = zext i32 %n to i64
  %y = shl i64 %x, %w
  store i64 %y, ptr addrspace(1) %q
  ret void
}
