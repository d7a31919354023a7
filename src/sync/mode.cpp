#include "sync/mode.h"

#include <algorithm>
#include <optional>

#include "isa/opcodes.h"
#include "mir/effects.h"
#include "program/hardware_field.h"
#include "support/bits.h"

namespace comber::sync {
namespace {

using isa::Effect;
using isa::Opcode;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

constexpr uint32_t rounding_bits = 0x0f;
constexpr uint32_t denormal_bits = 0xf0;
constexpr uint32_t f32_denormal_shift = 4;
constexpr uint32_t f32_denormal_bits = 3 << f32_denormal_shift;

/// Some bits of MODE, and their values.
struct ModeBits {
  uint32_t mask = 0;
  uint32_t values = 0;

  [[nodiscard]] bool implies(ModeBits other) const {
    return (mask & other.mask) == other.mask && (values & other.mask) == other.values;
  }
  [[nodiscard]] ModeBits only(uint32_t bits) const { return {mask & bits, values & bits}; }
  [[nodiscard]] ModeBits common_with(ModeBits other) const { return only(other.mask & ~(values ^ other.values)); }
  bool operator==(const ModeBits&) const = default;
};

struct ModeWrite {
  uint32_t mask;
  ModeBits constant;  ///< Empty if the value is in a register.

  [[nodiscard]] ModeBits applied_to(ModeBits state) const {
    state = state.only(~mask);
    return {state.mask | constant.mask, state.values | constant.values};
  }
};

class ModeSettler {
 public:
  explicit ModeSettler(mir::Function& function)
      : function_(function), flushes_(function.info().mode.denormals_f32 != 3) {}

  void run() {
    bool writes = false;
    bool switches = false;
    for (const mir::Block& block : function_.blocks) {
      for (const Inst& inst : block.insts) {
        writes = writes || (inst.pseudo == mir::Pseudo::none && isa::row(inst.opcode).has(Effect::writes_mode));
        switches = switches || needs_switch(inst);
      }
    }
    if (!writes && !switches) return;
    entries_.resize(function_.blocks.size());
    if (writes) propagate();
    for (BlockId block = 0; block < entries_.size(); ++block)
      rewrite(function_.blocks[block], entries_[block].value_or(ModeBits{}));
  }

 private:
  [[nodiscard]] bool needs_switch(const Inst& inst) const {
    return flushes_ && inst.has(mir::InstFlag::needs_denormals);
  }

  [[nodiscard]] ModeBits declared_mode() const {
    const FloatMode& mode = function_.info().mode;
    return {rounding_bits | denormal_bits, static_cast<uint32_t>(mode.denormals_f32 | mode.denormals_f16_f64 << 2)
                                               << f32_denormal_shift};
  }

  [[nodiscard]] std::optional<ModeWrite> write_of(const Inst& inst) const {
    if (inst.pseudo == mir::Pseudo::call) return ModeWrite{~0U};
    if (inst.pseudo != mir::Pseudo::none || !isa::row(inst.opcode).has(Effect::writes_mode)) return std::nullopt;
    const auto sources = function_.uses(inst);
    const auto constant = [](uint32_t mask, uint32_t values) { return ModeWrite{mask, {mask, values & mask}}; };
    if (inst.opcode == Opcode::s_set_gpr_idx_on || inst.opcode == Opcode::s_set_gpr_idx_off) return std::nullopt;
    if (inst.opcode == Opcode::s_round_mode) return constant(rounding_bits, sources[0].id);
    if (inst.opcode == Opcode::s_denorm_mode) return constant(denormal_bits, sources[0].id << f32_denormal_shift);
    if (inst.opcode != Opcode::s_setreg_b32 && inst.opcode != Opcode::s_setreg_imm32_b32) return ModeWrite{~0U};
    const auto field = HardwareField::decode(sources[0].id);
    if (!field.is_mode()) return std::nullopt;
    const unsigned offset = field.offset;
    const auto mask = static_cast<uint32_t>(field.mask());
    return sources[1].is_constant() ? constant(mask, sources[1].id << offset) : ModeWrite{mask};
  }

