"""How `comber run` reads launch files and arrays, and compares results."""

import json

import numpy as np
import pytest
from assembly_kernel import AssemblyKernel


@pytest.fixture
def kernel(comber):
    """A kernel that ends at once, so a buffer is compared as it was given."""
    return AssemblyKernel(comber, "s_endpgm")


def run(kernel, /, second=None, status=0, encode=str.encode, **changes):
    path = kernel.write_launch()
    launch = {**json.loads(path.read_text()), **changes}
    if second is not None:
        launch["args"][1] = second
    path.write_bytes(encode(json.dumps({key: value for key, value in launch.items() if value is not None}, indent=1)))
    return kernel.comber("run", "--code", kernel.code, path, status=status)


f32 = np.float32
ONE_UP = np.nextafter(f32(1), f32(2))
TABLE = np.arange(6, dtype=np.int32).reshape(2, 3)
COMPARISONS = [
    (f32([0.0]), f32([-0.0]), {}, False),
    (f32([0.0, np.nan]), f32([-0.0, -np.nan]), {"ulp": 0}, True),
    (f32([ONE_UP]), f32([1]), {"ulp": 1}, True),
    (f32([ONE_UP]), f32([1]), {"ulp": 0}, False),
    (f32([1e-45]), f32([-1e-45]), {"ulp": 1}, False),
    (f32([101]), f32([100]), {"rtol": 0.011}, True),
    (f32([101]), f32([100]), {"rtol": 0.005, "atol": 0.4}, False),
    (f32([1]), f32([np.inf]), {"rtol": 1}, False),
    (f32([np.nan]), f32([1]), {"atol": 1e30}, False),
    (np.uint16([0x3f81]), np.uint16([0x3f80]), {"as": "bf16", "atol": 0.01}, True),
    (np.uint16([0x3f81]), np.uint16([0x3f80]), {"atol": 0.01}, False),
    (np.int64([2**62]), np.int64([2**62 + 1]), {"atol": 0}, False),
    (np.int8([1, 2, 3, 4]), np.int8([1, 0, 3, 0]), {"stride": 2, "compare": 1}, True),
    (np.int8([1, 2, 3, 4]), np.int8([1, 0, 0, 4]), {"stride": 2, "compare": 1}, False),
    (TABLE, np.asfortranarray(TABLE), {}, True),
    (TABLE, TABLE.astype(">i4"), {}, True),
    (np.array(True), np.uint8([1]), {}, True),
    (f32([]), f32([]), {}, True),
]


@pytest.mark.parametrize("got, want, rule, passes", COMPARISONS)
def test_comparison(kernel, got, want, rule, passes):
    np.save(kernel.folder / "got", got)
    np.save(kernel.folder / "wanted", want)
    done = run(kernel, {"buffer": "got.npy", "expect": "wanted.npy", **rule}, status=0 if passes else 1)
    assert done.stdout.endswith("1 passed, 0 failed\n" if passes else "0 passed, 1 failed\n")
    assert passes or "elements differ" in done.stderr


@pytest.mark.parametrize("encode", [lambda text: text.encode("utf-8-sig"),
                                    lambda text: text.replace("\n", "\r\n").encode()])
def test_text_from_other_systems(kernel, encode):
    run(kernel, encode=encode)


@pytest.mark.parametrize("entry, value", [({"f64": -np.inf}, np.float64(-np.inf)), ({"f64": 0.1}, np.float64(0.1)),
                                          ({"f64": np.nan}, np.float64(np.nan)), ({"i64": -2.0}, np.int64(-2)),
                                          ({"i64": 2**64 - 1}, np.int64(-1)), ({"null": True}, np.int64(0)),
                                          ({"bytes": "0102030405060aFF"}, np.uint64(0xff0a060504030201))])
def test_scalar_reaches_the_kernel(comber, entry, value):
    kernel = AssemblyKernel(comber, "v_mov_b32 v2, s6; v_mov_b32 v3, s7; global_store_dwordx2 v1, v[2:3], s[4:5];"
                            "s_endpgm")
    np.save(kernel.folder / "given", np.uint64([7, 0, 0, 0]))
    np.save(kernel.folder / "wanted", np.array([value, 0, 0, 0], value.dtype))
    run(kernel, args=[{"buffer": "given.npy", "expect": "wanted.npy"}, entry], group_size=[1.0])


MISTAKES = [
    ({"encode": lambda text: b""}, "test.json:1:1: error: not valid JSON"),
    ({"encode": lambda text: b'{\n "kernel" 1}'}, "test.json:2:11: error: not valid JSON"),
    ({"encode": lambda text: b"[]"}, "one JSON object"),
    ({"kernel": None}, "'kernel' is missing"),
    ({"kernel": "other"}, "no kernel 'other'; the code has 'test'"),
    ({"groups": [0, 1, 1]}, "'groups' takes whole numbers from 1"),
    ({"groups": 4}, "'groups' must list"),
    ({"group_size": [1024, 2, 1]}, "does not fit the kernel"),
    ({"dynamic_lds": 65536}, "bytes of LDS"),
    ({"args": []}, "takes 2 arguments, but the launch gives 0"),
    ({"second": {"i32": 1}}, "argument 1: the kernel takes 8 bytes"),
    ({"second": {"i8": 256}}, "fits 8 bits"),
    ({"second": {"i64": 1.5}}, "whole number"),
    ({"second": {"bytes": "0g"}}, "hexadecimal"),
    ({"second": {"buffer": "absent.npy"}}, "absent.npy"),
    ({"second": {"buffer": "test.s"}}, "not a NumPy"),
    ({"second": {"buffer": "out.npy", "expected": "out.npy"}}, "unknown key 'expected'"),
    ({"second": {"buffer": "out.npy", "expect": "in.npy"}}, "expected array has 2048"),
]


