"""Convert piglit's OpenCL execute tests to linked bitcode and JSON launch files.

Each test program becomes DIR/<group>/<name>/ with one module, one launch file per case and
the arrays they use. DIR/skipped.tsv lists what was left out, and why.

Floating-point buffers always carry a tolerance. "ulp": 0 means equal as values: any NaN
matches any NaN and the two zeros match. Output-only buffers start filled with 0xCD bytes,
so a kernel that stores nothing cannot pass.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from bench.corpora.programs.toolchain import ToolError, debian, has_images, opencl, run

Json = dict[str, Any]
Section = dict[str, list[str]]
DTYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
          "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"}  # fmt: skip
ARGUMENT = re.compile(
    r"(?P<index>\d+) (?P<buffer>buffer )?(?P<type>[a-z]+)(?P<lanes>\d*)(?:\[(?P<length>\d+)\])? ?"
    r"(?P<values>.*?)(?: tolerance (?P<tolerance>\S+)(?P<ulp> ulp)?)?"
)
IMAGE = re.compile(r"(\d+) image ([a-z]+4) (.*) image_type 2d image_width (\d+) image_height (\d+) "
                   r"image_channel_order RGBA image_channel_data_type (?:FLOAT|(?:UN)?SIGNED_INT\d+)")
SAMPLER = re.compile(r"(\d+) sampler normalized_coords ([01]) addressing_mode (\w+) filter_mode (\w+)")
ADDRESS_MODES = {"NONE": "border", "CLAMP": "border", "CLAMP_TO_EDGE": "clamp", "REPEAT": "repeat",
                 "MIRRORED_REPEAT": "mirror"}  # fmt: skip
MAX_GROUP = 256
# Wrong expected values that piglit's lenient runner accepts: kernel -> (work-item, value in C99).
CORRECTIONS = {
    "fdiv_4_y_f*": (10, math.inf),  # 4 / 0
    "test_*_copysign_float": (5, 4.0),  # copysign(-4, NaN)
    "test_*_fmod_float": (5, 3.0),  # fmod(3, inf)
    "test_*_[lt]gamma*": (3, math.inf),  # the pole at 0
    "test_*_pow_float": (5, 0.0),  # pow(2147483647, -inf)
}
UNDEFINED = {
    r"vstorea_half3_.*": "the device library writes an undefined fourth lane",
    r"v(load|store)a_half\d+_(local|private).*": "aligned vector access to an array aligned to 2 bytes",
}
# These kernels run past their own buffers, which a GPU's smallest allocation hides. They get that much.
OVERRUNNING = {"v_bswap_v2u16", "v_clz_u16", "v_firstbit_u16", "constant_load_global_store_1", "opencl_pmk_kernel",
               "vload3_local_offset", "vload3_private_offset", "vload_half3_local_offset", "vload_half3_private_offset"}
SMALLEST_ALLOCATION = 256


class Skip(Exception):
    """A test that a launch file cannot express."""


@dataclass
class Argument:
    data: np.ndarray
    is_buffer: bool
    is_null: bool
    comparison: Json
    descriptor: Json = field(default_factory=dict)
    """The keys of an image or a sampler."""


def parse_config(path: Path) -> tuple[Section, list[Section]]:
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        text = text.partition("/*!")[2].partition("!*/")[0]
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    config: Section = {}
    tests: list[Section] = []
    section = config
    for line in map(str.strip, text.splitlines()):
        if line == "[test]":
            section = {}
            tests.append(section)
        elif line == "[config]":
            section = config
        elif ":" in line:
            key, _, value = line.partition(":")
            section.setdefault(key.strip(), []).append(" ".join(value.split()))
    return config, tests


def parse_values(words: list[str], dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([float.fromhex(w) if "x" in w.lower() else float(w) for w in words]).astype(dtype)
    integers = [int(w, 8) if re.fullmatch(r"[-+]?0\d+", w) else int(w, 0) for w in words]
    return np.array([n % 2**64 for n in integers], np.uint64).astype(dtype)


def parse_image(index: str, texel: str, values: str, width: str, height: str) -> tuple[int, Argument]:
    number, argument = parse_argument(f"{index} buffer {texel}[{int(width) * int(height)}] {values}")
    kind = {"f": "float", "i": "sint", "u": "uint"}[argument.data.dtype.kind]
    argument.descriptor = {"format": f"{8 * argument.data.itemsize}_" * 4 + kind, "size": [int(width), int(height)]}
    return number, argument


def parse_sampler(index: str, normalised: str, address: str, filtering: str) -> tuple[int, Argument]:
    sampler = {"normalised": normalised == "1", "address": ADDRESS_MODES[address],
               "filter": "linear" if filtering == "LINEAR" else "point"}
    return int(index), Argument(np.zeros(0), False, False, {}, {"sampler": sampler})


def parse_argument(text: str) -> tuple[int, Argument]:
    if match := IMAGE.fullmatch(text):
        return parse_image(*match.groups())
    if match := SAMPLER.fullmatch(text):
        return parse_sampler(*match.groups())
    match = ARGUMENT.fullmatch(text)
    if not match or match["type"] not in DTYPES:
        raise Skip(f"unsupported argument: {text[:40]}")
    dtype = np.dtype(DTYPES[match["type"]])
    lanes, length = int(match["lanes"] or 1), int(match["length"] or 1)
    words = match["values"].split()
    data = np.zeros((length, 4 if lanes == 3 else lanes), dtype)
    if words[0] == "repeat":
        data[:, :lanes] = np.resize(parse_values(words[1:], dtype), (length, lanes))
    elif words != ["NULL"]:
        if len(words) != length * lanes:
            raise Skip(f"malformed test: {len(words)} values for {length * lanes} elements")
        data[:, :lanes] = parse_values(words, dtype).reshape(length, lanes)
    # A whole-number tolerance on a float is read as ulp, which is stricter than piglit's runner.
    tolerance = float(match["tolerance"] or 0)
    comparison: Json = {"stride": 4, "compare": 3} if lanes == 3 else {}
    if dtype.kind == "f" and tolerance.is_integer():
        comparison["ulp"] = int(tolerance)
    elif tolerance:
        comparison["atol"] = tolerance
    return int(match["index"]), Argument(data.ravel(), bool(match["buffer"]), words == ["NULL"], comparison)


def save(folder: Path, data: np.ndarray) -> str:
    name = hashlib.sha256(data.dtype.str.encode() + data.tobytes()).hexdigest()[:12] + ".npy"
    np.save(folder / name, data)
    return name


def encode(folder: Path, parameter: str, given: Argument | None, expected: Argument | None) -> Json:
    """Describe one kernel argument; `parameter` is its declaration in the IR."""
    either = expected or given
    if either and "sampler" in either.descriptor:
        return either.descriptor
    entry = encode_data(folder, parameter, given, expected)
    return {"image": entry.pop("buffer"), **either.descriptor, **entry} if either and either.descriptor else entry


def encode_data(folder: Path, parameter: str, given: Argument | None, expected: Argument | None) -> Json:
    if expected:
        initial = given.data if given else np.full(expected.data.nbytes, 0xCD, np.uint8)
        if initial.nbytes != expected.data.nbytes:
            raise Skip("malformed test: input and output sizes differ")
        buffer = save(folder, initial.view(expected.data.dtype))
        return {"buffer": buffer, "expect": save(folder, expected.data), **expected.comparison}
    if given is None:
        raise Skip("malformed test: a kernel argument has no value")
    data = given.data
    if given.is_null:
        return {"local": data.nbytes} if "addrspace(3)" in parameter else {"null": True}
    if given.is_buffer:
        return {"buffer": save(folder, data)}
    if data.size > 1 or not np.isfinite(data[0]):  # JSON has no NaN or infinity.
        return {"bytes": data.tobytes().hex()}
    if data.dtype.kind == "f":
        return {f"f{8 * data.itemsize}": float(data[0])}
    return {f"i{8 * data.itemsize}": int(data.view(f"i{data.itemsize}")[0])}


def pad(argument: Argument) -> None:
    """Only the elements that the test names are compared."""
    count = argument.data.size
    argument.data = np.pad(argument.data, (0, max(SMALLEST_ALLOCATION // argument.data.itemsize - count, 0)))
    argument.comparison |= {"stride": argument.data.size, "compare": count}


def geometry(case: Section) -> Json:
    dimensions = int(case.get("dimensions", ["1"])[0])

    def triple(key: str, default: int) -> list[int]:
        return ([int(w) for w in case.get(key, [""])[0].split()[:dimensions]] + [default] * 3)[:3]

    grid, group = triple("global_size", 1), triple("local_size", 1)
    if "local_size" not in case:
        for axis in range(3):
            room = MAX_GROUP // math.prod(group)
            group[axis] = max(n for n in range(1, room + 1) if grid[axis] % n == 0)
    if math.prod(group) > MAX_GROUP or any(g % n for g, n in zip(grid, group)):
        raise Skip("work-group size is too large or does not divide the grid")
    launch = {"groups": [g // n for g, n in zip(grid, group)], "group_size": group, "dimensions": dimensions}
    return launch | ({"global_offset": triple("global_offset", 0)} if "global_offset" in case else {})


def kernel_parameters(module: Path) -> dict[str, list[str]]:
    found = re.findall(r"amdgpu_kernel void @(\w+)\((.*%\d+)?\)", run("llvm-dis-22", module, "-o", "-"))
    return {name: re.split(r"%\d+", parameters)[:-1] for name, parameters in found}


def make_launch(case: Section, module: Path, kernels: dict[str, list[str]]) -> Json:
    kernel = case["kernel_name"][0]
    for pattern, reason in UNDEFINED.items():
        if re.fullmatch(pattern, kernel):
            raise Skip(reason)
    given = dict(map(parse_argument, case.get("arg_in", [])))
    expected = dict(map(parse_argument, case.get("arg_out", [])))
    if kernel not in kernels or any(i >= len(kernels[kernel]) for i in given | expected):
        raise Skip("malformed test: no kernel with these arguments")
    for pattern, (item, value) in CORRECTIONS.items():
        if fnmatch(kernel, pattern):
            expected[0].data.reshape(int(case["global_size"][0].split()[0]), -1)[item] = value
    for argument in [*given.values(), *expected.values()]:
        if kernel in OVERRUNNING and argument.is_buffer and "stride" not in argument.comparison:
            pad(argument)
    launch = {"module": module.name, "kernel": kernel, **geometry(case), "dynamic_lds": 0}
    args = [encode(module.parent, p, given.get(i), expected.get(i)) for i, p in enumerate(kernels[kernel])]
    return launch | {"args": args}


def convert(path: Path, name: str, out: Path, target: str, extra_flags: list[str]) -> Iterator[tuple[str, str]]:
    """Write one program's module and launch files; yield (name, reason) for anything skipped."""
    config, tests = parse_config(path)
    if "need_image_support" in config and not has_images(target):
        yield name, "the chip has no images"
        return
    module = out / name / f"{Path(name).name}.bc"
    flags = ["-Wno-incompatible-pointer-types", *config.get("build_options", [""])[0].split(), *extra_flags]
    if config.get("clc_version_min") == ["20"]:
        flags.append("-cl-std=CL2.0")
    try:
        if not module.exists():
            opencl(path.with_name(config.get("program_source_file", [path.name])[0]), module, target, flags)
    except ToolError as error:
        yield name, str(error)
        return
    kernels = kernel_parameters(module)
    for number, test in enumerate(tests):
        case = config | test
        label = f"{number:03}-" + re.sub(r"\W+", "_", case.get("name", [""])[0])[:48].strip("_")
        file = module.with_name(f"{label}.json")
        file.unlink(missing_ok=True)
        try:
            file.write_text(json.dumps(make_launch(case, module, kernels), allow_nan=False) + "\n")
        except Skip as reason:
            yield f"{name}/{label}", str(reason)


