#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "emu/emulator.h"
#include "emu/launch/compare.h"

namespace comber::emu {

/// A launch read from JSON, with the memory that its arguments point to.
class LaunchFile {
 public:
  /// What becomes of the files that `expect` names. Those to be recorded need not exist.
  enum class Expected : uint8_t { compared, recorded };

  /// Reads the file and its arrays. docs/emulator.md gives the format.
  explicit LaunchFile(const std::string& path, Expected expected = Expected::compared);
  LaunchFile(const LaunchFile&) = delete;
  LaunchFile& operator=(const LaunchFile&) = delete;

  /// The module's path, from the working directory; empty if the file names none.
  [[nodiscard]] const std::string& module() const { return module_; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  /// One message for each buffer that does not hold what is expected of it.
  [[nodiscard]] std::vector<std::string> mismatches() const;
  /// Writes each buffer that has `expect` to that file.
  void record() const;

  struct Storage {
    std::vector<uint8_t> bytes;
    ElementType type;
    std::string expected_path;
    std::optional<Expectation> expectation;
  };

 private:
  class Reader;

  std::string module_;
  Launch launch_;
  std::deque<Storage> storage_;  ///< By part of the launch.
};

}  // namespace comber::emu
