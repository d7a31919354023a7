// Applies the table's formulas, lane by lane.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "interpret/float_mode.h"
#include "interpret/operations.h"
#include "ir/properties.h"

namespace comber::interpret {
namespace {

using ir::Op;

/// These have no one right answer, so no formula. The host's result is within the error that they allow.
double approximate(Op op, double x) {
  constexpr double turn = 2 * std::numbers::pi;
  if (has_trait(op, ir::Trait::elementary)) return ir::elementary_function(op, x);
  switch (op) {
    case Op::hw_exp2: return std::exp2(x);
    case Op::hw_log2: return std::log2(x);
    case Op::hw_sin: return std::sin(turn * std::remainder(x, 1));
    case Op::hw_cos: return std::cos(turn * std::remainder(x, 1));
    default: fail("cannot interpret '{}'", name(op));
  }
}

ir::Outcome outcome_of(const ir::Calculation& calculation) {
  if (const std::optional<ir::Outcome> outcome = ir::evaluate(calculation)) return *outcome;
  const double result = approximate(calculation.op, ir::to_real(calculation.arg_type, calculation.args[0]));
  return {ir::from_real(calculation.type, result)};
}

ir::Calculation describe(const Step& step) {
  const ir::Inst& inst = step.inst;
  ir::Calculation calculation{.op = inst.op,
                              .type = inst.type,
                              .arg_type = step.arg_type(0),
                              .aux = inst.aux,
                              .flags = inst.flags,
                              .mode = float_mode(step.wave.mode)};
  const bool is_f32 = inst.type == (has_any(info(inst.op).traits, ir::Trait::packed) ? ir::Type::b64 : ir::Type::b32);
  if (inst.has(ir::Flag::reads_mode)) calculation.rounding = rounding(step.wave.mode, is_f32);
  return calculation;
}

}  // namespace

uint64_t calculate(const Wave& wave, Op op, ir::Type type, uint64_t a, uint64_t b) {
  return outcome_of({.op = op, .type = type, .arg_type = type, .args = {a, b}, .mode = float_mode(wave.mode)}).bits;
}

void calculate(const Step& step) {
  const ir::Function& function = step.frame.function;
  const std::span<const ir::Value> values =
      function.args(step.inst.op == Op::div_scale_flag ? function.arg(step.value, 0) : step.value);
  std::array<std::span<const Column>, 4> args;
  if (values.empty() || values.size() > args.size() || step.result.empty() || step.result.size() > 2)
    fail("cannot interpret '{}'", name(step.inst.op));
  bool is_uniform = true;
  Lanes poisoned = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    args[i] = step.frame[values[i]];
    is_uniform = is_uniform && args[i].front().is_alike(step.lanes) && args[i].back().is_alike(step.lanes);
    poisoned |= poison_of(args[i]) & step.lanes;
  }

  ir::Calculation calculation = describe(step);
  std::array<Lanes, 2> poison{};
  const auto in_lane = [&](unsigned lane) {
    for (size_t i = 0; i < values.size(); ++i) calculation.args[i] = bits_of(args[i], lane);
    for (size_t i = 0; poisoned != 0 && i < values.size(); ++i) {
      calculation.poison[i] = has_lane(args[i][0].poison, lane) ? 1 : 0;
      if (args[i].size() > 1 && has_lane(args[i][1].poison, lane)) calculation.poison[i] |= 2;
    }
    const ir::Outcome outcome = outcome_of(calculation);
    for (unsigned dword = 0; outcome.poison != 0 && dword < 2; ++dword) {
      if ((outcome.poison >> dword & 1) != 0) poison[dword] |= is_uniform ? step.lanes : only(lane);
    }
    return outcome.bits;
  };
  if (is_uniform) {
    step.set_all(in_lane(first_lane(step.lanes)));
  } else {
    step.set_each(in_lane);
  }
  for (size_t dword = 0; dword < step.result.size(); ++dword) step.make_poison(step.result[dword], poison[dword]);
}

}  // namespace comber::interpret
