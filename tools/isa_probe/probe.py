"""Probes llvm-mc for the encodings of all chips, in about 40 seconds.

    python3 -m tools.isa_probe.probe src/isa/data/encodings.txt
"""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable, Optional

from ..isa_generate.instruction_sets import GENERATIONS, UNIFIED_AGPRS
from ..isa_generate.signature import IMAGE_FORMATS
from .graphics import FORMATS as GRAPHICS_FORMATS
from .graphics import find_graphics_opcodes
from .llvm_mc import WAVE64, WHOLE_REGISTERS, Answer, assemble, disassemble
from .modifiers import Modifiers, probe_modifiers
from .names import canonical, canonical_dual, without_suffix
from .sweep import sweep, sweep_dual, syntax_options
from .syntax import Text, dwords, register, split

HEADER = """\
# Written by tools/isa_probe/probe.py from llvm-mc's answers; see docs/internals/adding-an-instruction.md.
# An opcode's lines are: chips, format:number, forms and facts | operands in assembly order | modifier sets
"""
SHORT_FORMATS = ("vop1", "vop2", "vopc")
SCALAR_FORMATS = ("sop1", "sop2", "sopk", "sopc")
WIDE_FORMATS = ("vop3", "vop3p")


@dataclass
class Entry:
    """What is known of one opcode on one chip."""

    format: str
    number: int
    native: Answer
    general: Answer  # In the form that accepts the most.
    facts: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    modifiers: dict[str, Modifiers] = field(default_factory=dict)

    @property
    def is_wide(self) -> bool:
        return self.format in WIDE_FORMATS or any(fact.startswith("e64:") for fact in self.facts)


def ask(chip: str, entries: Iterable[Entry], spell: Callable[[Entry], object],
        options: Optional[list[str]] = None) -> list[tuple[Entry, Answer]]:
    """Assembles a text for each entry, and returns the accepted ones."""
    asked = list(entries)
    answers = assemble(chip, [str(spell(entry)) for entry in asked], options or syntax_options(chip))
    return [(entry, answer) for entry, answer in zip(asked, answers) if answer]


def find_entries(chip: str) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for found in sweep(chip):
        name = canonical(found.answer.mnemonic, found.answer.text.endswith(" lds"))
        if name not in entries:
            entries[name] = Entry(found.format, found.number, found.answer, found.answer)
        elif found.format == "vop3" and entries[name].format in SHORT_FORMATS:
            entries[name].general = found.answer
            entries[name].facts.append(f"e64:{found.number:x}")
    return entries


def general_text(entry: Entry) -> Text:
    """llvm-mc prints some widened instructions without _e64, and would then choose the short form."""
    text = split(entry.general.text)
    if entry.is_wide and entry.format in SHORT_FORMATS:
        return text._replace(mnemonic=without_suffix(text.mnemonic) + "_e64")
    return text


def plain_text(entry: Entry) -> Text:
    """Without modifiers, and with a lane mask where the sweep's VGPR stood for one."""
    text = general_text(entry)._replace(modifiers=())
    reads_mask = re.match("v_(cndmask|addc|subb)", canonical(text.mnemonic))
    return text.with_operand(len(text.operands) - 1, "MASK") if reads_mask else text


def settle_wide_forms(chip: str, entries: list[Entry]) -> None:
    """Replaces the sweep's arbitrary bits by the assembler's."""
    mask = register("s", 8, 2 if GENERATIONS[chip] == 9 else 1)
    wide = [entry for entry in entries if entry.is_wide]
    accepted = ask(chip, wide, lambda entry: str(plain_text(entry)).replace("MASK", mask))
    assert len(accepted) == len(wide), "llvm-mc refuses its own disassembly"
    for entry, answer in accepted:
        if entry.format in WIDE_FORMATS:
            entry.native = answer
        entry.general = answer


