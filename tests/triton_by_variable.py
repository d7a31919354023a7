"""Run with COMBER_TRITON=1: nothing here names Comber. Prints which compiler each kind of process has used."""

import multiprocessing
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def double(x, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(x + at, 2 * tl.exp(tl.load(x + at)))


def compile_one(size):
    source = triton.compiler.ASTSource(double, {"x": "*fp32", "N": "constexpr"}, {"N": size})
    kernel = triton.compile(source, GPUTarget("hip", "gfx942", 64), {"num_warps": 1})
    return hasattr(kernel.metadata, "comber_version"), kernel.asm["hsaco"]


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        is_combers, code = pool.apply(compile_one, [64])
    with open(sys.argv[1], "wb") as file:
        file.write(code)
    print(is_combers, compile_one(128)[0])
