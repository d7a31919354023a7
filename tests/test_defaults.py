"""What is asked for is obeyed or refused, and nothing outside the input changes the code."""

import ctypes
import re
import struct

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import import_package

STORE = "define amdgpu_kernel void @kernel(ptr addrspace(1) %p) {} {{\nstore i32 1, ptr addrspace(1) %p\nret void\n}}\n"
PLAIN = STORE.format("")
VERSION_4 = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}\n'


def function(body, parameters="", convention="amdgpu_kernel"):
    return f"define {convention} void @f({parameters}) {{\n{body}\nret void\n}}\n"


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--", "amdgcn", "r600--",
                                    "amdgcn-amd-amdhsb", "amdgcn-amd-amdhsa-novel"])
def test_kernels_for_other_runtimes_are_refused(comber, triple):
    assert f"'{triple}'" in comber.refusal(f'target triple = "{triple}"\n{PLAIN}')
    for command in ("compile", "as", "check") if triple.startswith(("r600", "amdgcn-amd-amdhs")) else ():
        assert triple in comber(command, "-mcpu=gfx942", f"-mtriple={triple}", comber.source(PLAIN), status=2).stderr


@pytest.mark.parametrize("triple, flags", [("amdgcn--amdhsa", []), ("amdgcn-unknown-amdhsa-opencl", []), ("", []),
                                           ("amdgcn--", ["-mtriple=amdgcn-amd-amdhsa"])])
def test_spellings_of_hsa(comber, triple, flags):
    assert comber.assembly(f'target triple = "{triple}"\n{PLAIN}', *flags) == comber.assembly(PLAIN)


@pytest.mark.parametrize("feature", ["+wavefrontsize46", "-unaligned-access-mode", "+precise-memory",
                                     "-packed-fp32-ops", "+dot99-insts", "-mai-insts", "+", "+xnack +cumode"])
def test_features_that_would_not_be_obeyed(comber, feature):
    assert f"'{feature}'" in comber("compile", "-mcpu=gfx942", f"-mattr={feature}", comber.source(PLAIN),
                                    status=2).stderr
    message = comber.refusal(STORE.format(f'"target-features"="+dpp,{feature}"'))
    assert f"'{feature}'" in message and "'kernel'" in message


@pytest.mark.parametrize("attribute, named", [
    ("denormal_fpenv(float: positivezero)", "positive"), ("no_such_attribute(7)", "error"),
    ('"denormal-fp-math"="preserve_sign"', "preserve_sign"), ('"amdgpu-ieee"="yes"', "yes"),
    ('"amdgpu-waves-per-ue"="2"', "amdgpu-waves-per-ue"), ('"amdgpu-cluster-dims"="2,1,1"', "cluster"),
    ('"amdgpu-32bit-address-high-bits"="0x1ffff8000"', "high-bits"), ('"denormal-fp-math-f16"="ieee"', "f16")])
def test_attributes_that_would_not_be_obeyed(comber, attribute, named):
    assert named in comber.refusal(STORE.format("#0") + f"attributes #0 = {{ nounwind {attribute} }}\n")


def test_a_foreign_attribute_gets_one_warning(comber):
    module = STORE.format('"novel"="1"') + STORE.format('"novel"').replace("@kernel", "@other")
    assert comber("compile", "-mcpu=gfx942", comber.source(module)).stderr.count('warning') == 1


def test_reserved_lds_is_kept(comber):
    assert ".amdhsa_group_segment_fixed_size 512" in comber.assembly(STORE.format('"amdgpu-lds-size"="512"'))


@pytest.mark.parametrize("flags", [["-O0", "-g"], ["-O3", "-cl-fast-relaxed-math", "-cl-denorms-are-zero"]])
def test_what_clang_writes_compiles_quietly(comber, tmp_path, chip, flags):
    run("clang-22", "-x", "cl", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", *flags, "-emit-llvm", "-c",
        "-o", tmp_path / "k.bc", "-", input="kernel void k(global float* p) { p[0] = p[1] / p[2]; }")
    assert comber("compile", "--reader=own", tmp_path / "k.bc").stderr == ""


