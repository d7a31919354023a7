"""The steps from a source file to a verdict: clang for the host and for the GPU, then Comber and its emulator."""
import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..fuzz.trial import CHIPS, TIME_LIMIT

HEADERS = Path(__file__).parent / "include"
UNOPTIMISED = "-O3 -Xclang -disable-llvm-passes"
CLANG_LEVELS = ("-O2", "-O0", UNOPTIMISED, "-O3", "-O1", UNOPTIMISED, "-Os", "-Oz", UNOPTIMISED, "-Og", UNOPTIMISED)
COMBER_LEVELS = ("-O3", "-O3", "-O1", "-O3", "-O0", "-O3", "-O2", "-O3", "-O3")


@dataclass(frozen=True)
class Setting:
    chip: str
    clang_level: str
    comber_level: str

    @staticmethod
    def rotate(turn: int, chips: tuple[str, ...] = CHIPS, unoptimised: bool = False) -> "Setting":
        """The lists' lengths have no common factor, so all their combinations come up."""
        if unoptimised:
            return Setting(chips[turn % len(chips)], UNOPTIMISED, "-O3")
        return Setting(chips[turn % len(chips)], CLANG_LEVELS[turn % len(CLANG_LEVELS)],
                       COMBER_LEVELS[turn % len(COMBER_LEVELS)])

    def __str__(self) -> str:
        return f"clang {self.clang_level}, comber -mcpu={self.chip} {self.comber_level}"


@dataclass(frozen=True)
class Verdict:
    seed: int
    setting: Setting
    failure: str | None

    def __str__(self) -> str:
        return f"seed {self.seed} ({self.setting}): {self.failure or 'passed'}"


class Workshop:
    """Works on one module at a time, in `folder`. A module that fails is copied to `keep`, with its launches."""

    def __init__(self, comber: Path, folder: Path, keep: Path, unoptimised: bool = False) -> None:
        self.unoptimised = unoptimised
        self.comber, self.folder, self.keep = comber.resolve(), folder / "case", keep
        self.source = self.folder / "source.c"

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def clang(self, *flags: str | Path) -> None:
        subprocess.run(["clang-22", "-w", f"-I{HEADERS}", *flags, self.source], check=True, timeout=TIME_LIMIT)

    def run_on_host(self, flags: list[str], given: bytes = b"") -> bytes:
        """What the program prints. Signed overflow stops it, since the GPU's results would then mean nothing."""
        program = self.folder.parent / "host"
        self.clang("-O0", "-fsanitize=signed-integer-overflow", "-fsanitize-trap=all", "-fuse-ld=lld", *flags,
                   "-o", program)
        return subprocess.run([program], input=given, stdout=subprocess.PIPE, check=True, timeout=TIME_LIMIT).stdout

    def add_launch(self, kernel: str, arguments: list[dict[str, str | int]], expected: np.ndarray) -> None:
        """The last argument is the output, of which each lane writes one element."""
        np.save(self.folder / f"{kernel}.npy", expected)
        output = {"buffer": "zeros.npy", "expect": f"{kernel}.npy"}
        if not (self.folder / "zeros.npy").exists():
            np.save(self.folder / "zeros.npy", np.zeros_like(expected))
        launch = {"module": "module.bc", "kernel": kernel, "groups": [1, 1, 1], "group_size": [len(expected), 1, 1],
                  "args": [*arguments, output]}
        (self.folder / f"{kernel}.json").write_text(json.dumps(launch))

    def judge(self, seeds: list[int], setting: Setting, flags: list[str]) -> list[Verdict]:
        """Each seed's kernel is `kSEED`. If the module does not compile, they all fail."""
        self.clang("--target=amdgcn-amd-amdhsa", f"-mcpu={setting.chip}", "-nogpulib", "-ffreestanding",
                   "-fvisibility=hidden", *setting.clang_level.split(), *flags, "-emit-llvm", "-c",
                   "-o", self.folder / "module.bc")
        log = self.comber_error("compile", f"-mcpu={setting.chip}", setting.comber_level, "--verify", "module.bc",
                                "-o", "module.hsaco")
        log = log or self.comber_error("run", "--quiet", "--fail-on-warning", "--code", "module.hsaco", ".")
        if not log:
            return [Verdict(seed, setting, None) for seed in seeds]
        failures = {int(seed): text for seed, text in reversed(re.findall(r"k(\d+)\.json\S* (error: .*)", log))}
        verdicts = [Verdict(seed, setting, failures.get(seed) if failures else log) for seed in seeds]
        kept = self.keep / str(seeds[0])
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(self.folder, kept)
        (kept / "failure.txt").write_text("".join(f"{verdict}\n" for verdict in verdicts if verdict.failure))
        return verdicts

    def comber_error(self, *words: str) -> str:
        """Empty if the command succeeds."""
        try:
            done = subprocess.run([str(self.comber), *words], cwd=self.folder, capture_output=True, text=True,
                                  timeout=TIME_LIMIT, check=False)
        except subprocess.TimeoutExpired:
            return f"comber {words[0]} ran out of time"
        return "" if done.returncode == 0 else (done.stderr + done.stdout).strip() or f"status {done.returncode}"
