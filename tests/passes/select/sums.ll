; pass: import,expand,simplify,shape,uniformity,combine,select  targets: gfx942
target triple = "amdgcn-amd-amdhsa"

; Five terms take two instructions, however the tree is shaped.
; CHECK-LABEL: @five_terms
; CHECK-NOT: v_add_u32
; CHECK-COUNT-2: v_add3_u32
; CHECK-NOT: v_add
define i32 @five_terms(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) {
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %abcd = add i32 %ab, %cd
  %r = add i32 %abcd, %e
  ret i32 %r
}

; Two majorities with two inputs in common share their difference.
; CHECK-LABEL: @majorities
; CHECK: v_xor_b32
; CHECK-NEXT: v_bfi_b32
; CHECK-NEXT: v_bfi_b32
define <2 x i32> @majorities(i32 %a, i32 %b, i32 %c, i32 %d) {
  %ab = and i32 %a, %b
  %a_or_b = or i32 %a, %b
  %with_c = and i32 %a_or_b, %c
  %first = or i32 %ab, %with_c
  %cd = and i32 %c, %d
  %c_or_d = or i32 %c, %d
  %with_b = and i32 %c_or_d, %b
  %second = or i32 %cd, %with_b
  %low = insertelement <2 x i32> poison, i32 %first, i32 0
  %r = insertelement <2 x i32> %low, i32 %second, i32 1
  ret <2 x i32> %r
}
