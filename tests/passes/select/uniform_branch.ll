; pass: import,expand,simplify,shape,uniformity,address,select  targets: gfx942 gfx1201
; A uniform comparison is made once, straight into scc, with no mask.
target triple = "amdgcn-amd-amdhsa"

; CHECK-NOT: s_cselect
; CHECK: s_cmp_
; CHECK-NOT: s_c
; CHECK: branch_scc
define amdgpu_kernel void @branch(ptr addrspace(1) %out, i32 %n) {
  %small = icmp slt i32 %n, 100
  store volatile i32 %n, ptr addrspace(1) %out
  br i1 %small, label %then, label %end
then:
  store volatile i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
