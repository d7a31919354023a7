"""Run each call of tests/cases/intrinsics.tsv on the emulator, from llc's code and from Comber's, and compare.

    python3 -m tools.intrinsic_compare --chip gfx942

Round 0 gives every argument a value per lane, and round 1 one value per wave. Later rounds choose for each argument
among those, a constant and a negation, and vary the flags.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tools.intrinsic_coverage import CHIPS, QUIET_CRASHES, ROOT, Call, is_immediate, llc_flags, stored_calls

LANES = 64
SLOT = 128  # Bytes of each argument and of the result, in each lane.
SLOTS = 16
MEMORY_BYTES = 4096
# The result is a time, a place or a setting, or is undefined in llc's code.
INCOMPARABLE = re.compile(
    r".*\.ptr$|dispatch\.id|groupstaticsize|s\.(mem|get|set|sendmsg|barrier|wakeup|cluster|sleep)|endpgm|pops|cluster"
    r"|addrspacecast|make\.buffer|ds\.(gws|ordered|append|consume|atomic)|tensor|.*\.lds|wqm\.demote|iglp|sched")
# Only so many rounds are comparable, by signature, because llc 22:
FEWER_ROUNDS = {
    r"wave\.reduce\.f(add|sub)": 0,  # sums in another order;
    r"sr\.pk\.fp4": 0,  # does not keep the other bytes of the old value;
    r"swmmac.*128.*, i32, i1": 0,  # leaves the upper half of a 32-bit index undefined;
    r"(ptr.*|double|i64) permlane64": 0,  # keeps the instruction in waves of 32, where it writes nothing;
    r"wmma\.scale": 1,  # puts a uniform scale in an SGPR, of which only one byte counts;
    r"wave\.reduce": 2,  # folds a sum of a constant to that constant;
    r"cvt\.pk\.f32\.[bf][fp]8": 2,  # takes the high half of an inline constant for that of the number;
    r"fdot2": 2,  # sets neg_hi, which the emulator reads as abs, on a negated addend.
}
# llc reads one lane of these arguments, or leaves it to the program to keep them equal.
UNIFORM_ARGUMENTS = {r"readlane": [1], r"writelane": [0, 1], r"permlanex?16$": [2, 3], r"inverse\.ballot": [0],
                     r"permlane\.(bcast|up|down|xor)": [1, 2], r"s\.(bitreplicate|quadmask|wqm|buffer)": [0]}
COMMON_DWORDS = [0, 1, 64, 0xffffffff, 0xfffffff0, 0x3f800000, 0xc0000000, 0x3c00, 0x3c003c00, 0x3f80, 0x3ff00000]
WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
PRELUDE = f"""target triple = "amdgcn-amd-amdhsa"
@lds = addrspace(3) global [{MEMORY_BYTES} x i8] poison, align 16
!0 = !{{!"agent"}}
"""


def bits_of(kind: str) -> int:
    shaped = re.fullmatch(r"<(\d+) x (\w+)>", kind)
    if shaped:
        return int(shaped[1]) * bits_of(shaped[2])
    return WIDTHS.get(kind) or int(kind[1:])


class Kernel:
    """The IR of one call in one round."""

    def __init__(self, call: Call, chip: str, number: int) -> None:
        self.call, self.chip, self.round = call, chip, number
        self.random = random.Random(f"{call} {number}")
        self.lines: list[str] = []
        self.after_descriptor = False

    def value(self, expression: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {expression}")
        return f"%v{len(self.lines) - 1}"

    def number(self, kind: str, index: int) -> str:
        sources = ["lane", "wave", "constant", "negated"]
        source = sources[self.round] if self.round < 2 else self.random.choice(sources)
        if source != "constant" and any(index in at for name, at in UNIFORM_ARGUMENTS.items()
                                        if re.match(name, self.call.name)):
            source = "wave"
        bits = bits_of(kind)
        if source == "constant":
            common = self.random.random() < 0.6
            dwords = [self.random.choice(COMMON_DWORDS) if common else self.random.getrandbits(32) for _ in range(2)]
            whole = sum(dwords[i % 2 * self.round % 2] << 32 * i for i in range(32)) % (1 << bits)
            return self.value(f"bitcast i{bits} {whole} to {kind}")
        start = "%in" if source == "wave" else "%own"
        place = self.value(f"getelementptr i8, ptr addrspace(1) {start}, i32 {SLOT * index}")
        if kind == "i1":
            return self.value(f"trunc i32 {self.value(f'load i32, ptr addrspace(1) {place}')} to i1")
        loaded = self.value(f"load {kind}, ptr addrspace(1) {place}, align 16")
        # A matrix instruction's own negation would give a NaN another sign.
        negates = source == "negated" and re.search("half|float|double", kind) and "wmma" not in self.call.name
        return self.value(f"fneg {kind} {loaded}") if negates else loaded

    def offset(self, index: int, mask: int) -> str:
        return self.value(f"and i32 {self.number('i32', index)}, {mask}")

    def four_floats(self) -> int:
        """The number of that format."""
        return 126 if self.chip.startswith("gfx9") else 77 if self.chip.startswith("gfx10") else 63

    def descriptor(self, kind: str, index: int) -> str:
        flags = 0x77fac if self.chip.startswith("gfx9") else 0x31000fac | self.four_floats() << 12
        base = self.value(f"getelementptr i8, ptr addrspace(1) %memory, i32 {self.offset(index, 256)}")
        stride = 16 if self.call.name.startswith("struct") else 0
        made = self.value(f"call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) {base}, "
                          f"i16 {stride}, i64 2048, i32 {0 if self.chip == 'gfx1250' else flags})")
        self.after_descriptor = True
        if kind.startswith("ptr"):
            return made
        return self.value(f"bitcast i128 {self.value(f'ptrtoint ptr addrspace(8) {made} to i128')} to {kind}")

    def pointer(self, kind: str, index: int) -> str:
        if kind == "ptr addrspace(3)":
            return self.value(f"getelementptr i8, {kind} @lds, i32 {self.offset(index, 0x3f0)}")
        place = self.value(f"getelementptr i8, ptr addrspace(1) %memory, i32 {self.offset(index, 0x3f0)}")
        return place if kind == "ptr addrspace(1)" else self.value(f"addrspacecast ptr addrspace(1) {place} to {kind}")

    def argument(self, kind: str, index: int) -> str:
        if "tbuffer" in self.call.name and index == len(self.call.arguments) - 2:
            return f"i32 {self.four_floats()}"
        if is_immediate(kind):
            return f"i1 {self.random.getrandbits(1)}" if kind.startswith("i1 ") and self.round > 1 else kind
        later = self.call.arguments[index + 1:]
        is_last_tuple = kind == "<4 x i32>" and not {kind, "ptr addrspace(8)"} & set(later)
        if kind == "ptr addrspace(8)" or ("buffer" in self.call.name and is_last_tuple):
            return f"{kind} {self.descriptor(kind, index)}"
        if kind.startswith("ptr"):
            return f"{kind} {self.pointer(kind, index)}"
        return f"{kind} {self.offset(index, 0x30) if self.after_descriptor else self.number(kind, index)}"

    def text(self, name: str) -> str:
        call = self.call
        if "ptr addrspace(3)" in call.arguments:
            place = self.value("getelementptr <4 x i32>, ptr addrspace(3) @lds, i32 %lane")
            self.lines += [f"store <4 x i32> {self.value('load <4 x i32>, ptr addrspace(1) %own')}, "
                           f"ptr addrspace(3) {place}", 'fence syncscope("workgroup") release',
                           "call void @llvm.amdgcn.s.barrier()", 'fence syncscope("workgroup") acquire']
        arguments = ", ".join(self.argument(kind, index) for index, kind in enumerate(call.arguments))
        made = f"call {call.result} @llvm.amdgcn.{call.name}{call.data_suffix()}({arguments})"
        if call.result == "void":
            self.lines += [made, "store i32 1, ptr addrspace(1) %to"]
        else:
            self.lines.append(f"store {call.result} {self.value(made)}, ptr addrspace(1) %to")
        return "\n".join([
            f"define amdgpu_kernel void @{name}(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, "
            'ptr addrspace(1) noalias %memory) "amdgpu-flat-work-group-size"="1,64" {',
            "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
            f"%own = getelementptr [{SLOT * SLOTS} x i8], ptr addrspace(1) %in, i32 %lane",
            f"%to = getelementptr [{SLOT} x i8], ptr addrspace(1) %out, i32 %lane", *self.lines, "ret void", "}", ""])


@dataclass
class Outcome:
    agreed: int = 0
    not_run: list[str] = field(default_factory=list)  # llc, or the emulator on its code, gave up.
    failures: list[str] = field(default_factory=list)


def is_comparable(call: Call, chip: str, number: int) -> bool:
    has_private_pointer = any(re.search(r"addrspace\([57]\)", kind) for kind in call.arguments)
    # The other half of each result is left undefined.
    has_spare_halves = re.fullmatch(r"wmma\.b?f16\.16x16x16\.b?f16", call.name) and call.result.startswith("<16")
    is_refused = call.name == "permlane64" and CHIPS.index(chip) < CHIPS.index("gfx1100")
    return not (INCOMPARABLE.match(call.name) or has_private_pointer or has_spare_halves or is_refused
                or any(number >= rounds and re.search(name, call.signature()) for name, rounds in FEWER_ROUNDS.items()))


def write_inputs(folder: Path, seed: int) -> None:
    """Half of the dwords are any bits, and half are ordinary as a float and as two halves."""
    generator = np.random.default_rng(seed)
    for name, count in ("in", LANES * SLOT * SLOTS // 4), ("memory", MEMORY_BYTES // 4):
        bits = generator.integers(0, 1 << 32, count, dtype=np.uint32)
        ordinary = bits & 0x83ff83ff | 0x3c003c00
        np.save(folder / name, np.where(np.arange(count) // (SLOT * SLOTS // 4) % 2 == 0, ordinary, bits))
    np.save(folder / "out", np.zeros(LANES * SLOT // 4, np.uint32))


def execute(*argv: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(argv, capture_output=True, text=True, env=QUIET_CRASHES)


def compare_kernels(comber: str, chip: str, kernels: dict[str, Kernel], texts: dict[str, str], folder: Path,
                    outcome: Outcome) -> None:
    """Halves a batch that a compiler refuses."""
    module = folder / "batch.ll"
    module.write_text(PRELUDE + "".join(texts[name] for name in kernels))
    ours = execute(comber, "compile", "--verify", f"-mcpu={chip}", module, "-o", folder / "ours.hsaco")
    theirs = execute("llc-22", f"-mcpu={chip}", *llc_flags(chip), "-filetype=obj", module, "-o", folder / "llc.o")
    names = list(kernels)
    if (ours.returncode or theirs.returncode) and len(names) > 1:
        for half in names[:len(names) // 2], names[len(names) // 2:]:
            compare_kernels(comber, chip, {name: kernels[name] for name in half}, texts, folder, outcome)
        return
    if theirs.returncode:
        return outcome.not_run.append(f"{kernels[names[0]].call.name}: llc fails")
    if ours.returncode:
        return outcome.failures.append(f"{ours.stderr.strip()}\n{texts[names[0]]}")

    def run(code: str, *flags: str) -> dict[str, str]:
        done = execute(comber, "run", "--code", folder / code, *flags, *(folder / f"{name}.json" for name in names))
        return dict(re.findall(r"(k\d+)\.json: error: (.*)", done.stderr))

    for name, error in run("llc.o", "--record").items():
        outcome.not_run.append(f"{kernels[name].call.name}: {error}")
        names.remove(name)
    errors = run("ours.hsaco") if names else {}
    outcome.failures += [f"{kernels[name].call.name}: {error}\n{texts[name]}" for name, error in errors.items()]
    outcome.agreed += len(names) - len(errors)


def compare(comber: str, chip: str, calls: list[Call], rounds: range) -> Outcome:
    batch = 48
    outcome = Outcome()
    everything = [Kernel(call, chip, number) for call in calls for number in rounds
                  if is_comparable(call, chip, number)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index in range(batch):
            (folder / f"k{index}.json").write_text(json.dumps({
                "kernel": f"k{index}", "groups": [1, 1, 1], "group_size": [LANES, 1, 1],
                "args": [{"buffer": "in.npy"}, {"buffer": "out.npy", "expect": f"out{index}.npy"},
                         {"buffer": "memory.npy", "expect": f"memory{index}.npy"}]}))
        for start in range(0, len(everything), batch):
            write_inputs(folder, start)
            kernels = {f"k{index}": kernel for index, kernel in enumerate(everything[start:start + batch])}
            texts = {name: kernel.text(name) for name, kernel in kernels.items()}
            compare_kernels(comber, chip, kernels, texts, folder, outcome)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chip", choices=CHIPS, action="append", help="default: all")
    parser.add_argument("--only", default="", metavar="REGEX", help="the names that start so")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--verbose", action="store_true", help="also say what did not run")
    parser.add_argument("--comber", default=str(ROOT / "build/comber"))
    options = parser.parse_args()
    failed = False
    for chip in options.chip or CHIPS:
        calls = [call for call, chips in stored_calls() if chip in chips and re.match(options.only, call.name)]
        outcome = compare(options.comber, chip, calls, range(options.rounds))
        for line in [f"FAIL {chip} {failure}" for failure in outcome.failures] + outcome.not_run * options.verbose:
            print(line)
        print(f"{chip}: {outcome.agreed} agree, {len(outcome.failures)} differ, {len(outcome.not_run)} did not run",
              flush=True)
        failed = failed or bool(outcome.failures)
    sys.exit(failed)


if __name__ == "__main__":
    main()
