// The target, functions' limits and module metadata.
#include <algorithm>
#include <charconv>

#include "abi/abi.h"
#include "import/plan/module_plan.h"
#include "import/string_attributes.h"
#include "isa/target_features.h"

namespace comber::import {
namespace {

using source::Attributes;
using source::Global;
using source::MetadataId;

constexpr uint32_t group_size_limit = 1024;
/// `__launch_bounds__` that was written for another GPU may ask for this many waves. More is a mistake.
constexpr uint32_t portable_waves_limit = 32;

std::string_view string_attribute(const Attributes& attributes, std::string_view key) {
  const std::string_view* value = attributes.find(key);
  return value != nullptr ? *value : std::string_view();
}

/// Reads `a` or `a,b`; what is missing is zero.
std::array<uint32_t, 2> number_pair(const Attributes& attributes, std::string_view key) {
  const std::string_view text = string_attribute(attributes, key);
  std::array<uint32_t, 2> numbers{};
  const char* at = text.data();
  const char* const end = at + text.size();
  for (uint32_t& number : numbers) {
    while (at != end && (*at == ' ' || *at == ',')) ++at;
    if (at != end) at = std::from_chars(at, end, number).ptr;
  }
  if (at != end) fail("the attribute \"{}\" must be one or two numbers, not \"{}\"", key, text);
  return numbers;
}

/// Decimal, or hexadecimal after `0x`.
std::optional<uint32_t> number_attribute(const Attributes& attributes, std::string_view key) {
  const std::string_view* text = attributes.find(key);
  if (text == nullptr) return std::nullopt;
  const bool is_hexadecimal = text->starts_with("0x");
  uint32_t number = 0;
  const auto [end, error] =
      std::from_chars(text->begin() + (is_hexadecimal ? 2 : 0), text->end(), number, is_hexadecimal ? 16 : 10);
  if (error != std::errc() || end != text->end())
    fail("the attribute \"{}\" must be a number of 32 bits, not \"{}\"", key, *text);
  return number;
}

struct DenormalMode {
  uint8_t bits;  ///< As in MODE.
  bool is_dynamic;
};

/// Reads `output[,input]`.
DenormalMode denormal_mode(std::string_view text) {
  const size_t comma = text.find(',');
  const std::string_view output = text.substr(0, comma);
  const std::string_view input = comma < text.size() - 1 ? text.substr(comma + 1) : output;
  if (output == "positive-zero" || input == "positive-zero")
    fail("the denormal mode \"positive-zero\" is not supported, as the chip keeps the sign; use \"preserve-sign\"");
  return {static_cast<uint8_t>((output != "preserve-sign" ? 2 : 0) | (input != "preserve-sign" ? 1 : 0)),
          output == "dynamic" || input == "dynamic"};
}

FloatMode float_mode(const Attributes& attributes, FunctionKind kind) {
  const DenormalMode general = denormal_mode(string_attribute(attributes, "denormal-fp-math"));
  const std::string_view single_text = string_attribute(attributes, "denormal-fp-math-f32");
  const DenormalMode single = single_text.empty() ? general : denormal_mode(single_text);
  const std::string_view ieee = string_attribute(attributes, "amdgpu-ieee");
  // A kernel has no caller, so it starts in the mode that is chosen here.
  const bool inherits = kind != FunctionKind::kernel;
  return {.denormals_f32 = inherits && single.is_dynamic ? uint8_t{3} : single.bits,
          .denormals_f16_f64 = inherits && general.is_dynamic ? uint8_t{3} : general.bits,
          .ieee = ieee.empty() ? kind != FunctionKind::shader : ieee == "true",
          .dx10_clamp = string_attribute(attributes, "amdgpu-dx10-clamp") != "false",
          .dynamic_f32 = inherits && single.is_dynamic,
          .dynamic_f16_f64 = inherits && general.is_dynamic};
}

std::optional<std::array<uint32_t, 3>> three_numbers(const source::Module& module, const Global& function,
                                                     std::string_view name) {
  const std::span<const MetadataId> members = module.members(source::find_metadata(function.metadata, name));
  if (members.size() != 3) return std::nullopt;
  std::array<uint32_t, 3> numbers{};
  for (unsigned i = 0; i < 3; ++i) numbers[i] = static_cast<uint32_t>(module.number(members[i]));
  return numbers;
}

std::string opencl_type_name(const TypeInfo& type, bool is_signed) {
  const unsigned size = std::countr_zero(std::max(type.width, 8U) / 8);
  if (size > 3) return "unknown";
  const std::string name = type.is_float() ? std::array{"", "half", "float", "double"}[size]
                                           : std::array{"char", "short", "int", "long"}[size];
  return (is_signed || type.is_float() ? "" : "u") + name +
         (type.kind == TypeKind::vector ? std::to_string(type.count) : "");
}

void read_group_size(const source::Module& module, const Global& function, FunctionInfo& info) {
  const auto [least, most] = number_pair(module.attributes[function.attributes], "amdgpu-flat-work-group-size");
  if (std::max(least, most) > group_size_limit) {
    fail("\"amdgpu-flat-work-group-size\" asks for {} lanes, and the limit is {}", std::max(least, most),
         group_size_limit);
  }
  if (least > most) fail("\"amdgpu-flat-work-group-size\" has a minimum of {} above its maximum of {}", least, most);
  if (most != 0) info.max_group_size = most;
  info.kernel.group_size_hint = three_numbers(module, function, "work_group_size_hint");
  info.kernel.required_group_size = three_numbers(module, function, "reqd_work_group_size");
  if (!info.kernel.required_group_size) return;
  uint64_t lanes = 1;
  for (const uint32_t size : *info.kernel.required_group_size) lanes *= std::min(size, 1U << 20);
  if (lanes == 0 || lanes > group_size_limit) {
    fail("reqd_work_group_size asks for {} lanes, and the limit is 1 to {}", lanes, group_size_limit);
  }
  if (most == 0 || lanes > most) info.max_group_size = static_cast<uint32_t>(lanes);
}

void read_shader(const Global& function, const Attributes& attributes, ShaderInterface& shader) {
  shader.stage = function.stage;
  if (shader.stage == ShaderStage::pixel) {
    shader.addressed_inputs = static_cast<uint16_t>(number_attribute(attributes, "InitialPSInputAddr").value_or(0));
    shader.helpers_return = attributes.find("amdgpu-ps-wqm-outputs") != nullptr;
  }
  shader.exports_colour = number_attribute(attributes, "amdgpu-color-export").value_or(1) != 0;
  shader.exports_depth = number_attribute(attributes, "amdgpu-depth-export").value_or(0) != 0;
  shader.table_high_bits = number_attribute(attributes, "amdgpu-git-ptr-high");
  if (shader.table_high_bits == ~uint32_t{0}) shader.table_high_bits.reset();
}

void read_function(ModulePlan& plan, uint32_t index) {
  const source::Module& module = plan.source;
  const Global& function = module.globals[index];
  const Attributes& attributes = module.attributes[function.attributes];
  FunctionInfo& info = plan.info(index);
  info.mode = float_mode(attributes, info.kind);
  info.changes_mode = plan.globals[index].mode_writes != ModeWrites::none;
  if (attributes.find("warn-stack-size") != nullptr)
    info.warned_frame_bytes = number_pair(attributes, "warn-stack-size")[0];
  plan.globals[index].address_high_bits = number_attribute(attributes, "amdgpu-32bit-address-high-bits").value_or(0);
  // LLVM's other strategies keep occupancy, as ours does.
  info.prefers_ilp = string_attribute(attributes, "amdgpu-sched-strategy") == "max-ilp";
  if (info.kind == FunctionKind::callable) return;
  if (info.kind == FunctionKind::shader) {
    read_shader(function, attributes, info.shader);
    Program& program = plan.program();
    program.has_shaders = true;
    for (const std::string_view features : {string_attribute(attributes, "target-features"), plan.request.attributes}) {
      if (features.find("+DumpCode") != std::string_view::npos || features.find("+dumpcode") != std::string_view::npos)
        program.wants_listing = program.runtime != Runtime::hsa;
    }
  }
  read_group_size(module, function, info);
  const auto [least, most] = number_pair(attributes, "amdgpu-waves-per-eu");
  const isa::Processor& processor = *plan.result.target.processor;
  if (least > processor.max_waves_per_simd) {
    const std::string cause = fmt::format("\"amdgpu-waves-per-eu\" asks for {} waves, and the limit on {} is {}", least,
                                          processor.name, processor.max_waves_per_simd);
    if (least > portable_waves_limit) fail("{}", cause);
    plan.result.warnings.push_back({.severity = Severity::warning,
                                    .file = std::string(plan.request.file_name),
                                    .function = plan.name(index),
                                    .message = cause + "; the request is ignored"});
  } else {
    info.min_waves = least;
    info.max_waves = most < least ? 0 : std::min<uint32_t>(most, processor.max_waves_per_simd);
  }
  info.max_vgprs = number_pair(attributes, "amdgpu-num-vgpr")[0];
  info.max_sgprs = number_pair(attributes, "amdgpu-num-sgpr")[0];
  const auto id = module.members(source::find_metadata(function.metadata, "llvm.amdgcn.lds.kernel.id"));
  if (!id.empty()) info.kernel.lds_kernel_id = static_cast<uint32_t>(module.number(id[0]));
  info.kernel.gds_bytes = number_pair(attributes, "amdgpu-gds-size")[0];
  const std::string_view* uniform = attributes.find("uniform-work-group-size");  // LLVM 23 gives it no value.
  info.kernel.uniform_group_size = uniform != nullptr && *uniform != "false";
  const std::span<const MetadataId> hint = module.members(source::find_metadata(function.metadata, "vec_type_hint"));
  if (hint.size() == 2 && module.value(hint[0]) != nullptr) {
    info.kernel.vector_type_hint =
        opencl_type_name(module.types[module.value(hint[0])->type], module.number(hint[1]) != 0);
  }
}

/// A callable function runs in groups as large as those of any kernel that reaches it.
void spread_group_sizes(ModulePlan& plan) {
  std::vector<FunctionInfo>& functions = plan.program().functions;
  std::vector<uint32_t> sizes(functions.size());
  std::vector<uint32_t> pending;
  for (uint32_t i = 0; i < functions.size(); ++i) {
    const bool is_open =
        functions[i].address_taken || (functions[i].convention != Convention::local && !plan.request.whole_program);
    if (functions[i].kind == FunctionKind::callable && !is_open) continue;
    sizes[i] = functions[i].max_group_size;
    pending.push_back(i);
  }
  while (!pending.empty()) {
    const uint32_t caller = pending.back();
    pending.pop_back();
    functions[caller].max_group_size = sizes[caller];
    for (const SymbolId symbol : functions[caller].callees) {
      const uint32_t callee = plan.program().symbols[symbol].index;
      if (sizes[callee] >= sizes[caller]) continue;
      sizes[callee] = sizes[caller];
      pending.push_back(callee);
    }
  }
}

void read_module_metadata(const source::Module& module, Program& program) {
  const auto named = [&](std::string_view name) {
    return module.members(source::find_metadata(module.named_metadata, name));
  };
  for (const MetadataId id : named("llvm.module.flags")) {
    const std::span<const MetadataId> flag = module.members(id);
    const std::string_view name = flag.size() == 3 ? module.text(flag[1]) : "";
    if (name != "amdhsa_code_object_version" && name != "amdgpu_code_object_version") continue;
    const uint64_t version = module.number(flag[2]) / 100;
    if (version < 4 || version > 6) fail("the module asks for code object version {}; 4 to 6 are supported", version);
    program.code_object_version = static_cast<uint32_t>(version);
  }
  if (const auto versions = named("opencl.ocl.version"); !versions.empty() && module.members(versions[0]).size() >= 2) {
    const std::span<const MetadataId> version = module.members(versions[0]);
    program.opencl_version = {static_cast<uint32_t>(module.number(version[0])),
                              static_cast<uint32_t>(module.number(version[1]))};
  }
  for (const MetadataId id : named("llvm.printf.fmts")) {
    if (!module.members(id).empty()) program.printf_formats.emplace_back(module.text(module.members(id)[0]));
  }
  program.module_assembly = module.module_assembly;
  if (program.runtime != Runtime::pal) return;
  if (const auto notes = named("amdgpu.pal.metadata.msgpack"); !notes.empty() && !module.members(notes[0]).empty()) {
    program.pal_metadata = module.text(module.members(notes[0])[0]);
  } else if (!named("amdgpu.pal.metadata").empty()) {
    fail("PAL's list of registers in 'amdgpu.pal.metadata' is not supported; use 'amdgpu.pal.metadata.msgpack'");
  }
}

/// Fails for a string attribute that is not obeyed, and warns of the first use of one that is unknown.
void check_string_attributes(ModulePlan& plan, uint32_t function, std::vector<std::string_view>& unknown) {
  for (const auto& [key, value] : plan.source.attributes[plan.source.globals[function].attributes].strings) {
    const Standing standing = standing_of(key, value);
    if (standing == Standing::malformed) fail("the attribute \"{}\" cannot have the value \"{}\"", key, value);
    if (standing == Standing::unsupported) fail("the attribute \"{}\"=\"{}\" is unknown or not supported", key, value);
    constexpr size_t most_warnings = 20;
    if (standing == Standing::accepted || unknown.size() == most_warnings || std::ranges::count(unknown, key) != 0)
      continue;
    unknown.push_back(key);
    plan.result.warnings.push_back({.severity = Severity::warning,
                                    .file = std::string(plan.request.file_name),
                                    .function = plan.name(function),
                                    .message = fmt::format("the attribute \"{}\" is unknown, and has no effect", key)});
  }
}

/// The features in a function's list that change the Target; the rest only describe the chip.
std::string settings_among(std::string_view features) {
  std::string settings;
  while (!features.empty()) {
    const std::string_view feature = features.substr(0, features.find(','));
    features.remove_prefix(std::min(features.size(), feature.size() + 1));
    // A function that lacks one wave size does not thereby ask for the other.
    if (!isa::is_target_setting(feature) || feature.starts_with("-wavefrontsize")) continue;
    settings.append(settings.empty() ? "" : ",").append(feature);
  }
  return settings;
}

}  // namespace

Runtime choose_runtime(const source::Module& module, const Request& request) {
  Runtime runtime = abi::runtime_of(request.triple, "-mtriple");
  // As in llc, the flag overrides the module's runtime.
  if (request.triple.empty() || !module.triple.starts_with("amdgcn")) {
    const Runtime own = abi::runtime_of(module.triple, "the module");
    if (request.triple.empty()) runtime = own;
  }
  if (runtime != Runtime::hsa && std::ranges::count(module.globals, FunctionKind::kernel, &Global::convention) != 0) {
    fail("{} is for '{}', and Comber compiles kernels only for '{}'",
         request.triple.empty() ? "the module" : "-mtriple", request.triple.empty() ? module.triple : request.triple,
         abi::abi_of(Runtime::hsa).triple);
  }
  return runtime;
}

isa::Target choose_target(const source::Module& module, const Request& request) {
  std::string_view id = request.cpu;
  for (const Global& global : module.globals) {
    if (id.empty() && global.is_defined()) id = string_attribute(module.attributes[global.attributes], "target-cpu");
  }
  if (id.empty()) fail("the module names no chip; choose one with -mcpu, such as -mcpu=gfx942");
  isa::Target target = isa::parse_target(id, request.attributes);
  std::string settings(request.attributes);
  std::string_view last_features;
  for (const Global& global : module.globals) {
    if (global.kind != Global::Kind::function || !global.is_defined()) continue;
    try {
      const Attributes& attributes = module.attributes[global.attributes];
      const std::string_view cpu = string_attribute(attributes, "target-cpu");
      if (!cpu.empty() && cpu != target.processor->name && !cpu.ends_with("generic")) {
        fail("it was built for {}, and is being compiled for {}", cpu, target.processor->name);
      }
      const std::string_view features = string_attribute(attributes, "target-features");
      if (std::exchange(last_features, features) == features) continue;
      const std::string wanted = settings_among(features);
      if (settings.find(wanted) != std::string::npos) continue;
      settings.insert(0, settings.empty() ? wanted : wanted + ",");
      target = isa::parse_target(id, settings);
    } catch (Error& error) {
      error.diagnostic.function = global.name;
      throw;
    }
  }
  return target;
}

void read_attributes(ModulePlan& plan) {
  read_module_metadata(plan.source, plan.program());
  plan.prints = plan.prints || !plan.program().printf_formats.empty();
  std::vector<std::string_view> unknown;
  for (const uint32_t global : plan.functions) {
    in_function(plan, global, [&] {
      check_string_attributes(plan, global, unknown);
      read_function(plan, global);
    });
  }
  spread_group_sizes(plan);
}

}  // namespace comber::import
