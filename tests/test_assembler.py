"""`comber as` and `comber dis`, with llvm-mc as the judge."""

import re

import pytest
from conftest import ROOT, run

from bench.judges import contents

KERNEL = """
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.globl k
.p2align 8
.type k,@function
k:
  s_load_dwordx2 s[4:5], s[0:1], 0
  v_mov_b32 v6, 0
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr max(.amdgcn.next_free_sgpr, later)
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
.set later, 20
"""
PROGRAMS = {
    "expressions": """
        .set a, 3
        b = a * 2 + 1 << 2
        .long a, b, 1 + 2 & 2, 7 / 2, -7 % 4, ~0, !5, !0, 1 < 2, 2 == 3, 1 && 2, 0 || 0, 'x', 0b101, 017, 0xffu
        .quad -1 >> 60, max(1, a, 2), or(1, 4), alignto(13, 8)
        .set a, a + 1
        .long a, forward, end - start
        start: .short 1, 2
        end: .set forward, a * 10
    """,
    "data": r"""
        .data
        .byte 1, -1, 255
        .p2align 3, 0xaa
        .ascii "a;b//c\n\101\x42"
        .asciz "d", "e"
        .fill 3, 2, 0x1234
        .zero 3
        .space 2, 7
        .balign 4
        .float 1.5, -2e3
        .double 0.1
        .uleb128 300
        .sleb128 -300
        .pushsection .rodata
        .long 5
        .popsection
        .byte 9
    """,
    "comments": """
        # a line
        s_nop 1 ; semicolon "
        s_nop 2 // slashes
        /* over
           lines */ s_nop 3
        s_nop /* inside */ 4
    """,
    "labels": """
        top: s_nop 0
        1: s_cbranch_scc1 1f
        s_branch 1b
        1: s_cbranch_execz bottom
        s_branch top
        .p2align 6
        bottom: "odd name": s_getpc_b64 s[0:1]
        .Lafter: s_add_u32 s0, s0, (.Lfar-.Lafter)&4294967295
        s_addc_u32 s1, s1, (.Lfar-.Lafter)>>32
        .Lfar: s_endpgm
    """,
    "macros": r"""
        .set vgprBase, 4
        .macro add dst:req, src=1, rest:vararg
          v_add_u32 v[vgprBase+\dst], \src, v\dst\()0 \rest
          label\@: s_cbranch_scc0 label\@
        .endm
        add 1
        add 2, s3
        add src=v7, dst=3
        add 1 4 clamp
        .macro countdown n
          .if \n == 0
            .exitm
          .endif
          s_nop \n
          countdown (\n - 1)
        .endm
        countdown 3
        .purgem add
        .altmacro
        .macro named number
          v_mov_b32 v\number, 0
        .endm
        named %(2 + 3)
    """,
    "repetition": r"""
        i = 0
        .rept 3
          .irp bank, s, v
            v_mov_b32 v[i], \bank[i + 1]
          .endr
          i = i + 2
        .endr
        .rept 0
          nonsense
        .endr
        .irpc digit, 123
          s_nop \digit
        .endr
    """,
    "conditions": """
        .set mode, 2
        .if mode == 1
          .if undefined_here
            nonsense
          .endif
        .elseif mode == 2
          s_nop 2
        .else
          s_nop 3
        .endif
        .ifdef mode
          s_nop 4
        .endif
        .ifndef other
          s_nop 5
        .endif
        .ifc a, a
          s_nop 6
        .endif
        .ifgt mode - 2
          s_nop 7
        .endif
    """,
    "kernel": KERNEL,
}
MISTAKES = {
    "s_nop 0\n  v_frobnicate v0": r"2:3: error: .*v_frobnicate",
    "s_branch nowhere": "1:1: error: the label 'nowhere' is never defined",
    "a:\na:": "2:1: error: 'a' is already defined",
    ".frobnicate": "1:1: error: unknown directive '.frobnicate'",
    "\n.if 1\ns_nop 0": "2: error: this '.if' has no '.endif'",
    ".macro m\ns_nop 0": "1:1: error: no '.endm' closes this",
    ".macro m\n  v_frobnicate\n.endm\nm": r"2:3: error: .*\(in a macro used at .*in.s:4\)",
    ".macro m\nm\n.endm\nm": "2:1: error: macros and files nest deeper than 256",
    ".rept 1000000000000\n.endr": "1:1: error: .*limit of 256 MiB",
    ".zero 1 << 40": "1:1: error: .*limit of 256 MiB",
    ".set a, b\n.set b, a + 1\n.long a": "3:1: error: a symbol is defined in terms of itself",
    ".long " + "(" * 5000: "1:1: error: the expression nests deeper",
    ".long 1 / 0": "1:1: error: division by zero",
    ".byte 256": "1:1: error: 256 does not fit in 8 bits",
    "s_branch far\n.zero 200000\nfar:": "1:1: error: the branch to 'far' is too long",
    '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"': "1:1: error: the file is for gfx90a, but the target is gfx942",
    ".amdhsa_kernel k\n.amdhsa_wavefront_size32 1": "2:1: error: '.amdhsa_wavefront_size32' does not exist on gfx942",
    ".amdgpu_metadata\na: [1,\n.end_amdgpu_metadata": r"\d: error: in the metadata",
    "/* open": "1: error: the comment is never closed",
    '.error "stop here"': "1:1: error: stop here",
}


