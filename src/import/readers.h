#pragma once

#include "import/import.h"
#include "import/source.h"

namespace comber::import {

/// Parses, upgrades and verifies text or bitcode with LLVM's reader. Throws Error with LLVM's diagnosis.
source::Module read_with_llvm(const Request& request);

}  // namespace comber::import
