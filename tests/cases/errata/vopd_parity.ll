; Rule: on gfx11, the two halves of a dual instruction must not read different VGPRs of equal parity as src0, or as src1.
;       Otherwise one of the reads may not wait for the instruction that makes its value.
; Source: llvm/llvm-project#220348 (merged, September 2026), feature vopd-interlock-hazard.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <8 x float>, ptr addrspace(1) %p, i32 %t
  %v = load <8 x float>, ptr addrspace(1) %q
  %a = fmul <8 x float> %v, %v
  %x = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %y = shufflevector <8 x float> %a, <8 x float> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %s = fsub <4 x float> %x, %y
  store <4 x float> %s, ptr addrspace(1) %q
  ret void
}
