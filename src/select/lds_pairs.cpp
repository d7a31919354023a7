// DS instructions with two addresses.
#include <algorithm>

#include "ir/properties.h"
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;

/// How many accesses wait for a partner, and for how many instructions. Moving one far only costs registers.
constexpr size_t max_waiting = 24;
constexpr uint32_t max_distance = 96;
/// Each offset counts up to this many elements, or groups of 64 elements.
constexpr int64_t max_steps = 255;

const ir::Memory& memory_of(const Selector& s, Value value) { return s.in.memory[s.in[value].aux]; }

/// The bytes of one step if both offsets can be encoded, otherwise zero.
int64_t step_for(int64_t first, int64_t second, int64_t element) {
  for (const int64_t step : {element, 64 * element}) {
    if (first % step == 0 && second % step == 0 && std::min(first, second) >= 0 &&
        std::max(first, second) / step <= max_steps)
      return step;
  }
  return 0;
}

bool can_have_partner(const Selector& s, Value value) {
  if (!s.is(value, Op::load) && !s.is(value, Op::store)) return false;
  const MemoryAccess& access = memory_of(s, value).access;
  return access.space == Space::lds && (access.bytes == 4 || access.bytes == 8) &&
         (1U << access.align_log2) >= access.bytes && !access.is_atomic() && !access.has(AccessFlag::is_volatile);
}

bool can_pair(const Selector& s, Value a, Value b) {
  const ir::Memory& first = memory_of(s, a);
  const ir::Memory& second = memory_of(s, b);
  if (s.in[a].op != s.in[b].op || s.arg(a, 0) != s.arg(b, 0) || first.access.bytes != second.access.bytes) return false;
  const int64_t distance = std::abs(int64_t{first.offset} - second.offset);
  return distance != 0 && step_for(0, distance, first.access.bytes) != 0;
}

/// Pairs the accesses of one block.
class Pairing {
 public:
  explicit Pairing(Selector& selector) : s(selector) {}

  void visit(Value value) {
    ++time_;
    const Op op = s.in[value].op;
    if (!is_action(op) || (waiting_.empty() && !can_have_partner(s, value))) return;
    if (op != Op::load && op != Op::store) {
      if (ir::behaviour(s.in, value) >= ir::Behaviour::reads) waiting_.clear();
      return;
    }
    const MemoryAccess& access = memory_of(s, value).access;
    if (access.is_atomic() || access.has(AccessFlag::is_volatile)) return waiting_.clear();
    if (access.space != Space::lds && access.space != Space::flat) return;
    // A later read moves up past this store whatever it reads; a waiting store moves down past this access.
    std::erase_if(waiting_, [&](const Waiting& other) {
      if (time_ - other.time > max_distance) return true;
      return s.is(other.value, Op::load)
                 ? op == Op::store
                 : may_alias(memory_of(s, other.value).access, access, s.out.info().alias_domains);
    });
    if (can_have_partner(s, value)) pair_or_wait(value);
  }
  void end_block() { waiting_.clear(); }

 private:
  struct Waiting {
    Value value;
    uint32_t time;
  };

  void pair_or_wait(Value value) {
    const auto partner = std::find_if(waiting_.begin(), waiting_.end(),
                                      [&](const Waiting& other) { return can_pair(s, other.value, value); });
    if (partner == waiting_.end()) {
      if (waiting_.size() == max_waiting) waiting_.erase(waiting_.begin());
      return waiting_.push_back({value, time_});
    }
    s.partners.resize(s.in.insts.size(), ir::no_value);
    s.partners[value] = partner->value;
    s.partners[partner->value] = value;
    waiting_.erase(partner);
  }

  Selector& s;
  std::vector<Waiting> waiting_;
  uint32_t time_ = 0;
};