  void propagate() {
    // A callable function that cares about MODE may be entered with any.
    entries_[0] = function_.info().kind == FunctionKind::callable ? ModeBits{} : declared_mode();
    for (bool again = true; again;) {
      again = false;
      for (BlockId block = 0; block < entries_.size(); ++block) {
        if (!entries_[block]) continue;
        ModeBits state = *entries_[block];
        for (const Inst& inst : function_.blocks[block].insts) {
          if (const auto write = write_of(inst)) state = write->applied_to(state);
        }
        for (const BlockId succ : function_.blocks[block].succs) {
          const ModeBits joined = entries_[succ].value_or(state).common_with(state);
          again = again || (succ <= block && entries_[succ] != joined);
          entries_[succ] = joined;
        }
      }
    }
  }

  /// Writes the f32 denormal bits of `mode`.
  void set_denormals(ModeBits mode, uint32_t location) {
    const uint32_t bits = (mode.values & denormal_bits) >> f32_denormal_shift;
    if (function_.target.supports(Opcode::s_denorm_mode)) {
      return output_.push_back(
          function_.make({.opcode = Opcode::s_denorm_mode, .location = location}, {}, {Operand::constant(bits)}));
    }
    constexpr uint32_t field = HardwareField{HardwareField::mode, f32_denormal_shift, 2}.encode();
    output_.push_back(function_.make({.opcode = Opcode::s_setreg_imm32_b32, .location = location}, {},
                                     {Operand::constant(field), Operand::constant(bits & 3)}));
  }

  [[nodiscard]] bool observes_mode(const Inst& inst) const {
    return has_any(mir::effects_of(function_, inst), Effect::reads_mode | Effect::jumps | Effect::ends_flow) ||
           inst.opcode == Opcode::s_getreg_b32;
  }

  /// Whether a later write replaces all of `mask` before anything can tell.
  [[nodiscard]] bool is_overwritten(std::span<const Inst> rest, uint32_t mask) const {
    for (const Inst& inst : rest) {
      if (inst.pseudo == mir::Pseudo::call) return false;
      if (const auto write = write_of(inst)) return write->mask != ~0U && (write->mask & mask) == mask;
      if (observes_mode(inst)) return false;
    }
    return false;
  }

  void rewrite(mir::Block& block, ModeBits state) {
    output_.clear();
    bool switched = false;
    const auto switch_to = [&](bool on, uint32_t location) {
      const ModeBits program = ModeWrite{state.mask, state}.applied_to(declared_mode());
      if (on != switched)
        set_denormals({program.mask, on ? program.values | f32_denormal_bits : program.values}, location);
      switched = on;
    };
    const std::span<const Inst> insts = block.insts;
    for (size_t i = 0; i < insts.size(); ++i) {
      const Inst& inst = insts[i];
      const auto write = write_of(inst);
      const bool is_setter = write && inst.pseudo == mir::Pseudo::none && !inst.has(mir::InstFlag::verbatim);
      // Only the floating-point fields are free of effects of their own.
      if (is_setter && write->mask <= (rounding_bits | denormal_bits) &&
          ((write->constant.mask != 0 && state.implies(write->constant)) ||
           is_overwritten(insts.subspan(i + 1), write->mask))) {
        continue;
      }
      if (needs_switch(inst)) {
        switch_to(true, inst.location);
      } else if (switched && (write || observes_mode(inst) || inst.form == isa::Form::dual_x)) {
        switch_to(false, inst.location);
      }
      if (write) state = write->applied_to(state);
      output_.push_back(inst);
    }
    switch_to(false, 0);
    block.insts.swap(output_);
  }

  mir::Function& function_;
  const bool flushes_;
  std::vector<std::optional<ModeBits>> entries_;  ///< Empty for a block that is not reached yet.
  std::vector<Inst> output_;
};

}  // namespace

void settle_mode(mir::Function& function) { ModeSettler(function).run(); }

}  // namespace comber::sync
