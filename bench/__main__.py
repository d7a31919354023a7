"""Measure Comber beside llc-22, with LLVM's tools as the judges.

compare   compile time, memory, instructions, scratch, occupancy, and on the emulator, modelled cycles
outside   modelled cycles on programs that are not in the benchmark, beside llc and stock Triton
whole     the whole device compile of the HIP and OpenCL suites, by comber-hipcc beside clang
encoding  Comber's assembly, built by llvm-mc and lld, equals its code object
comgr     AMD's code-object library reads the same ISA name, metadata and symbols from both compilers' output
scaling   ten times the input costs at most 13 times the executed instructions, and 200 MiB
threads   on modules of eight kernels or more, two threads take at most 0.65 of the wall time of one
mutants   the checker accepts llc's code, and rejects it with a wait or a nop removed

Without folders, the standard suites are used; those that are missing are built first.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import checks, outside, report, whole_compiles
from bench.compare import compare
from bench.compilers import Compiler
from bench.corpora.programs.toolchain import ToolError
from bench.judges import Failed
from bench.suites import build_standard_suites, build_unoptimised_suites, read_suite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command",
                        choices=["compare", "outside", "whole", "encoding", "comgr", "scaling", "threads", "mutants"])
    parser.add_argument("folders", nargs="*", type=Path, help="a chip's name in the last two parts chooses the chip")
    parser.add_argument("--comber", type=Path, default=os.environ.get("COMBER", "build/comber"))
    parser.add_argument("--corpora", type=Path, default="build/corpora", help="where the standard suites are kept")
    parser.add_argument("--mcpu", default="gfx942", help="for a folder that names no chip")
    parser.add_argument("--flag", action="append", default=[], help="for both compilers: --flag=-fp-contract=fast")
    parser.add_argument("--runs", type=int, default=3, help="take the least time of this many runs")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every N-th module")
    parser.add_argument("--llc-cache", type=Path, metavar="FOLDER", help="measure llc once, and keep the results here")
    parser.add_argument("--unoptimised", action="store_true",
                        help="take IR as the front end leaves it; `compare` runs opt -O3 before llc")
    parser.add_argument("--no-run", action="store_true", help="leave out the emulator's figures")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the comparison")
    parser.add_argument("--verbose", "-v", action="store_true", help="print every module")
    return parser.parse_intermixed_args()


def run_command(options: argparse.Namespace, work: Path) -> checks.Verdict:
    comber = Compiler("comber", [str(options.comber), "compile"], "hsaco", work, options.runs)
    llc = Compiler("llc", ["llc-22"], "obj", work, options.runs, options.llc_cache, options.unoptimised)
    if options.command == "scaling":
        return checks.scaling(comber)
    if options.command == "whole":
        return True, whole_compiles.measure(options.comber, options.mcpu, work, options.runs, options.every)
    build_suites = build_unoptimised_suites if options.unoptimised else build_standard_suites
    if options.command == "outside":
        build_suites = outside.build_suites
    folders = options.folders or build_suites(options.corpora, options.comber)
    suites = [read_suite(folder, options.mcpu, options.flag, options.every) for folder in folders]
    modules = [module for suite in suites for module in suite.modules]
    if options.command == "outside":
        return outside.compare(suites, llc, comber)
    if options.command == "encoding":
        return checks.encoding(modules, comber)
    if options.command == "comgr":
        return checks.comgr(modules, llc, comber)
    if options.command == "threads":
        return checks.threads(suites, comber)
    if options.command == "mutants":
        return checks.mutants(modules, llc, options.comber)

    comparisons = []
    for suite in suites:
        print(f"measuring {suite.name} for {suite.cpu}", file=sys.stderr)
        comparisons.append(compare(suite, llc, comber, not options.no_run, options.verbose))
    if options.chart:
        options.chart.write_text(report.chart(comparisons))
    return not any(comparison.failures for comparison in comparisons), report.tables(comparisons)


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as work:
        try:
            met, summary = run_command(options, Path(work))
        except (Failed, ToolError, FileNotFoundError, subprocess.CalledProcessError) as error:
            met, summary = False, str(error)
    print(summary)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
