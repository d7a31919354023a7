// Live globals, symbols and the call graph.
#include <algorithm>

#include "abi/abi.h"
#include "import/plan/lds_initialisers.h"
#include "import/plan/module_plan.h"
#include "import/read/readers.h"
#include "ir/intrinsics.h"
#include "program/hardware_field.h"

namespace comber::import {
namespace {

using source::Global;
using source::Node;
using source::Opcode;
using source::Ref;

bool is_discardable(const Global& global) {
  return (global.linkage == source::Linkage::internal || global.linkage == source::Linkage::link_once) &&
         global.convention == FunctionKind::callable;
}

bool clobbers_numbered_register(std::string_view constraints) {
  for (size_t at = constraints.find("~{"); at != std::string_view::npos; at = constraints.find("~{", at + 1)) {
    const std::string_view name = constraints.substr(at + 2);
    if (name.find_first_of("0123456789[") == 1 && name[0] != 'm') return true;
  }
  return false;
}

class SymbolPlanner {
 public:
  explicit SymbolPlanner(ModulePlan& plan)
      : plan_(plan), source_(plan.source), uses_(plan.globals.size()), visitors_(source_.constants.size(), none) {}

  void run() {
    for (uint32_t i = 0; i < plan_.globals.size(); ++i) {
      const Global& global = source_.globals[i];
      if (global.is_defined() && !is_discardable(global)) mark_live(i);
    }
    while (!pending_.empty()) {
      current_ = pending_.back();
      pending_.pop_back();
      if (source_.globals[current_].kind == Global::Kind::function) {
        in_function(plan_, current_, [&] { scan_function(); });
      } else if (source_.globals[current_].is_defined()) {
        scan_constant(source_.globals[current_].initializer);
      }
    }
    make_symbols();
    add_driver_symbols();
    describe_calls();
    propagate_to_callers();
    find_recursion();
    choose_conventions(plan_);
  }

 private:
  static constexpr uint32_t none = ~uint32_t{0};

  struct Use {
    uint32_t last_user = none;
    uint32_t last_caller = none;
    bool address_taken = false;
    bool calls_indirectly = false;
  };

  void mark_live(uint32_t global) {
    if (std::exchange(plan_.globals[global].live, true)) return;
    const Global& declared = source_.globals[global];
    pending_.push_back(global);
    if (declared.kind != Global::Kind::function) return;
    GlobalPlan& planned = plan_.globals[global];
    if (!declared.is_defined()) planned.callee = classify(declared.name);
    if (planned.callee.kind == Builtin::unknown) planned.callee = classify(without_overload_suffix(declared.name));
    const bool is_weak = declared.linkage == source::Linkage::weak;
    if (planned.callee.kind != Builtin::function || (declared.is_defined() && !is_weak)) return;
    if (!plan_.request.whole_program) {
      planned.is_outside = !declared.is_defined() || declared.convention == FunctionKind::callable;
    } else if (!declared.is_defined() && is_weak) {
      planned.callee.kind = Builtin::absent;
    } else if (!declared.is_defined()) {
      planned.is_outside = true;
      plan_.result.missing_functions.push_back(plan_.name(global));
    }
  }

  void refer_to(uint32_t global) {
    mark_live(global);
    const Global& target = source_.globals[global];
    if (target.kind == Global::Kind::function && !target.is_defined() &&
        plan_.globals[global].callee.kind == Builtin::function) {
      // The device library exists only as bitcode.
      if (target.name.starts_with("__ocml_") || target.name.starts_with("__ockl_"))
        fail("the function '{}' is not defined; link the ROCm device library first", target.name);
      // The optimiser may yet find that a call is never made. The driver refuses those that are left.
      const bool may_vanish =
          source_.globals[current_].kind == Global::Kind::function && plan_.request.options.level > 0;
      if (plan_.request.whole_program && !may_vanish) refuse_undefined_function(target.name);
    }
    if (std::exchange(uses_[global].last_user, current_) != current_) {
      plan_.globals[current_].references.push_back(global);
    }
  }

  void scan_constant(Ref ref) {
    const Node& node = source_.constant(ref);
    if (node.opcode == Opcode::global) {
      refer_to(node.aux);
      const uint32_t target = plan_.named_global(ref);
      if (target != node.aux && target != none) refer_to(target);
      const Global& user = source_.globals[current_];
      if (target != none && user.linkage != source::Linkage::appending && user.kind != Global::Kind::alias) {
        uses_[target].address_taken = true;
      }
    } else if (node.operand_count != 0 && std::exchange(visitors_[ref & ~source::constant_bit], current_) != current_) {
      for (const Ref operand : source_.operands(node)) scan_constant(operand);
    }
  }

