"""Each rule that the emulator enforces: code that breaks it is reported, and the mended code passes."""

import json
import re

import numpy as np
import pytest
from assembly_kernel import AssemblyKernel

LOAD = "global_load_dword v10, v1, s[4:5];"
SECOND_LOAD = "global_load_dword v11, v1, s[4:5];"
USE = ";v_mov_b32 v12, v10; WAIT"
TRANSFER = "s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v1, s[4:5]; v_lshlrev_b32 v14, 2, v0;"
MFMA = "v_mfma_f32_16x16x16_f16 v[10:13], v[2:3], v[4:5], 0;"
WMMA = "v_wmma_f32_16x16x16_f16 {}, {}, v[6:9], 0;"

# chip, the code with a gap, what fails in the gap, what passes in it, the message
RULES = [
    ("gfx942", LOAD + "{}" + USE, "", "s_waitcnt vmcnt(0)", r"`v_mov_b32_e32 v12, v10` at 0x\w+ in wave 0 .*lane 0 "
     r"reads v10 before `global_load_dword v10.*vmcnt"),
    ("gfx942", LOAD + SECOND_LOAD + "s_waitcnt vmcnt({})" + USE, "2", "1", "reads v10"),
    ("gfx942", LOAD + "{}; v_mov_b32 v10, 0", "", "WAIT", "overwrites v10"),
    ("gfx942", "s_mov_b64 exec, 0xf0;" + LOAD + "s_mov_b64 exec, {}" + USE, "0x3f", "0xf", "lane 4 reads v10"),
    ("gfx942", "s_load_dword s8, s[4:5], 0; s_load_dword s9, s[4:5], 0; s_waitcnt lgkmcnt({}); s_mov_b32 s10, s8",
     "1", "0", "reads s8"),
    ("gfx942", "ds_read_b32 v10, v1; s_load_dword s9, s[4:5], 0; s_waitcnt lgkmcnt({})" + USE, "1", "0", "lgkmcnt"),
    ("gfx1100", LOAD + "{}, s[4:5]; s_waitcnt vmcnt(1)" + USE,
     "global_store_dword v1, v2", "global_load_dword v11, v1", "reads v10"),
    ("gfx942", "s_mov_b64 s[8:9], 0; s_mov_b64 s[10:11], 0;" + LOAD + "{}; buffer_atomic_add v10, off, s[8:11], 0", "",
     "WAIT", "reads v10"),
    ("gfx1201", LOAD + "{} 0" + USE, "s_wait_dscnt", "s_wait_loadcnt", "loadcnt"),
    ("gfx1201", LOAD + "{};" + LOAD + "WAIT", "", "WAIT", "overwrites v10"),
    ("gfx942", TRANSFER + "{}; ds_read_b32 v10, v14; WAIT", "", "s_waitcnt vmcnt(0)", "reads LDS address 0 before"),
    ("gfx1250", "global_load_async_to_lds_b32 v1, v1, s[4:5]; {} 0; ds_load_b32 v10, v1; WAIT", "s_wait_loadcnt",
     "s_wait_asynccnt", "reads LDS address 0 before"),
    ("gfx942", "global_store_dword v1, v2, s[6:7] offset:{}", "16", "12",
     r"lane 63 writes 4 bytes out of bounds, at offset 1024 of argument 1 \(1024 bytes\)"),
    ("gfx942", "global_load_dword v10, v1, s[4:5] offset:{}; WAIT", "-4", "0", "lane 0 reads .* offset -4"),
    ("gfx942", "v_mov_b32 v14, 0; global_store_dword v14, v2, {}", "s[0:1]", "s[4:5]", "read-only"),
    ("gfx942", "ds_write_b32 v1, v2 offset:{}", "16", "12", "lane 63 .* LDS address 1024"),
    ("gfx942", "scratch_store_dword off, v2, off offset:{}", "16", "12", "scratch address 16"),
    ("gfx1030", "s_mov_b32 s8, 0; {}", "scratch_store_dword off, v2, s8", "", "FLAT_SCRATCH"),
    ("gfx942", "v_mov_b32 {}, 0", "v48", "v47", "v48 is out of bounds"),
    ("gfx942", "v_accvgpr_write_b32 {}, 0", "a16", "a15", "a16 is out of bounds"),
    ("gfx942", "global_atomic_add v1, v2, s[4:5] offset:{}", "2", "4", "misaligned"),
    ("gfx942", "v_readfirstlane_b32 s4, v1; s_mov_b64 s[8:9], 0; s_mov_b32 s4, s6; s_mov_b32 s5, s7; s_nop {};" + LOAD +
     "WAIT", "0", "1", "after `v_readfirstlane_b32 s4, v1`.*5 wait states are needed, and 4 have passed"),
    ("gfx942", "v_mov_b32 v14, v2; s_nop {}; v_mov_b32_dpp v10, v14 row_shr:1", "0", "1", " 2 wait states are needed"),
    ("gfx942", "v_exp_f32 v14, v2; {}; v_add_f32 v10, v14, v14", "", "s_nop 0", " 1 wait states are needed"),
    ("gfx942", MFMA + "s_nop {}; v_mov_b32 v14, v11", "5", "6", " 7 wait states are needed"),
    ("gfx942", "v_cmp_eq_u32 vcc, v2, v3; s_branch on; s_nop 7; on:; {}; v_cndmask_b32 v10, v2, v3, vcc", "",
     "s_nop 0", " 2 wait states are needed"),
    ("gfx908", "v_accvgpr_write_b32 a0, v2; s_nop {}; v_accvgpr_read_b32 v10, a0", "1", "2",
     " 3 wait states are needed"),
    ("gfx1201", WMMA.format("v[16:23]", "v[2:5]") + "{};" + WMMA.format("v[24:31]", "v[16:19]"), "s_nop 7", "v_nop",
     "1 vector instructions are needed"),
    ("gfx942", "v_mov_b32 v14, {}; scratch_store_dword v14, v2, off offset:8", "-4", "4", "out of bounds"),
    ("gfx942", "{}", ".long 0xffffffff", "", "0xffffffff at .* is no instruction of gfx942"),
    ("gfx942", "{}", "ds_gws_sema_v gds", "", "does not implement"),
    ("gfx1250", "{}", "tensor_stop", "", "does not implement"),
    ("gfx942", "s_trap {}", "2", "3", "traps"),
    ("gfx942", "s_mov_b64 s[8:9], 0; {}", "s_setpc_b64 s[8:9]", "", "leaves the code.*reached after `s_setpc"),
]


