#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/bits.h"

namespace comber::import {

/// An index into a TypeTable. Types of equal structure and name have equal ids.
using TypeId = uint32_t;
inline constexpr TypeId void_type = 0;
inline constexpr TypeId bool_type = 1;
inline constexpr TypeId i8_type = 2;
inline constexpr TypeId i16_type = 3;
inline constexpr TypeId i32_type = 4;
inline constexpr TypeId i64_type = 5;
inline constexpr TypeId half_type = 6;
inline constexpr TypeId bfloat_type = 7;
inline constexpr TypeId float_type = 8;
inline constexpr TypeId double_type = 9;
inline constexpr TypeId metadata_type = 10;
/// Stands for tokens, opaque structs and whatever else has no size.
inline constexpr TypeId opaque_type = 11;

/// LLVM's numbers for AMDGPU's address spaces.
namespace address_space {
inline constexpr uint32_t flat = 0;
inline constexpr uint32_t global = 1;
inline constexpr uint32_t gds = 2;
inline constexpr uint32_t lds = 3;
inline constexpr uint32_t constant = 4;
inline constexpr uint32_t scratch = 5;
inline constexpr uint32_t constant32 = 6;
inline constexpr uint32_t buffer_pointer = 7;
inline constexpr uint32_t buffer_resource = 8;
inline constexpr uint32_t buffer_strided = 9;
}  // namespace address_space

inline constexpr unsigned type_depth_limit = 256;
inline constexpr unsigned integer_width_limit = 16384;
inline constexpr uint64_t vector_length_limit = 65536;

/// Integers and pointers wider than 64 bits are held as limbs of 32.
constexpr unsigned limb_count(unsigned width) { return width <= 64 ? 1 : divide_up(width, 32); }

enum class TypeKind : uint8_t { sizeless, integer, ieee_float, bfloat, pointer, vector, array, structure, function };

struct TypeInfo {
  TypeKind kind = TypeKind::sizeless;
  TypeKind scalar = TypeKind::sizeless;  ///< A vector's element's kind; otherwise `kind`.
  bool packed = false;                   ///< Of a function: it takes variable arguments.
  uint16_t depth = 0;
  uint32_t width = 0;          ///< In bits, of a scalar or a vector's element.
  uint32_t address_space = 0;  ///< Of a pointer or a vector of them.
  TypeId element = void_type;  ///< Of a vector or an array; a function's result; a scalar names itself.
  uint32_t first_member = 0;
  uint32_t name = 0;   ///< Tells a named struct from others with the same members, and a byte from an integer.
  uint32_t parts = 0;  ///< Scalars and limbs in a value; it saturates.
  uint64_t count = 1;  ///< Of elements, members or parameters.
  uint64_t size = 0;   ///< In bytes, with the padding to its alignment.
  uint64_t alignment = 1;

  [[nodiscard]] bool is_aggregate() const { return kind == TypeKind::array || kind == TypeKind::structure; }
  [[nodiscard]] bool is_float() const { return scalar == TypeKind::ieee_float || scalar == TypeKind::bfloat; }
  [[nodiscard]] bool is_byte() const { return scalar == TypeKind::integer && name != 0; }
  /// Of a scalar or a vector.
  [[nodiscard]] unsigned lanes() const { return static_cast<unsigned>(count); }
  [[nodiscard]] unsigned bits() const { return width * lanes(); }
  [[nodiscard]] unsigned stored_bytes() const { return divide_up(bits(), 8); }
};

/// A member of a struct, an element of an array, or a function's parameter.
struct Member {
  TypeId type = void_type;
  uint32_t first_part = 0;
  uint64_t offset = 0;
};

/// LLVM types, laid out as AMDGPU's data layout says. Making one fails past the limits of size and nesting.
class TypeTable {
 public:
  TypeTable();

  TypeId integer(uint64_t width);
  /// LLVM 23's `bN`: an integer that may hold a pointer, and has no arithmetic.
  TypeId byte(uint64_t width);
  TypeId pointer(uint32_t space);
  /// Laid out as an i128, and told from it by its address space.
  TypeId named_barrier();
  /// Whether a type is that one, or arrays and one-member structures of it.
  [[nodiscard]] bool holds_named_barriers(TypeId id) const;
  TypeId vector(TypeId element, uint64_t count);
  TypeId array(TypeId element, uint64_t count);
  TypeId structure(std::span<const TypeId> members, bool packed, uint32_t name = 0);
  TypeId function(TypeId result, std::span<const TypeId> parameters, bool variadic);

  /// Making a type invalidates the reference.
  const TypeInfo& operator[](TypeId id) const { return types_[id]; }
  /// Of a struct or a function.
  [[nodiscard]] std::span<const Member> members(TypeId id) const {
    return {members_.data() + types_[id].first_member, types_[id].count};
  }
  /// What LLVM gives a variable or a slot that states no alignment, and may then rely on.
  [[nodiscard]] uint64_t preferred_alignment(TypeId id) const;
  /// Of a struct or an array.
  [[nodiscard]] Member member(TypeId id, uint64_t index) const;

  /// Calls `visit(Member)` for each scalar or vector in a value of the type, in order.
  template <typename Visit>
  void for_each_leaf(Member whole, const Visit& visit) const {
    if (!types_[whole.type].is_aggregate()) return visit(whole);
    if (types_[whole.type].parts == 0) return;
    for (uint64_t i = 0; i < types_[whole.type].count; ++i) {
      const Member inner = member(whole.type, i);
      for_each_leaf({inner.type, whole.first_part + inner.first_part, whole.offset + inner.offset}, visit);
    }
  }

 private:
  TypeId scalar(TypeKind kind, uint32_t width, uint64_t alignment, uint32_t space = 0);
  TypeId intern(TypeInfo type, std::span<const Member> members = {});
  [[nodiscard]] uint32_t& slot(const TypeInfo& type, std::span<const Member> members);
  [[nodiscard]] std::span<const Member> listed_members(TypeId id) const;

  std::vector<TypeInfo> types_;
  std::vector<Member> members_;
  std::vector<TypeId> table_;  ///< Open addressing; `void_type` marks a free slot.
};

}  // namespace comber::import
