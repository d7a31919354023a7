"""With COMBER_TRITON=1, installs Comber's hook as soon as a process has imported Triton.

`comber_triton.pth` imports this module when Python starts. It stands apart from the package so that a process which
never imports Triton loads nothing else.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Loader:
    """Triton's own loader, followed by the hook."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        # If it is the hook's own module that imports Triton, that installs the hook once it is complete.
        if "comber.triton" not in sys.modules:
            importlib.import_module("comber.triton")


class _Finder:
    def __init__(self) -> None:
        self._is_asking_others = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "triton" or self._is_asking_others:
            return None
        self._is_asking_others = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_asking_others = False
        if spec is not None and spec.loader is not None:
            loader: Any = _Loader(spec.loader)
            spec.loader = loader
        return spec


if os.environ.get("COMBER_TRITON", "0") not in ("", "0"):
    sys.meta_path.insert(0, _Finder())