@pytest.mark.parametrize("chip, code, broken, mended, message", RULES)
def test_rule(comber, chip, code, broken, mended, message):
    assert re.search(message, AssemblyKernel(comber, code.format(broken), chip).fault())
    assert AssemblyKernel(comber, code.format(mended), chip).run().stderr == ""


def exchange(between):
    """Each of two waves stores its ids, and reads the other's."""
    return ("v_lshlrev_b32 v14, 2, v0; ds_write_b32 v14, v0; v_xor_b32 v14, 0x100, v14;" + between +
            "; ds_read_b32 v10, v14; WAIT")


def test_barrier_orders_lds(comber):
    done = AssemblyKernel(comber, exchange("WAIT; s_barrier")).run(results=[np.arange(128, dtype=np.uint32) ^ 64])
    assert done.stderr == ""


def test_store_must_finish_before_the_barrier(comber):
    assert "reached the barrier without waiting" in AssemblyKernel(comber, exchange("s_barrier")).fault(lanes=128)


def test_race_is_a_warning_unless_asked(comber):
    kernel = AssemblyKernel(comber, exchange("WAIT"))
    assert "warning: LDS race" in kernel.run(lanes=128).stderr
    assert "error: LDS race" in kernel.fault("--fail-on-warning", lanes=128)
    assert "64 of 128 elements differ" in kernel.fault(results=[np.arange(128, dtype=np.uint32) ^ 64])


@pytest.mark.parametrize("access", ["ds_write_b32 v14, v14; ds_read_b32 v10, v14", "ds_add_u32 v14, v0"])
def test_harmless_sharing_is_no_race(comber, access):
    assert AssemblyKernel(comber, f"v_mov_b32 v14, 8; {access}; WAIT").run(lanes=256).stderr == ""


@pytest.mark.parametrize("read", ["v_mov_b32 v10, v20", "v_mov_b32 v10, s20", "ds_read_b32 v10, v1; WAIT",
                                  "scratch_load_dword v10, off, off; WAIT"])
def test_unset_state_is_junk_but_may_be_read(comber, read):
    AssemblyKernel(comber, read).run(results=[np.full(64, np.nan, np.float32)], ulp=0)


