#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "emu/launch/npy.h"

namespace comber::emu {

/// What a buffer must hold after a launch. Without a tolerance, the bits must be the same.
struct Expectation {
  Array array;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<double> ulp;
  uint64_t stride = 1;  ///< Of every `stride` elements, only the first `compared` count.
  uint64_t compared = 1;
};

/// Says how many elements differ and shows the first few. `got` is as long as the expected array.
std::optional<std::string> find_mismatch(std::span<const uint8_t> got, const Expectation& expectation);

}  // namespace comber::emu
