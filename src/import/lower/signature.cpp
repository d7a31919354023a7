#include "import/lower/signature.h"

#include "ir/calls.h"
#include "isa/features.h"
#include "support/error.h"

namespace comber::import {

using ir::Type;
using ir::Value;

namespace {
constexpr unsigned scalar_limit = 1U << 16;
}

Signature::Signature(const TypeTable& types, const isa::Target& target, TypeId function, Convention how,
                     std::vector<const source::Attributes*> given)
    : convention(how), attributes(std::move(given)) {
  const unsigned all_sgprs = ir::argument_sgprs(convention, !target.has(isa::Feature::architected_scratch));
  room_ = {all_sgprs, ir::argument_vgprs(convention), ~0U};
  cut(types, types[function].element, results);
  for (const Type type : results) result_dwords += ir::dwords(type);
  // amdgpu_gfx returns in up to 136 VGPRs.
  returns_in_memory = result_dwords > (convention == Convention::graphics ? 136 : ir::result_registers);
  if (returns_in_memory) {
    results.clear();
    result_dwords = 0;
    add_piece(Type::b32, false);
  }
  std::vector<Type> cuts;
  for (unsigned i = 0; i < attributes.size(); ++i) {
    if (copies(i)) {
      const TypeInfo& copied = types[attributes[i]->by_value];
      if (copied.size > 4 * uint64_t{scalar_limit})
        fail("a byval argument is larger than the limit of {} bytes", 4 * scalar_limit);
      const uint64_t alignment = attributes[i]->alignment != 0 ? attributes[i]->alignment : copied.alignment;
      while (4 * uint64_t{~room_[stack]} % std::min<uint64_t>(alignment, scalar_limit) != 0) place(stack, Type::b32);
      for (uint64_t done = 0; done < copied.size; done += 4) pieces_.push_back({place(stack, Type::b32)});
      continue;
    }
    cuts.clear();
    cut(types, types.members(function)[i].type, cuts);
    for (const Type type : cuts) add_piece(type, attributes[i]->in_register);
  }
  if (types[function].packed) add_piece(Type::b64, false);
  while (!places_[stack].empty() && room_[vgprs] != 0) place(vgprs, Type::b32);
  scalar_dwords = all_sgprs - room_[sgprs];
}

void Signature::cut(const TypeTable& types, TypeId type, std::vector<Type>& to) const {
  if (types[type].parts > scalar_limit) fail("a value has more scalars than the limit of {}", scalar_limit);
  types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types[leaf.type];
    to.insert(to.end(), packs(info) ? divide_up(info.bits(), 32) : info.parts,
              info.width > 32 && info.width <= 64 ? Type::b64 : Type::b32);
  });
}

Signature::Area Signature::area_for(bool is_scalar) const {
  return is_scalar && room_[sgprs] != 0 ? sgprs : room_[vgprs] != 0 ? vgprs : stack;
}

Signature::Position Signature::place(Area area, Type type) {
  room_[area] -= ir::dwords(type);
  places_[area].push_back(type);
  return {area, static_cast<uint32_t>(places_[area].size() - 1)};
}

void Signature::add_piece(Type type, bool is_scalar) {
  const Area area = area_for(is_scalar);
  if (room_[area] >= ir::dwords(type)) return pieces_.push_back({place(area, type)});
  const Position low = place(area, Type::b32);
  pieces_.push_back({low, place(area_for(is_scalar), Type::b32)});
}

uint32_t Signature::index_of(Position position) const {
  uint32_t index = position.index;
  for (unsigned area = 0; area < position.area; ++area) index += places_[area].size();
  return index;
}

std::vector<Value> Signature::arrange(ir::Builder& builder, std::span<const Value> pieces) const {
  std::vector<Value> arguments(index_of({stack}) + places_[stack].size(), ir::no_value);
  const auto first_lane = [&](Value dword) {
    return builder.intrinsic(ir::Intrinsic::readfirstlane, Type::b32, {dword});
  };
  const auto half = [&](Value pair, unsigned index) { return builder.extract(Type::b32, pair, index); };
  const auto put = [&](Position position, Value value) {
    if (position.area == sgprs && !builder.constant_bits(value)) {
      value = builder.type(value) == Type::b32
                  ? first_lane(value)
                  : builder.concat(std::array{first_lane(half(value, 0)), first_lane(half(value, 1))});
    }
    arguments[index_of(position)] = value;
  };
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces_[i];
    put(piece.low, piece.high ? half(pieces[i], 0) : pieces[i]);
    if (piece.high) put(*piece.high, half(pieces[i], 1));
  }
  for (Value& argument : arguments) {
    if (argument == ir::no_value) argument = builder.undef(Type::b32);
  }
  return arguments;
}

std::vector<Value> Signature::receive(ir::Builder& builder) const {
  for (const Area area : {sgprs, vgprs, stack}) {
    for (const Type type : places_[area]) builder.function().parameters.push_back({type, area == sgprs});
  }
  std::vector<Value> pieces;
  pieces.reserve(pieces_.size());
  for (const Piece& piece : pieces_) {
    const Value low = builder.parameter(index_of(piece.low));
    pieces.push_back(piece.high ? builder.concat(std::array{low, builder.parameter(index_of(*piece.high))}) : low);
  }
  return pieces;
}

}  // namespace comber::import
