#include "opt/forward.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "ir/pointers.h"
#include "opt/natural_loops.h"
#include "opt/places.h"
#include "opt/plain_access.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

constexpr size_t max_remembered = 48;
constexpr unsigned max_steps = 12;

/// One bit for each kind of memory that a store may change.
using Regions = uint8_t;
constexpr Regions all_regions = 7;

Regions regions_of(Space space) {
  return space == Space::flat ? all_regions : space == Space::scratch ? 1 : space == Space::lds ? 2 : 4;
}

/// What an access has left known.
struct Content {
  uint32_t number;  ///< Ascends.
  Value access;
  Place place;
  Value data;
};

/// What an instruction may change, or make visible to this lane.
Regions regions_changed(const ir::Function& function, Value value) {
  if (is_lifetime_marker(function[value].op)) return regions_of(Space::scratch);
  if (writes_own_bytes(function, value)) return regions_of(function.memory[function[value].aux].access.space);
  return may_change_anything(function, value) ? all_regions : 0;
}

class Forwarder {
 public:
  Forwarder(ir::Function& function, const ir::PassContext& context, const NaturalLoops& loops)
      : f_(function),
        program_(context.program),
        loops_(loops),
        rewriter_(function, context),
        b_(rewriter_.builder),
        changed_in_loop_(function.blocks.size()),
        at_end_(function.blocks.size()) {}

