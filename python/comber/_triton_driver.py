"""A driver for Triton that launches kernels on the emulator, in the memory of CPU tensors."""

from __future__ import annotations

import functools
import gc
import threading
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

import comber

_LARGEST_GROUP = 1024
# Where the host keeps tensors. Most integers that are no addresses lie outside.
_HOST_ADDRESSES = range(1 << 20, 1 << 48)
_FLOAT_TYPES = {"fp16": np.float16, "fp32": np.float32, "f32": np.float32, "fp64": np.float64}


class ModelledTimeWarning(UserWarning):
    """What Triton takes for milliseconds are modelled cycles."""


def _scalar(kind: str, value: Any) -> bytes:
    if kind == "bf16":
        return np.float32(value).tobytes()[2:]
    if kind in _FLOAT_TYPES:
        with np.errstate(over="ignore"):
            return np.array(value, _FLOAT_TYPES[kind]).tobytes()
    size = max(int(kind[1:]) // 8, 1)
    return (int(value) % (1 << 8 * size)).to_bytes(size, "little")


def _flatten(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The kernel's own arguments for one of Python's."""
    if isinstance(kind, tuple):
        for index, (inner, item) in enumerate(zip(kind, value)):
            yield from _flatten(f"{name}[{index}]", inner, item)
    elif kind.startswith("tensordesc"):
        yield name, "*", value.base
        yield from ((name, "i64", number) for number in (*value.shape, *value.strides))
        yield name, "i1", value.padding == "nan"
        yield from ((name, "i32", number) for number in value.shape)
        yield from ((name, "i64", number) for number in value.strides)
    elif kind != "constexpr":
        yield name, kind, value


def _tensor_of(name: str, value: Any) -> Any:
    tensor = value if isinstance(value, torch.Tensor) else getattr(value, "base", None)  # As `reinterpret` wraps it.
    if not isinstance(tensor, torch.Tensor) or tensor.device.type != "cpu":
        raise ValueError(f"argument '{name}' must be a tensor on the CPU, since kernels run on Comber's emulator")
    return tensor


def _extent(tensor: Any) -> tuple[int, int]:
    storage = tensor.untyped_storage()
    return storage.data_ptr(), storage.data_ptr() + storage.nbytes()


def _addresses_in(tensor: Any) -> list[int]:
    if tensor.dtype not in (torch.int64, torch.uint64):
        return []
    values = _memory(*_extent(tensor))[:tensor.untyped_storage().nbytes() // 8 * 8].view(np.uint64)
    return list(values[(values >= _HOST_ADDRESSES.start) & (values < _HOST_ADDRESSES.stop)].tolist())


def _memory(start: int, end: int) -> np.ndarray[Any, Any]:
    if start == end:
        return np.empty(0, np.uint8)
    interface = {"data": (start, False), "shape": (end - start,), "typestr": "|u1", "version": 3}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface))


def _live_tensors() -> list[Any]:
    return [item for item in gc.get_objects() if type(item) in (torch.Tensor, torch.nn.Parameter)
            and item.device.type == "cpu" and item.layout == torch.strided and torch._C._has_storage(item)]


def _reached(addresses: list[int]) -> Iterator[Any]:
    """The tensors that these addresses lead to, directly or through tables."""
    unseen = _live_tensors() if addresses else []
    while addresses and unseen:
        wanted = np.unique(np.array(addresses, np.uint64))
        addresses, rest = [], []
        for tensor in unseen:
            first, last = np.searchsorted(wanted, np.array(_extent(tensor), np.uint64))
            if first == last:
                rest.append(tensor)
            else:
                addresses += _addresses_in(tensor)
                yield tensor
        unseen = rest


def _merged(tensors: Sequence[tuple[str, Any]]) -> list[tuple[int, int, str]]:
    """Views share a storage, and storages made from one array may overlap."""
    ranges: list[tuple[int, int, str]] = []
    for name, tensor in sorted(tensors, key=lambda entry: _extent(entry[1])[0]):
        start, end = _extent(tensor)
        if ranges and start < ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]), ranges[-1][2])
        elif start != end:
            ranges.append((start, end, name))
    return ranges


class _Launcher:
    def __init__(self, driver: Driver, source: Any, metadata: Any) -> None:
        if metadata.num_ctas != 1 or getattr(metadata, "tensordesc_meta", None) or metadata.profile_scratch_size:
            raise NotImplementedError("the emulator has no clusters, no host-made TDM descriptors and no profiler")
        self.driver, self.signature, self.metadata = driver, source.signature, metadata

    def __call__(self, x: int, y: int, z: int, stream: int, module: comber.Module, packed_metadata: Any,
                 launch_metadata: Any, enter_hook: Any, exit_hook: Any, *values: Any) -> None:
        if len(values) != len(self.signature):
            raise TypeError(f"the kernel takes {len(self.signature)} arguments, and {len(values)} were given")
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z != 0:
            self.launch(module, (x, y, z), values)
        if exit_hook is not None:
            exit_hook(launch_metadata)

    def launch(self, module: comber.Module, grid: tuple[int, int, int], values: Sequence[Any]) -> None:
        arguments: list[bytes] = []
        tensors: list[tuple[str, Any]] = []
        addresses: list[int] = []
        for (parameter, declared), given in zip(self.signature.items(), values):
            for name, kind, value in _flatten(parameter, declared, given):
                if kind.startswith("*") and value is not None and not isinstance(value, int):
                    tensors.append((f"the tensor of argument '{name}'", _tensor_of(name, value)))
                    addresses += _addresses_in(tensors[-1][1])
                    arguments.append(_scalar("u64", value.data_ptr()))
                    continue
                if kind.startswith("*"):
                    kind, value = "u64", value or 0
                if kind in ("i64", "u64") and int(value) in _HOST_ADDRESSES:
                    addresses.append(int(value))
                arguments.append(_scalar(kind, value))
        tensors += (("a tensor that a stored pointer leads to", tensor) for tensor in _reached(addresses))
        # Triton adds two pointers, to scratch memory that AMD's back end does not use.
        self.driver.run(module, [*arguments, bytes(8), bytes(8)], _merged(tensors), grid, self.metadata)


class _Event:
    def __init__(self, driver: Driver, **_: Any) -> None:
        self.driver, self.cycles = driver, 0.0

    def record(self, stream: Any = None) -> None:
        self.driver.start_clock()
        self.cycles = self.driver.cycles

    def synchronize(self) -> None:
        """A launch has ended when it returns."""

    def elapsed_time(self, end: _Event) -> float:
        return end.cycles - self.cycles


class Driver(DriverBase):  # type: ignore[misc]
    """It is also its own `utils`."""

    def __init__(self, mcpu: str, fail_on_warning: bool) -> None:
        super().__init__()
        self.device = comber.Device(mcpu)
        self.fail_on_warning = fail_on_warning
        self.utils = self
        self.lock = threading.Lock()
        self.cycles = 0.0
        self.counts_cycles = False
        self.unwanted: list[comber.Module] = []

    @classmethod
    def is_active(cls) -> bool:
        return True

    def launcher_cls(self, source: Any, metadata: Any) -> _Launcher:
        return _Launcher(self, source, metadata)

    def run(self, module: comber.Module, arguments: Sequence[bytes], memory: Sequence[tuple[int, int, str]],
            grid: tuple[int, int, int], metadata: Any) -> None:
        with self.lock, ExitStack() as shared:
            for start, end, name in memory:
                shared.callback(self.device.free, self.device.share(_memory(start, end), name))
            counts = module.run(arguments, kernel=metadata.name, groups=grid, dynamic_lds=metadata.shared,
                                group_size=metadata.num_warps * metadata.warp_size, statistics=self.counts_cycles,
                                cooperative=metadata.launch_cooperative_grid, fail_on_warning=self.fail_on_warning)
            if counts is not None:
                self.cycles += (counts.cycles_low_latency + counts.cycles_high_latency) / 2

    def load_binary(self, name: str, code: bytes, shared: int, device: int) -> tuple[Any, Any, int, int, int]:
        with self.lock:
            while self.unwanted:
                self.unwanted.pop().unload()
            module = self.device.load(code)
        kernel = next(kernel for kernel in module.kernels if kernel.name == name)
        return module, module, kernel.vgprs, kernel.scratch_bytes // 4, _LARGEST_GROUP

    def unload_module(self, module: comber.Module) -> None:
        """Triton 3.8 calls this from a finaliser, which may interrupt a launch, so the work waits for the next load."""
        self.unwanted.append(module)

    def get_device_properties(self, device: int) -> dict[str, Any]:
        chip = self.device.properties
        return {"arch": self.device.target, "warpSize": chip.wave_size, "max_shared_mem": chip.lds_bytes,
                "multiprocessor_count": chip.compute_units, "max_threads_per_sm": chip.lanes_per_unit,
                "max_num_regs": chip.registers_per_unit, "sm_clock_rate": 0, "mem_clock_rate": 0, "mem_bus_width": 0}

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.device.target.split(":")[0], self.device.properties.wave_size)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        if device != 0:
            raise ValueError("there is one emulated GPU, number 0")

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return torch.device("cpu")

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(ty_to_cpp(ty))

    def start_clock(self) -> None:
        warnings.warn("kernels run on Comber's emulator: they are ranked by modelled cycles, and what Triton reports "
                      "as milliseconds are those cycles", ModelledTimeWarning)
        self.counts_cycles = True

    def get_benchmarker(self) -> Callable[..., Any]:
        def count_cycles(call: Callable[[], Any], quantiles: Sequence[float] | None = None, **_: Any) -> Any:
            was_counting, before = self.counts_cycles, self.cycles
            self.start_clock()
            try:
                call()
            finally:
                self.counts_cycles = was_counting
            return self.cycles - before if quantiles is None else [self.cycles - before] * len(quantiles)

        return count_cycles

    # These serve `triton.testing.do_bench`.

    def get_device_interface(self) -> Any:
        return types.SimpleNamespace(Event=functools.partial(_Event, self), synchronize=lambda device=None: None,
                                     current_device=self.get_current_device)

    def get_empty_cache_for_benchmark(self) -> None:
        """Every launch starts with empty caches."""

    def clear_cache(self, cache: None) -> None:
        """Every launch starts with empty caches."""
