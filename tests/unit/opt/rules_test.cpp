// Every rule must fire on random instances of its own pattern, and the generated C++ must then keep the result. This
// checks the generator and the evaluator against the proofs, and is the only check of the rules that have no proof.
#include <algorithm>
#include <cmath>

#include "ir/properties.h"
#include "opt/local_rules.h"
#include "programs.h"

namespace comber::opt {
namespace {

enum class Owner : uint8_t { ir, opt };
enum class Method : uint8_t { full, reduced, half, minifloat, tested, inexact };

/// One term of a pattern, after its operands.
struct Step {
  enum class Kind : uint8_t { value, constant, literal, real, undef, op };
  Kind kind;
  Type type;
  Op op = Op::undef;
  std::vector<unsigned> operands;
  std::optional<uint64_t> aux;
  uint64_t flags = 0;
  int64_t literal = 0;
  double real = 0;
};

struct Rule {
  const char* name;
  Owner owner;
  Method method;
  std::vector<std::vector<Step>> typings;
};

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules{
#include "opt/rule_examples.inc"
  };
  return rules;
}

class Instance : public TestFunction {
 public:
  Instance(const std::vector<Step>& steps, std::mt19937_64& random) : TestFunction({}), random_(random) {
    if (chance(4)) program.functions[0].mode = {0, 0};
    has_floats_ = std::ranges::any_of(steps, [](const Step& step) { return kind(step.op) == OpKind::real; });
    std::vector<Value> values;
    for (const Step& step : steps) values.push_back(make(step, values));
    root_ = values.back();
    // Some rules ask for company: more users, a sibling test, or a pack.
    for (const Value parameter : parameters) {
      for (unsigned more = chance(2) ? 2 : 0; more > 0; --more) raw(Op::freeze, function[parameter].type, {parameter});
    }
    const Value test = function.arg(root_, 0);
    if (function[test].type == Type::b1 && chance(2)) raw(Op::freeze, Type::b1, {test});
    if (function[root_].type == Type::b16)
      raw(Op::pack16, Type::b32, {root_, constant(Type::b16, 1)}, 0, Flag::divergent);
  }

  /// What the rules make of the root; no_value if the rule with this number did not fire.
  Value rewrite(unsigned number) {
    std::vector<uint32_t> counts(all_rules().size());
    ir::Builder builder(function, program.functions[0]);
    builder.count_rules(counts);
    const Value result = all_rules()[number].owner == Owner::ir ? fold(builder) : combine(builder);
    if (counts[number] == 0) return no_value;
    for (size_t other = 0; other < counts.size(); ++other)
      is_inexact_ = is_inexact_ || (counts[other] != 0 && all_rules()[other].method == Method::inexact);
    return result;
  }

  void check(Value result) {
    raw(Op::ret, Type::none, {root_, result});
    const std::vector<ir::Outcome> outcomes = trace(inputs_);
    const Type type = function[root_].type;
    if (refines(outcomes[0], outcomes[1]) || has_undef_) return;
    ASSERT_TRUE(has_floats_ && type != Type::b1) << outcomes[0].bits << " became " << outcomes[1].bits;
    const double before = ir::to_real(type, outcomes[0].bits);
    const double after = ir::to_real(type, outcomes[1].bits);
    const bool is_near = std::abs(static_cast<int64_t>(outcomes[0].bits - outcomes[1].bits)) <= 2 ||
                         !std::isnormal(before) || !std::isnormal(after) || before == 0 || after == 0;
    EXPECT_TRUE((std::isnan(before) && std::isnan(after)) ||
                (has_any(flags_, Flag::no_signed_zeros) && before == after) || (is_inexact_ && is_near))
        << before << " became " << after;
  }

  [[nodiscard]] bool breaks_no_nans() const { return has_any(flags_, Flag::no_nans) && !all_finite_; }

 private:
  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  uint64_t number(Type type) {
    if (has_floats_ && type != Type::b1 && !chance(4)) {
      const bool is_high_half = type == Type::b32 && chance(4);
      return is_high_half ? interesting_float(random_, Type::b64) >> 32 : interesting_float(random_, type);
    }
    if (!numbers_.empty() && chance(4))
      return (chance(2) ? numbers_.back() : 32 - numbers_.back()) & ir::type_mask(type);
    return numbers_.emplace_back(interesting(random_) & ir::type_mask(type));
  }

