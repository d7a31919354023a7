#include "select/intrinsic_recipes.h"

#include <algorithm>

#include "select/lowering.h"

namespace comber::select {
namespace {

using ir::Intrinsic;

/// In the order of the intrinsics.
constexpr Recipe recipes[] = {
#include "select/intrinsic_recipes.inc"
};

/// Where several instructions are as wide as a dword, the one for halves is for a b16.
bool fits_result(const Selector& s, Opcode opcode, Type type, bool is_last) {
  const isa::Row& row = isa::row(opcode);
  if (row.def_count == 0 || type == Type::none) return true;
  const bool is_half = row.slots[0].type == isa::ValueType::f16 || row.slots[0].type == isa::ValueType::bf16;
  const unsigned dwords = isa::slot_dwords(s.target, opcode, 0) * (row.has(isa::Effect::exchanges) ? 2 : 1);
  return dwords == ir::dwords(type) && (is_last || is_half == (type == Type::b16));
}

}  // namespace

const Recipe& choose_recipe(const Selector& s, Value value) {
  const Intrinsic intrinsic = intrinsic_of(s, value);
  const auto choices = std::ranges::equal_range(recipes, intrinsic, {}, &Recipe::intrinsic);
  const Type type = s.in[value].type;
  for (const Recipe& recipe : choices) {
    if (recipe.opcode != Opcode::invalid && !s.supports(recipe.opcode)) continue;
    if (recipe.sequence != Sequence::none || fits_result(s, recipe.opcode, type, &recipe == &choices.back()))
      return recipe;
  }
  const std::string name = fmt::format("llvm.amdgcn.{}", ir::info(intrinsic).name);
  isa::ChipSet chips;
  for (const Recipe& recipe : choices) chips = chips | isa::chips_with(recipe.opcode);
  if (!chips.has(s.target.chip())) refuse_on_this_chip(s, name, chips);
  fail("{} has no form with a {}-bit result on {} with waves of {} lanes", name, ir::bit_width(type),
       s.target.processor->name, s.target.wave_size);
}

}  // namespace comber::select
