"""Each erratum twice: the compiler keeps it on a kernel that invites it, and the checker finds it in assembly."""

import json
import re

import pytest
from conftest import ROOT, run

CASES = ROOT / "tests" / "cases" / "errata"

# The case, its chip, and what the assembly must hold. Compiling runs the checker too.
KEPT = [
    ("vopd_parity", "gfx1100", r"v_sub_f32"),
    ("vopd_parity", "gfx1151", r"v_sub_f32"),
    *(("scratch_bit", chip, r"private_segment_wavefront_offset 0") for chip in ("gfx900", "gfx90a", "gfx1030")),
    ("trap", "gfx1100", r"s_trap 2\n(.*\n){3,6}\ts_sendmsg sendmsg\(MSG_INTERRUPT\)\n\ts_sethalt 5\n\ts_branch 65534"),
    ("pk_op_sel", "gfx950", r"v_pk_fma_f32 .* op_sel:\[1,0,0\]"),
    ("fp8_vop1", "gfx942", r"v_cvt_f32_fp8_sdwa .* src0_sel:BYTE_0"),
    ("wide_store", "gfx950", r"buffer_store_dwordx4 .*\n\ts_"),
    ("shift64", "gfx942", r"v_swap_b32"),
    ("smem_overlap", "gfx942", r"s_load_dwordx2 (s\[\d+:\d+\]), (?!\1)"),
    ("mixlo", "gfx942", r"v_fma_mixlo_f16 .*\n\ts_nop 0"),
    ("mixed_mfma", "gfx950", r"v_mfma.*\n(.*\n)*\ts_nop \d+\n\tv_mfma"),
    ("system_store", "gfx1201", r"s_wait_storecnt 0x0\n.*SCOPE_SYS"),
    ("gfx1250_entry", "gfx1250", r"s_mov_b64 s\[64:65\], 0\n\tv_nop\n\tglobal_prefetch_b8 v0, s\[64:65\]"),
    ("gfx1250_entry", "gfx1250:xnack-", r"hwreg\(HW_REG_WAVE_MODE, 25, 1\), 0x1"),
    ("gfx1250_invalidate", "gfx1250", r"global_inv.*\n\ts_wait_loadcnt 0x0\n(.*\n)*\ts_wait_storecnt 0x0\n\tglobal_wb"),
    ("gfx1250_wmma_accumulator", "gfx1250", r"v_wmma.*\n(.*\n)*\tv_nop"),
    ("gfx1250_barrier_arrive", "gfx1250", r"vm_vsrc\(0\)\n\tds_atomic_async_barrier.*\n.*vm_vsrc\(0\)"),
    ("gfx1250_tensor", "gfx1250", r"tensor_load.*\n(.*\n)*\ts_wait_tensorcnt 0xa\n\ttensor_load"),
    ("gfx1250_perm_pk16", "gfx1250", r"v_perm_pk16.*\n\tv_nop"),
    ("gfx1250_bf16_constant", "gfx1250", r"v_tanh_bf16\w* v\d+, [sv]\d"),
]


@pytest.mark.parametrize("case, chip, wanted", KEPT, ids=[f"{case}-{chip}" for case, chip, _ in KEPT])
def test_the_compiler_keeps_the_rule(comber, case, chip, wanted):
    assembly = comber.assembly(CASES / f"{case}.ll", chip=chip)
    assert re.search(wanted, assembly), assembly


@pytest.mark.parametrize("chip, call, wanted", [
    *((chip, "ds.gws.barrier(i32 %n, i32 0)", r"ds_gws_barrier v\d*[02468] gds\n\ts_waitcnt vmcnt.0. .* lgkmcnt.0.")
      for chip in ("gfx900", "gfx90a", "gfx1030", "gfx1100")),
    ("gfx908", "s.barrier()", r"s_waitcnt vmcnt.0. expcnt.0. lgkmcnt.0.\n\ts_barrier"),
    ("gfx1201", "s.sendmsg(i32 3, i32 0)", r"s_nop 0\n\ts_sendmsg"),
    ("gfx1250", "s.monitor.sleep(i16 32768)", r"s_monitor_sleep 0x7f"),
])
def test_an_intrinsic_gets_its_guard(comber, chip, call, wanted):
    module = f"define amdgpu_kernel void @k(i32 %n) {{\n  call void @llvm.amdgcn.{call}\n  ret void\n}}\n"
    assert re.search(wanted, comber.assembly(module, chip=chip))


def test_an_undefined_variable_has_no_type(comber):
    code = comber.compile(CASES / "undefined_variable.ll")
    assert re.search(r"NOTYPE +GLOBAL +DEFAULT +UND outside", run("llvm-readelf-22", "--dyn-syms", code).stdout)


