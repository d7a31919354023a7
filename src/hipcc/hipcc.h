#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/error.h"

/// clang with Comber as its back end for AMD GPUs.
namespace comber::hipcc {

/// Whose command line and defaults the wrapper has.
/// `linker` is lld's, for the link of device code inside clang's linker wrapper.
enum class Manner : uint8_t { hipcc, clang, clang_cxx, linker };

/// By the ending of the name that the program was called by.
std::optional<Manner> manner_of(std::string_view program);

using Reporter = void (*)(const Diagnostic&);

/// Does what clang would, and says whether all went well. Comber's own refusals are thrown.
///
/// Method    `clang -###` lists the commands that its driver would run. They run unchanged, except that each which
///           would generate GPU code stops at bitcode, and Comber writes its output. So every flag keeps clang's
///           meaning.
bool run(Manner manner, std::span<const std::string> arguments, Reporter report);

}  // namespace comber::hipcc
