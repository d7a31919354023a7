"""Takes one cache operation, cache bit or wait out of a kernel's assembly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

CACHE_OPERATION = re.compile(r"\s*(buffer_(wb|inv|gl)\w*|global_(wb|inv))\b")
ACCESS = re.compile(r"\s*(?:(?:global|flat)_(load|store|atomic)|(ds)_(?!bperm|perm|swizzle))")
CACHE_BIT = re.compile(r" (glc|dlc|sc0|sc1|scope:SCOPE_\w+)\b")
WAIT = re.compile(r"\s*s_wait(cnt|_load|_store|_ds)")
COUNTERS = {"vmcnt": "load", "loadcnt": "load", "vscnt": "store", "storecnt": "store", "lgkmcnt": "lds", "dscnt": "lds"}


@dataclass(frozen=True)
class Mutant:
    kind: str  # "operation", "bit" or "wait"
    removed: str
    line: int
    instruction: str
    assembly: str


def counters_of(line: str) -> list[str]:
    return [COUNTERS[name] for name in re.findall(r"[a-z]+cnt", line) if name in COUNTERS] if WAIT.match(line) else []


def without_counter(line: str, counter: str) -> str:
    """What is left of a wait. It keeps its place as an instruction, since it may also serve as a wait state."""
    if counter not in counters_of(line):
        return line
    if len(counters_of(line)) == 1:
        return "s_nop 0"
    for name in (name for name, kind in COUNTERS.items() if kind == counter):
        line = re.sub(rf" {name}\(\d+\)|_{name}", "", line)
    if "(" in line:
        return line
    count = int(line.split()[-1], 0)
    return f"{line.split()[0]} {count >> 8 if counter == 'lds' else count & 63}"


def counter_raised(line: str, counts_stores: bool) -> str | None:
    access = ACCESS.match(line)
    if access and access[2]:
        return "lds"
    returns = re.search(r"_load|_atomic.* (glc|sc0|th:TH_ATOMIC_RETURN)|global_inv", line)
    if access or re.match(r"\s*(buffer_wbl2|global_(wb|inv))", line):
        return "store" if counts_stores and not returns else "load"
    return None


def in_flight(lines: list[str], counts_stores: bool) -> list[set[str]]:
    """The counters on which an access may be unfinished before each line. Scalar loads read only arguments here."""
    labels = {line[:-1]: number for number, line in enumerate(lines) if line.endswith(":")}
    before: list[set[str]] = [set() for _ in range(len(lines) + 1)]
    work = list(reversed(range(len(lines))))
    while work:
        number = work.pop()
        line = lines[number]
        waited = counters_of(line) if not re.search(r"\([1-9]| (0x)?[1-9]", line) else []
        after = before[number].difference(waited).union(filter(None, [counter_raised(line, counts_stores)]))
        following = [labels[line.split()[-1]]] if re.match(r"\s*s_c?branch", line) else []
        for target in following if re.match(r"\s*s_(branch|endpgm)", line) else [*following, number + 1]:
            if not after <= before[target] and target < len(lines):
                before[target] |= after
                work.append(target)
    return before


def wait_mutants(lines: list[str], counts_stores: bool) -> Iterator[tuple[int, str, list[str]]]:
    """Waits for one counter with no memory instruction between them go together. Those for nothing stay."""
    unfinished = in_flight(lines, counts_stores)
    stretch: list[int] = []
    for number, line in enumerate(lines):
        if WAIT.match(line):
            stretch.append(number)
        elif ACCESS.match(line) or CACHE_OPERATION.match(line) or re.match(r"\s*s_(barrier|endpgm)", line):
            for counter in sorted({name for at in stretch for name in unfinished[at] & {*counters_of(lines[at])}}):
                yield number, counter, [without_counter(text, counter) if at in stretch else text
                                        for at, text in enumerate(lines)]
            stretch = []


def mutants(assembly: str, counts_stores: bool) -> Iterator[Mutant]:
    lines = [line.split(";")[0].rstrip() for line in assembly.splitlines()]

    def replaced(number: int, text: str) -> str:
        return "\n".join([*lines[:number], text, *lines[number + 1:], ""])

    for number, line in enumerate(lines):
        is_operation = CACHE_OPERATION.match(line)
        if is_operation:
            yield Mutant("operation", line.split()[0], number, line.strip(), replaced(number, "s_nop 0"))
        for bit in CACHE_BIT.findall(line) if is_operation or ACCESS.match(line) else []:
            if "_atomic" not in line or bit not in ("glc", "sc0"):  # On an atomic, these ask for the old value.
                yield Mutant("bit", bit, number, line.strip(), replaced(number, line.replace(f" {bit}", "")))
    for number, counter, changed in wait_mutants(lines, counts_stores):
        yield Mutant("wait", counter, number, lines[number].strip(), "\n".join([*changed, ""]))
