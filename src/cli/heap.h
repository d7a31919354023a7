#pragma once

namespace comber::cli {

/// Makes the heap suit a short-lived process: freed memory is kept, and all but its start lies in huge pages.
/// Page faults otherwise take about a tenth of a compilation. The library leaves its host's heap alone.
void prepare_heap();

}  // namespace comber::cli
