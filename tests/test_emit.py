"""The three kinds of output agree with each other and with LLVM's tools."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT, run

from bench.judges import contents

MATMUL = ROOT / "examples/matmul/matmul.ll"
# Calls, a table of pointers, variables of every kind, and preloaded arguments.
LINKED = """
@counter = addrspace(1) global i32 5
@zeros = protected addrspace(1) global [64 x i32] zeroinitializer
@primes = internal addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@table = internal addrspace(4) constant [2 x ptr] [ptr @twice, ptr @v0]

define internal i32 @twice(i32 %x) noinline {
  %y = shl i32 %x, 1
  ret i32 %y
}
define i32 @v0(i32 %x) noinline {
  %y = sub i32 0, %x
  ret i32 %y
}
define amdgpu_kernel void @linked(ptr addrspace(1) inreg %out, i32 inreg %extra) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = and i32 %lane, 1
  %slot = getelementptr ptr, ptr addrspace(4) @table, i32 %odd
  %function = load ptr, ptr addrspace(4) %slot
  %prime.p = getelementptr i32, ptr addrspace(4) @primes, i32 %lane
  %prime = load i32, ptr addrspace(4) %prime.p
  %zero.p = getelementptr i32, ptr addrspace(1) @zeros, i32 %lane
  %zero = load i32, ptr addrspace(1) %zero.p
  %count = load i32, ptr addrspace(1) @counter
  %a = call i32 %function(i32 %prime)
  %b = call i32 @v0(i32 %count)
  %c = add i32 %a, %b
  %d = add i32 %c, %zero
  %e = add i32 %d, %extra
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %e, ptr addrspace(1) %place
  ret void
}
"""
LOCATED = """
define amdgpu_kernel void @located(ptr addrspace(1) %out) !dbg !3 {
  %x = load volatile i32, ptr addrspace(1) %out, !dbg !5
  store volatile i32 %x, ptr addrspace(1) %out, !dbg !6
  ret void, !dbg !7
}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a \\22b\\22.py", directory: "/src")
!3 = distinct !DISubprogram(name: "located", scope: !2, file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 10, column: 4, scope: !3)
!6 = !DILocation(line: 500, column: 8, scope: !3)
!7 = !DILocation(line: 12, column: 1, scope: !3)
"""


def check_launch(comber, code, kernel, expected, *arguments):
    """Runs one lane per expected value, on a buffer of zeros and then the other arguments."""
    np.save(comber.folder / "out.npy", np.zeros(len(expected), np.int32))
    np.save(comber.folder / "expected.npy", np.array(expected, np.int32))
    launch = {"module": "module.ll", "kernel": kernel, "groups": [1, 1, 1], "group_size": [len(expected), 1, 1],
              "args": [{"buffer": "out.npy", "expect": "expected.npy"}, *arguments]}
    (comber.folder / "launch.json").write_text(json.dumps(launch))
    comber("run", "--code", code, comber.folder / "launch.json")


def lld(path):
    run("ld.lld-22", "-shared", path, "-o", path.with_suffix(".lld"))
    return path.with_suffix(".lld")


def metadata(path):
    return contents(path)[1]


def exported(path):
    """Each dynamic symbol's name, type, binding and visibility."""
    rows = [line.split() for line in run("llvm-readelf-22", "--dyn-syms", path).stdout.splitlines()]
    return sorted((row[7], *row[3:6]) for row in rows if len(row) == 8 and row[0] != "Num:")


def test_every_route_gives_the_same_program(comber, llvm_link, chip):
    ours = comber.compile(LINKED, chip=chip)
    through_lld = lld(comber.compile(LINKED, chip=chip, name="out.o"))
    through_mc = llvm_link(comber.compile(LINKED, chip=chip, name="out.s"), chip)
    assert contents(ours) == contents(through_lld) == contents(through_mc)
    assert exported(ours) == exported(through_lld) == exported(through_mc)
    for code in (ours, through_lld, through_mc):
        check_launch(comber, code, "linked", [99, 92, 105, 88], {"i32": 100})


def test_both_hash_tables_find_every_symbol(comber):
    module = "".join(f"define amdgpu_kernel void @kernel{n}() {{\n  ret void\n}}\n" for n in range(40))
    done = run("llvm-readelf-22", "--hash-symbols", comber.compile(module))
    assert done.stderr == ""
    for table in done.stdout.split("Symbol table of")[1:]:
        assert len(set(re.findall(r"kernel\d+\S*", table))) == 80
    assert done.stdout.count("Symbol table of") == 2


@pytest.mark.parametrize("version", [5, 6])
def test_metadata_equals_llcs_but_for_resources(comber, tmp_path, chip, version):
    def without_resources(path):
        return re.sub(r".*(gpr_count|gpr_spill_count):.*\n", "", metadata(path))

    source = comber.source(re.sub(r'(?<=amdhsa_code_object_version", i32 )\d+', f"{version}00", MATMUL.read_text()))
    run("llc-22", f"-mcpu={chip}", "-filetype=obj", source, "-o", tmp_path / "llc.o")
    ours = comber.compile(source, chip=chip, name="out.o")
    assert without_resources(ours) == without_resources(tmp_path / "llc.o")
    assert ours.read_bytes()[:20] == (tmp_path / "llc.o").read_bytes()[:20]


@pytest.mark.parametrize("target", ["gfx942", "gfx942:xnack+", "gfx90a:sramecc-:xnack-", "gfx1101"])
def test_the_target_id_reaches_the_flags(comber, llvm_link, target):
    chip, *settings = target.split(":")
    features = ",".join(setting[-1] + setting[:-1] for setting in settings)
    theirs = llvm_link(comber.compile(MATMUL, chip=target, name="out.s"), chip, f"-mattr={features}")
    assert comber.compile(MATMUL, chip=target).read_bytes()[48:52] == theirs.read_bytes()[48:52]


