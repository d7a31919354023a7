"""Runs the text-in, text-out tests under tests/passes.

The first line is `; pass: NAME[,NAME]  targets: CHIP ...  [flags: ...]`. The expected outcome is one of:

- `; CHECK:` lines, for FileCheck. A chip's name in capitals is a prefix too, as in `; GFX1100:`.
- `; ERROR: text` lines: the input is refused with a message that holds the text.
- Otherwise the file itself. A line starting `+` is only in the output, one starting `-` is only in the input, and the
  others are in both. Comments and spacing do not count, nor do the names of values, nor headings that may be left out.
"""

import difflib
import re
from pathlib import Path

import pytest
from conftest import run

FOLDER = Path(__file__).parent / "passes"
HEADER = re.compile(r";\s*pass:\s*(?P<passes>\S+)\s+targets:\s*(?P<targets>.*?)(\s+flags:\s*(?P<flags>.*?))?\s*$")


def cases():
    for path in sorted(path for path in FOLDER.rglob("*") if path.suffix in (".ll", ".ir", ".mir")):
        header = HEADER.match(path.read_text().partition("\n")[0])
        name = str(path.relative_to(FOLDER))
        if not header:
            yield pytest.param(path, None, None, id=name)
            continue
        for target in header["targets"].split():
            yield pytest.param(path, header, target, id=f"{name}-{target}")


def side(text, kept, dropped):
    """One side of a test, with its line numbers unchanged."""
    return "".join(
        "\n" if line.startswith(dropped) else " " + line[1:] if line.startswith(kept) else line
        for line in text.splitlines(keepends=True)
    )


def significant(text):
    lines = (" ".join(line.partition(";")[0].split()) for line in text.splitlines())
    return [line for line in lines if line]


@pytest.mark.parametrize("path, header, target", cases())
def test_pass(comber, tmp_path, path, header, target):
    assert header, "the first line must be `; pass: NAME  targets: CHIP ...`"
    text = path.read_text()

    def compile_text(source, passes, *extra, status=0):
        (tmp_path / path.name).write_text(source)
        flags = (header["flags"] or "").split()
        return comber("compile", f"-mcpu={target}", f"--run-pass={passes}", *flags, *extra, tmp_path / path.name,
                      status=status)

    errors = re.findall(r"^\s*;\s*ERROR:\s*(.*\S)", text, re.M)
    done = compile_text(side(text, "-", "+"), header["passes"], "--verify", status=1 if errors else 0)
    prefixes = [name for name in ("CHECK", target.partition(":")[0].upper()) if re.search(rf";\s*{name}\b\S*:", text)]
    if errors:
        assert all(error in done.stderr for error in errors), done.stderr
    elif prefixes:
        verdict = run("FileCheck-22", f"--check-prefixes={','.join(prefixes)}", path, input=done.stdout, status=None)
        assert verdict.returncode == 0, verdict.stderr
    else:
        assert path.suffix != ".ll", "a test of LLVM IR needs CHECK or ERROR lines"
        # Reading the expected text and printing it again gives it the printer's spelling.
        expected = significant(compile_text(side(text, "+", "-"), "import").stdout)
        found = significant(done.stdout)
        assert found == expected, "\n".join(difflib.unified_diff(expected, found, "expected", "found", lineterm=""))
