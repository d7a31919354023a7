"""Runs random programs that are split between llc and Comber. COMBER names the program; the default is build/comber."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tools.split_programs.trial import try_program


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.split_programs", description=__doc__)
    parser.add_argument("--chips", nargs="+", default=["gfx90a", "gfx942", "gfx1100"])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for the files of the last program")
    options = parser.parse_args()
    comber, failed = Path(os.environ.get("COMBER", "build/comber")), False
    for chip in options.chips:
        right = set_aside = 0
        for seed in range(options.first, options.first + options.count):
            with tempfile.TemporaryDirectory() as folder:
                failures = try_program(comber, seed, chip, options.keep or Path(folder))
            right += failures == []
            set_aside += failures is None
            for failure in failures or []:
                print(f"{chip}, seed {seed}: {failure}", flush=True)
                failed = True
        print(f"{chip}: {right} of {options.count} right; llc alone gets {set_aside} wrong")
    sys.exit(failed)


main()
