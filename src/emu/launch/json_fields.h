#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "support/error.h"

// Reads the values of a launch file, and names the key of a bad one.
namespace comber::emu {

using Json = nlohmann::json;

/// Writes 4.0 as 4, for the places that take whole numbers.
inline Json as_whole(const Json& value) {
  constexpr double exact_below = 0x1p53;
  if (!value.is_number_float()) return value;
  const auto number = value.get<double>();
  if (number != std::trunc(number) || std::abs(number) >= exact_below) return value;
  return number < 0 ? Json(static_cast<int64_t>(number)) : Json(static_cast<uint64_t>(number));
}

/// A misspelt key would silently skip a comparison, so none is ignored.
inline void allow_keys(const Json& object, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : object.items()) {
    if (std::find(known.begin(), known.end(), key) == known.end()) fail("unknown key '{}'", key);
  }
}

inline const Json& required(const Json& object, const char* key) {
  if (!object.contains(key)) fail("'{}' is missing", key);
  return object[key];
}

inline std::string to_text(const Json& value, std::string_view key) {
  if (!value.is_string()) fail("'{}' must be a string", key);
  return value.get<std::string>();
}

template <typename T>
T to_count(const Json& written, std::string_view key, T least = 0) {
  const Json value = as_whole(written);
  if (!value.is_number_unsigned() || value.get<uint64_t>() < least ||
      value.get<uint64_t>() > std::numeric_limits<T>::max()) {
    fail("'{}' takes whole numbers from {} to {}", key, least, std::numeric_limits<T>::max());
  }
  return value.get<T>();
}

template <typename T>
std::array<T, 3> to_triple(const Json& value, std::string_view key, T least) {
  if (!value.is_array() || value.empty() || value.size() > 3) fail("'{}' must list one to three numbers", key);
  std::array<T, 3> triple{least, least, least};
  for (size_t axis = 0; axis < value.size(); ++axis) triple[axis] = to_count(value[axis], key, least);
  return triple;
}

}  // namespace comber::emu
