"""Every access, address space, scope and ordering against llc: the same cache bits, cache operations and waits."""

import re
import sys

import pytest
from conftest import CHIPS, ROOT, run

GENERATOR = ROOT / "tests" / "cases" / "behaviours" / "memory_model.py"
WITH_GDS = ["gfx908", "gfx1030", "gfx1100"]
CONFIGURATIONS = [(chip, "") for chip in CHIPS] + [(chip, "+cumode") for chip in ("gfx1030", "gfx1100", "gfx1201")]
CONFIGURATIONS += [("gfx11-generic", ""), ("gfx90a", "+tgsplit"), ("gfx942", "+tgsplit")]

POLICY = re.compile(r"\b(glc|slc|dlc|scc|sc0|sc1|nt|gds|th:\w+|scope:\w+)\b")
ACCESS = re.compile(r"(?:flat|global|buffer|scratch)_(load|store|atomic)|(ds)_")
CACHE = re.compile(r"buffer_(wb|inv|gl)|global_(wb|inv)")
COUNTERS = {"vmcnt": "load", "loadcnt": "load", "vscnt": "store", "storecnt": "store", "lgkmcnt": "lds", "dscnt": "lds"}


def waited_counters(line):
    """Each counter that the line waits for, with its count."""
    if line.startswith("s_waitcnt "):
        pairs = re.findall(r"(\w+)\((\d+)\)", line)
    else:
        pairs = [(name, line.split()[-1]) for name in line.split()[0].split("_")]
    return [(COUNTERS[name], int(count, 0)) for name, count in pairs if name in COUNTERS]


def events(body, has_store_counter):
    """The memory instructions of a kernel, each with its policy and the earlier accesses still in flight."""
    found = []
    in_flight = {"load": [], "store": [], "lds": []}
    for line in re.findall(r"^\s+([a-z][^;\n]*[^;\s])", body, re.M):
        if line.startswith("s_wait"):
            for counter, count in waited_counters(line):
                in_flight[counter] = in_flight[counter][-count:] if count else []
        access = ACCESS.match(line)
        if not access and not CACHE.match(line):
            continue
        kind = (access[1] or access[2]) if access else line.split()[0]
        found.append((kind, sorted(POLICY.findall(line)), {index for list_ in in_flight.values() for index in list_}))
        if access:
            counter = "lds" if kind == "ds" else "store" if kind == "store" and has_store_counter else "load"
            in_flight[counter].append(len(found) - 1)
    return found


def kernels(assembly, chip):
    bodies = re.findall(r"^(\w+):.*?\n(.*?)s_endpgm", assembly, re.S | re.M)
    return {name: events(body, not chip.startswith("gfx9")) for name, body in bodies}


@pytest.mark.parametrize("chip, attributes", CONFIGURATIONS)
def test_equals_llc(comber, chip, attributes):
    module = run(sys.executable, GENERATOR).stdout
    # Keeps the two plain stores from being merged.
    module = module.replace("%out, i32 1\n", "%out, i32 64\n")
    if attributes == "+tgsplit":  # A split workgroup has no LDS.
        module = re.sub(r"^define [^\n]*addrspace\(3\).*?^}\n", "", module, flags=re.M | re.S)
    ours = kernels(comber.assembly(module, f"-mattr={attributes}", chip=chip), chip)
    assert len(ours) == module.count("define ")
    theirs = run("llc-22", "-O1", f"-mcpu={chip}", f"-mattr={attributes}", comber.source(module), "-o", "-").stdout
    for name, expected in kernels(theirs, chip).items():
        if re.match(r"local_\w*(monotonic|unordered|one_as|singlethread|wavefront)", name):
            # Nothing orders such an access with the global stores, so either scheduler may move it.
            assert sorted(event[:2] for event in ours[name]) == sorted(event[:2] for event in expected), name
            continue
        assert [event[:2] for event in ours[name]] == [event[:2] for event in expected], name
        # The last store waits for its data.
        for mine, llcs in zip(ours[name][:-1], expected[:-1]):
            # The errata of gfx1250 and of system stores need waits that llc 22 lacks.
            assert mine[2] <= llcs[2] if chip.startswith("gfx12") else mine[2] == llcs[2], name


@pytest.mark.parametrize("chip", WITH_GDS)
def test_gds_orders_other_memory_as_an_agent_does(comber, chip):
    """llc fails on most of these, so the judge is the same access to global memory, which the test above checks."""
    found = kernels(comber.assembly(run(sys.executable, GENERATOR, "--region").stdout, chip=chip), chip)
    in_gds = [name for name in found if name.startswith("region_") and "fence" not in name]
    assert len(in_gds) == 180
    for name in in_gds:
        assert sum(kind == "ds" and policy == ["gds"] for kind, policy, _ in found[name]) == 1, name
        twin = [] if "one_as" in name else found[name.replace("region", "global").replace("system", "agent")]
        assert [e[0] for e in found[name] if CACHE.match(e[0])] == [e[0] for e in twin if CACHE.match(e[0])], name


@pytest.mark.parametrize("kind", ["volatile", "nontemporal", "volatile nontemporal"])
def test_volatile_and_nontemporal_equal_llc(comber, chip, kind):
    volatile = "volatile" if "volatile" in kind else ""
    hint = ", !nontemporal !{i32 1}" if "nontemporal" in kind else ""
    module = f"""
        define amdgpu_kernel void @copy(ptr addrspace(1) %p, ptr addrspace(1) %q) {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %from = getelementptr i32, ptr addrspace(1) %p, i32 %lane
          %v = load {volatile} i32, ptr addrspace(1) %from{hint}
          store {volatile} i32 %v, ptr addrspace(1) %q{hint}
          store i32 0, ptr addrspace(1) %p
          ret void
        }}"""
    ours = kernels(comber.assembly(module, chip=chip), chip)
    assert ours == kernels(run("llc-22", f"-mcpu={chip}", comber.source(module), "-o", "-").stdout, chip)
    assert len(ours["copy"]) == 3
