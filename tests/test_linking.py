"""Objects that lld links with each other, and with llc's."""

import json
import re

import numpy as np
import pytest
from conftest import TRIPLE, run

from tools.split_programs.trial import try_program

KERNEL = """
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  call void asm sideeffect "", "~{{v63}},~{{s95}}"()
  {body}
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}}
"""


def link_and_run(comber, chip, want, *parts):
    """Each part is a compiler and a module."""
    objects = []
    for index, (compiler, text) in enumerate(parts):
        objects.append(comber.folder / f"{index}.o")
        if compiler == "llc" and "amdgpu_gfx" in text:  # llc refuses that convention under HSA.
            assembly = run("llc-22", f"-mcpu={chip}", "-mtriple=amdgcn--", input=text).stdout
            run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", "-o", objects[-1],
                input=re.sub(r".*\.amd(gcn_target|_amdgpu_isa).*", "", assembly))
        elif compiler == "llc":
            run("llc-22", f"-mcpu={chip}", "-filetype=obj", "-o", objects[-1], input=TRIPLE + text)
        else:
            comber.compile(text, chip=chip, name=objects[-1].name)
    run("ld.lld-22", "-shared", *objects, "-o", comber.folder / "all.hsaco")
    run_kernel(comber, comber.folder / "all.hsaco", want)


def run_kernel(comber, code, want):
    np.save(comber.folder / "in.npy", np.zeros(64, np.int32))
    np.save(comber.folder / "want.npy", np.broadcast_to(want, 64).astype(np.int32))
    launch = comber.folder / "launch.json"
    launch.write_text(json.dumps({"module": "module.ll", "kernel": "k", "groups": [1, 1, 1], "group_size": [64, 1, 1],
                                  "args": [{"buffer": "in.npy", "expect": "want.npy"}]}))
    comber("run", "--code", code, launch)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_random_programs_split_with_llc(comber, target, seed):
    assert try_program(comber.path, seed, target, comber.folder) == []


@pytest.mark.parametrize("callee", ["llc", "comber"])
def test_inreg_beside_the_stacks_descriptor(comber, callee):
    caller = "declare i32 @f(i32, i64 inreg)" + KERNEL.format(body="%r = call i32 @f(i32 %lane, i64 u0x500000000)")
    function = """define i32 @f(i32 %a, i64 inreg %b) {
      %high = lshr i64 %b, 32
      %n = trunc i64 %high to i32
      %twice = call i32 asm "s_lshl_b32 $0, $1, 1", "=s,s,~{scc}"(i32 %n)
      %r = add i32 %a, %twice
      ret i32 %r
    }"""
    link_and_run(comber, "gfx90a", np.arange(64) + 10, ("comber", caller), (callee, function))


@pytest.mark.parametrize("first, second", [("llc", "comber"), ("comber", "llc")])
def test_the_graphics_convention(comber, first, second):
    caller = """declare amdgpu_gfx i32 @f(i32 inreg, i32)
    define amdgpu_gfx void @g(ptr addrspace(1) %out, i32 %lane) noinline {
      call void asm sideeffect "", "~{v63},~{s95}"()
      %kept = call i32 asm sideeffect "s_mov_b32 $0, 1000", "={s20}"()
      %got = call amdgpu_gfx i32 @f(i32 inreg 7, i32 %lane)
      %r = add i32 %got, %kept
      %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
      store i32 %r, ptr addrspace(1) %to
      ret void
    }"""
    kernel = """declare amdgpu_gfx void @g(ptr addrspace(1), i32)
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %lane = call i32 @llvm.amdgcn.workitem.id.x()
      call amdgpu_gfx void @g(ptr addrspace(1) %out, i32 %lane)
      ret void
    }"""
    function = """define amdgpu_gfx i32 @f(i32 inreg %a, i32 %b) {
      call void asm sideeffect "s_mov_b32 s20, 0", "~{s20}"()
      %r = mul i32 %a, %b
      ret i32 %r
    }"""
    link_and_run(comber, "gfx1100", 7 * np.arange(64) + 1000, ("comber", kernel), (first, caller), (second, function))


