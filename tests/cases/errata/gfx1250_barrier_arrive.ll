; Rule: ds_atomic_async_barrier_arrive_b64 needs a wait for vm_vsrc on each side.
; Source: LLVM's hazard pass; llc-22 adds both.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(3) %b) {
  call void @llvm.amdgcn.ds.atomic.async.barrier.arrive.b64(ptr addrspace(3) %b)
  ret void
}
