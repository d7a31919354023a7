#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The source's scopes, types and variables, as far as the code refers to them.
namespace comber {

/// What becomes an entry of DWARF. References are indices into DebugInfo::entries, where zero is none.
struct DebugEntry {
  uint16_t tag = 0;  ///< DWARF's. A parameter has that of a variable.
  bool is_declaration = false;
  bool is_artificial = false;
  bool is_vector = false;
  bool is_bit_field = false;
  uint32_t file = 0;  ///< Into Program::files, plus one.
  uint32_t line = 0;
  /// A base type's encoding; a pointer's address space plus one; a parameter's number; whether an enumerator is
  /// unsigned.
  uint32_t code = 0;
  uint64_t size = 0;    ///< In bits; of a subrange, its count.
  uint64_t offset = 0;  ///< Of a member, in bits; of an enumerator, its value.
  std::string name;
  std::string linkage_name;
  uint32_t scope = 0;  ///< Scopes form a forest of limited depth.
  uint32_t type = 0;
  /// Members, subranges or enumerators; a function type's result and parameters; a function's variables.
  std::vector<uint32_t> elements;
};

struct DebugGlobal {
  uint32_t variable = 0;
  std::string symbol;                   ///< Empty for one in LDS.
  std::optional<uint32_t> lds_address;  ///< If that is the same in all kernels.
};

struct DebugInfo {
  std::vector<DebugEntry> entries{1};
  std::vector<DebugGlobal> globals;
  uint32_t language = 0;
  uint32_t file = 0;     ///< Of the first compile unit, into Program::files.
  bool is_full = false;  ///< There is more than line tables and inlined calls.
};

}  // namespace comber
