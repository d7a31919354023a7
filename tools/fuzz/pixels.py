"""Tries random pixel shaders: python3 -m tools.fuzz.pixels --count 5000. See docs/internals/testing.md.

A lane reads its quad only where the whole quad is sure to be, so every result is defined.
"""
import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ..chips import PROGRAM, chips
from .campaign import BATCH
from .pixel_shader import ATTRIBUTES, BINARY, SLOTS, VARIABLES, Step, Value, write_case
from .trial import STEP_LIMIT, random_flags

CHIPS = ("gfx1030", "gfx1100", "gfx1201", "gfx1010", "gfx1151")


class _Maker:
    def __init__(self, seed: int, writes: bool) -> None:
        self.rng = rng = random.Random(seed)
        self.budget = 0
        self.may_kill = False
        kinds = ["if", "if", "loop", "demote", "kill"] + ["store", "atomic"] * writes
        self.kinds = ["set", "set", "set"] + rng.sample(kinds, 4)
        self.leaves = ["variable", "variable", "input"]
        self.leaves += rng.sample(("constant", "uniform", "live", "flat", "smooth"), 3)

    def value(self, depth: int, whole: bool) -> Value:
        """`whole` says that all lanes of the quad are here."""
        rng = self.rng
        if depth == 0 or rng.random() < 0.15:
            # From RDNA 3 on, a flat attribute comes from the first lane of the quad.
            kind = rng.choice([leaf for leaf in self.leaves if whole or leaf != "flat"])
            numbers = {"variable": range(1, VARIABLES), "input": range(2), "constant": range(1000)}
            return Value(kind, number=rng.choice(numbers.get(kind, range(4 * ATTRIBUTES))))
        kind = rng.choice([*BINARY, "shift", "load"] + ["dpp", "dpp", "swizzle"] * whole)
        operands = [self.value(depth - 1, whole) for _ in range(2 if kind in BINARY else 1)]
        return Value(kind, operands, rng.randrange(12 if kind == "shift" else 256))

    def shared_by_quad(self) -> Value:
        if self.rng.random() < 0.3:
            return Value("shift", [Value("uniform")], self.rng.randrange(24))
        return Value("dpp", [self.value(1, True)], 0x55 * self.rng.randrange(4))

    def step(self, depth: int, whole: bool) -> Step:
        rng = self.rng
        self.budget -= 1
        kind = rng.choice(self.kinds) if depth < 3 else "set"
        if kind == "kill" and not (whole or self.may_kill):
            kind = "demote"
        stays_whole = whole and (kind == "kill" or (kind in ("if", "loop") and rng.random() < 0.5))
        value = self.shared_by_quad() if stays_whole else self.value(rng.randint(1, 3), whole)
        if kind in ("if", "loop"):
            bodies = [self.body(depth + 1, stays_whole, most) for most in ((3, 2) if kind == "if" else (4,))]
            return Step(kind, value, rng.choice((20, 128, 128, 230)), bodies)
        if kind in ("demote", "kill"):
            return Step(kind, value, rng.choice((10, 30, 30, 100, 256 if depth else 200)))
        if kind != "set":
            return Step(kind, value, rng.randrange(SLOTS))
        target = rng.randrange(VARIABLES)
        return Step(kind, Value(rng.choice(("sub", "xor")), [value, Value("variable", number=target)]), target)

    def body(self, depth: int, whole: bool, most: int) -> list[Step]:
        return [self.step(depth, whole) for _ in range(self.rng.randint(most // 3, most)) if self.budget > 0]

    def shader(self) -> list[Step]:
        """Single lanes are killed only in the second part, which reads no quad."""
        self.budget = self.rng.choice((3, 8, 20))
        first = self.body(0, True, 10)
        self.budget, self.may_kill = self.rng.choice((0, 3, 6)), True
        return first + self.body(0, False, 4)


def try_batch(comber: Path, folder: Path, seeds: range, chip: str, use_llc: bool = False) -> dict[Path, str]:
    """What went wrong, by launch file. The first seed chooses the flags."""
    rng = random.Random(f"pixels {seeds.start}")
    flags = random_flags(rng) if rng.random() < 0.6 else ()
    folder.mkdir()
    for seed in seeds:
        wave_size = 32 << seed % 2
        body = _Maker(seed, writes=not use_llc).shader()  # llc 22 lets helper lanes write through a pointer.
        path = write_case(body, chips()[chip].generation, wave_size, seed, folder / f"p{seed}.json")
        if use_llc:
            subprocess.run(["llc-22", f"-mcpu={chip}", f"-mattr=+wavefrontsize{wave_size}", "-filetype=obj",
                            path.with_suffix(".ll"), "-o", path.with_suffix(".hsaco")], check=False)
    source = ["--code-dir", str(folder)] if use_llc else [f"-mcpu={chip}", "--verify", *flags]
    done = subprocess.run([comber, "run", "-q", f"--step-limit={STEP_LIMIT}", *source, folder], capture_output=True,
                          text=True, check=False)
    messages = dict(reversed(re.findall(r"(p\d+)\.\w+\S* (error: .*)", done.stderr)))
    if done.returncode and not messages:
        messages = {f"p{seed}": f"status {done.returncode} for the batch" for seed in seeds}
    return {folder / f"{name}.json": f"{' '.join(source)}: {message}" for name, message in messages.items()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.fuzz.pixels", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="how many seeds")
    parser.add_argument("--chips", nargs="+", choices=list(chips()), default=CHIPS)
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz/pixels"), help="gets the cases that fail")
    parser.add_argument("--comber", type=Path, default=PROGRAM)
    parser.add_argument("--llc", action="store_true", help="run llc's code instead, to test the host and the emulator")
    options = parser.parse_args()
    failed, end = 0, options.seed + options.count
    for first in range(options.seed, end, BATCH):
        with tempfile.TemporaryDirectory() as work:
            chip = options.chips[first // BATCH % len(options.chips)]
            seeds = range(first, min(first + BATCH, end))
            for launch, message in try_batch(options.comber, Path(work, "cases"), seeds, chip, options.llc).items():
                failed += 1
                options.keep.mkdir(parents=True, exist_ok=True)
                for file in launch.parent.glob(f"{launch.stem}.*"):
                    shutil.copy(file, options.keep)
                print(f"{options.keep / launch.name}: {message}", flush=True)
    print(f"{options.count - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
