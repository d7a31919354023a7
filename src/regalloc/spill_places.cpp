#include "regalloc/spill_places.h"

#include "mir/effects.h"

namespace comber::regalloc {

using mir::BlockId;
using mir::Operand;
using mir::Value;

namespace {

Preorder number_dominator_tree(const mir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<BlockId> parents(count);
  for (BlockId id = 1; id < count; ++id) {
    BlockId parent = mir::no_block;
    for (BlockId pred : function.blocks[id].preds) {
      if (pred >= id) continue;
      if (parent == mir::no_block) parent = pred;
      while (pred != parent) {
        BlockId& later = pred > parent ? pred : parent;
        later = parents[later];
      }
    }
    parents[id] = parent == mir::no_block ? 0 : parent;
  }
  return {count, [&](BlockId id) { return parents[id]; }};
}

/// A store straight after a load would wait for it, and so for each of a run of loads in turn. This moves the place
/// down its block, as far as the same lanes are on.
uint32_t after_arrival(const mir::Function& function, SpillPlaces::Place place) {
  constexpr size_t reach = 192;
  using isa::Effect;
  const std::span<const mir::Inst> insts = function.blocks[place.block].insts;
  uint32_t index = place.index;
  if (index == 0 || !has_any(mir::effects_of(function, insts[index - 1]), Effect::loads)) return index;
  const auto may_pass = [&](const mir::Inst& inst) {
    return (inst.pseudo == mir::Pseudo::none || inst.pseudo == mir::Pseudo::reg_sequence) &&
           !has_any(mir::effects_of(function, inst), Effect::writes_exec | Effect::jumps | Effect::ends_flow |
                                                         Effect::side_effects | Effect::indexes_registers);
  };
  while (index + 1 < insts.size() && index < place.index + reach && may_pass(insts[index])) ++index;
  return index;
}

}  // namespace

SpillPlaces::SpillPlaces(mir::Function& function, const Layout& layout)
    : function_(function),
      layout_(layout),
      values_(function.banks.size()),
      dominators_(number_dominator_tree(function)) {}

void SpillPlaces::define(const Operand& result, Place after) {
  for (uint8_t i = 0; i < result.count; ++i) {
    Record& record = values_[result.id + i];
    record.defined = record.store = after;
    record.offset = i;
    record.count = result.count;
  }
}

Operand SpillPlaces::slot_of(Value value) {
  Record& first = values_[result_of(value)];
  if (first.slots == 0) first.slots = function_.new_value(slot_bank, first.count).id;
  return Operand::value(first.slots + values_[value].offset);
}

Operand SpillPlaces::define_in_slot(Value value) { return values_[value].source = slot_of(value); }

/// The block after the outermost loop that holds `def_block` and ends before `evicted_in`, if only that loop enters it.
SpillPlaces::Place SpillPlaces::after_defining_loops(BlockId def_block, BlockId evicted_in) const {
  const Loop* left = nullptr;
  for (uint32_t id = layout_.loop_of(def_block); id != no_loop && layout_.loops()[id].last + 1 < evicted_in;
       id = left->parent) {
    left = &layout_.loops()[id];
  }
  if (left == nullptr) return {};
  const mir::Block& exit = function_.blocks[left->last + 1];
  if (exit.preds.size() != 1 || !left->contains(exit.preds[0]) || !dominates(def_block, left->last + 1)) return {};
  return {left->last + 1, static_cast<uint32_t>(phis_of(exit).size())};
}

void SpillPlaces::evict(Value value, BlockId block, Place place) {
  Record& record = values_[value];
  if (record.evicted || !record.source.is_none()) return;
  record.evicted = true;
  const BlockId def_block = record.defined.block;
  // The value keeps its register to the end of its own block.
  if (block != def_block && def_block != mir::no_block && function_.banks[value] != isa::Bank::sgpr)
    record.defined.index = record.store.index = after_arrival(function_, record.defined);
  const uint32_t loop = layout_.loop_of(block);
  if (const Place exit = after_defining_loops(def_block, block); exit.block != mir::no_block) {
    record.store = exit;
  } else if (place.block != mir::no_block && (loop == no_loop || layout_.loops()[loop].contains(def_block))) {
    record.store = place;
  }
}

Operand SpillPlaces::source(Value value, BlockId block) {
  Record& record = values_[value];
  if (record.source.is_none()) {
    record.source = slot_of(value);
    record.needs_store = true;
  }
  if (!dominates(record.store.block, block)) record.store = record.defined;
  return record.source;
}

void SpillPlaces::add_stores(Edits& edits) {
  constexpr unsigned widest_store = 32;
  for (Value first = 0; first < values_.size();) {
    const Record& record = values_[first];
    const auto joins = [&](const Record& next) {
      return next.needs_store && next.offset != 0 && next.store.block == record.store.block &&
             next.store.index == record.store.index;
    };
    unsigned count = 1;
    if (record.needs_store) {
      while (first + count < values_.size() && count < widest_store && joins(values_[first + count])) ++count;
      const mir::Inst store =
          make_copy(function_, Operand::value(record.source.id, count), Operand::value(first, count));
      edits.insert(record.store.block, record.store.index, store, Edits::Turn::first);
    }
    first += count;
  }
}

}  // namespace comber::regalloc
