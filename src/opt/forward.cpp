#include "opt/forward.h"

#include <algorithm>
#include <iterator>

#include "opt/natural_loops.h"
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

/// An address as a value and a constant.
struct Place {
  Value root;
  int64_t offset;
};

/// What an access has left known.
struct Content {
  uint32_t number;  ///< Ascends.
  Value access;
  Place place;
  Value data;
};

/// What an instruction may change, or make visible to this lane.
Regions regions_changed(const ir::Function& function, Value value) {
  if (is_plain(function, value, Op::store)) return regions_of(function.memory[function[value].aux].access.space);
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

  Value visit(Value value) {
    const Op op = f_[value].op;
    if (op == Op::phi) return rewriter_.keep(value);
    if ((op != Op::load && op != Op::store) || !is_plain(memory_of(value))) {
      forget(regions_changed(f_, value));
      return b_.refold(value);
    }
    const Place place = place_of(value);
    if (op == Op::store) {
      note_store(value, place);
    } else if (const Value found = look_up(value, place); found != no_value) {
      return found;
    } else if (!f_.known[value].stated || f_.known[value].defined) {  // A claim could make another load poison.
      remember(value, place, value);
    }
    return b_.refold(value);
  }

  [[nodiscard]] Place place_of(Value access) const {
    Value root = f_.arg(access, 0);
    const unsigned width = bit_width(f_[root].type);
    auto offset = static_cast<uint64_t>(int64_t{memory_of(access).offset});
    for (unsigned step = 0; step < max_steps && f_[root].op == Op::ptr_add && f_[f_.arg(root, 1)].op == Op::constant;
         ++step) {
      offset += f_[f_.arg(root, 1)].bits();
      root = f_.arg(root, 0);
    }
    // Far offsets could wrap when they are compared.
    const int64_t distance = sign_extend(offset, width);
    return fits_signed(distance, 30) ? Place{root, distance} : Place{f_.arg(access, 0), memory_of(access).offset};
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

  void note_store(Value store, Place place) {
    const MemoryAccess& written = memory_of(store).access;
    const uint32_t slot = slot_of(place.root);
    forget_if([&](const Content& content, const MemoryAccess& access) {
      if (content.place.root == place.root)
        return content.place.offset < place.offset + written.bytes &&
               place.offset < content.place.offset + access.bytes;
      if (!may_overlap(access, written, program_.functions[f_.index].alias_domains)) return false;
      const uint32_t other = slot == 0 ? 0 : slot_of(content.place.root);
      return other == 0 || other == slot;
    });
    if (written.bytes % 4 == 0) remember(store, place, f_.arg(store, 2));
  }

  Value look_up(Value load, Place place) {
    const ir::Memory memory = memory_of(load);
    const Type type = f_[load].type;
    for (auto content = known_.rbegin(); content != known_.rend(); ++content) {
      if (content->place.root != place.root) continue;
      const ir::Memory& earlier = memory_of(content->access);
      const int64_t skip = place.offset - content->place.offset;
      if (earlier.access.space != memory.access.space || skip < 0 || skip + memory.access.bytes > earlier.access.bytes)
        continue;
      if (memory.access.bytes < 4) {
        const bool is_same = earlier.access.bytes == memory.access.bytes && earlier.sign_extend == memory.sign_extend;
        if (is_same && f_[content->data].type == type) return content->data;
      } else if (skip % 4 == 0) {
        const Value part = b_.extract(type, content->data, skip / 4);
        return content->data == content->access ? part : b_.freeze(part);
      }
    }
    return f_[place.root].op == Op::symbol_address ? read_constant(memory, type, place) : no_value;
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
