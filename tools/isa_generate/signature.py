"""An opcode's slots: what operands.txt says of all chips, and how each chip's assembly fills them."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Optional

from .instruction_sets import UNIFIED_AGPRS
from .reader import Column, DataError, Spelt

FLAT_FORMATS = ("flat", "global", "scratch")
BUFFER_FORMATS = ("mubuf", "mtbuf")
IMAGE_FORMATS = ("image", "sample")
MEMORY_FORMATS = ("smem", "ds", "other", *FLAT_FORMATS, *BUFFER_FORMATS)
KINDS = {"s": "sgpr", "v": "vgpr", "a": "agpr", "c": "inline_constant", "l": "literal", "?": "absent"}
ASSEMBLY_ORDER = {
    **dict.fromkeys(("smem", *BUFFER_FORMATS), ("dst", "data0", "address", "base", "soffset")),
    **dict.fromkeys(("ds", *FLAT_FORMATS), ("dst", "address", "data0", "data1", "base")),
}


class Slot(NamedTuple):
    type: str
    field: str
    dwords: int = 0
    optional: bool = False


@dataclass
class Signature:
    slots: list[Slot]
    def_count: int
    facts: list[str]
    order: list[int]  # The slots that assembly spells, in its order.

    def index_of(self, field: str) -> Optional[int]:
        return next((index for index, slot in enumerate(self.slots) if slot.field == field), None)


def type_in_name(name: str, position: int) -> str:
    found: str = re.findall(r"_(b?f16|f32|f64|[biu](?:16|32|64))(?=_|$)", name)[position]
    return found if "f" in found or found == "i64" else "b" + found[1:]


def read_slot(name: str, word: str, fields: list[str]) -> Slot:
    match = re.fullmatch(r"(\w+)(?::(\d+))?(\?)?(?:@(\w+))?", word)
    if not match:
        raise DataError(f"operands.txt: '{word}' is no slot")
    value_type = type_in_name(name, 0 if match[1] == "R" else -1) if match[1] in "RS" else match[1]
    return Slot(value_type, match[4] or fields.pop(0), int(match[2] or 0), bool(match[3]))


def read_signature(name: str, text: str, column: Column) -> Signature:
    slots_text, _, facts = text.partition(";")
    results, sources = (part.split() for part in slots_text.split("<-"))
    result_fields, source_fields = ["dst", "carry"], ["src0", "src1", "src2"]
    slots = [read_slot(name, word, result_fields) for word in results]
    for word in sources:
        if word == "=":
            slots.append(slots[0]._replace(field="tied"))
        else:
            count = len(column.operands) - len(slots) if word.endswith("*") else 1
            slots += [read_slot(name, word.rstrip("*"), source_fields) for _ in range(count)]
    signature = Signature(slots, len(results), facts.split(), [])
    signature.order = assembly_order(signature, column.format)
    return signature


def assembly_order(signature: Signature, format_name: str) -> list[int]:
    unspelt = {"tied", "echo"}
    if "no_address" in signature.facts:
        unspelt.add("address")
    if format_name in ("smem", *BUFFER_FORMATS) and signature.index_of("data0") is not None:
        unspelt.add("dst")
    order = [index for index, slot in enumerate(signature.slots) if slot.field not in unspelt]
    if format_name in ASSEMBLY_ORDER and "prefetch" not in signature.facts:
        order.sort(key=lambda index: ASSEMBLY_ORDER[format_name].index(signature.slots[index].field))
    return order


def spelt_slots(name: str, signature: Signature, column: Column) -> dict[int, Spelt]:
    """Pairs the probe's operands with slots. A chip's assembly may leave out saddr, or a result that it lacks."""
    order, operands = signature.order, column.operands
    if "prefetch" in signature.facts:
        operands = [*operands[:-3], *operands[-2:]]
    if column.format == "flat":
        order = [index for index in order if signature.slots[index].field != "base"]
    elif column.format == "other":
        order = order[:len(operands)]
    elif len(operands) == len(order) - 1 and signature.def_count:
        order = order[1:]
    if len(order) != len(operands):
        raise DataError(f"operands.txt: {name} has {len(operands)} operands on {column.chips[0]}, not {len(order)}")
    return dict(zip(order, operands))


def address_operand(slot: Slot, format_name: str, chip: str, signature: Signature) -> Optional[Spelt]:
    """The parts of an address, whose presence and width depend on each other."""
    if slot.field == "soffset":
        return Spelt("s?" if format_name == "smem" or chip in ("1201", "1250") else "sc?", 1, 1, False)
    if slot.field == "address" and "no_address" in signature.facts:
        return Spelt("?", 0, 0, False)
    if slot.field == "address" and format_name in (*FLAT_FORMATS, *BUFFER_FORMATS):
        return Spelt("v", 2, 2, False) if format_name in ("flat", "global") else Spelt("v?", 1, 1, False)
    if slot.field == "base" and len(signature.slots) == 1:
        return Spelt("s", 2, 2, False)
    if slot.field == "base" and format_name in FLAT_FORMATS:
        dwords = 1 if format_name == "scratch" else 2
        return Spelt("?" if format_name == "flat" and chip != "1250" else "s?", dwords, dwords, False)
    return None


def image_operand(slot: Slot, chip: str) -> Spelt:
    """Only the descriptors have one width."""
    is_data = slot.field in ("dst", "data0")
    kinds = "s" if slot.dwords else "va" if is_data and "gfx" + chip in UNIFIED_AGPRS else "v"
    return Spelt(kinds + "?" * slot.optional, slot.dwords, slot.dwords, False)


def fill_slots(name: str, signature: Signature, column: Column, chip: str) -> list[Spelt]:
    """What each slot holds on one chip."""
    if column.format in IMAGE_FORMATS:
        return [image_operand(slot, chip) for slot in signature.slots]
    spelt = spelt_slots(name, signature, column)
    filled: list[Spelt] = []
    for index, slot in enumerate(signature.slots):
        operand = address_operand(slot, column.format, chip, signature) or spelt.get(index)
        if slot.field in ("tied", "echo"):
            operand = filled[0] if slot.field == "tied" else spelt[index + 1]
        elif slot.type == "field" or slot.field == "constant":
            dwords = 2 if slot.type == "f64" else 1
            operand = Spelt("l", dwords, dwords, False)
        elif not operand and slot.field == "dst" and column.format in ("smem", *BUFFER_FORMATS):
            data = spelt[len(signature.slots) - 1]
            dwords = data.dwords32 // 2 if "cmpswap" in name else data.dwords32
            returns = chip != "908" or not re.search("_f(16|32)", name)
            operand = Spelt(data.kinds if returns else "", dwords, dwords, False)
        elif not operand:
            operand = Spelt("s" if slot.dwords else "?", slot.dwords, slot.dwords, False)
        kinds = operand.kinds + "?" * slot.optional
        if kinds == "c":  # A barrier's number may also come from m0.
            kinds = "sc"
        is_data = slot.field in ("dst", "data0", "data1") or name.startswith("ds_gws")
        if column.format in MEMORY_FORMATS and is_data and "v" in kinds and "gfx" + chip in UNIFIED_AGPRS:
            kinds += "a"
        filled.append(operand._replace(kinds=kinds))
    return filled
