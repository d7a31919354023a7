; Linkages, comdats, named types, constants and attributes.
source_filename = "globals"
target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, float }
%twin = type { i32, float }
%outer = type <{ i8, %pair, [2 x i16] }>
%hidden = type opaque

$shared = comdat any
$table = comdat any

@0 = private unnamed_addr addrspace(4) constant [3 x i8] c"ab\00", align 1
@1 = internal addrspace(1) global %pair { i32 1, float 2.500000e+00 }, align 4
@table = linkonce_odr hidden addrspace(1) global [2 x ptr addrspace(1)] [ptr addrspace(1) @1, ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @1, i64 4)], comdat, align 8
@halves = protected addrspace(1) externally_initialized global <2 x half> splat (half 0xH3C00)
@outside = external addrspace(1) global %hidden
@tile = internal addrspace(3) global [4 x %outer] poison, align 16
@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @halves to ptr)], section "llvm.metadata"
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @hook, ptr null }]

declare extern_weak void @absent(i32 signext, ...)

define internal void @hook() #1 {
  ret void
}

define linkonce_odr hidden noundef range(i32 0, 9) i32 @shared(i32 noundef returned %x, ptr addrspace(5) byval(%pair) align 4 %p) local_unnamed_addr #0 comdat align 4 {
  ret i32 %x
}

define internal fastcc void @fill(ptr addrspace(5) dead_on_unwind noalias writable writeonly sret(%twin) captures(none) initializes((0, 4)) %out, float nofpclass(nan inf) %f, i8 zeroext %b) unnamed_addr #2 {
  store float %f, ptr addrspace(5) %out, align 4
  ret void
}

define protected amdgpu_kernel void @kernel(ptr addrspace(1) noalias nonnull readonly align 8 dereferenceable(8) %in, ptr addrspace(4) byref(%pair) %0, i32 inreg %n) #3 !reqd_work_group_size !2 {
  %slot = alloca %twin, align 4, addrspace(5)
  %value = load %pair, ptr addrspace(1) %in, align 4
  store %pair %value, ptr addrspace(5) %slot, align 4
  %r = tail call noundef i32 @shared(i32 noundef %n, ptr addrspace(5) byval(%pair) align 4 %slot) #4
  call fastcc void @fill(ptr addrspace(5) writable sret(%twin) %slot, float 1.000000e+00, i8 zeroext 1)
  call void (i32, ...) @absent(i32 signext %r, double 1.000000e+00)
  %field = getelementptr inbounds nuw [4 x %outer], ptr addrspace(3) @tile, i32 0, i32 %r, i32 1, i32 1
  store i32 %r, ptr addrspace(3) %field, align 1
  ret void
}

attributes #0 = { alwaysinline mustprogress nofree nounwind speculatable willreturn memory(none) }
attributes #1 = { noinline optnone "frame-pointer"="all" }
attributes #2 = { optsize memory(read, argmem: write, inaccessiblemem: none) "no-nans-fp-math"="true" }
attributes #3 = { convergent "amdgpu-flat-work-group-size"="1,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #4 = { convergent nounwind }

!llvm.module.flags = !{!0, !3}
!llvm.ident = !{!1}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{!"a front end"}
!2 = !{i32 64, i32 1, i32 1}
!3 = !{i32 8, !"PIC Level", i32 2}
