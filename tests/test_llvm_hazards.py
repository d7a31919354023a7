"""LLVM's own hazard passes must add nothing to Comber's code. `judges/llvm_hazards.cpp` runs them on code objects."""

import random
import re

import pytest
from conftest import CHIPS, ROOT, TRIPLE, run

from tools.chips import chips
from tools.fuzz.generate import generate
from tools.fuzz.program import to_ir
from tools.fuzz.trial import Setting

GENERIC = [name for name, chip in chips().items() if chip.members]
TARGETS = [(name, chips()[name].wave_sizes[0]) for name in CHIPS + GENERIC] + [("gfx1010", 64), ("gfx1100", 64)]
GUARD = re.compile(r"^\t(s_nop|v_nop|s_wait_alu|s_waitcnt_depctr|s_waitcnt_vscnt)\b.*\n", re.M)
LAST_CALL = """
define i32 @inner(i32 %x) noinline {
  ret i32 %x
}
define i32 @outer(i32 %x) {
  %y = call i32 @inner(i32 %x)
  ret i32 %y
}
"""


def random_kernels(chip, wave):
    setting = Setting(chip, wave, "verify", ())
    return TRIPLE + "".join(to_ir(generate(seed, setting.machine, setting.missing_features)) for seed in range(12))


def judge(comber, chip, wave, *files, status):
    return run(comber.path.with_name("llvm_hazards"), chip, f"+wavefrontsize{wave}", *files, status=status).stdout


@pytest.mark.parametrize("chip, wave", TARGETS)
def test_llvm_adds_nothing(comber, chip, wave):
    attributes = f"-mattr=+wavefrontsize{wave}"
    files = [comber.compile(random_kernels(chip, wave), attributes, "--stress-sgprs=24", chip=chip, name="r.hsaco"),
             comber.compile(LAST_CALL, attributes, chip=chip, name="call.hsaco"),
             comber.compile(ROOT / "examples/matmul/matmul.ll", attributes, chip=chip)]
    assert re.fullmatch(r"0 added to \d{4,} instructions\n", judge(comber, chip, wave, *files, status=0))


@pytest.mark.parametrize("chip, wave", [("gfx942", 64), ("gfx1010", 32), ("gfx1100", 64), ("gfx1201", 32)])
def test_llvm_misses_the_guards_once_they_are_weakened(comber, tmp_path, chip, wave):
    attributes = f"-mattr=+wavefrontsize{wave}"
    assembly = comber.assembly(random_kernels(chip, wave), attributes, chip=chip)
    (tmp_path / "bare.s").write_text(GUARD.sub("\ts_nop 0\n", assembly))  # Each function keeps its size.
    comber("as", attributes, tmp_path / "bare.s", "-o", tmp_path / "bare.hsaco")
    assert "before" in judge(comber, chip, wave, tmp_path / "bare.hsaco", status=1)


# V, S and A stand for a register of that bank, and with a digit for so many. M is a lane mask. A chip gets those that
# llvm-mc takes. Left out is what llc guards needlessly; docs/internals/waits-and-hazards.md has the list.
INSTRUCTIONS = """
    v_mov_b32 V, V | v_add_f32 V, S, V | v_exp_f32 V, V | v_fma_f64 V2, V2, V2, V2 | v_swap_b32 V, V | v_nop | v_nop
    v_cmp_eq_u32 M, V, V | v_cmpx_eq_u32 V, V | v_cmpx_ne_u32 V, V | v_cmpx_lt_u32 V, V | v_cmpx_eq_u32 vcc, V, V
    v_cndmask_b32 V, V, V, M | v_add_co_u32 V, M, V, V | v_div_scale_f32 V, M, V, V, V | v_div_fmas_f32 V, V, V, V
    v_readlane_b32 S, V, S | v_readfirstlane_b32 S, V | v_writelane_b32 V, S, 1 | v_mov_b32_dpp V, V row_shr:1
    v_mov_b32_sdwa V, V dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE | v_pk_add_f16 V, V, V | v_fma_mixhi_f16 V, V, V, V
    v_permlane16_b32 V, V, S, S | v_permlane64_b32 V, V | v_permlane16_swap_b32 V, V | v_permlane_xor_b32 V, V, S, S
    v_accvgpr_read_b32 V, A | v_accvgpr_write_b32 A, V | v_mfma_f32_16x16x4f32 A4, V, V, A4
    v_mfma_f64_4x4x4f64 V2, V2, V2, V2 | v_wmma_f32_16x16x16_f16 V8, V8, V8, V8 | v_wmma_f32_16x16x32_f16 V8, V8, V8, V8
    s_mov_b32 S, S | s_mov_b32 m0, S | s_mov_b64 S2, exec | s_mov_b64 exec, S2 | s_movrels_b32 S, S | s_nop 0
    s_getreg_b32 S, hwreg(HW_REG_MODE) | s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), S | s_denorm_mode 3 | s_setprio 1
    s_load_dword S, S2, 0 | global_load_dword V, V, S2 | global_store_dwordx4 V2, V4, off | flat_load_dword V, V2
    global_atomic_fmax V2, V, off | buffer_store_dwordx4 V4, V, S4, S offen | ds_read_b32 V, V | ds_write_b32 V, V
"""


def random_instructions(rng, chip, wave):
    def register(match):
        bank, count = ("s", wave // 32) if match[1] == "M" else (match[1].lower(), int(match[2] or 1))
        first = count * rng.randrange(4 if count == 1 else 2) + (8 if bank == "s" else 0)
        return f"{bank}[{first}:{first + count - 1}]"

    forms = re.split(r" \| |\n +", INSTRUCTIONS.strip())
    lines = [re.sub(r"\b([VSAM])(\d?)\b", register, form) for form in forms * 12]
    errors = run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", f"-mattr=+wavefrontsize{wave}",
                 "-filetype=null", input="\n".join(lines), status=None).stderr
    refused = set(map(int, re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.M)))
    return [line for number, line in enumerate(lines, 1) if number not in refused]


@pytest.mark.parametrize("chip, wave", TARGETS)
def test_llvm_and_the_checker_accept_random_inline_assembly(comber, chip, wave):
    rng = random.Random(1)
    instructions = random_instructions(rng, chip, wave)

    def statement():
        lines = rng.choices(instructions, k=30)
        if not any("mfma" in line for line in lines):  # At a join, llc mixes up the MFMAs of the two paths.
            branch, label = sorted(rng.sample(range(len(lines)), 2))
            lines[branch], lines[label] = "s_cbranch_scc0 on${:uid}", "on${:uid}:"
        return r"\0A".join(lines)

    module = "".join(f'define amdgpu_kernel void @k{i}() {{\ncall void asm sideeffect "{statement()}", ""()\n'
                     "ret void\n}\n" for i in range(400))
    code = comber.compile(module, f"-mattr=+wavefrontsize{wave}", chip=chip)
    assert re.fullmatch(r"0 added to \d{5,} instructions\n", judge(comber, chip, wave, code, status=0))
