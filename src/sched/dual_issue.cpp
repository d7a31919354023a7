#include "sched/dual_issue.h"

#include <algorithm>
#include <optional>

#include "isa/codec.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"
#include "sched/window.h"

namespace comber::sched {
namespace {

using isa::Form;
using mir::Inst;

constexpr size_t partner_reach = 8;

/// How two instructions, the earlier first, fit one encoding.
struct Pairing {
  bool first_is_x;
  bool commutes_first;
  bool commutes_second;
};

class Pairer {
 public:
  explicit Pairer(mir::Function& function) : function_(function), target_(function.target), window_(function) {}

  void run(mir::Block& block) {
    find_units(function_, block, units_);
    uint32_t passed = 0;
    for (size_t index = 0; index + 1 < units_.size(); ++index) {
      const uint32_t position = units_[index].first;
      for (; passed <= position; ++passed) window_.pass(block.insts[passed]);
      if (units_[index].count != 1 || !is_half(block.insts[position])) continue;
      std::optional<Pairing> pairing;
      const size_t partner = window_.find(block, units_, index, partner_reach, [&](const Inst& second) {
        pairing = is_half(second) ? pair(block.insts[position], second) : std::nullopt;
        return pairing.has_value();
      });
      if (partner == 0) continue;
      Window::hoist(block, units_, partner, ++index);
      Inst& first = block.insts[position];
      Inst& second = block.insts[position + 1];
      if (pairing->commutes_first) commute(first);
      if (pairing->commutes_second) commute(second);
      if (!pairing->first_is_x) std::swap(first, second);
      first.form = Form::dual_x;
      second.form = Form::dual_y;
    }
  }

 private:
  [[nodiscard]] bool is_half(const Inst& inst) const {
    return isa::row(inst.opcode).unit == isa::Unit::valu && inst.form == Form::native &&
           !inst.has(mir::InstFlag::verbatim | mir::InstFlag::needs_denormals | mir::InstFlag::may_raise) &&
           isa::has_form(target_, inst.opcode, Form::dual_y);
  }

  [[nodiscard]] bool can_commute(const Inst& inst) const {
    const auto sources = function_.uses(inst);
    return isa::row(inst.opcode).swapped != isa::Opcode::invalid && sources[0].is_reg() &&
           sources[0].id >= isa::reg::v0;
  }

  void commute(Inst& inst) {
    inst.opcode = isa::row(inst.opcode).swapped;
    std::swap(function_.uses(inst)[0], function_.uses(inst)[1]);
  }

  static void commute(isa::Instruction& instruction) {
    instruction.opcode = isa::row(instruction.opcode).swapped;
    std::swap(instruction.operands[instruction.def_count], instruction.operands[instruction.def_count + 1]);
  }

  [[nodiscard]] bool fits(isa::Instruction& x, isa::Instruction& y) const {
    x.form = Form::dual_x;
    y.form = Form::dual_y;
    return isa::has_form(target_, x.opcode, Form::dual_x) && isa::has_form(target_, y.opcode, Form::dual_y) &&
           !meets_erratum(x, y) && isa::can_encode_dual(target_, x, y);
  }

  [[nodiscard]] bool meets_erratum(const isa::Instruction& x, const isa::Instruction& y) const {
    const auto is_vgpr = [](const isa::Operand& source) { return source.reg >= isa::reg::v0; };
    if (mir::has_erratum(target_, mir::Erratum::dual_issue_parity)) {
      for (unsigned i = 0; i < 2 && i < x.use_count && i < y.use_count; ++i) {
        if (is_vgpr(x.use(i)) && is_vgpr(y.use(i)) && (x.use(i).reg ^ y.use(i).reg) % 2 == 0) return true;
      }
    }
    const unsigned granule = target_.processor->vgpr_granule;
    return x.def(0).count == 2 && mir::has_erratum(target_, mir::Erratum::dual_issue_last_vgpr) &&
           std::ranges::any_of(y.uses(), [&](const isa::Operand& source) {
             return is_vgpr(source) && (source.reg - isa::reg::v0 + source.count) % granule == 0;
           });
  }

  [[nodiscard]] std::optional<Pairing> pair(const Inst& first, const Inst& second) const {
    if (((function_.defs(first)[0].id ^ function_.defs(second)[0].id) & 1) == 0) return std::nullopt;
    const bool first_is_x = isa::has_form(target_, first.opcode, Form::dual_x);
    if (!first_is_x && !isa::has_form(target_, second.opcode, Form::dual_x)) return std::nullopt;
    for (const Pairing pairing :
         {Pairing{first_is_x, false, false}, Pairing{first_is_x, false, true}, Pairing{first_is_x, true, false}}) {
      if ((pairing.commutes_first && !can_commute(first)) || (pairing.commutes_second && !can_commute(second)))
        continue;
      isa::Instruction a = mir::to_instruction(function_, first);
      isa::Instruction b = mir::to_instruction(function_, second);
      if (pairing.commutes_first) commute(a);
      if (pairing.commutes_second) commute(b);
      if (target_.has(isa::Feature::vgpr_msb) && !share_high_bits(a, b)) continue;
      if (first_is_x ? fits(a, b) : fits(b, a)) return pairing;
    }
    return std::nullopt;
  }

  static bool share_high_bits(const isa::Instruction& a, const isa::Instruction& b) {
    const isa::VgprMsb first = isa::needed_vgpr_msb(a);
    const isa::VgprMsb second = isa::needed_vgpr_msb(b);
    return ((first.bits ^ second.bits) & first.mask & second.mask) == 0;
  }

  mir::Function& function_;
  const isa::Target& target_;
  Window window_;
  WorkVector<SchedUnit> units_;
};

}  // namespace

void pair_for_dual_issue(mir::Function& function) {
  if (!function.target.has(isa::Feature::dual_issue) || function.target.wave_size != 32) return;
  Pairer pairer(function);
  for (mir::Block& block : function.blocks) pairer.run(block);
}

}  // namespace comber::sched
