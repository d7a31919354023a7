#include "import/lower/variadic.h"

#include "import/lower/memory_intrinsic.h"
#include "import/lower/stack.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

namespace {
constexpr uint64_t slot_alignment = 4;
}

Value pass_variable_arguments(Context& cx, Accessor& accessor, const Node& call) {
  const auto first = static_cast<unsigned>(cx.types[call.aux].count);
  const auto attributes = [&](unsigned index) -> const source::Attributes& {
    return cx.source.attached_attributes(call, source::attributes_of_argument(index));
  };
  // A `byref` argument is its pointer, in the room of what that points to.
  const auto room = [&](unsigned index) {
    const source::Attributes& given = attributes(index);
    const uint64_t size = given.by_value != void_type
                              ? cx.types[given.by_value].size
                              : std::max(cx.operand_type(call, index).size, cx.types[given.by_reference].size);
    return align_up(size, slot_alignment);
  };
  uint64_t size = 0;
  for (unsigned i = first; i + 1 < call.operand_count; ++i) size += room(i);
  if (size == 0) return cx.b.constant(Type::b64, 0);
  const Value slot = new_slot(cx, size, slot_alignment);
  Place place = scratch_place(cx, slot, slot_alignment);
  for (unsigned i = first; i + 1 < call.operand_count; ++i) {
    if (const TypeId copied = attributes(i).by_value; copied != void_type) {
      const auto bytes = static_cast<int64_t>(cx.types[copied].size);
      copy_memory(cx, accessor, place, accessor.argument_place(call, i), cx.integers.constant(32, bytes), false);
    } else {
      accessor.store(cx.operand_node(call, i).type, cx.parts(call, i), place);
    }
    place = advanced(cx, place, room(i));
  }
  return cx.b.op(Op::to_flat, Type::b64, {slot}, static_cast<uint32_t>(Space::scratch));
}

void set_argument_list(const SourceFunction& in, Accessor& accessor, const Node& call, bool copies,
                       Value variable_arguments) {
  const auto list = [&](unsigned index) {
    Place place = accessor.place_of(call, in.operand(call, index));
    place.memory.access.align_log2 = std::countr_zero(slot_alignment);
    return place;
  };
  if (!copies && variable_arguments == ir::no_value) fail("it has 'llvm.va_start' but no variable arguments");
  const Value next = copies ? accessor.access(Op::load, Type::b64, list(1), 8) : variable_arguments;
  accessor.access(Op::store, Type::none, list(0), 8, std::array{next});
}

}  // namespace comber::import
