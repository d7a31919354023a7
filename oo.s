	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 5
	.text
	.file	1 "/tmp/tmpr10_woh5/tl" "ctl2hnkrclfzrbmws4hors5qiss4dnpjhv2xswgn6geqzfru7uxc.py"

	.p2align	8
	.globl	triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1
	.type	triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1,@function
	.size	triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1, 14388
triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1:
.Lfunc_begin0:
	.loc	1 0 0
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx4 s[4:7], s[0:1], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	s_load_dwordx2 s[10:11], s[0:1], 0x80
	.loc	1 21 23
	v_lshl_add_u32 v26, s8, 8, v0
	.loc	1 22 21
	s_movk_i32 s12, 0x1c20
	v_cmp_lt_i32_e64 s[8:9], v26, s12
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v1, 0
	.loc	1 26 35
	s_and_saveexec_b64 s[0:1], s[8:9]
.LBB0_1:
	.loc	1 26 30
	v_ashrrev_i32_e32 v27, 31, v26
	v_lshl_add_u64 v[4:5], s[2:3], 0, v[26:27]
	.loc	1 26 35
	global_load_ubyte v2, v[4:5], off
	.loc	1 27 30
	v_lshl_add_u64 v[6:7], v[26:27], 2, s[4:5]
	.loc	1 27 35
	global_load_dword v1, v[6:7], off
.LBB0_2:
	s_mov_b64 exec, s[0:1]
	.loc	1 29 18
	s_waitcnt vmcnt(1)
	v_bfe_i32 v3, v2, 0, 8
	.loc	1 30 18
	v_cmp_gt_i32_e32 vcc, 0, v3
	.loc	1 29 18
	v_add_u32_e32 v2, 9, v3
	.loc	1 32 52
	v_cmp_ge_i32_e64 s[2:3], v26, s12
	.loc	1 31 32
	v_cndmask_b32_e32 v27, v3, v2, vcc
	.loc	1 32 28
	v_cmp_ge_i32_e64 s[0:1], v27, 0
	.loc	1 32 44
	v_cmp_gt_i32_e32 vcc, 9, v27
	.loc	1 32 37
	s_and_b64 s[12:13], s[0:1], vcc
	.loc	1 32 50
	s_or_b64 s[14:15], s[12:13], s[2:3]
	.loc	1 32 60
	s_andn1_saveexec_b64 s[4:5], s[14:15]
	s_cbranch_execz .LBB0_151
.LBB0_3:
	v_mbcnt_lo_u32_b32 v2, -1, 0
	v_mbcnt_hi_u32_b32 v34, -1, v2
	v_mov_b32_e32 v12, v34
	;;#ASMSTART
	;;#ASMEND
	v_mov_b64_e32 v[4:5], 0
	v_readfirstlane_b32 s0, v12
	s_nop 1
	v_cmp_eq_u32_e64 s[12:13], v12, s0
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_8
.LBB0_4:
	v_mov_b32_e32 v8, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[16:17], v8, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[2:3], v8, s[10:11] offset:40
	global_load_dwordx2 v[6:7], v8, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v4, v16, v2
	v_and_b32_e32 v5, v17, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[14:15], v4, 24, v[6:7]
	v_mul_lo_u32 v2, v5, 24
	v_add_u32_e32 v11, v2, v11
	global_load_dwordx2 v[14:15], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v8, v[14:17], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[4:5], v[16:17]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_8
.LBB0_5:
	s_mov_b64 s[14:15], exec
.LBB0_6:
	s_sleep 1
	global_load_dwordx2 v[2:3], v8, s[10:11] offset:40
	global_load_dwordx2 v[6:7], v8, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v9, v4, v2
	v_and_b32_e32 v13, v5, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[16:17], v9, 24, v[6:7]
	v_mul_lo_u32 v2, v13, 24
	v_add_u32_e32 v11, v2, v11
	global_load_dwordx2 v[2:3], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v8, v[2:5], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[6:7], v[4:5]
	v_mov_b64_e32 v[4:5], v[6:7]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_6
.LBB0_7:
	s_mov_b64 exec, s[14:15]
	v_mov_b64_e32 v[4:5], v[6:7]
.LBB0_8:
	s_mov_b64 exec, s[0:1]
	v_mov_b32_e32 v29, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[2:3], v29, s[10:11] offset:40
	global_load_dwordx4 v[6:9], v29, s[10:11]
	v_readfirstlane_b32 s14, v4
	v_readfirstlane_b32 s15, v5
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v4, s14, v2
	v_and_b32_e32 v5, s15, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[16:17], v4, 24, v[6:7]
	v_mul_lo_u32 v2, v5, 24
	v_add_u32_e32 v11, v2, v11
	v_lshlrev_b64 v[14:15], 12, v[4:5]
	v_lshl_add_u64 v[2:3], v[8:9], 0, v[14:15]
	s_and_saveexec_b64 s[16:17], s[12:13]
.LBB0_9:
	v_mov_b64_e32 v[14:15], s[0:1]
	v_mov_b32_e32 v16, 2
	v_mov_b32_e32 v17, 1
	global_store_dwordx4 v[10:11], v[14:17], off offset:8
.LBB0_10:
	s_mov_b64 exec, s[16:17]
	v_mad_u64_u32 v[8:9], s[0:1], v12, 64, v[2:3]
	v_mov_b64_e32 v[14:15], 33
	v_mov_b64_e32 v[16:17], 1
	global_store_dwordx4 v[8:9], v[14:17], off
	v_mov_b64_e32 v[2:3], 0
	v_mov_b64_e32 v[4:5], 0
	global_store_dwordx4 v[8:9], v[2:5], off offset:16
	global_store_dwordx4 v[8:9], v[2:5], off offset:32
	global_store_dwordx4 v[8:9], v[2:5], off offset:48
	s_and_saveexec_b64 s[16:17], s[12:13]
	s_cbranch_execz .LBB0_15
