; Rule: where XNACK may be on, a scalar load of several dwords must not overwrite its own address: half of it may
;       arrive before a replay.
; Source: the CDNA3 manual, section 8.2.1.1 (only a lone load of one dword may); llvm/llvm-project#96163, which exempts
;         naturally aligned loads. llc-22 uses other registers here.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(4) %head, ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(4) [ %head, %entry ], [ %q, %loop ]
  %q = load ptr addrspace(4), ptr addrspace(4) %p, align 4
  %more = icmp ne ptr addrspace(4) %q, null
  br i1 %more, label %loop, label %end
end:
  store i32 1, ptr addrspace(1) %out
  ret void
}
