#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace comber::rtc {

/// Modules on their way to one code object.
struct Link {
  std::vector<std::string> modules;  ///< LLVM's bitcode or text.
  std::string code;
};

/// Adds a module, or from the bundles in a file or an archive those for the present chip. Throws Error if it has none.
void add_modules(Link& link, std::string_view bytes, bool is_bundled);

/// Fills in the code. Throws Error with the linker's messages.
void complete(Link& link);

}  // namespace comber::rtc
