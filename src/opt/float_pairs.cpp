#include "opt/float_pairs.h"

#include "ir/match.h"

namespace comber::opt {
namespace {

Value without_negation(const ir::Matcher& m, Value value) {
  return m.is(value, Op::fneg) || m.is(value, Op::pk_fneg) ? m.arg(value, 0) : value;
}

/// The piece of a tuple that a phi passes on, and so shares its register with; otherwise the value itself.
Value through_phis(const ir::Function& function, Value value, unsigned depth = 3) {
  if (function[value].op != Op::phi || depth == 0 || function[value].arg_count > 3) return value;
  for (const Value incoming : function.args(value)) {
    const Value source = through_phis(function, incoming, depth - 1);
    if (function[source].op == Op::extract && function[function.arg(source, 0)].type > Type::b64) return source;
  }
  return value;
}

/// Whether a dword's register is not free to be chosen as half of a vector pair.
bool is_pinned(const ir::Matcher& m, Value half) { return m.is(half, Op::extract) || !m.divergent(half); }

bool needs_copy(const ir::Function& function, Value pair) {
  const ir::Matcher m(function);
  pair = through_phis(function, pair);
  if (m.is(pair, Op::extract)) return m.aux(pair) % 2 != 0;
  if (m.is_constant(pair)) return m.bits(pair) >> 32 != (m.bits(pair) & 0xffffffff);
  if (m.is(pair, Op::zext)) return true;
  if (!m.is(pair, Op::concat)) return false;
  const Value low = through_phis(function, without_negation(m, m.arg(pair, 0)));
  const Value high = through_phis(function, without_negation(m, m.arg(pair, 1)));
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
  if (inst.type != Type::b64 || kind(inst.op) != OpKind::real || !has_trait(inst.op, Trait::packed)) return no_value;
  bool is_costly = false;
  for (const Value operand : b.function().args(packed))
    is_costly |= needs_copy(b.function(), without_negation(m, operand));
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