@pytest.mark.parametrize("chip, register", [("gfx942", "s106"), ("gfx942", "s[100:103]"),
                                            ("gfx1100", "s106"), ("gfx1100", "v256"), ("gfx942", "a256")])
def test_a_register_that_the_chip_lacks(comber, chip, register):
    for convention in ("amdgpu_kernel", ""):
        module = function(f'call void asm sideeffect "", "~{{{register}}}"()', convention=convention)
        assert f"no register '{register}'" in comber.refusal(module, chip=chip)


@pytest.mark.parametrize("register", ["s101", "s102", "s105", "flat_scratch", "xnack_mask", "vcc"])
def test_the_last_registers_fit_the_descriptor(comber, llvm_link, register):
    llvm_link(comber.compile(function(f'call void asm sideeffect "", "~{{{register}}}"()'), name="out.s"))


@pytest.mark.parametrize("chip, policy, is_obeyed", [
    ("gfx908", 16, False), ("gfx942", 32, False), ("gfx942", 19, True), ("gfx1100", 16, False), ("gfx1100", 7, True),
    ("gfx1201", 32, False), ("gfx1201", 25, True), ("gfx942", 256, False), ("gfx942", 8, True), ("gfx1201", 7, False)])
@pytest.mark.parametrize("name", ["load", "load.format"])
def test_cache_bits(comber, chip, policy, is_obeyed, name):
    def module(bits):
        return function(f"%x = call float @llvm.amdgcn.raw.buffer.{name}.f32(<4 x i32> %d, i32 0, i32 0, i32 {bits})\n"
                        "store float %x, ptr addrspace(1) %p", "<4 x i32> %d, ptr addrspace(1) %p")

    def modifiers(assembly):
        return set(re.findall(r"\b(?:glc|slc|dlc|sc[01]|nt|th:\w+|scope:\w+)", re.search("buffer_load.*", assembly)[0]))

    if not is_obeyed:
        assert "cache policy" in comber.refusal(module(policy), chip=chip)
        return
    theirs = run("llc-22", f"-mcpu={chip}", comber.source(module(policy)), "-o", "-").stdout
    assert modifiers(comber.assembly(module(policy), chip=chip)) == modifiers(theirs)


@pytest.mark.parametrize("chip", ["gfx1201", "gfx1250"])
def test_every_cache_policy_of_an_atomic_assembles(comber, llvm_link, chip):
    body = "".join(
        f"%x{bits} = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 1, <4 x i32> %d, i32 0, i32 0, i32 {bits})\n"
        f"store volatile i32 %x{bits}, ptr addrspace(1) %p\n"
        for policy in range(32) for bits in (policy, policy | 1 << 31))
    assembly = comber.compile(function(body, "<4 x i32> %d, ptr addrspace(1) %p"), name="out.s", chip=chip)
    assert "th:TH_ATOMIC_NT_RETURN" in assembly.read_text()
    llvm_link(assembly, chip)


@pytest.mark.parametrize("call", ["icmp.i32.i32(i32 %i, i32 3, i32 34)", "fcmp.i32.f32(float %x, float 1.0, i32 4)"])
def test_a_mask_must_hold_the_wave(comber, call):
    module = function(f"%m = call i32 @llvm.amdgcn.{call}\nstore i32 %m, ptr addrspace(1) %p",
                      "i32 %i, float %x, ptr addrspace(1) %p")
    assert re.search("32 bits.*64 lanes", comber.refusal(module))
    comber.compile(module, chip="gfx1100")


@pytest.mark.parametrize("module", [
    function("%slot = alloca i32, i32 %n, addrspace(5)\nstore volatile i32 0, ptr addrspace(5) %slot", "i32 %n"),
    function("call void @deep()") + "define void @deep() {\ncall void @deep()\nret void\n}\n"])
