#include "opt/contraction.h"

#include <array>

namespace comber::opt {

bool Contraction::may_contract(Value value) const {
  return mode_ == FpContract::fast || (mode_ == FpContract::standard && function_[value].has(Flag::contract));
}

/// The product that an argument of `sum` is, or negates; no_value if they may not fuse.
Value Contraction::product_in(Value sum, unsigned position) const {
  const bool is_packed = is(sum, Op::pk_fadd);
  Value term = arg(sum, position);
  if (is(term, is_packed ? Op::pk_fneg : Op::fneg)) term = arg(term, 0);
  if (!is(term, is_packed ? Op::pk_fmul : Op::fmul) || !may_contract(sum) || !may_contract(term)) return no_value;
  return function_.blocks[function_[term].block].loop_header == function_.blocks[function_[sum].block].loop_header
             ? term
             : no_value;
}

void Contraction::note(Value sum) {
  for (unsigned position = 0; position < 2; ++position) {
    const Value product = product_in(sum, position);
    if (product == no_value) continue;
    fusing_users_.resize(function_.insts.size());
    ++fusing_users_[product];
  }
}

Value Contraction::rewrite(ir::Builder& b, Value sum) const {
  unsigned position = 0;
  Value product = no_value;
  for (unsigned side = 0; side < 2; ++side) {
    const Value candidate = product_in(sum, side);
    if (!will_fuse(candidate)) continue;
    if (product != no_value && uses_[candidate] >= uses_[product]) continue;
    product = candidate;
    position = side;
  }
  if (product == no_value) return no_value;
  const bool is_packed = is(sum, Op::pk_fadd);
  const bool subtracts = is(sum, Op::fsub);
  const bool is_negated = (arg(sum, position) != product) != (subtracts && position == 1);
  std::array factors{arg(product, 0), arg(product, 1)};
  Value& signed_factor = factors[is_constant(factors[1]) && !is_packed ? 1 : 0];
  if (is_negated) signed_factor = b.unary(is_packed ? Op::pk_fneg : Op::fneg, signed_factor);
  const Value other = arg(sum, 1 - position);
  const Value addend = subtracts && position == 0 ? b.unary(Op::fneg, other) : other;
  return b.ternary(is_packed ? Op::pk_fma : Op::fma, factors[0], factors[1], addend, flags(sum) & flags(product));
}

}  // namespace comber::opt
