"""Common layers in PyTorch, each with its inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

Programs = dict[str, tuple[Callable[..., Any], list[Any]]]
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


def tuning() -> Programs:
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


def matrix_of(q: Any) -> Any:
    w, x, y, z = F.normalize(q, dim=-1).unbind(-1)
    return torch.stack((1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), 2 * (x * y + z * w),
                        1 - 2 * (x * x + z * z), 2 * (y * z - x * w)), -1)


def option_price(price: Any, strike: Any, years: Any) -> Any:
    spread = 0.3 * years.sqrt()
    d = ((price / strike).log() + 0.065 * years) / spread
    return price * torch.special.ndtr(d) - strike * (-0.02 * years).exp() * torch.special.ndtr(d - spread)


def life(cells: Any) -> Any:
    around = sum(torch.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1)) - cells
    return ((around == 3) | (around == 2) & (cells == 1)).to(torch.int32)


def focal(x: Any, target: Any) -> Any:
    p = x.sigmoid()
    miss = 1 - (p * target + (1 - p) * (1 - target))
    return (F.binary_cross_entropy_with_logits(x, target, reduction="none") * miss**2).mean()


def gru_cell(a: Any, b: Any, state: Any) -> Any:
    (ar, az, an), (br, bz, bn) = a.chunk(3, 1), b.chunk(3, 1)
    return torch.lerp((an + (ar + br).sigmoid() * bn).tanh(), state, (az + bz).sigmoid())


def scramble(x: Any) -> Any:
    x = (x ^ x >> 16) * 0x45D9F3B & 0xFFFFFFFF
    return (x ^ x >> 13) % 1009


def more_tuning() -> Programs:
    image, tokens = real(2, 24, 28, 28, dtype=HALF), real(96, 640, dtype=BRAIN)
    plane, signal, logits = real(3, 100, 120), real(8, 12, 500), real(32, 5000)
    last = torch.randn(2, 48, 20, 20).to(BRAIN, memory_format=torch.channels_last).requires_grad_()
    return {
        "geglu": (lambda x: F.gelu(x[:, :320]) * x[:, 320:], [tokens]),
        "squared_relu": (lambda x, b: (x + b).relu().square(), [tokens, real(640, dtype=BRAIN)]),
        "leaky_residual": (lambda x, y: F.leaky_relu(x + y, 0.2), [image, real(2, 24, 28, 28, dtype=HALF)]),
        "selu": (lambda x: F.selu(x) + F.softsign(x), [signal]),
        "log_sigmoid": (F.logsigmoid, [plane]),
        "soft_cap": (lambda x: (30 * (x / 30).tanh()).log_softmax(-1), [logits]),
        "snake": (lambda x, a: x + (a * x).sin().square() / a, [signal, data(12, 1)]),
        "hyperbolic": (lambda x: torch.asinh(x) * torch.expm1(-x * x), [plane]),
        "modulate": (lambda x, a, b: F.layer_norm(x, [160]) * (1 + a) + b,
                     [real(4, 60, 160, dtype=HALF), real(4, 1, 160, dtype=HALF), real(4, 1, 160, dtype=HALF)]),
        "residual_rms": (lambda x, y, w: F.rms_norm((x + y).float(), [640]).to(BRAIN) * w,
                         [tokens, real(96, 640, dtype=BRAIN), real(640, dtype=BRAIN)]),
        "channel_norm": (lambda x: F.layer_norm(x.permute(0, 2, 3, 1), [24]), [image]),
        "group_norm_last": (lambda x: F.group_norm(x, 8).relu(), [last]),
        "frozen_norm": (lambda x, m, v: F.relu6(F.batch_norm(x, m, v)), [real(2, 24, 28, 28), data(24), data(24)]),
        "response_norm": (lambda x: F.local_response_norm(x, 5), [real(2, 24, 20, 20)]),
        "weight_norm": (lambda v, g: v * g / v.norm(dim=1, keepdim=True), [real(128, 576), real(128, 1)]),
        "excite": (lambda x: x * F.hardsigmoid(x.mean((2, 3), keepdim=True)), [image]),
        "masked_mean": (lambda x, m: (x * m).sum(1) / m.sum(1), [real(8, 50, 192), data(8, 50, 1)]),
        "biased_softmax": (lambda x, b: (x * 0.17 + b).softmax(-1), [real(6, 4, 49, 49, dtype=HALF),
                                                                     real(4, 49, 49, dtype=HALF)]),
        "router": (lambda x: x.softmax(-1).max(-1).values, [real(2000, 16)]),
        "entropy": (lambda x: -(x.softmax(-1) * x.log_softmax(-1)).sum(-1), [logits]),
        "pixel_entropy": (F.cross_entropy, [real(2, 21, 32, 32), indices(21, 2, 32, 32)]),
        "focal": (focal, [real(400, 80), data(400, 80)]),
        "triplet": (F.triplet_margin_loss, [real(200, 128) for _ in range(3)]),
        "gaussian": (F.mse_loss, [plane, data(3, 100, 120)]),
        "variation": (lambda x: x.diff(dim=1).abs().sum() + x.diff(dim=2).abs().sum(), [plane]),
        "extremes": (lambda x: (x.argmin(0), x.amax(0)), [data(200, 300)]),
        "deviation": (lambda x: (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True), [signal]),
        "positions": (lambda m: m.cumsum(-1) * m, [indices(2, 32, 700)]),
        "running_entropy": (lambda x: x.logcumsumexp(-1), [data(48, 200)]),
        "ranks": (lambda x: x.argsort(descending=True, stable=True), [data(300, 32, dtype=HALF)]),
        "max_pool_1d": (lambda x: F.max_pool1d(x, 4, 2, 1), [signal]),
        "average_pool_2": (lambda x: F.avg_pool2d(x, 2), [last]),
        "adaptive_max": (lambda x: F.adaptive_max_pool2d(x, 5), [data(2, 24, 28, 28)]),
        "linear_resize": (lambda x: F.interpolate(x, size=777, mode="linear"), [signal]),
        "trilinear": (lambda x: F.interpolate(x, scale_factor=2, mode="trilinear"), [data(1, 4, 10, 10, 10)]),
        "replicate": (lambda x: F.pad(x, (3, 3, 3, 3), "replicate") * 0.5, [data(3, 100, 120, dtype=HALF)]),
        "causal_taps": (lambda x, w: F.silu(sum(F.pad(x, (3, 0))[..., i:i + 500] * w[i] for i in range(4))),
                        [signal, real(4, 12, 1)]),
        "life": (life, [indices(2, 150, 150).to(torch.int32)]),
        "windows": (lambda x: x.view(2, 24, 4, 7, 4, 7).permute(0, 2, 4, 3, 5, 1).contiguous() + 1, [image]),
        "channel_shuffle": (lambda x: F.channel_shuffle(x, 4) * 2, [image]),
        "repeat_heads": (lambda x: x.repeat_interleave(4, 1) * 0.25, [real(2, 2, 50, 64, dtype=BRAIN)]),
        "interleaved": (lambda x, c: x * c + torch.stack((-x[..., 1::2], x[..., ::2]), -1).flatten(-2),
                        [real(6, 80, 64, dtype=HALF), data(80, 64, dtype=HALF)]),
        "triangle": (lambda x: x.tril(-1) + x.triu().transpose(1, 2), [real(8, 64, 64)]),
        "timesteps": (lambda t, f: torch.cat(((t * f).cos(), (t * f).sin()), -1), [data(100, 1) * 50, data(160)]),
        "two_tables": (lambda a, b, i: a[i] + b[i % 7], [real(500, 192), real(7, 192), indices(500, 160)]),
        "segment_max": (lambda x, i, y: x.scatter_reduce(0, i, y, "amax"),
                        [data(50, 64), indices(50, 300, 64), data(300, 64)]),
        "gumbel": (lambda x: (x - (-torch.rand_like(x).log()).log()).argmax(-1), [data(32, 3000)]),
        "drop_path": (lambda x: x * (torch.rand(96, 1, dtype=BRAIN) > 0.1) / 0.9, [tokens]),
        "scramble": (scramble, [indices(1 << 30, 40000)]),
        "lion": (lambda w, g, m: (w * 0.999 - 1e-4 * torch.lerp(g, m, 0.9).sign(), torch.lerp(g, m, 0.99)),
                 [data(50000, dtype=BRAIN) - 0.5 for _ in range(3)]),
        "clip_norm": (lambda g: g * (1 / (g.norm() + 1e-6)).clamp(max=1), [data(90000)]),
        "dequantise": (lambda q, z, s: (q.float() - z) * s, [indices(256, 96, 512).to(torch.uint8), data(96, 1),
                                                             data(96, 1)]),
        "colours": (lambda x: (x.permute(2, 0, 1) / 255) ** 2.2, [indices(256, 100, 120, 3).to(torch.uint8)]),
        "quaternions": (matrix_of, [real(6000, 4)]),
        "gravity": (lambda p: ((d := p[:, None] - p) * (d.square().sum(-1, keepdim=True) + 0.1) ** -1.5).sum(1),
                    [data(256, 3)]),
        "options": (option_price, [data(30000, dtype=torch.float64) for _ in range(3)]),
        "gru_cell": (gru_cell, [real(64, 600), real(64, 600), real(64, 200)]),
    }  # fmt: skip


def sobel(x: Any) -> Any:
    p = F.pad(x, (1, 1, 1, 1), "reflect")
    across, down = p[..., 2:] - p[..., :-2], p[:, 2:] - p[:, :-2]
    return torch.hypot(across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:],
                       down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:])


def decode_boxes(delta: Any, anchor: Any) -> Any:
    centre, size = anchor[:, :2] + delta[:, :2] * anchor[:, 2:], anchor[:, 2:] * delta[:, 2:].clamp(max=4).exp()
    return torch.cat((centre - size / 2, centre + size / 2), 1)


def clipped_policy(new: Any, old: Any, gain: Any) -> Any:
    ratio = (new - old).exp()
    return -torch.minimum(ratio * gain, ratio.clamp(0.8, 1.2) * gain).mean()


def haversine(a: Any, b: Any) -> Any:
    half = ((a[:, None] - b) / 2).sin().square()
    return (half[..., 0] + a[:, None, 0].cos() * b[:, 0].cos() * half[..., 1]).sqrt().asin()


def mandelbrot(x: Any, y: Any) -> Any:
    re, im, count = x, y, torch.zeros_like(x, dtype=torch.int32)
    for _ in range(5):
        re, im = re * re - im * im + x, 2 * re * im + y
        count = count + (re * re + im * im < 4)
    return count


def factored_step(weight: Any, gradient: Any) -> Any:
    square = gradient.square()
    return weight - 0.01 * gradient * (square.mean(1, keepdim=True) * square.mean(0)).rsqrt()


def held_out() -> Programs:
    """Nobody reads the code of these, so that their figures say what an unseen program may expect."""
    image, tokens, series = real(3, 20, 26, 26), real(2, 70, 384, dtype=HALF), real(16, 10, 300, dtype=BRAIN)
    last = torch.randn(2, 40, 18, 18).to(HALF, memory_format=torch.channels_last).requires_grad_()
    logits, points = real(24, 6000, dtype=HALF), real(9000, 3)
    return {
        "quick_gelu": (lambda x, b: (x + b) * (1.702 * (x + b)).sigmoid(), [tokens, real(384, dtype=HALF)]),
        "glu": (lambda x: F.glu(x, 1), [series]),
        "celu": (lambda x: F.celu(x, 0.5) + F.softshrink(x), [image]),
        "star_relu": (lambda x, a, b: a * x.relu() ** 2 + b, [last, real(1, dtype=HALF), real(1, dtype=HALF)]),
        "max_out": (lambda x: x.view(3, 5, 4, 26, 26).amax(2), [image]),
        "layer_scale": (lambda x, y, g: x + g * y, [tokens, real(2, 70, 384, dtype=HALF), real(384, dtype=HALF)]),
        "head_norm": (lambda x, w: F.rms_norm(x.view(2, 70, 6, 64), [64], w), [tokens, real(64, dtype=HALF)]),
        "dropped_norm": (lambda x, y: F.layer_norm(F.dropout(x, 0.2) + y, [384]),
                         [tokens, real(2, 70, 384, dtype=HALF)]),
        "global_response": (lambda x: x * ((n := x.norm(dim=(2, 3), keepdim=True)) / n.mean(1, keepdim=True)), [image]),
        "style": (lambda x, a, b: F.instance_norm(x) * a + b, [image, real(3, 20, 1, 1), real(3, 20, 1, 1)]),
        "batch_norm_1d": (lambda x: F.silu(F.batch_norm(x, None, None, training=True)), [series]),
        "pixel_norm": (lambda x: x * (x.square().mean(1, keepdim=True) + 1e-4).rsqrt(), [last]),
        "sliding_softmax": (lambda x, i: x.masked_fill((i[:, None] - i).abs() > 9, -1e4).softmax(-1),
                            [real(6, 80, 80, dtype=BRAIN), torch.arange(80)]),
        "slopes": (lambda x, m, i: (x - m * (i[:, None] - i).abs()).softmax(-1),
                   [real(8, 60, 60), data(8, 1, 1), torch.arange(60)]),
        "distil": (lambda x, y: -((y / 2).softmax(-1) * (x / 2).log_softmax(-1)).sum(),
                   [logits, data(24, 6000, dtype=HALF)]),
        "token_scores": (lambda x, t: x.float().log_softmax(-1).gather(1, t), [logits, indices(6000, 24, 1)]),
        "dice": (lambda x, t: ((p := x.sigmoid()) * t).sum((2, 3)) / (p + t).sum((2, 3)), [image, data(3, 20, 26, 26)]),
        "hinge": (lambda x, t: (1 - x * t).relu().mean(), [real(60000), data(60000) - 0.6]),
        "poisson": (F.poisson_nll_loss, [real(300, 150), data(300, 150)]),
        "policy": (clipped_policy, [real(40000), data(40000), data(40000) - 0.6]),
        "latent": (lambda m, v: (m + torch.randn_like(m) * (v / 2).exp(), (1 + v - m * m - v.exp()).sum()),
                   [real(256, 96), real(256, 96)]),
        "accuracy": (lambda x, t: (x.argmax(1) == t).float().mean(), [data(500, 100), indices(100, 500)]),
        "rescale": (lambda x: (x - (low := x.amin(-1, keepdim=True))) / (x.amax(-1, keepdim=True) - low),
                    [data(90, 700)]),
        "all_finite": (lambda x: x.isfinite().all(), [data(100000, dtype=HALF)]),
        "transmittance": (lambda x: (1 - (-x).exp()) * (-x.cumsum(-1)).exp(), [data(300, 64).requires_grad_()]),
        "returns": (lambda x: x.flip(0).cumsum(0).flip(0), [data(100, 200)]),
        "median": (lambda x: x.sort(stable=True).values[:, 8], [data(900, 16)]),
        "max_pool_3d": (lambda x: F.max_pool3d(x, 2), [data(2, 6, 12, 14, 14)]),
        "power_pool": (lambda x: F.lp_pool2d(x, 2, 2), [image]),
        "average_pool_1d": (lambda x: F.avg_pool1d(x, 7, 3, 3), [series]),
        "global_pool": (lambda x: x.mean((2, 3)) + x.amax((2, 3)), [last]),
        "pyramid": (lambda x, y: x + F.interpolate(y, size=(26, 26)), [image, real(3, 20, 10, 10)]),
        "aligned_resize": (lambda x: F.interpolate(x, (31, 31), mode="bilinear", align_corners=True), [last]),
        "sobel": (sobel, [data(3, 90, 110)]),
        "pad_crop": (lambda x: F.pad(x[..., 3:-5], (2, 6), value=1.0) * 3, [series]),
        "unshuffle": (lambda x: F.pixel_unshuffle(x, 2) - 1, [image]),
        "merge_patches": (lambda x: torch.cat([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1).relu(), [last]),
        "token_shift": (lambda x, m: torch.lerp(x, F.pad(x, (0, 0, 1, -1)), m), [tokens, data(384, dtype=HALF)]),
        "split_heads": (lambda x: (x.view(2, 70, 3, 4, 32).permute(2, 0, 3, 1, 4) * 0.2).contiguous(), [tokens]),
        "cache_write": (lambda c, i, x: c.index_copy(1, i, x), [data(4, 90, 64, dtype=BRAIN), torch.arange(20) * 3,
                                                                data(4, 20, 64, dtype=BRAIN)]),
        "relative_bias": (lambda x, t, i: x + t[i].permute(2, 0, 1), [real(6, 49, 49), real(169, 6),
                                                                      indices(169, 49, 49)]),
        "messages": (lambda x, a, b: torch.zeros_like(x).index_add(0, b, x[a]),
                     [real(200, 48), indices(200, 900), indices(200, 900)]),
        "mix_experts": (lambda x, w: (x * w.softmax(1)).sum(1), [real(100, 4, 256, dtype=BRAIN),
                                                                 real(100, 4, 1, dtype=BRAIN)]),
        "fake_quantise": (lambda x, s: (x / s).round().clamp(-8, 7) * s, [data(128, 24, 16), data(128, 24, 1) / 8]),
        "pack_bits": (lambda x, i: (x.view(-1, 8) << i).sum(1).to(torch.uint8), [indices(2, 64000), torch.arange(8)]),
        "factored": (factored_step, [data(200, 300), data(200, 300)]),
        "momentum": (lambda w, g, m: (w - 0.1 * (g + 0.9 * (v := 0.9 * m + g)), v), [data(77777) for _ in range(3)]),
        "decode_boxes": (decode_boxes, [real(8000, 4), data(8000, 4)]),
        "normals": (lambda a, b: F.normalize(torch.linalg.cross(a, b)), [points, real(9000, 3)]),
        "haversine": (haversine, [data(140, 2), data(180, 2)]),
        "mandelbrot": (mandelbrot, [data(40000) - 0.8, data(40000) - 0.5]),
        "decibels": (lambda x: 10 * x.square().sum(-1).clamp(min=1e-6).log10(), [real(120, 257, 2)]),
        "kernel_density": (lambda x, y: (-(x[:, None] - y).square()).exp().mean(1),
                           [data(200, dtype=torch.float64), data(500, dtype=torch.float64)]),
    }  # fmt: skip
