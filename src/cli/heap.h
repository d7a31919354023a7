#pragma once

#include <string>

namespace comber::cli {

/// Makes the heap suit a short-lived process: freed memory is kept, and all but its start lies in huge pages.
/// Page faults otherwise take about a tenth of a compilation. The library leaves its host's heap alone.
void prepare_heap();

/// If the input will need a huge page anyway, skips the rest of the heap's start, and so its page faults.
/// Call it before the file is read.
void fit_heap_to_input(const std::string& path);

}  // namespace comber::cli
