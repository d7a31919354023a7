#include "opt/promote.h"

#include <algorithm>
#include <bit>

#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/chosen_slots.h"
#include "opt/rewriter.h"
#include "opt/slot_uses.h"
#include "opt/spaces.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 8;
constexpr uint32_t max_fixed_bytes = 1024;
constexpr uint32_t max_indexed_bytes = 128;
constexpr uint32_t max_selects = 768;
constexpr uint32_t none = ~uint32_t{0};

/// The slices of one promoted slot.
struct Slices {
  uint32_t first = none;
  uint32_t count = 0;
  uint32_t bytes = 4;  ///< Of each. One or two lie at the bottom of a dword.

  [[nodiscard]] Type type() const { return bytes == 8 ? Type::b64 : Type::b32; }
};

std::vector<std::vector<BlockId>> dominance_frontiers(const ir::Function& function) {
  std::vector<std::vector<BlockId>> frontiers(function.blocks.size());
  for (BlockId join = 0; join < function.blocks.size(); ++join) {
    for (BlockId block : function.blocks[join].preds) {
      for (; block != function.blocks[join].dominator; block = function.blocks[block].dominator) {
        if (!frontiers[block].empty() && frontiers[block].back() == join) break;
        frontiers[block].push_back(join);
      }
    }
  }
  return frontiers;
}

/// For each block, the first one that it can reach, which may be itself.
std::vector<BlockId> first_reachable_blocks(const ir::Function& function) {
  std::vector<BlockId> firsts(function.blocks.size(), no_block);
  WorkVector<BlockId> work;
  for (BlockId first = 0; first < firsts.size(); ++first) {
    for (work.push_back(first); !work.empty();) {
      const BlockId block = work.back();
      work.pop_back();
      if (firsts[block] != no_block) continue;
      firsts[block] = first;
      work.insert(work.end(), function.blocks[block].preds.begin(), function.blocks[block].preds.end());
    }
  }
  return firsts;
}

class Promotion : ir::Matcher {
 public:
  Promotion(ir::Function& function, const ir::PassContext& context, SlotUses uses)
      : Matcher(function), f_(function), rewriter_(function, context), b_(rewriter_.builder), uses_(std::move(uses)) {}

  static bool is_worthwhile(const ir::StackSlot& slot, const SlotUses::Slot& use) {
    if (use.escapes || slot.size == 0) return false;
    if (use.variable_accesses == 0) return slot.size <= max_fixed_bytes;
    return slot.size <= max_indexed_bytes && use.selects <= max_selects + 2 * use.fixed_accesses;
  }

  void run(const std::vector<bool>& is_chosen) {
    cut_slots(is_chosen);
    ir::compute_dominators(f_);
    place_phis();
    rename();
    rewriter_.replaced.apply_to_phis(f_);
    remove_dead_code(f_);
  }

 private:
  struct Phi {
    uint32_t slice;
    Value value;
  };

  void cut_slots(const std::vector<bool>& is_chosen) {
    slices_.resize(f_.slots.size());
    for (size_t slot = 0; slot < f_.slots.size(); ++slot) {
      if (!is_chosen[slot]) continue;
      const SlotUses::Slot& use = uses_.slots[slot];
      const uint32_t bytes = use.only_pairs ? 8 : use.sizes <= 2 ? use.sizes : 4;
      slices_[slot] = {static_cast<uint32_t>(current_.size()), divide_up(f_.slots[slot].size, bytes), bytes};
      current_.insert(current_.end(), slices_[slot].count, b_.undef(slices_[slot].type()));
      f_.slots[slot].size = 0;
    }
  }

  /// The slices behind a pointer, if it points into a promoted slot.
  [[nodiscard]] const Slices* slices_behind(Value pointer) const {
    const uint32_t slot = uses_.pointers[pointer].slot;
    return slot != SlotUses::no_slot && slices_[slot].first != none ? &slices_[slot] : nullptr;
  }

