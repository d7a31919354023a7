"""Record the kernels that `torch.compile` writes for common layers, forwards and backwards. It needs PyTorch."""

from __future__ import annotations

import argparse
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch._inductor.config as config
import torch.nn.functional as F
from torch._dynamo.device_interface import CudaInterface
from torch._inductor.runtime import triton_helpers, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties

from recorder import Recorder

HALF, BRAIN = torch.float16, torch.bfloat16


def real(*shape: int, dtype: Any = torch.float32) -> Any:
    """An input whose gradient is wanted."""
    return torch.randn(shape).to(dtype).requires_grad_()


def data(*shape: int, dtype: Any = torch.float32) -> Any:
    return (0.1 + torch.rand(shape)).to(dtype)


def indices(limit: int, *shape: int) -> Any:
    return torch.randint(limit, shape)


def rotary(x: Any, cos: Any, sin: Any) -> Any:
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat((-high, low), -1) * sin


def adam(weight: Any, gradient: Any, mean: Any, square: Any) -> Any:
    mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient * gradient
    return weight - 1e-3 * mean / (square.sqrt() + 1e-8), mean, square


def quantise(x: Any) -> Any:
    scale = x.abs().amax(-1, keepdim=True).float() / 127
    return (x / scale).round().clamp(-128, 127).to(torch.int8), scale


def unpack_nibbles(packed: Any, scale: Any) -> Any:
    return (torch.stack((packed & 15, packed >> 4), -1).flatten(-2).to(HALF) - 8) * scale


def overlap(a: Any, b: Any) -> Any:
    sides = (torch.minimum(a[:, None, 2:], b[:, 2:]) - torch.maximum(a[:, None, :2], b[:, :2])).clamp(min=0)
    return sides.prod(-1) / (a[:, None, 2] * a[:, None, 3] + b[:, 2] * b[:, 3])


def laplace(x: Any) -> Any:
    padded = F.pad(x, (1, 1, 1, 1))
    return padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:] - 4 * x


