#pragma once

#include <span>
#include <vector>

#include "opt/cloner.h"

namespace comber::opt {

/// Puts a callee's code where the builder is. It can pause at the callee's own calls, for their code to go in too.
class BodyCopy {
 public:
  BodyCopy(ir::Builder& builder, const ir::Function& callee, std::span<const Value> arguments, Type result,
           Cloner::Scopes scopes);
  BodyCopy(const BodyCopy&) = delete;
  BodyCopy& operator=(const BodyCopy&) = delete;

  /// Goes on to the next of the sorted calls in `stops`, and gives it; no_value at the end.
  Value copy_until(std::span<const Value> stops) { return call_ = cloner_.copy_until(stops); }
  /// For that call.
  std::vector<Value> call_arguments();
  void set_call_result(Value result) { cloner_.set(call_, result); }

  /// Leaves the builder where the callee's returns meet, and gives its result.
  Value finish(Program& program);

  const ir::Function& callee;

 private:
  void mark_lifetimes(Op marker);

  ir::Builder& b_;
  Type result_;
  uint32_t location_;
  Value first_;
  std::vector<uint32_t> slots_;  ///< The caller's, by the callee's.
  std::vector<bool> has_markers_;
  Cloner cloner_;
  Value call_ = no_value;
};

}  // namespace comber::opt