def test_overrun_of_a_tiny_buffer_is_an_error(comber):
    store = "global_store_dword v1, v2, s[6:7] offset:16"
    assert "out of bounds, at offset 16 of argument 1 (16 bytes)" in AssemblyKernel(comber, store).fault(lanes=1)


@pytest.mark.parametrize("offset, loaded, warns", [(-4, 0, True), (-8, 0, False), (0, 8, False)])
def test_negative_buffer_offset_is_out_of_range(comber, offset, loaded, warns):
    body = f"s_mov_b32 s6, 64; s_mov_b32 s7, 0x27000; v_mov_b32 v14, {offset}; s_nop 4;" \
           "buffer_load_dword v10, v14, s[4:7], 0 offen offset:4; s_load_dwordx2 s[6:7], s[0:1], 8; WAIT"
    done = AssemblyKernel(comber, body).run(inputs=[np.uint32([7]), np.uint32([8])], results=[np.uint32([loaded])])
    assert ("negative vector offset" in done.stderr) == warns


@pytest.mark.parametrize("offset, warns", [(-8, True), (-1, False), (0x80000000, False)])
def test_an_underrun_of_a_buffer_without_a_size_is_told_from_a_mask(comber, offset, warns):
    body = f"s_mov_b32 s6, 0x7ffffffe; s_mov_b32 s7, 0x27000; v_mov_b32 v14, {offset}; s_nop 4;" \
           "buffer_load_dword v10, v14, s[4:7], 0 offen; s_load_dwordx2 s[6:7], s[0:1], 8; WAIT"
    done = AssemblyKernel(comber, body).run(inputs=[np.uint32([7])], results=[np.uint32([0])])
    assert "drops its access to offset -8 of argument 0" in done.stderr if warns else done.stderr == ""


def test_endless_loop_stops(comber):
    message = AssemblyKernel(comber, "again:; s_branch again").fault("--step-limit=1000")
    assert "step limit: no wave has ended for 1000 instructions" in message


@pytest.mark.parametrize("who, launch", [("v_readfirstlane_b32 s8, v0", {"lanes": 128}),
                                         ("s_mov_b32 s8, s2", {"groups": 2})])
def test_waves_and_groups_take_turns(comber, who, launch):
    """The first spins on a flag that the second sets."""
    body = f"""{who}; v_mov_b32 v14, 0; v_mov_b32 v10, 1; s_cmp_eq_u32 s8, 0; s_cbranch_scc1 spin
               global_store_dword v14, v10, s[4:5] sc1; s_endpgm
               spin:; global_load_dword v10, v14, s[4:5] sc1; WAIT; s_nop 0; s_nop 0; s_nop 0; s_nop 0
               v_cmp_eq_u32 vcc, 0, v10; s_cbranch_vccnz spin"""
    assert "1 passed, 0 failed" in AssemblyKernel(comber, body).run(**launch).stdout


def test_trace_shows_results(comber):
    assert "v_mov_b32_e32 v10, 42 ; v10 = 2a" in AssemblyKernel(comber, "v_mov_b32 v10, 42").run("--trace").stdout


def statistics(comber, body, chip="gfx942"):
    return json.loads(AssemblyKernel(comber, body, chip).run("--stats-json=-").stdout)[0]


def test_statistics_count_by_unit(comber):
    counted = statistics(comber, "s_mov_b32 s8, 10; loop:; v_exp_f32 v10, v2; s_sub_u32 s8, s8, 1; s_cbranch_scc0 loop")
    assert (counted["by_unit"]["trans"], counted["by_unit"]["salu"], counted["waves"]) == (11, 12, 1)
    assert counted["instructions"] == sum(counted["by_unit"].values())


def test_model_rewards_overlapped_loads(comber, chip):
    serial = statistics(comber, (LOAD + "WAIT;") * 2, chip)["modelled_cycles"]
    overlapped = statistics(comber, LOAD + SECOND_LOAD + "WAIT; WAIT", chip)["modelled_cycles"]
    assert overlapped["low_latency"] < overlapped["high_latency"] < serial["high_latency"]


@pytest.mark.parametrize("shift, conflicts", [(2, 0), (3, 2), (4, 6)])
def test_model_counts_bank_conflicts(comber, shift, conflicts):
    body = f"v_lshlrev_b32 v14, {shift}, v0; ds_read_b32 v10, v14; WAIT"
    assert statistics(comber, body)["lds_conflict_cycles"] == conflicts
