"""Float divisions that share a divisor go through doubles, and must still give the host's bits."""

import itertools
import json

import numpy as np
import pytest

GROUPS = 256
SPECIAL = np.array([0, 1, 2, 3, 0x7FFFFF, 0x800000, 0x3F800000, 0x3FFFFFFF, 0x7F7FFFFF, 0x7F800000, 0x7FC00000],
                   np.uint32)
CONSTANTS = [3.0, 49.0, -768.0, 98.0, 0.0, np.inf, 2.0**-149 * 3, 2.0**127 * 1.5]


def operands(divisors, random):
    """Dividends at random, with quotients beside a midpoint, and with quotients that are a denormal midpoint."""
    count = len(divisors)
    anything = random.integers(0, 2**32, count, np.uint32).view(np.float32)
    midpoints = (random.integers(2**23, 2**24, count) + 0.5) * 2.0 ** random.integers(-60, 10, count)
    ties = (random.integers(0, 64, count) + 0.5) * 2.0**-149
    return np.stack([anything, midpoints * divisors, ties * divisors, 2.0**128 * (1 - 2.0**-25) * divisors], 1)


@pytest.mark.parametrize("constant", [None, *CONSTANTS])
@np.errstate(all="ignore")
def test_quotients_are_rounded_once(comber, constant):
    random, count = np.random.default_rng(3), 64 * GROUPS
    divisors = random.integers(0, 2**32, count, np.uint32).view(np.float32)
    divisors[::2] = random.integers(1, 2**16, count // 2) * 2
    specials = np.concatenate([SPECIAL, SPECIAL | 1 << 31]).view(np.float32)
    pairs = np.array(list(itertools.product(specials, specials)))
    divisors[:len(pairs)] = pairs[:, 1]
    if constant is not None:
        divisors[:] = constant
    dividends = operands(divisors.astype(np.float64), random).astype(np.float32)
    dividends[:len(pairs), 0] = pairs[:, 0]
    divisor = "%loaded" if constant is None else f"0x{np.float64(constant).view(np.uint64):016X}"
    module = comber.source(f"""
define amdgpu_kernel void @k(ptr addrspace(1) %x, ptr addrspace(1) %y) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 6
  %i = add i32 %first, %lane
  %p = getelementptr <4 x float>, ptr addrspace(1) %x, i32 %i
  %q = getelementptr float, ptr addrspace(1) %y, i32 %i
  %n = load <4 x float>, ptr addrspace(1) %p
  %loaded = load float, ptr addrspace(1) %q
  %one = insertelement <4 x float> poison, float {divisor}, i32 0
  %d = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  %r = fdiv <4 x float> %n, %d
  store <4 x float> %r, ptr addrspace(1) %p
  ret void
}}""")
    assembly = comber("compile", "-mcpu=gfx942", "-fp-contract=fast", module, "-o", "-").stdout
    assert "v_cvt_f32_f64" in assembly and "v_div_fixup_f32" not in assembly
    np.save(comber.folder / "x.npy", dividends)
    np.save(comber.folder / "y.npy", divisors)
    launch = {"module": module.name, "kernel": "k", "groups": [GROUPS], "group_size": [64],
              "args": [{"buffer": "x.npy", "expect": "got.npy"}, {"buffer": "y.npy"}]}
    (comber.folder / "k.json").write_text(json.dumps(launch))
    comber("run", "-mcpu=gfx942", "-fp-contract=fast", "--verify", "--record", comber.folder / "k.json")
    got, want = np.load(comber.folder / "got.npy").view(np.float32), (dividends / divisors[:, None]).ravel()
    assert ((got.view(np.uint32) == want.view(np.uint32)) | np.isnan(got) & np.isnan(want)).all()
