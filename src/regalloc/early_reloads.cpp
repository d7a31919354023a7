#include "regalloc/early_reloads.h"

#include <algorithm>

namespace comber::regalloc {

using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

namespace {

/// How many instructions early a reload may be issued, and how many registers such reloads may hold.
constexpr uint32_t farthest_fetch = 192;
constexpr uint32_t most_fetched = 16;

}  // namespace

void EarlyReloads::begin_block() {
  residents_.take_first_miss();
  ahead_ = 0;
  fetched_.clear();
}

/// An instruction must be seen again if one of its sources has been evicted.
void EarlyReloads::rewind() {
  ahead_ = std::min(ahead_, (residents_.take_first_miss() - layout_.read_point(residents_.block(), 0)) / 2);
}

void EarlyReloads::fetch_ahead() {
  const mir::Block& block = function_.blocks[residents_.block()];
  const uint32_t index = residents_.index();
  rewind();
  std::erase_if(fetched_, [&](uint32_t reader) { return reader < index; });
  ahead_ = std::max(ahead_, index);
  for (; ahead_ < std::min<size_t>(block.insts.size(), index + farthest_fetch); ++ahead_) {
    const Inst& inst = block.insts[ahead_];
    if (inst.pseudo == Pseudo::call || inst.pseudo >= Pseudo::assembly) return;
    const uint32_t count = list_absent_sources(inst);
    if (count == 0 || count > most_fetched) continue;
    if (fetched_.size() + count > most_fetched ||
        !residents_.has_room_until(layout_.read_point(residents_.block(), ahead_), count))
      return;
    fetched_.insert(fetched_.end(), count, ahead_);
    const uint32_t reader = ahead_;
    residents_.make_room(residents_.point(), count);
    rewind();
    for (const Operand& run : absent_) {
      if (is_in_memory(run)) residents_.reload(run.id, run.count, inst.location);
    }
    if (ahead_ != reader) return;
  }
}

/// Lists in `absent_` the sources that are in memory, a reg_sequence's neighbouring parts as one. Returns their dwords.
uint32_t EarlyReloads::list_absent_sources(const Inst& inst) {
  absent_.clear();
  uint32_t count = 0;
  for (const Operand& use : function_.uses(inst)) {
    if (!uses_.is_ours(use) || !is_in_memory(use)) continue;
    count += use.count;
    if (inst.pseudo == Pseudo::reg_sequence && !absent_.empty() && absent_.back().id + absent_.back().count == use.id) {
      absent_.back().count += use.count;
    } else {
      absent_.push_back(use);
    }
  }
  return count;
}

bool EarlyReloads::is_in_memory(const Operand& operand) const {
  if (operand.count == 1 && residents_.can_recompute(operand.id)) return false;
  for (Value value = operand.id; value < operand.id + operand.count; ++value) {
    const Operand& source = places_.known_source(value);
    if (residents_.contains(value) || places_.def_block_of(value) == mir::no_block ||
        !(source.is_none() || source.is_value()))
      return false;
  }
  return true;
}

}  // namespace comber::regalloc
