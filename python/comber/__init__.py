"""Comber compiles LLVM IR for AMD GPUs, checks their assembly, and runs kernels on an emulator.

Every function may be called from any thread, and releases the GIL while it works.
"""

from comber._compiler import Options, assemble, check, compile, compile_many, disassemble
from comber._device import Device, Module, Properties, Statistics
from comber._emulator import Buffer, Local, run
from comber._library import version as _version
from comber._results import (
    Compiled,
    CompileError,
    Diagnostic,
    Error,
    Finding,
    Kernel,
    LaunchError,
    LaunchWarning,
    Report,
    ScratchLimitError,
    Site,
)

__version__ = _version()
__all__ = [
    "Buffer", "CompileError", "Compiled", "Device", "Diagnostic", "Error", "Finding", "Kernel", "LaunchError",
    "LaunchWarning", "Local", "Module", "Options", "Properties", "Report", "ScratchLimitError", "Site", "Statistics",
    "assemble", "check", "compile", "compile_many", "disassemble", "run",
]
