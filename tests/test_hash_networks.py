"""Random networks of the operations that hashes are made of, which get fused, against NumPy."""

import numpy as np
import pytest
from lane_kernel import LANES, expect, inputs

OPERATIONS = {"add": np.add, "xor": np.bitwise_xor, "and": np.bitwise_and, "or": np.bitwise_or, "mul": np.multiply}


class Network:
    """A value is its name in the IR and its numbers."""

    def __init__(self, x, seed):
        self.random = np.random.default_rng(seed)
        self.dtype, self.bits, self.lines = x.dtype, 8 * x.itemsize, []
        self.values = [("%x", x)]
        for _ in range(5):
            self.values.append(self.apply("xor", self.rotate(self.values[-1]), self.constant()))
        self.uniform = [self.scalar(self.constant()) for _ in range(3)]

    def define(self, text, numbers):
        self.lines.append(f"%n{len(self.lines)} = {text}")
        return f"%n{len(self.lines) - 1}", numbers

    def constant(self, number=None):
        number = int(self.random.integers(2**self.bits, dtype=self.dtype)) if number is None else number
        return str(number), np.full(len(self.values[0][1]), number, self.dtype)

    def scalar(self, a):
        return self.define(f'call i{self.bits} asm "", "=s,0"(i{self.bits} {a[0]})', a[1])

    def apply(self, name, a, b):
        a, b = (a, b) if self.random.integers(2) else (b, a)
        return self.define(f"{name} i{self.bits} {a[0]}, {b[0]}", OPERATIONS[name](a[1], b[1]))

    def rotate(self, a):
        n, kind = int(self.random.choice([8, 16, 24, self.random.integers(1, self.bits)])), f"i{self.bits}"
        numbers = a[1] << self.dtype.type(n) | a[1] >> self.dtype.type(self.bits - n)
        return self.define(f"call {kind} @llvm.fshl.{kind}({kind} {a[0]}, {kind} {a[0]}, {kind} {n})", numbers)

    def recent(self):
        return self.values[-1 - int(self.random.integers(6))]

    def gate(self, depth=2):
        if depth == 0 or self.random.integers(4) == 0:
            a = self.recent()
            return self.apply("xor", a, self.constant(2**self.bits - 1)) if self.random.integers(4) == 0 else a
        return self.apply(self.random.choice(["xor", "xor", "and", "or"]), self.gate(depth - 1), self.gate(depth - 1))

    def majority(self):
        x, y, z = (self.values[-1 - i] for i in self.random.permutation(3))
        outer, inner = self.random.choice(["or", "xor"], 2)
        if self.random.integers(2):
            return self.apply(outer, self.apply("and", x, y), self.apply("and", z, self.apply(inner, x, y)))
        pair = self.apply(inner, self.apply("and", x, y), self.apply("and", x, z))
        return self.apply(outer, pair, self.apply("and", y, z))

    def field(self, a, first, mask):
        shifted = self.define(f"lshr i{self.bits} {a[0]}, {first}", a[1] >> self.dtype.type(first))
        return self.apply("and", shifted, self.constant(mask))

    def scaled_bytes(self):
        a, total = self.recent(), self.recent()
        for byte in self.random.permutation(4):
            factor = self.constant(int(self.random.choice([4, 8, 12, 128, 255, 256])))
            scaled = self.apply("mul", self.field(a, 8 * byte, 255), factor)
            total = self.rotate(self.apply(self.random.choice(["add", "xor"]), total, scaled))
        return total

    def entry(self):
        """The kernel's input serves as the table."""
        index, kind = self.field(self.recent(), 8, LANES - 1), f"i{self.bits}"
        address, _ = self.define(f"getelementptr {kind}, ptr addrspace(1) %in, {kind} {index[0]}", None)
        loaded = self.define(f"load {kind}, ptr addrspace(1) {address}", self.values[0][1][index[1]])
        return self.apply("xor", self.apply("xor", loaded, self.recent()), self.recent())

    def term(self):
        makers = [self.recent, self.recent, self.gate, self.majority, self.constant, self.scaled_bytes, self.entry,
                  lambda: self.uniform[self.random.integers(3)], lambda: self.rotate(self.recent()),
                  lambda: self.apply("mul", self.recent(), self.constant(2**int(self.random.integers(1, 9)))),
                  lambda: self.apply("mul", self.recent(), self.recent())]
        return makers[self.random.integers(len(makers))]()

    def sum(self):
        terms = [self.recent(), *(self.term() for _ in range(self.random.integers(1, 12)))]
        while len(terms) > 1:
            a, b = (terms.pop(self.random.integers(len(terms))) for _ in range(2))
            terms.append(self.apply("add", a, b))
        return terms[0]

    def step(self):
        total = self.sum()
        users = [self.apply("add", total, self.sum()) for _ in range(self.random.integers(3))]
        self.values += users or [total]


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
@pytest.mark.parametrize("seed", range(3))
def test_network(comber, chip, dtype, seed):
    x = inputs(dtype)
    network = Network(x, [seed, *chip.encode()])
    for _ in range(40):
        network.step()
    result = network.values[0]
    for value in network.values[-6:]:
        result = network.apply("xor", result, value)
    expect(comber, "\n".join([*network.lines, f"%r = freeze i{network.bits} {result[0]}"]), x, result[1], chip)
