"""Inputs, float64 NumPy references and compile options for every corpus entry."""
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ALL = ("gfx942", "gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250")
WITH_DOT = ALL[:5]  # on gfx1250 tl.dot becomes plain FMA code, so only a few matmuls are built there
CDNA = ALL[:3]
MI300 = ALL[:1]
MI3XX = ("gfx942", "gfx950")
STORAGE: dict[str, type] = dict(fp16=np.float16, fp32=np.float32, bf16=np.uint16, fp8e4b8=np.uint8, fp8e4nv=np.uint8,
                                i8=np.int8, u8=np.uint8, i32=np.int32, i64=np.int64)


def fp8_magnitudes(ty: str) -> np.ndarray:
    bias, count = (8, 128) if ty == "fp8e4b8" else (7, 127)
    e, m = np.divmod(np.arange(count), 8)
    return np.where(e == 0, m * 2.0**(-2 - bias), (8 + m) * 2.0**(e - 3 - bias))


def encode(x: Any, ty: str) -> np.ndarray:
    """Round to nearest even into the storage type."""
    x = np.asarray(x)
    if ty == "bf16":
        u = x.astype(np.float32).view(np.uint32)
        return ((u + 0x7fff + ((u >> 16) & 1)) >> 16).astype(np.uint16)
    if ty.startswith("fp8"):
        table, mag = fp8_magnitudes(ty), np.abs(x)
        hi = np.clip(np.searchsorted(table, mag), 1, len(table) - 1)
        up, down = table[hi] - mag, mag - table[hi - 1]
        code = np.where((up < down) | ((up == down) & (hi % 2 == 0)), hi, hi - 1)
        negative = np.signbit(x) & ((code != 0) | (ty == "fp8e4nv"))
        return (code + 128 * negative).astype(np.uint8)
    return np.ascontiguousarray(x.astype(STORAGE[ty]))


