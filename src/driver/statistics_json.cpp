#include <nlohmann/json.hpp>

#include "driver/statistics.h"

namespace comber::driver {

std::string statistics_json(const Result& result) {
  using Json = nlohmann::ordered_json;
  Json kernels = Json::array();
  for (const KernelStatistics& kernel : result.kernels) {
    kernels.push_back({{"name", kernel.name},
                       {"vgprs", kernel.vgprs},
                       {"agprs", kernel.agprs},
                       {"sgprs", kernel.sgprs},
                       {"lds_bytes", kernel.lds_bytes},
                       {"scratch_bytes", kernel.scratch_bytes},
                       {"spilled_vgprs", kernel.spilled_vgprs},
                       {"spilled_sgprs", kernel.spilled_sgprs},
                       {"waves", kernel.waves},
                       {"limit", kernel.limit},
                       {"code_bytes", kernel.code_bytes},
                       {"instructions", kernel.instructions},
                       {"waits", kernel.waits},
                       {"nops", kernel.nops}});
  }
  const Json document{{"target", result.target}, {"kernels", std::move(kernels)}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace comber::driver
