"""Tries random C and C++: python3 -m tools.through_clang guarded --count 20000. See docs/internals/testing.md."""
import argparse
import sys
import tempfile
from pathlib import Path

from ..chips import PROGRAM
from ..fuzz.trial import CHIPS
from . import csmith, guarded
from .toolchain import Workshop

SEARCHES = {"guarded": guarded.search, "csmith": csmith.search}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.through_clang", description=__doc__)
    parser.add_argument("kind", choices=SEARCHES)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--chips", nargs="+", choices=CHIPS, default=CHIPS)
    parser.add_argument("--unoptimised", action="store_true", help="always skip LLVM's optimiser, with Comber at -O3")
    parser.add_argument("--keep", type=Path, help="gets the modules that fail; the default is build/KIND")
    parser.add_argument("--comber", type=Path, default=PROGRAM)
    options = parser.parse_args()
    if not options.comber.is_file():
        parser.error(f"{options.comber} does not exist; build it, or give --comber")
    keep = options.keep or Path("build") / options.kind
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(options.comber, Path(folder), keep, options.unoptimised)
        for verdict in SEARCHES[options.kind](workshop, options.seed, options.count, tuple(options.chips)):
            if verdict.failure:
                failed += 1
                print(verdict, flush=True)
    print(f"{options.count - failed} passed, {failed} failed" + f"; kept in {keep}" * (failed > 0))
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
