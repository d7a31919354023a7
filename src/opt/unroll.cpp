#include "opt/unroll.h"

#include <algorithm>

#include "opt/cost.h"
#include "opt/duplicator.h"
#include "opt/forward.h"
#include "opt/guard.h"
#include "opt/promote.h"
#include "opt/simplify.h"
#include "opt/trip_count.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 6;
constexpr uint32_t usual_limit = 700;
constexpr uint32_t lds_limit = 1200;
/// In the copies, a guard that tests the counter often folds.
constexpr uint32_t guarded_load_limit = 1600;
constexpr uint32_t slot_limit = 3000;
constexpr uint32_t pragma_limit = 16384;
constexpr uint64_t fixed_growth = 65536;
constexpr uint64_t growth_factor = 8;

/// What the blocks of a loop hold, with those of its inner loops.
struct Body {
  uint32_t size = 0;
  uint32_t limit = usual_limit;  ///< For the unrolled code.
  bool may_unroll = true;
  uint32_t trips = 0;

  void add(const Body& part) {
    size += part.size;
    limit = std::max(limit, part.limit);
    may_unroll = may_unroll && part.may_unroll;
  }
};

class Unroller {
 public:
  Unroller(ir::Function& function, const ir::PassContext& context)
      : f_(function), context_(context), budget_(fixed_growth + growth_factor * code_size(function)) {}

  /// Whether it unrolled any loop.
  bool run_round() {
    const NaturalLoops loops(f_);
    if (!loops.is_reducible()) return false;
    const std::vector<Body> bodies = choose(loops);
    if (std::ranges::all_of(bodies, [](const Body& body) { return body.trips == 0; })) return false;
    std::vector<BlockId> regions(bodies.size(), no_block);
    for (BlockId block = 1; block < bodies.size(); ++block)
      regions[block] = bodies[block].trips != 0 ? block : regions[loops.parent(block)];
    Duplicator duplicator(f_, context_, std::move(regions));
    for (BlockId header = 1; header < bodies.size(); ++header) {
      for (uint32_t trip = 0; trip < bodies[header].trips; ++trip)
        duplicator.copy_for(header, duplicator.entries_of(header));
      // In case folding fell short of the count, and the loop is still reached.
      if (bodies[header].trips != 0) f_.blocks[header].unrolling = ir::Unrolling::never;
    }
    duplicator.finish();
    return true;
  }

 private:
  /// By header; `trips` is set for the loops to unroll, none of which holds another.
  std::vector<Body> choose(const NaturalLoops& loops) {
    std::vector<Body> bodies(f_.blocks.size());
    std::vector<std::vector<BlockId>> branches(f_.blocks.size());
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      const BlockId header = loops.innermost(block);
      if (header == 0) continue;
      Body& body = bodies[header];
      body.add(measure(loops, block));
      if (f_.blocks[block].succs.size() == 2) branches[header].push_back(block);
      if (block != header) continue;
      body.trips = worthwhile_trips(loops, header, body, branches[header]);
      budget_ -= uint64_t{body.trips} * body.size;
      body.may_unroll = body.may_unroll && body.trips == 0;
      bodies[loops.parent(header)].add(body);
    }
    return bodies;
  }

  [[nodiscard]] Body measure(const NaturalLoops& loops, BlockId block) const {
    Body body{.size = copy_size(f_, block)};
    const Edges& preds = f_.blocks[block].preds;
    const std::optional<Guard> guard = preds.size() == 1 ? guard_at(f_, preds[0]) : std::nullopt;
    const bool is_guarded = guard && guard->body == block;
    for (const Value value : f_.blocks[block].insts) {
      body.may_unroll = body.may_unroll && may_duplicate(f_, value);
      if (!has_address(f_[value].op)) continue;
      const Value address = f_.arg(value, 0);
      if (is_floating(f_[address].op) || loops.innermost(f_[address].block) == 0) continue;
      const Space space = f_.memory[f_[value].aux].access.space;
      if (space == Space::lds) body.limit = std::max(body.limit, lds_limit);
      if (space == Space::global && is_guarded) body.limit = std::max(body.limit, guarded_load_limit);
      if (space == Space::scratch) body.limit = slot_limit;
    }
    return body;
  }

  [[nodiscard]] uint32_t worthwhile_trips(const NaturalLoops& loops, BlockId header, const Body& body,
                                          std::span<const BlockId> branches) const {
    const ir::Unrolling wish = f_.blocks[header].unrolling;
    if (!body.may_unroll || wish == ir::Unrolling::never) return 0;
    const uint64_t room = std::min<uint64_t>(wish == ir::Unrolling::always ? pragma_limit : body.limit, budget_);
    // A loop that tests at its top runs its header once more, to leave.
    const auto limit = static_cast<uint32_t>(std::min(room / body.size + 1, budget_ / body.size));
    for (const BlockId block : branches) {
      if (const uint32_t trips = count_trips(f_, loops, block, limit)) return trips;
    }
    return 0;
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  uint64_t budget_;
};

}  // namespace

void unroll_loops(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || function.blocks.size() == 1) return;
  ir::order_blocks(function);
  if (!ir::has_loop(function)) return;
  Unroller unroller(function, context);
  const unsigned rounds = has_whole_wave_code(function) ? 0 : max_rounds;
  for (unsigned round = 0; round < rounds && ir::has_loop(function) && unroller.run_round(); ++round) {
    promote_slots(function, context);
    forward_loads(function, context);
    simplify(function, context);
    ir::order_blocks(function);
  }
}

}  // namespace comber::opt
