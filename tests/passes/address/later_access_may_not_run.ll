; pass: address  targets: gfx942
; The call may not return, so the lower address that is read after it is no base for the load before it.
; CHECK: load b32
; CHECK-NOT: offset=
; CHECK: call
target triple = "amdgcn-amd-amdhsa"
define i32 @f(ptr %p, ptr %check) {
  %q = getelementptr i8, ptr %p, i64 4
  %x = load i32, ptr %q
  call void %check()
  %y = load i32, ptr %p
  %r = add i32 %x, %y
  ret i32 %r
}
