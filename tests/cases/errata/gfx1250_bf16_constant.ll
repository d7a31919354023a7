; Rule: an inline constant for a bf16 source is an f32 pattern, so it needs VOP3 with op_sel; VOP1 cannot take one.
; Source: the CDNA5 manual, sections 4.1 and 7.2.2.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
  %a = call bfloat @llvm.amdgcn.tanh.bf16(bfloat 1.0)
  store bfloat %a, ptr addrspace(1) %o
  ret void
}