def programs() -> Iterator[tuple[str, Path]]:
    root = next(debian("piglit", "*/cl/*").glob("usr/lib/*/piglit"))
    for prefix, folder in (("execute", root / "tests/cl/program/execute"), ("generated", root / "generated_tests/cl")):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".cl", ".program_test"):
                yield f"{prefix}/{path.relative_to(folder).with_suffix('')}".removesuffix(".generated"), path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="output folder; use one per target")
    parser.add_argument("--target", default="gfx942")
    parser.add_argument("--only", default="*", metavar="GLOB", help="for example 'execute/calls*'")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth program")
    parser.add_argument("--clang-flags", default="", help="for example --clang-flags='-O0 -g'")
    options = parser.parse_args()
    skipped: list[tuple[str, str]] = []
    for name, path in list(programs())[:: options.every]:
        if fnmatch(name, options.only) or fnmatch(Path(name).name, options.only):
            skipped += convert(path, name, options.out, options.target, options.clang_flags.split())
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "skipped.tsv").write_text("".join(f"{name}\t{reason}\n" for name, reason in skipped))
    modules, launches = (len(list(options.out.rglob(pattern))) for pattern in ("*.bc", "*.json"))
    print(f"{modules} modules, {launches} launch files, {len(skipped)} skipped")


if __name__ == "__main__":
    main()
