#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/codec.h"
#include "isa/parser.h"

namespace comber::isa::testing {

using Dwords = std::vector<uint32_t>;

/// What llvm-mc makes of a line: no dwords, and its message as the text, if it refuses it.
struct Verdict {
  std::string text;
  Dwords dwords;
};

bool has_llvm_mc();
/// Bytes that wait for a relocation are zero.
std::vector<Verdict> ask_llvm_mc(const Target& target, const std::vector<std::string>& lines, bool with_halves = false);

/// Each chip in each of its wave sizes.
std::vector<Target> all_targets();
std::string label(const Target& target);
std::string show(const Dwords& dwords);
/// The value of an environment variable that lengthens a test.
unsigned setting(const char* variable, unsigned usual);

/// These take a `Parsed` or a `Decoded`.
template <typename Group>
Dwords encoded(const Target& target, const Group& group) {
  Dwords dwords;
  if (group.count == 2) {
    encode_dual(target, group.instructions[0], group.instructions[1], dwords);
  } else {
    encode(target, group.instructions[0], dwords);
  }
  return dwords;
}
std::string printed(const Target& target, const Decoded& decoded);
/// The dwords of a line in hexadecimal, or the error.
std::string assembled(const Target& target, const std::string& line);

/// Collects differences, and reports the first of each kind.
class Differences {
 public:
  ~Differences();
  void add(const std::string& kind, const std::string& detail);
  /// Checks the parser and the encoder against a verdict on `line`.
  void compare(const Target& target, const std::string& line, const Verdict& verdict);

 private:
  std::vector<std::string> kinds_;
  std::string report_;
};

}  // namespace comber::isa::testing
