"""Comber compiles LLVM IR for AMD GPUs, checks their assembly, and runs kernels on an emulator.

Every function may be called from any thread, and releases the GIL while it works.
"""

from comber._compiler import Options, assemble, check, compile, compile_many, disassemble
from comber._emulator import Local, run
from comber._library import version as _version
from comber._results import (
    Compiled,
    CompileError,
    Diagnostic,
    Error,
    Finding,
    Kernel,
    LaunchError,
    Report,
    ScratchLimitError,
    Site,
)

__version__ = _version()
__all__ = [
    "CompileError", "Compiled", "Diagnostic", "Error", "Finding", "Kernel", "LaunchError", "Local", "Options", "Report",
    "ScratchLimitError", "Site", "assemble", "check", "compile", "compile_many", "disassemble", "run",
]
