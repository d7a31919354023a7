// Bitwise logic, shifts and bit fields.
#include <algorithm>
#include <bit>

#include "select/lowering.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using enum Opcode;

uint32_t evaluate(Op op, uint32_t a, uint32_t b) {
  return op == Op::bit_and ? a & b : op == Op::bit_or ? a | b : a ^ b;
}
bool is_logic(const Selector& s, Value value, unsigned dword) {
  const Op op = s.in[value].op;
  return has_trait(op, ir::Trait::bitwise) && s.fusable(value, op, dword);
}
bool is_not(const Selector& s, Value value) {
  return s.is(value, Op::bit_xor) && s.is_constant(s.arg(value, 1), low_mask(ir::bit_width(s.in[value].type)));
}

/// Patterns over one dword of a b32 or b64 operation. Each gives nothing if it does not apply.
class LogicMatcher {
 public:
  LogicMatcher(Selector& selector, Value value, unsigned index)
      : s(selector), op_(selector.in[value].op), value_(value), index_(index) {}

  Operand select() {
    const Value a = s.arg(value_, 0);
    const Value b = s.arg(value_, 1);
    if (!is_trivial(b)) {
      if (const auto result = match_field(a, b)) return *result;
      for (const auto pattern : {&LogicMatcher::match_insert, &LogicMatcher::match_not, &LogicMatcher::match_three}) {
        if (const auto result = (this->*pattern)(a, b)) return *result;
        if (const auto result = (this->*pattern)(b, a)) return *result;
      }
    }
    return bitwise(s, op_, dword(a), dword(b));
  }

 private:
  using Match = std::optional<Operand>;

  [[nodiscard]] Operand dword(Value value) const { return s.part(value, index_); }
  [[nodiscard]] Operand inner(Value value, unsigned position) const { return dword(s.arg(value, position)); }
  [[nodiscard]] bool is_trivial(Value b) const {
    return is_number(dword(b), 0) || is_number(dword(s.arg(value_, 0)), 0) ||
           (is_number(dword(b), ~0U) && op_ != Op::bit_xor);
  }
  Match fuse(Opcode opcode, Operand a, Operand b, Operand c, const isa::Modifiers& modifiers = {}) {
    return s.is_scalar(value_) ? Match{} : s.fuse(opcode, a, b, c, modifiers);
  }

  /// A low mask, perhaps of a right shift.
  Match match_field(Value a, Value b) {
    const Operand mask = dword(b);
    if (op_ != Op::bit_and || !mask.is_constant() || !std::has_single_bit(mask.id + 1)) return {};
    const unsigned width = std::countr_one(mask.id);
    const bool single_use = s.facts.use_count(value_) == 1;
    if (s.in[a].type == Type::b32 && s.is(a, Op::lshr) && s.in[a].block == s.block() &&
        s.is(s.arg(a, 1), Op::constant)) {
      const unsigned offset = s.in[s.arg(a, 1)].aux & 31;
      return bit_field(s, inner(a, 0), offset, std::min(width, 32 - offset), false, single_use);
    }
    if (s.in[a].type == Type::b32 && s.foldable(a, Op::lshr) && !s.is_scalar(a) && width < 32) {
      if (const Match field = fuse(v_bfe_u32, inner(a, 0), inner(a, 1), number(width))) return field;
    }
    return bit_field(s, dword(a), 0, width, false, single_use);
  }

  /// `(x & m) | (y & ~m)` and `((x ^ y) & m) ^ y`.
  Match match_insert(Value a, Value b) {
    if (op_ == Op::bit_and || !s.foldable(a, Op::bit_and)) return {};
    for (unsigned side = 0; side < 2; ++side) {
      const Value x = s.arg(a, side);
      const Value mask = s.arg(a, 1 - side);
      if (op_ == Op::bit_xor && s.foldable(x, Op::bit_xor) && (s.arg(x, 0) == b || s.arg(x, 1) == b)) {
        return fuse(v_bfi_b32, dword(mask), inner(x, s.arg(x, 0) == b ? 1 : 0), dword(b));
      }
      if (!s.foldable(b, Op::bit_and)) continue;
      for (unsigned other = 0; other < 2; ++other) {
        const Value inverse = s.arg(b, other);
        const bool constants = dword(mask).is_constant() && is_number(dword(inverse), ~dword(mask).id);
        if (constants || (is_not(s, inverse) && s.arg(inverse, 0) == mask))
          return fuse(v_bfi_b32, dword(mask), dword(x), inner(b, 1 - other));
      }
    }
    return {};
  }

  /// `a op ~b`, and `~(a ^ b)`.
  Match match_not(Value a, Value b) {
    const bool scalar = s.is_scalar(value_);
    if (op_ == Op::bit_xor && !scalar && !s.supports(v_xnor_b32)) return {};
    if (op_ == Op::bit_xor && is_number(dword(b), ~0U) && s.foldable(a, Op::bit_xor)) {
      return scalar ? s.salu(s_xnor_b32, {inner(a, 0), inner(a, 1)}) : s.valu(v_xnor_b32, {inner(a, 0), inner(a, 1)});
    }
    if (!is_not(s, b) || (s.in[b].block != s.block() && s.facts.use_count(b) != 1)) return {};
    if (scalar)
      return s.salu(op_ == Op::bit_and  ? s_andn2_b32
                    : op_ == Op::bit_or ? s_orn2_b32
                                        : s_xnor_b32,
                    {dword(a), inner(b, 0)});
    if (op_ == Op::bit_xor) return s.valu(v_xnor_b32, {dword(a), inner(b, 0)});
    return op_ == Op::bit_and ? fuse(v_bfi_b32, inner(b, 0), number(0), dword(a))
                              : fuse(v_bfi_b32, inner(b, 0), dword(a), number(~0U));
  }

