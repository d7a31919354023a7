#pragma once

#include <cstddef>

namespace comber::cli {

/// Makes the heap suit a short-lived process: freed memory is kept, and all but its start lies in huge pages.
/// Page faults otherwise take about a tenth of a compilation. The library leaves its host's heap alone.
void prepare_heap();

/// If the input will need a huge page anyway, skips the rest of the heap's start, and so its page faults.
void fit_heap_to_input(size_t input_bytes);

}  // namespace comber::cli
