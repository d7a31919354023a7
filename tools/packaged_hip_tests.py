"""Runs rocRAND's test programs, as Debian 13 built them, under `comber emulate`.

`python3 -m tools.packaged_hip_tests gfx90a`. They have code for gfx900 to gfx90a, gfx1010, gfx1030 and gfx1100 to
gfx1102. The packages are unpacked into the benchmarks' cache, and nothing is installed.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from bench.corpora.programs.toolchain import debian_release
from tools.chips import PROGRAM

PACKAGES = ("librocrand1-tests", "librocrand1", "libc6", "libstdc++6", "libgcc-s1")
# These take seconds in all, and most others far longer.
QUICK = ("kernel_mtgp32", "kernel_philox4x32_10", "kernel_sobol32", "kernel_sobol64", "kernel_xorwow", "mtgp32_prng")


def passes(program: Path, libraries: Path, chip: str) -> bool:
    """The program needs Debian 13's C library, and so its loader."""
    script = 'exec "$0/ld-linux-x86-64.so.2" --library-path "$LD_LIBRARY_PATH:$0" "$1"'
    done = subprocess.run([PROGRAM, "emulate", f"-mcpu={chip}", "--fail-on-warning", "--", "sh", "-c", script,
                           libraries, program], capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        print(f"FAIL {program.name}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return False
    cases = len(re.findall(r"^\[ +OK \]", done.stdout, re.M))
    print(f"PASS {program.name}: {cases} cases; {done.stderr.strip().removeprefix('comber: ')}", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.packaged_hip_tests", description=__doc__)
    parser.add_argument("chip")
    parser.add_argument("names", nargs="*", default=QUICK, help="programs, without `test_rocrand_`")
    options = parser.parse_args()
    root = debian_release("trixie", "rocrand-tests", PACKAGES)
    programs = {path.name.removeprefix("test_rocrand_"): path for path in root.glob("usr/libexec/**/test_rocrand_*")}
    if unknown := set(options.names) - set(programs):
        parser.error(f"there is no {', '.join(sorted(unknown))}, only {', '.join(sorted(programs))}")
    results = [passes(programs[name], root / "usr/lib/x86_64-linux-gnu", options.chip) for name in options.names]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
