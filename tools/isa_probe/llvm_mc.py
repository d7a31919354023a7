"""Runs llvm-mc as a black box, on many instructions at once."""

import re
import struct
import subprocess
from typing import NamedTuple, Optional, Sequence

TOOL = "llvm-mc-22"
HALVES = "-mattr=+real-true16"
WHOLE_REGISTERS = "-mattr=-real-true16"
WAVE64 = "-mattr=+wavefrontsize64"
MARKER = 0x4D2B  # The immediate of the s_movk_i32 that separates two answers.
MARKER_TEXT = f"s_movk_i32 s99, {MARKER:#x}"
MARKER_WORD = 0xB0000000 | 99 << 16 | MARKER


class Answer(NamedTuple):
    """An instruction as llvm-mc prints and encodes it."""

    text: str
    bits: int
    dwords: int

    @property
    def mnemonic(self) -> str:
        return self.text.split()[0]


def run(chip: str, options: Sequence[str], lines: Sequence[str]) -> list[Optional[Answer]]:
    command = [TOOL, "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-show-encoding", *options]
    output = subprocess.run(command, input="\n".join(lines), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                            text=True, check=False)
    if output.returncode < 0:
        if len(lines) == 1:
            return [None]
        half = len(lines) // 2
        return run(chip, options, lines[:half]) + run(chip, options, lines[half:])
    answers: list[Optional[Answer]] = []
    current = None
    for text, encoding in re.findall(r"^\t(\S.*?)\s*; encoding: \[(.*)\]", output.stdout, re.MULTILINE):
        if text == MARKER_TEXT:
            answers.append(current)
            current = None
        elif current is None and "A" not in encoding:
            data = bytes.fromhex(encoding.replace("0x", "").replace(",", ""))
            current = Answer(text, int.from_bytes(data, "little"), len(data) // 4)
    assert len(answers) == len(lines)
    return answers


def block(data: bytes) -> str:
    return "[0x" + data.hex(",").replace(",", ",0x") + "]"


def disassemble(chip: str, codes: Sequence[tuple[int, int]], options: Sequence[str] = ()) -> list[Optional[Answer]]:
    """Decodes each (bits, dwords); None where it is no instruction."""
    marker = block(struct.pack("<I", MARKER_WORD))
    lines = [block(bits.to_bytes(4 * dwords, "little")) + marker for bits, dwords in codes]
    return run(chip, ["--disassemble", *options], lines)


def assemble(chip: str, texts: Sequence[str], options: Sequence[str] = ()) -> list[Optional[Answer]]:
    """Encodes each line; None where it is refused."""
    return run(chip, options, [f"{text}\n{MARKER_TEXT}" for text in texts])
