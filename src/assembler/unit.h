#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assembler/assembler.h"
#include "assembler/statements.h"
#include "assembler/symbols.h"
#include "object/descriptor.h"
#include "object/line_table.h"

namespace comber::assembler {

/// Bytes that wait for the value of an expression.
struct Fixup {
  enum class Kind : uint8_t { data, literal, branch };
  Kind kind;
  uint8_t bytes;
  Place place;
  Expression expression;
  Position position;
};

struct SymbolSize {
  SymbolIndex symbol;
  Expression expression;
  Position position;
};

/// An `.amdhsa_kernel` block; llc defines the symbols in its values further down.
struct KernelBlock {
  struct Setting {
    const object::DescriptorField* field;
    Expression expression;
    Position position;
  };
  std::string name;
  Place place;
  Position position;
  std::vector<Setting> settings;
};

/// The state of one file's assembly.
struct Unit {
  Unit(std::string_view text, std::string_view name, const Options& given)
      : options(given), statements(text, name, given, symbols) {}

  /// Fails if neither the options nor `.amdgcn_target` has named a chip.
  [[nodiscard]] const isa::Target& target() const;
  void set_target(std::string_view id);

  /// Switches to a section, making it with these properties if it is new.
  void enter_section(object::OutputSection wanted);
  object::OutputSection& section() { return result.object.sections[symbols.here.section]; }
  void append(std::string_view bytes, uint64_t times = 1);
  /// Pads with a pattern; code is padded with `s_nop 0` if there is none.
  void align(uint64_t alignment, std::string_view pattern = {}, uint64_t most_bytes = ~uint64_t{0});
  void warn(std::string message);

  const Options& options;
  Symbols symbols;
  Statements statements;
  Assembled result;
  bool prefers_wave64 = false;  ///< A descriptor further down asks for it.
  uint64_t total_bytes = 0;
  uint32_t previous_section = 0;
  std::vector<uint32_t> pushed_sections;
  std::vector<Fixup> fixups;
  std::vector<SymbolSize> sizes;
  std::vector<KernelBlock> kernels;
  std::vector<object::LineFile> line_files;
  std::vector<std::vector<object::LineRow>> line_rows;  ///< Beside the sections.
};

/// The properties that a section's name implies.
object::OutputSection default_section(std::string_view name);

/// Acts on a directive other than the preprocessor's.
void run_directive(Unit& unit, std::string_view name, Cursor& cursor);

/// `.amdhsa_kernel`, to the end of its block; then, once all symbols are known, the descriptor itself.
void read_kernel_block(Unit& unit, Cursor& cursor);
void write_descriptor(Unit& unit, const KernelBlock& kernel);

/// Fills in what waited for later symbols, and makes the symbol table, relocations and line table.
void finish(Unit& unit);

/// Runs `action`; an Error is placed at `position`.
template <typename Action>
void at_position(const Unit& unit, const Position& position, Action action) {
  try {
    action();
  } catch (Error& error) {
    error.diagnostic = unit.statements.locate(std::move(error.diagnostic), position);
    throw;
  }
}

}  // namespace comber::assembler
