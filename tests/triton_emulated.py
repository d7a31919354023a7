"""Triton's launches on the emulator. test_triton.py runs this in an interpreter that has Triton and PyTorch."""

import os
from unittest import mock

import pytest
import torch
import triton
import triton.language as tl

import comber
import comber.triton

COMPILER = os.environ["COMPILER"]
comber.triton.install(emulate="gfx942", compiler=COMPILER)


@triton.jit
def scale(x, out, factor, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) * factor, mask=i < n)


@triton.jit
def gather_rows(table, out):
    row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0) * 16 + tl.arange(0, 16), tl.load(row + tl.arange(0, 16)))


def test_a_module_that_triton_gives_up_is_unloaded():
    utils = triton.runtime.driver.active.utils
    kernel = scale.warmup(torch.ones(1), torch.ones(1), 0.5, 1, BLOCK=64, grid=(1,))
    first = utils.load_binary("scale", kernel.asm["hsaco"], 0, 0)[0]
    utils.unload_module(first)
    with mock.patch.object(comber.Module, "unload", autospec=True) as unload:
        utils.load_binary("scale", kernel.asm["hsaco"], 0, 0)
    unload.assert_called_once_with(first)


def test_views_of_one_tensor():
    both = torch.arange(2000.)
    kernel = scale[(4,)](both[:1000], both[1000:], 0.5, 1000, BLOCK=256)
    assert torch.equal(both[1000:], torch.arange(1000.) / 2)
    assert hasattr(kernel.metadata, "comber_version") == (COMPILER == "comber") and kernel.n_regs > 0


def test_a_table_of_pointers_to_tensors_that_are_no_arguments():
    rows, out = [torch.rand(20) for _ in range(3)], torch.empty(3, 16)
    gather_rows[(3,)](torch.tensor([row[4:].data_ptr() for row in rows]), out)
    assert torch.equal(out, torch.stack(rows)[:, 4:])


def test_an_overrun_names_the_argument():
    with pytest.raises(comber.LaunchError, match=r"offset 4000 of the tensor of argument 'out' \(4000 bytes\)"):
        scale[(4,)](torch.ones(1001), torch.ones(1000), 0.5, 1001, BLOCK=256)


def test_an_underrun_is_reported_though_the_hardware_drops_it():
    @triton.jit
    def shifted(out, by):
        tl.store(out + by + tl.arange(0, 64), 1.0)

    with pytest.warns(comber.LaunchWarning, match="offset -16 of the tensor of argument 'out'"):
        shifted[(1,)](torch.zeros(64), -4)


def test_the_autotuner_ranks_by_modelled_cycles_and_says_so():
    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (8, 1024)], key=["n"])(scale)
    x, out = torch.rand(1024), torch.empty(1024)
    with pytest.warns(UserWarning, match="modelled cycles"):
        tuned[lambda meta: (1024 // meta["BLOCK"],)](x, out, 2.0, 1024)
    assert tuned.best_config.kwargs == {"BLOCK": 1024} and torch.equal(out, 2 * x)
    with pytest.warns(UserWarning, match="modelled cycles"):
        cycles = triton.testing.do_bench(lambda: scale[(1,)](x, out, 2.0, 1024, BLOCK=1024))
    assert cycles == pytest.approx(tuned.configs_timings[tuned.best_config][0])
