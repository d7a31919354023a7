#pragma once

#include <cstdint>
#include <string_view>

namespace comber::import {

/// What becomes of an attribute of the form `"key"="value"`.
enum class Standing : uint8_t {
  accepted,     ///< It is obeyed, or only promises something or asks for tuning.
  malformed,    ///< Its key is known, but not its value.
  unsupported,  ///< It is meant for the back end, which would not obey it.
  foreign,      ///< It is unknown, and in no namespace of the back end's.
};

Standing standing_of(std::string_view key, std::string_view value);

}  // namespace comber::import
