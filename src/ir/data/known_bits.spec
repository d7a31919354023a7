# Known bits, in the language of docs/internals/rules.md.
#
# `known_OP` gives the facts of an operation's result from those of its operands, and `safe_OP` says that the operation
# makes no poison. Their parameters are operands of the row, or `width`, `aux` and `flags`. tools/prove proves these, and
# that each `lemma_` is true. A decorator names the method, if it is not a proof at full width.


def holds(facts: Facts, bits: int) -> bool:
    fits = sx(bits, facts.width + 1 - facts.sign_bits) == sx(bits, facts.width)
    return bits & facts.zero == 0 and ~bits & facts.one == 0 and fits


# Brings a result into its width, and counts its known top bits as sign bits.
def finish(a: Facts) -> Facts:
    all_bits = mask(a.width)
    top = a.width - bit_length(~max(a.zero & all_bits, a.one & all_bits) & all_bits)
    return Facts(a.zero & all_bits, a.one & all_bits, smin(smax(smax(top, a.sign_bits), 1), a.width), a.width)


# The largest unsigned value, which is also the mask of the bits that may be set.
def most(a: Facts) -> int:
    return ~a.zero & mask(a.width)


def low_zeros(a: Facts) -> int:
    return count_trailing_zeros(~a.zero)


def non_negative(a: Facts) -> bool:
    return a.zero >> a.width - 1 & 1 != 0


def signed_least(a: Facts) -> int:
    return smax(sx(a.one | sign_bit(a.width) & ~a.zero, a.width), ~mask(a.width - a.sign_bits))


def signed_most(a: Facts) -> int:
    return smin(sx(~a.zero & ~(sign_bit(a.width) & ~a.one), a.width), mask(a.width - a.sign_bits))


def least_count(amount: Facts, width: int) -> int:
    return amount.one & width - 1


def most_count(amount: Facts, width: int) -> int:
    return ~amount.zero & width - 1


def only_sign_bits(count: int, width: int) -> Facts:
    return Facts(0, 0, count, width)


def at_most(limit: int, width: int) -> Facts:
    return Facts(~mask(bit_length(limit)), 0, 1, width)


def between(least: int, limit: int, width: int) -> Facts:
    shared = ~mask(bit_length(least ^ limit))
    return Facts(~limit & shared, limit & shared, 1, width)


def lemma_between(least: int, limit: int, bits: int, width: int) -> bool:
    return bits < least or bits > limit or limit > mask(width) or holds(finish(between(least, limit, width)), bits)


def either(a: Facts, b: Facts) -> Facts:
    return Facts(a.zero & b.zero, a.one & b.one, min(a.sign_bits, b.sign_bits), a.width)


def with_zeros(a: Facts, zeros: int) -> Facts:
    return Facts(a.zero | zeros, a.one, a.sign_bits, a.width)


def known_select(a: Facts, b: Facts) -> Facts:
    return either(a, b)


def joined(low: Facts, high: Facts) -> Facts:
    return Facts(low.zero | high.zero << low.width, low.one | high.one << low.width, high.sign_bits, 2 * low.width)


def known_concat(a: Facts, b: Facts) -> Facts:
    return joined(a, b)


def known_pack16(low: Facts, high: Facts) -> Facts:
    return joined(low, high)


def sliced(a: Facts, first: int, width: int) -> Facts:
    return Facts(a.zero >> first, a.one >> first, a.sign_bits - (a.width - first - width), width)


def known_extract(a: Facts, aux: int, width: int) -> Facts:
    return sliced(a, aux * dword, width)


def known_trunc16(a: Facts, width: int) -> Facts:
    return sliced(a, 0, width)


def known_zext(a: Facts, width: int) -> Facts:
    return Facts(a.zero | ~mask(a.width), a.one & mask(a.width), 1, width)


def known_sext(a: Facts, width: int) -> Facts:
    return Facts(sx(a.zero, a.width), sx(a.one, a.width), a.sign_bits + width - a.width, width)


def summed(a: Facts, b: Facts, carry: int) -> Facts:
    largest = ~a.zero + ~b.zero + carry
    smallest = a.one + b.one + carry
    known = (a.zero | a.one) & (b.zero | b.one) & (~(largest ^ a.zero ^ b.zero) | smallest ^ a.one ^ b.one)
    return Facts(~largest & known, smallest & known, min(a.sign_bits, b.sign_bits) - 1, a.width)


# Without signed overflow, sums, products and left shifts of non-negative numbers are not negative.
def keep_sign(result: Facts, zeros: int, flags: int) -> Facts:
    return with_zeros(result, zeros & ~result.one & sign_bit(result.width) if flags & nsw else 0)


