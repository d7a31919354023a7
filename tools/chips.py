"""The chips, as the program under test lists them. COMBER names that program; the default is build/comber."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(os.environ.get("COMBER", Path(__file__).resolve().parent.parent / "build" / "comber"))


@dataclass(frozen=True)
class Chip:
    name: str
    family: str
    generation: int
    members: list[str]
    wave_sizes: list[int]
    waves_per_simd: int
    vgpr_file: int
    vgpr_granule: int
    lds_bytes: int


@functools.cache
def chips() -> dict[str, Chip]:
    listed = subprocess.run([PROGRAM, "chips", "--json"], capture_output=True, check=True).stdout
    return {facts["name"]: Chip(**facts) for facts in json.loads(listed)}


def families() -> list[str]:
    """One chip of each design, oldest first."""
    return [name for name, chip in chips().items() if chip.family == name]
