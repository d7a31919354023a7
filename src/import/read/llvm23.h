#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "import/source.h"

// What LLVM 23 writes, and the LLVM that we link does not know.
namespace comber::import::source {

inline constexpr unsigned newest_llvm = 23;

/// Takes a float off the front of `text`, and gives its bits: `f0x` and those bits, a signed `inf`, `qnan`, `nan(N)` or
/// `snan(N)`, or a number as in C, which is rounded to the type.
std::optional<uint64_t> take_float(std::string_view& text, TypeId type);

/// The values of "denormal-fp-math" and "denormal-fp-math-f32" that say the same as a `denormal_fpenv`.
using DenormalModes = std::array<std::string, 2>;
/// From what stands between its parentheses.
std::optional<DenormalModes> denormal_modes(std::string_view text);
/// From its number in bitcode.
DenormalModes denormal_modes(uint64_t number);
void add_denormal_modes(Module& module, Attributes& attributes, DenormalModes modes);

/// An intrinsic of LLVM 22 that has the type of this newer one; otherwise the name itself.
std::string older_twin(std::string_view intrinsic);

/// Rewrites text for LLVM 22's parser. Every line keeps its number.
std::string in_older_syntax(std::string_view text);

}  // namespace comber::import::source
