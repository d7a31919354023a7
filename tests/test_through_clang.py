"""Seeded slices of the random C programs, and a test that their judge notices wrong code."""

import pytest

from tools.fuzz.trial import CHIPS
from tools.through_clang import csmith, guarded
from tools.through_clang.toolchain import Workshop


def failures(search, workshop, first, count):
    verdicts = list(search(workshop, first, count, CHIPS))
    assert len(verdicts) == count
    return [str(verdict) for verdict in verdicts if verdict.failure]


@pytest.mark.parametrize("batch", range(len(CHIPS)))
def test_guarded_kernels_match_the_host(comber_path, tmp_path, batch):
    workshop = Workshop(comber_path, tmp_path, tmp_path / "kept")
    assert failures(guarded.search, workshop, batch * guarded.BATCH, guarded.BATCH) == []


def test_csmith_programs_match_the_host(comber_path, tmp_path):
    assert failures(csmith.search, Workshop(comber_path, tmp_path, tmp_path / "kept"), 0, 14) == []


class Miscompiler(Workshop):
    """The GPU's copy of the program gets another hash function."""

    def judge(self, seeds, setting, flags):
        heading, _, rest = self.source.read_text().partition('.h"\n')
        other_hash = "#undef MIX\n#define MIX(v) (h += v)\n#define transparent_crc(...)\n"
        self.source.write_text(f'{heading}.h"\n{other_hash}{rest}')
        return super().judge(seeds, setting, flags)


@pytest.mark.parametrize("search", [guarded.search, csmith.search])
def test_wrong_code_is_found_and_kept(comber, comber_path, tmp_path, search):
    found = failures(search, Miscompiler(comber_path, tmp_path, tmp_path / "kept"), 0, 2)
    assert found and all("elements differ" in failure for failure in found)
    comber("run", "-mcpu=gfx908", tmp_path / "kept" / "0", status=1)