  void scan_function() {
    const Global& function = source_.globals[current_];
    if (source_.attributes[function.attributes].strict_fp) plan_.globals[current_].mode_writes = ModeWrites::all;
    for (const Node& node : function.nodes) {
      std::span<const Ref> operands = source_.operands(node);
      if (node.opcode == Opcode::call && scan_callee(node)) {
        const Ref initialiser = copied_lds_initialiser(plan_, node);
        if (initialiser != source::no_ref) scan_constant(initialiser);
        operands = operands.first(initialiser != source::no_ref ? 1 : operands.size() - 1);
      }
      for (const Ref operand : operands) {
        if (source::is_constant(operand) && source_.constant(operand).opcode != Opcode::scalar) scan_constant(operand);
      }
    }
  }

  /// Whether the call is direct.
  bool scan_callee(const Node& call) {
    const std::span<const Ref> operands = source_.operands(call);
    const Ref ref = operands.back();
    if (source::is_constant(ref) && source_.constant(ref).opcode == Opcode::inline_asm) {
      const std::string_view constraints = source_.assembly[source_.constant(ref).aux].constraints;
      plan_.globals[current_].names_registers |= clobbers_numbered_register(constraints);
      return true;
    }
    uint32_t callee = plan_.named_global(ref);
    const bool is_function = callee != none && source_.globals[callee].kind == Global::Kind::function;
    if (is_function) mark_live(callee);
    if (!is_function || plan_.globals[callee].is_outside) {
      uses_[current_].calls_indirectly = true;
      (call.detail != 0 ? plan_.calls_graphics : plan_.calls_standard) = true;
      return false;
    }
    refer_to(callee);
    GlobalPlan& caller = plan_.globals[current_];
    const Callee& kind = plan_.globals[callee].callee;
    if (kind.kind == Builtin::input || kind.kind == Builtin::cluster_id)
      caller.inputs |= input_bit(static_cast<Input>(kind.detail));
    if (kind.kind == Builtin::printf || kind.kind == Builtin::printf_record) {
      caller.inputs |= input_bit(Input::implicitarg_ptr);
      plan_.prints = true;
    }
    if (kind.kind == Builtin::set_float_environment) caller.mode_writes = ModeWrites::all;
    if (kind.kind == Builtin::kept) caller.mode_writes = std::max(caller.mode_writes, mode_writes(kind, operands));
    if (kind.kind == Builtin::function && std::exchange(uses_[callee].last_caller, current_) != current_) {
      if (source_.globals[callee].convention != FunctionKind::callable) {
        fail("'{}' is a kernel or a shader, which cannot be called", plan_.name(callee));
      }
      caller.callees.push_back(callee);
    }
    if (kind.kind == Builtin::function) check_argument_count(call, callee);
    return true;
  }

  /// Such a call is valid IR, and undefined only if it is made.
  void check_argument_count(const Node& call, uint32_t callee) {
    const uint64_t given = source_.types[call.aux].count;
    const uint64_t taken = source_.types[source_.globals[callee].type].count;
    if (given == taken) return;
    plan_.result.warnings.push_back(
        {.severity = Severity::warning,
         .file = std::string(plan_.request.file_name),
         .function = plan_.name(current_),
         .message = fmt::format("it calls '{}' with {} arguments, and the definition has {}", plan_.name(callee), given,
                                taken)});
  }

  [[nodiscard]] ModeWrites mode_writes(const Callee& callee, std::span<const Ref> operands) const {
    if (callee.intrinsic == ir::Intrinsic::set_rounding) return ModeWrites::all;
    if (callee.intrinsic != ir::Intrinsic::s_setreg || !source::is_constant(operands[0])) return ModeWrites::none;
    constexpr unsigned arithmetic_bits = 10;  // Rounding, denormals, clamp and IEEE.
    const auto field = HardwareField::decode(source_.constant(operands[0]).aux);
    if (!field.is_mode()) return ModeWrites::none;
    return field.offset < arithmetic_bits ? ModeWrites::all : ModeWrites::narrow_results;
  }

  [[nodiscard]] Symbol symbol_for(uint32_t index) const {
    const Global& global = source_.globals[index];
    const Linkage linkage = global.linkage == source::Linkage::internal   ? Linkage::internal
                            : global.linkage == source::Linkage::external ? Linkage::external
                                                                          : Linkage::weak;
    return {.name = plan_.name(index),
            .linkage = linkage,
            .visibility = global.visibility,
            .defined = global.is_defined(),
            .replaceable = plan_.globals[index].is_outside};
  }

