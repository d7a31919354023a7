#include "emit/shaders.h"

#include "abi/abi.h"
#include "mir/budget.h"
#include "object/metadata.h"
#include "support/error.h"

namespace comber::emit {
namespace {

std::vector<abi::ShaderUsage> all_usages(const FinishedModule& module) {
  std::vector<abi::ShaderUsage> shaders;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    if (module.program.functions[index].kind == FunctionKind::shader) shaders.push_back(shader_usage(module, index));
  }
  return shaders;
}

bool is_for_pal(const FinishedModule& module) {
  return abi::abi_of(module.program.runtime).description == abi::Description::pipeline;
}

std::string listing(const FinishedModule& module) {
  std::string text;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    text.append(module.program.symbols[module.program.functions[index].symbol].name).append(":\n");
    text += module.functions[index].own.text;
  }
  return text;
}

}  // namespace

abi::ShaderUsage shader_usage(const FinishedModule& module, size_t function) {
  const FunctionInfo& info = module.program.functions[function];
  const mir::Resources& total = module.functions[function].total;
  const std::string& name = module.program.symbols[info.symbol].name;
  if (total.dynamic_stack && module.program.runtime != Runtime::hsa)
    throw Error({.function = name, .message = "a shader cannot ask its driver for a stack of unknown size"});
  const bool has_extra_sgprs = total.uses_vcc || module.target.processor->generation == 9;
  return {.info = &info,
          .name = name,
          .sgprs = total.sgprs + (has_extra_sgprs ? mir::extra_sgprs(module.target) : 0),
          .vgprs = total.vgprs,
          .scratch_bytes = total.frame_bytes,
          .spilled_sgprs = total.spilled_sgprs,
          .spilled_vgprs = total.spilled_vgprs};
}

std::vector<object::OutputSection> shader_sections(const FinishedModule& module) {
  const Program& program = module.program;
  std::vector<object::OutputSection> sections;
  if (is_for_pal(module)) {
    sections.push_back(
        object::metadata_section(abi::pal_metadata(module.target, program.pal_metadata, all_usages(module))));
    sections.back().flags = object::SectionFlag::none;
  } else {
    const std::vector<uint32_t> words = abi::mesa_config(module.target, program.runtime, all_usages(module));
    sections.push_back({.name = std::string(abi::config_section),
                        .bytes = {reinterpret_cast<const char*>(words.data()), 4 * words.size()}});
  }
  if (program.wants_listing) sections.push_back({.name = std::string(abi::listing_section), .bytes = listing(module)});
  return sections;
}

void print_shader_sections(const FinishedModule& module, std::string& text) {
  const Program& program = module.program;
  if (is_for_pal(module)) {
    const std::string note = abi::pal_metadata(module.target, program.pal_metadata, all_usages(module));
    text += fmt::format("\t.amdgpu_pal_metadata\n{}\t.end_amdgpu_pal_metadata\n", object::metadata_to_yaml(note));
    return;
  }
  text += fmt::format("\t.section\t{},\"\",@progbits\n", abi::config_section);
  const std::vector<uint32_t> words = abi::mesa_config(module.target, program.runtime, all_usages(module));
  for (size_t at = 0; at < words.size(); at += 2)
    text += fmt::format("\t.long\t{:#x}, {:#x}\n", words[at], words[at + 1]);
}

}  // namespace comber::emit
