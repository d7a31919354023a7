"""comber check. A line starting `+` is a guard: code with it must pass, and code without it must get it as the mend."""

import json

import pytest

GUARDED = {
    "load": ("gfx942", "missing-wait", """
        global_load_dword v1, v[4:5], off
        global_load_dword v2, v[4:5], off
      + s_waitcnt vmcnt(1)
        v_mov_b32 v3, v1"""),
    "overwritten_load": ("gfx942", "missing-wait", """
        ds_read_b32 v1, v0
      + s_waitcnt lgkmcnt(0)
        v_mov_b32 v1, 0"""),
    "scalar_loads_finish_in_any_order": ("gfx942", "missing-wait", """
        s_load_dword s2, s[0:1], 0
        s_load_dword s3, s[0:1], 4
        s_waitcnt lgkmcnt(1)
      + s_waitcnt lgkmcnt(0)
        s_mov_b32 s4, s2"""),
    "scalar_load_does_not_vouch_for_lds": ("gfx942", "missing-wait", """
        ds_read_b32 v1, v0
        s_load_dword s3, s[0:1], 4
        s_waitcnt lgkmcnt(1)
      + s_waitcnt lgkmcnt(0)
        v_mov_b32 v2, v1"""),
    "flat_needs_both_counters": ("gfx942", "missing-wait", """
        flat_load_dword v1, v[4:5]
        s_waitcnt vmcnt(0)
      + s_waitcnt lgkmcnt(0)
        v_mov_b32 v2, v1"""),
    "path_that_skips_a_load": ("gfx942", "missing-wait", """
        global_load_dword v1, v[4:5], off
        s_cbranch_scc0 join
        global_load_dword v2, v[4:5], off
      join:
        s_waitcnt vmcnt(1)
      + s_waitcnt vmcnt(0)
        v_mov_b32 v3, v1"""),
    "back_edge": ("gfx942", "missing-wait", """
      loop:
      + s_waitcnt vmcnt(0)
        v_add_u32 v2, v2, v1
        global_load_dword v1, v[4:5], off
        s_cbranch_scc0 loop"""),
    "stores_count_apart": ("gfx1100", "missing-wait", """
        global_load_b32 v1, v[4:5], off
        global_store_b32 v[4:5], v2, off
        s_waitcnt vmcnt(1)
      + s_waitcnt vmcnt(0)
        v_mov_b32 v3, v1"""),
    "split_counters": ("gfx1201", "missing-wait", """
        s_load_b32 s2, s[0:1], 0
        s_wait_dscnt 0
      + s_wait_kmcnt 0x0
        s_mov_b32 s3, s2"""),
    "replayed_address": ("gfx1250", "missing-wait", """
        global_load_b32 v1, v[4:5], off
      + s_wait_xcnt 0x0
        v_mov_b32 v4, 0"""),
    "return": ("gfx906", "missing-wait", """
        global_load_dword v0, v[4:5], off
      + s_waitcnt vmcnt(0)
        s_setpc_b64 s[30:31]"""),
    "halves_from_two_queues": ("gfx1151", "missing-wait", """
        ds_load_u16_d16 v1, v0
        ds_load_u16_d16_hi v1, v0 offset:8
        global_load_d16_b16 v2, v[4:5], off
      + s_waitcnt vmcnt(0)
        ds_load_u16_d16_hi v2, v0"""),
    "barrier": ("gfx942", "lds-write-at-barrier", """
        ds_write_b32 v0, v1
      + s_waitcnt lgkmcnt(0)
        s_barrier"""),
    "last_lane_of_a_transfer": ("gfx942", "transfer-overlap", """
        s_mov_b32 m0, 512
        v_mov_b32 v1, 512
        global_load_lds_dword v[4:5], off
        global_load_lds_dword v[4:5], off offset:256
        ds_read_b32 v3, v1 offset:512
      + s_waitcnt vmcnt(1)
        ds_read_b32 v2, v1 offset:252"""),
    "existing_nop_counts": ("gfx942", "missing-wait-states", """
        v_readfirstlane_b32 s4, v0
        s_nop 1
      + s_nop 2
        global_load_dword v1, v2, s[4:5]"""),
    "dpp_across_a_branch": ("gfx90a", "missing-wait-states", """
        v_mov_b32 v1, 1
        s_cbranch_scc0 join
        s_nop 7
      join:
      + s_nop 0
        v_mov_b32_dpp v2, v1 row_shr:1"""),
    "matrix_result": ("gfx942", "missing-wait-states", """
        v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]
        v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]
      + s_nop 10
        v_mov_b32 v20, v3"""),
    "matrix_result_on_gfx950": ("gfx950", "missing-wait-states", """
        v_mfma_f32_32x32x16_f16 v[0:15], v[16:19], v[20:23], v[0:15]
      + s_nop 11
        v_mov_b32 v24, v3"""),
    "separate_agpr_file": ("gfx908", "missing-wait-states", """
        v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]
      + s_nop 3
        v_accvgpr_read_b32 v2, a0"""),
    "denormal_mode_after_an_atomic": ("gfx1010", "missing-wait-states", """
        global_atomic_fmax v[0:1], v2, off
        v_mov_b32 v3, 0
        s_denorm_mode 0
        global_atomic_fmax v[0:1], v2, off
        s_mov_b32 s0, 0
      + s_nop 1
        s_denorm_mode 0"""),
    "vskip": ("gfx900", "missing-wait-states", """
        s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0
      + s_nop 1
        v_mov_b32 v0, 0"""),
    "mode_after_setvskip": ("gfx900", "missing-wait-states", """
        s_setvskip s0, 0
      + s_nop 1
        s_getreg_b32 s1, hwreg(HW_REG_MODE)"""),
    "return_from_trap": ("gfx900", "missing-wait-states", """
        s_setreg_b32 hwreg(HW_REG_TRAPSTS), s0
      + s_nop 0
        s_rfe_b64 s[2:3]"""),
    "priority": ("gfx1201", "missing-wait-states", """
        s_setprio 1
      + s_nop 0
        s_getreg_b32 s1, hwreg(HW_REG_STATUS)"""),
    "two_partial_results": ("gfx942", "missing-wait-states", """
        v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD
      + s_nop 0
        v_mov_b32_sdwa v0, v2 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE"""),
    "transcendental": ("gfx942", "missing-wait-states", """
        v_rcp_f32 v1, v0
      + s_nop 0
        v_add_f32 v2, v1, v1"""),
}


