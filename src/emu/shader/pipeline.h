#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "emu/emulator.h"
#include "emu/machine/wave.h"
#include "isa/graphics.h"

namespace comber::emu {

/// The fixed units on either side of a shader: the attributes that it interpolates, and the targets of its exports.
class Pipeline {
 public:
  Pipeline(const Launch& launch, const ShaderLaunch& shader) : launch_(launch), shader_(shader) {}

  /// P0, P10 and P20.
  [[nodiscard]] std::span<const uint32_t, 3> parameters(const Wave& wave, isa::Attribute attribute) const;
  void receive(const Wave& wave, const Step& export_step);
  /// Writes a wave's exports and results. Of a pixel shader's lanes, only those count that are still valid.
  void finish(const Wave& wave);

  [[nodiscard]] uint64_t lanes_at_start(const Wave& wave) const;

 private:
  struct Export {
    size_t part;
    unsigned channel;
    uint64_t lanes;
    Lanes data;
  };
  struct WaveExports {
    std::vector<Export> exports;
    uint64_t valid = 0;
    bool is_done = false;
  };

  WaveExports& exports_of(const Wave& wave);
  void write(size_t part, size_t index, uint32_t value) const;
  void write_results(const Wave& wave) const;

  const Launch& launch_;
  const ShaderLaunch& shader_;
  std::vector<WaveExports> waves_;
};

}  // namespace comber::emu
