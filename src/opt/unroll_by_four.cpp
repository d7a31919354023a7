#include "opt/unroll_by_four.h"

#include <algorithm>
#include <optional>

#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/cloner.h"
#include "opt/cost.h"
#include "opt/plain_access.h"
#include "opt/simplify.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;

constexpr unsigned copies = 4;
constexpr uint32_t usual_limit = 32;
constexpr uint32_t pragma_limit = 128;

/// A phi that steps towards a bound, and the loop that goes on while it has not got there.
struct Counter {
  Value phi;
  Value bound;
  int64_t step;
  IntPredicate goes_on;
};

bool is_worthwhile(const ir::Function& function, BlockId id) {
  const ir::Block& block = function.blocks[id];
  if (block.preds.size() != 2 || block.succs.size() != 2 || std::ranges::count(block.succs, id) != 1 ||
      block.unrolling == ir::Unrolling::never)
    return false;
  uint32_t size = 0;
  bool loads = false;
  for (const Value value : std::span(block.insts).first(block.insts.size() - 1)) {
    const bool is_load = is_plain(function, value, Op::load);
    if (!is_load && function[value].op != Op::phi && !is_plain(function, value, Op::store) &&
        !ir::is_pure(function, value))
      return false;
    loads = loads || is_load;
    size += code_size(function, value);
  }
  return loads && size <= (block.unrolling == ir::Unrolling::always ? pragma_limit : usual_limit);
}

bool approaches(const Counter& counter) {
  using enum IntPredicate;
  const auto is_any = [&](std::initializer_list<IntPredicate> list) {
    return std::ranges::count(list, counter.goes_on) != 0;
  };
  return counter.step > 0 ? is_any({ne, slt, sle, ult, ule}) : is_any({ne, sgt, sge, ugt, uge});
}

std::optional<Counter> find_counter(const ir::Function& function, BlockId loop) {
  const ir::Matcher m(function);
  const Value test = m.arg(function.terminator(loop), 0);
  if (!m.is(test, Op::icmp)) return std::nullopt;
  auto goes_on = static_cast<IntPredicate>(m.aux(test));
  if (function.blocks[loop].succs[0] != loop) goes_on = ir::inverse(goes_on);
  for (const Value phi : ir::phis(function, loop)) {
    const Value next = m.arg(phi, ir::pred_index(function, loop, loop));
    if ((!m.is_imm(next, Op::add) && !m.is_imm(next, Op::ptr_add)) || m.arg(next, 0) != phi) continue;
    const int64_t step = sign_extend(m.immediate(next), m.width(next));
    for (unsigned side = 0; side < 2 && step != 0 && fits_signed(step, 24); ++side) {
      const Counter counter{phi, m.arg(test, 1 - side), step, side == 0 ? goes_on : ir::swapped(goes_on)};
      const bool is_fixed = is_floating(function[counter.bound].op) || function[counter.bound].block != loop;
      if (is_fixed && (m.arg(test, side) == next || m.arg(test, side) == phi) && approaches(counter)) return counter;
    }
  }
  return std::nullopt;
}

/// Whether the counter stays short of its bound for all the copies' steps from `at`, without wrapping.
Value has_room(ir::Builder& b, const Counter& counter, Value at) {
  const auto [low, high] = counter.step > 0 ? std::pair(at, counter.bound) : std::pair(counter.bound, at);
  const Value is_far = b.icmp_imm(IntPredicate::ugt, b.sub(high, low), copies * std::abs(counter.step));
  if (counter.goes_on == IntPredicate::ne) return is_far;
  return b.bit_and(b.icmp(is_signed(counter.goes_on) ? IntPredicate::slt : IntPredicate::ult, low, high), is_far);
}

void add_wide_loop(ir::Builder& b, Cloner& cloner, BlockId loop, const Counter& counter) {
  ir::Function& f = b.function();
  const uint32_t back = ir::pred_index(f, loop, loop);
  const std::vector<Value> phis(ir::phis(f, loop).begin(), ir::phis(f, loop).end());
  const size_t index = std::ranges::find(phis, counter.phi) - phis.begin();
  std::vector<Value> initial;
  std::vector<Value> next;
  for (const Value phi : phis) {
    initial.push_back(f.arg(phi, 1 - back));
    next.push_back(f.arg(phi, back));
  }
  const BlockId guard = ir::split_edge(f, loop, 1 - back);
  f.blocks[guard].insts.clear();
  f.blocks[guard].succs.clear();
  f.blocks[loop].preds = {loop};
  const BlockId wide = b.new_block();
  b.set_block(guard);
  b.set_location(f[f.terminator(loop)].location);
  b.branch(has_room(b, counter, initial[index]), wide, loop);

  b.set_block(wide);
  std::vector<Value> wide_phis;
  for (const Value phi : phis) wide_phis.push_back(b.phi(f[phi].type));
  std::vector<Value> current = wide_phis;
  for (unsigned copy = 0; copy < copies; ++copy) {
    for (size_t i = 0; i < phis.size(); ++i) cloner.set(phis[i], current[i]);
    cloner.copy_body(loop);
    for (size_t i = 0; i < phis.size(); ++i) current[i] = cloner.copy_of(next[i]);
  }
  b.branch(has_room(b, counter, current[index]), wide, loop);
  for (size_t i = 0; i < phis.size(); ++i) {
    b.set_phi_args(wide_phis[i], std::array{initial[i], current[i]});
    b.set_phi_args(phis[i], std::array{next[i], initial[i], current[i]});
  }
  // A later loop reads the originals.
  for (const Value value : f.blocks[loop].insts) cloner.set(value, no_value);
  f.blocks[loop].unrolling = f.blocks[wide].unrolling = ir::Unrolling::never;
}

}  // namespace

void unroll_by_four(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised) return;
  bool has_loop = false;
  for (BlockId block = 1; block < function.blocks.size(); ++block)
    has_loop = has_loop || std::ranges::max(function.blocks[block].preds) >= block;
  if (!has_loop) return;
  simplify(function, context);  // Joins a rotated loop's blocks.
  ir::Builder builder(function, context.program.functions[function.index]);
  Cloner cloner(function, builder);
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (BlockId block = 1; block < count; ++block) {
    if (!is_worthwhile(function, block)) continue;
    if (const std::optional<Counter> counter = find_counter(function, block))
      add_wide_loop(builder, cloner, block, *counter);
  }
  if (function.blocks.size() != count) ir::order_blocks(function);
}

}  // namespace comber::opt
