#!/usr/bin/python3
"""Find the llvm.amdgcn intrinsics that llc accepts on each chip, try Comber on them, and write docs/intrinsics.md.

`probe` asks llc and stores one accepted call per intrinsic, chip and overload in tests/cases/intrinsics.tsv.
`report` compiles those calls with Comber and rewrites the page.
"""

from __future__ import annotations

import argparse
import itertools
import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.chips import families

ROOT = Path(__file__).resolve().parents[1]
CALLS = ROOT / "tests/cases/intrinsics.tsv"
PAGE = ROOT / "docs/intrinsics.md"
CHIPS = families()
# Graphics, and the markers that llc's own structuriser inserts.
LEFT_OUT = re.compile(r"image\.|exp$|exp\.|interp\.|lds\.(param|direct)|cs\.chain|call\.whole|ds\.bvh|ds\.\w+\.gs\.reg"
                      r"|(if|else|loop|end\.cf|if\.break|unreachable|dead|reloc\.constant)$|init\.|.*chain\.arg")
QUIET_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "PATH": "/usr/bin"}
SCALARS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
POINTERS = ["ptr addrspace(1)", "ptr addrspace(3)", "ptr", "ptr addrspace(8)"]
CHOICES = {"anyint": ["i32", "i64"], "anyfloat": ["float", "half", "double"], "anyptr": POINTERS,
           "any": ["i32", "float", "<2 x i32>", "<3 x i32>", "<4 x i32>"]}
LANE_TYPES = ["i16", "half", "i64", "double", "<2 x half>", "ptr addrspace(1)"]
# More overloads, as clang's builtins and the device library make them.
MORE_CHOICES = [
    (r"read(first)?lane|writelane|permlanex?(16|64)$|update\.dpp|mov\.dpp8|set\.inactive|.*wwm|wave\.shuffle", "any",
     LANE_TYPES),
    (r".*buffer\.(load|store)$", "any", ["i8", "i16", "half", "<2 x half>", "<4 x float>"]),
    (r".*\.format$|.*tbuffer", "any", ["half", "<4 x half>", "<4 x float>"]),
    (r"s\.buffer\.load", "any", ["<8 x i32>", "<16 x i32>"]),
    (r".*atomic\.fadd", "anyfloat", ["<2 x half>", "<2 x bfloat>"]),
    (r"(rcp|rsq|sqrt|log|exp2|sin|cos|tanh)$", "anyfloat", ["bfloat"]),
    (r"bitop3|frexp\.exp|icmp", "anyint", ["i16"]),
    (r".*\.tr(16)?\.b(64|128)", "any", ["<4 x half>", "<8 x half>", "<8 x i16>"]),
    (r"load\.to\.lds|make\.buffer", "anyptr", ["ptr addrspace(7)"]),
    (r"addrspacecast", "anyptr", ["ptr addrspace(5)"]),
    (r"s\.prefetch", "anyptr", ["ptr addrspace(4)"]),
]
# Immediates to try, by intrinsic and position, where 1 and 0 would be refused or say little.
IMMEDIATES = [(r"load\.(to\.)?lds$", 2, 4), (r"icmp", 2, 34), (r"fcmp", 2, 4), (r"(update|mov)\.dpp$", -4, 273),
              (r"s\.barrier\.(signal|wait)", 0, -1), (r"s\.[sg]etreg", 0, 2049), (r"sendmsg\.rtn", 0, 131),
              (r"ds\.ordered", 5, 1 << 24), (r"sched\.group", 0, 8)]
INTRODUCTION = """# Intrinsics

`python3 -m tools.intrinsic_coverage` writes this page. It calls every `llvm.amdgcn.*` intrinsic, in its common
overloads, and keeps the calls that `llc-22` compiles for a chip and `llvm-mc-22` then assembles;
`tests/cases/intrinsics.tsv` lists them. An intrinsic counts as supported if Comber compiles all of those with
`--verify`. [Images](images.md) and [shaders' intrinsics](shaders.md) are left out. So are chain calls and the markers
of llc's structuriser, which Comber refuses. [Selection](internals/selection.md#intrinsics) says where Comber gives a
call a meaning that llc does not, and how results are compared.
"""


