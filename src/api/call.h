#pragma once

#include <comber.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "driver/compile.h"
#include "support/error.h"

/// What the functions of comber.h share.
namespace comber::api {

/// Thrown for COMBER_BAD_ARGUMENT.
struct BadArgument {
  std::string message;
};

/// One call: its checked arguments, and the result with all that it points to.
class Call : public comber_result {
 public:
  Call();

  void set_output(std::string bytes);
  void add(const Diagnostic& diagnostic);
  void add(const driver::KernelStatistics& kernel);
  /// A copy that lives as long as the result.
  const char* keep(std::string text);

  std::string_view input;
  std::string_view name;
  comber_options options{};

 private:
  std::deque<std::string> texts_;
  std::vector<comber_diagnostic> diagnostics_;
  std::vector<comber_kernel> kernels_;
};

/// Runs `body`, and turns whatever it throws into a status and a diagnostic.
const comber_result* perform(const void* input, size_t size, const comber_options* options,
                             void (*body)(Call&, const void* context), const void* context = nullptr) noexcept;

/// Throws BadArgument.
driver::Options driver_options(const comber_options& options);

inline std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }

}  // namespace comber::api