def programs() -> dict[str, tuple[Callable[..., Any], list[Any]]]:
    image, rows, wide = real(2, 16, 30, 30), real(64, 768), real(8, 10000, dtype=BRAIN)
    halves, brains = real(64, 1024, dtype=HALF), real(48, 2048, dtype=BRAIN)
    last = torch.randn(2, 32, 14, 14).to(HALF, memory_format=torch.channels_last).requires_grad_()
    volume, causal = real(1, 4, 12, 12, 12), torch.ones(96, 96, dtype=torch.bool).triu(1)
    scores = real(4, 96, 96, dtype=HALF)
    return {
        "gelu_bias": (lambda x, b: F.gelu(x + b), [halves, real(1024, dtype=HALF)]),
        "gelu_tanh": (lambda x: F.gelu(x, approximate="tanh"), [brains]),
        "swiglu": (lambda x: F.silu(x[:, :1024]) * x[:, 1024:], [brains]),
        "mish": (F.mish, [rows]),
        "elu_softplus": (lambda x: F.elu(x) + F.softplus(x), [real(50001)]),
        "hardswish": (F.hardswish, [last]),
        "prelu": (F.prelu, [image, real(16)]),
        "power": (lambda x, y: x**y, [data(200, 200).requires_grad_(), real(200)]),
        "trigonometry": (lambda x: torch.atan2(x.sin(), x.cos() + 2), [rows]),
        "special": (lambda x: torch.lgamma(x) + torch.erfinv(x - 0.2), [data(128, 128)]),
        "doubles": (lambda x: (x.exp() + 1).log() / (x * x + 1).sqrt(), [real(128, 100, dtype=torch.float64)]),
        "layer_norm": (lambda x, w, b: F.layer_norm(x, [768], w, b), [rows, real(768), real(768)]),
        "layer_norm_wide": (lambda x, y: F.layer_norm(x + y, [2048]), [brains, real(48, 2048, dtype=BRAIN)]),
        "rms_norm": (lambda x, w: F.rms_norm(x, [1024], w), [halves, real(1024, dtype=HALF)]),
        "group_norm": (lambda x, w, b: F.silu(F.group_norm(x, 4, w, b)), [image, real(16), real(16)]),
        "batch_norm": (lambda x, w, b: F.batch_norm(x, None, None, w, b, True).relu(), [image, real(16), real(16)]),
        "batch_norm_last": (lambda x: F.batch_norm(x, None, None, training=True).relu(), [last]),
        "instance_norm": (F.instance_norm, [volume]),
        "normalise": (F.normalize, [real(300, 96)]),
        "softmax": (lambda x: x.softmax(-1), [halves]),
        "softmax_wide": (lambda x: x.softmax(-1), [wide]),
        "softmax_columns": (lambda x: x.log_softmax(0), [real(100, 300)]),
        "softmax_causal": (lambda x, m: (x / 8).masked_fill(m, -1e4).softmax(-1), [scores, causal]),
        "cross_entropy": (F.cross_entropy, [wide, indices(10000, 8)]),
        "smoothed_entropy": (lambda x, t: F.cross_entropy(x, t, label_smoothing=0.1), [rows, indices(768, 64)]),
        "binary_entropy": (F.binary_cross_entropy_with_logits, [rows, data(64, 768)]),
        "huber": (F.smooth_l1_loss, [real(70000), data(70000)]),
        "divergence": (lambda x, t: F.kl_div(x.log_softmax(-1), t, reduction="sum"), [rows, data(64, 768)]),
        "cosine": (F.cosine_similarity, [real(100, 384), real(100, 384)]),
        "logsumexp": (lambda x: x.logsumexp(1), [real(16, 50, 64)]),
        "variance": (lambda x: torch.var_mean(x, (0, 2, 3)), [image]),
        "arg_max": (lambda x: x.argmax(-1), [wide]),
        "column_max": (lambda x: x.max(0).values, [rows]),
        "any_row": (lambda x: (x > 1.09).any(-1), [data(64, 999)]),
        "running_sum": (lambda x: x.cumsum(-1), [rows]),
        "running_product": (lambda x: x.cumprod(0), [data(24, 500)]),
        "running_max": (lambda x: x.cummax(-1).values, [data(40, 256)]),
        "sort": (lambda x: x.sort(stable=True), [data(64, 128)]),
        "max_pool": (lambda x: F.max_pool2d(x, 3, 2, 1), [image]),
        "max_pool_last": (lambda x: F.max_pool2d(x, 2), [last]),
        "average_pool": (lambda x: F.avg_pool2d(x, 3, 1, 1), [image]),
        "average_pool_wide": (lambda x: F.avg_pool2d(x, 5, 2, 2, count_include_pad=False), [last]),
        "average_pool_3d": (lambda x: F.avg_pool3d(x, 3, 2, 1), [volume]),
        "adaptive_pool": (lambda x: F.adaptive_avg_pool2d(x, 7), [image]),
        "bilinear": (lambda x: F.interpolate(x, scale_factor=1.5, mode="bilinear"), [image]),
        "bicubic": (lambda x: F.interpolate(x, size=(40, 40), mode="bicubic"), [data(1, 8, 24, 24)]),
        "nearest": (lambda x: F.interpolate(x, scale_factor=2), [last]),
        "grid_sample": (lambda x, g: F.grid_sample(x, g, align_corners=False),
                        [data(2, 8, 30, 30), data(2, 32, 32, 2)]),
        "reflect": (lambda x: F.pad(x, (2, 2, 2, 2), "reflect") * 2, [image]),
        "circular": (lambda x: F.pad(x, (1, 1, 1, 1), "circular") + 1, [image]),
        "laplace": (laplace, [real(200, 200)]),
        "unfold": (lambda x: F.unfold(x, 3, padding=1), [data(1, 8, 28, 28, dtype=HALF)]),
        "pixel_shuffle": (lambda x: F.pixel_shuffle(x, 2).relu(), [image]),
        "concatenate": (lambda x, y: torch.cat((x.relu(), y.tanh(), -x), 1), [real(90, 100), real(90, 156)]),
        "roll": (lambda x: torch.roll(x, (3, 3), (2, 3)) + x.flip(3), [image]),
        "transpose": (lambda x, y: x.t().contiguous() + y, [real(256, 192, dtype=HALF), real(192, 256, dtype=HALF)]),
        "heads": (lambda x: x.view(2, 24, 16, 128).transpose(1, 2).contiguous() * 0.125, [brains]),
        "rotary": (rotary, [real(8, 64, 128, dtype=BRAIN), data(64, 128, dtype=BRAIN), data(64, 128, dtype=BRAIN)]),
        "embedding": (lambda w, i: F.layer_norm(F.embedding(i, w), [256]), [real(300, 256), indices(300, 128)]),
        "gather": (lambda x, i: x.gather(1, i) * 2, [rows, indices(768, 64, 500)]),
        "scatter": (lambda x, i, y: x.index_add(0, i, y), [data(100, 128), indices(100, 300), data(300, 128)]),
        "one_hot": (lambda i, w: F.one_hot(i, 100) * w, [indices(100, 400), data(100)]),
        "buckets": (torch.bucketize, [data(30000), torch.linspace(0, 1, 100)]),
        "dropout": (lambda x, y: F.dropout(x, 0.1) + y, [halves, real(64, 1024, dtype=HALF)]),
        "noise": (lambda x: x + torch.randn_like(x), [data(128, 256)]),
        "integers": (lambda x, y: x // y + x % 7 * y, [indices(10**9, 30000), indices(1000, 30000) + 1]),
        "adam": (adam, [data(60000) for _ in range(4)]),
        "quantise": (quantise, [data(64, 1024, dtype=BRAIN)]),
        "nibbles": (unpack_nibbles, [indices(256, 128, 256).to(torch.uint8), data(128, 1, dtype=HALF)]),
        "vector_product": (lambda w, x: (w * x).sum(-1), [data(96, 2048, dtype=BRAIN), data(2048, dtype=BRAIN)]),
        "distances": (lambda a, b: (a[:, None] - b).square().sum(-1).sqrt(), [real(128, 3), real(160, 3)]),
        "boxes": (overlap, [data(150, 4), data(200, 4)]),
        "lstm_cell": (lambda g, c: g[:, :256].sigmoid() * c + g[:, 256:512].sigmoid() * g[:, 512:].tanh(),
                      [rows, real(64, 256)]),
    }  # fmt: skip


def pretend_gpu(chip: str) -> None:
    """Inductor writes Triton for CPU tensors, with the first block sizes that it would try on the chip."""
    prune = triton_heuristics.unique_configs
    triton_heuristics.unique_configs = lambda configs: prune(configs)[:1]
    DeviceProperties.create = lambda device: DeviceProperties(
        type="hip", index=0, multi_processor_count=4, cc=chip, max_threads_per_block=1024,
        warp_size=64 if chip.startswith("gfx9") else 32)
    CudaInterface.exchange_device = CudaInterface.maybe_exchange_device = staticmethod(lambda index: 0)
    CudaInterface.synchronize = staticmethod(lambda device=None: None)
    triton_helpers.set_driver_to_cpu = triton_helpers.set_driver_to_gpu = lambda: None
    config.cpu_backend, config.compile_threads, config.use_static_cuda_launcher = "triton", 1, False
    config.triton.autotune_pointwise = config.dynamic_scale_rblock = False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chip")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", metavar="REGEX")
    options = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache)
        recorder = Recorder(options.out, "inductor", options.chip)
        pretend_gpu(options.chip)
        for recorder.program, (function, inputs) in programs().items():
            if not re.search(options.only, recorder.program):
                continue
            torch.compiler.reset()
            try:
                result = torch.compile(function, dynamic=False)(*inputs)
                first = result[0] if isinstance(result, tuple) else result
                if first.requires_grad:
                    first.backward(torch.rand_like(first))
            except Exception as error:
                print(recorder.program, "FAILED", repr(error)[:400], flush=True)


if __name__ == "__main__":
    main()
