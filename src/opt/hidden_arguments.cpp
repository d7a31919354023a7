#include "opt/hidden_arguments.h"

#include <algorithm>

#include "opt/places.h"
#include "opt/unused_functions.h"

namespace comber::opt {
namespace {

/// One bit for each eight bytes of the hidden arguments.
using Fields = uint32_t;
constexpr Fields all_fields = ~Fields{0};
constexpr int64_t hidden_bytes = 256;

bool is_service(const KernelArgument& argument) {
  constexpr std::array<std::string_view, 6> services{"hidden_hostcall_buffer",   "hidden_multigrid_sync_arg",
                                                     "hidden_heap_v1",           "hidden_default_queue",
                                                     "hidden_completion_action", "hidden_queue_ptr"};
  return std::ranges::count(services, argument.value_kind) != 0;
}

bool is_input(const ir::Inst& inst, Input input) {
  return inst.op == Op::input && static_cast<Input>(inst.aux) == input;
}

/// What `user` reaches by its argument number `position`.
Fields fields_through(const ir::Function& function, Value user, uint32_t position) {
  const Place place = split_pointer(function, function.arg(user, position));
  if (!is_input(function[place.root], Input::implicitarg_ptr)) return 0;
  const ir::Inst& inst = function[user];
  if (inst.op == Op::ptr_add && split_pointer(function, user).root == place.root) return 0;
  if (inst.op != Op::load || position != 0) return all_fields;
  const ir::Memory& memory = function.memory[inst.aux];
  const int64_t begin = place.offset + memory.offset;
  Fields fields = 0;
  for (int64_t at = std::max<int64_t>(begin, 0); at < std::min(begin + memory.access.bytes, hidden_bytes); ++at)
    fields |= Fields{1} << at / 8;
  return fields;
}

Fields fields_reached(const Program& program, const ir::Function& function, std::span<const Fields> by_function) {
  const bool has_address =
      std::ranges::any_of(function.insts, [](const ir::Inst& inst) { return is_input(inst, Input::implicitarg_ptr); });
  Fields fields = 0;
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = function[value];
      if (inst.op == Op::call_indirect || is_input(inst, Input::queue_ptr)) return all_fields;
      if (inst.op == Op::call) {
        const Symbol& callee = program.symbols[inst.aux];
        fields |= callee.defined ? by_function[callee.index] : all_fields;
      }
      for (uint32_t i = 0; has_address && i < inst.arg_count; ++i) fields |= fields_through(function, value, i);
    }
  }
  return fields;
}

}  // namespace

void drop_hidden_arguments(ir::Module& module, const isa::Target& /*target*/, const PassOptions& /*options*/) {
  Program& program = module.program;
  const auto lists_service = [](const FunctionInfo& info) {
    return std::ranges::any_of(info.kernel.arguments, is_service);
  };
  if (std::ranges::none_of(program.functions, lists_service)) return;
  std::vector<Fields> by_function(module.functions.size(), all_fields);
  for (const uint32_t index : needed_functions(module)) {
    const Fields fields = by_function[index] = fields_reached(program, module.functions[index], by_function);
    KernelInterface& kernel = program.functions[index].kernel;
    const auto is_unused = [&](const KernelArgument& argument) {
      return is_service(argument) && (fields >> (argument.offset - kernel.implicit_offset) / 8 & 1) == 0;
    };
    if (program.code_object_version >= 5) std::erase_if(kernel.arguments, is_unused);
    // Version 4 lists every slot.
    for (KernelArgument& argument : kernel.arguments) {
      if (is_unused(argument)) argument.value_kind = "hidden_none";
    }
  }
}

}  // namespace comber::opt
