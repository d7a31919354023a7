#!/usr/bin/env python3
"""Times `comber run` on the Triton launches, beside another build of Comber, with every check on.

Both run the same code objects, which the other build compiles first. Times are CPU seconds, the least of some rounds.
"""

import argparse
import tempfile
from pathlib import Path

from bench.emulator_speed import cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triton", type=Path, help="a folder of launches for each chip, such as build/corpora/triton")
    parser.add_argument("--baseline", required=True, help="the other build's `comber`")
    parser.add_argument("--comber", default=str(Path(__file__).resolve().parent.parent / "build" / "comber"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    folders = sorted(folder for folder in arguments.triton.glob("gfx*") if any(folder.glob("*.json")))
    if not folders:
        parser.error(f"{arguments.triton} has no launches")

    rows = []
    for folder in folders:
        with tempfile.TemporaryDirectory() as code:
            for module in folder.glob("*.ll"):
                cpu_seconds([arguments.baseline, "compile", f"-mcpu={folder.name}", "-fp-contract=fast", str(module),
                             "-o", f"{code}/{module.stem}.hsaco"])
            rounds = [[cpu_seconds([program, "run", "--quiet", f"--code-dir={code}", str(folder)])
                       for program in (arguments.baseline, arguments.comber)] for _ in range(arguments.rounds)]
        before, after = (min(times[side] for times in rounds) for side in (0, 1))
        rows.append((folder.name, len(list(folder.glob("*.json"))), before, after))
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows), sum(row[3] for row in rows)))
    print(f"{'chip':8} {'launches':>8} {'baseline':>9} {'comber':>9} {'ratio':>6}")
    for name, count, before, after in rows:
        print(f"{name:8} {count:8} {before:9.2f} {after:9.2f} {after / before:6.2f}")


if __name__ == "__main__":
    main()
