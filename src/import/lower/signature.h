#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "import/source.h"
#include "ir/builder.h"
#include "isa/target.h"

namespace comber::import {

/// How a function's arguments and result become those of an IR call, which ir/calls.h orders by their places.
///
/// Each argument is cut into pieces, b32 or b64, as LLVM cuts it into registers. Before them comes the address for a
/// result that is too wide for registers, and after them that of the variable arguments. The local convention differs
/// in two ways: it packs vectors of bytes, and passes a `byval` argument's address.
class Signature {
 public:
  Signature() = default;
  /// `attributes` has an entry for each parameter.
  Signature(const TypeTable& types, const isa::Target& target, TypeId function, Convention convention,
            std::vector<const source::Attributes*> attributes);

  /// Whether a vector's elements share dwords.
  [[nodiscard]] bool packs(const TypeInfo& type) const {
    return type.count > 1 && (type.width == 16 || (type.width == 8 && convention == Convention::local));
  }
  /// Whether the bytes that a parameter points to are the argument.
  [[nodiscard]] bool copies(unsigned parameter) const {
    return convention != Convention::local && attributes[parameter]->by_value != void_type;
  }

  /// The arguments for these pieces.
  [[nodiscard]] std::vector<ir::Value> arrange(ir::Builder& builder, std::span<const ir::Value> pieces) const;
  /// Gives the function its parameters, and returns the pieces.
  [[nodiscard]] std::vector<ir::Value> receive(ir::Builder& builder) const;

  [[nodiscard]] bool has_same_places(const Signature& other) const {
    return places_ == other.places_ && results == other.results && returns_in_memory == other.returns_in_memory;
  }

  Convention convention = Convention::local;
  std::vector<const source::Attributes*> attributes;
  std::vector<ir::Type> results;  ///< The pieces of a result in registers.
  unsigned result_dwords = 0;
  unsigned scalar_dwords = 0;
  bool returns_in_memory = false;

 private:
  enum Area : uint8_t { sgprs, vgprs, stack };
  struct Position {
    Area area = vgprs;
    uint32_t index = 0;
  };
  struct Piece {
    Position low;
    std::optional<Position> high;  ///< Of a b64 whose halves lie in two areas.
  };

  void cut(const TypeTable& types, TypeId type, std::vector<ir::Type>& to) const;
  [[nodiscard]] Area area_for(bool is_scalar) const;
  Position place(Area area, ir::Type type);
  void add_piece(ir::Type type, bool is_scalar);
  [[nodiscard]] uint32_t index_of(Position position) const;

  std::vector<Piece> pieces_;
  std::array<std::vector<ir::Type>, 3> places_;  ///< By Area, padding included.
  std::array<unsigned, 3> room_{};               ///< The dwords left in each.
};

}  // namespace comber::import
