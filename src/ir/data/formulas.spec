# The functions that the operations' formulas call, in the language of docs/internals/rules.md.


def sign_bit(w: int) -> int:
    return 1 << w - 1


def limit_of_sign(a: int, w: int) -> int:
    return sign_bit(w) if a >> w - 1 else mask(w - 1)


def unsigned_high(a: int, b: int, w: int) -> int:
    return a * b >> w if w < word else mul_high(a, b)


def signed_high(a: int, b: int, w: int) -> int:
    return (sar(sx(a, w) * sx(b, w), w) if w < word else smul_high(a, b)) & mask(w)


def add_wraps(a: int, b: int, w: int, flags: int) -> bool:
    total = a + b & mask(w)
    return flags & nuw != 0 and total < a or flags & nsw != 0 and (a ^ total) & (b ^ total) & sign_bit(w) != 0


def sub_wraps(a: int, b: int, w: int, flags: int) -> bool:
    return flags & nuw != 0 and a < b or flags & nsw != 0 and (a ^ b) & (a ^ a - b) & sign_bit(w) != 0


def mul_wraps(a: int, b: int, w: int, flags: int) -> bool:
    fill = mask(w) if a * b & sign_bit(w) else 0
    return flags & nuw != 0 and unsigned_high(a, b, w) != 0 or flags & nsw != 0 and signed_high(a, b, w) != fill


def shl_wraps(a: int, count: int, w: int, flags: int) -> bool:
    moved = a << count & mask(w)
    return flags & nuw != 0 and moved >> count != a or flags & nsw != 0 and sar(sx(moved, w), count) != sx(a, w)


def has_no_quotient(a: int, b: int, w: int) -> bool:
    return b == 0 or a == sign_bit(w) and b == mask(w)


def is_signed_order(predicate: int) -> bool:
    return predicate >= Int.slt


def unsigned_order(predicate: int) -> int:
    return predicate - (Int.slt - Int.ult) if is_signed_order(predicate) else predicate


def compare(predicate: int, a: int, b: int, w: int) -> bool:
    bias = sign_bit(w) if is_signed_order(predicate) else 0
    order = unsigned_order(predicate)
    if a == b:
        return order == Int.eq or order == Int.ule or order == Int.uge
    if a ^ bias < b ^ bias:
        return order == Int.ne or order == Int.ult or order == Int.ule
    return order == Int.ne or order == Int.ugt or order == Int.uge


def pick_byte(source: int, pick: int) -> int:
    if pick < 8:
        return source >> pick * 8 & 0xff
    if pick < 12:
        return 0xff if source >> (pick - 8) * 16 + 15 & 1 else 0
    return 0 if pick == 12 else 0xff


def permute(source: int, selector: int) -> int:
    low = pick_byte(source, selector & 0xff) | pick_byte(source, selector >> 8 & 0xff) << 8
    return low | pick_byte(source, selector >> 16 & 0xff) << 16 | pick_byte(source, selector >> 24 & 0xff) << 24


# Only proofs use floats of 8 bits.
def fraction_bits(w: int) -> int:
    return 3 if w == 8 else 10 if w == 16 else 23 if w == 32 else 52


def exponent_bias(w: int) -> int:
    return mask(w - 2 - fraction_bits(w))


def exponent_field(a: int, w: int) -> int:
    return (a & mask(w - 1)) >> fraction_bits(w)


def float_one(w: int) -> int:
    return exponent_bias(w) << fraction_bits(w)


def infinity(w: int) -> int:
    return mask(w - 1) & ~mask(fraction_bits(w))


def is_nan(a: int, w: int) -> bool:
    return a & mask(w - 1) > infinity(w)


def is_denormal(a: int, w: int) -> bool:
    return exponent_field(a, w) == 0 and a & mask(w - 1) != 0


def float_class(a: int, w: int) -> int:
    if is_nan(a, w):
        return a >> fraction_bits(w) - 1 & 1
    size = a & mask(w - 1)
    rank = 3 if size == infinity(w) else 2 if exponent_field(a, w) else 1 if size else 0
    return 5 - rank if a >> w - 1 else 6 + rank


# A NaN wins, and -0 is below +0.
def extreme(ieee: FloatUnit, a: int, b: int, w: int, larger: bool) -> int:
    relation = ieee.relation(a, b)
    if relation == unordered:
        return ieee.add(a, b)
    is_less = a >> w - 1 != 0 if relation == equal else relation == less
    return ieee.convert(b if is_less == larger else a)


def number_extreme(ieee: FloatUnit, a: int, b: int, w: int, larger: bool) -> int:
    return extreme(ieee, b if is_nan(a, w) else a, a if is_nan(b, w) else b, w, larger)


def median(ieee: FloatUnit, a: int, b: int, c: int, w: int) -> int:
    low = number_extreme(ieee, a, b, w, False)
    if is_nan(a, w) or is_nan(b, w) or is_nan(c, w):
        return number_extreme(ieee, low, c, w, False)
    return extreme(ieee, low, extreme(ieee, extreme(ieee, a, b, w, True), c, w, False), w, True)


def fraction(ieee: FloatUnit, a: int, w: int) -> int:
    return extreme(ieee, ieee.add(a, ieee.integral(a, downward) ^ sign_bit(w)), float_one(w) - 1, w, False)


def exceeds_by_far(a: int, b: int, w: int) -> bool:
    return exponent_field(a, w) >= exponent_field(b, w) + (96 if w == 32 else 768)


def are_far_apart(below: int, above: int, w: int) -> bool:
    return exceeds_by_far(above, below, w) or exceeds_by_far(below, above, w)


# Moves an operand of a division by 2^64 or 2^128, to where no later step leaves the normal range.
def prescale(ieee: FloatUnit, a: int, below: int, above: int, w: int) -> int:
    step = 2 * w
    is_below = a == below
    if ieee.relation(below, 0) == equal or ieee.relation(above, 0) == equal:
        return mask(w)
    if exceeds_by_far(above, below, w):
        return ieee.scale(a, step if is_below else 0)
    if exponent_field(below, w) >= 2 * exponent_bias(w) - 1:
        return ieee.scale(a, 0 - step if is_below or not exceeds_by_far(below, above, w) else 0)
    if exceeds_by_far(below, above, w):
        return ieee.scale(a, 0 if is_below else step)
    is_small = exponent_field(below, w) == 0 or exponent_field(above, w) <= fraction_bits(w) + 1
    return ieee.scale(a, step if is_small else 0)


def postscale(addend: int, w: int) -> int:
    return 2 * w if exponent_field(addend, w) > exponent_bias(w) else 0 - 2 * w


def is_ordinary(ieee: FloatUnit, a: int, w: int) -> bool:
    return a & mask(w - 1) < infinity(w) and ieee.relation(a, 0) != equal


def fix_quotient(ieee: FloatUnit, quotient: int, below: int, above: int, w: int) -> int:
    vanishes = exponent_field(below, w) > exponent_field(above, w) + exponent_bias(w) + fraction_bits(w)
    if vanishes or not is_ordinary(ieee, below, w) or not is_ordinary(ieee, above, w):
        return ieee.div(above, below)
    sign = (below ^ above) & sign_bit(w)
    if quotient & mask(w - 1) >= infinity(w):
        # An overflow, which a directed rounding may stop at the largest number.
        return ieee.add(infinity(w) - 1 | sign, infinity(w) - 1 | sign)
    return ieee.convert(quotient & mask(w - 1) | sign)
