#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace comber::isa {

enum class Chip : uint8_t;            // isa/chips.h
enum class Feature : uint8_t;         // isa/features.h
enum class InstructionSet : uint8_t;  // isa/opcodes.h
enum class Opcode : uint16_t;         // isa/opcodes.h

class ChipSet {
 public:
  constexpr ChipSet() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): tables name single chips and sets alike.
  constexpr ChipSet(Chip chip) : bits_(uint64_t{1} << static_cast<unsigned>(chip)) {}
  static constexpr ChipSet first(unsigned count) { return of_bits((uint64_t{1} << count) - 1); }

  [[nodiscard]] constexpr bool has(Chip chip) const { return meets(chip); }
  [[nodiscard]] constexpr bool meets(ChipSet other) const { return (bits_ & other.bits_) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  constexpr ChipSet operator|(ChipSet other) const { return of_bits(bits_ | other.bits_); }
  constexpr ChipSet operator-(ChipSet other) const { return of_bits(bits_ & ~other.bits_); }
  bool operator==(const ChipSet&) const = default;

 private:
  static constexpr ChipSet of_bits(uint64_t bits) {
    ChipSet set;
    set.bits_ = bits;
    return set;
  }

  uint64_t bits_ = 0;
};
constexpr ChipSet operator|(Chip chip, ChipSet others) { return others | chip; }
constexpr ChipSet operator|(Chip chip, Chip other) { return ChipSet(chip) | other; }

/// What a name given to -mcpu stands for. isa/chips.cpp has one for each chip.
struct ChipRecord {
  std::string_view name;
  Chip chip;
  Chip family;  ///< The chip that stands for its design in tests and documents.
  InstructionSet instruction_set;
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
  ChipSet members;  ///< The chips that run a generic target's code; empty for a real chip.

  [[nodiscard]] bool is_generic() const { return !members.empty(); }
};

struct Processor : ChipRecord {
  uint64_t features;  ///< One bit per Feature.
};

/// In the order of `Chip`.
std::span<const Processor> processors();
/// With commas between them.
std::string names_of(ChipSet set);

/// A feature of a target id: `gfx942`, `gfx942:xnack-` or `gfx942:xnack+`.
enum class Setting : uint8_t { unsupported, any, off, on };

struct Target {
  const Processor* processor = nullptr;
  uint8_t wave_size = 64;
  bool cu_mode = false;
  Setting xnack = Setting::unsupported;
  Setting sramecc = Setting::unsupported;
  bool tg_split = false;

  [[nodiscard]] Chip chip() const { return processor->chip; }
  [[nodiscard]] bool has(Feature feature) const {
    return (processor->features >> static_cast<unsigned>(feature) & 1) != 0;
  }
  [[nodiscard]] bool supports(Opcode opcode) const;
  /// Whether hardware may issue a memory instruction again after a page fault.
  [[nodiscard]] bool may_replay() const;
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
