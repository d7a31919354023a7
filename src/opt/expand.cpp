#include "opt/expand.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "ir/cfg.h"
#include "ir/known_bits.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/target.h"
#include "opt/expansions.h"
#include "opt/shared_reciprocals.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

using ir::Builder;
using ir::FloatPredicate;
using ir::IntPredicate;

bool has_propagating_extremes(const isa::Target& target, Type type) {
  return target.supports(type == Type::b32 ? isa::Opcode::v_minimum3_f32 : isa::Opcode::v_minimum_f32);
}

/// Where scratch is part of the global address space, a lane's flat addresses are a base, its number and an offset.
bool has_global_scratch(const isa::Target& target, uint32_t space) {
  return static_cast<Space>(space) == Space::scratch && target.has(isa::Feature::global_scratch);
}
constexpr unsigned scratch_lane_shift = 20;  ///< In the upper dword.
constexpr unsigned scratch_aperture_bits = 26;

Value scratch_base(Builder& b) { return b.op(Op::aperture, Type::b64, {}, static_cast<uint32_t>(Space::scratch)); }

Value to_flat(Builder& b, const isa::Target& target, Value offset, uint32_t space) {
  Value address = no_value;
  if (has_global_scratch(target, space)) {
    const Value lane = b.intrinsic(ir::Intrinsic::mbcnt_lo, Type::b32, {b.b32(~uint32_t{0}), b.b32(0)});
    const Value relative = b.concat(offset, b.shl_imm(lane, scratch_lane_shift));
    address = b.add(scratch_base(b), relative);
  } else {
    address = b.concat(offset, b.op(Op::aperture, Type::b32, {}, space));
  }
  return b.select(b.icmp_imm(IntPredicate::ne, offset, ~uint64_t{0}), address, b.b64(0));
}

Value from_flat(Builder& b, const isa::Target& target, Value address, uint32_t space) {
  Value offset = b.low(address);
  if (has_global_scratch(target, space)) offset = b.sub(offset, b.low(scratch_base(b)));
  return b.select(b.icmp_imm(IntPredicate::ne, address, 0), offset, b.b32(~uint32_t{0}));
}

/// `top == aperture`, or its inverse, where scratch is global.
Value test_for_scratch(Builder& b, const ir::Node& node) {
  const Value differences = b.bit_xor(node.args[0], b.high(scratch_base(b)));
  const bool is_equality = static_cast<IntPredicate>(node.aux) == IntPredicate::eq;
  return b.icmp_imm(is_equality ? IntPredicate::ult : IntPredicate::uge, differences, 1U << scratch_aperture_bits);
}

Value saturate_wide(Builder& b, Op op, Value x, Value y) {
  if (op == Op::usub_sat) return b.select(b.icmp(IntPredicate::ugt, x, y), b.sub(x, y), b.b64(0));
  const Value plain = op == Op::ssub_sat ? b.sub(x, y) : b.add(x, y);
  if (op == Op::uadd_sat) return b.select(b.icmp(IntPredicate::ult, plain, x), b.b64(~uint64_t{0}), plain);
  const Value should_fall = b.icmp_imm(op == Op::ssub_sat ? IntPredicate::sgt : IntPredicate::slt, y, 0);
  const Value overflows = b.bit_xor(should_fall, b.icmp(IntPredicate::slt, plain, x));
  return b.select(overflows, b.bit_xor(b.ashr_imm(plain, 63), b.b64(uint64_t{1} << 63)), plain);
}

Value wide_magnitude(Builder& b, Value x) {
  const Value sign = b.ashr_imm(b.high(x), 31);
  const Value signs = b.concat(sign, sign);
  return b.sub(b.bit_xor(x, signs), signs);
}

Value round_away(Builder& b, Value x) {
  const Type type = b.type(x);
  const Value whole = b.unary(Op::ftrunc, x);
  const Value goes_on = b.fcmp(FloatPredicate::oge, b.unary(Op::fabs, b.binary(Op::fsub, x, whole)), b.real(type, 0.5));
  return b.binary(Op::fadd, whole, b.binary(Op::copysign, b.select(goes_on, b.real(type, 1), b.real(type, 0)), x));
}

