"""Reads the files of src/isa/data."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Optional

from .instruction_sets import GENERATIONS

CHIPS = tuple(name.removeprefix("gfx") for name in GENERATIONS)
ModifierBits = dict[str, list[Optional[int]]]


class DataError(Exception):
    """The data files are incomplete, or contradict each other."""


class Spelt(NamedTuple):
    """An operand in assembly: the kinds that it accepts, and its width in each wave size."""

    kinds: str
    dwords32: int
    dwords64: int
    is_half: bool


@dataclass
class Column:
    """One line of encodings.txt: an opcode on the chips that agree about it."""

    chips: list[str]
    format: str
    number: int
    facts: dict[str, str]
    operands: list[Spelt]
    modifiers: dict[str, ModifierBits]


class Families:
    """Lines of `pattern text`, of which the first that matches a name describes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = [line.split(None, 1) for line in content(path)]
        self.lines = [(re.compile(pattern), text) for pattern, text in lines]
        self.unused = {pattern.pattern for pattern, _ in self.lines}

    def find(self, name: str) -> Optional[tuple[re.Match[str], str]]:
        for pattern, text in self.lines:
            if match := pattern.fullmatch(name):
                self.unused.discard(pattern.pattern)
                return match, text
        return None

    def describe(self, name: str) -> str:
        if not (found := self.find(name)):
            raise DataError(f"{self.path}: no family names {name}")
        return found[1]

    def check_all_used(self) -> None:
        if self.unused:
            raise DataError(f"{self.path}: no opcode belongs to {', '.join(sorted(self.unused))}")


def content(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def pairs(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition(":") for word in text.split())}


def read_operand(word: str) -> Spelt:
    match = re.fullmatch(r"([a-z#]*)(\d*)(?:/(\d+))?(\.l)?", word)
    if not match:
        raise DataError(f"encodings.txt: '{word}' is no operand")
    return Spelt(match[1], int(match[2] or 0), int(match[3] or match[2] or 0), bool(match[4]))


def read_encodings(path: Path) -> dict[str, list[Column]]:
    sets: dict[str, ModifierBits] = {}
    opcodes: dict[str, list[Column]] = {}
    columns: list[Column] = []
    for line in content(path):
        if " = " in line:
            label, text = line.split(" = ")
            sets[label] = {name: [None if bit == "-" else int(bit) for bit in bits.split(",")]
                           for name, bits in pairs(text).items()}
        elif line.startswith(" "):
            head, operands, modifiers = line.split("|")
            chips, place, *facts = head.split()
            name, number = place.split(":")
            columns.append(Column(chips.split(","), name, int(number, 16), pairs(" ".join(facts)),
                                  [read_operand(word) for word in operands.split()],
                                  {kind: sets[label] for kind, label in pairs(modifiers).items()}))
        else:
            columns = opcodes.setdefault(line, [])
    return opcodes
