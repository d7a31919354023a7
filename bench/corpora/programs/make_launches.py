"""Add launch files, with results computed by NumPy, to a corpus that make_corpus built.

Each launch goes beside its module, so `comber run DIR` runs them all. Most inputs are small whole numbers, which
makes the expected results exact in any order of summation.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.corpora.programs.toolchain import has_images, run

Json = dict[str, Any]
RANDOM = np.random.default_rng(1)
EMPTY_STRUCT = np.uint8(0)


@dataclass
class Output:
    expected: np.ndarray
    initial: np.ndarray | None = None
    comparison: Json = field(default_factory=lambda: {"ulp": 0})


@dataclass
class Picture:
    """An image of four floats a texel, from an array of [y, x, channel]."""

    texels: np.ndarray | Output


@dataclass
class Launch:
    """`kernel` is a pattern for the demangled name. An int is an i32, a NumPy scalar is itself, a dict an entry."""

    module: str
    name: str
    kernel: str
    groups: list[int]
    group_size: list[int]
    arguments: list[Any]


def whole_numbers(dtype: type, *shape: int, limit: int = 2) -> np.ndarray:
    real, imaginary = RANDOM.integers(-limit, limit + 1, (2, *shape))
    values: np.ndarray = real + 1j * imaginary if np.issubdtype(dtype, np.complexfloating) else real
    return values.astype(dtype)


def matrix_products(kind: str, dtype: type, alpha: Any, beta: Any) -> Iterator[Launch]:
    """CLBlast stores A and B by rows of K, and C by columns."""

    def operands(m: int, n: int, k: int) -> tuple[np.ndarray, np.ndarray, Output]:
        a, b, c = whole_numbers(dtype, k, m), whole_numbers(dtype, k, n), whole_numbers(dtype, n, m)
        return a, b, Output((alpha * (b.T @ a) + beta * c).astype(dtype), c)

    yield Launch(f"clblast/gemm_{kind}", "gemm", "^Xgemm$", [2, 3], [16, 16],
                 [128, 192, 64, alpha, beta, *operands(128, 192, 64), 0, 0])
    for layout in ("NN", "NT", "TN", "TT"):
        a, b, c = operands(70, 45, 37)
        a, b = (matrix.T if letter == "T" else matrix for matrix, letter in zip((a, b), layout))
        yield Launch(f"clblast/gemm_direct_{kind}", layout, f"^XgemmDirect{layout}$", [3, 2], [8, 8],
                     [70, 45, 37, alpha, beta, a, 0, a.shape[1], b, 0, b.shape[1], c, 0, 70, 0, 0, 0])


def clblast() -> Iterator[Launch]:
    kinds: dict[str, type] = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "c32": np.complex64}
    for kind, dtype in kinds.items():
        scalar = np.float32 if kind == "f16" else dtype
        alpha, beta = scalar(2), scalar(-3)
        yield from matrix_products(kind, dtype, alpha, beta)
        a, x, y = whole_numbers(dtype, 90, 150), whole_numbers(dtype, 90), whole_numbers(dtype, 150)
        product = Output((alpha * (x @ a) + beta * y).astype(dtype), y)
        yield Launch(f"clblast/gemv_{kind}", "gemv", "^Xgemv$", [3], [64],
                     [150, 90, alpha, beta, 0, a, 0, 150, x, 0, 1, product, 0, 1, 0, 0, 0, 0])
        yield Launch(f"clblast/axpy_{kind}", "axpy", "^Xaxpy$", [2], [64],
                     [150, alpha, a[0], 0, 1, Output((alpha * a[0] + y).astype(dtype), y), 0, 1])
        yield Launch(f"clblast/dot_{kind}", "dot", "^Xdot$", [1], [64],
                     [150, a[0], 0, 1, y, 0, 1, Output(np.array([a[0] @ y], dtype)), 0])
        square = whole_numbers(dtype, 64, 64, limit=500)
        yield Launch(f"clblast/transpose_{kind}", "transpose", "^TransposeMatrixFast$", [2, 2], [8, 8],
                     [64, square, Output((alpha * square.T).astype(dtype)), alpha])


def sorts(key: str, key_type: type, value_type: type) -> Iterator[Launch]:
    def pairs(count: int, unique: bool = False) -> list[Any]:
        keys = RANDOM.permutation(count) - count // 2 if unique else RANDOM.integers(-300, 300, count)
        keys = (keys * 100003).astype(key_type)
        values: np.ndarray = np.arange(count).astype(value_type)
        order = np.argsort(keys, kind="stable")
        return [keys, Output(keys[order]), values, Output(values[order])]

    bits = np.dtype(key_type).itemsize * 8
    for lanes, items in [(64, 3), (256, 4), (256, 12), (1024, 1)]:
        count = lanes * items - 19
        yield Launch("rocprim/radix_sort", f"{key}_{lanes}x{items}",
                     rf"sort_single_kernel<{lanes}u, {items}u, false, {key}\*", [1], [lanes],
                     [*pairs(count), count, 0, bits])
    yield Launch("rocprim/merge_sort", key, rf"block_sort_kernel<256u, 4u, {key}\*", [1], [256],
                 [*pairs(1000, unique=True), 1000, EMPTY_STRUCT])


def lookback_scan(wave_size: int) -> Launch:
    """Workgroups pass their sums on through a table, which starts with a wave's worth of invalid entries."""
    values = whole_numbers(np.int32, 4 * 4096 - 100, limit=1000)
    table = np.array([0xFF] * wave_size + [0] * 4, np.uint64)
    return Launch("rocprim/scan", "lookback", r"lookback_scan_kernel<false, .*lookback_scan_state<int, false", [4],
                  [256], [values, Output(np.cumsum(values, dtype=np.int32)), np.uint64(len(values)), 0, EMPTY_STRUCT,
                          table, 4, np.zeros(1, np.uint32), {"null": True}, {"null": True}, np.uint8(0), np.uint8(0)])


