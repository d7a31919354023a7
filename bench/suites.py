"""Finds the modules of a suite, and builds the standard suites from Debian and conda-forge packages."""

from __future__ import annotations

import itertools
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.corpora.programs.record_launches import RECIPES
from bench.corpora.programs.toolchain import CACHE
from bench.judges import Failed
from tools.chips import chips

ROOT = Path(__file__).resolve().parents[1]
GENERATORS = ROOT / "bench/corpora"
TRITON_CHIPS = ["gfx942", "gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250"]
PROGRAM_CHIPS = ["gfx942", "gfx1100"]
PROGRAMS = ["clblast", "darktable", "hashcat", "rocprim", "rocrand", "ggml"]
ROUNDING_SENSITIVE = "colorspaces.colorspaces_transform_lab_to_rgb_matrix.json"
"""It indexes a random table by a relaxed float result, so it holds only with the rounding of LLVM's optimiser."""


@dataclass(frozen=True)
class Module:
    path: Path
    cpu: str
    flags: tuple[str, ...] = ()

    def launches(self) -> list[Path]:
        """The files `NAME.json` and `NAME.*.json` beside the module."""
        return sorted(path for path in self.path.parent.glob("*.json") if path.name.startswith(f"{self.path.stem}."))


@dataclass(frozen=True)
class Suite:
    name: str
    cpu: str
    modules: list[Module]


def read_suite(folder: Path, default_cpu: str, flags: list[str], every: int = 1) -> Suite:
    """A folder is `NAME/CHIP`, `CHIP/NAME`, or any other for the default chip.

    Triton fuses multiplies and adds. Its recorded suites are known by its own code objects.
    """
    folder = folder.resolve()
    name, cpu = folder.name, folder.parent.name
    if name in chips():
        name, cpu = cpu, name
    cpu = cpu if cpu in chips() else default_cpu
    is_triton = name == "triton" or any(folder.glob("*.hsaco"))
    all_flags = ("-fp-contract=fast", *flags) if is_triton else tuple(flags)
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix in (".ll", ".bc")]
    if not paths:
        raise Failed(f"no modules in {folder}")
    return Suite(name, cpu, [Module(path, cpu, all_flags) for path in paths[::every]])


def triton_python(with_torch: bool = False, version: str = "3.6.0") -> Path:
    """An interpreter with Triton. Its own dependencies are GPU libraries, which compiling does not need."""
    root = CACHE / (f"triton-torch-{version}" if with_torch else f"triton-{version}")
    if not any(root.glob("conda-meta/triton-*.json")):
        shutil.rmtree(root, ignore_errors=True)
        place = ["-qy", "-p", str(root), "-c", "conda-forge"]
        packages = ["python=3.13", "numpy", "setuptools", *(["pytest", "pytorch-cpu"] if with_torch else [])]
        subprocess.run(["micromamba", "create", *place, *packages], check=True)
        subprocess.run(["micromamba", "install", *place, "--no-deps", f"triton={version}=*py313*"], check=True)
    return root / "bin/python"


def build_commands(folder: Path, comber: Path) -> list[list[str | Path]]:
    if folder.parent.parent.name == "unoptimised" and folder.parent.name == "triton":
        return [["env", f"COMBER={comber}", sys.executable, "-m", "bench.triton_speed", "--mcpu", folder.name,
                 "--out", folder.parent]]
    if folder.parent.name == "triton":
        return [[triton_python(), GENERATORS / "triton/build.py", "--out", folder.parent, folder.name]]

    def script(name: str, *flags: str | Path) -> list[str | Path]:
        place: list[str | Path] = ["--out", folder.parent, "--target", folder.parent.name]
        return [sys.executable, "-m", f"bench.corpora.programs.{name}", *place, *flags]

    commands = [script("make_corpus", "--suite", folder.name)]
    if folder.name in PROGRAMS:
        commands.append(script("make_launches"))
    if folder.name in RECIPES:
        commands.append(script("record_launches", "--suite", folder.name, "--comber", comber))
    return commands


def build_suite(folder: Path, comber: Path) -> None:
    """Builds `triton/CHIP` or `CHIP/PROGRAM`, unless it is there."""
    marker = folder / ".complete"
    if marker.exists():
        return
    if shutil.which("micromamba") is None:
        raise Failed("the corpora need Triton and ROCm's device libraries from conda-forge: install micromamba")
    print(f"building {folder}", file=sys.stderr)
    for command in build_commands(folder, comber.resolve()):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=ROOT)
    marker.touch()


def build_standard_suites(out: Path, comber: Path) -> list[Path]:
    """Builds what `out` lacks, and gives the folder of each suite."""
    out = out.resolve()
    folders = [out / "triton" / chip for chip in TRITON_CHIPS]
    folders += [out / chip / program for chip in PROGRAM_CHIPS for program in PROGRAMS]
    for folder in folders:
        build_suite(folder, comber)
    return folders


def build_unoptimised_suites(out: Path, comber: Path) -> list[Path]:
    """The same programs as their front ends leave them, in `out/unoptimised`, with the same launches."""
    out = out.resolve()
    folders = [out / "unoptimised/triton" / chip for chip in PROGRAM_CHIPS]
    for folder in folders:
        build_suite(folder, comber)
    for chip, program in itertools.product(PROGRAM_CHIPS, PROGRAMS):
        folders.append(folder := out / "unoptimised" / chip / program)
        if (folder / ".complete").exists():
            continue
        build_suite(out / chip / program, comber)
        make_corpus = build_commands(folder, comber)[0]
        subprocess.run([*make_corpus, "--unoptimised"], check=True, stdout=subprocess.DEVNULL, cwd=ROOT)
        left_out = shutil.ignore_patterns("*.bc", ROUNDING_SENSITIVE)
        shutil.copytree(out / chip / program, folder, ignore=left_out, dirs_exist_ok=True)
    return folders
