// The tree of entries: one compile unit with the module's types, variables and functions.
#include "emit/dwarf.h"

#include <algorithm>
#include <map>

#include "emit/dwarf_entries.h"
#include "emit/scope_tree.h"
#include "support/leb128.h"

namespace comber::emit {
namespace {

using namespace llvm::dwarf;

bool is_type(const DebugEntry& entry) {
  return isType(static_cast<Tag>(entry.tag)) && entry.tag != DW_TAG_subrange_type;
}
bool is_local_scope(const DebugEntry& entry) {
  return entry.tag == DW_TAG_subprogram || entry.tag == DW_TAG_lexical_block;
}
bool is_named_scope(const DebugEntry& entry) {
  return entry.tag == DW_TAG_namespace || entry.tag == DW_TAG_structure_type || entry.tag == DW_TAG_class_type ||
         entry.tag == DW_TAG_union_type;
}

class UnitWriter {
 public:
  UnitWriter(const FinishedModule& module, const DebugInfo& debug, DebugSections& sections)
      : module_(module),
        program_(module.program),
        debug_(debug),
        entries_(debug.entries),
        out_(sections, entries_.size()),
        children_(entries_.size()),
        is_inlined_(entries_.size()) {}

  void run() {
    sort_entries();
    const SourceFile& file = program_.files[debug_.file];
    out_.begin(DW_TAG_compile_unit, true);
    out_.text(DW_AT_producer, "Comber");
    out_.number(DW_AT_language, debug_.language);
    out_.text(DW_AT_name, file.name.empty() ? "<unknown>" : file.name);
    out_.text(DW_AT_comp_dir, file.directory);
    out_.offset_in(DW_AT_stmt_list, DebugSection::lines);
    out_.all_code(module_.functions);
    out_.end();
    write_children(0);
    out_.finish();
  }

 private:
  /// A type that is local to a function goes to the top, since that function may have any number of copies.
  void sort_entries() {
    for (uint32_t index = 0; program_.debug != nullptr && index < module_.functions.size(); ++index) {
      const ScopeTree& tree = trees_.emplace_back(program_, module_.functions[index].own);
      if (!tree.nodes.empty()) functions_.emplace(tree.nodes[0].entry, index);
      for (const ScopeTree::Node& node : tree.nodes)
        is_inlined_[node.entry] = is_inlined_[node.entry] || node.call != 0;
    }
    for (const DebugGlobal& global : debug_.globals) globals_.emplace(global.variable, &global);
    for (SymbolId id = 0; !globals_.empty() && id < program_.symbols.size(); ++id)
      symbols_.emplace(program_.symbols[id].name, id);
    for (uint32_t index = 1; index < entries_.size(); ++index) {
      const DebugEntry& entry = entries_[index];
      const DebugEntry& scope = entries_[entry.scope];
      const bool is_variable = entry.tag == DW_TAG_variable;
      const bool has_code = entry.tag == DW_TAG_subprogram && (is_inlined_[index] || functions_.contains(index));
      if (is_variable && is_local_scope(scope)) {
        children_[entry.scope].push_back(index);
      } else if (is_variable ? globals_.contains(index) : is_type(entry) || entry.tag == DW_TAG_namespace || has_code) {
        children_[is_named_scope(scope) ? entry.scope : 0].push_back(index);
      }
    }
    for (uint32_t index = 1; index < entries_.size(); ++index) {  // Parameters first, in their order.
      if (is_local_scope(entries_[index]))
        std::ranges::stable_sort(children_[index], {}, [&](uint32_t variable) { return entries_[variable].code - 1; });
    }
  }

  /// Recurses as deeply as scopes nest, which is limited.
  void write_children(uint32_t scope) {
    for (const uint32_t index : children_[scope]) {
      if (entries_[index].tag == DW_TAG_subprogram) {
        write_subprogram(index);
      } else if (entries_[index].tag == DW_TAG_variable) {
        write_variable(index, 0, nullptr);
      } else {
        write_type(index);
      }
    }
    out_.end_children();
  }

