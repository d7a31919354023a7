#include "emit/scope_tree.h"

#include <llvm/BinaryFormat/Dwarf.h>

namespace comber::emit {

using namespace llvm::dwarf;

ScopeTree::ScopeTree(const Program& program, const FunctionCode& code) : program_(program), debug_(*program.debug) {
  const auto size = static_cast<uint32_t>(4 * code.code.size());
  uint32_t current = 0;
  for (const LocationMark& mark : code.locations) {
    const SourceLocation& location = program.locations[mark.location];
    const uint32_t node = mark.offset < size ? node_for(location.scope, location.inlined_at) : none;
    if (node != none) move(std::exchange(current, node), node, mark.offset);
  }
  if (nodes.empty()) return;
  move(current, 0, size);
  nodes[0].ranges = {{0, size}};
  for (const VariablePlace& place : code.variables) {
    const auto found =
        known_.find(key(debug_.entries[place.home.variable].scope, program.locations[place.home.location].inlined_at));
    if (found != known_.end()) nodes[found->second].variables.push_back(&place);
  }
}

/// `none` if the scope does not lead up to the function.
uint32_t ScopeTree::node_for(uint32_t entry, uint32_t call) {
  uint32_t node = none;
  for (missing_.clear();;) {
    if (const auto found = known_.find(key(entry, call)); found != known_.end()) {
      node = found->second;
      break;
    }
    const uint16_t tag = debug_.entries[entry].tag;
    const bool is_root = tag == DW_TAG_subprogram && call == 0;
    if ((tag != DW_TAG_subprogram && tag != DW_TAG_lexical_block) || (is_root && !nodes.empty())) return none;
    missing_.emplace_back(entry, call);
    if (is_root) break;
    const SourceLocation& site = program_.locations[call];
    std::tie(entry, call) = tag == DW_TAG_subprogram ? std::pair(site.scope, site.inlined_at)
                                                     : std::pair(debug_.entries[entry].scope, call);
  }
  for (; !missing_.empty(); missing_.pop_back()) {
    const auto added = static_cast<uint32_t>(nodes.size());
    nodes.push_back({missing_.back().first, missing_.back().second, node, node == none ? 0 : nodes[node].depth + 1});
    if (node != none) nodes[node].children.push_back(added);
    known_.emplace(key(nodes.back().entry, nodes.back().call), node = added);
  }
  return node;
}

/// Ends the ranges of the scopes that are left, and begins those of the scopes that are entered.
void ScopeTree::move(uint32_t from, uint32_t to, uint32_t offset) {
  while (from != to) {
    if (nodes[from].depth >= nodes[to].depth) {
      nodes[from].ranges.back().end = offset;
      from = nodes[from].parent;
    } else {
      nodes[to].ranges.push_back({offset, offset});
      to = nodes[to].parent;
    }
  }
}

}  // namespace comber::emit
