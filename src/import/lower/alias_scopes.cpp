#include "import/lower/alias_scopes.h"

#include <algorithm>

namespace comber::import {

using source::Attachment;
using source::MetadataId;
using source::Node;

namespace {

/// For each block, whether it lies on a cycle, reducible or not. This is the second half of Kosaraju's algorithm.
std::vector<bool> find_cycles(const source::Module& module, const source::Global& function,
                              std::span<const uint32_t> order) {
  constexpr uint32_t none = ~uint32_t{0};
  std::vector<std::vector<uint32_t>> preds(function.block_count());
  for (const uint32_t block : order) {
    for (const uint32_t next : module.literals(function.nodes[function.block_starts[block + 1] - 1]))
      preds[next].push_back(block);
  }
  std::vector<uint32_t> component(preds.size(), none);
  std::vector<bool> on_cycle(preds.size());
  std::vector<uint32_t> work;
  for (const uint32_t root : order) {
    if (component[root] != none) continue;
    component[root] = root;
    for (work.assign(1, root); !work.empty();) {
      const uint32_t block = work.back();
      work.pop_back();
      for (const uint32_t pred : preds[block]) {
        if (component[pred] == none) {
          component[pred] = root;
          work.push_back(pred);
        }
        if (component[pred] == root) on_cycle[block] = true;
      }
    }
  }
  return on_cycle;
}

}  // namespace

void AliasScopes::find(const ModulePlan& plan, const source::Global& function, std::span<const uint32_t> order,
                       std::vector<AliasDomain>& domains) {
  source_ = &plan.source;
  domains_ = &domains;
  std::vector<bool> on_cycle;
  for (const uint32_t block : order) {
    for (source::Ref ref = function.block_starts[block]; ref < function.block_starts[block + 1]; ++ref) {
      const Node& node = function.nodes[ref];
      if (node.opcode != source::Opcode::call) continue;
      const uint32_t callee = plan.named_global(source_->operands(node).back());
      if (callee == ModulePlan::no_global || plan.globals[callee].callee.kind != Builtin::declare_scope) continue;
      if (on_cycle.empty()) on_cycle = find_cycles(*source_, function, order);
      for (const MetadataId scope : declared_by(node)) {
        Declarations& declarations = declarations_[scope];
        declarations.repeats |= ++declarations.ahead > 1 || on_cycle[block];
      }
    }
  }
}

std::span<const MetadataId> AliasScopes::declared_by(const Node& call) const {
  const source::Ref list = source_->operands(call)[0];
  if (!source::is_constant(list) || source_->constant(list).opcode != source::Opcode::metadata) return {};
  return source_->members(source_->constant(list).aux);
}

void AliasScopes::declare(const Node& call) {
  for (const MetadataId scope : declared_by(call)) --declarations_[scope].ahead;
}

/// Zero for scopes past the 64th, and for one that may be declared anew between this access and a later one.
uint64_t AliasScopes::bit_of(MetadataId scope) {
  const auto index = static_cast<size_t>(std::ranges::find(scopes_, scope) - scopes_.begin());
  if (index < scopes_.size()) return uint64_t{1} << index;
  if (index == 64 || source_->members(scope).size() < 2) return 0;
  const auto declared = declarations_.find(scope);
  const bool repeats = declared != declarations_.end() && declared->second.repeats;
  if (repeats && declared->second.ahead != 0) return 0;
  scopes_.push_back(scope);
  const MetadataId id = source_->members(scope)[1];
  const auto place = static_cast<size_t>(std::ranges::find(domain_ids_, id) - domain_ids_.begin());
  if (place == domain_ids_.size()) {
    domain_ids_.push_back(id);
    domains_->emplace_back();
  }
  AliasDomain& domain = (*domains_)[place];
  domain.scopes |= uint64_t{1} << index;
  domain.per_iteration |= repeats;
  return uint64_t{1} << index;
}

/// A `noalias` list does without the scopes that have no bit, and an `alias.scope` list is dropped whole.
void AliasScopes::describe(const Node& inst, MemoryAccess& access) {
  for (const MetadataId scope : source_->members(source_->attachment(inst, Attachment::alias_scope))) {
    const uint64_t bit = bit_of(scope);
    access.alias_scopes = bit == 0 ? 0 : access.alias_scopes | bit;
    if (bit == 0) break;
  }
  for (const MetadataId scope : source_->members(source_->attachment(inst, Attachment::noalias)))
    access.noalias_scopes |= bit_of(scope);
}

}  // namespace comber::import
