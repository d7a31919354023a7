; Rule: an undefined symbol must have type NOTYPE. ROCr's loader takes every global OBJECT for a definition.
; Source: ROCr's loader (LoadSymbol, ApplyDynamicRelocation), built and run with host memory; llc-22 with ld.lld-22.
target triple = "amdgcn-amd-amdhsa"
@outside = external addrspace(1) global i32
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
  %v = load i32, ptr addrspace(1) @outside
  store i32 %v, ptr addrspace(1) %o
  ret void
}