def test_no_branch_passes_exactly_0x3f_dwords_on_gfx1010(comber):
    def kernel(length):
        nops = r"s_nop 0\0A" * length
        return (f"define amdgpu_kernel void @k{length}(i32 %n) {{\n  %c = icmp eq i32 %n, 0\n"
                f'  br i1 %c, label %then, label %end\nthen:\n  call void asm sideeffect "{nops}", ""()\n'
                "  br label %end\nend:\n  ret void\n}\n")

    def distances(chip):
        listing = run("llvm-objdump-22", "-d", comber.compile("".join(map(kernel, range(60, 66))), chip=chip)).stdout
        return set(map(int, re.findall(r"s_cbranch_\w+ (\d+)", listing)))

    assert 0x3f in distances("gfx1030") and distances("gfx1010") == distances("gfx1030") - {0x3f}


def kernel(body, directives=""):
    return (f".text\nk:\n{body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n"
            f".amdhsa_next_free_sgpr 16\n{directives}\n.end_amdhsa_kernel")


FACTORS = "v[0:7], v[8:15]"
# The chip, assembly with a gap, what breaks the rule there and what keeps it, and a word of the finding.
FOUND = [
    ("gfx1100", "v_dual_sub_f32 v0, v10, v11 :: v_dual_sub_f32 v1, {}", "v12, v13", "v13, v12", "VOPDInterlock"),
    ("gfx90a", kernel("", ".amdhsa_accum_offset 8\n.amdhsa_system_sgpr_private_segment_wavefront_offset {}"), "1", "0",
     "private segment"),
    ("gfx1100", kernel("", ".amdhsa_wavefront_size32 1\n.amdhsa_user_sgpr_count {}"), "2", "15", "init16"),
    ("gfx950", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:{}", "[0,1]", "[1,0]", "op_sel"),
    ("gfx1100", "s_trap 2\n{}", "", "s_sethalt 5", "trap"),
    ("gfx950", "buffer_store_dwordx4 v[2:5], v1, s[4:7], s0 offen\n{}\nv_mov_b32 v2, 0", "", "s_nop 0", "its data"),
    ("gfx942", "v_cvt_f32_fp8{}", " v0, v1", "_sdwa v0, v1 src0_sel:BYTE_0", "SDWA"),
    ("gfx942", "{}\n.globl outside\n.data\n.quad outside\n.text", ".type outside,@object", "", "NOTYPE"),
    ("gfx1250", kernel("{}"), "", "v_nop\nglobal_prefetch_b8 v0, s[0:1]", "must start"),
    ("gfx1250", "global_inv scope:SCOPE_DEV\n{}\nglobal_load_b32 v0, v1, s[0:1]", "", "s_wait_loadcnt 0", "overtake"),
    ("gfx1250", "global_store_b32 v0, v1, s[0:1]\n{}\nglobal_wb scope:SCOPE_DEV", "", "s_wait_storecnt 0", "overtake"),
    ("gfx950", "v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[4:7], 0\n{}\n"
     "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[4:5], v[0:3]", "", "s_nop 5", "same opcode"),
    ("gfx942", "s_load_dwordx2 {}, s[4:5], 0", "s[4:5]", "s[6:7]", "its address"),
    ("gfx942", "global_load_dword v4, v[0:1], off\n{}\nglobal_load_dword v0, v[2:3], off", "", "s_nop 0", "together"),
    ("gfx942", kernel("v_lshlrev_b64 v[0:1], {}, v[2:3]", ".amdhsa_accum_offset 8"), "v7", "v6", "last VGPR"),
    ("gfx1250", f"v_wmma_bf16f32_16x16x32_bf16 v[24:27], {FACTORS}, v[16:23]\n{{}}\nv_mov_b32 v16, 0", "",
     "v_nop\n" * 4, "still reading"),
    ("gfx942", "v_fma_mixlo_f16 v0, v1, v2, v3\n{}\nv_fma_mixhi_f16 v0, v1, v2, v3", "", "s_nop 0", "part of"),
    ("gfx1201", "global_store_b32 v0, v1, s[0:1]\n{}\nglobal_store_b32 v0, v1, s[0:1] scope:SCOPE_SYS", "",
     "s_wait_storecnt 0", "system scope"),
    ("gfx1250", "s_wait_alu 0xffe3\nds_atomic_async_barrier_arrive_b64 v0\n{}", "", "s_wait_alu 0xffe3", "each side"),
    ("gfx1250", "tensor_store_from_lds s[0:3], s[4:11]\n{}\ntensor_store_from_lds s[0:3], s[4:11]", "",
     "s_wait_tensorcnt 10", "tensor"),
    ("gfx1250", "v_perm_pk16_b4_u4 v[0:1], v2, v3, v[4:5]\n{}", "", "v_nop", "VPermPk16"),
    ("gfx1250", "v_tanh_bf16 v0, {}", "1.0", "s0", "bf16"),
    ("gfx1250", "v_mov_b32 v0, 0\n{}\ns_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0", "", "v_nop\nv_nop", "MODE"),
    ("gfx1250", "{}\ns_getreg_b32 s0, hwreg(HW_REG_STATUS)", "", "s_wait_alu 0", "status"),
    ("gfx1250", "s_mov_b32 s102, 0\n{}\ns_mov_b32 s0, src_flat_scratch_base_lo", "", "s_wait_alu 0", "s102"),
    ("gfx1100", "v_mad_u64_u32 {}, null, v0, v1, 0", "v[0:1]", "v[2:3]", "overlap"),
    ("gfx908", ".long 0xd3c20000, {} ; v_mfma_f32_4x4x1f32", "0x02020300", "0x04020300", "constant accumulator"),
    ("gfx908", "v_mov_b32 v0, 0\nv_accvgpr_read_b32 v3, a0\n{}\nds_write_b32 v1, v0", "", "s_nop 0", "AGPR move"),
    ("gfx90a", "v_mov_b32 v0, 0\nv_mfma_f64_4x4x4f64 a[0:1], v[2:3], v[2:3], 0\n{}\nds_write_b32 v1, v0", "", "s_nop 0",
     "f64 MFMA"),
    ("gfx90a", kernel("", ".amdhsa_accum_offset 8\n.amdhsa_private_segment_fixed_size {}"), "4", "0",
     "asks for a stack"),
    ("gfx906", "global_store_dword v0, v1, s[0:1]\n{}\ns_barrier", "", "s_waitcnt vmcnt(0)", "BackOffBarrier"),
    ("gfx906", "ds_gws_sema_v gds\n{}", "", "s_waitcnt 0", "GWS"),
    ("gfx900", "scratch_load_dword v0, off, s0 offset:{}", "-4", "4", "negative-scratch"),
    ("gfx1010", "scratch_load_ubyte v0, v0, off offset:{}", "-3", "-4", "negative-unaligned"),
    ("gfx900", "s_mov_b32 vcc_lo, 0\n{}\ns_cbranch_vccz on\non:", "", "s_mov_b64 vcc, vcc", "vccz"),
    ("gfx1100", "{}\ns_sendmsg sendmsg(MSG_DEALLOC_VGPRS)", "", "s_nop 0", "Dealloc"),
    ("gfx1100", "s_clause {}", "32", "31", "clause"),
    ("gfx1100", "ds_load_u16_d16 v0, v1\n{}\nv_mov_b16 v0.h, 0", "", "s_waitcnt lgkmcnt(0)", "not have been loaded"),
    ("gfx1201", ".long 0xd6810000, {} ; v_s_exp_f16", "0xf2", "0x01", "inline constant"),
    ("gfx1201", "s_getpc_b64 s[0:1]\n{}\ns_add_co_u32 s0, s0, 8\ns_add_co_ci_u32 s1, s1, 0", "",
     "s_sext_i32_i16 s1, s1", "GetPC"),
    ("gfx1250", kernel("v_nop\nglobal_prefetch_b8 v0, s[0:1]\n{}\ns_wait_xcnt 0"), "",
     "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 25, 1), 1", "REPLAY_MODE"),
    ("gfx1250", "s_monitor_sleep {}", "0x8000", "0x7f", "time limit"),
    ("gfx1010", "s_cbranch_scc0 on\n.fill {}, 4, 0xbf800000\non:", "63", "64", "0x3f"),
    ("gfx1010", "flat_load_dword v0, v[2:3] {}", "offset:4", "", "offset"),
]


@pytest.mark.parametrize("chip, text, broken, kept, word", FOUND, ids=[f"{row[0]}-{row[4]}" for row in FOUND])
def test_the_checker_finds_the_fault(comber, chip, text, broken, kept, word):
    def causes(filling):
        path = comber.folder / "code.s"
        path.write_text(text.format(filling) + "\n.text\ns_endpgm\n")
        done = comber("check", f"-mcpu={chip}", "--json", path, status=None)
        assert done.stdout, done.stderr
        return [finding["cause"] for finding in json.loads(done.stdout)["findings"]]

    assert causes(kept) == []
    [cause] = causes(broken)
    assert word in cause


@pytest.mark.parametrize("chip, code", [
    ("gfx1100", "v_dual_sub_f32 v0, v10, v11 :: v_dual_sub_f32 v1, v12, v13"),
    ("gfx900", "global_load_dword v4, v[0:1], off\n" + "global_load_dword v5, v[2:3], off\n" * 5
     + "global_load_dword v0, v[2:3], off"),
    ("gfx9-4-generic", "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], 0\ns_nop 10\nv_mov_b32 v20, v3"),
])
def test_rules_that_llc_22_lacks_can_be_left_out(comber, chip, code):
    path = comber.folder / "code.s"
    path.write_text(f"{code}\ns_endpgm\n")
    comber("check", f"-mcpu={chip}", path, status=1)
    comber("check", f"-mcpu={chip}", "--llc-22", path)
