"""Runs the litmus tests with Comber's code and llc's. Then removes each cache operation, cache bit and wait that they
need, one at a time, and counts how often `comber run` fails. COMBER names the program; the default is build/comber.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tools.litmus.trial import COMPILERS, Target, compile_test, needed_mutants, run_all, targets

KINDS = ("operation", "bit", "wait")


def measure(target: Target, compiler: str, folder: Path, lists: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    tests = target.tests()
    cases = [(test, compile_test(test, target, compiler)) for test in tests]
    for test, outcome in zip(tests, run_all(cases, target, folder / "tests")):
        counts.update(tests=1, passed=outcome.passed, warned=outcome.passed and outcome.messages != "")
        if not outcome.passed or (lists and outcome.messages):
            print(f"{target} {compiler} {test.name}: {outcome.messages.partition('.json: ')[2].splitlines()[0]}")
    changed = needed_mutants(cases, target)
    outcomes = run_all([(test, mutant.assembly) for test, mutant in changed], target, folder / "mutants")
    for (test, mutant), outcome in zip(changed, outcomes):
        if not outcome.breaks_register_rule:
            counts.update({mutant.kind: 1, f"{mutant.kind} caught": not outcome.passed})
        if lists and outcome.passed:
            print(f"{target} {compiler} {test.name}: missed {mutant.removed} at `{mutant.instruction}`")
    return counts


def print_row(name: str, counts: Counter[str]) -> None:
    caught, tried = sum(counts[f"{kind} caught"] for kind in KINDS), sum(counts[kind] for kind in KINDS)
    by_kind = ", ".join(f"{counts[f'{kind} caught']}/{counts[kind]} {kind}s" for kind in KINDS)
    print(f"{name:22} {counts['passed']}/{counts['tests']} pass, {counts['warned']} with a warning; "
          f"caught {by_kind}: {caught / max(tried, 1):.1%}", flush=True)


def main() -> None:
    known = {str(target): target for target in targets()}
    parser = argparse.ArgumentParser(prog="python3 -m tools.litmus", description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=known, default=list(known))
    parser.add_argument("--list", action="store_true", help="name each warning, and each removal that is missed")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for name in options.targets:
        for compiler in COMPILERS:
            with tempfile.TemporaryDirectory() as folder:
                counts = measure(known[name], compiler, Path(folder), options.list)
            print_row(f"{name} {compiler}", counts)
            total += counts
    print_row("all", total)
    sys.exit(total["passed"] != total["tests"])


if __name__ == "__main__":
    main()
