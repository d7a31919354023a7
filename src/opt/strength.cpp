#include "opt/strength.h"

#include <algorithm>

#include "ir/cfg.h"
#include "opt/linear_form.h"
#include "opt/strides.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

/// Each takes a vector register for the whole loop.
constexpr unsigned most_added_counters = 4;

class StrengthReduction : ir::Matcher {
 public:
  StrengthReduction(ir::Function& function, const ir::PassContext& context)
      : Matcher(function),
        f_(function),
        rewriter_(function, context),
        b_(rewriter_.builder),
        users_(function.insts.size()) {}

  void run() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        for (const Value operand : f_.args(value))
          users_[operand] = {users_[operand].count + 1, users_[operand].mixed ^ value};
      }
    }
    rewriter_.replaced.keep_known_bits();
    bool changed = false;
    for (header_ = 0; header_ < f_.blocks.size(); ++header_) {
      if (f_.blocks[header_].loop_header != header_) continue;
      for (const Value phi : ir::phis(f_, header_)) changed |= reduce(phi);
    }
    if (changed) rewriter_.replaced.apply_everywhere(f_);
    if (count_products()) {
      rewriter_.replaced.apply_everywhere(f_);
      changed = true;
    }
    if (changed) remove_dead_code(f_);
  }

 private:
  struct Users {
    uint32_t count = 0;
    Value mixed = 0;  ///< The exclusive or of all users. Taking out the known ones leaves the last.
  };

  [[nodiscard]] bool is_invariant(Value value) const { return is_constant(value) || f_[value].block < header_; }

  /// Whether `user` only scales `source` or adds an invariant to it.
  [[nodiscard]] bool is_affine(Value user, Value source) const {
    const BlockId block = f_[user].block;
    if (block > f_.blocks[header_].loop_latch || f_[user].arg_count != 2) return false;
    const Value other = arg(user, arg(user, 0) == source ? 1 : 0);
    if (!is_invariant(other) || (type(user) == Type::b64 && divergent(other) && !divergent(source))) return false;
    return is_sum(*this, user, Extension::none) || is(user, Op::mul) || (is(user, Op::shl) && arg(user, 0) == source);
  }

  /// The position of the back edge among the header's predecessors.
  [[nodiscard]] unsigned back_edge() const { return f_.blocks[header_].preds[0] < header_ ? 1 : 0; }

  /// The invariant that a phi of the header adds in each iteration, or no_value.
  [[nodiscard]] Value step_of(Value phi) const {
    if (!is(phi, Op::phi) || f_[phi].block != header_) return no_value;
    const Value next = arg(phi, back_edge());
    if (!is(next, Op::add) || (arg(next, 0) != phi && arg(next, 1) != phi)) return no_value;
    const Value step = arg(next, arg(next, 0) == phi ? 1 : 0);
    return is_invariant(step) ? step : no_value;
  }

  /// The product's only user, if that adds an invariant to it in the same loop; otherwise no_value.
  [[nodiscard]] Value sum_with_invariant(Value product) const {
    const Value user = users_[product].mixed;
    const bool is_such = users_[product].count == 1 && is(user, Op::add) && is_affine(user, product) &&
                         f_.blocks[f_[user].block].loop_header == header_;
    return is_such ? user : no_value;
  }

  /// Gives a counter of its own to each of a loop's first few products of a counter and an invariant, where the
  /// product is slow or the counter saves an addition too.
  bool count_products() {
    std::vector<Value> products;
    for (const ir::Block& block : f_.blocks) {
      if (block.loop_depth == 0) continue;
      std::copy_if(block.insts.begin(), block.insts.end(), std::back_inserter(products), [&](Value value) {
        if (!is(value, Op::mul) || type(value) != Type::b32 || value >= users_.size() || users_[value].count == 0)
          return false;
        if (divergent(value)) return !(fits_u24(arg(value, 0)) && fits_u24(arg(value, 1)));
        header_ = block.loop_header;
        return sum_with_invariant(value) != no_value;
      });
    }
    std::vector<uint8_t> added(products.empty() ? 0 : f_.blocks.size());
    bool changed = false;
    for (const Value product : products) {
      header_ = f_.blocks[f_[product].block].loop_header;
      if (added[header_] == most_added_counters || rewriter_.replaced(product) != product || !add_counter(product))
        continue;
      ++added[header_];
      changed = true;
    }
    return changed;
  }

  bool add_counter(Value product) {
    const unsigned side = is_invariant(arg(product, 0)) ? 1 : 0;
    const Value factor = arg(product, 1 - side);
    Value counter = arg(product, side);
    Value offset = b_.b32(0);
    if (!is_invariant(factor) || is_invariant(counter)) return false;
    if (is_sum(*this, counter, Extension::none)) {
      const unsigned fixed = is_invariant(arg(counter, 0)) ? 0 : 1;
      offset = arg(counter, fixed);
      counter = arg(counter, 1 - fixed);
    }
    const Value step = step_of(counter);
    if (step == no_value || !is_invariant(offset)) return false;

    const unsigned back = back_edge();
    b_.set_location(f_[product].location);
    b_.set_block(f_.blocks[header_].preds[1 - back]);
    std::array<Value, 2> incoming{};
    incoming[1 - back] = b_.mul(b_.add(arg(counter, 1 - back), offset), factor);
    const Value stride = b_.mul(step, factor);
    const Value sum = sum_with_invariant(product);
    if (sum != no_value) incoming[1 - back] = b_.add(incoming[1 - back], arg(sum, arg(sum, 0) == product ? 1 : 0));
    const Value counted = sum != no_value ? sum : product;
    b_.set_block(header_);
    const Value phi = b_.phi(Type::b32, f_[counted].flags & Flag::divergent);
    b_.set_block(f_.blocks[header_].loop_latch);
    incoming[back] = b_.add(phi, stride);
    b_.set_phi_args(phi, incoming);
    b_.assume(phi, {low_mask(std::min(trailing_zeros(known(stride)), trailing_zeros(known(incoming[1 - back]))))});
    rewriter_.replaced.set(counted, phi);
    return true;
  }

  /// A flag may be broken in an iteration that does not use the value, and a counter would carry that poison on.
  void drop_promises(Value value, Op op) {
    f_[value].op = op;
    f_[value].flags &= Flag::divergent;
    f_.known[value] = compute_known_bits(f_, value);
  }

  bool reduce(Value phi) {
    const unsigned back = back_edge();
    const Value next = arg(phi, back);
    Value first = arg(phi, 1 - back);
    Value step = step_of(phi);
    if (step == no_value || next >= users_.size() || users_[phi].count + users_[next].count != 3) return false;
    const Value source = users_[phi].count == 2 ? phi : next;
    Value last = source;
    ir::KnownBits promised;
    b_.set_block(f_.blocks[header_].preds[1 - back]);
    for (Value user = users_[source].mixed ^ phi ^ next ^ source; is_affine(user, last); user = users_[last].mixed) {
      const Value other = arg(user, arg(user, 0) == last ? 1 : 0);
      const bool scales = is(user, Op::mul) || is(user, Op::shl);
      first = b_.binary(scales ? f_[user].op : Op::add, first, other);
      if (scales) step = b_.binary(f_[user].op, step, other);
      promised = known(user);
      drop_promises(user, scales ? f_[user].op : Op::add);
      last = user;
      if (users_[last].count != 1) break;
    }
    if (last == source) return false;
    f_.args(phi)[1 - back] = first;
    f_.args(next)[0] = phi;
    f_.args(next)[1] = step;
    for (const Value value : {phi, next}) {
      f_[value].flags = f_[last].flags & Flag::divergent;
      f_.known[value] = value == source ? known(last) : ir::KnownBits{};
    }
    // `last` becomes `source + 0`, so that it is right if folding reads it before its users are rewritten.
    f_[last].op = Op::add;
    f_.args(last)[0] = source;
    f_.args(last)[1] = b_.constant(type(last), 0);
    f_.known[last] = promised;
    rewriter_.replaced.set(last, source);
    return true;
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  std::vector<Users> users_;
  BlockId header_ = 0;
};

}  // namespace

void reduce_strength(ir::Function& function, const ir::PassContext& context) {
  step_by_strides(function, context);
  const auto is_in_loop = [](const ir::Block& block) { return block.loop_depth != 0; };
  if (std::any_of(function.blocks.begin(), function.blocks.end(), is_in_loop) && !has_whole_wave_code(function))
    StrengthReduction(function, context).run();
}

}  // namespace comber::opt
