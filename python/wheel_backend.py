"""Builds the wheel from CMake's `wheel` component: `python3 python/wheel_backend.py FOLDER`, or through pip.

It needs only the standard library, so pip can build the project where no package index can be reached.
The setting `build-dir` names another CMake build than `build`.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r"^project\(Comber VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(), re.M)[0]
STEM = f"{PROJECT['name']}-{VERSION}"
TAG = f"py3-none-linux_{platform.machine()}"


def _stage(build: Path, folder: Path) -> None:
    try:
        if not (build / "build.ninja").exists():
            subprocess.run(["cmake", "-S", ROOT, "-B", build, "-GNinja"], check=True)
        subprocess.run(["cmake", "--build", build, "--target", "comber", "libcomber"], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"{error}\nComber needs CMake, Ninja, clang 22 and LLVM 22's libraries to build. "
                         "On Debian, `make configure` in a checkout installs them.") from None
    subprocess.run(["cmake", "--install", build, "--component", "wheel", "--strip", "--prefix", folder], check=True)


def _describe(folder: Path) -> None:
    lines = ["Metadata-Version: 2.1", f"Name: {PROJECT['name']}", f"Version: {VERSION}",
             f"Summary: {PROJECT['description']}", f"Requires-Python: {PROJECT['requires-python']}",
             "Description-Content-Type: text/markdown"]
    for extra, packages in PROJECT["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {name}; extra == "{extra}"' for name in packages)]
    (folder / "METADATA").write_bytes("\n".join([*lines, "", ""]).encode() + (ROOT / PROJECT["readme"]).read_bytes())
    (folder / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: comber\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    scripts = "".join(f"{name} = {function}\n" for name, function in PROJECT["scripts"].items())
    (folder / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")


def _pack(folder: Path, wheel: Path) -> None:
    """Entries have no date, so the same files make the same wheel."""
    record_name, record = f"{STEM}.dist-info/RECORD", ""
    with zipfile.ZipFile(wheel, "w") as archive:
        def add(name: str, data: bytes, executable: bool = False) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)

        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name, data = path.relative_to(folder).as_posix(), path.read_bytes()
            add(name, data, os.access(path, os.X_OK))
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record += f"{name},sha256={digest},{len(data)}\n"
        add(record_name, f"{record}{record_name},,\n".encode())


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    wheel = Path(wheel_directory, f"{STEM}-{TAG}.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        _stage(ROOT / (config_settings or {}).get("build-dir", "build"), Path(folder))
        _describe(Path(folder, f"{STEM}.dist-info"))
        _pack(Path(folder), wheel)
    return wheel.name


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: dict[str, str] | None = None) -> str:
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    folder.mkdir()
    _describe(folder)
    return folder.name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    """The last commit's files."""
    archive = Path(sdist_directory, f"{STEM}.tar.gz").resolve()
    with tempfile.TemporaryDirectory() as folder:
        _describe(Path(folder))
        description = Path(folder, "METADATA").rename(Path(folder, "PKG-INFO"))
        subprocess.run(["git", "archive", f"--prefix={STEM}/", f"--add-file={description}", "-o", archive, "HEAD"],
                       cwd=ROOT, check=True)
    return archive.name


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
