#pragma once

#include <span>
#include <string>
#include <string_view>

namespace comber::select {

/// An assembly template with each `$N` and `${...}` replaced. `unique` is the value of `${:uid}`.
std::string expand_template(std::string_view text, std::span<const std::string> operands, unsigned unique);

}  // namespace comber::select
