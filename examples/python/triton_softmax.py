"""Tests a Triton kernel for AMD GPUs on a machine that has none."""

import torch
import triton
import triton.language as tl

import comber.triton

comber.triton.install(emulate="gfx942")


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    offsets, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + offsets, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + offsets, powers / tl.sum(powers), mask=inside)


x = torch.randn(20, 781)
out = torch.empty_like(x)
softmax[(20,)](x, out, 781, BLOCK=1024)
torch.testing.assert_close(out, x.softmax(1))
print("the result is PyTorch's")
