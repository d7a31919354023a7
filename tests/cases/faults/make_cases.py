#!/usr/bin/env python3
"""Write each case's launch file and data, computing expected outputs without the kernels.

With --compile, also regenerate NAME.ll from src/NAME.c (needs clang-22).
Outputs start as a fill pattern so that stray stores show. Every comparison is exact.
"""
import json
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy import float32 as f32, float64 as f64, uint32 as u32, uint64 as u64
from numpy.random import RandomState as Random

HERE = Path(__file__).resolve().parent
FILL, M32, M64 = 0xCDCDCDCD, 2**32 - 1, 2**64 - 1


class Out(NamedTuple):
    expect: np.ndarray
    initial: np.ndarray | None = None


Launch = tuple[int, int, list[np.ndarray | Out | dict[str, int]]]  # groups, group size, arguments
CASES: list[Callable[[Random], Launch]] = []
case = CASES.append


def words(rng: Random, *shape: int) -> np.ndarray:
    return rng.randint(0, 2**32, shape, dtype=u32)


def columns(*values: np.ndarray, dtype: type = u32) -> np.ndarray:
    return np.stack([np.asarray(v).astype(dtype) for v in values], axis=1)


def per_lane(lane: Callable[[int, int], list[int]], x: np.ndarray) -> Out:
    return Out(np.array([[v & M32 for v in lane(i, int(w))] for i, w in enumerate(x)], u32))


@case
def temporal_divergence(rng: Random) -> Launch:
    last, table = words(rng, 192) % 15, words(rng, 16)
    out = columns(np.cumsum(table)[last] + np.arange(192, dtype=u64), last * 37 ^ 37,
                  np.where(table[last] >> 31, 11, 22), table[last + 1])
    return 2, 96, [last, table, Out(out), {"i32": 37}]


@case
def irreducible(rng: Random) -> Launch:
    def lane(_: int, x: int) -> list[int]:
        at, fuel = "abca"[x & 3], x >> 28
        while fuel >= 0:
            if at == "a":
                x, fuel, at = x * 2654435761 & M32, fuel - 1, "b"
            elif at == "b":
                x = x + 40503 & M32
                at = "a" if x >> 31 else "c"
            else:
                x, fuel, at = x ^ x >> 7, fuel - 2, "a"
        return [x, 1 if at == "b" else 3]
    x = words(rng, 192)
    return 2, 96, [x, per_lane(lane, x)]


@case
def ballot_divergent(rng: Random) -> Launch:
    def mask(lanes: np.ndarray) -> int:
        return sum(1 << int(i) for i in np.flatnonzero(lanes))
    x = words(rng, 192)
    x[160:] |= 1  # the last wave never takes the else arm
    out = [[mask((w % 2 == v % 2) & (w >= 2**31)), int(w[w % 2 == v % 2][0]), mask(w >= 2**31),
            sum(mask(w % 8 >= i) for i in range(v % 8 + 1)) & M64]
           for w in np.split(x, [64, 96, 160]) for v in w.tolist()]
    return 2, 96, [x, Out(np.array(out, u64))]


@case
def writelane(rng: Random) -> Launch:
    table, lane = words(rng, 16), np.arange(128) % 64
    one = np.where(lane == 41, 9, 4)
    out = columns(one * 9, table[np.where(lane == 63, 1, one)], np.where(lane == 41, table[0], 5))
    return 1, 128, [table, Out(out), {"i32": 9}, {"i32": 41}, {"i32": 4}]


@case
def wave_reduce(rng: Random) -> Launch:
    x, i = words(rng, 128), np.arange(128)
    waves = x.reshape(2, 64)
    out = columns(waves.cumsum(1).ravel(), waves.sum(1).repeat(64), waves.max(1).repeat(64),
                  x.reshape(4, 32).sum(1).repeat(32), x - np.where(i & 4, u32(1000), x[i ^ 3]))
    return 1, 128, [x, Out(out)]


@case
def lds_dma(rng: Random) -> Launch:
    x, tiled, slots = words(rng, 6 * 256), np.zeros(128, u32), np.zeros(128, u32)
    for low, high in x.reshape(6, 2, 128):
        tiled = tiled * 31 + low[::-1] - high[::-1]
    for k in range(1, 13):
        slots = slots * 31 + x[64 * k:64 * k + 128]
    return 1, 128, [x, Out(columns(tiled, slots)), {"i32": 6}]


@case
def message_passing(rng: Random) -> Launch:
    x = words(rng, 4, 64)
    far = x.copy()
    for wave in (2, 1, 0):
        far[wave] += ~far[wave + 1, ::-1] * 3 + far[wave + 1, np.arange(64) ^ 1]
    return 1, 256, [x, Out(far), Out(np.array([64], u32), np.zeros(1, u32))]


