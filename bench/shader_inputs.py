"""Makes up the inputs of one of RADV's shaders: registers, attributes, and descriptors where its IR looks for them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools.shader_launch import Array, Buffer, ShaderLaunch, unwritten

FLOAT_SHARES = (1.0, 0.7, 0.0)
"""For each kind of data, the share of its dwords that are floats. The rest are small integers."""
INTEGERS = ((0, 1), (0, 0, 64, 256), range(34))
"""For each kind, what integer arguments are drawn from."""
STAGES = {"ps": "pixel", "gs": "geometry", "hs": "hull", "vs": "vertex", "cs": "compute"}
TARGETS = {8: "mrtz", 20: "prim", 21: "dual_src_blend0", 22: "dual_src_blend1", **{i: f"mrt{i}" for i in range(8)},
           **{12 + i: f"pos{i}" for i in range(5)}, **{32 + i: f"param{i}" for i in range(32)}}
IMAGE_TYPES = {"1d": 8, "2d": 9, "3d": 10, "cube": 11, "1darray": 12, "2darray": 13, "2dmsaa": 14, "2darraymsaa": 15}
HIGH_BITS, TABLES_AT, POOL_AT, OUTPUTS_AT = 0xFFFF8000 << 32, 0x100000, 0x10000000, 0x20000000
TABLE_BYTES, RESOURCE_BYTES, POOL_BYTES = 0x1000, 0x10000, 0x20000
IDENTITY_CHANNELS = 0xFAC


@dataclass(frozen=True)
class Resource:
    kind: str  # "raw", "struct", "sampler", or one of IMAGE_TYPES
    is_written: bool


def random_data(rng: np.random.Generator, count: int, float_share: float) -> Array:
    floats = rng.uniform(-0.25, 1.25, count).astype(np.float32).view(np.uint32)
    return np.where(rng.random(count) < float_share, floats, rng.integers(5, size=count, dtype=np.uint32))


def write_pools(folder: Path) -> None:
    """What all shaders read."""
    for kind, share in enumerate(FLOAT_SHARES):
        np.save(folder / f"pool{kind}.npy", random_data(np.random.default_rng(kind), POOL_BYTES // 4, share))


def find_resources(ir: str, tables: dict[str, int]) -> dict[tuple[int, int], Resource]:
    """By table and offset. A value comes from where its first operand that has an origin does."""
    origins = {name: (table, 0) for name, table in tables.items()}
    loaded: dict[str, tuple[int, int]] = {}
    found: dict[tuple[int, int], Resource] = {}
    for result, text in re.findall(r"^  (?:(%\w+) = )?(.*)", ir, re.M):
        names = re.findall(r"%\w+", text)
        call = re.search(r"@llvm\.amdgcn\.([\w.]*(?:image|buffer)\.[\w.]+)", text)
        if call and call[1].startswith("implicit"):
            origins[result] = (0, 0)
        elif call:
            words = call[1].split(".")
            for dwords, name in re.findall(r"<([48]) x i32> (%\w+)", text):
                if name in loaded:
                    kind = next((word for word in words if word in IMAGE_TYPES or word == "struct"), "raw")
                    is_sampler, old = kind in IMAGE_TYPES and dwords == "4", found.get(loaded[name])
                    writes = bool({"store", "atomic"} & set(words)) or bool(old and old.is_written)
                    found[loaded[name]] = Resource("sampler" if is_sampler else kind, writes)
        elif origin := next((origins[name] for name in names if name in origins), None):
            step = re.match(r"(?:getelementptr (?:\w+ )*i8, .*, i\d+|add i\d+ %\w+,) (\d+)\b", text)
            place = origin[0], origin[1] + int(step[1] if step else 0)
            (loaded if text.startswith("load") else origins)[result] = place
        elif text.startswith(("insertelement", "extractelement", "shufflevector", "and ", "or ", "select", "phi")):
            loaded.update({result: loaded[name] for name in reversed(names) if name in loaded})
    return found


def descriptor(resource: Resource, address: int, generation: int) -> list[int]:
    """Images are 8 x 8 x 6 with four bytes to a texel and a chain of levels, and samplers filter in every way."""
    rgba8 = 56 if generation == 10 else 42
    if resource.kind == "sampler":
        return [0, 0xFFF << (13 if generation == 12 else 12), 1 << 20 | 1 << 22 | 2 << 24 | 2 << 26, 0]
    if resource.kind in ("raw", "struct"):
        stride, records, check = (64, 256, 1) if resource.kind == "struct" else (0, RESOURCE_BYTES // 4, 3)
        flags = IDENTITY_CHANNELS | rgba8 << 12 | (generation == 10) << 24 | check << 28
        return [address, stride << 16, records, flags]
    last_level = 0 if "msaa" in resource.kind else 3
    height = 0 if "1d" in resource.kind else 7
    depth = 0 if resource.kind in ("1d", "2d", "2dmsaa") else 5
    format_at, last_at, most_at = {10: (52, 112, 164), 11: (52, 112, 48), 12: (49, 111, 44)}[generation]
    bits = (address >> 8 | rgba8 << format_at | 7 << 62 | height << 78 | (generation == 10) << 95 | depth << 128
            | IDENTITY_CHANNELS << 96 | last_level << last_at | last_level << most_at
            | IMAGE_TYPES[resource.kind] << 124)
    return [bits >> 32 * word & 0xFFFFFFFF for word in range(8)]


def make_launch(ir: str, generation: int, wave_size: int, kind: int, pools: Path) -> ShaderLaunch:
    """`kind` picks one of FLOAT_SHARES."""
    rng, share = np.random.default_rng([len(ir), kind]), FLOAT_SHARES[kind]
    (convention, parameters), = re.findall(r"^define amdgpu_(\w+) void @\w+\((.*)\)", ir, re.M)
    stage, lanes = STAGES[convention], wave_size
    if stage == "compute":
        lanes = int(re.findall(r'"amdgpu-flat-work-group-size"="(\d+)', ir)[0])
    sgprs, vgpr_count = [TABLES_AT, HIGH_BITS >> 32], 0
    tables: dict[str, int] = {}
    for parameter in parameters.split(", "):
        name, dwords = parameter.split()[-1], int(parameter[1:].split()[0]) if parameter[0] == "<" else 1
        if "inreg" not in parameter:
            vgpr_count += dwords
        elif parameter.startswith("ptr"):
            tables[name] = len(tables) + 1
            sgprs.append(TABLES_AT + tables[name] * TABLE_BYTES)
        else:
            is_float = f"bitcast i32 {name} to float" in ir
            is_group_id = stage == "compute" and re.search(rf"(shl|mul) i32 {name}, \d", ir)
            integers = rng.choice((0,) if is_group_id else INTEGERS[kind], dwords)
            sgprs += (random_data(rng, dwords, 1) if is_float else integers).tolist()
    launch = ShaderLaunch(stage, wave_size, np.array(sgprs, np.uint32), np.zeros((lanes, vgpr_count), np.uint32),
                          settings={"float_mode": 0xC0})
    fill_stage_inputs(launch, rng, share)
    launch.sgprs = np.tile(launch.sgprs, (-(-lanes // wave_size), 1))

    contents = random_data(rng, (len(tables) + 1) * TABLE_BYTES // 4, share)
    launch.memory = {HIGH_BITS + TABLES_AT: Buffer(contents), POOL_AT: Buffer(pools / f"pool{kind}.npy")}
    for index, ((table, offset), resource) in enumerate(find_resources(ir, tables).items()):
        address = POOL_AT + 256 * (index % 256)
        if resource.is_written:
            address = OUTPUTS_AT + 2 * RESOURCE_BYTES * index
            launch.memory[address] = Buffer(random_data(rng, RESOURCE_BYTES // 4, share).view(np.float32), checked=True)
        words, first = descriptor(resource, address, generation), (table * TABLE_BYTES + offset % TABLE_BYTES) // 4
        contents[first:first + len(words)] = words
    for target in set(map(int, re.findall(r"@llvm\.amdgcn\.exp\.[\w.]+\(i32 (\d+)", ir))) & set(TARGETS):
        launch.exports[TARGETS[target]] = Buffer(unwritten(lanes).view(np.float32), checked=True)
    return launch


def fill_stage_inputs(launch: ShaderLaunch, rng: np.random.Generator, float_share: float) -> None:
    """What the hardware gives: a pixel's coordinates, or the counts and indices of vertices or work-items."""
    lanes, count = launch.vgprs.shape
    if launch.stage == "pixel":
        launch.vgprs = rng.uniform(0, 0.5, (lanes, 24)).astype(np.float32).view(np.uint32)
        launch.active = (rng.random(lanes) < 0.7).astype(np.uint8)
        launch.attributes = random_data(rng, 32 * 12, float_share)
    elif launch.stage == "compute":
        launch.vgprs[:, 0] = np.arange(lanes)
    else:
        vertices, primitives = lanes - 5, 9
        launch.vgprs[:] = np.arange(lanes, dtype=np.uint32)[:, None] * (launch.stage != "hull")
        launch.vgprs[:, 0] = rng.integers(vertices, size=(lanes, 2)) @ (1, 1 << 16)
        launch.vgprs[:, 1] = np.arange(lanes) // 3 | np.arange(lanes) % 3 << 8 * (launch.stage == "hull")
        launch.sgprs[2:4] = vertices << 12 | primitives << 22, vertices | primitives << 8 | 1 << 28
