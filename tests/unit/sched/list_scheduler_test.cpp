#include "sched/list_scheduler.h"

#include <gtest/gtest.h>

#include <random>

#include "mir/text.h"
#include "mir/verify.h"
#include "sched/graph_builder.h"
#include "sched/pressure_order.h"
#include "support/error.h"

namespace comber::sched {
namespace {

/// Loads, arithmetic and stores over random earlier values.
std::string random_block(std::mt19937& random) {
  std::string text = "%v0 = v_mov_b32 0\n";
  unsigned values = 1;
  for (unsigned count = 5 + random() % 120; count > 0; --count) {
    const auto pick = [&] { return values - 1 - random() % std::min(values, 12U); };
    const unsigned a = pick();
    const unsigned b = pick();
    switch (random() % 5) {
      case 0:
        text +=
            fmt::format("%v[{}:{}] = ds_read_b128 %v{} {{lds load object={}}}\n", values, values + 3, a, random() % 4);
        values += 4;
        break;
      case 1: text += fmt::format("ds_write_b32 %v{}, %v{} {{lds store object={}}}\n", a, b, random() % 4); break;
      default: text += fmt::format("%v{} = v_add_f32 %v{}, %v{}\n", values++, a, b);
    }
  }
  return text;
}

class RandomRegion {
 public:
  explicit RandomRegion(std::mt19937& random) : function(mir::parse(random_block(random), target_, program_)[0]) {
    find_units(function, function.blocks[0], units_);
    live_.start(0);
  }

  const Graph& graph() { return builder_.build(function.blocks[0], units_, &live_); }
  int32_t peak() { return LiveValues(function).pass(function.blocks[0].insts).vector; }

  /// Applies the order, and checks that values and aliasing accesses keep theirs.
  void apply(std::span<const NodeId> order) {
    const std::vector<mir::Inst> before = function.blocks[0].insts;
    std::vector<mir::Inst> scratch;
    reorder(function.blocks[0], units_, order, scratch);
    mir::verify(function);
    for (size_t i = 0; i < order.size(); ++i) {
      for (size_t j = i + 1; j < order.size(); ++j) {
        if (order[i] < order[j] || before[order[i]].access_count == 0 || before[order[j]].access_count == 0) continue;
        const MemoryAccess& a = function.accesses_of(before[order[i]])[0];
        const MemoryAccess& b = function.accesses_of(before[order[j]])[0];
        ASSERT_FALSE((a.has(AccessFlag::store) || b.has(AccessFlag::store)) && may_alias(a, b, {}));
      }
    }
  }

 private:
  const isa::Target target_ = isa::parse_target("gfx942");
  Program program_;

 public:
  mir::Function function;
  const Timing timing{target_};

 private:
  WorkVector<SchedUnit> units_;
  LiveValues live_{function};
  GraphBuilder builder_{function, timing};
};

TEST(ListScheduler, KeepsDependencesAndTheLimitInEveryDirection) {
  for (const auto direction : {SchedDirection::top_down, SchedDirection::bottom_up, SchedDirection::bidirectional}) {
    std::mt19937 random(3);
    int moved = 0;
    for (int round = 0; round < 200; ++round) {
      RandomRegion region(random);
      const int32_t limit = region.peak() + round % 5;
      ListScheduler scheduler(region.timing);
      const auto order = scheduler.run(region.graph(), direction, {limit, 100});
      moved += std::is_sorted(order.begin(), order.end()) ? 0 : 1;
      region.apply(order);
      ASSERT_LE(region.peak(), limit) << "round " << round << ", direction " << static_cast<int>(direction);
    }
    EXPECT_GT(moved, 150);
  }
}

TEST(PressureOrder, KeepsDependencesAndReportsItsPeak) {
  std::mt19937 random(4);
  for (int round = 0; round < 200; ++round) {
    RandomRegion region(random);
    PressureOrder order;
    Pressure peak;
    region.apply(order.run(region.graph(), peak));
    ASSERT_EQ(region.peak(), peak.vector) << "round " << round;
  }
}

}  // namespace
}  // namespace comber::sched
