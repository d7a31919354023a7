#include "sync/vgpr_msb.h"

#include <algorithm>

#include "isa/codec.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "mir/effects.h"
#include "program/hardware_field.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using isa::VgprMsb;
using mir::Inst;
using mir::Operand;

constexpr VgprMsb all_zero{.bits = 0, .mask = 0xff};

class MsbSelector {
 public:
  explicit MsbSelector(mir::Function& function) : function_(function) {}

  void run(mir::Block& block) {
    if (std::none_of(block.insts.begin(), block.insts.end(),
                     [&](const Inst& inst) { return names_high_vgpr(inst) || spoils_high_bits(inst); }))
      return;
    output_.clear();
    current_ = all_zero;
    previous_bits_ = 0;
    for (const Inst& inst : block.insts) {
      if (inst.form != isa::Form::dual_y) require(needs_of(inst), inst.location);
      output_.push_back(inst);
      if (!spoils_high_bits(inst)) continue;
      add_setter(inst.location);
      current_ = all_zero;
    }
    require(all_zero, 0);
    block.insts.swap(output_);
  }

 private:
  [[nodiscard]] bool names_high_vgpr(const Inst& inst) const {
    const std::span operands(function_.operands.data() + inst.first_operand, inst.def_count + inst.use_count);
    return std::any_of(operands.begin(), operands.end(),
                       [](const Operand& operand) { return operand.is_reg() && operand.id >= isa::reg::v0 + 256; });
  }

  static bool sets_register(const Inst& inst) {
    return inst.opcode == Opcode::s_setreg_b32 || inst.opcode == Opcode::s_setreg_imm32_b32;
  }

  /// A write of any field of MODE also takes the high bits from bits 12 to 19 of its source.
  [[nodiscard]] bool spoils_high_bits(const Inst& inst) const {
    if (!sets_register(inst)) return false;
    const auto sources = function_.uses(inst);
    return HardwareField::decode(sources[0].id).is_mode() &&
           (!sources[1].is_constant() || (sources[1].id >> 12 & 0xff) != 0);
  }

  [[nodiscard]] VgprMsb needs_of(const Inst& inst) const {
    if (mir::is_terminator(inst) || sets_register(inst)) return all_zero;
    if (inst.pseudo != mir::Pseudo::none) return {};
    VgprMsb needs = isa::needed_vgpr_msb(mir::to_instruction(function_, inst));
    if (inst.form != isa::Form::dual_x) return needs;
    const VgprMsb partner = isa::needed_vgpr_msb(mir::to_instruction(function_, (&inst)[1]));
    needs.bits |= partner.bits;
    needs.mask |= partner.mask;
    return needs;
  }

  void add_setter(uint32_t location) {
    if (!output_.empty() && sets_register(output_.back())) {
      output_.push_back(function_.make({.opcode = Opcode::s_nop, .location = location}, {}, {Operand::constant(0)}));
    }
    output_.push_back(
        function_.make({.opcode = Opcode::s_set_vgpr_msb, .location = location}, {}, {Operand::constant(0)}));
    setter_operand_ = output_.back().first_operand;
    previous_bits_ = current_.bits;
    current_ = {};
  }

  void require(VgprMsb needs, uint32_t location) {
    if (((needs.bits ^ current_.bits) & needs.mask & current_.mask) != 0) add_setter(location);
    if ((needs.mask & ~current_.mask) == 0) return;
    current_.bits |= needs.bits & needs.mask;
    current_.mask |= needs.mask;
    // The immediate's upper byte tells debuggers and trap handlers the setting that it replaces.
    function_.operands[setter_operand_].id = current_.bits | uint32_t{previous_bits_} << 8;
  }

  mir::Function& function_;
  std::vector<Inst> output_;
  VgprMsb current_{};  ///< The fields that instructions since the last setter rely on.
  uint8_t previous_bits_ = 0;
  uint32_t setter_operand_ = 0;
};

}  // namespace

void select_vgpr_msbs(mir::Function& function) {
  if (!function.target.has(isa::Feature::vgpr_msb)) return;
  MsbSelector selector(function);
  for (mir::Block& block : function.blocks) selector.run(block);
}

}  // namespace comber::sync
