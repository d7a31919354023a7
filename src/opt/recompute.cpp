#include "opt/recompute.h"

#include <algorithm>

#include "ir/match.h"

namespace comber::opt {
namespace {

/// Keeping the source alive takes a register too.
constexpr unsigned least_siblings = 3;

class Recomputation : ir::Matcher {
 public:
  Recomputation(ir::Function& function, const Pressure& pressure)
      : Matcher(function), f_(function), pressure_(pressure) {}

  void run(std::span<const Registers> peaks, Registers limit) {
    tight_before_.assign(1, 0);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      const bool is_tight = f_.blocks[block].loop_depth != 0 && peaks[block].vector > limit.vector;
      tight_before_.push_back(tight_before_.back() + (is_tight ? 1 : 0));
    }
    if (tight_before_.back() == 0) return;
    choose();
    copies_.assign(f_.insts.size(), no_value);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) rewrite(block);
    remove_dead_code(f_);
  }

 private:
  [[nodiscard]] bool is_cheap(Value value) const {
    const Op op = f_[value].op;
    const bool is_simple = op == Op::add || (op >= Op::bit_and && op <= Op::ashr);
    return is_simple && is_imm(value, op) && type(value) == Type::b32 && pressure_.size(value).vector != 0;
  }

  /// Whether a tight block lies between the definition of `value` and its use in `block`, that block included.
  [[nodiscard]] bool crosses_tight_block(Value value, BlockId block) const {
    const BlockId home = f_[value].block;
    const BlockId header = f_.blocks[block].loop_header;
    const BlockId last = header != no_block && header > home ? f_.blocks[header].loop_latch : block;
    return f_.blocks[home].loop_depth == 0 && tight_before_[last + 1] != tight_before_[home + 1];
  }

  void choose() {
    chosen_.assign(f_.insts.size(), false);
    siblings_.assign(f_.insts.size(), 0);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value user : f_.blocks[block].insts) {
        if (f_[user].op == Op::phi) continue;
        for (const Value value : f_.args(user)) {
          if (chosen_[value] || !is_cheap(value) || !crosses_tight_block(value, block)) continue;
          chosen_[value] = true;
          ++siblings_[arg(value, 0)];
        }
      }
    }
  }

  void rewrite(BlockId block) {
    std::vector<Value> list;
    list.reserve(f_.blocks[block].insts.size());
    for (const Value user : f_.blocks[block].insts) {
      for (unsigned i = 0; i < f_[user].arg_count && f_[user].op != Op::phi; ++i) {
        const Value value = arg(user, i);
        if (!chosen_[value] || siblings_[arg(value, 0)] < least_siblings || !crosses_tight_block(value, block))
          continue;
        Value& copy = copies_[value];
        if (copy == no_value || f_[copy].block != block) {
          copy = f_.add(f_[value], std::array{arg(value, 0), arg(value, 1)});
          f_[copy].block = block;
          f_.known[copy] = f_.known[value];
          list.push_back(copy);
        }
        f_.args(user)[i] = copy;
      }
      list.push_back(user);
    }
    f_.blocks[block].insts = std::move(list);
  }

  ir::Function& f_;
  const Pressure& pressure_;
  std::vector<uint32_t> tight_before_;  ///< How many tight blocks have a lower number.
  std::vector<bool> chosen_;
  std::vector<uint32_t> siblings_;  ///< How many chosen values have this source.
  std::vector<Value> copies_;       ///< The latest of each.
};

}  // namespace

void recompute_in_tight_loops(ir::Function& function, const Pressure& pressure, std::span<const Registers> peaks,
                              Registers limit) {
  Recomputation(function, pressure).run(peaks, limit);
}

}  // namespace comber::opt
