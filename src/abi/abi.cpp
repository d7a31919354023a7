#include "abi/abi.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace comber::abi {
namespace {

// clang-format off
/// In the order of `Runtime`.
constexpr std::array<Abi, 4> abis{{
    //                      OS                                                       implicit absolute LDS    pads   enabled
    {"amdgcn-amd-amdhsa",   64, Description::descriptors, ScratchSource::none,            false, false, false, true,  false},
    {"amdgcn-mesa-mesa3d",  66, Description::registers,   ScratchSource::implicit_buffer, true,  true,  true,  false, false},
    {"amdgcn--",            0,  Description::registers,   ScratchSource::symbols,         false, true,  true,  false, false},
    {"amdgcn-amd-amdpal",   65, Description::pipeline,    ScratchSource::global_table,    false, true,  false, true,  true},
}};
// clang-format on

}  // namespace

const Abi& abi_of(Runtime runtime) { return abis[static_cast<unsigned>(runtime)]; }

Runtime runtime_of(std::string_view triple, std::string_view origin) {
  constexpr auto neutral =
      std::to_array<std::string_view>({"", "amd", "mesa", "unknown", "opencl", "hcc", "llvm", "elf"});
  if (triple.empty()) return Runtime::hsa;
  bool is_known = triple.substr(0, triple.find('-')) == "amdgcn";
  Runtime runtime = Runtime::bare;
  for (size_t start = triple.find('-'); start < triple.size();) {
    const size_t end = std::min(triple.find('-', start + 1), triple.size());
    const std::string_view part = triple.substr(start + 1, end - start - 1);
    if (part == "amdhsa" || part == "mesa3d" || part == "amdpal") {
      runtime = part == "amdhsa" ? Runtime::hsa : part == "mesa3d" ? Runtime::mesa : Runtime::pal;
    } else {
      is_known = is_known && std::ranges::count(neutral, part) != 0;
    }
    start = end;
  }
  if (!is_known) {
    fail("{} is for '{}', and Comber compiles only for '{}', '{}', '{}' and '{}'", origin, triple, abis[0].triple,
         abis[1].triple, abis[2].triple, abis[3].triple);
  }
  return runtime;
}

}  // namespace comber::abi
