#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

/// hipRTC, by way of comber-hipcc.
namespace comber::rtc {

/// The path of comber-hipcc, which `comber rtc` and `comber emulate` set.
inline constexpr const char* compiler_variable = "COMBER_RTC_COMPILER";

struct Program {
  std::string name;
  std::string source;
  std::vector<std::pair<std::string, std::string>> headers;  ///< Names and contents.
  /// From an expression to the symbol that it names; empty until that is compiled.
  std::map<std::string, std::string, std::less<>> lowered_names;
  std::string log;
  std::string code;
  bool is_bitcode = false;  ///< With -fgpu-rdc, `code` is for the linker.
};

/// The path of comber-hipcc. Throws Error if it is not set.
std::string compiler_path();
/// The emulator's chip, or else `native`.
std::string present_chip();

/// Fills in the log, and on success the code and the lowered names. Throws Error if no compiler could be run.
bool compile(Program& program, std::span<const std::string> options);

}  // namespace comber::rtc