  void place_phis() {
    std::vector<std::vector<BlockId>> stored_in(current_.size());
    std::vector<BlockId> last_reader(current_.size());  // The last block that reads what an earlier one left.
    const auto note = [&](uint32_t slice, BlockId block, bool reads, bool stores) {
      if (!stored_in[slice].empty() && stored_in[slice].back() == block) return;
      if (reads) last_reader[slice] = block;
      if (stores) stored_in[slice].push_back(block);
    };
    accessed_.resize(f_.memory.size());
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value value : f_.blocks[block].insts) {
        if (f_[value].op == Op::lifetime_start) {
          const Slices& fresh = slices_[aux(value)];
          for (uint32_t i = 0; i < fresh.count; ++i) note(fresh.first + i, block, false, true);
        }
        const bool stores = f_[value].op == Op::store;
        const Slices* slices = stores || f_[value].op == Op::load ? slices_behind(arg(value, 0)) : nullptr;
        if (slices == nullptr) continue;
        accessed_[aux(value)] = slices;
        const ir::Memory& memory = f_.memory[aux(value)];
        const int32_t offset = uses_.pointers[arg(value, 0)].offset;
        const bool is_fixed = offset != SlotUses::variable;
        const uint32_t first = is_fixed ? static_cast<uint32_t>(offset + memory.offset) / slices->bytes : 0;
        const uint32_t end = is_fixed ? first + divide_up<uint32_t>(memory.access.bytes, slices->bytes) : slices->count;
        const bool reads = !stores || !is_fixed || memory.access.bytes < std::min(slices->bytes, 4U);
        for (uint32_t i = first; i < std::min(end, slices->count); ++i) note(slices->first + i, block, reads, stores);
      }
    }
    const std::vector<std::vector<BlockId>> frontiers = dominance_frontiers(f_);
    const std::vector<BlockId> first_reachable = first_reachable_blocks(f_);
    std::vector<uint32_t> last_slice(f_.blocks.size(), none);
    phis_.resize(f_.blocks.size());
    for (uint32_t slice = 0; slice < current_.size(); ++slice) {
      for (std::vector<BlockId>& work = stored_in[slice]; last_reader[slice] != 0 && !work.empty();) {
        const BlockId block = work.back();
        work.pop_back();
        for (const BlockId join : frontiers[block]) {
          if (first_reachable[join] > last_reader[slice] || std::exchange(last_slice[join], slice) == slice) continue;
          const std::vector<Value> incoming(f_.blocks[join].preds.size(), current_[slice]);
          phis_[join].push_back(
              {slice, f_.add({.op = Op::phi, .type = type(current_[slice]), .block = join}, incoming)});
          work.push_back(join);
        }
      }
    }
  }

  /// Walks the dominator tree, undoing a block's assignments when its subtree is done.
  void rename() {
    std::vector<std::vector<BlockId>> children(f_.blocks.size());
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      children[f_.blocks[block].dominator].push_back(block);
    }
    WorkVector<std::pair<BlockId, size_t>> work{{0, 0}};
    while (!work.empty()) {
      const auto [block, history_size] = work.back();
      work.pop_back();
      for (; history_.size() > history_size; history_.pop_back())
        current_[history_.back().slice] = history_.back().value;
      rename_block(block);
      for (const BlockId child : children[block]) work.emplace_back(child, history_.size());
    }
  }

  void rename_block(BlockId block) {
    for (const Phi& phi : phis_[block]) assign(phi.slice, phi.value);
    rewriter_.stream(block, [&](Value value) { return visit(value); });
    std::vector<Value>& list = f_.blocks[block].insts;
    list.insert(list.begin(), phis_[block].size(), no_value);
    std::transform(phis_[block].begin(), phis_[block].end(), list.begin(), [](const Phi& phi) { return phi.value; });
    for (const BlockId succ : f_.blocks[block].succs) {
      if (phis_[succ].empty()) continue;
      const uint32_t position = ir::pred_index(f_, succ, block);
      for (const Phi& phi : phis_[succ]) f_.args(phi.value)[position] = current_[phi.slice];
    }
  }

  void assign(uint32_t slice, Value value) { history_.push_back({slice, std::exchange(current_[slice], value)}); }

  void forget(const Slices& slices) {
    const Value undefined = b_.undef(slices.type());
    for (uint32_t slice = slices.first; slice < slices.first + slices.count; ++slice) {
      if (current_[slice] != undefined) assign(slice, undefined);
    }
  }

  /// With a promoted slot's address taken as zero, pointers into it fold to offsets.
  Value visit(Value value) {
    const Op op = f_[value].op;
    if (op == Op::frame_address && slices_behind(value) != nullptr) return b_.b32(0);
    if (op == Op::ptr_add && slices_behind(value) != nullptr) f_[value].op = Op::add;
    if (op == Op::phi) return rewriter_.keep(value);
    if (is_lifetime_marker(op) && slices_[aux(value)].first != none) {
      if (op == Op::lifetime_start) forget(slices_[aux(value)]);
      return no_value;
    }
    const Slices* slices = op == Op::load || op == Op::store ? accessed_[aux(value)] : nullptr;
    if (slices == nullptr) return b_.refold(value);
    const ir::Memory memory = f_.memory[aux(value)];
    const Value offset = b_.add_imm(arg(value, 0), static_cast<int64_t>(memory.offset));
    if (op == Op::load) return load(*slices, offset, memory, type(value));
    store(*slices, offset, memory, arg(value, 2));
    return no_value;
  }

  /// Which slice an access starts in. Its alignment says that some low bits are zero.
  struct Index {
    Value offset;
    uint32_t zero;
    uint32_t one;
  };
  [[nodiscard]] Index index_of(const Slices& slices, Value offset, const ir::Memory& memory) const {
    const unsigned shift = std::countr_zero(slices.bytes);
    const uint64_t aligned = is_constant(offset) ? 0 : low_mask(memory.access.align_log2) & ~known(offset).one;
    return {offset, static_cast<uint32_t>((known(offset).zero | aligned) >> shift),
            static_cast<uint32_t>(known(offset).one >> shift)};
  }

  /// The slice `skip` after the indexed one, among those whose index is `prefix` above its low `bits` bits.
  Value choose(const Slices& slices, const Index& index, uint32_t skip, uint32_t prefix, unsigned bits) {
    if (prefix + skip >= slices.count) return b_.undef(slices.type());
    if (bits == 0) return current_[slices.first + prefix + skip];
    const uint32_t bit = 1U << (bits - 1);
    if (((index.zero | index.one) & bit) != 0) return choose(slices, index, skip, prefix | (index.one & bit), bits - 1);
    const Value upper = choose(slices, index, skip, prefix | bit, bits - 1);
    const Value lower = choose(slices, index, skip, prefix, bits - 1);
    return b_.select(b_.icmp_imm(ir::IntPredicate::ne, b_.and_imm(index.offset, uint64_t{bit} * slices.bytes), 0),
                     upper, lower);
  }

  Value bit_position(Value offset) { return b_.shl_imm(b_.and_imm(offset, 3), 3); }

  Value load(const Slices& slices, Value offset, const ir::Memory& memory, Type result) {
    const Index index = index_of(slices, offset, memory);
    std::vector<Value> parts(divide_up<uint32_t>(memory.access.bytes, slices.bytes));
    for (uint32_t i = 0; i < parts.size(); ++i)
      parts[i] = choose(slices, index, i, 0, std::bit_width(slices.count - 1));
    if (memory.access.bytes >= 4) return b_.concat(parts);
    const Value position = slices.bytes < 4 ? b_.b32(0) : bit_position(offset);
    const Value field =
        b_.ternary(memory.sign_extend ? Op::sbfe : Op::ubfe, parts[0], position, b_.b32(memory.access.bytes * 8U));
    return result == Type::b16 ? b_.trunc16(field) : field;
  }

  /// `dword` with `data` in some of its bytes. Both are frozen, since poison in either would spoil the whole dword.
  Value inserted(Value dword, Value data, Value offset, unsigned bytes) {
    const Value position = bit_position(offset);
    const Value mask = b_.binary(Op::shl, b_.b32(low_mask(bytes * 8)), position);
    const Value field = b_.bit_and(b_.binary(Op::shl, b_.zext(Type::b32, b_.freeze(data)), position), mask);
    return is(dword, Op::undef) ? field : b_.bit_or(b_.bit_and(b_.freeze(dword), b_.bit_not(mask)), field);
  }

  void store(const Slices& slices, Value offset, const ir::Memory& memory, Value data) {
    const Index index = index_of(slices, offset, memory);
    const uint32_t length = divide_up<uint32_t>(memory.access.bytes, slices.bytes);
    if (slices.bytes < 4) {
      if (index.one < slices.count) assign(slices.first + index.one, b_.zext(Type::b32, b_.freeze(data)));
      return;
    }
    if (memory.access.bytes < 4) {
      data = inserted(choose(slices, index, 0, 0, std::bit_width(slices.count - 1)), data, offset, memory.access.bytes);
    }
    const Value start = b_.and_imm(offset, memory.access.bytes < 4 ? ~uint64_t{3} : ~uint64_t{0});
    const uint32_t end = is_constant(offset) ? index.one + 1 : slices.count;
    for (uint32_t slice = index.one; slice < end && slice + length <= slices.count; ++slice) {
      if ((slice & index.zero) != 0 || (~slice & index.one) != 0) continue;
      const Value is_hit = b_.icmp_imm(ir::IntPredicate::eq, start, uint64_t{slice} * slices.bytes);
      for (uint32_t i = 0; i < length; ++i) {
        const Value part = b_.extract(slices.type(), data, i * slices.bytes / 4);
        assign(slices.first + slice + i, b_.select(is_hit, part, current_[slices.first + slice + i]));
      }
    }
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  SlotUses uses_;
  WorkVector<Slices> slices_;           ///< By slot.
  WorkVector<const Slices*> accessed_;  ///< Beside Function::memory.
  WorkVector<Value> current_;           ///< By slice.
  WorkVector<Phi> history_;             ///< What slices held before their assignments.
  WorkVector<std::vector<Phi>> phis_;   ///< By block.
};

