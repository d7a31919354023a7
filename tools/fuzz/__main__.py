"""Tries random kernels: python3 -m tools.fuzz --count 20000. See docs/internals/testing.md."""
import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from ..chips import PROGRAM, chips
from .campaign import BATCH, Finding, save, search, shrink
from .generate import FEATURES
from .program import to_ir
from .trial import CHIPS, Trial


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tools.fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200, help="how many seeds")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no batch after this long")
    parser.add_argument("--chips", nargs="+", choices=list(chips()), default=list(CHIPS))
    parser.add_argument("--without", nargs="+", choices=FEATURES, default=[], help="features to leave out")
    parser.add_argument("--reduce", action="store_true", help="shrink the failures that are kept")
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), help="gets the smallest failure of each kind")
    parser.add_argument("--comber", type=Path, default=PROGRAM)
    parser.add_argument("--llc", action="store_true",
                        help="run llc's code instead, to test the fuzzer and the emulator")
    options = parser.parse_args()
    if not options.comber.is_file():
        parser.error(f"{options.comber} does not exist; build it, or give --comber")
    return options


def main() -> int:
    options = parse_arguments()
    deadline = time.monotonic() + options.seconds
    kinds: dict[str, list[Finding]] = defaultdict(list)
    tried = -(options.seed % BATCH)
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options.comber.resolve(), Path(folder), options.llc)
        seeds = range(options.seed, options.seed + options.count)
        for findings in search(trial, seeds, options.chips, frozenset(options.without)):
            tried = min(tried + BATCH, options.count)
            for finding in findings:
                kinds[finding.failure.kind].append(finding)
            if time.monotonic() > deadline:
                break
        for findings in kinds.values():
            findings.sort(key=lambda finding: len(to_ir(finding.program)))
            smallest = shrink(trial, findings[0]) if options.reduce else findings[0]
            seeds_alike = " ".join(str(finding.program.data_seed) for finding in findings[1:9])
            case = save(trial, smallest, options.keep)
            print(f"{smallest}\n  kept in {case}; {len(findings) - 1} more: {seeds_alike}")
    failed = sum(map(len, kinds.values()))
    print(f"{tried - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
