#pragma once

#include <string_view>
#include <vector>

#include "import/plan/module_plan.h"

namespace comber::import {

using source::Node;
using source::Ref;

/// The function that is being lowered, as the reader and the plan describe it. Nothing here makes an instruction.
class SourceFunction {
 public:
  SourceFunction(ModulePlan& module_plan, uint32_t index);

  [[nodiscard]] const Node& node(Ref ref) const {
    return source::is_constant(ref) ? source.constant(ref) : global.nodes[ref];
  }
  [[nodiscard]] const TypeInfo& type_of(Ref ref) const { return types[node(ref).type]; }
  [[nodiscard]] Ref operand(const Node& user, unsigned index) const { return source.pool[user.first + index]; }
  [[nodiscard]] const Node& operand_node(const Node& user, unsigned index) const { return node(operand(user, index)); }
  [[nodiscard]] const TypeInfo& operand_type(const Node& user, unsigned index) const {
    return type_of(operand(user, index));
  }
  /// An operand that must be a constant.
  [[nodiscard]] uint64_t immediate(const Node& user, unsigned index) const;
  /// The text of a metadata operand: a string, or a tuple of one.
  [[nodiscard]] std::string_view metadata_text(Ref ref) const;
  [[nodiscard]] uint32_t use_count(Ref ref) const;

  [[nodiscard]] std::string_view callee_name(const Node& call) const;
  /// Fails if the chip lacks the instruction that a call needs, and names the chips that have it.
  void require(isa::Opcode opcode, const Node& call, std::string_view variant = {}) const;
  [[noreturn]] void refuse_without_library(const Node& call) const;

  ModulePlan& plan;
  const source::Module& source;
  const TypeTable& types;
  const isa::Target& target;
  const uint32_t global_index;
  const source::Global& global;
  const GlobalPlan& planned;
  const std::vector<uint32_t> order;  ///< The reachable blocks, in reverse post-order.

 private:
  mutable std::vector<uint32_t> use_counts_;  ///< By node, once needed.
};

}  // namespace comber::import
