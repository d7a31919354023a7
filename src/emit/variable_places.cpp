#include <llvm/ADT/BitVector.h>

#include <algorithm>
#include <unordered_map>

#include "emit/debug_code.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "mir/variables.h"

namespace comber::emit {
namespace {

using mir::Inst;
using mir::Operand;

/// A fact says that one of Function::variables is in its register.
class PlaceFlow {
 public:
  explicit PlaceFlow(const mir::Function& function)
      : function_(function), registers_(function.variables.size()), on_entry_(function.variables.size()) {
    for (uint32_t fact = 0; fact < function.variables.size(); ++fact) {
      const VariableHome& home = function.variables[fact];
      if (home.kind != VariableHome::Kind::value) continue;
      const auto low = static_cast<uint32_t>(home.where);
      if ((home.where & mir::on_entry) != 0) {
        registers_[fact] = static_cast<isa::Reg>(low);
        on_entry_.set(fact);
      } else if (const Operand& result = function.operands[low];
                 result.is_reg() && result.mods == isa::OperandMod::none) {
        registers_[fact] = static_cast<isa::Reg>(result.id + (home.where >> 32));
        made_by_.emplace(low, fact);
      }
      held_by_[registers_[fact]].push_back(fact);
    }
  }

  [[nodiscard]] isa::Reg register_of(uint32_t fact) const { return registers_[fact]; }

  /// Calls `visit(facts)` before each instruction, in order.
  template <typename Visit>
  void run(const Visit& visit) {
    std::vector<llvm::BitVector> entries(function_.blocks.size(), llvm::BitVector(registers_.size(), true));
    entries[0] = on_entry_;
    for (bool changed = true; std::exchange(changed, false);) {
      for (mir::BlockId block = 0; block < entries.size(); ++block) {
        llvm::BitVector facts = entries[block];
        for (const Inst& inst : function_.blocks[block].insts) step(inst, facts);
        for (const mir::BlockId successor : function_.blocks[block].succs) {
          changed = changed || (successor <= block && entries[successor].test(facts));
          entries[successor] &= facts;
        }
      }
    }
    for (mir::BlockId block = 0; block < entries.size(); ++block) {
      if (block != 0 && function_.blocks[block].preds.empty()) entries[block].reset();
      for (const Inst& inst : function_.blocks[block].insts) {
        visit(entries[block]);
        step(inst, entries[block]);
      }
    }
  }

 private:
  void step(const Inst& inst, llvm::BitVector& facts) const {
    if (inst.pseudo == mir::Pseudo::entry) return;
    if (inst.opcode == isa::Opcode::s_swappc_b64 || isa::row(inst.opcode).has(isa::Effect::indexes_registers))
      facts.reset();
    for (const Operand& result : function_.defs(inst)) {
      for (unsigned i = 0; result.is_reg() && i < result.count; ++i) {
        for (const uint32_t fact : held_by_[result.id + i]) facts.reset(fact);
      }
    }
    if (inst.def_count == 0) return;
    for (auto [made, end] = made_by_.equal_range(inst.first_operand); made != end; ++made) facts.set(made->second);
  }

  const mir::Function& function_;
  std::vector<isa::Reg> registers_;
  llvm::BitVector on_entry_;
  std::unordered_multimap<uint32_t, uint32_t> made_by_;  ///< From a result to its facts.
  std::vector<std::vector<uint32_t>> held_by_{isa::reg::end};
};

/// Numbered registers only: instructions write the others without naming them.
bool is_followed(isa::Reg reg) { return reg < isa::reg::vcc || reg >= isa::reg::v0; }

}  // namespace

std::vector<VariablePlace> place_variables(const mir::Function& function, std::span<const uint32_t> ends) {
  std::vector<VariablePlace> places;
  if (function.variables.empty()) return places;
  PlaceFlow flow(function);
  std::vector<uint32_t> owners;  // By fact.
  std::vector<uint32_t> first_facts;
  for (uint32_t fact = 0; fact < function.variables.size(); ++fact) {
    const VariableHome& home = function.variables[fact];
    const bool is_value = home.kind == VariableHome::Kind::value;
    if (!is_value || home.check == 0) {
      places.push_back({home});
      first_facts.push_back(fact);
    }
    if (is_value) places.back().registers.push_back(flow.register_of(fact));
    owners.push_back(static_cast<uint32_t>(places.size() - 1));
  }
  size_t next = 0;
  flow.run([&](const llvm::BitVector& facts) {
    const CodeRange range{next == 0 ? 0 : ends[next - 1], ends[next]};
    ++next;
    if (range.begin == range.end) return;
    for (const unsigned fact : facts.set_bits()) {
      VariablePlace& place = places[owners[fact]];
      if (first_facts[owners[fact]] != fact || !std::ranges::all_of(place.registers, is_followed) ||
          facts.find_first_unset_in(fact, fact + place.registers.size()) != -1)
        continue;
      if (place.ranges.empty() || place.ranges.back().end != range.begin) place.ranges.push_back(range);
      place.ranges.back().end = range.end;
    }
  });
  std::erase_if(places, [](const VariablePlace& place) { return !place.registers.empty() && place.ranges.empty(); });
  return places;
}

}  // namespace comber::emit
