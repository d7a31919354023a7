"""Mesa's Vulkan driver, on its null device, takes Comber's objects in place of LLVM's."""

import re
import shlex

import pytest

from bench.corpora.shaders.packages import root_of
from bench.corpora.shaders.radv import FAMILIES, PACKAGES, RELEASES, Driver, Pipeline
from bench.corpora.shaders.spirv import Stage
from bench.corpora.programs.toolchain import ToolError
from conftest import ROOT, run

pytestmark = pytest.mark.skipif(not root_of(RELEASES[0], *PACKAGES).exists(),
                                reason="building the shader corpus unpacks the driver")

VERTEX = """layout(location = 0) in vec4 position; layout(location = 0) out vec2 place;
const vec2 corners[6] = {vec2(0, 1), vec2(3, 1), vec2(2, 7), vec2(5, 4), vec2(9, 8), vec2(6, 0)};
void main() { gl_Position = position; place = corners[gl_VertexIndex]; }"""
CONTROL = """layout(vertices = 3) out; layout(location = 0) in vec2 given[]; layout(location = 0) out vec2 place[];
void main() { place[gl_InvocationID] = given[gl_InvocationID]; gl_TessLevelOuter[gl_InvocationID] = given[0].x;
              gl_TessLevelInner[0] = 2; }"""
EVALUATION = """layout(triangles) in; layout(location = 0) in vec2 given[]; layout(location = 0) out vec2 place;
void main() { place = given[0] * gl_TessCoord.x + given[1]; gl_Position = vec4(gl_TessCoord, 1); }"""
FRAGMENT = """layout(location = 0) in vec2 place; layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
void main() { if (place.x < 0.25) discard; colour = texture(picture, place) * fwidth(place.y); }"""
COMPUTE = """layout(local_size_x = 128) in; layout(binding = 0) buffer Data { uint data[]; }; shared uint held[128];
void main() { uint i = gl_LocalInvocationIndex; held[i] = data[i]; barrier(); data[i] = held[127 - i]; }"""
PIPELINES = [{Stage.vert: VERTEX, Stage.frag: FRAGMENT}, {Stage.comp: COMPUTE},
             {Stage.vert: VERTEX, Stage.tesc: CONTROL, Stage.tese: EVALUATION, Stage.frag: FRAGMENT}]


@pytest.mark.parametrize("target", FAMILIES)
def test_the_driver_links_the_objects_and_reads_their_figures(comber_path, tmp_path, target):
    driver, library = Driver(RELEASES[0], target, 64, tmp_path), tmp_path / "stand_in.so"
    run("cc", "-shared", "-fPIC", ROOT / "tests/judges/stand_in.c", "-o", library)
    command = f"{shlex.quote(str(comber_path))} compile -mcpu=$CHIP --verify -filetype=obj - -o -"
    for sources in PIPELINES:
        pipeline = Pipeline([driver.glsl(stage, f"#version 460\n{source}") for stage, source in sources.items()])
        shaders = driver.build_with(library, pipeline, STAND_IN=command)
        assert sum(shader.figures["Stages"] for shader in shaders) == sum(sources)
        for shader in shaders:
            (tmp_path / "shader.ll").write_text(shader.ir)
            assembly = run(comber_path, "compile", f"-mcpu={target}", tmp_path / "shader.ll", "-o", "-")
            own, listed = (re.findall(r"^\s*([sv]_\w+)", text, re.M) for text in (assembly.stdout, shader.assembly))
            assert own == listed[:len(own)] and "s_endpgm" in own
            highest = max(map(int, re.findall(r"\bv(?:\[\d+:)?(\d+)", assembly.stdout)))
            assert highest < shader.figures["VGPRs"] <= highest + 24
    with pytest.raises(ToolError):
        driver.build_with(library, pipeline, STAND_IN=f"{command} | head -c 100")
