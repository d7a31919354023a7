"""What `comber uniformity` says, and the emulator's confirmation of it."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT, run

from tools.fuzz.generate import FEATURES, generate
from tools.fuzz.host import inputs
from tools.fuzz.program import to_ir
from tools.fuzz.trial import Setting, Trial

SETTING = Setting("gfx942", 64, "mem2reg", ())
PLAIN = frozenset(FEATURES) - {"ifs", "loops", "escapes", "switches", "lockstep", "tangle", "lanes", "private",
                               "atomics"}
# llc cannot see through the copy, so it compares the lanes even where it too believes them equal.
PROBE = """{0}.all = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 {0})
{0}.first = call i32 @llvm.amdgcn.readfirstlane(i32 {0}.all)
{0}.differs = xor i32 {0}.all, {0}.first
atomicrmw or ptr addrspace(1) %differences, i32 {0}.differs syncscope("wavefront") monotonic"""


def verdicts(listing):
    """Whether each named value is divergent."""
    return {name: bool(mark) for mark, name in re.findall(r"^ *(DIVERGENT: )?(%[a-z][\w.]*) =", listing, re.M)}


def test_values_are_as_their_names_say(comber):
    path = ROOT / "tests/cases/behaviours/uniformity.ll"
    found = verdicts(comber("uniformity", "-mcpu=gfx942", path).stdout)
    names = re.findall(r"(%[du]\.\w+) =", path.read_text())
    assert len(names) > 15 and {name: found[name] for name in names} == {name: name[1] == "d" for name in names}


def with_probes(kernel, wanted):
    """Adds to each wanted i32 value a record of whether the active lanes differ."""
    lines, waiting = [], []
    for line in kernel.replace("i32 %n)", "i32 %n, ptr addrspace(1) %differences)", 1).splitlines():
        if " = phi " not in line:
            lines += waiting
            waiting = []
        lines.append(line)
        defined = re.match(r"\s*(%[\w.]+) = (?:phi|add|sub|mul|xor|and|or|load|call) i32[ ,]", line)
        if defined and defined[1] in wanted:
            waiting.append(PROBE.format(defined[1]))
    return "\n".join(lines)


@pytest.mark.parametrize("divergent", [False, True])
def test_uniform_values_are_equal_in_all_active_lanes(comber, comber_path, tmp_path, divergent):
    """llc compiles the probed kernels, so nothing rests on Comber's verdicts. Probing divergent values must fail."""
    programs = [generate(seed, SETTING.machine, PLAIN) for seed in range(3 if divergent else 16)]
    module = Trial(comber_path, tmp_path).write_module("".join(map(to_ir, programs)), SETTING)
    listings = comber("uniformity", "-mcpu=gfx942", module).stdout.split("kernel @")[1:]
    heading, *kernels = re.split(r"(?m)^(?=define )", module.read_text())
    probed = "\n".join(with_probes(kernel, {name for name, mark in verdicts(listing).items() if mark == divergent})
                       for kernel, listing in zip(kernels, listings, strict=True))
    assert probed.count(".differs =") > 5 * len(programs)
    run("llc-22", "-mcpu=gfx942", "-O1", "-amdgpu-atomic-optimizer-strategy=None", "-filetype=obj",
        "-o", tmp_path / "probed.o", input=heading + probed)
    run("ld.lld-22", "-shared", tmp_path / "probed.o", "-o", tmp_path / "probed.hsaco")

    np.save(module.parent / "zero.npy", np.zeros(1, np.uint32))
    for program in programs:
        data, output, scalar = inputs(program)
        np.save(module.parent / f"{program.name}.in.npy", data)
        np.save(module.parent / f"{program.name}.out.npy", output)
        arguments = [{"buffer": f"{program.name}.in.npy"}, {"buffer": f"{program.name}.out.npy"}, {"i32": scalar},
                     {"buffer": "zero.npy", "expect": "zero.npy"}]
        launch = {"module": module.name, "kernel": program.name, "groups": [program.groups, 1, 1],
                  "group_size": [program.group_size, 1, 1], "args": arguments}
        (module.parent / f"{program.name}.json").write_text(json.dumps(launch))
    done = comber("run", "--code", tmp_path / "probed.hsaco", module.parent, status=int(divergent))
    assert f"{0 if divergent else len(programs)} passed" in done.stdout
