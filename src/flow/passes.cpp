#include "flow/passes.h"

#include <array>

#include "flow/shape.h"
#include "flow/uniformity.h"

namespace comber::flow {

std::span<const ir::Pass> shape_passes() {
  static constexpr std::array passes{
      ir::Pass{"shape", [](ir::Function& function, const ir::PassContext&) { shape(function); }},
      ir::Pass{"uniformity", [](ir::Function& function, const ir::PassContext&) { analyse_uniformity(function); }},
  };
  return passes;
}

}  // namespace comber::flow
