#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The hardware has 16 inputs for a pixel shader. It gives VGPRs, in order, to those that SPI_PS_INPUT_ADDR names, and
// fills those that SPI_PS_INPUT_ENA names.
namespace comber::abi {

struct PixelInput {
  std::string_view name;
  unsigned dwords;
};
inline constexpr std::array<PixelInput, 16> pixel_inputs{{
    {"persp_sample", 2},
    {"persp_center", 2},
    {"persp_centroid", 2},
    {"persp_pull_model", 3},
    {"linear_sample", 2},
    {"linear_center", 2},
    {"linear_centroid", 2},
    {"line_stipple_tex", 1},
    {"pos_x_float", 1},
    {"pos_y_float", 1},
    {"pos_z_float", 1},
    {"pos_w_float", 1},
    {"front_face", 1},
    {"ancillary", 1},
    {"sample_coverage", 1},
    {"pos_fixed_pt", 1},
}};

/// The hardware hangs unless some barycentric coordinates are among the inputs, and perspective ones beside W.
constexpr bool lacks_coordinates(uint16_t inputs) {
  constexpr uint16_t any = 0x7f;
  constexpr uint16_t perspective = 0xf;
  constexpr uint16_t position_w = 1 << 11;
  return (inputs & any) == 0 || ((inputs & perspective) == 0 && (inputs & position_w) != 0);
}

}  // namespace comber::abi
