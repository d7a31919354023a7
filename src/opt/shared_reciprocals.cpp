#include "opt/shared_reciprocals.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {

void share_reciprocals(ir::Function& function, const ir::PassContext& context) {
  const ir::Matcher m(function);
  // An approximate division of floats or halves multiplies by a reciprocal anyway.
  const auto may_share = [&](Value value) {
    const ir::Inst& inst = function[value];
    return inst.has(Flag::reciprocal) && m.is(value, Op::fdiv) &&
           (inst.type == Type::b64 || (inst.type == Type::b32 && !inst.has(Flag::approximate)));
  };
  std::vector<std::pair<Value, Value>> divisions;  // Of one block, each after its divisor.
  std::vector<bool> is_shared;
  for (const ir::Block& block : function.blocks) {
    divisions.clear();
    for (const Value value : block.insts) {
      if (may_share(value)) divisions.emplace_back(m.arg(value, 1), value);
    }
    std::ranges::sort(divisions);
    for (size_t i = 1; i < divisions.size(); ++i) {
      if (divisions[i - 1].first != divisions[i].first) continue;
      is_shared.resize(function.insts.size());
      is_shared[divisions[i - 1].second] = is_shared[divisions[i].second] = true;
    }
  }
  if (is_shared.empty()) return;

  Rewriter rewriter(function, context);
  ir::Builder& b = rewriter.builder;
  rewriter.run([&](Value value) {
    if (!is_shared[value]) return rewriter.keep(value);
    const Type type = m.type(value);
    // The promises about the quotient say nothing of the reciprocal.
    const Flag flags = m.flags(value) & ~(Flag::no_infinities | Flag::no_nans);
    const Value inverse = b.op(Op::fdiv, type, {b.real(type, 1), m.arg(value, 1)}, m.aux(value), flags);
    return b.binary(Op::fmul, m.arg(value, 0), inverse, m.flags(value));
  });
}

}  // namespace comber::opt