def rocprim(wave_size: int) -> Iterator[Launch]:
    yield from sorts("int", np.int32, np.float32)
    yield from sorts("double", np.float64, np.int16)
    yield lookback_scan(wave_size)
    count = np.uint64(1500)
    sums: dict[str, type] = {"int": np.int32, "double": np.float64}
    for name, dtype in sums.items():
        values = whole_numbers(dtype, 1500, limit=1000)
        yield Launch("rocprim/scan", f"sum_{name}", rf"single_scan_kernel<false, .*plus<{name}>", [1], [256],
                     [values, count, dtype(0), Output(np.cumsum(values).astype(dtype)), EMPTY_STRUCT])
        yield Launch("rocprim/reduce", name, rf"block_reduce_kernel<true, .*plus<{name}>", [1], [256],
                     [values, count, Output(np.array([values.sum() + 7], dtype)), dtype(7), EMPTY_STRUCT])
    maxima: dict[str, type] = {"float": np.float32, "short": np.int16}
    for name, dtype in maxima.items():
        values = (np.arange(1500) + RANDOM.integers(-200, 200, 1500)).astype(dtype)
        before: np.ndarray = np.maximum.accumulate(np.append(0, values[:-1])).astype(dtype)
        yield Launch("rocprim/scan", f"maximum_{name}", rf"single_scan_kernel<true, .*maximum<{name}>", [1], [256],
                     [values, count, dtype(0), Output(before), EMPTY_STRUCT])


