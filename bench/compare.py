"""Compile time and code, suite by suite, with the worst case beside each mean."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from bench.compilers import Compiler, Sample
from bench.judges import Failed, run
from bench.suites import Module, Suite

SHORTEST_SECONDS = 1e-4
OUTLIER = 1.15


@dataclass(frozen=True)
class Ratio:
    mean: float
    worst: float
    worst_module: str


@dataclass(frozen=True)
class Comparison:
    """Pairs are llc's figure, then Comber's."""

    suite: str
    cpu: str
    modules: int
    failures: list[str]
    seconds: tuple[float, float]
    speed: Ratio
    whole_process_speed: float
    mebibytes: tuple[float, float]
    instructions: Ratio
    scratch: tuple[int, int]
    kernels: int
    kernels_with_fewer_waves: int
    launches: int
    executed: list[Ratio]
    outliers: list[str]
    """The launches with modelled cycles above OUTLIER."""


@dataclass(frozen=True)
class Pair:
    module: Module
    llc: Sample
    comber: Sample
    executed: dict[str, list[float]]

    @property
    def instruction_ratio(self) -> float:
        return self.comber.code.instructions / self.llc.code.instructions

    @property
    def kernels_with_fewer_waves(self) -> int:
        return sum(self.comber.code.waves.get(name, 0) < waves for name, waves in self.llc.code.waves.items())


def mean_and_highest(ratios: dict[str, float]) -> Ratio:
    worst = max(ratios, key=ratios.__getitem__)
    return Ratio(geometric_mean(ratios.values()), ratios[worst], worst)


def execute(comber: Compiler, launch: Path, binary: Path) -> list[int]:
    """Executed instructions, then modelled cycles at the low and the high memory latency."""
    record = comber.work / "executed.json"
    run(comber.program[0], "run", "--code", binary, "--stats-json", record, launch)
    (figures,) = json.loads(record.read_text())
    return [figures["instructions"], *(figures["modelled_cycles"][key] for key in ("low_latency", "high_latency"))]


def measure_module(module: Module, llc: Compiler, comber: Compiler, emulate: bool) -> Pair:
    """A launch on which llc's code fails is left out; one on which Comber's fails is a failure."""
    pair = Pair(module, llc.sample(module), comber.sample(module), {})
    for launch in module.launches() if emulate else []:
        ours = execute(comber, launch, pair.comber.binary)
        try:
            theirs = execute(comber, launch, pair.llc.binary)
        except Failed:
            print(f"llc's code fails {launch}", file=sys.stderr)
            continue
        pair.executed[launch.stem] = [a / b for a, b in zip(ours, theirs)]
    return pair


def measure(suite: Suite, llc: Compiler, comber: Compiler, emulate: bool,
            verbose: bool) -> tuple[list[Pair], list[str]]:
    pairs, failures = [], []
    for module in suite.modules:
        try:
            pair = measure_module(module, llc, comber, emulate)
        except Failed as error:
            failures.append(module.path.stem)
            print(error, file=sys.stderr)
            continue
        pairs.append(pair)
        if verbose:
            theirs, ours = pair.llc, pair.comber
            print(f"  {module.path.stem:40} {theirs.cost.seconds * 1e3:8.0f} {ours.cost.seconds * 1e3:7.1f} ms"
                  f" {theirs.code.instructions:7} {ours.code.instructions:7} instructions {pair.instruction_ratio:5.2f}"
                  f" {theirs.code.scratch:5} {ours.code.scratch:5} scratch {pair.kernels_with_fewer_waves} fewer waves",
                  flush=True)
            for name, ratios in pair.executed.items():
                print(f"    {name:60}", *(f"{ratio:5.2f}" for ratio in ratios))
    if not pairs:
        raise Failed(f"no module of {suite.name} compiles")
    return pairs, failures


def compare(suite: Suite, llc: Compiler, comber: Compiler, emulate: bool, verbose: bool) -> Comparison:
    pairs, failures = measure(suite, llc, comber, emulate, verbose)
    their_start, our_start = llc.start_up(suite.cpu), comber.start_up(suite.cpu)

    def speed(some: list[Pair]) -> float:
        theirs = sum(pair.llc.cost.seconds - their_start for pair in some)
        return theirs / max(sum(pair.comber.cost.seconds - our_start for pair in some), SHORTEST_SECONDS)

    # A module that takes llc less than its start-up is mostly noise.
    sizeable = [pair for pair in pairs if pair.llc.cost.seconds > 2 * their_start] or pairs
    slowest = min(sizeable, key=lambda pair: speed([pair]))
    executed = {name: ratios for pair in pairs for name, ratios in pair.executed.items()}
    seconds = (sum(pair.llc.cost.seconds for pair in pairs), sum(pair.comber.cost.seconds for pair in pairs))
    return Comparison(
        suite.name, suite.cpu, len(pairs), failures, seconds,
        speed=Ratio(speed(pairs), speed([slowest]), slowest.module.path.stem),
        whole_process_speed=seconds[0] / seconds[1],
        mebibytes=(max(pair.llc.cost.mebibytes for pair in pairs), max(pair.comber.cost.mebibytes for pair in pairs)),
        instructions=mean_and_highest({pair.module.path.stem: pair.instruction_ratio for pair in pairs}),
        scratch=(sum(pair.llc.code.scratch for pair in pairs), sum(pair.comber.code.scratch for pair in pairs)),
        kernels=sum(len(pair.llc.code.waves) for pair in pairs),
        kernels_with_fewer_waves=sum(pair.kernels_with_fewer_waves for pair in pairs),
        launches=len(executed),
        executed=[mean_and_highest(dict(zip(executed, ratios))) for ratios in zip(*executed.values())],
        outliers=[name for name, ratios in executed.items() if max(ratios[1:]) > OUTLIER],
    )
