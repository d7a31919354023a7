#include "import/lower/objects.h"
#include "support/worker_memory.h"

namespace comber::import {

using ir::object::device_memory;
using ir::object::dynamic_lds;
using ir::object::launch_data;
using ir::object::unknown;
using source::Global;
using source::Node;
using source::Opcode;
using source::Ref;

void Objects::find(const ModulePlan& plan, const Global& function, std::span<const uint32_t> order) {
  plan_ = &plan;
  function_ = &function;
  const TypeTable& types = plan.source.types;
  objects_.assign(function.nodes.size(), undecided);
  for (Ref ref = 0; ref < function.parameters.size(); ++ref) objects_[ref] = of_argument(ref);
  WorkVector<Ref> pointers;
  bool has_phi = false;
  for (const uint32_t block : order) {
    for (Ref ref = function.block_starts[block]; ref < function.block_starts[block + 1]; ++ref) {
      const Node& node = function.nodes[ref];
      if (types[node.type].kind != TypeKind::pointer) {
        objects_[ref] = unknown;
      } else if (node.opcode == Opcode::alloca) {
        objects_[ref] = local(ref);
      } else {
        objects_[ref] = derive(node);
        pointers.push_back(ref);
        has_phi = has_phi || node.opcode == Opcode::phi;
      }
    }
  }
  // Optimistic: a phi first takes the object of the arguments seen so far. If that does not settle in a few sweeps,
  // phis get no object.
  constexpr unsigned sweep_limit = 6;
  bool changed = has_phi;
  for (unsigned sweep = 0; changed && sweep <= sweep_limit; ++sweep) {
    changed = false;
    for (const Ref ref : pointers) {
      const Node& node = function.nodes[ref];
      const uint32_t object = sweep == sweep_limit && node.opcode == Opcode::phi ? unknown : derive(node);
      changed |= std::exchange(objects_[ref], object) != object;
    }
  }
}

uint32_t Objects::of_argument(Ref ref) const {
  const source::Module& module = plan_->source;
  const TypeInfo& type = module.types[function_->nodes[ref].type];
  const source::Attributes& attributes = module.attributes[function_->parameters[ref].attributes];
  const bool is_kernel = function_->convention == FunctionKind::kernel;
  if (type.kind != TypeKind::pointer) return unknown;
  if (is_kernel && attributes.by_reference != void_type) return launch_data;
  if (attributes.no_alias || attributes.by_value != void_type) return local(ref);
  if (!is_kernel || type.address_space == address_space::gds) return unknown;
  return type.address_space == address_space::lds ? dynamic_lds : device_memory;
}

uint32_t Objects::lookup(Ref ref) const {
  return source::is_constant(ref) ? derive(plan_->source.constant(ref)) : objects_[ref];
}

uint32_t Objects::of(Ref pointer) const {
  const uint32_t object = lookup(pointer);
  return object == undecided ? unknown : object;
}

uint32_t Objects::merge(std::span<const Ref> pointers) const {
  uint32_t merged = undecided;
  for (const Ref ref : pointers) {
    const uint32_t object = lookup(ref);
    if (object != undecided) merged = merged == undecided || merged == object ? object : unknown;
  }
  return merged;
}

uint32_t Objects::derive(const Node& node) const {
  const source::Module& module = plan_->source;
  const std::span<const Ref> operands = module.operands(node);
  switch (node.opcode) {
    case Opcode::undef: return undecided;
    case Opcode::global: {
      const Global& global = module.globals[node.aux];
      if (global.kind != Global::Kind::variable) return unknown;
      if (is_dynamic_lds(module, global)) return dynamic_lds;
      return is_in_lds_or_gds(global) || global.read_only ? first_global + node.aux : device_memory;
    }
    case Opcode::gep:
    case Opcode::bitcast:
    case Opcode::addrspacecast:
    case Opcode::freeze: return lookup(operands[0]);
    case Opcode::select: return merge(operands.subspan(1));
    case Opcode::phi: return merge(operands);
    case Opcode::call: {
      const uint32_t callee = plan_->named_global(operands.back());
      const Builtin kind = callee == ModulePlan::no_global ? Builtin::function : plan_->globals[callee].callee.kind;
      if (kind == Builtin::input) {
        return static_cast<Input>(plan_->globals[callee].callee.detail) == Input::queue_ptr ? unknown : launch_data;
      }
      const bool keeps_object = kind == Builtin::make_descriptor || kind == Builtin::mask_pointer ||
                                kind == Builtin::first_argument || kind == Builtin::cast_non_null;
      return keeps_object ? lookup(operands[0]) : unknown;
    }
    default: return unknown;
  }
}

bool Objects::is_invariant(uint32_t object) const {
  if (object < first_global) return object == launch_data;
  if (object < local(0)) return plan_->source.globals[object - first_global].read_only;
  const Ref ref = object - local(0);
  if (ref >= function_->parameters.size() || function_->convention != FunctionKind::kernel) return false;
  const source::Module& module = plan_->source;
  return module.attributes[function_->parameters[ref].attributes].read_only &&
         module.types[function_->nodes[ref].type].address_space != address_space::lds;
}

}  // namespace comber::import
