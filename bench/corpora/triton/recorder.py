"""Writes what any Triton program launches as modules and launch files. Stock Triton's code gives the expected results.

The program runs on the emulator, on CPU tensors. A kernel is recorded at its first launch, with `NAME.hsaco` from
Triton's own LLVM beside it, and once more under `unoptimised/` as it was before LLVM's optimiser.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from triton.backends.amd import compiler as amd_compiler

import comber.triton
from comber import _triton_driver as emulated

Json = dict[str, Any]
TOLERANCES: dict[Any, Json] = {
    torch.float64: {"rtol": 1e-9, "atol": 1e-9}, torch.float32: {"rtol": 2e-3, "atol": 2e-3},
    torch.float16: {"rtol": 1e-2, "atol": 1e-2}, torch.bfloat16: {"rtol": 4e-2, "atol": 4e-2, "as": "bf16"},
}  # fmt: skip
"""Compilers may fuse different products, and a sum in a narrow type shows that."""


def contents(tensor: Any) -> np.ndarray:
    """A copy of the whole storage, in a type that NumPy has."""
    plain = {torch.float64: np.float64, torch.float32: np.float32, torch.float16: np.float16, torch.bfloat16: np.uint16}
    return emulated._memory(*emulated._extent(tensor)).view(plain.get(tensor.dtype, np.uint8)).copy()


class Recorder:
    def __init__(self, out: Path, chip: str) -> None:
        self.out, self.chip = out, chip
        self.suite = self.program = ""
        """The caller sets these. They name the folder and the files of the launches that follow."""
        self.stages: dict[str, dict[str, Any]] = {}
        self.counts: dict[str, int] = {}
        self.unoptimised = ""
        comber.triton.install(emulate=chip, compiler="stock")
        self.watch_compiles()
        launch = emulated._Launcher.launch
        setattr(emulated._Launcher, "launch", lambda *arguments: self.record(launch, *arguments))

    def watch_compiles(self) -> None:
        llvm, backend = amd_compiler.llvm, amd_compiler.HIPBackend
        make_amdgcn, make_hsaco = backend.make_amdgcn, backend.make_hsaco

        def optimise(module: Any, *rest: Any) -> None:
            self.unoptimised = str(module)
            llvm.optimize_module(module, *rest)

        def assembly(ir: str, metadata: Json, options: Any) -> Any:
            self.stages[metadata["hash"]] = {"optimised": ir, "unoptimised": self.unoptimised}
            return make_amdgcn(ir, metadata, options)

        def code_object(text: str, metadata: Json, options: Any) -> Any:
            self.stages[metadata["hash"]]["code"] = code = make_hsaco(text, metadata, options)
            return code

        amd_compiler.llvm = SimpleNamespace(**{**vars(llvm), "optimize_module": optimise})
        backend.make_amdgcn, backend.make_hsaco = staticmethod(assembly), staticmethod(code_object)

    def record(self, launch: Any, launcher: Any, module: Any, grid: Sequence[int], values: Sequence[Any]) -> None:
        metadata = launcher.metadata
        stages = self.stages.pop(metadata.hash, None)
        if stages is None:
            return launch(launcher, module, grid, values)
        flat = [entry for (name, kind), value in zip(launcher.signature.items(), values)
                for entry in emulated._flatten(name, kind, value)]
        tensors = {emulated._extent(value)[0]: value for _, _, value in flat if isinstance(value, torch.Tensor)}
        before = {start: contents(tensor) for start, tensor in tensors.items()}
        launch(launcher, module, grid, values)

        self.counts[self.program] = self.counts.get(self.program, 0) + 1
        name, suite = f"{self.program}_{self.counts[self.program]}", self.suite
        folder, twin = self.out / suite / self.chip, self.out / "unoptimised" / suite / self.chip
        (folder / "arrays").mkdir(parents=True, exist_ok=True)
        twin.mkdir(parents=True, exist_ok=True)
        if not (twin / "arrays").exists():
            (twin / "arrays").symlink_to(f"../../../{suite}/{self.chip}/arrays")
        arguments = [self.argument(folder, name, kind, value, before) for _, kind, value in flat]
        description = {"module": f"{name}.ll", "kernel": metadata.name, "groups": list(grid),
                       "group_size": [metadata.num_warps * metadata.warp_size], "dynamic_lds": metadata.shared,
                       "args": [*arguments, {"null": True}, {"null": True}]}
        for place, stage in ((folder, "optimised"), (twin, "unoptimised")):
            (place / f"{name}.ll").write_text(stages[stage])
            (place / f"{name}.json").write_text(json.dumps(description) + "\n")
            (place / f"{name}.hsaco").write_bytes(stages["code"])

    @staticmethod
    def argument(folder: Path, name: str, kind: str, value: Any, unsaved: dict[int, np.ndarray]) -> Json:
        if not isinstance(value, torch.Tensor):
            return {"bytes": emulated._scalar("u64" if kind.startswith("*") else kind, value or 0).hex()}
        start = emulated._extent(value)[0]
        target: Json = {"of": str(start)}
        if start in unsaved:
            stem = f"arrays/{name}.{len(unsaved)}"
            before, after = unsaved.pop(start), contents(value)
            np.save(folder / f"{stem}.npy", before)
            target = {"buffer": f"{stem}.npy", "name": str(start)}
            if after.tobytes() != before.tobytes():
                np.save(folder / f"{stem}.want.npy", after)
                target.update(TOLERANCES[value.dtype] if value.dtype in TOLERANCES else {}, expect=f"{stem}.want.npy")
        return {"bytes": emulated._scalar("u64", value.data_ptr() - start).hex(), "addresses": [{"at": 0, **target}]}
