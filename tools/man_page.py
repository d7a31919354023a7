"""man_page.py COMBER OUT: writes the manual page from the program's own help, so that the two cannot differ."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ENDING = """.SH EXIT STATUS
0 for success; 1 for refused input, a failed launch or a finding; 2 for a wrong command line.
An output file is replaced only on success.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns off colour and progress, which otherwise appear only on a terminal.
.SH SEE ALSO
\\fBcomber\\-llc \\-\\-help\\fR, and the manual in \\fIshare/doc/comber/docs\\fR.
"""


def escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def command_section(name: str, help_text: str) -> Iterator[str]:
    options, _, examples = help_text.partition("Examples:\n")
    summary, usage, *lines = options.splitlines()
    yield from (f".SS {name}", ".B " + escaped(usage.removeprefix("Usage: ")), ".PP", escaped(summary + "."))
    for line in lines:
        if option := re.fullmatch(r"  (\S.*?)(?:  +(.*))?", line):
            yield from (".TP", ".B " + escaped(option[1].replace(",-", ", -")), escaped(option[2] or ""))
        elif line.startswith(" "):
            yield escaped(line.strip())
    yield from (".PP", "Examples:", ".EX", *map(escaped, examples.splitlines()), ".EE")


def main() -> None:
    def ask(*words: str) -> str:
        return subprocess.run([sys.argv[1], *words], capture_output=True, text=True, check=True).stdout

    overview = ask("--help")
    lines = [f'.TH COMBER 1 "" "{ask("--version").strip()}"', ".SH NAME", "comber \\- a compiler back end for AMD GPUs",
             ".SH SYNOPSIS", ".B comber", ".I command", "[\\fIoptions\\fR]", ".SH DESCRIPTION",
             escaped(overview.splitlines()[0]), "Flags take one dash or two.", ".SH COMMANDS"]
    for name in re.findall(r"^  (\w+)  ", overview, re.M):
        lines += command_section(name, ask(name, "--help"))
    Path(sys.argv[2]).write_text("\n".join(lines) + "\n" + ENDING)


if __name__ == "__main__":
    main()
