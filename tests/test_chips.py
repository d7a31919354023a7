"""Every chip against llc, and the guard against a chip that is only half described."""

import re
import shutil

import pytest
from conftest import ROOT, run

from tools.chips import chips

MATMUL = ROOT / "examples" / "matmul"
EMPTY = "define amdgpu_kernel void @k() {\n  ret void\n}\n"
USES_97_VGPRS = """define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="1,64" {
  call void asm sideeffect "", "~{v96}"()
  ret void
}
"""


@pytest.mark.parametrize("name", chips())
def test_each_chip_runs_a_kernel_and_is_described_as_llc_does(comber, tmp_path, name):
    comber("run", f"-mcpu={name}", "--verify", MATMUL / "matmul.json")
    ours = comber.compile(USES_97_VGPRS, chip=name, name="out.o")
    theirs = run("llc-22", f"-mcpu={name}", comber.source(USES_97_VGPRS), "-o", "-").stdout
    (tmp_path / "llc.s").write_text(theirs)
    run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={name}", "-filetype=obj", tmp_path / "llc.s",
        "-o", tmp_path / "llc.o")
    elf_flags = slice(48, 52)
    assert ours.read_bytes()[elf_flags] == (tmp_path / "llc.o").read_bytes()[elf_flags]
    facts = chips()[name]
    waves = facts.vgpr_file // (-(-97 // facts.vgpr_granule) * facts.vgpr_granule)
    assert f"; Occupancy: {waves}\n" in theirs


def test_a_chip_that_only_llc_knows_is_named_as_such(comber):
    listing = run("llc-22", "-mtriple=amdgcn", "-mcpu=help").stderr.partition("Available features")[0]
    others = set(re.findall(r"^  (\S+) +- Select", listing, re.M)) - set(chips()) - {"generic", "generic-hsa"}
    assert "gfx803" in others
    for name in others:
        message = comber("compile", f"-mcpu={name}", comber.source(EMPTY), status=2).stderr
        assert "is an AMD GPU that Comber does not support" in message and "did you mean" not in message, name


def test_generic_code_runs_on_members_only(comber):
    code = comber.compile(MATMUL / "matmul.ll", chip="gfx11-generic")
    comber("run", "-mcpu=gfx1151", "--code", code, MATMUL / "matmul.json")
    assert "not gfx1201" in comber("run", "-mcpu=gfx1201", "--code", code, MATMUL / "matmul.json", status=1).stderr


def test_a_generic_target_needs_version_6(comber):
    assert "needs code object version 6" in comber.refusal(EMPTY, "--amdhsa-code-object-version=5", chip="gfx9-generic")


def test_tgsplit_is_in_the_descriptor_and_has_no_lds(comber):
    assert ".amdhsa_tg_split 1" in comber.assembly(EMPTY, "-mattr=+tgsplit")
    assert ".amdhsa_tg_split 1" in comber.assembly(EMPTY.replace("()", '() "target-features"="+tgsplit"'))
    refusal = comber("compile", "-mcpu=gfx908", "-mattr=+tgsplit", comber.source(EMPTY), status=2).stderr
    assert "does not support '+tgsplit'" in refusal
    assert "uses LDS" in comber.refusal(MATMUL / "matmul.ll", "-mattr=+tgsplit")


NEW_RECORD = ('{"gfx1037", gfx1037, gfx1030, I::gfx1030, 10, 0x70, 32, 16, 2, 16, 106, 256, 0, 1024, 16, 64 * kib, '
              "8387584, {}},")


def build_with_new_chip(comber, source, joins_family, record):
    """Adds gfx1037 to a copy of the chip tables, and gives what the C++ compiler says of one source file."""
    copy = comber.folder / "src"
    shutil.copytree(ROOT / "src" / "isa", copy / "isa", dirs_exist_ok=True)
    header = (copy / "isa/chips.h").read_text().replace("  end,", "  gfx1037, end,")
    (copy / "isa/chips.h").write_text(header.replace("rdna2 = ", "rdna2 = gfx1037 | ") if joins_family else header)
    table = (copy / "isa/chips.cpp").read_text()
    (copy / "isa/chips.cpp").write_text(table.replace('  {"gfx900",', f'  {record}\n  {{"gfx900",'))
    path = copy / source if source.startswith("isa/") else ROOT / "src" / source
    return run("clang++-22", "-std=c++20", "-fsyntax-only", "-Wno-missing-field-initializers", f"-I{copy}",
               f"-I{ROOT / 'src'}", f"-I{comber.path.parent / 'generated'}", path, status=None)


@pytest.mark.parametrize("source, joins_family, record, complaint", [
    ("isa/chips.cpp", True, NEW_RECORD, None),
    ("isa/chips.cpp", True, "", "every chip needs a record"),
    ("isa/chips.cpp", True, NEW_RECORD.replace(", {}}", "}"), "missing field 'members'"),
    ("isa/chips.cpp", False, NEW_RECORD, "a_chip_is_missing_from_this_table"),
    ("mir/hazards/errata.cpp", False, NEW_RECORD, "a_chip_is_missing_from_this_table"),
    ("check/spacing_rules.cpp", False, NEW_RECORD, "a_chip_is_missing_from_this_table"),
], ids=["complete", "no record", "short record", "no features", "no errata", "no rules in the checker"])
def test_a_chip_with_a_fact_missing_does_not_compile(comber, source, joins_family, record, complaint):
    done = build_with_new_chip(comber, source, joins_family, record)
    assert done.returncode == (1 if complaint else 0) and (complaint or "") in done.stderr, done.stderr
