#include "opt/combine.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "isa/target.h"
#include "opt/byte_permutes.h"
#include "opt/combiner.h"
#include "opt/float_pairs.h"

namespace comber::opt {

void Combiner::survey() {
  for (const ir::Block& block : f_.blocks) {
    for (const Value value : block.insts) {
      if (is_case(value) && is_case(arg(value, 2)) && key_of(value) == key_of(arg(value, 2)))
        is_link_[arg(value, 2)] = true;
      if (is(value, Op::mul) || is(value, Op::umul_high)) note_product(value);
      if (is_vector_sum(value)) note_sum(value);
      if (is(value, Op::bit_or) || is(value, Op::bit_xor)) majorities_.note(value);
      if (!load_depths_ && inner_xor(value) != no_value) load_depths_.emplace(f_);
      if (is(value, Op::icmp)) {
        if (const std::optional<OffsetTest> test = offset_test(value)) offset_tests_.push_back(test->parts);
      }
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

Value Combiner::rewrite(Value value) {
  if (const Value majority = majorities_.rewrite(rewriter_, value); majority != no_value) return majority;
  switch (f_[value].op) {
    case Op::fadd:
    case Op::fsub: return contract(value);
    case Op::pk_fadd: {
      const Value fused = contract(value);
      const Value split = split_pair(b_, fused != no_value ? fused : value);
      return split != no_value ? split : fused;
    }
    case Op::pk_fmul: return will_fuse(value) ? no_value : split_pair(b_, value);
    case Op::pk_fma: return split_pair(b_, value);
    case Op::extract:
      return is(arg(value, 0), Op::concat) ? b_.extract(type(value), arg(value, 0), aux(value)) : no_value;
    case Op::select:
      if (is(arg(value, 0), Op::fcmp)) return fraction(value);
      if (const Value masked = mask_uniform(value); masked != no_value) return masked;
      return is_link_[value] ? no_value : look_up(value);
    case Op::fmin: return fraction(value);
    case Op::fneg: return negate_inside(arg(value, 0));
    case Op::pack16: return divergent(value) ? pack(value) : no_value;
    case Op::bit_or: {
      const bool may_permute = type(value) == Type::b32 && divergent(value);
      const Value permute = may_permute ? form_permute(b_, uses_, value) : no_value;
      return permute == no_value ? reassociate(value) : permute;
    }
    case Op::icmp:
      if (const Value condition = test_in_any_lane(value); condition != no_value) return condition;
      return type(arg(value, 0)) == Type::b64 ? compare_with_uniform(value) : compare_distance(value);
    case Op::sbfe: return extend_in_load(value);
    case Op::fmul: return scale_double(value);
    case Op::umul_high: return half_of_product(value);
    case Op::mul: {
      const Value half = half_of_product(value);
      return half != no_value ? half : reassociate(value);
    }
    case Op::sext: return has_shifted_add_ ? widen_product(value) : no_value;
    case Op::add: {
      if (type(value) == Type::b64) return join_indices(value);
      const Value regrouped = regroup_sum(value);
      return regrouped != no_value || is_inner_sum(value) ? regrouped : reassociate(value);
    }
    case Op::bit_and: return reassociate(value);
    case Op::bit_xor: {
      const Value regrouped = reassociate(value);
      return regrouped != no_value ? regrouped : put_loaded_term_last(value);
    }
    default: return no_value;
  }
}

Combiner::Combiner(ir::Function& function, const ir::PassContext& context)
    : Matcher(function),
      f_(function),
      rewriter_(function, context),
      b_(rewriter_.builder),
      contract_(context.options.fp_contract),
      has_shifted_add_(context.target.supports(isa::Opcode::v_lshl_add_u64)),
      has_xor3_(context.target.supports(isa::Opcode::v_xor3_b32)),
      reads_one_scalar_(context.target.processor->constant_bus_limit == 1),
      uses_(count_uses(function)),
      is_link_(function.insts.size()),
      majorities_(function, uses_) {
  shared_sums_.fill(no_value);
}

void Combiner::run() {
  survey();
  majorities_.pair_up();
  std::sort(products_.begin(), products_.end());
  std::sort(offset_tests_.begin(), offset_tests_.end());
  rewriter_.reuse_across_blocks();
  bool changed = false;
  rewriter_.run([&](Value value) {
    const Value result = is(value, f_[value].op) ? rewrite(value) : no_value;
    if (result == no_value) {
      // The rules for comparisons build an `or` that may be there already.
      if (offset_tests_.empty() || !is(value, Op::bit_or)) return rewriter_.keep(value);
      b_.keep(value);
      return value;
    }
    changed = true;
    if (result >= uses_.size()) uses_.resize(f_.insts.size() * 2);
    uses_[result] += uses_[value];
    return result;
  });
  if (changed) remove_dead_code(f_);
}

void combine(ir::Function& function, const ir::PassContext& context) { Combiner(function, context).run(); }

}  // namespace comber::opt