def test_the_output_is_the_same_on_any_number_of_threads(comber):
    module = ROOT / "tests/cases/faults/calls.ll"
    assert len({comber.compile(module, f"-j{threads}").read_bytes() for threads in (1, 2, 3, 8, 0, 1)}) == 1


def test_the_first_error_is_reported_on_any_number_of_threads(comber):
    module = "".join(f'define amdgpu_kernel void @k{n}() {{\n  call void asm sideeffect "v_frobnicate", ""()\n'
                     "  ret void\n}\n" for n in range(20))
    assert all("function 'k0'" in comber.refusal(module, f"-j{threads}") for threads in (1, 4, 8))


def test_old_firmware_gets_a_prologue_that_loads_the_arguments(comber):
    prologue = comber.assembly(LINKED).partition("\nlinked:")[2].partition(".p2align\t8")[0]
    assert re.fullmatch(r"(\s*s_load_dword\w* .*)+\s*s_waitcnt lgkmcnt\(0\)\s*s_branch \S+\s*", prologue)


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_branches_far_beyond_their_range_hop_between_islands(comber, llvm_link, target):
    steps = 50000
    body = "".join(f"  %x{n + 1} = xor i32 %s{n}, {0x10000 + n}\n  %s{n + 1} = add i32 %x{n + 1}, %lane\n"
                   for n in range(steps))
    module = f"""
define amdgpu_kernel void @far(ptr addrspace(1) %out) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %skip = icmp eq i32 %lane, 0
  br i1 %skip, label %exit, label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %s0 = phi i32 [%lane, %entry], [%s{steps}, %loop]
{body}  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %lane
  br i1 %again, label %loop, label %exit
exit:
  %result = phi i32 [-1, %entry], [%s{steps}, %loop]
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %place
  ret void
}}"""

    def expected(lane):
        value = lane
        for n in list(range(steps)) * lane:
            value = (value ^ (0x10000 + n)) + lane
        return value if lane else -1

    code = comber.compile(module, chip=target)
    assert code.stat().st_size > 3 * 128 * 1024
    check_launch(comber, code, "far", [expected(lane) for lane in range(3)])
    check_launch(comber, code, "far", [-1])
    check_launch(comber, llvm_link(comber.compile(module, chip=target, name="out.s"), target), "far", [-1, expected(1)])


def test_line_tables_name_each_instructions_source(comber, llvm_link):
    assembly = comber.compile(LOCATED, name="out.s")
    comber("as", assembly, "-o", comber.folder / "as.hsaco")
    routes = [comber.compile(LOCATED), lld(comber.compile(LOCATED, name="out.o")), llvm_link(assembly),
              comber.folder / "as.hsaco"]
    for code in routes:
        run("llvm-dwarfdump-22", "--verify", code)
        listing = run("llvm-objdump-22", "-dl", code).stdout
        for line, instruction in ((10, "global_load"), (500, "global_store"), (12, "s_endpgm")):
            assert re.findall(r'; /src/a "b"\.py:(\d+)', listing[:listing.index(instruction)])[-1] == str(line)


def test_line_tables_never_change_the_code(comber):
    bare = comber.compile(LOCATED, "--no-line-tables", name="bare.hsaco")
    assert b".debug_line" not in bare.read_bytes()
    assert contents(comber.compile(LOCATED)) == contents(bare)


@pytest.mark.parametrize("name", ["true", "123", "a b", "x;y", "x//y", "it's", 'q"q', "é", "a: #b", "s0"])
def test_a_kernels_name_stays_text(comber, llvm_link, name):
    escaped = "".join(f"\\{byte:02x}" for byte in name.encode())
    module = f'define amdgpu_kernel void @"{escaped}"(ptr addrspace(1) %p) {{\n' \
             "  store i32 7, ptr addrspace(1) %p\n  ret void\n}"
    ours, assembly = comber.compile(module), comber.compile(module, name="out.s")
    comber("as", assembly, "-o", comber.folder / "as.hsaco")
    # llvm-mc 22 does not undo the escape of a quote after `.amdhsa_kernel`.
    for code in [ours, comber.folder / "as.hsaco"] + ([] if '"' in name else [llvm_link(assembly)]):
        assert metadata(code) == metadata(ours)
        check_launch(comber, code, name, [7])


def test_module_level_assembly_is_assembled(comber):
    module = 'module asm ".data"\nmodule asm ".globl answer"\nmodule asm "answer: .long 42"\n' + """
@answer = external addrspace(1) global i32
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %x = load i32, ptr addrspace(1) @answer
  store i32 %x, ptr addrspace(1) %out
  ret void
}"""
    check_launch(comber, comber.compile(module), "k", [42])


def test_statistics_agree_with_the_code_object(comber, tmp_path):
    done = comber("compile", "-mcpu=gfx942", "--stats=json", MATMUL, "-o", tmp_path / "out.hsaco")
    (kernel,) = json.loads(done.stdout)["kernels"]
    listing, notes = contents(tmp_path / "out.hsaco")[:2]
    assert (kernel["name"], kernel["lds_bytes"], kernel["waves"]) == ("matmul", 2048, 8)
    assert (kernel["instructions"], kernel["waits"]) == (listing.count("\n"), listing.count("s_waitcnt"))
    assert f"; NumVgprs: {kernel['vgprs']}\n" in comber.assembly(MATMUL)
    assert re.search(rf"sgpr_count: +{kernel['sgprs']}\n.*vgpr_count: +{kernel['vgprs']}\n", notes, re.S)
