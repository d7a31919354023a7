"""The twin of ir::FloatUnit in the solver's theory of floats. Rules never see another rounding than to nearest."""

from __future__ import annotations

import z3

from tools.ir_generate.spec import RELATIONS

from .words import Term, Words

FORMATS = {8: lambda: z3.FPSort(4, 4), 16: z3.Float16, 32: z3.Float32, 64: z3.Float64}
ROUNDINGS = (z3.RNE, z3.RTP, z3.RTN, z3.RTZ, z3.RNA)


def flushes(width: int, what: str) -> Term:
    """Whether the mode flushes `inputs` or `results`. Halves and doubles share their bits of it."""
    return z3.Bool(f"flushes {'f32' if width == 32 else 'f16 and f64'} {what}")


def flushed(value: Term, width: int, what: str) -> Term:
    zero = z3.If(z3.fpIsNegative(value), z3.fpMinusZero(value.sort()), z3.fpPlusZero(value.sort()))
    return z3.If(z3.And(flushes(width, what), z3.fpIsSubnormal(value)), zero, value)


class FloatUnit:
    def __init__(self, words: Words, source: int, result: int) -> None:
        self.words, self.source, self.result = words, source, result

    def read(self, bits: Term) -> Term:
        value = z3.fpBVToFP(z3.Extract(self.source - 1, 0, self.words.number(bits)), FORMATS[self.source]())
        return flushed(value, self.source, "inputs")

    def write(self, value: Term) -> Term:
        bits = z3.If(z3.fpIsNaN(value), -1, z3.fpToIEEEBV(flushed(value, self.result, "results")))
        return z3.ZeroExt(self.words.word - self.result, bits)

    def add(self, a: Term, b: Term) -> Term:
        return self.write(z3.fpAdd(z3.RNE(), self.read(a), self.read(b)))

    def mul(self, a: Term, b: Term) -> Term:
        return self.write(z3.fpMul(z3.RNE(), self.read(a), self.read(b)))

    def div(self, a: Term, b: Term) -> Term:
        return self.write(z3.fpDiv(z3.RNE(), self.read(a), self.read(b)))

    def fma(self, a: Term, b: Term, c: Term, power: Term) -> Term:
        self.require_zero(power)
        return self.write(z3.fpFMA(z3.RNE(), self.read(a), self.read(b), self.read(c)))

    def scale(self, a: Term, power: Term) -> Term:
        self.require_zero(power)
        return self.write(self.read(a))

    def require_zero(self, power: Term) -> None:
        if not z3.is_true(z3.simplify(self.words.number(power) == 0)):
            raise ValueError("the solver cannot scale by a power of two")

    def integral(self, a: Term, rounding: int) -> Term:
        return self.write(z3.fpRoundToIntegral(ROUNDINGS[rounding](), self.read(a)))

    def convert(self, a: Term) -> Term:
        value = self.read(a)
        return self.write(value if self.source == self.result else z3.fpFPToFP(z3.RNE(), value, FORMATS[self.result]()))

    def from_integer(self, a: Term, is_signed: bool) -> Term:
        convert = z3.fpSignedToFP if is_signed else z3.fpUnsignedToFP
        return self.write(convert(z3.RNE(), self.words.number(a), FORMATS[self.result]()))

    def to_integer(self, a: Term, is_signed: bool) -> Term:
        value = z3.fpFPToFP(z3.RNE(), self.read(a), z3.Float64())
        end = 2 ** (self.result - is_signed)
        least = -end if is_signed else 0
        whole = (z3.fpToSBV if is_signed else z3.fpToUBV)(z3.RTZ(), value, z3.BitVecSort(self.words.word))
        clamped = z3.If(value >= float(end), end - 1, z3.If(value <= float(least), least, whole))
        return z3.If(z3.fpIsNaN(value), 0, clamped)

    def relation(self, a: Term, b: Term) -> Term:
        x, y = self.read(a), self.read(b)
        result = self.words.number(RELATIONS.index("unordered"))
        for name, holds in (("equal", z3.fpEQ(x, y)), ("greater", x > y), ("less", x < y)):
            result = z3.If(holds, RELATIONS.index(name), result)
        return result

    def exponent(self, _: Term) -> Term:
        """Some exponent that a double may have."""
        return z3.SignExt(self.words.word - 12, z3.BitVec("exponent", 12))
