"""Intrinsics beside llc: the same results, and for one instruction the same opcode, modifiers and arguments."""

import re

import pytest

from tools.intrinsic_compare import compare
from tools.intrinsic_coverage import compile_call, stored_calls
from tools.ir_generate.intrinsics import read_intrinsics, read_table

ROWS = {row.short_name: row for row in read_intrinsics() if row.recipes}
ONE_INSTRUCTION = {name for name, row in ROWS.items() if row.properties[1] in ("pure", "convergent")
                   and any(not recipe.sequence and recipe.opcode.startswith("v_") for recipe in row.recipes)}
# llc picks another instruction, or another order of equal sources, for these.
EQUIVALENT = re.compile(r"[su]?f?dot|mul|fmad|fma\.legacy")
REGISTER = re.compile(r"\b([vsa])(?:(\d+)(?:\.l)?|\[(\d+):(\d+)\])")
COPY = re.compile(r"v_(dual_)?mov_b|v_accvgpr|v_readfirstlane|s_mov_b|v_pk_mov")


def dwords(register):
    first, last = (register[2], register[2]) if register[2] else (register[3], register[4])
    return [f"{register[1]}{number}" for number in range(int(first), int(last) + 1)]


def traced(assembly):
    """Each instruction that is no load or copy, with its sources named after the arguments that they hold."""
    holds = {}
    for line in re.split(r"\n|::", assembly.partition("s_endpgm")[0]):
        mnemonic, _, operands = line.partition(";")[0].strip().partition(" ")
        registers = [dwords(found) for found in REGISTER.finditer(operands)]
        if not registers:
            continue
        if "_load_" in mnemonic:
            offset = re.search(r"offset:(\d+)", operands)
            holds.update(dict.fromkeys(registers[0], f"arg{int(offset[1]) // 128 if offset else 0}"))
        elif COPY.match(mnemonic):
            holds.update(dict.fromkeys(registers[0], holds.get(registers[-1][0], "?")))
        elif mnemonic.startswith("v_"):
            sources = REGISTER.sub(lambda found: holds.get(dwords(found)[0], "?"), operands.partition(",")[2])
            yield re.sub(r"_e(32|64)$", "", mnemonic), sources.strip()


def samples():
    """Each overload once, on the first chip that has it."""
    for call, chips in stored_calls():
        is_widened = (call.name, call.result) == ("bitop3", "i16")
        if call.name in ONE_INSTRUCTION and not EQUIVALENT.match(call.name) and not is_widened:
            yield pytest.param(call, chips[0], id=f"{call.name}-{chips[0]}")


@pytest.mark.parametrize("call, chip", samples())
def test_same_instruction_as_llc(comber_path, call, chip):
    ours = compile_call([str(comber_path), "compile", "--verify"], call, chip)
    assert ours
    stem = "v_" + re.match(r"[a-z]+", call.name.removeprefix("s"))[0][:3]
    main = [line for line in traced(ours) if line[0].replace("v_s", "v_").startswith(stem)] or list(traced(ours))
    assert main[-1] in list(traced(compile_call(["llc-22"], call, chip)))


@pytest.mark.parametrize("chip, start", [("gfx942", 0), ("gfx1100", 2), ("gfx1250", 4)])
def test_same_results_as_llc(comber_path, chip, start):
    """A sixth of the calls, with each argument per lane, per wave, constant or negated."""
    calls = [call for call, chips in stored_calls() if chip in chips][start::6]
    outcome = compare(str(comber_path), chip, calls, range(2, 3))
    assert outcome.failures == [] and outcome.agreed > 50


def test_rows_have_the_operands_that_llvm_gives():
    calls = [call for call, _ in stored_calls() if call.name in ROWS]
    assert len(calls) > 400
    for call in calls:
        operands = [argument for argument in call.arguments if not argument.startswith("metadata")]
        for recipe in ROWS[call.name].recipes:
            assert len(recipe.roles) == len(operands), call.name
            for role, operand in zip(recipe.roles, operands):
                assert role != "constant" or re.fullmatch(r"i\d+ \S+", operand), call.name


@pytest.mark.parametrize("row, message", [
    ("x divergent pure none = sequence y - ()", "states uniformity"),
    ("x = sequence y - ()", "states uniformity"),
    ("x divergent pure none -", "is no lowering"),
    ("x divergent pure lds - = sequence y - ()", "touches memory"),
    ("x divergent pure none - = sequence y - (value)\n = sequence z - (scalar)", "disagree"),
    ("{x,y} = import ignored -\nx = import ignored -", "has a row already"),
])
def test_the_table_has_no_defaults(row, message):
    with pytest.raises(ValueError, match=message):
        read_table(row)
