"""Loads that write straight to LDS: each comment in cases/behaviours/lds_dma_*.ll holds."""

import re

import pytest
from conftest import ROOT, run

CASES = ROOT / "tests" / "cases" / "behaviours"
DIRECTIONS = ["top-down", "bottom-up", "bidirectional"]


def instructions(assembly, function):
    body = re.search(rf"^{function}:.*?\n(.*?)s_endpgm", assembly, re.S | re.M)[1]
    return re.findall(r"^\s+([a-z][^;\n]*[^;\s])", body, re.M)


def outline(assembly, function):
    """The transfers with their cache bits, the LDS reads, and the waits for vector memory."""
    found = []
    for line in instructions(assembly, function):
        if re.search(r"load_lds| lds\b", line):
            found.append(" ".join(["transfer", *re.findall(r"\b(?:sc0|sc1|nt)\b", line)]))
        found += re.findall(r"^ds_read|vmcnt\(\d+\)", line)
    return found


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("kernel", ["two_objects", "two_ranges"])
def test_a_read_waits_for_exactly_the_transfers_that_it_overlaps(comber, kernel, direction):
    assembly = comber.assembly(CASES / "lds_dma_waits.ll", f"--sched-direction={direction}")
    assert outline(assembly, kernel) == ["transfer", "transfer", "vmcnt(1)", "ds_read", "vmcnt(0)", "ds_read"]
    comber("run", "-mcpu=gfx942", f"--sched-direction={direction}", CASES / f"{kernel}.json")


def test_the_wait_that_llc_leaves_out_is_caught(comber, tmp_path, llvm_link):
    assembly = tmp_path / "llc.s"
    run("llc-22", "-mcpu=gfx942", CASES / "lds_dma_waits.ll", "-o", assembly)
    comber("run", "--code", llvm_link(assembly), CASES / "two_objects.json", status=1)
    comber("check", assembly, status=1)


@pytest.mark.parametrize("function", ["buffer_volatile", "global_volatile"])
def test_a_volatile_transfer_completes_before_the_next(comber, function):
    assembly = comber.assembly(CASES / "lds_dma_policy.ll")
    assert outline(assembly, function) == ["transfer sc0 sc1", "vmcnt(0)", "transfer"]


def test_a_nontemporal_transfer_streams_and_nothing_waits(comber):
    assert outline(comber.assembly(CASES / "lds_dma_policy.ll"), "buffer_nontemporal") == ["transfer nt", "transfer"]


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_the_add_fills_the_wait_state_after_m0(comber, direction):
    assembly = comber.assembly(CASES / "lds_dma_policy.ll", f"--sched-direction={direction}")
    lines = instructions(assembly, "buffer_volatile")
    after_m0 = lines[next(i for i, line in enumerate(lines) if re.match(r"s_\w+ m0", line)) + 1]
    assert after_m0.startswith("v_add")
    assert not any(line.startswith("s_nop") for line in lines)


def test_both_memory_operands_show_in_the_machine_ir(comber):
    text = comber("compile", "-mcpu=gfx942", "--stop-after=select", CASES / "lds_dma_waits.ll").stdout
    ranges = re.findall(r"load_lds_dword .*\{global load[^}]*\} \{lds store[^}]* range=(\d+):(\d+)", text)
    assert [int(end) - int(begin) for begin, end in ranges] == [256] * 4
