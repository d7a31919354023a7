; Rule: on gfx1250 a WMMA still reads its accumulator while later vector instructions run, as it does its factors.
; Source: llvm/llvm-project#222932 (wrong results with this opcode).
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <16 x bfloat>, ptr addrspace(1) %p, i32 %t
  %a = load <16 x bfloat>, ptr addrspace(1) %q
  %qc = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %t
  %c0 = load <8 x float>, ptr addrspace(1) %qc
  br label %loop
loop:
  %c = phi <8 x float> [ %c0, %entry ], [ %e, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %d = call <8 x bfloat> @llvm.amdgcn.wmma.bf16f32.16x16x32.bf16.v8bf16.v16bf16.v8f32(i1 false, <16 x bfloat> %a, i1 false, <16 x bfloat> %a, i16 0, <8 x float> %c, i1 false, i1 false)
  %e = fmul <8 x float> %c, splat (float 2.0)
  %row = getelementptr <8 x float>, ptr addrspace(1) %qc, i32 %i
  store <8 x bfloat> %d, ptr addrspace(1) %row
  %next = add i32 %i, 32
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
