#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace comber::cli {

/// `comber-llc`: llc's command line, defaults and output names. Like llc, it exits 1 for a wrong command line.
Status run_as_llc(std::span<const std::string> words);

}  // namespace comber::cli
