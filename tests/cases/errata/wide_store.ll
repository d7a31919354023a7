; Rule: on gfx942 and gfx950, a buffer store of 3 or 4 dwords needs one wait state before its data is overwritten,
;       even if its scalar offset is an SGPR.
; Source: llvm/llvm-project#197267 (merged; wrong data stored on a gfx950). llc-22 lacks the rule, but orders
;         this input differently.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(8) %r, i32 %step, i32 %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %o = shl i32 %t, 4
  %v0 = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %r, i32 %o, i32 0, i32 0)
  br label %loop
loop:
  %v = phi <4 x float> [ %v0, %entry ], [ %w, %loop ]
  %so = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %v, ptr addrspace(8) %r, i32 %o, i32 %so, i32 0)
  %w = fmul <4 x float> %v, %v
  %next = add i32 %so, %step
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