.LBB0_11:
	global_load_dwordx2 v[20:21], v29, s[10:11] offset:40
	global_load_dwordx2 v[18:19], v29, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s14, v20
	v_and_b32_e32 v3, s15, v21
	v_mad_u64_u32 v[12:13], s[0:1], v2, 24, v[6:7]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v13, v4, v13
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[12:13], v[18:19], off
	v_mov_b64_e32 v[16:17], s[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v29, v[16:19], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[18:19]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_13
.LBB0_12:
	s_sleep 1
	global_store_dwordx2 v[12:13], v[4:5], off
	v_mov_b64_e32 v[2:3], s[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v29, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[4:5]
	v_mov_b64_e32 v[4:5], v[6:7]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_12
.LBB0_13:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[6:7], v29, s[10:11] offset:16
	v_mov_b64_e32 v[2:3], 1
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[6:7], v[2:3], off offset:8 sc1
	global_load_dwordx2 v[14:15], v[6:7], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[14:15]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_15
.LBB0_14:
	global_load_dword v28, v[6:7], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v28
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[14:15], v[28:29], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_15:
	s_mov_b64 exec, s[16:17]
.LBB0_16:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_18
.LBB0_17:
	global_load_dword v2, v[10:11], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_18:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_20
.LBB0_19:
	s_sleep 1
	s_branch .LBB0_16
.LBB0_20:
	global_load_dwordx2 v[2:3], v[8:9], off
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_23
.LBB0_21:
	global_load_dwordx2 v[6:7], v29, s[10:11] offset:40
	global_load_dwordx2 v[12:13], v29, s[10:11]
	global_load_dwordx2 v[14:15], v29, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[8:9], v[6:7], 0, 1
	v_lshl_add_u64 v[10:11], v[8:9], 0, s[14:15]
	v_cmp_eq_u64_e32 vcc, 0, v[10:11]
	s_nop 1
	v_cndmask_b32_e32 v4, v10, v8, vcc
	v_cndmask_b32_e32 v5, v11, v9, vcc
	v_and_b32_e32 v10, v6, v4
	v_and_b32_e32 v11, v7, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[8:9], s[12:13], v10, 24, v[12:13]
	v_mul_lo_u32 v6, v11, 24
	v_add_u32_e32 v9, v6, v9
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[14:15], off
	v_mov_b64_e32 v[6:7], v[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[14:15]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_23
.LBB0_22:
	s_sleep 1
	global_store_dwordx2 v[8:9], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[10:11], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[10:11], v[6:7]
	v_mov_b64_e32 v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_22
.LBB0_23:
	s_mov_b64 exec, s[0:1]
	s_getpc_b64 s[12:13]
	s_add_u32 s12, s12, printfFormat_0@rel32@lo+4
	s_addc_u32 s13, s13, printfFormat_0@rel32@hi+12
	s_waitcnt vmcnt(0)
	v_or_b32_e32 v12, 2, v2
	s_cmp_eq_u64 s[12:13], 0
	s_cbranch_scc0 .LBB0_45
.LBB0_24:
	;;#ASMSTART
	;;#ASMEND
	v_readfirstlane_b32 s0, v34
	v_mov_b64_e32 v[6:7], 0
	s_nop 0
	v_cmp_eq_u32_e64 s[12:13], v34, s0
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_29
.LBB0_25:
	global_load_dwordx2 v[10:11], v29, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[4:5], v29, s[10:11] offset:40
	global_load_dwordx2 v[8:9], v29, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, v10, v4
	v_and_b32_e32 v6, v11, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[14:15], s[14:15], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v6, 24
	v_add_u32_e32 v15, v4, v15
	global_load_dwordx2 v[8:9], v[14:15], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v29, v[8:11], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_29
.LBB0_26:
	s_mov_b64 s[14:15], exec
.LBB0_27:
	s_sleep 1
	global_load_dwordx2 v[4:5], v29, s[10:11] offset:40
	global_load_dwordx2 v[8:9], v29, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, v6, v4
	v_and_b32_e32 v13, v7, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[16:17], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v13, 24
	v_add_u32_e32 v11, v4, v11
	global_load_dwordx2 v[4:5], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[8:9], v[6:7]
	v_mov_b64_e32 v[6:7], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_27
.LBB0_28:
	s_mov_b64 exec, s[14:15]
	v_mov_b64_e32 v[6:7], v[8:9]
.LBB0_29:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[4:5], v29, s[10:11] offset:40
	global_load_dwordx4 v[8:11], v29, s[10:11]
	v_readfirstlane_b32 s14, v6
	v_readfirstlane_b32 s15, v7
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v14, s14, v4
	v_and_b32_e32 v15, s15, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[6:7], s[16:17], v14, 24, v[8:9]
	v_mul_lo_u32 v2, v15, 24
	v_add_u32_e32 v7, v2, v7
	v_lshlrev_b64 v[16:17], 12, v[14:15]
	v_lshl_add_u64 v[4:5], v[10:11], 0, v[16:17]
	s_and_saveexec_b64 s[16:17], s[12:13]
.LBB0_30:
	v_mov_b64_e32 v[14:15], s[0:1]
	v_mov_b32_e32 v16, 2
	v_mov_b32_e32 v17, 1
	global_store_dwordx4 v[6:7], v[14:17], off offset:8
.LBB0_31:
	s_mov_b64 exec, s[16:17]
	s_nop 0
	v_mad_u64_u32 v[14:15], s[0:1], v34, 64, v[4:5]
	s_movk_i32 s16, 0xff1f
	v_and_or_b32 v2, v12, s16, 32
	v_mov_b64_e32 v[4:5], 0
	global_store_dwordx4 v[14:15], v[2:5], off
	v_mov_b64_e32 v[10:11], 0
	v_mov_b64_e32 v[12:13], 0
	global_store_dwordx4 v[14:15], v[10:13], off offset:16
	global_store_dwordx4 v[14:15], v[10:13], off offset:32
	global_store_dwordx4 v[14:15], v[10:13], off offset:48
	s_and_saveexec_b64 s[16:17], s[12:13]
	s_cbranch_execz .LBB0_36
.LBB0_32:
	global_load_dwordx2 v[16:17], v29, s[10:11] offset:40
	global_load_dwordx2 v[14:15], v29, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s14, v16
	v_and_b32_e32 v3, s15, v17
	v_mad_u64_u32 v[10:11], s[0:1], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v11, v4, v11
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[10:11], v[14:15], off
	v_mov_b64_e32 v[12:13], s[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v29, v[12:15], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[14:15]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_34
.LBB0_33:
	s_sleep 1
	global_store_dwordx2 v[10:11], v[4:5], off
	v_mov_b64_e32 v[2:3], s[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v29, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[4:5]
	v_mov_b64_e32 v[4:5], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_33
.LBB0_34:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[8:9], v29, s[10:11] offset:16
	v_mov_b64_e32 v[2:3], 1
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[8:9], v[2:3], off offset:8 sc1
	global_load_dwordx2 v[12:13], v[8:9], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[12:13]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_36
.LBB0_35:
	global_load_dword v28, v[8:9], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v28
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[12:13], v[28:29], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_36:
	s_mov_b64 exec, s[16:17]
.LBB0_37:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_39
.LBB0_38:
	global_load_dword v2, v[6:7], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_39:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_41
.LBB0_40:
	s_sleep 1
	s_branch .LBB0_37
.LBB0_41:
	s_and_saveexec_b64 s[0:1], s[12:13]
	s_cbranch_execz .LBB0_44
.LBB0_42:
	global_load_dwordx2 v[8:9], v29, s[10:11] offset:40
	global_load_dwordx2 v[10:11], v29, s[10:11]
	global_load_dwordx2 v[12:13], v29, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[2:3], v[8:9], 0, 1
	v_lshl_add_u64 v[6:7], v[2:3], 0, s[14:15]
	v_cmp_eq_u64_e32 vcc, 0, v[6:7]
	s_nop 1
	v_cndmask_b32_e32 v4, v6, v2, vcc
	v_cndmask_b32_e32 v5, v7, v3, vcc
	v_and_b32_e32 v6, v8, v4
	v_and_b32_e32 v7, v9, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[2:3], s[12:13], v6, 24, v[10:11]
	v_mul_lo_u32 v8, v7, 24
	v_add_u32_e32 v3, v8, v3
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[2:3], v[12:13], off
	v_mov_b64_e32 v[6:7], v[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[12:13]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_44
.LBB0_43:
	s_sleep 1
	global_store_dwordx2 v[2:3], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[6:7]
	v_mov_b64_e32 v[6:7], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_43
.LBB0_44:
	s_mov_b64 exec, s[0:1]
	s_branch .LBB0_150
.LBB0_45:
	v_and_b32_e32 v2, -3, v12
	v_mov_b64_e32 v[30:31], 1
	s_movk_i32 s14, 0x9c
	s_mov_b32 s15, 0
.LBB0_46:
	v_cmp_gt_u64_e64 vcc, s[14:15], 56
	s_waitcnt vmcnt(0)
	v_or_b32_e32 v4, 2, v2
	v_cmp_lt_u64_e64 s[0:1], s[14:15], 56
	v_cndmask_b32_e32 v35, v4, v2, vcc
	s_and_b64 s[18:19], s[0:1], exec
	s_cselect_b64 s[16:17], s[14:15], 56
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_48
.LBB0_47:
	global_load_dwordx2 v[4:5], v29, s[12:13]
	s_add_i32 s18, s16, -8
	s_add_u32 s0, s12, 8
	s_addc_u32 s1, s13, 0
	s_branch .LBB0_58
.LBB0_48:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_50
.LBB0_49:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b64 s[0:1], s[12:13]
	s_mov_b32 s18, 0
	s_branch .LBB0_58
.LBB0_50:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_53
.LBB0_51:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b32 s0, 0
.LBB0_52:
	v_mov_b32_e32 v2, s0
	global_load_dwordx2 v[6:7], v2, s[12:13]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s18, s0, 1
	s_lshl_b32 s19, s18, 3
	s_add_i32 s20, s0, 2
	s_lshl_b32 s18, s20, 3
	s_add_i32 s21, s0, 3
	s_lshl_b32 s20, s21, 3
	s_add_i32 s22, s0, 4
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s0, 5
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s0, 6
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s0, 7
	s_lshl_b32 s24, s25, 3
	s_add_i32 s0, s0, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v6
	v_lshl_or_b32 v8, v2, s1, v4
	v_bfe_u32 v9, v6, 8, 8
	v_lshl_or_b32 v2, v9, s19, v8
	v_bfe_u32 v4, v6, 16, 8
	v_lshl_or_b32 v8, v4, s18, v2
	v_lshrrev_b32_e32 v9, 24, v6
	v_lshl_or_b32 v4, v9, s20, v8
	v_and_b32_e32 v28, 0xff, v7
	v_lshlrev_b64 v[8:9], s21, v[28:29]
	v_bfe_u32 v28, v7, 8, 8
	v_lshlrev_b64 v[10:11], s22, v[28:29]
	v_or3_b32 v2, v9, v5, v11
	v_bfe_u32 v28, v7, 16, 8
	v_lshlrev_b64 v[8:9], s23, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v7
	v_lshlrev_b64 v[6:7], s24, v[28:29]
	v_or3_b32 v5, v9, v2, v7
	s_sub_i32 s1, s16, s0
	s_cmp_gt_u32 s1, 8
	s_cbranch_scc1 .LBB0_52
	s_branch .LBB0_54
.LBB0_53:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b32 s0, 0
.LBB0_54:
	s_sub_i32 s1, s16, s0
	s_cmp_gt_u32 s1, 2
	s_cbranch_scc0 .LBB0_56
.LBB0_55:
	v_mov_b32_e32 v2, s0
	global_load_ushort v8, v2, s[12:13]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s18, s0, 1
	s_lshl_b32 s19, s18, 3
	s_add_i32 s0, s0, 2
	s_sub_i32 s18, s16, s0
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v8
	v_lshlrev_b64 v[6:7], s1, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v8
	v_lshlrev_b64 v[8:9], s19, v[28:29]
	v_or3_b32 v4, v6, v4, v8
	v_or3_b32 v5, v7, v5, v9
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc1 .LBB0_55
.LBB0_56:
	v_mov_b32_e32 v2, s0
	global_load_ubyte v28, v2, s[12:13]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s0, s0, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[6:7], s1, v[28:29]
	v_or_b32_e32 v4, v4, v6
	v_or_b32_e32 v5, v5, v7
	s_cmp_eq_u32 s0, s16
	s_cbranch_scc0 .LBB0_56
.LBB0_57:
	s_mov_b64 s[0:1], s[12:13]
	s_mov_b32 s18, 0
.LBB0_58:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_60
.LBB0_59:
	global_load_dwordx2 v[6:7], v29, s[0:1]
	s_add_i32 s18, s18, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_70
.LBB0_60:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_62
.LBB0_61:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s18, 0
	s_branch .LBB0_70
.LBB0_62:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_65
.LBB0_63:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s19, 0
.LBB0_64:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[8:9], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v8
	v_lshl_or_b32 v10, v2, s20, v6
	v_bfe_u32 v11, v8, 8, 8
	v_lshl_or_b32 v2, v11, s22, v10
	v_bfe_u32 v6, v8, 16, 8
	v_lshl_or_b32 v10, v6, s21, v2
	v_lshrrev_b32_e32 v11, 24, v8
	v_lshl_or_b32 v6, v11, s23, v10
	v_and_b32_e32 v28, 0xff, v9
	v_lshlrev_b64 v[10:11], s24, v[28:29]
	v_bfe_u32 v28, v9, 8, 8
	v_lshlrev_b64 v[12:13], s25, v[28:29]
	v_or3_b32 v2, v11, v7, v13
	v_bfe_u32 v28, v9, 16, 8
	v_lshlrev_b64 v[10:11], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v9
	v_lshlrev_b64 v[8:9], s27, v[28:29]
	v_or3_b32 v7, v11, v2, v9
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_64
	s_branch .LBB0_66
.LBB0_65:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s19, 0
.LBB0_66:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_68
.LBB0_67:
	v_mov_b32_e32 v2, s19
	global_load_ushort v10, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v10
	v_lshlrev_b64 v[8:9], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v10
	v_lshlrev_b64 v[10:11], s22, v[28:29]
	v_or3_b32 v6, v8, v6, v10
	v_or3_b32 v7, v9, v7, v11
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_67
.LBB0_68:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[8:9], s20, v[28:29]
	v_or_b32_e32 v6, v6, v8
	v_or_b32_e32 v7, v7, v9
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_68
.LBB0_69:
	s_mov_b32 s18, 0
.LBB0_70:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_72
.LBB0_71:
	global_load_dwordx2 v[8:9], v29, s[0:1]
	s_add_i32 s18, s18, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_82
.LBB0_72:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_74
.LBB0_73:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s18, 0
	s_branch .LBB0_82
.LBB0_74:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_77
.LBB0_75:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s19, 0
.LBB0_76:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[10:11], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v10
	v_lshl_or_b32 v12, v2, s20, v8
	v_bfe_u32 v13, v10, 8, 8
	v_lshl_or_b32 v2, v13, s22, v12
	v_bfe_u32 v8, v10, 16, 8
	v_lshl_or_b32 v12, v8, s21, v2
	v_lshrrev_b32_e32 v13, 24, v10
	v_lshl_or_b32 v8, v13, s23, v12
	v_and_b32_e32 v28, 0xff, v11
	v_lshlrev_b64 v[12:13], s24, v[28:29]
	v_bfe_u32 v28, v11, 8, 8
	v_lshlrev_b64 v[14:15], s25, v[28:29]
	v_or3_b32 v2, v13, v9, v15
	v_bfe_u32 v28, v11, 16, 8
	v_lshlrev_b64 v[12:13], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v11
	v_lshlrev_b64 v[10:11], s27, v[28:29]
	v_or3_b32 v9, v13, v2, v11
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_76
	s_branch .LBB0_78
.LBB0_77:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s19, 0
.LBB0_78:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_80
.LBB0_79:
	v_mov_b32_e32 v2, s19
	global_load_ushort v12, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v12
	v_lshlrev_b64 v[10:11], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v12
	v_lshlrev_b64 v[12:13], s22, v[28:29]
	v_or3_b32 v8, v10, v8, v12
	v_or3_b32 v9, v11, v9, v13
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_79
.LBB0_80:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[10:11], s20, v[28:29]
	v_or_b32_e32 v8, v8, v10
	v_or_b32_e32 v9, v9, v11
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_80
.LBB0_81:
	s_mov_b32 s18, 0
.LBB0_82:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_84
.LBB0_83:
	global_load_dwordx2 v[10:11], v29, s[0:1]
	s_add_i32 s18, s18, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_94
.LBB0_84:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_86
.LBB0_85:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s18, 0
	s_branch .LBB0_94
.LBB0_86:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_89
.LBB0_87:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s19, 0
.LBB0_88:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[12:13], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v12
	v_lshl_or_b32 v14, v2, s20, v10
	v_bfe_u32 v15, v12, 8, 8
	v_lshl_or_b32 v2, v15, s22, v14
	v_bfe_u32 v10, v12, 16, 8
	v_lshl_or_b32 v14, v10, s21, v2
	v_lshrrev_b32_e32 v15, 24, v12
	v_lshl_or_b32 v10, v15, s23, v14
	v_and_b32_e32 v28, 0xff, v13
	v_lshlrev_b64 v[14:15], s24, v[28:29]
	v_bfe_u32 v28, v13, 8, 8
	v_lshlrev_b64 v[16:17], s25, v[28:29]
	v_or3_b32 v2, v15, v11, v17
	v_bfe_u32 v28, v13, 16, 8
	v_lshlrev_b64 v[14:15], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v13
	v_lshlrev_b64 v[12:13], s27, v[28:29]
	v_or3_b32 v11, v15, v2, v13
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_88
	s_branch .LBB0_90
.LBB0_89:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s19, 0
.LBB0_90:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_92
.LBB0_91:
	v_mov_b32_e32 v2, s19
	global_load_ushort v14, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v14
	v_lshlrev_b64 v[12:13], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v14
	v_lshlrev_b64 v[14:15], s22, v[28:29]
	v_or3_b32 v10, v12, v10, v14
	v_or3_b32 v11, v13, v11, v15
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_91
.LBB0_92:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[12:13], s20, v[28:29]
	v_or_b32_e32 v10, v10, v12
	v_or_b32_e32 v11, v11, v13
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_92
.LBB0_93:
	s_mov_b32 s18, 0
.LBB0_94:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_96
.LBB0_95:
	global_load_dwordx2 v[12:13], v29, s[0:1]
	s_add_i32 s18, s18, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_106
.LBB0_96:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_98
.LBB0_97:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s18, 0
	s_branch .LBB0_106
.LBB0_98:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_101
.LBB0_99:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s19, 0
.LBB0_100:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[14:15], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v14
	v_lshl_or_b32 v16, v2, s20, v12
	v_bfe_u32 v17, v14, 8, 8
	v_lshl_or_b32 v2, v17, s22, v16
	v_bfe_u32 v12, v14, 16, 8
	v_lshl_or_b32 v16, v12, s21, v2
	v_lshrrev_b32_e32 v17, 24, v14
	v_lshl_or_b32 v12, v17, s23, v16
	v_and_b32_e32 v28, 0xff, v15
	v_lshlrev_b64 v[16:17], s24, v[28:29]
	v_bfe_u32 v28, v15, 8, 8
	v_lshlrev_b64 v[18:19], s25, v[28:29]
	v_or3_b32 v2, v17, v13, v19
	v_bfe_u32 v28, v15, 16, 8
	v_lshlrev_b64 v[16:17], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v15
	v_lshlrev_b64 v[14:15], s27, v[28:29]
	v_or3_b32 v13, v17, v2, v15
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_100
	s_branch .LBB0_102
.LBB0_101:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s19, 0
.LBB0_102:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_104
.LBB0_103:
	v_mov_b32_e32 v2, s19
	global_load_ushort v16, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v16
	v_lshlrev_b64 v[14:15], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v16
	v_lshlrev_b64 v[16:17], s22, v[28:29]
	v_or3_b32 v12, v14, v12, v16
	v_or3_b32 v13, v15, v13, v17
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_103
.LBB0_104:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[14:15], s20, v[28:29]
	v_or_b32_e32 v12, v12, v14
	v_or_b32_e32 v13, v13, v15
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_104
.LBB0_105:
	s_mov_b32 s18, 0
.LBB0_106:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_108
.LBB0_107:
	global_load_dwordx2 v[14:15], v29, s[0:1]
	s_add_i32 s18, s18, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_118
.LBB0_108:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_110
.LBB0_109:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s18, 0
	s_branch .LBB0_118
.LBB0_110:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_113
.LBB0_111:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s19, 0
.LBB0_112:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[16:17], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v16
	v_lshl_or_b32 v18, v2, s20, v14
	v_bfe_u32 v19, v16, 8, 8
	v_lshl_or_b32 v2, v19, s22, v18
	v_bfe_u32 v14, v16, 16, 8
	v_lshl_or_b32 v18, v14, s21, v2
	v_lshrrev_b32_e32 v19, 24, v16
	v_lshl_or_b32 v14, v19, s23, v18
	v_and_b32_e32 v28, 0xff, v17
	v_lshlrev_b64 v[18:19], s24, v[28:29]
	v_bfe_u32 v28, v17, 8, 8
	v_lshlrev_b64 v[20:21], s25, v[28:29]
	v_or3_b32 v2, v19, v15, v21
	v_bfe_u32 v28, v17, 16, 8
	v_lshlrev_b64 v[18:19], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v17
	v_lshlrev_b64 v[16:17], s27, v[28:29]
	v_or3_b32 v15, v19, v2, v17
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_112
	s_branch .LBB0_114
.LBB0_113:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s19, 0
.LBB0_114:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_116
.LBB0_115:
	v_mov_b32_e32 v2, s19
	global_load_ushort v18, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v18
	v_lshlrev_b64 v[16:17], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v18
	v_lshlrev_b64 v[18:19], s22, v[28:29]
	v_or3_b32 v14, v16, v14, v18
	v_or3_b32 v15, v17, v15, v19
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_115
.LBB0_116:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[16:17], s20, v[28:29]
	v_or_b32_e32 v14, v14, v16
	v_or_b32_e32 v15, v15, v17
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_116
.LBB0_117:
	s_mov_b32 s18, 0
.LBB0_118:
	s_cmp_gt_u32 s18, 7
	s_cbranch_scc0 .LBB0_120
.LBB0_119:
	global_load_dwordx2 v[16:17], v29, s[0:1]
	s_branch .LBB0_129
.LBB0_120:
	s_cmp_eq_u32 s18, 0
	s_cbranch_scc0 .LBB0_122
.LBB0_121:
	v_mov_b64_e32 v[16:17], 0
	s_branch .LBB0_129
.LBB0_122:
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc0 .LBB0_125
.LBB0_123:
	v_mov_b64_e32 v[16:17], 0
	s_mov_b32 s19, 0
.LBB0_124:
	v_mov_b32_e32 v2, s19
	global_load_dwordx2 v[18:19], v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s23, s19, 2
	s_lshl_b32 s21, s23, 3
	s_add_i32 s24, s19, 3
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s19, 4
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s19, 5
	s_lshl_b32 s25, s26, 3
	s_add_i32 s27, s19, 6
	s_lshl_b32 s26, s27, 3
	s_add_i32 s28, s19, 7
	s_lshl_b32 s27, s28, 3
	s_add_i32 s19, s19, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v18
	v_lshl_or_b32 v20, v2, s20, v16
	v_bfe_u32 v21, v18, 8, 8
	v_lshl_or_b32 v2, v21, s22, v20
	v_bfe_u32 v16, v18, 16, 8
	v_lshl_or_b32 v20, v16, s21, v2
	v_lshrrev_b32_e32 v21, 24, v18
	v_lshl_or_b32 v16, v21, s23, v20
	v_and_b32_e32 v28, 0xff, v19
	v_lshlrev_b64 v[20:21], s24, v[28:29]
	v_bfe_u32 v28, v19, 8, 8
	v_lshlrev_b64 v[22:23], s25, v[28:29]
	v_or3_b32 v2, v21, v17, v23
	v_bfe_u32 v28, v19, 16, 8
	v_lshlrev_b64 v[20:21], s26, v[28:29]
	v_lshrrev_b32_e32 v28, 24, v19
	v_lshlrev_b64 v[18:19], s27, v[28:29]
	v_or3_b32 v17, v21, v2, v19
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 8
	s_cbranch_scc1 .LBB0_124
	s_branch .LBB0_126
.LBB0_125:
	v_mov_b64_e32 v[16:17], 0
	s_mov_b32 s19, 0
.LBB0_126:
	s_sub_i32 s20, s18, s19
	s_cmp_gt_u32 s20, 2
	s_cbranch_scc0 .LBB0_128
.LBB0_127:
	v_mov_b32_e32 v2, s19
	global_load_ushort v20, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s19, 1
	s_lshl_b32 s22, s21, 3
	s_add_i32 s19, s19, 2
	s_sub_i32 s21, s18, s19
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v28, 0xff, v20
	v_lshlrev_b64 v[18:19], s20, v[28:29]
	v_lshrrev_b32_e32 v28, 8, v20
	v_lshlrev_b64 v[20:21], s22, v[28:29]
	v_or3_b32 v16, v18, v16, v20
	v_or3_b32 v17, v19, v17, v21
	s_cmp_gt_u32 s21, 2
	s_cbranch_scc1 .LBB0_127
.LBB0_128:
	v_mov_b32_e32 v2, s19
	global_load_ubyte v28, v2, s[0:1]
	s_lshl_b32 s20, s19, 3
	s_add_i32 s19, s19, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[18:19], s20, v[28:29]
	v_or_b32_e32 v16, v16, v18
	v_or_b32_e32 v17, v17, v19
	s_cmp_eq_u32 s19, s18
	s_cbranch_scc0 .LBB0_128
.LBB0_129:
	v_mov_b32_e32 v2, v34
	;;#ASMSTART
	;;#ASMEND
	v_mov_b64_e32 v[20:21], 0
	v_readfirstlane_b32 s0, v2
	s_nop 1
	v_cmp_eq_u32_e64 s[18:19], v2, s0
	s_and_saveexec_b64 s[0:1], s[18:19]
	s_cbranch_execz .LBB0_134
.LBB0_130:
	global_load_dwordx2 v[24:25], v29, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[18:19], v29, s[10:11] offset:40
	global_load_dwordx2 v[22:23], v29, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v20, v24, v18
	v_and_b32_e32 v21, v25, v19
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[32:33], s[20:21], v20, 24, v[22:23]
	v_mul_lo_u32 v18, v21, 24
	v_add_u32_e32 v33, v18, v33
	global_load_dwordx2 v[22:23], v[32:33], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[20:21], v29, v[22:25], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[20:21], v[24:25]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_134
.LBB0_131:
	s_mov_b64 s[20:21], exec
.LBB0_132:
	s_sleep 1
	global_load_dwordx2 v[18:19], v29, s[10:11] offset:40
	global_load_dwordx2 v[22:23], v29, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v28, v20, v18
	v_and_b32_e32 v32, v21, v19
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[24:25], s[22:23], v28, 24, v[22:23]
	v_mul_lo_u32 v18, v32, 24
	v_add_u32_e32 v25, v18, v25
	global_load_dwordx2 v[18:19], v[24:25], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[22:23], v29, v[18:21], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[22:23], v[20:21]
	v_mov_b64_e32 v[20:21], v[22:23]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_132
.LBB0_133:
	s_mov_b64 exec, s[20:21]
	v_mov_b64_e32 v[20:21], v[22:23]
.LBB0_134:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[32:33], v29, s[10:11] offset:40
	global_load_dwordx4 v[22:25], v29, s[10:11]
	v_readfirstlane_b32 s20, v20
	v_readfirstlane_b32 s21, v21
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v20, s20, v32
	v_and_b32_e32 v21, s21, v33
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[18:19], s[22:23], v20, 24, v[22:23]
	v_mul_lo_u32 v28, v21, 24
	v_add_u32_e32 v19, v28, v19
	v_lshlrev_b64 v[36:37], 12, v[20:21]
	v_lshl_add_u64 v[32:33], v[24:25], 0, v[36:37]
	s_and_saveexec_b64 s[22:23], s[18:19]
.LBB0_135:
	v_mov_b64_e32 v[36:37], s[0:1]
	v_mov_b32_e32 v38, 2
	v_mov_b32_e32 v39, 1
	global_store_dwordx4 v[18:19], v[36:39], off offset:8
.LBB0_136:
	s_mov_b64 exec, s[22:23]
	v_mad_u64_u32 v[20:21], s[0:1], v2, 64, v[32:33]
	v_and_b32_e32 v24, 0xffffff1f, v35
	s_lshl2_add_u32 s22, s16, 28
	s_and_b32 s0, s22, 0x1e0
	v_or_b32_e32 v2, s0, v24
	global_store_dwordx4 v[20:21], v[2:5], off
	global_store_dwordx4 v[20:21], v[6:9], off offset:16
	global_store_dwordx4 v[20:21], v[10:13], off offset:32
	global_store_dwordx4 v[20:21], v[14:17], off offset:48
	s_and_saveexec_b64 s[22:23], s[18:19]
	s_cbranch_execz .LBB0_141
.LBB0_137:
	global_load_dwordx2 v[24:25], v29, s[10:11] offset:40
	global_load_dwordx2 v[38:39], v29, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s20, v24
	v_and_b32_e32 v3, s21, v25
	v_mad_u64_u32 v[6:7], s[0:1], v2, 24, v[22:23]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v7, v4, v7
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[6:7], v[38:39], off
	v_mov_b64_e32 v[36:37], s[20:21]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v29, v[36:39], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[38:39]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_139
.LBB0_138:
	s_sleep 1
	global_store_dwordx2 v[6:7], v[4:5], off
	v_mov_b64_e32 v[2:3], s[20:21]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v29, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[4:5]
	v_mov_b64_e32 v[4:5], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_138
.LBB0_139:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[10:11], v29, s[10:11] offset:16
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[10:11], v[30:31], off offset:8 sc1
	global_load_dwordx2 v[8:9], v[10:11], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[8:9]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_141
.LBB0_140:
	global_load_dword v28, v[10:11], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v28
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[28:29], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_141:
	s_mov_b64 exec, s[22:23]
.LBB0_142:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[18:19]
	s_cbranch_execz .LBB0_144
.LBB0_143:
	global_load_dword v2, v[18:19], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_144:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_146
.LBB0_145:
	s_sleep 1
	s_branch .LBB0_142
.LBB0_146:
	global_load_dwordx2 v[2:3], v[20:21], off
	s_and_saveexec_b64 s[0:1], s[18:19]
	s_cbranch_execz .LBB0_149
.LBB0_147:
	global_load_dwordx2 v[6:7], v29, s[10:11] offset:40
	global_load_dwordx2 v[10:11], v29, s[10:11]
	global_load_dwordx2 v[12:13], v29, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[8:9], v[6:7], 0, 1
	v_lshl_add_u64 v[14:15], v[8:9], 0, s[20:21]
	v_cmp_eq_u64_e32 vcc, 0, v[14:15]
	s_nop 1
	v_cndmask_b32_e32 v4, v14, v8, vcc
	v_cndmask_b32_e32 v5, v15, v9, vcc
	v_and_b32_e32 v14, v6, v4
	v_and_b32_e32 v15, v7, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[8:9], s[18:19], v14, 24, v[10:11]
	v_mul_lo_u32 v6, v15, 24
	v_add_u32_e32 v9, v6, v9
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[12:13], off
	v_mov_b64_e32 v[6:7], v[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[12:13]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_149
.LBB0_148:
	s_sleep 1
	global_store_dwordx2 v[8:9], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[10:11], v29, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[10:11], v[6:7]
	v_mov_b64_e32 v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_148
.LBB0_149:
	s_mov_b64 exec, s[0:1]
	s_sub_u32 s18, s14, s16
	s_subb_u32 s19, s15, 0
	s_add_u32 s12, s12, s16
	s_addc_u32 s13, s13, s17
	s_cmp_eq_u64 s[14:15], s[16:17]
	s_mov_b64 s[14:15], s[18:19]
	s_cbranch_scc0 .LBB0_46
.LBB0_150:
	s_barrier
	s_trap 2
.LBB0_151:
	s_mov_b64 exec, s[4:5]
	s_barrier
	.loc	1 33 35
	s_waitcnt vmcnt(0)
	v_add_u32_e32 v2, 0xffffffe1, v27
	.loc	1 24 19
	s_mov_b32 s0, 0x91a2b3c5
	v_mul_hi_i32 v3, v26, s0
	v_add_u32_e32 v4, v26, v3
	v_ashrrev_i32_e32 v5, 7, v4
	v_ashrrev_i32_e32 v3, 31, v26
	v_sub_u32_e32 v32, v5, v3
	s_movk_i32 s16, 0xff1f
	v_mad_i32_i24 v3, v32, s16, v26
	v_bfe_i32 v4, v3, 0, 24
	.loc	1 33 51
	v_ashrrev_i32_e32 v5, 31, v4
	v_mul_i32_i24_e32 v3, 0x223, v4
	v_ashrrev_i32_e32 v6, 13, v3
	v_sub_u32_e32 v7, v6, v5
	v_mad_i32_i24 v3, v7, -15, v4
	.loc	1 33 42
	v_lshl_add_u32 v5, v3, 1, v2
	.loc	1 33 70
	v_mul_i32_i24_e32 v4, 0x2ab, v27
	v_ashrrev_i32_e32 v2, 31, v27
	v_ashrrev_i32_e32 v3, 11, v4
	v_sub_u32_e32 v6, v3, v2
	.loc	1 33 58
	v_mad_i32_i24 v4, v6, 27, v5
	.loc	1 33 75
	v_mad_i32_i24 v33, v7, 60, v4
	.loc	1 33 27
	v_cmp_le_i32_e32 vcc, 0, v33
	.loc	1 33 92
	s_or_b64 s[0:1], vcc, s[2:3]
	.loc	1 33 102
	s_andn1_saveexec_b64 s[4:5], s[0:1]
	s_cbranch_execz .LBB0_300
.LBB0_152:
	v_mbcnt_lo_u32_b32 v2, -1, 0
	v_mbcnt_hi_u32_b32 v34, -1, v2
	v_mov_b32_e32 v12, v34
	;;#ASMSTART
	;;#ASMEND
	v_mov_b64_e32 v[4:5], 0
	v_readfirstlane_b32 s0, v12
	s_nop 1
	v_cmp_eq_u32_e64 s[2:3], v12, s0
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_157
.LBB0_153:
	v_mov_b32_e32 v8, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[16:17], v8, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[2:3], v8, s[10:11] offset:40
	global_load_dwordx2 v[6:7], v8, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v4, v16, v2
	v_and_b32_e32 v5, v17, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[12:13], v4, 24, v[6:7]
	v_mul_lo_u32 v2, v5, 24
	v_add_u32_e32 v11, v2, v11
	global_load_dwordx2 v[14:15], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v8, v[14:17], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[4:5], v[16:17]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_157
.LBB0_154:
	s_mov_b64 s[12:13], exec
.LBB0_155:
	s_sleep 1
	global_load_dwordx2 v[2:3], v8, s[10:11] offset:40
	global_load_dwordx2 v[6:7], v8, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v9, v4, v2
	v_and_b32_e32 v13, v5, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[14:15], v9, 24, v[6:7]
	v_mul_lo_u32 v2, v13, 24
	v_add_u32_e32 v11, v2, v11
	global_load_dwordx2 v[2:3], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v8, v[2:5], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[6:7], v[4:5]
	v_mov_b64_e32 v[4:5], v[6:7]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_155
.LBB0_156:
	s_mov_b64 exec, s[12:13]
	v_mov_b64_e32 v[4:5], v[6:7]
.LBB0_157:
	s_mov_b64 exec, s[0:1]
	v_mov_b32_e32 v27, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[2:3], v27, s[10:11] offset:40
	global_load_dwordx4 v[6:9], v27, s[10:11]
	v_readfirstlane_b32 s12, v4
	v_readfirstlane_b32 s13, v5
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v4, s12, v2
	v_and_b32_e32 v5, s13, v3
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[14:15], v4, 24, v[6:7]
	v_mul_lo_u32 v2, v5, 24
	v_add_u32_e32 v11, v2, v11
	v_lshlrev_b64 v[14:15], 12, v[4:5]
	v_lshl_add_u64 v[2:3], v[8:9], 0, v[14:15]
	s_and_saveexec_b64 s[14:15], s[2:3]
.LBB0_158:
	v_mov_b64_e32 v[14:15], s[0:1]
	v_mov_b32_e32 v16, 2
	v_mov_b32_e32 v17, 1
	global_store_dwordx4 v[10:11], v[14:17], off offset:8
.LBB0_159:
	s_mov_b64 exec, s[14:15]
	v_mad_u64_u32 v[8:9], s[0:1], v12, 64, v[2:3]
	v_mov_b64_e32 v[14:15], 33
	v_mov_b64_e32 v[16:17], 1
	global_store_dwordx4 v[8:9], v[14:17], off
	v_mov_b64_e32 v[2:3], 0
	v_mov_b64_e32 v[4:5], 0
	global_store_dwordx4 v[8:9], v[2:5], off offset:16
	global_store_dwordx4 v[8:9], v[2:5], off offset:32
	global_store_dwordx4 v[8:9], v[2:5], off offset:48
	s_and_saveexec_b64 s[14:15], s[2:3]
	s_cbranch_execz .LBB0_164
.LBB0_160:
	global_load_dwordx2 v[20:21], v27, s[10:11] offset:40
	global_load_dwordx2 v[18:19], v27, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s12, v20
	v_and_b32_e32 v3, s13, v21
	v_mad_u64_u32 v[12:13], s[0:1], v2, 24, v[6:7]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v13, v4, v13
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[12:13], v[18:19], off
	v_mov_b64_e32 v[16:17], s[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v27, v[16:19], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[18:19]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_162
.LBB0_161:
	s_sleep 1
	global_store_dwordx2 v[12:13], v[4:5], off
	v_mov_b64_e32 v[2:3], s[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v27, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[4:5]
	v_mov_b64_e32 v[4:5], v[6:7]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_161
.LBB0_162:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[6:7], v27, s[10:11] offset:16
	v_mov_b64_e32 v[2:3], 1
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[6:7], v[2:3], off offset:8 sc1
	global_load_dwordx2 v[14:15], v[6:7], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[14:15]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_164
.LBB0_163:
	global_load_dword v26, v[6:7], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v26
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[14:15], v[26:27], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_164:
	s_mov_b64 exec, s[14:15]
.LBB0_165:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_167
.LBB0_166:
	global_load_dword v2, v[10:11], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_167:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_169
.LBB0_168:
	s_sleep 1
	s_branch .LBB0_165
.LBB0_169:
	global_load_dwordx2 v[2:3], v[8:9], off
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_172
.LBB0_170:
	global_load_dwordx2 v[6:7], v27, s[10:11] offset:40
	global_load_dwordx2 v[12:13], v27, s[10:11]
	global_load_dwordx2 v[14:15], v27, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[8:9], v[6:7], 0, 1
	v_lshl_add_u64 v[10:11], v[8:9], 0, s[12:13]
	v_cmp_eq_u64_e32 vcc, 0, v[10:11]
	s_nop 1
	v_cndmask_b32_e32 v4, v10, v8, vcc
	v_cndmask_b32_e32 v5, v11, v9, vcc
	v_and_b32_e32 v10, v6, v4
	v_and_b32_e32 v11, v7, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[8:9], s[2:3], v10, 24, v[12:13]
	v_mul_lo_u32 v6, v11, 24
	v_add_u32_e32 v9, v6, v9
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[14:15], off
	v_mov_b64_e32 v[6:7], v[14:15]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[14:15]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_172
.LBB0_171:
	s_sleep 1
	global_store_dwordx2 v[8:9], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[10:11], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[10:11], v[6:7]
	v_mov_b64_e32 v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_171
.LBB0_172:
	s_mov_b64 exec, s[0:1]
	s_getpc_b64 s[2:3]
	s_add_u32 s2, s2, printfFormat_1@rel32@lo+4
	s_addc_u32 s3, s3, printfFormat_1@rel32@hi+12
	s_waitcnt vmcnt(0)
	v_or_b32_e32 v12, 2, v2
	s_cmp_eq_u64 s[2:3], 0
	s_cbranch_scc0 .LBB0_194
.LBB0_173:
	;;#ASMSTART
	;;#ASMEND
	v_readfirstlane_b32 s0, v34
	v_mov_b64_e32 v[6:7], 0
	s_nop 0
	v_cmp_eq_u32_e64 s[2:3], v34, s0
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_178
.LBB0_174:
	global_load_dwordx2 v[10:11], v27, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[4:5], v27, s[10:11] offset:40
	global_load_dwordx2 v[8:9], v27, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, v10, v4
	v_and_b32_e32 v6, v11, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[14:15], s[12:13], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v6, 24
	v_add_u32_e32 v15, v4, v15
	global_load_dwordx2 v[8:9], v[14:15], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v27, v[8:11], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_178
.LBB0_175:
	s_mov_b64 s[12:13], exec
.LBB0_176:
	s_sleep 1
	global_load_dwordx2 v[4:5], v27, s[10:11] offset:40
	global_load_dwordx2 v[8:9], v27, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, v6, v4
	v_and_b32_e32 v13, v7, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[10:11], s[14:15], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v13, 24
	v_add_u32_e32 v11, v4, v11
	global_load_dwordx2 v[4:5], v[10:11], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[8:9], v[6:7]
	v_mov_b64_e32 v[6:7], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_176
.LBB0_177:
	s_mov_b64 exec, s[12:13]
	v_mov_b64_e32 v[6:7], v[8:9]
.LBB0_178:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[4:5], v27, s[10:11] offset:40
	global_load_dwordx4 v[8:11], v27, s[10:11]
	v_readfirstlane_b32 s12, v6
	v_readfirstlane_b32 s13, v7
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v14, s12, v4
	v_and_b32_e32 v15, s13, v5
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[6:7], s[14:15], v14, 24, v[8:9]
	v_mul_lo_u32 v2, v15, 24
	v_add_u32_e32 v7, v2, v7
	v_lshlrev_b64 v[16:17], 12, v[14:15]
	v_lshl_add_u64 v[4:5], v[10:11], 0, v[16:17]
	s_and_saveexec_b64 s[14:15], s[2:3]
.LBB0_179:
	v_mov_b64_e32 v[14:15], s[0:1]
	v_mov_b32_e32 v16, 2
	v_mov_b32_e32 v17, 1
	global_store_dwordx4 v[6:7], v[14:17], off offset:8
.LBB0_180:
	s_mov_b64 exec, s[14:15]
	s_nop 0
	v_mad_u64_u32 v[14:15], s[0:1], v34, 64, v[4:5]
	v_and_or_b32 v2, v12, s16, 32
	v_mov_b64_e32 v[4:5], 0
	global_store_dwordx4 v[14:15], v[2:5], off
	v_mov_b64_e32 v[10:11], 0
	v_mov_b64_e32 v[12:13], 0
	global_store_dwordx4 v[14:15], v[10:13], off offset:16
	global_store_dwordx4 v[14:15], v[10:13], off offset:32
	global_store_dwordx4 v[14:15], v[10:13], off offset:48
	s_and_saveexec_b64 s[14:15], s[2:3]
	s_cbranch_execz .LBB0_185
.LBB0_181:
	global_load_dwordx2 v[16:17], v27, s[10:11] offset:40
	global_load_dwordx2 v[14:15], v27, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s12, v16
	v_and_b32_e32 v3, s13, v17
	v_mad_u64_u32 v[10:11], s[0:1], v2, 24, v[8:9]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v11, v4, v11
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[10:11], v[14:15], off
	v_mov_b64_e32 v[12:13], s[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v27, v[12:15], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[14:15]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_183
.LBB0_182:
	s_sleep 1
	global_store_dwordx2 v[10:11], v[4:5], off
	v_mov_b64_e32 v[2:3], s[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v27, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[4:5]
	v_mov_b64_e32 v[4:5], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_182
.LBB0_183:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[8:9], v27, s[10:11] offset:16
	v_mov_b64_e32 v[2:3], 1
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[8:9], v[2:3], off offset:8 sc1
	global_load_dwordx2 v[12:13], v[8:9], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[12:13]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_185
.LBB0_184:
	global_load_dword v26, v[8:9], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v26
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[12:13], v[26:27], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_185:
	s_mov_b64 exec, s[14:15]
.LBB0_186:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_188
.LBB0_187:
	global_load_dword v2, v[6:7], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_188:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_190
.LBB0_189:
	s_sleep 1
	s_branch .LBB0_186
.LBB0_190:
	s_and_saveexec_b64 s[0:1], s[2:3]
	s_cbranch_execz .LBB0_193
.LBB0_191:
	global_load_dwordx2 v[8:9], v27, s[10:11] offset:40
	global_load_dwordx2 v[10:11], v27, s[10:11]
	global_load_dwordx2 v[12:13], v27, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[2:3], v[8:9], 0, 1
	v_lshl_add_u64 v[6:7], v[2:3], 0, s[12:13]
	v_cmp_eq_u64_e32 vcc, 0, v[6:7]
	s_nop 1
	v_cndmask_b32_e32 v4, v6, v2, vcc
	v_cndmask_b32_e32 v5, v7, v3, vcc
	v_and_b32_e32 v6, v8, v4
	v_and_b32_e32 v7, v9, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[2:3], s[2:3], v6, 24, v[10:11]
	v_mul_lo_u32 v8, v7, 24
	v_add_u32_e32 v3, v8, v3
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[2:3], v[12:13], off
	v_mov_b64_e32 v[6:7], v[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[12:13]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_193
.LBB0_192:
	s_sleep 1
	global_store_dwordx2 v[2:3], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[6:7]
	v_mov_b64_e32 v[6:7], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_192
.LBB0_193:
	s_mov_b64 exec, s[0:1]
	s_branch .LBB0_299
.LBB0_194:
	v_and_b32_e32 v2, -3, v12
	v_mov_b64_e32 v[28:29], 1
	s_movk_i32 s12, 0xd1
	s_mov_b32 s13, 0
.LBB0_195:
	v_cmp_gt_u64_e64 vcc, s[12:13], 56
	s_waitcnt vmcnt(0)
	v_or_b32_e32 v4, 2, v2
	v_cmp_lt_u64_e64 s[0:1], s[12:13], 56
	v_cndmask_b32_e32 v35, v4, v2, vcc
	s_and_b64 s[16:17], s[0:1], exec
	s_cselect_b64 s[14:15], s[12:13], 56
	s_cmp_gt_u32 s14, 7
	s_cbranch_scc0 .LBB0_197
.LBB0_196:
	global_load_dwordx2 v[4:5], v27, s[2:3]
	s_add_i32 s16, s14, -8
	s_add_u32 s0, s2, 8
	s_addc_u32 s1, s3, 0
	s_branch .LBB0_207
.LBB0_197:
	s_cmp_eq_u32 s14, 0
	s_cbranch_scc0 .LBB0_199
.LBB0_198:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b64 s[0:1], s[2:3]
	s_mov_b32 s16, 0
	s_branch .LBB0_207
.LBB0_199:
	s_cmp_gt_u32 s14, 8
	s_cbranch_scc0 .LBB0_202
.LBB0_200:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b32 s0, 0
.LBB0_201:
	v_mov_b32_e32 v2, s0
	global_load_dwordx2 v[6:7], v2, s[2:3]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s16, s0, 1
	s_lshl_b32 s17, s16, 3
	s_add_i32 s18, s0, 2
	s_lshl_b32 s16, s18, 3
	s_add_i32 s19, s0, 3
	s_lshl_b32 s18, s19, 3
	s_add_i32 s20, s0, 4
	s_lshl_b32 s19, s20, 3
	s_add_i32 s21, s0, 5
	s_lshl_b32 s20, s21, 3
	s_add_i32 s22, s0, 6
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s0, 7
	s_lshl_b32 s22, s23, 3
	s_add_i32 s0, s0, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v6
	v_lshl_or_b32 v8, v2, s1, v4
	v_bfe_u32 v9, v6, 8, 8
	v_lshl_or_b32 v2, v9, s17, v8
	v_bfe_u32 v4, v6, 16, 8
	v_lshl_or_b32 v8, v4, s16, v2
	v_lshrrev_b32_e32 v9, 24, v6
	v_lshl_or_b32 v4, v9, s18, v8
	v_and_b32_e32 v26, 0xff, v7
	v_lshlrev_b64 v[8:9], s19, v[26:27]
	v_bfe_u32 v26, v7, 8, 8
	v_lshlrev_b64 v[10:11], s20, v[26:27]
	v_or3_b32 v2, v9, v5, v11
	v_bfe_u32 v26, v7, 16, 8
	v_lshlrev_b64 v[8:9], s21, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v7
	v_lshlrev_b64 v[6:7], s22, v[26:27]
	v_or3_b32 v5, v9, v2, v7
	s_sub_i32 s1, s14, s0
	s_cmp_gt_u32 s1, 8
	s_cbranch_scc1 .LBB0_201
	s_branch .LBB0_203
.LBB0_202:
	v_mov_b64_e32 v[4:5], 0
	s_mov_b32 s0, 0
.LBB0_203:
	s_sub_i32 s1, s14, s0
	s_cmp_gt_u32 s1, 2
	s_cbranch_scc0 .LBB0_205
.LBB0_204:
	v_mov_b32_e32 v2, s0
	global_load_ushort v8, v2, s[2:3]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s16, s0, 1
	s_lshl_b32 s17, s16, 3
	s_add_i32 s0, s0, 2
	s_sub_i32 s16, s14, s0
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v8
	v_lshlrev_b64 v[6:7], s1, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v8
	v_lshlrev_b64 v[8:9], s17, v[26:27]
	v_or3_b32 v4, v6, v4, v8
	v_or3_b32 v5, v7, v5, v9
	s_cmp_gt_u32 s16, 2
	s_cbranch_scc1 .LBB0_204
.LBB0_205:
	v_mov_b32_e32 v2, s0
	global_load_ubyte v26, v2, s[2:3]
	s_lshl_b32 s1, s0, 3
	s_add_i32 s0, s0, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[6:7], s1, v[26:27]
	v_or_b32_e32 v4, v4, v6
	v_or_b32_e32 v5, v5, v7
	s_cmp_eq_u32 s0, s14
	s_cbranch_scc0 .LBB0_205
.LBB0_206:
	s_mov_b64 s[0:1], s[2:3]
	s_mov_b32 s16, 0
.LBB0_207:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_209
.LBB0_208:
	global_load_dwordx2 v[6:7], v27, s[0:1]
	s_add_i32 s16, s16, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_219
.LBB0_209:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_211
.LBB0_210:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s16, 0
	s_branch .LBB0_219
.LBB0_211:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_214
.LBB0_212:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s17, 0
.LBB0_213:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[8:9], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v8
	v_lshl_or_b32 v10, v2, s18, v6
	v_bfe_u32 v11, v8, 8, 8
	v_lshl_or_b32 v2, v11, s20, v10
	v_bfe_u32 v6, v8, 16, 8
	v_lshl_or_b32 v10, v6, s19, v2
	v_lshrrev_b32_e32 v11, 24, v8
	v_lshl_or_b32 v6, v11, s21, v10
	v_and_b32_e32 v26, 0xff, v9
	v_lshlrev_b64 v[10:11], s22, v[26:27]
	v_bfe_u32 v26, v9, 8, 8
	v_lshlrev_b64 v[12:13], s23, v[26:27]
	v_or3_b32 v2, v11, v7, v13
	v_bfe_u32 v26, v9, 16, 8
	v_lshlrev_b64 v[10:11], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v9
	v_lshlrev_b64 v[8:9], s25, v[26:27]
	v_or3_b32 v7, v11, v2, v9
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_213
	s_branch .LBB0_215
.LBB0_214:
	v_mov_b64_e32 v[6:7], 0
	s_mov_b32 s17, 0
.LBB0_215:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_217
.LBB0_216:
	v_mov_b32_e32 v2, s17
	global_load_ushort v10, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v10
	v_lshlrev_b64 v[8:9], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v10
	v_lshlrev_b64 v[10:11], s20, v[26:27]
	v_or3_b32 v6, v8, v6, v10
	v_or3_b32 v7, v9, v7, v11
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_216
.LBB0_217:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[8:9], s18, v[26:27]
	v_or_b32_e32 v6, v6, v8
	v_or_b32_e32 v7, v7, v9
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_217
.LBB0_218:
	s_mov_b32 s16, 0
.LBB0_219:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_221
.LBB0_220:
	global_load_dwordx2 v[8:9], v27, s[0:1]
	s_add_i32 s16, s16, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_231
.LBB0_221:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_223
.LBB0_222:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s16, 0
	s_branch .LBB0_231
.LBB0_223:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_226
.LBB0_224:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s17, 0
.LBB0_225:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[10:11], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v10
	v_lshl_or_b32 v12, v2, s18, v8
	v_bfe_u32 v13, v10, 8, 8
	v_lshl_or_b32 v2, v13, s20, v12
	v_bfe_u32 v8, v10, 16, 8
	v_lshl_or_b32 v12, v8, s19, v2
	v_lshrrev_b32_e32 v13, 24, v10
	v_lshl_or_b32 v8, v13, s21, v12
	v_and_b32_e32 v26, 0xff, v11
	v_lshlrev_b64 v[12:13], s22, v[26:27]
	v_bfe_u32 v26, v11, 8, 8
	v_lshlrev_b64 v[14:15], s23, v[26:27]
	v_or3_b32 v2, v13, v9, v15
	v_bfe_u32 v26, v11, 16, 8
	v_lshlrev_b64 v[12:13], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v11
	v_lshlrev_b64 v[10:11], s25, v[26:27]
	v_or3_b32 v9, v13, v2, v11
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_225
	s_branch .LBB0_227
.LBB0_226:
	v_mov_b64_e32 v[8:9], 0
	s_mov_b32 s17, 0
.LBB0_227:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_229
.LBB0_228:
	v_mov_b32_e32 v2, s17
	global_load_ushort v12, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v12
	v_lshlrev_b64 v[10:11], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v12
	v_lshlrev_b64 v[12:13], s20, v[26:27]
	v_or3_b32 v8, v10, v8, v12
	v_or3_b32 v9, v11, v9, v13
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_228
.LBB0_229:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[10:11], s18, v[26:27]
	v_or_b32_e32 v8, v8, v10
	v_or_b32_e32 v9, v9, v11
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_229
.LBB0_230:
	s_mov_b32 s16, 0
.LBB0_231:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_233
.LBB0_232:
	global_load_dwordx2 v[10:11], v27, s[0:1]
	s_add_i32 s16, s16, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_243
.LBB0_233:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_235
.LBB0_234:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s16, 0
	s_branch .LBB0_243
.LBB0_235:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_238
.LBB0_236:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s17, 0
.LBB0_237:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[12:13], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v12
	v_lshl_or_b32 v14, v2, s18, v10
	v_bfe_u32 v15, v12, 8, 8
	v_lshl_or_b32 v2, v15, s20, v14
	v_bfe_u32 v10, v12, 16, 8
	v_lshl_or_b32 v14, v10, s19, v2
	v_lshrrev_b32_e32 v15, 24, v12
	v_lshl_or_b32 v10, v15, s21, v14
	v_and_b32_e32 v26, 0xff, v13
	v_lshlrev_b64 v[14:15], s22, v[26:27]
	v_bfe_u32 v26, v13, 8, 8
	v_lshlrev_b64 v[16:17], s23, v[26:27]
	v_or3_b32 v2, v15, v11, v17
	v_bfe_u32 v26, v13, 16, 8
	v_lshlrev_b64 v[14:15], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v13
	v_lshlrev_b64 v[12:13], s25, v[26:27]
	v_or3_b32 v11, v15, v2, v13
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_237
	s_branch .LBB0_239
.LBB0_238:
	v_mov_b64_e32 v[10:11], 0
	s_mov_b32 s17, 0
.LBB0_239:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_241
.LBB0_240:
	v_mov_b32_e32 v2, s17
	global_load_ushort v14, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v14
	v_lshlrev_b64 v[12:13], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v14
	v_lshlrev_b64 v[14:15], s20, v[26:27]
	v_or3_b32 v10, v12, v10, v14
	v_or3_b32 v11, v13, v11, v15
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_240
.LBB0_241:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[12:13], s18, v[26:27]
	v_or_b32_e32 v10, v10, v12
	v_or_b32_e32 v11, v11, v13
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_241
.LBB0_242:
	s_mov_b32 s16, 0
.LBB0_243:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_245
.LBB0_244:
	global_load_dwordx2 v[12:13], v27, s[0:1]
	s_add_i32 s16, s16, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_255
.LBB0_245:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_247
.LBB0_246:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s16, 0
	s_branch .LBB0_255
.LBB0_247:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_250
.LBB0_248:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s17, 0
.LBB0_249:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[14:15], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v14
	v_lshl_or_b32 v16, v2, s18, v12
	v_bfe_u32 v17, v14, 8, 8
	v_lshl_or_b32 v2, v17, s20, v16
	v_bfe_u32 v12, v14, 16, 8
	v_lshl_or_b32 v16, v12, s19, v2
	v_lshrrev_b32_e32 v17, 24, v14
	v_lshl_or_b32 v12, v17, s21, v16
	v_and_b32_e32 v26, 0xff, v15
	v_lshlrev_b64 v[16:17], s22, v[26:27]
	v_bfe_u32 v26, v15, 8, 8
	v_lshlrev_b64 v[18:19], s23, v[26:27]
	v_or3_b32 v2, v17, v13, v19
	v_bfe_u32 v26, v15, 16, 8
	v_lshlrev_b64 v[16:17], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v15
	v_lshlrev_b64 v[14:15], s25, v[26:27]
	v_or3_b32 v13, v17, v2, v15
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_249
	s_branch .LBB0_251
.LBB0_250:
	v_mov_b64_e32 v[12:13], 0
	s_mov_b32 s17, 0
.LBB0_251:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_253
.LBB0_252:
	v_mov_b32_e32 v2, s17
	global_load_ushort v16, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v16
	v_lshlrev_b64 v[14:15], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v16
	v_lshlrev_b64 v[16:17], s20, v[26:27]
	v_or3_b32 v12, v14, v12, v16
	v_or3_b32 v13, v15, v13, v17
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_252
.LBB0_253:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[14:15], s18, v[26:27]
	v_or_b32_e32 v12, v12, v14
	v_or_b32_e32 v13, v13, v15
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_253
.LBB0_254:
	s_mov_b32 s16, 0
.LBB0_255:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_257
.LBB0_256:
	global_load_dwordx2 v[14:15], v27, s[0:1]
	s_add_i32 s16, s16, -8
	s_add_u32 s0, s0, 8
	s_addc_u32 s1, s1, 0
	s_branch .LBB0_267
.LBB0_257:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_259
.LBB0_258:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s16, 0
	s_branch .LBB0_267
.LBB0_259:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_262
.LBB0_260:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s17, 0
.LBB0_261:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[16:17], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v16
	v_lshl_or_b32 v18, v2, s18, v14
	v_bfe_u32 v19, v16, 8, 8
	v_lshl_or_b32 v2, v19, s20, v18
	v_bfe_u32 v14, v16, 16, 8
	v_lshl_or_b32 v18, v14, s19, v2
	v_lshrrev_b32_e32 v19, 24, v16
	v_lshl_or_b32 v14, v19, s21, v18
	v_and_b32_e32 v26, 0xff, v17
	v_lshlrev_b64 v[18:19], s22, v[26:27]
	v_bfe_u32 v26, v17, 8, 8
	v_lshlrev_b64 v[20:21], s23, v[26:27]
	v_or3_b32 v2, v19, v15, v21
	v_bfe_u32 v26, v17, 16, 8
	v_lshlrev_b64 v[18:19], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v17
	v_lshlrev_b64 v[16:17], s25, v[26:27]
	v_or3_b32 v15, v19, v2, v17
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_261
	s_branch .LBB0_263
.LBB0_262:
	v_mov_b64_e32 v[14:15], 0
	s_mov_b32 s17, 0
.LBB0_263:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_265
.LBB0_264:
	v_mov_b32_e32 v2, s17
	global_load_ushort v18, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v18
	v_lshlrev_b64 v[16:17], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v18
	v_lshlrev_b64 v[18:19], s20, v[26:27]
	v_or3_b32 v14, v16, v14, v18
	v_or3_b32 v15, v17, v15, v19
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_264
.LBB0_265:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[16:17], s18, v[26:27]
	v_or_b32_e32 v14, v14, v16
	v_or_b32_e32 v15, v15, v17
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_265
.LBB0_266:
	s_mov_b32 s16, 0
.LBB0_267:
	s_cmp_gt_u32 s16, 7
	s_cbranch_scc0 .LBB0_269
.LBB0_268:
	global_load_dwordx2 v[16:17], v27, s[0:1]
	s_branch .LBB0_278
.LBB0_269:
	s_cmp_eq_u32 s16, 0
	s_cbranch_scc0 .LBB0_271
.LBB0_270:
	v_mov_b64_e32 v[16:17], 0
	s_branch .LBB0_278
.LBB0_271:
	s_cmp_gt_u32 s16, 8
	s_cbranch_scc0 .LBB0_274
.LBB0_272:
	v_mov_b64_e32 v[16:17], 0
	s_mov_b32 s17, 0
.LBB0_273:
	v_mov_b32_e32 v2, s17
	global_load_dwordx2 v[18:19], v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s21, s17, 2
	s_lshl_b32 s19, s21, 3
	s_add_i32 s22, s17, 3
	s_lshl_b32 s21, s22, 3
	s_add_i32 s23, s17, 4
	s_lshl_b32 s22, s23, 3
	s_add_i32 s24, s17, 5
	s_lshl_b32 s23, s24, 3
	s_add_i32 s25, s17, 6
	s_lshl_b32 s24, s25, 3
	s_add_i32 s26, s17, 7
	s_lshl_b32 s25, s26, 3
	s_add_i32 s17, s17, 8
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v2, 0xff, v18
	v_lshl_or_b32 v20, v2, s18, v16
	v_bfe_u32 v21, v18, 8, 8
	v_lshl_or_b32 v2, v21, s20, v20
	v_bfe_u32 v16, v18, 16, 8
	v_lshl_or_b32 v20, v16, s19, v2
	v_lshrrev_b32_e32 v21, 24, v18
	v_lshl_or_b32 v16, v21, s21, v20
	v_and_b32_e32 v26, 0xff, v19
	v_lshlrev_b64 v[20:21], s22, v[26:27]
	v_bfe_u32 v26, v19, 8, 8
	v_lshlrev_b64 v[22:23], s23, v[26:27]
	v_or3_b32 v2, v21, v17, v23
	v_bfe_u32 v26, v19, 16, 8
	v_lshlrev_b64 v[20:21], s24, v[26:27]
	v_lshrrev_b32_e32 v26, 24, v19
	v_lshlrev_b64 v[18:19], s25, v[26:27]
	v_or3_b32 v17, v21, v2, v19
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 8
	s_cbranch_scc1 .LBB0_273
	s_branch .LBB0_275
.LBB0_274:
	v_mov_b64_e32 v[16:17], 0
	s_mov_b32 s17, 0
.LBB0_275:
	s_sub_i32 s18, s16, s17
	s_cmp_gt_u32 s18, 2
	s_cbranch_scc0 .LBB0_277
.LBB0_276:
	v_mov_b32_e32 v2, s17
	global_load_ushort v20, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s19, s17, 1
	s_lshl_b32 s20, s19, 3
	s_add_i32 s17, s17, 2
	s_sub_i32 s19, s16, s17
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v26, 0xff, v20
	v_lshlrev_b64 v[18:19], s18, v[26:27]
	v_lshrrev_b32_e32 v26, 8, v20
	v_lshlrev_b64 v[20:21], s20, v[26:27]
	v_or3_b32 v16, v18, v16, v20
	v_or3_b32 v17, v19, v17, v21
	s_cmp_gt_u32 s19, 2
	s_cbranch_scc1 .LBB0_276
.LBB0_277:
	v_mov_b32_e32 v2, s17
	global_load_ubyte v26, v2, s[0:1]
	s_lshl_b32 s18, s17, 3
	s_add_i32 s17, s17, 1
	s_waitcnt vmcnt(0)
	v_lshlrev_b64 v[18:19], s18, v[26:27]
	v_or_b32_e32 v16, v16, v18
	v_or_b32_e32 v17, v17, v19
	s_cmp_eq_u32 s17, s16
	s_cbranch_scc0 .LBB0_277
.LBB0_278:
	v_mov_b32_e32 v2, v34
	;;#ASMSTART
	;;#ASMEND
	v_mov_b64_e32 v[20:21], 0
	v_readfirstlane_b32 s0, v2
	s_nop 1
	v_cmp_eq_u32_e64 s[16:17], v2, s0
	s_and_saveexec_b64 s[0:1], s[16:17]
	s_cbranch_execz .LBB0_283
.LBB0_279:
	global_load_dwordx2 v[24:25], v27, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	global_load_dwordx2 v[18:19], v27, s[10:11] offset:40
	global_load_dwordx2 v[22:23], v27, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v20, v24, v18
	v_and_b32_e32 v21, v25, v19
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[30:31], s[18:19], v20, 24, v[22:23]
	v_mul_lo_u32 v18, v21, 24
	v_add_u32_e32 v31, v18, v31
	global_load_dwordx2 v[22:23], v[30:31], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[20:21], v27, v[22:25], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[20:21], v[24:25]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_283
.LBB0_280:
	s_mov_b64 s[18:19], exec
.LBB0_281:
	s_sleep 1
	global_load_dwordx2 v[18:19], v27, s[10:11] offset:40
	global_load_dwordx2 v[22:23], v27, s[10:11]
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v26, v20, v18
	v_and_b32_e32 v30, v21, v19
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[24:25], s[20:21], v26, 24, v[22:23]
	v_mul_lo_u32 v18, v30, 24
	v_add_u32_e32 v25, v18, v25
	global_load_dwordx2 v[18:19], v[24:25], off sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[22:23], v27, v[18:21], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
	v_cmp_eq_u64_e32 vcc, v[22:23], v[20:21]
	v_mov_b64_e32 v[20:21], v[22:23]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_281
.LBB0_282:
	s_mov_b64 exec, s[18:19]
	v_mov_b64_e32 v[20:21], v[22:23]
.LBB0_283:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[30:31], v27, s[10:11] offset:40
	global_load_dwordx4 v[22:25], v27, s[10:11]
	v_readfirstlane_b32 s18, v20
	v_readfirstlane_b32 s19, v21
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v20, s18, v30
	v_and_b32_e32 v21, s19, v31
	s_waitcnt vmcnt(0)
	v_mad_u64_u32 v[18:19], s[20:21], v20, 24, v[22:23]
	v_mul_lo_u32 v26, v21, 24
	v_add_u32_e32 v19, v26, v19
	v_lshlrev_b64 v[36:37], 12, v[20:21]
	v_lshl_add_u64 v[30:31], v[24:25], 0, v[36:37]
	s_and_saveexec_b64 s[20:21], s[16:17]
.LBB0_284:
	v_mov_b64_e32 v[36:37], s[0:1]
	v_mov_b32_e32 v38, 2
	v_mov_b32_e32 v39, 1
	global_store_dwordx4 v[18:19], v[36:39], off offset:8
.LBB0_285:
	s_mov_b64 exec, s[20:21]
	v_mad_u64_u32 v[20:21], s[0:1], v2, 64, v[30:31]
	v_and_b32_e32 v24, 0xffffff1f, v35
	s_lshl2_add_u32 s20, s14, 28
	s_and_b32 s0, s20, 0x1e0
	v_or_b32_e32 v2, s0, v24
	global_store_dwordx4 v[20:21], v[2:5], off
	global_store_dwordx4 v[20:21], v[6:9], off offset:16
	global_store_dwordx4 v[20:21], v[10:13], off offset:32
	global_store_dwordx4 v[20:21], v[14:17], off offset:48
	s_and_saveexec_b64 s[20:21], s[16:17]
	s_cbranch_execz .LBB0_290
.LBB0_286:
	global_load_dwordx2 v[24:25], v27, s[10:11] offset:40
	global_load_dwordx2 v[38:39], v27, s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v2, s18, v24
	v_and_b32_e32 v3, s19, v25
	v_mad_u64_u32 v[6:7], s[0:1], v2, 24, v[22:23]
	v_mul_lo_u32 v4, v3, 24
	v_add_u32_e32 v7, v4, v7
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[6:7], v[38:39], off
	v_mov_b64_e32 v[36:37], s[18:19]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[4:5], v27, v[36:39], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[4:5], v[38:39]
	s_andn1_saveexec_b64 s[0:1], vcc
	s_cbranch_execz .LBB0_288
.LBB0_287:
	s_sleep 1
	global_store_dwordx2 v[6:7], v[4:5], off
	v_mov_b64_e32 v[2:3], s[18:19]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[8:9], v27, v[2:5], s[10:11] offset:32 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[8:9], v[4:5]
	v_mov_b64_e32 v[4:5], v[8:9]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_287
.LBB0_288:
	s_mov_b64 exec, s[0:1]
	global_load_dwordx2 v[10:11], v27, s[10:11] offset:16
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_add_x2 v[10:11], v[28:29], off offset:8 sc1
	global_load_dwordx2 v[8:9], v[10:11], off offset:16
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, 0, v[8:9]
	s_and_b64 s[0:1], exec, vcc
	s_cbranch_scc1 .LBB0_290
.LBB0_289:
	global_load_dword v26, v[10:11], off offset:24
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s1, v26
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[26:27], off sc0 sc1
	s_and_b32 s0, s1, 0xff
	s_mov_b32 m0, s0
	s_nop 0
	s_sendmsg sendmsg(MSG_INTERRUPT)
.LBB0_290:
	s_mov_b64 exec, s[20:21]
.LBB0_291:
	v_mov_b32_e32 v2, 0x10001
	s_and_saveexec_b64 s[0:1], s[16:17]
	s_cbranch_execz .LBB0_293
.LBB0_292:
	global_load_dword v2, v[18:19], off offset:20 sc0 sc1
	s_waitcnt vmcnt(0)
	buffer_inv sc0 sc1
.LBB0_293:
	s_mov_b64 exec, s[0:1]
	v_and_b32_e32 v3, 1, v2
	s_nop 0
	v_readfirstlane_b32 s0, v3
	s_cmp_eq_u32 s0, 0
	s_cbranch_scc1 .LBB0_295
.LBB0_294:
	s_sleep 1
	s_branch .LBB0_291
.LBB0_295:
	global_load_dwordx2 v[2:3], v[20:21], off
	s_and_saveexec_b64 s[0:1], s[16:17]
	s_cbranch_execz .LBB0_298
.LBB0_296:
	global_load_dwordx2 v[6:7], v27, s[10:11] offset:40
	global_load_dwordx2 v[10:11], v27, s[10:11]
	global_load_dwordx2 v[12:13], v27, s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(2)
	v_lshl_add_u64 v[8:9], v[6:7], 0, 1
	v_lshl_add_u64 v[14:15], v[8:9], 0, s[18:19]
	v_cmp_eq_u64_e32 vcc, 0, v[14:15]
	s_nop 1
	v_cndmask_b32_e32 v4, v14, v8, vcc
	v_cndmask_b32_e32 v5, v15, v9, vcc
	v_and_b32_e32 v14, v6, v4
	v_and_b32_e32 v15, v7, v5
	s_waitcnt vmcnt(1)
	v_mad_u64_u32 v[8:9], s[16:17], v14, 24, v[10:11]
	v_mul_lo_u32 v6, v15, 24
	v_add_u32_e32 v9, v6, v9
	s_waitcnt vmcnt(0)
	global_store_dwordx2 v[8:9], v[12:13], off
	v_mov_b64_e32 v[6:7], v[12:13]
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[6:7], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[6:7], v[12:13]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execz .LBB0_298
.LBB0_297:
	s_sleep 1
	global_store_dwordx2 v[8:9], v[6:7], off
	buffer_wbl2 sc0 sc1
	s_waitcnt vmcnt(0)
	global_atomic_cmpswap_x2 v[10:11], v27, v[4:7], s[10:11] offset:24 sc0 sc1
	s_waitcnt vmcnt(0)
	v_cmp_eq_u64_e32 vcc, v[10:11], v[6:7]
	v_mov_b64_e32 v[6:7], v[10:11]
	s_andn2_b64 exec, exec, vcc
	s_cbranch_execnz .LBB0_297
.LBB0_298:
	s_mov_b64 exec, s[0:1]
	s_sub_u32 s16, s12, s14
	s_subb_u32 s17, s13, 0
	s_add_u32 s2, s2, s14
	s_addc_u32 s3, s3, s15
	s_cmp_eq_u64 s[12:13], s[14:15]
	s_mov_b64 s[12:13], s[16:17]
	s_cbranch_scc0 .LBB0_195
.LBB0_299:
	s_barrier
	s_trap 2
.LBB0_300:
	s_mov_b64 exec, s[4:5]
	.loc	1 34 109
	v_cndmask_b32_e64 v4, 0, 1, s[8:9]
	.loc	1 33 102
	s_barrier
	.loc	1 34 98
	s_movk_i32 s0, 0x384
	s_waitcnt vmcnt(0)
	v_mul_lo_u32 v3, v32, s0
	.loc	1 34 94
	v_add_u32_e32 v2, v3, v33
	.loc	1 34 109
	v_mov_b32_dpp v5, v4 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v3, v4 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_add3_u32 v8, v4, v5, v3
	v_mov_b32_e32 v9, 0
	.loc	1 34 30
	v_ashrrev_i32_e32 v3, 31, v2
	v_lshl_add_u64 v[6:7], v[2:3], 2, s[6:7]
	.loc	1 34 109
	v_add_u32_dpp v5, v4, v8 row_shr:3 row_mask:0xf bank_mask:0xf bound_ctrl:1
	s_and_b64 s[0:1], s[8:9], exec
	s_lshr_b64 s[2:3], s[0:1], 1
	v_mov_b32_e32 v2, v9
	s_and_b32 s4, s2, 0x55555555
	s_and_b32 s5, s3, 0x55555555
	v_mov_b32_dpp v2, v5 row_shr:4 row_mask:0xf bank_mask:0xe bound_ctrl:1
	v_add_u32_e32 v3, v2, v5
	v_mov_b32_e32 v2, v9
	s_nop 1
	v_mov_b32_dpp v2, v3 row_shr:8 row_mask:0xf bank_mask:0xc bound_ctrl:1
	v_add_u32_e32 v5, v2, v3
	s_sub_u32 s2, s0, s4
	s_subb_u32 s3, s1, s5
	v_mov_b32_e32 v2, v9
	s_lshr_b64 s[0:1], s[2:3], 2
	s_and_b32 s4, s0, 0x33333333
	v_mov_b32_dpp v2, v5 row_bcast:15 row_mask:0xa bank_mask:0xf bound_ctrl:1
	v_add_u32_e32 v3, v2, v5
	s_and_b32 s5, s1, 0x33333333
	s_and_b32 s6, s2, 0x33333333
	v_mov_b32_dpp v9, v3 row_bcast:31 row_mask:0xc bank_mask:0xf bound_ctrl:1
	v_add_u32_e32 v2, v9, v3
	v_mul_lo_u32 v5, v2, v4
	v_cmp_eq_u32_e32 vcc, 0, v5
	s_and_b32 s2, s3, 0x33333333
	s_nop 0
	v_cndmask_b32_e64 v2, v5, 64, vcc
	v_add_lshl_u32 v8, v2, -1, 2
	ds_permute_b32 v4, v8, v1
	ds_permute_b32 v2, v8, v6
	ds_permute_b32 v3, v8, v7
	s_add_u32 s0, s6, s4
	s_addc_u32 s1, s2, s5
	s_lshr_b64 s[2:3], s[0:1], 4
	s_add_u32 s4, s0, s2
	s_addc_u32 s5, s1, s3
	s_and_b32 s0, s4, 0xf0f0f0f
	s_and_b32 s1, s5, 0xf0f0f0f
	s_mul_hi_u32 s2, s0, 0x1010101
	s_mul_i32 s0, s0, 0x1010101
	s_mul_i32 s1, s1, 0x1010101
	s_add_i32 s3, s2, s0
	s_add_i32 s4, s3, s1
	.loc	1 21 36
	v_and_b32_e32 v1, 63, v0
	.loc	1 34 109
	v_cmp_lt_u32_sdwa s[0:1], v1, s4 src0_sel:DWORD src1_sel:BYTE_3
	s_and_b64 exec, exec, s[0:1]
	s_cbranch_execz .LBB0_309
.LBB0_301:
	s_waitcnt lgkmcnt(1)
	v_mov_b32_dpp v0, v2 wave_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	s_waitcnt lgkmcnt(0)
	v_mov_b32_dpp v1, v3 wave_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_lshl_add_u64 v[6:7], v[2:3], 0, 4
	v_cmp_eq_u64_e32 vcc, v[0:1], v[6:7]
	s_lshr_b64 s[0:1], vcc, 1
	s_and_b32 s2, s0, 0x55555555
	s_and_b32 s3, s1, 0x55555555
	s_sub_u32 s0, vcc_lo, s2
	s_subb_u32 s1, vcc_hi, s3
	s_lshr_b64 s[2:3], s[0:1], 2
	s_and_b32 s4, s2, 0x33333333
	s_and_b32 s5, s3, 0x33333333
	s_and_b32 s2, s0, 0x33333333
	s_and_b32 s3, s1, 0x33333333
	s_add_u32 s0, s2, s4
	s_addc_u32 s1, s3, s5
	s_lshr_b64 s[2:3], s[0:1], 4
	s_add_u32 s4, s0, s2
	s_addc_u32 s5, s1, s3
	s_and_b32 s0, s4, 0xf0f0f0f
	s_and_b32 s1, s5, 0xf0f0f0f
	s_mul_hi_u32 s2, s0, 0x1010101
	s_mul_i32 s0, s0, 0x1010101
	s_mul_i32 s1, s1, 0x1010101
	s_add_i32 s3, s2, s0
	s_add_i32 s4, s3, s1
	s_lshr_b32 s0, s4, 24
	s_cmp_lt_u32 s0, 32
	s_cbranch_scc0 .LBB0_307
.LBB0_302:
	s_mov_b64 s[2:3], exec
	s_mov_b32 s10, 0
.LBB0_303:
	v_readfirstlane_b32 s4, v2
	v_readfirstlane_b32 s5, v3
	s_nop 1
	v_cmp_eq_u64_e64 s[6:7], s[4:5], v[2:3]
	s_lshr_b64 s[8:9], s[6:7], 1
	s_and_b32 s11, s8, 0x55555555
	s_and_b32 s12, s9, 0x55555555
	s_sub_u32 s4, s6, s11
	s_subb_u32 s5, s7, s12
	s_lshr_b64 s[8:9], s[4:5], 2
	s_and_b32 s11, s8, 0x33333333
	s_and_b32 s12, s9, 0x33333333
	s_and_b32 s8, s4, 0x33333333
	s_and_b32 s9, s5, 0x33333333
	s_add_u32 s4, s8, s11
	s_addc_u32 s5, s9, s12
	s_lshr_b64 s[8:9], s[4:5], 4
	s_add_u32 s11, s4, s8
	s_addc_u32 s12, s5, s9
	s_and_b32 s4, s11, 0xf0f0f0f
	s_and_b32 s5, s12, 0xf0f0f0f
	s_mul_hi_u32 s8, s4, 0x1010101
	s_mul_i32 s4, s4, 0x1010101
	s_mul_i32 s5, s5, 0x1010101
	s_add_i32 s9, s8, s4
	s_add_i32 s11, s9, s5
	s_lshr_b32 s8, s11, 24
	v_mbcnt_lo_u32_b32 v0, s6, 0
	v_mbcnt_hi_u32_b32 v5, s7, v0
	s_add_i32 s4, s10, s8
	v_cmp_eq_u32_e32 vcc, 0, v5
	v_sub_u32_e32 v0, s8, v5
	v_add_u32_e32 v1, s10, v5
	s_andn2_b64 s[8:9], s[0:1], exec
	s_or_b64 s[0:1], s[8:9], vcc
	s_andn2_b64 exec, exec, s[6:7]
	s_mov_b32 s10, s4
	s_cbranch_execnz .LBB0_303
.LBB0_304:
	s_mov_b64 exec, s[2:3]
	v_lshlrev_b32_e32 v5, 2, v1
	v_lshl_or_b32 v6, v0, 8, v5
	v_cndmask_b32_e64 v1, 0, 1, s[0:1]
	v_or_b32_e32 v7, v6, v1
	ds_permute_b32 v0, v5, v7
	ds_permute_b32 v2, v5, v2
	ds_permute_b32 v3, v5, v3
	ds_permute_b32 v4, v5, v4
	s_waitcnt lgkmcnt(3)
	v_bfe_u32 v1, v0, 8, 8
	v_cmp_ne_u32_e32 vcc, 1, v1
	s_cmp_lg_u64 vcc, 0
	s_cbranch_scc0 .LBB0_306
.LBB0_305:
	v_add_u32_e32 v5, 0x80, v0
	s_waitcnt lgkmcnt(0)
	ds_bpermute_b32 v6, v5, v4
	v_cmp_lt_u32_e32 vcc, 32, v1
	v_add_u32_e32 v5, 64, v0
	v_cmp_gt_u32_e64 s[0:1], v1, 16
	v_add_u32_e32 v7, 32, v0
	v_cmp_gt_u32_e64 s[2:3], v1, 8
	v_add_u32_e32 v8, 16, v0
	v_cmp_gt_u32_e64 s[4:5], v1, 4
	v_add_u32_e32 v9, 8, v0
	v_cmp_gt_u32_e64 s[6:7], v1, 2
	v_add_u32_e32 v10, 4, v0
	v_cmp_gt_u32_e64 s[8:9], v1, 1
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v11, v4, v6
	v_cndmask_b32_e32 v1, v4, v11, vcc
	ds_bpermute_b32 v6, v5, v1
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v4, v1, v6
	v_cndmask_b32_e64 v5, v1, v4, s[0:1]
	ds_bpermute_b32 v6, v7, v5
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v1, v5, v6
	v_cndmask_b32_e64 v4, v5, v1, s[2:3]
	ds_bpermute_b32 v6, v8, v4
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v1, v4, v6
	v_cndmask_b32_e64 v5, v4, v1, s[4:5]
	ds_bpermute_b32 v6, v9, v5
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v1, v5, v6
	v_cndmask_b32_e64 v7, v5, v1, s[6:7]
	ds_bpermute_b32 v6, v10, v7
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v1, v7, v6
	v_cndmask_b32_e64 v4, v7, v1, s[8:9]
.LBB0_306:
	v_and_b32_e32 v1, 1, v0
	v_cmp_ne_u32_e32 vcc, 0, v1
	s_branch .LBB0_308
.LBB0_307:
	s_mov_b64 vcc, exec
.LBB0_308:
	s_mov_b64 exec, vcc
	s_waitcnt lgkmcnt(0)
	global_atomic_add_f32 v[2:3], v4, off
.LBB0_309:
	.loc	1 34 4
	s_endpgm
; Kernel info:
; codeLenInByte = 14388
; TotalNumSgprs: 35
; NumVgprs: 40
; NumAgprs: 0
; TotalNumVgprs: 40
; ScratchSize: 0
; LDSByteSize: 0
; Occupancy: 8
	.p2alignl 6, 0xbf800000
	.fill 256, 4, 0xbf800000

	.section	.constants,"a",@progbits
	.p2align	4
	.type	printfFormat_1,@object
	.size	printfFormat_1, 209
printfFormat_1:
	.ascii	"device assertion failed: 'index "
	.ascii	"out of bounds: 0 <= (-31) + tmp4"
	.ascii	" + 2*((x0 % 15)) + 27*(tmp4 // 3"
	.ascii	") + 60*(x0 // 15)', in unknown a"
	.ascii	"t /tmp/tmpr10_woh5/tl/ctl2hnkrcl"
	.ascii	"fzrbmws4hors5qiss4dnpjhv2xswgn6g"
	.ascii	"eqzfru7uxc.py:33\012"
	.section	.constants,"a",@progbits
	.p2align	4
	.type	printfFormat_0,@object
	.size	printfFormat_0, 156
printfFormat_0:
	.ascii	"device assertion failed: 'index "
	.ascii	"out of bounds: 0 <= tmp4 < 9', i"
	.ascii	"n unknown at /tmp/tmpr10_woh5/tl"
	.ascii	"/ctl2hnkrclfzrbmws4hors5qiss4dnp"
	.ascii	"jhv2xswgn6geqzfru7uxc.py:32\012"
	.section	.constants,"a",@progbits
	.p2align	2
	.weak	__oclc_ABI_version
	.protected	__oclc_ABI_version
	.type	__oclc_ABI_version,@object
	.size	__oclc_ABI_version, 4
__oclc_ABI_version:
	.ascii	"\364\001\000\000"
	.section	.rodata,"a",@progbits
	.p2align	6
	.amdhsa_kernel triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 304
		.amdhsa_user_sgpr_count 8
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 6
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 40
		.amdhsa_next_free_sgpr 29
		.amdhsa_accum_offset 40
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_xnack_mask 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.section	.debug_line,"",@progbits
.Ldebug_line:
	.section	.debug_info,"",@progbits
.Ldebug_info:
	.ascii	"\026\001\000\000\004\000"
	.long	.Ldebug_abbrev+0
	.ascii	"\010\200\001Comber\000\002ctl2hnkrclfzrbmws4hor"
	.ascii	"s5qiss4dnpjhv2xswgn6geqzfru7uxc."
	.ascii	"py\000/tmp/tmpr10_woh5/tl\000"
	.long	.Ldebug_line+0
	.zero	8
	.long	.Ldebug_ranges+0
	.ascii	"\201\001"
	.quad	.Lfunc_begin0+0
	.ascii	"48\000\000triton_poi_fused_max_pool2d_"
	.ascii	"with_indices_max_pool2d_with_ind"
	.ascii	"ices_backward_1\000triton_poi_fused"
	.ascii	"_max_pool2d_with_indices_max_poo"
	.ascii	"l2d_with_indices_backward_1\000\001\022\000"
	.section	.debug_abbrev,"",@progbits
.Ldebug_abbrev:
	.ascii	"\200\001\021\001%\010\023\017\003\010\033\010\020\027\021\001U\027\000\000\201\001.\000\021\001\022\006\003\010n\010"
	.ascii	":\017;\017?\031\000\000\000"
	.section	.debug_ranges,"",@progbits
.Ldebug_ranges:
	.ascii	"\377\377\377\377\377\377\377\377"
	.quad	.Lfunc_begin0+0
	.ascii	"\000\000\000\000\000\000\000\00048\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000"
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
      - .offset:         48
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         52
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         56
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         60
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         62
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         64
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         66
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         68
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         70
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         88
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         96
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         104
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         112
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         128
        .size:           8
        .value_kind:     hidden_hostcall_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 304
    .language:       OpenCL C
    .language_version:
      - 2
      - 0
    .max_flat_workgroup_size: 256
    .name:           triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1
    .private_segment_fixed_size: 0
    .sgpr_count:     35
    .sgpr_spill_count: 0
    .symbol:         triton_poi_fused_max_pool2d_with_indices_max_pool2d_with_indices_backward_1.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     40
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...
	.end_amdgpu_metadata
