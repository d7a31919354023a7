"""The emulator's caches and races: litmus tests pass, their mutants fail, and reports name both sides."""

import json
import re

import numpy as np
import pytest
from assembly_kernel import AssemblyKernel
from conftest import run

from tools.litmus.trial import COMPILERS, Target, compile_test, needed_mutants, run_all

# One of each design of caches, and of each way to place a workgroup. `python3 -m tools.litmus` takes all.
TARGETS = [Target("gfx908"), Target("gfx942"), Target("gfx1030"), Target("gfx1100", "cumode"), Target("gfx1201"),
           Target("gfx1250"), Target("gfx90a", "tgsplit")]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_litmus_tests_pass(tmp_path, target, compiler):
    tests = target.tests()[TARGETS.index(target) % 2::2] if compiler == "llc" else target.tests()
    cases = [(test, compile_test(test, target, compiler)) for test in tests]
    for test, outcome in zip(tests, run_all(cases, target, tmp_path / "tests")):
        assert outcome.passed, outcome.messages
        # Where atomics have no bits, this is the code of a missing barrier.
        assert outcome.messages == "" or test.name.startswith("store_buffering_workgroup"), outcome.messages


@pytest.mark.parametrize("target", TARGETS, ids=str)
def test_each_needed_removal_fails(tmp_path, target):
    names = ["message_agent", "message_workgroup", "message_by_fences_agent", "last_to_finish_agent",
             "lock_by_exchange_agent", "store_buffering_agent"]
    cases = [(test, compile_test(test, target, "llc")) for test in target.tests() if test.name in names]
    changed = needed_mutants(cases, target)
    outcomes = run_all([(test, mutant.assembly) for test, mutant in changed], target, tmp_path / "mutants")
    assert sum(not outcome.breaks_register_rule for outcome in outcomes) >= 12
    assert [(test.name, mutant.removed, mutant.instruction)
            for (test, mutant), outcome in zip(changed, outcomes) if outcome.passed] == []


def run_module(comber, module, groups, lanes, chip="gfx942", status=0, size=1024, compiler=()):
    np.save(comber.folder / "zeros", np.zeros(size, np.uint8))
    launch = comber.folder / "launch.json"
    kernel = re.search(r"amdgpu_kernel void @(\w+)", module)[1]
    launch.write_text(json.dumps({"kernel": kernel, "groups": [groups, 1, 1], "group_size": [lanes, 1, 1],
                                  "args": [{"buffer": "zeros.npy"}]}))
    code = comber.folder / "llc.o"
    if compiler:
        run(*compiler, f"-mcpu={chip}", "-filetype=obj", comber.source(module), "-o", code)
    else:
        code = comber.compile(module, chip=chip)
    return comber("run", "--code", code, launch, status=status).stderr


def kernel(body):
    return f"""define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %group = call i32 @llvm.amdgcn.workgroup.id.x()
      %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
      {body}
      ret void
    }}"""


def test_stores_of_two_workgroups_race(comber, chip):
    message = run_module(comber, kernel("%v = add i32 %group, 1\n store i32 %v, ptr addrspace(1) %own"), 2, 32, chip)
    assert re.search(r"warning: global memory race: .* wave 0 of workgroup \(1, 0, 0\) of `k`: lane 0 writes "
                     r"offset 0 of argument 0 \(1024 bytes\), which lane 0 of wave 0 of workgroup \(0, 0, 0\) wrote "
                     r"in `\w+_store", message)


def test_plain_load_of_what_another_workgroup_wrote_is_stale(comber, chip):
    body = "%x = load i32, ptr addrspace(1) %own\n %y = add i32 %x, 1\n store i32 %y, ptr addrspace(1) %own"
    assert "lane 0 may read stale data" in run_module(comber, kernel(body), 2, 32, chip, status=1)


HARMLESS = {
    "same value": "store i32 7, ptr addrspace(1) %own",
    "neighbouring bytes": """%word = getelementptr i8, ptr addrspace(1) %own, i32 %group
                             store i8 7, ptr addrspace(1) %word""",
    "counter": '%x = atomicrmw add ptr addrspace(1) %p, i32 %id syncscope("agent") monotonic',
    "loop of compare-and-swap": '%x = atomicrmw nand ptr addrspace(1) %own, i32 %group syncscope("agent") monotonic',
    "the same at one address": '%x = atomicrmw nand ptr addrspace(1) %p, i32 %group syncscope("agent") monotonic',
    "half": '%x = atomicrmw fadd ptr addrspace(1) %own, half 1.0 syncscope("agent") monotonic, align 2',
}


