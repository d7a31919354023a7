; pass: helper-lanes  targets: gfx1100
; The last need of helper lanes is the last instruction before a branch.
; CHECK: intrinsic {{.*}}wqm
; CHECK: branch
; CHECK: branch
define amdgpu_ps float @f(float %x, i32 %n) {
entry:
  %goes_on = icmp ne i32 %n, 0
  %y = call float @llvm.amdgcn.wqm.f32(float %x)
  br i1 %goes_on, label %exit, label %kills
kills:
  call void @llvm.amdgcn.kill(i1 false)
  br label %exit
exit:
  ret float %y
}
