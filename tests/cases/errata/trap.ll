; Rule: gfx1100 to gfx1102 may treat s_trap 2 as a nop. The code must also signal the queue's doorbell and halt.
; Source: LLVM feature priv-enabled-trap2-nop-bug; llc-22 does so.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %c) {
  %z = icmp eq i32 %c, 0
  br i1 %z, label %bad, label %ok
bad:
  call void @llvm.trap()
  unreachable
ok:
  store i32 1, ptr addrspace(1) %p
  ret void
}
