"""Builds the corpora that .ci/run needs and OUT lacks. Whatever cannot be built is an error."""

import argparse
import sys
from pathlib import Path

from bench.corpora.programs.toolchain import run
from bench.suites import TRITON_CHIPS, build_suite
from tools.chips import chips

ROOT = Path(__file__).resolve().parents[2]
# Each chip takes every Nth program, so they mostly take different ones.
PIGLIT_STEPS = {"gfx942": 10, "gfx1100": 13}
LEAST_PIGLIT_LAUNCHES = 150
LLC_STEP = 6


def build_piglit(folder: Path) -> None:
    if not (folder / "skipped.tsv").exists():
        run(sys.executable, "-m", "bench.corpora.programs.make_piglit", "--out", folder, "--target", folder.name,
            "--every", str(PIGLIT_STEPS[folder.name]), cwd=ROOT)
    # That script leaves out what clang refuses, which may be everything.
    if len(list(folder.rglob("*.json"))) < LEAST_PIGLIT_LAUNCHES:
        sys.exit(f"{folder} has too few launches; {folder}/skipped.tsv says why")


def build_llc_output(folder: Path, triton: Path) -> None:
    """Assembly for the unit test `CompilerOutput`."""
    folder.mkdir(parents=True, exist_ok=True)
    for module in [ROOT / "examples/matmul/matmul.ll", *sorted(triton.glob(f"{folder.name}/*.ll"))[::LLC_STEP]]:
        output = folder / f"{module.stem}.s"
        if not output.exists():
            output.write_text(run("llc-22", f"-mcpu={folder.name}", "-mattr=-real-true16", module, "-o", "-"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--triton", type=Path, help="a folder of Triton's cases for each chip, instead of OUT/triton")
    options = parser.parse_args()
    out = options.out.resolve()
    triton = (options.triton or out / "triton").resolve()
    for chip in TRITON_CHIPS:
        if triton == out / "triton":
            build_suite(triton / chip, ROOT / "build/comber")
        if not any(triton.glob(f"{chip}/*.json")):
            sys.exit(f"{triton / chip} has no launches")
    for chip in chips():
        build_llc_output(out / "llc" / chip, triton)
    for chip in PIGLIT_STEPS:
        build_piglit(out / "piglit" / chip)


if __name__ == "__main__":
    main()
