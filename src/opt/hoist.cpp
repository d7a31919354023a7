#include "opt/hoist.h"

#include <algorithm>
#include <array>

namespace comber::opt {
namespace {

class Hoister {
 public:
  Hoister(ir::Function& function, const Pressure& pressure, std::span<Registers> peaks, Registers limit)
      : f_(function),
        pressure_(pressure),
        peaks_(peaks),
        uses_(count_uses(function)),
        limit_(limit),
        loops_(function.blocks.size()) {}

  void run() {
    for (auto header = static_cast<BlockId>(f_.blocks.size()); header-- > 0;) {
      if (f_.blocks[header].loop_header == header) hoist_from(header);
    }
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      const ir::Block& facts = f_.blocks[block];
      if (facts.loop_header == block && facts.outer_loop != no_block)
        loops_[block].growth += loops_[facts.outer_loop].growth;
      if (facts.loop_header != no_block) peaks_[block] += loops_[facts.loop_header].growth;
    }
  }

 private:
  struct Loop {
    Registers peak;    ///< With what was hoisted from it.
    Registers growth;  ///< Of each of its blocks' peaks.
  };

  /// Steps through a loop's own blocks and the headers of the loops directly inside it.
  [[nodiscard]] BlockId next_in(BlockId header, BlockId block) const {
    return (f_.blocks[block].loop_header == header ? block : f_.blocks[block].loop_latch) + 1;
  }

  void hoist_from(BlockId header) {
    const BlockId latch = f_.blocks[header].loop_latch;
    const BlockId preheader = f_.blocks[header].dominator;
    Registers before;
    for (BlockId block = header; block <= latch; block = next_in(header, block))
      before = highest(std::array{before, f_.blocks[block].loop_header == header ? peaks_[block] : loops_[block].peak});
    Registers used = before;
    std::vector<Value> hoisted;
    for (BlockId block = header; block <= latch; block = next_in(header, block)) {
      if (f_.blocks[block].loop_header != header) continue;
      std::erase_if(f_.blocks[block].insts, [&](Value value) {
        if (!is_invariant(value, header) || !fits(value, used)) return false;
        raise_to(f_, value, preheader);
        hoisted.push_back(value);
        return true;
      });
    }
    std::vector<Value>& list = f_.blocks[preheader].insts;
    list.insert(list.end() - 1, hoisted.begin(), hoisted.end());
    loops_[header] = {used, used};
    loops_[header].growth += -before;
  }

  [[nodiscard]] bool is_invariant(Value value, BlockId header) const {
    const std::span<const Value> args = f_.args(value);
    const auto is_outside = [&](Value arg) { return f_[arg].block < header || f_[arg].block == no_block; };
    return std::all_of(args.begin(), args.end(), is_outside) && can_move(f_, value);
  }

  /// Charges `used` for keeping the value through the loop, less the arguments that need no longer be kept.
  bool fits(Value value, Registers& used) {
    Registers growth = f_[value].op == Op::extract || f_[value].op == Op::trunc16 ? Registers{} : pressure_.size(value);
    for (const Value arg : f_.args(value)) {
      if (uses_[arg] == 1) growth += -pressure_.size(arg);
    }
    if ((growth.vector > 0 && used.vector + growth.vector > limit_.vector) ||
        (growth.scalar > 0 && used.scalar + growth.scalar > limit_.scalar)) {
      return false;
    }
    used += growth;
    return true;
  }

  ir::Function& f_;
  const Pressure& pressure_;
  std::span<Registers> peaks_;
  std::vector<uint32_t> uses_;
  Registers limit_;
  WorkVector<Loop> loops_;  ///< By header.
};

}  // namespace

void hoist_invariants(ir::Function& function, const Pressure& pressure, std::span<Registers> peaks, Registers limit) {
  Hoister(function, pressure, peaks, limit).run();
}

}  // namespace comber::opt
