"""Compile the cases with Comber installed in Triton: write their code objects, or time them beside stock Triton."""
import argparse
import math
import re
import tempfile
import time
from pathlib import Path
from typing import Literal

from triton import knobs

import build
import cases
import comber.triton

Optimiser = Literal["llvm", "comber"]


def write_launches(chosen: list[cases.Case], arch: str, out: Path, optimiser: Optimiser) -> None:
    (out / "data").mkdir(parents=True, exist_ok=True)
    comber.triton.install(verify=True, optimiser=optimiser)
    for case in chosen:
        compiled = build.compile_case(case, arch)
        build.write(out, case, arch, compiled)
        (out / arch / f"{case.name}.hsaco").write_bytes(compiled.asm["hsaco"])
        (out / arch / f"{case.name}.s").write_text(compiled.asm["amdgcn"])


def uncached_time(case: cases.Case, arch: str) -> float:
    """CPU seconds of the whole process, which another load on the machine disturbs less than it does the clock."""
    with tempfile.TemporaryDirectory() as knobs.cache.dir:
        start = time.process_time()
        build.compile_case(case, arch)
        return time.process_time() - start


def measure(chosen: list[cases.Case], arch: str, runs: int, optimiser: Optimiser) -> None:
    def least_times(case: cases.Case, runs: int) -> tuple[float, float]:
        stock = ours = math.inf
        for _ in range(runs):
            comber.triton.uninstall()
            stock = min(stock, uncached_time(case, arch))
            comber.triton.install(optimiser=optimiser)
            ours = min(ours, uncached_time(case, arch))
        return stock, ours

    least_times(chosen[0], 1)  # The first compilation of a process also hashes Triton's files.
    print(f"{'kernel':36} {'stock ms':>9} {'Comber ms':>10} {'ratio':>6}")
    times = []
    for case in chosen:
        stock, ours = least_times(case, runs)
        times.append((stock, ours))
        print(f"{case.name:36} {1000 * stock:9.0f} {1000 * ours:10.0f} {stock / ours:6.2f}", flush=True)
    stock, ours = map(sum, zip(*times))
    print(f"{f'all {len(times)}':36} {1000 * stock:9.0f} {1000 * ours:10.0f} {stock / ours:6.2f}")
    print(f"geometric mean of the ratios: {math.prod(a / b for a, b in times) ** (1 / len(times)):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcpu", default="gfx942", choices=cases.ALL)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--optimiser", default="comber", choices=["llvm", "comber"])
    parser.add_argument("--runs", type=int, default=3, help="take the least time of this many runs")
    parser.add_argument("--out", type=Path, help="write launch files, assembly and code objects here, and time nothing")
    options = parser.parse_args()
    chosen = [case for case in cases.CASES if options.mcpu in case.targets and re.search(options.only, case.name)]
    if not chosen:
        parser.error("no case is chosen")
    if options.out is None:
        measure(chosen, options.mcpu, options.runs, options.optimiser)
        return
    with tempfile.TemporaryDirectory() as knobs.cache.dir:
        write_launches(chosen, options.mcpu, options.out, options.optimiser)


if __name__ == "__main__":
    main()
