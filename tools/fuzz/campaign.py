"""Runs a range of seeds, and keeps what fails."""
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .generate import generate
from .program import Program, to_ir
from .reduce import reduce
from .trial import Failure, Setting, Trial

BATCH = 50  # Seeds that share their settings, and one run of each tool.


@dataclass(frozen=True)
class Finding:
    program: Program
    setting: Setting
    failure: Failure

    def __str__(self) -> str:
        setting = self.setting
        return (f"seed {self.program.data_seed} ({' '.join([*setting.target, *setting.flags])}; {setting.pipeline}): "
                f"{self.failure.stage}: {self.failure.message}")


def search(trial: Trial, seeds: range, chips: list[str],
           without: frozenset[str] = frozenset()) -> Iterator[list[Finding]]:
    """The findings of each batch. A seed gives the same program and setting in any range."""
    for batch in range(seeds.start // BATCH, -(-seeds.stop // BATCH)):
        settings = Setting.choose(batch, chips)
        programs = [generate(seed, settings[0].machine, without | settings[0].missing_features)
                    for seed in range(max(seeds.start, batch * BATCH), min(seeds.stop, (batch + 1) * BATCH))]
        findings: list[Finding] = []
        texts = {program.name: to_ir(program) for program in programs}
        for setting in settings:
            ir = "".join(texts[program.name] for program in programs)
            failures = trial.run_module(programs, ir, setting) if programs else {}
            findings += [Finding(each, setting, failures[each.name]) for each in programs if each.name in failures]
            programs = [each for each in programs if each.name not in failures]
        yield findings


def shrink(trial: Trial, finding: Finding) -> Finding:
    """Drops the flags and the code that the failure does not need."""
    program, setting = finding.program, finding.setting

    def fails(candidate: Setting) -> bool:
        failure = trial.run([program], candidate, compile_only=finding.failure.stage == "compile").get(program.name)
        return failure is not None and failure.kind == finding.failure.kind

    for flag in setting.flags:
        if fails(simpler := replace(setting, flags=tuple(other for other in setting.flags if other != flag))):
            setting = simpler
    if setting.pipeline != "mem2reg" and fails(simpler := replace(setting, pipeline="mem2reg")):
        setting = simpler
    reduce(program, lambda: fails(setting))
    return Finding(program, setting, finding.failure)


def save(trial: Trial, finding: Finding, folder: Path) -> Path:
    """Writes the module, its launch file and the failure, as a case that `comber run` takes."""
    failure = trial.run([finding.program], finding.setting).get(finding.program.name, finding.failure)
    case = folder / finding.program.name
    shutil.rmtree(case, ignore_errors=True)
    shutil.copytree(trial.case, case)
    (case / "generated.txt").write_text(to_ir(finding.program))
    (case / "failure.txt").write_text(f"{replace(finding, failure=failure)}\n")
    return case
