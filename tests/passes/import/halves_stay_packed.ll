; pass: import  targets: gfx942
; Two halves go round a loop in one dword.
; CHECK: phi b32
; CHECK-NOT: phi
; CHECK: pk_fadd b32
define <2 x half> @f(<2 x half> %x, i1 %again) {
entry:
  br label %loop
loop:
  %sum = phi <2 x half> [ %x, %entry ], [ %next, %loop ]
  %next = fadd <2 x half> %sum, %x
  br i1 %again, label %loop, label %done
done:
  ret <2 x half> %next
}
