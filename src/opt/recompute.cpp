#include "opt/recompute.h"

#include <algorithm>

#include "ir/match.h"

namespace comber::opt {
namespace {

/// Keeping the source alive takes a register too.
constexpr unsigned least_siblings = 3;
constexpr uint32_t none = ~uint32_t{0};

/// `step` applies a constant to `source`; then a scalar may be added.
struct Recipe {
  Value step;
  Value source;
  Value addend;
};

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
  [[nodiscard]] bool applies_constant(Value value) const {
    const Op op = f_[value].op;
    const bool is_simple = op == Op::add || has_trait(op, Trait::bitwise | Trait::shift);
    return is_simple && is_imm(value, op) && type(value) == Type::b32 && pressure_.size(value).vector != 0;
  }

  /// The step that applies a constant on the way to `value`: itself, or what it adds a scalar to. Otherwise no_value.
  [[nodiscard]] Value first_step(Value value) const {
    if (applies_constant(value)) return value;
    if (!is(value, Op::add) || type(value) != Type::b32) return no_value;
    const unsigned side = pressure_.size(arg(value, 0)).vector != 0 ? 0 : 1;
    const bool adds_scalar = pressure_.size(arg(value, 1 - side)).vector == 0;
    return adds_scalar && applies_constant(arg(value, side)) ? arg(value, side) : no_value;
  }

  /// Whether a block that is short of registers lies between the definition of `value` and its use in `block`,
  /// inclusive.
  [[nodiscard]] bool crosses_tight_block(Value value, BlockId block) const {
    const BlockId def_block = f_[value].block;
    const BlockId header = f_.blocks[block].loop_header;
    const BlockId last = header != no_block && header > def_block ? f_.blocks[header].loop_latch : block;
    return f_.blocks[def_block].loop_depth == 0 && tight_before_[last + 1] != tight_before_[def_block + 1];
  }

  void choose() {
    recipe_of_.assign(f_.insts.size(), none);
    siblings_.assign(f_.insts.size(), 0);
    for (BlockId block = 0; block < f_.blocks.size(); ++block) {
      for (const Value user : f_.blocks[block].insts) {
        if (f_[user].op == Op::phi) continue;
        for (const Value value : f_.args(user)) {
          const Value step = recipe_of_[value] == none ? first_step(value) : no_value;
          if (step == no_value || !crosses_tight_block(value, block)) continue;
          recipe_of_[value] = static_cast<uint32_t>(recipes_.size());
          const Value addend = step == value ? no_value : arg(value, arg(value, 0) == step ? 1 : 0);
          recipes_.push_back({step, arg(step, 0), addend});
          ++siblings_[arg(step, 0)];
        }
      }
    }
  }

  Value copy_into(BlockId block, std::vector<Value>& list, Value value, std::array<Value, 2> args) {
    Value& copy = copies_[value];
    if (copy != no_value && f_[copy].block == block) return copy;
    copy = f_.add(f_[value], args);
    f_[copy].block = block;
    f_.known[copy] = f_.known[value];
    list.push_back(copy);
    return copy;
  }

  void rewrite(BlockId block) {
    std::vector<Value> list;
    list.reserve(f_.blocks[block].insts.size());
    for (const Value user : f_.blocks[block].insts) {
      for (unsigned i = 0; i < f_[user].arg_count && f_[user].op != Op::phi; ++i) {
        const Value value = arg(user, i);
        if (recipe_of_[value] == none) continue;
        const auto [step, source, addend] = recipes_[recipe_of_[value]];
        if (siblings_[source] < least_siblings || !crosses_tight_block(value, block)) continue;
        Value copy = copy_into(block, list, step, {source, arg(step, 1)});
        if (addend != no_value) copy = copy_into(block, list, value, {copy, addend});
        f_.args(user)[i] = copy;
      }
      list.push_back(user);
    }
    f_.blocks[block].insts = std::move(list);
  }

  ir::Function& f_;
  const Pressure& pressure_;
  WorkVector<uint32_t> tight_before_;  ///< How many tight blocks have a lower number.
  WorkVector<uint32_t> recipe_of_;     ///< For each chosen value.
  WorkVector<Recipe> recipes_;
  WorkVector<uint32_t> siblings_;  ///< How many chosen values have this source.
  WorkVector<Value> copies_;       ///< The latest of each.
};

}  // namespace

void recompute_in_tight_loops(ir::Function& function, const Pressure& pressure, std::span<const Registers> peaks,
                              Registers limit) {
  Recomputation(function, pressure).run(peaks, limit);
}

}  // namespace comber::opt
