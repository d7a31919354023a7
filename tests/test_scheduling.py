"""What a program can ask of the scheduler, from LLVM IR to assembly."""

import re

import pytest
from conftest import ROOT

DIRECTIONS = ["top-down", "bottom-up", "bidirectional"]
FAULTS = ROOT / "tests" / "cases" / "faults"


def kernel(body, attributes=""):
    return f"""
        define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {attributes} {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %p = getelementptr float, ptr addrspace(1) %in, i32 %lane
          %far = getelementptr float, ptr addrspace(1) %p, i32 512
          %q = getelementptr float, ptr addrspace(1) %out, i32 %lane
          {body}
          ret void
        }}"""


def two_steps(between):
    """The second load would gain from passing everything above it."""
    return kernel(f"""
        %a = load float, ptr addrspace(1) %p
        %b = fmul float %a, 3.0
        store float %b, ptr addrspace(1) %q
        {between}
        %c = load float, ptr addrspace(1) %far
        %r = getelementptr float, ptr addrspace(1) %q, i32 512
        store float %c, ptr addrspace(1) %r""")


def outline(assembly, pattern):
    return re.findall(rf"^\s+({pattern})", assembly, re.M)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("between, expected", [
    ("", "load load store store"),
    ("call void @llvm.amdgcn.iglp.opt(i32 0)", "load load store store"),
    ("call void @llvm.amdgcn.sched.barrier(i32 0)", "load store load store"),
    ("call void @llvm.amdgcn.sched.barrier(i32 1)", "load store load store"),
    ("call void @llvm.amdgcn.sched.barrier(i32 32)", "load load store store"),
    ("call void @llvm.amdgcn.s.setprio(i16 1)", "load store s_setprio load store"),
    ("call void @llvm.amdgcn.s.nop(i16 5)", "load store s_nop 5 load store"),
])
def test_what_a_load_may_pass(comber, direction, between, expected):
    assembly = comber.assembly(two_steps(between), f"--sched-direction={direction}", chip="gfx942:xnack-")
    found = outline(assembly, "global_load|global_store|s_setprio|s_nop 5")
    assert " ".join(found).replace("global_", "") == expected


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_nothing_moves_or_merges_across_a_change_of_mode(comber, direction):
    add = 'call float @llvm.experimental.constrained.fadd.f32(float %a, float %c, metadata !"round.dynamic", '
    add += 'metadata !"fpexcept.strict") strictfp'
    assembly = comber.assembly(kernel(f"""
        %a = load float, ptr addrspace(1) %p
        %c = load float, ptr addrspace(1) %far
        call void @llvm.set.rounding(i32 1) strictfp
        %near = {add}
        call void @llvm.set.rounding(i32 2) strictfp
        call void @llvm.set.rounding(i32 2) strictfp
        %up = {add}
        store volatile float %up, ptr addrspace(1) %q
        store volatile float %near, ptr addrspace(1) %q""", "strictfp"), f"--sched-direction={direction}")
    assert outline(assembly, "v_add_f32|s_setreg") == ["v_add_f32", "s_setreg", "v_add_f32"]


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_debug_records_do_not_change_the_code(comber, direction):
    barrier = "call void @llvm.amdgcn.sched.barrier(i32 0)"
    record = "#dbg_value(float %b, !4, !DIExpression(), !5)"
    described = two_steps(f"{record}\n{barrier}, !dbg !5\n{record}\n{barrier}").replace("%out)  {", "%out) !dbg !3 {")
    described += """
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "k.c", directory: "")
        !3 = distinct !DISubprogram(name: "k", file: !2, spFlags: DISPFlagDefinition, unit: !1)
        !4 = !DILocalVariable(name: "b", scope: !3)
        !5 = !DILocation(line: 2, scope: !3)"""
    with_records = comber.assembly(described, f"--sched-direction={direction}")
    assert ".loc" in with_records
    without = comber.assembly(two_steps(f"{barrier}\n{barrier}"), f"--sched-direction={direction}")
    assert outline(with_records, r"(?:[sv]|global)_.*") == outline(without, r"(?:[sv]|global)_.*")


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("case", ["fp_mode", "lds_dma", "message_passing", "mfma_hazard", "inline_asm", "spills"])
def test_every_direction_gives_right_results(comber, direction, case):
    comber("run", "-mcpu=gfx942", "--verify", f"--sched-direction={direction}", FAULTS / f"{case}.json")


def products_then(companion, hint):
    """Four independent products, and then four instructions that have no need of them."""
    lines = ["%x = load <4 x float>, ptr addrspace(1) %p", "%u = extractelement <4 x float> %x, i32 0", hint]
    lines += [f"%m{i} = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %u, float {i + 1}.0, <4 x float> %x, "
              "i32 0, i32 0, i32 0)" for i in range(4)]
    lines += [f"%y{i} = extractelement <4 x float> %x, i32 {i}\n" + companion.format(i=i, at=4100 * i)
              for i in range(4)]
    for i in range(4):
        lines += [f"%q{i} = getelementptr <8 x float>, ptr addrspace(1) %q, i32 {64 * i}",
                  f"%z{i} = insertelement <4 x float> %m{i}, float %c{i}, i32 0",
                  f"store <4 x float> %z{i}, ptr addrspace(1) %q{i}"]
    return kernel("\n".join(lines))


@pytest.mark.parametrize("strategy, name, companion", [
    (0, "ds_", "%c{i} = fadd float %y{i}, 0.0\n"
               "store float %y{i}, ptr addrspace(3) inttoptr (i32 {at} to ptr addrspace(3))"),
    (2, "v_exp", "%c{i} = call float @llvm.amdgcn.exp2.f32(float %y{i})")])
def test_iglp_opt_puts_a_companion_between_products(comber, strategy, name, companion):
    def order(hint):
        found = outline(comber.assembly(products_then(companion, hint), chip="gfx942:xnack-"), f"v_mfma|{name}")
        return "".join("M" if word == "v_mfma" else "c" for word in found)

    assert "MM" in order("")
    assert "MM" not in order(f"call void @llvm.amdgcn.iglp.opt(i32 {strategy})")
    assert "0 to 3" in comber.refusal(products_then(companion, "call void @llvm.amdgcn.iglp.opt(i32 4)"))
