"""Writes the launch file of a shader, and its arrays. docs/shaders.md describes the format."""
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
UNWRITTEN = 0x5A5A5A5A
# Where the emulator keeps the first wave's scratch, for chips that reach it through a descriptor.
SCRATCH_WORDS, SCRATCH_OFFSET = (0xFFFFF000, 0x80007FFE), 1 << 24


@dataclass(frozen=True)
class Buffer:
    """An array, or a file that launches share. With `checked` and no `expected`, `comber run --record` makes it."""
    contents: Array | Path
    expected: Array | None = None
    checked: bool = False


def unwritten(lanes: int) -> Array:
    """An export's target before the shader runs."""
    return np.full((lanes, 4), UNWRITTEN, np.uint32)


@dataclass
class ShaderLaunch:
    stage: str
    wave_size: int
    sgprs: Array  # By wave, from s0.
    vgprs: Array  # By lane.
    active: Array | None = None
    attributes: Array | None = None
    memory: dict[int, Buffer] = field(default_factory=dict)  # By address.
    exports: dict[str, Buffer] = field(default_factory=dict)
    settings: Mapping[str, int] = field(default_factory=dict)

    def write(self, path: Path, module: Path) -> Path:
        """Floats are compared as such, so that any NaN matches any other."""
        def save(name: str, array: Array | Path) -> str:
            if isinstance(array, Path):
                return str(array)
            np.save(file := path.with_suffix(f".{name}.npy"), array)
            return file.name

        def describe(name: str, buffer: Buffer) -> dict[str, object]:
            entry: dict[str, object] = {"buffer": save(name, buffer.contents)}
            if buffer.expected is not None:
                entry["expect"] = save(f"{name}.want", buffer.expected)
            elif buffer.checked:
                entry["expect"] = path.with_suffix(f".{name}.want.npy").name
            is_float = not isinstance(buffer.contents, Path) and buffer.contents.dtype.kind == "f"
            return entry | {"ulp": 0} if is_float and "expect" in entry else entry

        tables = {"sgprs": self.sgprs, "vgprs": self.vgprs, "active": self.active, "attributes": self.attributes}
        path.write_text(json.dumps({
            "module": module.name if module.parent == path.parent else str(module), "stage": self.stage,
            "lanes": len(self.vgprs), "wave_size": self.wave_size, **self.settings,
            **{name: save(name, table) for name, table in tables.items() if table is not None},
            "memory": [{"at": hex(at), **describe(f"{at:x}", buffer)} for at, buffer in self.memory.items()],
            "exports": {target: describe(f"out.{target}", buffer) for target, buffer in self.exports.items()}}))
        return path
