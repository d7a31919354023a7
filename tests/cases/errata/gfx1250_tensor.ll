; Rule: between two tensor transfers there must be an s_wait_tensorcnt of at most 10.
; Source: fixTDM in LLVM after 22 (feature NeedsTDMDrain).
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(<4 x i32> %g0, <8 x i32> %g1) {
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %g0, <8 x i32> %g1, i32 0)
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %g0, <8 x i32> %g1, i32 0)
  ret void
}
