#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mir/function.h"

namespace comber::regalloc {

/// A place in layout order. An instruction reads at an even point and writes at the next one. Each block has a pair
/// of points before its instructions, where phis write, and a pair after them, where its successors' phis read.
using Point = uint32_t;

inline constexpr uint32_t no_loop = ~uint32_t{0};

struct Loop {
  mir::BlockId header = 0;
  mir::BlockId last = 0;
  uint32_t parent = no_loop;
  uint32_t depth = 1;
  uint32_t height = 1;  ///< One for an innermost loop.

  [[nodiscard]] bool contains(mir::BlockId block) const { return block >= header && block <= last; }
};

/// The points and loops of a function, on either graph. Adding an instruction invalidates the points.
class Layout {
 public:
  explicit Layout(const mir::Function& function);

  [[nodiscard]] Point start(mir::BlockId block) const { return starts_[block]; }
  [[nodiscard]] Point end(mir::BlockId block) const { return starts_[block + 1]; }
  [[nodiscard]] Point read_point(mir::BlockId block, size_t index) const {
    return starts_[block] + 2 * static_cast<Point>(index + 1);
  }
  [[nodiscard]] Point point_count() const { return starts_.back(); }

  [[nodiscard]] const std::vector<Loop>& loops() const { return loops_; }
  [[nodiscard]] uint32_t loop_of(mir::BlockId block) const { return loop_of_[block]; }
  [[nodiscard]] bool is_header(mir::BlockId block) const {
    return loop_of_[block] != no_loop && loops_[loop_of_[block]].header == block;
  }
  [[nodiscard]] uint32_t depth(mir::BlockId block) const {
    return loop_of_[block] == no_loop ? 0 : loops_[loop_of_[block]].depth;
  }
  /// A guess at how often the block runs.
  [[nodiscard]] uint32_t weight(mir::BlockId block) const { return 1U << 3 * (depth(block) < 5 ? depth(block) : 5); }

  /// Whether every block from `first` on, and before `block`, reaches `block` by forward edges.
  [[nodiscard]] bool all_reach(mir::BlockId first, mir::BlockId block) const { return run_starts_[block] <= first; }

  /// Which source of the phis in `block`'s successor number `edge` comes from `block`.
  [[nodiscard]] uint32_t phi_slot(mir::BlockId block, size_t edge) const { return slots_[first_edge_[block] + edge]; }

 private:
  void find_loops(const mir::Function& function);
  void find_phi_slots(const mir::Function& function);

  std::vector<mir::BlockId> run_starts_;
  WorkVector<Point> starts_;
  std::vector<Loop> loops_;
  WorkVector<uint32_t> loop_of_;
  WorkVector<uint32_t> first_edge_;
  WorkVector<uint32_t> slots_;
};

/// The phis and lane phis that open a block.
std::span<const mir::Inst> phis_of(const mir::Block& block);

/// The index of the first of the branches that close a block, or its size if it falls through.
uint32_t first_branch(const mir::Block& block);

/// Whether the block only jumps from a divergent branch, and not out of a loop. The wave runs both sides of such a
/// branch, so copies cost no more before it, where they save a change of exec.
bool is_bare_side_of_divergent_branch(const mir::Function& function, mir::BlockId block);

}  // namespace comber::regalloc
