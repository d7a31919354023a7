#include "opt/inline_calls.h"

#include <algorithm>
#include <numeric>

#include "opt/cost.h"
#include "opt/duplicator.h"
#include "opt/natural_loops.h"
#include "opt/promote.h"
#include "opt/thread_jumps.h"
#include "opt/unused_functions.h"
#include "opt/whole_wave.h"
#include "support/error.h"

namespace comber::opt {
namespace {

constexpr uint32_t usual_limit = 600;
constexpr uint32_t slot_argument_limit = 8000;
/// Beyond these, a caller takes only callees that say `always`.
constexpr uint64_t caller_limit = 100000;
constexpr uint64_t frame_limit = 4096;
constexpr uint64_t fixed_growth = 1 << 20;
constexpr uint64_t growth_factor = 32;

uint64_t frame_bytes(const ir::Function& function) {
  uint64_t bytes = 0;
  for (const ir::StackSlot& slot : function.slots) bytes += slot.size;
  return bytes;
}

uint64_t instruction_count(const ir::Function& function) {
  uint64_t count = 0;
  for (const ir::Block& block : function.blocks) count += block.insts.size();
  return count;
}

/// Whether the callee's code means the same under the caller's float mode.
bool has_compatible_mode(const FunctionInfo& caller, const FunctionInfo& callee) {
  const FloatMode& outer = caller.mode;
  const FloatMode& inner = callee.mode;
  return !caller.changes_mode && !callee.changes_mode && outer.ieee == inner.ieee &&
         outer.dx10_clamp == inner.dx10_clamp &&
         (inner.dynamic_f32 || (!outer.dynamic_f32 && outer.denormals_f32 == inner.denormals_f32)) &&
         (inner.dynamic_f16_f64 || (!outer.dynamic_f16_f64 && outer.denormals_f16_f64 == inner.denormals_f16_f64));
}

bool points_to_slot(const ir::Function& function, Value value) {
  constexpr unsigned max_steps = 6;
  for (unsigned step = 0; step < max_steps && (function[value].op == Op::ptr_add || function[value].op == Op::to_flat);
       ++step)
    value = function.arg(value, 0);
  return function[value].op == Op::frame_address;
}

/// In groups, since a concatenation has few arguments.
Value concat_all(ir::Builder& builder, std::span<const Value> parts) {
  constexpr size_t group = 16;
  std::vector<Value> groups;
  for (size_t first = 0; first < parts.size(); first += group)
    groups.push_back(builder.concat(parts.subspan(first, std::min(group, parts.size() - first))));
  return builder.concat(groups);
}

/// Leaves the builder where the callee's returns meet, and gives its result.
Value join_returns(ir::Builder& builder, std::span<Cloner::Return> returns, Type type) {
  if (returns.size() == 1) {
    builder.set_block(returns[0].block);
    return type == Type::none ? no_value : concat_all(builder, returns[0].results);
  }
  // Each return may cut its result differently, so all follow the first.
  std::vector<std::vector<Value>> incoming(returns.empty() || type == Type::none ? 0 : returns[0].results.size());
  const BlockId join = builder.new_block();
  for (const Cloner::Return& exit : returns) {
    builder.set_block(exit.block);
    const Value whole = incoming.empty() ? no_value : concat_all(builder, exit.results);
    for (unsigned part = 0, first = 0; part < incoming.size(); ++part) {
      incoming[part].push_back(builder.extract(builder.type(returns[0].results[part]), whole, first));
      first += ir::dwords(builder.type(incoming[part].back()));
    }
    builder.jump(join);
  }
  builder.set_block(join);
  if (incoming.empty()) return type == Type::none ? no_value : builder.undef(type);
  std::vector<Value> parts;
  for (const std::vector<Value>& args : incoming) {
    parts.push_back(builder.phi(builder.type(args[0])));
    builder.set_phi_args(parts.back(), args);
  }
  return concat_all(builder, parts);
}

/// Puts the callee's code where the builder is, and gives its result.
Value copy_body(ir::Builder& builder, const ir::Function& callee, Value call) {
  ir::Function& caller = builder.function();
  const uint32_t location = caller[call].location;
  std::vector<bool> has_markers(callee.slots.size());
  std::vector<uint32_t> slots(callee.slots.size(), ~uint32_t{0});
  Cloner cloner(callee, builder, slots);
  for (const ir::Block& block : callee.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = callee[value];
      if (inst.op == Op::parameter) cloner.set(value, caller.arg(call, inst.aux));
      if (inst.op != Op::frame_address && !is_lifetime_marker(inst.op)) continue;
      if (inst.op != Op::frame_address) has_markers[inst.aux] = true;
      if (slots[inst.aux] != ~uint32_t{0}) continue;
      slots[inst.aux] = static_cast<uint32_t>(caller.slots.size());
      caller.slots.push_back({callee.slots[inst.aux].size, callee.slots[inst.aux].alignment});
    }
  }
  // A slot that lived for the whole callee lives for this copy.
  const auto mark_lifetimes = [&](Op marker) {
    builder.set_location(location);
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      if (slots[slot] != ~uint32_t{0} && !has_markers[slot]) builder.op(marker, Type::none, {}, slots[slot]);
    }
  };
  mark_lifetimes(Op::lifetime_start);
  std::vector<BlockId> blocks(callee.blocks.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  cloner.copy(blocks);
  const Value result = join_returns(builder, cloner.returns, caller[call].type);
  mark_lifetimes(Op::lifetime_end);
  return result;
}

class Inliner {
 public:
  Inliner(ir::Module& module, const isa::Target& target, const PassOptions& options)
      : module_(module),
        program_(module.program),
        context_{target, options, program_},
        notes_(module.functions.size()) {}

