#include <algorithm>
#include <bit>

#include "abi/abi.h"
#include "emit/dwarf.h"
#include "emit/kernel.h"
#include "emit/layout.h"
#include "emit/module.h"
#include "emit/shaders.h"
#include "object/assembly_text.h"
#include "support/error.h"

namespace comber::emit {
namespace {

class AssemblyPrinter {
 public:
  explicit AssemblyPrinter(const FinishedModule& module)
      : module_(module),
        program_(module.program),
        files_(line_files(module)),
        function_names_(program_.functions.size()),
        variable_names_(program_.variables.size()),
        referenced_(program_.symbols.size()) {
    for (SymbolId id = 0; id < program_.symbols.size(); ++id) {
      const Symbol& symbol = program_.symbols[id];
      if (symbol.defined)
        (symbol.kind == Symbol::Kind::function ? function_names_ : variable_names_)[symbol.index].push_back(id);
    }
    for (const Variable& variable : program_.variables) {
      for (const Variable::Pointer& pointer : variable.pointers)
        referenced_[pointer.symbol] = referenced_[pointer.symbol] || pointer.is_relative;
    }
    size_t size = 0;
    for (const FinishedFunction& function : module.functions) {
      for (const object::Relocation& relocation : function.own.relocations) referenced_[relocation.symbol] = true;
      size += function.own.text.size() + 8192;
    }
    text_.reserve(size);
  }

  std::string print() {
    if (program_.runtime == Runtime::hsa) {
      object::print_target(module_.target, program_.code_object_version, text_);
    } else {
      // LLVM's assembler compares this with its own triple, which for `amdgcn--` has several spellings.
      if (program_.runtime != Runtime::bare)
        text_ +=
            fmt::format("\t.amdgcn_target \"{}--{}\"\n", abi::abi_of(program_.runtime).triple, module_.target.id());
      print_shader_sections(module_, text_);
    }
    enter(text_section);
    if (!program_.module_assembly.empty()) text_ += program_.module_assembly + "\n\t.text\n";
    print_code();
    const std::vector<SectionHeader> sections = variable_sections(program_);
    for (size_t index = 0; index < sections.size(); ++index) print_variable(index, sections[index]);
    for (size_t index = 0; index < module_.functions.size(); ++index) {
      const auto& descriptor = module_.functions[index].descriptor;
      if (!descriptor) continue;
      enter(rodata_section);
      align(descriptor_alignment);
      object::print_descriptor(module_.target, program_.symbols[program_.functions[index].symbol].name, *descriptor,
                               text_);
    }
    for (SymbolId id = 0; id < program_.symbols.size(); ++id) {
      const Symbol& symbol = program_.symbols[id];
      if (!symbol.defined && (referenced_[id] || symbol.lds_alignment != 0)) print_attributes(id);
      if (symbol.lds_alignment != 0)
        text_ += fmt::format("\t.amdgpu_lds\t{}, {}, {}\n", object::symbol_text(symbol.name), symbol.lds_size,
                             symbol.lds_alignment);
    }
    if (!files_.empty()) print_debug_sections();
    if (program_.runtime == Runtime::hsa) object::print_metadata(module_metadata(module_), text_);
    return std::move(text_);
  }

 private:
  void enter(const SectionHeader& header) {
    if (header.name == ".text" || header.name == ".data") {
      text_ += fmt::format("\t{}\n", header.name);
      return;
    }
    text_ += fmt::format("\t.section\t{},\"a{}\",@{}\n", object::symbol_text(header.name),
                         header.flags == object::SectionFlag::write ? "w" : "",
                         header.type == object::SectionType::zeros ? "nobits" : "progbits");
  }

  void align(unsigned alignment) { text_ += fmt::format("\t.p2align\t{}\n", std::countr_zero(alignment)); }

  void print_attributes(SymbolId id) {
    const object::OutputSymbol symbol = output_symbol(program_, id);
    object::print_attributes(symbol.name, symbol.type, symbol.binding, symbol.visibility, text_);
  }

  /// Defines a symbol and its aliases here.
  void print_labels(std::span<const SymbolId> names, uint64_t size) {
    for (const SymbolId id : names) {
      const std::string name = object::symbol_text(program_.symbols[id].name);
      print_attributes(id);
      text_ += fmt::format("\t.size\t{0}, {1}\n{0}:\n", name, size);
      const std::string local = referenced_[id] ? operand_name(module_.target, program_.symbols[id], id) : name;
      if (local != name) text_ += local + ":\n";
    }
  }

  /// Scripts read these comments from llc's output, so they keep its names.
  void print_summary(size_t index) {
    const auto& [own, total, descriptor, metadata] = module_.functions[index];
    if (!descriptor) return;
    text_ += fmt::format(
        "; Kernel info:\n; codeLenInByte = {}\n; TotalNumSgprs: {}\n; NumVgprs: {}\n; NumAgprs: {}\n"
        "; TotalNumVgprs: {}\n; ScratchSize: {}\n; LDSByteSize: {}\n; Occupancy: {}\n",
        4 * own.code.size(), object::total_sgprs(module_.target, *descriptor), total.vgprs, total.agprs,
        descriptor->next_free_vgpr, total.frame_bytes, descriptor->group_segment_fixed_size,
        find_occupancy(module_.target, program_.functions[index], total, descriptor->next_free_vgpr,
                       object::total_sgprs(module_.target, *descriptor))
            .waves);
  }

