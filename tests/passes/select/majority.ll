; pass: import,expand,simplify,shape,uniformity,combine,select  targets: gfx942
target triple = "amdgcn-amd-amdhsa"

; A majority is an insert under the difference of two inputs.
; CHECK: v_xor_b32
; CHECK-NEXT: v_bfi_b32
; CHECK-NOT: v_and
define i32 @majority(i32 %a, i32 %b, i32 %c) {
  %both = and i32 %a, %b
  %either = or i32 %b, %a
  %third = and i32 %either, %c
  %r = or i32 %both, %third
  ret i32 %r
}
