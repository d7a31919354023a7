#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace comber::object {
struct CodeObject;
}

namespace comber::check {

enum class Problem : uint8_t {
  missing_wait,  ///< A register is touched while a memory operation may still write it.
  missing_wait_states,
  lds_write_at_barrier,
  transfer_overlap,  ///< LDS is accessed where an unfinished transfer writes.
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
  std::string mend;  ///< Goes before the consumer; replaces a needless wait, which it may leave empty.
};

struct Options {
  bool pedantic = false;
};

struct Report {
  std::vector<Finding> findings;  ///< By the consumer's address.
  uint64_t instructions = 0;
  uint32_t functions = 0;

  [[nodiscard]] bool has_errors() const;
};

/// Finds missing waits and wait states on every path of every function.
///
/// Method    It shares only the decoder with the compiler. Two forward analyses carry sets of instructions along the
///           edges: the memory operations in flight, and the instructions whose results are not yet forwarded.
/// Cost      Linear per sweep; a block is swept again only when its entry set grows.
Report check(const object::CodeObject& code, const Options& options = {});

}  // namespace comber::check