  /// A parameter with some true facts.
  Value variable(Type type) {
    const Value value = raw(Op::parameter, type, {}, static_cast<uint32_t>(parameters.size()),
                            chance(2) ? Flag::divergent : Flag::none);
    const uint64_t bits = number(type);
    const unsigned width = bit_width(type);
    const uint64_t revealed = chance(3) ? 0 : interesting(random_) ^ (chance(2) ? ~uint64_t{0} : 0);
    ir::KnownBits& known = function.known[value] = ir::known_constant(bits, width);
    const uint64_t hidden = uint64_t{1} << random_() % width;
    known.zero &= revealed & ~hidden;
    known.one &= revealed & ~hidden;
    known.sign_bits = chance(2) ? 1 : known.sign_bits;
    known.defined = chance(2);
    const bool is_poison = !known.defined && !has_floats_ && chance(4);
    inputs_.push_back({bits, static_cast<uint8_t>(is_poison ? (type == Type::b64 ? 1 + random_() % 3 : 1) : 0)});
    all_finite_ = all_finite_ && (type == Type::b1 || std::isfinite(ir::to_real(type, bits)));
    function.parameters.push_back({type, !function[value].divergent()});
    return parameters.emplace_back(value);
  }

  Value known_constant(Type type, uint64_t bits) {
    const Value value = constant(type, bits);
    function.known[value] = ir::compute_known_bits(function, value);
    return value;
  }

  Value make(const Step& step, const std::vector<Value>& values) {
    switch (step.kind) {
      case Step::Kind::value: return variable(step.type);
      case Step::Kind::constant: return known_constant(step.type, number(step.type));
      case Step::Kind::literal: return known_constant(step.type, step.literal);
      case Step::Kind::real: return known_constant(step.type, ir::from_real(step.type, step.real));
      case Step::Kind::undef: has_undef_ = true; return function.add({.op = Op::undef, .type = step.type});
      case Step::Kind::op: break;
    }
    const Flag possible =
        kind(step.op) == OpKind::real ? Flag::no_signed_zeros | Flag::reciprocal : Flag::nuw | Flag::nsw | Flag::exact;
    Flag flags = static_cast<Flag>(step.flags) | (static_cast<Flag>(random_()) & (chance(2) ? possible : Flag::none));
    flags_ |= flags;
    std::vector<Value> args;
    for (const unsigned operand : step.operands)
      flags |= function[args.emplace_back(values[operand])].flags & Flag::divergent;
    const ir::AuxKind aux = info(step.op).aux;
    const unsigned choices = aux == ir::AuxKind::none ? 1 : aux == ir::AuxKind::int_predicate ? 10 : 16;
    const Value value = raw(step.op, step.type, args, step.aux.value_or(random_() % choices), flags);
    function.known[value] = ir::compute_known_bits(function, value);
    return value;
  }

  Value fold(ir::Builder& builder) {
    const ir::Inst root = function[root_];
    const std::vector<Value> args(function.args(root_).begin(), function.args(root_).end());
    return builder.op(root.op, root.type, args, root.aux, root.flags & ~Flag::divergent);
  }

  Value combine(ir::Builder& builder) {
    if (chance(2)) target = isa::parse_target("gfx1100");
    // A load below the first operand gives the rules for latency something to see.
    if (function[root_].op == Op::bit_xor) function[parameters[0]].op = Op::load;
    Survey survey(function, {target, options, program});
    for (const Value value : function.blocks[0].insts) survey.note(value);
    survey.note(root_);
    survey.finish();
    function[parameters[0]].op = Op::parameter;
    return apply_local_rules(builder, survey, root_);
  }

  std::mt19937_64& random_;
  std::vector<ir::Outcome> inputs_;
  std::vector<uint64_t> numbers_;
  Value root_ = no_value;
  Flag flags_ = Flag::none;
  bool has_floats_ = false;
  bool has_undef_ = false;
  bool is_inexact_ = false;
  bool all_finite_ = true;
};

TEST(Rules, EachFiresAndKeepsTheResult) {
  for (unsigned number = 0; number < all_rules().size(); ++number) {
    const Rule& rule = all_rules()[number];
    SCOPED_TRACE(rule.name);
    std::mt19937_64 random(number);
    const unsigned wanted = rule.method == Method::full ? 20 : 300;
    unsigned fired = 0;
    for (unsigned trial = 0; fired < wanted && trial < (fired == 0 ? 1000000 : 100 * wanted); ++trial) {
      Instance instance(rule.typings[trial % rule.typings.size()], random);
      const Value result = instance.rewrite(number);
      if (result == no_value) continue;
      ++fired;
      if (!instance.breaks_no_nans()) instance.check(result);
    }
    EXPECT_GT(fired, 0U) << "the rule never fires";
  }
}

}  // namespace
}  // namespace comber::opt
