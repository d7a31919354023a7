"""Random arithmetic whose every bit is defined, on the host as on a GPU."""
import random
from collections.abc import Callable

from .ir_types import BFLOAT, FLOAT, HALF, I1, I32, Type
from .program import Expression

Maker = Callable[[Type], Expression]
INT_PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge".split()
FLOAT_PREDICATES = "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une".split()


def without_nans(value: Expression) -> Expression:
    """Hosts and GPUs disagree on the bits of a NaN, so none may become visible."""
    kind = value.type
    if not kind.float_name:
        return value
    return Expression(kind, f"$tnan = fcmp uno {kind} $0, $0\n"
                      f"$r = select {kind.like(I1)} $tnan, {kind} {kind.splat(0x1234)}, {kind} $0", [value])


def resize(value: Expression, kind: Type, signed: bool = False) -> Expression:
    if value.type == kind:
        return value
    cast = "trunc" if kind.bits < value.type.bits else "sext" if signed else "zext"
    return Expression(kind, f"$r = {cast} {value.type} $0 to {kind}", [value])


def bitcast(value: Expression, kind: Type) -> Expression:
    if value.type == kind:
        return value
    return Expression(kind, f"$r = bitcast {value.type} $0 to {kind}", [without_nans(value)])


def call(kind: Type, name: str, *operands: Expression, extra: str = "") -> Expression:
    arguments = ", ".join(f"{operand.type} ${i}" for i, operand in enumerate(operands))
    return Expression(kind, f"$r = call {kind} @llvm.{name}({arguments}{extra})", list(operands))


def binary(name: str, a: Expression, b: Expression) -> Expression:
    return Expression(a.type, f"$r = {name} {a.type} $0, $1", [a, b])


