#include <algorithm>

#include "check/functions.h"
#include "explain/annotations.h"
#include "explain/pressure.h"
#include "explain/report.h"
#include "isa/opcodes.h"
#include "isa/printer.h"
#include "object/source_places.h"

namespace comber::explain {
namespace {

using check::nowhere;

Resources find_resources(const object::Kernel& kernel, uint32_t dynamic_lds) {
  constexpr unsigned largest_group = 1024;
  const isa::Target& target = kernel.target;
  const object::KernelDescriptor& descriptor = kernel.descriptor;
  // A descriptor rounds the counts up, so it only stands in for missing metadata.
  const object::KernelMetadata metadata = kernel.metadata.value_or(object::KernelMetadata{
      .sgpr_count = object::total_sgprs(target, descriptor), .vgpr_count = descriptor.next_free_vgpr});
  const unsigned group = metadata.max_flat_workgroup_size != 0 ? metadata.max_flat_workgroup_size : largest_group;
  Resources used{.vector_registers = metadata.vgpr_count,
                 .agprs = metadata.agpr_count.value_or(0),
                 .sgprs = metadata.sgpr_count,
                 .lds_bytes = descriptor.group_segment_fixed_size + dynamic_lds,
                 .scratch_bytes = descriptor.private_segment_fixed_size};
  const unsigned most = target.processor->max_waves_per_simd;
  used.bounds = {
      {"the chip", std::string(target.processor->name), most},
      {"vector registers", fmt::format("{} per lane", used.vector_registers),
       target.waves_for_registers(std::max(used.vector_registers, 1U), 0, 1)},
      {"scalar registers", fmt::format("{} per wave", used.sgprs), target.waves_for_registers(1, 0, used.sgprs)},
      {"LDS", fmt::format("{} bytes per group of {}", used.lds_bytes, group),
       used.lds_bytes == 0 ? most : target.waves_for_lds(used.lds_bytes, group)},
  };
  // `amdgpu-waves-per-eu` makes a descriptor ask for registers that the code does not use.
  if (const unsigned allowed = target.waves_for_registers(descriptor.next_free_vgpr, 0, 1);
      allowed < used.bounds[1].waves)
    used.bounds.push_back(
        {"the kernel's own bound", fmt::format("{} registers taken", descriptor.next_free_vgpr), allowed});
  const unsigned waves = used.limit().waves;
  if (used.bounds[1].waves == waves && std::ranges::count(used.bounds, waves, &Bound::waves) == 1)
    used.registers_for_another_wave = target.vector_registers_for_waves(waves + 1);
  return used;
}

/// Finds the blocks that some path reaches; the others are padding.
struct Reached {
  struct State {};
  void sweep(const check::Block& block, State& /*state*/, bool report) {
    if (report) blocks.push_back(block);
  }
  static bool join(State& /*into*/, const State& /*from*/) { return false; }

  std::vector<check::Block> blocks;
};

std::string text_of(const check::Listing& listing, uint32_t index, uint32_t branch_target) {
  const isa::Instruction& instruction = listing.steps[index].instruction;
  std::string text;
  if (instruction.opcode == isa::Opcode::invalid) {
    text = "(no instruction)";
  } else if (instruction.form == isa::Form::dual_x) {
    isa::print_dual(listing.target, instruction, listing.steps[index + 1].instruction, text);
  } else if (instruction.form != isa::Form::dual_y) {
    isa::print(listing.target, instruction, text, branch_target == nowhere ? "" : fmt::format("BB{}", branch_target));
  }
  return text;
}

Function describe(const check::Listing& listing) {
  Function function{.causes = check::find_causes(listing)};
  function.instructions.resize(listing.steps.size());
  const std::vector<Pressure> pressure = find_pressure(listing);
  Reached reached;
  check::follow_paths<Reached::State>(listing, reached);
  for (const check::Block& block : reached.blocks) {
    const uint32_t target = block.successors[0];
    for (uint32_t index = block.first; index < block.end; ++index) {
      function.instructions[index].text = text_of(listing, index, index + 1 == block.end ? target : nowhere);
      function.instructions[index].live = pressure[index];
    }
    if (target == nowhere) continue;
    const uint32_t first = listing.blocks[target].first;
    function.instructions[first].label = target;
    if (first < block.end) function.loops.push_back({first, block.end - 1});
  }
  return function;
}

class Study {
 public:
  Study(std::string_view input, std::string_view name, const Options& options) : options_(options) {
    if (!object::is_elf(input)) {
      assembled_ = assembler::assemble(input, name, options.assembly);
      annotations_ = read_annotations(input);
      object_bytes_ = object::write_relocatable(assembled_.object);
      input = object_bytes_;
    }
    code_ = object::read_code_object(input);
  }

