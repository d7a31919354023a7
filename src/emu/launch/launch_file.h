#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emu/emulator.h"
#include "emu/launch/compare.h"

namespace comber::emu {

/// A launch read from JSON, with the memory that its arguments point to.
class LaunchFile {
 public:
  /// Reads the file and its arrays. docs/emulator.md gives the format.
  explicit LaunchFile(const std::string& path);
  LaunchFile(const LaunchFile&) = delete;
  LaunchFile& operator=(const LaunchFile&) = delete;

  /// The module's path, from the working directory; empty if the file names none.
  [[nodiscard]] const std::string& module() const { return module_; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  /// One message for each buffer that does not hold what is expected of it.
  [[nodiscard]] std::vector<std::string> mismatches() const;

  struct Storage {
    std::vector<uint8_t> bytes;
    std::optional<Expectation> expectation;
  };

 private:
  std::string module_;
  Launch launch_;
  std::vector<Storage> storage_;  ///< By argument.
};

}  // namespace comber::emu