def probe_forms(chip: str, entries: list[Entry]) -> None:
    def variant(answer: Answer, suffix: str, *modifiers: str) -> Text:
        return Text(without_suffix(answer.mnemonic) + suffix, split(answer.text).operands, modifiers)

    with_sources = [entry for entry in entries if split(entry.native.text).operands]
    short = [entry for entry in with_sources if entry.format in SHORT_FORMATS]
    wide = [entry for entry in with_sources if entry.is_wide]
    control = "row_share:1" if GENERATIONS[chip] > 9 else "row_newbcast:1" if chip in UNIFIED_AGPRS else "row_shl:1"
    for kind, modifiers in (("sdwa", ()), ("dpp", (control,))):
        accepted = ask(chip, short, lambda entry: variant(entry.native, "_" + kind, *modifiers))
        for (entry, answer), found in zip(accepted, probe_modifiers(chip, kind, [answer for _, answer in accepted])):
            entry.facts.append(kind)
            entry.modifiers[kind] = found
            if kind == "sdwa" and "dst_sel" in answer.text:
                entry.facts.append("dst_sel")
    selects = "dpp8:[0,1,2,3,4,5,6,7]"
    for entry, _ in ask(chip, short, lambda entry: variant(entry.native, "_dpp", selects)):
        entry.facts.append("dpp8")
    for kind, modifier in (("dpp", control), ("dpp8", selects)):
        for entry, _ in ask(chip, wide, lambda entry: variant(entry.general, "_e64_dpp", modifier)):
            entry.facts.append(kind if entry.format in WIDE_FORMATS else "e64_" + kind)
    for entry, found in zip(wide, probe_modifiers(chip, "wide", [entry.general for entry in wide])):
        entry.modifiers["wide"] = found
    halved = [entry for entry in entries if ".l" in entry.general.text]
    whole = ask(chip, halved, lambda entry: entry.native.text.replace(".l", ""), [WHOLE_REGISTERS])
    for entry in halved:
        if all(entry is not other for other, _ in whole):
            entry.facts.append("only_halves")
        elif entry.is_wide and entry.modifiers["wide"].needs_halves:
            entry.facts.append("high_needs_halves")


def alternatives(text: Text, index: int) -> dict[str, Text]:
    """The instruction with each kind of operand in one place. An accumulator takes its result's bank with it."""
    count = max(dwords(text.operands[index]), 1)
    half = ".l" if ".l" in text.operands[index] else ""
    used_scalar = next((operand for operand in text.operands[1:] if operand[0] == "s" and dwords(operand) == count), "")
    first = 32 * index if count > 1 else 20 * index
    kinds = {"s": used_scalar or register("s", 32, count), "v": register("v", first, count) + half,
             "a": register("a", first, count), "c": "1", "l": "0x1234"}
    texts = {kind: text.with_operand(index, operand) for kind, operand in kinds.items()}
    if text.mnemonic.startswith("v_mfma_") and "_ld_" not in text.mnemonic and index in (0, 3):
        for bank in "va":
            texts[bank] = text.with_operand(0, register(bank, 0, count)).with_operand(3, register(bank, 0, count))
    return texts


def probe_operands(chip: str, entries: list[Entry]) -> None:
    """Notes each operand's width, and for ALU instructions the kinds that it accepts."""
    texts = [general_text(entry) for entry in entries]
    in_wave64: list[Optional[Answer]] = [None] * len(entries)
    if GENERATIONS[chip] > 9 and chip != "gfx1250":
        codes = [(entry.general.bits, entry.general.dwords) for entry in entries]
        in_wave64 = disassemble(chip, codes, [WAVE64, *syntax_options(chip)])
    tries = [(at, index, kind, str(variant)) for at, (entry, text) in enumerate(zip(entries, texts))
             if entry.format in SHORT_FORMATS + WIDE_FORMATS + SCALAR_FORMATS for index in range(len(text.operands))
             for kind, variant in alternatives(text, index).items()]
    kinds: dict[tuple[int, int], str] = {}
    for (at, index, kind, _), answer in zip(tries, assemble(chip, [text for *_, text in tries], syntax_options(chip))):
        if answer and canonical(answer.mnemonic) == canonical(texts[at].mnemonic) and (
                answer.dwords == entries[at].general.dwords + (kind == "l") or entries[at].format == "sopk"):
            kinds[at, index] = kinds.get((at, index), "") + kind
    for at, (entry, text, other) in enumerate(zip(entries, texts, in_wave64)):
        for index, operand in enumerate(text.operands):
            width, wave64_width = dwords(operand), dwords(split((other or entry.general).text).operands[index])
            spelt = kinds.get((at, index), operand[0]) + str(width) if width else "#"
            entry.operands.append(spelt + ("" if wave64_width == width else f"/{wave64_width}")
                                  + (".l" if ".l" in operand else ""))