  void make_symbols() {
    Program& program = plan_.program();
    for (uint32_t i = 0; i < plan_.globals.size(); ++i) {
      const Global& global = source_.globals[i];
      if (!plan_.globals[i].live || global.kind == Global::Kind::alias || is_in_lds_or_gds(global)) continue;
      const bool is_function = global.kind == Global::Kind::function && global.is_defined();
      const bool is_builtin = global.kind == Global::Kind::function && !is_function && !plan_.globals[i].is_outside;
      if (is_builtin || global.linkage == source::Linkage::appending) continue;
      const auto id = plan_.globals[i].symbol = static_cast<SymbolId>(program.symbols.size());
      Symbol& symbol = program.symbols.emplace_back(symbol_for(i));
      if (is_function) {
        symbol.index = static_cast<uint32_t>(program.functions.size());
        program.functions.push_back({.symbol = id, .kind = global.convention});
        plan_.functions.push_back(i);
      } else {
        symbol.kind = Symbol::Kind::variable;
        symbol.index = static_cast<uint32_t>(program.variables.size());
        if (symbol.defined) program.variables.push_back({.symbol = id});
      }
    }
    for (uint32_t i = 0; i < plan_.globals.size(); ++i) {
      if (!plan_.globals[i].live || source_.globals[i].kind != Global::Kind::alias) continue;
      const uint32_t target = plan_.named_global(source_.globals[i].initializer);
      if (target == none || plan_.globals[target].symbol == no_symbol || !source_.globals[target].is_defined())
        continue;
      Symbol alias = symbol_for(i);
      alias.kind = program.symbols[plan_.globals[target].symbol].kind;
      alias.index = program.symbols[plan_.globals[target].symbol].index;
      program.symbols.push_back(std::move(alias));
    }
  }

  /// Those that a graphics driver defines.
  void add_driver_symbols() {
    Program& program = plan_.program();
    for (uint32_t i = 0; i < plan_.globals.size(); ++i) {
      const Global& global = source_.globals[i];
      if (!plan_.globals[i].live || !is_linked_lds(plan_, global)) continue;
      const uint64_t size = source_.types[global.type].size;
      if (size > plan_.result.target.processor->lds_bytes) fail("'{}' is larger than LDS", plan_.name(i));
      plan_.globals[i].symbol = static_cast<SymbolId>(program.symbols.size());
      program.symbols.push_back({.name = plan_.name(i),
                                 .kind = Symbol::Kind::variable,
                                 .defined = false,
                                 .lds_alignment = std::max(variable_alignment(source_, global), 4U),
                                 .lds_size = static_cast<uint32_t>(size)});
    }
    if (abi::abi_of(program.runtime).scratch != abi::ScratchSource::symbols) return;
    program.scratch_symbols = static_cast<SymbolId>(program.symbols.size());
    for (const std::string_view name : abi::scratch_symbols)
      program.symbols.push_back({.name = std::string(name), .kind = Symbol::Kind::variable, .defined = false});
  }

  /// Builds the graph over function indices. One more node stands for every indirect call.
  void describe_calls() {
    const auto indirect = static_cast<uint32_t>(plan_.functions.size());
    callees_.resize(indirect + 1);
    callers_.resize(indirect + 1);
    const auto add_edge = [&](uint32_t from, uint32_t to) {
      callees_[from].push_back(to);
      callers_[to].push_back(from);
    };
    for (uint32_t i = 0; i < indirect; ++i) {
      const uint32_t global = plan_.functions[i];
      FunctionInfo& info = plan_.program().functions[i];
      info.address_taken = uses_[global].address_taken && info.kind == FunctionKind::callable;
      info.calls_indirectly = uses_[global].calls_indirectly;
      if (info.address_taken) add_edge(indirect, i);
      if (info.calls_indirectly) add_edge(i, indirect);
      for (const uint32_t callee : plan_.globals[global].callees) {
        info.callees.push_back(plan_.globals[callee].symbol);
        add_edge(i, plan_.program().symbols[info.callees.back()].index);
      }
    }
  }

  /// Whether a function's address may come from another object: through an undefined symbol, or, if `is_passed`, as
  /// the argument of a function that it calls.
  [[nodiscard]] bool takes_foreign_addresses(bool is_passed) const {
    const Program& program = plan_.program();
    if (callees_.back().empty()) return true;
    return std::ranges::any_of(program.symbols, [&](const Symbol& symbol) {
      return symbol.is_in_got() ||
             (is_passed && symbol.kind == Symbol::Kind::function && symbol.linkage == Linkage::external &&
              program.functions[symbol.index].kind == FunctionKind::callable);
    });
  }

