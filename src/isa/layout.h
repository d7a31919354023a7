#pragma once

// Where each format keeps its fields on each chip. Not for other folders.

#include <array>
#include <cstdint>

#include "isa/chips.h"
#include "isa/encoding.h"

namespace comber::isa {

/// A field of an instruction. No field crosses bit 64; one of no width is absent.
struct Bits {
  uint8_t shift = 0;
  uint8_t width = 0;
  uint8_t dropped = 0;  ///< Low bits of the value that are not stored.

  [[nodiscard]] constexpr uint32_t mask() const { return (1U << width) - 1; }
  [[nodiscard]] constexpr bool holds(uint32_t value) const { return (value & ~(mask() << dropped)) == 0; }
};

/// An instruction's bits, with quick access to fields.
class Code {
 public:
  Code() = default;
  explicit Code(Word word) : halves_{static_cast<uint64_t>(word), static_cast<uint64_t>(word >> 64)} {}

  [[nodiscard]] uint32_t get(Bits bits) const {
    return (halves_[bits.shift / 64] >> (bits.shift % 64) & bits.mask()) << bits.dropped;
  }
  [[nodiscard]] bool test(unsigned bit) const { return (halves_[bit / 64] >> (bit % 64) & 1) != 0; }
  [[nodiscard]] uint32_t dword(unsigned index) const { return halves_[index / 2] >> (index % 2 * 32); }
  [[nodiscard]] Word word() const { return Word{halves_[1]} << 64 | halves_[0]; }
  /// Keeps the bits of `value` that the field has room for. The field must be clear.
  void put(Bits bits, uint32_t value) {
    halves_[bits.shift / 64] |= uint64_t{value >> bits.dropped & bits.mask()} << (bits.shift % 64);
  }
  void set(unsigned bit) { halves_[bit / 64] |= uint64_t{1} << (bit % 64); }
  void put_dword(unsigned index, uint32_t value) { halves_[index / 2] |= uint64_t{value} << (index % 2 * 32); }

 private:
  std::array<uint64_t, 2> halves_{};
};

/// Single bits are given by position, and zero means that the format has no such bit.
struct Layout {
  uint32_t prefix = 0;
  uint8_t dwords = 0;
  Bits number;
  Bits high_number;  ///< A bit of the opcode's number that lies apart; `dropped` says which.
  std::array<Bits, encoded_field_count> fields{};
  Bits offset;
  bool signed_offset = false;
  Bits data_format;
  std::array<uint8_t, 5> cache{};   ///< For each bit of Modifiers::cache.
  std::array<uint8_t, 11> flags{};  ///< For each bit of Flag.
  uint8_t agpr_data = 0;            ///< Set when the data, or an MFMA's result and accumulator, are AGPRs.
  uint8_t agpr_sources = 0;         ///< This bit and the next say so of an MFMA's first two sources.
  uint8_t has_address = 0;          ///< Set when a scratch instruction has vaddr.
  uint8_t no_scalar = 0;            ///< The value of a scalar address field that is `off`.
  uint8_t negations = 0;            ///< In a three-dword VOPD pair, the first of three neg bits.

  constexpr Bits& operator[](Field field) { return fields[static_cast<unsigned>(field)]; }
  constexpr Bits operator[](Field field) const { return fields[static_cast<unsigned>(field)]; }
};

/// Layouts that no Format names; they are numbered after the formats.
enum class Extra : uint8_t {
  scaled = static_cast<uint8_t>(Format::other) + 1,
  pair_x,
  pair_y,
  long_pair_x,
  long_pair_y
};
inline constexpr unsigned layout_count = static_cast<unsigned>(Extra::long_pair_y) + 1;

using Layouts = std::array<Layout, layout_count>;
extern const PerChip<const Layouts*> layouts;

template <typename Kind>
const Layout& layout_of(const Target& target, Kind kind) {
  return (*layouts[target.chip()])[static_cast<unsigned>(kind)];
}

inline const Layout& layout_of(const Entry& entry) {
  if (entry.format != Format::vop3p) return layout_of(entry.target, entry.is_wide ? Format::vop3 : entry.format);
  if (entry.encoding.number >= Encoding::scaled) return layout_of(entry.target, Extra::scaled);
  return layout_of(entry.target, Format::vop3p);
}

/// The dword that SDWA adds, placed after a short instruction.
namespace sdwa {
inline constexpr Bits src0{32, 8}, dst_select{40, 3}, unused{43, 2}, compare_dst{40, 7};
inline constexpr std::array<Bits, 2> source_selects{{{48, 3}, {56, 3}}};
inline constexpr std::array<uint8_t, 2> scalar_sources{55, 63};
inline constexpr uint8_t has_compare_dst = 47;
inline constexpr unsigned whole_dword = 6;  ///< The other selects are one less than their `Select`.
}  // namespace sdwa

/// The dword that DPP adds, by itself.
namespace dpp {
inline constexpr Bits src0{0, 8}, control{8, 9}, bank_mask{24, 4}, row_mask{28, 4}, lanes{8, 24};
inline constexpr uint8_t fetch_inactive = 18, bound_ctrl = 19;
inline constexpr unsigned row_shl = 0x100, row_shr = 0x110, row_ror = 0x120, wave_shl = 0x130, wave_rol = 0x134,
                          wave_shr = 0x138, wave_ror = 0x13c, row_mirror = 0x140, row_half_mirror = 0x141,
                          row_bcast15 = 0x142, row_bcast31 = 0x143, row_share = 0x150, row_xmask = 0x160;
bool is_valid_control(const Entry& entry, unsigned control);
}  // namespace dpp

/// gfx9's SMEM: the offset field holds a number, and soffset is used. With neither, the offset field names an SGPR.
/// `forced_literal` on soffset asks for both although the number is zero, as `s2 offset:0x0` does.
inline constexpr uint8_t smem_has_immediate = 17, smem_has_soffset = 14;
/// gfx10's saddr for a scratch instruction with no address register at all.
inline constexpr unsigned gfx10_no_scratch_address = 0x7f;

}  // namespace comber::isa
