"""Trains the compiler's build profile on programs whose compile time no benchmark reports, and says if it is stale.

status   says how many of the compiler's source files have changed since the profile was recorded
train    compiles the training programs; tools/record_profile runs it with a compiler that counts its branches
stamp    notes today's source files as those of the profile
"""

from __future__ import annotations

import argparse
import os
import re
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from bench.corpora import scale
from bench.corpora.for_ci import PIGLIT_STEPS, build_piglit
from bench.corpora.programs.toolchain import ToolError, debian, has_images, opencl, run
from bench.suites import PROGRAM_CHIPS, ROOT, Module, read_suite

STAMP = ROOT / "cmake/compiler.profiled"
COMMENTS_AND_SPACE = re.compile(rb"//.*|\s+")
# The real programs seldom spill or divide.
SHAPES = {"pressure": 600, "booleans": 150, "mfma": 20, "divisions": 20}
TIMED_TEMPLATES = {"mmf"}  # The benchmark has another instance of this file of ggml's.


def source_sums(root: Path) -> dict[str, str]:
    """A checksum for each file of the profiled components. Comments and layout do not count."""
    components = re.findall(r"set\(compiler_components (.*?)\)", (root / "CMakeLists.txt").read_text(), re.S)[0].split()
    paths = [path for name in components for path in sorted((root / "src" / name).rglob("*"))]
    return {str(path.relative_to(root)): f"{zlib.crc32(COMMENTS_AND_SPACE.sub(bytes(), path.read_bytes())):08x}"
            for path in paths if path.suffix in (".cpp", ".h", ".rules")}


def stamp_text(root: Path) -> str:
    return "".join(f"{checksum} {path}\n" for path, checksum in source_sums(root).items())


def status(root: Path, stamp: str) -> str:
    recorded, sums = set(stamp.splitlines()), source_sums(root)
    changed = sum(f"{checksum} {path}" not in recorded for path, checksum in sums.items())
    if not changed:
        return "the build profile is up to date"
    return (f"the build profile is stale: {changed} of {len(sums)} source files have changed, and their new functions "
            "are slower; run tools/record_profile")


def build_ufo(folder: Path) -> Path:
    """The OpenCL kernels of the UFO imaging framework, less those that need their host's macros or missing images."""
    if not (folder / ".complete").exists():
        for source in sorted(debian("ufo-filters-data", "*.cl").rglob("*.cl")):
            if "image" in source.read_text(errors="replace") and not has_images(folder.name):
                continue
            with suppress(ToolError):
                opencl(source, folder / f"{source.stem}.bc", folder.name, ["-I."])
        (folder / ".complete").touch()
    return folder


def training_modules(corpora: Path, work: Path) -> list[Module]:
    folders = []
    for chip in PROGRAM_CHIPS:
        outside = [folder for pattern in (f"*-tuning/{chip}", f"{chip}/*-tuning", f"unoptimised/*-tuning/{chip}")
                   for folder in sorted((corpora / "outside").glob(pattern))]
        if not outside:
            sys.exit(f"{corpora}/outside has no programs for {chip}; `make bench` builds them")
        folders += [*outside, build_ufo(corpora / "ufo" / chip)]
    for chip in PIGLIT_STEPS:
        build_piglit(corpora / "piglit" / chip)
        folders.append(corpora / "piglit" / chip)
    modules = [module for folder in folders for module in read_suite(folder, "", []).modules
               if module.path.stem not in TIMED_TEMPLATES]
    for shape, size in SHAPES.items():
        modules.append(Module(work / f"{shape}.ll", "gfx942"))
        modules[-1].path.write_text(scale.module(shape, size))
    return modules


def train(comber: Path, corpora: Path) -> str:
    def compile_one(module: Module) -> bool:
        try:
            run(comber, "compile", f"-mcpu={module.cpu}", *module.flags, module.path, "-o", os.devnull)
        except ToolError as error:
            print(error, file=sys.stderr)
            return False
        return True

    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        compiled = list(pool.map(compile_one, training_modules(corpora, Path(work))))
    if sum(compiled) < 0.95 * len(compiled):
        sys.exit(f"only {sum(compiled)} of {len(compiled)} modules compile")
    return f"trained on {sum(compiled)} modules; {compiled.count(False)} were refused"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.build_profile", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["status", "train", "stamp"])
    parser.add_argument("--comber", type=Path, default="build-profile/comber")
    parser.add_argument("--corpora", type=Path, default="build/corpora")
    options = parser.parse_args()
    if options.command == "train":
        print(train(options.comber.resolve(), options.corpora.resolve()))
    elif options.command == "stamp":
        STAMP.write_text(stamp_text(ROOT))
    else:
        print(status(ROOT, STAMP.read_text()))


if __name__ == "__main__":
    main()
