#include "opt/combine.h"

#include <algorithm>

#include "ir/match.h"
#include "opt/byte_permutes.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

class Combiner : ir::Matcher {
 public:
  Combiner(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        rewriter_(function, context),
        b_(rewriter_.builder),
        contract_(context.options.fp_contract),
        uses_(count_uses(function)) {}

  void run() {
    count_fusing_users();
    rewriter_.reuse_across_blocks();
    bool changed = false;
    rewriter_.run([&](Value value) {
      const Value result = is(value, f_[value].op) ? rewrite(value) : no_value;
      if (result == no_value) return rewriter_.keep(value);
      changed = true;
      if (result >= uses_.size()) uses_.resize(f_.insts.size() * 2);
      uses_[result] += uses_[value];
      return result;
    });
    if (changed) remove_dead_code(f_);
  }

 private:
  Value rewrite(Value value) {
    switch (f_[value].op) {
      case Op::fadd:
      case Op::fsub:
      case Op::pk_fadd: return contract(value);
      case Op::fneg: return negate_inside(arg(value, 0));
      case Op::bit_or:
      case Op::pack16: {
        const bool may_permute = type(value) == Type::b32 && divergent(value);
        const Value permute = may_permute ? form_permute(b_, uses_, value) : no_value;
        return permute == no_value && is(value, Op::bit_or) ? reassociate(value) : permute;
      }
      case Op::add:
      case Op::mul:
      case Op::bit_and:
      case Op::bit_xor: return reassociate(value);
      default: return no_value;
    }
  }

  [[nodiscard]] bool is_sole_use(Value value) const { return value < uses_.size() && uses_[value] == 1; }

  [[nodiscard]] bool may_contract(Value value) const {
    return contract_ == FpContract::fast || (contract_ == FpContract::standard && f_[value].has(Flag::contract));
  }

  /// The product that an argument of `sum` is, or negates; no_value if they may not fuse.
  [[nodiscard]] Value product_in(Value sum, unsigned position) const {
    const bool is_packed = is(sum, Op::pk_fadd);
    Value term = arg(sum, position);
    if (is(term, is_packed ? Op::pk_fneg : Op::fneg)) term = arg(term, 0);
    if (!is(term, is_packed ? Op::pk_fmul : Op::fmul) || !may_contract(sum) || !may_contract(term)) return no_value;
    return f_.blocks[f_[term].block].loop_header == f_.blocks[f_[sum].block].loop_header ? term : no_value;
  }

  void count_fusing_users() {
    if (contract_ == FpContract::off) return;
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (!is(value, Op::fadd) && !is(value, Op::fsub) && !is(value, Op::pk_fadd)) continue;
        for (unsigned position = 0; position < 2; ++position) {
          const Value product = product_in(value, position);
          if (product == no_value) continue;
          fusing_users_.resize(uses_.size());
          ++fusing_users_[product];
        }
      }
    }
  }

  Value contract(Value sum) {
    unsigned position = 0;
    Value product = no_value;
    for (unsigned side = 0; side < 2; ++side) {
      const Value candidate = product_in(sum, side);
      if (candidate >= fusing_users_.size() || fusing_users_[candidate] < uses_[candidate]) continue;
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
    if (is_negated) signed_factor = b_.unary(is_packed ? Op::pk_fneg : Op::fneg, signed_factor);
    const Value other = arg(sum, 1 - position);
    const Value addend = subtracts && position == 0 ? b_.unary(Op::fneg, other) : other;
    return b_.ternary(is_packed ? Op::pk_fma : Op::fma, factors[0], factors[1], addend, flags(sum) & flags(product));
  }

  /// A source can be negated for nothing, and a result cannot.
  Value negate_inside(Value value) {
    if (!is_sole_use(value) || f_[value].block != b_.block() || aux(value) != 0) return no_value;
    const auto negated = [&](unsigned position) { return b_.unary(Op::fneg, arg(value, position)); };
    const bool feeds_sum = value < fusing_users_.size() && fusing_users_[value] != 0;
    if (is(value, Op::fmul) && !feeds_sum) return b_.binary(Op::fmul, arg(value, 0), negated(1), flags(value));
    if (!f_[value].has(Flag::no_signed_zeros)) return no_value;
    if (is(value, Op::fsub)) return b_.binary(Op::fsub, arg(value, 1), arg(value, 0), flags(value));
    if (!is(value, Op::fma)) return no_value;
    const Value factor = negated(1);
    return b_.ternary(Op::fma, arg(value, 0), factor, negated(2), flags(value));
  }

  /// `(a op u) op v` becomes `a op (u op v)` if that moves work to the scalar unit.
  Value reassociate(Value value) {
    const Op op = f_[value].op;
    if (type(value) != Type::b32 || !divergent(value)) return no_value;
    const unsigned side = divergent(arg(value, 0)) ? 0 : 1;
    const Value inner = arg(value, side);
    const Value outer = arg(value, 1 - side);
    if (divergent(outer) || !is(inner, op) || !is_sole_use(inner) || f_[inner].block != b_.block()) return no_value;
    const unsigned varying = divergent(arg(inner, 0)) ? 0 : 1;
    if (divergent(arg(inner, 1 - varying))) return no_value;
    const Value uniform = b_.binary(op, arg(inner, 1 - varying), outer);
    return b_.binary(op, arg(inner, varying), uniform);
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  FpContract contract_;
  std::vector<uint32_t> uses_;
  std::vector<uint32_t> fusing_users_;
};

}  // namespace

void combine(ir::Function& function, const ir::PassContext& context) { Combiner(function, context).run(); }

}  // namespace comber::opt
