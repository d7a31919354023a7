"""Write OUT/<target>/<name>.{ll,json} and OUT/data/*.npy. Needs Triton 3.6, but no GPU."""
import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton import knobs
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental.gluon._runtime import GluonASTSource

import cases
import kernels
import kernels_gluon

HERE = Path(__file__).resolve().parent
SAVED: dict[str, bytes] = {}


def specialise(case: cases.Case) -> tuple[Any, list[Any]]:
    """Specialise the arguments as the JIT would.  Returns the source and the run-time arguments."""
    gluon = hasattr(kernels_gluon, case.kernel)
    fn = getattr(kernels_gluon if gluon else kernels, case.kernel)
    signature, consts, attrs, runtime = {}, dict(case.consts), {}, []
    for i, (name, arg) in enumerate(zip(fn.arg_names, case.args)):
        if isinstance(arg, cases.Buffer):
            signature[name] = "*" + arg.ty
            attrs[i,] = [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * case.small_pointers
        elif isinstance(arg, cases.I64):
            signature[name] = "i64"
        elif isinstance(arg, float):
            signature[name] = "fp32"
        elif arg == 1:
            signature[name], consts[name] = "constexpr", 1
            continue
        else:
            signature[name] = "i32"
            if arg % 16 == 0:
                attrs[i,] = [["tt.divisibility", 16]]
        runtime.append(arg)
    signature.update(dict.fromkeys(case.consts, "constexpr"))
    return (GluonASTSource if gluon else ASTSource)(fn, signature, consts, attrs), runtime


def compile_case(case: cases.Case, arch: str) -> Any:
    os.environ["TRITON_HIP_USE_ASYNC_COPY"] = str(int(case.async_copy))
    target = GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
    return triton.compile(specialise(case)[0], target=target, options=case.options)


def relative_paths(ir: str) -> str:
    site = str(Path(triton.__file__).resolve().parent.parent)
    return ir.replace(f'"{site}/', '"').replace(f'"{HERE}"', '"."')


def save(out: Path, name: str, array: np.ndarray) -> str:
    assert SAVED.setdefault(name, array.tobytes()) == array.tobytes(), f"two arrays are called {name}"
    np.save(out / "data" / f"{name}.npy", array)
    return f"../data/{name}.npy"


def launch_argument(out: Path, arg: Any) -> dict[str, Any]:
    if isinstance(arg, cases.I64):
        return {"i64": arg.value}
    if not isinstance(arg, cases.Buffer):
        return {"f32" if isinstance(arg, float) else "i32": arg}
    entry: dict[str, Any] = {"buffer": save(out, arg.name, arg.data)}
    if arg.expect is not None:
        entry.update(expect=save(out, arg.expect_name, arg.expect), **arg.tol)
        if arg.tol and arg.ty == "bf16":
            entry["as"] = "bf16"
    return entry


def write(out: Path, case: cases.Case, arch: str, compiled: Any) -> None:
    meta, folder = compiled.metadata, out / arch
    folder.mkdir(exist_ok=True)
    ir = relative_paths(compiled.asm["llir"])
    assert '"/' not in ir, "absolute path left in the IR"
    (folder / f"{case.name}.ll").write_text(ir)
    head = dict(module=f"{case.name}.ll", kernel=meta.name, groups=case.grid,
                group_size=[meta.num_warps * meta.warp_size, 1, 1], dynamic_lds=meta.shared)
    args = [launch_argument(out, a) for a in specialise(case)[1]] + [{"null": True}] * 2
    (folder / f"{case.name}.json").write_text(
        json.dumps(head)[:-1] + ',\n "args": [\n  ' + ",\n  ".join(map(json.dumps, args)) + "\n ]}\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=cases.ALL)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", metavar="REGEX")
    opts = parser.parse_args()
    if len(opts.targets) > 1:
        # One process per target: Triton 3.6 reuses the first target's float conversions for later ones.
        command = [sys.executable, __file__, "--out", opts.out, "--only", opts.only]
        return max([subprocess.call([*command, target]) != 0 for target in opts.targets])
    (opts.out / "data").mkdir(parents=True, exist_ok=True)

    # Only the IR is wanted, so Triton's own back end is skipped.
    def stop_after_llir(backend: Any, stages: dict[str, Any], *_: Any) -> None:
        def name_only(ir: str, metadata: dict[str, Any]) -> str:
            metadata["name"] = re.findall(r"define amdgpu_kernel void @(\w+)", ir)[0]
            return ""
        stages.update(amdgcn=name_only, hsaco=lambda text, metadata: b"")

    knobs.runtime.add_stages_inspection_hook = stop_after_llir
    failed = 0
    with tempfile.TemporaryDirectory() as knobs.cache.dir:
        for arch in opts.targets:
            for case in cases.CASES:
                if arch in case.targets and re.search(opts.only, case.name):
                    try:
                        compiled = compile_case(case, arch)
                        write(opts.out, case, arch, compiled)
                        print(arch, case.name, "lds", compiled.metadata.shared, flush=True)
                    except Exception as error:
                        failed += 1
                        print(arch, case.name, "FAILED", str(error)[-400:], flush=True)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
