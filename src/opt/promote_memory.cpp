#include "opt/promote_memory.h"

#include <algorithm>

#include "ir/pointers.h"
#include "opt/cloner.h"
#include "opt/loop_view.h"
#include "opt/places.h"
#include "opt/plain_access.h"
#include "opt/promote.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr size_t max_accesses = 64;
constexpr unsigned max_dwords = 32;
constexpr uint32_t none = ~uint32_t{0};

/// The bytes at one address, in one loop.
struct Slice {
  Place place;
  ir::Memory memory;  ///< Of an access that is certain to run.
  Type type;
  uint32_t slot = 0;
  bool is_read = false;
  bool defers_stores = false;
};

class MemoryPromoter {
 public:
  MemoryPromoter(ir::Function& function, const ir::PassContext& context, const NaturalLoops& loops)
      : f_(function), context_(context), loops_(loops), slice_of_(function.insts.size(), none) {}

  bool run() {
    std::vector<std::pair<LoopView, size_t>> chosen;  // With the end of its slices.
    for (LoopView& loop : LoopView::all(f_, loops_)) {
      const size_t first = slices_.size();
      if (loop.is_innermost && gather_accesses(loop)) find_slices(loop);
      if (slices_.size() != first) chosen.emplace_back(std::move(loop), slices_.size());
    }
    if (slices_.empty()) return false;
    drop_raised(f_);
    Rewriter rewriter(f_, context_);
    rewriter.run([&](Value value) { return visit(rewriter, value); });
    size_t first = 0;
    for (const auto& [loop, end] : chosen) {
      for (Slice& slice : std::span(slices_).subspan(first, end - first))
        slice.place.root = rewriter.replaced(slice.place.root);
      surround(rewriter.builder, loop, std::span(slices_).subspan(first, end - first));
      first = end;
    }
    ir::order_blocks(f_);
    return true;
  }

 private:
  [[nodiscard]] const MemoryAccess& facts(Value access) const { return f_.memory[f_[access].aux].access; }

  /// Whether plain accesses are all that the loop does with memory.
  bool gather_accesses(const LoopView& loop) {
    accesses_.clear();
    for (const BlockId block : loop.blocks) {
      for (const Value value : f_.blocks[block].insts) {
        if (is_plain(f_, value, Op::load) || is_plain(f_, value, Op::store)) {
          accesses_.push_back(value);
        } else if (may_touch_memory(f_, value)) {
          return false;
        }
      }
    }
    return accesses_.size() <= max_accesses;
  }

  void find_slices(const LoopView& loop) {
    const std::vector<Value> certain = loop.certain_instructions();
    unsigned taken = 0;
    for (const Value access : certain) {
      if ((f_[access].op != Op::load && f_[access].op != Op::store) || slice_of_[access] != none) continue;
      const MemoryAccess& own = facts(access);
      const bool is_suitable = (own.space == Space::global || own.space == Space::lds) && own.bytes % 4 == 0;
      if (!is_suitable || taken + own.bytes / 4 > max_dwords || !loop.is_invariant(place_of(f_, access).root)) continue;
      if (!add_slice(access, certain)) continue;
      taken += own.bytes / 4;
      loop.raise(slices_.back().place.root);
    }
  }

