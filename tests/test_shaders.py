"""Graphics shaders: what the driver gets, and what they export on the emulator."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from bench import shaders as corpus
from conftest import run
from tools.fuzz.pixel_shader import Step, Value, write_case
from tools.fuzz.pixels import CHIPS, try_batch
from tools.chips import chips
from tools.shader_launch import SCRATCH_OFFSET, Buffer, ShaderLaunch, unwritten

MESA, PAL, BARE = "amdgcn-mesa-mesa3d", "amdgcn-amd-amdpal", "amdgcn--"
GRAPHICS = ["gfx1030", "gfx1100", "gfx1201"]
SETTINGS = [(chip, wave_size) for chip in GRAPHICS for wave_size in (32, 64)]
INPUTS = "<2 x i32> %sample, <2 x float> %centre, <2 x i32> %centroid, <3 x i32> %pull, <2 x i32> %a, <2 x i32> %b, " \
         "<2 x i32> %c, float %stipple, float %x, float %y, float %z, float %w, i32 %face"


def shader(convention, parameters, body, result="void", attributes="", triple=MESA):
    ending = "ret void" if result == "void" else ""
    return (f'target triple = "{triple}"\n'
            f"define amdgpu_{convention} {result} @main({parameters}) {attributes} {{\n{body}\n{ending}\n}}\n")


def export(value, target=0):
    return f"call void @llvm.amdgcn.exp.f32(i32 {target}, i32 15{f', float {value}' * 4}, i1 true, i1 true)"


def variable(number):
    return Value("variable", number=number)


def derivative(value, kind="dpp"):
    return Value("sub", [Value(kind, [value], 0xF5), Value(kind, [value], 0xA0)])


X, Y = Value("input", number=0), Value("input", number=1)
QUAD = Value("dpp", [Y], 0)
SQUARE = Step("set", Value("mul", [X, X]), 1)
DERIVE = Step("set", derivative(variable(1)), 2)
QUADS = {
    "plain": [SQUARE, DERIVE],
    "swizzle": [SQUARE, Step("set", derivative(variable(1), "swizzle"), 2)],
    "of an attribute": [Step("set", derivative(Value("smooth", number=5)), 2)],
    "after a branch": [Step("if", Y, 128, [[SQUARE], [Step("set", Value("load", [X]), 1)]]), DERIVE],
    "in a branch of quads": [Step("if", QUAD, 160, [[SQUARE, DERIVE], []])],
    "after a loop": [SQUARE, Step("loop", Y, 0, [[Step("set", Value("mul", [variable(1), X]), 1)]]), DERIVE],
    "in a loop of quads": [SQUARE, Step("loop", QUAD, 0, [[DERIVE, Step("set", Value("add", [variable(2), X]), 1),
                                                           Step("atomic", variable(2), 0)]])],
    "after a store": [SQUARE, Step("store", variable(1), 1), Step("atomic", Y, 1), DERIVE],
    "after a demotion": [Step("demote", Y, 100), SQUARE, Step("store", X, 0), DERIVE, Step("set", Value("live"), 3)],
    "after a demotion in a branch": [Step("if", X, 128, [[Step("demote", Y, 128), SQUARE], []]), DERIVE],
    "after quads are killed": [Step("kill", QUAD, 100), SQUARE, DERIVE],
    "before a kill": [SQUARE, DERIVE, Step("kill", variable(2), 100), Step("store", variable(2), 3)],
}


@pytest.mark.parametrize("chip, wave_size", SETTINGS)
def test_derivatives_match_the_host_and_need_whole_quads(comber, tmp_path, chip, wave_size):
    for index, body in enumerate(QUADS.values()):
        launch = write_case(body, chips()[chip].generation, wave_size, 4, tmp_path / f"case{index}.json")
        flags = [f"-mcpu={chip}", f"-mattr=+wavefrontsize{wave_size}"]
        assembly = comber.assembly(launch.with_suffix(".ll"), flags[1], chip=chip)
        launch.with_suffix(".s").write_text(re.sub(r"\ts_wqm_b\d+ exec.*\n", "", assembly))
        comber("as", *flags, "-filetype=obj", launch.with_suffix(".s"), "-o", launch.with_suffix(".hsaco"))
    comber("run", f"-mcpu={chip}", "--verify", tmp_path)
    mutants = comber("run", "--code-dir", tmp_path, tmp_path, status=1)
    assert f"0 passed, {len(QUADS)} failed" in mutants.stdout
    assert len(set(re.findall(r"(case\d+).json: error: export 'mrt0'", mutants.stderr))) == len(QUADS), mutants.stderr


@pytest.mark.parametrize("chip", GRAPHICS)
@pytest.mark.parametrize("kind", ["kill", "demote"])
def test_a_wave_without_pixels_still_says_that_it_is_done(comber, tmp_path, chip, kind):
    body = [Step(kind, Value("and", [X, Value("constant", number=7)]), 8), SQUARE, DERIVE, Step("store", X)]
    comber("run", f"-mcpu={chip}", write_case(body, chips()[chip].generation, 64, 1, tmp_path / "case.json"))


def test_helper_lanes_may_leave_just_before_a_branch(comber, tmp_path):
    launch = write_case([SQUARE, DERIVE, Step("if", Y, 128, [[Step("kill", X, 128)], []])], 11, 64, 4,
                        tmp_path / "case.json")
    module = launch.with_suffix(".ll")
    text, count = re.subn(r"(br i1 )", r"%last = call i32 @llvm.amdgcn.wqm.i32(i32 %lane)\n\1", module.read_text())
    module.write_text(text.replace("ret void", "%own = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %last\n"
                                   "store i32 0, ptr addrspace(1) %own\nret void"))
    assert count == 1
    comber("run", "-mcpu=gfx1100", "--verify", launch)


@pytest.mark.parametrize("chip", CHIPS)
def test_random_pixel_shaders_match_the_host(comber_path, tmp_path, chip):
    first = 50 * CHIPS.index(chip)
    assert try_batch(comber_path, tmp_path / "cases", range(first, first + 50), chip) == {}


def test_the_host_agrees_with_llc(comber_path, tmp_path):
    assert try_batch(comber_path, tmp_path / "cases", range(12), "gfx1030", use_llc=True) == {}


@pytest.mark.parametrize("old, new, message", [
    (r"\ts_(and|mov)_b64 exec, .*\n", "", "helper lane"), (" done", "", "would hang"),
    (r"s_mov_b32 m0, s\d+", "s_mov_b32 m0, 0", "primitive mask"),
    (r"wait_exp:0", "wait_exp:7", "expcnt is missing")])
def test_the_emulator_finds_a_broken_shader(comber, tmp_path, old, new, message):
    launch = write_case(QUADS["of an attribute"], 11, 64, 4, tmp_path / "case.json")
    assembly = comber.assembly(launch.with_suffix(".ll"), "-mattr=+wavefrontsize64", chip="gfx1100")
    (tmp_path / "case.s").write_text(re.sub(old, new, assembly))
    comber("as", "-mcpu=gfx1100", "-mattr=+wavefrontsize64", tmp_path / "case.s", "-o", tmp_path / "case.o")
    assert message in comber("run", "--code", tmp_path / "case.o", launch, status=1).stderr


@pytest.mark.parametrize("chip, wave_size", SETTINGS)
def test_a_merged_shader_sets_its_lanes_and_spills(comber, tmp_path, chip, wave_size):
    body = f"""call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)
        %slot = alloca [40 x float], addrspace(5)
        %at = getelementptr float, ptr addrspace(5) %slot, i32 %index
        %entry = getelementptr float, ptr addrspace(6) %table, i32 %index
        %given = load float, ptr addrspace(6) %entry
        store volatile float %given, ptr addrspace(5) %at
        %back = load volatile float, ptr addrspace(5) %at
        {export("%back", 12)}"""
    module = comber.source(shader("gs", "i32 inreg %counts, ptr addrspace(6) inreg %table, i32 %index", body,
                                  attributes='"amdgpu-32bit-address-high-bits"="0x7"', triple=BARE))
    table, indices = np.arange(40, dtype=np.uint32) * 77, np.arange(wave_size, dtype=np.uint32)[:, None] % 40
    expected = np.where(np.arange(wave_size)[:, None] < 21, table[indices], unwritten(wave_size))
    sgprs = np.array([21 << 8 | 3, 0x4000, 0, 0, 0, SCRATCH_OFFSET], np.uint32)
    launch = ShaderLaunch("geometry", wave_size, sgprs, indices, np.zeros(wave_size, np.uint8),
                          memory={0x700004000: Buffer(table)},
                          exports={"pos0": Buffer(unwritten(wave_size), expected)})
    comber("run", f"-mcpu={chip}", "--verify", launch.write(tmp_path / "case.json", module))


@pytest.mark.parametrize("chip, wave_size", SETTINGS)
def test_results_wait_in_registers_for_the_next_part(comber, tmp_path, chip, wave_size):
    result = "<{ i32, i32, float, float }>"
    body = f"""%sum = add i32 %m, %n
        %r0 = insertvalue {result} poison, i32 %n, 0
        %r1 = insertvalue {result} %r0, i32 %sum, 1
        %r2 = insertvalue {result} %r1, float %y, 2
        %r3 = insertvalue {result} %r2, float %x, 3
        ret {result} %r3"""
    module = comber.source(shader("vs", "i32 inreg %m, i32 inreg %n, float %x, float %y", body, result, triple=BARE))
    assert "s_endpgm" not in comber.assembly(module, chip=chip)
    vgprs = np.arange(2 * wave_size, dtype=np.uint32).reshape(-1, 2)
    exports = {"sgprs": Buffer(np.zeros(2, np.uint32), np.array([9, 14], np.uint32)),
               "vgprs": Buffer(np.zeros_like(vgprs), vgprs[:, ::-1])}
    launch = ShaderLaunch("vertex", wave_size, np.array([5, 9], np.uint32), vgprs, exports=exports)
    comber("run", f"-mcpu={chip}", launch.write(tmp_path / "case.json", module))


def test_each_byte_of_a_vector_has_a_register(comber, tmp_path):
    body = "%sum = add <2 x i8> %a, %b\nret <2 x i8> %sum"
    module = comber.source(shader("vs", "<2 x i8> inreg %a, <2 x i8> inreg %b", body, "<2 x i8>", triple=BARE))
    launch = ShaderLaunch("vertex", 32, np.array([1, 100, 20, 60], np.uint32), np.zeros((32, 1), np.uint32),
                          exports={"sgprs": Buffer(np.zeros(2, np.uint32), np.array([21, 160], np.uint32))})
    comber("run", "-mcpu=gfx1100", launch.write(tmp_path / "case.json", module))


def test_a_clamp_and_aligned_offsets_fold_as_mesa_writes_them(comber, tmp_path):
    lines = [f"""%at{i} = add i32 %base, {4 * i - 8}
        %v{i} = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 %at{i}, i32 0)
        %d{i} = fadd float %v{i}, %v{i}
        %c{i} = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %d{i})""" for i in range(4)]
    body = "\n".join(["%base = shl i32 %n, 4", *lines, export("%c{}", 12).format(*range(4))])
    module = comber.source(shader("vs", "<4 x i32> inreg %buffer, i32 inreg %n", body, triple=BARE))
    assembly = comber.assembly(module, chip="gfx1030")
    assert assembly.count("s_buffer_load") == 2 and assembly.count("clamp") == 4 and "med3" not in assembly
    data = np.array([9, 9, -3, np.nan, 0.25, 7], np.float32)
    expected = np.tile(np.array([0, 0, 0.5, 1], np.float32), (32, 1))
    launch = ShaderLaunch("vertex", 32, np.array([0x4000, 0, 24, 0x31016FAC, 1], np.uint32), unwritten(32),
                          memory={0x4000: Buffer(data)}, exports={"pos0": Buffer(np.ones_like(expected), expected)})
    comber("run", "-mcpu=gfx1030", launch.write(tmp_path / "case.json", module))


STAGES = {
    "position only": ("ps", INPUTS, export("%y"), ""),
    "no input": ("ps", INPUTS, export("1.0"), ""),
    "w needs perspective": ("ps", INPUTS, f"%i = extractelement <2 x i32> %a, i32 0\n%f = sitofp i32 %i to float\n"
                            f"%s = fadd float %f, %w\n{export('%s')}", ""),
    "addressed inputs": ("ps", INPUTS, export("%x"), '"InitialPSInputAddr"="6"'),
    **{stage: (stage, "i32 inreg %n, float %x", export("%x", 12), "") for stage in ("vs", "gs", "hs", "es", "ls")},
    "compute": ("cs", "ptr addrspace(1) inreg %p, i32 %x", "store i32 %x, ptr addrspace(1) %p",
                '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'),
}


@pytest.mark.parametrize("chip", GRAPHICS)
@pytest.mark.parametrize("case", STAGES)
def test_mesa_gets_the_settings_that_llc_gives(comber, tmp_path, chip, case):
    convention, parameters, body, attributes = STAGES[case]
    module = comber.source(shader(convention, parameters, body, attributes=attributes))
    (tmp_path / "work").mkdir()
    corpus.check_encoding(corpus.Shader(module, chip, {"wave_size": "32"}), tmp_path / "work")


@pytest.mark.parametrize("chip", GRAPHICS)
@pytest.mark.parametrize("case", ["addressed inputs", "gs", "compute"])
def test_pal_gets_the_metadata_that_llc_gives(comber, tmp_path, chip, case):
    convention, parameters, body, attributes = STAGES[case]
    module = comber.source(shader(convention, parameters, body, attributes=attributes, triple=PAL))
    run("llc-22", f"-mcpu={chip}", "-filetype=obj", module, "-o", tmp_path / "llc.o")
    run("llvm-mc-22", f"-triple={PAL}", f"-mcpu={chip}", "-filetype=obj", comber.compile(module, chip=chip, name="a.s"),
        "-o", tmp_path / "assembled.o")

    def metadata(binary):
        notes = run("llvm-readelf-22", "--notes", binary).stdout
        return re.sub(r"(gpr_count:).*", r"\1", notes[notes.index("---"):])

    own = metadata(comber.compile(module, chip=chip, name="out.o"))
    assert own == metadata(tmp_path / "llc.o") == metadata(tmp_path / "assembled.o")


def test_the_driver_places_lds_and_constants(comber, tmp_path):
    body = """%at = getelementptr i32, ptr addrspace(4) @table, i32 %x
        %v = load i32, ptr addrspace(4) %at
        store i32 %v, ptr addrspace(3) @ring"""
    module = comber.source(shader("cs", "i32 %x", body) + "@ring = addrspace(3) global [9 x i32] poison, align 4\n"
                           "@table = hidden addrspace(4) constant [2 x i32] [i32 5, i32 6]\n")
    binary = comber.compile(module, chip="gfx1100", name="out.o")
    listing = run("llvm-readelf-22", "-Srs", binary).stdout
    assert re.search(r"\.rel\.text +REL ", listing) and re.search(r"PRC\[0xff00\] +ring", listing)
    assert sorted(re.findall(r"R_AMDGPU_(\w+) +\w+ (\S+)", listing)) == [
        ("ABS32_HI", ".rodata"), ("ABS32_LO", ".rodata"), ("ABS32_LO", "ring")]
    (tmp_path / "again.s").write_text(comber("dis", binary).stdout)
    comber("as", "-mcpu=gfx1100", tmp_path / "again.s", "-o", tmp_path / "again.o")
    assert corpus.loaded_contents(tmp_path / "again.o") == corpus.loaded_contents(binary)


def test_exports_leave_together(comber):
    body = f"{export('%x', 12)}\n%y = fmul float %x, %x\n%z = fadd float %y, 3.0\n{export('%z', 13)}"
    assert re.search(r"exp pos0.*\n\texp pos1", comber.assembly(shader("vs", "float %x", body), chip="gfx1030"))


def test_rdna_3_5_yields_after_its_exports(comber):
    assembly = comber.assembly(shader("ps", "float %x", export("%x")), chip="gfx1151")
    assert re.search(r"s_setprio 2\n(.*\n)*\texp mrt0.*\n\ts_setprio 0\n\ts_nop 0\n\ts_nop 0", assembly)


@pytest.mark.parametrize("call", ["float @llvm.amdgcn.wqm.f32(float %x)", "i1 @llvm.amdgcn.live.mask()"])
def test_helper_lanes_are_refused_in_a_function_that_stays_a_call(comber, call):
    callee = f"define internal void @f(float %x) noinline {{\ncall {call}\nret void\n}}\n"
    module = shader("ps", "float %x", "call void @f(float %x)") + callee
    assert "helper lanes" in comber.refusal(module, "-O0", chip="gfx1100")


@pytest.mark.parametrize("chip, body, message", [
    ("gfx1100", export("%x", 32), "no export target 32"),
    ("gfx942", export("%x"), "exp"),
    ("gfx1030", f"%p = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 0)\n{export('%p')}", "lds.param.load"),
    ("gfx1100", "br label %next\nnext:\ncall void @llvm.amdgcn.init.exec.from.input(i32 0, i32 0)", "init.exec")])
def test_what_the_chip_cannot_do_is_refused(comber, chip, body, message):
    assert message in comber.refusal(shader("ps", "float %x", body), "-O0", chip=chip)


@pytest.mark.parametrize("chip", GRAPHICS)
def test_a_sample_of_the_corpus_agrees_with_llc(chip):
    folder = Path(corpus.ROOT, "build/corpora/shaders", chip)
    if not folder.exists():
        pytest.skip("bench.corpora.shaders.make_shaders builds the corpus")
    for command in ("encoding", "results"):
        run(sys.executable, "-m", "bench.shaders", command, "--every=25", folder, cwd=corpus.ROOT)


LANE = np.arange(32, dtype=np.uint32)


def expect_export(comber, body, expected, active=LANE < 32, memory=None, flags=(), descriptors=None):
    """`body` makes the i32 %r of %lane. `descriptors` go into the first buffer."""
    text = f"%lane = extractelement <2 x i32> %in, i32 0\n{body}\n%out = bitcast i32 %r to float\n{export('%out')}"
    exported = np.where(active[:, None], expected.astype(np.uint32)[:, None], unwritten(32))
    launch = ShaderLaunch("pixel", 32, np.zeros(4, np.uint32), np.repeat(LANE[:, None], 24, 1), active.astype(np.uint8),
                          memory=memory or {}, exports={"mrt0": Buffer(unwritten(32), exported)})
    path = launch.write(comber.folder / "case.json", comber.source(shader("ps", "<2 x i32> %in", text)))
    if descriptors:
        written = json.loads(path.read_text())
        written["memory"][0]["descriptors"] = descriptors
        path.write_text(json.dumps(written))
    comber("run", "-mcpu=gfx1100", "--verify", *flags, path)


def test_a_descriptor_may_come_in_part_from_a_divergent_loop(comber):
    body = """%n = and i32 %lane, 3
        br label %loop
      loop:
        %i = phi i32 [0, %0], [%next, %loop]
        %next = add i32 %i, 1
        %offset = shl i32 %i, 2
        %base = add i32 %offset, 262144
        %more = icmp ult i32 %i, %n
        br i1 %more, label %loop, label %done
      done:
        %size = or i32 %lane, 64
        %part = insertelement <4 x i32> <i32 0, i32 0, i32 0, i32 822177708>, i32 %base, i32 0
        %whole = insertelement <4 x i32> %part, i32 %size, i32 2
        %r = call i32 @llvm.amdgcn.raw.buffer.load(<4 x i32> %whole, i32 0, i32 0, i32 0)"""
    expect_export(comber, body, 100 + LANE % 4, memory={0x40000: Buffer(100 + LANE)})


def test_a_sample_keeps_its_derivatives_where_a_quads_images_differ(comber):
    """A step of two texels picks the second level."""
    for index in range(2):
        np.save(comber.folder / f"image{index}.npy", np.float32([1] * 64 + [2 + index] * 16 + [9] * 4))
    images = [{"at": 32 * index, "image": f"image{index}.npy", "format": "32_float", "size": [8, 8], "levels": 3}
              for index in range(2)]
    body = """%odd = and i32 %lane, 1
        %at = getelementptr <8 x i32>, ptr addrspace(4) inttoptr (i64 65536 to ptr addrspace(4)), i32 %odd
        %image = load <8 x i32>, ptr addrspace(4) %at
        %sampler = load <4 x i32>, ptr addrspace(4) inttoptr (i64 65600 to ptr addrspace(4))
        %column = uitofp i32 %odd to float
        %x = fmul float %column, 0.25
        %texel = call float @llvm.amdgcn.image.sample.2d(i32 1, float %x, float 0.75, <8 x i32> %image,
                                                         <4 x i32> %sampler, i1 false, i32 0, i32 0)
        %r = fptoui float %texel to i32"""
    expect_export(comber, body, 2 + LANE % 2, memory={0x10000: Buffer(np.zeros(32, np.uint32))},
                  descriptors=[*images, {"at": 64, "sampler": {"mip_filter": "point"}}])


def test_an_atomic_does_not_count_the_helper_lanes_of_an_earlier_ballot(comber):
    body = """%all = call i32 @llvm.amdgcn.ballot.i32(i1 true)
        %sum = add i32 %all, %lane
        %r = call i32 @llvm.amdgcn.wqm.i32(i32 %sum)
        atomicrmw add ptr addrspace(1) inttoptr (i64 65536 to ptr addrspace(1)), i32 1 syncscope("agent") monotonic"""
    expect_export(comber, body, LANE - np.uint32(1), LANE % 4 == 0, {0x10000: Buffer(np.uint32([0]), np.uint32([8]))})


def test_a_helper_lane_stores_to_its_stack_through_a_flat_address(comber):
    body = """%slot = alloca i32, addrspace(5)
        %flat = addrspacecast ptr addrspace(5) %slot to ptr
        store i32 %lane, ptr %flat
        %own = load i32, ptr addrspace(5) %slot
        %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %own, i32 177, i32 15, i32 15, i1 true)
        %r = call i32 @llvm.amdgcn.wqm.i32(i32 %neighbour)"""
    expect_export(comber, body, LANE ^ 1, LANE % 2 == 0, flags=["-O0"])


def test_a_helper_lane_skips_assembly_that_writes_memory(comber):
    body = """%at = getelementptr i32, ptr addrspace(1) inttoptr (i64 65536 to ptr addrspace(1)), i32 %lane
        call void asm sideeffect "global_store_b32 $0, $1, off", "v,v,~{memory}"(ptr addrspace(1) %at, i32 7)
        %r = call i32 @llvm.amdgcn.wqm.i32(i32 %lane)"""
    active = LANE % 2 == 0
    expect_export(comber, body, LANE, active, {0x10000: Buffer(0 * LANE, np.uint32(7) * active)})


def test_an_atomic_with_dlc_is_refused_on_gfx10(comber):
    body = "call i32 @llvm.amdgcn.raw.buffer.atomic.add(i32 1, <4 x i32> %buffer, i32 0, i32 0, i32 4)"
    module = comber.source(shader("ps", "<4 x i32> inreg %buffer", body))
    assert "no cache bit 'dlc'" in comber("compile", "-mcpu=gfx1030", module, status=1).stderr
