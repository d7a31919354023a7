#include "import/lower/control.h"

#include <algorithm>

#include "ir/cfg.h"
#include "support/worker_memory.h"

namespace comber::import {

using ir::BlockId;
using ir::IntPredicate;
using ir::Value;
using source::Opcode;

namespace {

ir::Unrolling unrolling_asked(const source::Module& module, source::MetadataId loop) {
  for (const source::MetadataId id : module.members(loop)) {
    const std::span<const source::MetadataId> hint = module.members(id);
    const std::string_view name = hint.empty() ? "" : module.text(hint[0]);
    if (name == "llvm.loop.unroll.disable") return ir::Unrolling::never;
    if (name == "llvm.loop.unroll.enable" || name == "llvm.loop.unroll.full") return ir::Unrolling::always;
    if (name == "llvm.loop.unroll.count" && module.number(hint.back()) == 1) return ir::Unrolling::never;
  }
  return ir::Unrolling::usual;
}

/// Values from `low` to `high` that lead to one block.
struct CaseRange {
  uint64_t low;
  uint64_t high;
  BlockId target;
};

/// Ends the current block with comparisons that choose among sorted ranges, for a value from `least` to `most`.
void build_search(ir::Builder& b, Value value, std::span<const CaseRange> cases, BlockId fallback, uint64_t least,
                  uint64_t most) {
  constexpr size_t longest_chain = 3;
  if (cases.size() > longest_chain) {
    const size_t middle = cases.size() / 2;
    const BlockId lower = b.new_block();
    const BlockId upper = b.new_block();
    b.branch(b.icmp_imm(IntPredicate::ult, value, cases[middle].low), lower, upper);
    b.set_block(lower);
    build_search(b, value, cases.first(middle), fallback, least, cases[middle].low - 1);
    b.set_block(upper);
    return build_search(b, value, cases.subspan(middle), fallback, cases[middle].low, most);
  }
  for (const CaseRange& range : cases) {
    const bool is_last = &range == &cases.back();
    if ((range.low <= least && range.high >= most) || (is_last && fallback == ir::no_block)) {
      b.jump(range.target);
      return;
    }
    const Value hit = range.low == range.high
                          ? b.icmp_imm(IntPredicate::eq, value, range.low)
                          : b.icmp_imm(IntPredicate::ule, b.add_imm(value, -range.low), range.high - range.low);
    const BlockId next = is_last ? fallback : b.new_block();
    b.branch(hit, range.target, next);
    if (is_last) return;
    b.set_block(next);
    if (range.low == least) least = range.high + 1;
  }
  b.jump(fallback);
}

}  // namespace

ControlFlow::ControlFlow(Context& cx, Coverage coverage)
    : cx_(cx),
      first_block_(cx.global.block_count(), ir::no_block),
      origin_(cx.order),
      reach_(cx.global.block_count(), coverage == Coverage::all_blocks ? Reach::reached : Reach::unknown) {
  cx.function.blocks.reserve(cx.order.size());
  for (const uint32_t block : cx.order) first_block_[block] = cx.b.new_block();
  if (coverage != Coverage::no_blocks) reach_[0] = Reach::reached;
}

bool ControlFlow::enter(uint32_t block) {
  if (block != 0) cx_.b.set_block(first_block_[block]);
  if (reach_[block] != Reach::reached) reach_[block] = Reach::skipped;
  return reach_[block] == Reach::reached;
}

void ControlFlow::leave(uint32_t block) {
  if (reach_[block] == Reach::reached) reach_successors(cx_.global.nodes[cx_.global.block_starts[block + 1] - 1]);
  origin_.resize(cx_.function.blocks.size(), block);
}

void ControlFlow::finish() {
  if (may_have_dead_blocks_ || cx_.function.blocks.size() > cx_.order.size()) ir::order_blocks(cx_.function);
}

void ControlFlow::reach_successors(const Node& terminator) {
  std::span<const uint32_t> targets = cx_.source.literals(terminator);
  const Parts tested = targets.size() > 1 ? cx_.parts(terminator, 0) : Parts();
  const bool is_plain = tested.size() == 1 && !tested[0].is_undefined();
  if (const std::optional<uint64_t> known = is_plain ? cx_.packer.constant_bits(tested[0]) : std::nullopt) {
    size_t taken = terminator.opcode == Opcode::br && *known == 0 ? 1 : 0;
    for (unsigned i = 1; i < terminator.operand_count; ++i) {
      if (cx_.operand_node(terminator, i).bits() == *known) taken = i;
    }
    targets = targets.subspan(taken, 1);
  }
  for (const uint32_t target : targets) {
    if (std::exchange(reach_[target], Reach::reached) == Reach::skipped) skipped_wrongly_ = true;
  }
}

void ControlFlow::lower_branch(const Node& inst) {
  const std::span<const uint32_t> targets = cx_.source.literals(inst);
  if (inst.opcode == Opcode::br && inst.aux != 0) {
    // Blocks are numbered in reverse post-order, so the header is the earliest target.
    const BlockId header = std::min(first_block_[targets.front()], first_block_[targets.back()]);
    cx_.function.blocks[header].unrolling = unrolling_asked(cx_.source, inst.aux - 1);
  }
  if (targets.size() == 1) {
    cx_.b.jump(first_block_[targets[0]]);
  } else if (inst.opcode == Opcode::br) {
    cx_.b.branch(cx_.packer.boolean(cx_.parts(inst, 0)[0]), first_block_[targets[0]], first_block_[targets[1]]);
  } else {
    lower_switch(inst);
  }
}

void ControlFlow::lower_switch(const Node& inst) {
  const std::span<const uint32_t> targets = cx_.source.literals(inst);
  const Parts value = cx_.parts(inst, 0);
  const BlockId fallback = first_block_[targets[0]];
  if (value.size() > 1) {
    for (unsigned i = 1; i < targets.size(); ++i) {
      const BlockId next = i + 1 == targets.size() ? fallback : cx_.b.new_block();
      cx_.b.branch(cx_.integers.compare(IntPredicate::eq, value, cx_.parts(inst, i)), first_block_[targets[i]], next);
      cx_.b.set_block(next);
    }
    return;
  }
  WorkVector<CaseRange> cases;
  for (unsigned i = 1; i < targets.size(); ++i) {
    const uint64_t number = cx_.operand_node(inst, i).bits();
    if (targets[i] != targets[0]) cases.push_back({number, number, first_block_[targets[i]]});
  }
  std::sort(cases.begin(), cases.end(), [](const CaseRange& a, const CaseRange& b) { return a.low < b.low; });
  size_t kept = 0;
  for (const CaseRange& range : cases) {
    if (kept != 0 && cases[kept - 1].target == range.target && cases[kept - 1].high + 1 == range.low) {
      cases[kept - 1].high = range.high;
    } else {
      cases[kept++] = range;
    }
  }
  const bool has_default =
      kept == 0 || cx_.global.nodes[cx_.global.block_starts[targets[0]]].opcode != Opcode::unreachable;
  build_search(cx_.b, cx_.packer.zero_extended(value[0]), std::span(cases).first(kept),
               has_default ? fallback : ir::no_block, 0, low_mask(value[0].width));
  may_have_dead_blocks_ = true;
}

}  // namespace comber::import
