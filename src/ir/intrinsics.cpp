#include "ir/intrinsics.h"

#include <array>

namespace comber::ir {
namespace {

constexpr auto infos = std::to_array<IntrinsicInfo>({
#define INTRINSIC(id, name, uniformity, behaviour, ...) \
  IntrinsicInfo{name, Uniformity::uniformity, Behaviour::behaviour},
#include "ir/intrinsics.def"
#define INSTRUCTION(name, uniformity, behaviour, ...) INTRINSIC(unnamed, name, uniformity, behaviour)
#include "ir/instruction_intrinsics.def"
#undef INSTRUCTION
#undef INTRINSIC
});

}  // namespace

const IntrinsicInfo& info(Intrinsic intrinsic) { return infos[static_cast<unsigned>(intrinsic)]; }

std::optional<Intrinsic> find_intrinsic(std::string_view name) {
  for (unsigned i = 0; i < infos.size(); ++i) {
    if (!name.empty() && infos[i].name[0] == name[0] && infos[i].name == name) return static_cast<Intrinsic>(i);
  }
  return std::nullopt;
}

}  // namespace comber::ir