def assemble(comber, text, *flags, status=0):
    (comber.folder / "in.s").write_bytes(text.encode())
    return comber("as", "-mcpu=gfx942", *flags, comber.folder / "in.s", "-o", comber.folder / "in.o", status=status)


def sections(path):
    dump = run("llvm-objdump-22", "-s", "-r", "-j.text", "-j.data", "-j.rodata", path).stdout
    return sorted(part.strip() for part in re.split("Contents of section |RELOCATION RECORDS", dump)[1:])


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_object_equals_llvms(comber, tmp_path, name):
    assemble(comber, PROGRAMS[name])
    run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "in.s", "-o", "mc.o", cwd=tmp_path)
    assert sections(tmp_path / "in.o") == sections(tmp_path / "mc.o") != []


@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: text[:24])
def test_a_mistake_is_reported_with_its_place(comber, text):
    assert re.search("in.s:" + MISTAKES[text], assemble(comber, text, status=1).stderr)


def test_a_byte_order_mark_and_crlf_change_nothing(comber, tmp_path):
    text = PROGRAMS["macros"] + KERNEL
    assemble(comber, text)
    plain = (tmp_path / "in.o").read_bytes()
    assemble(comber, "\ufeff" + text.replace("\n", "\r\n"))
    assert (tmp_path / "in.o").read_bytes() == plain


def test_includes_and_definitions(comber, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/wait.inc").write_text(".macro wait\ns_nop DELAY\n.endm\n")
    assemble(comber, '.include "wait.inc"\nwait', "-I", tmp_path / "headers", "--defsym", "DELAY=5")
    assert "\ts_nop 5\n" in comber("dis", tmp_path / "in.o").stdout


def test_llcs_assembly_gives_llvms_code_object_and_survives_disassembly(comber, tmp_path, llvm_link, chip):
    source = tmp_path / "llc.s"
    run("llc-22", f"-mcpu={chip}", ROOT / "examples/matmul/matmul.ll", "-o", source)
    expected = contents(llvm_link(source, chip))
    comber("as", source, "-o", tmp_path / "ours.hsaco")
    assert contents(tmp_path / "ours.hsaco") == expected
    comber("dis", tmp_path / "ours.hsaco", "-o", tmp_path / "again.s")
    assert contents(llvm_link(tmp_path / "again.s", chip)) == expected


@pytest.mark.parametrize("extension", ["o", "hsaco"])
@pytest.mark.parametrize("name", ["calls", "private_index"])
def test_calls_and_data_still_run_after_a_round_trip(comber, tmp_path, name, extension):
    case, first = ROOT / "tests/cases/faults" / name, tmp_path / f"first.{extension}"
    run("llc-22", "-mcpu=gfx942", case.with_suffix(".ll"), "-o", tmp_path / "llc.s")
    comber("as", tmp_path / "llc.s", "-o", first)
    comber("dis", first, "-o", tmp_path / "again.s")
    comber("as", tmp_path / "again.s", "-o", tmp_path / "second.hsaco")
    comber("run", "--code", tmp_path / "second.hsaco", case.with_suffix(".json"))


def test_metadata_whose_keys_are_maps_is_refused(comber, tmp_path):
    assemble(comber, ".amdgpu_metadata\nx: {a: 1, b: 2}\n.end_amdgpu_metadata")
    whole = (tmp_path / "in.o").read_bytes()
    (tmp_path / "in.o").write_bytes(whole.replace(b"\x82\xa1a\x01\xa1b\x02", b"\x82\x80\xcc\x01\x80\xcc\x02"))
    assert "no form in YAML" in comber("dis", tmp_path / "in.o", status=1).stderr


def test_a_damaged_object_is_refused_or_read_but_never_crashes(comber, tmp_path):
    assemble(comber, KERNEL, "-filetype=hsaco")
    whole = (tmp_path / "in.o").read_bytes()
    for offset in range(0, len(whole), 23):
        for damaged in (whole[:offset], whole[:offset] + b"\xff" + whole[offset + 1:]):
            done = comber("dis", "-", input=damaged, text=False, status=None)
            assert done.returncode == 0 or (done.returncode == 1 and done.stderr.startswith(b"<stdin>: error: "))
