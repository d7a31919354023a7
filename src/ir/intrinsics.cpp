#include "ir/intrinsics.h"

#include <array>

namespace comber::ir {
namespace {

constexpr std::array<IntrinsicInfo, intrinsic_count> infos{{
#include "ir/intrinsic_infos.inc"
}};

}  // namespace

const IntrinsicInfo& info(Intrinsic intrinsic) { return infos[static_cast<unsigned>(intrinsic)]; }

std::optional<Intrinsic> find_intrinsic(std::string_view name) {
  for (unsigned i = 0; i < infos.size(); ++i) {
    if (!name.empty() && infos[i].name[0] == name[0] && infos[i].name == name) return static_cast<Intrinsic>(i);
  }
  return std::nullopt;
}

}  // namespace comber::ir
