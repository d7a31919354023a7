#include "opt/unroll_partly.h"

#include <algorithm>
#include <optional>

#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/cloner.h"
#include "opt/cost.h"
#include "opt/loop_view.h"
#include "opt/plain_access.h"
#include "opt/restrict_scopes.h"
#include "opt/simplify.h"
#include "opt/trip_count.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;

constexpr uint32_t tiny_limit = 12;
constexpr int64_t max_dense_step = 16;
constexpr uint32_t usual_limit = 32;
constexpr uint32_t pragma_limit = 128;
constexpr uint32_t divided_limit = 320;
constexpr uint32_t max_trips = 1024;

/// A phi that steps towards a bound, and the loop that goes on while it has not got there.
struct Counter {
  Value phi;
  Value bound;
  int64_t step;
  IntPredicate goes_on;
};

/// A loop that only its last block leaves or repeats.
struct Body {
  std::vector<BlockId> blocks;
  uint32_t size = 0;

  [[nodiscard]] BlockId header() const { return blocks.front(); }
  [[nodiscard]] BlockId latch() const { return blocks.back(); }
};

/// Nothing unless the loop may gain from copies.
std::optional<Body> find_body(const ir::Function& function, const NaturalLoops& loops, const LoopView& loop) {
  const ir::Block& header = function.blocks[loop.header];
  const Edges& last_succs = function.blocks[loop.blocks.back()].succs;
  if (!loop.is_innermost || header.preds.size() != 2 || last_succs.size() != 2 ||
      std::ranges::count(last_succs, loop.header) != 1 || header.unrolling == ir::Unrolling::never ||
      (loop.blocks.size() > 1 && header.unrolling != ir::Unrolling::always))
    return std::nullopt;
  Body body{loop.blocks};
  bool loads = false;
  for (const BlockId id : loop.blocks) {
    const ir::Block& block = function.blocks[id];
    const auto stays = [&](BlockId succ) { return loops.contains(loop.header, succ); };
    if (id != body.latch() && !std::ranges::all_of(block.succs, stays)) return std::nullopt;
    for (const Value value : std::span(block.insts).first(block.insts.size() - 1)) {
      const bool is_load = is_plain(function, value, Op::load);
      if (!is_load && function[value].op != Op::phi && !is_plain(function, value, Op::store) &&
          !ir::is_pure(function, value))
        return std::nullopt;
      loads = loads || is_load;
      body.size += code_size(function, value);
    }
  }
  return loads ? std::optional(body) : std::nullopt;
}

bool approaches(const Counter& counter) {
  using enum IntPredicate;
  const auto is_any = [&](std::initializer_list<IntPredicate> list) {
    return std::ranges::count(list, counter.goes_on) != 0;
  };
  return counter.step > 0 ? is_any({ne, slt, sle, ult, ule}) : is_any({ne, sgt, sge, ugt, uge});
}

std::optional<Counter> find_counter(const ir::Function& function, const Body& body) {
  const ir::Matcher m(function);
  const Value test = m.arg(function.terminator(body.latch()), 0);
  if (!m.is(test, Op::icmp)) return std::nullopt;
  auto goes_on = static_cast<IntPredicate>(m.aux(test));
  if (function.blocks[body.latch()].succs[0] != body.header()) goes_on = ir::inverse(goes_on);
  for (const Value phi : ir::phis(function, body.header())) {
    const Value next = m.arg(phi, ir::pred_index(function, body.header(), body.latch()));
    if ((!m.is_imm(next, Op::add) && !m.is_imm(next, Op::ptr_add)) || m.arg(next, 0) != phi) continue;
    const int64_t step = sign_extend(m.immediate(next), m.width(next));
    for (unsigned side = 0; side < 2 && step != 0 && fits_signed(step, 24); ++side) {
      const Counter counter{phi, m.arg(test, 1 - side), step, side == 0 ? goes_on : ir::swapped(goes_on)};
      const bool is_fixed = is_floating(function[counter.bound].op) || function[counter.bound].block < body.header();
      if (is_fixed && (m.arg(test, side) == next || m.arg(test, side) == phi) && approaches(counter)) return counter;
    }
  }
  return std::nullopt;
}

/// Whether the counter stays short of its bound for all the copies' steps from `at`, without wrapping.
Value has_room(ir::Builder& b, const Counter& counter, unsigned copies, Value at, bool may_be_past) {
  auto [low, high] = counter.step > 0 ? std::pair(at, counter.bound) : std::pair(counter.bound, at);
  if (may_be_past && counter.goes_on != IntPredicate::ne)
    low = b.binary(is_signed(counter.goes_on) ? Op::smin : Op::umin, low, high);
  return b.icmp_imm(IntPredicate::ugt, b.sub(high, low), copies * std::abs(counter.step));
}

class Unroller {
 public:
  Unroller(ir::Function& function, const FunctionInfo& info)
      : f_(function), b_(function, info), scopes_{lasting_scopes(info)}, cloner_(function, b_, scopes_) {}

