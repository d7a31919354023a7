"""Add launches for darktable, hashcat, rocRAND and ggml, with the results of llc's code as the expected ones.

Nobody wrote inputs for these kernels, so the arguments are guessed from their types. A kernel is left out if llc's code
faults or writes nothing with every guess. The launches compare the two compilers; they say nothing about the host.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.corpora.programs.toolchain import run

Json = dict[str, Any]
SIDE = 16
"""The width and height of every picture."""
FLOAT_TOLERANCE = {"rtol": 2e-3, "atol": 2e-3}
"""darktable is built with relaxed maths, which each compiler uses in its own way."""
UNDEFINED_RESULTS = {"inpaint_mask", "filmic_inpaint_noise", "passthrough_monochrome"}
"""These compute with a vector element that they never set, and llc happens to store the same at both levels."""


@dataclass(frozen=True)
class Parameter:
    type_name: str
    kind: str
    size: int
    is_const: bool


@dataclass(frozen=True)
class Kernel:
    name: str
    parameters: list[Parameter]
    required_size: list[int]
    most_lanes: int
    wave_size: int


def read_kernels(binary: Path) -> list[Kernel]:
    def field(text: str, key: str) -> str:
        found = re.search(rf"\.{key}: +'?([^'\n]*)", text)
        return found[1] if found else ""

    kernels = []
    for text in re.split(r"^  - (?=\.)", run("llvm-readelf-22", "--notes", binary), flags=re.M)[1:]:
        arguments = re.split(r"^      - (?=\.)", text.split(".group_segment_fixed_size")[0], flags=re.M)[1:]
        parameters = [Parameter(field(one, "type_name"), field(one, "value_kind"), int(field(one, "size")),
                                bool(field(one, "is_const"))) for one in arguments if "hidden_" not in one]
        size = re.search(r"\.reqd_workgroup_size:\s+- (\d+)\s+- (\d+)\s+- (\d+)", text)
        kernels.append(Kernel(field(text, "symbol").removesuffix(".kd"), parameters,
                              [int(extent) for extent in size.groups()] if size else [],
                              int(field(text, "max_flat_workgroup_size")), int(field(text, "wavefront_size"))))
    return kernels


def make_arrays() -> dict[str, np.ndarray]:
    random = np.random.default_rng(2)

    def fractions(count: int) -> np.ndarray:
        return (0.05 + 0.9 * random.random(count)).astype(np.float32)

    image = fractions(64 + SIDE * SIDE * 4)
    image.view(np.uint32)[:4] = [256, 0, SIDE, SIDE]  # drivers/buffer_images.h gives the layout.
    return {
        "image": image, "texels": image[64:], "floats": fractions(1 << 16), "table": fractions(1 << 18),
        "small": random.integers(0, 3, 1 << 14, np.uint32), "zeros": np.zeros(1 << 14, np.uint32),
        "region": np.array([0, 0, SIDE, SIDE, 0x3F800000], np.uint32),
        "lengths": random.integers(4, 12, 1 << 17, np.uint32), "bits": random.integers(0, 2**32, 1 << 14, np.uint32),
        "attack": np.array([0xFF, 5, 13, 0, 0, 4, 32, 1, 0, 10001, 0, 0, 0, 0, 64, 0], np.uint32),
        "halves": fractions(1 << 16).astype(np.float16), "doubles": np.zeros(1 << 13, np.float64),
    }  # fmt: skip


def buffer(name: str, **more: Any) -> Json:
    return {"buffer": f"arrays/{name}.npy", **more}


def darktable_argument(kernel: Kernel, index: int, guess: int) -> Json:
    """The first two integers are nearly always the width and the height."""
    parameter = kernel.parameters[index]
    name = parameter.type_name
    if name == "BufferImage*":
        return buffer("image", pointers=[0], **FLOAT_TOLERANCE)
    if parameter.kind == "image":
        layers = {"dim": "2darray", "size": [SIDE, SIDE, 1]} if "array" in name else {"size": [SIDE, SIDE]}
        return {"image": "arrays/texels.npy", "format": "32_32_32_32_float", **layers, **FLOAT_TOLERANCE}
    if parameter.kind == "global_buffer":
        if "roi" in name or "rectangle" in name:
            return buffer("region")
        if "iccprofile" in name or "float" in name:
            return buffer("table" if guess == SIDE - 1 else "floats", **FLOAT_TOLERANCE)
        return buffer("small" if "char" not in name else "zeros")
    if name.startswith("float"):
        return {"bytes": np.linspace(0.4 + index / 100, 0.9, parameter.size // 4, dtype=np.float32).tobytes().hex()}
    is_extent = name == "int" and sum(other.type_name == "int" for other in kernel.parameters[:index]) < 2
    values = np.full(parameter.size // (1 if "char" in name else 4), SIDE if is_extent else guess)
    return {"bytes": values.astype(np.int8 if "char" in name else np.int32).tobytes().hex()}


def hashcat_argument(kernel: Kernel, index: int, guess: int) -> Json:
    """The bitmaps reject few candidates, so that the hashes reach the comparison."""
    name = kernel.parameters[index].type_name
    if name == "kernel_param_t*":
        return buffer("attack")
    if name == "kernel_rule_t*" or index >= 14 and name == "u32*":
        return buffer("zeros")
    return buffer("bits" if name in ("u32*", "u32x*", "digest_t*", "bs_word_t*") else "lengths")


def rocrand_argument(kernel: Kernel, index: int, guess: int) -> Json:
    if kernel.name == "seed":
        # Only the start of a state is compared, since some of its later fields are left unset.
        return [buffer("zeros", stride=1 << 14, compare=3), {"i64": 12345}][index]
    results = {"draw_uniform": buffer("floats", ulp=4), "draw_normal": buffer("floats", ulp=4),
               "draw_log_normal": buffer("doubles", rtol=1e-12)}.get(kernel.name, buffer("zeros"))
    arguments: list[Json] = [buffer("small"), results, {"i32": 1024}, {"f64": 3.5}]
    return arguments[index]


def parameter_types(symbol: str) -> list[str]:
    """HIP's metadata names no types, so they come from the mangled name."""
    text = run("llvm-cxxfilt-22", symbol).strip()
    while (shorter := re.sub(r"<[^<>]*>", "", text)) != text:
        text = shorter
    return text[text.rfind("(") + 1:-1].split(", ")


