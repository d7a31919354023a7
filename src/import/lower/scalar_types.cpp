#include "import/lower/scalar_types.h"

#include <functional>
#include <utility>

namespace comber::import {

uint32_t scalar_type_of(const source::Module& module, source::MetadataId tag) {
  constexpr unsigned most_depth = 8;
  // A tag is (base, accessed type, offset), and a scalar type is (name, parent, 0).
  std::span<const source::MetadataId> node = module.members(tag);
  std::string_view name;
  std::string_view below;
  for (unsigned depth = 0; depth < most_depth && node.size() == 3; ++depth) {
    node = module.members(node[1]);
    if (node.empty()) return 0;
    const std::string_view next = module.text(node[0]);
    const bool is_cxx = next == "Simple C++ TBAA";
    if ((is_cxx || next == "Simple C/C++ TBAA") && name == "omnipotent char" && !below.empty())
      return static_cast<uint32_t>(std::hash<std::string_view>{}(below)) << 2 | 2 | (is_cxx ? 1 : 0);
    below = std::exchange(name, next);
  }
  return 0;
}

}  // namespace comber::import
