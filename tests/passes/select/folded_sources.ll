; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942
; Negation, a register's upper half and a DPP move all become part of the instruction that reads them.
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @modifiers
; CHECK-NOT: v_xor_b32
; CHECK: v_max_f32{{.*}}.neg
define float @modifiers(float %a, float %b) {
  %negated = fneg float %a
  %r = call float @llvm.maxnum.f32(float %negated, float %b)
  ret float %r
}

; CHECK-LABEL: @upper_half
; CHECK-NOT: v_lshrrev_b32
; CHECK: v_cvt_f32_f16.sdwa
define float @upper_half(<2 x half> %pair) {
  %high = extractelement <2 x half> %pair, i32 1
  %r = fpext half %high to float
  ret float %r
}

; CHECK-LABEL: @neighbour
; CHECK-NOT: v_mov_b32
; CHECK: v_add_f32.dpp
define float @neighbour(float %x) {
  %other = call float @llvm.amdgcn.update.dpp.f32(float poison, float %x, i32 177, i32 15, i32 15, i1 true)
  %r = fadd float %x, %other
  ret float %r
}
