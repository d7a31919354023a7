; pass: import  targets: gfx942
; Read-only noalias arguments are invariant; an index's known bits bound the bytes; an object survives a phi.
; CHECK: load b32 {{.*}} global align=4 invariant known_range object=
; CHECK: store {{.*}} lds align=4 known_range object=[[TILE:[0-9]+]] begin=256 end=512
; CHECK: atomic b32 {{.*}} op=add lds acq_rel scope=workgroup align=4 one_address_space object=[[TILE]] base
@tile = internal addrspace(3) global [2 x [64 x i32]] poison
define amdgpu_kernel void @f(ptr addrspace(1) noalias readonly %in) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = load i32, ptr addrspace(1) %in
  %at = getelementptr [2 x [64 x i32]], ptr addrspace(3) @tile, i32 0, i32 1, i32 %lane
  store i32 %x, ptr addrspace(3) %at
  br label %loop
loop:
  %p = phi ptr addrspace(3) [ @tile, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr addrspace(3) %p, i32 1 syncscope("workgroup-one-as") acq_rel
  %next = getelementptr i32, ptr addrspace(3) %p, i32 1
  %again = icmp ne i32 %old, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}