def probe_chip(chip: str) -> dict[str, Entry]:
    named = find_entries(chip)
    # The widths of an image instruction's operands follow from its modifiers.
    entries = [entry for entry in named.values() if entry.format not in IMAGE_FORMATS]
    settle_wide_forms(chip, entries)
    probe_forms(chip, entries)
    probe_operands(chip, entries)
    for name, entry in named.items():
        if without_suffix(entry.native.mnemonic) != name:
            entry.facts.append("as:" + without_suffix(entry.native.mnemonic))
        if entry.native.mnemonic.endswith("_e32"):
            entry.facts.append("_e32")
        if entry.native.mnemonic.endswith("_e64"):
            entry.facts.append("_e64")
    for mnemonic, (number, places) in sweep_dual(chip).items():
        name = canonical_dual(mnemonic)
        if chip == "gfx1250" and name not in named:  # llvm-mc keeps gfx12's dot products, which this chip lacks.
            continue
        nothing = Answer(name, 0, 0)
        named.setdefault(name, Entry("none", 0, nothing, nothing)).facts.append(f"dual:{number:x}:{places}:{mnemonic}")
    for name, found in find_graphics_opcodes(chip).items():
        nothing = Answer(name, 0, 0)
        named[name] = Entry(found.format, found.number, nothing, nothing, found.facts, found.operands)
    return named


def spell_modifiers(modifiers: Modifiers) -> str:
    return " ".join(f"{name}:" + ",".join("-" if bit is None else str(bit) for bit in bits)
                    for name, bits in sorted(modifiers.bits.items()))


def constant_bits(entry: Entry) -> int:
    """The bits of a VOP3 encoding that are neither its prefix, its opcode nor an operand's."""
    operands = split(entry.general.text).operands
    scaled = entry.general.dwords == 4
    has_result = bool(operands) and not re.search("_ld_scale|^v_cmpx", entry.general.mnemonic)
    has_result |= "cmpx" in entry.general.mnemonic and len(operands) == 3
    carries = bool(re.search(r"_co_|_div_scale|^v_mad_[ui]64_", entry.general.mnemonic))
    sources = 2 if scaled else len(operands) - has_result - carries
    used = 0xFFFF0000 | 0xFF * has_result | 0x7F00 * carries | (1 << 9 * sources) - 1 << 32
    if scaled:
        used = used & ~0xFFFF0000 | (0xFFFF00FF | (1 << 27) - 1 << 32) << 64
    if re.match("v_s?mfma(?!_ld)", entry.general.mnemonic):
        used |= (1 << 15 | 3 << 59) << 64 * scaled
    if operands:
        used |= sum(1 << bit for bit in entry.modifiers["wide"].bits.get("op_sel_hi", []) if bit is not None)
    return entry.general.bits & ~used


def render(chips: dict[str, dict[str, Entry]]) -> str:
    sets: dict[str, str] = {}
    lines = []
    for name in sorted({name for named in chips.values() for name in named}):
        groups: dict[str, list[str]] = {}
        for chip, named in chips.items():
            if not (entry := named.get(name)):
                continue
            facts = list(entry.facts)
            if entry.is_wide and entry.format not in GRAPHICS_FORMATS and (bits := constant_bits(entry)):
                facts.append(f"set:{bits:x}")
            used = [f"{kind}:{sets.setdefault(spell_modifiers(modifiers), f'm{len(sets) + 1}')}"
                    for kind, modifiers in sorted(entry.modifiers.items()) if modifiers.bits]
            words = [f"{entry.format}:{entry.number:x}", *facts, "|", *entry.operands, "|", *used]
            groups.setdefault(" ".join(words), []).append(chip.removeprefix("gfx"))
        lines += [name, *(f"  {','.join(group)} {line}" for line, group in groups.items())]
    return HEADER + "\n".join([*(f"{label} = {bits}" for bits, label in sets.items()), *lines, ""])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="usually src/isa/data/encodings.txt")
    parser.parse_args().output.write_text(render({chip: probe_chip(chip) for chip in GENERATIONS}))