@pytest.mark.parametrize("change, message", MISTAKES)
def test_mistake(kernel, change, message):
    assert message in run(kernel, status=1, **change).stderr


@pytest.mark.parametrize("length", [3, 40, 130])
def test_truncated_array(kernel, length):
    np.save(kernel.folder / "short", TABLE)
    path = kernel.folder / "short.npy"
    path.write_bytes(path.read_bytes()[:length])
    assert "short.npy" in run(kernel, {"buffer": "short.npy"}, status=1).stderr


def test_folder_goes_on_after_a_failure(kernel):
    kernel.write_launch()
    (kernel.folder / "a.json").write_text("{}")
    done = kernel.comber("run", "--code", kernel.code, kernel.folder, status=1)
    assert done.stdout.endswith("1 passed, 1 failed\n")


def test_code_for_another_chip(kernel):
    assert "is for gfx942, not gfx1100" in kernel.fault("-mcpu=gfx1100")


def test_recorded_results_are_arrays_that_the_same_launch_then_matches(kernel):
    np.save(kernel.folder / "got", np.int16([[1, -2], [3, 4]]))
    path = kernel.write_launch()
    launch = json.loads(path.read_text())
    launch["args"][1] = {"buffer": "got.npy", "expect": "new.npy"}
    path.write_text(json.dumps(launch))
    kernel.comber("run", "--record", "--code", kernel.code, path)
    recorded = np.load(kernel.folder / "new.npy")
    assert recorded.dtype == np.int16 and recorded.tolist() == [1, -2, 3, 4]
    kernel.comber("run", "--code", kernel.code, path)


def test_a_buffer_points_into_itself_while_the_kernel_runs(comber):
    kernel = AssemblyKernel(comber, """
        s_load_dwordx2 s[8:9], s[6:7], 8
        v_mov_b32 v2, 0
        v_mov_b32 v3, 7
        WAIT
        global_store_dword v2, v3, s[8:9]
        s_endpgm""")
    np.save(kernel.folder / "got", np.uint64([0, 24, 0, 0]))
    np.save(kernel.folder / "wanted", np.uint64([0, 24, 0, 7]))
    assert "1 passed" in run(kernel, {"buffer": "got.npy", "pointers": [8], "expect": "wanted.npy"}).stdout


@pytest.mark.parametrize("pointers", [8, [4], [32], [8, 8], [-8]])
def test_a_pointer_must_lie_in_its_buffer(kernel, pointers):
    np.save(kernel.folder / "got", np.zeros(4, np.uint64))
    assert "'pointers'" in run(kernel, {"buffer": "got.npy", "pointers": pointers}, status=1).stderr


CHASE = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %x, { ptr addrspace(1), ptr addrspace(1) } %pair) {
  %table = extractvalue { ptr addrspace(1), ptr addrspace(1) } %pair, 0
  %inside = extractvalue { ptr addrspace(1), ptr addrspace(1) } %pair, 1
  %out = load ptr addrspace(1), ptr addrspace(1) %table
  %value = load i32, ptr addrspace(1) %inside
  store i32 %value, ptr addrspace(1) %out
  ret void
}"""


def chase(comber, addresses, *flags, status=0):
    """The structure points to a table that points to byte 4 of the output, and to byte 8 of the first argument."""
    for name, array in dict(x=np.int32([5, 6, 7]), table=np.uint64([4]), out=np.int32([0, 0]),
                            wanted=np.int32([0, 7])).items():
        np.save(comber.folder / name, array)
    pair = {"bytes": np.uint64([0, 8]).tobytes().hex(), "addresses": addresses}
    path = comber.folder / "chase.json"
    path.write_text(json.dumps({"module": comber.source(CHASE).name, "kernel": "k", "groups": [1], "group_size": [1],
                                "args": [{"buffer": "x.npy", "name": "x"}, pair]}))
    return comber("run", "-mcpu=gfx942", *flags, path, status=status)


def table(expect="wanted.npy"):
    return {"at": 0, "buffer": "table.npy", "expect": "table.npy",
            "addresses": [{"at": 0, "buffer": "out.npy", "name": "out", "expect": expect}]}


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_structures_and_tables_hold_addresses(comber, flags):
    assert "1 passed" in chase(comber, [table(), {"at": 8, "of": "x"}], *flags).stdout
    assert "buffer 'out': " in chase(comber, [table("out.npy"), {"at": 8, "of": "x"}], *flags, status=1).stderr


@pytest.mark.parametrize("second, message", [
    ({"at": 9, "of": "x"}, "does not fit in 16 bytes"),
    ({"at": 7, "of": "x"}, "overlap"),
    ({"at": 8, "of": "y"}, "no buffer has the name 'y'"),
    ({"at": 8}, "either 'buffer' or 'of'"),
    ({"at": 8, "of": "x", "expect": "x.npy"}, "unknown key 'expect'"),
    ({"at": 8, "buffer": "x.npy", "name": "x"}, "two buffers have the name 'x'"),
    ({"at": 8, "buffer": "out.npy"}, "offset 8 of the buffer whose address is at 8 in argument 1 (8 bytes)"),
])
def test_wrong_addresses(comber, second, message):
    assert message in chase(comber, [table(), second], status=1).stderr
