#include "sync/hazards.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/hazards/tracker.h"
#include "sync/guards.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using mir::BlockId;
using mir::Gap;
using mir::HazardTracker;
using mir::Inst;
using mir::Operand;

constexpr unsigned longest_nop = 16;

class HazardResolver {
 public:
  explicit HazardResolver(mir::Function& function)
      : function_(function), tracker_(function), entries_(function.blocks.size()) {}

  void run() {
    if (function_.info().kind == FunctionKind::callable) {
      tracker_.assume_foreign_code();
      entries_[0] = tracker_.events();
    }
    for (BlockId block = 0; block < entries_.size(); ++block) {
      walk(block, true);
      for (const BlockId succ : function_.blocks[block].succs) {
        if (HazardTracker::join(entries_[succ], tracker_.events()) && succ <= block) revisits_.push_back(succ);
      }
    }
    while (!revisits_.empty()) {
      const BlockId block = revisits_.back();
      revisits_.pop_back();
      tracker_.clear();
      walk(block, false);
      for (const BlockId succ : function_.blocks[block].succs) {
        if (HazardTracker::join(entries_[succ], tracker_.events())) revisits_.push_back(succ);
      }
    }
  }

 private:
  struct Insertion {
    uint32_t position;
    Gap gap;
  };

  /// A later walk follows only the events of the block's entry, and those that make a hazard together with them.
  void walk(BlockId block, bool first) {
    std::vector<Inst>& insts = function_.blocks[block].insts;
    tracker_.events() = entries_[block];
    insertions_.clear();
    for (uint32_t position = 0; position < insts.size() && (first || !tracker_.events().empty()); ++position) {
      const Inst& inst = insts[position];
      // The edge of a conditional branch does not pass the jump behind it, so that jump is no wait state.
      if (inst.opcode == Opcode::s_branch && function_.blocks[block].succs.size() > 1 &&
          function_.uses(inst)[0].kind == Operand::Kind::block)
        break;
      const mir::Trait traits = tracker_.traits_of(inst);
      const Gap gap = gap_before(inst, traits);
      if (!gap.is_empty()) {
        insertions_.push_back({position, gap});
        tracker_.pass(gap);
      }
      if (inst.opcode == Opcode::s_swappc_b64) {
        tracker_.assume_foreign_code();
      } else if (first || tracker_.awaits_second_event()) {
        tracker_.issue(inst, traits);
      } else {
        tracker_.pass(inst, traits);
      }
    }
    if (!insertions_.empty()) insert_gaps(insts);
  }

  [[nodiscard]] Gap gap_before(const Inst& inst, mir::Trait traits) const {
    if (leaves_function(inst)) return tracker_.gap_before_leaving();
    if (inst.form == isa::Form::dual_y) return {};
    const Gap gap = tracker_.gap_before(inst, traits);
    if (inst.form != isa::Form::dual_x) return gap;
    const Inst& partner = (&inst)[1];
    const Gap other = tracker_.gap_before(partner, tracker_.traits_of(partner));
    return {std::max(gap.wait_states, other.wait_states), std::max(gap.vector_nops, other.vector_nops),
            gap.vector_move || other.vector_move, gap.wait_for_valu || other.wait_for_valu};
  }

  void add(Opcode opcode, const Inst& next, std::initializer_list<Operand> results,
           std::initializer_list<Operand> sources) {
    output_.push_back(function_.make({.opcode = opcode, .location = next.location}, results, sources));
  }

  void fill(const Gap& gap, const Inst& next) {
    unsigned missing = gap.wait_states;
    if (missing != 0 && !output_.empty() && output_.back().opcode == Opcode::s_nop &&
        !output_.back().has(mir::InstFlag::verbatim)) {
      uint32_t& extra_states = function_.uses(output_.back())[0].id;
      const unsigned added = std::min(missing, longest_nop - std::min(extra_states + 1, longest_nop));
      extra_states += added;
      missing -= added;
    }
    for (; missing != 0; missing -= std::min(missing, longest_nop)) {
      add(Opcode::s_nop, next, {}, {Operand::constant(std::min(missing, longest_nop) - 1)});
    }
    for (unsigned i = 0; i < gap.vector_nops; ++i) add(Opcode::v_nop, next, {}, {});
    if (gap.wait_for_valu) {
      add(Opcode::s_waitcnt_depctr, next, {},
          {Operand::constant(isa::with_dependency_wait(isa::no_dependency_wait, isa::Dependency::va_vdst, 0))});
    }
    if (!gap.vector_move) return;
    const Operand moved = settled_register(next);
    add(Opcode::v_mov_b32, next, {moved}, {moved});
  }

  /// A VGPR that nothing is still writing, because `next` reads it. A move of any other could undo a load.
  [[nodiscard]] Operand settled_register(const Inst& next) const {
    if (leaves_function(next)) return Operand::reg(isa::reg::v0);
    const bool reads_result = isa::row(next.opcode).has(isa::Effect::tied_result);
    return Operand::reg((reads_result ? function_.defs(next) : function_.uses(next))[0].id);
  }

  void insert_gaps(std::vector<Inst>& insts) {
    output_.clear();
    output_.reserve(insts.size() + insertions_.size() + 2);
    auto copied = insts.begin();
    for (const Insertion& insertion : insertions_) {
      const auto next = insts.begin() + insertion.position;
      output_.insert(output_.end(), copied, next);
      fill(insertion.gap, *next);
      copied = next;
    }
    output_.insert(output_.end(), copied, insts.end());
    insts.swap(output_);
  }

  mir::Function& function_;
  HazardTracker tracker_;
  std::vector<std::vector<HazardTracker::Event>> entries_;
  std::vector<BlockId> revisits_;
  std::vector<Insertion> insertions_;
  std::vector<Inst> output_;
};

}  // namespace

void resolve_hazards(mir::Function& function) { HazardResolver(function).run(); }

}  // namespace comber::sync
