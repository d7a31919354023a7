"""Ordinary mistakes. A refusal exits 1, keeps an existing output, and names the file, the function and the cause."""

import os
import random
import re
import resource

import pytest
from conftest import ROOT, run

CASES = ROOT / "tests/cases/bad_input"
IN_KERNEL = "in function 'kernel'"
# The patterns that each message must hold.
REFUSALS = {
    "missing_intrinsic.ll": [IN_KERNEL, "llvm.amdgcn.permlane64", "gfx1100"],
    "missing_mfma.ll": [IN_KERNEL, "llvm.amdgcn.mfma.f32.16x16x32.f16", "gfx950"],
    "wide_lds_dma.ll": [IN_KERNEL, "llvm.amdgcn.global.load.lds", "gfx950"],
    "gfx950_intrinsic_on_gfx1201.ll": ["in function 'quantize_fp8'", "llvm.amdgcn.cvt", "gfx950"],
    "misspelt_intrinsic.ll": ["llvm.amdgcn.workitem.idx"],
    "undefined_function.ll": [IN_KERNEL, "not_linked"],
    "missing_libcall.ll": [IN_KERNEL, "llvm.sin.f64", "device librar"],
    "wave32.ll": ["32", "gfx942"],
    "wave_both.ll": ["32", "64"],
    "ballot32.ll": [IN_KERNEL, "ballot", "32", "64"],
    "other_cpu.ll": ["gfx1100", "gfx942"],
    "x86.ll": ["x86_64", "amdgcn"],
    "nvptx.ll": ["nvptx", "amdgcn"],
    "too_much_lds.ll": [IN_KERNEL, "81920", "65536"],
    "too_much_stack.ll": [IN_KERNEL, r"41943\d\d", "limit|at most"],
    "too_few_vgprs.ll": [IN_KERNEL, r"\b9[6-9]\b", r"\b(64|32)\b"],
    "tiny_vgpr_limit.ll": [IN_KERNEL, r"\d+.*\d+"],
    "impossible_limits.ll": [IN_KERNEL, r"4096.*1024|99.*\b8\b"],
    "asm_constraint.ll": [IN_KERNEL, r"v_mov_b32 \$0, \$1"],
    "asm_mnemonic.ll": [IN_KERNEL, "v_frobnicate_b32"],
    "asm_divergent_sgpr.ll": [IN_KERNEL, r"s_mov_b32 \$0, \$1"],
    "syntax_error.ll": [r"^:\d+:\d+: error: ", "%m"],
    "truncated.bc": ["(?i)bitcode|truncated|end of|cut short"],
    "generic_alloca.ll": ["alloca", "addr"],
    "initialised_lds.ll": ["tile", "initial"],
}


@pytest.mark.parametrize("extension", ["s", "o", "hsaco"])
@pytest.mark.parametrize("name", REFUSALS)
def test_refused(comber, tmp_path, name, extension):
    output = tmp_path / f"out.{extension}"
    output.write_text("earlier")
    chip = "gfx1201" if "gfx1201" in name else "gfx942"
    message = comber("compile", f"-mcpu={chip}", "--whole-program", CASES / name, "-o", output, status=1).stderr
    assert message.startswith(str(CASES / name)) and "error: " in message and "internal error" not in message
    for pattern in REFUSALS[name]:
        assert re.search(pattern, message.removeprefix(str(CASES / name))), message
    assert output.read_text() == "earlier" and os.listdir(tmp_path) == [output.name]


def test_every_case_has_an_outcome():
    accepted = {"good.ll", "crlf.ll", "bom.ll", "empty.ll", "asm_missing_wait.ll"}
    assert set(os.listdir(CASES)) == accepted | REFUSALS.keys()


@pytest.mark.parametrize("name", ["crlf.ll", "bom.ll"])
def test_encodings_of_text_give_the_same_code_object(comber, name):
    assert comber.compile(CASES / name).read_bytes() == comber.compile(CASES / "good.ll", name="good.co").read_bytes()


