#pragma once

#include <span>
#include <vector>

#include "ir/builder.h"

// Control flow that lowering makes inside one LLVM instruction.
namespace comber::import {

/// A loop that runs at least once. Its body is whatever is built between the constructor and `repeat_while`.
class DoLoop {
 public:
  DoLoop(ir::Builder& builder, std::span<const ir::Value> initial)
      : b_(builder), header_(builder.new_block()), initial_(initial.begin(), initial.end()) {
    b_.jump(header_);
    b_.set_block(header_);
    for (const ir::Value value : initial_) phis_.push_back(b_.phi(b_.type(value)));
  }

  /// The values of the loop's variables in this iteration.
  [[nodiscard]] std::span<const ir::Value> variables() const { return phis_; }

  void repeat_while(ir::Value condition, std::span<const ir::Value> next) {
    const ir::BlockId exit = b_.new_block();
    b_.branch(condition, header_, exit);
    for (size_t i = 0; i < phis_.size(); ++i) b_.set_phi_args(phis_[i], std::array{initial_[i], next[i]});
    b_.set_block(exit);
  }

 private:
  ir::Builder& b_;
  ir::BlockId header_;
  std::vector<ir::Value> initial_;
  std::vector<ir::Value> phis_;
};

/// Builds `body()` so that it runs only if the condition holds.
template <typename Body>
void build_if(ir::Builder& builder, ir::Value condition, const Body& body) {
  if (const auto known = builder.constant_bits(condition)) {
    if (*known != 0) body();
    return;
  }
  const ir::BlockId taken = builder.new_block();
  const ir::BlockId join = builder.new_block();
  builder.branch(condition, taken, join);
  builder.set_block(taken);
  body();
  builder.jump(join);
  builder.set_block(join);
}

}  // namespace comber::import
