"""Flags, manners and `comber-llc`."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, run

GOOD = ROOT / "tests/cases/bad_input/good.ll"


def test_every_command_has_help_with_examples(comber):
    commands = re.findall(r"^  (\w+)  ", comber("--help").stdout, re.M)
    assert {"compile", "run", "check", "uniformity", "as", "dis"} <= set(commands)
    for command in commands:
        assert f"comber {command} " in comber(command, "--help").stdout.partition("Examples:")[2]
    assert re.fullmatch(r"comber \d+\.\d+\.\d+\n", comber("--version").stdout)


@pytest.mark.parametrize("words", ["", "frobnicate", "compile", "compile a.ll b.ll", "compile -O7 a.ll",
                                   "compile -optimise a.ll", "compile -filetype=exe a.ll", "compile -j many a.ll",
                                   "compile --run-pass=absent a.ll", "as a.s",
                                   "compile -mcpu=gfx942 -mattr=+wavefrontsize32 a.ll"])
def test_a_wrong_command_line_exits_2(comber, words):
    done = comber(*words.split(), status=2)
    assert done.stdout == "" and "--help" in done.stderr


def test_flags_take_one_dash_or_two(comber):
    spellings = ["-mcpu=gfx942 -O3 -filetype=asm", "--mcpu gfx942 -O=3 --filetype asm -mattr=", "-mcpu gfx942 --O3",
                 "-mcpu=gfx90a -mcpu=gfx942 -mtriple=amdgcn-amd-amdhsa -o -"]
    assert len({comber("compile", *words.split(), GOOD).stdout for words in spellings}) == 1


@pytest.mark.parametrize("name, elf_type", [("a.o", 1), ("a.hsaco", 3), ("a.co", 3), ("a.s", None)])
def test_the_extension_chooses_the_kind_of_output(comber, name, elf_type):
    output = comber.compile(GOOD, name=name).read_bytes()
    assert (output[16] if output.startswith(b"\x7fELF") else None) == elf_type


def test_standard_input(comber):
    assert "s_endpgm" in comber("compile", "-mcpu=gfx942", "-", input=GOOD.read_text()).stdout
    assert comber("compile", "-mcpu=gfx942", "-", input="nonsense", status=1).stderr.startswith("<stdin>:1:1: error: ")


def test_dev_stdout_is_written_and_not_replaced(comber, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        subprocess.run([comber.path, "compile", "-mcpu=gfx942", GOOD, "-o", "/dev/stdout"], stdout=log, check=True)
    assert re.fullmatch("earlier\n.*s_endpgm.*", (tmp_path / "log").read_text(), re.S)


def test_replacing_an_output_keeps_its_link_and_its_mode(comber, tmp_path):
    (tmp_path / "real.s").touch(0o600)
    (tmp_path / "link.s").symlink_to("real.s")
    assert comber.compile(GOOD, name="link.s").is_symlink()
    assert "s_endpgm" in (tmp_path / "real.s").read_text() and (tmp_path / "real.s").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_appears_only_on_a_terminal(comber, environment, coloured):
    assert "\x1b" not in comber("compile", "absent.ll", status=1).stderr
    ours, theirs = pty.openpty()
    subprocess.run([comber.path, "compile", "absent.ll"], stderr=theirs, env=environment, check=False)
    assert (b"\x1b[" in os.read(ours, 1000)) == coloured
    os.close(ours)
    os.close(theirs)


def test_the_pipeline_can_be_watched_stopped_and_resumed(comber, tmp_path):
    done = comber("compile", "-mcpu=gfx942", "--print-after-all", "--time-passes", GOOD)
    printed = re.findall(r"\*\*\* after (\S+) \*\*\*", done.stderr)
    assert re.findall(r"^ *[\d.]+ +[\d.]+  (\S+)$", done.stderr, re.M) == [*printed, "emit", "total"]
    assert printed[0] == "import" and "select" in printed

    def instructions(text):
        return re.findall(r"^\t[a-z].*", text, re.M)

    comber("compile", "-mcpu=gfx942", "--stop-after=select", GOOD, "-o", tmp_path / "half.mir")
    resumed = comber("compile", "-mcpu=gfx942", tmp_path / "half.mir")
    assert instructions(resumed.stdout) == instructions(done.stdout)


@pytest.mark.parametrize("flags", [[], ["-compress"]])
def test_code_objects_are_extracted_from_bundles(comber, tmp_path, flags):
    codes = [comber.compile(GOOD, chip=chip, name=f"{chip}.co") for chip in ("gfx942:xnack-", "gfx1100")]
    targets = ["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{code.stem}" for code in codes)]
    run("clang-offload-bundler-22", "-type=o", *flags, f"-targets={','.join(targets)}", "-input=/dev/null",
        *(f"-input={code}" for code in codes), f"-output={tmp_path}/bundle")
    (tmp_path / "program").write_bytes(2 * (b"CCOB __CLANG_OFFLOAD_BUNDLE__ " + (tmp_path / "bundle").read_bytes()))
    assert len(comber("extract", "program", "-o", "all", cwd=tmp_path).stdout.split()) == 4
    listed = comber("extract", "-mcpu=gfx942", "program", "-o", "some", cwd=tmp_path).stdout.split()
    assert listed == ["some/gfx942_xnack-.0.hsaco", "some/gfx942_xnack-.1.hsaco"]
    assert (tmp_path / listed[1]).read_bytes() == codes[0].read_bytes()
    assert "no bundled code for gfx90a" in comber("extract", "-mcpu=gfx90a", "program", cwd=tmp_path, status=1).stderr


@pytest.fixture
def llc(comber_path, tmp_path):
    shutil.copy(GOOD, tmp_path / "kernel.ll")
    return lambda *words, **options: run(comber_path.with_name("comber-llc"), *words, cwd=tmp_path, **options)


def test_llcs_defaults_and_output_names(comber, llc, tmp_path):
    llc("-march=amdgcn", "-mcpu=gfx942", "kernel.ll")
    assert (tmp_path / "kernel.s").read_text() == comber.assembly(GOOD, "-O2")
    llc("-mcpu", "gfx942", "--filetype=obj", "-relocation-model=pic", "-verify-machineinstrs", "kernel.ll")
    assert (tmp_path / "kernel.o").read_bytes() == comber.compile(GOOD, "-O2", name="out.o").read_bytes()
    (tmp_path / "flags").write_text("-mcpu=gfx90a\n-mattr=-xnack -mattr=+sramecc")
    assert "gfx90a:sramecc+:xnack-" in llc("@flags", input=GOOD.read_text()).stdout


def test_llcs_tuning_flags_warn_and_others_are_refused(llc, tmp_path):
    refused = llc("-mcpu=gfx942", "-denormal-fp-math=preserve-sign", "kernel.ll", status=1)
    assert "error: '-denormal-fp-math=preserve-sign'" in refused.stderr and not (tmp_path / "kernel.s").exists()
    tuned = llc("-mcpu=gfx942", "-amdgpu-sched-strategy=max-ilp", "kernel.ll")
    assert "warning: the tuning flag '-amdgpu-sched-strategy'" in tuned.stderr and (tmp_path / "kernel.s").exists()
