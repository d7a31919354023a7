#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/intrinsic_ids.h"
#include "ir/op_info.h"

// The intrinsics that stay calls in our IR: those rows of ir/data/intrinsics.txt that selection lowers. Import turns
// the others (ids, buffer accesses, transfers, and whatever has an Op of its own) into ordinary instructions.
//
// Each LLVM argument becomes one value: i1 is b1, a 16-bit float is b16, a narrower integer is zero-extended to b32,
// and anything else is packed into whole dwords. Results follow the same rule, with unspecified upper bits; the members
// of a struct are concatenated, each in whole dwords. A metadata argument is left out.
namespace comber::ir {

enum class Uniformity : uint8_t { follows_arguments, always_uniform, divergent };

/// The memory that an intrinsic may read or write. One that `writes` and touches none is a barrier, or ends the wave.
enum class Touches : uint8_t { none, lds, gds, global, any };

enum class IntrinsicTrait : uint8_t {
  none = 0,
  reads_lanes = 1 << 0,        ///< A lane's result depends on other lanes' operands.
  writes_idle_lanes = 1 << 1,  ///< The hardware may write the result's registers in lanes that are off.
  turns_lanes_on = 1 << 2,     ///< The expression that gives its operand is computed in all lanes.
  may_end_wave = 1 << 3,       ///< The next instruction may never be reached.
  transposes = 1 << 4,         ///< A load whose lanes exchange what they read: see Op::transposing_load.
  converts = 1 << 5,           ///< A conversion, which MODE's FP16_OVFL bit affects.
  bfloat_overload = 1 << 6,    ///< Stands in for the row without `.bf16`, since a b16 does not tell its format.
};
COMBER_FLAGS(IntrinsicTrait)

struct IntrinsicInfo {
  const char* name;  ///< Without `llvm.amdgcn.` or `llvm.`, and without overload suffixes. Only for people to read.
  Uniformity uniformity;
  Behaviour behaviour;
  Touches memory;
  IntrinsicTrait traits;
  uint8_t operand_count;
  uint8_t scalar_operands;  ///< A bit for each operand that the hardware takes from SGPRs, though lanes may differ.

  [[nodiscard]] bool has(IntrinsicTrait trait) const { return has_any(traits, trait); }
};

const IntrinsicInfo& info(Intrinsic intrinsic);
/// For the IR's text form. Takes a name as in IntrinsicInfo.
std::optional<Intrinsic> find_intrinsic(std::string_view name);

}  // namespace comber::ir
