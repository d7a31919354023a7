"""The hazards of gfx10 and later chips, against llc's passes as a black box.

Each sequence is written once, in LLVM's machine IR. llc prints it with and without its guards. The checker must object
to the bare text just where llc adds a guard, and the compiler, given that text as inline assembly, must add as many.
"""

import itertools
import json
import re

import pytest
from conftest import TRIPLE, run
from test_hazards import EXEC, FLOAT, bodies, llvm_kernels

from tools.chips import chips

GUARD = re.compile(r"v_nop|s_nop|s_waitcnt_depctr|s_wait_alu|s_waitcnt_vscnt|s_mov_b32 null|v_mov_b32_e32 (v\d+), \1$")
FILLER = "v30 = V_MOV_B32_e32 0" + EXEC
EXP = "v0 = V_EXP_F32_e32 v1" + FLOAT
STORE = "GLOBAL_STORE_DWORD_SADDR v20, v21, s[0:1], 0, 0" + EXEC
LDS_STORE = "DS_WRITE_B32_gfx9 v20, v21, 0, 0" + EXEC
READ = "v9 = V_MOV_B32_e32 v0" + EXEC
WRITE_V1 = "v1 = V_MOV_B32_e32 0" + EXEC
READ_LANE = "s0 = V_READFIRSTLANE_B32 v5" + EXEC
SCALAR_WRITE = "s0 = S_MOV_B32 0"
CMPX = "V_CMPX_EQ_U32_nosdst_e32 v0, v1, implicit-def $exec" + EXEC
PERMUTE = "v2 = V_PERMLANE16_B32_e64 0, v3, 0, s4, 0, s5, v2, 0" + EXEC
BRANCH = "S_CBRANCH_SCC1 %bb.1, implicit $scc\n  bb.1:"


def common(wave):
    mask = "s0" if wave == 32 else "s[0:1]"
    select = f"v9 = V_CNDMASK_B32_e64 0, v8, 0, v8, {mask}" + EXEC
    firsts = [EXP, STORE, CMPX, "s8 = S_LOAD_DWORD_IMM s[0:1], 0, 0", "s9 = S_MOV_B32 $exec_lo"]
    seconds = [READ, WRITE_V1, "v9 = V_EXP_F32_e32 v0" + FLOAT, SCALAR_WRITE, READ_LANE, CMPX, PERMUTE]
    between = [[], [FILLER], [FILLER] * 5, [FILLER] * 6, ["v31 = V_EXP_F32_e32 v29" + FLOAT] * 2, ["s20 = S_MOV_B32 0"]]
    for first, middle, second in itertools.product(firsts, between, seconds):
        yield [first, *middle, second]
    reads = ["v9 = V_MOV_B32_e32 s0" + EXEC, "s9 = S_MOV_B32 s0"]
    yield from map(list, itertools.product([select, reads[0], FILLER], [SCALAR_WRITE, READ_LANE], reads[:1]))
    yield from ([first, SCALAR_WRITE, reads[1]] for first in (select, reads[0], FILLER))
    for first, second in itertools.product([STORE, LDS_STORE], repeat=2):
        yield from ([first, BRANCH, second], [first, second])
    set_exec = "$exec = S_MOV_B64 -1" if wave == 64 else "$exec_lo = S_MOV_B32 -1"
    for before, after in itertools.product((0, 2, 3), (0, 4, 5)):
        yield ["v0 = V_MOV_B32_e32 0" + EXEC, *[FILLER] * before, set_exec, WRITE_V1, *[FILLER] * after,
               "v9 = V_ADD_U32_e32 v0, v1" + EXEC]


def matrix(chip):
    """A product that writes v[32:39] from v[40:47] and v[48:55], and what may follow it."""
    forms = {
        "gfx1100": ["F32_16X16X16_F16_twoaddr_w32 8, {a}, 8, v[48:55], 8, {d}, 0, 0"],
        "gfx1151": ["F32_16X16X16_F16_twoaddr_w32 8, {a}, 8, v[48:55], 8, {d}, 0, 0"],
        "gfx1201": ["F32_16X16X16_F16_w32_twoaddr 8, {half_a}, 8, v[48:51], 8, {d}, 0, 0"],
        "gfx1250": ["F32_16X16X32_F16_w32_twoaddr 8, {a}, 8, v[48:55], 8, {d}, 0, 0, 0, 0",
                    "I32_16X16X64_IU8_w32_twoaddr 8, {a}, 8, v[48:55], {d}, 0, 0, 0, 0"],
    }
    for form in forms.get(chips()[chip].family, []):
        def product(result, factor, form=form):
            half = factor.replace("39]", "35]").replace("47]", "43]")
            return f"{result} = V_WMMA_{form.format(a=factor, half_a=half, d=result)}" + EXEC

        seconds = [product("v[56:63]", "v[32:39]"), product("v[32:39]", "v[40:47]"), "v9 = V_MOV_B32_e32 v32" + EXEC,
                   *(f"v{number} = V_MOV_B32_e32 0" + EXEC for number in (32, 40, 9))]
        for count, second in itertools.product((0, 1, 3, 4, 5, 7, 8, 9), seconds):
            yield [product("v[32:39]", "v[40:47]"), *[FILLER] * count, second]


def guards(body):
    return sum(bool(GUARD.match(line)) for line in body)


@pytest.mark.parametrize("chip, wave", [(name, wave) for name, chip in chips().items() if chip.generation >= 10
                                        for wave in chip.wave_sizes])
def test_guards_are_where_llc_puts_them(comber, tmp_path, chip, wave):
    cases = [*common(wave), *(matrix(chip) if wave == 32 else [])]
    target = [f"-mcpu={chip}", f"-mattr=+wavefrontsize{wave}"]

    def llc(start):
        return run("llc-22", "-mtriple=amdgcn-amd-amdhsa", *target, "-x", "mir", start, "-o", "-",
                   input=llvm_kernels(cases)).stdout

    def rejected(assembly):
        (tmp_path / "code.s").write_text(assembly)
        report = comber("check", *target, "--llc-22", "--json", tmp_path / "code.s", status=None).stdout
        return {found["function"] for found in json.loads(report)["findings"] if "wait_x" not in found["mend"]
                and found["kind"] != "erratum"}

    bare, guarded = llc("-start-after=amdgpu-wait-sgpr-hazards"), llc("-start-before=post-RA-hazard-rec")
    assert rejected(guarded) == set()
    objections = rejected(bare)
    statements = [re.sub(r"\.LBB\w+", "on${:uid}", r"\0A".join(body)) for body in bodies(bare)]
    module = "".join(f'define amdgpu_kernel void @k{i}() {{\ncall void asm sideeffect "{text}", ""()\nret void\n}}\n'
                     for i, text in enumerate(statements))
    ours = bodies(comber.assembly(TRIPLE + module, target[1], chip=chip))
    assert len(ours) == len(cases)
    own_guards = 1 if chip == "gfx1250" else 0  # The v_nop at a kernel's start.
    for i, theirs in enumerate(bodies(guarded)):
        assert (f"k{i}" in objections) == (guards(theirs) > 0), theirs
        assert guards(ours[i]) - own_guards >= guards(theirs), (ours[i], theirs)
