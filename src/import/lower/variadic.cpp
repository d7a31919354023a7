// Variable arguments. The caller lays them out in a stack slot, each at a multiple of four bytes, and passes its
// flat address after the fixed arguments. A `va_list` is a flat pointer into that slot, which clang's own code
// advances.
#include "import/lower/lowering.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {
constexpr uint64_t slot_alignment = 4;
}

Value Lowering::pass_variable_arguments(const Node& call) {
  const auto first = static_cast<unsigned>(types_[call.aux].count);
  const auto attributes = [&](unsigned index) -> const source::Attributes& {
    return source_.attached_attributes(call, source::attributes_of_argument(index));
  };
  // A `byref` argument is its pointer, in the room of what that points to.
  const auto room = [&](unsigned index) {
    const source::Attributes& given = attributes(index);
    const uint64_t size = given.by_value != void_type
                              ? types_[given.by_value].size
                              : std::max(type_of(operand(call, index)).size, types_[given.by_reference].size);
    return align_up(size, slot_alignment);
  };
  uint64_t size = 0;
  for (unsigned i = first; i + 1 < call.operand_count; ++i) size += room(i);
  if (size == 0) return b_.constant(Type::b64, 0);
  const Value slot = new_slot(size, slot_alignment);
  Place place = scratch_place(slot, slot_alignment);
  for (unsigned i = first; i + 1 < call.operand_count; ++i) {
    if (const TypeId copied = attributes(i).by_value; copied != void_type) {
      const auto bytes = static_cast<int64_t>(types_[copied].size);
      copy_memory(place, argument_place(call, i), integers_.constant(32, bytes), false);
    } else {
      store(node(operand(call, i)).type, parts(call, i), place);
    }
    place = advanced(place, room(i));
  }
  return b_.op(Op::to_flat, Type::b64, {slot}, static_cast<uint32_t>(Space::scratch));
}

void Lowering::set_argument_list(const Node& call, bool copies) {
  const auto list = [&](unsigned index) {
    Place place = place_of(call, operand(call, index));
    place.memory.access.align_log2 = std::countr_zero(slot_alignment);
    return place;
  };
  if (!copies && variable_arguments_ == ir::no_value) fail("it has 'llvm.va_start' but no variable arguments");
  const Value next = copies ? access(Op::load, Type::b64, list(1), 8) : variable_arguments_;
  access(Op::store, Type::none, list(0), 8, std::array{next});
}

}  // namespace comber::import