def test_an_empty_module_warns(comber, tmp_path):
    done = comber("compile", "-mcpu=gfx942", CASES / "empty.ll", "-o", tmp_path / "out.hsaco")
    assert re.search("empty.ll: warning: .*no kernel", done.stderr)
    assert (tmp_path / "out.hsaco").read_bytes().startswith(b"\x7fELF")


def test_the_wait_that_inline_assembly_leaves_out_is_added(comber):
    assembly = comber.assembly(CASES / "asm_missing_wait.ll")
    assert re.search(r"global_load_dword.*s_waitcnt vmcnt\(0\).*global_store_dword", assembly, re.S)


def test_an_unknown_chip_suggests_the_nearest(comber):
    assert "'gfx942'" in comber("compile", "-mcpu=gfx924", CASES / "good.ll", status=2).stderr


def test_a_module_without_a_chip_needs_one(comber):
    assert "-mcpu" in comber("compile", CASES / "good.ll", status=1).stderr


def test_a_missing_input(comber, tmp_path):
    message = comber("compile", "-mcpu=gfx942", tmp_path / "absent.ll", status=1).stderr
    assert message == f"{tmp_path}/absent.ll: error: cannot read: No such file or directory\n"


@pytest.mark.parametrize("output, reason", [("absent/out.o", "No such file or directory"), (".", "Is a directory"),
                                            ("/dev/full", "No space left on device")])
def test_an_unwritable_output(comber, tmp_path, output, reason):
    message = comber("compile", "-mcpu=gfx942", CASES / "good.ll", "-o", output, status=1, cwd=tmp_path).stderr
    assert message == f"{output}: error: cannot write: {reason}\n"


def test_a_write_that_fails_halfway_keeps_the_earlier_output(comber, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    output = tmp_path / "out.hsaco"
    output.write_text("earlier")
    done = comber("compile", "-mcpu=gfx942", CASES / "good.ll", "-o", output, status=1, preexec_fn=limit_file_size)
    assert "File too large" in done.stderr
    assert output.read_text() == "earlier" and os.listdir(tmp_path) == [output.name]


def test_paths_with_spaces_and_accents(comber, tmp_path):
    source = tmp_path / "noyau éprouvé.ll"
    source.write_bytes((CASES / "good.ll").read_bytes())
    expected = comber.compile(CASES / "good.ll").read_bytes()
    assert comber.compile(source, name="résultat final.hsaco").read_bytes() == expected


def test_damaged_bitcode_never_crashes(comber, tmp_path):
    path = tmp_path / "damaged.bc"
    run("llvm-as-22", ROOT / "examples/matmul/matmul.ll", "-o", path)
    sound, rng = path.read_bytes(), random.Random(1)
    for _ in range(150):
        damaged = bytearray(sound)
        damaged[rng.randrange(40, len(sound))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        done = comber("compile", "-mcpu=gfx942", path, "-o", tmp_path / "out.s", status=None, errors="replace")
        assert done.returncode == 0 or (done.returncode == 1 and "damaged.bc: error" in done.stderr), done.stderr


def test_text_from_a_newer_llvm_names_both_versions(comber):
    message = comber.refusal('define void @f() novelty { ret void }\n!0 = !{!"clang version 99.1.0"}\n')
    assert "LLVM 99" in message and "LLVM 23" in message


@pytest.mark.parametrize("blank, encoding, cause", [("\xa0", "utf-8", ":2:7: error: a no-break space"),
                                                    ("\x1b[0m ", "utf-8", "colour code"), (" ", "utf-16", "UTF-16"),
                                                    ("\xa0", "latin-1", "0xa0")])
def test_what_cannot_be_seen_is_named(comber, tmp_path, blank, encoding, cause):
    path = tmp_path / "pasted.ll"
    path.write_text(f"; é\ndefine{blank}amdgpu_kernel void @kernel() {{\nret void\n}}\n", encoding)
    assert cause in comber.refusal(path)


def test_a_lone_carriage_return_ends_a_comment(comber):
    assert "s_endpgm" in comber.assembly("; a comment\rdefine amdgpu_kernel void @kernel() { ret void }\n")
    assert "s_endpgm" in comber.assembly('; target triple\rdefine amdgpu_kernel void @kernel() { ret void }\r')
