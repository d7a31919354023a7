#pragma once

#include <cstddef>

namespace comber::cli {

/// Runs `work(context)` in a copy of this process, with time and memory to suit an input of `input_bytes`, and says
/// whether it returned or threw an Error. Fails if no copy can be made. Nothing that it does or prints is kept.
bool survives(void (*work)(const void*), const void* context, size_t input_bytes);

}  // namespace comber::cli
