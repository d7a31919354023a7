"""Turns the probe's modifier bits into the initialiser of a ModifierSet."""

from typing import Optional

from .reader import Column, DataError, ModifierBits
from .signature import Signature, spelt_slots

OPERAND_MARKS = {"minus": "neg", "abs": "abs", "sext": "sext", "high": "op_sel"}
SOURCE_LISTS = {"op_sel_hi": "op_sel_hi", "neg_lo": "neg", "neg_hi": "neg_hi", "neg": "neg"}
KNOBS = {"index_key": ("abid", 0), "matrix_a_fmt": ("cbsz", 0), "matrix_b_fmt": ("blgp", 0),
         "byte_sel": ("selector", 0), "scale_sel": ("selector", 0), "bitop3": ("table", 0),
         "matrix_a_scale": ("scale_a", 0), "matrix_a_scale_fmt": ("scale_a", 1), "matrix_a_reuse": ("reuse_a", 0),
         "matrix_b_scale": ("scale_b", 0), "matrix_b_scale_fmt": ("scale_b", 1), "matrix_b_reuse": ("reuse_b", 0),
         "fi": ("fetch_inactive", 0)}
NO_SLOT = 7
FIRST_OP_SEL_BIT, RESULT_OP_SEL_BIT = 11, 14


def listed_slots(name: str, bits: list[Optional[int]], signature: Signature, column: Column) -> list[int]:
    """The slot that each item of a list such as op_sel:[0,1,0] belongs to."""
    scales = signature.index_of("scale0")
    first = scales if scales is not None and name.startswith("op_sel") else signature.def_count
    if column.format == "vop3p":
        return [NO_SLOT if bit is None else first + item for item, bit in enumerate(bits)]
    return [NO_SLOT if bit is None else 0 if bit == RESULT_OP_SEL_BIT else first + bit - FIRST_OP_SEL_BIT
            for bit in bits]


def completed(bits: ModifierBits, column: Column) -> ModifierBits:
    """Adds what flipping single bits in wave32 cannot show."""
    if "index_key" in bits and "1201" in column.chips:  # Wave64 has four keys.
        return {**bits, "index_key": [11, 12]}
    if bits.get("op_sel") == [11, 12, None, None] and column.operands[0].is_half:  # Two items change with one bit.
        return {**bits, "op_sel": [11, 12, None, 14]}
    return bits


def modifier_set(opcode: str, probed: ModifierBits, signature: Signature, column: Column) -> str:
    spelt = list(spelt_slots(opcode, signature, column))
    pairs, suffixes, lists = [], [], {}
    for name, bits in completed(probed, column).items():
        if name in OPERAND_MARKS:
            slots, mod = spelt, OPERAND_MARKS[name]
        elif name in SOURCE_LISTS or name == "op_sel":
            slots, mod = listed_slots(name, bits, signature, column), SOURCE_LISTS.get(name, name)
            if name == "op_sel" and bits != probed[name]:
                slots[2] = 0
            lists[name] = slots
        else:
            knob, first = KNOBS.get(name, (name, 0))
            pairs += [f"{{place(Knob::{knob}, {first + digit}), {bit}}}" for digit, bit in enumerate(bits) if bit]
            slots, mod = [], ""
        if any(len(signature.slots) <= slot < NO_SLOT for slot in slots):
            raise DataError(f"operands.txt: {opcode} has no slot for an item of {name}")
        pairs += [f"{{place({slot}, OperandMod::{mod}), {bit}}}" for slot, bit in zip(slots, bits) if bit]
        if name not in OPERAND_MARKS:
            suffixes.append(f"Suffix::{name}")
    negated = lists.get("neg_lo") or lists.get("neg") or []
    spelt_lists = (", ".join(map(str, slots)) for slots in (lists.get("op_sel", []), negated))
    return "modifier_set({%s}, {%s}, {%s}, {%s})" % (", ".join(pairs), ", ".join(suffixes), *spelt_lists)
