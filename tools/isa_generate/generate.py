"""Turns src/isa/data into C++: writes opcodes.h and tables.cpp, if they change.

    python3 -m tools.isa_generate.generate DATA OUTPUT
"""

import re
import sys
from pathlib import Path
from typing import Iterable

from .instruction_sets import GENERATIONS, UNIFIED_AGPRS
from .modifier_sets import modifier_set
from .reader import CHIPS, Column, DataError, Families, Spelt, read_encodings
from .signature import BUFFER_FORMATS, KINDS, Signature, fill_slots, read_signature

BANNER = "// Generated from src/isa/data.\n"
FORMATS = ("none", "sop1", "sop2", "sopk", "sopc", "sopp", "smem", "exp", "vintrp", "ldsdir", "vinterp",
           "vop1", "vop2", "vopc", "vop3", "vop3p", "ds",
           "flat", "global", "scratch", "mubuf", "mtbuf", "image", "sample", "other")
FORMS = ("native", "e64", "sdwa", "dpp", "dpp8", "e64_dpp", "e64_dpp8")
TRAITS = {"_e32": "e32_suffix", "_e64": "e64_suffix", "dst_sel": "dst_sel", "only_halves": "only_halves",
          "high_needs_halves": "high_needs_halves"}
DUAL_TRAITS = {"x": "pair_x", "y": "pair_y", "X": "long_pair_x", "Y": "long_pair_y"}
NOTATIONS = ("branch", "counts", "dependencies", "delay", "message", "hardware_register", "index_mode", "hexadecimal",
             "signed_decimal", "version")
ELEMENT_BYTES = {"byte": 1, "short": 2, "dword": 4}


class Pool:
    """Numbers distinct initialisers; number zero is the empty one."""

    def __init__(self) -> None:
        self.numbers = {"{}": 0}

    def add(self, text: str) -> int:
        return self.numbers.setdefault(text, len(self.numbers))


