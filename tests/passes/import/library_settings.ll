; pass: import  targets: gfx942
; A constant such as the device library's chip number is known without a load.
; CHECK: ret 9402
@version = linkonce_odr addrspace(4) constant i32 9402
define i32 @f() {
  %x = load i32, ptr addrspacecast (ptr addrspace(4) @version to ptr)
  ret i32 %x
}