void promote(ir::Function& function, const ir::PassContext& context, bool unrolling_follows) {
  if (std::ranges::all_of(function.slots, [](const ir::StackSlot& slot) { return slot.size == 0; })) return;
  remove_dead_code(function);
  for (unsigned round = 0; round < max_rounds; ++round) {
    infer_spaces(function, context);
    split_accesses_of_chosen_slots(function, context);
    SlotUses uses = find_slot_uses(function);
    std::vector<bool> is_chosen(uses.slots.size());
    for (size_t slot = 0; slot < uses.slots.size(); ++slot) {
      const SlotUses::Slot& use = uses.slots[slot];
      is_chosen[slot] = Promotion::is_worthwhile(function.slots[slot], use);
      function.unoptimised |= is_chosen[slot] && use.variable_accesses == 0 && use.fixed_accesses != 0;
    }
    for (size_t slot = 0; slot < uses.slots.size() && unrolling_follows && function.unoptimised; ++slot)
      is_chosen[slot] = is_chosen[slot] && uses.slots[slot].variable_accesses == 0;
    if (std::ranges::count(is_chosen, true) == 0) return;
    Promotion(function, context, std::move(uses)).run(is_chosen);
  }
}

}  // namespace

void promote_slots(ir::Function& function, const ir::PassContext& context) {
  promote(function, context, context.options.level >= 2);
}

void promote_indexed_slots(ir::Function& function, const ir::PassContext& context) {
  if (function.unoptimised) promote(function, context, false);
}

}  // namespace comber::opt
