#include "opt/defer_unpacking.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/match.h"
#include "ir/properties.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr size_t most_steps = 4;
constexpr size_t phis_remembered = 8;

class Deferrer : ir::Matcher {
 public:
  Deferrer(ir::Function& function, const ir::PassContext& context)
      : Matcher(function), f_(function), context_(context) {}

  void run() {
    for (BlockId block = 1; block < f_.blocks.size(); ++block) {
      if (f_.blocks[block].preds.size() != 2 || f_.blocks[block].loop_header == block) continue;
      const auto phis = ir::phis(f_, block);
      if (std::ranges::any_of(phis, [&](Value phi) { return loaded_side(phi) != 2; })) rewrite(block);
    }
    if (!rewriter_) return;
    rewriter_->replaced.apply_everywhere(f_);
    remove_dead_code(f_);
  }

 private:
  struct Made {
    Value word;
    Value other;
    Value phi;
  };

  [[nodiscard]] bool is_loaded_word(Value value) const {
    const Value load = is(value, Op::extract) ? arg(value, 0) : value;
    return type(value) == Type::b32 && is(load, Op::load);
  }

  /// Lists in `steps_` the operations with constants that lead from a loaded dword to the phi's argument, last first.
  bool find_steps(Value phi, unsigned side) {
    const BlockId pred = f_.blocks[f_[phi].block].preds[side];
    steps_.clear();
    word_ = arg(phi, side);
    for (; f_[word_].block == pred && !is_loaded_word(word_); word_ = arg(word_, 0)) {
      const std::span<const Value> args = f_.args(word_);
      if (steps_.size() == most_steps || args.empty() || args.size() > 3 || !ir::is_pure(f_, word_) ||
          type(word_) > Type::b32 ||
          !std::ranges::all_of(args.subspan(1), [&](Value other) { return is_constant(other); }))
        return false;
      steps_.push_back(word_);
    }
    return f_[word_].block == pred && !steps_.empty();
  }

  /// The position of an argument that is unpacked from a load while the other is a constant, or 2.
  unsigned loaded_side(Value phi) {
    for (unsigned side = 0; side < 2; ++side) {
      const Value other = arg(phi, 1 - side);
      // A phi with `undef` may be uniform behind a divergent branch, which one with a number is not.
      if ((is_constant(other) || (is(other, Op::undef) && divergent(phi))) && find_steps(phi, side)) return side;
    }
    return 2;
  }

  /// Flags that promise something held only in the guard's lanes.
  Value unpack(Value word) {
    ir::Builder& b = rewriter_->builder;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      ir::Node node{f_[*step].op, type(*step), Flag::none, aux(*step), f_[*step].arg_count};
      std::ranges::copy(f_.args(*step), node.args.begin());
      node.args[0] = word;
      word = b.make(node);
    }
    return word;
  }

  /// A dword that unpacks to the constant, or no_value. Equal fields let the phis of one dword share it.
  Value packed_form(Value constant) {
    ir::Builder& b = rewriter_->builder;
    if (!is_constant(constant)) return b.b32(0);
    const auto wanted = static_cast<uint32_t>(bits(constant));
    for (const uint32_t guess : {(wanted & 0xffff) * 0x10001, (wanted >> 16) * 0x10001, (wanted & 0xff) * 0x1010101}) {
      if (unpack(b.b32(guess)) == constant) return b.b32(guess);
    }
    return no_value;
  }

  Value join(Value old, unsigned side, Value other) {
    const auto recent = std::span(made_).last(std::min(made_.size(), phis_remembered));
    const auto found = std::ranges::find_if(recent, [&](const Made& m) { return m.word == word_ && m.other == other; });
    if (found != recent.end()) return found->phi;
    ir::Builder& b = rewriter_->builder;
    const Value phi = b.phi(Type::b32, (f_[old].flags | f_[word_].flags) & Flag::divergent);
    b.set_phi_args(phi, side == 0 ? std::array{word_, other} : std::array{other, word_});
    b.assume(phi, {.zero = known(word_).zero & known(other).zero});
    made_.push_back({word_, other, phi});
    return phi;
  }

  void rewrite(BlockId block) {
    if (!rewriter_) {
      rewriter_.emplace(f_, context_);
      rewriter_->replaced.keep_known_bits();
    }
    made_.clear();
    rewriter_->stream(block, [&](Value value) {
      const unsigned side = is(value, Op::phi) ? loaded_side(value) : 2;
      const bool stays_uniform = side != 2 && (divergent(value) || !divergent(word_));
      const Value other = stays_uniform ? packed_form(arg(value, 1 - side)) : no_value;
      return other == no_value ? rewriter_->keep(value) : unpack(join(value, side, other));
    });
    std::ranges::stable_partition(f_.blocks[block].insts, [&](Value value) { return is(value, Op::phi); });
  }

  ir::Function& f_;
  const ir::PassContext& context_;
  std::optional<Rewriter> rewriter_;
  std::vector<Value> steps_;
  Value word_ = no_value;
  std::vector<Made> made_;  ///< In the block at hand.
};

}  // namespace

void defer_unpacking(ir::Function& function, const ir::PassContext& context) { Deferrer(function, context).run(); }

}  // namespace comber::opt
