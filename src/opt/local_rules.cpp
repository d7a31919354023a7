#include "opt/local_rules.h"

#include <algorithm>

#include "ir/rule_set.h"
#include "isa/opcodes.h"
#include "isa/target.h"

namespace comber::opt {
namespace {

namespace formula = ir::formula;

class LocalRules : ir::RuleSet {
 public:
  LocalRules(ir::Builder& builder, Survey& survey, Value root, const ir::Node& node)
      : RuleSet(builder, node), survey_(survey), chip_(survey.chip), root_(root) {}

#include "opt/combine_rules.inc"

 private:
  [[nodiscard]] Number uses(Value value) const { return survey_.uses[value]; }
  [[nodiscard]] bool is_sole(Value value) const { return survey_.uses.is_sole(value); }
  /// Whether it dies with the root, in the same block.
  [[nodiscard]] bool is_inner(Value value) const { return is_sole(value) && function_[value].block == b_.block(); }
  [[nodiscard]] bool feeds_sum(Value product) const { return survey_.contraction.feeds_sum(product); }
  [[nodiscard]] bool will_fuse(Value product) const { return survey_.contraction.will_fuse(product); }
  [[nodiscard]] bool is_shared_mask(Value test) const { return divergent(test) && uses(test) > 1; }
  [[nodiscard]] bool is_packed(Value half) const { return survey_.is_packed[half] && is_sole(half); }
  [[nodiscard]] bool is_offset(Value sum) const { return divergent(sum) && is_sole(sum); }
  [[nodiscard]] bool shares_distance(Value test) const { return survey_.offset_tests.has_sibling(test); }

  Survey& survey_;
  const ChipCosts& chip_;
  Value root_;
};

}  // namespace

ChipCosts::ChipCosts(const isa::Target& target)
    : has_shifted_add(target.supports(isa::Opcode::v_lshl_add_u64)),
      reads_one_scalar(target.processor->constant_bus_limit == 1) {}

Survey::Survey(const ir::Function& function, const ir::PassContext& context)
    : function(function),
      chip(context.target),
      uses(function),
      contraction(function, uses, context.options.fp_contract),
      offset_tests(function, uses),
      is_packed(function.insts.size()) {}

void Survey::note(Value value) {
  switch (function[value].op) {
    case Op::fadd:
    case Op::fsub:
    case Op::pk_fadd: return contraction.note(value);
    case Op::icmp: return offset_tests.note(value);
    case Op::pack16:
      for (const Value half : function.args(value)) is_packed[half] = function[value].divergent();
      return;
    default: return;
  }
}

Value apply_local_rules(ir::Builder& builder, Survey& survey, Value value) {
  const ir::Inst& inst = builder.function()[value];
  if (!LocalRules::has_rules(inst.op)) return no_value;
  ir::Node node{inst.op, inst.type, inst.flags & ~Flag::divergent, inst.aux, inst.arg_count};
  std::ranges::copy(builder.function().args(value), node.args.begin());
  return LocalRules(builder, survey, value, node).apply_rules();
}

}  // namespace comber::opt