  bool add_slice(Value first, std::span<const Value> certain) {
    const MemoryAccess& own = facts(first);
    Slice slice{place_of(f_, first), f_.memory[f_[first].aux], ir::dwords_type(own.bytes / 4)};
    std::vector<Value> members;
    bool is_written = false;
    bool is_seen_otherwise = false;
    for (const Value access : accesses_) {
      const Place place = place_of(f_, access);
      const bool stores = f_[access].op == Op::store;
      if (place == slice.place && facts(access).bytes == own.bytes && facts(access).space == own.space) {
        members.push_back(access);
        (stores ? is_written : slice.is_read) = true;
        slice.defers_stores = slice.defers_stores || (stores && std::ranges::count(certain, access) != 0);
      } else if (place.root == slice.place.root ? intersect(place, facts(access).bytes, slice.place, own.bytes)
                                                : may_overlap(own, facts(access), {})) {
        if (stores) return false;
        is_seen_otherwise = true;
      }
    }
    slice.defers_stores = slice.defers_stores && !is_seen_otherwise;
    // Only a load that the input makes may be made early, since another lane's store could race with a new one.
    if (!is_written || (slice.is_read ? f_[first].op != Op::load : !slice.defers_stores)) return false;
    for (const Value access : members) slice_of_[access] = static_cast<uint32_t>(slices_.size());
    slice.slot = static_cast<uint32_t>(f_.slots.size());
    f_.slots.push_back({own.bytes, 16});
    forget_local_facts(slice.memory);
    slice.memory.offset = 0;
    slices_.push_back(slice);
    return true;
  }

  static ir::Memory describe(ir::Memory memory, AccessFlag direction) {
    memory.access.flags = (memory.access.flags & ~(AccessFlag::load | AccessFlag::store)) | direction;
    memory.access.scalar_type = 0;  // It stands for accesses of any type.
    return memory;
  }

  static ir::Memory slot_access(const Slice& slice, AccessFlag direction) {
    return {
        .access = {.space = Space::scratch, .align_log2 = 4, .flags = direction, .bytes = slice.memory.access.bytes}};
  }

  static Value read_slot(ir::Builder& b, const Slice& slice) {
    return b.load(slice.type, b.op(Op::frame_address, Type::b32, {}, slice.slot), slot_access(slice, AccessFlag::load));
  }

  static void write_slot(ir::Builder& b, const Slice& slice, Value data) {
    b.store(b.op(Op::frame_address, Type::b32, {}, slice.slot), data, slot_access(slice, AccessFlag::store));
  }

  Value visit(Rewriter& rewriter, Value value) {
    if (slice_of_[value] == none) return rewriter.keep(value);
    const Slice& slice = slices_[slice_of_[value]];
    if (f_[value].op == Op::load) return read_slot(rewriter.builder, slice);
    // A store to memory freezes its value, and one to a stack slot does not.
    const Value data = rewriter.builder.freeze(f_.arg(value, 2));
    f_.args(value)[2] = data;
    write_slot(rewriter.builder, slice, data);
    return slice.defers_stores ? no_value : rewriter.keep(value);
  }

  /// Fills the slots before the loop, and empties them on each way out.
  void surround(ir::Builder& b, const LoopView& loop, std::span<const Slice> slices) {
    const auto address = [&](const Slice& slice) { return ir::ptr_add_imm(b, slice.place.root, slice.place.offset); };
    b.set_block(loop.preheader);
    for (const Slice& slice : slices) {
      if (slice.is_read)
        write_slot(b, slice, b.load(slice.type, address(slice), describe(slice.memory, AccessFlag::load)));
    }
    if (std::ranges::none_of(slices, &Slice::defers_stores)) return;
    for (const BlockId block : loop.blocks) {
      for (const BlockId succ : Edges(f_.blocks[block].succs)) {
        if (loops_.contains(loop.header, succ)) continue;
        b.set_block(ir::split_edge(f_, succ, ir::pred_index(f_, succ, block)));
        for (const Slice& slice : slices) {
          if (!slice.defers_stores) continue;
          const Value data = read_slot(b, slice);
          b.store(address(slice), data, describe(slice.memory, AccessFlag::store));
        }
      }
    }
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  const NaturalLoops& loops_;
  std::vector<Slice> slices_;
  std::vector<uint32_t> slice_of_;  ///< By access.
  std::vector<Value> accesses_;     ///< Of the loop in hand.
};

}  // namespace

void promote_memory(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || !add_preheaders(function) || has_whole_wave_code(function)) return;
  const NaturalLoops loops(function);
  if (MemoryPromoter(function, context, loops).run()) promote_slots(function, context);
}

}  // namespace comber::opt
