#include "opt/strength.h"

#include <algorithm>

#include "ir/cfg.h"
#include "opt/linear_form.h"
#include "opt/strides.h"

namespace comber::opt {
namespace {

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
    bool changed = false;
    for (header_ = 0; header_ < f_.blocks.size(); ++header_) {
      if (f_.blocks[header_].loop_header != header_) continue;
      for (const Value phi : ir::phis(f_, header_)) changed |= reduce(phi);
    }
    if (!changed) return;
    rewriter_.replaced.apply_everywhere(f_);
    remove_dead_code(f_);
  }

 private:
  struct Users {
    uint32_t count = 0;
    Value mixed = 0;  ///< Their exclusive or, which names the last one when the others are known.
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

  bool reduce(Value phi) {
    const unsigned back = f_.blocks[header_].preds[0] < header_ ? 1 : 0;
    const Value next = arg(phi, back);
    if (!is(next, Op::add) || next >= users_.size() || (arg(next, 0) != phi && arg(next, 1) != phi)) return false;
    Value first = arg(phi, 1 - back);
    Value step = arg(next, arg(next, 0) == phi ? 1 : 0);
    if (!is_invariant(step) || users_[phi].count + users_[next].count != 3) return false;
    const Value source = users_[phi].count == 2 ? phi : next;
    Value last = source;
    b_.set_block(f_.blocks[header_].preds[1 - back]);
    for (Value user = users_[source].mixed ^ phi ^ next ^ source; is_affine(user, last); user = users_[last].mixed) {
      const Value other = arg(user, arg(user, 0) == last ? 1 : 0);
      const bool scales = is(user, Op::mul) || is(user, Op::shl);
      first = b_.binary(scales ? f_[user].op : Op::add, first, other);
      if (scales) step = b_.binary(f_[user].op, step, other);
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
  if (std::any_of(function.blocks.begin(), function.blocks.end(), is_in_loop))
    StrengthReduction(function, context).run();
}

}  // namespace comber::opt
