#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace comber::isa {
struct Target;
}
namespace comber::object {
struct CodeObject;
}

namespace comber::check {

enum class Problem : uint8_t {
  missing_wait,  ///< A register is touched while a memory operation may still write it.
  missing_wait_states,
  lds_write_at_barrier,
  transfer_overlap,  ///< LDS is accessed where an unfinished transfer writes.
  unsafe_replay,     ///< A memory instruction could not be repeated after a page fault.
  erratum,           ///< The chip or the runtime gets an instruction, a descriptor or a symbol wrong.
  undecodable,       ///< A path runs into bytes that are no instruction.
  needless_wait,     ///< Only with Options::pedantic; not an error.
};
const char* name(Problem problem);

struct Site {
  uint64_t address = 0;
  uint32_t section = 0;
  uint64_t offset = 0;  ///< In the section.
  std::string text;
};

struct Finding {
  Problem problem;
  std::string function;
  Site producer;  ///< The same as the consumer where only one instruction is involved.
  Site consumer;
  std::string cause;
  std::string fix;  ///< Goes before the consumer; replaces a needless wait, which it may leave empty.
};

struct Options {
  bool pedantic = false;
  bool as_llc22 = false;  ///< Leaves out the rules that the code of llc 22 may break.
};

struct Report {
  std::vector<Finding> findings;  ///< By the consumer's address.
  uint64_t instructions = 0;
  uint32_t functions = 0;

  [[nodiscard]] bool has_errors() const;
};

/// Finds missing waits, hazards and errata on every path of every function.
///
/// Method    It shares only the ISA table with the compiler. Forward analyses carry sets of instructions along the
///           edges, such as the memory operations in flight, and those whose results are not yet forwarded.
/// Cost      Linear per sweep; a block is swept again only when its entry set grows.
Report check(const object::CodeObject& code, const Options& options = {});

/// Two instructions that are too close on some path, by their addresses.
struct Hazard {
  uint64_t producer;
  uint64_t consumer;
  std::string cause;
};

struct FunctionHazards {
  uint64_t begin;
  uint64_t end;
  std::vector<Hazard> hazards;  ///< By consumer.
};

/// The findings of the timing rules alone, in the function that holds `address`.
FunctionHazards find_hazards(const object::CodeObject& code, const isa::Target& target, uint64_t address,
                             const Options& options);

}  // namespace comber::check
