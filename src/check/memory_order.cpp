// Memory instructions that some chips let overtake each other, unless a wait lies between.
#include "check/analyses.h"
#include "isa/chips.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Opcode;
using isa::Unit;
namespace chips = isa::chips;

enum class Weakness : uint8_t { none, lds_across_branch, system_stores, cache_operations };
constexpr isa::PerChip<Weakness> weaknesses{{chips::gfx9 | chips::rdna2 | chips::gfx11, Weakness::none},
                                            {chips::rdna1, Weakness::lds_across_branch},
                                            {chips::rdna4, Weakness::system_stores},
                                            {chips::gfx1250, Weakness::cache_operations}};

constexpr unsigned device_scope = 2;
constexpr unsigned system_scope = 3;
unsigned scope_of(const Step& step) {
  return (step.instruction.modifiers.cache & isa::cache::scope_mask) >> isa::cache::scope_shift;
}

/// For each kind of instruction, one that may be unfinished.
enum Kind : uint8_t { store, invalidation, lds, vmem, lds_then_branch, vmem_then_branch, kind_count };
struct State {
  std::array<uint32_t, kind_count> unfinished{nowhere, nowhere, nowhere, nowhere, nowhere, nowhere};
};

class OrderAnalysis {
 public:
  OrderAnalysis(const Listing& listing, Weakness weakness, std::vector<Note>& notes)
      : listing_(listing), weakness_(weakness), notes_(notes) {}

  void sweep(const Block& block, State& state, bool report) {
    report_ = report;
    for (index_ = block.first; index_ < block.end; ++index_) {
      const Step& step = listing_.steps[index_];
      if (is_call(step)) state = {};
      weakness_ == Weakness::lds_across_branch ? follow_lds(step, state) : follow_scopes(step, state);
    }
  }

  static bool join(State& into, const State& from) {
    bool changed = false;
    for (unsigned kind = 0; kind < kind_count; ++kind) {
      if (into.unfinished[kind] != nowhere || from.unfinished[kind] == nowhere) continue;
      into.unfinished[kind] = from.unfinished[kind];
      changed = true;
    }
    return changed;
  }

 private:
  void require_finished(uint32_t& producer, const char* cause, const char* fix) {
    if (producer != nowhere && report_) notes_.push_back({Problem::missing_wait, producer, index_, cause, fix});
    producer = nowhere;
  }

  void follow_lds(const Step& step, State& state) {
    auto& unfinished = state.unfinished;
    const Unit unit = step.row().unit;
    if (counts_awaited(listing_.target, step)[Counter::vs] == 0) state = {};
    if (step.row().has(Effect::jumps)) {
      unfinished[lds_then_branch] = unfinished[lds];
      unfinished[vmem_then_branch] = unfinished[vmem];
    }
    if (unit != Unit::lds && unit != Unit::vmem && unit != Unit::flat) return;
    // The sources do not agree on which side a flat access or a transfer is.
    const bool is_either = unit == Unit::flat || step.row().has(Effect::to_lds);
    if (!is_either) {
      require_finished(unfinished[unit == Unit::lds ? vmem_then_branch : lds_then_branch],
                       "LDS and vector memory lose their order across a branch (LdsBranchVmemWARHazard)",
                       "s_waitcnt_vscnt null, 0");
    }
    state = {};
    if (!is_either) unfinished[unit == Unit::lds ? lds : vmem] = index_;
  }

  /// Loads are not followed: nothing tells one of constant memory, which need not be awaited, from another.
  void follow_scopes(const Step& step, State& state) {
    auto& unfinished = state.unfinished;
    const isa::Row& row = step.row();
    const isa::WaitCounts counts = counts_awaited(listing_.target, step);
    if (counts[Counter::vs] == 0) unfinished[store] = nowhere;
    if (counts[Counter::vm] == 0) unfinished[invalidation] = nowhere;
    if ((row.unit != Unit::vmem && row.unit != Unit::flat) || row.format == isa::Format::scratch) return;
    const bool is_store = row.has(Effect::stores) && !row.has(Effect::atomic | Effect::asynchronous);
    if (weakness_ == Weakness::system_stores && is_store && scope_of(step) == system_scope) {
      require_finished(unfinished[store], "a store of system scope may overtake an earlier one", "s_wait_storecnt 0");
    } else if (weakness_ == Weakness::cache_operations) {
      const Opcode opcode = step.instruction.opcode;
      if (opcode == Opcode::global_wb && scope_of(step) >= device_scope)
        require_finished(unfinished[store], "the write-back may overtake a store", "s_wait_storecnt 0");
      if (row.has(Effect::loads))
        require_finished(unfinished[invalidation], "the load may overtake the invalidation", "s_wait_loadcnt 0");
      if (opcode == Opcode::global_inv && scope_of(step) >= device_scope) unfinished[invalidation] = index_;
    }
    if (is_store) unfinished[store] = index_;
  }

  const Listing& listing_;
  const Weakness weakness_;
  std::vector<Note>& notes_;
  uint32_t index_ = 0;
  bool report_ = false;
};

}  // namespace

void check_memory_order(const Listing& listing, const Options& options, std::vector<Note>& notes) {
  const Weakness weakness = weaknesses[listing.target.chip()];
  // llc 22 lacks gfx1250's rule, and exempts atomic stores from RDNA 4's, which look like any other.
  if (weakness == Weakness::none || (options.as_llc22 && weakness != Weakness::lds_across_branch)) return;
  OrderAnalysis analysis(listing, weakness, notes);
  follow_paths<State>(listing, analysis);
}

}  // namespace comber::check
