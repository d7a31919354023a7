#include "isa/image.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "isa/opcodes.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

/// Opcodes are in the order of their names, so these have consecutive numbers.
constexpr auto first_opcode = static_cast<unsigned>(Opcode::image_atomic_add);

const std::vector<ImageOperation>& operations() {
  static const std::vector<ImageOperation> all = [] {
    std::vector<ImageOperation> found;
    for (uint16_t number = first_opcode; is_image(Opcode{number}); ++number) {
      std::string_view rest = name(Opcode{number}).substr(std::string_view("image_").size());
      found.push_back(take_image_operation(rest).value_or(ImageOperation{}));
      COMBER_ASSERT(rest.empty());
    }
    return found;
  }();
  return all;
}

unsigned one_if(bool condition) { return condition ? 1 : 0; }

AddressRuns ray_groups(ImageOperation operation, unsigned dwords) {
  if (operation.transforms_ray()) return {5, {2, 2, 3, 3, static_cast<uint8_t>(dwords - 10)}};
  const uint8_t node = operation.has(ImagePart::wide_node) ? 2 : 1;
  return {static_cast<uint8_t>(2 + ((dwords - node - 1) / 3)), {node, 1, 3, 3, 3}};
}

}  // namespace

ImageOperation image_operation(Opcode opcode) { return operations()[static_cast<unsigned>(opcode) - first_opcode]; }

Opcode image_opcode(ImageOperation operation) {
  const auto found = std::ranges::find(operations(), operation);
  return found == operations().end() ? Opcode::invalid
                                     : static_cast<Opcode>(first_opcode + (found - operations().begin()));
}

std::span<const Operand> image_addresses(const Instruction& instruction) {
  const std::span<const Operand> rest = instruction.uses().subspan(first_image_address);
  return rest.first(rest.size() - one_if(row(instruction.opcode).has(Effect::stores)));
}

unsigned image_address_dwords(const Target& target, ImageOperation operation, ImageControl control) {
  const bool a16 = control.has(ImageFlag::a16);
  if (operation.kind == ImageKind::size_query) return 1;
  if (operation.transforms_ray()) return 11 + one_if(operation.has(ImagePart::two_nodes));
  if (operation.kind == ImageKind::ray) return (a16 ? 8 : 11) + one_if(operation.has(ImagePart::wide_node));
  const bool is_gfx9 = target.processor->generation == 9;
  const bool short_gradients = operation.has(ImagePart::short_gradients) || (is_gfx9 && a16);
  const unsigned axes = operation.has(ImagePart::gradients) ? axis_count(control.dimension) : 0;
  const unsigned body =
      coordinate_count(control.dimension) + one_if(operation.has(ImagePart::level | ImagePart::clamp));
  return std::popcount(to_bits(operation.parts & (ImagePart::offset | ImagePart::bias | ImagePart::compare))) +
         (2 * (short_gradients ? divide_up(axes, 2) : axes)) + (a16 ? divide_up(body, 2) : body);
}

unsigned image_channels(const Target& target, ImageOperation operation, ImageControl control) {
  if (operation.kind == ImageKind::ray) return operation.transforms_ray() ? 10 : 4;
  const bool gives_four = operation.kind == ImageKind::gather ||
                          (operation.kind == ImageKind::fragment_load && target.processor->generation >= 11);
  return gives_four ? 4 : std::max(std::popcount(control.dmask), 1);
}

unsigned image_data_dwords(const Target& target, ImageOperation operation, ImageControl control) {
  const unsigned channels = image_channels(target, operation, control);
  const bool has_status = operation.has_data() ? control.has(ImageFlag::tfe) : control.has_status();
  return (control.has(ImageFlag::d16) ? divide_up(channels, 2) : channels) + one_if(has_status);
}

AddressRuns scattered_address(const Target& target, ImageOperation operation, unsigned dwords) {
  const unsigned generation = target.processor->generation;
  if (generation >= 11 && operation.kind == ImageKind::ray) return ray_groups(operation, dwords);
  const bool names_sampler = operation.has_sampler() || operation.kind == ImageKind::fragment_load;
  const unsigned fields = generation == 9 ? 1 : generation == 10 ? dwords : generation == 12 && names_sampler ? 4 : 5;
  AddressRuns runs{static_cast<uint8_t>(std::min(dwords, fields))};
  runs.dwords.fill(1);
  runs.dwords[runs.count - 1] = static_cast<uint8_t>(dwords - runs.count + 1);
  return runs;
}

TexturePath texture_path(const Target& target, Opcode opcode) {
  if (!is_image(opcode)) return TexturePath::plain;
  const ImageOperation operation = image_operation(opcode);
  if (operation.kind == ImageKind::ray) return TexturePath::ray;
  const bool is_sampled =
      operation.has_sampler() || (operation.kind == ImageKind::fragment_load && target.processor->generation >= 11);
  return is_sampled ? TexturePath::sampler : TexturePath::plain;
}

}  // namespace comber::isa
