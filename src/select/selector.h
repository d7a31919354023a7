#pragma once

#include <memory>

#include "select/value_map.h"

namespace comber::assembler {
class Fragments;
}

namespace comber::select {

/// What the patterns work with. It is built in layers, each with one job and its own state, and each using only those
/// before it: Matcher, Emitter, Copier, Legaliser, ValueMap. The fields here are notes that one family of patterns
/// leaves for itself.
class Selector : public ValueMap {
 public:
  using ValueMap::ValueMap;

  /// Per value, the LDS access that it forms one instruction with, or for a two-byte load the pack16 that it fills
  /// half of. Empty if there is neither.
  std::vector<Value> partners;
  /// Per memory description of an image operation, a bit for each dword of its result that is read. Empty until needed.
  std::vector<uint16_t> image_dwords_read;
  /// Per stack slot, its place in the frame.
  std::vector<uint32_t> slot_offsets;
  /// Where in the frame each lane keeps the top of its stack, if that can move.
  std::optional<uint32_t> stack_top_offset;
  /// Of the instruction at hand, in its block.
  uint32_t position = 0;
  /// A shader has turned whole quads on, and not yet off.
  bool helpers_on = false;
  /// The lanes that a shader keeps once its results are in place.
  Value lanes_to_return = ir::no_value;
  /// The lanes that were on before the latest section around parameter loads.
  Operand section_lanes;
  /// The kernarg segment's address, if the kernel has it.
  Operand kernarg_pointer;
  /// The macros and constants that inline assembly has defined so far; null before the first statement.
  std::shared_ptr<assembler::Fragments> fragments;
};

}  // namespace comber::select
