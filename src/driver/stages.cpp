#include "driver/stages.h"

#include "driver/source.h"
#include "flow/passes.h"

namespace comber::driver {

interpret::Stages record_stages(std::string_view input, std::string_view name, const Options& options) {
  const StepKind kind = kind_of_input(name);
  if (kind == StepKind::mir) fail("cannot interpret machine IR");
  Source source(input, name, options);
  const ir::PassContext context{source.target, options.passes, source.module.program};
  interpret::Stages stages;
  bool knows_divergence = false;
  for (const Step& step : choose_steps(options, kind)) {
    if (step.kind > StepKind::ir) break;
    if (step.module_pass != nullptr) step.module_pass->run(source.module, source.target, options.passes);
    for (ir::Function& function : source.module.functions) {
      if (step.ir_pass != nullptr && !function.blocks.empty()) step.ir_pass->run(function, context);
    }
    knows_divergence = knows_divergence || step.ir_pass == &flow::shape_passes().back();
    stages.add(step.name, source.module, source.target, knows_divergence);
  }
  return stages;
}

}  // namespace comber::driver
