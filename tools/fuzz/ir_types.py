"""LLVM's scalar and vector types, and constants of them."""
import random
from dataclasses import dataclass, replace
from functools import cached_property

MANTISSA_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}


@dataclass(frozen=True)
class Type:
    bits: int  # Of one element.
    float_name: str = ""
    length: int = 0  # Zero for a scalar.

    @cached_property
    def text(self) -> str:
        element = self.float_name or f"i{self.bits}"
        return f"<{self.length} x {element}>" if self.length else element

    def __str__(self) -> str:
        return self.text

    @property
    def element(self) -> "Type":
        return replace(self, length=0)

    @property
    def total_bits(self) -> int:
        return self.bits * max(self.length, 1)

    def like(self, element: "Type") -> "Type":
        """As many elements as this type has, of another kind."""
        return replace(element, length=self.length)

    def integer(self, bits: int = 0) -> "Type":
        return Type(bits or self.bits, "", self.length)

    def scalar_constant(self, pattern: int) -> str:
        pattern %= 1 << self.bits
        return f"bitcast (i{self.bits} {pattern} to {self.float_name})" if self.float_name else str(pattern)

    def splat(self, pattern: int) -> str:
        scalar = self.scalar_constant(pattern)
        return f"splat ({self.element} {scalar})" if self.length else scalar

    def random_pattern(self, rng: random.Random) -> int:
        """The bits of one element, often at an edge of its range."""
        if self.float_name:
            mantissa = MANTISSA_BITS[self.float_name]
            bias = (1 << (self.bits - mantissa - 2)) - 1
            exponent = rng.choice((0, 2 * bias + 1, 1, 2 * bias)) if rng.random() < 0.2 else bias + rng.randint(-2, 4)
            fraction = rng.choice((0, 0, 1 << (mantissa - 1), rng.getrandbits(mantissa)))
            return rng.getrandbits(1) << (self.bits - 1) | exponent << mantissa | fraction
        power = 1 << rng.randrange(self.bits)
        byte_mask = rng.choice((0xFF, 0xFFFF, 0xFFFFFF)) << 8 * rng.randrange(4)
        return rng.choice((0, 1, -1, power, power - 1, -power, byte_mask, rng.randint(-20, 70), rng.randint(2, 9),
                           1 << (self.bits - 1), rng.getrandbits(self.bits), rng.getrandbits(16)))

    def random_constant(self, rng: random.Random) -> str:
        if not self.length or rng.random() < 0.4:
            return self.splat(self.random_pattern(rng))
        elements = (f"{self.element} {self.scalar_constant(self.random_pattern(rng))}" for _ in range(self.length))
        return f"<{', '.join(elements)}>"


VOID = Type(0)
I1, I8, I16, I32, I64 = (Type(bits) for bits in (1, 8, 16, 32, 64))
HALF, BFLOAT, FLOAT, DOUBLE = Type(16, "half"), Type(16, "bfloat"), Type(32, "float"), Type(64, "double")
ODD_INTEGERS = tuple(Type(bits) for bits in (3, 7, 12, 24, 31, 33, 48, 63, 65, 96, 128))
