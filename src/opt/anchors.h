#pragma once

#include <array>
#include <optional>
#include <vector>

#include "isa/table.h"
#include "opt/linear_form.h"
#include "opt/peel.h"

namespace comber::opt {

/// A computed address that accesses reach by their immediate offsets, and the constant of its linear form.
struct Anchor {
  Value base = no_value;
  Value lane = no_value;
  int64_t constant = 0;
  /// The address that it was derived from, split into a constant and the rest.
  Peeled origin{no_value, 0};
  /// An access that uses it. In lanes that have run that access, the anchor is not poison and is a valid base.
  Value witness = no_value;
  bool is_exact = false;  ///< It rests on no flag, so it is right for every member of its group.
};

/// Accesses whose addresses differ by constants.
struct AccessGroup {
  LinearForm form;
  Space space;
  std::array<Value, 3> context;   ///< A buffer's descriptor, scalar offset and index.
  std::array<Anchor, 3> anchors;  ///< The latest first.
  BlockId block = no_block;       ///< Where `least` and `most` hold.
  int64_t least = 0;
  int64_t most = 0;
  bool all_run = false;  ///< A lane that runs one member in `block` runs all of them.
  BlockId last_block = 0;
};

/// An access that needs an anchor.
struct GroupMember {
  Value access;
  Value address;     ///< Under its mask, if it has one.
  bool is_masked;    ///< Lanes that are masked off run it, but their address may be anything.
  int64_t constant;  ///< Of its linear form, with Memory::offset.
  isa::OffsetRange range;
};

/// Finds and makes anchors. One access's address may be poison, or outside its object, in the lanes that do not run
/// that access. So an anchor serves another only with two proofs: that it is right, and that it is a valid base.
class Anchors : ir::Matcher {
 public:
  Anchors(ir::Builder& builder, const isa::Target& target);

  /// Makes what it needs at the builder's place, which is the member's.
  Anchor find(const GroupMember& member, AccessGroup& group);
  /// Parts a global address into a uniform base and an unsigned lane offset, if its sum allows.
  Anchor split(Value address, int64_t constant);

 private:
  [[nodiscard]] const ir::Memory& memory(Value access) const { return function_.memory[aux(access)]; }
  [[nodiscard]] bool has_run(Value witness) const { return witness != no_value && b_.is_available(witness); }
  const Peeled& own_origin(const GroupMember& member);
  bool is_right(Anchor& anchor, const GroupMember& member, const AccessGroup& group);
  [[nodiscard]] bool is_valid_base(const Anchor& anchor, const GroupMember& member, const AccessGroup& group) const;
  Value exact(const Peeled& origin, const AccessGroup& group);

  Anchor make(const GroupMember& member, const AccessGroup& group, const Anchor* distant);
  std::optional<Anchor> repeat_latest(const GroupMember& member, const AccessGroup& group);
  Value copy_here(Value value, unsigned& steps);
  Anchor start_at(Peeled origin, const GroupMember& member, const AccessGroup& group);
  Anchor further(Anchor from, const AccessGroup& group, isa::OffsetRange range, int64_t least, int64_t most);
  Anchor moved(Anchor anchor, int64_t constant);

  [[nodiscard]] bool fits_lane(uint64_t offset) const { return offset >> lane_bits_ == 0; }
  bool lanes_fit(Value value, uint64_t& largest, unsigned depth) const;
  Anchor gather(Value value);

  ir::Builder& b_;
  std::vector<uint32_t> uses_;
  unsigned lane_bits_;
  Peeled own_origin_{no_value, 0};  ///< Of the member at hand, once it is needed.
};

}  // namespace comber::opt
