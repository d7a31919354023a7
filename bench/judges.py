"""What LLVM's tools say about a code object. Nothing here asks Comber."""

from __future__ import annotations

import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.chips import chips


class Failed(Exception):
    """A tool that had to succeed did not."""


@dataclass(frozen=True)
class Code:
    instructions: int
    waves: dict[str, int]
    scratch: int


def run(*argv: str | Path) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise Failed(f"{' '.join(map(str, argv))}: status {done.returncode}: {done.stderr.strip()[:200]}")
    return done.stdout


def describe(binary: Path, cpu: str) -> Code:
    listing = re.findall(r"^\t(\w.*?)\s*//", run("llvm-objdump-22", "-d", binary), re.M)
    unpadded = re.sub(r"(s_nop 0\n){4,}|s_code_end\n", "", "\n".join(listing) + "\n")
    facts = chips()[cpu]
    size, granule, most = facts.vgpr_file, facts.vgpr_granule, facts.waves_per_simd
    notes = run("llvm-readelf-22", "--notes", binary)
    kernels = re.findall(r"\.symbol:\s+(\S+).*?\.vgpr_count:\s+(\d+)", notes, re.S)
    waves = {name: min(most, size // granule // max(1, math.ceil(int(used) / granule))) for name, used in kernels}
    scratch = sum(map(int, re.findall(r"\.private_segment_fixed_size:\s+(\d+)", notes)))
    return Code(max(1, unpadded.count("\n")), waves, scratch)


def contents(binary: Path) -> list[str]:
    """The instructions, metadata and descriptors of a code object, as LLVM's tools read them."""
    code = re.findall(r"^\t(\w.*?)\s*//", run("llvm-objdump-22", "-d", binary), re.M)
    # The two files lay out their sections differently, so addresses taken from the program counter differ.
    address = r"s_get_?pc_.*\n(?:s_(?:wait|sext|delay).*\n)*s_add.*\n(?:(?:s_wait.*\n)*s_add(?:c|_co_ci)_.*\n)?"
    text = re.sub(address, lambda m: re.sub(r"(s_add.*), [^,\n]*", r"\1", m[0]), "\n".join(code) + "\n")
    notes = run("llvm-readelf-22", "--notes", binary)
    descriptors = re.findall(r"\.amdhsa_.*", run("llvm-objdump-22", "-D", "-j", ".rodata", binary))
    return [re.sub(r"(s_nop 0\n|s_code_end\n)+\Z", "", text), notes[notes.index("---"):], *descriptors]
