#include "sched/block_ends.h"

#include <algorithm>

#include "mir/reaching_runs.h"

namespace comber::sched {
namespace {

using mir::BlockId;
using mir::no_block;
using mir::Value;

constexpr uint32_t end_of_list = BlockEnds::end_of_list;

/// Follows one value at a time from its uses up to its definition.
class Tracer {
 public:
  Tracer(const mir::Function& function, BlockEnds& ends)
      : function_(function),
        ends_(ends),
        run_starts_(mir::find_reaching_runs(function)),
        blocks_(function.blocks.size()),
        values_(function.banks.size()) {}

  void run(const std::array<Pressure, 3>& sizes) {
    find_loops();
    find_distant_uses();
    for (value_ = 0; value_ < values_.size(); ++value_) {
      if (values_[value_].last_use == end_of_list) continue;
      size_ = sizes[static_cast<unsigned>(function_.banks[value_])];
      trace();
    }
    for (size_t block = 1; block < ends_.pressures.size(); ++block)
      ends_.pressures[block] += ends_.pressures[block - 1];
  }

 private:
  struct BlockState {
    BlockId loop = no_block;   ///< The header of the innermost one.
    BlockId outer = no_block;  ///< On a header: the next loop out.
    BlockId latch = no_block;
    Value live_in = ~Value{0};  ///< The last value found to be.
    Value live_out = ~Value{0};
  };
  struct ValueState {
    BlockId def_block = no_block;
    uint32_t last_use = end_of_list;
  };
  struct Use {
    BlockId block;
    bool at_end;
    uint32_t previous;
  };

  void find_loops() {
    BlockId open = no_block;
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      while (open != no_block && blocks_[open].latch < id) open = blocks_[open].outer;
      const Edges& preds = function_.blocks[id].preds;
      const auto last = std::max_element(preds.begin(), preds.end());
      if (last != preds.end() && *last >= id) {
        blocks_[id] = {.outer = open, .latch = *last};
        open = id;
      }
      blocks_[id].loop = open;
    }
  }

  void find_distant_uses() {
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      const mir::Block& block = function_.blocks[id];
      for (const mir::Inst& inst : block.insts) {
        const bool is_phi = inst.pseudo == mir::Pseudo::phi || inst.pseudo == mir::Pseudo::lane_phi;
        const auto sources = function_.uses(inst);
        for (size_t slot = 0; slot < sources.size(); ++slot) {
          const mir::Operand& source = sources[slot];
          if (!source.is_value() || (!is_phi && values_[source.id].def_block == id)) continue;
          for (ValueState& value : std::span(values_).subspan(source.id, source.count)) {
            if (!is_phi && value.last_use != end_of_list && uses_[value.last_use].block == id &&
                !uses_[value.last_use].at_end)
              continue;
            uses_.push_back({is_phi ? block.preds[slot] : id, is_phi, value.last_use});
            value.last_use = static_cast<uint32_t>(uses_.size() - 1);
          }
        }
        for (const mir::Operand& result : function_.defs(inst)) {
          for (unsigned i = 0; result.is_value() && i < result.count; ++i) values_[result.id + i].def_block = id;
        }
      }
    }
  }

  /// The header of the outermost loop around `block` that the value is defined before, and so is live throughout.
  BlockId crossed_loop(BlockId block) {
    if (last_crossed_ <= block && block <= blocks_[last_crossed_].latch) return last_crossed_;
    BlockId header = blocks_[block].loop;
    if (header == no_block || header <= def_block_) return no_block;
    while (blocks_[header].outer != no_block && blocks_[header].outer > def_block_) header = blocks_[header].outer;
    return last_crossed_ = header;
  }

  void add_pressure(BlockId first, BlockId last) {
    ends_.pressures[first] += size_;
    ends_.pressures[last + 1] -= size_;
  }

  void reach(BlockId block, bool at_end) {
    if (block < unbroken_) return;
    const BlockId header = crossed_loop(block);
    if (header != no_block) {
      block = header;
    } else if (at_end && blocks_[block].live_out != value_) {
      blocks_[block].live_out = value_;
      stretches_.emplace_back(block, block);
    }
    if (block == def_block_ || blocks_[block].live_in == value_) return;
    blocks_[block].live_in = value_;
    if (header != no_block) stretches_.emplace_back(header, blocks_[header].latch);
    if (run_starts_[block] <= def_block_) {
      unbroken_ = block;
      return;
    }
    for (const BlockId pred : function_.blocks[block].preds) {
      if (pred < block) work_.push_back(pred);
    }
  }

  void list_if_live_out(BlockId block) {
    if (block >= unbroken_ && blocks_[block].live_out != value_ && crossed_loop(block) == no_block) return;
    ends_.listed.push_back({value_, ends_.first_listed[block]});
    ends_.first_listed[block] = static_cast<uint32_t>(ends_.listed.size() - 1);
  }

  void trace() {
    unbroken_ = def_block_ = values_[value_].def_block;
    last_crossed_ = no_block;
    if (def_block_ == no_block) return;
    stretches_.clear();
    for (uint32_t use = values_[value_].last_use; use != end_of_list; use = uses_[use].previous) {
      reach(uses_[use].block, uses_[use].at_end);
      while (!work_.empty()) {
        const BlockId block = work_.back();
        work_.pop_back();
        reach(block, true);
      }
    }
    if (unbroken_ > def_block_) add_pressure(def_block_, unbroken_ - 1);
    for (const auto& [first, last] : stretches_) {
      if (first >= unbroken_) add_pressure(first, last);
    }
    list_if_live_out(def_block_);
    for (uint32_t use = values_[value_].last_use; use != end_of_list; use = uses_[use].previous) {
      if (!uses_[use].at_end) list_if_live_out(uses_[use].block);
    }
  }

  const mir::Function& function_;
  BlockEnds& ends_;
  const std::vector<BlockId> run_starts_;
  WorkVector<BlockState> blocks_;
  WorkVector<ValueState> values_;
  WorkVector<Use> uses_;
  WorkVector<BlockId> work_;
  WorkVector<std::pair<BlockId, BlockId>> stretches_;  ///< First and last blocks at whose ends the value is live.
  Value value_ = 0;
  Pressure size_;
  BlockId def_block_ = 0;
  BlockId unbroken_ = 0;  ///< The value is live from its defining block up to the start of this block.
  BlockId last_crossed_ = no_block;
};

}  // namespace

BlockEnds::BlockEnds(const mir::Function& function, const std::array<Pressure, 3>& sizes)
    : pressures(function.blocks.size() + 1), first_listed(function.blocks.size(), end_of_list) {
  if (function.blocks.size() > 1) Tracer(function, *this).run(sizes);
}

}  // namespace comber::sched
