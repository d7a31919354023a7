"""Inline assembly as HIP libraries write it, run on the emulator against NumPy, and beside llc's code where it can."""

import re

import numpy as np
import pytest
from lane_kernel import expect, inputs, kernel, per_wave

X = inputs()


def asm(text, constraints, arguments="i32 %x", result="i32", name="%r"):
    """A volatile statement, in which ` / ` separates lines."""
    escaped = text.replace("\\", "\\5C").replace('"', "\\22").replace(" / ", "\\0A")
    call = f'call {result} asm sideeffect "{escaped}", "{constraints}"({arguments})\n'
    return call if result == "void" else f"{name} = {call}"


def for_wave(chip, text):
    """Spells a statement about lane masks for the chip's wave size."""
    if chip.startswith("gfx9"):
        return text.replace("MASK", "i64").replace("_bW", "_b64")
    return re.sub(r"\b(exec|vcc)\b(?!})", r"\1_lo", text).replace("MASK", "i32").replace("_bW", "_b32")


def instructions(assembly):
    return re.findall(r"^\t([a-z]\w+)", assembly.partition("s_endpgm")[0], re.M)


@pytest.mark.parametrize("text, constraints, result", [
    ("V_ADD3_U32 $0, $1, $1, 7", "=v,v", X + X + 7),
    ("v_mov_b32 v0, $1 ; a comment / v_add_u32 $0, v0, v0 // another", "=v,v,~{v0}", X + X),
    ("v_not_b32 /* between */ v9, v7", "={v9},{v7}", ~X),
    ("v_not_b32 $0, $0", "={v9},0", ~X),
    ("v_lshlrev_b32 $0, 1, $0", "=v,0", X + X),
    ("v_accvgpr_read_b32 $0, $1", "=v,a", X),
    ("v_accvgpr_write_b32 $0, $1", "=a,v", X),
    ("v_not_b32 $0, $1", "=v,^VA", ~X),
    ("v_mov_b32 $0, 5 / v_add_u32 $0, $0, $1", "=&v,v", X + 5),
    ("v_add_u32_sdwa $0, $1, $1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1 src1_sel:WORD_1", "=v,v",
     (X >> 8 & 255) + (X >> 16 & 65535)),
    ("", "=v,0", X),
    ("; only a comment about $0", "=v,0,~{memory}", X),
    (".rept 3 / v_add_u32 $0, 2, $0 / .endr", "=v,0", X + 6),
    (".irp n, 1, 2, 4 / v_add_u32 $0, \\n * 2, $0 / .endr", "=v,0", X + 14),
    (".set n, 3 / .if n > 2 / v_add_u32 $0, (n + 1) << 1, $0 / .else / v_not_b32 $0, $0 / .endif", "=v,0", X + 8),
    (".macro bump to, by / v_add_u32 \\to, \\by, \\to / .endm / bump $0, 3 / bump $0, 4", "=v,0", X + 7),
    ("i = 0 / .rept 4 / v_add_u32 v[i], i, $1 / i = i + 1 / .endr / v_add_u32 $0, v1, v3",
     "=v,v,~{v0},~{v1},~{v2},~{v3}", X + X + 4),
    ("v_mov_b32 v1, $1 / .long 0x7e025701 / .p2align 4 / v_mov_b32 $0, v1", "=v,v,~{v1}", ~X),
    ("s_branch 1 / v_not_b32 $0, $0 / v_add_u32 $0, 1, $0", "=v,0", X + 1),
    ("s_branch 1f / 2: v_add_u32 $0, 1, $0 / s_branch 3f / 1: s_branch 2b / v_not_b32 $0, $0 / 3:", "=v,0", X + 1),
    ("s_branch 1f / v_not_b32 $0, $0 / 1: s_branch 1f / v_not_b32 $0, $0 / 1: v_add_u32 $0, 1, $0", "=v,0", X + 1),
    ("s_branch ${:private}end${:uid} ${:comment} skip / v_not_b32 $0, $0 / .Lend${:uid}:", "=v,0", X),
    ("$(v_not_b32$|wrong$) $0, $1", "=v,v", ~X),
])
def test_statement(comber, text, constraints, result):
    expect(comber, asm(text, constraints), X, result, llc=True)