def philox(counter: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Philox 4x32 with ten rounds (Salmon et al., 2011), on a column for each generator."""
    for _ in range(10):
        first, second = (counter[[0, 2]] * np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64))
        shift = np.uint64(32)
        counter = np.array([second >> shift ^ counter[1] ^ key[0], second, first >> shift ^ counter[3] ^ key[1], first])
        counter = counter.astype(np.uint32)
        key = key + np.array([[0x9E3779B9], [0xBB67AE85]], np.uint32)
    return counter


def rocrand() -> Iterator[Launch]:
    """A state is a counter, four drawn numbers, a key, and how many of the numbers are used: here, three."""
    states = RANDOM.integers(0, 2**31, (16, 128), np.uint32)
    states[10] = 3
    following = states[:4] + np.array([[1], [0], [0], [0]], np.uint32)
    drawn = np.vstack([states[7], philox(following, states[8:10])])
    uniform = Output(((drawn + 1.0) / 2**32).astype(np.float32), comparison={"ulp": 1})
    yield Launch("rocrand/philox4x32_10", "uniform", "^draw_uniform$", [2], [64],
                 [states.T, uniform, drawn.size, np.float64(0)])


def darktable() -> Iterator[Launch]:
    for channels in (1, 4):
        picture = RANDOM.random((21, 37, channels), np.float32)
        yield Launch("darktable/gaussian", f"transpose_{channels}", f"^gaussian_transpose_{channels}c$", [5, 3], [8, 8],
                     [picture, Output(picture.transpose(1, 0, 2)), 37, 21, 8, {"local": 8 * 9 * 4 * channels}])


def darktable_images() -> Iterator[Launch]:
    picture, blurred = RANDOM.random((2, 21, 37, 4), np.float32)
    colour = np.array([1, 1, 1, 0], bool)

    def launch(module: str, kernel: str, expected: np.ndarray, *more: Any, inputs: int = 1) -> Launch:
        output = Output(expected.astype(np.float32), comparison={"atol": 1e-6})
        images = [Picture(one) for one in [picture, blurred][:inputs]] + [Picture(output)]
        return Launch(f"darktable/{module}", f"{kernel}_of_numpy", f"^{kernel}$", [5, 3], [8, 8], [*images, *more])

    yield launch("basic", "exposure", np.where(colour, (picture - 0.25) * 3, picture), 37, 21, np.float32(0.25),
                 np.float32(3))
    yield launch("basic", "flip", picture[:, ::-1].transpose(1, 0, 2), 37, 21, 6)
    gains = np.array([2, 1.5, 0.5, 1], np.float32)
    yield launch("basic", "whitebalance_4f", picture * gains, 37, 21, gains, 0, 0, 0, {"null": True})
    sharpened, delta = picture.copy(), picture[..., 0] - blurred[..., 0]
    sharpened[..., 0] += 2 * np.sign(delta) * np.maximum(abs(delta) - 0.125, 0)
    yield launch("sharpen", "sharpen_mix", sharpened, 37, 21, np.float32(2), np.float32(0.125), inputs=2)
    # At half the size, each of nine linear samples lies between four texels.
    padded = np.pad(picture, [(1, 1), (1, 1), (0, 0)], "edge")
    weights = np.array([1, 2, 2, 1]) / 6
    windows = np.lib.stride_tricks.sliding_window_view(padded.transpose(2, 0, 1), (1, 4, 4))[:, ::2, ::2, 0]
    halved = (windows @ weights @ weights).transpose(1, 2, 0)
    yield launch("demosaic_ppg", "clip_and_zoom", halved, 18, 10, 0, 0, 37, 21, np.float32(0.5))


def kernel_symbol(module: Path, pattern: str) -> str:
    def symbols(*flags: str) -> list[str]:
        return run("llvm-nm-22", "--no-sort", "--defined-only", "--format=just-symbols", *flags, module).splitlines()

    for symbol, name in zip(symbols(), symbols("--demangle")):
        if re.search(pattern, name) and not symbol.startswith("_ZZ"):  # Those are a function's static variables.
            return symbol
    raise SystemExit(f"{module}: no kernel matches {pattern}")


def write_launch(corpus: Path, launch: Launch) -> None:
    module = corpus / f"{launch.module}.bc"
    stem = f"{module.stem}.{launch.name}"
    (module.parent / "arrays").mkdir(exist_ok=True)

    def save(array: np.ndarray, suffix: str) -> str:
        np.save(module.parent / "arrays" / f"{stem}.{suffix}.npy", np.ascontiguousarray(array))
        return f"arrays/{stem}.{suffix}.npy"

    def entry(index: int, argument: Any) -> Json:
        if isinstance(argument, Picture):
            texels = argument.texels.expected if isinstance(argument.texels, Output) else argument.texels
            keys = entry(index, argument.texels)
            return {"image": keys.pop("buffer"), "format": "32_32_32_32_float", "size": texels.shape[1::-1], **keys}
        if isinstance(argument, Output):
            initial = np.full_like(argument.expected, 77) if argument.initial is None else argument.initial
            return {"buffer": save(initial, f"{index}"), "expect": save(argument.expected, f"{index}.expected"),
                    **argument.comparison}
        if isinstance(argument, np.ndarray):
            return {"buffer": save(argument, f"{index}")}
        if isinstance(argument, np.generic):
            return {"bytes": argument.tobytes().hex()}
        return argument if isinstance(argument, dict) else {"i32": argument}

    description = {"module": module.name, "kernel": kernel_symbol(module, launch.kernel), "groups": launch.groups,
                   "group_size": launch.group_size, "args": [entry(*pair) for pair in enumerate(launch.arguments)]}
    (module.parent / f"{stem}.json").write_text(json.dumps(description) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder that make_corpus filled")
    parser.add_argument("--target", required=True, help="the chip that it was built for")
    options = parser.parse_args()
    wave_size = 64 if options.target.startswith("gfx9") else 32
    launches = [*clblast(), *rocprim(wave_size), *rocrand(), *darktable()]
    launches += darktable_images() if has_images(options.target) else []
    present = [launch for launch in launches if (options.out / f"{launch.module}.bc").exists()]
    if not present:
        parser.error(f"{options.out} holds no corpus; build one with make_corpus")
    for launch in present:
        write_launch(options.out, launch)
    print(f"wrote {len(present)} launches; run them with: comber run {options.out}")


if __name__ == "__main__":
    main()
