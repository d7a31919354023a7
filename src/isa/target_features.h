#pragma once

#include <string_view>

// The names by which LLVM's tools and front ends describe a target.
namespace comber::isa {

/// Whether an entry of a feature list, such as `+wavefrontsize64`, changes the Target. The others that are accepted ask
/// for nothing that Comber does not do anyway. Fails for any that is unknown, or that Comber would not obey.
bool is_target_setting(std::string_view feature);

}  // namespace comber::isa
