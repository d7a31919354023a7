"""Measurements that pass or fail. Each gives its verdict and a summary."""

from __future__ import annotations

import random
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

from bench.comgr import Comgr
from bench.compilers import EMPTY_KERNEL, Compiler
from bench.judges import Failed, contents, describe, run
from bench.suites import GENERATORS, Module, Suite

Verdict = tuple[bool, str]
# Each shape's smaller size. Where the larger one runs out of registers, this is enough to run out too.
SHAPES = {"straight": 400, "mfma": 120, "lds_dma": 500, "diamonds": 400, "loop_nest": 110,
          "switch": 250, "phis": 600, "pressure": 600, "divisions": 300, "kernels": 200,
          "exits": 200, "nested_ifs": 400, "masked": 300, "interpreter": 200, "automaton": 100, "irreducible": 100,
          "loops": 200, "calls": 200, "allocas": 300, "booleans": 300, "inserts": 1000, "atomics": 300, "chain": 1000,
          "deep_inlining": 400, "wide_inlining": 400, "unrolling": 150, "fall_through": 400, "aliases": 400,
          "shared_calls": 200, "wide_product": 200}
RESOURCE_KEYS = {".sgpr_count", ".vgpr_count", ".agpr_count", ".sgpr_spill_count", ".vgpr_spill_count",
                 ".private_segment_fixed_size", ".group_segment_fixed_size", ".uses_dynamic_stack"}
MOST_GROWTH, MOST_MEBIBYTES = 13, 200
MANY_KERNELS, MOST_TIME_ON_TWO_THREADS = 8, 0.65
MUTANTS_PER_MODULE, LEAST_CAUGHT = 10, 0.8


def encoding(modules: list[Module], comber: Compiler) -> Verdict:
    """Comber's assembly, built by llvm-mc and lld, must disassemble like Comber's own code object."""
    assembled, linked, different = comber.work / "mc.o", comber.work / "mc.hsaco", 0
    for module in modules:
        features = [flag for flag in module.flags if flag.startswith("-mattr")]
        try:
            run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={module.cpu}", "-filetype=obj", *features,
                comber.compile(module, "asm"), "-o", assembled)
            run("ld.lld-22", "-shared", assembled, "-o", linked)
            if contents(linked) != contents(comber.compile(module, "hsaco")):
                raise Failed(f"{module.path} differs")
        except Failed as error:
            different += 1
            print(error)
    return not different, f"agree with llvm-mc: {len(modules) - different} passed, {different} failed"


def comgr(modules: list[Module], llc: Compiler, comber: Compiler) -> Verdict:
    """AMD's library must read from Comber's code object what it reads from llc's, resource counts aside."""
    library, linked, different = Comgr(), llc.work / "llc.hsaco", 0

    def read(path: Path) -> dict[str, object]:
        reading = library.read(path)
        facts: dict[str, object] = {"ISA name": reading.isa_name, "symbols": reading.symbols}
        for kernel in reading.metadata.pop("amdhsa.kernels"):
            facts |= {f"{kernel['.name']}{key}": value for key, value in kernel.items() if key not in RESOURCE_KEYS}
        return facts | reading.metadata

    for module in modules:
        run("ld.lld-22", "-shared", llc.sample(module).binary, "-o", linked)
        theirs, ours = read(linked), read(comber.compile(module, "hsaco"))
        keys = sorted(key for key in theirs.keys() | ours.keys() if theirs.get(key) != ours.get(key))
        different += bool(keys)
        for key in keys[:3]:
            print(f"{module.path}: {key}\n  llc:    {theirs.get(key)}\n  Comber: {ours.get(key)}")
    return not different, f"read alike by rocm-comgr: {len(modules) - different} passed, {different} failed"