  /// Puts a loop of `copies` iterations before the old one.
  void add_wide_loop(const Body& body, const Counter& counter, unsigned copies) {
    const BlockId guard = open_entry(body);
    const size_t index = std::ranges::find(phis_, counter.phi) - phis_.begin();
    f_.blocks[guard].insts.clear();
    f_.blocks[guard].succs.clear();
    f_.blocks[body.header()].preds = {body.latch()};
    const BlockId wide = b_.new_block();
    const BlockId rest = b_.new_block();
    b_.branch(has_room(b_, counter, copies, initial_[index], /*may_be_past=*/true), wide, rest);

    b_.set_block(wide);
    const std::vector<Value> wide_phis = new_phis();
    const std::vector<Value> current = iterate(body, wide_phis, copies);
    b_.branch(has_room(b_, counter, copies, current[index], /*may_be_past=*/false), wide, rest);
    b_.set_block(rest);
    const std::vector<Value> starts = new_phis();
    b_.jump(body.header());
    for (size_t i = 0; i < phis_.size(); ++i) {
      b_.set_phi_args(wide_phis[i], std::array{initial_[i], current[i]});
      b_.set_phi_args(starts[i], std::array{initial_[i], current[i]});
      b_.set_phi_args(phis_[i], std::array{next_[i], starts[i]});
    }
    f_.blocks[body.header()].unrolling = f_.blocks[wide].unrolling = ir::Unrolling::never;
  }

  /// Repeats a body of one block, where the count of iterations is a multiple of `copies`. The original comes last.
  void repeat_body(const Body& body, unsigned copies) {
    const BlockId loop = body.header();
    const BlockId front = open_entry(body);
    const std::vector<Value> front_phis = new_phis();
    const std::vector<Value> current = iterate(body, front_phis, copies - 1);
    ir::redirect_edge(f_, loop, loop, front);
    for (size_t i = 0; i < phis_.size(); ++i) {
      b_.set_phi_args(front_phis[i], std::array{initial_[i], next_[i]});
      b_.set_phi_args(phis_[i], std::array{current[i]});
    }
    for (const Value value : f_.blocks[loop].insts) {
      if (is_memory(f_[value].op)) forget_local_facts(f_.memory[f_[value].aux], scopes_);
    }
    f_.blocks[front].unrolling = ir::Unrolling::never;
  }

 private:
  /// Notes the loop's phis, and leaves the builder in a new block on the way in.
  BlockId open_entry(const Body& body) {
    const uint32_t back = ir::pred_index(f_, body.header(), body.latch());
    phis_.assign(ir::phis(f_, body.header()).begin(), ir::phis(f_, body.header()).end());
    initial_.clear();
    next_.clear();
    for (const Value phi : phis_) {
      initial_.push_back(f_.arg(phi, 1 - back));
      next_.push_back(f_.arg(phi, back));
    }
    b_.set_block(ir::split_edge(f_, body.header(), 1 - back));
    b_.set_location(f_[f_.terminator(body.latch())].location);
    return b_.block();
  }

  std::vector<Value> new_phis() {
    std::vector<Value> made(phis_.size());
    std::ranges::transform(phis_, made.begin(), [&](Value phi) { return b_.phi(f_[phi].type); });
    return made;
  }

  /// Copies iterations, and gives the phis' values after them.
  std::vector<Value> iterate(const Body& body, std::vector<Value> current, unsigned count) {
    for (unsigned copy = 0; copy < count; ++copy) {
      for (size_t i = 0; i < phis_.size(); ++i) cloner_.set(phis_[i], current[i]);
      cloner_.copy_iteration(body.blocks);
      for (size_t i = 0; i < phis_.size(); ++i) current[i] = cloner_.copy_of(next_[i]);
    }
    // Resets the cloner, since a later loop must refer to the original values and not to these copies.
    for (const BlockId block : body.blocks) {
      for (const Value value : f_.blocks[block].insts) cloner_.set(value, no_value);
    }
    return current;
  }

  ir::Function& f_;
  ir::Builder b_;
  Cloner::Scopes scopes_;
  Cloner cloner_;
  // Of the loop in hand.
  std::vector<Value> phis_;
  std::vector<Value> initial_;
  std::vector<Value> next_;
};

unsigned largest_factor(uint32_t trips, uint32_t size) {
  for (const unsigned copies : {8U, 4U, 6U, 5U, 3U, 2U}) {
    if (trips != 0 && trips % copies == 0 && copies * size <= divided_limit) return copies;
  }
  return 1;
}

}  // namespace

void unroll_partly(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || !ir::has_loop(function)) return;
  simplify(function, context);  // Joins a rotated loop's blocks.
  add_preheaders(function);
  const NaturalLoops loops(function);
  std::vector<std::pair<Body, unsigned>> bodies;  // With a factor of its count.
  for (const LoopView& loop : LoopView::all(function, loops)) {
    const std::optional<Body> body = find_body(function, loops, loop);
    if (!body) continue;
    const uint32_t trips = body->blocks.size() == 1 ? count_trips(function, loops, loop.header, max_trips) : 0;
    bodies.emplace_back(*body, largest_factor(trips, body->size));
  }
  Unroller unroller(function, context.program.functions[function.index]);
  const size_t count = function.blocks.size();
  for (const auto& [body, factor] : bodies) {
    if (factor > 1) {
      unroller.repeat_body(body, factor);
      continue;
    }
    const bool is_asked = function.blocks[body.header()].unrolling == ir::Unrolling::always;
    const std::optional<Counter> counter = find_counter(function, body);
    if (!counter || body.size > (is_asked ? pragma_limit : usual_limit)) continue;
    // Only a small body with a small step gets eight copies: a loop that steps by the workgroup's size is usually
    // short.
    const bool is_tiny = body.size <= tiny_limit && std::abs(counter->step) <= max_dense_step;
    unroller.add_wide_loop(body, *counter, is_tiny ? 8 : 4);
    if (is_tiny) unroller.add_wide_loop(body, *counter, 2);
  }
  if (function.blocks.size() == count) return;
  ir::order_blocks(function);
  // Folds the copies' steps into one, from which the next `simplify` learns the counter's low bits.
  simplify(function, context);
}

}  // namespace comber::opt
