"""Comber as Triton's back end for AMD GPUs: `import comber.triton; comber.triton.install()`, or COMBER_TRITON=1.

Triton's stages hook is not part of its cache key, and holds one function for all tools. So the two last stages and the
key are replaced together, on the back end's class, and the hook stays free.
"""

from __future__ import annotations

import functools
import hashlib
import os
import warnings
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import triton
from triton.backends.amd import compiler as amd_compiler
from triton.backends.amd.compiler import HIPBackend
from triton.runtime import driver
from triton.runtime.errors import OutOfResources

import comber
from comber import _library

__all__ = ["OutOfScratch", "install", "is_installed", "uninstall"]

_VERSIONS = ("3.4", "3.5", "3.6", "3.7", "3.8")
if ".".join(triton.__version__.split(".")[:2]) not in _VERSIONS:
    # Not an ImportError, which PyTorch takes to mean that there is no Triton.
    raise RuntimeError(f"Comber works with Triton {_VERSIONS[0]} to {_VERSIONS[-1]}, and this is Triton "
                       f"{triton.__version__}; to use that, leave out comber.triton and COMBER_TRITON")

_STOCK = {name: vars(HIPBackend)[name] for name in ("make_amdgcn", "make_hsaco", "hash")}
_LLVM = amd_compiler.llvm
_LLVM_WITHOUT_OPTIMISER = SimpleNamespace(**{**vars(_LLVM), "optimize_module": lambda *_, **__: None})
_displaced: list[Any] = []  # The driver that the emulator's stands in for.


class OutOfScratch(OutOfResources):
    """A kernel needs more than `max_scratch`. The autotuner skips a configuration that raises this."""

    def __str__(self) -> str:
        return f"{self.name} needs at least {self.required} bytes of scratch per lane, and max_scratch is {self.limit}"


class _Assembly(str):
    """Assembly that brings its code object along to the next stage."""

    code_object: bytes


@functools.cache
def _build_key() -> str:
    """Tells apart two builds with one version number."""
    return hashlib.sha256(_library.PATH.read_bytes() + Path(__file__).read_bytes()).hexdigest()


def _attributes(options: Any) -> str:
    return "-real-true16" if options.arch.startswith("gfx11") else ""


def _make_assembly(ir: str, metadata: dict[str, Any], options: Any, *, max_scratch: int | None, verify: bool) -> str:
    if triton.knobs.compilation.enable_asan:
        raise NotImplementedError("Comber has no address sanitizer; call comber.triton.uninstall() to use Triton's")
    try:
        compiled = comber.compile(ir, options.arch, mattr=_attributes(options), keep_assembly=True, name="<triton>",
                                  fp_contract="fast" if options.enable_fp_fusion else "on",
                                  max_scratch=max_scratch, verify=verify)
    except comber.ScratchLimitError as error:
        raise OutOfScratch(error.needed, max_scratch, error.diagnostics[-1].function or "the kernel") from None
    if len(compiled.kernels) != 1:
        raise ValueError(f"Triton launches one kernel, and the module has {len(compiled.kernels)}")
    for warning in compiled.warnings:
        warnings.warn(str(warning), stacklevel=2)
    metadata["name"] = compiled.kernels[0].name
    metadata["comber_version"] = comber.__version__
    assembly = _Assembly(compiled.assembly)
    assembly.code_object = compiled.output
    if triton.knobs.amd.dump_amdgcn:
        print(f"// -----// AMDGCN Dump //----- //\n{assembly}")
    return assembly


def _make_code_object(assembly: str, metadata: dict[str, Any], options: Any) -> bytes:
    """Plain text has come from TRITON_KERNEL_OVERRIDE, or from a hook that edits the assembly."""
    if isinstance(assembly, _Assembly):
        return assembly.code_object
    return comber.assemble(assembly, options.arch, mattr=_attributes(options), name="<triton>")


def _emulate(mcpu: str | None, fail_on_warning: bool) -> None:
    """Gives launches to the emulator, or back to the driver that had them."""
    chosen = None
    if mcpu is not None:
        from comber._triton_driver import Driver  # It needs PyTorch.

        chosen = Driver(mcpu, fail_on_warning)
    if _displaced:
        driver.set_active(_displaced.pop())
    if chosen is not None:
        _displaced.append(driver._active)  # `active` would look for a GPU.
        driver.set_active(chosen)


def install(*, max_scratch: int | None = None, verify: bool = False, emulate: str | None = None,
            compiler: Literal["comber", "stock"] = "comber", fail_on_warning: bool = False,
            optimiser: Literal["llvm", "comber"] | None = None) -> None:
    """Compiles all later kernels for AMD GPUs with Comber. A second call replaces the settings.

    A kernel that needs more than `max_scratch` bytes per lane raises OutOfScratch as soon as that is known.
    `verify` checks every pass, and the result's waits. With `optimiser="llvm"`, LLVM's optimiser runs first.

    `emulate` names a chip; kernels then run on the emulator, on CPU tensors. A fault raises `comber.LaunchError`, and
    so does a warning with `fail_on_warning`. With `compiler="stock"` it is Triton's own code that runs there.
    """
    if max_scratch is not None:
        _library.unsigned("max_scratch", max_scratch)
    if compiler not in ("comber", "stock"):
        raise ValueError(f"compiler is {compiler!r}, but must be 'comber' or 'stock'")
    if optimiser is None:
        optimiser = "llvm" if compiler == "stock" else "comber"
    if optimiser not in ("llvm", "comber"):
        raise ValueError(f"optimiser is {optimiser!r}, but must be 'llvm' or 'comber'")
    if compiler == "stock" and (emulate is None or verify or max_scratch is not None or optimiser != "llvm"):
        raise ValueError("compiler='stock' needs `emulate`, and takes no `verify`, `max_scratch` or `optimiser`")
    _emulate(emulate, fail_on_warning)
    # What the autotuner has stored for the emulator must not be used on a GPU.
    key = f"comber-{comber.__version__}-{_build_key()}-{max_scratch}-{verify}-{compiler}-{optimiser}-{emulate}"
    _restore_stages()
    # Before 3.5 Triton's own key runs ROCm's linker, which Comber has no need of.
    HIPBackend.hash = lambda backend: f"{backend.target}-{key}"
    if compiler == "comber":
        HIPBackend.make_amdgcn = staticmethod(functools.partial(_make_assembly, max_scratch=max_scratch, verify=verify))
        HIPBackend.make_hsaco = staticmethod(_make_code_object)
    if optimiser == "comber":
        amd_compiler.llvm = _LLVM_WITHOUT_OPTIMISER


def _restore_stages() -> None:
    for name, method in _STOCK.items():
        setattr(HIPBackend, name, method)
    amd_compiler.llvm = _LLVM


def uninstall() -> None:
    """Gives later kernels back to LLVM, and to the GPU."""
    _restore_stages()
    _emulate(None, False)


def is_installed() -> bool:
    return HIPBackend.make_hsaco is _make_code_object


if (_switch := os.environ.get("COMBER_TRITON", "0")) not in ("", "0"):
    if _switch != "1":
        raise RuntimeError(f"COMBER_TRITON is {_switch!r}, but must be 1 or 0")
    install()
