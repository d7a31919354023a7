"""A folder of src/ includes only the folders that CMakeLists.txt lets it use."""

import re

import pytest
from conftest import ROOT

SOURCES = ROOT / "src"
DECLARED = {name: uses.split() for name, uses in
            re.findall(r"^comber_component\((\w+)([^)]*)\)", (ROOT / "CMakeLists.txt").read_text(), re.M)}
FRONT_DOORS = {"cli", "api", "hip", "gpu", "rtc"}
# LLVM reads IR and supplies plain utilities. Its targets, code generator and assembler stay out.
LLVM_PARTS = {
    "abi": r"llvm/BinaryFormat/.*",
    "emit": r"llvm/(BinaryFormat/Dwarf.h|ADT/.*)",
    "hipcc": r"llvm/(Support/Regex.h|ADT/.*)",
    "import": r"llvm/(?!CodeGen|MC/|Target/|Transforms/|Passes/).*",
    "ir": r"llvm/ADT/.*",
    "object": r"llvm/(BinaryFormat|Demangle|Support|ADT)/.*",
    "program": r"llvm/ADT/.*",
}


def reachable(folder):
    return {folder}.union(*map(reachable, DECLARED[folder]))


def includes(folder):
    for path in sorted((SOURCES / folder).rglob("*")):
        if path.suffix in (".cpp", ".h", ".def", ".inc"):
            for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
                yield path.relative_to(ROOT), header


def test_every_folder_is_declared():
    assert {path.name for path in SOURCES.iterdir() if path.is_dir()} <= DECLARED.keys() | FRONT_DOORS


@pytest.mark.parametrize("folder", DECLARED)
def test_includes_follow_the_declared_uses(folder):
    forbidden = (DECLARED.keys() | FRONT_DOORS) - reachable(folder)
    assert [(path, header) for path, header in includes(folder) if header.split("/")[0] in forbidden] == []


@pytest.mark.parametrize("folder", [*DECLARED, *sorted(FRONT_DOORS)])
def test_llvm_stays_where_it_belongs(folder):
    allowed = LLVM_PARTS.get(folder, "")
    assert [(path, header) for path, header in includes(folder)
            if header.startswith("llvm") and not re.fullmatch(allowed, header)] == []


@pytest.mark.parametrize("judge", ["check", "emu"])
def test_the_judges_share_only_the_decoder_with_the_compiler(judge):
    assert reachable(judge) - {"abi"} == {judge, "check", "object", "isa", "program", "support"}


@pytest.mark.parametrize("stage", ["sched", "regalloc", "sync"])
def test_machine_stages_do_not_use_each_other(stage):
    assert reachable(stage) == {stage, "mir", "abi", "object", "isa", "program", "support"}
