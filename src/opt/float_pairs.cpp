#include "opt/float_pairs.h"

#include "ir/match.h"

namespace comber::opt {
namespace {

Value without_negation(const ir::Matcher& m, Value value) {
  return m.is(value, Op::fneg) || m.is(value, Op::pk_fneg) ? m.arg(value, 0) : value;
}

/// Whether a dword's register is not free to be chosen as half of a vector pair.
bool is_pinned(const ir::Matcher& m, Value half) { return m.is(half, Op::extract) || !m.divergent(half); }

bool needs_copy(const ir::Matcher& m, Value pair) {
  if (m.is_constant(pair)) return m.bits(pair) >> 32 != (m.bits(pair) & 0xffffffff);
  if (m.is(pair, Op::zext)) return true;
  if (!m.is(pair, Op::concat)) return false;
  const Value low = without_negation(m, m.arg(pair, 0));
  const Value high = without_negation(m, m.arg(pair, 1));
  if (low == high || m.is(low, Op::undef) || m.is(high, Op::undef)) return false;
  if (m.is(low, Op::extract) && m.is(high, Op::extract)) {
    return m.arg(low, 0) != m.arg(high, 0) || m.aux(low) / 2 != m.aux(high) / 2;
  }
  return is_pinned(m, low) || is_pinned(m, high);
}

}  // namespace

Value split_pair(ir::Builder& b, Value packed) {
  const ir::Matcher m(b.function());
  const ir::Inst inst = b.function()[packed];
  if (inst.type != Type::b64 || inst.op < Op::pk_fadd || inst.op > Op::pk_fma) return no_value;
  bool is_costly = false;
  for (const Value operand : b.function().args(packed)) is_costly |= needs_copy(m, without_negation(m, operand));
  if (!is_costly) return no_value;
  const Value low = half_of_pair(b, packed, 0);
  return b.concat(low, half_of_pair(b, packed, 1));
}

Value half_of_pair(ir::Builder& b, Value packed, unsigned half) {
  const ir::Matcher m(b.function());
  const ir::Inst inst = b.function()[packed];
  const Op plain = inst.op == Op::pk_fadd ? Op::fadd : inst.op == Op::pk_fmul ? Op::fmul : Op::fma;
  ir::Node node{plain, Type::b32, m.flags(packed), 0, inst.arg_count};
  for (unsigned i = 0; i < inst.arg_count; ++i) {
    const Value operand = m.arg(packed, i);
    const bool is_negated = m.is(operand, Op::pk_fneg);
    const Value part = b.extract(Type::b32, is_negated ? m.arg(operand, 0) : operand, half);
    node.args[i] = is_negated ? b.unary(Op::fneg, part) : part;
  }
  return b.make(node);
}

}  // namespace comber::opt