def findings(comber, text, chip="gfx942", *flags):
    path = comber.folder / "code.s"
    path.write_text(text + "\ns_endpgm\n")
    done = comber("check", f"-mcpu={chip}", "--json", *flags, path, status=None)
    found = json.loads(done.stdout)["findings"]
    assert done.returncode == int(any(finding["kind"] != "needless-wait" for finding in found))
    return found


@pytest.mark.parametrize("name", GUARDED)
def test_guard_is_needed_and_enough(comber, name):
    chip, kind, text = GUARDED[name]
    lines = [line.strip() for line in text.splitlines()]
    guard = next(line for line in lines if line.startswith("+"))
    assert findings(comber, "\n".join(line.lstrip("+") for line in lines), chip) == []
    [finding] = findings(comber, "\n".join(line for line in lines if line != guard), chip)
    assert (finding["kind"], finding["mend"]) == (kind, guard[2:])
    assert finding["consumer"]["line"] == lines.index(guard) + 1


def test_loads_of_one_queue_may_share_a_register(comber):
    assert findings(comber, "global_load_dword v1, v[4:5], off\nglobal_load_dword v1, v[6:7], off") == []


def test_message_names_the_macro_the_producer_and_the_mend(comber):
    path = comber.folder / "macro.s"
    path.write_text(".set R, 3\n.macro use r\n  v_mov_b32 v0, v[\\r]\n.endm\nds_read_b32 v[R], v1\nuse R\ns_endpgm\n")
    lines = comber("check", "-mcpu=gfx942", path, status=1).stderr.splitlines()
    assert [line.split(":")[1] for line in lines] == ["3", "6", "5", "3"]
    assert "v3 may not have been loaded" in lines[0] and "ds_read_b32 v3, v1" in lines[2] and "lgkmcnt(0)" in lines[3]


def test_pedantic_weakens_and_drops_waits(comber):
    text = """global_load_dword v1, v[4:5], off
              global_load_dword v2, v[4:5], off
              s_waitcnt vmcnt(0)
              v_mov_b32 v3, v1
              s_waitcnt lgkmcnt(0)"""
    assert findings(comber, text) == []
    found = findings(comber, text, "gfx942", "--pedantic")
    assert [(finding["consumer"]["line"], finding["mend"]) for finding in found] == [(3, "s_waitcnt vmcnt(1)"), (5, "")]


def test_reachable_garbage_is_reported_and_data_is_not(comber):
    assert [finding["kind"] for finding in findings(comber, "s_nop 0\n.long 0xffffffff")] == ["undecodable"]
    assert findings(comber, "s_branch over\n.long 0xffffffff\nover:") == []


def test_code_object_gives_addresses(comber, llvm_link):
    path = comber.folder / "f.s"
    path.write_text(".globl f\n.type f,@function\nf:\nds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_endpgm\n")
    [finding] = json.loads(comber("check", "--json", llvm_link(path), status=1).stdout)["findings"]
    assert finding["function"] == "f" and finding["consumer"]["address"] - finding["producer"]["address"] == 8
