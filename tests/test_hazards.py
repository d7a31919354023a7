"""Wait states between pairs of instructions, against llc's hazard pass as a black box."""

import functools
import itertools
import json
import re

import pytest
from conftest import run

from tools.chips import chips

EXEC = ", implicit $exec"
FLOAT = ", implicit $mode" + EXEC
ALL = ["gfx908", "gfx90a", "gfx942", "gfx950"]  # Those with MFMA.
GFX9 = [name for name, chip in chips().items() if chip.generation == 9]

# Each instruction in our machine IR and in LLVM's; `llvm_registers` spells out the registers of the latter.
FIRSTS = {
    "compare": ("s[0:1] = v_cmp_eq_u32.e64 v0, v1", "s[0:1] = V_CMP_EQ_U32_e64 v0, v1" + EXEC),
    "compare_vcc": ("vcc = v_cmp_eq_u32 v0, v1", "V_CMP_EQ_U32_e32 v0, v1, implicit-def $vcc" + EXEC),
    "cmpx": ("vcc = v_cmpx_eq_u32 v0, v1", "V_CMPX_EQ_U32_e32 v0, v1, implicit-def $vcc, implicit-def $exec" + EXEC),
    "read_lane": ("s0 = v_readfirstlane_b32 v5", "s0 = V_READFIRSTLANE_B32 v5" + EXEC),
    "m0": ("m0 = s_mov_b32 0", "$m0 = S_MOV_B32 0"),
    "move": ("v0 = v_mov_b32 0", "v0 = V_MOV_B32_e32 0" + EXEC),
    "exp": ("v0 = v_exp_f32 v1", "v0 = V_EXP_F32_e32 v1" + FLOAT),
    "sdwa": ("v0.word1 = v_mov_b32.sdwa v1", "v0 = V_MOV_B32_sdwa 0, v1, 0, 5, 0, 6" + EXEC),
    "packed": ("v0 = v_pk_add_u16 v1.op_sel_hi, v2.op_sel_hi", "v0 = V_PK_ADD_U16 8, v1, 8, v2, 0, 0, 0, 0, 0" + EXEC),
    "wide_store": ("global_store_dwordx4 v[10:11], off, v[0:3]", "GLOBAL_STORE_DWORDX4 v[10:11], v[0:3], 0, 0" + EXEC),
    "setreg": ("s_setreg_b32 1, s5", "S_SETREG_B32 s5, 1, implicit-def $mode, implicit $mode"),
    "scalar_load": ("s[0:1] = s_load_dwordx2 s[4:5]", "s[0:1] = S_LOAD_DWORDX2_IMM s[4:5], 0, 0"),
    "agpr_write": ("a0 = v_accvgpr_write_b32 v9", "a0 = V_ACCVGPR_WRITE_B32_e64 v9" + EXEC),
}
SECONDS = {
    "select": ("v9 = v_cndmask_b32.e64 v8, v8, s[0:1]", "v9 = V_CNDMASK_B32_e64 0, v8, 0, v8, s[0:1]" + EXEC),
    "carry": ("v9, vcc = v_addc_co_u32 v8, v8, vcc",
              "v9 = V_ADDC_U32_e32 v8, v8, implicit-def $vcc, implicit $vcc" + EXEC),
    "read": ("v9 = v_mov_b32 v0", "v9 = V_MOV_B32_e32 v0" + EXEC),
    "write": FIRSTS["move"],
    "exp": ("v9 = v_exp_f32 v0", "v9 = V_EXP_F32_e32 v0" + FLOAT),
    "read_lane": ("s9 = v_readlane_b32 v0, s0", "s9 = V_READLANE_B32 v0, s0"),
    "write_lane": ("v0 = v_writelane_b32 s0, 1, v0", "v0 = V_WRITELANE_B32 s0, 1, v0"),
    "dpp": ("v9 = v_mov_b32.dpp v0 imm=1", "v9 = V_MOV_B32_dpp v9, v0, 1, 15, 15, 0" + EXEC),
    "load": ("v9 = global_load_dword v20, s[0:1]", "v9 = GLOBAL_LOAD_DWORD_SADDR s[0:1], v20, 0, 0" + EXEC),
    "lds_store": ("ds_write_b32 v20, v0", "DS_WRITE_B32_gfx9 v20, v0, 0, 0" + EXEC),
    "scalar_load": ("s[4:5] = s_load_dwordx2 s[8:9]", "s[4:5] = S_LOAD_DWORDX2_IMM s[8:9], 0, 0"),
    "fmas": ("v9 = v_div_fmas_f32 v8, v8, v8",
             "v9 = V_DIV_FMAS_F32_e64 0, v8, 0, v8, 0, v8, 0, 0, implicit $vcc" + FLOAT),
    "fma_f64": ("v[40:41] = v_fma_f64 v[42:43], v[42:43], v[42:43]",
                "v[40:41] = V_FMA_F64_e64 0, v[42:43], 0, v[42:43], 0, v[42:43], 0, 0" + FLOAT),
    "message": ("s_sendmsg 1", "S_SENDMSG 1, implicit $exec, implicit $m0"),
    "getreg": ("s9 = s_getreg_b32 1", "s9 = S_GETREG_B32 1, implicit $mode"),
    "agpr_read": ("v9 = v_accvgpr_read_b32 a0", "v9 = V_ACCVGPR_READ_B32_e64 a0" + EXEC),
    "agpr_write": ("a0 = v_accvgpr_write_b32 v0", "a0 = V_ACCVGPR_WRITE_B32_e64 v0" + EXEC),
}
# Our opcode, LLVM's, the dwords of the result and of a factor, and the chips.
PRODUCTS = [
    ("f32_4x4x1_16b_f32", "F32_4X4X1F32", 4, 1, ALL),
    ("f32_16x16x4_f32", "F32_16X16X4F32", 4, 1, ALL),
    ("f32_32x32x2_f32", "F32_32X32X2F32", 16, 1, ALL),
    ("f32_4x4x4_16b_f16", "F32_4X4X4F16", 4, 2, ALL),
    ("f32_16x16x16_f16", "F32_16X16X16F16", 4, 2, ALL),
    ("f32_32x32x8_f16", "F32_32X32X8F16", 16, 2, ALL),
    ("f32_32x32x4_2b_f16", "F32_32X32X4F16", 32, 2, ALL),
    ("f64_4x4x4_4b_f64", "F64_4X4X4F64", 2, 2, ALL[1:]),
    ("f64_16x16x4_f64", "F64_16X16X4F64", 8, 2, ALL[1:]),
    ("f32_16x16x32_f16", "F32_16X16X32_F16", 4, 4, ALL[3:]),
    ("f32_32x32x16_f16", "F32_32X32X16_F16", 16, 4, ALL[3:]),
]


