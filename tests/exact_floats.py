"""IEEE 754 on exact fractions, as a judge for every format, rounding direction and denormal mode."""

import math
import random
from dataclasses import dataclass
from fractions import Fraction

# As llvm.set.rounding numbers them.
TOWARD_ZERO, NEAREST, UPWARD, DOWNWARD = range(4)

# Zeros, infinities and NaN are Python floats, which keeps their signs. All other numbers are fractions.
Number = Fraction | float


def is_negative(x: Number) -> bool:
    return math.copysign(1, x) < 0 if isinstance(x, float) else x < 0


def to_integer(x: Fraction, direction: int) -> int:
    return (math.trunc, round, math.ceil, math.floor)[direction](x)


@dataclass(frozen=True)
class Format:
    name: str
    width: int
    precision: int

    @property
    def sign(self) -> int:
        return 1 << self.width - 1

    @property
    def least_normal(self) -> int:
        return 1 << self.precision - 1

    @property
    def infinity(self) -> int:
        return self.sign - self.least_normal

    @property
    def least_exponent(self) -> int:
        """That of the least denormal."""
        return 3 - (1 << self.width - self.precision - 1) - self.precision

    def is_nan(self, bits: int) -> bool:
        return bits & ~self.sign > self.infinity

    def flushed(self, bits: int) -> int:
        return bits & self.sign if bits & ~self.sign < self.least_normal else bits

    def decode(self, bits: int) -> Number:
        size, sign = bits & ~self.sign, -1 if bits & self.sign else 1
        if size == 0 or size >= self.infinity:
            return sign * (0.0 if size == 0 else math.inf if size == self.infinity else math.nan)
        steps = max(size // self.least_normal - 1, 0)
        return sign * (size - steps * self.least_normal) * Fraction(2) ** (self.least_exponent + steps)

    def encode(self, x: Number, direction: int = NEAREST) -> int:
        sign = self.sign if is_negative(x) else 0
        if x == 0 or x != x or abs(x) == math.inf:
            return sign | (0 if x == 0 else self.infinity if x == x else self.infinity | self.least_normal >> 1)
        x = Fraction(x)
        power = x.numerator.bit_length() - x.denominator.bit_length()
        power -= abs(x) < Fraction(2) ** power
        steps = max(power + 1 - self.precision - self.least_exponent, 0)
        size = abs(to_integer(x / Fraction(2) ** (self.least_exponent + steps), direction)) + steps * self.least_normal
        overflows = direction in (NEAREST, DOWNWARD if sign else UPWARD)
        return sign | min(size, self.infinity - (not overflows))

    def specials(self) -> list[int]:
        one = self.encode(1)
        return [0, self.sign, one, self.encode(-3), self.infinity, self.sign | self.infinity, self.encode(math.nan),
                self.infinity - 1, self.least_normal, self.sign | 1, self.least_normal - 1]

    def sample(self, source: random.Random) -> int:
        """Favours few significant bits, which make ties and exact results, and the ends of the range."""
        most = self.infinity // self.least_normal - 1
        exponent = source.choice([source.randint(0, most), most // 2 + source.randint(-3, 12), source.randint(0, 1),
                                  source.randint(0, min(most, 2 * self.precision)), most - source.randint(0, 2)])
        fraction = source.getrandbits(self.precision - 1) & -1 << source.choice([0, source.randrange(self.precision)])
        return source.choice([0, self.sign]) | exponent * self.least_normal | fraction


HALF, BFLOAT = Format("half", 16, 11), Format("bfloat", 16, 8)
FLOAT, DOUBLE = Format("float", 32, 24), Format("double", 64, 53)
FORMATS = [HALF, BFLOAT, FLOAT, DOUBLE]


def stand_in(x: Number) -> float:
    """A float that behaves like `x` beside a zero, an infinity or a NaN."""
    return x if isinstance(x, float) else -1.0 if x < 0 else 1.0


def add(x: Number, y: Number, direction: int) -> Number:
    if not math.isfinite(stand_in(x) + stand_in(y)):
        return stand_in(x) + stand_in(y)
    if total := Fraction(x) + Fraction(y):
        return total
    return -0.0 if (is_negative(x) if is_negative(x) == is_negative(y) else direction == DOWNWARD) else 0.0


def multiply(x: Number, y: Number) -> Number:
    return stand_in(x) * stand_in(y) if isinstance(x, float) or isinstance(y, float) else x * y


def divide(x: Number, y: Number) -> Number:
    return multiply(x, math.copysign(math.inf, y) if y == 0 else 1 / y)


def remainder(x: Number, y: Number) -> Number:
    if y == 0 or y != y or not math.isfinite(stand_in(x)):
        return math.nan
    if isinstance(x, float) or isinstance(y, float):
        return x
    return x - math.trunc(x / y) * y or math.copysign(0, stand_in(x))


def square_root(x: Number) -> Number:
    """An inexact root has many more bits than a double, and the last is set."""
    if x < 0 or isinstance(x, float):
        return math.nan if x < 0 else x
    scale = 1 << 700
    square = int(x * scale * scale)
    root = math.isqrt(square)
    return Fraction(2 * root + (root * root != square), 2 * scale)


def integral(x: Number, direction: int) -> Number:
    return x if isinstance(x, float) else Fraction(to_integer(x, direction)) or math.copysign(0, stand_in(x))


def round_away(x: Number) -> Number:
    return x if isinstance(x, float) else integral(x + Fraction(-1 if x < 0 else 1, 2), TOWARD_ZERO)
