"""A short, seeded run of the differential fuzzer, and tests of the fuzzer itself."""

import pytest

from tools.fuzz.campaign import BATCH, Finding, save, search, shrink
from tools.fuzz.generate import generate
from tools.fuzz.program import to_ir
from tools.fuzz.trial import CHIPS, Setting, Trial

SETTING = Setting("gfx942", 64, "mem2reg", ())


@pytest.mark.parametrize("chip", CHIPS)
def test_kernels_match_the_host(comber_path, tmp_path, chip):
    first = BATCH * min(CHIPS.index(chip), 8)
    batches = search(Trial(comber_path, tmp_path), range(first, first + BATCH), [chip])
    assert [str(finding) for batch in batches for finding in batch] == []


def test_a_seed_always_gives_the_same_program():
    assert to_ir(generate(5, SETTING.machine)) == to_ir(generate(5, SETTING.machine))
    assert to_ir(generate(5, SETTING.machine)) != to_ir(generate(6, SETTING.machine)).replace("k6", "k5")


class Miscompiler(Trial):
    """Turns each integer multiplication into an addition."""

    def write_module(self, ir, setting):
        return super().write_module(ir.replace("= mul i32 %e", "= add i32 %e"), setting)


def test_wrong_code_is_found_reduced_and_kept(comber, comber_path, tmp_path):
    trial = Miscompiler(comber_path, tmp_path)
    programs = [generate(seed, SETTING.machine, frozenset({"calls", "pressure", "tangle"})) for seed in range(12)]
    failures = trial.run(programs, SETTING)
    assert 0 < len(failures) < len(programs)
    program = min((program for program in programs if program.name in failures), key=lambda each: len(to_ir(each)))
    size = len(to_ir(program))
    finding = shrink(trial, Finding(program, SETTING, failures[program.name]))
    assert "after pass 'import'" in finding.failure.message
    assert "= mul i32 %e" in to_ir(finding.program) and len(to_ir(finding.program)) < size / 2
    comber("run", "-mcpu=gfx942", save(trial, finding, tmp_path / "kept"), status=1)