class Expansion {
 public:
  Expansion(ir::Function& function, const ir::PassContext& context) : function_(function), context_(context) {}

  void run() {
    if (!any_instruction(function_, [&](Value value) { return needs_expansion(value); })) return;
    if (context_.options.level > 0) share_reciprocals(function_, context_);
    const size_t blocks = function_.blocks.size();
    Rewriter rewriter(function_, context_);
    rewriter.run([&](Value value) {
      return needs_expansion(value) ? expand_one(rewriter.builder, value) : rewriter.keep(value);
    });
    if (function_.blocks.size() != blocks) ir::order_blocks(function_);
    if (has_stale_facts_) renew_known_bits();
  }

 private:
  /// An `exact` division becomes a product with an inverse, which gives any bits where it was poison. A quotient's
  /// range makes it poison for a divisor of zero, after the remainder has been built on it. So users' facts change.
  void renew_known_bits() {
    for (const ir::Block& block : function_.blocks) {
      for (const Value value : block.insts) {
        if (!is_computation(function_[value].op)) continue;
        ir::KnownBits& known = function_.known[value];
        known.defined &= known.stated;
        update_known_bits(known, compute_known_bits(function_, value));
      }
    }
  }

  /// Null if divisions may not branch.
  std::vector<GuardedDivision>* divisions_before(Value division) {
    if (!may_branch_) may_branch_ = context_.options.level > 0 && !has_whole_wave_code(function_);
    if (std::exchange(divisions_block_, function_[division].block) != function_[division].block) divisions_.clear();
    return *may_branch_ ? &divisions_ : nullptr;
  }

  bool needs_expansion(Value value) {
    const ir::Inst& inst = function_[value];
    switch (inst.op) {
      case Op::fminimum:
      case Op::fmaximum: return !has_propagating_extremes(context_.target, inst.type);
      case Op::fconvert:
      case Op::sitofp:
      case Op::uitofp:
      case Op::fptosi:
      case Op::fptoui: return !is_native_conversion(inst.op, inst.type, function_[function_.arg(value, 0)].type);
      case Op::to_bfloat: return !context_.target.supports(isa::Opcode::v_cvt_pk_bf16_f32);
      case Op::icmp: {
        const ir::Inst& right = function_[function_.arg(value, 1)];
        return right.op == Op::aperture && has_global_scratch(context_.target, right.aux);
      }
      case Op::atomic:
        if (uses_.empty()) uses_ = count_uses(function_);
        return may_be_lost(value) || !is_native_atomic(function_, context_, value, uses_[value] != 0);
      default:
        return has_trait(inst.op, inst.type == Type::b64 ? Trait::expanded | Trait::expanded_if_wide : Trait::expanded);
    }
  }

  Value expand_one(Builder& b, Value value) {
    const ir::Inst inst = function_[value];
    const Flag ambient = inst.flags & (Flag::reads_mode | Flag::may_raise);
    b.set_ambient_flags(ambient);
    const bool is_division = has_trait(inst.op, Trait::division);
    Value result = no_value;
    if (inst.op == Op::atomic) {
      result = may_be_lost(value) ? atomic_in_either_space(b, value) : expand_atomic(b, context_.target, value);
    } else {
      ir::Node node{inst.op, inst.type, inst.flags & ~Flag::divergent, inst.aux, inst.arg_count};
      std::copy_n(function_.args(value).begin(), inst.arg_count, node.args.begin());
      result = is_division ? expand_division(b, node, inst.type == Type::b64 ? divisions_before(value) : nullptr)
                           : sequence(b, node);
    }
    b.set_ambient_flags(Flag::none);
    // The result keeps the division's known bits, unless the divisor is constant: value numbering may have merged that
    // short sequence with code for which they do not hold.
    if (is_division && function_[function_.arg(value, 1)].op != Op::constant) {
      b.claim(result, function_.known[value]);
      has_stale_facts_ = true;
    }
    has_stale_facts_ |= is_division && inst.has(Flag::exact);
    return result;
  }