def test_version_4_has_no_dynamic_stack(comber, module):
    assert "version 5" in comber.refusal(module + VERSION_4)
    assert ".amdhsa_uses_dynamic_stack 1" in comber.assembly(module + VERSION_4.replace("400", "500"))


def test_version_4_cannot_be_overridden(comber):
    assert "version 4" in comber.refusal(PLAIN + VERSION_4, "--amdhsa-code-object-version=5")


@pytest.mark.parametrize("flag", ["--skip-pass=waits", "--skip-pass=hazards", "--skip-pass=memory-model",
                                  "--skip-pass=uniformity", "--start-after=expand"])
def test_required_passes_cannot_be_left_out_of_code(comber, flag):
    assert "would be wrong without" in comber.refusal(PLAIN, flag)


def test_other_passes_can_be_left_out(comber):
    assert "s_waitcnt" not in comber("compile", "-mcpu=gfx942", "--skip-pass=waits", "--stop-after=hazards",
                                     comber.source(PLAIN)).stdout
    for name in ("simplify", "combine", "schedule", "shrink", "tidy-branches", "clauses"):
        comber("run", "--verify", "-mcpu=gfx942", f"--skip-pass={name}", ROOT / "examples/matmul/matmul.json")


@pytest.mark.parametrize("linkage", ["hidden", "weak", ""])
@pytest.mark.parametrize("route", ["o", "s"])
def test_another_compilers_caller_links(comber, tmp_path, linkage, route):
    callee = comber.compile(f"define {linkage} void @callee() {{\nret void\n}}\n@other = alias void (), ptr @callee\n",
                            name=f"callee.{route}")
    if route == "s":
        run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", callee,
            "-o", tmp_path / "callee.o")
    caller = function("call void @callee()\ncall void @other()") + "declare void @callee()\ndeclare void @other()\n"
    run("llc-22", "-mcpu=gfx942", "-filetype=obj", comber.source(caller), "-o", tmp_path / "caller.o")
    run("ld.lld-22", "-shared", "--no-undefined", "caller.o", "callee.o", "-o", "both", cwd=tmp_path)
    assert re.search(r" [tTW] callee\n.* T other\n", run("llvm-nm-22", tmp_path / "both").stdout, re.S)


FOLDED = """
define amdgpu_kernel void @k{}(ptr addrspace(1) %p, float %three) {{
  %a = fmul float 0x3800000000000000, 0x4630000000000000
  store float %a, ptr addrspace(1) %p
  %b = fdiv float 1.0, 3.0
  %q = getelementptr float, ptr addrspace(1) %p, i32 1
  store float %b, ptr addrspace(1) %q
  %c = fadd float %three, 0x3E88000000000000
  %r = getelementptr float, ptr addrspace(1) %p, i32 2
  store float %c, ptr addrspace(1) %r
  ret void
}}
"""


@pytest.mark.parametrize("bits", [0x8040, 0x6000, 0x4000], ids=["flush", "toward_zero", "upward"])
def test_the_callers_float_mode_changes_nothing(comber_path, bits):
    api, libm = import_package(comber_path), ctypes.CDLL("libm.so.6")
    module = "".join(FOLDED.format(index) for index in range(200))

    def environment():
        saved = ctypes.create_string_buffer(32)
        libm.fegetenv(saved)
        return saved.raw

    want = np.array([2.0 ** -27, 1 / 3, 3 + 1.5 * 2.0 ** -23], np.float32)
    usual, got = api.compile(module, "gfx942").output, np.zeros(3, np.float32)
    before = environment()
    changed = before[:28] + struct.pack("<I", struct.unpack("<I", before[28:])[0] | bits)  # x86-64 keeps MXCSR last.
    libm.fesetenv(changed)
    try:
        codes = [api.compile(module, "gfx942", threads=threads).output for threads in (1, 2)]
        api.run(usual, [got, np.float32(3)], groups=1, group_size=1, kernel="k0")
        after = environment()
    finally:
        libm.fesetenv(before)
    assert codes == [usual, usual] and got.tolist() == want.tolist()
    assert after[28:] == changed[28:]
