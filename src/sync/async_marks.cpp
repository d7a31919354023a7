#include "sync/async_marks.h"

#include <algorithm>
#include <array>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Opcode;
using mir::Inst;
using mir::Pseudo;

/// A wait that looks further back waits for this mark instead.
constexpr unsigned tracked_marks = 16;
constexpr uint8_t no_mark = 0xff;

bool is_mark_or_wait(const Inst& inst) {
  return inst.pseudo == Pseudo::async_mark || inst.pseudo == Pseudo::async_wait;
}

template <typename Test>
bool any_instruction(const mir::Function& function, const Test& test) {
  return std::ranges::any_of(function.blocks,
                             [&](const mir::Block& block) { return std::ranges::any_of(block.insts, test); });
}

/// Whether the instruction raises the counter, and lowers it in the order of issue.
bool is_counted_in(Counter counter, const Inst& inst) {
  if (inst.pseudo != Pseudo::none) return false;
  const isa::Row& row = isa::row(inst.opcode);
  if (counter == Counter::tensor)
    return inst.opcode == Opcode::tensor_load_to_lds || inst.opcode == Opcode::tensor_store_from_lds;
  if (counter == Counter::async) return row.has(Effect::asynchronous) && row.has(Effect::to_lds | Effect::from_lds);
  return row.unit == isa::Unit::vmem &&
         (row.has(Effect::to_lds) || (row.has(Effect::loads) && !row.has(Effect::stores)));
}

/// Puts one counter's wait before each `async_wait`.
class MarkFlow {
 public:
  MarkFlow(mir::Function& function, Counter counter, bool is_ordered)
      : function_(function), counter_(counter), is_ordered_(is_ordered), entries_(function.blocks.size(), no_marks()) {}

  void run() {
    while (sweep()) continue;
    std::vector<Inst> output;
    for (mir::BlockId block = 0; block < entries_.size(); ++block) {
      output.clear();
      Ages ages = entries_[block];
      for (const Inst& inst : function_.blocks[block].insts) {
        if (inst.pseudo == Pseudo::async_wait) add_wait(inst, ages, output);
        step(inst, ages);
        output.push_back(inst);
      }
      function_.blocks[block].insts.swap(output);
    }
  }

 private:
  /// The operations since each mark, the latest mark first.
  using Ages = std::array<uint8_t, tracked_marks>;

  static Ages no_marks() {
    Ages ages;
    ages.fill(no_mark);
    return ages;
  }

  void step(const Inst& inst, Ages& ages) const {
    if (inst.pseudo == Pseudo::async_mark) {
      std::shift_right(ages.begin(), ages.end(), 1);
      ages[0] = 0;
    } else if (is_ordered_ && is_counted_in(counter_, inst)) {
      for (uint8_t& age : ages) age += age < no_mark - 1 ? 1 : 0;
    }
  }

  /// Tells whether a loop's header has learnt anything.
  bool sweep() {
    bool changed = false;
    for (mir::BlockId block = 0; block < entries_.size(); ++block) {
      Ages ages = entries_[block];
      for (const Inst& inst : function_.blocks[block].insts) step(inst, ages);
      for (const mir::BlockId successor : function_.blocks[block].succs) {
        const Ages before = entries_[successor];
        for (unsigned i = 0; i < tracked_marks; ++i) entries_[successor][i] = std::min(before[i], ages[i]);
        changed = changed || (successor <= block && before != entries_[successor]);
      }
    }
    return changed;
  }

  void add_wait(const Inst& request, const Ages& ages, std::vector<Inst>& output) {
    const unsigned age = ages[std::min(function_.uses(request)[0].id, tracked_marks - 1)];
    if (age == no_mark) return;
    isa::WaitCounts counts;
    counts[counter_] = std::min(age, isa::counter_maximum(function_.target, counter_) - 1);
    const Opcode opcode = isa::wait_opcode(function_.target, counter_);
    output.push_back(function_.make({.opcode = opcode, .location = request.location}, {},
                                    {mir::Operand::constant(isa::pack_wait(function_.target, opcode, counts))}));
  }

  mir::Function& function_;
  Counter counter_;
  bool is_ordered_;
  std::vector<Ages> entries_;
};

}  // namespace

void resolve_async_marks(mir::Function& function) {
  if (!any_instruction(function, is_mark_or_wait)) return;
  if (isa::counter_maximum(function.target, Counter::async) == 0) {
    MarkFlow(function, Counter::vm, true).run();
  } else {
    const bool sees_all = !function.uses_stack_pointer;  // It has neither a caller nor callees.
    const auto stores = [](const Inst& inst) {
      return is_counted_in(Counter::async, inst) && isa::row(inst.opcode).has(Effect::from_lds);
    };
    for (const Counter counter : {Counter::async, Counter::tensor}) {
      if (sees_all && !any_instruction(function, [&](const Inst& inst) { return is_counted_in(counter, inst); }))
        continue;
      // Asynchronous loads and stores overtake each other.
      MarkFlow(function, counter, counter == Counter::tensor || (sees_all && !any_instruction(function, stores))).run();
    }
  }
  for (mir::Block& block : function.blocks) std::erase_if(block.insts, is_mark_or_wait);
}

}  // namespace comber::sync
