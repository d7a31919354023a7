#include "opt/combine.h"

#include "isa/target.h"
#include "opt/byte_permutes.h"
#include "opt/case_tables.h"
#include "opt/float_pairs.h"
#include "opt/lane_shuffles.h"
#include "opt/local_rules.h"
#include "opt/shared_products.h"
#include "opt/uniform_operands.h"

namespace comber::opt {
namespace {

/// Surveys the function, and then offers each instruction to the rewrites for its operation.
class Combiner : ir::Matcher {
 public:
  Combiner(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        rewriter_(function, context),
        b_(rewriter_.builder),
        survey_(function, context),
        case_tables_(function, survey_.uses),
        products_(function),
        shuffles_(function, context.target),
        wave_size_(context.target.wave_size) {}

  void run() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (is(value, f_[value].op)) note(value);
      }
    }
    survey_.finish();
    products_.sort();
    rewriter_.reuse_across_blocks();
    rewriter_.replaced.keep_known_bits();
    bool changed = false;
    rewriter_.run([&](Value value) {
      const Value result = is(value, f_[value].op) ? rewrite(value) : no_value;
      if (result == no_value) return keep(value);
      changed = true;
      survey_.uses.replace(value, result);
      return result;
    });
    if (changed) remove_dead_code(f_);
  }

 private:
  void note(Value value) {
    switch (f_[value].op) {
      case Op::select: return case_tables_.note(value);
      case Op::mul:
      case Op::umul_high: return products_.note(value);
      default: return survey_.note(value);
    }
  }

  Value keep(Value value) {
    // The rules for offset tests build an `or` that may be there already.
    if (survey_.offset_tests.empty() || !is(value, Op::bit_or)) return rewriter_.keep(value);
    b_.keep(value);
    return value;
  }

  Value rewrite(Value value) {
    const Value whole = rewrite_tree(value);
    if (whole != no_value) return whole;
    const Value local = apply_local_rules(b_, survey_, value);
    return local == no_value && is(value, Op::select) ? case_tables_.rewrite(b_, value) : local;
  }

  /// The rewrites that no pattern of a fixed shape describes.
  Value rewrite_tree(Value value) {
    switch (f_[value].op) {
      case Op::fadd:
      case Op::fsub: return survey_.contraction.rewrite(b_, value);
      case Op::pk_fadd: {
        const Value fused = survey_.contraction.rewrite(b_, value);
        const Value split = split_pair(b_, fused != no_value ? fused : value);
        return split != no_value ? split : fused;
      }
      case Op::pk_fmul: return survey_.contraction.will_fuse(value) ? no_value : split_pair(b_, value);
      case Op::pk_fma: return split_pair(b_, value);
      case Op::extract:
        return is(arg(value, 0), Op::concat) ? b_.extract(type(value), arg(value, 0), aux(value)) : no_value;
      case Op::pack16:
      case Op::bit_or:
        return type(value) == Type::b32 && divergent(value) ? form_permute(b_, survey_.uses.all(), value) : no_value;
      case Op::icmp: return test_uniform_ballot(b_, value);
      case Op::intrinsic:
        return aux(value) == static_cast<uint32_t>(ir::Intrinsic::ds_bpermute)
                   ? shuffles_.rewrite(b_, value)
                   : reduce_uniform_value(b_, value, wave_size_);
      case Op::sbfe: return extend_in_load(value);
      case Op::umul_high:
      case Op::mul: return products_.rewrite(b_, value);
      default: return no_value;
    }
  }

  /// Folds a sign extension into the narrow load that feeds it.
  Value extend_in_load(Value field) {
    const Value load = arg(field, 0);
    if (!is(load, Op::load) || !survey_.uses.is_sole(load) || !equals(arg(field, 1), 0)) return no_value;
    ir::Memory& memory = f_.memory[aux(load)];
    if (memory.access.bytes >= 4 || memory.access.is_atomic() || !equals(arg(field, 2), memory.access.bytes * 8ULL))
      return no_value;
    memory.sign_extend = true;
    f_.known[load] = known(field);
    f_.known[load].stated = true;
    return load;
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  Survey survey_;
  CaseTables case_tables_;
  SharedProducts products_;
  LaneShuffles shuffles_;
  unsigned wave_size_;
};

}  // namespace

void combine(ir::Function& function, const ir::PassContext& context) { Combiner(function, context).run(); }

}  // namespace comber::opt