def llvm_registers(text):
    def spell(match):
        first, last = int(match[2] or match[4]), int(match[3] or match[4])
        return "$" + "_".join(f"{match[1]}gpr{number}" for number in range(first, last + 1))

    return re.sub(r"\b([sva])(?:\[(\d+):(\d+)\]|(\d+)\b)", spell, text)


def product(row, result, accumulator, factor="v"):
    ours, theirs, width, factor_width, _ = row
    d, c = (f"a[{first}:{first + width - 1}]" for first in (result, accumulator))
    operands = f"{factor}[0:{factor_width - 1}], v[100:{99 + factor_width}], {c}"
    return f"{d} = v_mfma_{ours} {operands}", f"{d} = V_MFMA_{theirs}_e64 {operands}, 0, 0, 0" + FLOAT


def pairs(chip):
    chip = chips()[chip].family
    plain = itertools.product(FIRSTS.values(), SECONDS.values())
    yield from (pair for pair in plain if chip in ALL or "accvgpr" not in str(pair))
    rows = [row for row in PRODUCTS if chip in row[4]]
    for row in rows:
        yield from ((first, product(row, 64, 0)) for first in FIRSTS.values())
        yield from ((product(row, 0, 64), second) for second in SECONDS.values())
        yield product(row, 64, 0), SECONDS["agpr_write"]
        yield product(row, 0, 0), product(row, 0, 0)
        for other in rows:
            yield product(row, 0, 64), product(other, 128, 0)
            yield product(row, 0, 64), product(other, 128, 128, factor="a")


def llvm_kernels(cases):
    """A module of machine IR, with a kernel for each list of instructions."""
    heads = "".join(f"  define amdgpu_kernel void @k{i}() {{ ret void }}\n" for i in range(len(cases)))
    functions = "".join(f"---\nname: k{i}\nbody: |\n  bb.0:\n    " + "\n    ".join(case) + "\n    S_ENDPGM 0\n...\n"
                        for i, case in enumerate(cases))
    return f"--- |\n{heads}...\n{llvm_registers(functions)}"


