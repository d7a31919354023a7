// Source locations, and the debug information that they and the variables refer to.
#include <llvm/BinaryFormat/Dwarf.h>

#include <algorithm>
#include <unordered_map>

#include "import/plan/module_plan.h"
#include "program/debug_info.h"

namespace comber::import {
namespace {

using namespace llvm::dwarf;
using source::DebugNode;
using source::Metadata;
using source::MetadataId;

/// Scopes that nest more deeply, as only damaged ones do, are cut off.
constexpr unsigned scope_depth_limit = 200;

// Of LLVM's DIFlags.
constexpr uint32_t forward_declaration = 1U << 2;
constexpr uint32_t artificial = 1U << 6;
constexpr uint32_t vector = 1U << 11;
constexpr uint32_t static_member = 1U << 12;
constexpr uint32_t bit_field = 1U << 19;

bool is_kept_element(uint16_t owner, const DebugNode& element) {
  if (owner == DW_TAG_subprogram) return element.tag == DW_TAG_variable;
  return (element.tag == DW_TAG_member && (element.flags & static_member) == 0) || element.tag == DW_TAG_inheritance ||
         element.tag == DW_TAG_enumerator || element.tag == DW_TAG_subrange_type;
}

class Converter {
 public:
  explicit Converter(ModulePlan& plan)
      : plan_(plan), module_(plan.source), program_(plan.program()), debug_(*program_.debug) {}

  void run() {
    plan_.locations.resize(module_.metadata.size());
    plan_.debug_entries.resize(module_.debug_nodes.size());
    std::vector<const DebugNode*> units;
    for (const MetadataId id : module_.members(source::find_metadata(module_.named_metadata, "llvm.dbg.cu"))) {
      if (const DebugNode* unit = module_.debug_node(id)) units.push_back(unit);
    }
    constexpr uint32_t full_debug = 1;
    debug_.is_full = std::ranges::count(units, full_debug, &DebugNode::flags) != 0;
    for (const uint32_t function : plan_.functions) {
      for (const source::Node& node : module_.globals[function].nodes) convert_location(node.location);
      if (!debug_.is_full) continue;
      for (const source::DebugRecord& record : module_.globals[function].debug_records) {
        convert_location(record.location);
        entry_for(record.variable);
      }
    }
    if (!units.empty()) {
      debug_.language = units[0]->code & UINT16_MAX;
      debug_.file = std::max(file_for(units[0]->file), 1U) - 1;
    }
    for (uint32_t global = 0; debug_.is_full && global < plan_.globals.size(); ++global) {
      if (plan_.globals[global].live) entry_for(source::find_metadata(module_.globals[global].metadata, "dbg"));
    }
    for (size_t next = 0; next < pending_.size(); ++next) describe(static_cast<uint32_t>(next + 1), *pending_[next]);
    limit_depth();
  }

 private:
  /// Counted from one; zero if it is no file.
  uint32_t file_for(MetadataId id) {
    if (!module_.is(id, Metadata::Kind::file)) return 0;
    const auto [found, is_new] = files_.try_emplace(id, program_.files.size() + 1);
    const uint32_t name = module_.metadata[id].first;
    if (is_new) program_.files.push_back({std::string(module_.strings[name + 1]), std::string(module_.strings[name])});
    return found->second;
  }

  /// A call's location comes before those that are inlined at it.
  void convert_location(MetadataId id) {
    constexpr uint32_t on_chain = ~uint32_t{0};
    for (; module_.is(id, Metadata::Kind::location) && plan_.locations[id] == 0; id = module_.metadata[id].inlined_at) {
      plan_.locations[id] = on_chain;
      chain_.push_back(id);
    }
    uint32_t call = id < plan_.locations.size() && plan_.locations[id] != on_chain ? plan_.locations[id] : 0;
    for (; !chain_.empty(); chain_.pop_back()) {
      const Metadata& place = module_.metadata[chain_.back()];
      const DebugNode* scope = module_.debug_node(place.first);
      const uint32_t file = scope != nullptr ? file_for(scope->file) : 0;
      if (file != 0) program_.locations.push_back({file - 1, place.count, place.column, entry_for(place.first), call});
      call = plan_.locations[chain_.back()] = file != 0 ? static_cast<uint32_t>(program_.locations.size() - 1) : 0;
    }
  }

