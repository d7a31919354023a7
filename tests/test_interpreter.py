"""`comber run --interpret`. tests/unit/interpret plants faults in the IR; the random kernels cover the operations."""

import json

import numpy as np
import pytest

LANE = np.arange(64, dtype=np.uint32)
OPENING = """
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
"""


@pytest.fixture
def interpret(comber, tmp_path):
    """Gives the messages of a launch of 64 lanes."""

    def run(body, expected, status=0):
        np.save(tmp_path / "out.npy", np.zeros(64, np.uint32))
        np.save(tmp_path / "want.npy", expected.astype(np.uint32))
        launch = {"module": comber.source(OPENING + body + "\n}").name, "kernel": "k", "groups": [1, 1, 1],
                  "group_size": [64, 1, 1], "args": [{"buffer": "out.npy", "expect": "want.npy"}]}
        (tmp_path / "k.json").write_text(json.dumps(launch))
        return comber("run", "--interpret", "-mcpu=gfx942", tmp_path / "k.json", status=status).stderr

    return run


def test_lanes_meet_after_an_irreducible_cycle(interpret):
    body = """
      %odd = trunc i32 %id to i1
      br i1 %odd, label %a, label %b
    a:
      %x = phi i32 [%id, %entry], [%y.next, %b]
      %x.next = add i32 %x, 5
      %x.done = icmp ugt i32 %x.next, 70
      br i1 %x.done, label %end, label %b
    b:
      %y = phi i32 [%id, %entry], [%x.next, %a]
      %y.next = add i32 %y, 3
      br label %a
    end:
      %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
      %count = call i64 @llvm.ctpop.i64(i64 %lanes)
      %narrow = trunc i64 %count to i32
      %sum = add i32 %narrow, %x.next
      store i32 %sum, ptr addrspace(1) %own
      ret void"""
    first = np.where(LANE % 2, LANE + 5, LANE + 8).astype(int)
    assert interpret(body, 64 + first + 8 * np.maximum(0, -((first - 71) // 8))) == ""


def test_a_quotient_overflows_to_the_largest_number_when_rounding_toward_zero(interpret):
    body = """
      %bits = or i32 %id, 2130706432
      %huge = bitcast i32 %bits to float
      %tiny = bitcast i32 %id to float
      call void @llvm.set.rounding(i32 0) strictfp
      %q = call float @llvm.experimental.constrained.fdiv.f32(float %huge, float %tiny, metadata !"round.dynamic",
                                                              metadata !"fpexcept.strict") strictfp
      store float %q, ptr addrspace(1) %own
      ret void"""
    assert interpret(body, np.where(LANE == 0, 0x7f800000, 0x7f7fffff)) == ""


def test_the_emulator_then_starts_from_the_given_buffers(interpret):
    assert interpret("%old = atomicrmw add ptr addrspace(1) %own, i32 %id monotonic\nret void", LANE) == ""


@pytest.mark.parametrize("body, cause", [
    ("store i32 1, ptr addrspace(1) %own\nret void", "argument 0: 63 of 64 elements differ"),
    ("%next = getelementptr i32, ptr addrspace(1) %own, i32 1\nstore i32 %id, ptr addrspace(1) %next\nret void",
     "lane 63 is outside argument 0"),
    ("%less = sub nuw i32 62, %id\n%at = getelementptr i8, ptr addrspace(1) %out, i32 %less\n"
     "store i8 1, ptr addrspace(1) %at\nret void", "lane 63 has poison for an address"),
    ('%x = call i32 asm "v_bfrev_b32 $0, $1", "=v,v"(i32 %id)\nstore i32 %x, ptr addrspace(1) %own\nret void',
     "cannot interpret this inline assembly"),
])
def test_a_failure_names_the_pass_and_the_cause(interpret, body, cause):
    message = interpret(body, LANE, status=1)
    assert "after pass 'import': " in message and cause in message
