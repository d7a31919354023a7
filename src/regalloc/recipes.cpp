#include "regalloc/recipes.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "mir/effects.h"

namespace comber::regalloc {

bool is_recipe(const mir::Function& function, const mir::Inst& inst) {
  using enum isa::Opcode;
  constexpr std::array cheap{v_add_u32,          v_sub_u32,         v_subrev_u32,   v_and_b32,     v_or_b32,
                             v_xor_b32,          v_lshlrev_b32,     v_lshrrev_b32,  v_ashrrev_i32, v_bfe_u32,
                             v_bfe_i32,          v_lshl_add_u32,    v_add_lshl_u32, v_lshl_or_b32, v_and_or_b32,
                             v_or3_b32,          v_add3_u32,        v_xad_u32,      v_mul_u32_u24, v_mad_u32_u24,
                             v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32};
  if (inst.form > isa::Form::e64 || inst.flags != mir::InstFlag::none || std::ranges::count(cheap, inst.opcode) == 0)
    return false;
  const auto is_plain = [&](const mir::Operand& operand) {
    return operand.is_constant() ||
           ((operand.is_value() || operand.is_reg()) && mir::bank_of(function, operand) == isa::Bank::vgpr);
  };
  return std::ranges::all_of(function.uses(inst), is_plain);
}

void Recipes::note(const mir::Function& function, const mir::Inst& inst) {
  if (!is_recipe(function, inst) || std::ranges::any_of(function.uses(inst), &mir::Operand::is_reg)) return;
  const mir::Operand& result = function.defs(inst)[0];
  if (!result.is_value()) return;
  if (numbers_.size() <= result.id) numbers_.resize(function.banks.size());
  std::ranges::copy(function.uses(inst), recipes_.emplace_back(Recipe{inst, {}}).sources.begin());
  numbers_[result.id] = static_cast<uint32_t>(recipes_.size());
}

}  // namespace comber::regalloc
