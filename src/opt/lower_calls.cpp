#include "opt/lower_calls.h"

#include <algorithm>

#include "ir/pointers.h"
#include "opt/abi.h"
#include "opt/rewriter.h"
#include "support/error.h"

namespace comber::opt {
namespace {

bool is_call(Op op) { return op == Op::call || op == Op::call_indirect; }

/// A call's arguments, without its target.
std::span<const Value> arguments_of(const ir::Function& function, Value call) {
  return function.args(call).subspan(function[call].op == Op::call_indirect ? 1 : 0);
}

uint32_t inputs_of_callee(const Program& program, const ir::Inst& call) {
  return call.op == Op::call ? program.functions[program.symbols[call.aux].index].inputs : program.indirect_inputs;
}

abi::Layout layout_of_call(const ir::Function& function, const Program& program, Value call) {
  std::vector<Type> types;
  for (const Value argument : arguments_of(function, call)) types.push_back(function[argument].type);
  return {inputs_of_callee(program, function[call]), ir::dwords(function[call].type), types};
}

/// Other kinds of function keep their parameters.
abi::Layout layout_of_entry(const ir::Function& function, const FunctionInfo& info) {
  if (info.kind != FunctionKind::callable) return {0, 0, {}};
  std::vector<Type> types;
  for (const ir::Parameter& parameter : function.parameters) types.push_back(parameter.type);
  return {info.inputs, function.result_dwords, types};
}

class CallLowering {
 public:
  CallLowering(ir::Function& function, const ir::PassContext& context, abi::Layout entry)
      : f_(function),
        program_(context.program),
        info_(program_.functions[function.index]),
        entry_(std::move(entry)),
        rewriter_(function, context),
        b_(rewriter_.builder) {}

  void run() {
    if (!entry_.is_plain()) {
      f_.parameters.clear();
      for (const Type type : entry_.parameters()) f_.parameters.push_back({type});
    }
    rewriter_.run([&](Value value) { return visit(value); });
    if (abi::returns_in_memory(f_.result_dwords)) f_.result_dwords = 0;
  }

 private:
  Value visit(Value value) {
    const Op op = f_[value].op;
    if (is_call(op)) return lower_call(value);
    // A result in memory has become a concatenation of loads.
    if (op == Op::extract && f_[f_.arg(value, 0)].op == Op::concat) return b_.refold(value);
    if (info_.kind != FunctionKind::callable) return rewriter_.keep(value);
    if (op == Op::input) return as_parameter(value, position_of(static_cast<Input>(f_[value].aux)));
    if (op == Op::parameter) return receive(value);
    if (op == Op::ret && abi::returns_in_memory(f_.result_dwords)) {
      const std::vector<Value> results(f_.args(value).begin(), f_.args(value).end());
      store_all(b_.parameter(entry_.result_address()), results);
      f_[value].arg_count = 0;
    }
    return rewriter_.keep(value);
  }

  [[nodiscard]] unsigned position_of(Input input) const {
    if ((info_.inputs & input_bit(input)) == 0) fail("it or a callee reads an input that its `inputs` do not list");
    return entry_.input(input);
  }

  Value input(Input which) {
    return info_.kind == FunctionKind::callable ? b_.parameter(position_of(which)) : b_.input(which);
  }

  /// What is known of an input no longer follows from its operation.
  Value as_parameter(Value value, unsigned position) {
    f_.known[value].stated |= f_[value].op == Op::input;
    f_[value].op = Op::parameter;
    f_[value].aux = position;
    if (!f_.parameters[position].scalar) f_[value].flags |= Flag::divergent;
    return rewriter_.keep(value);
  }

  Value receive(Value parameter) {
    const unsigned index = f_[parameter].aux;
    if (index < entry_.in_registers()) return as_parameter(parameter, entry_.argument(index));
    const Value loaded = load(b_.parameter(entry_.stack_address()), entry_.stack_offset(index), f_[parameter].type);
    f_.known[loaded] = f_.known[parameter];
    return loaded;
  }

