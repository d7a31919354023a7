#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "emit/function_code.h"
#include "program/debug_info.h"

namespace comber::emit {

/// The blocks and inlined calls of one function, with the code that belongs to each.
class ScopeTree {
 public:
  static constexpr uint32_t none = ~uint32_t{0};

  struct Node {
    uint32_t entry = 0;  ///< A subprogram or a lexical block.
    uint32_t call = 0;   ///< The location at which its subprogram is inlined.
    uint32_t parent = none;
    uint32_t depth = 0;
    std::vector<uint32_t> children;
    std::vector<CodeRange> ranges;
    std::vector<const VariablePlace*> variables;
  };

  /// Linear in the marks and the nodes, but for the depth of each step between scopes.
  ScopeTree(const Program& program, const FunctionCode& code);

  /// The first is the function itself. Empty if no location has a scope.
  std::vector<Node> nodes;

 private:
  static uint64_t key(uint32_t entry, uint32_t call) { return uint64_t{entry} << 32 | call; }
  uint32_t node_for(uint32_t entry, uint32_t call);
  void move(uint32_t from, uint32_t to, uint32_t offset);

  const Program& program_;
  const DebugInfo& debug_;
  std::unordered_map<uint64_t, uint32_t> known_;
  std::vector<std::pair<uint32_t, uint32_t>> missing_;
};

}  // namespace comber::emit