def ggml_argument(kernel: Kernel, index: int, guess: int) -> Json:
    """Every extent and stride is the guess, a power of two. Three integers are ggml's form of a divisor."""
    parameter = kernel.parameters[index]
    name = parameter_types(kernel.name)[index]
    if parameter.kind == "global_buffer":
        if "float" in name and "bfloat" not in name:
            return buffer("floats", **FLOAT_TOLERANCE)
        if re.match("int|long", name):
            return buffer("zeros")
        return buffer("halves", **(FLOAT_TOLERANCE if "__half" in name else {}))
    if name in ("float", "rope_corr_dims"):
        return {"bytes": np.full(parameter.size // 4, 0.5, np.float32).tobytes().hex()}
    if parameter.size == 12:
        return {"bytes": np.array([1, guess.bit_length() - 1, guess], np.uint32).tobytes().hex()}
    width = 8 if parameter.size % 8 == 0 else min(parameter.size, 4)
    return {"bytes": ((guess if width > 1 else 0).to_bytes(width, "little") * (parameter.size // width)).hex()}


def ggml_group(kernel: Kernel) -> list[int]:
    """The size that the launch bounds give, or else a template's first number. Products take a wave for each row."""
    if "mul_mat_f" in kernel.name:
        return [kernel.wave_size, kernel.most_lanes // kernel.wave_size]
    number = re.search(r"norm\w*ILi(\d+)E", kernel.name)
    return [int(number[1]) if number else kernel.most_lanes if kernel.most_lanes < 1024 else 256]


@dataclass(frozen=True)
class Recipe:
    argument: Callable[[Kernel, int, int], Json]
    groups: list[int]
    group_size: Callable[[Kernel], list[int]]
    guesses: list[int]
    levels: tuple[str, ...] = ("O3", "O0")
    """llc's code at the first is recorded, and must agree with the others: some kernels store undefined values."""
    must_write: bool = True
    dynamic_lds: int = 0
    most: int = 1000
    """Of one module's kernels, evenly spread."""


RECIPES = {
    "darktable": Recipe(darktable_argument, [1, 1], lambda _: [SIDE, SIDE], [1, 2, SIDE, 0, SIDE - 1]),
    "hashcat": Recipe(hashcat_argument, [1], lambda _: [64], [0], levels=("O3",), must_write=False),
    "rocrand": Recipe(rocrand_argument, [2], lambda _: [64], [0]),
    "ggml": Recipe(ggml_argument, [1], ggml_group, [1024, 256, 64, 8], levels=("O3", "O1"), dynamic_lds=36864, most=10),
}
RECIPES |= dict.fromkeys(("ggml-tuning", "ggml-held-out"), replace(RECIPES["ggml"], most=4))


def describe(module: Path, label: str, kernel: Kernel, recipe: Recipe, guess: int) -> Json:
    arguments = []
    for index, parameter in enumerate(kernel.parameters):
        is_local = parameter.kind == "dynamic_shared_pointer"
        entry = {"local": 16384} if is_local else recipe.argument(kernel, index, guess)
        if "image" in entry or "buffer" in entry and (not parameter.is_const or "pointers" in entry):
            entry["expect"] = f"arrays/{module.stem}.{label}.{index}.npy"
        arguments.append(entry)
    return {"module": module.name, "kernel": kernel.name, "groups": recipe.groups, "dynamic_lds": recipe.dynamic_lds,
            "group_size": kernel.required_size or recipe.group_size(kernel), "args": arguments}


def drop_unchanged(folder: Path, launch: Json) -> bool:
    """A buffer that the kernel leaves alone is expected to equal its input. Tells whether any changed."""
    changed = False
    for entry in launch["args"]:
        if "expect" not in entry:
            continue
        initial = entry.get("buffer") or entry["image"]
        if np.load(folder / entry["expect"]).tobytes() == np.load(folder / initial).tobytes():
            (folder / entry["expect"]).unlink()
            entry["expect"] = initial
        else:
            changed = True
    return changed


def record(comber: Path, module: Path, binaries: list[Path], kernel: Kernel, recipe: Recipe) -> bool:
    label = kernel.name
    if mangled := re.match(r"_ZL?(\d+)(.*)", label):
        label = f"{mangled[2][:int(mangled[1])]}_{zlib.crc32(label.encode()) & 0xffff:04x}"
    path = module.with_name(f"{module.stem}.{label}.json")

    def launch_on(binary: Path, *flags: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([comber, "run", f"--code={binary}", *flags, path], capture_output=True, check=False)

    for guess in [] if kernel.name in UNDEFINED_RESULTS else recipe.guesses:
        launch = describe(module, label, kernel, recipe, guess)
        path.write_text(json.dumps(launch))
        done = launch_on(binaries[0], "--record", "--fail-on-warning", "--step-limit=3000000", "--stats-json=-")
        if done.returncode or any(launch_on(other).returncode for other in binaries[1:]):
            continue
        is_empty = json.loads(done.stdout)[0]["modelled_cycles"]["low_latency"] == 0
        if drop_unchanged(module.parent, launch) or not (recipe.must_write or is_empty):
            path.write_text(json.dumps(launch) + "\n")
            return True
    path.unlink(missing_ok=True)
    return False


def record_suite(comber: Path, folder: Path, target: str) -> None:
    (folder / "arrays").mkdir(exist_ok=True)
    for name, array in make_arrays().items():
        np.save(folder / "arrays" / name, array)
    recipe, outcomes = RECIPES[folder.name], []
    with tempfile.TemporaryDirectory() as work:
        for module in sorted(folder.glob("*.bc")):
            binaries = [Path(work, f"{level}.o") for level in recipe.levels]
            for binary in binaries:
                run("llc-22", f"-{binary.stem}", f"-mcpu={target}", "-filetype=obj", module, "-o", binary)
            kernels = read_kernels(binaries[0])
            step = -(-len(kernels) // recipe.most) or 1
            outcomes += [record(comber, module, binaries, kernel, recipe) for kernel in kernels[::step]]
    print(f"{folder.name}: recorded {sum(outcomes)} of {len(outcomes)} kernels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder that make_corpus filled")
    parser.add_argument("--target", required=True, help="the chip that it was built for")
    parser.add_argument("--suite", choices=list(RECIPES), action="append")
    parser.add_argument("--comber", type=Path, default=os.environ.get("COMBER", "build/comber"))
    options = parser.parse_args()
    for suite in options.suite or RECIPES:
        if (options.out / suite).is_dir():
            record_suite(options.comber, options.out / suite, options.target)


if __name__ == "__main__":
    main()
