// Reading one of many VGPRs by a uniform index, in place of a tree of selects on the index's bits.
#include "mir/budget.h"
#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;

/// The read waits for every load in flight, and nothing is scheduled across it, so small trees stay.
constexpr unsigned fewest_levels = 4;
constexpr unsigned most_levels = 5;
/// How many instructions ahead the select that reads a tree is sought.
constexpr uint32_t parent_reach = 256;

struct BitTest {
  Value index = ir::no_value;
  unsigned bit = 0;
  bool operator==(const BitTest&) const = default;
};

/// The bit of a scalar that makes a select take its first choice; no index if `value` is no such select.
BitTest bit_test_of(const Selector& s, Value value) {
  if (!s.is(value, Op::select)) return {};
  const Value test = s.arg(value, 0);
  if (!s.is(test, Op::icmp) || !s.is_scalar(test) || s.in[test].aux != static_cast<uint32_t>(ir::IntPredicate::ne) ||
      !s.is_constant(s.arg(test, 1), 0))
    return {};
  const Value masked = s.arg(test, 0);
  if (!s.is(masked, Op::bit_and) || s.in[masked].type != Type::b32 || !s.is(s.arg(masked, 1), Op::constant)) return {};
  const uint32_t mask = s.in[s.arg(masked, 1)].aux;
  return std::has_single_bit(mask) ? BitTest{s.arg(masked, 0), static_cast<unsigned>(std::countr_zero(mask))}
                                   : BitTest{};
}

/// The choices of a full tree, in the order of the index's bits from `lowest_bit` up.
struct Tree {
  std::array<Value, 1 << most_levels> leaves{};
  unsigned levels = 0;
  Value index = ir::no_value;
  unsigned lowest_bit = 0;
};

Tree tree_under(const Selector& s, Value root) {
  const BitTest top = bit_test_of(s, root);
  if (top.index == ir::no_value || top.bit + 1 < fewest_levels) return {};
  Tree tree{.leaves = {root}, .index = top.index};
  for (; tree.levels < most_levels && tree.levels <= top.bit; ++tree.levels) {
    const BitTest wanted{top.index, top.bit - tree.levels};
    const auto continues = [&](Value node) { return s.foldable(node, Op::select) && bit_test_of(s, node) == wanted; };
    const size_t count = size_t{1} << tree.levels;
    if (tree.levels != 0 && !std::ranges::all_of(std::span(tree.leaves).first(count), continues)) break;
    for (size_t i = count; i-- > 0;) {
      const Value node = tree.leaves[i];
      tree.leaves[2 * i] = s.arg(node, 2);
      tree.leaves[2 * i + 1] = s.arg(node, 1);
    }
    tree.lowest_bit = wanted.bit;
  }
  return tree;
}

/// Whether a larger tree will take over this one's leaves. Missing it only leaves a read that is not used.
bool is_half_of_tree(const Selector& s, Value root, unsigned levels) {
  const std::vector<Value>& insts = s.in.blocks[s.block()].insts;
  for (size_t i = s.position + 1; i < std::min<size_t>(insts.size(), s.position + parent_reach); ++i) {
    const Value user = insts[i];
    if (s.is(user, Op::select) && (s.arg(user, 1) == root || s.arg(user, 2) == root))
      return tree_under(s, user).levels > levels;
  }
  return false;
}

/// The instructions must stay together, so they are one statement. The move names the whole run until it is encoded,
/// which lets the passes for waits and hazards see every register that it may read.
Operand read_indexed(Selector& s, Operand run, Operand index) {
  constexpr uint32_t indexes_first_source = 1;
  const auto argument = [](unsigned position, uint8_t count) {
    return Operand{position, Operand::Kind::argument, count};
  };
  const Operand to = argument(0, 1);
  const Operand from = argument(2, run.count);
  const Operand by = argument(3, 1);
  const Operand m0 = Operand::reg(isa::reg::m0);
  std::vector<mir::Inst> code;
  const auto add = [&](Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    code.push_back(s.out.make({.opcode = opcode, .flags = mir::InstFlag::verbatim}, results, sources));
  };
  if (s.supports(v_movrels_b32)) {
    add(s_mov_b32, {m0}, {by});
    add(v_movrels_b32, {to}, {from});
  } else {
    add(s_set_gpr_idx_on, {}, {by, number(indexes_first_source)});
    add(v_mov_b32, {to}, {from});
    add(s_set_gpr_idx_off, {}, {});
  }
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.pseudo = mir::Pseudo::assembly, .modifiers = {.immediate = static_cast<int32_t>(s.out.statements.size())}},
         {result, m0}, {run, index});
  s.out.statements.push_back(std::move(code));
  return result;
}

}  // namespace

std::optional<Operand> match_indexed_read(Selector& s, Value select) {
  const Tree tree = tree_under(s, select);
  // Above v255 a register's number has a part in MODE, which an index does not carry into.
  if (tree.levels < fewest_levels || s.target.has(Feature::vgpr_msb) || is_half_of_tree(s, select, tree.levels))
    return {};
  const unsigned count = 1U << tree.levels;
  std::array<Operand, 1 << most_levels> storage;
  const std::span parts = std::span(storage).first(count);
  for (unsigned i = 0; i < count; ++i) parts[i] = s.part(tree.leaves[i]);
  if (!std::ranges::all_of(parts, [&](const Operand& part) { return s.is_vector(part); }) ||
      2 * count > mir::budget_of(s.out, s.options).vgprs)
    return {};
  // Known bits do not hold for poison, so the index is always cut to the run.
  const Operand index = bit_field(s, s.get(tree.index), tree.lowest_bit, tree.levels, false, false);
  return read_indexed(s, s.run(parts, Bank::vgpr), s.copy_to(index, Bank::sgpr));
}

}  // namespace comber::select
