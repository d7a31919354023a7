"""The stack, which the older chips reach through a buffer descriptor, as llc's code does."""

import re

import numpy as np
import pytest
from lane_kernel import expect, inputs, kernel

X = inputs(np.uint32)
CHIPS = ["gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030"]
WAVES = [(chip, ()) for chip in CHIPS] + [("gfx1030", ("-mattr=+wavefrontsize64",))]

# A wide store beyond the reach of an offset, read back at a divergent, a uniform and a flat address.
FRAME = """%slot = alloca [1200 x i32], align 64, addrspace(5)
  %far = getelementptr i32, ptr addrspace(5) %slot, i32 1100
  %one = insertelement <4 x i32> <i32 0, i32 10, i32 20, i32 30>, i32 %x, i32 0
  store volatile <4 x i32> %one, ptr addrspace(5) %far
  {between}
  %index = and i32 %x, 3
  %own = getelementptr i32, ptr addrspace(5) %far, i32 %index
  %a = load volatile i32, ptr addrspace(5) %own
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %same = getelementptr i32, ptr addrspace(5) %far, i32 %group
  %b = load volatile i32, ptr addrspace(5) %same
  %flat = addrspacecast ptr addrspace(5) %far to ptr
  %hidden = call ptr asm "", "=v,0"(ptr %flat)
  %c = load volatile i32, ptr %hidden
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c"""
CLOBBER = 'call void asm sideeffect "s_mov_b64 s[0:1], 0\\0As_mov_b64 s[2:3], 0", "~{s[0:3]}"()'


def from_frame(x):
    return np.where(x & 3, 10 * (x & 3), x) + 2 * x


def callee(between):
    return f"define i32 @callee(i32 %x) noinline {{\n  {FRAME.format(between=between)}\n  ret i32 %r\n}}\n"


@pytest.mark.parametrize("chip, flags", WAVES)
@pytest.mark.parametrize("between", ["", CLOBBER], ids=["plain", "s0 to s3 clobbered"])
def test_frames_of_a_kernel_and_its_callee(comber, chip, flags, between):
    call = f"{between}\n%got = call i32 @callee(i32 %x)\n{between}\nstore volatile i32 %got, ptr addrspace(5) %far"
    inner = from_frame(X)
    want = np.where(X & 3, 10 * (X & 3), inner) + 2 * inner
    # The kernel's slot is dynamic, and on gfx942 llc 22 scales its size as if for the descriptor.
    with_llc = not between and not flags and chip != "gfx942"
    expect(comber, FRAME.format(between=call), X, want, chip, callee(between), flags, llc=with_llc)


@pytest.mark.parametrize("chip", CHIPS)
def test_the_stack_is_reached_as_llc_reaches_it(comber, chip):
    assembly = comber.assembly(callee("") + kernel("%r = call i32 @callee(i32 %x)"), chip=chip)
    stores = set(re.findall(r"(?:buffer|scratch)_store_\w+", assembly))
    assert "scratch_store_dwordx4" in stores if chip == "gfx942" else stores == {"buffer_store_dword"}
    assert ("private_segment_buffer 1" in assembly) == (chip != "gfx942")


def test_assembly_that_leaves_no_room_for_the_descriptor_is_refused(comber):
    clobbers = ",".join(f"~{{s{number}}}" for number in (0, *range(36, 100, 4)))
    body = FRAME.format(between=f'call void asm sideeffect "", "{clobbers}"()')
    assert "no four SGPRs" in comber.refusal(kernel(body), chip="gfx90a")