@case
def spills(rng: Random) -> Launch:
    scalars, vectors = words(rng, 112), words(rng, 80, 96)
    s, v = scalars.copy(), vectors.copy()
    for _ in range(3):
        for i in range(112):
            s[i] ^= s[(i + 1) % 112] >> 1
        taken, trips = v[0] & 16 != 0, v[1] & 3
        for i in range(80):
            v[i] += np.where(taken, v[(i + 1) % 80] ^ s[i], u32(0))
        for trip in range(3):
            v[:64:2] = np.where(~taken & (trips > trip), v[:64:2] * v[1:64:2] + s[80:, None], v[:64:2])
    return 1, 96, [scalars, Out(v, vectors), {"i32": 3}]


@case
def private_index(rng: Random) -> Launch:
    def lane(n: int, x: int) -> list[int]:
        row, i, j = rows[n].tolist(), x & 15, x >> 4 & 15
        wide, narrow, small = row[:], [w >> 8 & 255 for w in row], row[8:]
        large = [x + k * k & M32 for k in range(160)]
        wide[i], narrow[j], small[small[i & 7] & 7], large[x % 160] = n, 0xA5, 1, 3
        wide[11] += 7
        return [wide[j] + wide[10] * 3 + wide[i ^ 1] * 5, narrow[i] | narrow[11] << 8, small[j & 7],
                large[large[(x >> 8) % 160] % 160], (~x, large[0], x)[n % 3]]
    rows = words(rng, 96, 16)
    return 1, 96, [rows, per_lane(lane, rows[:, 0]), {"i32": 11}, {"i32": 1}]