@pytest.mark.parametrize("operand, constraint, argument, added", [
    ("$2", "i", "i32 100", 100), ("$2", "n", "i16 -100", -100), ("$2", "I", "i32 -5", -5),
    ("$2", "J", "i32 -300", -300),
    ("$2", "A", "float 1.0", 0x3f800000), ("$2", "B", "i32 -70000", -70000), ("$2", "C", "i32 70000", 70000),
    ("$2", "^DA", "i64 -1", -1), ("$2", "^DB", "i64 77", 77), ("${2:n}", "n", "i32 9", -9),
    ("${2:c}", "i", "i8 -3", -3),
    ("$2*2+1", "n", "i32 50", 101), ("$2", "n", "i1 true", 1), ("$2", "vi", "i32 4", 4), ("$2", "s", "i32 999", 999),
    ("$2", "r", "i32 999", 999), ("$2", "v", "i32 999", 999),
])
def test_constant_operand(comber, operand, constraint, argument, added):
    expect(comber, asm(f"v_add_u32 $0, {operand}, $1", f"=v,v,{constraint}", f"i32 %x, {argument}"), X, X + added,
           llc=True)


@pytest.mark.parametrize("flags", [(), ("-O0",)])
def test_counted_loop_with_a_named_label_in_two_statements(comber, chip, flags):
    text = ("s_mov_b32 $1, 5 / again: v_xor_b32 $0, $1, $0 / s_sub_u32 $1, $1, 1 / s_cmp_lg_u32 $1, 0 / "
            "s_cbranch_scc1 again")
    body = (asm(text, "=v,=&s,0,~{scc}", result="{i32, i32}", name="%a") + "%b = extractvalue {i32, i32} %a, 0\n"
            + asm(text.replace(", 5", ", 4"), "=v,=&s,0,~{scc}", "i32 %b", "{i32, i32}", "%c")
            + "%r = extractvalue {i32, i32} %c, 0")
    expect(comber, body, X, X ^ 5, chip, flags=flags)


def test_waterfall_loop_restores_exec(comber, chip):
    """The statement leaves out the wait states that gfx9 needs, and the waits for SGPRs of gfx1201."""
    text = ("s_mov_bW $1, exec / 1: v_readfirstlane_b32 $3, $4 / v_cmp_eq_u32 vcc, $3, $4 / "
            "s_and_saveexec_bW $2, vcc / s_mul_i32 $3, $3, 3 / v_mov_b32 $0, $3 / "
            "s_xor_bW exec, exec, $2 / s_cbranch_execnz 1b / s_mov_bW exec, $1")
    kinds = "{i32, MASK, MASK, i32}"
    body = ("%key = and i32 %x, 7\n" + asm(text, "=&v,=&s,=&s,=&s,v,~{vcc},~{scc}", "i32 %key", kinds, "%a")
            + f"%b = extractvalue {kinds} %a, 0\n%r = add i32 %b, %x")
    expect(comber, for_wave(chip, body), X, X + (X & 7) * 3, chip, llc=not chip.startswith(("gfx9", "gfx120")))


def test_waits_follow_a_back_edge_and_a_skip(comber, chip):
    """The loop reads what its last round loaded, and the load after it may be skipped. Nothing waits."""
    text = ("s_mov_b32 $2, 3 / v_mov_b32 $1, 0 / 1: v_xor_b32 $0, $0, $1 / global_load_dword $1, $4, off / "
            "s_sub_u32 $2, $2, 1 / s_cmp_eq_u32 $2, 0 / s_cbranch_scc0 1b / "
            "s_cbranch_scc1 2f / v_mov_b32 $1, 0 / 2:")
    kinds = "{i32, i32, i32}"
    body = (asm(text, "=&v,=&v,=&s,0,v,~{scc}", "i32 7, ptr addrspace(1) %from", kinds, "%a")
            + f"%b = extractvalue {kinds} %a, 0\n%c = extractvalue {kinds} %a, 1\n%r = add i32 %b, %c")
    expect(comber, body, X, X + 7, chip)


