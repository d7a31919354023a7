#include "driver/source.h"

#include <algorithm>

#include "import/import.h"
#include "ir/text.h"
#include "mir/budget.h"
#include "mir/text.h"
#include "support/file.h"

namespace comber::driver {
namespace {

import::Reader reader_named(std::string_view name) {
  if (name == "llvm") return import::Reader::llvm;
  return name == "own" ? import::Reader::own : import::Reader::automatic;
}

}  // namespace

StepKind kind_of_input(std::string_view name) {
  if (name.ends_with(".mir")) return StepKind::mir;
  return name.ends_with(".ir") ? StepKind::ir : StepKind::import;
}

Source::Source(std::string_view input, std::string_view name, const Options& options, bool keep_names)
    : pool(options.threads) {
  const StepKind kind = kind_of_input(name);
  if (kind == StepKind::import) {
    import::Imported imported =
        import::import_module({.bytes = input,
                               .file_name = name,
                               .cpu = options.cpu,
                               .attributes = options.attributes,
                               .triple = options.triple,
                               .options = options.passes,
                               .whole_program = options.whole_program || options.file_type == FileType::code_object,
                               .preloaded_arguments = options.preloaded_arguments,
                               .locations = options.line_tables,
                               .keep_names = keep_names,
                               .exits_soon = options.exits_soon,
                               .reader = reader_named(options.inspection.reader)},
                              pool);
    target = imported.target;
    module = std::move(imported.module);
    names = std::move(imported.names);
    warnings = std::move(imported.warnings);
    missing_functions = std::move(imported.missing_functions);
    std::ranges::sort(missing_functions);
  } else {
    if (options.cpu.empty()) fail("Comber's own IR names no chip; give one with -mcpu");
    target = isa::parse_target(options.cpu, options.attributes);
    if (kind == StepKind::ir) module = ir::parse(without_byte_order_mark(input));
    if (kind == StepKind::mir) {
      std::vector<mir::Function> parsed = mir::parse(without_byte_order_mark(input), target, module.program);
      machine_functions.resize(module.program.functions.size());
      for (mir::Function& function : parsed) machine_functions[function.index] = std::move(function);
    }
  }
  mir::pass_limits_to_callees(target, module.program);
  if (options.code_object_version != 0) {
    if (module.program.code_object_version == 4) {
      fail(
          "the module reads its hidden arguments as code object version 4 places them, so it cannot be given version "
          "{}",
          options.code_object_version);
    }
    module.program.code_object_version = options.code_object_version;
  }
  if (target.processor->is_generic() && module.program.code_object_version < 6)
    fail("{} needs code object version 6, not {}", target.processor->name, module.program.code_object_version);
}

}  // namespace comber::driver
