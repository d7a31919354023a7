#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "explain/report.h"

namespace comber::explain {

/// What a line of assembly says beside its instruction.
struct Annotation {
  std::string source;  ///< From the last `.loc` that names a line.
  Spill spill = Spill::none;
};

/// One for each line of the text.
std::vector<Annotation> read_annotations(std::string_view text);

}  // namespace comber::explain
