#pragma once

#include <optional>
#include <span>

#include "isa/table.h"
#include "program/image_operation.h"

// The instructions of Format::image. Their slots are
//   result <- descriptor, sampler or none, address..., data
// A store has no result, and only stores and atomics have data. The address is one run of VGPRs or several, so an
// instruction may have more sources than its row. A ray that can be transformed has two more results: the origin and
// the direction of its address.
namespace comber::isa {

inline constexpr unsigned image_descriptor = 0, image_sampler = 1, first_image_address = 2;
inline constexpr unsigned most_image_addresses = 12;

inline bool is_image(Opcode opcode) { return row(opcode).format == Format::image; }

ImageOperation image_operation(Opcode opcode);
/// `invalid` if no chip has it.
Opcode image_opcode(ImageOperation operation);

/// The control is kept in Modifiers::immediate.
inline ImageControl image_control(const Modifiers& modifiers) {
  const auto bits = static_cast<uint32_t>(modifiers.immediate);
  return {static_cast<uint8_t>(bits & 15), static_cast<ImageDimension>(bits >> 4 & 7),
          static_cast<ImageFlag>(bits >> 8)};
}
inline int32_t as_immediate(ImageControl control) {
  return control.dmask | static_cast<int32_t>(control.dimension) << 4 | to_bits(control.flags) << 8;
}

std::span<const Operand> image_addresses(const Instruction& instruction);

/// gfx9 has no `dim`, and learns from the descriptor how many registers to read. There this gives the fewest.
unsigned image_address_dwords(const Target& target, ImageOperation operation, ImageControl control);
/// The values that are loaded or stored.
unsigned image_channels(const Target& target, ImageOperation operation, ImageControl control);
/// With the status.
unsigned image_data_dwords(const Target& target, ImageOperation operation, ImageControl control);

/// The widths of the runs that an address may be scattered over.
struct AddressRuns {
  uint8_t count = 0;
  std::array<uint8_t, most_image_addresses> dwords{};

  [[nodiscard]] std::span<const uint8_t> widths() const { return {dwords.data(), count}; }
};
/// One run on a chip without non-sequential addresses. From gfx12 on, an address has no other form.
AddressRuns scattered_address(const Target& target, ImageOperation operation, unsigned dwords);

/// The parts of the texture unit. Each returns its results in order, but may overtake the others.
enum class TexturePath : uint8_t { plain, sampler, ray };
/// `plain` for what is no image instruction.
TexturePath texture_path(const Target& target, Opcode opcode);

}  // namespace comber::isa
