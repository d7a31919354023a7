; pass: inline  targets: gfx942
; CHECK-LABEL: kernel @k
; CHECK:       call b32 @marked
; CHECK:       call b32 @recursive
; CHECK:       call b32 @flushing
; CHECK:       call b32 @dynamic_stack
; CHECK-NOT:   call
define internal float @marked(float %x) noinline {
  ret float %x
}
define internal float @recursive(float %x) alwaysinline {
  %r = call float @recursive(float %x)
  ret float %r
}
define internal float @flushing(float %x) alwaysinline "denormal-fp-math-f32"="preserve-sign" {
  %r = fmul float %x, %x
  ret float %r
}
define internal float @dynamic_stack(float %x) alwaysinline {
  %count = fptoui float %x to i32
  %p = alloca float, i32 %count, addrspace(5)
  %r = load volatile float, ptr addrspace(5) %p
  ret float %r
}
define internal float @any_mode(float %x) "denormal-fp-math"="dynamic" {
  %r = fmul float %x, %x
  ret float %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %a = call float @marked(float %x)
  %b = call float @recursive(float %a)
  %c = call float @flushing(float %b)
  %d = call float @dynamic_stack(float %c)
  %e = call float @any_mode(float %d)
  store float %e, ptr addrspace(1) %out
  ret void
}
