#include "import/lower/margin.h"

#include <algorithm>

#include "support/bits.h"

namespace comber::import {

using source::Node;
using source::Opcode;

uint16_t margin_below(const source::Module& module, const source::Global& function, source::Ref pointer) {
  constexpr unsigned max_depth = 4;
  const auto node = [&](source::Ref ref) -> const Node& {
    return source::is_constant(ref) ? module.constant(ref) : function.nodes[ref];
  };
  // Every partial sum of an `inbounds` address is in the object, so the constant steps that end it lead up from one.
  uint64_t margin = 0;
  bool only_constants = true;
  for (unsigned depth = 0; depth < max_depth && only_constants; ++depth) {
    const Node& gep = node(pointer);
    if (gep.opcode != Opcode::gep || !gep.has(ir::Flag::exact)) break;
    const std::span<const source::Ref> operands = module.operands(gep);
    uint64_t last_steps = 0;
    TypeId current = gep.aux;
    for (size_t i = 1; i < operands.size(); ++i) {
      const Node& index = node(operands[i]);
      const int64_t number =
          index.opcode == Opcode::scalar ? sign_extend(index.bits(), module.types[index.type].width) : -1;
      if (i > 1 && module.types[current].kind == TypeKind::structure) {
        if (number < 0) return 0;
        const Member member = module.types.member(current, number);
        last_steps += member.offset;
        current = member.type;
        continue;
      }
      if (i > 1) current = module.types[current].element;
      const uint64_t size = module.types[current].size;
      const bool rises = number >= 0 && fits_signed(number, 24) && size >> 24 == 0;
      last_steps = rises ? last_steps + number * size : 0;
      only_constants &= rises;
    }
    margin += last_steps;
    pointer = operands[0];
  }
  return static_cast<uint16_t>(std::min<uint64_t>(margin, UINT16_MAX));
}

}  // namespace comber::import
