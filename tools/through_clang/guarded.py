"""Runs kernels with guarded neighbouring accesses, many to a module."""
import random
from collections.abc import Iterator

import numpy as np

from .guarded_kernel import LANES, LONGEST, ROW, write_kernel
from .toolchain import Setting, Verdict, Workshop

BATCH = 50  # Seeds that share their setting and inputs, and one run of each tool.
# LLVM 22 makes a vector of a private array without wrapping the index as the address does, so its IR would be wrong.
WRAPPING_FLAGS = ["-fwrapv-pointer", "-mllvm", "-disable-promote-alloca-to-vector"]


def descriptor_flags(chip: str) -> int:
    """The last dword of a raw buffer's descriptor, as Triton makes it."""
    return 0x27000 if chip.startswith("gfx9") else 0 if chip == "gfx1250" else 0x31027000


def write_source(seeds: list[int], pointers_wrap: bool) -> str:
    kernels = "\n".join(write_kernel(seed, pointers_wrap) for seed in seeds)
    names = ", ".join(f"k{seed}" for seed in seeds)
    return (f'#include "guarded.h"\n\n{kernels}\n#ifndef __AMDGPU__\n'
            f"static void (*const kernels[])(PARAMETERS, int) = {{{names}}};\n"
            f"int main(void) {{ return run_all(kernels, {len(seeds)}); }}\n#endif\n")


def lane_numbers(rng: random.Random) -> np.ndarray:
    """Each lane's `x`, near an end of some array or of `int`; then its `y`, which is random."""
    ends = (0, 0, 0, 0, 4, ROW // 2, ROW, LANES, LONGEST, 2**29, 2**30, 2**31)
    xs = [(rng.choice(ends) + rng.randint(-4, 3)) % 2**32 for _ in range(LANES)]
    return np.array(xs + [rng.getrandbits(32) for _ in range(LANES)], np.uint32)


def try_batch(workshop: Workshop, batch: int, seeds: list[int], chips: tuple[str, ...]) -> list[Verdict]:
    rng = random.Random(f"batch {batch}")
    setting = Setting.rotate(batch, chips, workshop.unoptimised)
    pointers_wrap = rng.random() < 0.4
    flags = ["-x", rng.choice(("c", "c++"))] + WRAPPING_FLAGS * pointers_wrap
    data = np.frombuffer(rng.randbytes(8 * LONGEST), np.uint64)
    numbers = lane_numbers(rng)
    u, w, m = rng.choice((-1, 0, 0, 1, 2)), rng.choice((1, 2, 3, 5, -2)), rng.choice((2, 3, 4))

    workshop.clear()
    workshop.source.write_text(write_source(seeds, pointers_wrap))
    np.save(workshop.folder / "data.npy", data)
    np.save(workshop.folder / "numbers.npy", numbers)
    given = data.tobytes() + numbers.tobytes() + np.array([u, w, m, 0], np.int32).tobytes()
    results = np.frombuffer(workshop.run_on_host(flags, given), np.uint32).reshape(len(seeds), LANES)
    for seed, expected in zip(seeds, results):
        workshop.add_launch(f"k{seed}", [{"buffer": "numbers.npy"}, {"buffer": "data.npy"}, {"i32": u}, {"i32": w},
                                         {"i32": m}], expected)
    return workshop.judge(seeds, setting, [*flags, f"-DDESCRIPTOR_FLAGS={descriptor_flags(setting.chip)}"])


def search(workshop: Workshop, first: int, count: int, chips: tuple[str, ...]) -> Iterator[Verdict]:
    """A seed gives the same kernel, inputs and setting in any range."""
    end = first + count
    for batch in range(first // BATCH, -(-end // BATCH)):
        seeds = list(range(max(first, batch * BATCH), min(end, (batch + 1) * BATCH)))
        yield from try_batch(workshop, batch, seeds, chips)
