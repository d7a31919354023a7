#include "regalloc/wide_spills.h"

#include <algorithm>
#include <array>

#include "isa/opcodes.h"
#include "mir/effects.h"
#include "regalloc/registers.h"

namespace comber::regalloc {
namespace {

using enum isa::Opcode;
using isa::Effect;
using mir::Inst;
using mir::Operand;

constexpr size_t farthest_neighbour = 32;
constexpr std::array loads{scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4};
constexpr std::array stores{scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4};

bool is_store(const Inst& spill) { return spill.def_count == 0; }
bool is_scratch_spill(const Inst& inst) {
  return inst.has(mir::InstFlag::spill) && std::ranges::count(is_store(inst) ? stores : loads, inst.opcode) != 0;
}
Operand& data_of(mir::Function& function, const Inst& spill) {
  return is_store(spill) ? function.uses(spill).back() : function.defs(spill)[0];
}

bool share_register(std::span<const Operand> some, std::span<const Operand> others) {
  return std::ranges::any_of(some, [&](const Operand& a) {
    return a.is_reg() && std::ranges::any_of(others, [&](const Operand& b) {
             return b.is_reg() && a.id < b.id + b.count && b.id < a.id + a.count;
           });
  });
}

bool can_pass(const mir::Function& function, const Inst& spill, const Inst& other) {
  if (other.pseudo != mir::Pseudo::none ||
      has_any(mir::effects_of(function, other), Effect::writes_exec | Effect::exchanges | Effect::jumps))
    return false;
  if (other.has(mir::InstFlag::spill) && other.access_count != 0) {
    const MemoryAccess& a = function.accesses_of(spill)[0];
    const MemoryAccess& b = function.accesses_of(other)[0];
    if (a.begin < b.end && b.begin < a.end) return false;
  }
  return !share_register(function.uses(spill), function.defs(other)) &&
         !share_register(function.defs(spill), function.defs(other)) &&
         !share_register(function.defs(spill), function.uses(other));
}

/// Whether one instruction can do the work of both, with the registers of `low` first.
bool is_just_below(mir::Function& function, const Inst& low, const Inst& high) {
  const Operand first = data_of(function, low);
  const Operand second = data_of(function, high);
  return first.id + first.count == second.id && bank_at(first.id) == bank_at(second.id) &&
         first.count + second.count <= loads.size() &&
         first.id % alignment_of(function.target, bank_at(first.id), 2) == 0 &&
         function.accesses_of(low)[0].end == function.accesses_of(high)[0].begin;
}

Inst join(mir::Function& function, Inst low, const Inst& high) {
  Operand& data = data_of(function, low);
  data.count += data_of(function, high).count;
  low.opcode = (is_store(low) ? stores : loads)[data.count - 1];
  MemoryAccess& access = function.accesses[low.first_access];
  access.bytes = 4 * data.count;
  access.end = function.accesses_of(high)[0].end;
  return low;
}

}  // namespace

size_t widen_last_spill(mir::Function& function, std::span<Inst> code) {
  const Inst last = code.back();
  if (!is_scratch_spill(last)) return code.size();
  const size_t end = code.size() - 1;
  for (size_t at = end; at-- > end - std::min(end, farthest_neighbour);) {
    const Inst earlier = code[at];
    if (!is_scratch_spill(earlier) || is_store(earlier) != is_store(last) ||
        function.uses(earlier)[1] != function.uses(last)[1])
      continue;
    const bool ascends = is_just_below(function, earlier, last);
    if (!ascends && !is_just_below(function, last, earlier)) continue;
    const std::span<Inst> between = code.subspan(at + 1, end - at - 1);
    const Inst& moved = is_store(last) ? earlier : last;
    if (!std::ranges::all_of(between, [&](const Inst& other) { return can_pass(function, moved, other); })) continue;
    const Inst joined = ascends ? join(function, earlier, last) : join(function, last, earlier);
    if (is_store(last)) std::ranges::copy(between, &code[at]);
    code[is_store(last) ? end - 1 : at] = joined;
    return end;
  }
  return code.size();
}

}  // namespace comber::regalloc
