#include "opt/chosen_slots.h"

#include <optional>

#include "opt/plain_access.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

/// The slot in which the load would lie whole, if it went through this pointer.
std::optional<uint32_t> slot_that_holds(const ir::Function& function, Value pointer, const ir::Memory& load) {
  int64_t offset = load.offset;
  if (function[pointer].op == Op::ptr_add && function[function.arg(pointer, 1)].op == Op::constant) {
    offset += static_cast<int32_t>(function[function.arg(pointer, 1)].bits());
    pointer = function.arg(pointer, 0);
  }
  if (function[pointer].op != Op::frame_address) return std::nullopt;
  const ir::StackSlot& slot = function.slots[function[pointer].aux];
  const uint32_t alignment = 1U << load.access.align_log2;
  const bool fits = offset >= 0 && offset + load.access.bytes <= slot.size;
  return fits && offset % alignment == 0 && slot.alignment >= alignment ? std::optional(function[pointer].aux)
                                                                        : std::nullopt;
}

bool chooses_between_slots(const ir::Function& function, Value value) {
  if (!is_plain(function, value, Op::load)) return false;
  const ir::Memory& load = function.memory[function[value].aux];
  const Value choice = function.arg(value, 0);
  if (load.access.space != Space::scratch || function[choice].op != Op::select) return false;
  const std::optional<uint32_t> first = slot_that_holds(function, function.arg(choice, 1), load);
  const std::optional<uint32_t> second = slot_that_holds(function, function.arg(choice, 2), load);
  return first && second && first != second;
}

}  // namespace

void split_loads_of_chosen_slots(ir::Function& function, const ir::PassContext& context) {
  if (!any_instruction(function, [&](Value value) { return chooses_between_slots(function, value); })) return;
  Rewriter rewriter(function, context);
  ir::Builder& builder = rewriter.builder;
  rewriter.run([&](Value value) {
    if (!chooses_between_slots(function, value)) return rewriter.keep(value);
    // What was known of the chosen address or value need not hold of the other.
    const ir::Memory& given = function.memory[function[value].aux];
    ir::Memory load{.access = {.space = Space::scratch, .flags = AccessFlag::load}};
    load.access.bytes = given.access.bytes;
    load.access.align_log2 = given.access.align_log2;
    load.offset = given.offset;
    load.sign_extend = given.sign_extend;
    const Value choice = function.arg(value, 0);
    const auto load_side = [&](unsigned side) {
      const std::array args{function.arg(choice, side), function.arg(value, 1)};
      return builder.memory(Op::load, function[value].type, args, load);
    };
    const Value first = load_side(1);
    const Value second = load_side(2);
    return builder.select(function.arg(choice, 0), first, second);
  });
  remove_dead_code(function);
}

}  // namespace comber::opt
