#include "opt/lower_pointers.h"

#include "opt/rewriter.h"
#include "opt/share_slots.h"

namespace comber::opt {
namespace {

/// Whether it only gives its first operand an object.
bool is_cast(Op op) { return op == Op::int_to_ptr || op == Op::lds_variable; }

}  // namespace

void lower_pointers(ir::Function& function, const ir::PassContext& context) {
  bool has_lifetimes = false;
  bool has_casts = false;
  for (ir::Inst& inst : function.insts) {
    if (inst.op == Op::ptr_add) {
      inst.op = Op::add;
      Value* const args = &function.arg_pool[inst.first_arg];
      if (function[args[0]].op == Op::constant) std::swap(args[0], args[1]);
    }
    has_lifetimes |= is_lifetime_marker(inst.op);
    has_casts |= is_cast(inst.op);
  }
  if (!has_lifetimes && !has_casts) return;
  if (has_lifetimes && context.options.level > 0) share_slots(function);
  Replacements replaced(function);
  for (ir::Block& block : function.blocks) {
    std::erase_if(block.insts, [&](Value value) {
      const Op op = function[value].op;
      if (is_cast(op)) replaced.set(value, function.arg(value, 0));
      return is_cast(op) || is_lifetime_marker(op);
    });
  }
  replaced.apply_everywhere(function);
}

}  // namespace comber::opt
