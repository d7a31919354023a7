#include "sched/schedule.h"

#include <algorithm>
#include <numeric>

#include "mir/budget.h"
#include "sched/exports.h"
#include "sched/graph_builder.h"
#include "sched/group_order.h"
#include "sched/interleave.h"
#include "sched/list_scheduler.h"
#include "sched/pressure_order.h"
#include "sched/renumber.h"
#include "sched/repeated_m0.h"

namespace comber::sched {
namespace {

using mir::BlockId;

/// SGPRs left for the masks that linearisation adds, and for alignment.
constexpr int32_t scalar_reserve = 12;
/// How many registers may be spent on hiding stalls in a function that needs AGPRs, which only some values can use.
constexpr int32_t agpr_allowance = 32;
/// A block that needs this many times the budget has no room to move anything early; its spill code sets its pace.
constexpr int32_t hopeless_excess = 4;
/// With this many waves, others issue while one waits for an ALU result. Only the graphics chips hold so many.
constexpr unsigned waves_to_hide_arithmetic = 12;
/// About how many instructions, with their operands, fit the host's L2 cache. Longer regions are renumbered.
constexpr size_t fits_in_cache = 8192;

/// A wave is traded for latency only above this occupancy, and only if that cuts a wave's time to this share.
constexpr unsigned least_waves_kept = 2;
constexpr double most_time_with_fewer_waves = 0.8;

/// VGPRs left for alignment, and for the lanes that SGPRs spill to.
int32_t vector_reserve(int32_t registers) { return 2 + registers / 32; }

/// A vector register too many costs more than an SGPR, which spills to a lane.
int32_t excess(Pressure peak, Pressure limit) {
  return 4 * std::max(peak.vector - limit.vector, 0) + std::max(peak.scalar - limit.scalar, 0);
}

class Scheduler {
 public:
  Scheduler(mir::Function& function, const PassOptions& options)
      : function_(function),
        direction_(options.sched_direction),
        budget_(mir::budget_of(function, options)),
        live_(function),
        timing_(function.target),
        builder_(function, timing_),
        list_(timing_),
        hopeless_(function.blocks.size()) {}

  /// Returns whether a long region was shuffled.
  bool run() {
    const Pressure limit = reduce_pressure();
    waves_hide_arithmetic_ = direction_ == SchedDirection::automatic &&
                             mir::waves_with(function_, budget_, limit.vector) >= waves_to_hide_arithmetic;
    Estimate whole;
    std::vector<std::pair<BlockId, Estimate>> starved;
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      if (hopeless_[block]) continue;
      const Estimate estimate = hide_latency(block, limit);
      whole.issue += estimate.issue;
      whole.time += estimate.time;
      if (estimate.is_starved) starved.emplace_back(block, estimate);
    }
    if (!starved.empty()) trade_wave(starved, whole, limit);
    return shuffled_;
  }

 private:
  /// Issue slots, weighted by loop depth.
  struct Estimate {
    double issue = 0;
    double time = 0;          ///< With stalls.
    bool is_starved = false;  ///< It waits for memory several times in a row, for want of registers.

    /// The time that a SIMD spends on each wave.
    [[nodiscard]] double shared_by(unsigned waves) const { return std::max(issue, time / waves); }
  };

  /// Gives the starved blocks the registers of one wave fewer, and keeps the result if each wave is then much faster
  /// and all of them together are no slower. A launch seldom fills the chip, so the first counts too.
  void trade_wave(std::span<const std::pair<BlockId, Estimate>> starved, const Estimate& before, Pressure limit) {
    const unsigned waves = mir::waves_with(function_, budget_, limit.vector);
    const auto most = static_cast<int32_t>(mir::vectors_for_waves(function_, budget_, waves));
    const Pressure wider{limit_for({most + 1, 0}).vector, limit.scalar};
    if (waves <= std::max(budget_.min_waves, least_waves_kept) || wider.vector <= limit.vector) return;
    Estimate after = before;
    std::vector<decltype(mir::Block::insts)> kept;
    for (const auto& [block, old] : starved) {
      kept.push_back(function_.blocks[block].insts);
      after.time += hide_latency(block, wider).time - old.time;
    }
    const unsigned fewer = mir::waves_with(function_, budget_, wider.vector);
    if (after.time <= most_time_with_fewer_waves * before.time && after.shared_by(fewer) <= before.shared_by(waves))
      return;
    for (size_t i = 0; i < starved.size(); ++i) function_.blocks[starved[i].first].insts = std::move(kept[i]);
  }

  /// The most registers that cost no more occupancy than `needed` does.
  [[nodiscard]] Pressure limit_for(Pressure needed) const {
    const auto addressable = static_cast<int32_t>(budget_.vgprs);
    const int32_t scalars = std::min<int32_t>(needed.scalar + scalar_reserve, static_cast<int32_t>(budget_.sgprs));
    const unsigned possible = mir::waves_with(function_, budget_, std::max(needed.vector, 1), scalars);
    const unsigned waves = function_.info().prefers_ilp ? budget_.min_waves : std::max(possible, budget_.min_waves);
    auto vectors = static_cast<int32_t>(mir::vectors_for_waves(function_, budget_, waves));
    vectors = std::min(vectors, needed.vector <= addressable ? addressable : needed.vector + agpr_allowance);
    return {vectors - vector_reserve(vectors),
            static_cast<int32_t>(mir::sgprs_for_waves(function_, budget_, waves)) - scalar_reserve};
  }

