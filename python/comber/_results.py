"""What the functions give and raise. All of it can be pickled, and so cross to another process."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Literal

from comber import _library
from comber._library import Status, decode

Severity = Literal["note", "warning", "error"]
_SEVERITIES: tuple[Severity, ...] = ("note", "warning", "error")


@dataclass(frozen=True)
class Diagnostic:
    """Empty strings and zeros are unknown. `str` gives it as the command line prints it."""

    severity: Severity
    file: str
    line: int
    column: int
    function: str
    message: str
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Kernel:
    """A kernel's needs include its callees'; its static counts of instructions do not."""

    name: str
    waves: int  # Per SIMD, without dynamic LDS.
    limit: str  # What bounds `waves`: "chip", "vgprs", "sgprs" or "lds".
    vgprs: int
    agprs: int
    sgprs: int
    lds_bytes: int
    scratch_bytes: int  # Per lane.
    spilled_vgprs: int
    spilled_sgprs: int
    code_bytes: int
    instructions: int
    waits: int
    nops: int


@dataclass(frozen=True)
class Compiled:
    output: bytes = field(repr=False)  # In the form that `filetype` asked for.
    assembly: str | None = field(repr=False)  # With `filetype="asm"` or `keep_assembly=True`.
    target: str
    kernels: tuple[Kernel, ...]
    warnings: tuple[Diagnostic, ...]

    def __bytes__(self) -> bytes:
        return self.output


@dataclass(frozen=True)
class Site:
    """An instruction. Only assembly text has a file, a line and a column."""

    instruction: str
    address: int
    file: str = ""
    line: int = 0
    column: int = 0
    expanded_at: int = 0  # The line that used the macro.


@dataclass(frozen=True)
class Finding:
    kind: str  # Such as "missing-wait".
    function: str
    cause: str
    producer: Site
    consumer: Site
    mend: str  # What to put before the consumer.


@dataclass(frozen=True)
class Report:
    ok: bool  # No finding is an error; a needless wait is none.
    target: str
    functions: int
    instructions: int
    findings: tuple[Finding, ...]
    diagnostics: tuple[Diagnostic, ...] = field(repr=False)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or f"no findings in {self.instructions} instructions"


class Error(Exception):
    """Comber refused its input."""

    def __init__(self, diagnostics: tuple[Diagnostic, ...]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CompileError(Error):
    """The module or the assembly is wrong or unsupported."""


class ScratchLimitError(CompileError):
    """A lane needs at least `needed` bytes of scratch, which is more than `max_scratch`."""

    needed = 0


class LaunchError(Error):
    """The launch does not suit the kernel, or the emulator found a fault or a race."""


class LaunchWarning(UserWarning):
    """A warning of the emulator, where `fail_on_warning` is false."""


def diagnostics_of(result: _library.Result) -> tuple[Diagnostic, ...]:
    return tuple(
        Diagnostic(_SEVERITIES[item.severity], decode(item.file), item.line, item.column, decode(item.function),
                   decode(item.message), decode(item.text))
        for item in result.diagnostics[:result.diagnostic_count]
    )


def kernels_of(result: _library.Result) -> tuple[Kernel, ...]:
    counts = [member.name for member in fields(Kernel) if member.type == "int"]
    return tuple(
        Kernel(name=decode(item.name), limit=decode(item.limit), **{count: getattr(item, count) for count in counts})
        for item in result.kernels[:result.kernel_count]
    )


def require_success(result: _library.Result, refusal: type[Error]) -> None:
    if result.status == Status.SUCCESS:
        return
    if result.status == Status.OUT_OF_MEMORY:
        raise MemoryError
    diagnostics = diagnostics_of(result)
    if result.status == Status.BAD_ARGUMENT:
        raise ValueError(diagnostics[-1].message)
    if result.status == Status.OVER_SCRATCH_LIMIT:
        error = ScratchLimitError(diagnostics)
        error.needed = result.needed_scratch
        raise error
    raise refusal(diagnostics)
