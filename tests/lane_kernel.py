"""Runs a few lines of IR on the emulator, in two lanes of three, with Comber's code and with llc's."""

import json

import numpy as np
from conftest import run

LANES = 64
KERNEL = """
define amdgpu_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {attributes} {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr {type}, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr {type}, ptr addrspace(1) %out, i32 %lane
  %x = load {type}, ptr addrspace(1) %from
  %third = urem i32 %lane, 3
  %active = icmp ne i32 %third, {left_out}
  br i1 %active, label %body, label %end
body:
  {body}
  br label %last
last:
  br label %end
end:
  %result = phi {type} [%x, %entry], [%r, %last]
  store {type} %result, ptr addrspace(1) %to
  ret void
}}
"""
ACTIVE = np.arange(LANES) % 3 != 0


def inputs(dtype=np.int32):
    limits = np.iinfo(dtype)
    return np.random.default_rng(1).integers(limits.min, limits.max, LANES, dtype=dtype)


def kernel(body, bits=32, attributes="", all_lanes=False):
    return KERNEL.format(type=f"i{bits}", body=body, attributes=attributes, left_out=3 if all_lanes else 0)


def expect(comber, body, x, results, chip="gfx942", extra="", flags=(), attributes="", llc=False, all_lanes=False):
    """Runs `body`, from %x to %r. The inactive lanes must keep their input. With `llc`, its code must agree."""
    np.save(comber.folder / "in.npy", x)
    np.save(comber.folder / "want.npy", np.where(ACTIVE | all_lanes, results, x).astype(x.dtype))
    module = comber.source(extra + kernel(body, 8 * x.itemsize, attributes, all_lanes))
    launch = {"module": module.name, "kernel": "test", "groups": [1, 1, 1], "group_size": [LANES, 1, 1],
              "args": [{"buffer": "in.npy"}, {"buffer": "in.npy", "expect": "want.npy"}]}
    path = comber.folder / "launch.json"
    path.write_text(json.dumps(launch))
    comber("run", f"-mcpu={chip}", "--verify", *flags, path)
    if llc:
        run("llc-22", f"-mcpu={chip}", "-filetype=obj", module, "-o", comber.folder / "llc.o")
        comber("run", "--code", comber.folder / "llc.o", path)


def per_wave(chip, x, reduce):
    size = 64 if chip.startswith("gfx9") else 32
    return np.repeat([reduce(wave[on]) for wave, on in zip(x.reshape(-1, size), ACTIVE.reshape(-1, size))], size)
