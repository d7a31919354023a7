#include "opt/place_lds.h"

#include <algorithm>
#include <map>

#include "ir/objects.h"
#include "isa/target.h"
#include "opt/plain_access.h"
#include "opt/promote.h"
#include "opt/thread_jumps.h"
#include "opt/unused_functions.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

struct Variable {
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  bool may_be_read = false;
  uint32_t address = 0;
};

class LdsPlacer {
 public:
  explicit LdsPlacer(ir::Function& function) : f_(function), owners_(function.insts.size(), ir::object::unknown) {}

  void run(FunctionInfo& info) {
    find_variables();
    const uint64_t end = assign_addresses();
    if (end > info.kernel.lds_bytes) return;
    info.kernel.lds_bytes = static_cast<uint32_t>(end);
    ir::Builder builder(f_, info);
    for (ir::Block& block : f_.blocks) {
      std::erase_if(block.insts, [&](Value value) { return is_unread_store(value); });
      for (const Value value : block.insts) {
        if (f_[value].op != Op::lds_variable) continue;
        const Value address = builder.b32(variables_[f_[value].aux].address);
        f_.args(value)[0] = address;
      }
    }
  }

 private:
  static bool passes_on_pointer(Op op) { return op == Op::ptr_add || op == Op::to_flat || op == Op::freeze; }

  void find_variables() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        if (passes_on_pointer(f_[value].op)) owners_[value] = owners_[f_.arg(value, 0)];
        if (f_[value].op != Op::lds_variable) continue;
        Variable& variable = variables_[owners_[value] = f_[value].aux];
        variable.bytes = f_[f_.arg(value, 1)].aux;
        variable.alignment = std::max(variable.alignment, f_[f_.arg(value, 2)].aux);
      }
    }
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) {
        const bool is_harmless = passes_on_pointer(f_[value].op) || is_plain(f_, value, Op::store);
        for (const Value operand : f_.args(value).subspan(is_harmless ? 1 : 0)) {
          if (owners_[operand] != ir::object::unknown) variables_[owners_[operand]].may_be_read = true;
        }
      }
    }
    // Other names reach it too.
    variables_[ir::object::dynamic_lds].may_be_read = true;
  }

  /// Returns where they end, which is where dynamic LDS starts.
  uint64_t assign_addresses() {
    std::vector<Variable*> order;
    for (auto& [object, variable] : variables_) {
      if (variable.may_be_read && object != ir::object::dynamic_lds) order.push_back(&variable);
    }
    std::ranges::stable_sort(order, std::greater(), &Variable::alignment);
    order.push_back(&variables_[ir::object::dynamic_lds]);
    uint64_t end = 0;
    for (Variable* variable : order) {
      end = align_up<uint64_t>(end, variable->alignment);
      variable->address = static_cast<uint32_t>(end);
      end += variable->bytes;
    }
    return end;
  }

  bool is_unread_store(Value value) {
    if (f_[value].op != Op::store) return false;
    const uint32_t owner = owners_[f_.arg(value, 0)];
    return owner != ir::object::unknown && !variables_[owner].may_be_read;
  }

  ir::Function& f_;
  std::vector<uint32_t> owners_;            ///< By value: the object that it points into.
  std::map<uint32_t, Variable> variables_;  ///< By object.
};

bool names_lds(const ir::Function& function) {
  return any_instruction(function, [&](Value value) { return function[value].op == Op::lds_variable; });
}

}  // namespace

void place_lds(ir::Module& module, const isa::Target& target, const PassOptions& options) {
  if (!module.defers_lds) return;
  Program& program = module.program;
  std::vector<bool> may_name_lds(module.functions.size(), true);
  for (const uint32_t index : needed_functions(module)) {
    ir::Function& function = module.functions[index];
    const bool shares_lds = any_instruction(function, [&](Value value) {
      const ir::Inst& inst = function[value];
      if (inst.op != Op::call) return inst.op == Op::call_indirect;
      return !program.symbols[inst.aux].defined || may_name_lds[program.symbols[inst.aux].index];
    });
    may_name_lds[index] = shares_lds || names_lds(function);
    FunctionInfo& info = program.functions[index];
    if (info.kind != FunctionKind::kernel || shares_lds || info.kernel.lds_bytes == 0) continue;
    // An LDS address that is kept in a stack slot would count as escaping.
    promote_slots(function, {target, options, program});
    if (info.kernel.lds_bytes > target.processor->lds_bytes) thread_jumps(function, {target, options, program});
    LdsPlacer(function).run(info);
  }
}

}  // namespace comber::opt
