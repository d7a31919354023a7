; pass: import  targets: gfx942
; LLVM returns a shader's integers in SGPRs.
; ERROR: a shader may only return floats
define amdgpu_ps i32 @f(i32 inreg %x) {
  ret i32 %x
}