  void refer_to_type(uint32_t type) { out_.reference(DW_AT_type, is_type(entries_[type]) ? type : 0); }
  void refer_to_result(uint32_t function_type) {
    if (!entries_[function_type].elements.empty()) refer_to_type(entries_[function_type].elements[0]);
  }

  void describe(const DebugEntry& entry) {
    out_.text(DW_AT_name, entry.name);
    out_.text(DW_AT_linkage_name, entry.linkage_name);
    if (entry.line != 0 && entry.file != 0) {
      out_.number(DW_AT_decl_file, entry.file);
      out_.number(DW_AT_decl_line, entry.line);
    }
    out_.flag(DW_AT_artificial, entry.is_artificial);
    entry.tag == DW_TAG_subprogram ? refer_to_result(entry.type) : refer_to_type(entry.type);
  }

  /// Or a namespace.
  void write_type(uint32_t index) {
    const DebugEntry& type = entries_[index];
    const bool is_function = type.tag == DW_TAG_subroutine_type;
    const bool has_children = type.elements.size() > (is_function ? 1 : 0) || !children_[index].empty();
    out_.begin(type.tag, has_children);
    out_.set_label(index);
    describe(type);
    if (is_function) refer_to_result(index);
    out_.number(DW_AT_byte_size, type.size / 8);
    out_.flag(DW_AT_declaration, type.is_declaration);
    out_.flag(DW_AT_GNU_vector, type.is_vector);
    if (type.tag == DW_TAG_base_type) {
      out_.number(DW_AT_encoding, type.code);
    } else if (type.code != 0) {
      out_.constant(DW_AT_LLVM_address_space, type.code - 1, false);
    }
    out_.end();
    if (!has_children) return;
    for (const uint32_t element : std::span(type.elements).subspan(is_function && !type.elements.empty() ? 1 : 0)) {
      if (is_function) {
        out_.begin(element != 0 ? DW_TAG_formal_parameter : DW_TAG_unspecified_parameters, false);
        refer_to_type(element);
      } else {
        begin_element(entries_[element]);
      }
      out_.end();
    }
    write_children(index);
  }

  void begin_element(const DebugEntry& element) {
    out_.begin(element.tag, false);
    describe(element);
    if (element.tag == DW_TAG_subrange_type) {
      if (static_cast<int64_t>(element.size) > 0) out_.number(DW_AT_count, element.size);
    } else if (element.tag == DW_TAG_enumerator) {
      out_.constant(DW_AT_const_value, element.offset, element.code == 0);
    } else if (element.is_bit_field) {
      out_.number(DW_AT_bit_size, element.size);
      out_.constant(DW_AT_data_bit_offset, element.offset, false);
    } else {
      out_.constant(DW_AT_data_member_location, element.offset / 8, false);
    }
  }

  void write_subprogram(uint32_t index) {
    if (is_inlined_[index]) {
      out_.begin(DW_TAG_subprogram, false);
      out_.set_label(index);
      describe(entries_[index]);
      out_.number(DW_AT_inline, DW_INL_inlined);
      out_.end();
    }
    for (auto [function, end] = functions_.equal_range(index); function != end; ++function)
      write_code(function->second);
  }

  void write_code(uint32_t function) {
    const std::vector<ScopeTree::Node>& nodes = trees_[function].nodes;
    for (std::vector<uint32_t> work{0}; !work.empty();) {
      const uint32_t index = work.back();
      work.pop_back();
      if (index == ScopeTree::none) {
        out_.end_children();
      } else if (write_scope(function, nodes[index])) {
        work.push_back(ScopeTree::none);
        work.insert(work.end(), nodes[index].children.rbegin(), nodes[index].children.rend());
      }
    }
  }

