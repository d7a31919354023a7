#include "emu/statistics.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

namespace comber::emu {
namespace {

uint64_t total(const Statistics& statistics) {
  return std::accumulate(statistics.executed.begin(), statistics.executed.end(), uint64_t{0});
}

}  // namespace

std::string to_text(const Statistics& statistics) {
  std::string units;
  for (size_t unit = 0; unit < statistics.executed.size(); ++unit) {
    if (statistics.executed[unit] == 0) continue;
    units += fmt::format("{}{} {}", units.empty() ? "" : ", ", Statistics::unit_names[unit], statistics.executed[unit]);
  }
  return fmt::format(
      "  executed: {} wave-instructions in {} waves ({})\n"
      "  modelled cycles: {} at low latency, {} at high latency\n"
      "  modelled on one compute unit: {} resident workgroups, {} cycles of LDS bank conflicts\n",
      total(statistics), statistics.waves, units, statistics.cycles_low_latency, statistics.cycles_high_latency,
      statistics.resident_groups, statistics.lds_conflict_cycles);
}

std::string to_json(std::span<const LaunchStatistics> launches) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const auto& [launch, kernel, passed, statistics] : launches) {
    Json entry;
    entry["launch"] = launch;
    entry["kernel"] = kernel;
    entry["passed"] = passed;
    entry["waves"] = statistics.waves;
    entry["instructions"] = total(statistics);
    for (size_t unit = 0; unit < statistics.executed.size(); ++unit) {
      entry["by_unit"][std::string(Statistics::unit_names[unit])] = statistics.executed[unit];
    }
    entry["modelled_cycles"]["low_latency"] = statistics.cycles_low_latency;
    entry["modelled_cycles"]["high_latency"] = statistics.cycles_high_latency;
    entry["resident_groups"] = statistics.resident_groups;
    entry["lds_conflict_cycles"] = statistics.lds_conflict_cycles;
    list.push_back(std::move(entry));
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace comber::emu
