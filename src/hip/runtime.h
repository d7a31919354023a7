#pragma once

#include <mutex>
#include <string>
#include <unordered_set>

#include "emu/device.h"
#include "emu/host/journal.h"
#include "hip/abi.h"
#include "hip/memory.h"
#include "hip/modules.h"
#include "hip/streams.h"
#include "hip/textures.h"
#include "support/error.h"

/// A stand-in for libamdhip64, with one emulated GPU. Each call does all of its work before it returns.
namespace comber::hip {

/// Thrown to end a call with an error that HIP's documentation provides for.
struct Refusal {
  Status status;
  const char* cause = nullptr;  ///< For a warning. Without one, that has HIP's words for the status.
  bool is_reported = false;
};

inline void require(bool condition, Status status = Status::invalid_value, const char* cause = nullptr) {
  if (!condition) throw Refusal{status, cause};
}

/// Where a call puts its result.
template <typename T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

inline void require_device(int number) { require(number == 0, Status::invalid_device); }
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

/// The call that the program has made.
struct Site {
  const char* function;
  const void* caller;

  /// Such as `hipMalloc at saxpy+0x11a9`, which addr2line can look up.
  [[nodiscard]] std::string describe() const;
};

/// hipLimit_t, from zero.
struct Limits {
  size_t stack = 1024;
  size_t printf_buffer = 1 << 20;
  size_t heap = 8 << 20;
};

class Runtime {
 public:
  /// Never destroyed, since programs call HIP from their destructors.
  static Runtime& instance();
  /// 5, 6 or 7: the version of the library that the program asked for.
  static int abi();

  /// Prints a diagnostic, and counts it for the summary.
  void report(const Diagnostic& diagnostic) const;
  /// Reports a warning, unless one with that subject has been.
  void warn_once(std::string subject, std::string message);
  void note(emu::journal::Event event) const;
  /// Warns of a mistake of the program's, and ends the call.
  [[noreturn]] void refuse(Status status, std::string_view cause);
  /// Ends the call with the error of a kernel that has failed since the last wait.
  void synchronise();

  std::recursive_mutex mutex;
  Site site{};
  isa::Target chip;  ///< Without a processor if the program was not started by `comber emulate`.
  emu::Options options;
  emu::Device device;
  Memory memory{*this};
  Modules modules{*this};
  Streams streams;
  Textures textures;
  Limits limits;
  unsigned device_flags = 0;
  Status pending = Status::success;

 private:
  Runtime();

  std::string journal_;
  std::unordered_set<std::string> warned_subjects_;
};

Status perform(Site site, void (*body)(Runtime&, const void*), const void* context) noexcept;
const char* describe(Status status);

/// Runs the body of one of HIP's functions under the lock, and turns what it throws into that function's result.
template <typename Body>
Status call(const Body& body, Site site = {__builtin_FUNCTION(), __builtin_return_address(0)}) {
  return perform(
      site, [](Runtime& runtime, const void* context) { (*static_cast<const Body*>(context))(runtime); }, &body);
}

/// The same for a launch, a copy or a fill. Programs seldom look at their results, so each refusal is a warning.
template <typename Body>
Status submit(const Body& body, Site site = {__builtin_FUNCTION(), __builtin_return_address(0)}) {
  const auto warning = [&](Runtime& runtime) {
    try {
      body(runtime);
    } catch (const Refusal& refusal) {
      if (refusal.is_reported) throw;
      runtime.refuse(refusal.status, refusal.cause != nullptr ? refusal.cause : describe(refusal.status));
    }
  };
  return call(warning, site);
}

}  // namespace comber::hip
