"""Images: the emulator runs llc's code against the host's results, and then ours."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT, run
from front_ends import library_beside, require_cached
from image_cases import cases

from bench.corpora.programs.toolchain import hip_program_flags, opencl

CHIPS = ["gfx900", "gfx90a", "gfx1010", "gfx1030", "gfx1100", "gfx1201"]


def write_cases(comber, chosen):
    for case in chosen:
        case.write_launch(comber.folder)
    return comber.source("".join(case.kernel() for case in chosen))


def sampling(result, ending):
    """A function that samples at (x, y), with its arguments in the other order."""
    return f"""@descriptors = addrspace(4) externally_initialized global <8 x i32> zeroinitializer
    define {result} @f(float %y, float %x) {{
      %image = load <8 x i32>, ptr addrspace(4) @descriptors
      %sampler = load <4 x i32>, ptr addrspace(4) @descriptors
      %v = call <4 x float> @llvm.amdgcn.image.sample.lz.2d(i32 15, float %x, float %y, <8 x i32> %image,
                                                            <4 x i32> %sampler, i1 false, i32 0, i32 0)
      {ending} }}"""


@pytest.mark.parametrize("chip", CHIPS)
def test_results_are_the_hosts(comber, llvm_link, chip):
    module = write_cases(comber, list(cases(chip)))
    run("llc-22", f"-mcpu={chip}", "-filetype=obj", module, "-o", comber.folder / "llc.o")
    comber("run", "-q", "--fail-on-warning", "--code", comber.folder / "llc.o", comber.folder)
    comber("check", "--llc-22", comber.folder / "llc.o")
    through_llvm = llvm_link(comber.compile(module, chip=chip, name="out.s"), chip)
    other = ["-O0"] if chip.startswith("gfx9") else ["-mattr=+wavefrontsize64"]
    for code in (through_llvm, comber.compile(module, *other, chip=chip)):
        comber("run", "-q", "--fail-on-warning", "--code", code, comber.folder)


@pytest.mark.parametrize("chip, wait", [("gfx1030", r"s_waitcnt vmcnt\(0\)"), ("gfx1201", "s_wait_samplecnt 0x0")])
def test_a_missing_wait_for_a_sample_is_found(comber, chip, wait):
    module = write_cases(comber, [next(case for case in cases(chip) if case.name.startswith("sample.2d"))])
    before, after = comber.assembly(module, chip=chip).split("image_sample")
    broken = comber.folder / "broken.s"
    broken.write_text(before + "image_sample" + re.sub(wait, "s_nop 0", after, count=1))
    comber("as", f"-mcpu={chip}", broken, "-o", comber.folder / "broken.o")
    assert "may not have been loaded yet" in comber("check", f"-mcpu={chip}", broken, status=1).stderr
    report = comber("run", "--code", comber.folder / "broken.o", comber.folder, status=1)
    assert "is missing or too weak" in report.stdout + report.stderr


@pytest.mark.parametrize("second, status", [
    ("image_load v0, v4, s[0:7]", 0), ("image_sample v0, v4, s[0:7], s[8:11]", 1)])
def test_a_sample_may_overtake_a_load(comber, second, status):
    path = comber.folder / "two.s"
    modifiers = "dmask:0x1 dim:SQ_RSRC_IMG_1D"
    path.write_text(f"image_load v0, v5, s[0:7] {modifiers}\n{second} {modifiers}\ns_endpgm\n")
    comber("check", "-mcpu=gfx1030", path, status=status)


def test_unused_channels_are_not_asked_for_and_addresses_stay_where_they_are(comber):
    text = comber.assembly(sampling("<2 x float>", """
      %r = shufflevector <4 x float> %v, <4 x float> poison, <2 x i32> <i32 1, i32 3>
      ret <2 x float> %r"""), chip="gfx1030")
    assert re.search(r"image_sample_lz v\[0:1\], \[v1, v0\], .* dmask:0xa ", text) and "v_mov" not in text


def test_a_sample_moves_into_the_branch_that_needs_it(comber):
    text = comber.assembly(sampling("<4 x float>", """
      %id = call i32 @llvm.amdgcn.workgroup.id.x()
      %first = icmp eq i32 %id, 0
      br i1 %first, label %used, label %unused
    used:
      store <4 x float> %v, ptr addrspace(3) null
      ret <4 x float> poison
    unused:
      ret <4 x float> poison"""), chip="gfx1030")
    assert text.index("s_cbranch") < text.index("image_sample")


def test_a_divergent_descriptor_is_chosen_by_its_address(comber):
    case = next(case for case in cases("gfx1100") if case.name == "divergent.load")
    text = comber.assembly(case.kernel(), chip="gfx1100")
    assert text.count("v_readfirstlane") <= 2 and "s_load_b256" in text


@pytest.mark.parametrize("result", ["<4 x half>", "{<4 x half>, i32}"])
def test_a_gather_of_halves_on_gfx9_has_room_for_four_registers(comber, result):
    text = comber.assembly(f"""define {result} @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <9 x float> %far) {{
      %x = extractelement <9 x float> %far, i32 8
      %v = call {result} @llvm.amdgcn.image.gather4.lz.2d(i32 1, float %x, float %x, <8 x i32> %image,
          <4 x i32> %sampler, i1 false, i32 {int("i32" in result)}, i32 0)
      ret {result} %v }}""", chip="gfx906")
    assert "image_gather4_lz v[0:" in text


@pytest.mark.parametrize("chip", ["gfx1030", "gfx1100", "gfx1201"])
@pytest.mark.parametrize("node, direction", [("i32", "float"), ("i64", "half")])
def test_a_ray_is_intersected(comber, llvm_link, chip, node, direction):
    arguments = f"{node} %node, float %extent, <3 x float> %from, <3 x {direction}> %to, <3 x {direction}> %inverse"
    assembly = comber.compile(f"""define <4 x i32> @f({arguments}, <4 x i32> %tree) {{
      %r = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray({arguments}, <4 x i32> %tree)
      ret <4 x i32> %r }}""", chip=chip, name="out.s")
    llvm_link(assembly, chip)
    wait = "s_wait_bvhcnt" if chip == "gfx1201" else "vmcnt"
    assert re.search(rf"image_bvh{'64' * (node == 'i64')}_intersect_ray .*{wait}", assembly.read_text(), re.S)


def test_a_ray_is_transformed_in_place(comber, llvm_link):
    arguments = "i64 %base, float %extent, i8 %mask, <3 x float> %from, <3 x float> %to, i32 %node"
    result = "{<10 x i32>, <3 x float>, <3 x float>}"
    assembly = comber.compile(f"""define {result} @f({arguments}, <4 x i32> %tree) {{
      %r = call {result} @llvm.amdgcn.image.bvh8.intersect.ray({arguments}, <4 x i32> %tree)
      ret {result} %r }}""", chip="gfx1201", name="out.s")
    llvm_link(assembly, "gfx1201")
    assert "image_bvh8_intersect_ray" in assembly.read_text()


@pytest.mark.parametrize("chip", ["gfx942", "gfx90a", "gfx1250"])
def test_a_chip_without_the_instruction_says_which_have_it(comber, chip):
    message = comber.refusal(sampling("<4 x float>", "ret <4 x float> %v"), chip=chip)
    assert f"{chip} does not have 'llvm.amdgcn.image.sample.lz.2d" in message and "gfx1100" in message


@pytest.mark.parametrize("change, message", [
    ({"size": [16, 9]}, "its size and format take"), ({"format": "rgba"}, "'rgba' is no format"),
    ({"dim": "3d"}, "'size' must list 3 numbers"), ({"swizzle": "rgba"}, "'swizzle' takes four"),
    ({"samples": 2}, "a multisampled 'dim'"), ({"level": 2}, "unknown key 'level'"),
])
def test_a_bad_image_in_a_launch_file_is_named(comber, change, message):
    case = next(case for case in cases("gfx1100") if case.name.startswith("load.2d"))
    case.image |= change
    code = comber.compile(write_cases(comber, [case]), chip="gfx1100")
    report = comber("run", "--code", code, comber.folder, status=1)
    assert message in report.stdout + report.stderr


@pytest.mark.parametrize("chip", ["gfx906", "gfx1201"])
def test_opencl_reads_and_writes_images(comber, chip):
    require_cached("rocm-device-libs-6.4.3")
    opencl("""kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t smooth) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(out, at, read_imagef(in, at) + read_imagef(in, smooth, convert_float2(at) + (float2)(1, 0.5f)));
    }""", comber.folder / "k.bc", chip)
    picture = np.random.default_rng(1).integers(0, 99, (6, 10, 4)).astype(np.float32)
    np.save(comber.folder / "in.npy", picture)
    np.save(comber.folder / "out.npy", picture + (picture + picture[:, [*range(1, 10), 9]]) / 2)
    image = {"image": "in.npy", "format": "32_32_32_32_float", "size": [10, 6]}
    launch = {"module": "k.bc", "kernel": "k", "groups": [2, 2], "group_size": [5, 3],
              "args": [image, image | {"expect": "out.npy"}, {"sampler": {"filter": "linear", "normalised": False}}]}
    (comber.folder / "k.json").write_text(json.dumps(launch))
    comber("run", f"-mcpu={chip}", "--verify", comber.folder / "k.json")


def test_hip_textures(comber, comber_path, monkeypatch):
    library_beside(comber_path)
    require_cached("libamdhip64-dev", "libamdhip64-5", "rocm-device-libs-6.4.3")
    monkeypatch.setenv("COMBER_CLANG", "clang-22")
    program = comber.folder / "textures"
    run(comber_path.with_name("comber-hipcc"), *hip_program_flags(comber.folder), "--offload-arch=gfx1100", "-O2",
        ROOT / "tests/cases/hip/textures.hip", "-o", program)
    report = comber("emulate", "-mcpu=gfx1100", "--", program).stderr
    assert "has no cube maps" in report and report.endswith(": 0 errors, 1 warning\n")
