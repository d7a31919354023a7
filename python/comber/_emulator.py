"""Running a kernel on NumPy arrays. Nothing else in the package needs NumPy, so it is imported on use."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Union

from comber import _library
from comber._compiler import Source, read
from comber._library import ArgumentKind, Status, encode, unsigned
from comber._results import LaunchError, LaunchWarning, diagnostics_of, require_success

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Local:
    """An argument that points to `size` bytes of LDS."""

    size: int


@dataclass(frozen=True)
class Buffer:
    """A range of a device's memory. `int` gives its address, and a slice counts bytes."""

    address: int
    size: int

    def __index__(self) -> int:
        return self.address

    def __getitem__(self, part: slice) -> Buffer:
        start, stop, step = part.indices(self.size)
        if step != 1:
            raise ValueError("a slice of a buffer has no step")
        return Buffer(self.address + start, max(stop - start, 0))


Argument = Union["np.ndarray[Any, Any]", "np.generic", bytes, Local, Buffer, None]
Extent = int | Sequence[int]


def _axes(name: str, extent: Extent, least: int, bits: int = 32) -> tuple[int, ...]:
    given = tuple(extent) if isinstance(extent, Sequence) else (extent,)
    if not 1 <= len(given) <= 3 or min(given) < least:
        raise ValueError(f"{name} is {extent}, but must be one to three numbers of at least {least}")
    return tuple(unsigned(name, int(value), bits) for value in given)


def require_plain(array: np.ndarray[Any, Any], name: str) -> None:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"{name} has elements of type {array.dtype}, which a kernel cannot read")
    if not array.flags.forc:
        raise ValueError(f"{name} is not contiguous; see numpy.ascontiguousarray")


def _convert(index: int, argument: Argument, copies: list[Any]) -> _library.Argument:
    """`copies` keeps alive what the result points to."""
    import numpy as np

    if argument is None:
        return _library.Argument(ArgumentKind.NULL)
    if isinstance(argument, Local):
        return _library.Argument(ArgumentKind.LOCAL, None, unsigned(f"the size of argument {index}", argument.size))
    if isinstance(argument, Buffer):
        argument = np.uint64(argument.address)
    if isinstance(argument, (np.generic, bytes)):
        copies.append(np.frombuffer(argument.tobytes() if isinstance(argument, np.generic) else argument, np.uint8))
        return _library.Argument(ArgumentKind.VALUE, copies[-1].ctypes.data, copies[-1].nbytes)
    if not isinstance(argument, np.ndarray):
        raise TypeError(f"argument {index} is of type {type(argument).__name__}; pass an array, a NumPy scalar such as "
                        "np.int32(1) or np.float32(1), bytes, Local or None")
    require_plain(argument, f"argument {index}")
    if not argument.flags.writeable:
        argument = argument.copy(order="K")
        copies.append(argument)
    return _library.Argument(ArgumentKind.BUFFER, argument.ctypes.data, argument.nbytes)


def prepare(args: Sequence[Argument], groups: Extent, group_size: Extent, kernel: str, dynamic_lds: int,
            global_offset: Extent, stack: int, step_limit: int, cooperative: bool) -> tuple[_library.Launch, list[Any]]:
    """The list keeps alive what the launch points to."""
    import numpy as np

    if isinstance(args, np.ndarray):
        raise TypeError("args is a list of the kernel's arguments, not an array")
    copies: list[Any] = []
    arguments = [_convert(index, argument, copies) for index, argument in enumerate(args)]
    grid, group = _axes("groups", groups, 1), _axes("group_size", group_size, 1)
    launch = _library.Launch(
        kernel=encode(kernel),
        groups=grid,
        group_size=group,
        global_offset=_axes("global_offset", global_offset, 0, 64),
        dimensions=max(len(grid), len(group)),
        dynamic_lds=unsigned("dynamic_lds", dynamic_lds),
        stack=unsigned("stack", stack),
        step_limit=unsigned("step_limit", step_limit, 64),
        arguments=(_library.Argument * len(arguments))(*arguments),
        argument_count=len(arguments),
        cooperative=cooperative,
    )
    return launch, copies


def settle(result: _library.Result, fail_on_warning: bool) -> None:
    if result.status != Status.FINDINGS or fail_on_warning:
        return require_success(result, LaunchError)
    warnings.warn("\n".join(map(str, diagnostics_of(result))), LaunchWarning, stacklevel=3)


def run(
    code: Source,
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
) -> None:
    """Runs a kernel of a code object on the emulator; `kernel` may be left out if there is only one.

    An array is a pointer to its memory, and is changed in place; a read-only one is copied. A NumPy scalar or bytes are
    passed by value, Local is a pointer to LDS, and None a null pointer. Raises LaunchError for a fault, and for a
    warning unless `fail_on_warning` is false.
    """
    launch, _copies = prepare(args, groups, group_size, kernel, dynamic_lds, global_offset, stack, step_limit,
                              cooperative)
    with _library.call("run", read(code)[0], launch) as result:
        settle(result, fail_on_warning)