def bodies(assembly):
    texts = re.findall(r"^k\d+:(.*?)s_endpgm", assembly, re.S | re.M)
    lines = [[line.partition(";")[0].strip() for line in text.splitlines()] for text in texts]
    return [[line for line in body if line and not line.startswith("s_delay_alu")] for body in lines]


def wait_states(text, separator):
    bodies = re.split(separator, text, flags=re.M)[1:]
    return [sum(int(count) + 1 for count in re.findall(r"s_nop (\d+)", body, re.I)) for body in bodies]


def is_cautious(chip, first, second):
    """Pairs for which the manuals ask for more than llc does, or for which one rule of ours covers several of its."""
    if chip == "gfx9-4-generic" and "mfma" in first:
        return True  # llc forgets that gfx950 is a member.
    return "mfma" in first and ("mfma" in second or "f64" in first) or "accvgpr" in first or "dwordx4" in first


@pytest.mark.parametrize("chip", GFX9)
def test_distances_equal_llc(comber, tmp_path, chip):
    cases = list(pairs(chip))
    source = tmp_path / "pairs.mir"
    source.write_text("".join(f"kernel @k{i}\n{a[0]}\n{b[0]}\n" for i, (a, b) in enumerate(cases)))
    ours = wait_states(comber("compile", f"-mcpu={chip}", "--run-pass=hazards", source).stdout, "^kernel")
    form = "---\nname: k{}\nbody: |\n  bb.0:\n    {}\n    {}\n...\n"
    module = "".join(form.format(i, a[1], b[1]) for i, (a, b) in enumerate(cases))
    done = run("llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-x", "mir", "-run-pass=post-RA-hazard-rec",
               "-o", "-", input=llvm_registers(module))
    theirs = wait_states(done.stdout, "^body:")
    assert len(ours) == len(theirs) == len(cases)
    differences = [
        f"{a[0]} / {b[0]}: {mine}, llc {other}"
        for (a, b), mine, other in zip(cases, ours, theirs)
        if mine < other or (mine > other and not is_cautious(chip, a[0], b[0]))
    ]
    assert not differences, "\n".join(differences)


# Pairs that llc keeps apart although no manual asks for it. The compiler follows llc, and the checker the manuals.
ONLY_LLC = re.compile(r"v_cmpx.* / global_|v_cmp.* / v_addc|v_pk_|v_mov_b32_sdwa.* / v_mov_b32_e32 v0,"
                      r"|v_accvgpr_write.* / v_accvgpr_write")


@functools.cache
def guarded_by_llc(chip):
    return run("llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-x", "mir", "-start-before=post-RA-hazard-rec",
               "-o", "-", input=llvm_kernels([(a[1], b[1]) for a, b in pairs(chip)])).stdout


@pytest.mark.parametrize("chip", GFX9)
def test_the_checker_accepts_the_compilers_distances(comber, chip):
    statements = [rf"{first}\0A{second}" for first, *_, second in bodies(guarded_by_llc(chip))]
    module = "".join(f'define amdgpu_kernel void @k{i}() #0 {{\ncall void asm sideeffect "{text}", ""()\nret void\n}}\n'
                     for i, text in enumerate(statements))
    module += 'attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }\n'
    assert len(bodies(comber.assembly(module, chip=chip))) == len(statements)  # Compiling runs the checker.


@pytest.mark.parametrize("chip", GFX9)
def test_the_checker_needs_the_last_of_llcs_wait_states(comber, tmp_path, chip):
    guarded = guarded_by_llc(chip)

    def rejected(assembly):
        (tmp_path / "code.s").write_text(assembly)
        report = comber("check", f"-mcpu={chip}", "--llc-22", "--json", tmp_path / "code.s", status=None).stdout
        return {found["function"] for found in json.loads(report)["findings"] if found["kind"] != "missing-wait"}

    assert rejected(guarded) == set()
    short = {}
    for i, (first, *nops, second) in enumerate(bodies(guarded)):
        if nops and not ONLY_LLC.match(f"{first} / {second}"):
            states = sum(int(nop.split()[1]) + 1 for nop in nops)
            short[f"k{i}"] = "\n".join([first, *["s_nop 0"] * (states - 1), second])
    objections = rejected("".join(f".type {k},@function\n{k}:\n{code}\ns_endpgm\n" for k, code in short.items()))
    assert short and [code for name, code in short.items() if name not in objections] == []
