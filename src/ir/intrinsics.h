#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/op_info.h"

// The intrinsics that stay calls in our IR. Import turns the others (ids, buffer accesses, transfers, and whatever has
// an Op of its own) into ordinary instructions.
//
// Each LLVM argument becomes one value: i1 is b1, a 16-bit float is b16, a narrower integer is zero-extended to b32,
// and anything else is packed into whole dwords. Results follow the same rule, with unspecified upper bits; the members
// of a struct are concatenated, each in whole dwords. A metadata argument is left out.
namespace comber::ir {

enum class Intrinsic : uint16_t {
#define INTRINSIC(id, ...) id,
#include "ir/intrinsics.def"
#undef INTRINSIC
};

/// The rows of ir/instruction_intrinsics.def are numbered from here.
inline constexpr unsigned named_intrinsic_count = static_cast<unsigned>(Intrinsic::debugtrap) + 1;

enum class Uniformity : uint8_t { follows_arguments, always_uniform, divergent };

struct IntrinsicInfo {
  const char* name;  ///< Without `llvm.amdgcn.` or `llvm.`, and without overload suffixes.
  Uniformity uniformity;
  Behaviour behaviour;
};

const IntrinsicInfo& info(Intrinsic intrinsic);
/// Takes a name as in IntrinsicInfo.
std::optional<Intrinsic> find_intrinsic(std::string_view name);

}  // namespace comber::ir
