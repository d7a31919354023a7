"""comber.h for ctypes, which releases the GIL during each call."""

from __future__ import annotations

import ctypes
import enum
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class Status(enum.IntEnum):
    SUCCESS = 0
    REFUSED = 1
    BAD_ARGUMENT = 2
    FINDINGS = 3
    OVER_SCRATCH_LIMIT = 4
    OUT_OF_MEMORY = 5


class ArgumentKind(enum.IntEnum):
    VALUE = 0
    BUFFER = 1
    LOCAL = 2
    NULL = 3


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Options(ctypes.Structure):
    _fields_ = [
        *_fields(c_char_p, "name cpu attributes triple"),
        *_fields(c_int, "file_type fp_contract"),
        *_fields(c_uint32, "opt_level code_object_version threads max_scratch"),
        *_fields(c_bool, "keep_assembly line_tables verify pedantic"),
    ]


class Diagnostic(ctypes.Structure):
    _fields_ = [
        ("severity", c_int),
        *_fields(c_uint32, "line column"),
        *_fields(c_char_p, "file function message text"),
    ]


class Kernel(ctypes.Structure):
    _fields_ = [
        *_fields(c_char_p, "name limit"),
        *_fields(c_uint32, "waves vgprs agprs sgprs lds_bytes scratch_bytes spilled_vgprs spilled_sgprs"),
        *_fields(c_uint32, "code_bytes instructions waits nops"),
    ]


class Result(ctypes.Structure):
    _fields_ = [
        ("status", c_int),
        ("needed_scratch", c_uint32),
        ("output", c_void_p),
        ("output_size", c_size_t),
        *_fields(c_char_p, "assembly target"),
        ("diagnostics", POINTER(Diagnostic)),
        ("diagnostic_count", c_size_t),
        ("kernels", POINTER(Kernel)),
        ("kernel_count", c_size_t),
    ]

    def output_bytes(self) -> bytes:
        return ctypes.string_at(self.output, self.output_size)


class Argument(ctypes.Structure):
    _fields_ = [("kind", c_int), ("data", c_void_p), ("size", c_size_t)]


class Launch(ctypes.Structure):
    _fields_ = [
        ("kernel", c_char_p),
        *_fields(c_uint32 * 3, "groups group_size"),
        ("global_offset", c_uint64 * 3),
        *_fields(c_uint32, "dimensions dynamic_lds stack"),
        ("step_limit", c_uint64),
        ("arguments", POINTER(Argument)),
        ("argument_count", c_size_t),
        ("cooperative", c_bool),
    ]


class Properties(ctypes.Structure):
    _fields_ = _fields(c_uint32, "wave_size lds_bytes compute_units lanes_per_unit registers_per_unit")


class Statistics(ctypes.Structure):
    _fields_ = _fields(c_uint64, "instructions cycles_low cycles_high")


def _find() -> Path:
    """COMBER_LIBRARY, or the wheel's copy, or the one in the checkout that this file is part of."""
    package = Path(__file__).resolve().parent
    chosen = os.environ.get("COMBER_LIBRARY")
    places = [Path(chosen)] if chosen else [package / "libcomber.so", package.parent.parent / "build/libcomber.so"]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise ImportError(f"there is no {' or '.join(map(str, places))}; install the wheel, or run make in the checkout")


PATH = _find()
_library = ctypes.CDLL(str(PATH))
_library.comber_version.restype = c_char_p
_library.comber_default_options.restype = Options
_library.comber_free.argtypes = [POINTER(Result)]
_library.comber_free.restype = None
_library.comber_device_close.argtypes = [c_void_p]
_library.comber_device_close.restype = None
_library.comber_device_properties.argtypes = [c_void_p]
_library.comber_device_properties.restype = Properties
_PARAMETERS: dict[str, list[Any]] = {
    **{name: [c_char_p, c_size_t, POINTER(Options)] for name in ("compile", "check", "assemble", "disassemble")},
    "run": [c_char_p, c_size_t, POINTER(Launch)],
    "device_open": [c_char_p, POINTER(c_void_p)],
    "device_allocate": [c_void_p, c_size_t, c_char_p, POINTER(c_uint64)],
    "device_share": [c_void_p, c_void_p, c_size_t, c_char_p],
    "device_release": [c_void_p, c_uint64],
    "device_write": [c_void_p, c_uint64, c_void_p, c_size_t],
    "device_read": [c_void_p, c_uint64, c_void_p, c_size_t],
    "device_load": [c_void_p, c_char_p, c_size_t, POINTER(c_uint64)],
    "device_unload": [c_void_p, c_uint64],
    "device_variable": [c_void_p, c_uint64, c_char_p, POINTER(c_uint64), POINTER(c_uint64)],
    "device_launch": [c_void_p, c_uint64, POINTER(Launch), POINTER(Statistics)],
}
for _name, _parameters in _PARAMETERS.items():
    _function = getattr(_library, f"comber_{_name}")
    _function.argtypes = _parameters
    _function.restype = POINTER(Result)


def version() -> str:
    return decode(_library.comber_version())


def default_options() -> Options:
    options: Options = _library.comber_default_options()
    return options


def close_device(device: c_void_p) -> None:
    _library.comber_device_close(device)


def device_properties(device: c_void_p) -> list[int]:
    properties = _library.comber_device_properties(device)
    return [getattr(properties, field[0]) for field in Properties._fields_]


def call(function: str, data: bytes, settings: Options | Launch) -> AbstractContextManager[Result]:
    return invoke(function, data, len(data), ctypes.byref(settings))


@contextmanager
def invoke(function: str, *arguments: Any) -> Iterator[Result]:
    """The result is freed when the block ends."""
    result = getattr(_library, f"comber_{function}")(*arguments)
    try:
        yield result.contents
    finally:
        _library.comber_free(result)


def decode(text: bytes) -> str:
    """Symbols and paths need not be UTF-8; `encode` gives such bytes back."""
    return text.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def unsigned(name: str, value: int, bits: int = 32) -> int:
    """ctypes would wrap a value that is out of range."""
    if not 0 <= value < 1 << bits:
        raise ValueError(f"{name} is {value}, but must be from 0 to {(1 << bits) - 1}")
    return value
