#include "sched/reschedule.h"

#include "isa/features.h"
#include "mir/hazards/tracker.h"
#include "sched/graph_builder.h"
#include "sched/group_order.h"
#include "sched/list_scheduler.h"
#include "sched/window.h"

namespace comber::sched {
namespace {

constexpr size_t filler_reach = 16;
/// Where there are AGPRs, a function that spills this much is far beyond them, and the spiller has issued its reloads
/// early. Scheduling such a region again would take a sixth of the compile time.
constexpr ptrdiff_t most_reloads = 2048;

class Rescheduler {
 public:
  Rescheduler(mir::Function& function, const PassOptions& options)
      : function_(function),
        direction_(options.sched_direction),
        timing_(function.target),
        builder_(function, timing_),
        list_(timing_),
        tracker_(function),
        window_(function) {}

  void run() {
    for (mir::Block& block : function_.blocks) {
      if (block.insts.size() < 3) continue;
      find_units(function_, block, units_);
      if (schedule_regions(block)) find_units(function_, block, units_);
      fill_gaps(block);
    }
  }

 private:
  static bool reloads(const mir::Block& block, const SchedUnit& unit) {
    return has_any(unit.effects, isa::Effect::loads) && block.insts[unit.first].has(mir::InstFlag::spill);
  }

  bool schedule_regions(mir::Block& block) {
    bool changed = false;
    for_each_region_backwards(units_, [&](std::span<const SchedUnit> region) {
      const auto count =
          std::count_if(region.begin(), region.end(), [&](const SchedUnit& unit) { return reloads(block, unit); });
      const bool wanted = direction_ != SchedDirection::automatic ||
                          (count != 0 && (count <= most_reloads || !function_.target.has(isa::Feature::agprs)));
      if (region.size() < 2 || !wanted || has_groups(block, region)) return;
      reorder(block, region, list_.run(builder_.build(block, region, nullptr), direction_, {}), scratch_);
      changed = true;
    });
    return changed;
  }

  [[nodiscard]] mir::Gap gap_before(const mir::Inst& inst) const {
    return tracker_.gap_before(inst, tracker_.traits_of(inst));
  }

  void fill_gaps(mir::Block& block) {
    tracker_.clear();
    for (size_t index = 0; index < units_.size(); ++index) {
      for (uint32_t offset = 0; offset < units_[index].count; ++offset) {
        const mir::Inst& inst = block.insts[units_[index].first + offset];
        mir::Trait traits = tracker_.traits_of(inst);
        const mir::Gap gap = tracker_.gap_before(inst, traits);
        if (!gap.is_empty() && offset == 0 && hoist_filler(block, index, gap)) {
          traits = tracker_.traits_of(inst);
        } else {
          tracker_.pass(gap);
        }
        tracker_.issue(inst, traits);
        window_.pass(inst);
      }
    }
  }

  /// Puts another instruction in the place of the unit at `index`, if one can issue now and narrows the gap.
  bool hoist_filler(mir::Block& block, size_t index, const mir::Gap& gap) {
    const size_t filler = window_.find(block, units_, index, filler_reach, [&](const mir::Inst& inst) {
      return (gap.wait_states != 0 || isa::is_vector_alu(isa::row(inst.opcode).unit)) && gap_before(inst).is_empty();
    });
    if (filler != 0) Window::hoist(block, units_, filler, index);
    return filler != 0;
  }

  mir::Function& function_;
  const SchedDirection direction_;
  const Timing timing_;
  GraphBuilder builder_;
  ListScheduler list_;
  mir::HazardTracker tracker_;
  Window window_;
  WorkVector<SchedUnit> units_;
  std::vector<mir::Inst> scratch_;
};

}  // namespace

void reschedule(mir::Function& function, const PassOptions& options) { Rescheduler(function, options).run(); }

}  // namespace comber::sched
