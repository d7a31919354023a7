; Rule: on gfx942 and gfx950 an accumulator is forwarded only between MFMAs of one opcode. Different opcodes need the
;       distance of a partial overlap.
; Source: llvm/llvm-project#218363, with this pair of opcodes.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <8 x half>, ptr addrspace(1) %p, i32 %t
  %a = load <8 x half>, ptr addrspace(1) %q
  %tail = shufflevector <8 x half> %a, <8 x half> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %c = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %tail, <4 x half> %tail, <4 x float> %c, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr addrspace(1) %q
  ret void
}