def test_spin_loop_waits_for_another_wave(comber):
    body = """%second = icmp uge i32 %lane, 32
              br i1 %second, label %signal, label %spin
            signal:
              store atomic i32 77, ptr addrspace(1) @flag release, align 4
              br label %spin
            spin:
              """
    body += asm("L${:uid}: s_sleep 1 / global_load_b32 $0, $1, off glc / s_waitcnt vmcnt(0) / "
                "v_cmp_eq_u32 vcc_lo, 0, $0 / s_cbranch_vccnz L${:uid}", "=&v,v,~{vcc},~{memory}",
                "ptr addrspace(1) @flag")
    expect(comber, body, X, 77, "gfx1100", extra="@flag = addrspace(1) global i32 0\n")


def test_load_under_a_narrowed_exec_keeps_the_old_value(comber):
    """As Composable Kernel predicates its buffer loads."""
    body = "%exec = call i64 @llvm.amdgcn.ballot(i1 true)\n%flag = and i32 %x, 1\n"
    body += asm("v_cmpx_le_u32 exec, 1, $3 / s_nop 4 / global_load_dword $0, $2, off / s_mov_b64 exec, $4",
                "=v,0,v,v,s,~{memory}", "i32 5, ptr addrspace(1) %from, i32 %flag, i64 %exec", name="%a")
    body += asm("s_waitcnt vmcnt($2)", "=v,0,n,~{memory}", "i32 %a, i32 0")
    expect(comber, body, X, np.where(X & 1, X, 5), llc=True)


def test_loads_of_separate_statements_overlap(comber):
    body = "".join(asm(f"global_load_dword $0, $1, off offset:{4 * i}", "=v,v", "ptr addrspace(1) %in", name=f"%a{i}")
                   for i in range(3))
    body += "%b = add i32 %a0, %a1\n%r = add i32 %b, %a2"
    expect(comber, body, X, X[:3].sum(dtype=np.int32))
    between = re.search(r"ASMSTART.*ASMEND", comber.assembly(kernel(body)), re.S)[0]
    assert instructions(between) == ["global_load_dword"] * 3


