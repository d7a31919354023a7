"""The whole device compile of each HIP and OpenCL suite, from source to code object, by clang and by comber-hipcc."""

from __future__ import annotations

import resource
from collections.abc import Callable
from pathlib import Path

from bench.corpora.programs.make_corpus import SUITES
from bench.report import table


def least_seconds(build: Callable[..., None], driver: list[str], output: Path, runs: int) -> float:
    """The CPU time of the driver and of all that it starts."""
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        start = spent()
        build(output, driver=driver)
        return spent() - start

    return min(once() for _ in range(runs))


def measure(comber: Path, cpu: str, work: Path, runs: int, every: int) -> str:
    hipcc = str(comber.resolve().with_name("comber-hipcc"))
    rows = []
    for name, suite in SUITES.items():
        builds = [build for _, build in suite(cpu)][::every]
        times = [[least_seconds(build, driver, work / "whole.hsaco", runs)
                  for driver in (["clang-22"], [hipcc])] for build in builds]
        theirs, ours = (sum(column) for column in zip(*times))
        ratios = [first / second for first, second in times]
        rows.append([name, cpu, f"{len(builds)}", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}x",
                     f"{min(ratios):.1f}x to {max(ratios):.1f}x"])
    return table(["Suite", "Chip", "Files", "clang s", "comber-hipcc s", "Speed-up", "Of one file"], rows)
