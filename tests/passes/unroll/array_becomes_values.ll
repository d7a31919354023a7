; pass: promote,unroll  targets: gfx942
; CHECK-LABEL: kernel @k
; CHECK-NOT:   {{scratch|branch|select}}
; CHECK:       ret
; CHECK-LABEL: kernel @kept
; CHECK:       unroll=never
; CHECK:       branch
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %counter = alloca i32, addrspace(5)
  %table = alloca [40 x i32], addrspace(5)
  store i32 0, ptr addrspace(5) %counter
  br label %test
test:
  %i = load i32, ptr addrspace(5) %counter
  %more = icmp slt i32 %i, 40
  br i1 %more, label %fill, label %done
fill:
  %at = getelementptr i32, ptr addrspace(5) %table, i32 %i
  %term = mul i32 %i, %x
  store i32 %term, ptr addrspace(5) %at
  %next = add i32 %i, 1
  store i32 %next, ptr addrspace(5) %counter
  br label %test
done:
  %last = getelementptr i32, ptr addrspace(5) %table, i32 39
  %r = load i32, ptr addrspace(5) %last
  store i32 %r, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @kept(ptr addrspace(1) %out) {
entry:
  %counter = alloca i32, addrspace(5)
  store i32 0, ptr addrspace(5) %counter
  br label %loop
loop:
  %i = load i32, ptr addrspace(5) %counter
  store volatile i32 %i, ptr addrspace(1) %out
  %next = add i32 %i, 1
  store i32 %next, ptr addrspace(5) %counter
  %more = icmp slt i32 %next, 2
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