@pytest.mark.parametrize("compiler", [(), ("llc-22",)])
@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_sharing_is_silent(comber, name, compiler):
    for chip in ("gfx942", "gfx1100"):
        assert run_module(comber, kernel(HARMLESS[name]), 4, 128, chip, compiler=compiler) == ""


def test_misaligned_access_across_pages_of_the_shadow(comber):
    body = """%at = getelementptr i8, ptr addrspace(1) %own, i32 898
              store i32 7, ptr addrspace(1) %at, align 2"""
    assert run_module(comber, kernel(body), 1, 64, size=8192) == ""


def test_records_are_dropped_when_they_grow_large(comber):
    """Each round adds some 130 nodes to the history, so it is cleared once, among barriers and unfinished atomics."""
    module = kernel("""br label %loop
      loop:
        %round = phi i32 [0, %0], [%next, %loop]
        %turned = mul i32 %id, %round
        %index = urem i32 %turned, 251
        %at = getelementptr i32, ptr addrspace(1) %p, i32 %index
        %x = atomicrmw add ptr addrspace(1) %at, i32 1 syncscope("agent") monotonic
        call void @llvm.amdgcn.s.barrier()
        %next = add i32 %round, 1
        %more = icmp ult i32 %next, 100000
        br i1 %more, label %loop, label %end
      end:""")
    assert run_module(comber, module, 1, 128) == ""


SCALAR = "global_store_dword v1, v0, s[6:7] offset:4; v_mov_b32 v14, 9; global_store_dword v1, v14, s[6:7]; WAIT; {}"


@pytest.mark.parametrize("load, is_stale", [
    ("s_load_dword s8, s[6:7], 0; WAIT; v_mov_b32 v10, s8", True),
    ("s_dcache_inv; s_load_dword s8, s[6:7], 0; WAIT; v_mov_b32 v10, s8", False),
    ("s_load_dword s8, s[6:7], 0 glc; WAIT; v_mov_b32 v10, s8", False),
    ("s_load_dwordx2 s[8:9], s[6:7], 12; WAIT; v_mov_b32 v10, s9", True),
    ("s_load_dwordx2 s[8:9], s[6:7], 12; WAIT; v_mov_b32 v10, s8", False),
])
def test_scalar_cache_does_not_see_stores(comber, load, is_stale):
    done = AssemblyKernel(comber, SCALAR.format(load)).run(status=int(is_stale))
    assert "scalar cache was not invalidated" in done.stderr if is_stale else done.stderr == ""


SOURCE = """#define KERNEL __attribute__((global))
namespace demo {
__attribute__((shared)) int shared[128];
template <typename T> KERNEL void swap(T* out) {
  int id = __builtin_amdgcn_workitem_id_x();
  shared[id] = id;
  out[id] = shared[127 - id];
}
template KERNEL void swap<int>(int*);
}
"""


@pytest.mark.parametrize("dwarf, compiler", [(5, ()), (4, ("llc-22",)), (5, ("llc-22",))])
def test_report_names_the_source(comber, dwarf, compiler):
    source = comber.folder / "swap.hip"
    source.write_text(SOURCE)
    module = run("clang-22", "-xhip", "--cuda-device-only", "--offload-arch=gfx942", "-nogpuinc", "-nogpulib", "-O1",
                 "-gline-tables-only", f"-gdwarf-{dwarf}", "-S", "-emit-llvm", source.name, "-o", "-",
                 cwd=comber.folder).stdout
    message = run_module(comber, module, 1, 128, compiler=compiler)
    assert re.search(r"swap.hip:6:\d+\) in wave 1 .* of `void demo::swap<int>\(int\*\)`: lane 0 writes LDS "
                     r"address 256, which lane 63 of wave 0 .* read in .*swap.hip:7:\d+\)", message), message


@pytest.mark.parametrize("compiler", [(), ("llc-22",)])
@pytest.mark.parametrize("type_, value, status", [("i16", 1, 0), ("i32", 0x10000, 1)])
def test_widened_atomic_at_the_end_is_in_bounds(comber, compiler, type_, value, status):
    body = f"""%last = getelementptr i16, ptr addrspace(1) %p, i32 100
               %x = atomicrmw add ptr addrspace(1) %last, {type_} {value} syncscope("agent") monotonic"""
    message = run_module(comber, kernel(body), 1, 1, "gfx1100", status, size=202, compiler=compiler)
    assert ("out of bounds" in message) == bool(status)
