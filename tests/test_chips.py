"""Every chip against llc, and the guard against a chip that is only half described."""

import json
import re
import shutil

import pytest
from conftest import ROOT, run

from tools.chips import chips

MATMUL = ROOT / "examples" / "matmul"
EMPTY = "define amdgpu_kernel void @k() {\n  ret void\n}\n"
USES_DYNAMIC_LDS = """@lds = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k() {
  store volatile i32 0, ptr addrspace(3) @lds
  ret void
}
"""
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
    for name in [*others, "gfx940", "gfx1170"]:
        message = comber("compile", f"-mcpu={name}", comber.source(EMPTY), status=2).stderr
        assert "is an AMD GPU that Comber does not support" in message and "did you mean" not in message, name


@pytest.mark.parametrize("name", ["generic", "native"])
def test_a_name_that_is_no_chip_gets_no_spelling_hint(comber, name):
    assert "names no chip" in comber("compile", f"-mcpu={name}", comber.source(EMPTY), status=2).stderr


def test_the_checker_goes_on_after_code_for_another_chip(comber, tmp_path):
    run("llc-22", "-mcpu=gfx803", "-filetype=obj", comber.source(EMPTY), "-o", tmp_path / "old.o")
    code = comber.compile(EMPTY, chip="gfx11-generic")
    done = comber("check", tmp_path / "old.o", code, status=1)
    assert "old.o: error: the code object is for a chip" in done.stderr and "out.hsaco: 0 findings" in done.stdout
    comber("check", "-mcpu=gfx1151", code)
    assert "is for gfx11-generic, but -mcpu is gfx900" in comber("check", "-mcpu=gfx900", code, status=1).stderr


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
    assert "uses LDS" in comber.refusal(EMPTY.replace("()", "(ptr addrspace(3) %lds)"), "-mattr=+tgsplit")
    assert "uses LDS" in comber.refusal(USES_DYNAMIC_LDS, "-mattr=+tgsplit")


def test_a_split_workgroup_cannot_be_launched_with_lds(comber, tmp_path):
    launch = {"module": comber.source(EMPTY).name, "kernel": "k", "groups": [1, 1, 1], "group_size": [64, 1, 1],
              "dynamic_lds": 4, "args": []}
    (tmp_path / "k.json").write_text(json.dumps(launch))
    comber("run", "-mcpu=gfx942", tmp_path / "k.json")
    assert "needs LDS" in comber("run", "-mcpu=gfx942", "-mattr=+tgsplit", tmp_path / "k.json", status=1).stderr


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
