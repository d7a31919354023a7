#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "support/error.h"

/// Each fuzzer defines this. It may refuse the input with an Error, but must not crash or break an invariant.
void try_input(const std::string& input);

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is one source file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    try_input({reinterpret_cast<const char*>(data), size});
  } catch (const comber::Error& error) {
    if (!error.diagnostic.message.starts_with("internal error")) return 0;
    std::fputs(error.what(), stderr);
    std::abort();
  }
  return 0;
}
