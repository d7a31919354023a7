#pragma once

#include "ir/builder.h"
#include "ir/mode_register.h"
#include "opt/rewriter.h"

// The sequences that `expand` uses. Each builds at the builder's place and returns the result.
namespace comber::opt {

/// A 64-bit division that took a branch. Its other result may be wanted later.
struct GuardedDivision {
  Value numerator = no_value;
  Value denominator = no_value;
  bool is_signed = false;
  Value quotient = no_value;
  Value remainder = no_value;
};
/// udiv, sdiv, urem or srem. With `earlier`, which lists those that dominate this one, 64-bit operands that fit 32
/// bits at run time skip the long sequence.
Value expand_division(ir::Builder& b, const ir::Node& node, std::vector<GuardedDivision>* earlier);
/// umul_high or smul_high of either width.
Value multiply_high(ir::Builder& b, Op op, Value x, Value y);

Value expand_fdiv(ir::Builder& b, const ir::Node& node);
Value expand_fsqrt(ir::Builder& b, const ir::Node& node);
Value expand_frsqrt(ir::Builder& b, const ir::Node& node);
Value expand_frem(ir::Builder& b, const ir::Node& node);
/// exp, exp2, exp10, log, log2, log10, sin or cos.
Value expand_transcendental(ir::Builder& b, const ir::Node& node);

/// Whether selection takes this fconvert, sitofp, uitofp, fptosi or fptoui.
bool is_native_conversion(Op op, Type to, Type from);
/// Any conversion, in native steps. With Flag::nsw, a 64-bit result that is out of range may be anything.
Value convert(ir::Builder& b, Op op, Type to, Value x, Flag flags = Flag::none);

bool is_native_atomic(const ir::Function& function, const ir::PassContext& context, Value atomic, bool result_is_used);
Value expand_atomic(ir::Builder& b, const isa::Target& target, Value atomic);
/// fminimum or fmaximum, natively if the chip can.
Value propagating_extreme(ir::Builder& b, const isa::Target& target, Op op, Value x, Value y, Flag flags);
/// to_bfloat, natively if the chip can.
Value round_to_bfloat(ir::Builder& b, const isa::Target& target, Value x, Flag flags);

/// MODE where an instruction with these flags runs.
inline ir::ModeRegister mode_at(ir::Builder& b, Flag flags) { return {b, has_any(flags, Flag::reads_mode)}; }

inline Value fmul(ir::Builder& b, Value x, Value y) { return b.binary(Op::fmul, x, y); }
inline Value fma(ir::Builder& b, Value x, Value y, Value z) { return b.ternary(Op::fma, x, y, z); }
inline Value fneg(ir::Builder& b, Value x) { return b.unary(Op::fneg, x); }
/// `z - x * y`, rounded once.
inline Value residual(ir::Builder& b, Value x, Value y, Value z) { return fma(b, fneg(b, x), y, z); }

}  // namespace comber::opt
