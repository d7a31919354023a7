"""Measure and judge Comber on the shaders that RADV hands to LLVM. A folder's name is its chip.

aco       instructions, waves and compile time beside those of ACO, the driver's own back end
encoding  each module passes --verify, llvm-mc builds the same object, and the settings in it are llc's
results   on generated inputs, the exports and stores are those of llc's code

Build a folder with `python3 -m bench.corpora.shaders.make_shaders`.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import report
from bench.checks import Verdict
from bench.compare import mean_and_highest
from bench.judges import Failed, describe, run
from bench.shader_inputs import FLOAT_SHARES, make_launch, write_pools
from bench.suites import ROOT
from tools.chips import PROGRAM, chips

CONFIG = ".AMDGPU.config"
# The bits of each register that count registers, scratch or spills.
COUNTS = {**dict.fromkeys((0xB028, 0xB128, 0xB228, 0xB328, 0xB428, 0xB528, 0xB848), 0x3FF), 0xB84C: 1,
          **dict.fromkeys((0xB860, 0x286E8, 4, 8), -1)}
STEP_LIMIT = 300_000


@dataclass(frozen=True)
class Shader:
    path: Path
    chip: str
    aco: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.path.parent.name}.{self.path.stem}".replace(".", "-")

    @property
    def wave_size(self) -> int:
        return int(self.aco["wave_size"])


def read_shaders(folder: Path) -> list[Shader]:
    shaders = [Shader(table.with_name(row["module"]), folder.name, row) for table in sorted(folder.glob("*/aco.tsv"))
               for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")]
    if not shaders or folder.name not in chips():
        raise Failed(f"{folder} is not the corpus of a chip")
    return shaders


def config_of(binary: Path) -> dict[int, int]:
    lines = re.findall(r"^0x\w+ (.{35})", run("llvm-readelf-22", "-x", CONFIG, binary), re.M)
    words = np.frombuffer(bytes.fromhex("".join(lines)), "<u4").tolist()
    return dict(zip(words[::2], words[1::2]))


def waves_of(binary: Path, shader: Shader) -> int:
    """That its VGPRs allow. ACO's figure may be lower for LDS, which is the same for both."""
    facts, halves = chips()[shader.chip], shader.wave_size // 32
    used = ((next(iter(config_of(binary).values())) & 63) + 1) * 8
    return min(facts.waves_per_simd, facts.vgpr_file // facts.vgpr_granule // -(-used // facts.vgpr_granule),
               facts.waves_per_simd * halves)


def compile_seconds(shader: Shader, runs: int) -> float:
    """CPU time in this process, from bitcode to an object. ACO's time has no listing either."""
    library = importlib.import_module("comber")
    bitcode = subprocess.run(["llvm-as-22"], input=shader.path.read_bytes().replace(b"+DumpCode", b"-DumpCode"),
                             capture_output=True, check=True).stdout
    marks = [time.thread_time()]
    for _ in range(runs):
        library.compile(bitcode, shader.chip, filetype="obj")
        marks.append(time.thread_time())
    return float(min(np.diff(marks)))


def beside_aco(shaders: list[Shader], work: Path, options: argparse.Namespace) -> Verdict:
    ratios, fewer_waves, seconds = {}, [], 0.0
    for shader in shaders:
        run(PROGRAM, "compile", f"-mcpu={shader.chip}", *options.flag, shader.path, "-o", binary := work / "own.o")
        count, waves = describe(binary, shader.chip).instructions, waves_of(binary, shader)
        ratios[shader.name] = count / int(shader.aco["instructions"])
        fewer_waves += [shader.name] * (waves < int(shader.aco["waves"]))
        seconds += compile_seconds(shader, options.runs) if options.runs else 0
        if options.verbose:
            print(shader.name, count, shader.aco["instructions"], waves, shader.aco["waves"])
    ratio, aco_seconds = mean_and_highest(ratios), sum(int(shader.aco["aco_us"]) for shader in shaders) / 1e6
    table = report.table(["Chip", "Shaders", "Instructions", "Worst", "Fewer waves", "ACO s", "Comber s"],
                         [[shaders[0].chip, f"{len(shaders)}", f"{ratio.mean:.3f}", report.worst(ratio, "{:.2f}"),
                           f"{len(fewer_waves)}", f"{aco_seconds:.2f}", f"{seconds:.2f}"]])
    return ratio.mean <= 1 and len(fewer_waves) <= 0.05 * len(shaders) and seconds <= aco_seconds, table


def build_with_llc(shader: Shader, work: Path) -> Path:
    """Gives the module that it built, which has zeros for undefined values. The object lies beside it."""
    module = work / f"{shader.name}.ll"
    if not module.with_suffix(".hsaco").exists():
        module.write_text(re.sub(r"\b(undef|poison)\b", "zeroinitializer", shader.path.read_text()))
        run("llc-22", "-O2", f"-mcpu={shader.chip}", "-filetype=obj", module, "-o", module.with_suffix(".hsaco"))
    return module


def loaded_contents(binary: Path) -> list[str]:
    dump = run("llvm-objdump-22", "-s", "-r", *(f"--section={name}" for name in (".text", ".rodata", CONFIG)), binary)
    return sorted(re.split(r"\n+(?=Contents of|RELOCATION RECORDS)", dump.rstrip())[1:])


