"""Special floats, flushed denormals and rounding modes."""
import random

from .arithmetic import Maker, bitcast
from .ir_types import DOUBLE, FLOAT, HALF, I32, I64, MANTISSA_BITS, Type
from .memory import Memory
from .program import Expression

# Each looks like a copy, a negation or a constant for ordinary numbers. None makes a denormal from a normal number.
IDENTITIES = ("fmul {t} {x}, 1.0", "fmul {t} {x}, -1.0", "fmul {t} {x}, 0.0", "fmul {t} {x}, 2.0", "fadd {t} {x}, 0.0",
              "fadd {t} {x}, -0.0", "fsub {t} {x}, 0.0", "fsub {t} -0.0, {x}", "fsub {t} 0.0, {x}", "fsub {t} {x}, {x}",
              "fdiv {t} {x}, 1.0", "fdiv {t} {x}, -1.0", "fdiv {t} {x}, {x}", "call {t} @llvm.canonicalize({t} {x})",
              "call {t} @llvm.fma({t} {x}, {t} 1.0, {t} -0.0)", "call {t} @llvm.ceil({t} {x})",
              "call {t} @llvm.floor({t} {x})", "call {t} @llvm.sqrt({t} {x})")
OPERATIONS = ("fadd {t} {x}, {y}", "fsub {t} {x}, {y}", "fmul {t} {x}, {y}", "fdiv {t} {x}, {y}", "fmul {t} {x}, 0.5",
              "fdiv {t} {x}, 4.0", "call {t} @llvm.fma({t} {x}, {t} {y}, {t} {x})",
              "call {t} @llvm.maximum({t} {x}, {t} {y})", "call {t} @llvm.minimum({t} {x}, {t} {y})")
ROUNDED = {"fadd": 2, "fsub": 2, "fmul": 2, "fdiv": 2, "fma": 3, "sqrt": 1, "rint": 1, "nearbyint": 1, "fptrunc": 1,
           "sitofp": 1, "uitofp": 1}


def _special(rng: random.Random, kind: Type, bits: str, name: str) -> str:
    """Lines that make `name` from an integer: in some lanes a zero, a denormal, an infinity or a NaN."""
    whole, fraction = kind.integer(), (1 << MANTISSA_BITS[kind.float_name]) - 1
    sign = 1 << kind.bits - 1
    infinity = sign - 1 - fraction
    if rng.random() < 0.2:
        pattern = rng.choice((0, 1, fraction, fraction + 1, infinity, infinity - 1, infinity + 1, sign - 1))
        return f"{name} = bitcast {whole} {pattern | rng.choice((0, sign))} to {kind}\n"
    kept = sign | rng.choice((0, fraction, fraction, 4 * fraction + 3))
    return (f"{name}.kept = and {whole} {bits}, {kept}\n"
            f"{name}.edge = or {whole} {name}.kept, {rng.choice((0, 0, 0, infinity))}\n"
            f"{name}.bit = and {whole} {bits}, {1 << rng.randrange(8)}\n{name}.odd = icmp ne {whole} {name}.bit, 0\n"
            f"{name}.bits = select i1 {name}.odd, {whole} {bits}, {whole} {name}.edge\n"
            f"{name} = bitcast {whole} {name}.bits to {kind}\n")


def _flush(kind: Type, value: str, name: str) -> list[str]:
    whole, sign = kind.integer(), 1 << kind.bits - 1
    return [f"{name}.bits = bitcast {kind} {value} to {whole}", f"{name}.sign = and {whole} {name}.bits, {sign}",
            f"{name}.exponent = and {whole} {name}.bits, {sign - (1 << MANTISSA_BITS[kind.float_name])}",
            f"{name}.tiny = icmp eq {whole} {name}.exponent, 0",
            f"{name}.kept = select i1 {name}.tiny, {whole} {name}.sign, {whole} {name}.bits",
            f"{name} = bitcast {whole} {name}.kept to {kind}"]