  Value lower_call(Value call) {
    const abi::Layout layout = layout_of_call(f_, program_, call);
    if (layout.is_plain()) return rewriter_.keep(call);
    const ir::Inst inst = f_[call];
    const std::vector<Value> own(arguments_of(f_, call).begin(), arguments_of(f_, call).end());
    const auto first_slot = static_cast<uint32_t>(f_.slots.size());
    const bool result_in_memory = abi::returns_in_memory(ir::dwords(inst.type));

    std::vector<Value> passed;
    if (inst.op == Op::call_indirect) passed.push_back(f_.arg(call, 0));
    abi::for_each_input(inputs_of_callee(program_, inst), [&](Input which) { passed.push_back(input(which)); });
    const Value result_address = result_in_memory ? start_slot(4 * ir::dwords(inst.type)) : no_value;
    if (result_in_memory) passed.push_back(result_address);
    passed.insert(passed.end(), own.begin(), own.begin() + layout.in_registers());
    if (layout.stack_bytes() != 0) {
      passed.push_back(start_slot(layout.stack_bytes()));
      store_all(passed.back(), std::span(own).subspan(layout.in_registers()));
    }

    f_[call].first_arg = static_cast<uint32_t>(f_.arg_pool.size());
    f_[call].arg_count = static_cast<uint32_t>(passed.size());
    f_.arg_pool.insert(f_.arg_pool.end(), passed.begin(), passed.end());
    if (result_in_memory) f_[call].type = Type::none;
    rewriter_.keep(call);
    const Value result = result_in_memory ? load_tuple(result_address, ir::dwords(inst.type)) : call;
    for (uint32_t slot = first_slot; slot < f_.slots.size(); ++slot) b_.op(Op::lifetime_end, Type::none, {}, slot);
    return result;
  }

  Value start_slot(uint32_t bytes) {
    const auto slot = static_cast<uint32_t>(f_.slots.size());
    f_.slots.push_back({.size = bytes});
    b_.op(Op::lifetime_start, Type::none, {}, slot);
    return b_.op(Op::frame_address, Type::b32, {}, slot);
  }

  static ir::Memory describe(Value start, uint32_t offset, Type type, AccessFlag direction) {
    return {.access = {.space = Space::scratch,
                       .align_log2 = 2,
                       .flags = direction,
                       .bytes = static_cast<uint16_t>(4 * ir::dwords(type)),
                       .base = start + 1,
                       .displacement = static_cast<int32_t>(offset)},
            .margin = static_cast<uint16_t>(std::min<uint32_t>(offset, UINT16_MAX))};
  }

  Value address(Value start, uint32_t offset) {
    return offset == 0 ? start : ir::ptr_add_imm(b_, start, offset, Flag::nuw);
  }

  Value load(Value start, uint32_t offset, Type type) {
    return b_.load(type, address(start, offset), describe(start, offset, type, AccessFlag::load));
  }

  void store_all(Value start, std::span<const Value> values) {
    uint32_t offset = 0;
    for (const Value value : values) {
      b_.store(address(start, offset), value, describe(start, offset, b_.type(value), AccessFlag::store));
      offset += 4 * ir::dwords(b_.type(value));
    }
  }

  /// In groups, since a concatenation has few arguments.
  Value load_tuple(Value start, unsigned dwords) {
    constexpr unsigned piece = 4;
    constexpr size_t group = 8;
    std::vector<Value> pieces;
    for (unsigned done = 0; done < dwords; done += piece)
      pieces.push_back(load(start, 4 * done, ir::dwords_type(std::min(piece, dwords - done))));
    std::vector<Value> groups;
    for (size_t first = 0; first < pieces.size(); first += group)
      groups.push_back(b_.concat(std::span(pieces).subspan(first, std::min(group, pieces.size() - first))));
    return b_.concat(groups);
  }

  ir::Function& f_;
  const Program& program_;
  const FunctionInfo& info_;
  abi::Layout entry_;
  Rewriter rewriter_;
  ir::Builder& b_;
};

}  // namespace

void lower_calls(ir::Function& function, const ir::PassContext& context) {
  const FunctionInfo& info = context.program.functions[function.index];
  if (info.kind != FunctionKind::callable && info.callees.empty() && !info.calls_indirectly) return;
  abi::Layout entry = layout_of_entry(function, info);
  const auto changes = [&](Value value) {
    const Op op = function[value].op;
    if (op == Op::input) return info.kind == FunctionKind::callable;
    return is_call(op) && !layout_of_call(function, context.program, value).is_plain();
  };
  if (!entry.is_plain() || any_instruction(function, changes)) CallLowering(function, context, std::move(entry)).run();
}

}  // namespace comber::opt
