"""Selection's own sequences, run on the emulator against NumPy. The fuzzer covers ordinary arithmetic."""

import json

import numpy as np
import pytest

LANES = 64
KERNEL = """
define amdgpu_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr {type}, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr {type}, ptr addrspace(1) %out, i32 %lane
  %x = load {type}, ptr addrspace(1) %from
  %third = urem i32 %lane, 3
  %active = icmp ne i32 %third, 0
  br i1 %active, label %body, label %end
body:
  {body}
  br label %end
end:
  %result = phi {type} [%x, %entry], [%r, %body]
  store {type} %result, ptr addrspace(1) %to
  ret void
}}
"""
ACTIVE = np.arange(LANES) % 3 != 0


def inputs(dtype=np.int32):
    limits = np.iinfo(dtype)
    return np.random.default_rng(1).integers(limits.min, limits.max, LANES, dtype=dtype)


def expect(comber, body, x, results, chip="gfx942", extra=""):
    """Runs `body`, from %x to %r, in two lanes of three. The others must keep their input."""
    np.save(comber.folder / "in.npy", x)
    np.save(comber.folder / "want.npy", np.where(ACTIVE, results, x).astype(x.dtype))
    module = comber.source(extra + KERNEL.format(type=f"i{8 * x.itemsize}", body=body))
    launch = {"module": module.name, "kernel": "test", "groups": [1, 1, 1], "group_size": [LANES, 1, 1],
              "args": [{"buffer": "in.npy"}, {"buffer": "in.npy", "expect": "want.npy"}]}
    (comber.folder / "launch.json").write_text(json.dumps(launch))
    comber("run", f"-mcpu={chip}", "--verify", comber.folder / "launch.json")


def per_wave(chip, x, reduce):
    size = 64 if chip.startswith("gfx9") else 32
    return np.repeat([reduce(wave[on]) for wave, on in zip(x.reshape(-1, size), ACTIVE.reshape(-1, size))], size)


REDUCTIONS = {
    "add": lambda x: x.sum(dtype=x.dtype), "sub": lambda x: (-x).sum(dtype=x.dtype), "min": np.min, "max": np.max,
    "umin": lambda x: x[x.view(f"u{x.itemsize}").argmin()], "umax": lambda x: x[x.view(f"u{x.itemsize}").argmax()],
    "and": np.bitwise_and.reduce, "or": np.bitwise_or.reduce, "xor": np.bitwise_xor.reduce,
}


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("operation", REDUCTIONS)
def test_wave_reduction_leaves_out_inactive_lanes(comber, chip, dtype, operation):
    x = inputs(dtype)
    kind = f"i{8 * x.itemsize}"
    body = f"%r = call {kind} @llvm.amdgcn.wave.reduce.{operation}({kind} %x, i32 0)"
    expect(comber, body, x, per_wave(chip, x, REDUCTIONS[operation]), chip)


def test_whole_wave_mode_reads_inactive_lanes_and_spares_them(comber, chip):
    x = inputs()
    body = """%all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 1000)
              %other = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 true)
              %sum = add i32 %other, %all
              %r = call i32 @llvm.amdgcn.strict.wwm(i32 %sum)"""
    expect(comber, body, x, x + np.where(ACTIVE, x, np.int32(1000))[np.arange(LANES) ^ 1], chip)


def test_two_loaded_halves_make_one_dword(comber, chip):
    x = inputs()
    body = """%high.at = getelementptr i8, ptr addrspace(1) %from, i32 2
              %high = load volatile i16, ptr addrspace(1) %from
              %low = load volatile i16, ptr addrspace(1) %high.at
              %half = insertelement <2 x i16> poison, i16 %low, i32 0
              %pair = insertelement <2 x i16> %half, i16 %high, i32 1
              %r = bitcast <2 x i16> %pair to i32"""
    expect(comber, body, x, x.view(np.int16).reshape(-1, 2)[:, ::-1].copy().view(np.int32).ravel(), chip)


def test_paired_lds_reads_do_not_pass_a_store(comber, chip):
    x = inputs()
    body = """%a = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
              %b = getelementptr i32, ptr addrspace(3) %a, i32 1024
              %zero = and i32 %third, 4
              %hidden = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %zero)
              %same = getelementptr i32, ptr addrspace(3) %b, i32 %hidden
              %also = getelementptr i32, ptr addrspace(3) %a, i32 %hidden
              store i32 5, ptr addrspace(3) %also
              store i32 6, ptr addrspace(3) %same
              %first = load i32, ptr addrspace(3) %a
              store i32 %x, ptr addrspace(3) %same
              %second = load i32, ptr addrspace(3) %b
              %r = add i32 %first, %second"""
    expect(comber, body, x, x + np.int32(5), chip, "@tile = addrspace(3) global [2048 x i32] poison, align 4\n")


@pytest.mark.parametrize("mode", [0, 1, 2, 3, 8, 13, 19])
def test_rounding_mode_reads_back(comber, mode):
    body = f"""%hidden = call i32 asm "s_mov_b32 $0, {mode}", "=s"()
               call void @llvm.set.rounding(i32 %hidden)
               %r = call i32 @llvm.get.rounding()"""
    expect(comber, body, inputs(), mode)


@pytest.mark.parametrize("statement, constraints, result", [
    ("V_ADD3_U32 $0, $1, $1, 7", "=v,v", lambda x: x + x + 7),
    ("v_mov_b32 v0, $1 ; a comment\\0Av_add_u32 $0, v0, v0", "=v,v,~{v0}", lambda x: x + x),
    ("v_not_b32 v9, v7", "={v9},{v7}", np.invert),
    ("v_lshlrev_b32 $0, 1, $0", "=v,0", lambda x: x + x),
    ("v_accvgpr_read_b32 $0, $1", "=v,a", lambda x: x),
])
def test_inline_assembly(comber, statement, constraints, result):
    x = inputs()
    expect(comber, f'%r = call i32 asm sideeffect "{statement}", "{constraints}"(i32 %x)', x, result(x))
