; Each kind of instruction, with flags and attachments.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %p, i32 %n, float %f, <2 x i32> %v) {
entry:
  %slot = alloca i64, align 8, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %a = add nuw nsw i32 %n, 1
  %b = lshr exact i32 %a, 2
  %c = or disjoint i32 %b, %n
  %d = zext nneg i32 %c to i64
  %e = trunc nuw i64 %d to i16
  %g = fdiv arcp float %f, 3.000000e+00, !fpmath !1
  %h = fptrunc fast float %g to half
  %less = icmp samesign ult i32 %a, %b
  %more = fcmp nnan ogt half %h, 0xH3C00
  %s = select nsz i1 %more, float %f, float %g, !prof !10
  %w = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 poison>
  %x = insertelement <2 x i32> %w, i32 %n, i64 1
  %q = getelementptr inbounds { i32, [2 x i8] }, ptr addrspace(1) %p, i64 %d, i32 1, i16 %e
  %l = load i32, ptr addrspace(1) %q, align 4, !range !0, !tbaa !5, !alias.scope !2
  %link = load ptr, ptr addrspace(1) %p, align 8, !nonnull !11, !align !12, !dereferenceable !12
  %k = load atomic volatile i32, ptr %link syncscope("agent") acquire, align 4
  %old = atomicrmw fadd ptr %link, float %s monotonic, align 4, !noalias.addrspace !13
  %pair = cmpxchg weak ptr addrspace(1) %p, i32 %l, i32 %k acq_rel acquire, align 4
  %won = extractvalue { i32, i1 } %pair, 1
  fence syncscope("workgroup") release, !mmra !14
  %two = call { i32, i32 } asm sideeffect "v_mov_b32 $0, $2\0Av_mov_b32 $1, $3", "=&v,=v,v,1,~{vcc}"(i32 %n, i32 %l)
  %swapped = call i16 @llvm.bswap.i16(i16 %e)
  %class = call i1 @llvm.is.fpclass.f32(float %old, i32 3)
  %size = call i32 @llvm.abs.i32(i32 %n, i1 true)
  %fixed = call i32 @llvm.smul.fix.i32(i32 %n, i32 %size, i32 8)
  %root = call afn float @llvm.sqrt.f32(float %f), !fpmath !1
  %lane = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %fixed, i32 1, i32 15, i32 15, i1 false)
  br i1 %less, label %loop, label %exit, !prof !10

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %loop ], [ 7, %dead ]
  %next = add i32 %i, 1
  store <2 x i32> %x, ptr addrspace(1) %p, align 8, !noalias !2, !annotation !14
  switch i32 %next, label %loop [
    i32 3, label %loop
    i32 9, label %exit
  ]

dead:
  %never = phi i32 [ 1, %dead ]
  br i1 %won, label %dead, label %loop

exit:
  %r = phi nnan float [ %root, %entry ], [ %old, %loop ]
  %frozen = freeze float %r
  store atomic float %frozen, ptr addrspace(1) %p release, align 4
  ret void
}

declare i16 @llvm.bswap.i16(i16)
declare i32 @llvm.abs.i32(i32, i1 immarg)

!0 = !{i32 0, i32 4, i32 8, i32 64}
!1 = !{float 2.500000e+00}
!2 = !{!3}
!3 = distinct !{!3, !4, !"scope"}
!4 = distinct !{!4, !"domain"}
!5 = !{!6, !7, i64 4}
!6 = !{!"record", !8, i64 0, !7, i64 4}
!7 = !{!"int", !8, i64 0}
!8 = !{!"char", !9, i64 0}
!9 = !{!"root"}
!10 = !{!"branch_weights", i32 1, i32 2000}
!11 = !{}
!12 = !{i64 8}
!13 = !{i32 5, i32 6}
!14 = !{!"amdgpu-synchronize-as", !"local"}