def check_encoding(shader: Shader, work: Path) -> None:
    own, assembly, theirs = work / "own.o", work / "own.s", work / "assembled.o"
    run(PROGRAM, "compile", f"-mcpu={shader.chip}", "--verify", shader.path, "-o", own, "--save-assembly", assembly)
    run("llvm-mc-22", "-triple=amdgcn-mesa-mesa3d", f"-mcpu={shader.chip}", f"-mattr=+wavefrontsize{shader.wave_size}",
        "-filetype=obj", assembly, "-o", theirs)
    if loaded_contents(own) != loaded_contents(theirs):
        raise Failed("llvm-mc builds another object")
    settings = [{hex(key): hex(value & ~COUNTS.get(key, 0)) for key, value in config_of(binary).items()}
                for binary in (own, build_with_llc(shader, work).with_suffix(".hsaco"))]
    if settings[0] != settings[1]:
        raise Failed(f"the settings are {settings[0]}, and llc's are {settings[1]}")


def encoding(shaders: list[Shader], work: Path, _: argparse.Namespace) -> Verdict:
    problems = []
    for shader in shaders:
        try:
            check_encoding(shader, work)
        except Failed as error:
            problems.append(f"{shader.name}: {error}")
    return not problems, "\n".join([*problems, f"{len(shaders) - len(problems)} of {len(shaders)} modules agree"])


def emulate(launches: list[Path], *flags: str | Path) -> tuple[dict[Path, int], str]:
    """The modelled cycles of each launch that passes, and what was said of the others."""
    done = subprocess.run([PROGRAM, "run", "-q", "--stats-json=-", *flags, *launches], capture_output=True, text=True,
                          check=False)
    return {Path(each["launch"]): each["modelled_cycles"]["low_latency"] for each in json.loads(done.stdout or "[]")
            if each["passed"]}, done.stderr


def has_results(launch: Path) -> bool:
    """Whether the recorded run exported or stored anything."""
    return any(np.load(after).tobytes() != np.load(str(after).replace(".want.", ".")).tobytes()
               for after in launch.parent.glob(f"{launch.stem}.*.want.npy"))


def without_undefined(launches: list[Path], module: Path, chip: str) -> list[Path]:
    """Those on which llc's results stay the same at -O0, and with other junk in the registers.

    They may not where a branch splits a quad that takes derivatives."""
    for launch in launches:
        vgprs = np.load(table := launch.with_suffix(".vgprs.npy"))
        np.save(table, np.pad(vgprs, ((0, 0), (0, 200))))
    run("llc-22", "-O0", f"-mcpu={chip}", "-filetype=obj", module, "-o", binary := module.with_name("other.o"))
    return list(emulate(launches, "--code", binary)[0])


def results(shaders: list[Shader], work: Path, options: argparse.Namespace) -> Verdict:
    """A launch counts if llc's code runs it without a fault or a race, and has results."""
    write_pools(work)
    problems, ratios, undefined = [], {}, 0
    for shader in shaders:
        module, generation = build_with_llc(shader, work), chips()[shader.chip].generation
        folder = work / "launches"
        folder.mkdir(exist_ok=True)
        made = [make_launch(module.read_text(), generation, shader.wave_size, kind, work)
                .write(folder / f"{shader.name}-{kind}.json", module) for kind in range(len(FLOAT_SHARES))]
        recorded, log = emulate(made, "--record", "--fail-on-warning", f"--step-limit={STEP_LIMIT}", "--code",
                                module.with_suffix(".hsaco"))
        passed: dict[Path, int] = {}
        if usable := list(filter(has_results, recorded)):
            passed, log = emulate(usable, f"-mcpu={shader.chip}", f"--step-limit={4 * STEP_LIMIT}", *options.flag)
        failed = [launch for launch in usable if launch not in passed]
        if failed and (log.count("elements differ") < len(failed) or without_undefined(failed, module, shader.chip)):
            problems.append(f"{shader.name}: {log.strip()[:600]}")
            continue
        undefined += len(failed)
        if passed:
            ratios[shader.name] = sum(passed.values()) / sum(recorded[launch] for launch in passed)
        elif options.verbose:
            print(f"{shader.name} has no usable launch: {log.strip()[:300]}")
        for file in folder.glob(f"{shader.name}-[0-9].*"):
            file.unlink()
    lines = [f"{len(ratios)} of {len(shaders)} shaders give llc's results, {len(problems)} differ, the rest do not run",
             f"launches set aside because llc disagrees with itself: {undefined}"]
    if ratios:
        lines.append(f"modelled cycles over llc's: {mean_and_highest(ratios).mean:.3f}")
    return bool(ratios) and not problems, "\n".join(problems + lines)


def main() -> int:
    commands = {"aco": beside_aco, "encoding": encoding, "results": results}
    parser = argparse.ArgumentParser(prog="python3 -m bench.shaders", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=list(commands))
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--flag", action="append", default=[], help="for Comber: --flag=--sched-direction=top-down")
    parser.add_argument("--runs", type=int, default=5, help="take the least time of this many runs")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every N-th module")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for llc's objects and the launches that fail")
    parser.add_argument("--verbose", "-v", action="store_true", help="print every module's figures, or why it has none")
    options = parser.parse_intermixed_args()
    sys.path.insert(0, str(ROOT / "python"))
    status = 0
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            work = (options.keep or Path(scratch)).resolve() / folder.resolve().name
            work.mkdir(parents=True, exist_ok=True)
            try:
                met, summary = commands[options.command](read_shaders(folder.resolve())[::options.every], work, options)
            except Failed as error:
                met, summary = False, str(error)
        print(summary, flush=True)
        status |= not met
    return status


if __name__ == "__main__":
    sys.exit(main())