def braces(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def flags(enum: str, names: Iterable[str]) -> str:
    return " | ".join(f"{enum}::{name}" for name in dict.fromkeys(names)) or f"{enum}::none"


def accepts(kinds: str) -> str:
    return flags("Accepts", (name for kind, name in KINDS.items() if kind in kinds))


def array(declaration: str, items: Iterable[object]) -> str:
    return f"constexpr {declaration} = {{\n" + "".join(f"  {item},\n" for item in items) + "};\n"


def access_bytes(name: str) -> int:
    """Per lane and per address, as the name tells it."""
    if match := re.search(r"format_(d16_)?(?:hi_)?([xyzw]+)", name):
        return len(match[2]) * (2 if match[1] else 4)
    if match := re.search(r"_[us]?(byte|short|dword)(?:x(\d+))?", name):
        return ELEMENT_BYTES[match[1]] * int(match[2] or 1)
    if "_pk_" not in name and (match := re.search(r"_[biuf](8|16|32|64|96|128)(?=_|$)", name)):
        return int(match[1]) // 8
    return {"x2": 8, "block": 128, "lds": 0}.get(name.rpartition("_")[2], 4)


class Tables:
    def __init__(self, data: Path) -> None:
        self.opcodes = read_encodings(data / "encodings.txt")
        self.families = {name: Families(data / f"{name}.txt")
                         for name in ("operands", "effects", "swaps", "passes", "arithmetic")}
        self.rows = ["{}"]
        self.signatures = ["{}"]
        self.encodings = {chip: ["{}"] for chip in CHIPS}
        self.numbered: dict[str, dict[tuple[str, int], int]] = {chip: {} for chip in CHIPS}
        self.shapes, self.modifier_sets, self.constants = Pool(), Pool(), Pool()
        self.spellings = {name: number for number, name in enumerate(self.opcodes, 1)}
        self.text = {"invalid": 0}
        self.text_size = len("invalid") + 1
        for number, (name, columns) in enumerate(self.opcodes.items(), 1):
            self.add_opcode(number, name, columns)
        for families in self.families.values():
            families.check_all_used()

    def text_at(self, word: str) -> int:
        if word not in self.text:
            self.text[word] = self.text_size
            self.text_size += len(word) + 1
        return self.text[word]

    def spelling(self, word: str, opcode: int) -> int:
        self.spellings.setdefault(word, opcode)
        return self.text_at(word)

    def add_opcode(self, number: int, name: str, columns: list[Column]) -> None:
        real = [column for column in columns if column.format != "none"]
        signature = read_signature(name, self.families["operands"].describe(name), real[0])
        unit, *effects = self.families["effects"].describe(name).replace("float", "reads_mode may_raise").split()
        filled = {}
        for chip in CHIPS:
            column = next((column for column in columns if chip in column.chips), None)
            if not column:
                self.encodings[chip].append("{}")
                continue
            filled[chip] = fill_slots(name, signature, column if column.operands else real[0], chip)
            shape = self.shape(name, signature, column, filled[chip], chip)
            self.encodings[chip].append(self.encoding(number, name, column, chip, shape))
        chips = sum(1 << CHIPS.index(chip) for column in real for chip in column.chips)
        self.add_row(name, real[0].format, unit, chips, effects, signature, list(filled.values()))
        self.add_signature(name, signature)

    def passes(self, name: str, chip: str) -> int:
        choices = (word.split("=") for word in self.families["passes"].describe(name).split())
        return next(int(count) for chips, count in choices if chips == "*" or chip in chips.split(","))

    def swapped(self, name: str) -> str:
        if not (found := self.families["swaps"].find(name)):
            return "invalid"
        other = name if found[1] == "same" else found[0].expand(found[1])
        return other if other in self.opcodes else "invalid"

    def arithmetic(self, name: str, unit: str) -> str:
        kinds = self.families["arithmetic"]
        return kinds.describe(name) if unit == "matrix" or kinds.find(name) else "other"

    def add_row(self, name: str, format_name: str, unit: str, chips: int, effects: list[str], signature: Signature,
                filled: list[list[Spelt]]) -> None:
        fields = [slot.field for slot in signature.slots]
        shares_data = "atomic" in effects and format_name in ("smem", "image", *BUFFER_FORMATS)
        effects += ["tied_result"] * ("tied" in fields or shares_data) + ["exchanges"] * ("echo" in fields)
        slots = []
        for index, slot in enumerate(signature.slots):
            widths = {width for chip in filled for width in chip[index][1:3] if width}
            value_type = {"i64": "b64", "int": {1: "b32", 2: "b64"}.get(max(widths, default=1), "tuple")}
            varies = (len(widths) != 1 or slot.type == "lane_mask" or "formats" in signature.facts and index in (1, 2)
                      or slot.field == "address" and format_name in (*BUFFER_FORMATS, "flat", "global"))
            kinds = "".join(chip[index].kinds for chip in filled)
            slots.append(braces((f"ValueType::{value_type.get(slot.type, slot.type)}", 0 if varies else widths.pop(),
                                 accepts(kinds))))
        size = access_bytes(name) if {"loads", "stores"} & set(effects) else 0
        self.rows.append(braces((f"Format::{format_name}", f"Unit::{unit}", chips, signature.def_count,
                                 len(slots) - signature.def_count, size, f"Arithmetic::{self.arithmetic(name, unit)}",
                                 flags("Effect", effects), f"Opcode::{self.swapped(name)}", "{" + braces(slots) + "}")))

    def add_signature(self, name: str, signature: Signature) -> None:
        notation = next((fact for fact in signature.facts if fact in NOTATIONS), "decimal")
        self.signatures.append(braces((
            self.text_at(name), braces(f"Field::{slot.field}" for slot in signature.slots), braces(signature.order),
            len(signature.order), sum(1 << index for index, slot in enumerate(signature.slots) if slot.type == "i64"),
            f"Notation::{notation}", flags("Quirk", (fact for fact in signature.facts if fact not in NOTATIONS)))))

    def shape(self, name: str, signature: Signature, column: Column, filled: list[Spelt], chip: str) -> int:
        passes = self.passes(name, chip) if re.match("v_s?(mfma|wmma)c?_(?!ld_)", name) else 0
        forms = [form for form in FORMS if form in column.facts or form == "native" and column.format != "none"]
        if column.format == "vintrp" and "_e32" not in column.facts:  # It is always VOP3.
            forms = ["native"]
        if name.startswith("v_bitop3"):  # Its table and a DPP control would both be Modifiers::immediate.
            forms = ["native"]
        is_early_gfx9 = GENERATIONS["gfx" + chip] == 9 and "gfx" + chip not in UNIFIED_AGPRS
        if is_early_gfx9 and "dpp" in forms and name.startswith("v_cvt_f64"):  # No DPP for 64-bit operations.
            forms.remove("dpp")
        traits = [trait for fact, trait in TRAITS.items() if fact in column.facts]
        traits += [DUAL_TRAITS[place] for place in column.facts.get("dual", "::").split(":")[1]]
        sets = [self.modifier_sets.add(modifier_set(name, column.modifiers[kind], signature, column))
                if kind in column.modifiers else 0 for kind in ("wide", "sdwa", "dpp")]
        high, low = divmod(int(column.facts.get("set", "0"), 16), 1 << 64)
        constant = self.constants.add(f"Word{{{high:#x}}} << 64 | {low:#x}") if low or high else 0
        return self.shapes.add(braces((
            flags("Trait", traits), *sets, sum(1 << FORMS.index(form) for form in forms),
            sum(operand.is_half << index for index, operand in enumerate(filled)), constant, passes,
            braces(accepts(operand.kinds) for operand in filled),
            "{" + braces(braces(operand[size] for operand in filled) for size in (1, 2)) + "}")))

    def encoding(self, opcode: int, name: str, column: Column, chip: str, shape: int) -> str:
        wide = int(column.facts.get("e64", "0"), 16) if "e64" in column.facts else column.number
        dual, _, dual_mnemonic = column.facts.get("dual", "0::").split(":")
        self.numbered[chip][column.format, column.number] = opcode
        if "e64" in column.facts:
            self.numbered[chip]["vop3", wide] = opcode
        if dual_mnemonic:
            self.numbered[chip]["dual", int(dual, 16)] = opcode
        return braces((f"Format::{column.format}", int(dual, 16), column.number, wide, shape,
                       self.spelling(column.facts.get("as", name), opcode),
                       self.spelling(dual_mnemonic, opcode) if dual_mnemonic else 0))

    def decoding_tables(self) -> list[str]:
        """Every format's opcode numbers, and then VOPD's, laid end to end."""
        spaces = [(space, number) for space in (*FORMATS[1:], "dual") for number in range(
            1 + max(number for chip in CHIPS for name, number in self.numbered[chip] if name == space))]
        starts = [0, *(at for at, (_, number) in enumerate(spaces) if number == 0), len(spaces)]
        return [array("uint16_t number_starts[]", starts),
                f"constexpr unsigned numbers_per_chip = {len(spaces)};\n",
                array("uint16_t numbered_opcodes[]", (", ".join(str(self.numbered[chip].get(key, 0)) for key in spaces)
                                                      for chip in CHIPS))]

    def source(self) -> str:
        if self.text_size > 0xFFFF:
            raise DataError("the mnemonics no longer fit 16-bit offsets")
        spellings = [f"{{{self.text[word]}, Opcode{{{opcode}}}}}" for word, opcode in sorted(self.spellings.items())]
        text = "".join(f'  "\\{len(word):03o}{word}"\n' for word in self.text)
        parts = [
            array("Row rows[]", self.rows), array("Signature signatures[]", self.signatures),
            array("Encoding encodings[]", (text for chip in CHIPS for text in self.encodings[chip])),
            array("Shape shapes[]", self.shapes.numbers), array("Word constant_bits[]", self.constants.numbers),
            array("ModifierSet modifier_sets[]", self.modifier_sets.numbers), *self.decoding_tables(),
            array("Spelling spellings[]", spellings), f"constexpr unsigned spelling_count = {len(spellings)};\n",
            f"constexpr char mnemonic_text[] =\n{text};\n"]
        return BANNER + '#include "isa/encoding.h"\n\n' + in_namespace("\n".join(parts))

    def header(self) -> str:
        names = "".join(f"  {name},\n" for name in ("invalid", *self.opcodes))
        return BANNER + "#pragma once\n\n#include <cstdint>\n\n" + in_namespace(
            f"enum class Opcode : uint16_t {{\n{names}}};\n"
            f"inline constexpr unsigned opcode_count = {len(self.rows)};\n\n"
            f"enum class InstructionSet : uint8_t {braces('gfx' + chip.replace('-', '_') for chip in CHIPS)};\n")


def in_namespace(text: str) -> str:
    return f"namespace comber::isa {{\n\n{text}\n}}  // namespace comber::isa\n"


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    data, output = map(Path, sys.argv[1:])
    try:
        tables = Tables(data)
        output.mkdir(parents=True, exist_ok=True)
        write_if_changed(output / "opcodes.h", tables.header())
        write_if_changed(output / "tables.cpp", tables.source())
    except DataError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