def is_immediate(argument: str) -> bool:
    return re.search(r" -?\d+$|^metadata", argument) is not None


def llc_flags(chip: str) -> list[str]:
    """llvm-mc and llc disagree on how half registers are spelt on gfx11."""
    return ["-mattr=-real-true16"] if chip.startswith("gfx11") else []


@dataclass(frozen=True)
class Call:
    """A call whose arguments are types, or `type value` for an immediate."""

    name: str
    result: str
    arguments: tuple[str, ...]

    def data_suffix(self) -> str:
        """The overload of a formatted access, which compilers spell out and which picks the opcode."""
        if not re.search(r"\.format$|tbuffer", self.name):
            return ""
        data = self.arguments[0] if self.result == "void" else self.result
        short = re.sub(r"<(\d+) x (\w+)>", r"v\1\2", data)
        return "." + short.replace("float", "f32").replace("half", "f16").replace("double", "f64")

    def signature(self) -> str:
        return f"{self.result} {self.name}({', '.join(self.arguments)})"

    def module(self) -> str:
        """A kernel that loads argument N from byte 128 N of its buffer, makes the call, and stores the result."""
        lines, values = [], []
        for index, argument in enumerate(self.arguments):
            if is_immediate(argument):
                values.append(argument)
                continue
            lines += [f"%p{index} = getelementptr inbounds i8, ptr addrspace(1) %lane, i32 {128 * index}",
                      f"%a{index} = load volatile {argument}, ptr addrspace(1) %p{index}"]
            values.append(f"{argument} %a{index}")
        call = f"call {self.result} @llvm.amdgcn.{self.name}{self.data_suffix()}({', '.join(values)})"
        lines += [call] if self.result == "void" else [f"%r = {call}", f"store {self.result} %r, ptr addrspace(1) %out"]
        return "\n".join(['target triple = "amdgcn-amd-amdhsa"',
                          "define amdgpu_kernel void @probe(ptr addrspace(1) %lane, ptr addrspace(1) %out) {",
                          *lines, "ret void", "}", '!0 = !{!"agent"}', ""])


def vector(dwords: int, element: str) -> str:
    count = dwords * 32 // {"half": 16, "bfloat": 16, "i16": 16}.get(element, 32)
    return element if count == 1 else f"<{count} x {element}>"