  /// Returns the limit for the whole function.
  Pressure reduce_pressure() {
    std::vector<Pressure> peaks(function_.blocks.size());
    Pressure limit = limit_for({});
    std::vector<BlockId> crowded;
    for (BlockId block = 0; block < peaks.size(); ++block) {
      live_.start(block);
      peaks[block] = live_.pass(function_.blocks[block].insts);
      if (!peaks[block].fits(limit)) crowded.push_back(block);
    }
    std::stable_sort(crowded.begin(), crowded.end(),
                     [&](BlockId a, BlockId b) { return peaks[a].vector > peaks[b].vector; });
    Pressure needed;
    for (const BlockId block : crowded) {
      if (peaks[block].fits(limit)) continue;
      const Pressure reduced = reduce_block(block, limit);
      hopeless_[block] = direction_ == SchedDirection::automatic &&
                         reduced.vector > hopeless_excess * static_cast<int32_t>(budget_.vectors);
      needed.raise_to(reduced);
      limit = limit_for(needed);
    }
    return limit;
  }

  std::span<const mir::Inst> insts_of(const mir::Block& block, std::span<const SchedUnit> region) const {
    return std::span(block.insts)
        .subspan(region.front().first, region.back().first + region.back().count - region.front().first);
  }

  /// Returns the block's highest pressure.
  Pressure reduce_block(BlockId id, Pressure limit) {
    mir::Block& block = function_.blocks[id];
    find_units(function_, block, units_);
    live_.start(id);
    Pressure highest;
    for_each_region_backwards(units_, [&](std::span<const SchedUnit> region) {
      const bool may_change = region.size() > 2 && !has_groups(block, region);
      const Graph* graph = may_change ? &builder_.build(block, region, &live_) : nullptr;
      Pressure reduced = live_.pressure();
      Pressure peak = live_.pass(insts_of(block, region));
      if (may_change && !peak.fits(limit)) {
        const auto order = pressure_order_.run(*graph, reduced);
        if (excess(reduced, limit) < excess(peak, limit)) {
          reorder(block, region, order, scratch_);
          peak = reduced;
          shuffled_ = shuffled_ || region.size() > fits_in_cache;
        }
      }
      highest.raise_to(peak);
    });
    return highest;
  }

  [[nodiscard]] bool only_computes(const mir::Block& block, std::span<const SchedUnit> region) const {
    return std::ranges::all_of(insts_of(block, region), [](const mir::Inst& inst) {
      if (inst.pseudo != mir::Pseudo::none) return inst.pseudo == mir::Pseudo::reg_sequence;
      const isa::Unit unit = isa::row(inst.opcode).unit;
      return unit == isa::Unit::valu || unit == isa::Unit::salu || unit == isa::Unit::trans;
    });
  }

  Estimate hide_latency(BlockId id, Pressure limit) {
    mir::Block& block = function_.blocks[id];
    const double weight = 1U << 3 * std::min<unsigned>(block.loop_depth, 4);
    const auto length = static_cast<double>(block.insts.size());
    Estimate estimate{weight * length, weight * length};
    if (block.insts.size() < 3) return estimate;
    find_units(function_, block, units_);
    live_.start(id);
    size_t live_at = block.insts.size();
    for_each_region_backwards(units_, [&](std::span<const SchedUnit> region) {
      if (region.size() < 2 || (waves_hide_arithmetic_ && only_computes(block, region))) return;
      const size_t end = region.back().first + region.back().count;
      live_.pass(std::span(block.insts).subspan(end, live_at - end));
      live_at = end;
      const Graph& graph = builder_.build(block, region, &live_);
      if (has_groups(block, region))
        return reorder(block, region, order_by_groups(function_, block, region, graph), scratch_);
      Pressure room = limit;
      room -= live_.pressure();
      const auto order = list_.run(graph, direction_, room);
      reorder(block, region, interleave_as_hinted(function_, block, region, graph, order, room), scratch_);
      const ListScheduler::Outcome& outcome = list_.outcome();
      estimate.time += weight * outcome.stalls;
      estimate.is_starved |= outcome.held_load && outcome.stalls > 2 * timing_.longest_load();
    });
    return estimate;
  }

  mir::Function& function_;
  const SchedDirection direction_;
  const mir::Budget budget_;
  LiveValues live_;
  const Timing timing_;
  GraphBuilder builder_;
  ListScheduler list_;
  PressureOrder pressure_order_;
  std::vector<bool> hopeless_;  ///< Per block.
  bool shuffled_ = false;
  bool waves_hide_arithmetic_ = false;
  WorkVector<SchedUnit> units_;
  std::vector<mir::Inst> scratch_;
};

}  // namespace

void schedule(mir::Function& function, const PassOptions& options) {
  drop_repeated_m0(function);
  group_exports(function);
  if (Scheduler(function, options).run()) renumber_in_order(function);
}

}  // namespace comber::sched
