#include "opt/slot_uses.h"

#include <algorithm>

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

using Pointer = SlotUses::Pointer;

class SlotSearch : ir::Matcher {
 public:
  explicit SlotSearch(const ir::Function& function) : Matcher(function) {
    uses_.pointers.resize(function.insts.size());
    uses_.slots.resize(function.slots.size());
  }

  SlotUses run() {
    for (const ir::Block& block : function_.blocks) {
      for (const Value value : block.insts) uses_.pointers[value] = derive(value);
    }
    for (const ir::Block& block : function_.blocks) {
      for (const Value value : block.insts) check(value);
    }
    return std::move(uses_);
  }

 private:
  [[nodiscard]] uint32_t slot(Value value) const { return uses_.pointers[value].slot; }

  /// A guess, which `check` then tests.
  [[nodiscard]] Pointer derive(Value value) const {
    const Op op = function_[value].op;
    if (op == Op::frame_address) return {aux(value), 0};
    if (type(value) != Type::b32) return {};
    if (op == Op::ptr_add) {
      const Pointer from = uses_.pointers[arg(value, 0)];
      if (from.offset == SlotUses::variable || !is_constant(arg(value, 1))) return {from.slot};
      return {from.slot, static_cast<int32_t>(from.offset + immediate(value))};
    }
    if (op != Op::phi && op != Op::select && op != Op::freeze) return {};
    for (const Value operand : function_.args(value)) {
      if (slot(operand) != SlotUses::no_slot) return {slot(operand)};
    }
    return {};
  }

  void escape(Value value) {
    if (slot(value) != SlotUses::no_slot) uses_.slots[slot(value)].escapes = true;
  }

  void check(Value user) {
    const Op op = function_[user].op;
    std::span<const Value> args = function_.args(user);
    if ((op == Op::load || op == Op::store) && slot(args[0]) != SlotUses::no_slot) {
      note_access(user);
      args = args.subspan(1);
    } else if (op == Op::icmp && slot(args[0]) == slot(args[1])) {
      return;
    } else if (slot(user) != SlotUses::no_slot && op != Op::frame_address) {
      const auto same = std::count_if(args.begin(), args.end(), [&](Value x) { return slot(x) == slot(user); });
      const auto plain = std::count_if(args.begin(), args.end(), [&](Value x) {
        return op == Op::phi ? is(x, Op::undef) : slot(x) == SlotUses::no_slot;
      });
      const bool has_one_plain = op == Op::phi || op == Op::freeze || plain == 1;
      if (has_one_plain && static_cast<size_t>(same + plain) == args.size()) return;
      escape(user);
    }
    for (const Value operand : args) escape(operand);
  }

  void note_access(Value access) {
    const Pointer pointer = uses_.pointers[arg(access, 0)];
    const ir::Memory& memory = function_.memory[aux(access)];
    const MemoryAccess& facts = memory.access;
    SlotUses::Slot& use = uses_.slots[pointer.slot];
    const bool is_fixed = pointer.offset != SlotUses::variable;
    const unsigned alignment =
        1U << (is_fixed ? std::countr_zero((pointer.offset + memory.offset) | 8U) : facts.align_log2);
    use.escapes |= facts.space != Space::scratch || facts.has(AccessFlag::is_volatile) ||
                   alignment < std::min<unsigned>(facts.bytes, 4);
    use.only_pairs &= facts.bytes == 8 && alignment >= 8;
    use.sizes |= is_fixed ? std::min<uint32_t>(facts.bytes, 4) : 4;
    ++(is_fixed ? use.fixed_accesses : use.variable_accesses);
    if (is_fixed) return;
    const unsigned stride = 1U << std::min(trailing_zeros(known(arg(access, 0))), 8U);
    use.selects += divide_up(function_.slots[pointer.slot].size, std::max({stride, alignment, 4U})) *
                   divide_up<unsigned>(facts.bytes, 4);
  }

  SlotUses uses_;
};

}  // namespace

SlotUses find_slot_uses(const ir::Function& function) { return SlotSearch(function).run(); }

}  // namespace comber::opt