def digest(value: Expression) -> Expression:
    """An i32 that depends on every bit of a value."""
    bits = value.type.total_bits
    dwords = Type(32, "", -(-bits // 32))
    whole = resize(bitcast(value, Type(bits)), Type(dwords.total_bits))
    return whole if dwords.length == 1 else call(I32, "vector.reduce.add", bitcast(whole, dwords))


class Arithmetic:
    """Each method makes one operation of a type, over operands from `operand`, or None if it has none for the type."""

    def __init__(self, rng: random.Random, scalars: list[Type], lengths: list[int]) -> None:
        self.rng = rng
        self.integers = [kind for kind in scalars if not kind.float_name]
        self.floats = [kind for kind in scalars if kind.float_name]
        self.lengths = lengths
        common = [self.select, self.reinterpret, self.extract, self.insert, self.shuffle, self.reduce]
        self.for_booleans = ([self.compare] * 8 + [self.logic] * 3 +
                             [self.classify, self.overflow, self.cast, self.select])
        self.for_integers = ([self.plain] * 6 + [self.logic, self.shift, self.cast] * 3 + [self.intrinsic] * 2 +
                             common + [self.divide, self.high_product, self.from_float, self.three_way,
                                       self.fixed_point])
        self.for_floats = [self.float_plain] * 5 + [self.float_intrinsic, self.to_float] * 3 + [self.extreme] + common

    def operation(self, kind: Type, operand: Maker) -> Expression:
        makers = self.for_floats if kind.float_name else self.for_booleans if kind.bits == 1 else self.for_integers
        while (made := self.rng.choice(makers)(kind, operand)) is None:
            pass
        return made

    def other(self, kind: Type, elements: list[Type]) -> Type | None:
        """A type of the same length. Vectors keep to the usual widths, which the host compiles quickly."""
        fitting = [element for element in elements if not kind.length or element.bits in (1, 8, 16, 32, 64)]
        return kind.like(self.rng.choice(fitting)) if fitting else None

    def vector_of(self, kind: Type) -> Type | None:
        if not self.lengths or kind.bits not in (8, 16, 32, 64):
            return None
        return Type(kind.bits, kind.float_name, self.rng.choice(self.lengths))

    def plain(self, kind: Type, operand: Maker) -> Expression | None:
        return binary(self.rng.choice(("add", "add", "sub", "mul")), operand(kind), operand(kind))

    def logic(self, kind: Type, operand: Maker) -> Expression | None:
        return binary(self.rng.choice(("and", "or", "xor")), operand(kind), operand(kind))

    def shift(self, kind: Type, operand: Maker) -> Expression | None:
        name = self.rng.choice(("shl", "lshr", "ashr"))
        if self.rng.random() < 0.6:
            amount = self.rng.choice((self.rng.randrange(kind.bits), 8 * self.rng.randrange(8) % kind.bits))
            return Expression(kind, f"$r = {name} {kind} $0, {kind.splat(amount)}", [operand(kind)])
        mask = kind.splat((1 << (kind.bits.bit_length() - 1)) - 1)
        return Expression(kind, f"$tby = and {kind} $1, {mask}\n$r = {name} {kind} $0, $tby",
                          [operand(kind), operand(kind)])

    def divide(self, kind: Type, operand: Maker) -> Expression | None:
        if kind.total_bits > 128:
            return None
        name = self.rng.choice(("udiv", "urem", "sdiv", "srem"))
        return Expression(kind, f"$tnext = add {kind} $1, {kind.splat(int(name[0] == 's'))}\n"
                          f"$tbad = icmp ule {kind} $tnext, {kind.splat(int(name[0] == 's'))}\n"
                          f"$tby = select {kind.like(I1)} $tbad, {kind} {kind.splat(3)}, {kind} $1\n"
                          f"$r = {name} {kind} $0, $tby", [operand(kind), operand(kind)])

    def high_product(self, kind: Type, operand: Maker) -> Expression | None:
        if kind.bits > (32 if kind.length else 64):
            return None
        wide, signed = kind.integer(2 * kind.bits), self.rng.random() < 0.5
        product = binary("mul", resize(operand(kind), wide, signed), resize(operand(kind), wide, signed))
        return resize(Expression(wide, f"$r = lshr {wide} $0, {wide.splat(kind.bits)}", [product]), kind)

    def intrinsic(self, kind: Type, operand: Maker) -> Expression | None:
        names = "smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat abs ctlz cttz ctpop bitreverse bswap fshl fshr"
        name = self.rng.choice(names.split())
        if name == "bswap" and kind.bits % 16:
            return None
        if name in ("abs", "ctlz", "cttz"):
            return call(kind, name, operand(kind), extra=", i1 false")
        count = 1 if name in ("ctpop", "bitreverse", "bswap") else 3 if name.startswith("fsh") else 2
        return call(kind, name, *(operand(kind) for _ in range(count)))

    def fixed_point(self, kind: Type, operand: Maker) -> Expression | None:
        """Products only: they round down on every target, and saturate where they would overflow."""
        if kind.length or kind.bits not in (8, 16, 32) or self.rng.random() < 0.7:
            return None
        return call(kind, self.rng.choice(("smul.fix.sat", "umul.fix.sat")), operand(kind), operand(kind),
                    extra=f", i32 {self.rng.randrange(kind.bits)}")

    def three_way(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.rng.choice(self.integers)
        if kind.length or source == I1 or self.rng.random() < 0.7:
            return None
        return call(kind, self.rng.choice(("scmp", "ucmp")), operand(source), operand(source))

    def overflow(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.rng.choice(self.integers)
        if kind.length or not 1 < source.bits <= 64:
            return None
        name = self.rng.choice("uadd usub sadd ssub umul smul".split())
        return Expression(kind, f"$tboth = call {{{source}, i1}} @llvm.{name}.with.overflow({source} $0, {source} $1)\n"
                          f"$r = extractvalue {{{source}, i1}} $tboth, 1", [operand(source), operand(source)])

    def cast(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.other(kind, self.integers)
        return resize(operand(source), kind, self.rng.random() < 0.5) if source and source != kind else None

    def compare(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.other(kind, self.integers + self.floats)
        if source is None or source.bits == 1 and self.rng.random() < 0.7:
            return None
        name, predicates = ("fcmp", FLOAT_PREDICATES) if source.float_name else ("icmp", INT_PREDICATES)
        return Expression(kind, f"$r = {name} {self.rng.choice(predicates)} {source} $0, $1",
                          [operand(source), operand(source)])

    def classify(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.other(kind, self.floats)
        classes = self.rng.getrandbits(8) << 2 | self.rng.choice((0, 3))  # Both kinds of NaN, or neither.
        return call(kind, "is.fpclass", operand(source), extra=f", i32 {classes}") if source else None

    def select(self, kind: Type, operand: Maker) -> Expression | None:
        test = self.rng.choice((I1, kind.like(I1)))
        return Expression(kind, f"$r = select {test} $0, {kind} $1, {kind} $2",
                          [operand(test), operand(kind), operand(kind)])

    def reinterpret(self, kind: Type, operand: Maker) -> Expression | None:
        element = self.rng.choice(self.integers + self.floats)
        length, rest = divmod(kind.total_bits, element.bits)
        if rest or element.bits not in (8, 16, 32, 64) or length > 1 and (not self.lengths or length > 16):
            return None
        source = Type(element.bits, element.float_name, length if length > 1 else 0)
        return bitcast(operand(source), kind) if source != kind else None

    def index(self, kind: Type, operand: Maker) -> Expression:
        return operand(I32) if self.rng.random() < 0.3 else Expression(I32, str(self.rng.randrange(kind.length)))

    def extract(self, kind: Type, operand: Maker) -> Expression | None:
        if kind.length or not (source := self.vector_of(kind)):
            return None
        return Expression(kind, f"$tat = urem i32 $1, {source.length}\n$r = extractelement {source} $0, i32 $tat",
                          [operand(source), self.index(source, operand)])

    def insert(self, kind: Type, operand: Maker) -> Expression | None:
        if not kind.length:
            return None
        return Expression(kind, f"$tat = urem i32 $2, {kind.length}\n"
                          f"$r = insertelement {kind} $0, {kind.element} $1, i32 $tat",
                          [operand(kind), operand(kind.element), self.index(kind, operand)])

    def shuffle(self, kind: Type, operand: Maker) -> Expression | None:
        if not kind.length or not (source := self.vector_of(kind)):
            return None
        mask = ", ".join(f"i32 {self.rng.randrange(2 * source.length)}" for _ in range(kind.length))
        return Expression(kind, f"$r = shufflevector {source} $0, {source} $1, {kind.like(I32)} <{mask}>",
                          [operand(source), operand(source)])

    def reduce(self, kind: Type, operand: Maker) -> Expression | None:
        if kind.length or kind.float_name or not (source := self.vector_of(kind)):
            return None
        return call(kind, "vector.reduce." + self.rng.choice("add mul and or xor smin umax".split()), operand(source))

    def from_float(self, kind: Type, operand: Maker) -> Expression | None:
        source = self.other(kind, self.floats)
        return call(kind, self.rng.choice(("fptosi.sat", "fptoui.sat")), operand(source)) if source else None

    def to_float(self, kind: Type, operand: Maker) -> Expression | None:
        # Hosts round twice on other ways to bfloat.
        source = kind.like(FLOAT) if kind.element == BFLOAT else self.other(kind, self.integers + self.floats)
        if source is None or source.float_name and source.bits == kind.bits:
            return None
        resizing = "fpext" if source.bits < kind.bits else "fptrunc"
        cast = resizing if source.float_name else self.rng.choice(("sitofp", "uitofp"))
        return Expression(kind, f"$r = {cast} {source} $0 to {kind}", [operand(source)])

    def float_plain(self, kind: Type, operand: Maker) -> Expression | None:
        if self.rng.random() < 0.15:
            return Expression(kind, f"$r = fneg {kind} $0", [operand(kind)])
        return binary(self.rng.choice("fadd fadd fsub fsub fmul fmul fmul fdiv".split()), operand(kind), operand(kind))

    def float_intrinsic(self, kind: Type, operand: Maker) -> Expression | None:
        name = self.rng.choice("fabs fabs sqrt floor ceil trunc rint round roundeven fma fma copysign ldexp".split())
        if name == "copysign":
            return call(kind, name, operand(kind), without_nans(operand(kind)))
        if name == "ldexp":
            narrow = kind.length or kind.element in (HALF, BFLOAT)
            return None if narrow else call(kind, name, operand(kind), operand(I32))
        if name == "fma":
            return None if kind.element == BFLOAT else call(kind, name, operand(kind), operand(kind), operand(kind))
        return call(kind, name, operand(kind))

    def extreme(self, kind: Type, operand: Maker) -> Expression | None:
        name = self.rng.choice(("minnum", "maxnum", "minimum", "maximum"))
        if name.endswith("mum"):
            return call(kind, name, operand(kind), operand(kind))
        # A signalling NaN, and the choice between two zeros, may go either way.
        either = call(kind, name, without_nans(operand(kind)), without_nans(operand(kind)))
        return Expression(kind, f"$r = fadd {kind} $0, zeroinitializer", [either])
