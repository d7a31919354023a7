"""Reads code objects with AMD's own library, rocm-comgr, as the ROCm runtime does."""

from __future__ import annotations

import ctypes
import subprocess
from ctypes import byref, c_size_t, c_uint64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.corpora.programs.toolchain import CACHE
from bench.judges import Failed

VERSION = "6.3.3"
EXECUTABLE = 8
STRING, MAP, LIST = 1, 2, 3
SYMBOL_NAME_LENGTH, SYMBOL_NAME, SYMBOL_TYPE = 0, 1, 2
VISIT_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, c_uint64, ctypes.c_void_p)
VISIT_SYMBOL = ctypes.CFUNCTYPE(ctypes.c_int, c_uint64, ctypes.c_void_p)


@dataclass(frozen=True)
class Reading:
    isa_name: str
    metadata: Any
    symbols: dict[str, int]


class Comgr:
    def __init__(self) -> None:
        root = CACHE / f"rocm-comgr-{VERSION}"
        if not (root / "lib/libamd_comgr.so").exists():
            subprocess.run(["micromamba", "create", "-qy", "-p", root, "-c", "conda-forge", f"rocm-comgr={VERSION}"],
                           check=True)
        self.library = ctypes.CDLL(str(root / "lib/libamd_comgr.so"))

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, f"amd_comgr_{name}")(*arguments):
            raise Failed(f"amd_comgr_{name}: status {status}")

    def number(self, name: str, *arguments: Any) -> c_uint64:
        """The result of a function whose last parameter receives a handle, a size or an enumeration."""
        result = c_uint64()
        self.call(name, *arguments, byref(result))
        return result

    def string(self, name: str, handle: c_uint64) -> str:
        size = c_size_t()
        self.call(name, handle, byref(size), None)
        text = ctypes.create_string_buffer(size.value + 1)
        self.call(name, handle, byref(size), text)
        return text.value.decode()

    def metadata(self, node: c_uint64) -> Any:
        kind = self.number("get_metadata_kind", node).value
        if kind == LIST:
            return [self.metadata(self.number("index_list_metadata", node, c_size_t(index)))
                    for index in range(self.number("get_metadata_list_size", node).value)]
        if kind != MAP:
            return self.string("get_metadata_string", node) if kind == STRING else None
        entries = {}

        def visit(key: int, value: int, _: Any) -> int:
            entries[self.metadata(c_uint64(key))] = self.metadata(c_uint64(value))
            return 0

        self.call("iterate_map_metadata", node, VISIT_ENTRY(visit), None)
        return entries

    def symbols(self, data: c_uint64) -> dict[str, int]:
        """The type of each dynamic symbol."""
        found = {}

        def visit(handle: int, _: Any) -> int:
            symbol = c_uint64(handle)
            name = ctypes.create_string_buffer(self.number("symbol_get_info", symbol, SYMBOL_NAME_LENGTH).value + 1)
            self.call("symbol_get_info", symbol, SYMBOL_NAME, name)
            found[name.value.decode()] = self.number("symbol_get_info", symbol, SYMBOL_TYPE).value
            return 0

        self.call("iterate_symbols", data, VISIT_SYMBOL(visit), None)
        return found

    def read(self, path: Path) -> Reading:
        contents = path.read_bytes()
        data = self.number("create_data", EXECUTABLE)
        self.call("set_data", data, c_size_t(len(contents)), contents)
        try:
            metadata = self.metadata(self.number("get_data_metadata", data))
            return Reading(self.string("get_data_isa_name", data), metadata, self.symbols(data))
        finally:
            self.call("release_data", data)
