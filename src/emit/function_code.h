#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emit/debug_code.h"
#include "mir/function.h"
#include "object/elf.h"

namespace comber::emit {

/// A change of source location.
struct LocationMark {
  uint32_t offset;    ///< Bytes from the function's start.
  uint32_t location;  ///< Into Program::locations.
};

/// Static counts, without the prologue for old firmware and its padding.
struct InstructionCounts {
  uint32_t all = 0;
  uint32_t waits = 0;
  uint32_t nops = 0;
};

/// A finished function, independent of its place in the module.
struct FunctionCode {
  std::vector<uint32_t> code;
  std::vector<object::Relocation> relocations;  ///< Their symbols are SymbolIds.
  std::vector<LocationMark> locations;
  std::vector<VariablePlace> variables;  ///< This and the next only with full debug information.
  std::vector<FrameRow> frame_rows;
  isa::Reg frame_base = mir::abi::frame_pointer;  ///< Of a callable function: what holds its frame's start.
  std::string text;                               ///< Its instructions and local labels, if text was asked for.
  mir::Resources resources;                       ///< Its own; they cover every register that the code names.
  InstructionCounts counts;
};

/// Encodes a function.
///
/// Requires  physical registers, and no pseudo instruction that an earlier pass removes.
/// Ensures   every branch reaches its target; a kernel with preloaded arguments starts with the prologue that
///           loads them under firmware that cannot.
/// Cost      One sweep; more only if a branch is too long.
FunctionCode encode_function(const mir::Function& function, bool with_text);

/// How an operand names a symbol. A linker refuses a PC-relative reference to a symbol that another library could
/// replace, so those have a second, local label.
std::string operand_name(const isa::Target& target, const Symbol& symbol, SymbolId id);

/// What the assembler puts in a gap between instructions: `s_nop 0`.
inline constexpr uint32_t nop_word = 0xbf800000;

}  // namespace comber::emit
