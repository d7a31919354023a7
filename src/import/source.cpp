#include "import/source.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/worker_memory.h"

namespace comber::import::source {

std::span<const std::string_view> attachment_names() {
  static constexpr std::array<std::string_view, 13> names{"range",
                                                          "alias.scope",
                                                          "noalias",
                                                          "noalias.addrspace",
                                                          "nontemporal",
                                                          "invariant.load",
                                                          "fpmath",
                                                          "mmra",
                                                          "amdgpu.no.fine.grained.memory",
                                                          "amdgpu.no.remote.memory",
                                                          "amdgpu.ignore.denormal.mode",
                                                          "noundef",
                                                          "tbaa"};
  return names;
}

bool set_scope(Node& node, std::string_view name) {
  static constexpr std::array<std::string_view, 6> names{"singlethread", "wavefront", "workgroup",
                                                         "cluster",      "agent",     ""};
  constexpr std::string_view suffix = "-one-as";
  node.one_address_space = name == "one-as" || name.ends_with(suffix);
  if (node.one_address_space) name.remove_suffix(std::min(name.size(), suffix.size()));
  const auto* const found = std::find(names.begin(), names.end(), name);
  node.scope = static_cast<Scope>(found - names.begin());
  return found != names.end();
}

Ordering merge_orderings(Ordering success, Ordering failure) {
  return success == Ordering::release && failure == Ordering::acquire ? Ordering::acq_rel : std::max(success, failure);
}

void set_convention(Global& function, unsigned number) {
  switch (number) {
    case 76:  // spir_kernel
    case 91:  // amdgpu_kernel
      function.convention = FunctionKind::kernel;
      return;
    case 104:
    case 105:
    case 124: fail("the chain and whole-wave calling conventions are not supported");
    default: break;
  }
  const auto* shader = std::ranges::find(shader_conventions, number, &ShaderConvention::number);
  if (shader == shader_conventions.end()) return;
  function.convention = FunctionKind::shader;
  function.stage = shader->stage;
}

const std::string_view* Attributes::find(std::string_view key) const {
  for (const auto& [name, value] : strings) {
    if (name == key) return &value;
  }
  return nullptr;
}

uint32_t Module::add_string(std::string_view text) {
  strings.push_back(text);
  return static_cast<uint32_t>(strings.size() - 1);
}

MetadataId Module::add_metadata(Metadata node) {
  metadata.push_back(node);
  return static_cast<MetadataId>(metadata.size() - 1);
}

Metadata Module::tuple(std::span<const MetadataId> members) {
  const auto first = static_cast<uint32_t>(pool.size());
  pool.insert(pool.end(), members.begin(), members.end());
  return {Metadata::Kind::tuple, first, static_cast<uint32_t>(members.size())};
}

std::span<const MetadataId> Module::members(MetadataId tuple) const {
  if (tuple >= metadata.size() || metadata[tuple].kind != Metadata::Kind::tuple) return {};
  return {pool.data() + metadata[tuple].first, metadata[tuple].count};
}

std::string_view Module::text(MetadataId string) const {
  if (string >= metadata.size() || metadata[string].kind != Metadata::Kind::string) return {};
  return strings[metadata[string].first];
}

const Node* Module::value(MetadataId id) const {
  return id < metadata.size() && metadata[id].kind == Metadata::Kind::value ? &constant(metadata[id].first) : nullptr;
}

uint64_t Module::number(MetadataId id) const {
  const Node* node = value(id);
  return node != nullptr && node->opcode == Opcode::scalar ? node->bits() : 0;
}

Metadata Module::debug(const DebugNode& node) {
  debug_nodes.push_back(node);
  return {.kind = Metadata::Kind::debug, .first = static_cast<uint32_t>(debug_nodes.size() - 1)};
}

Metadata Module::expression(std::span<const uint64_t> operations) {
  const auto first = static_cast<uint32_t>(pool.size());
  for (const uint64_t operation : operations) pool.push_back(std::min<uint64_t>(operation, UINT32_MAX));
  return {.kind = Metadata::Kind::expression, .first = first, .count = static_cast<uint32_t>(operations.size())};
}

const DebugNode* Module::debug_node(MetadataId id) const {
  return is(id, Metadata::Kind::debug) ? &debug_nodes[metadata[id].first] : nullptr;
}

std::vector<uint32_t> reverse_post_order(const Module& module, const Global& function) {
  const auto successors = [&](uint32_t block) {
    return module.literals(function.nodes[function.block_starts[block + 1] - 1]);
  };
  std::vector<uint32_t> order;
  order.reserve(function.block_count());
  std::vector<uint8_t> seen(function.block_count());
  WorkVector<std::pair<uint32_t, size_t>> stack{{0, successors(0).size()}};
  while (!stack.empty()) {
    auto& [block, remaining] = stack.back();
    if (remaining == 0) {
      order.push_back(block);
      stack.pop_back();
    } else if (const uint32_t next = successors(block)[--remaining]; std::exchange(seen[next], 1) == 0) {
      stack.emplace_back(next, successors(next).size());
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

MetadataId find_metadata(std::span<const std::pair<std::string_view, MetadataId>> list, std::string_view name) {
  for (const auto& [key, id] : list) {
    if (key == name) return id;
  }
  return no_metadata;
}

}  // namespace comber::import::source
