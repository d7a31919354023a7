; Debug information, with records of variables.
target triple = "amdgcn-amd-amdhsa"

@g = addrspace(4) constant i32 2, align 4, !dbg !0

define amdgpu_kernel void @kernel(ptr addrspace(1) %0) !dbg !15 {
    #dbg_value(ptr addrspace(1) %0, !18, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !19)
  %2 = load i32, ptr addrspace(1) %0, align 4, !dbg !19
    #dbg_value(!DIArgList(i32 %2, i32 %3), !18, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !19)
  %3 = shl nsw i32 %2, 1, !dbg !21
  store i32 %3, ptr addrspace(1) %0, align 4, !dbg !22
  ret void, !dbg !19
}

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!14}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "g", scope: !2, file: !3, line: 3, type: !10, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, globals: !{!0}, nameTableKind: None)
!3 = !DIFile(filename: "k.cl", directory: ".", checksumkind: CSK_MD5, checksum: "d4cb8c6259414dbb20bc8173157fda63")
!4 = !DINamespace(name: "inner", scope: null)
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, scope: !4, file: !3, line: 1, baseType: !10, size: 32, elements: !{!13})
!6 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !3, line: 1, size: 96, elements: !7)
!7 = !{!8, !11}
!8 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !6, file: !3, line: 1, baseType: !9, size: 64)
!9 = !DICompositeType(tag: DW_TAG_array_type, baseType: !10, size: 64, elements: !{!12})
!10 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "e", scope: !6, baseType: !5, size: 32, offset: 64)
!12 = !DISubrange(count: 2)
!13 = !DIEnumerator(name: "low", value: -1)
!14 = !{i32 2, !"Debug Info Version", i32 3}
!15 = distinct !DISubprogram(name: "kernel", scope: !3, file: !3, line: 4, type: !16, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, keyInstructions: true)
!16 = !DISubroutineType(types: !{null, !17})
!17 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !6, size: 64)
!18 = !DILocalVariable(name: "p", arg: 1, scope: !15, file: !3, line: 4, type: !17)
!19 = !DILocation(line: 4, scope: !15)
!20 = distinct !DILexicalBlock(scope: !15, file: !3, line: 2, column: 27)
!21 = !DILocation(line: 2, column: 49, scope: !20, inlinedAt: !19)
!22 = !DILocation(line: 5, column: 3, scope: !20, atomGroup: 1, atomRank: 1)
