"""Fixtures for the end-to-end tests. COMBER names the program under test; the default is build/comber."""

import os
import subprocess
from pathlib import Path

import pytest

from tools.chips import families

ROOT = Path(__file__).resolve().parent.parent
CHIPS = families()
TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'


def run(*argv, status=0, **options):
    """Runs a program and demands its exit status, unless `status` is None."""
    options = {"text": True, "timeout": 300, **options}
    done = subprocess.run([str(word) for word in argv], capture_output=True, check=False, **options)
    assert status in (None, done.returncode), (
        f"status {done.returncode} from {' '.join(map(str, argv))}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    )
    return done


class Comber:
    """`comber("compile", path, status=1)` runs a command and gives its CompletedProcess."""

    def __init__(self, path, folder):
        self.path, self.folder = path, folder

    def __call__(self, *words, **options):
        return run(self.path, *words, **options)

    def source(self, module):
        """A path is kept; text is written to a file, under the AMDGPU triple unless it names one."""
        if isinstance(module, Path):
            return module
        path = self.folder / "module.ll"
        path.write_text(module if "target triple" in module else TRIPLE + module)
        return path

    def compile(self, module, *flags, chip="gfx942", name="out.hsaco"):
        """Compiles with every check on, and gives the output's path."""
        self("compile", f"-mcpu={chip}", "--verify", *flags, self.source(module), "-o", self.folder / name)
        return self.folder / name

    def assembly(self, module, *flags, chip="gfx942"):
        return self.compile(module, *flags, chip=chip, name="out.s").read_text()

    def refusal(self, module, *flags, chip="gfx942"):
        """The message with which the module is refused."""
        return self("compile", f"-mcpu={chip}", *flags, self.source(module), status=1).stderr


@pytest.fixture(scope="session")
def comber_path():
    return Path(os.environ.get("COMBER", ROOT / "build" / "comber")).resolve()


@pytest.fixture
def comber(comber_path, tmp_path):
    return Comber(comber_path, tmp_path)


@pytest.fixture(params=CHIPS)
def chip(request):
    """A test that takes this runs once for each family of chips."""
    return request.param


@pytest.fixture
def llvm_link(tmp_path):
    """Gives the code object that llvm-mc and lld make of an assembly file."""

    def link(assembly, chip="gfx942", *flags):
        stem = tmp_path / f"{assembly.stem}.llvm"
        run("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", *flags, assembly,
            "-o", f"{stem}.o")
        run("ld.lld-22", "-shared", f"{stem}.o", "-o", f"{stem}.hsaco")
        return Path(f"{stem}.hsaco")

    return link
