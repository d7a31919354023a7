"""comber.Device, and through it the C API's device."""

import numpy as np
import pytest
from conftest import TRIPLE
from front_ends import import_package

MODULE = TRIPLE + """
@total = protected addrspace(1) global i32 100
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }]
    [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
define internal void @start() {
  %old = atomicrmw add ptr addrspace(1) @total, i32 1 monotonic
  ret void
}
; total += **table
define amdgpu_kernel void @add(ptr addrspace(1) %table) {
  %p = load ptr, ptr addrspace(1) %table
  %x = load i32, ptr %p
  %old = atomicrmw add ptr addrspace(1) @total, i32 %x monotonic
  ret void
}
; Every workgroup waits for all the others.
define amdgpu_kernel void @meet(ptr addrspace(1) %count, i32 %groups) {
  %old = atomicrmw add ptr addrspace(1) %count, i32 1 seq_cst
  br label %wait
wait:
  call void @llvm.amdgcn.s.sleep(i32 1)
  %now = load atomic i32, ptr addrspace(1) %count seq_cst, align 4
  %all = icmp eq i32 %now, %groups
  br i1 %all, label %end, label %wait
end:
  ret void
}"""
ONE = dict(groups=1, group_size=1)


@pytest.fixture
def api(comber_path):
    return import_package(comber_path)


@pytest.fixture
def device(api):
    return api.Device("gfx942")


@pytest.fixture
def module(api, device):
    return device.load(api.compile(MODULE, "gfx942"))


def add(module, pointer):
    module.run([np.uint64([int(pointer)])], kernel="add", **ONE)
    return module.device.read(module.variable("total"), np.int32)[0]


def test_variables_and_memory_last_and_stored_pointers_work(device, module):
    values = device.upload(np.int32([1, 20]))
    on_host = np.int32([300, 4000])
    device.share(on_host)
    assert [add(module, values), add(module, values[4:]), add(module, on_host.ctypes.data + 4)] == [102, 122, 4122]
    device.write(module.variable("total"), np.int32(5))
    assert add(module, module.variable("total")) == 10
    table = device.upload(np.uint64([values.address]))
    counts = module.run([table], kernel="add", statistics=True, **ONE)
    assert counts.instructions > 0 and 0 < counts.cycles_low_latency < counts.cycles_high_latency


def test_reports_name_the_allocation_and_leave_the_device_usable(api, device, module):
    values = device.upload(np.zeros(100, np.int32), "the weights")
    with pytest.raises(api.LaunchError, match=r"out of bounds, at offset 400 of the weights \(400 bytes\)"):
        add(module, values.address + 400)
    assert add(module, values) == 101
    device.free(values)
    with pytest.raises(api.LaunchError, match=r"after free, at offset 8 of the weights \(400 bytes\)"):
        add(module, values[8:])
    with pytest.raises(api.Error, match="use after free: the weights"):
        device.read(values)
    with pytest.raises(api.Error, match="already been freed"):
        device.free(values)


def test_thousands_of_allocations_stay_apart(api, device, module):
    buffers = [device.upload(np.full(64, index, np.int32)) for index in range(3000)]
    assert add(module, buffers[2999][252:]) == 101 + 2999
    with pytest.raises(api.LaunchError, match="at offset -4 of allocation 2001 "):
        add(module, buffers[2000].address - 4)


def test_a_cooperative_launch_runs_all_workgroups_at_once(api, module):
    count = np.zeros(1, np.int32)
    module.run([count, np.int32(24)], kernel="meet", groups=24, group_size=1, cooperative=True, step_limit=100_000)
    assert count[0] == 24
    with pytest.raises(api.LaunchError, match="cooperative launch of 9999 workgroups is too large"):
        module.run([count, np.int32(0)], kernel="meet", groups=9999, group_size=1, cooperative=True)


def test_mistakes(api, device, module):
    array = np.zeros(8, np.int32)
    shared = device.share(array, "the first")
    for error, message, call in [
        (ValueError, "gfx94", lambda: api.Device("gfx94")),
        (api.Error, "is for gfx1100, not gfx942", lambda: device.load(api.compile(MODULE, "gfx1100"))),
        (api.Error, "overlaps the first", lambda: device.share(array[4:])),
        (api.Error, "out of bounds of the first", lambda: device.write(shared[4:], array)),
        (api.Error, "not the start", lambda: device.free(shared[4:])),
        (api.Error, "not the start", lambda: device.free(module.handle)),
        (api.Error, "no variable 'sum'", lambda: module.variable("sum")),
        (api.Error, "limit of 16 GiB", lambda: device.allocate(1 << 40)),
    ]:
        with pytest.raises(error, match=message):
            call()
    module.unload()
    with pytest.raises(ValueError, match="not loaded"):
        module.run([], kernel="add", **ONE)


def test_warnings_need_not_be_errors(api):
    """Two waves store different values in one word of LDS."""
    code = api.compile(TRIPLE + """@word = addrspace(3) global i32 poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          store i32 %id, ptr addrspace(3) @word
          store i32 7, ptr addrspace(1) %out
          ret void }""", "gfx942")
    out = np.zeros(1, np.int32)
    with pytest.warns(api.LaunchWarning, match="race"):
        api.run(code, [out], groups=1, group_size=128, fail_on_warning=False)
    assert out[0] == 7
    with pytest.raises(api.LaunchError, match="race"):
        api.run(code, [out], groups=1, group_size=128)


@pytest.mark.parametrize("chip", ["gfx90a", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250"])
@pytest.mark.parametrize("clock", ["readcyclecounter", "readsteadycounter"])
def test_clocks_run_and_go_on_from_launch_to_launch(api, chip, clock):
    module = api.Device(chip).load(api.compile(TRIPLE + f"""
define amdgpu_kernel void @sleep(ptr addrspace(1) %out) {{
  %start = call i64 @llvm.{clock}()
  br label %wait
wait:
  %now = call i64 @llvm.{clock}()
  %passed = sub i64 %now, %start
  %is_over = icmp ugt i64 %passed, 1000
  br i1 %is_over, label %end, label %wait
end:
  store i64 %start, ptr addrspace(1) %out
  ret void
}}""", chip))
    starts = [np.zeros(1, np.int64) for _ in range(2)]
    counts = [module.run([start], step_limit=1500, statistics=True, **ONE).instructions for start in starts]
    assert starts[1] - starts[0] == counts[0] == counts[1] > 1000
