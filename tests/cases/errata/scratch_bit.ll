; Rule: a kernel with no stack leaves ENABLE_PRIVATE_SEGMENT clear.
; Source: llc-22, with or without +enable-flat-scratch. ROCr (HandleInsufficientScratch) treats a request for scratch
;         from a dispatch of private size 0 as the sign of a bad code object.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
  store i32 1, ptr addrspace(1) %o
  ret void
}
