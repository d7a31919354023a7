"""Convergence, progress and traps, which random kernels cannot test, on the emulator."""

import json

import numpy as np
import pytest

OPENING = """define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
"""


def launch(comber, chip, body, expected, lanes=32, status=0):
    """Runs a kernel on a buffer of zeros."""
    code = comber.compile(f"{OPENING}{body}\n}}", chip=chip)
    np.save(comber.folder / "zeros.npy", np.zeros(len(expected), np.int32))
    np.save(comber.folder / "expected.npy", np.array(expected, np.int32))
    path = comber.folder / "k.json"
    path.write_text(json.dumps({"module": "module.ll", "kernel": "k", "groups": [1, 1, 1], "group_size": [lanes, 1, 1],
                                "args": [{"buffer": "zeros.npy", "expect": "expected.npy"}]}))
    return comber("run", "--step-limit=1000000", "--code", code, path, status=status)


def test_a_lock_that_is_released_inside_its_loop_makes_progress(comber, chip):
    launch(comber, chip, """
  %count = getelementptr i32, ptr addrspace(1) %out, i32 1
  br label %spin
spin:
  %try = cmpxchg ptr addrspace(1) %out, i32 0, i32 1 syncscope("agent") acquire monotonic
  %won = extractvalue {i32, i1} %try, 1
  br i1 %won, label %locked, label %next
locked:
  %old = load i32, ptr addrspace(1) %count
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %count
  store atomic i32 0, ptr addrspace(1) %out syncscope("agent") release, align 4
  br label %next
next:
  %done = phi i1 [true, %locked], [false, %spin]
  br i1 %done, label %end, label %spin
end:
  ret void""", [0, 128], lanes=128)


def test_lanes_that_leave_a_loop_in_different_rounds_meet_at_its_exit(comber, chip):
    launch(comber, chip, """
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %stay]
  %found = icmp eq i32 %i, %lane
  br i1 %found, label %hit, label %stay
stay:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %loop, label %end
hit:
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %others = trunc i64 %mask to i32
  %sum = add i32 %others, %i
  store i32 %sum, ptr addrspace(1) %mine
  br label %end
end:
  ret void""", [0xFFFFF + i for i in range(20)] + [0] * 12)


def guarded(lane, code):
    return f"""
  %bad = icmp eq i32 %lane, {lane}
  br i1 %bad, label %rare, label %end
rare:
  {code}
end:
  store i32 1, ptr addrspace(1) %mine
  ret void"""


def test_a_trap_fires_only_if_a_lane_reaches_it(comber, chip):
    trap = "call void @llvm.trap()\n  unreachable"
    launch(comber, chip, guarded(40, trap), [1] * 32)
    assert "trap" in launch(comber, chip, guarded(5, trap), [1] * 32, status=1).stderr


def test_an_endless_loop_holds_the_wave_only_if_a_lane_enters_it(comber, chip):
    launch(comber, chip, guarded(40, "br label %rare"), [1] * 32)
    assert "step limit" in launch(comber, chip, guarded(5, "br label %rare"), [1] * 32, status=1).stderr


@pytest.mark.parametrize("chip", ["gfx942", "gfx908"])
@pytest.mark.parametrize("base, scalar_offset", [("%bytes", "0"), ("0", "%bytes")])
def test_a_uniform_counter_differs_between_lanes_after_its_loop(comber, chip, base, scalar_offset):
    """So a descriptor or a scalar offset that is made of it needs a loop of its own."""
    launch(comber, chip, f"""
  br label %loop
loop:
  %count = phi i32 [0, %entry], [%next, %loop]
  %bytes = shl i32 %count, 2
  %start = getelementptr i8, ptr addrspace(1) %out, i32 {base}
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %start, i16 0, i64 256,
                                                                     i32 159744)
  %next = add i32 %count, 1
  %again = icmp ult i32 %count, %lane
  br i1 %again, label %loop, label %after
after:
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %next, ptr addrspace(8) %buffer, i32 0, i32 {scalar_offset},
                                                  i32 0)
  ret void""", list(range(1, 33)))
