"""Rebuilds matmul.ll from matmul.cl, and the arrays of matmul.json with NumPy's product as the expected result."""

import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
ROWS, COLUMNS, DEPTH = 40, 24, 36

# Without -mcpu the IR names no chip, so it compiles for any.
subprocess.run(["clang-22", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O3", "-fno-ident", "-emit-llvm", "-S",
                "-mllvm", "-amdgpu-internalize-symbols", "matmul.cl", "-o", "matmul.ll"], cwd=HERE, check=True)
random = np.random.default_rng(0)
a, b = (random.standard_normal(shape, np.float32) for shape in ((ROWS, DEPTH), (DEPTH, COLUMNS)))
product = (a.astype(np.float64) @ b).astype(np.float32)
for name, array in {"a": a, "b": b, "c": np.zeros_like(product), "product": product}.items():
    np.save(HERE / f"{name}.npy", array)
