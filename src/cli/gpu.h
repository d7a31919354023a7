#pragma once

#include <string>
#include <string_view>

#include "hipcc/process.h"

namespace comber::cli {

/// The first GPU that HIP's runtime offers. Each use is a process of its own (src/gpu), because this program is linked
/// statically, and because that runtime ends the process when a kernel faults.
class Gpu {
 public:
  /// Fails with the reason if there is no runtime or no GPU.
  Gpu();

  /// Runs a launch file with this code object. Gives what went wrong, which is empty if the launch passed.
  [[nodiscard]] std::string run(const std::string& launch_path, std::string_view code, bool records = false) const;

  std::string target;  ///< The target id.
  std::string name;
  std::string runtime_version;

 private:
  std::string helper_;
};

}  // namespace comber::cli
