#include "hipcc/installation.h"

#include <filesystem>

#include "support/error.h"

namespace comber::hipcc {

std::string private_file(std::string_view name) {
  const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path built = programs / COMBER_PRIVATE_DIR / name;
  const std::filesystem::path installed = programs.parent_path() / COMBER_PRIVATE_DIR / name;
  if (std::filesystem::exists(built)) return built;
  if (!std::filesystem::exists(installed)) fail("the installation is incomplete: there is no {}", installed.string());
  return installed;
}

}  // namespace comber::hipcc