  void run() {
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      if (loops_.innermost(block) == 0) continue;
      for (const Value value : f_.blocks[block].insts) changed_in_loop_[block] |= regions_changed(f_, value);
      changed_in_loop_[loops_.parent(block)] |= changed_in_loop_[block];
    }
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      enter(block);
      rewriter_.stream(block, [&](Value value) { return visit(value); });
      at_end_[block] = known_;
    }
    rewriter_.replaced.apply_to_phis(f_);
  }

 private:
  [[nodiscard]] const ir::Memory& memory_of(Value access) const { return f_.memory[f_[access].aux]; }

  void enter(BlockId block) {
    bool is_first = true;
    std::vector<Content> common;
    for (const BlockId pred : f_.blocks[block].preds) {
      if (pred >= block) continue;
      if (std::exchange(is_first, false)) {
        known_ = at_end_[pred];
        continue;
      }
      common.clear();
      std::ranges::set_intersection(known_, at_end_[pred], std::back_inserter(common), {}, &Content::number,
                                    &Content::number);
      known_.swap(common);
    }
    if (loops_.is_header(block)) forget(changed_in_loop_[block]);
  }

  template <typename Predicate>
  void forget_if(Predicate may_change) {
    std::erase_if(known_, [&](const Content& content) {
      const MemoryAccess& access = memory_of(content.access).access;
      return !access.has(AccessFlag::invariant) && may_change(content, access);
    });
  }

  void forget(Regions changed) {
    if (changed != 0)
      forget_if([&](const Content&, const MemoryAccess& access) { return (regions_of(access.space) & changed) != 0; });
  }

  void forget_slot(uint32_t slot) {
    forget_if([&](const Content& content, const MemoryAccess& access) {
      const uint32_t own = slot_of(content.place.root);
      return (regions_of(access.space) & regions_of(Space::scratch)) != 0 && (own == 0 || own == slot + 1);
    });
  }

  Value visit(Value value) {
    const Op op = f_[value].op;
    if (op == Op::phi) return rewriter_.keep(value);
    if (is_lifetime_marker(op)) {
      forget_slot(f_[value].aux);
      return b_.refold(value);
    }
    if ((op != Op::load && op != Op::store) || !is_plain(memory_of(value))) {
      forget(regions_changed(f_, value));
      return b_.refold(value);
    }
    const Place place = place_of(f_, value);
    if (op == Op::store) {
      if (!trim_store(value, place)) return no_value;
      note_store(value, place_of(f_, value));
    } else if (const Value found = look_up(value, place); found != no_value) {
      return found;
    } else if (!f_.known[value].stated || f_.known[value].defined) {  // A claim could make another load poison.
      remember(value, place, value);
    }
    return b_.refold(value);
  }

  /// The slot that a pointer is derived from, plus one; zero if that is unknown.
  [[nodiscard]] uint32_t slot_of(Value pointer) const {
    for (unsigned step = 0; step < max_steps && f_[pointer].op == Op::ptr_add; ++step) pointer = f_.arg(pointer, 0);
    return f_[pointer].op == Op::frame_address ? f_[pointer].aux + 1 : 0;
  }

  void remember(Value access, Place place, Value data) {
    if (known_.size() == max_remembered) known_.erase(known_.begin());
    known_.push_back({count_++, access, place, data});
  }

  /// The value and the dword of it that a dword is a copy of.
  [[nodiscard]] std::pair<Value, uint32_t> source_of(Value value, uint32_t dword) const {
    for (uint32_t i = 0; f_[value].op == Op::concat; ++i) {
      const Value part = f_.arg(value, i);
      if (dword < dwords(f_[part].type)) return source_of(part, dword);
      dword -= dwords(f_[part].type);
    }
    return f_[value].op == Op::extract ? std::pair(f_.arg(value, 0), f_[value].aux + dword) : std::pair(value, dword);
  }

  /// Whether one dword of a store was loaded from where it goes, and is still there.
  [[nodiscard]] bool is_in_place(Value store, Place place, uint32_t dword) const {
    const auto [load, position] = source_of(f_.arg(store, 2), dword);
    if (f_[load].op != Op::load) return false;
    const MemoryAccess& read = memory_of(load).access;
    const Place wanted{place.root, place.offset + 4 * (int64_t{dword} - position)};
    // A store of another type changes the type of the bytes.
    return read.bytes % 4 == 0 && read.scalar_type == memory_of(store).access.scalar_type &&
           read.space == memory_of(store).access.space && std::ranges::any_of(known_, [&](const Content& known) {
             return known.access == load && known.place == wanted;
           });
  }

  /// Cuts off the dwords at each end that change nothing. Returns whether any are left.
  bool trim_store(Value store, Place place) {
    const MemoryAccess written = memory_of(store).access;
    if (written.bytes % 4 != 0) return true;
    uint32_t first = 0;
    uint32_t end = written.bytes / 4;
    while (first < end && is_in_place(store, place, first)) ++first;
    while (first < end && is_in_place(store, place, end - 1)) --end;
    // Elsewhere a store that loses its alignment may take more instructions.
    if (first == end || 4 * (end - first) == written.bytes || written.space != Space::global) return first != end;
    const Value address = ir::ptr_add_imm(b_, f_.arg(store, 0), uint64_t{4} * first);
    const Value data = b_.extract(ir::dwords_type(end - first), f_.arg(store, 2), first);
    f_.args(store)[0] = address;
    f_.args(store)[2] = data;
    MemoryAccess& access = f_.memory[f_[store].aux].access;
    access.bytes = static_cast<uint16_t>(4 * (end - first));
    access.align_log2 = static_cast<uint8_t>(std::countr_zero(4 * first | 1U << access.align_log2));
    if (access.base != 0) access.displacement += static_cast<int32_t>(4 * first);
    return true;
  }

  void note_store(Value store, Place place) {
    const MemoryAccess& written = memory_of(store).access;
    const uint32_t slot = slot_of(place.root);
    forget_if([&](const Content& content, const MemoryAccess& access) {
      if (content.place.root == place.root) return intersect(content.place, access.bytes, place, written.bytes);
      if (!may_overlap(access, written, program_.functions[f_.index].alias_domains)) return false;
      const uint32_t other = slot == 0 ? 0 : slot_of(content.place.root);
      return other == 0 || other == slot;
    });
    remember(store, place, f_.arg(store, 2));
  }

  /// A wide load may find its dwords in several places.
  Value look_up(Value load, Place place) {
    ir::Memory memory = memory_of(load);
    const Value whole = look_up(memory, f_[load].type, place);
    if (whole != no_value || memory.access.bytes <= 4 || memory.access.bytes % 4 != 0) return whole;
    std::vector<Value> parts(memory.access.bytes / 4);
    memory.access.bytes = 4;
    for (Value& part : parts) {
      part = look_up(memory, Type::b32, place);
      if (part == no_value) return no_value;
      place.offset += 4;
    }
    return b_.concat(parts);
  }

  Value look_up(const ir::Memory& memory, Type type, Place place) {
    for (auto content = known_.rbegin(); content != known_.rend(); ++content) {
      if (content->place.root != place.root) continue;
      const ir::Memory& earlier = memory_of(content->access);
      const int64_t skip = place.offset - content->place.offset;
      if (earlier.access.space != memory.access.space || skip < 0 || skip + memory.access.bytes > earlier.access.bytes)
        continue;
      if (memory.access.bytes < 4) {
        if (earlier.access.bytes != memory.access.bytes) continue;
        if (content->data != content->access) return narrow_field(content->data, memory, type);
        if (earlier.sign_extend == memory.sign_extend && f_[content->data].type == type) return content->data;
      } else if (skip % 4 == 0) {
        const Value part = b_.extract(type, content->data, skip / 4);
        return content->data == content->access ? part : b_.freeze(part);
      }
    }
    return f_[place.root].op == Op::symbol_address ? read_constant(memory, type, place) : no_value;
  }

  /// What a load of one or two bytes gives, after a store of `data` there.
  Value narrow_field(Value data, const ir::Memory& load, Type type) {
    const Value whole = b_.zext(Type::b32, b_.freeze(data));
    const Value field =
        b_.ternary(load.sign_extend ? Op::sbfe : Op::ubfe, whole, b_.b32(0), b_.b32(8U * load.access.bytes));
    return type == Type::b16 ? b_.trunc16(field) : field;
  }

  Value read_constant(const ir::Memory& memory, Type type, Place place) {
    const Symbol& symbol = program_.symbols[f_[place.root].aux];
    if (symbol.kind != Symbol::Kind::variable || !symbol.defined) return no_value;
    const Variable& variable = program_.variables[symbol.index];
    const unsigned size = memory.access.bytes;
    if (!variable.read_only || !variable.pointers.empty() || place.offset < 0 ||
        static_cast<uint64_t>(place.offset) + size > variable.size)
      return no_value;
    std::vector<Value> parts;
    for (unsigned start = 0; start < size; start += 4) {
      uint64_t bits = 0;
      for (uint64_t at = place.offset + std::min(start + 4, size); at-- > static_cast<uint64_t>(place.offset) + start;)
        bits = bits << 8 | (at < variable.bytes.size() ? variable.bytes[at] : 0);
      if (size < 4) return b_.constant(type, memory.sign_extend ? sign_extend(bits, 8 * size) : bits);
      parts.push_back(b_.b32(static_cast<uint32_t>(bits)));
    }
    return b_.concat(parts);
  }

  ir::Function& f_;
  const Program& program_;
  const NaturalLoops& loops_;
  Rewriter rewriter_;
  ir::Builder& b_;
  std::vector<Regions> changed_in_loop_;  ///< By header.
  std::vector<std::vector<Content>> at_end_;
  std::vector<Content> known_;
  uint32_t count_ = 0;
};

}  // namespace

void forward_loads(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised) return;
  ir::order_blocks(function);
  const NaturalLoops loops(function);
  if (loops.is_reducible()) Forwarder(function, context, loops).run();
}

}  // namespace comber::opt