@pytest.mark.parametrize("flags", [(), ("--stress-vgprs=8", "--stress-sgprs=8"), ("-O0",)])
def test_many_tied_operands_whose_inputs_live_on(comber, flags):
    count = 12
    kinds = "{" + ", ".join(["i32"] * count) + "}"
    text = " / ".join(f"v_add_u32 ${i}, {i}, ${i}" if i % 2 else f"s_add_u32 ${i}, ${i}, {i}" for i in range(count))
    constraints = ",".join(["=s,=v"] * (count // 2) + [str(i) for i in range(count)] + ["~{scc}"])
    body = "%u = load i32, ptr addrspace(1) %in\n%s0 = add i32 %x, %u\n"
    body += asm(text, constraints, ", ".join(["i32 %u, i32 %x"] * (count // 2)), kinds, "%a")
    for i in range(count):
        body += f"%e{i} = extractvalue {kinds} %a, {i}\n%s{i + 1} = xor i32 %s{i}, %e{i}\n"
    want = X + X[0]
    for i in range(count):
        want = want ^ ((X if i % 2 else X[0]) + np.int32(i))
    expect(comber, body + f"%r = add i32 %s{count}, %x", X, want + X, flags=flags, llc=not flags)


def test_overwritten_input_keeps_its_value_outside(comber):
    body = asm("v_not_b32 $1, $1 / v_mov_b32 $0, $1", "=v,v", name="%a") + "%r = sub i32 %a, %x"
    expect(comber, body, X, ~X - X)


def test_scalar_output_beside_a_vector_one_is_uniform(comber):
    body = asm("s_mov_b32 $0, 9 / v_not_b32 $1, $2", "=s,=v,v", result="{i32, i32}", name="%a")
    body += "%s = extractvalue {i32, i32} %a, 0\n%v = extractvalue {i32, i32} %a, 1\n"
    expect(comber, body + asm("v_add_u32 $0, $1, $2", "=v,s,v", "i32 %s, i32 %v"), X, ~X + 9, llc=True)


@pytest.mark.parametrize("kind, text, result", [
    ("i8", "v_not_b32 $0, $1", ~X & 0xff), ("i16", "v_add_u16 $0, 3, $1", X + 3 & 0xffff),
    ("half", "v_xor_b32 $0, 0x8000, $1", (X ^ 0x8000) & 0xffff), ("bfloat", "v_not_b32 $0, $1", ~X & 0xffff),
    ("<2 x i16>", "v_pk_sub_u16 $0, 0, $1", (-X.view(np.int16)).view(np.int32)), ("<4 x i8>", "v_not_b32 $0, $1", ~X),
])
def test_narrow_types(comber, kind, text, result):
    bits = {"i8": "i8", "i16": "i16", "half": "i16", "bfloat": "i16"}.get(kind, "i32")
    body = f"%t = {'bitcast' if bits == 'i32' else 'trunc'} i32 %x to {bits}\n%a = bitcast {bits} %t to {kind}\n"
    body += asm(text, "=v,v", f"{kind} %a", kind, "%b") + f"%c = bitcast {kind} %b to {bits}\n"
    expect(comber, body + f"%r = {'bitcast' if bits == 'i32' else 'zext'} {bits} %c to i32", X, result,
           llc="i8" not in kind)


def test_ranges_and_structures(comber):
    x = inputs(np.int64)
    body = """%low = trunc i64 %x to i32
              %a = insertvalue {i32, i32} {i32 0, i32 5}, i32 %low, 0
              """ + asm("v_lshl_add_u64 $0, $1, 1, $2", "={v[4:5]},v,{v[10:11]}", "{i32, i32} %a, i64 %x", "i64")
    expect(comber, body, x, ((x & 0xffffffff) + (5 << 32)) * 2 + x)


def test_booleans_are_lane_masks(comber, chip):
    body = asm("v_cmp_gt_i32 $0, 0, $1", "=s,v", result="i1", name="%negative") + "%not = xor i1 %negative, true\n"
    expect(comber, body + asm("v_cndmask_b32 $0, 1, 2, $1", "=v,s", "i1 %not"), X, np.where(X < 0, 1, 2), chip)


def test_special_registers_as_operands(comber):
    body = asm("s_cmp_eq_u32 m0, 6", "={scc},{m0}", "i32 6", name="%equal")
    body += asm("s_cselect_b32 $0, 3, 4", "=s,{scc}", "i32 %equal", name="%three")
    body += asm("v_cmp_gt_i32 vcc, 0, $1", "={vcc},v", result="i64", name="%mask")
    body += asm("v_cndmask_b32 $0, 0, $2, vcc", "=v,{VCC},v", "i64 %mask, i32 %three")
    expect(comber, body, X, np.where(X < 0, 3, 0))


def test_clobbers_of_scc_vcc_and_m0_spare_the_compilers_values(comber):
    body = "%u = load i32, ptr addrspace(1) %in\n%c = icmp sgt i32 %u, 0\n%d = icmp sgt i32 %x, 0\n"
    body += "%a = select i1 %c, i32 1, i32 2\n%b = select i1 %d, i32 %a, i32 8\n"
    body += asm("s_cmp_eq_u32 0, 1 / s_mov_b64 vcc, 0 / s_mov_b32 m0, 0", "=v,0,~{scc},~{vcc},~{m0}",
                "i32 %b",
                name="%e")
    body += "%f = select i1 %c, i32 16, i32 32\n%g = select i1 %d, i32 %f, i32 64\n%r = add i32 %e, %g"
    expect(comber, body, X, np.where(X > 0, 17 if X[0] > 0 else 34, 72), llc=True)


def test_registers_named_by_immediates_last_between_statements(comber):
    """As HipKittens keeps its tiles above the registers that the compiler may use."""
    body = asm("", "~{v200},~{a100}", "", "void")
    body += asm("v_not_b32 v[$0], $1 / v_accvgpr_write_b32 a[$2], $1", "n,v,n", "i32 200, i32 %x, i32 100", "void")
    body += asm("v_accvgpr_read_b32 $0, a[$2] / v_sub_u32 $0, $0, v[$1]", "=v,n,n", "i32 200, i32 100")
    expect(comber, body, X, X - ~X, attributes='"amdgpu-num-vgpr"="29" "amdgpu-flat-work-group-size"="1,256"', llc=True)


def test_register_that_statements_share_is_kept_from_other_values(comber):
    body = asm("v_not_b32 v2, $0", "v,~{v2}", result="void")
    body += "%a = load volatile <16 x i32>, ptr addrspace(1) %in\n"
    body += "%b = call i32 @llvm.vector.reduce.xor(<16 x i32> %a)\n"
    expect(comber, body + asm("v_xor_b32 $0, v2, $1", "=v,v", "i32 %b"), X, ~X ^ np.bitwise_xor.reduce(X[:16]))


def test_accumulator_stays_in_agprs_round_a_loop(comber):
    body = """br label %loop
            loop:
              %i = phi i32 [0, %body], [%next, %loop]
              %sum = phi <4 x float> [zeroinitializer, %body], [%more, %loop]
              """ + asm("v_mfma_f32_4x4x1_16b_f32 $0, $1, $1, $0", "=a,v,0", "float 2.0, <4 x float> %sum",
                        "<4 x float>", "%more") + """
              %next = add i32 %i, 1
              %again = icmp ult i32 %next, 5
              br i1 %again, label %loop, label %done
            done:
              %one = extractelement <4 x float> %more, i32 1
              %negated = fneg float %one
              %r = fptosi float %negated to i32"""
    module = kernel(body, all_lanes=True)
    loop = re.search(r"(\.LBB\w+):\n((?:(?!\.LBB\w+:).*\n)*?)\ts_cbranch\w+ \1\n", comber.assembly(module))[2]
    assert "v_mfma" in loop and "accvgpr" not in loop


@pytest.mark.parametrize("chip", ["gfx908", "gfx942"])
@pytest.mark.parametrize("flags", [(), ("-O0",), ("--stress-vgprs=8",)])
def test_agpr_value_leaves_a_divergent_loop_for_ordinary_code(comber, chip, flags):
    step = asm("v_accvgpr_read_b32 $1, $0 / v_add_u32 $1, 3, $1 / v_accvgpr_write_b32 $0, $1", "=a,=&v,0", "i32 %sum",
               "{i32, i32}", "%both")
    body = f"""%rounds = and i32 %x, 3
               br label %loop
             loop:
               %i = phi i32 [0, %body], [%next, %loop]
               %sum = phi i32 [%x, %body], [%more, %loop]
               {step}
               %more = extractvalue {{i32, i32}} %both, 0
               %byte = and i32 %more, 255
               %next = add i32 %i, 1
               %again = icmp ult i32 %i, %rounds
               br i1 %again, label %loop, label %done
             done:
               %mixed = xor i32 %more, %sum
               %r = add i32 %mixed, %byte"""
    more = X + 3 * (X & 3) + 3
    expect(comber, body, X, (more ^ more - 3) + (more & 255), chip, flags=flags)


def test_macros_and_constants_of_the_module_and_of_earlier_statements(comber):
    extra = 'module asm ".set STEP, 11"\nmodule asm ".macro bump r\\0Av_add_u32 \\5Cr, STEP, \\5Cr\\0A.endm"\n'
    body = asm(".macro twice r / bump \\r / bump \\r / .endm", "", "", "void") + asm("twice $0", "=v,0")
    expect(comber, body, X, X + 22, extra=extra, llc=True)


def test_statement_in_a_called_function(comber, chip):
    extra = "define i32 @f(i32 %x) noinline {\n" + asm(
        "s_mov_b32 s30, 2 / 1: v_xor_b32 $0, s30, $0 / s_lshr_b32 s30, s30, 1 / s_cbranch_scc1 1b",
        "=v,0,~{s30},~{scc}")
    expect(comber, "%r = call i32 @f(i32 %x)", X, X ^ 3, chip, extra=extra + "ret i32 %r\n}\n")


def test_cross_lane_statement_gets_its_wait_states(comber):
    body = asm("v_not_b32 $1, $2 / v_readfirstlane_b32 $0, $1", "=s,=&v,v", result="{i32, i32}", name="%a")
    expect(comber, body + "%r = extractvalue {i32, i32} %a, 0", X, per_wave("gfx942", ~X, lambda wave: wave[0]))


def test_empty_statement_keeps_memory_accesses_apart(comber):
    body = "store i32 1, ptr addrspace(1) %to\n" + asm("", "~{memory}", "", "void")
    body += "%r = load i32, ptr addrspace(1) %to"
    assert "global_load_dword" in comber.assembly(kernel(body)).partition("ASMEND")[2]
    expect(comber, body, X, 1)


def test_machine_text_and_assembly_of_a_loop_read_back(comber, llvm_link):
    module = kernel(asm("s_mov_b32 s9, 4 / 1: v_not_b32 $0, $0 / s_lshr_b32 s9, s9, 1 / s_cbranch_scc1 1b",
                        "=v,0,~{s9}"))
    machine = comber.compile(module, "--stop-after=select", name="selected.mir")
    assert instructions(comber.assembly(machine)) == instructions(comber.assembly(module))
    comber("check", llvm_link(comber.folder / "out.s"))


@pytest.mark.parametrize("text, constraints, cause", [
    ("s_branch elsewhere", "=v,v", "'elsewhere' is not in the statement"),
    ("s_cbranch_scc0 1b / 1:", "=v,v", "'1' is not in the statement"),
    ("s_branch 5", "=v,v", "reaches no instruction"),
    ("a: / a:", "=v,v", "already defined"),
    ("s_setpc_b64 s[0:1]", "=v,v", "only s_branch and s_cbranch"),
    ("s_mov_b32 s0, table@rel32@lo", "=v,v", "only a branch may name a label"),
    (".section .data", "=v,v", "'.section' cannot be used"),
    (".long 0xffffffff", "=v,v", "is no instruction of gfx942"),
    (".byte 1", "=v,v", "whole instructions"),
    (".rept 2", "=v,v", "no '.endr'"),
    (".rept 2000000 / s_nop 0 / .endr", "=v,v", "more than 1048576 instructions"),
    ('.error "not this way"', "=v,v", "not this way"),
    ("v_mov_b32 $0, $7", "=v,v", "names no operand"),
    ("v_mov_b32 $0, ${1:q}", "=v,v", "modifier 'q' is unknown"),
    ("v_mov_b32 $0, $1", "=v,s", "may differ between lanes"),
    ("v_mov_b32 $0, $1", "=v,n", "must be a constant"),
    ("v_mov_b64 v[2:3], [$0, $1]", "=v,v", "one tuple"),
    ("v_mov_b32 v255, $1", "=v,v", "may use only 128"),
])
def test_refusal(comber, text, constraints, cause):
    assert cause in comber.refusal(kernel(asm(text, constraints)))
