#include "import/lower/image.h"

#include <algorithm>
#include <bit>

#include "import/lower/registers.h"
#include "ir/objects.h"
#include "isa/image.h"
#include "isa/opcodes.h"
#include "support/bits.h"

namespace comber::import {

using ir::Op;
using ir::Value;

namespace {

ImageFlag when(bool condition, ImageFlag flag) { return condition ? flag : ImageFlag::none; }

/// The lowest bits of a mask, at most `count` of them.
uint8_t first_channels(unsigned mask, unsigned count) {
  while (static_cast<unsigned>(std::popcount(mask)) > count) mask &= ~std::bit_floor(mask);
  return static_cast<uint8_t>(mask);
}

/// The operation without a part whose value is zero, if the chip has that.
std::optional<ImageOperation> without(const isa::Target& target, ImageOperation operation, ImagePart part) {
  operation.parts &= ~part;
  if (part == ImagePart::level && operation.has_sampler()) operation.parts |= ImagePart::level_zero;
  return target.supports(isa::image_opcode(operation)) ? std::optional(operation) : std::nullopt;
}

/// Two 16-bit operands share a dword.
void append_address_words(Context& cx, const Node& call, unsigned first, unsigned count, Values& to) {
  for (const unsigned end = first + count; first < end; ++first) {
    const Part low = cx.parts(call, first)[0];
    if (low.width != 16 && low.width != 32) fail("'{}' needs an address of 16 or 32 bits", cx.callee_name(call));
    const bool has_partner = low.width == 16 && first + 1 < end;
    to.push_back(has_partner ? cx.packer.pack(std::array{low, cx.parts(call, ++first)[0]}) : cx.packer.bits(low));
  }
}

/// Packs the operands from `first` on into dwords, and gives the number of the next. It may simplify the operation.
unsigned image_address(Context& cx, const Node& call, unsigned first, ir::Memory& memory, Values& to) {
  ImageOperation& operation = memory.image;
  const ImageDimension dimension = memory.image_control.dimension;
  const auto is_short = [&](unsigned index) { return cx.operand_type(call, index).width == 16; };
  const auto drops = [&](ImagePart part, unsigned index) {
    const bool is_zero = cx.packer.constant_bits(cx.parts(call, index)[0]) == 0;
    const std::optional<ImageOperation> simpler = is_zero ? without(cx.target, operation, part) : std::nullopt;
    operation = simpler.value_or(operation);
    return simpler.has_value();
  };
  const unsigned axes = operation.has(ImagePart::gradients) ? axis_count(dimension) : 0;
  const unsigned extras =
      std::popcount(to_bits(operation.parts & (ImagePart::offset | ImagePart::bias | ImagePart::compare)));
  const unsigned body = first + extras + (2 * axes);
  const unsigned coordinates = operation.kind == ImageKind::size_query ? 1 : coordinate_count(dimension);
  const unsigned end = body + coordinates + (operation.has(ImagePart::level | ImagePart::clamp) ? 1 : 0);
  memory.image_control.flags |= when(is_short(body), ImageFlag::a16);
  if (axes != 0 && cx.target.processor->generation > 9 && is_short(body - 1))
    operation.parts |= ImagePart::short_gradients;
  if (axes != 0 && cx.target.processor->generation == 9 && is_short(body - 1) != is_short(body))
    fail("'{}' needs gradients as wide as its coordinates on {}", cx.callee_name(call), cx.target.processor->name);
  for (const ImagePart part : {ImagePart::offset, ImagePart::bias, ImagePart::compare}) {
    if (!operation.has(part)) continue;
    if (part == ImagePart::bias && is_short(first) != is_short(body))
      fail("'{}' needs a bias as wide as its coordinates", cx.callee_name(call));
    if (part == ImagePart::compare || !drops(part, first)) append_address_words(cx, call, first, 1, to);
    ++first;
  }
  append_address_words(cx, call, first, axes, to);
  append_address_words(cx, call, first + axes, axes, to);
  const bool drops_level = operation.has(ImagePart::level) && drops(ImagePart::level, end - 1);
  append_address_words(cx, call, body, end - body - (drops_level ? 1 : 0), to);
  return end;
}

Parts write_image(Context& cx, const Node& call, ir::Memory memory, Values& args) {
  ImageControl& control = memory.image_control;
  const TypeInfo& type = cx.operand_type(call, 0);
  control.flags &= ~(ImageFlag::tfe | ImageFlag::lwe);
  if (memory.image.kind == ImageKind::atomic) {
    if (type.is_aggregate() || (type.bits() != 32 && type.bits() != 64))
      fail("'{}' needs data of 32 or 64 bits", cx.callee_name(call));
    const Value data = cx.packer.pack(cx.parts(call, 0));
    args.push_back(memory.image.compares_and_swaps() ? cx.b.concat(data, cx.packer.pack(cx.parts(call, 1))) : data);
    control.dmask = static_cast<uint8_t>(low_mask(ir::dwords(cx.b.type(args.back()))));
    return unpack(cx, call.type, cx.b.memory(Op::image_write, cx.b.type(data), args, memory));
  }
  if (type.width != 16 && type.width != 32) fail("'{}' stores values of 16 or 32 bits", cx.callee_name(call));
  control.flags |= when(type.width == 16, ImageFlag::d16);
  BitCursor cursor(cx.parts(call, 0));
  args.push_back(cx.packer.take_dwords(cursor, isa::image_data_dwords(cx.target, memory.image, control)));
  cx.b.memory(Op::image_write, ir::Type::none, args, memory);
  return {};
}

Parts intersect_ray(Context& cx, const Node& call, ir::Memory memory) {
  const unsigned descriptor = call.operand_count - 2;
  const bool is_short = !memory.image.transforms_ray() && cx.operand_type(call, 3).width == 16;
  if (cx.operand_type(call, 0).width == 64) memory.image.parts |= ImagePart::wide_node;
  memory.image_control.flags = when(is_short, ImageFlag::a16);
  cx.require(isa::image_opcode(memory.image), call);
  Values args{cx.packer.pack(cx.parts(call, descriptor))};
  for (unsigned index = 0; index < (is_short ? 3 : descriptor); ++index) {
    const Value whole = intrinsic_argument(cx, cx.operand(call, index));
    for (unsigned i = 0; i < ir::dwords(cx.b.type(whole)); ++i) args.push_back(cx.b.extract(ir::Type::b32, whole, i));
  }
  if (is_short) {
    // From gfx11 on, each component of the direction lies beside its inverse.
    const Parts halves = cx.packer.join(cx.parts(call, 3), cx.parts(call, 4));
    if (halves.size() != 6) fail("'{}' needs directions of three components", cx.callee_name(call));
    const bool interleaves = cx.target.processor->generation >= 11;
    for (size_t i = 0; i < 3; ++i)
      args.push_back(
          cx.packer.pack(std::array{halves[interleaves ? i : 2 * i], halves[interleaves ? i + 3 : (2 * i) + 1]}));
  }
  if (args.size() != 1 + isa::image_address_dwords(cx.target, memory.image, memory.image_control))
    fail("'{}' needs a node of 32 or 64 bits, and directions of three halves or floats", cx.callee_name(call));
  return unpack(cx, call.type, cx.b.memory(Op::image_read, packed_type(cx, call.type), args, memory));
}

}  // namespace

Parts read_image(Context& cx, const Node& call, ir::Memory memory, std::span<const Value> args) {
  ImageControl& control = memory.image_control;
  const TypeInfo& type = cx.types[call.type];
  // Without a result, a sample only brings texels into the cache.
  if (type.parts == 0) {
    control.dmask = 1;
    control.flags &= ~(ImageFlag::tfe | ImageFlag::lwe);
    cx.b.memory(Op::image_write, ir::Type::none, args, memory);
    return {};
  }
  std::vector<TypeId> members;
  cx.types.for_each_leaf({call.type}, [&](const Member& leaf) { members.push_back(leaf.type); });
  const TypeInfo& data = cx.types[members[0]];
  if ((data.width != 16 && data.width != 32) || members.size() > 2 ||
      cx.types[members.back()].bits() % data.width != 0 || (members.size() == 2 && cx.types[members[1]].bits() != 32))
    fail("'{}' gives values of 16 or 32 bits, and perhaps an i32 of status", cx.callee_name(call));
  if (control.dmask == 0 && !control.has_status()) return cx.filled(call.type, false);
  control.flags |= when(data.width == 16, ImageFlag::d16);
  control.dmask = std::max<uint8_t>(first_channels(control.dmask, data.lanes()), 1);
  const unsigned channels = std::min(isa::image_channels(cx.target, memory.image, control), data.lanes());
  const unsigned dwords = isa::image_data_dwords(cx.target, memory.image, control);
  const Value value = cx.b.memory(Op::image_read, ir::dwords_type(dwords), args, memory);
  const std::span<Part> result = cx.packer.copy(cx.filled(call.type, false));
  Packer::split(value, 0, data.width, channels, result);
  if (members.size() == 2)
    result.back() =
        control.has_status() ? Part{value, static_cast<uint16_t>(32 * (dwords - 1)), 32} : cx.packer.constant(32, 0);
  return result;
}

Parts image_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call) {
  // The operands: data, dmask, address, descriptor, sampler, unorm, status bits and cache policy, where it has them.
  const ImageOperation operation = callee.image;
  const bool is_query = operation.kind == ImageKind::lod_query || operation.kind == ImageKind::size_query;
  ir::Memory memory =
      accessor.describe(call, is_query ? Space::constant : Space::buffer, cx.operand(call, call.operand_count - 2));
  memory.image = operation;
  memory.access.bytes = 16;
  memory.access.object = ir::object::unknown;
  if (operation.kind != ImageKind::store) memory.access.flags |= AccessFlag::load;
  if (operation.has_data()) memory.access.flags = (memory.access.flags | AccessFlag::store) & ~AccessFlag::invariant;
  if (operation.kind == ImageKind::ray) return intersect_ray(cx, call, memory);
  if (operation.kind == ImageKind::fragment_load && (callee.detail != 0) != (cx.target.processor->generation == 10))
    fail("{} does not have '{}'", cx.target.processor->name, cx.callee_name(call));

  ImageControl& control = memory.image_control;
  control.dimension = callee.dimension;
  unsigned next = operation.compares_and_swaps() ? 2 : operation.has_data() ? 1 : 0;
  if (operation.kind != ImageKind::atomic) control.dmask = cx.immediate(call, next++) & 15;
  Values args(memory.descriptor_args());
  next = image_address(cx, call, next, memory, args);
  cx.require(isa::image_opcode(memory.image), call);
  for (unsigned index = 0; index < memory.descriptor_args(); ++index, ++next) {
    if (cx.operand_type(call, next).bits() != (index == 0 ? 256 : 128))
      fail("'{}' needs a descriptor of 8 dwords, and a sampler of 4", cx.callee_name(call));
    args[index] = cx.packer.pack(cx.parts(call, next));
  }
  if (operation.has_sampler()) control.flags |= when(cx.immediate(call, next++) != 0, ImageFlag::unnormalised);
  const uint64_t status = cx.immediate(call, next);
  if (status > 3) fail("'{}' has the status bits {:#x}; only 1 and 2 have a meaning", cx.callee_name(call), status);
  // From gfx12 on, only the sampler's instructions have lwe.
  const bool may_warn = operation.has_sampler() || cx.target.processor->generation < 12;
  control.flags |= when((status & 1) != 0, ImageFlag::tfe) | when((status & 2) != 0 && may_warn, ImageFlag::lwe);
  apply_policy(memory, cx.immediate(call, next + 1));
  return operation.has_data() ? write_image(cx, call, memory, args) : read_image(cx, call, memory, args);
}

}  // namespace comber::import