  void add_functions(Report& report) const {
    report.target = code_.target.id();
    std::vector<Found> found;
    for (uint32_t section = 0; section < code_.sections.size(); ++section) {
      if (code_.sections[section].is_code()) find_in(section, found);
    }
    if (found.empty() && !options_.filter.empty()) fail("no function's name contains '{}'", options_.filter);
    std::ranges::stable_partition(found, [](const Found& each) { return each.function.kernel != nullptr; });
    uint64_t detailed_bytes = 0;
    for (const Found& each : found) {
      const bool has_room = detailed_bytes == 0 || detailed_bytes + each.bytes <= detail_limit;
      if (has_room) detailed_bytes += each.bytes;
      Function& function = report.functions.emplace_back(has_room ? details_of(each) : Function{});
      function.name = object::demangle(each.name);
      function.code_bytes = each.bytes;
      if (each.function.kernel != nullptr)
        function.resources = find_resources(*each.function.kernel, options_.dynamic_lds);
    }
  }

 private:
  /// Of the code that a page shows in detail. Each byte of it takes some forty on the page.
  static constexpr uint64_t detail_limit = 32 << 10;

  struct Found {
    check::Function function;
    std::string_view name;
    uint32_t section;
    uint64_t bytes;
  };

  void find_in(uint32_t index, std::vector<Found>& found) const {
    const object::Section& section = code_.sections[index];
    const std::vector<check::Function> functions = check::find_functions(code_, index);
    for (size_t i = 0; i < functions.size(); ++i) {
      const uint64_t end = i + 1 < functions.size() ? functions[i + 1].address : section.address + section.bytes.size();
      const std::string_view name = functions[i].name.empty() ? section.name : functions[i].name;
      if (end >= functions[i].address + 4 && object::name_contains(name, options_.filter))
        found.push_back({functions[i], name, index, (end - functions[i].address) / 4 * 4});
    }
  }

  [[nodiscard]] Function details_of(const Found& found) const {
    const object::Section& section = code_.sections[found.section];
    const object::Section own{.bytes = section.bytes.substr(found.function.address - section.address, found.bytes)};
    const object::Kernel* kernel = found.function.kernel;
    check::Listing listing{kernel != nullptr ? kernel->target : code_.target, kernel != nullptr};
    check::decode_function(own.dwords(), found.function.address, listing);
    Function function = describe(listing);
    for (size_t step = 0; step < listing.steps.size() && !annotations_.empty(); ++step)
      annotate(found.section, listing.steps[step].address - section.address, function.instructions[step]);
    return function;
  }

  void annotate(uint32_t section, uint64_t offset, Instruction& instruction) const {
    const assembler::Position* position = assembled_.position_of(section - 1, offset);
    if (position == nullptr) return;
    const uint32_t line = position->expanded_at != 0 ? position->expanded_at : position->line;
    if (line == 0 || line > annotations_.size()) return;
    instruction.source = annotations_[line - 1].source;
    instruction.spill = annotations_[line - 1].spill;
  }

  const Options& options_;
  assembler::Assembled assembled_;
  std::vector<Annotation> annotations_;
  std::string object_bytes_;
  object::CodeObject code_;
};

}  // namespace

const Bound& Resources::limit() const { return *std::ranges::min_element(bounds, {}, &Bound::waves); }

Report study(std::string_view input, std::string_view name, const Options& options) {
  Report report{.name = std::string(name)};
  Study(input, name, options).add_functions(report);
  return report;
}

}  // namespace comber::explain
