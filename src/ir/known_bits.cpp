#include "ir/known_bits.h"

#include "ir/formulas.h"
#include "ir/intrinsics.h"

namespace comber::ir {
namespace {

using formula::Facts;

Facts to_facts(KnownBits known, unsigned width) { return {known.zero, known.one, known.sign_bits, width}; }

KnownBits finished(Facts facts) {
  facts = formula::finish(facts);
  return {facts.zero, facts.one, static_cast<uint8_t>(facts.sign_bits)};
}

bool is_aligned_pointer(Input input) { return input >= Input::dispatch_ptr && input <= Input::implicitarg_ptr; }

/// Operations with a formula have their functions in ir/data/known_bits.spec; the facts of the others are here.
class Analysis {
 public:
  Analysis(const Function& function, Value value)
      : function_(function), inst_(function[value]), width_(bit_width(inst_.type)) {}

  [[nodiscard]] Facts run() const {
    switch (inst_.op) {
      case Op::constant: return {~inst_.bits(), inst_.bits(), 1, width_};
      case Op::frame_address: return zeros((function_.slots[inst_.aux].alignment - 1) | ~low_mask(28));
      case Op::input: return zeros(is_aligned_pointer(static_cast<Input>(inst_.aux)) ? 3 : 0);
      case Op::freeze: return frozen(operand(0));
      case Op::extract: return function_[operand(0)].type == Type::b64 ? transfer() : zeros(0);
      case Op::load: return loaded();
      case Op::intrinsic: return intrinsic();
      default: return transfer();
    }
  }

  [[nodiscard]] bool is_defined() const {
    const PoisonRule rule = info(inst_.op).poison;
    if (rule == PoisonRule::never) return true;
    if (rule == PoisonRule::unknown) {
      if (!is_memory(inst_.op)) return false;
      const Space space = function_.memory[inst_.aux].access.space;
      return space != Space::scratch && space != Space::flat;
    }
    // Reading `undef` beside a defined part gives some fixed bits.
    const bool packs = inst_.op == Op::pack16 && function_[operand(0)].op != Op::undef;
    for (unsigned i = 0; i < inst_.arg_count; ++i) {
      if (!function_.known[operand(i)].defined && !(packs && function_[operand(i)].op == Op::undef)) return false;
    }
    const bool may_break = inst_.has(Flag::nuw | Flag::nsw | Flag::exact) || has_trait(inst_.op, Trait::division);
    return !may_break || makes_no_poison();
  }

 private:
  [[nodiscard]] Value operand(unsigned position) const { return function_.arg_pool[inst_.first_arg + position]; }
  [[nodiscard]] Facts facts(unsigned position) const {
    const Value value = operand(position);
    return to_facts(function_.known[value], bit_width(function_[value].type));
  }
  [[nodiscard]] Facts zeros(uint64_t bits) const { return {bits, 0, 1, width_}; }
  /// What holds of a value even if it is poison.
  [[nodiscard]] Facts frozen(Value value) const {
    return function_.known[value].defined ? to_facts(function_.known[value], width_) : zeros(0);
  }

  [[nodiscard]] Facts loaded() const {
    const Memory& memory = function_.memory[inst_.aux];
    const Facts narrow{0, 0, 1, memory.access.bytes * 8U};
    if (narrow.width == 0 || narrow.width >= width_) return zeros(0);
    return memory.sign_extend ? formula::known_sext(narrow, width_) : formula::known_zext(narrow, width_);
  }

  /// `readlane` has none: it may name an inactive lane, whose register holds anything.
  [[nodiscard]] Facts intrinsic() const {
    const auto count_from = [&](Value base, unsigned lanes) {
      return formula::at_most(formula::most(frozen(base)) + lanes, width_);
    };
    switch (static_cast<Intrinsic>(inst_.aux)) {
      case Intrinsic::readfirstlane: return frozen(operand(0));
      case Intrinsic::mbcnt_lo: return count_from(operand(1), 32);
      case Intrinsic::mbcnt_hi: {
        const Inst& low = function_[operand(1)];
        const bool chained = low.op == Op::intrinsic && static_cast<Intrinsic>(low.aux) == Intrinsic::mbcnt_lo;
        return chained ? count_from(function_.arg(operand(1), 1), 63) : count_from(operand(1), 31);
      }
      default: return zeros(0);
    }
  }

#include "ir/transfer_functions.inc"

  const Function& function_;
  const Inst& inst_;
  unsigned width_;
};

}  // namespace

KnownBits known_constant(uint64_t bits, unsigned width) {
  KnownBits known = finished({~bits, bits, 1, width});
  known.defined = true;
  return known;
}

KnownBits known_range(uint64_t least, uint64_t most, unsigned width) {
  return finished(formula::between(least, most, width));
}

KnownBits known_counter(KnownBits first, KnownBits step, Flag flags, unsigned width) {
  return finished(formula::counter(to_facts(first, width), to_facts(step, width), to_bits(flags)));
}

int64_t signed_min(KnownBits known, unsigned width) {
  return static_cast<int64_t>(formula::signed_least(to_facts(known, width)));
}

int64_t signed_max(KnownBits known, unsigned width) {
  return static_cast<int64_t>(formula::signed_most(to_facts(known, width)));
}

KnownBits compute_known_bits(const Function& function, Value value) {
  const Type type = function[value].type;
  if (type == Type::none) return {};
  const Analysis analysis(function, value);
  KnownBits known = type > Type::b64 ? KnownBits{} : finished(analysis.run());
  known.defined = analysis.is_defined();
  return known;
}

}  // namespace comber::ir
