"""Our readers refuse what LLVM refuses, and no reader breaks down on input past a limit."""

import resource

import pytest
from conftest import ROOT, TRIPLE, run

from tools.mutate_ir import SEEDS, Campaign

ROWS = [line.split("\t") for line in (ROOT / "tests/cases/invalid_modules.tsv").read_text().splitlines()
        if not line.startswith("#")]


def module(top="", parameters="", attributes="", body=""):
    parameters = "ptr addrspace(1) %p, i32 %n, float %f" + (parameters and ", " + parameters)
    text = f"{top}\ndefine amdgpu_kernel void @k({parameters}) {attributes} {{\n{body}\nret void\n}}\n"
    return text.replace(" / ", "\n")


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_invalid_modules_are_refused(comber, tmp_path, row):
    text, bitcode = comber.source(module(*row[1:])), tmp_path / "module.bc"
    assert run("llvm-as-22", text, "-o", bitcode, status=None).returncode != 0
    assert "internal error" not in comber.refusal(text)
    # LLVM's parser refuses some of these, and its reader of bitcode mends others.
    is_written = run("llvm-as-22", "-disable-verify", text, "-o", bitcode, status=None).returncode == 0
    if is_written and run("opt-22", "-passes=verify", "-disable-output", bitcode, status=None).returncode != 0:
        assert "internal error" not in comber.refusal(bitcode)


@pytest.mark.parametrize("seed", SEEDS, ids=lambda path: path.stem)
def test_our_readers_take_what_is_mutated(comber, tmp_path, seed):
    run("llvm-as-22", seed, "-o", tmp_path / "seed.bc")
    for path in (seed, tmp_path / "seed.bc"):
        assert comber.assembly(path, "--reader=own") == comber.assembly(path, "--reader=llvm")


def test_no_invalid_mutant_is_accepted(comber_path, tmp_path):
    campaign = Campaign(comber_path, tmp_path)
    campaign.run(SEEDS, range(600))
    assert not campaign.failures, "\n".join(campaign.failures)
    assert campaign.counts[".ll accepted"] > 30 and campaign.counts[".bc refused"] > 10


def test_an_indented_brace_does_not_hide_the_next_function(comber):
    assembly = comber.assembly("define amdgpu_kernel void @first() {\n  ret void\n  }\n" + module())
    assert ".amdhsa_kernel first" in assembly and ".amdhsa_kernel k" in assembly


def compile_within_caps(comber, text, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if "COMBER_SANITIZE:STRING=\n" in comber.path.with_name("CMakeCache.txt").read_text():
            resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    return comber("compile", "-mcpu=gfx942", comber.source(TRIPLE + text), status=status, preexec_fn=cap)


def chain(line, count):
    return "\n".join(line.format(index, index + 1) for index in range(count))


PAST_LIMITS = {
    "types_down": (chain("%t{} = type {{%t{}}}", 100000) + "\n%t100000 = type {i32}", "load %t0, ptr addrspace(1) %p"),
    "types_up": ("%t0 = type {i32}\n" + chain('%"t{1}" = type <{{[1 x %t{0}]}}>', 20000), ""),
    "splat": ("", "store <4294967295 x i8> splat (i8 1), ptr addrspace(1) %p"),
    "shuffle": ("", "shufflevector <2 x i8> zeroinitializer, <2 x i8> poison, < 1000000000 x i32> zeroinitializer"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_the_limit_is_named(comber, name):
    top, body = PAST_LIMITS[name]
    limit = 256 if name.startswith("types") else 65536
    assert f"limit of {limit}" in compile_within_caps(comber, module(top, body=body), 1).stderr


def test_a_long_chain_of_metadata_is_read(comber):
    alias = "@g = addrspace(1) global i32 0\n@for_llvms_reader = alias i32, ptr addrspace(1) @g\n"
    text = module(alias + "!named = !{!0}\n" + chain("!{} = !{{!{}}}", 60000) + "\n!60000 = !{}")
    assert "s_endpgm" in compile_within_caps(comber, text, 0).stdout
