"""Mutates valid modules, and demands that Comber's own readers accept none that LLVM's parser or verifier refuses."""

from __future__ import annotations

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEEDS = sorted((ROOT / "tests/cases/readers").glob("*.ll"))
TOKEN = re.compile(r'[%@!#$]?"[^"\n]*"|[%@!#$]?[-\w.$]+(?:\+\d+)?|\s+|.')
# A word is mostly replaced by another of its family, or has one put beside it.
FAMILIES = [words.split("|") for words in (
    "i1|i8|i12|i16|i32|i64|i128|half|bfloat|float|double|void|ptr|ptr addrspace(5)|metadata|label|<2 x i32>|<2 x float>"
    "|{ i32 }|{ float, float }|[2 x i8]",
    "nuw|nsw|exact|disjoint|nneg|inbounds|nusw|samesign|fast|nnan|contract|volatile|atomic|weak|tail|musttail",
    "add|sub|mul|udiv|urem|shl|lshr|and|or|xor|fadd|fdiv|frem|icmp|fcmp|xchg|umax|fmax",
    "trunc|zext|sext|fptrunc|fpext|uitofp|sitofp|fptoui|ptrtoint|inttoptr|bitcast|addrspacecast",
    "unordered|monotonic|acquire|release|acq_rel|seq_cst",
    "private|internal|external|weak|weak_odr|linkonce_odr|common|appending|extern_weak|available_externally|hidden"
    "|protected|dso_local|unnamed_addr|local_unnamed_addr|constant|global|comdat|distinct",
    "amdgpu_kernel|amdgpu_ps|amdgpu_cs|fastcc|spir_func|define|declare",
    "noundef|nonnull|noalias|signext|zeroext|inreg|readonly|writeonly|readnone|immarg|returned|writable|nofree|nest"
    "|align 4|byval(i32)|byref(i32)|sret(i32)|range(i32 0, 4)|captures(none)|nofpclass(nan)|dereferenceable(4)"
    "|initializes((0, 4))|dead_on_unwind|elementtype(i32)",
    "nounwind|noinline|alwaysinline|optnone|optsize|minsize|speculatable|builtin|convergent|cold|hot|naked|strictfp"
    "|memory(none)|memory(argmem: read)|uwtable|novel",
    "none|read|write|readwrite|argmem|address|provenance|nan|inf",
    "!range|!fpmath|!tbaa|!prof|!nonnull|!align|!alias.scope|!noalias|!noalias.addrspace|!mmra|!dereferenceable|!dbg"
    "|!annotation|!invariant.group|!llvm.access.group|!llvm.loop|!nontemporal|!associated|!llvm.ident"
    "|!llvm.module.flags",
    "0|1|2|3|4|5|8|-1|64|256|4096|65536|4294967296|1099511627776|1.0|-1.0|0xH3C001|true|null|poison|zeroinitializer")]
FAMILY_OF = {token: family for family in FAMILIES for word in family for token in TOKEN.findall(word)[:1]}


def kind_of(token: str) -> str:
    """Tokens of one kind can stand in each other's places without breaking the syntax."""
    return re.sub(r"[a-zA-Z_][-\w.$ ,+=]*", "a", re.sub(r"-?\d+", "0", token))[:3]


def mutate(text: str, rng: random.Random) -> str:
    lines = text.splitlines()
    places = [i for i, line in enumerate(lines) if line.strip() and not line.startswith(";")]
    at = rng.choice(places)
    tokens = TOKEN.findall(lines[at])
    solid = [i for i, token in enumerate(tokens) if token.strip()]
    words = [i for i in solid if len(tokens[i]) > 1 or tokens[i].isdigit()] or solid
    index, roll = rng.choice(words), rng.random()
    if roll < 0.06:
        tokens = []
    elif roll < 0.12:
        lines[rng.choice(places)] += "\n" + lines[at]
        tokens = rng.choice([[], tokens])
    elif roll < 0.22:
        tokens[rng.choice([index, rng.choice(solid)])] = ""
    elif roll < 0.27:
        other = rng.choice(solid)
        tokens[index], tokens[other] = tokens[other], tokens[index]
    elif roll < 0.30:
        cut = rng.randrange(len(lines[at]) + 1)
        tokens = [lines[at][:cut], rng.choice(' ,0x"()'), lines[at][cut:]]
    elif roll < 0.55:
        tokens[index] += " " + rng.choice(rng.choice([FAMILY_OF.get(tokens[index]) or FAMILIES[1], *FAMILIES[7:9]]))
    elif roll < 0.85 and tokens[index] in FAMILY_OF:
        word, new = tokens[index], rng.choice(FAMILY_OF[tokens[index]])
        is_throughout = rng.random() < 0.4
        tokens = [new if i == index or (is_throughout and token == word) else token for i, token in enumerate(tokens)]
    else:
        kind = kind_of(tokens[index])
        tokens[index] = rng.choice([token for token in sorted(set(TOKEN.findall(text))) if kind_of(token) == kind])
    lines[at] = "".join(tokens)
    return "\n".join(lines) + "\n"


def run(*argv: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(argv, capture_output=True, text=True, errors="replace", timeout=300)


@dataclass
class Campaign:
    comber: Path
    folder: Path
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def read(self, path: Path, reader: str) -> subprocess.CompletedProcess[str]:
        return run(self.comber, "compile", "-mcpu=gfx942", f"--reader={reader}", "--stop-after=import", path)

    def judge(self, path: Path) -> str | None:
        """What is wrong with the way in which our reader treats the file."""
        ours = self.read(path, "own")
        if ours.returncode not in (0, 1) or "internal error" in ours.stderr:
            return f"status {ours.returncode}: {ours.stderr}"
        self.counts[f"{path.suffix} {'refused' if ours.returncode else 'accepted'}"] += 1
        if ours.returncode:
            return None
        theirs = run("opt-22", "-passes=verify", "-disable-output", path)
        return f"{path.suffix} is accepted, but {theirs.stderr[:300]}" if theirs.returncode else None

    def check(self, text: str) -> str | None:
        path, bitcode = self.folder / "mutant.ll", self.folder / "mutant.bc"
        path.write_text(text)
        fault = self.judge(path)
        # Only what the parser takes, and the verifier does not, can be written as invalid bitcode.
        if fault or "invalid IR: " not in self.read(path, "llvm").stderr:
            return fault
        written = run("llvm-as-22", "-disable-verify", "-disable-auto-upgrade-debug-info", path, "-o", bitcode)
        return None if written.returncode else self.judge(bitcode)

    def run(self, modules: list[Path], seeds: range) -> None:
        texts = [module.read_text() for module in modules]
        for seed in seeds:
            rng = random.Random(seed)
            original = rng.choice(texts)
            mutant = mutate(original, rng)
            if fault := self.check(mutant):
                changed = sorted(set(mutant.splitlines()) ^ set(original.splitlines()))
                self.failures.append("\n  ".join([f"seed {seed}: {fault.strip()}", *changed]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", type=Path, default=SEEDS, help="valid text for gfx942")
    parser.add_argument("--comber", type=Path, default=ROOT / "build/comber")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(options.comber, Path(folder))
        campaign.run(options.modules, range(options.seed, options.seed + options.count))
    counts = ", ".join(f"{count} {what}" for what, count in sorted(campaign.counts.items()))
    print(*campaign.failures, f"{counts}; {len(campaign.failures)} failures", sep="\n")
    sys.exit(1 if campaign.failures else 0)


if __name__ == "__main__":
    main()
