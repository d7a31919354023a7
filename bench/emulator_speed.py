#!/usr/bin/env python3
"""Measures how many wave-instructions a second `comber run` executes on an integer loop, with every check on."""

import argparse
import json
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np

LANES = 256
MODULE = """target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @mix(ptr addrspace(1) %out, i32 %rounds) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %x = phi i32 [%id, %entry], [%mixed, %loop]
  %product = mul i32 %x, 1664525
  %sum = add i32 %product, %round
  %high = lshr i32 %sum, 13
  %folded = xor i32 %sum, %high
  %small = icmp ult i32 %folded, %x
  %chosen = select i1 %small, i32 %sum, i32 %folded
  %mixed = sub i32 %chosen, %id
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %mixed, ptr addrspace(1) %slot
  ret void
}
"""


def write_launch(folder: Path, rounds: int) -> Path:
    ids = np.arange(LANES, dtype=np.uint32)
    x = ids
    for number in range(rounds):
        total = x * np.uint32(1664525) + np.uint32(number)
        folded = total ^ total >> 13
        x = np.where(folded < x, total, folded) - ids
    np.save(folder / "ids.npy", ids)
    np.save(folder / "mixed.npy", x)
    (folder / "mix.ll").write_text(MODULE)
    launch = {"module": "mix.ll", "kernel": "mix", "groups": [16, 1, 1], "group_size": [LANES, 1, 1],
              "args": [{"buffer": "ids.npy", "expect": "mixed.npy"}, {"i32": rounds}]}
    (folder / "mix.json").write_text(json.dumps(launch))
    return folder / "mix.json"


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comber", default=str(Path(__file__).resolve().parent.parent / "build" / "comber"))
    parser.add_argument("--chips", nargs="+", default=["gfx942", "gfx1100"])
    parser.add_argument("--rounds", type=int, default=20000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        launch = write_launch(folder, arguments.rounds)
        code, counts = folder / "mix.o", folder / "counts.json"
        for chip in arguments.chips:
            # llc's code, so that the figure does not move with Comber's optimiser.
            cpu_seconds(["llc-22", f"-mcpu={chip}", "-filetype=obj", str(folder / "mix.ll"), "-o", str(code)])
            command = [arguments.comber, "run", f"--code={code}", str(launch)]
            cpu_seconds([*command, f"--stats-json={counts}"])
            instructions = json.loads(counts.read_text())[0]["instructions"]
            seconds = min(cpu_seconds(command) for _ in range(3))
            print(f"{chip}: {instructions / seconds / 1e6:.1f} million wave-instructions a second "
                  f"({instructions} in {seconds:.2f} s of CPU time)")


if __name__ == "__main__":
    main()
