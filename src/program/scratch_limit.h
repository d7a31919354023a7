#pragma once

#include <cstdint>

#include "program/options.h"
#include "support/error.h"

namespace comber {

/// The refusal that PassOptions::max_scratch asks for. An autotuner tells it from other errors by its type.
class ScratchLimitError : public Error {
 public:
  ScratchLimitError(uint32_t needed_bytes, uint32_t limit)
      : Error({.message = fmt::format("it needs at least {} bytes of scratch per lane, and the requested limit is {}",
                                      needed_bytes, limit)}),
        needed(needed_bytes) {}

  uint32_t needed;
};

/// Call it whenever a frame has grown.
inline void require_scratch_within_limit(uint32_t bytes, const PassOptions& options) {
  if (bytes > options.max_scratch) throw ScratchLimitError(bytes, options.max_scratch);
}

}  // namespace comber
