; pass: import  targets: gfx950
; The intrinsic keeps its object and its alias scopes, so that it need not wait for unrelated transfers.
; CHECK: transposing_load b64 ds.read.tr16.b64 0 lds known_range object={{[0-9]+}} end=8 noalias=0x1
@tile = internal addrspace(3) global [256 x i32] poison
define amdgpu_kernel void @f() {
  %x = call <4 x half> @llvm.amdgcn.ds.read.tr16.b64.v4f16(ptr addrspace(3) @tile), !noalias !0
  ret void
}
!0 = !{!1}
!1 = !{!"copies", !2}
!2 = !{!"domain"}