  uint32_t entry_for(MetadataId id) {
    const DebugNode* node = module_.debug_node(id);
    if (node == nullptr) return 0;
    uint32_t& entry = plan_.debug_entries[node - module_.debug_nodes.data()];
    for (unsigned depth = 0; entry == 0 && node != nullptr && node->tag >= DebugNode::block_file; ++depth)
      node = depth < scope_depth_limit ? module_.debug_node(node->scope) : nullptr;
    if (entry != 0 || node == nullptr || node->tag == DW_TAG_compile_unit) return entry;
    uint32_t& own = plan_.debug_entries[node - module_.debug_nodes.data()];
    if (own == 0) {
      pending_.push_back(node);
      own = static_cast<uint32_t>(pending_.size());
    }
    return entry = own;
  }

  void describe(uint32_t index, const DebugNode& node) {
    DebugEntry entry{.tag = node.tag,
                     .is_declaration = (node.flags & forward_declaration) != 0,
                     .is_artificial = (node.flags & artificial) != 0,
                     .is_vector = (node.flags & vector) != 0,
                     .is_bit_field = (node.flags & bit_field) != 0,
                     .file = file_for(node.file),
                     .line = node.line,
                     .code = node.code,
                     .size = node.size,
                     .offset = node.offset,
                     .name = std::string(node.name),
                     .linkage_name = std::string(node.linkage_name),
                     .scope = entry_for(node.scope),
                     .type = debug_.is_full ? entry_for(node.type) : 0};
    for (const MetadataId id : module_.members(debug_.is_full ? node.elements : source::no_metadata)) {
      const DebugNode* element = module_.debug_node(id);
      if (node.tag == DW_TAG_subroutine_type || (element != nullptr && is_kept_element(node.tag, *element)))
        entry.elements.push_back(entry_for(id));
    }
    debug_.entries.resize(index);
    debug_.entries.push_back(std::move(entry));
  }

  void limit_depth() {
    for (DebugEntry& entry : debug_.entries) {
      unsigned depth = 0;
      for (uint32_t scope = entry.scope; scope != 0 && depth < scope_depth_limit; scope = debug_.entries[scope].scope)
        ++depth;
      if (depth == scope_depth_limit) entry.scope = 0;
    }
  }

  ModulePlan& plan_;
  const source::Module& module_;
  Program& program_;
  DebugInfo& debug_;
  std::unordered_map<MetadataId, uint32_t> files_;
  std::vector<const DebugNode*> pending_;  ///< Beside the entries, from the first on.
  std::vector<MetadataId> chain_;
};

}  // namespace

uint32_t ModulePlan::debug_entry(MetadataId id) const {
  const DebugNode* node = debug_entries.empty() ? nullptr : source.debug_node(id);
  return node != nullptr ? debug_entries[node - source.debug_nodes.data()] : 0;
}

void convert_locations(ModulePlan& plan) {
  if (plan.source.debug_nodes.empty() || !plan.request.locations) return;
  plan.program().debug = std::make_shared<DebugInfo>();
  Converter(plan).run();
}

void describe_global_variables(ModulePlan& plan) {
  DebugInfo* debug = plan.program().debug.get();
  if (debug == nullptr || !debug->is_full) return;
  std::unordered_map<uint32_t, std::optional<uint32_t>> lds_addresses;
  for (const uint32_t kernel : plan.functions) {
    for (const auto& [global, address] : plan.globals[kernel].own_variables) {
      std::optional<uint32_t>& known = lds_addresses.try_emplace(global, address).first->second;
      if (known != address) known.reset();
    }
  }
  for (uint32_t index = 0; index < plan.globals.size(); ++index) {
    const source::Global& global = plan.source.globals[index];
    const GlobalPlan& placed = plan.globals[index];
    const uint32_t variable = plan.debug_entry(source::find_metadata(global.metadata, "dbg"));
    if (global.kind != source::Global::Kind::variable || debug->entries[variable].tag != DW_TAG_variable) continue;
    DebugGlobal& described = debug->globals.emplace_back(DebugGlobal{variable});
    if (placed.symbol != no_symbol && global.is_defined()) described.symbol = plan.name(index);
    if (global.address_space == address_space::lds && !is_dynamic_lds(plan.source, global))
      described.lds_address = placed.shared ? placed.address : lds_addresses[index];
  }
}

}  // namespace comber::import
