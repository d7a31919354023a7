#include "regalloc/rewriter.h"

#include <algorithm>

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;

class FreeOnEdge final : public FreeRegisters {
 public:
  FreeOnEdge(const RegisterFile& file, const std::bitset<first_slot>& needed) : file_(file), needed_(needed) {}

  [[nodiscard]] bool is_free(Location reg) const override { return !needed_[reg] && file_.usable({reg, 1}) == 1; }

 private:
  const RegisterFile& file_;
  const std::bitset<first_slot>& needed_;
};

}  // namespace

Rewriter::Rewriter(mir::Function& function, const LiveRanges& live, const RegisterFile& file, SpillMemory& memory)
    : function_(function),
      live_(live),
      file_(file),
      memory_(memory),
      writer_(function, file, memory),
      hoisted_(function.blocks.size()) {}

bool Rewriter::copy_before(BlockId block, size_t index, std::span<const Move> moves, const FreeRegisters& free) {
  if (!writer_.write(moves, free, function_.blocks[block].insts[index].location, code_)) return false;
  edits_.insert(block, index, code_);
  return true;
}

bool Rewriter::resolve_edges(EdgeSource& source) {
  for (BlockId from = 0; from < function_.blocks.size(); ++from) {
    for (uint32_t edge = 0; edge < function_.blocks[from].succs.size(); ++edge) {
      if (!resolve_edge(source, from, edge)) return false;
    }
  }
  return true;
}

bool Rewriter::resolve_edge(EdgeSource& source, BlockId from, uint32_t edge) {
  const mir::Block& block = function_.blocks[from];
  const BlockId to = block.succs[edge];
  const mir::Block& target = function_.blocks[to];
  if (target.preds.size() == 1 && phis_of(target).empty()) return true;
  moves_.clear();
  source.add_moves(from, edge, moves_);
  if (std::none_of(moves_.begin(), moves_.end(), [](const Move& move) { return move.changes(); })) return true;

  const bool critical = block.succs.size() > 1 && target.preds.size() > 1;
  if (critical && write_before_branch(source, from, edge)) return true;
  if (is_bare_side_of_divergent_branch(function_, from)) {
    const BlockId head = block.preds[0];
    if (write_before_branch(source, head, function_.blocks[head].succs[0] == from ? 0 : 1)) return true;
  }
  needed_.reset();
  note_live_registers(source, from, edge);
  if (!write_edge_moves(from)) return false;
  if (critical) {
    split_.push_back({from, edge, live_.layout().phi_slot(from, edge), code_});
  } else if (block.succs.size() == 1) {
    edits_.insert(from, first_branch(block), code_, Edits::Turn::last);
  } else {
    edits_.insert(to, phis_of(target).size(), code_, Edits::Turn::first);
  }
  return true;
}

/// Puts `moves_`, which belong on `edge`, before the block's branch, unless they change what another edge reads.
bool Rewriter::write_before_branch(EdgeSource& source, BlockId block, uint32_t edge) {
  if (hoisted_[block]) return false;
  needed_.reset();
  for (uint32_t other = 0; other < function_.blocks[block].succs.size(); ++other) {
    if (other != edge) note_live_registers(source, block, other);
  }
  for (const Move& move : moves_) {
    if (!move.changes()) continue;
    if (move.to >= first_slot || needed_[move.to]) return false;
  }
  note_live_registers(source, block, edge);
  if (!write_edge_moves(block)) return false;
  hoisted_[block] = true;
  edits_.insert(block, first_branch(function_.blocks[block]), code_, Edits::Turn::last);
  return true;
}

/// Adds to `needed_` the registers whose contents the edge passes on.
void Rewriter::note_live_registers(EdgeSource& source, BlockId from, uint32_t edge) {
  unmoved_.clear();
  source.add_unmoved_registers(from, edge, unmoved_);
  for (const Location reg : unmoved_) needed_[reg] = true;
  other_moves_.clear();
  source.add_moves(from, edge, other_moves_);
  for (const Move& move : other_moves_) {
    if (move.from.is_reg() && move.from.id < first_slot) needed_[move.from.id] = true;
  }
}

bool Rewriter::write_edge_moves(BlockId from) {
  const std::vector<Inst>& insts = function_.blocks[from].insts;
  return writer_.write(moves_, FreeOnEdge(file_, needed_), insts.empty() ? 0 : insts.back().location, code_);
}

void Rewriter::insert_code() {
  memory_.commit(edits_);
  edits_.apply(function_);
  split_edges(function_, file_.side, split_);
}

}  // namespace comber::regalloc