def decode(x: np.ndarray, ty: str) -> np.ndarray:
    if ty == "bf16":
        return (x.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    if ty.startswith("fp8"):
        return fp8_magnitudes(ty)[x & 127] * np.where(x & 128, -1.0, 1.0)
    return x.astype(np.float64)


@dataclass
class Buffer:
    name: str
    ty: str
    data: np.ndarray
    expect: np.ndarray | None = None
    expect_name: str = ""
    tol: dict = field(default_factory=dict)

    @property
    def f64(self) -> np.ndarray:
        return decode(self.data, self.ty)


@dataclass
class I64:
    value: int


@dataclass
class Case:
    name: str
    kernel: str
    grid: tuple
    args: list
    consts: dict
    targets: tuple
    options: dict
    small_pointers: bool  # True: tensors under 2 GiB, which lets Triton use buffer instructions
    async_copy: bool


def rng(name: str) -> np.random.RandomState:
    return np.random.RandomState(zlib.crc32(name.encode()))


def given(name: str, ty: str, values: Any) -> Buffer:
    return Buffer(name, ty, encode(values, ty))


def normal(name: str, ty: str, shape: int | tuple[int, ...], std: float = 1.0, mean: float = 0.0) -> Buffer:
    return given(name, ty, rng(name).standard_normal(shape) * std + mean)


def result(name: str, ty: str, ref: Any, fill: float = 77, pad: Any = 0, **tol: float) -> Buffer:
    """An output prefilled with `fill`; `pad` trailing elements must stay untouched."""
    want = encode(ref, ty).ravel()
    start = encode(np.full(want.size + pad, fill), ty)
    want = np.concatenate([want, start[want.size:]])
    kind = "u8" if ty.startswith("fp8") and not fill else ty
    return Buffer(f"fill{fill}_{kind}_{start.size}", ty, start, want, name + "_expect", tol)


F16: dict[str, Any] = dict(rtol=2e-3, atol=2e-4)
BF16: dict[str, Any] = dict(rtol=1e-2, atol=1e-3)
F32: dict[str, Any] = dict(rtol=2e-5, atol=2e-5)
F32_FROM_F16: dict[str, Any] = dict(rtol=2e-5, atol=2e-4)  # leaves room for matrix units that flush fp16 denormals
CASES: list[Case] = []


def case(name: str, kernel: str, grid: Sequence[int], args: list, consts: dict, targets: tuple[str, ...] = ALL,
         small_pointers: bool = True, async_copy: bool = False, **options: Any) -> None:
    CASES.append(Case(name, kernel, tuple(grid) + (1,) * (3 - len(grid)), args, consts, targets, options,
                      small_pointers, async_copy))


def cdiv(a: int, b: int) -> int:
    return -(-a // b)


def pointwise() -> None:
    for name, n, small in (("vec_add", 5008, True), ("vec_add_ragged_global", 5003, False)):
        x, y = normal(f"add_x{n}", "fp32", n), normal(f"add_y{n}", "fp32", n)
        case(name, "vec_add", [cdiv(n, 1024)], [x, y, result(name, "fp32", x.data + y.data, pad=64), n],
             dict(BLOCK=1024), small_pointers=small)

    x = normal("gelu_x", "fp16", 6000, 2.0)
    ref = 0.5 * x.f64 * (1 + np.vectorize(math.erf)(x.f64 / math.sqrt(2)))
    case("gelu_f16", "gelu", [3], [x, result("gelu", "fp16", ref, pad=64, rtol=2e-3, atol=1e-5), 6000],
         dict(BLOCK=2048))

    x = normal("silu_x", "bf16", (6, 2, 1376), 2.0)
    gate, up = x.f64[:, 0], x.f64[:, 1]
    case("silu_mul_bf16", "silu_mul", [2, 6],
         [x, result("silu", "bf16", gate / (1 + np.exp(-gate)) * up, pad=64, rtol=1e-2, atol=1e-6), 1376],
         dict(BLOCK=1024))

    n, p, seed = 5008, 0.3, 0x1234_5678_9abc_def1
    x = normal("dropout_x", "fp32", n)
    keep = philox_uniform(seed, n) > np.float32(p)
    case("dropout_philox", "dropout", [5],
         [x, result("dropout", "fp32", np.where(keep, x.f64 / (1 - float(np.float32(p))), 0), rtol=2e-6, atol=0.0),
          result("dropout_kept", "u8", keep), n, p, I64(seed)], dict(BLOCK=1024))


def philox_uniform(seed: int, n: int) -> np.ndarray:
    """First word of Philox4x32-10 for counters 0..n-1, mapped to [0, 1) as tl.rand does."""
    low = 0xffffffff
    c: list[np.ndarray] = [np.arange(n, dtype=np.uint64)] + [np.zeros(n, np.uint64)] * 3
    k0, k1 = seed & low, seed >> 32
    for _ in range(10):
        a, b = c[0] * np.uint64(0xD2511F53), c[2] * np.uint64(0xCD9E8D57)
        c = [(b >> 32) ^ c[1] ^ k0, b & low, (a >> 32) ^ c[3] ^ k1, a & low]
        k0, k1 = (k0 + 0x9E3779B9) & low, (k1 + 0xBB67AE85) & low
    word = c[0].astype(np.uint32).view(np.int32)
    return np.where(word < 0, ~word, word).astype(np.float32) * np.float32(4.6566127342e-10)


def row_reductions() -> None:
    for name, ty, rows, cols, pitch, block, warps, tol in (
            ("softmax_f32", "fp32", 12, 781, 800, 1024, 4, dict(rtol=2e-5, atol=1e-12)),
            ("softmax_f16_8k", "fp16", 5, 8000, 8000, 8192, 8, dict(rtol=2e-3, atol=1.2e-7))):
        x = normal(name + "_x", ty, (rows, pitch), 2.0)
        e = np.exp(x.f64[:, :cols])
        ref = np.full((rows, pitch), 77.0)
        ref[:, :cols] = e / e.sum(1, keepdims=True)
        case(name, "softmax", [3], [x, result(name, ty, ref, **tol), rows, cols, pitch], dict(BLOCK=block),
             num_warps=warps)

    rows, cols, eps = 10, 1600, 1e-5
    x = normal("ln_x", "fp16", (rows, cols), 1.5, 0.7)
    gain, shift = normal("ln_gain", "fp16", cols, 0.3, 1.0), normal("ln_shift", "fp16", cols, 0.5)
    mean, inv = x.f64.mean(1), 1 / np.sqrt(x.f64.var(1) + eps)
    unit = (x.f64 - mean[:, None]) * inv[:, None]
    case("layernorm_fwd_f16", "layernorm_fwd", [rows],
         [x, gain, shift, result("ln_out", "fp16", unit * gain.f64 + shift.f64, **F16),
          result("ln_mean", "fp32", mean, **F32), result("ln_inv", "fp32", inv, **F32), cols, eps], dict(BLOCK=1024))

    x, res = normal("rms_x", "bf16", (6, 3584)), normal("rms_res", "bf16", (6, 3584))
    gain = normal("rms_gain", "bf16", 3584, 0.3, 1.0)
    v = x.f64 + res.f64
    ref = v / np.sqrt((v * v).mean(1, keepdims=True) + 1e-6) * gain.f64
    case("rmsnorm_bf16", "rmsnorm", [6], [x, res, gain, result("rms", "bf16", ref, rtol=1e-2, atol=1e-6), 3584, 1e-6],
         dict(BLOCK=4096), num_warps=8)

    x = normal("argmax_x", "fp32", (8, 3001))
    x.data[0, 0] = x.data[1, 3000] = 9.0
    x.data[2, [70, 700]] = 8.0  # a tie: the left one wins
    x.data[3] -= 20.0
    case("argmax_f32", "argmax", [8], [x, result("argmax_index", "i64", x.data.argmax(1)),
                                       result("argmax_best", "fp32", x.data.max(1)), 3001], dict(BLOCK=1024))

    x = given("quant_x", "bf16", rng("quant").standard_normal((8, 1792)) * 3.0**np.arange(-4, 4)[:, None])
    scale = 2.0**(np.floor(np.log2(np.abs(x.f64).max(1))) - 6)
    for name, ty, targets in (("quantize_fp8_fnuz", "fp8e4b8", MI300),
                              ("quantize_fp8_ocp", "fp8e4nv", MI3XX + ALL[4:])):
        case(name, "quantize_fp8", [8], [x, result(name, ty, x.f64 / scale[:, None]),
                                         result("quant_scale", "fp32", scale), 1792], dict(BLOCK=2048), targets)


def scans_and_gathers() -> None:
    x = given("cumsum_x", "i32", rng("cumsum").randint(-2**30, 2**31 - 1, (4, 2500)))
    case("cumsum_i64", "cumsum", [4], [x, result("cumsum_i64", "i64", x.data.astype(np.int64).cumsum(1)), 2500],
         dict(BLOCK=1024))
    x = normal("cumsum_f", "fp32", (4, 2560))
    case("cumsum_f32", "cumsum", [4], [x, result("cumsum_f32", "fp32", x.f64.cumsum(1), rtol=1e-5, atol=3e-4), 2560],
         dict(BLOCK=1024))

    ids = given("hist_ids", "i32", np.minimum(rng("hist").geometric(0.09, 5003) - 1, 61))
    for name, local in (("histogram_atomic", False), ("histogram_ballot", True)):
        case(name, "histogram", [5], [ids, result("hist_counts", "i32", np.bincount(ids.data, minlength=64), fill=0),
                                      result("hist_max", "i32", [ids.data.max()], fill=0), 5003],
             dict(BINS=64, BLOCK=1024, LOCAL=local))

    table, ids = normal("emb_table", "bf16", (200, 192)), given("emb_ids", "i64", rng("emb").randint(0, 200, 45))
    ids.data[[4, 30]] = 3
    ref = np.where((ids.data != 3)[:, None], table.f64[ids.data], 0.0)
    case("embedding_bf16_global", "embedding", [6], [table, ids, result("emb", "bf16", ref, pad=192), 45, 192, 3],
         dict(ROWS=8, BLOCK=256), small_pointers=False)

    for name, ty, rows, cols in (("transpose_f16", "fp16", 144, 208), ("transpose_i8_ragged", "i8", 101, 75)):
        x = normal(name + "_x", ty, (rows, cols), 25.0)
        case(name, "transpose", [cdiv(rows, 64), cdiv(cols, 64)], [x, result(name, ty, x.f64.T, pad=64), rows, cols],
             dict(TILE=64))


def gemm(tag: str, ty: str, tile: tuple[int, int, int], targets: tuple[str, ...],
         shape: tuple[int, int, int] = (200, 240, 256), b_transposed: bool = False, precision: str = "ieee",
         suffix: str = "", **options: Any) -> None:
    (M, N, K), (BM, BN, BK) = shape, tile
    stem, std = f"mm_{ty}_{M}x{N}x{K}", 30.0 if ty == "i8" else 1.0
    a, b = (given(f"{stem}_{s}", ty, rng(stem + s).standard_normal(dims).clip(-4, 4) * std)
            for s, dims in (("a", (M, K)), ("b", (K, N))))
    ref = a.f64 @ b.f64
    if b_transposed:
        b = Buffer(b.name + "t", ty, np.ascontiguousarray(b.data.T))
    if ty == "i8":
        c = result(stem, "i32", ref)
    elif ty == "fp32":
        c = result(stem, ty, ref / 16, **(dict(rtol=4e-3, atol=4e-3) if precision == "tf32" else F32))
    elif ty == "bf16":
        c = result(stem, ty, ref / 16, **BF16)
    else:  # fp8 matrix units may keep fewer bits than fp32 while summing
        c = result(stem, "fp16", ref / 16, rtol=2e-3, atol=2e-4 if ty == "fp16" else 4e-3)
    steps = [1, K] if b_transposed else [N, 1]
    case(f"matmul_{tag}_{BM}x{BN}x{BK}{suffix}", "matmul", [cdiv(M, BM) * cdiv(N, BN)],
         [a, b, c, M, N, K, K, *steps, N, 0.0625], dict(BM=BM, BN=BN, BK=BK, WHOLE_K=K % BK == 0, PRECISION=precision),
         targets, **options)


def matmuls() -> None:
    gemm("f16", "fp16", (64, 64, 32), ALL)
    case("matmul_f16_gluon_wmma_async", "matmul_wmma", [2, 2], CASES[-1].args, dict(BM=128, BN=128, BK=64),
         ("gfx1250",))
    gemm("f16", "fp16", (32, 32, 64), MI300, suffix="_s1", num_warps=2, num_stages=1)
    gemm("f16", "fp16", (128, 128, 64), ALL)
    gemm("f16", "fp16", (128, 128, 32), CDNA, suffix="_s3_global", num_stages=3, small_pointers=False)
    gemm("f16", "fp16", (64, 64, 32), ALL, shape=(97, 83, 150), suffix="_ragged")
    gemm("f16", "fp16", (256, 256, 64), CDNA, suffix="_w8", b_transposed=True, num_warps=8, matrix_instr_nonkdim=16)
    gemm("f16", "fp16", (256, 256, 64), CDNA, suffix="_w4")
    gemm("f16", "fp16", (256, 256, 32), ("gfx942", "gfx1100"), suffix="_spill", waves_per_eu=2)
    gemm("f16", "fp16", (128, 128, 64), ("gfx950",), suffix="_async", async_copy=True)
    gemm("f16", "fp16", (128, 128, 64), ("gfx950",), suffix="_async_s3_global", async_copy=True, num_stages=3,
         small_pointers=False)
    gemm("f16", "fp16", (256, 256, 64), ("gfx950",), suffix="_w8_async", b_transposed=True, num_warps=8,
         matrix_instr_nonkdim=16, async_copy=True)
    gemm("f16", "fp16", (64, 64, 32), MI3XX, shape=(96, 80, 144), suffix="_async_masked", async_copy=True)
    gemm("bf16", "bf16", (128, 128, 64), WITH_DOT, b_transposed=True)
    gemm("fp8fnuz", "fp8e4b8", (128, 128, 128), MI300, shape=(200, 240, 384), b_transposed=True, num_warps=8)
    gemm("fp8ocp", "fp8e4nv", (128, 128, 128), MI3XX + ("gfx1201",), shape=(200, 240, 384), b_transposed=True,
         num_warps=8)
    gemm("i8", "i8", (128, 128, 64), WITH_DOT, shape=(136, 208, 256), b_transposed=True)
    gemm("f32", "fp32", (64, 64, 32), CDNA + ("gfx1100",), shape=(100, 112, 128))
    gemm("tf32", "fp32", (64, 64, 32), MI300, shape=(100, 112, 128), precision="tf32")

    M, N, K = 40, 96, 656
    a, b = normal("splitk_a", "fp16", (M, K), 0.25), normal("splitk_b", "fp16", (K, N), 0.25)
    for name, ty, sem, tol in (("matmul_splitk_f32", "fp32", "acq_rel", F32_FROM_F16),
                               ("matmul_splitk_f16", "fp16", "relaxed", dict(rtol=2e-3, atol=6e-3))):
        case(name, "matmul_splitk", [2, 2, 4], [a, b, result(name, ty, a.f64 @ b.f64, fill=0, **tol), M, N, K],
             dict(BM=32, BN=64, BK=64, SEM=sem))

    M, N, K = 128, 128, 512
    e2m1 = np.array([0, .5, 1, 1.5, 2, 3, 4, 6])
    e2m1, args, values = np.concatenate([e2m1, -e2m1]), [], []
    for side, count in (("a", M), ("b", N)):
        code, exp = rng("mx" + side).randint(0, 16, (count, K)), rng("mxs" + side).randint(123, 127, (count, K // 32))
        args += [given("mx_" + side, "u8", code[:, ::2] | code[:, 1::2] << 4), given(f"mx_{side}_scale", "u8", exp)]
        values.append(e2m1[code] * 2.0**(exp - 127).repeat(32, 1))
    case("matmul_mxfp4", "matmul_mxfp4", [2, 2],
         args + [result("mx", "fp32", values[0] @ values[1].T, rtol=1e-4, atol=4e-3), N, K],
         dict(BM=64, BN=64, BK=128), ("gfx950", "gfx1250"))


def attention() -> None:
    for ty, tag, H, S, D, tol in (("fp16", "f16_d64", 2, 208, 64, dict(rtol=3e-3, atol=2e-3)),
                                  ("bf16", "bf16_d128", 2, 208, 128, dict(rtol=1.6e-2, atol=1.6e-2))):
        q, k, v, g = (normal(f"attn_{tag}_{s}", ty, (H, S, D)) for s in ("q", "k", "v", "dout"))
        scale = float(np.float32(D**-0.5))
        e = np.tril(np.exp(q.f64 @ k.f64.swapaxes(1, 2) * scale))
        p, lse = e / e.sum(2, keepdims=True), np.log2(e.sum(2))
        out = p @ v.f64
        delta = (out * g.f64).sum(2)
        ds = p * (g.f64 @ v.f64.swapaxes(1, 2) - delta[..., None]) * scale
        fwd = [q, k, v, result(f"attn_{tag}_out", ty, out, **tol),
               result(f"attn_{tag}_lse", "fp32", lse, **F32_FROM_F16), S, scale]
        bwd = [q, k, v, g, given(f"attn_{tag}_lse", "fp32", lse), given(f"attn_{tag}_delta", "fp32", delta),
               result(f"attn_{tag}_dq", ty, ds @ k.f64, **tol),
               result(f"attn_{tag}_dk", ty, ds.swapaxes(1, 2) @ q.f64, **tol),
               result(f"attn_{tag}_dv", ty, p.swapaxes(1, 2) @ g.f64, **tol), S, scale]
        grid, tiles = [cdiv(S, 128), H], dict(D=D, BM=128, BN=64)
        if D == 64:
            case(f"attn_fwd_{tag}", "attn_fwd", grid, fwd, tiles, WITH_DOT)
            case(f"attn_fwd_{tag}_async", "attn_fwd", grid, fwd, tiles, ("gfx950",), async_copy=True)
            case(f"attn_fwd_{tag}_iglp", "attn_fwd", grid, fwd, tiles, MI3XX, schedule_hint="attention")
            case(f"attn_bwd_{tag}", "attn_bwd", [cdiv(S, 64), H], bwd, dict(D=D, OWN=64, STEP=32), WITH_DOT,
                 num_stages=1)
        else:
            case(f"attn_fwd_{tag}", "attn_fwd", grid, fwd, tiles, CDNA + ("gfx1201",), num_stages=1, waves_per_eu=2)
            case(f"attn_bwd_{tag}", "attn_bwd", grid, bwd, dict(D=D, OWN=128, STEP=64), MI3XX, num_stages=1)


for define in (pointwise, row_reductions, scans_and_gathers, matmuls, attention):
    define()
