#include "opt/lower_calls.h"

#include "ir/calls.h"
#include "opt/rewriter.h"
#include "support/error.h"

namespace comber::opt {
namespace {

bool passes_inputs(const Program& program, const ir::Inst& inst) {
  return (inst.op == Op::call || inst.op == Op::call_indirect) && ir::shape_of_call(program, inst).inputs != 0;
}

class CallLowering {
 public:
  CallLowering(ir::Function& function, const ir::PassContext& context)
      : f_(function),
        program_(context.program),
        info_(program_.functions[function.index]),
        is_callable_(info_.kind == FunctionKind::callable),
        rewriter_(function, context),
        b_(rewriter_.builder) {}

  void run() {
    std::vector<ir::Parameter> received;
    ir::for_each_input(is_callable_ ? info_.inputs : 0, [&](Input which) {
      const bool is_dword = which <= Input::workgroup_id_z || which == Input::lds_kernel_id;
      received.push_back({is_dword ? Type::b32 : Type::b64, which > Input::workitem_id_z});
    });
    f_.parameters.insert(f_.parameters.begin(), received.begin(), received.end());
    rewriter_.run([&](Value value) { return visit(value); });
  }

 private:
  Value visit(Value value) {
    ir::Inst& inst = f_[value];
    if (passes_inputs(program_, inst)) {
      pass_inputs(value);
    } else if (is_callable_ && inst.op == Op::parameter) {
      inst.aux += std::popcount(info_.inputs);
    } else if (is_callable_ && inst.op == Op::input) {
      // What is known of an input no longer follows from its operation.
      f_.known[value].stated = true;
      inst.op = Op::parameter;
      inst.aux = position_of(static_cast<Input>(inst.aux));
    }
    return rewriter_.keep(value);
  }

  [[nodiscard]] unsigned position_of(Input input) const {
    if ((info_.inputs & input_bit(input)) == 0) fail("it or a callee reads an input that its `inputs` do not list");
    return std::popcount(info_.inputs & (input_bit(input) - 1));
  }

  void pass_inputs(Value call) {
    std::vector<Value> inputs;
    ir::for_each_input(ir::shape_of_call(program_, f_[call]).inputs, [&](Input which) {
      inputs.push_back(is_callable_ ? b_.parameter(position_of(which)) : b_.input(which));
    });
    std::vector<Value> passed(f_.args(call).begin(), f_.args(call).end());
    passed.insert(passed.begin() + (f_[call].op == Op::call_indirect ? 1 : 0), inputs.begin(), inputs.end());
    f_[call].first_arg = static_cast<uint32_t>(f_.arg_pool.size());
    f_[call].arg_count = static_cast<uint32_t>(passed.size());
    f_.arg_pool.insert(f_.arg_pool.end(), passed.begin(), passed.end());
  }

  ir::Function& f_;
  const Program& program_;
  const FunctionInfo& info_;
  bool is_callable_;
  Rewriter rewriter_;
  ir::Builder& b_;
};

}  // namespace

void lower_calls(ir::Function& function, const ir::PassContext& context) {
  const FunctionInfo& info = context.program.functions[function.index];
  const bool is_callable = info.kind == FunctionKind::callable;
  if (!is_callable && info.callees.empty() && !info.calls_indirectly) return;
  const auto changes = [&](Value value) {
    return function[value].op == Op::input ? is_callable : passes_inputs(context.program, function[value]);
  };
  if ((is_callable && info.inputs != 0) || any_instruction(function, changes)) CallLowering(function, context).run();
}

}  // namespace comber::opt