def _as_bits(kind: Type, lines: str, value: str, operands: list[Expression]) -> Expression:
    """NaNs are told by their bits, which no mode changes."""
    whole, sign = kind.integer(), 1 << kind.bits - 1
    return Expression(whole, f"{lines}\n$traw = bitcast {kind} {value} to {whole}\n"
                      f"$tsize = and {whole} $traw, {sign - 1}\n"
                      f"$tnan = icmp ugt {whole} $tsize, {sign - (1 << MANTISSA_BITS[kind.float_name])}\n"
                      f"$r = select i1 $tnan, {whole} 4660, {whole} $traw", operands)


def special_floats(memory: Memory, operand: Maker) -> Expression:
    """In a function that keeps denormals."""
    rng = memory.rng
    kind = rng.choice((HALF, FLOAT, FLOAT, DOUBLE))
    lines = _special(rng, kind, "$0", "$tx0") + _special(rng, kind, "$1", "$ty")
    steps = rng.randint(1, 3)
    lines += "\n".join(f"$tx{i + 1} = " + rng.choice(IDENTITIES + OPERATIONS).format(t=kind, x=f"$tx{i}", y="$ty")
                       for i in range(steps))
    return _as_bits(kind, lines, f"$tx{steps}", [operand(kind.integer()), operand(kind.integer())])


def flushed(rng: random.Random, kinds: tuple[Type, ...], operand: Maker) -> Expression:
    """In a function that flushes these types. The host flushes the inputs itself. Whether a result is flushed is left
    open, so one that may be denormal is flushed by its bits."""
    kind = rng.choice(kinds)
    lines = [_special(rng, kind, "$0", "$tx") + _special(rng, kind, "$1", "$ty")]
    lines += [f";host {line}" for line in _flush(kind, "$tx", "$thx") + _flush(kind, "$ty", "$thy")]
    operands = [operand(kind.integer()), operand(kind.integer())]
    comparisons = tuple(f"fcmp {predicate} {{t}} {{x}}, {other}" for predicate in ("oeq", "olt")
                        for other in ("0.0", "{y}"))
    text = rng.choice(IDENTITIES + OPERATIONS + comparisons)
    lines += [f"$tz = {text.format(t=kind, x='$tx', y='$ty')} ;gpu",
              f";host $tz = {text.format(t=kind, x='$thx', y='$thy')}"]
    if text in comparisons:
        return Expression(I32, "\n".join([*lines, "$r = zext i1 $tz to i32"]), operands)
    if text in IDENTITIES:
        return _as_bits(kind, "\n".join(lines), "$tz", operands)
    return _as_bits(kind, "\n".join(lines + _flush(kind, "$tz", "$tfinal")), "$tfinal", operands)


def rounded(memory: Memory, operand: Maker) -> Expression:
    """One operation in a function of its own, which sets a rounding mode and then restores the usual one."""
    rng = memory.rng
    name = rng.choice(list(ROUNDED))
    kind = FLOAT if name == "fptrunc" else rng.choice((FLOAT, DOUBLE))
    source = DOUBLE if name == "fptrunc" else rng.choice((I32, I64)) if name.endswith("tofp") else kind
    function = f"@$p.{name}.{kind}.{source}"
    parameters = ", ".join(f"{source} %x{i}" for i in range(ROUNDED[name]))
    definition = (f"define internal {kind} {function}(i32 %mode, {parameters}) noinline strictfp {{\n"
                  "call void @llvm.set.rounding(i32 %mode) strictfp\n"
                  f"%r = call {kind} @llvm.experimental.constrained.{name}({parameters}, "
                  'metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp\n'
                  f"call void @llvm.set.rounding(i32 1) strictfp\nret {kind} %r\n}}")
    arguments = ", ".join(f"{source} ${i}" for i in range(ROUNDED[name]))
    call = Expression(kind, f"$tany = add i32 %n, {rng.randrange(4)}\n$tmode = and i32 $tany, 3\n"
                      f"$r = call {kind} {function}(i32 $tmode, {arguments})",
                      [bitcast(operand(source.integer()), source) for _ in range(ROUNDED[name])], definition)
    return bitcast(call, kind.integer())
