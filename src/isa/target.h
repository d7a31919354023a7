#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace comber::isa {

enum class Opcode : uint16_t;  // isa/opcodes.h
enum class Feature : uint8_t;  // isa/features.h

/// A column of the tables. Only tables may name a chip; passes ask for features and opcodes.
enum class Chip : uint8_t { gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1201, gfx1250 };
inline constexpr unsigned chip_count = 8;

/// What a name given to -mcpu stands for.
struct Processor {
  std::string_view name;
  Chip chip;
  uint8_t generation;   ///< 9 to 12.
  uint8_t elf_machine;  ///< EF_AMDGPU_MACH.
  uint8_t default_wave_size;
  uint8_t max_waves_per_simd;
  uint8_t constant_bus_limit;  ///< Distinct SGPRs and literals that one VALU instruction may read.
  uint8_t max_user_sgprs;
  uint16_t sgprs;  ///< Addressable, without vcc and the other special registers.
  uint16_t vgprs;  ///< Addressable, without AGPRs.
  uint16_t agprs;
  uint16_t vgpr_file;     ///< Vector registers per lane of one SIMD, at the default wave size.
  uint16_t vgpr_granule;  ///< The step in which they are handed to waves, at the default wave size.
  uint32_t lds_bytes;     ///< The most that one workgroup may use.
  uint32_t max_scratch_per_wave;
  uint64_t features;  ///< One bit per Feature.
};

std::span<const Processor> processors();

/// A feature of a target id: `gfx942`, `gfx942:xnack-` or `gfx942:xnack+`.
enum class Setting : uint8_t { unsupported, any, off, on };

struct Target {
  const Processor* processor = nullptr;
  uint8_t wave_size = 64;
  bool cu_mode = false;
  Setting xnack = Setting::unsupported;
  Setting sramecc = Setting::unsupported;

  [[nodiscard]] Chip chip() const { return processor->chip; }
  [[nodiscard]] bool has(Feature feature) const {
    return (processor->features >> static_cast<unsigned>(feature) & 1) != 0;
  }
  [[nodiscard]] bool supports(Opcode opcode) const;
  /// SGPRs in a lane mask.
  [[nodiscard]] unsigned mask_dwords() const { return wave_size / 32U; }
  /// Waves per SIMD that this many registers leave room for.
  [[nodiscard]] unsigned waves_for_registers(unsigned vgprs, unsigned agprs, unsigned sgprs) const;
  /// The most vector registers that leave room for `waves`; it counts AGPRs where the file is unified.
  [[nodiscard]] unsigned vector_registers_for_waves(unsigned waves) const;
  /// Waves per SIMD that the LDS leaves room for.
  [[nodiscard]] unsigned waves_for_lds(uint32_t lds_bytes, unsigned group_size) const;
  /// Waves per SIMD that one workgroup of this size needs.
  [[nodiscard]] unsigned waves_for_group(unsigned group_size) const;
  /// The target id, such as `gfx942:sramecc+:xnack-`.
  [[nodiscard]] std::string id() const;
};

/// Reads a target id and a list such as `+wavefrontsize64,-xnack`. Fails with the nearest name, or the conflict.
Target parse_target(std::string_view id, std::string_view attributes = {});

}  // namespace comber::isa
