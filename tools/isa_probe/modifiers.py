"""Learns what each modifier bit of a vector instruction means, by flipping it and reading the disassembly."""

import re
from typing import NamedTuple, Optional, Sequence

from .llvm_mc import WHOLE_REGISTERS, Answer, assemble, disassemble
from .sweep import GENERATIONS, syntax_options
from .syntax import Text, split

VOP3_BITS = (*range(8, 16), *range(59, 64))
CANDIDATES = {"wide": VOP3_BITS, "sdwa": (45, 46, 47, 51, 52, 53, 59, 60, 61), "dpp": (52, 53, 54, 55)}
NAMED_VALUES = {"MATRIX_FMT_BF8": 1, "MATRIX_FMT_FP6": 2, "MATRIX_FMT_FP4": 4, "MATRIX_SCALE_ROW1": 1,
                "MATRIX_SCALE_FMT_E5M3": 1, "MATRIX_SCALE_FMT_E4M3": 2, "": 1}
OPERAND_MARKS = {"-": "minus", "|": "abs", "sext(": "sext", ".h": "high"}


class Modifiers(NamedTuple):
    """For each modifier, the encoded bit of each of its elements: operands, list items or binary digits."""

    bits: dict[str, list[Optional[int]]]
    needs_halves: bool  # Some op_sel bit can be spelt only with `.h`.


def list_items(token: str) -> list[str]:
    return token.partition("[")[2].rstrip("]").split(",")


def meaning(before: Text, after: Text) -> Optional[tuple[str, int, int]]:
    """The modifier that differs, the element of it, and how many elements the syntax demands."""
    old = {token.partition(":")[0]: token for token in before.modifiers}
    new = {token.partition(":")[0]: token for token in after.modifiers}
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) == new.get(name):
            continue
        token = new.get(name) or old[name]
        value = token.partition(":")[2]
        if name == "mul":
            return "omod", int(value) // 4, 0
        if value.startswith("["):
            items = list_items(token)
            usual = "1" if name == "op_sel_hi" and "_mix" not in before.mnemonic else "0"
            other = list_items(old[name]) if name in old and name in new else [usual] * len(items)
            return name, [a == b for a, b in zip(items, other)].index(False), len(items)
        return name, (NAMED_VALUES.get(value) or int(value, 0)).bit_length() - 1, 0
    for index, (plain, marked) in enumerate(zip(before.operands, after.operands)):
        for mark, name in OPERAND_MARKS.items():
            if mark in marked and mark not in plain:
                return name, index, 0
    return None


def probe_modifiers(chip: str, kind: str, bases: Sequence[Answer]) -> list[Modifiers]:
    """A bit counts only if the assembler turns the text back into the same bits."""
    options = syntax_options(chip)
    tries = [(index, bit + start) for index, base in enumerate(bases)
             for start in range(0, 128 if base.dwords == 4 else 64, 64) for bit in CANDIDATES[kind]]
    flipped = [(bases[index].bits ^ 1 << bit, bases[index].dwords) for index, bit in tries]
    answers = disassemble(chip, flipped, options)
    seen = [(index, bit, answer) for (index, bit), code, answer in zip(tries, flipped, answers)
            if answer and answer.bits == code[0] and answer.mnemonic == bases[index].mnemonic]
    again = assemble(chip, [answer.text for _, _, answer in seen], options)
    plain = again
    if GENERATIONS[chip] >= 11:
        plain = assemble(chip, [re.sub(r"\.[lh]\b", "", answer.text) for _, _, answer in seen], [WHOLE_REGISTERS])
    found: list[dict[str, list[Optional[int]]]] = [{} for _ in bases]
    needs_halves = [False] * len(bases)
    for (index, bit, answer), encoded, without_halves in zip(seen, again, plain):
        change = meaning(split(bases[index].text), split(answer.text))
        if not change or not encoded or encoded.bits != answer.bits:
            continue
        name, element, length = change
        elements = found[index].setdefault(name, [])
        elements.extend([None] * (max(length, element + 1) - len(elements)))
        elements[element] = bit
        needs_halves[index] |= ".h" in answer.text and (not without_halves or without_halves.bits != answer.bits)
    return [Modifiers(*pair) for pair in zip(found, needs_halves)]