  void print_code() {
    if (module_.functions.empty()) return;
    for (size_t index = 0; index < files_.size(); ++index) {
      text_ += fmt::format("\t.file\t{} {} {}\n", index + 1, object::quoted(files_[index].directory),
                           object::quoted(files_[index].name));
    }
    for (size_t index = 0; index < module_.functions.size(); ++index) {
      const FunctionCode& function = module_.functions[index].own;
      text_ += '\n';
      align(alignment_of(program_.functions[index]));
      print_labels(function_names_[index], 4 * function.code.size());
      const bool starts_with_location = !function.locations.empty() && function.locations.front().offset == 0;
      if (!files_.empty()) text_ += fmt::format(".Lfunc_begin{}:\n", index);
      if (!files_.empty() && !starts_with_location) text_ += "\t.loc\t1 0 0\n";
      text_ += function.text;
      print_summary(index);
    }
    const EndPadding padding = end_padding(module_);
    if (padding.dwords == 0) return;
    text_ += fmt::format("\t.p2alignl {0}, {1:#x}\n\t.fill {2}, 4, {1:#x}\n\n", std::countr_zero(padding.alignment),
                         padding.word, padding.dwords);
  }

  /// The assembler makes the line table from `.file` and `.loc`.
  void print_debug_sections() {
    using Target = DebugSection::Reference::Target;
    const auto enter_section = [&](unsigned kind) {
      text_ += fmt::format("\t.section\t{0},\"\",@progbits\n.L{1}:\n", DebugSection::names[kind],
                           DebugSection::names[kind].substr(1));
    };
    enter_section(DebugSection::lines);
    const DebugSections sections = describe_for_debuggers(module_);
    for (unsigned kind = 0; kind < sections.size(); ++kind) {
      const std::string_view bytes = sections[kind].bytes;
      if (bytes.empty()) continue;
      enter_section(kind);
      size_t done = 0;
      for (const auto& [offset, target, index, addend] : sections[kind].references) {
        if (offset != done) object::print_bytes(bytes.substr(done, offset - done), text_);
        text_ += target == Target::section
                     ? fmt::format("\t.long\t.L{}+{}\n", DebugSection::names[index].substr(1), addend)
                 : target == Target::function
                     ? fmt::format("\t.quad\t.Lfunc_begin{}+{}\n", index, addend)
                     : fmt::format("\t.quad\t{}\n", object::symbol_text(program_.symbols[index].name));
        done = offset + (target == Target::section ? 4 : 8);
      }
      if (done != bytes.size()) object::print_bytes(bytes.substr(done), text_);
    }
  }

  void print_contents(const Variable& variable, uint64_t from, uint64_t to) {
    const uint64_t given = std::clamp<uint64_t>(variable.bytes.size(), from, to);
    if (given > from) object::print_bytes({reinterpret_cast<const char*>(&variable.bytes[from]), given - from}, text_);
    if (to > given) text_ += fmt::format("\t.zero\t{}\n", to - given);
  }

  void print_variable(size_t index, const SectionHeader& section) {
    const Variable& variable = program_.variables[index];
    if (variable_names_[index].empty()) return;
    enter(section);
    align(variable.alignment);
    print_labels(variable_names_[index], variable.size);
    std::vector<Variable::Pointer> pointers = variable.pointers;
    std::ranges::sort(pointers, {}, &Variable::Pointer::offset);
    uint64_t offset = 0;
    for (const Variable::Pointer& pointer : pointers) {
      print_contents(variable, offset, pointer.offset);
      const Symbol& target = program_.symbols[pointer.symbol];
      text_ += pointer.is_relative ? fmt::format("\t.quad\t{}-.{:+}\n",
                                                 operand_name(module_.target, target, pointer.symbol), pointer.addend)
                                   : fmt::format("\t.quad\t{}{:+}\n", object::symbol_text(target.name), pointer.addend);
      referenced_[pointer.symbol] = referenced_[pointer.symbol] || !program_.symbols[pointer.symbol].defined;
      offset = pointer.offset + 8;
    }
    print_contents(variable, offset, variable.size);
  }

  const FinishedModule& module_;
  const Program& program_;
  std::vector<object::LineFile> files_;
  std::vector<std::vector<SymbolId>> function_names_;
  std::vector<std::vector<SymbolId>> variable_names_;
  std::vector<bool> referenced_;
  std::string text_;
};

}  // namespace

std::string print_assembly(const FinishedModule& module) { return AssemblyPrinter(module).print(); }

}  // namespace comber::emit