  /// The hardware drops a 64-bit flat atomic whose address is in scratch.
  [[nodiscard]] bool may_be_lost(Value atomic) const {
    const MemoryAccess& access = function_.memory[function_[atomic].aux].access;
    return access.space == Space::flat && access.bytes == 8 && !access.has(AccessFlag::not_scratch) &&
           !context_.target.has(isa::Feature::global_scratch);
  }

  Value atomic_in_either_space(Builder& b, Value atomic) {
    const Value address = function_.arg(atomic, 0);
    const uint32_t description = function_[atomic].aux;
    const std::array blocks{b.new_block(), b.new_block(), b.new_block()};
    const Value top = b.high(address);
    const Value aperture = b.op(Op::aperture, Type::b32, {}, static_cast<uint32_t>(Space::scratch));
    b.branch(b.icmp(IntPredicate::eq, top, aperture), blocks[0], blocks[1]);

    b.set_block(blocks[0]);
    function_.memory[description].access.space = Space::scratch;
    const Value offset = b.low(address);
    function_.args(atomic)[0] = offset;
    const Value in_scratch = expand_atomic(b, context_.target, atomic);
    b.jump(blocks[2]);

    b.set_block(blocks[1]);
    ir::Memory& flat = function_.memory[description];
    flat.access.space = Space::flat;
    flat.access.flags |= AccessFlag::not_scratch;
    function_.args(atomic)[0] = address;
    const Value elsewhere = is_native_atomic(function_, context_, atomic, uses_[atomic] != 0)
                                ? b.memory(Op::atomic, Type::b64, function_.args(atomic), ir::Memory(flat))
                                : expand_atomic(b, context_.target, atomic);
    b.jump(blocks[2]);

    b.set_block(blocks[2]);
    const Value old = b.phi(Type::b64);
    b.set_phi_args(old, std::array{in_scratch, elsewhere});
    return old;
  }

  Value sequence(Builder& b, const ir::Node& node) const {
    const Value x = node.args[0];
    const Value y = node.args[1];
    switch (node.op) {
      case Op::to_flat: return to_flat(b, context_.target, x, node.aux);
      case Op::icmp: return test_for_scratch(b, node);
      case Op::from_flat: return from_flat(b, context_.target, x, node.aux);
      case Op::umul_high:
      case Op::smul_high: return multiply_high(b, node.op, x, y);
      case Op::uadd_sat:
      case Op::usub_sat:
      case Op::sadd_sat:
      case Op::ssub_sat: return saturate_wide(b, node.op, x, y);
      case Op::iabs: return wide_magnitude(b, x);
      case Op::fminimum:
      case Op::fmaximum: return propagating_extreme(b, context_.target, node.op, x, y, node.flags);
      case Op::fdiv: return expand_fdiv(b, node);
      case Op::fsqrt: return expand_fsqrt(b, node);
      case Op::frsqrt: return expand_frsqrt(b, node);
      case Op::frem: return expand_frem(b, node);
      case Op::round_away: return round_away(b, x);
      case Op::to_bfloat: return round_to_bfloat(b, context_.target, x, node.flags);
      default:
        return has_trait(node.op, Trait::elementary) ? expand_transcendental(b, node)
                                                     : convert(b, node.op, node.type, x, node.flags);
    }
  }

  ir::Function& function_;
  const ir::PassContext& context_;
  std::vector<GuardedDivision> divisions_;  ///< Of one block of the input.
  BlockId divisions_block_ = no_block;
  std::optional<bool> may_branch_;
  bool has_stale_facts_ = false;
  std::vector<uint32_t> uses_;  ///< Counted only in functions with atomics.
};

}  // namespace

Value propagating_extreme(Builder& b, const isa::Target& target, Op op, Value x, Value y, Flag flags) {
  if (has_propagating_extremes(target, b.type(x))) return b.binary(op, x, y, flags);
  const Value number = b.binary(op == Op::fminimum ? Op::fmin : Op::fmax, x, y, flags | Flag::no_nans);
  return b.select(b.fcmp(FloatPredicate::ord, x, y, flags), number,
                  b.real(b.type(x), std::numeric_limits<double>::quiet_NaN()));
}

void expand(ir::Function& function, const ir::PassContext& context) { Expansion(function, context).run(); }

}  // namespace comber::opt
