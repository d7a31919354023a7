#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/program.h"

namespace comber::emu {

/// One workgroup of a shader, with what the hardware and the driver would give it.
struct ShaderLaunch {
  ShaderStage stage = ShaderStage::pixel;
  uint32_t lanes = 0;
  uint32_t wave_size = 0;       ///< The object does not tell it.
  uint32_t float_mode = 0xf0;   ///< MODE's rounding and denormal fields, unless the code states them.
  std::vector<uint32_t> sgprs;  ///< From s0 on; as many for each wave.
  /// From v0 on; as many for each lane. A pixel shader gets those of the 16 inputs that it asks for, and then the rest.
  std::vector<uint32_t> vgprs;
  std::vector<uint8_t> active;             ///< By lane: whether it is on at the start. Empty if all are.
  std::vector<uint32_t> attributes;        ///< P0, P10 and P20 for each channel of each attribute.
  std::optional<uint32_t> primitive_mask;  ///< What m0 must hold while attributes are read.
  /// These two name parts of the launch.
  std::map<size_t, uint64_t> addresses;
  std::map<std::string, size_t, std::less<>> outputs;  ///< By export target, or `sgprs` and `vgprs` for results.
};

}  // namespace comber::emu
