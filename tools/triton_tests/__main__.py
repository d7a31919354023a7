"""Runs Triton 3.6's own tests on the emulator: `python3 -m tools.triton_tests gfx942`.

What fails with Comber's code is run again with stock Triton's. The status is 1 if any such test then passes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.suites import triton_python

HERE = Path(__file__).resolve().parent
Results = dict[str, dict[str, str]]


def read_log(path: Path) -> Results:
    results: Results = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        entry = json.loads(line)
        results.setdefault(entry["test"], {}).update(entry)
    return results


def run_tests(options: argparse.Namespace, compiler: str, only: list[str], work: Path) -> Results:
    """A test that ends the process has failed, and a new process goes on after it."""
    python = triton_python(with_torch=True)
    tests = next(python.parents[1].glob("etc/conda/test-files/triton/*/python/test"))
    log = (options.logs or work) / f"{options.chip}-{compiler}.jsonl"
    settings = {"chip": options.chip, "compiler": compiler, "most": options.most, "seed": options.seed,
                "optimiser": options.optimiser if compiler == "comber" else "llvm",
                "log": str(log), "only": str(work / "only.json"), "done": str(work / "done.json")}
    environment = {**os.environ, "PYTHONPATH": f"{HERE}:{HERE.parents[1] / 'python'}", "TRITON_HOME": str(work),
                   "OMP_NUM_THREADS": "1", "COMBER_TRITON_TESTS": json.dumps(settings)}
    (work / "only.json").write_text(json.dumps(only))
    while True:
        done = list(read_log(log))
        (work / "done.json").write_text(json.dumps(done))
        finished = subprocess.run([python, "-m", "pytest", "-q", "--tb=line", "-pemulated_plugin", "-pno:cacheprovider",
                                   "--device=cpu", "-k", options.k, options.file], cwd=tests, env=environment,
                                  capture_output=True, text=True, errors="replace", check=False)
        results = read_log(log)
        if finished.returncode in (0, 1, 5):
            return results
        if len(results) == len(done):
            sys.exit(f"pytest could not run the tests:\n{finished.stdout[-2000:]}{finished.stderr[-2000:]}")


def print_kinds(title: str, texts: list[str]) -> None:
    kinds = Counter(re.sub(r"`.*?`|0x\w+|[\d.]*\d", "_", text)[:140] for text in texts)
    if kinds:
        print(title, *(f"{count:6} {kind}" for kind, count in kinds.most_common()), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chip")
    parser.add_argument("--file", default="unit/language/test_core.py", help="under Triton's python/test")
    parser.add_argument("--most", type=int, metavar="N", help="run at most N cases of each test function")
    parser.add_argument("--seed", type=int, default=0, help="chooses those cases")
    parser.add_argument("--optimiser", default="comber", choices=["llvm", "comber"], help="for Comber's side")
    parser.add_argument("-k", default="", metavar="EXPRESSION", help="as for pytest")
    parser.add_argument("--logs", type=lambda path: Path(path).resolve(), metavar="DIR",
                        help="keep the results there, and do not repeat the tests that it has")
    options = parser.parse_args()
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        ours = run_tests(options, "comber", [], Path(work))
        failed = [name for name, result in ours.items() if result["outcome"] == "failed"]
        stock = run_tests(options, "stock", failed, Path(work)) if failed else {}
    only_ours = [name for name in failed if stock.get(name, {}).get("outcome") != "failed"]
    print_kinds("Warnings:", [result["warning"] for result in ours.values() if "warning" in result])
    print_kinds("Failures with both compilers:", [ours[name]["cause"] for name in failed if name not in only_ours])
    for name in only_ours:
        print(f"FAIL {name}: {ours[name]['cause']}")
    outcomes = Counter(result["outcome"] for result in ours.values())
    print(f"{outcomes['skipped']} skipped by Triton; {len(failed) - len(only_ours)} fail with stock's code too")
    print(f"{outcomes['passed']} passed, {len(only_ours)} failed")
    sys.exit(1 if only_ours or outcomes["passed"] == 0 else 0)


if __name__ == "__main__":
    main()
