// Where source variables are in the machine IR.
#include <algorithm>

#include "ir/fingerprints.h"
#include "mir/variables.h"
#include "select/lowering.h"

namespace comber::select {
namespace {

constexpr uint64_t unknown = ~uint64_t{0};

/// By machine value: where it first is.
std::vector<uint64_t> find_definitions(const mir::Function& function) {
  std::vector<uint64_t> definitions(function.banks.size(), unknown);
  bool follows_entry = false;
  const auto copied = [&](const Operand& source, unsigned dword) {
    if (source.is_value()) return definitions[source.id + dword];
    return follows_entry && source.is_reg() ? mir::on_entry | (source.id + dword) : unknown;
  };
  for (const mir::Block& block : function.blocks) {
    for (const mir::Inst& inst : block.insts) {
      const Operand result = inst.def_count != 0 ? function.defs(inst)[0] : Operand{};
      follows_entry = inst.pseudo == mir::Pseudo::entry || (follows_entry && inst.pseudo != mir::Pseudo::call &&
                                                            !result.is_reg() && inst.pseudo != mir::Pseudo::assembly);
      if (!result.is_value()) continue;
      for (unsigned i = 0; inst.pseudo == mir::Pseudo::none && i < result.count; ++i)
        definitions[result.id + i] = mir::in_result(inst.first_operand, i);
      if (inst.pseudo != mir::Pseudo::reg_sequence) continue;
      mir::Value next = result.id;
      for (const Operand& source : function.uses(inst)) {
        for (unsigned i = 0; i < source.count; ++i) definitions[next++] = copied(source, i);
      }
    }
    follows_entry = false;
  }
  return definitions;
}

}  // namespace

void place_variables(Selector& s) {
  using Kind = VariableHome::Kind;
  const std::vector<uint32_t> prints = ir::fingerprints(s.in);
  const std::vector<uint64_t> definitions = find_definitions(s.out);
  for (VariableHome home : s.in.variables) {
    if (home.kind == Kind::slot) {
      if (home.where >= s.slot_offsets.size() || s.slot_offsets[home.where] == ~0U) continue;
      home.where = s.slot_offsets[home.where];
    }
    if (home.kind != Kind::value) {
      s.out.variables.push_back(home);
      continue;
    }
    const auto value = static_cast<Value>(home.where);
    if (value >= prints.size() || home.check == 0 || prints[value] != home.check || !s.is_defined(value)) continue;
    const size_t first = s.out.variables.size();
    for (home.check = 0; home.check < ir::dwords(s.in[value].type); ++home.check) {
      const Operand part = s.part(value, home.check);
      home.where = part == Operand::value(part.id) ? definitions[part.id] : unknown;
      s.out.variables.push_back(home);
    }
    if (std::ranges::count(std::span(s.out.variables).subspan(first), unknown, &VariableHome::where) != 0)
      s.out.variables.resize(first);
  }
}

}  // namespace comber::select
