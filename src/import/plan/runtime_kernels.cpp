// Kernels that the host program does not launch. The runtime launches that of kind `init` when it loads a code object,
// and that of kind `fini` when it unloads it; kernels launch the blocks of OpenCL's `enqueue_kernel`.
#include <algorithm>

#include "import/plan/module_plan.h"

namespace comber::import {
namespace {

using source::Global;
using source::Module;
using source::Node;
using source::Opcode;
using source::Ref;

/// The functions of a list of `{priority, function, data}`, from the lowest priority number up.
std::vector<Ref> listed_functions(const Module& module, const Global& list) {
  std::vector<std::pair<uint64_t, Ref>> entries;
  if (module.constant(list.initializer).opcode != Opcode::aggregate) return {};
  for (const Ref ref : module.operands(module.constant(list.initializer))) {
    const Node& entry = module.constant(ref);
    if (entry.opcode != Opcode::aggregate || entry.operand_count < 2) continue;
    const Node& priority = module.constant(module.operands(entry)[0]);
    Ref function = module.operands(entry)[1];
    while (module.constant(function).opcode == Opcode::addrspacecast)
      function = module.operands(module.constant(function))[0];
    if (module.constant(function).opcode != Opcode::global) continue;
    entries.emplace_back(priority.opcode == Opcode::scalar ? priority.bits() : 0, function);
  }
  std::ranges::stable_sort(entries, {}, &std::pair<uint64_t, Ref>::first);
  std::vector<Ref> functions;
  functions.reserve(entries.size());
  for (const auto& entry : entries) functions.push_back(entry.second);
  return functions;
}

void add_kernel(Module& module, std::string_view name, std::span<const Ref> callees) {
  if (callees.empty() || std::ranges::count(module.globals, name, &Global::name) != 0) return;
  Global kernel{.linkage = source::Linkage::weak,
                .name = name,
                .type = module.types.function(void_type, {}, false),
                .convention = FunctionKind::kernel,
                .attributes = static_cast<source::AttributesId>(module.attributes.size())};
  module.attributes.push_back({.strings = {{"amdgpu-flat-work-group-size", "1,1"}}});
  for (const Ref callee : callees) {
    // HIP marks its constructors as kernels, though only this one is launched.
    module.globals[module.constant(callee).aux].convention = FunctionKind::callable;
    Node call{.opcode = Opcode::call, .aux = kernel.type};
    module.set_lists(call, std::array{callee});
    kernel.nodes.push_back(call);
  }
  kernel.nodes.push_back({.opcode = Opcode::ret});
  kernel.block_starts = {0, static_cast<uint32_t>(kernel.nodes.size())};
  module.globals.push_back(std::move(kernel));
}

/// The runtime finds a block's kernel and its handle by name, and fills in the handle.
void export_enqueued_blocks(Module& module) {
  constexpr std::string_view suffix = ".runtime.handle";
  for (Global& handle : module.globals) {
    if (!handle.name.ends_with(suffix)) continue;
    const std::string_view name = handle.name.substr(0, handle.name.size() - suffix.size());
    const auto kernel = std::ranges::find(module.globals, name, &Global::name);
    if (kernel == module.globals.end() || kernel->convention != FunctionKind::kernel) continue;
    handle.linkage = kernel->linkage = source::Linkage::external;
    kernel->visibility = Visibility::protected_symbol;
  }
}

}  // namespace

void prepare_runtime_kernels(Module& module) {
  export_enqueued_blocks(module);
  std::vector<Ref> constructors;
  std::vector<Ref> destructors;
  for (const Global& global : module.globals) {
    if (global.linkage != source::Linkage::appending || global.initializer == source::no_ref) continue;
    if (global.name == "llvm.global_ctors") constructors = listed_functions(module, global);
    if (global.name == "llvm.global_dtors") destructors = listed_functions(module, global);
  }
  std::ranges::reverse(destructors);
  add_kernel(module, init_kernel_name, constructors);
  add_kernel(module, fini_kernel_name, destructors);
}

}  // namespace comber::import
