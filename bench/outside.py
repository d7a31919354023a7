"""Modelled cycles on programs that are not in the benchmark, of which one half is held out from tuning."""

from __future__ import annotations

import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from bench.checks import Verdict
from bench.compare import execute
from bench.compilers import Compiler
from bench.judges import Failed
from bench.report import table
from bench.suites import GENERATORS, PROGRAM_CHIPS, ROOT, Module, Suite, build_suite, triton_python

HALVES = ("tuning", "held-out")
MOST_MEAN, OUTLIER, MOST_OUTLIERS = 0.88, 1.10, 0.01
ROUNDING_SENSITIVE = ("gated_delta_net.gated_delta_net_cuda_855d", "gated_delta_net.gated_delta_net_cuda_d953")
"""One result of each cancels, and so shows the last bit of an exponential, in which the compilers may differ."""

Ratios = dict[str, tuple[float, float]]
"""By launch: Comber's cycles over the peer's, at the low and the high latency."""


def build_suites(out: Path, comber: Path) -> list[Path]:
    out, folders = out.resolve() / "outside", []
    for chip in PROGRAM_CHIPS:
        marker = out / f"inductor-{HALVES[0]}" / chip / ".complete"
        if not marker.exists():
            environment = [f"PYTHONPATH={ROOT / 'python'}", f"COMBER_LIBRARY={comber.resolve().parent}/libcomber.so"]
            subprocess.run(["env", *environment, triton_python(with_torch=True), GENERATORS / "triton/inductor.py",
                            chip, "--out", out], check=True)
            marker.touch()
        for half in HALVES:
            build_suite(out / chip / f"ggml-{half}", comber)
            folders += [out / f"inductor-{half}" / chip, out / chip / f"ggml-{half}"]
    return folders


def measure(module: Module, llc: Compiler, comber: Compiler, ratios: dict[str, Ratios]) -> None:
    """Beside stock Triton, Comber gets the IR that its hook would: that from before LLVM's optimiser."""
    def add(peer: str, theirs: Path, ours: Path) -> None:
        for launch in module.launches():
            if launch.stem in ROUNDING_SENSITIVE:
                continue
            _, low, high = execute(comber, launch, ours)
            try:
                _, their_low, their_high = execute(comber, launch, theirs)
            except Failed:
                print(f"the code of {peer} fails {launch}", file=sys.stderr)
                continue
            ratios[peer][f"{launch.parent}/{launch.stem}"] = (low / their_low, high / their_high)

    if module.launches():
        add("llc", llc.sample(module).binary, comber.compile(module, "hsaco"))
    if (stock := module.path.with_suffix(".hsaco")).exists():
        root = module.path.parents[2]
        unoptimised = replace(module, path=root / "unoptimised" / module.path.relative_to(root))
        add("stock Triton", stock, comber.compile(unoptimised, "hsaco"))


def compare(suites: list[Suite], llc: Compiler, comber: Compiler) -> Verdict:
    groups: dict[tuple[str, str], dict[str, Ratios]] = defaultdict(lambda: defaultdict(dict))
    for suite in suites:
        print(f"measuring {suite.name} for {suite.cpu}", file=sys.stderr)
        half = next((half for half in HALVES if suite.name.endswith(half)), suite.name)
        for module in suite.modules:
            measure(module, llc, comber, groups[suite.cpu, half])
    rows, met = [], True
    for (chip, half), peers in groups.items():
        for peer, ratios in peers.items():
            means = [geometric_mean(column) for column in zip(*ratios.values())]
            worse = [max(pair) for pair in ratios.values()]
            outliers = sum(ratio > OUTLIER for ratio in worse)
            met &= max(means) <= MOST_MEAN and outliers <= MOST_OUTLIERS * len(worse)
            rows.append([chip, half, peer, f"{len(worse)}", *(f"{mean:.3f}" for mean in means), f"{outliers}",
                         f"{max(worse):.2f}"])
    heading = ["Chip", "Half", "Peer", "Launches", "Low latency", "High latency", f"Above {OUTLIER:.2f}", "Worst"]
    return met, table(heading, rows)
