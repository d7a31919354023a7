; pass: import,expand,simplify,shape,uniformity,combine,select  targets: gfx942 gfx1100
target triple = "amdgcn-amd-amdhsa"

; One instruction takes each byte, scales it and adds the base.
; CHECK-LABEL: @three_bytes
; CHECK-NOT: v_bfe_u32
; CHECK-COUNT-3: v_dot4_u32_u8
define <3 x i32> @three_bytes(i32 %x, i32 %base) {
  %first = and i32 %x, 255
  %shifted = lshr i32 %x, 8
  %second = and i32 %shifted, 255
  %last = lshr i32 %x, 24
  %a = shl i32 %first, 2
  %b = mul i32 %second, 12
  %c = shl i32 %last, 7
  %p = add i32 %base, %a
  %q = add i32 %base, %b
  %r = add i32 %base, %c
  %one = insertelement <3 x i32> poison, i32 %p, i32 0
  %two = insertelement <3 x i32> %one, i32 %q, i32 1
  %all = insertelement <3 x i32> %two, i32 %r, i32 2
  ret <3 x i32> %all
}

; Nothing could fill the wait for a lone one.
; CHECK-LABEL: @one_byte
; CHECK-NOT: v_dot4_u32_u8
; CHECK: v_lshl_add_u32
define i32 @one_byte(i32 %x, i32 %base) {
  %last = lshr i32 %x, 24
  %scaled = shl i32 %last, 2
  %r = add i32 %base, %scaled
  ret i32 %r
}
