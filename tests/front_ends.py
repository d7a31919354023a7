"""What the tests of Python, Triton and HIP need beyond the build.

A test that lacks it is skipped, but fails under COMBER_FETCH=1, which asks for every test.
"""

import importlib
import os
import shutil

import pytest

from bench.corpora.programs.toolchain import CACHE


def require_programs(*names):
    for name in names:
        if shutil.which(name) is None:
            (pytest.fail if os.environ.get("COMBER_FETCH") else pytest.skip)(f"{name} is not installed")


def require_cached(*names):
    """The benchmarks' cache of Debian and conda-forge packages is filled only on request."""
    for name in names:
        if not (CACHE / name).exists():
            if not os.environ.get("COMBER_FETCH"):
                pytest.skip(f"{name} is not in {CACHE}; COMBER_FETCH=1 fetches it")
            require_programs("micromamba", "apt-get")


def library_beside(comber_path):
    if "COMBER_SANITIZE:STRING=\n" not in (comber_path.parent / "CMakeCache.txt").read_text():
        pytest.skip("Python cannot load a sanitized library")
    return comber_path.with_name("libcomber.so")


def import_package(comber_path):
    os.environ["COMBER_LIBRARY"] = str(library_beside(comber_path))
    return importlib.import_module("comber")