@b32
def known_add(a: Facts, b: Facts, flags: int) -> Facts:
    plain = summed(a, b, 0)
    if a.sign_bits < 2 or b.sign_bits < 2 or non_negative(plain):
        return keep_sign(plain, a.zero & b.zero, flags)
    least = signed_least(a) + signed_least(b)
    limit = signed_most(a) + signed_most(b)
    size = bit_length(least ^ sar(least, word) | limit ^ sar(limit, word))
    return keep_sign(Facts(plain.zero, plain.one, a.width - size, a.width), a.zero & b.zero, flags)


def safe_add(a: Facts, b: Facts, flags: int) -> bool:
    return not add_wraps(most(a), most(b), a.width, flags & nuw) and (flags & nsw == 0 or min(a.sign_bits, b.sign_bits) > 1)


@reduced
def known_ptr_add(a: Facts, b: Facts, flags: int) -> Facts:
    return known_add(a, b, flags)


def safe_ptr_add(a: Facts, b: Facts, flags: int) -> bool:
    return safe_add(a, b, flags)


def known_int_to_ptr(a: Facts) -> Facts:
    return a


@b32
def known_sub(a: Facts, b: Facts) -> Facts:
    return summed(a, Facts(b.one, b.zero, b.sign_bits, b.width), 1)


def safe_sub(a: Facts, b: Facts, flags: int) -> bool:
    return (flags & nuw == 0 or a.one >= most(b)) and (flags & nsw == 0 or min(a.sign_bits, b.sign_bits) > 1)


# A loop's phi, which starts at `first` and adds `step` with these flags.
def counter(first: Facts, step: Facts, flags: int) -> Facts:
    fixed = mask(low_zeros(step))
    sign = first.zero & step.zero & sign_bit(first.width) if flags & nsw else 0
    return Facts(first.zero & fixed | sign, first.one & fixed, 1, first.width)


def lemma_counter(first: Facts, step: Facts, flags: int, start: int, now: int, added: int, width: int) -> bool:
    facts = finish(counter(first, step, flags))
    if (start | now | added) > mask(width) or not holds(first, start) or not holds(step, added):
        return True
    goes_on = holds(facts, now) and not add_wraps(now, added, width, flags)
    return holds(facts, start) and (not goes_on or holds(facts, now + added & mask(width)))


@reduced
def known_mul(a: Facts, b: Facts, flags: int) -> Facts:
    top = at_most(most(a) * most(b), a.width).zero if mul_high(most(a), most(b)) == 0 else 0
    product = Facts(mask(low_zeros(a) + low_zeros(b)) | top, 0, a.sign_bits + b.sign_bits - 1 - a.width, a.width)
    return keep_sign(product, a.zero & b.zero, flags)


@reduced
def safe_mul(a: Facts, b: Facts, flags: int) -> bool:
    fits_unsigned = flags & nuw == 0 or bit_length(most(a)) + bit_length(most(b)) <= a.width
    return fits_unsigned and (flags & nsw == 0 or a.sign_bits + b.sign_bits > a.width + 1)


def known_bit_and(a: Facts, b: Facts) -> Facts:
    return Facts(a.zero | b.zero, a.one & b.one, min(a.sign_bits, b.sign_bits), a.width)


def known_bit_or(a: Facts, b: Facts) -> Facts:
    return Facts(a.zero & b.zero, a.one | b.one, min(a.sign_bits, b.sign_bits), a.width)


def safe_bit_or(a: Facts, b: Facts, flags: int) -> bool:
    return flags & (nuw | nsw) == 0 or most(a) & most(b) == 0


def known_bit_xor(a: Facts, b: Facts) -> Facts:
    equal_bits = a.zero & b.zero | a.one & b.one
    return Facts(equal_bits, a.zero & b.one | a.one & b.zero, min(a.sign_bits, b.sign_bits), a.width)


@b32
def known_shl(a: Facts, amount: Facts, flags: int) -> Facts:
    count = least_count(amount, a.width)
    limit = most_count(amount, a.width)
    if count == limit:
        return keep_sign(Facts(a.zero << count | mask(count), a.one << count, a.sign_bits - count, a.width), a.zero, flags)
    zeros = mask(low_zeros(a) + count) | ~mask(bit_length(most(a)) + limit)
    return keep_sign(Facts(zeros, 0, 1, a.width), a.zero, flags)


def safe_shl(a: Facts, amount: Facts, flags: int) -> bool:
    count = most_count(amount, a.width)
    return (flags & nuw == 0 or bit_length(most(a)) + count <= a.width) and (flags & nsw == 0 or a.sign_bits > count)


