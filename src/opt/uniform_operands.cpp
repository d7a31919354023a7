#include "opt/uniform_operands.h"

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {

using ir::Intrinsic;

Value test_uniform_ballot(ir::Builder& b, Value comparison) {
  const ir::Matcher m(b.function());
  const Value ballot = m.arg(comparison, 0);
  const auto predicate = static_cast<ir::IntPredicate>(m.aux(comparison));
  if (!m.is(ballot, Op::intrinsic) || m.aux(ballot) != static_cast<uint32_t>(Intrinsic::ballot) ||
      m.divergent(m.arg(ballot, 0)) || predicate > ir::IntPredicate::ne || !m.equals(m.arg(comparison, 1), 0))
    return no_value;
  const Value condition = b.freeze(m.arg(ballot, 0));
  return predicate == ir::IntPredicate::ne ? condition : b.bit_not(condition);
}

Value reduce_uniform_value(ir::Builder& b, Value intrinsic, unsigned wave_size) {
  const ir::Matcher m(b.function());
  const Type type = m.type(intrinsic);
  if (b.function()[intrinsic].arg_count != 2 || (type != Type::b32 && type != Type::b64)) return no_value;
  const Value x = m.arg(intrinsic, 0);
  if (m.divergent(x)) return no_value;
  const auto lanes = [&] {
    const Value active = b.intrinsic(Intrinsic::ballot, wave_size == 64 ? Type::b64 : Type::b32, {b.b1(true)});
    return b.convert(Op::popcount, Type::b32, active);
  };
  const auto times = [&](Value count) { return b.mul(b.freeze(x), b.zext(type, count)); };
  switch (static_cast<Intrinsic>(m.aux(intrinsic))) {
    case Intrinsic::wave_reduce_min:
    case Intrinsic::wave_reduce_max:
    case Intrinsic::wave_reduce_umin:
    case Intrinsic::wave_reduce_umax:
    case Intrinsic::wave_reduce_and:
    case Intrinsic::wave_reduce_or: return b.freeze(x);
    case Intrinsic::wave_reduce_add: return times(lanes());
    case Intrinsic::wave_reduce_sub: return b.neg(times(lanes()));
    case Intrinsic::wave_reduce_xor: return times(b.and_imm(lanes(), 1));
    case Intrinsic::wave_reduce_fadd:
      return type == Type::b32 ? b.binary(Op::fmul, b.convert(Op::uitofp, type, lanes()), x) : no_value;
    default: return no_value;
  }
}

}  // namespace comber::opt
