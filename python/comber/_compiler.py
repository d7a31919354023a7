"""Compiling, checking, assembling and disassembling."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, overload

from comber import _library
from comber._library import Status, decode, encode, unsigned
from comber._results import (
    Compiled,
    CompileError,
    Error,
    Finding,
    Report,
    Site,
    diagnostics_of,
    kernels_of,
    require_success,
)

FileType = Literal["hsaco", "obj", "asm"]
FpContract = Literal["on", "off", "fast"]
# A string is the text itself; a file is named by a path object.
Source = str | bytes | bytearray | memoryview | os.PathLike[str] | Compiled


@dataclass(frozen=True)
class Options:
    """The settings of one compilation; `compile` takes the same as keywords."""

    mcpu: str = ""
    mattr: str = ""
    mtriple: str = ""
    filetype: FileType = "hsaco"
    opt_level: int = 3
    fp_contract: FpContract = "on"
    code_object_version: int = 0
    max_scratch: int | None = None
    threads: int = 1
    keep_assembly: bool = False
    line_tables: bool = True
    verify: bool = False
    name: str = ""


def read(source: Source) -> tuple[bytes, str]:
    """The contents, and the name of their file if they have one."""
    if isinstance(source, os.PathLike):
        return Path(source).read_bytes(), os.fspath(source)
    if isinstance(source, str):
        if "\n" not in source and source.endswith((".ll", ".bc", ".s", ".o", ".hsaco", ".co")):
            raise TypeError(f"a string is the text itself; to name a file, pass pathlib.Path({source!r})")
        return encode(source), ""
    if isinstance(source, (bytes, bytearray, memoryview, Compiled)):
        return bytes(source), ""
    raise TypeError(f"expected text, bytes, a path or a Compiled, not {type(source).__name__}")


def _choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, but must be one of {', '.join(choices)}")
    return choices.index(value)


def _convert(options: Options, file: str) -> _library.Options:
    raw = _library.default_options()
    raw.name, raw.cpu = encode(options.name or file), encode(options.mcpu)
    raw.attributes, raw.triple = encode(options.mattr), encode(options.mtriple)
    raw.file_type = _choice("filetype", options.filetype, ("hsaco", "obj", "asm"))
    raw.fp_contract = _choice("fp_contract", options.fp_contract, ("on", "off", "fast"))
    for name in ("opt_level", "code_object_version", "threads", "max_scratch"):
        if (value := getattr(options, name)) is not None:
            setattr(raw, name, unsigned(name, value))
    raw.keep_assembly, raw.line_tables, raw.verify = options.keep_assembly, options.line_tables, options.verify
    return raw


def _compile(source: Source, options: Options) -> Compiled:
    data, file = read(source)
    with _library.call("compile", data, _convert(options, file)) as result:
        require_success(result, CompileError)
        output = result.output_bytes()
        assembly = decode(output) if options.filetype == "asm" else decode(result.assembly) or None
        return Compiled(output, assembly, decode(result.target), kernels_of(result), diagnostics_of(result))


def compile(
    source: Source,
    mcpu: str = "",
    *,
    mattr: str = "",
    mtriple: str = "",
    filetype: FileType = "hsaco",
    opt_level: int = 3,
    fp_contract: FpContract = "on",
    code_object_version: int = 0,
    max_scratch: int | None = None,
    threads: int = 1,
    keep_assembly: bool = False,
    line_tables: bool = True,
    verify: bool = False,
    name: str = "",
) -> Compiled:
    """Compiles LLVM IR, as text or bitcode. The keywords are those of `comber compile`; `name` is for messages.

    Raises CompileError for refused input, its subclass ScratchLimitError for `max_scratch`, and ValueError for a wrong
    option.
    """
    return _compile(source, Options(mcpu, mattr, mtriple, filetype, opt_level, fp_contract, code_object_version,
                                    max_scratch, threads, keep_assembly, line_tables, verify, name))


def _attempt(data: bytes, options: Options) -> Compiled | CompileError:
    """A refusal is a result, so that a cluster neither logs it nor retries it."""
    try:
        return _compile(data, options)
    except CompileError as error:
        return error


Job = Source | tuple[Source, Options]


@overload
def compile_many(jobs: Iterable[Job], executor: Executor | None = None, *, return_errors: Literal[False] = False,
                 **options: Any) -> list[Compiled]: ...


@overload
def compile_many(jobs: Iterable[Job], executor: Executor | None = None, *, return_errors: Literal[True],
                 **options: Any) -> list[Compiled | CompileError]: ...


def compile_many(jobs: Iterable[Job], executor: Executor | None = None, *, return_errors: bool = False,
                 **options: Any) -> list[Any]:
    """Compiles on an executor, by default a thread per core, and gives the results in order.

    A job is a source, which gets the keywords of `compile`, or a pair of a source and its own Options. Files are read
    here, so workers need not see them. The first refusal is raised and cancels the rest, unless `return_errors` puts
    each in the place of its result.
    """
    if isinstance(jobs, (str, bytes)):
        raise TypeError("expected several sources; for one, call compile")
    if executor is None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return _gather(jobs, pool, return_errors, Options(**options))
    return _gather(jobs, executor, return_errors, Options(**options))


def _gather(jobs: Iterable[Job], executor: Executor, return_errors: bool,
            shared: Options) -> list[Compiled | CompileError]:
    futures = []
    results: list[Compiled | CompileError] = []
    try:
        for index, job in enumerate(jobs):
            source, options = job if isinstance(job, tuple) else (job, shared)
            data, file = read(source)
            named = replace(options, name=options.name or file or f"<job {index}>")
            futures.append(executor.submit(_attempt, data, named))
        for future in futures:
            result = future.result()
            if isinstance(result, CompileError) and not return_errors:
                raise result
            results.append(result)
    finally:
        for future in futures[len(results):]:
            future.cancel()
    return results


def check(code: Source, mcpu: str = "", *, mattr: str = "", pedantic: bool = False, name: str = "") -> Report:
    """Finds missing waits and wait states in assembly, an object file or a code object; `pedantic` adds needless ones.

    Findings are in the report, which is true if none is an error. Raises Error only if the input cannot be read.
    """
    data, file = read(code)
    raw = _convert(Options(mcpu, mattr, name=name), file)
    raw.pedantic = pedantic
    with _library.call("check", data, raw) as result:
        if result.status != Status.FINDINGS:
            require_success(result, Error)
        report = json.loads(result.output_bytes())
        findings = tuple(
            Finding(item["kind"], item["function"], item["cause"], Site(**item["producer"]), Site(**item["consumer"]),
                    item["mend"])
            for item in report["findings"]
        )
        return Report(result.status == Status.SUCCESS, report["target"], report["functions"], report["instructions"],
                      findings, diagnostics_of(result))


def assemble(text: Source, mcpu: str = "", *, mattr: str = "", filetype: Literal["hsaco", "obj"] = "hsaco",
             name: str = "") -> bytes:
    """Assembles text in LLVM's syntax. Raises CompileError."""
    data, file = read(text)
    with _library.call("assemble", data, _convert(Options(mcpu, mattr, filetype=filetype, name=name), file)) as result:
        require_success(result, CompileError)
        return result.output_bytes()


def disassemble(code: Source) -> str:
    """Disassembles a code object or an object file. Raises Error."""
    data, file = read(code)
    with _library.call("disassemble", data, _convert(Options(), file)) as result:
        require_success(result, Error)
        return decode(result.output_bytes())
