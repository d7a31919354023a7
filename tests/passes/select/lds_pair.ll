; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942
; Two reads from one base become one instruction that keeps both memory operands.
target triple = "amdgcn-amd-amdhsa"

; CHECK: ds_read2st64_b32 {{.*}}{lds load{{.*}}{lds load
; CHECK-NOT: ds_read
define i32 @pair(ptr addrspace(3) %a) {
  %b = getelementptr inbounds nuw i32, ptr addrspace(3) %a, i32 1024
  %x = load i32, ptr addrspace(3) %a
  %y = load i32, ptr addrspace(3) %b
  %r = add i32 %x, %y
  ret i32 %r
}
