#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace comber::object {

struct BundledCode {
  std::string target;  ///< The target id, such as `gfx90a:xnack-`.
  std::string bytes;
};

/// The AMDGPU code objects of every clang offload bundle in a file, plain or compressed: a HIP program, library,
/// archive or object file, or a bundle by itself. They come in file order; there is one per source file and target.
/// With the magic number of bitcode, it finds that instead.
std::vector<BundledCode> find_bundled_code(std::string_view file, std::string_view magic = "\177ELF");

/// The code object or bundle that starts at this address, as far as its own header says: HIP passes no size.
/// Empty if there is neither.
std::string_view image_at(const char* start);

}  // namespace comber::object
