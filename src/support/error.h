#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <string>
#include <utility>

namespace comber {

enum class Severity : uint8_t { note, warning, error };

/// A message for the user. Empty and zero fields are unknown; outer layers fill in the file and the function.
struct Diagnostic {
  Severity severity = Severity::error;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function;
  std::string message;
};

/// `file:line:column: error: in function 'f': cause`, without the parts that are unknown.
std::string to_string(const Diagnostic& diagnostic);

/// Refused input, or a broken invariant. Nothing in the product exits or aborts.
class Error : public std::exception {
 public:
  explicit Error(Diagnostic what) : diagnostic(std::move(what)) {}
  [[nodiscard]] const char* what() const noexcept override { return diagnostic.message.c_str(); }

  Diagnostic diagnostic;
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);
[[noreturn]] void throw_broken_invariant(const char* condition, const char* file, int line);

/// Refuses the input, giving the cause.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(format, fmt::make_format_args(args...));
}

}  // namespace comber

/// Checks an invariant in every build: an internal error is better than wrong code.
#define COMBER_ASSERT(condition)                     \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::comber::throw_broken_invariant(#condition, __FILE_NAME__, __LINE__))
#define COMBER_UNREACHABLE(reason) ::comber::throw_broken_invariant(reason, __FILE_NAME__, __LINE__)
