#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assembler/assembler.h"
#include "check/check.h"
#include "support/error.h"

namespace comber::driver {

/// The checker's report on one file.
struct CheckedFile {
  /// Where a site was written; the line is zero in a code object.
  struct Place {
    std::string file;
    assembler::Position position;
  };
  struct Places {
    Place producer;
    Place consumer;
  };

  std::string name;
  std::string target;
  check::Report report;
  std::vector<Places> places;  ///< Beside the findings.

  /// For each finding, an error or a warning at the consumer, then notes on the producer and the fix.
  [[nodiscard]] std::vector<Diagnostic> diagnostics() const;
  [[nodiscard]] std::string json() const;
};

/// Checks assembly text, a relocatable object or a code object. Throws Error if it cannot be read.
CheckedFile check_file(std::string_view bytes, std::string_view name, const assembler::Options& assembly,
                       const check::Options& options);

/// Fails with the first finding in code that Comber wrote.
void require_no_findings(std::string_view object_bytes, const isa::Target& target);

}  // namespace comber::driver