@case
def wide_division(rng: Random) -> Launch:
    def signed_divmod(n: int, d: int, bits: int) -> tuple[int, int]:
        n, d = (v - (v >> bits - 1 << bits) for v in (n, d))
        q = abs(n) // abs(d) * (1 if (n < 0) == (d < 0) else -1)
        return q, n - q * d

    def draw() -> int:
        return int.from_bytes(rng.bytes(16), "little") >> int(rng.choice([0, 0, 30, 64, 70, 96, 110]))
    # No divisor has 24 low zero bits, and no pair is the signed minimum over -1.
    pairs = [(n, d) for n in (0, 2**32, 2**63 - 1, M64, 2**127 + 5, 2**128 - 1)
             for d in (1, 3, M32, 2**32 + 1, 2**63 + 1, 2**128 - 1)]
    pairs += [(0xFFFFFF // d * d - 1, d) for d in (3, 7, 11, 13, 255, 1021, 4093, 65521)]
    pairs += [(draw(), draw() | 1) for _ in range(96 - len(pairs))]
    uniform, rows, out = 0x7123456789ABCDEF, [], []
    for i, (n, d) in enumerate(pairs):
        a, b = n & M64, d & M64
        wide = n // d, signed_divmod(n, d, 128)[1], n * uniform + d
        rows.append([a, n >> 64, b, d >> 64])
        out.append([v & M64 for v in (*(w >> s for w in wide for s in (0, 64)), *divmod(a, b),
                                      *signed_divmod(a, b, 64), a // 10, uniform // b,
                                      0xFFFFFFF1 % (i + 1), (a & 0xFFFFFF) // (b & 0xFFFFFF))])
    return 1, 96, [np.array(rows, u64), Out(np.array(out, u64)), {"i64": uniform}]


@case
def fp_edges(rng: Random) -> Launch:
    def ordered(x: np.ndarray, y: np.ndarray, smaller: bool, keep_nan: bool) -> np.ndarray:
        x_first = (x < y) | (x == y) & np.signbit(x)
        pick = np.where(x_first == smaller, x, y)
        either = np.isnan(x) | np.isnan(y)
        return np.where(either, f32("nan") if keep_nan else np.where(np.isnan(x), y, x), pick)

    def bf16(x: np.ndarray) -> np.ndarray:
        fraction, exponent = np.frexp(x.astype(f64))
        return np.ldexp(np.rint(fraction * 256), exponent - 8).astype(f32).view(u32) >> 16
    special = np.array([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1, -1, 0.5, 3, -7.25,
                        1e-45, -1e-40, 2.0**-126, 3.4e38, -3.4e38], f32)
    a, b = special.repeat(16), np.tile(special, 16)
    steps = np.tile([128, 1024], 128)  # ties of bf16 and f16 in turn
    ties = 1 + (rng.randint(0, 128, 256) + 0.5) / steps + rng.choice([-1, 0, 1], 256) * 2.0**-40
    ties *= rng.choice([-1, 1], 256) * 2.0 ** rng.randint(-16, 17, 256)
    with np.errstate(all="ignore"):
        floats = [ordered(a, b, smaller, keep_nan) for keep_nan in (True, False) for smaller in (True, False)]
        floats += [np.where(a < b, a, b), np.where(a > 0, np.minimum(a, 1), f32(0)), a * b, a / b]
        out = columns(*(np.where(np.isnan(v), 0x7FC00000, v.view(u32)) for v in floats),
                      ties.astype(np.float16).view(np.uint16), bf16(ties), bf16(ties.astype(f32)))
    return 1, 256, [special, ties, Out(out)]


@case
def fp_mode(rng: Random) -> Launch:
    a, b = ((rng.uniform(1, 2, 64) * rng.choice([-scale, scale], 64)).astype(f32) for scale in (64, 1))
    tiny = (words(rng, 64) & 0x80FFFFFF).view(f32)  # about half are denormal
    exact, near = a.astype(f64) + b, a + b
    up = np.where(near < exact, np.nextafter(near, f32("inf")), near)
    down = np.where(near > exact, np.nextafter(near, f32("-inf")), near)
    flushed = np.where(abs(tiny) < 2.0**-126, np.copysign(f32(0), tiny), tiny)
    out = columns(up, np.where(exact > 0, down, up), down, near, near, flushed * f32(2.0**64), dtype=f32).view(u32)
    out[:, 4] = 3
    return 1, 64, [columns(a, b, tiny, dtype=f32), Out(out), {"i32": 3}]


@case
def calls(rng: Random) -> Launch:
    def ping(x: int, depth: int) -> int:
        return (pong(x + 3 & M32, depth - 1) ^ x) * 5 & M32 if depth else x

    def pong(x: int, depth: int) -> int:
        return ((ping(x * 7 & M32, depth - 1) >> 1) + x if depth else ~x) & M32

    def lane(i: int, x: int) -> list[int]:
        y = x >> 4 & 7
        return [(x >> i % 24) - (x >> 23 - i % 24) if x & 8 else 0, ping(i, x & 7),
                (ping(x, y), pong(x, y), x << y, x * x + y)[x >> 30] + i]
    x = words(rng, 192)
    return 2, 96, [x, per_lane(lane, x)]


@case
def long_branch(rng: Random) -> Launch:
    x, divisor, i = rng.uniform(1, 2, (96, 8)), rng.uniform(1, 1.001, (96, 1)), np.arange(96)[:, None]
    out = x
    for step in range(2 * 216):
        out = np.where((i < 64) & (i % 3 > step // 216), (out + 1) / divisor, out)
    return 1, 96, [Out(out, x), divisor]


@case
def inline_asm(rng: Random) -> Launch:
    data, i = words(rng, 129), np.arange(128, dtype=u32)
    x = data[:128]
    tied = x * 8 + i
    out = columns(tied, np.where(x & 1, x + i ^ x, 77 << 4), x >> 12, data[1:], tied[5::64].repeat(64))
    return 1, 128, [data, Out(out), {"i32": 77}]


@case
def mfma_hazard(rng: Random) -> Launch:
    def lanes(matrix: np.ndarray, dtype: type) -> np.ndarray:
        """Element [r][c] goes to lane c + 16 * (r // 4), item r % 4."""
        return matrix.reshape(4, 4, 16).transpose(0, 2, 1).reshape(64, 4).astype(dtype)
    a, b = rng.randint(-3, 4, (2, 16, 16))  # small integers: every step is exact
    second = lanes(a @ (a @ b) + a @ b, f32)
    out = np.stack([second, second * second]).view(u32)
    out[0, ::3] = FILL
    return 1, 64, [lanes(a.T, np.float16), lanes(b, np.float16), Out(out)]


def compile_source(name: str, *flags: str) -> str:
    """Return the IR for src/NAME.c, headed by the source's opening comment."""
    ir = subprocess.run(["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-std=c23", "-O2",
                         "-Wall", "-Werror", "-fno-ident", "-ffp-contract=off", "-fno-strict-aliasing", *flags,
                         "-S", "-emit-llvm", f"src/{name}.c", "-o", "-"],
                        cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout
    return (HERE / f"src/{name}.c").read_text().split("#include")[0].replace("//", ";") + ir


def write(name: str, launch: Launch) -> None:
    def save(label: str, array: np.ndarray) -> str:
        path = f"data/{name}.{label}.npy"
        np.save(HERE / path, np.ascontiguousarray(array))
        return path
    groups, size, values = launch
    args: list[object] = []
    for i, value in enumerate(values):
        if isinstance(value, Out):
            fill = np.full_like(value.expect.view(np.uint8), FILL & 255).view(value.expect.dtype)
            args.append({"buffer": save(f"{i}", fill if value.initial is None else value.initial),
                         "expect": save(f"{i}.expect", value.expect)})
        elif isinstance(value, dict):
            args.append(value)
        else:
            args.append({"buffer": save(f"{i}", value)})
    text = json.dumps({"module": f"{name}.ll", "kernel": name, "groups": [groups, 1, 1],
                       "group_size": [size, 1, 1], "dynamic_lds": 0, "args": args})
    (HERE / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    (HERE / "data").mkdir(exist_ok=True)
    for build in CASES:
        title = build.__name__
        write(title, build(Random(zlib.crc32(title.encode()))))
        if "--compile" in sys.argv and (HERE / f"src/{title}.c").exists():
            (HERE / f"{title}.ll").write_text(compile_source(title))