@b32
def known_lshr(a: Facts, amount: Facts) -> Facts:
    count = least_count(amount, a.width)
    if count == most_count(amount, a.width):
        return Facts(a.zero >> count | ~mask(a.width - count), a.one >> count, 1, a.width)
    return at_most(most(a) >> count, a.width)


def safe_lshr(a: Facts, amount: Facts, flags: int) -> bool:
    return flags & exact == 0 or low_zeros(a) >= most_count(amount, a.width)


@b32
def known_ashr(a: Facts, amount: Facts) -> Facts:
    count = least_count(amount, a.width)
    if count == most_count(amount, a.width):
        return Facts(sar(sx(a.zero, a.width), count), sar(sx(a.one, a.width), count), a.sign_bits + count, a.width)
    return at_most(most(a) >> count, a.width) if non_negative(a) else only_sign_bits(a.sign_bits + count, a.width)


def safe_ashr(a: Facts, amount: Facts, flags: int) -> bool:
    return safe_lshr(a, amount, flags)


def known_umin(a: Facts, b: Facts) -> Facts:
    return with_zeros(either(a, b), at_most(min(most(a), most(b)), a.width).zero)


def known_umax(a: Facts, b: Facts) -> Facts:
    return either(a, b)


def known_smin(a: Facts, b: Facts) -> Facts:
    return known_umin(a, b) if non_negative(a) and non_negative(b) else either(a, b)


def known_smax(a: Facts, b: Facts) -> Facts:
    return with_zeros(either(a, b), (a.zero | b.zero) & sign_bit(a.width))


@reduced
def known_umul_high(a: Facts, b: Facts) -> Facts:
    return at_most(unsigned_high(most(a), most(b), a.width), a.width)


@reduced
def known_udiv(a: Facts, b: Facts) -> Facts:
    return at_most(most(a) // max(b.one, 1), a.width)


def safe_udiv(b: Facts, flags: int) -> bool:
    return b.one != 0 and flags & exact == 0


@reduced
def known_urem(a: Facts, b: Facts) -> Facts:
    return at_most(min(most(a), most(b) - 1), a.width)


def safe_urem(b: Facts) -> bool:
    return b.one != 0


@reduced
def known_sdiv(a: Facts) -> Facts:
    return only_sign_bits(a.sign_bits - 1, a.width)


def safe_sdiv(a: Facts, b: Facts, flags: int) -> bool:
    return safe_udiv(b, flags) and (b.zero != 0 or a.sign_bits > 1)


@reduced
def known_srem(a: Facts, b: Facts) -> Facts:
    return only_sign_bits(max(a.sign_bits, b.sign_bits), a.width)


def safe_srem(a: Facts, b: Facts) -> bool:
    return safe_sdiv(a, b, 0)


def known_usub_sat(a: Facts) -> Facts:
    return at_most(most(a), a.width)


def known_iabs(a: Facts) -> Facts:
    return Facts(~mask(a.width + 1 - a.sign_bits), 0, 1, a.width)


def known_ubfe(a: Facts, offset: Facts, size: Facts) -> Facts:
    moved = known_lshr(a, offset)
    return Facts(moved.zero | ~mask(most_count(size, a.width)), moved.one & mask(least_count(size, a.width)), 1, a.width)


def known_sbfe(a: Facts, offset: Facts, size: Facts) -> Facts:
    count = most_count(size, a.width)
    if count == 0 or count != least_count(size, a.width):
        return only_sign_bits(a.width + 1 - count, a.width)
    moved = known_ashr(a, offset)
    return known_sext(Facts(moved.zero, moved.one, 1, count), a.width)


def known_perm(high: Facts, low: Facts, selector: Facts) -> Facts:
    if most(selector) != selector.one:
        return only_sign_bits(1, selector.width)
    source = joined(low, high)
    return Facts(~permute(~source.zero, selector.one), permute(source.one, selector.one), 1, selector.width)


@reduced
def known_popcount(a: Facts, width: int) -> Facts:
    return at_most(popcount(most(a)), width)


def known_leading_zeros(a: Facts, width: int) -> Facts:
    return at_most(a.width - 1, width) if a.one else only_sign_bits(width - bit_length(word - 1), width)


def known_trailing_zeros(a: Facts, width: int) -> Facts:
    return known_leading_zeros(a, width)


def known_fabs(width: int) -> Facts:
    return Facts(sign_bit(width), 0, 1, width)


def known_frexp_exponent(width: int) -> Facts:
    return only_sign_bits(20, width)