/// One read2 or write2 of `dwords` at each of two offsets from `base`.
Operand emit_pair(Selector& s, Value base, int64_t first, int64_t second, unsigned dwords, const Operand* data) {
  const int64_t element = int64_t{4} * dwords;
  Operand address = s.get(base);
  if (address.is_constant()) {
    first += address.id;
    second += address.id;
    address = number(0);
  }
  if (step_for(first, second, element) == 0) {
    // A round amount lets neighbouring pairs share the new base.
    const int64_t least = std::min(first, second);
    int64_t moved = least & ~((max_steps + 1) * element - 1);
    if (step_for(first - moved, second - moved, element) == 0) moved = least & (64 * element - 1);
    if (step_for(first - moved, second - moved, element) == 0) moved = least;
    address = s.offset_address(address, static_cast<uint32_t>(moved));
    first -= moved;
    second -= moved;
  }
  address = s.copy_to(address, Bank::vgpr);
  const int64_t step = step_for(first, second, element);
  const unsigned column = (dwords - 1) + (step == element ? 0 : 2);
  const isa::Modifiers offsets{.immediate = static_cast<int32_t>(first / step | (second / step) << 8)};
  if (data != nullptr) {
    constexpr std::array writes{ds_write2_b32, ds_write2_b64, ds_write2st64_b32, ds_write2st64_b64};
    s.emit({.opcode = writes[column], .modifiers = offsets}, {},
           {address, s.run(std::span(data, dwords), Bank::vgpr), s.run(std::span(data + dwords, dwords), Bank::vgpr)});
    return {};
  }
  constexpr std::array reads{ds_read2_b32, ds_read2_b64, ds_read2st64_b32, ds_read2st64_b64};
  const Operand result = s.fresh(Bank::vgpr, 2 * dwords);
  s.emit({.opcode = reads[column], .modifiers = offsets}, {result}, {address});
  return result;
}

}  // namespace

void pair_lds_accesses(Selector& s) {
  const bool uses_lds = std::any_of(s.in.memory.begin(), s.in.memory.end(),
                                    [](const ir::Memory& memory) { return memory.access.space == Space::lds; });
  if (!uses_lds || s.options.level == 0) return;
  Pairing pairing(s);
  for (const ir::Block& block : s.in.blocks) {
    for (const Value value : block.insts) pairing.visit(value);
    pairing.end_block();
  }
}

bool select_lds_pair(Selector& s, Value value) {
  if (s.partners.empty() || s.partners[value] == ir::no_value) return false;
  const Value partner = s.partners[value];
  const bool is_load = s.is(value, Op::load);
  if (is_load && s.is_defined(value)) return true;
  if (!is_load && !s.is_defined(partner)) {
    s.define_parts(value, {});
    return true;
  }
  const auto [low, high] =
      memory_of(s, value).offset < memory_of(s, partner).offset ? std::pair{value, partner} : std::pair{partner, value};
  const unsigned dwords = memory_of(s, value).access.bytes / 4;
  std::array<Operand, 4> data;
  for (unsigned i = 0; i < dwords && !is_load; ++i) {
    data[i] = s.part(s.arg(low, 2), i);
    data[dwords + i] = s.part(s.arg(high, 2), i);
  }
  const Operand result = emit_pair(s, s.arg(value, 0), memory_of(s, low).offset, memory_of(s, high).offset, dwords,
                                   is_load ? nullptr : data.data());
  s.attach(memory_of(s, low).access);
  s.attach(memory_of(s, high).access);
  if (is_load) {
    s.define(low, Operand::value(result.id, dwords));
    s.define(high, Operand::value(result.id + dwords, dwords));
  }
  return true;
}

Operand access_lds_halves(Selector& s, Value value, uint32_t offset, unsigned dwords, const Operand* data) {
  const ir::Memory& memory = memory_of(s, value);
  const int64_t first = int64_t{memory.offset} + offset;
  const Operand result = emit_pair(s, s.arg(value, 0), first, first + int64_t{2} * dwords, dwords / 2, data);
  s.attach(slice(memory.access, offset, 4 * dwords));
  return result;
}

}  // namespace comber::select
