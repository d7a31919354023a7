# The functions that the rules' guards call, in the language of docs/internals/rules.md.


def is_fixed(a: Facts) -> bool:
    return most(a) == a.one


def fits_u32(a: Facts) -> bool:
    return most(a) >> dword == 0


def fits_i32(a: Facts) -> bool:
    return a.sign_bits + dword > a.width


def is_power_of_two(a: int) -> bool:
    return a != 0 and a & a - 1 == 0


# Zero, or a power of two.
def is_easy_factor(a: int, w: int) -> bool:
    return a & a - 1 & mask(w) == 0


def inverse(predicate: int) -> int:
    if predicate <= Int.ne:
        return predicate ^ 1
    return (Int.slt + Int.sge if is_signed_order(predicate) else Int.ult + Int.uge) - predicate


def is_less(predicate: int) -> bool:
    return unsigned_order(predicate) == Int.ult or unsigned_order(predicate) == Int.ule


def swapped(predicate: int) -> int:
    if predicate <= Int.ne:
        return predicate
    return predicate + 2 if is_less(predicate) else predicate - 2


def is_always_less(a: Facts, b: Facts, is_signed: bool, or_equal: bool) -> bool:
    left = signed_most(a) ^ sign_bit(word) if is_signed else most(a)
    right = signed_least(b) ^ sign_bit(word) if is_signed else b.one
    return left < right or or_equal and left == right


# Whether the comparison holds for all values that the facts allow.
def always(predicate: int, a: Facts, b: Facts) -> bool:
    if predicate <= Int.ne:
        return predicate == Int.ne and a.one & b.zero | a.zero & b.one != 0
    if is_less(predicate):
        return is_always_less(a, b, is_signed_order(predicate), predicate & 1 != 0)
    return is_always_less(b, a, is_signed_order(predicate), predicate & 1 != 0)


# The low half does not matter to `x < k << 32`, nor to `x > (k << 32) - 1`.
def ignores_low_half(predicate: int, limit: int) -> bool:
    order = unsigned_order(predicate)
    return order > Int.ne and limit & mask(dword) == (0 if order == Int.ult or order == Int.uge else mask(dword))


def tests_for_positive(predicate: int, limit: int, w: int) -> bool:
    return predicate == Int.sgt and limit == mask(w) or (predicate == Int.sgt or predicate == Int.sge) and limit == 0


def has_fixed_half(a: Facts, b: Facts) -> bool:
    fixed = a.zero & b.zero | a.one & b.one
    return fixed >> dword == mask(dword) or fixed & mask(dword) == mask(dword)


def is_trivial_in(half: int, a: Facts, b: Facts) -> bool:
    return most(a) & half == 0 or most(b) & half == 0 or b.one & half == half


def has_trivial_half(a: Facts, b: Facts) -> bool:
    return is_trivial_in(mask(dword), a, b) or is_trivial_in(~mask(dword), a, b)


# Both it and its reciprocal are normal numbers.
def has_normal_reciprocal(a: int, w: int) -> bool:
    return exponent_field(a, w) >= 2 and exponent_field(a, w) <= 2 * exponent_bias(w) - 2


def is_high_half_of_power(a: int) -> bool:
    return a & 0x800fffff == 0 and (a >> 20) - 1 < 2046


# Whether a b32 product takes the full multiplier, which gives 64 bits in the same time.
def is_slow_product(a: Facts, b: Facts) -> bool:
    return not is_fixed(b) and (most(a) | most(b)) >> 24 != 0 and min(a.sign_bits, b.sign_bits) <= dword // 4


# Whether `a + offset` does not wrap as the predicate reads it.
def adds_exactly(predicate: int, a: Facts, offset: int, flags: int) -> bool:
    if is_signed_order(predicate):
        return flags & nsw != 0 or most(a) + offset < sign_bit(dword)
    return flags & nuw != 0 or most(a) + offset <= mask(dword)


def is_distance_test(predicate: int, offset: int) -> bool:
    return predicate > Int.ne and offset - 1 < 1 << 24