  void propagate_to_callers() {
    GlobalPlan indirect;
    if (!callers_.back().empty()) {
      plan_.program().calls_outside = takes_foreign_addresses(false);
      constexpr uint32_t llvm_inputs = (2 * input_bit(Input::dispatch_id) - 1) & ~input_bit(Input::kernarg_ptr);
      if (plan_.calls_standard && takes_foreign_addresses(true)) indirect.inputs = llvm_inputs;
    }
    const auto at = [&](uint32_t node) -> GlobalPlan& {
      return node < plan_.functions.size() ? plan_.globals[plan_.functions[node]] : indirect;
    };
    for (uint32_t i = 0; i <= plan_.functions.size(); ++i) pending_.push_back(i);
    while (!pending_.empty()) {
      const uint32_t node = pending_.back();
      pending_.pop_back();
      for (const uint32_t from : callers_[node]) {
        const GlobalPlan& callee = at(node);
        GlobalPlan& caller = at(from);
        if ((callee.inputs & ~caller.inputs) == 0 && callee.mode_writes <= caller.mode_writes) continue;
        caller.inputs |= callee.inputs;
        caller.mode_writes = std::max(caller.mode_writes, callee.mode_writes);
        pending_.push_back(from);
      }
    }
    // A direct caller of such a function must supply the common inputs too.
    bool widened = false;
    for (const uint32_t node : callees_.back()) {
      if (!source_.globals[plan_.functions[node]].is_graphics_callee)
        widened |= std::exchange(at(node).inputs, indirect.inputs) != indirect.inputs;
    }
    if (widened) return propagate_to_callers();
    plan_.program().indirect_inputs = indirect.inputs;
    for (uint32_t i = 0; i < plan_.functions.size(); ++i) {
      FunctionInfo& info = plan_.program().functions[i];
      if (info.kind == FunctionKind::callable) info.inputs = at(i).inputs;
    }
  }

  /// Kosaraju's two sweeps.
  void find_recursion() {
    const auto count = static_cast<uint32_t>(callees_.size());
    std::vector<uint32_t> finished;
    std::vector<uint32_t> next_edge(count, none);
    for (uint32_t root = 0; root < count; ++root) {
      if (next_edge[root] != none) continue;
      next_edge[root] = 0;
      for (pending_.push_back(root); !pending_.empty();) {
        const uint32_t node = pending_.back();
        if (next_edge[node] == callees_[node].size()) {
          finished.push_back(node);
          pending_.pop_back();
        } else if (const uint32_t callee = callees_[node][next_edge[node]++]; next_edge[callee] == none) {
          next_edge[callee] = 0;
          pending_.push_back(callee);
        }
      }
    }
    std::vector<uint32_t> component(count, none);
    for (auto root = finished.rbegin(); root != finished.rend(); ++root) {
      if (component[*root] != none) continue;
      component[*root] = *root;
      for (pending_.push_back(*root); !pending_.empty();) {
        const uint32_t node = pending_.back();
        pending_.pop_back();
        for (const uint32_t caller : callers_[node]) {
          if (component[caller] == none) {
            component[caller] = *root;
            pending_.push_back(caller);
          }
          if (component[caller] == *root && node + 1 < count) plan_.program().functions[node].recursive = true;
        }
      }
    }
  }

  ModulePlan& plan_;
  const source::Module& source_;
  std::vector<Use> uses_;
  std::vector<uint32_t> visitors_;  ///< For each constant, the last global that scanned it.
  std::vector<uint32_t> pending_;
  uint32_t current_ = 0;
  std::vector<std::vector<uint32_t>> callees_;
  std::vector<std::vector<uint32_t>> callers_;
};

}  // namespace

uint32_t ModulePlan::named_global(Ref ref) const {
  while (source::is_constant(ref) && source.constant(ref).opcode == Opcode::global) {
    const uint32_t index = source.constant(ref).aux;
    if (source.globals[index].kind != Global::Kind::alias) return index;
    ref = source.globals[index].initializer;
  }
  return no_global;
}

const source::Global* ModulePlan::constant_variable(source::Ref pointer) const {
  while (source::is_constant(pointer) && source.constant(pointer).opcode == source::Opcode::addrspacecast)
    pointer = source.operands(source.constant(pointer))[0];
  const uint32_t index = named_global(pointer);
  if (index == no_global) return nullptr;
  const source::Global& global = source.globals[index];
  return global.read_only && global.is_defined() ? &global : nullptr;
}

std::string ModulePlan::name(uint32_t global) const {
  std::string_view given = source.globals[global].name;
  if (given.starts_with('\1')) given.remove_prefix(1);  // Asks for no mangling.
  return given.empty() ? fmt::format("__unnamed_{}", global) : std::string(given);
}

void plan_symbols(ModulePlan& plan) { SymbolPlanner(plan).run(); }

}  // namespace comber::import
