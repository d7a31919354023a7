#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/assembler.h"
#include "check/causes.h"

/// What `comber explain` shows. It is found in the finished code, so it serves for any compiler's output.
namespace comber::explain {

enum class Spill : uint8_t { none, store, reload };

/// Live registers, indexed by isa::Bank.
using Pressure = std::array<uint16_t, 3>;

struct Instruction {
  std::string text;                 ///< Empty for padding, and for the second half of a dual-issue pair.
  std::string source;               ///< `file:line`, if it is known.
  uint32_t label = check::nowhere;  ///< The block that a branch to this instruction names.
  Pressure live{};
  Spill spill = Spill::none;
};

/// The waves per SIMD that one resource leaves room for.
struct Bound {
  const char* resource;
  std::string use;
  unsigned waves;
};

struct Resources {
  uint32_t vector_registers = 0;  ///< With the AGPRs, where they share one file.
  uint32_t agprs = 0;
  uint32_t sgprs = 0;
  uint32_t lds_bytes = 0;
  uint32_t scratch_bytes = 0;
  std::vector<Bound> bounds;                ///< The chip's own comes first.
  unsigned registers_for_another_wave = 0;  ///< Zero unless fewer vector registers alone would give one.

  [[nodiscard]] const Bound& limit() const;
};

struct Loop {
  uint32_t first;
  uint32_t last;
};

struct Function {
  std::string name;                    ///< Demangled.
  std::optional<Resources> resources;  ///< Only a kernel has them.
  uint64_t code_bytes = 0;
  std::vector<Instruction> instructions;  ///< Empty if there was no room for its details.
  std::vector<Loop> loops;
  std::vector<check::Cause> causes;
};

struct Report {
  std::string name;
  std::string target;
  std::vector<Function> functions;
};

struct Options {
  assembler::Options assembly;
  uint32_t dynamic_lds = 0;  ///< Bytes that the launch adds to each workgroup.
  std::string filter;        ///< Part of the name of each function that is wanted.
};

/// Studies assembly text or a code object. Source lines and spills are known only from text: from `.loc`, and from
/// comments that end with `Spill` or `Reload`. Throws Error if the input cannot be read.
Report study(std::string_view input, std::string_view name, const Options& options);

/// One page that needs no other file and has no script.
std::string write_page(const Report& report);

}  // namespace comber::explain
