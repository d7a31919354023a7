#pragma once

#include <vector>

#include "import/lower/alias_scopes.h"
#include "import/lower/place.h"

namespace comber::import {

/// The most that one store writes, and the step of a copy or a fill.
inline constexpr unsigned chunk_bytes = 16;

/// Describes memory accesses, and makes their instructions. It must meet the source's instructions in order.
class Accessor {
 public:
  explicit Accessor(Context& cx) : cx_(cx) { scopes_.find(cx.plan, cx.global, cx.order, cx.info.alias_domains); }

  /// `llvm.experimental.noalias.scope.decl`.
  void declare_scope(const Node& call) { scopes_.declare(call); }
  /// What an instruction, its metadata and its pointer's object say of an access.
  ir::Memory describe(const Node& inst, Space space, Ref pointer);
  Place place_of(const Node& inst, Ref pointer, unsigned lane = 0);
  /// With the alignment that the call states for the argument.
  Place argument_place(const Node& call, unsigned index, unsigned lane = 0);

  /// Completes the description from what is known of the address, and makes one instruction.
  ir::Value access(ir::Op op, ir::Type type, const Place& place, unsigned bytes, std::span<const ir::Value> data = {});
  // These make as many as it takes.
  Parts load(TypeId type, const Place& place);
  void store(TypeId type, Parts value, const Place& place);
  void load_bytes(const Place& place, unsigned bytes, std::vector<Part>& to);
  void store_bytes(const Place& place, unsigned bytes, Parts from);
  /// Loads all the bytes before it stores any.
  void copy_bytes(const Place& to, const Place& from, unsigned bytes);

 private:
  Context& cx_;
  AliasScopes scopes_;
  std::vector<Part> pieces_;  ///< Scratch space.
};

}  // namespace comber::import
