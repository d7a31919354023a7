"""Compiles the tiled matrix product, checks its waits, and runs it on the emulator."""

from pathlib import Path

import numpy as np

import comber

code = comber.compile(Path(__file__).parent.parent / "matmul/matmul.ll", "gfx942")
print(code.kernels[0])
print(comber.check(code))

random = np.random.default_rng(0)
a, b = random.random((32, 20), np.float32), random.random((20, 48), np.float32)
c = np.zeros((32, 48), np.float32)
comber.run(code, [a, b, c, np.uint32(32), np.uint32(48), np.uint32(20)], groups=(3, 2), group_size=(16, 16))
np.testing.assert_allclose(c, a @ b, rtol=1e-5)
print("the product is NumPy's")
