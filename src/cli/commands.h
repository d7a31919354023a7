#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cli/command.h"

namespace comber::cli {

struct CommandEntry {
  std::string_view name;
  std::unique_ptr<Command> (*make)();
  std::string_view summary;
  std::string_view examples;
};

std::span<const CommandEntry> commands();

}  // namespace comber::cli
