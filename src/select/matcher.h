#pragma once

#include "ir/function.h"
#include "ir/pass.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "select/facts.h"

namespace comber::select {

using ir::Op;
using ir::Type;
using ir::Value;
using isa::Feature;
using isa::Opcode;

/// Answers questions about the function that is being selected, and about the chip.
class Matcher {
 public:
  Matcher(const ir::Function& source, const ir::PassContext& context)
      : in(source), target(context.target), options(context.options), facts(source, context.target) {}

  const ir::Function& in;
  const isa::Target& target;
  const PassOptions& options;
  const Facts facts;

  /// The block at hand.
  [[nodiscard]] ir::BlockId block() const { return block_; }
  [[nodiscard]] Value arg(Value value, unsigned position) const { return in.arg(value, position); }
  [[nodiscard]] bool is(Value value, Op op) const { return in[value].op == op; }
  [[nodiscard]] bool is_scalar(Value value) const { return facts.is_scalar(value); }
  [[nodiscard]] bool is_constant(Value value, uint64_t bits) const {
    return is(value, Op::constant) && in[value].bits() == bits;
  }
  /// Whether `value` is an `op` that costs nothing more once its only reader does its work.
  [[nodiscard]] bool foldable(Value value, Op op) const {
    return is(value, op) && facts.use_count(value) == 1 && in[value].block == block_ &&
           !in[value].has(ir::Flag::reads_mode);
  }
  [[nodiscard]] bool fits_unsigned(Value value, unsigned bits) const;
  [[nodiscard]] bool fits_signed(Value value, unsigned bits) const;
  /// The value of an argument that must be a constant.
  [[nodiscard]] uint32_t immediate(Value value) const;
  [[nodiscard]] bool supports(Opcode opcode) const { return target.supports(opcode); }
  [[nodiscard]] Opcode by_wave(Opcode wave32, Opcode wave64) const { return target.wave_size == 32 ? wave32 : wave64; }

 protected:
  void set_block(ir::BlockId block) { block_ = block; }

 private:
  ir::BlockId block_ = 0;
};

}  // namespace comber::select
