#pragma once

// The encoder without exceptions, for the parser and for `can_encode`. Not for other folders.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/layout.h"

namespace comber::isa {

/// Why an instruction has no encoding.
struct Problem {
  static constexpr uint8_t whole = 0xff;

  const char* reason = nullptr;  ///< A predicate of the operand, if there is one.
  uint8_t slot = whole;
  bool in_second = false;  ///< Of a VOPD pair.

  explicit operator bool() const { return reason != nullptr; }
};

/// Encodes one instruction or one pair, and keeps the first problem that it meets.
class Encoder {
 public:
  explicit Encoder(const Target& target) : target_(target) {}

  Problem add(const Instruction& instruction);
  Problem add_pair(const Instruction& x, const Instruction& y);
  void append_to(std::vector<uint32_t>& code) const;
  /// Without the literal.
  [[nodiscard]] unsigned dwords() const { return dwords_; }

 private:
  void refuse(const char* reason, unsigned slot = Problem::whole);
  bool check_counts(const Entry& entry, const Instruction& instruction);
  void add_operands(const Entry& entry, const Layout& layout, const Instruction& instruction, unsigned slots);
  void add_operand(const Entry& entry, const Layout& layout, const Instruction& instruction, unsigned slot);
  unsigned register_code(const Entry& entry, const Instruction& instruction, unsigned slot);
  unsigned constant_code(const Entry& entry, const Operand& operand, unsigned slot);
  void place(const Entry& entry, const Layout& layout, unsigned slot, unsigned value);
  void use_constant_bus(unsigned source);
  void add_vector_parts(const Entry& entry, const Layout& layout, const Instruction& instruction);
  void add_modifier_bits(const Entry& entry, const Instruction& instruction);
  void add_sdwa(const Entry& entry, const Instruction& instruction);
  void add_dpp(const Entry& entry, const Instruction& instruction);
  void add_banks(const Entry& entry, const Layout& layout, const Instruction& instruction);
  void add_memory_parts(const Entry& entry, const Layout& layout, const Instruction& instruction);
  void add_scalar_offset(const Entry& entry, const Layout& layout, const Instruction& instruction);
  void add_flat_address(const Entry& entry, const Layout& layout, const Instruction& instruction);
  void add_half(const Instruction& instruction, Extra place);
  void check_pair_banks(const Instruction& x, const Instruction& y, bool is_long);

  const Target& target_;
  Code code_;
  Problem problem_;
  uint64_t literal_ = 0;
  uint8_t dwords_ = 0;
  uint8_t literal_dwords_ = 0;
  uint8_t bus_count_ = 0;
  bool in_second_ = false;
  std::array<uint16_t, 8> bus_{};  ///< The distinct scalar values that are read.
};

/// The problem as a message that names the instruction and the operand.
std::string describe(const Target& target, const Instruction& instruction, Problem problem);

}  // namespace comber::isa