def scaling(comber: Compiler) -> Verdict:
    """Growth of the executed instructions from N to 10 N, and peak memory, for the shapes of corpora/scale.py."""
    print("shape\tN\tmillions\t10N_millions\tgrowth\t10N_MiB")
    module, growth, peak = Module(comber.work / "shape.ll", "gfx942"), {}, 0.0
    module.path.write_text(EMPTY_KERNEL)
    floor = comber.instructions(module)
    for shape, size in SHAPES.items():
        counts = []
        for n in (size, 10 * size):
            # A child's peak memory starts at this process's, so the text is made in another.
            module.path.write_text(run(sys.executable, GENERATORS / "scale.py", shape, str(n)))
            counts.append(comber.instructions(module) - floor)
        (small, large), mebibytes = counts, comber.cost(module, runs=1).mebibytes
        growth[shape], peak = large / small, max(peak, mebibytes)
        print(f"{shape}\t{size}\t{small / 1e6:.1f}\t{large / 1e6:.1f}\t{growth[shape]:.1f}x\t{mebibytes:.0f}")
    worst = max(growth, key=growth.__getitem__)
    return growth[worst] <= MOST_GROWTH and peak <= MOST_MEBIBYTES, (
        f"ten times the input costs at most {growth[worst]:.1f}x the instructions ({worst}) and {peak:.0f} MiB")


def threads(suites: list[Suite], comber: Compiler) -> Verdict:
    """Wall time of the whole process with -j 2 over that with -j 1, on the modules of many kernels.

    The verdict is on the least times. On a shared host one core has a quiet moment more often than two, so the ratio
    of the medians is printed too.
    """
    generated = comber.work / "kernels.ll"
    generated.write_text(run(sys.executable, GENERATORS / "scale.py", "kernels", str(SHAPES["kernels"])))
    print("suite\tchip\tmodules\tj1_seconds\tj2_seconds\tratio\tof_medians\tworst")
    ratios = {}
    for suite in [*suites, Suite("kernels", "gfx942", [Module(generated, "gfx942")])]:
        times = {module.path.stem: comber.wall_times(module, (1, 2)) for module in suite.modules
                 if len(describe(comber.compile(module, "hsaco"), module.cpu).waves) >= MANY_KERNELS}
        if not times:
            continue
        one, two = (sum(map(min, runs)) for runs in zip(*times.values()))
        usual_one, usual_two = (sum(map(median, runs)) for runs in zip(*times.values()))
        worst_ratio, worst_name = max((min(pair[1]) / min(pair[0]), name) for name, pair in times.items())
        ratios[f"{suite.name} {suite.cpu}"] = two / one
        print(f"{suite.name}\t{suite.cpu}\t{len(times)}\t{one:.3f}\t{two:.3f}\t{two / one:.2f}"
              f"\t{usual_two / usual_one:.2f}\t{worst_ratio:.2f} {worst_name}")
    worst = max(ratios, key=ratios.__getitem__)
    return ratios[worst] <= MOST_TIME_ON_TWO_THREADS, (
        f"two threads take at most {ratios[worst]:.2f} of the wall time of one ({worst})")


def mutants(modules: list[Module], llc: Compiler, comber: Path) -> Verdict:
    """The checker must accept llc's assembly, and reject it with one wait or nop removed."""

    def accepts(module: Module, lines: list[str]) -> bool:
        (llc.work / "checked.s").write_text("".join(lines))
        argv = [str(comber), "check", "--llc-22", f"-mcpu={module.cpu}", str(llc.work / "checked.s")]
        status = subprocess.run(argv, capture_output=True, check=False).returncode
        if status not in (0, 1):
            raise Failed(f"comber check on {module.path}: status {status}")
        return status == 0

    choose, alarms, tried, caught = random.Random(1), 0, 0, 0
    for module in modules:
        lines = llc.compile(module, "asm").read_text().splitlines(keepends=True)
        if not accepts(module, lines):
            alarms += 1
            print(f"rejected unchanged\t{module.path}")
            continue
        guards = [i for i, line in enumerate(lines) if re.match(r"\s*(s_nop|s_waitcnt|s_wait_\w+cnt)\b", line)]
        for i in choose.sample(guards, min(MUTANTS_PER_MODULE, len(guards))):
            tried += 1
            if accepts(module, lines[:i] + lines[i + 1:]):
                print(f"missed\t{module.path}\tline {i + 1}\t{lines[i].strip()}")
            else:
                caught += 1
    return not alarms and caught >= LEAST_CAUGHT * max(1, tried), (
        f"caught {caught} of {tried} removed waits and nops; {alarms} unchanged modules rejected")
