#pragma once

#include <array>
#include <utility>

#include "select/legaliser.h"

namespace comber::select {

/// Knows which machine operands hold each value of the IR.
class ValueMap : public Legaliser {
 public:
  ValueMap(const ir::Function& source, const ir::PassContext& context, mir::Function& result);

  void begin_block(ir::BlockId block);
  void begin_instruction(Value value);
  /// Turns all lanes on, and gives the mask of those that were. What is defined from here on is forgotten at the end.
  using Emitter::begin_whole_wave;
  void end_whole_wave(Operand active);

  // Reading a value. A b1 has one part, its mask.
  [[nodiscard]] Operand part(Value value, unsigned index = 0) const;
  /// The whole value, as a constant or a run in its own bank.
  Operand get(Value value);
  Operand vgpr(Value value) { return in_bank(value, Bank::vgpr); }
  /// For uniform values only.
  Operand sgpr(Value value) { return in_bank(value, Bank::sgpr); }
  Operand in_bank(Value value, Bank bank);
  /// The AGPR that a dword is a copy of, or else the dword itself.
  [[nodiscard]] Operand agpr_behind(const Operand& dword) const;
  /// Whether it is foldable, and has not been fused with an operand already. Fusing from the leaves up leaves the
  /// fewest single operations.
  [[nodiscard]] bool fusable(Value value, Op op, unsigned dword = 0) const {
    return foldable(value, op) && !(part(value, dword).is_value() && origin(part(value, dword)).fused);
  }

  // Saying where a value is.
  void define(Value value, Operand whole);
  void define_parts(Value value, std::span<const Operand> parts);
  void define(Value value, Operand low, Operand high) { define_parts(value, std::array{low, high}); }
  [[nodiscard]] bool is_defined(Value value) const { return homes_[value].first_part != undefined; }

  /// Whether a value may be defined in AGPRs. Instructions other than phis and inline assembly then see a copy.
  bool has_agpr_values = false;

 private:
  static constexpr uint32_t undefined = ~0U;

  struct Home {
    uint32_t first_part = undefined;
    ir::BlockId run_block = ir::no_block;
    Operand run;  ///< The latest run made of the parts.
  };

  void start_parts(Value value);
  void copy_from_agprs(Value value);
  [[nodiscard]] ir::BlockId block_for_pair(Value value) const;

  std::vector<Home> homes_;
  std::vector<Operand> parts_;
  std::vector<std::pair<Value, Home>> agpr_homes_;  ///< Of the values that this block has copied to VGPRs.
  std::vector<std::pair<Value, Home>> homes_outside_whole_wave_;  ///< Of the values that the section computes again.
};

}  // namespace comber::select
