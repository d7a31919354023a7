#include <algorithm>

#include "import/plan/module_plan.h"

namespace comber::import {

using source::Metadata;
using source::MetadataId;

void convert_locations(ModulePlan& plan) {
  const source::Module& module = plan.source;
  const auto follow = [&](MetadataId from, Metadata::Kind kind) {
    const bool is_right = from < module.metadata.size() && module.metadata[from].kind == kind;
    return is_right ? module.metadata[from].first : source::no_metadata;
  };
  const auto is_location = [](const Metadata& node) { return node.kind == Metadata::Kind::location; };
  const auto count = std::count_if(module.metadata.begin(), module.metadata.end(), is_location);
  if (count == 0 || !plan.request.locations) return;
  Program& program = plan.program();
  program.locations.reserve(count + 1);
  plan.locations.resize(module.metadata.size());
  std::vector<MetadataId> files;  // Beside Program::files.
  for (const uint32_t function : plan.functions) {
    for (const source::Node& node : module.globals[function].nodes) {
      if (node.location >= plan.locations.size() || plan.locations[node.location] != 0) continue;
      const MetadataId file = follow(follow(node.location, Metadata::Kind::location), Metadata::Kind::scope);
      const uint32_t name = follow(file, Metadata::Kind::file);
      if (name == source::no_metadata) continue;
      const auto number = static_cast<uint32_t>(std::find(files.begin(), files.end(), file) - files.begin());
      if (number == files.size()) {
        files.push_back(file);
        program.files.push_back({std::string(module.strings[name + 1]), std::string(module.strings[name])});
      }
      plan.locations[node.location] = static_cast<uint32_t>(program.locations.size());
      program.locations.push_back(
          {number, module.metadata[node.location].count, module.metadata[node.location].column});
    }
  }
}

}  // namespace comber::import