  Match match_three(Value a, Value b) {
    if (op_ == Op::bit_or && s.in[a].type == Type::b32 && s.foldable(a, Op::shl))
      return fuse(v_lshl_or_b32, inner(a, 0), inner(a, 1), dword(b));
    if (!is_logic(s, a, index_) || !dword(a).is_value() || dword(a) == inner(a, 0)) return {};
    const Op inner_op = s.in[a].op;
    if (op_ == Op::bit_or && inner_op != Op::bit_xor)
      return fuse(inner_op == Op::bit_or ? v_or3_b32 : v_and_or_b32, inner(a, 0), inner(a, 1), dword(b));
    if (op_ == Op::bit_xor && inner_op == Op::bit_xor && s.supports(v_xor3_b32))
      return fuse(v_xor3_b32, inner(a, 0), inner(a, 1), dword(b));
    const uint32_t table = evaluate(op_, evaluate(inner_op, 0xf0, 0xcc), 0xaa);
    return fuse(v_bitop3_b32, inner(a, 0), inner(a, 1), dword(b), {.immediate = static_cast<int32_t>(table)});
  }

  Selector& s;
  Op op_;
  Value value_;
  unsigned index_;
};

isa::Select subword_at(unsigned offset, unsigned width) {
  if (width == 8 && offset % 8 == 0)
    return static_cast<isa::Select>(static_cast<unsigned>(isa::Select::byte0) + offset / 8);
  if (width == 16 && offset % 16 == 0) return offset == 0 ? isa::Select::word0 : isa::Select::word1;
  return isa::Select::dword;
}

}  // namespace

Operand bitwise(Selector& s, Op op, Operand a, Operand b) {
  if (a.is_constant()) std::swap(a, b);
  if (a.is_constant()) return number(evaluate(op, a.id, b.id));
  if (is_number(b, 0)) return op == Op::bit_and ? b : a;
  const bool vector = s.is_vector(a) || s.is_vector(b);
  if (is_number(b, ~0U)) {
    if (op != Op::bit_xor) return op == Op::bit_and ? a : b;
    return vector ? s.valu(v_not_b32, {a}) : s.salu(s_not_b32, {a});
  }
  if (vector) return s.valu(op == Op::bit_and ? v_and_b32 : op == Op::bit_or ? v_or_b32 : v_xor_b32, {b, a});
  return s.salu(op == Op::bit_and ? s_and_b32 : op == Op::bit_or ? s_or_b32 : s_xor_b32, {a, b});
}

Operand shift(Selector& s, Op op, Operand value, Operand amount) {
  if (is_number(amount, 0) || is_number(value, 0)) return value;
  if (s.is_vector(value) || s.is_vector(amount))
    return s.valu(op == Op::shl ? v_lshlrev_b32 : op == Op::lshr ? v_lshrrev_b32 : v_ashrrev_i32, {amount, value});
  return s.salu(op == Op::shl ? s_lshl_b32 : op == Op::lshr ? s_lshr_b32 : s_ashr_i32, {value, amount});
}

Operand bit_field(Selector& s, Operand value, unsigned offset, unsigned width, bool is_signed, bool single_use) {
  if (width == 32 || (offset == 0 && width == 16 && !is_signed && s.has_zero_high_half(value))) return value;
  Operand result;
  if (offset + width >= 32) {
    result = shift(s, is_signed ? Op::ashr : Op::lshr, value, number(offset));
  } else if (offset == 0 && !is_signed) {
    result = bitwise(s, Op::bit_and, value, number(low_mask(width)));
  } else if (s.is_vector(value)) {
    result = s.valu(is_signed ? v_bfe_i32 : v_bfe_u32, {value, number(offset), number(width)});
  } else {
    result = s.salu(is_signed ? s_bfe_i32 : s_bfe_u32, {value, number(offset | width << 16)});
  }
  if (!result.is_value()) return result;
  Origin& origin = s.origin(result);
  origin.high_half_zero = width <= 16 && !is_signed;
  if (const isa::Select select = subword_at(offset, width); select != isa::Select::dword && value.is_value()) {
    origin.kind = Origin::Kind::subword;
    origin.select = select;
    origin.sign_extended = is_signed;
    origin.single_use = single_use;
    origin.source = value;
  }
  return result;
}

void select_logic(Selector& s, Value value) {
  if (s.in[value].type != Type::b64) return s.define(value, LogicMatcher(s, value, 0).select());
  const Value a = s.arg(value, 0);
  const Value b = s.arg(value, 1);
  const auto in_registers = [&](Value side) { return s.part(side, 0).is_value() && s.part(side, 1).is_value(); };
  if (s.is_scalar(value) && in_registers(a) && in_registers(b)) {
    const Op op = s.in[value].op;
    return s.define(value, s.salu(op == Op::bit_and  ? s_and_b64
                                  : op == Op::bit_or ? s_or_b64
                                                     : s_xor_b64,
                                  {s.get(a), s.get(b)}));
  }
  const Operand low = LogicMatcher(s, value, 0).select();
  s.define(value, low, LogicMatcher(s, value, 1).select());
}

}  // namespace comber::select