def matrix_choices(name: str, kinds: list[str]) -> Iterator[tuple[str, ...]]:
    """The overloads of a matrix intrinsic, from its shape: the result, both factors, and an index."""
    if name.startswith("mfma"):
        yield "<8 x i32>", "<8 x i32>"
        return
    shape = re.search(r"(\w+)\.(\d+)x(\d+)x(\d+)\.(\w+)", name)
    assert shape
    total, rows, depth, factor = shape[1], int(shape[2]), int(shape[4]), shape[5]
    bits = {"f32": 32, "f16": 16, "bf16": 16, "iu4": 4, "f4": 4}.get(factor, 8)
    sparse = name.startswith("swmmac")

    def typed(kind: str, dwords: int, format_name: str) -> str:
        integer = "i16" if format_name == "bf16" else "i32"
        return vector(dwords, SCALARS.get(format_name[:4], "float") if kind == "anyfloat" else integer)

    for copies in (1, 2):
        sums = rows // 2 // (2 if total in ("f16", "bf16", "bf16f32") and copies == 1 else 1)
        a, b = (max(1, copies * n * depth * bits // 1024) for n in (rows // (2 if sparse else 1), 16))
        types = [typed(kinds[0], sums, total), typed(kinds[1], a, factor)]
        if len(kinds) > 2:
            types.append(vector(8, "float") if total == "bf16f32" and not sparse else typed(kinds[2], b, factor))
        for index in ("i32", "i64", "<2 x i32>") if sparse and depth == 128 else ("i32",):
            yield (*types, *[index] * (len(kinds) - 3))


def spell(records: dict[str, Any], reference: dict[str, str]) -> str:
    """LLVM's spelling of a TableGen type; `any...` for an overload, and `=N` for a repeat of overload N."""
    name, record = reference["def"], records[reference["def"]]
    if "LLVMQualPointerType" in record["!superclasses"]:
        return f"ptr addrspace({record['Sig'][-1]})" if len(record["Sig"]) > 1 else "ptr"
    if not name.startswith("llvm_"):
        return f"={record['Number']}"
    shaped = re.fullmatch(r"v(\d+)(\w+)", name[5:-3])
    return f"<{shaped[1]} x {SCALARS.get(shaped[2], shaped[2])}>" if shaped else name[5:-3]


def choices(name: str, kind: str) -> list[str]:
    return CHOICES[kind] + [choice for pattern, wanted, more in MORE_CHOICES
                            if wanted == kind and re.match(pattern, name) for choice in more]


def candidates(records: dict[str, Any], key: str) -> Iterator[list[Call]]:
    """For each overload, calls with more and more ordinary immediates."""
    record = records[key]
    name = record["LLVMName"].removeprefix("llvm.amdgcn.") or key.removeprefix("int_amdgcn_").replace("_", ".")
    if LEFT_OUT.match(name):
        return
    types = [spell(records, t) for t in record["RetTypes"] + record["ParamTypes"]]
    properties = [records[p["def"]] for p in record["IntrProperties"]]
    fixed = {p["ArgNo"] - 1 for p in properties if "ImmArg" in p["!superclasses"]}
    kinds = [t for t in types if t in CHOICES]
    is_matrix = kinds and re.match(r"wmma|swmmac|mfma", name)
    overloads = matrix_choices(name, kinds) if is_matrix else itertools.product(*(choices(name, k) for k in kinds))
    for overload in overloads:
        chosen = iter(overload)
        if "atomic" in name and name.endswith(".num") and overload[0] != overload[-1]:
            continue
        concrete = [next(chosen) if t in CHOICES else overload[int(t[1:])] if t[0] == "=" else t for t in types]
        results, parameters = concrete[:len(record["RetTypes"])], concrete[len(record["RetTypes"]):]
        result = "void" if not results else results[0] if len(results) == 1 else "{" + ", ".join(results) + "}"
        special = {at % len(parameters): value for pattern, at, value in IMMEDIATES if re.search(pattern, name)}
        # Matrix formats decide the operands' widths, so they stay as they are.
        usual = (0,) if not fixed or "f8f6f4" in name or "buffer" in name else (1, 0)
        yield [Call(name, result, tuple("metadata !0" if t == "metadata" else f"{t} {special.get(i, value)}"
                                        if i in fixed else t for i, t in enumerate(parameters))) for value in usual]


def run_compiler(compiler: list[str], module: str, chip: str, kind: str = "asm") -> subprocess.CompletedProcess[str]:
    # llc never ends on a few overloads.
    command = ["prlimit", "--cpu=2", "--core=0", *compiler, f"-mcpu={chip}", *llc_flags(chip), f"-filetype={kind}"]
    return subprocess.run([*command, "-", "-o", "-"], input=module, capture_output=True, text=True, errors="replace",
                          env=QUIET_CRASHES)


def compile_call(compiler: list[str], call: Call, chip: str) -> str | None:
    """The assembly, or nothing if the compiler refuses."""
    done = run_compiler(compiler, call.module(), chip)
    return done.stdout if done.returncode == 0 and "error" not in done.stderr else None


def loses_lanes(call: Call, chip: str) -> bool:
    """llc cuts a comparison's mask down to the result's width. Comber refuses that."""
    return call.name in ("icmp", "fcmp") and int(call.result[1:]) < (64 if chip.startswith("gfx9") else 32)


def accepted(variants: list[Call], chip: str) -> Call | None:
    """The first call that llc compiles, to an object and to instructions which llvm-mc knows on the chip."""
    assembler = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=null"]
    for call in variants:
        if loses_lanes(call, chip):
            continue
        assembly = compile_call(["llc-22"], call, chip)
        if (assembly and not subprocess.run(assembler, input=assembly, capture_output=True, text=True).returncode
                and not run_compiler(["llc-22"], call.module(), chip, "obj").returncode):
            return call
    return None


def probe(chip: str, only: str) -> None:
    headers = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    records = json.loads(subprocess.check_output(
        ["llvm-tblgen-22", "--dump-json", "-I", headers, f"{headers}/llvm/IR/Intrinsics.td"]))
    keys = sorted(key for key in records["!instanceof"]["Intrinsic"] if key.startswith("int_amdgcn_"))
    found = [accepted(variants, chip) for key in keys for variants in candidates(records, key)
             if re.match(only, variants[0].name)]
    chips = {call: set(known) - ({chip} if re.match(only, call.name) else set()) for call, known in stored_calls()}
    for call in filter(None, found):
        chips.setdefault(call, set()).add(chip)
    rows = ("\t".join([call.name, " ".join(sorted(known)), call.result, *call.arguments])
            for call, known in chips.items() if known)
    CALLS.write_text("\n".join(sorted(rows)) + "\n")


def stored_calls() -> Iterator[tuple[Call, list[str]]]:
    for line in CALLS.read_text().splitlines():
        name, chips, result, *arguments = line.split("\t")
        yield Call(name, result, tuple(arguments)), chips.split()


def adds_instructions(call: Call, chip: str) -> bool:
    """Whether llc's code does more than fetch the arguments and store the result."""
    mnemonics = re.findall(r"^\t([a-z]\w+)", compile_call(["llc-22"], call, chip) or "", re.M)
    return not all(re.match(r"s_(load|wait|nop|clause|endpgm)|global_(load|store)|v_mov", word) for word in mnemonics)


def page(comber: str) -> str:
    offered: dict[str, set[str]] = {chip: set() for chip in CHIPS}
    missing: dict[str, set[str]] = {chip: set() for chip in CHIPS}
    refusals: dict[tuple[str, str], set[str]] = {}
    for call, chips in stored_calls():
        for chip in chips:
            offered[chip].add(call.name)
            done = run_compiler([comber, "compile", "--verify"], call.module(), chip)
            if done.returncode != 0:
                missing[chip].add(call.name)
                reason = done.stderr.strip().partition("'probe': ")[2].replace(chip, "the chip")
                if not adds_instructions(call, chip):
                    reason = "llc accepts it, but writes no instruction for it"
                refusals.setdefault((call.name, reason), set()).add(chip)
    lines = [INTRODUCTION, "| Chip | llc compiles | Comber compiles |", "|---|---|---|"]
    lines += [f"| {chip} | {len(names)} | {len(names - missing[chip])} |" for chip, names in offered.items() if names]
    if refusals:
        lines += ["", "## Refused", "", "| Intrinsic | On | Why |", "|---|---|---|"]
        lines += [f"| `{name}` | {', '.join(sorted(chips, key=CHIPS.index))} | {reason} |"
                  for (name, reason), chips in refusals.items()]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["probe", "report"])
    parser.add_argument("--chip", choices=CHIPS, action="append", help="what to probe; default: all")
    parser.add_argument("--only", default="", metavar="REGEX", help="probe the names that start so")
    parser.add_argument("--comber", default=str(ROOT / "build/comber"))
    options = parser.parse_args()
    if options.command == "probe":
        for chip in options.chip or CHIPS:
            probe(chip, options.only)
    else:
        PAGE.write_text(page(options.comber))


if __name__ == "__main__":
    main()
