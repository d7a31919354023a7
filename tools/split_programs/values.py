"""Types of arguments and results: how a value is made from a hash, and how it is folded back into one."""

from __future__ import annotations

import random
from dataclasses import dataclass

MASK = 0xFFFFFFFF
SCALARS = {"i1": 1, "i8": 8, "i16": 16, "i24": 24, "i32": 32, "i48": 48, "i64": 64, "i96": 96, "i128": 128,
           "half": 16, "bfloat": 16, "float": 32, "double": 64, "ptr addrspace(1)": 64, "ptr addrspace(3)": 32}
ELEMENTS = ("i1", "i8", "i16", "i32", "i64", "half", "float", "double")


class Body:
    """The instructions of a function."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def value(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def cast(self, value: str, have: int, want: int, widen: str = "zext") -> str:
        return value if have == want else self.value(f"{'trunc' if want < have else widen} i{have} {value} to i{want}")

    def mix(self, state: str, word: str) -> str:
        return self.value(f"add i32 {self.value(f'mul i32 {state}, 1000003')}, {word}")


def mix(state: int, word: int) -> int:
    return (state * 1000003 + word) & MASK


@dataclass
class Leaf:
    """A scalar or a vector. Each element is the hash times a factor of its own."""

    scalar: str
    count: int
    factors: list[int]
    signed: bool = False

    @property
    def type(self) -> str:
        return f"<{self.count} x {self.scalar}>" if self.count else self.scalar

    def make(self, body: Body, state: str) -> str:
        bits, whole = SCALARS[self.scalar], "poison"
        for index, factor in enumerate(self.factors):
            value = body.cast(state, 32, bits)
            value = body.value(f"mul i{bits} {value}, {factor % (1 << bits)}")
            if not self.scalar.startswith("i"):
                cast = "inttoptr" if self.scalar.startswith("ptr") else "bitcast"
                value = body.value(f"{cast} i{bits} {value} to {self.scalar}")
            if not self.count:
                return value
            whole = body.value(f"insertelement {self.type} {whole}, {self.scalar} {value}, i32 {index}")
        return whole

    def fold(self, body: Body, state: str, whole: str) -> str:
        bits = SCALARS[self.scalar]
        for index in range(len(self.factors)):
            value = body.value(f"extractelement {self.type} {whole}, i32 {index}") if self.count else whole
            if not self.scalar.startswith("i"):
                cast = "ptrtoint" if self.scalar.startswith("ptr") else "bitcast"
                value = body.value(f"{cast} {self.scalar} {value} to i{bits}")
            for shift in range(0, bits, 32):
                word = body.value(f"lshr i{bits} {value}, {shift}")
                state = body.mix(state, body.cast(word, bits, 32, "sext" if self.signed else "zext"))
        return state

    def expect(self, state: int, made_from: int) -> int:
        bits = SCALARS[self.scalar]
        for factor in self.factors:
            value = made_from * factor % (1 << bits)
            if self.signed and value >> (bits - 1):
                value -= 1 << bits
            for shift in range(0, bits, 32):
                state = mix(state, value >> shift & MASK)
        return state


@dataclass
class Value:
    """A leaf or a structure of leaves, with the attribute under which it is passed."""

    leaves: list[Leaf]
    attribute: str = ""

    @property
    def type(self) -> str:
        return self.leaves[0].type if len(self.leaves) == 1 else "{" + ", ".join(x.type for x in self.leaves) + "}"

    @property
    def parameter(self) -> str:
        return f"ptr addrspace(5) byval({self.type})" if self.attribute == "byval" else f"{self.type} {self.attribute}"

    def make(self, body: Body, state: str) -> str:
        if len(self.leaves) == 1:
            return self.leaves[0].make(body, state)
        whole = "poison"
        for index, leaf in enumerate(self.leaves):
            whole = body.value(f"insertvalue {self.type} {whole}, {leaf.type} {leaf.make(body, state)}, {index}")
        return whole

    def fold(self, body: Body, state: str, whole: str) -> str:
        for index, leaf in enumerate(self.leaves):
            part = whole if len(self.leaves) == 1 else body.value(f"extractvalue {self.type} {whole}, {index}")
            state = leaf.fold(body, state, part)
        return state

    def expect(self, state: int, made_from: int) -> int:
        for leaf in self.leaves:
            state = leaf.expect(state, made_from)
        return state


def random_leaf(rng: random.Random) -> Leaf:
    count = rng.choice([0, 0, 0, 0, 2, 3, 4, 5, 16])
    scalar = rng.choice(ELEMENTS if count else list(SCALARS))
    return Leaf(scalar, count, [rng.getrandbits(127) | 1 for _ in range(max(count, 1))])


def random_value(rng: random.Random, attributes: tuple[str, ...] = ()) -> Value:
    value = Value([random_leaf(rng) for _ in range(rng.choice([1, 1, 1, 2, 4]))])
    first = value.leaves[0]
    if len(value.leaves) == 1 and first.type in ("i1", "i8", "i16") and rng.random() < 0.7:
        first.signed = rng.random() < 0.5
        value.attribute = "signext" if first.signed else "zeroext"
    elif attributes and rng.random() < 0.3:
        has_bits = any(leaf.scalar == "i1" for leaf in value.leaves)
        value.attribute = "" if has_bits else rng.choice(attributes)
    return value
