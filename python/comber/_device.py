"""An emulated GPU whose memory and modules last from one launch to the next."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from comber import _library
from comber._compiler import Source, read
from comber._emulator import Argument, Buffer, Extent, prepare, require_plain, settle
from comber._library import encode, unsigned
from comber._results import Error, Kernel, kernels_of, require_success

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt


@dataclass(frozen=True)
class Properties:
    wave_size: int
    lds_bytes: int
    compute_units: int
    lanes_per_unit: int
    registers_per_unit: int


@dataclass(frozen=True)
class Statistics:
    """The cycles are modelled, for short and for long memory latencies. They rank kernels, and are no run times."""

    instructions: int
    cycles_low_latency: int
    cycles_high_latency: int


def _address(place: Buffer | int) -> int:
    return unsigned("the address", int(place), 64)


class Device:
    """An emulated GPU of this chip. Its memory is given back when it is collected."""

    def __init__(self, mcpu: str) -> None:
        self._handle = ctypes.c_void_p()
        with _library.invoke("device_open", encode(mcpu), ctypes.byref(self._handle)) as result:
            require_success(result, Error)
            self.target = _library.decode(result.target)
        weakref.finalize(self, _library.close_device, self._handle).atexit = False
        self.properties = Properties(*_library.device_properties(self._handle))
        self._owners: dict[int, object] = {}

    def _call(self, function: str, *arguments: Any) -> None:
        with _library.invoke(f"device_{function}", self._handle, *arguments) as result:
            require_success(result, Error)

    def allocate(self, size: int, name: str = "") -> Buffer:
        """Memory that starts as junk. Reports call it `name`."""
        address = ctypes.c_uint64()
        self._call("allocate", unsigned("size", size, 64), encode(name), ctypes.byref(address))
        return Buffer(address.value, size)

    def upload(self, array: npt.ArrayLike, name: str = "") -> Buffer:
        """A new allocation that holds a copy of the array."""
        import numpy as np

        values = np.asarray(array)
        buffer = self.allocate(values.nbytes, name)
        self.write(buffer, values)
        return buffer

    def share(self, array: np.ndarray[Any, Any], name: str = "") -> Buffer:
        """Lets kernels use the array in place, at the address that it has on the host, until `free`."""
        require_plain(array, "the array")
        if not array.flags.writeable:
            raise ValueError("the array is read-only; upload a copy")
        self._call("share", array.ctypes.data, array.nbytes, encode(name))
        self._owners[array.ctypes.data] = array
        return Buffer(array.ctypes.data, array.nbytes)

    def free(self, buffer: Buffer | int) -> None:
        """Ends an allocation, or the sharing of an array."""
        self._call("release", _address(buffer))
        self._owners.pop(int(buffer), None)

    def write(self, place: Buffer | int, values: npt.ArrayLike) -> None:
        import numpy as np

        array = np.ascontiguousarray(values)
        require_plain(array, "the array")
        self._call("write", _address(place), array.ctypes.data, array.nbytes)

    def read(self, buffer: Buffer, dtype: npt.DTypeLike = "uint8") -> np.ndarray[Any, Any]:
        """A copy of the buffer, as a flat array."""
        import numpy as np

        array = np.empty(buffer.size, np.uint8)
        self._call("read", _address(buffer), array.ctypes.data, array.nbytes)
        return array.view(dtype)

    def load(self, code: Source) -> Module:
        """Loads a code object or an object file, and runs its constructors."""
        data, handle = read(code)[0], ctypes.c_uint64()
        with _library.invoke("device_load", self._handle, data, len(data), ctypes.byref(handle)) as result:
            require_success(result, Error)
            return Module(self, handle.value, kernels_of(result))


@dataclass(frozen=True)
class Module:
    """Code on a device. Of its `kernels`, only the names, registers, LDS, scratch and spills are known."""

    device: Device
    handle: int
    kernels: tuple[Kernel, ...]

    def variable(self, name: str) -> Buffer:
        address, size = ctypes.c_uint64(), ctypes.c_uint64()
        self.device._call("variable", self.handle, encode(name), ctypes.byref(address), ctypes.byref(size))
        return Buffer(address.value, size.value)

    def run(
        self,
        args: Sequence[Argument] = (),
        *,
        groups: Extent,
        group_size: Extent,
        kernel: str = "",
        dynamic_lds: int = 0,
        global_offset: Extent = 0,
        stack: int = 0,
        step_limit: int = 0,
        cooperative: bool = False,
        fail_on_warning: bool = True,
        statistics: bool = False,
    ) -> Statistics | None:
        """As `comber.run`, where an argument may also be a Buffer. Gives statistics if they are asked for."""
        launch, _copies = prepare(args, groups, group_size, kernel, dynamic_lds, global_offset, stack, step_limit,
                                  cooperative)
        counts = _library.Statistics()
        with _library.invoke("device_launch", self.device._handle, self.handle, ctypes.byref(launch),
                             ctypes.byref(counts) if statistics else None) as result:
            settle(result, fail_on_warning)
        return Statistics(counts.instructions, counts.cycles_low, counts.cycles_high) if statistics else None

    def unload(self) -> None:
        """Runs the destructors, and frees the module's variables."""
        self.device._call("unload", self.handle)