  /// Writes a scope and its variables, and tells whether it has children. In inlined code, a variable that is nowhere
  /// is left out.
  bool write_scope(uint32_t function, const ScopeTree::Node& node) {
    std::vector<std::pair<uint32_t, const VariablePlace*>> variables;
    for (const uint32_t variable : children_[node.entry]) {
      const auto found =
          std::ranges::find(node.variables, variable, [](const auto* place) { return place->home.variable; });
      const VariablePlace* place = found != node.variables.end() ? *found : nullptr;
      if (place != nullptr || node.call == 0 || globals_.contains(variable)) variables.emplace_back(variable, place);
    }
    const bool has_children = !variables.empty() || !node.children.empty();
    const DebugEntry& entry = entries_[node.entry];
    const bool is_call = entry.tag == DW_TAG_subprogram && node.call != 0;
    out_.begin(is_call ? uint16_t{DW_TAG_inlined_subroutine} : entry.tag, has_children);
    out_.code(function, node.ranges);
    if (is_call) {
      const SourceLocation& call = program_.locations[node.call];
      out_.reference(DW_AT_abstract_origin, node.entry);
      out_.number(DW_AT_call_file, call.file + 1);
      out_.number(DW_AT_call_line, call.line);
      out_.number(DW_AT_call_column, call.column);
    } else if (entry.tag == DW_TAG_subprogram) {
      const FunctionInfo& info = program_.functions[function];
      describe(entry);
      out_.flag(DW_AT_external, program_.symbols[info.symbol].linkage != Linkage::internal);
      if (debug_.is_full) out_.expression(DW_AT_frame_base, frame_location(module_, function, 0));
    }
    out_.end();
    for (const auto& [variable, place] : variables) write_variable(variable, function, place);
    return has_children;
  }

  void write_variable(uint32_t index, uint32_t function, const VariablePlace* place) {
    out_.begin(entries_[index].code != 0 ? DW_TAG_formal_parameter : DW_TAG_variable, false);
    describe(entries_[index]);
    if (place != nullptr) {
      locate(function, *place);
    } else if (const auto global = globals_.find(index); global != globals_.end()) {
      const std::optional<uint32_t> address = global->second->lds_address;
      if (address) out_.expression(DW_AT_location, lds_location(*address));
      if (const auto symbol = symbols_.find(global->second->symbol); symbol != symbols_.end())
        out_.address_of(symbol->second);
    }
    out_.end();
  }

  void locate(uint32_t function, const VariablePlace& place) {
    switch (place.home.kind) {
      case VariableHome::Kind::slot:
        return out_.expression(DW_AT_location,
                               frame_location(module_, function, static_cast<uint32_t>(place.home.where)));
      case VariableHome::Kind::value:
        return out_.location_list(function, place.ranges, register_location(module_.target, place.registers));
      case VariableHome::Kind::constant: {
        std::string bits(1, DW_OP_constu);
        append_uleb128(bits, place.home.where);
        return out_.expression(DW_AT_location, bits + static_cast<char>(DW_OP_stack_value));
      }
    }
  }

  const FinishedModule& module_;
  const Program& program_;
  const DebugInfo& debug_;
  const std::vector<DebugEntry>& entries_;
  EntryWriter out_;
  std::vector<std::vector<uint32_t>> children_;  ///< By entry; of a function or a block, its variables.
  std::vector<bool> is_inlined_;
  std::vector<ScopeTree> trees_;                 ///< By function.
  std::multimap<uint32_t, uint32_t> functions_;  ///< From a subprogram to its code.
  std::unordered_map<uint32_t, const DebugGlobal*> globals_;
  std::unordered_map<std::string_view, SymbolId> symbols_;
};

}  // namespace

DebugSections describe_for_debuggers(const FinishedModule& module) {
  const DebugInfo only_lines;
  const DebugInfo& debug = module.program.debug != nullptr ? *module.program.debug : only_lines;
  DebugSections sections;
  UnitWriter(module, debug, sections).run();
  if (debug.is_full) describe_frames(module, sections[DebugSection::frames]);
  return sections;
}

}  // namespace comber::emit