def test_a_strong_definition_replaces_a_weak_one(comber):
    caller = "define weak i32 @f() { ret i32 1 }" + KERNEL.format(body="%r = call i32 @f()")
    link_and_run(comber, "gfx942", 1, ("comber", caller))
    link_and_run(comber, "gfx942", 2, ("comber", caller), ("llc", "define i32 @f() { ret i32 2 }"))


def test_another_object_calls_a_hidden_function_beside_a_kernel(comber):
    library = "define hidden i32 @f() { ret i32 3 }\ndefine amdgpu_kernel void @other() { ret void }"
    caller = "declare hidden i32 @f()" + KERNEL.format(body="%r = call i32 @f()")
    link_and_run(comber, "gfx942", 3, ("llc", caller), ("comber", library))
    assert "\nf:" not in comber.assembly(library, "--whole-program")


def test_an_inreg_descriptor_needs_no_loop(comber):
    assembly = comber.assembly("""define float @f(ptr addrspace(8) inreg %buffer, i32 %offset) {
      %v = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
      ret float %v
    }""")
    assert "buffer_load_dword v0, v0, s[0:3]" in assembly and "readfirstlane" not in assembly


@pytest.mark.parametrize("target, waves", [("gfx942", 1), ("gfx942", 3), ("gfx908", 2), ("gfx1100", 8), ("gfx1100", 1)])
def test_the_upper_bound_of_waves_is_llcs(comber, target, waves):
    module = comber.source(f"""define amdgpu_kernel void @k() "amdgpu-flat-work-group-size"="1,64"
        "amdgpu-waves-per-eu"="1,{waves}" {{ ret void }}""")
    both = comber.assembly(module, chip=target), run("llc-22", f"-mcpu={target}", module, "-o", "-").stdout
    ours, theirs = (int(re.search(r"; Occupancy: (\d+)", assembly)[1]) for assembly in both)
    assert ours == max(theirs, 5 if target == "gfx1100" else 1)  # There a wave's 256 VGPRs are a fifth of the file.


SECTIONS = """
@first = addrspace(1) constant i32 100, section "rows", align 4
@other = addrspace(1) global i32 5000, align 4
@second = addrspace(1) global i32 0, section "rows", align 4
@third = internal addrspace(1) constant i32 23, section "rows", align 4
@odd = addrspace(1) constant i8 1, section "a name, \\22quoted\\22"
@llvm.used = appending global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @third to ptr)], section "llvm.metadata"
@__start_rows = external hidden addrspace(1) global [0 x i32]
@__stop_rows = external hidden addrspace(1) global [0 x i32]
""" + KERNEL.format(body="""br label %loop
loop:
  %at = phi ptr addrspace(1) [@__start_rows, %0], [%next, %loop]
  %sum = phi i32 [0, %0], [%r, %loop]
  %row = load i32, ptr addrspace(1) %at
  %r = add i32 %sum, %row
  %next = getelementptr i32, ptr addrspace(1) %at, i32 1
  %more = icmp ult ptr addrspace(1) %next, @__stop_rows
  br i1 %more, label %loop, label %done
done:""")


@pytest.mark.parametrize("route", ["text", "bitcode", "lld", "llvm-mc"])
def test_variables_lie_between_the_bounds_of_their_section(comber, llvm_link, route):
    module = comber.source(SECTIONS)
    if route == "lld":
        return link_and_run(comber, "gfx942", 123, ("comber", SECTIONS))
    if route == "bitcode":
        run("llvm-as-22", module)
        module = module.with_suffix(".bc")
    code = llvm_link(comber.compile(module, name="out.s")) if route == "llvm-mc" else comber.compile(module)
    run_kernel(comber, code, 123)


def test_clangs_pragma_names_a_section(comber):
    attributes = 'attributes #0 = { "bss-section"="none" "data-section"="rows" }'
    run_kernel(comber, comber.compile(SECTIONS.replace("5000, align 4", "5000, align 4 #0") + attributes), 5123)


def test_reserved_section_is_refused(comber):
    message = comber.refusal('@hook = addrspace(1) global i64 1, section ".init_array.5"')
    assert "'hook' asks for the section '.init_array.5', which is reserved" in message
