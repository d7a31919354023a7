#include "emu/ops/bind.h"

namespace comber::emu {

bool bind(const isa::Target& target, Step& step) {
  using enum isa::Format;
  switch (step.row->format) {
    case sop1:
    case sop2:
    case sopk:
    case sopc:
    case sopp: return bind_control(step) || bind_scalar(step) || bind_lane_op(target, step);
    case vop1:
    case vop2:
    case vopc:
    case vop3:
    case vop3p:
      return bind_lane_op(target, step) || bind_cross_lane(step) || bind_matrix(target, step) ||
             bind_small_floats(target, step);
    case smem: return bind_scalar_memory(step);
    case exp:
    case vintrp:
    case ldsdir:
    case vinterp: return bind_graphics(step);
    case ds: return bind_data_share(step);
    case flat:
    case global:
    case scratch:
    case mubuf:
    case mtbuf: return bind_vector_memory(step);
    case image: return bind_image(target, step);
    case other: return bind_tensor(step);
    default: return false;
  }
}

std::optional<uint32_t> relation::parse(std::string_view predicate) {
  // In the order of their truth tables.
  constexpr std::array<std::string_view, 16> names{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                   "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  if (predicate == "ne") predicate = "neq";
  if (predicate == "t") predicate = "tru";
  for (uint32_t relations = 0; relations < names.size(); ++relations) {
    if (names[relations] == predicate) return relations;
  }
  return std::nullopt;
}

}  // namespace comber::emu
