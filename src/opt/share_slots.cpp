#include "opt/share_slots.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "opt/rewriter.h"

namespace comber::opt {
namespace {

/// One bit for each candidate.
using SlotSet = uint64_t;
constexpr size_t max_candidates = 64;
constexpr size_t max_batches = 32;

/// The slots whose lifetimes start somewhere, largest first.
std::vector<uint32_t> slots_with_lifetimes(const ir::Function& function) {
  std::vector<uint32_t> slots;
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = function[value];
      if (inst.op == Op::lifetime_start && function.slots[inst.aux].size != 0) slots.push_back(inst.aux);
    }
  }
  std::ranges::sort(slots, {}, [&](uint32_t slot) { return std::pair(~function.slots[slot].size, slot); });
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  return slots;
}

class SlotSharing {
 public:
  SlotSharing(ir::Function& function, std::span<const uint32_t> candidates)
      : f_(function), candidates_(candidates), bits_(function.slots.size()) {}

  void run() {
    find_markers();
    find_clashes(find_alive());
    const std::vector<uint32_t> leaders = choose_leaders();
    if (std::ranges::any_of(candidates_, [&](uint32_t slot) { return leaders[slot] != slot; })) merge(leaders);
  }

 private:
  struct Marker {
    BlockId block;
    uint32_t slot;
    bool starts;
  };

  void find_markers() {
    for (size_t i = 0; i < candidates_.size(); ++i) bits_[candidates_[i]] = SlotSet{1} << i;
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        const ir::Inst& inst = f_[value];
        if (!is_lifetime_marker(inst.op) || bits_[inst.aux] == 0) continue;
        markers_.push_back({block, inst.aux, inst.op == Op::lifetime_start});
      }
    }
  }

  [[nodiscard]] SlotSet after(const Marker& marker, SlotSet alive) const {
    return marker.starts ? alive | bits_[marker.slot] : alive & ~bits_[marker.slot];
  }

  /// What may be alive at the top of each block.
  [[nodiscard]] std::vector<SlotSet> find_alive() const {
    std::vector<SlotSet> alive(f_.blocks.size());
    for (bool again = true; std::exchange(again, false);) {
      auto marker = markers_.begin();
      for (BlockId block = 0; block < f_.blocks.size(); ++block) {
        SlotSet now = alive[block];
        for (; marker != markers_.end() && marker->block == block; ++marker) now = after(*marker, now);
        for (const BlockId succ : f_.blocks[block].succs) {
          again |= succ <= block && (now & ~alive[succ]) != 0;
          alive[succ] |= now;
        }
      }
    }
    return alive;
  }

  void find_clashes(std::vector<SlotSet> alive) {
    for (const Marker& marker : markers_) {
      SlotSet& now = alive[marker.block];
      if (marker.starts) alive_at_start_[std::countr_zero(bits_[marker.slot])] |= now;
      now = after(marker, now);
    }
  }

  /// For each slot, the one whose bytes it takes.
  [[nodiscard]] std::vector<uint32_t> choose_leaders() const {
    struct Group {
      uint32_t leader;
      SlotSet members = 0;
      SlotSet alive_at_start = 0;
    };
    std::vector<Group> groups;
    std::vector<uint32_t> leaders(f_.slots.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    for (size_t i = 0; i < candidates_.size(); ++i) {
      const uint32_t slot = candidates_[i];
      auto group = std::ranges::find_if(groups, [&](const Group& other) {
        return (other.members & alive_at_start_[i]) == 0 && (other.alive_at_start & bits_[slot]) == 0;
      });
      if (group == groups.end()) group = groups.insert(group, {slot});
      group->members |= bits_[slot];
      group->alive_at_start |= alive_at_start_[i];
      leaders[slot] = group->leader;
    }
    return leaders;
  }

  void merge(std::span<const uint32_t> leaders) {
    std::vector<std::pair<uint32_t, uint32_t>> objects;  // What each has become.
    for (const uint32_t slot : candidates_) {
      if (leaders[slot] == slot) continue;
      ir::StackSlot& leader = f_.slots[leaders[slot]];
      const ir::StackSlot member = std::exchange(f_.slots[slot], {});
      leader.alignment = std::max(leader.alignment, member.alignment);
      if (leader.object == 0) leader.object = member.object;
      if (member.object != 0) objects.emplace_back(member.object, leader.object);
    }
    for (ir::Inst& inst : f_.insts) {
      if (inst.op == Op::frame_address) inst.aux = leaders[inst.aux];
    }
    // Accesses that were apart may now touch the same bytes, and any pointer to the stack may be one of theirs.
    std::ranges::sort(objects);
    for (ir::Memory& memory : f_.memory) {
      MemoryAccess& access = memory.access;
      if (access.space != Space::scratch && (access.space != Space::flat || access.has(AccessFlag::not_scratch)))
        continue;
      const auto found = std::ranges::lower_bound(objects, std::pair(access.object, 0U));
      if (found != objects.end() && found->first == access.object) access.object = found->second;
      access.alias_scopes = access.noalias_scopes = 0;
      access.flags &= ~AccessFlag::invariant;
    }
  }

  ir::Function& f_;
  std::vector<Marker> markers_;                           ///< In the order of blocks and instructions.
  std::span<const uint32_t> candidates_;                  ///< Largest first.
  std::vector<SlotSet> bits_;                             ///< By slot; zero unless it is a candidate.
  std::array<SlotSet, max_candidates> alive_at_start_{};  ///< By candidate.
};

}  // namespace

void share_slots(ir::Function& function) {
  const std::vector<uint32_t> slots = slots_with_lifetimes(function);
  for (size_t first = 0; first + 1 < slots.size() && first < max_batches * max_candidates; first += max_candidates)
    SlotSharing(function, std::span(slots).subspan(first, std::min(max_candidates, slots.size() - first))).run();
}

}  // namespace comber::opt
