; pass: import,expand,simplify,guard-indices,shape,uniformity,address,merge,combine  targets: gfx942 gfx1100
; The uniform index may wrap. Where it does not, the four loads are one; the test needs no lane mask.
; CHECK-NOT: ballot
; CHECK: icmp b1 sgt %{{.*}}, 0x7ffffffc
; CHECK-COUNT-4: load b32
; CHECK: load b128
define amdgpu_kernel void @k(ptr addrspace(4) %p, ptr addrspace(1) %out, i32 %i) {
  %j = add i32 %i, 1
  %k = add i32 %i, 2
  %l = add i32 %i, 3
  %pi = getelementptr i32, ptr addrspace(4) %p, i32 %i
  %pj = getelementptr i32, ptr addrspace(4) %p, i32 %j
  %pk = getelementptr i32, ptr addrspace(4) %p, i32 %k
  %pl = getelementptr i32, ptr addrspace(4) %p, i32 %l
  %a = load i32, ptr addrspace(4) %pi
  %b = load i32, ptr addrspace(4) %pj
  %c = load i32, ptr addrspace(4) %pk
  %d = load i32, ptr addrspace(4) %pl
  %ab = xor i32 %a, %b
  %cd = xor i32 %c, %d
  %all = xor i32 %ab, %cd
  store i32 %all, ptr addrspace(1) %out
  ret void
}
