; Rule: on gfx1250 a wave's first vector memory instruction must stand alone, and its first vector ALU instruction must
;       be a harmless one. LLVM starts every kernel with a v_nop and a global_prefetch_b8.
; Source: llvm/llvm-project#208467, #209517 and #210874 (merged).
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
  store i32 1, ptr addrspace(1) %o
  ret void
}
