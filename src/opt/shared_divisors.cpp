#include "opt/shared_divisors.h"

#include <algorithm>

#include "isa/chips.h"
#include "isa/target.h"
#include "opt/expansions.h"

namespace comber::opt {
namespace {

using namespace isa::chips;

constexpr isa::PerChip<bool> has_full_rate_doubles{{gfx90a | gfx94, true}, {vega | gfx908 | rdna | gfx1250, false}};
/// The reciprocal costs a little less than two divisions.
constexpr ptrdiff_t least_divisions = 3;

/// A division that may be inexact has a shorter sequence.
bool is_exact_division(const ir::Inst& inst) {
  return inst.op == Op::fdiv && inst.type == Type::b32 && inst.aux < 2 &&
         !inst.has(Flag::approximate | Flag::reciprocal | Flag::reads_mode);
}

/// The builder shares what depends on the divisor alone. Both parts of the reciprocal have its sign, and are zero or
/// infinite together, so that their sum needs no special cases.
Value divide_in_doubles(ir::Builder& b, Value dividend, Value divisor) {
  const auto real = [&](double number) { return b.real(Type::b64, number); };
  const Value d = b.convert(Op::fconvert, Type::b64, divisor);
  const Value inverse = b.binary(Op::fdiv, real(1), d);
  const Value high = fmul(b, inverse, real(1 - 0x1p-30));
  // The maximum replaces the NaN that a zero or infinite divisor leaves.
  const Value low = fmul(b, inverse, b.binary(Op::fmax, residual(b, d, high, real(1)), real(0x1p-31)));
  const Value n = b.convert(Op::fconvert, Type::b64, dividend);
  return b.convert(Op::fconvert, Type::b32, fma(b, n, high, fmul(b, n, low)));
}

}  // namespace

void share_divisors(ir::Function& function, const ir::PassContext& context) {
  const auto is_candidate = [&](Value value) { return is_exact_division(function[value]); };
  if (!has_full_rate_doubles[context.target.chip()] || !any_instruction(function, is_candidate)) return;
  Rewriter rewriter(function, context);
  ir::Builder& b = rewriter.builder;
  const ir::ModeRegister mode = mode_at(b, Flag::none);
  if (mode.denormals(Type::b32) != ir::keeps_denormals || mode.known(ir::mode_field::rounding) != 0) return;

  std::vector<Value> divisions;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Value value : function.blocks[block].insts) {
      if (is_candidate(value)) divisions.push_back(value);
    }
  }
  const auto divisor_of = [&](Value value) { return std::pair{function[value].block, function.arg(value, 1)}; };
  std::ranges::sort(divisions, {}, divisor_of);
  std::vector<bool> is_chosen(function.insts.size());
  bool any = false;
  for (const Value value : divisions) {
    is_chosen[value] =
        b.constant_bits(function.arg(value, 1)).has_value() ||
        std::ssize(std::ranges::equal_range(divisions, divisor_of(value), {}, divisor_of)) >= least_divisions;
    any |= is_chosen[value];
  }
  if (!any) return;
  rewriter.run([&](Value value) {
    return is_chosen[value] ? divide_in_doubles(b, function.arg(value, 0), function.arg(value, 1))
                            : rewriter.keep(value);
  });
}

}  // namespace comber::opt
