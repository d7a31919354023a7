#include "import/types.h"

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace comber::import {
namespace {

constexpr uint64_t size_limit = uint64_t{1} << 48;

uint32_t saturate(uint64_t parts) { return static_cast<uint32_t>(std::min<uint64_t>(parts, 1U << 30)); }

void check_size(uint64_t size, uint64_t count) {
  if (count != 0 && size > size_limit / count) fail("a type is larger than the limit of 2^48 bytes");
}

}  // namespace

TypeTable::TypeTable() : table_(128, void_type) {
  types_.reserve(48);
  types_.emplace_back();
  for (const unsigned width : {1, 8, 16, 32, 64}) scalar(TypeKind::integer, width, divide_up(width, 8));
  scalar(TypeKind::ieee_float, 16, 2);
  scalar(TypeKind::bfloat, 16, 2);
  scalar(TypeKind::ieee_float, 32, 4);
  scalar(TypeKind::ieee_float, 64, 8);
  types_.resize(opaque_type + 1);
}

TypeId TypeTable::scalar(TypeKind kind, uint32_t width, uint64_t alignment, uint32_t space) {
  const TypeId id = intern({.kind = kind,
                            .scalar = kind,
                            .width = width,
                            .address_space = space,
                            .parts = limb_count(width),
                            .size = align_up<uint64_t>(divide_up(width, 8), alignment),
                            .alignment = alignment});
  types_[id].element = id;
  return id;
}

TypeId TypeTable::integer(uint64_t width) {
  if (width == 32) return i32_type;
  if (width == 0 || width > integer_width_limit) {
    fail("an integer of {} bits is outside the limit of {} bits", width, integer_width_limit);
  }
  const uint64_t alignment = std::min<uint64_t>(8, std::bit_ceil(divide_up(width, 8)));
  return scalar(TypeKind::integer, static_cast<uint32_t>(width), alignment);
}

TypeId TypeTable::byte(uint64_t width) {
  const TypeId like = integer(width);
  TypeInfo type = types_[like];
  type.name = 1;
  const TypeId id = intern(type);
  types_[id].element = id;
  return id;
}

TypeId TypeTable::pointer(uint32_t space) {
  switch (space) {
    case address_space::gds:
    case address_space::lds:
    case address_space::scratch:
    case address_space::constant32: return scalar(TypeKind::pointer, 32, 4, space);
    case address_space::buffer_pointer: return scalar(TypeKind::pointer, 160, 32, space);
    case address_space::buffer_resource: return scalar(TypeKind::pointer, 128, 16, space);
    case address_space::buffer_strided: return scalar(TypeKind::pointer, 192, 32, space);
    default: return scalar(TypeKind::pointer, 64, 8, space);
  }
}

TypeId TypeTable::named_barrier() { return scalar(TypeKind::integer, 128, 16, address_space::lds); }

bool TypeTable::holds_named_barriers(TypeId id) const {
  while (types_[id].kind == TypeKind::array || (types_[id].kind == TypeKind::structure && types_[id].count == 1))
    id = member(id, 0).type;
  return types_[id].kind == TypeKind::integer && types_[id].address_space == address_space::lds;
}

TypeId TypeTable::vector(TypeId element, uint64_t count) {
  if (count == 0 || count > vector_length_limit) {
    fail("a vector of {} elements is outside the limit of {}", count, vector_length_limit);
  }
  TypeInfo type = types_[element];
  if (type.width == 0 || type.kind == TypeKind::vector) fail("a vector's elements must be scalars");
  type.kind = TypeKind::vector;
  type.count = count;
  type.parts = saturate(type.parts * count);
  type.size = type.alignment = std::bit_ceil(type.stored_bytes());
  return intern(type);
}

TypeId TypeTable::array(TypeId element, uint64_t count) {
  const TypeInfo& inner = types_[element];
  check_size(inner.size, count);
  return intern({.kind = TypeKind::array,
                 .scalar = TypeKind::array,
                 .depth = static_cast<uint16_t>(inner.depth + 1),
                 .element = element,
                 .parts = saturate(uint64_t{inner.parts} * saturate(count)),
                 .count = count,
                 .size = inner.size * count,
                 .alignment = inner.alignment});
}

TypeId TypeTable::structure(std::span<const TypeId> members, bool packed, uint32_t name) {
  TypeInfo type{.kind = TypeKind::structure,
                .scalar = TypeKind::structure,
                .packed = packed,
                .name = name,
                .count = members.size()};
  std::vector<Member> list;
  list.reserve(members.size());
  for (const TypeId id : members) {
    const TypeInfo& inner = types_[id];
    const uint64_t alignment = packed ? 1 : inner.alignment;
    list.push_back({id, type.parts, align_up(type.size, alignment)});
    type.size = list.back().offset + inner.size;
    check_size(type.size, 1);
    type.alignment = std::max(type.alignment, alignment);
    type.parts = saturate(uint64_t{type.parts} + inner.parts);
    type.depth = std::max<uint16_t>(type.depth, inner.depth + 1);
  }
  type.size = align_up(type.size, type.alignment);
  return intern(type, list);
}

TypeId TypeTable::function(TypeId result, std::span<const TypeId> parameters, bool variadic) {
  std::vector<Member> list;
  list.reserve(parameters.size());
  for (const TypeId id : parameters) list.push_back({id});
  constexpr TypeKind kind = TypeKind::function;
  return intern({.kind = kind, .scalar = kind, .packed = variadic, .element = result, .count = list.size()}, list);
}

uint64_t TypeTable::preferred_alignment(TypeId id) const {
  constexpr uint64_t of_structures = 8;
  while (types_[id].kind == TypeKind::array) id = types_[id].element;
  return std::max(types_[id].alignment, types_[id].kind == TypeKind::structure ? of_structures : 1);
}

Member TypeTable::member(TypeId id, uint64_t index) const {
  const TypeInfo& type = types_[id];
  if (type.kind == TypeKind::structure) return members_[type.first_member + index];
  const TypeInfo& inner = types_[type.element];
  return {type.element, static_cast<uint32_t>(index * inner.parts), index * inner.size};
}

std::span<const Member> TypeTable::listed_members(TypeId id) const {
  return types_[id].kind >= TypeKind::structure ? members(id) : std::span<const Member>();
}

uint32_t& TypeTable::slot(const TypeInfo& type, std::span<const Member> members) {
  const bool has_element = type.kind >= TypeKind::vector;
  uint64_t hash = static_cast<uint64_t>(type.kind) + uint64_t{type.width} * 16 + (uint64_t{type.address_space} << 20);
  const auto mix = [&](uint64_t value) { hash = (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15; };
  mix(type.count + (uint64_t{type.name} << 32));
  mix(has_element ? type.element : 0);
  for (const Member& member : members) mix(member.type);
  const auto same_type = [](const Member& a, const Member& b) { return a.type == b.type; };
  for (size_t i = hash >> 32;; ++i) {
    TypeId& id = table_[i & (table_.size() - 1)];
    if (id == void_type) return id;
    const TypeInfo& other = types_[id];
    if (other.kind == type.kind && other.width == type.width && other.count == type.count &&
        other.address_space == type.address_space && other.packed == type.packed && other.name == type.name &&
        (!has_element || other.element == type.element) &&
        std::equal(members.begin(), members.end(), listed_members(id).begin(), same_type)) {
      return id;
    }
  }
}

TypeId TypeTable::intern(TypeInfo type, std::span<const Member> members) {
  TypeId& found = slot(type, members);
  if (found != void_type) return found;
  if (type.depth > type_depth_limit) fail("types nest more deeply than the limit of {}", type_depth_limit);
  const TypeId id = found = static_cast<TypeId>(types_.size());
  type.first_member = static_cast<uint32_t>(members_.size());
  members_.insert(members_.end(), members.begin(), members.end());
  types_.push_back(type);
  if (types_.size() * 2 > table_.size()) {
    table_.assign(table_.size() * 4, void_type);
    for (TypeId old = 0; old < types_.size(); ++old) {
      if (types_[old].kind != TypeKind::sizeless) slot(types_[old], listed_members(old)) = old;
    }
  }
  return id;
}

}  // namespace comber::import
