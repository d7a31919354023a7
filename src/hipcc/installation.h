#pragma once

#include <string>
#include <string_view>

namespace comber::hipcc {

/// The path of one of the files that come with the program, in an installation or a build folder. Fails if it is
/// absent.
std::string private_file(std::string_view name);

}  // namespace comber::hipcc