  void run() {
    const std::vector<uint32_t> order = needed_functions(module_);
    for (const uint32_t index : order) {
      const ir::Function& function = module_.functions[index];
      budget_ += growth_factor * instruction_count(function);
      count_calls(function);
    }
    for (const uint32_t index : order) {
      try {
        inline_into(module_.functions[index]);
      } catch (Error& error) {
        error.diagnostic.function = program_.symbols[program_.functions[index].symbol].name;
        throw;
      }
    }
    remove_unused_functions(module_);
  }

 private:
  struct Notes {
    uint32_t calls = 0;
    bool is_prepared = false;
    bool may_copy = false;
    uint64_t size = 0;
    uint64_t instructions = 0;
    uint64_t frame_bytes = 0;
  };

  [[nodiscard]] uint32_t callee_of(const ir::Inst& call) const { return program_.symbols[call.aux].index; }

  void count_calls(const ir::Function& function) {
    for_each_call(program_, function, [&](uint32_t callee) { ++notes_[callee].calls; });
  }

  /// What can be told without looking at the callee's code.
  [[nodiscard]] bool is_candidate(const ir::Function& caller, Value value) const {
    if (caller[value].op != Op::call || !program_.symbols[caller[value].aux].defined) return false;
    const uint32_t index = callee_of(caller[value]);
    const ir::Function& callee = module_.functions[index];
    const auto passes = [&](Value arg, const ir::Parameter& parameter) { return caller[arg].type == parameter.type; };
    return callee.inlining != ir::Inlining::never && !callee.blocks.empty() && index != caller.index &&
           !program_.functions[index].recursive && callee.result_dwords == ir::dwords(caller[value].type) &&
           std::ranges::equal(caller.args(value), callee.parameters, passes) &&
           has_compatible_mode(program_.functions[caller.index], program_.functions[index]);
  }

  const Notes& prepared(ir::Function& callee) {
    Notes& notes = notes_[callee.index];
    if (std::exchange(notes.is_prepared, true)) return notes;
    promote_slots(callee, context_);
    thread_jumps(callee, context_);
    ir::order_blocks(callee);
    const auto forbids_copy = [&](Value value) {
      return callee[value].op == Op::stack_allocate ||
             (callee.inlining != ir::Inlining::always && may_define_name(callee, value));
    };
    // Whole-wave code would go on to compute the caller's arguments with all lanes on.
    const bool keeps_lanes = callee.inlining == ir::Inlining::always || !has_whole_wave_code(callee);
    notes.may_copy = keeps_lanes && NaturalLoops(callee).is_reducible() && !any_instruction(callee, forbids_copy);
    for (BlockId block = 0; block < callee.blocks.size(); ++block) notes.size += copy_size(callee, block);
    notes.instructions = instruction_count(callee);
    notes.frame_bytes = frame_bytes(callee);
    return notes;
  }

  bool should_inline(const ir::Function& caller, Value call) {
    ir::Function& callee = module_.functions[callee_of(caller[call])];
    const Notes& notes = prepared(callee);
    if (!notes.may_copy || notes.instructions > budget_) return false;
    if (callee.inlining == ir::Inlining::always) return true;
    if (size_ + notes.size > caller_limit || (notes.frame_bytes != 0 && frame_bytes_ + notes.frame_bytes > frame_limit))
      return false;
    if (notes.calls == 1 && callee.discardable) return true;
    const bool passes_slot =
        std::ranges::any_of(caller.args(call), [&](Value arg) { return points_to_slot(caller, arg); });
    return notes.size <= (passes_slot ? slot_argument_limit : usual_limit);
  }

  void inline_into(ir::Function& caller) {
    if (!any_instruction(caller, [&](Value value) { return is_candidate(caller, value); })) return;
    // This shows which arguments are constants, and which are stack addresses.
    promote_slots(caller, context_);
    size_ = code_size(caller);
    frame_bytes_ = frame_bytes(caller);
    // The caller's own inputs may carry facts, so they must be met before a callee's.
    std::ranges::stable_partition(caller.blocks[0].insts, [&](Value value) { return is_arrival(caller[value].op); });
    Rewriter rewriter(caller, context_);
    rewriter.run([&](Value value) {
      if (caller[value].op == Op::phi) return rewriter.keep(value);
      if (!is_candidate(caller, value) || !should_inline(caller, value)) return rewriter.builder.refold(value);
      const ir::Function& callee = module_.functions[callee_of(caller[value])];
      const Notes& notes = notes_[callee.index];
      budget_ -= notes.instructions;
      size_ += notes.size;
      frame_bytes_ += notes.frame_bytes;
      count_calls(callee);
      program_.functions[caller.index].calls_indirectly |= program_.functions[callee.index].calls_indirectly;
      caller.unoptimised = true;
      return copy_body(rewriter.builder, callee, value);
    });
    ir::order_blocks(caller);
  }

  ir::Module& module_;
  Program& program_;
  ir::PassContext context_;
  std::vector<Notes> notes_;
  uint64_t budget_ = fixed_growth;
  // Of the caller in hand.
  uint64_t size_ = 0;
  uint64_t frame_bytes_ = 0;
};

}  // namespace

void inline_calls(ir::Module& module, const isa::Target& target, const PassOptions& options) {
  const auto may_inline = [&](SymbolId id) {
    const Symbol& callee = module.program.symbols[id];
    return callee.defined && module.functions[callee.index].inlining != ir::Inlining::never;
  };
  const auto has_work = [&](const FunctionInfo& info) { return std::ranges::any_of(info.callees, may_inline); };
  if (std::ranges::any_of(module.program.functions, has_work)) Inliner(module, target, options).run();
}

}  // namespace comber::opt
