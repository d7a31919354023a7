"""Writing an output destroys nothing else, and leaves nothing behind."""

import os
import shutil
import signal
import subprocess

import pytest
from conftest import ROOT, run

GOOD = ROOT / "tests/cases/bad_input/good.ll"
COMPILE = ["compile", "-mcpu=gfx942"]


@pytest.mark.parametrize("command, extension", [("compile", "ll"), ("explain", "ll"), ("uniformity", "ll"),
                                                ("llc", "ll"), ("as", "s"), ("dis", "hsaco")])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_input_is_never_the_output(comber, tmp_path, command, extension, link):
    source = shutil.copy(GOOD, tmp_path) if extension == "ll" else comber.compile(GOOD, name=f"in.{extension}")
    output = tmp_path / "other" if link else source
    if link:
        link(source, output)
    with open(source, "rb") as file:
        before = file.read()
        program = [comber.path.with_name("comber-llc")] if command == "llc" else [comber.path, command]
        assert "overwrite the input" in run(*program, "-mcpu=gfx942", source, "-o", output, status=1).stderr
        assert "overwrite the input" in run(*program, "-mcpu=gfx942", "-", "-o", output, status=1, stdin=file).stderr
    with open(output, "rb") as file:
        assert file.read() == before


@pytest.mark.parametrize("name", ["matmul.json", "matmul.ll"])
def test_statistics_do_not_replace_an_input(comber, tmp_path, name):
    folder = shutil.copytree(ROOT / "examples/matmul", tmp_path / "matmul")
    comber("run", "-mcpu=gfx942", folder / "matmul.json", "--stats-json", folder / name, status=1)
    assert (folder / name).read_bytes() == (ROOT / "examples/matmul" / name).read_bytes()


def test_dangling_links_are_followed(comber, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "first.s").symlink_to("inner/second.s")
    (tmp_path / "inner/second.s").symlink_to("target.s")
    comber(*COMPILE, GOOD, "-o", tmp_path / "first.s")
    assert (tmp_path / "first.s").is_symlink() and (tmp_path / "inner/second.s").is_symlink()
    assert "s_endpgm" in (tmp_path / "inner/target.s").read_text()


def test_a_cycle_of_links_is_refused(comber, tmp_path):
    (tmp_path / "loop.s").symlink_to("loop.s")
    assert "symbolic links" in comber(*COMPILE, GOOD, "-o", tmp_path / "loop.s", status=1).stderr


@pytest.mark.parametrize("form", ["/dev/fd/{}", "/proc/self/fd/{}", f"/proc/{os.getpid()}/fd/{{}}"],
                         ids=["dev", "self", "parent"])
@pytest.mark.parametrize("through_link", [False, True])
def test_an_open_descriptor_keeps_what_it_has(comber, tmp_path, form, through_link):
    log = tmp_path / "log"
    log.write_text("kept\n")
    with log.open("a") as file:
        name = form.format(file.fileno())
        (tmp_path / "link").symlink_to(name)
        comber(*COMPILE, GOOD, "-o", tmp_path / "link" if through_link else name, pass_fds=[file.fileno()])
    assert log.read_text() == "kept\n" + comber(*COMPILE, GOOD).stdout


def test_an_interrupted_wrapper_removes_its_folder(comber_path, tmp_path):
    clang, temporary = tmp_path / "clang", tmp_path / "temporary"
    clang.write_text("#!/bin/sh\nkill -TERM $PPID\n")
    clang.chmod(0o755)
    temporary.mkdir()
    done = subprocess.run([comber_path.with_name("comber-clang"), "-c", "a.c"], capture_output=True,
                          env={**os.environ, "COMBER_CLANG": str(clang), "TMPDIR": str(temporary)})
    assert done.returncode == -signal.SIGTERM and os.listdir(temporary) == []
