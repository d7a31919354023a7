#include "opt/inline_calls.h"

#include <algorithm>
#include <deque>

#include "opt/body_copy.h"
#include "opt/cost.h"
#include "opt/duplicator.h"
#include "opt/natural_loops.h"
#include "opt/promote.h"
#include "opt/restrict_scopes.h"
#include "opt/thread_jumps.h"
#include "opt/unroll.h"
#include "opt/unused_functions.h"
#include "opt/whole_wave.h"
#include "support/error.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 4;
constexpr uint32_t usual_limit = 600;
constexpr uint32_t slot_argument_limit = 8000;
constexpr uint64_t failure_limit = 200;
constexpr uint64_t large_size = 100;
constexpr uint64_t very_large_size = 1000;
constexpr uint64_t too_large_to_unroll = 8192;
constexpr uint64_t wrapper_factor = 8;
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

uint64_t copy_size(const ir::Function& function) {
  uint64_t size = 0;
  for (BlockId block = 0; block < function.blocks.size(); ++block) size += opt::copy_size(function, block);
  return size;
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

/// Whole-wave code would go on to compute the caller's arguments with all lanes on, and a label must stay unique.
bool is_delicate(const ir::Function& function) {
  return has_whole_wave_code(function) ||
         any_instruction(function, [&](Value value) { return may_define_name(function, value); });
}

bool allocates(const ir::Function& function) {
  return any_instruction(function, [&](Value value) { return function[value].op == Op::stack_allocate; });
}

/// By block: whether it may run twice. In reverse post-order, a cycle lies between the ends of its edges that lead
/// back.
std::vector<bool> blocks_in_cycles(ir::Function& function) {
  ir::order_blocks(function);
  std::vector<bool> repeats(function.blocks.size());
  BlockId last = 0;
  for (BlockId block = 1; block < repeats.size(); ++block) {
    last = std::max(last, std::ranges::max(function.blocks[block].preds));
    repeats[block] = last >= block;
  }
  return repeats;
}

bool points_to_slot(const ir::Function& function, Value value) {
  constexpr unsigned max_steps = 6;
  for (unsigned step = 0; step < max_steps && (function[value].op == Op::ptr_add || function[value].op == Op::to_flat);
       ++step)
    value = function.arg(value, 0);
  return function[value].op == Op::frame_address;
}

/// The calls in blocks that trap, in ascending order. They report a failed assertion, and their speed is nothing.
std::vector<Value> calls_before_traps(const ir::Function& function) {
  const auto is_trap = [&](Value value) {
    return function[value].op == Op::intrinsic &&
           static_cast<ir::Intrinsic>(function[value].aux) == ir::Intrinsic::trap;
  };
  std::vector<Value> calls;
  for (const ir::Block& block : function.blocks) {
    if (std::ranges::none_of(block.insts, is_trap)) continue;
    std::ranges::copy_if(block.insts, std::back_inserter(calls), [&](Value x) { return function[x].op == Op::call; });
  }
  std::ranges::sort(calls);
  return calls;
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
      for_each_call(program_, function, [&](uint32_t callee) { ++notes_[callee].calls; });
    }
    for (const uint32_t index : order) process(index, /*may_defer=*/true);
    // Callers first, since what they inline may leave no call of the rest.
    std::vector<bool> is_called(notes_.size());
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
      const ir::Function& function = module_.functions[*index];
      if (function.discardable && !is_called[*index] && !program_.functions[*index].recursive) continue;
      if (!notes_[*index].deferred.empty()) process(*index, /*may_defer=*/false);
      for_each_call(program_, function, [&](uint32_t callee) { is_called[callee] = true; });
    }
    remove_unused_functions(module_);
  }

 private:
  /// What a copy adds to its caller.
  struct Weight {
    uint64_t size = 0;
    uint64_t least_size = 0;  ///< Before unrolling, which must not keep a callee from being inlined.
    uint64_t instructions = 0;
    uint64_t frame_bytes = 0;

    void add(const Weight& part) {
      size += part.size;
      least_size += part.least_size;
      instructions += part.instructions;
      frame_bytes += part.frame_bytes;
    }
  };

  struct Notes {
    uint32_t calls = 0;
    bool is_prepared = false;
    bool may_copy = false;
    bool is_delicate = false;
    Weight weight;
    uint64_t unrolled = 0;  ///< How much of its code came from unrolling in callees.
    std::vector<Value> failing_calls;
    std::vector<Value> deferred;  ///< Sorted calls that are inlined into each copy, and not into the function itself.
  };

  [[nodiscard]] uint32_t callee_of(const ir::Inst& call) const { return program_.symbols[call.aux].index; }

  [[nodiscard]] bool has_one_call(const ir::Function& function) const {
    return notes_[function.index].calls == 1 && function.discardable;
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
    add_restrict_scopes(callee, program_.functions[callee.index]);
    const uint64_t rolled_size = std::max(copy_size(callee), notes.unrolled) - notes.unrolled;
    if (context_.options.level >= 2) unroll_loops(callee, context_);
    ir::order_blocks(callee);
    notes.is_delicate = is_delicate(callee);
    notes.may_copy = (!notes.is_delicate || callee.inlining == ir::Inlining::always) && !allocates(callee) &&
                     (!ir::has_loop(callee) || NaturalLoops(callee).is_reducible());
    const uint64_t size = copy_size(callee);
    notes.weight = {size, std::min(size, rolled_size), instruction_count(callee), frame_bytes(callee)};
    return notes;
  }

  bool should_inline(const ir::Function& caller, const Weight& so_far, Value call) {
    ir::Function& callee = module_.functions[callee_of(caller[call])];
    const Weight& weight = prepared(callee).weight;
    if (!notes_[callee.index].may_copy || weight.instructions > budget_) return false;
    if (callee.inlining == ir::Inlining::always) return true;
    if (so_far.size + weight.size > caller_limit ||
        (weight.frame_bytes != 0 && so_far.frame_bytes + weight.frame_bytes > frame_limit))
      return false;
    if (weight.size > failure_limit && std::ranges::binary_search(notes_[caller.index].failing_calls, call))
      return false;
    if (has_one_call(callee)) return true;
    const bool passes_slot =
        std::ranges::any_of(caller.args(call), [&](Value arg) { return points_to_slot(caller, arg); });
    return weight.least_size <= (passes_slot ? slot_argument_limit : usual_limit);
  }

  void process(uint32_t index, bool may_defer) {
    ir::Function& function = module_.functions[index];
    try {
      // A call that a callee kept may be worth inlining here, where its arguments are known.
      for (unsigned round = 0; round < max_rounds; ++round) {
        if (!any_instruction(function, [&](Value value) { return is_candidate(function, value); })) break;
        // This shows which arguments are constants, and which are stack addresses.
        promote_slots(function, context_);
        notes_[index].failing_calls = calls_before_traps(function);
        if ((round == 0 && may_defer && defer_calls(function)) || !inline_into(function)) break;
      }
    } catch (Error& error) {
      error.diagnostic.function = program_.symbols[program_.functions[index].symbol].name;
      throw;
    }
  }

  /// Whether to leave this function's calls for its callers to inline. Otherwise a large callee would be copied and
  /// simplified again at each level of a chain of wrappers. A function with a loop to unroll or with `noalias`
  /// parameters gains from inlining first, so it defers only very large callees.
  bool defer_calls(ir::Function& function) {
    if (!function.discardable || function.inlining == ir::Inlining::never ||
        program_.functions[function.index].recursive)
      return false;
    const std::vector<bool> repeats = blocks_in_cycles(function);
    const bool has_loop = ir::has_loop(function);
    if (is_delicate(function) || allocates(function) || (has_loop && !NaturalLoops(function).is_reducible()))
      return false;
    const uint64_t own_size = copy_size(function);
    Weight weight{own_size, own_size, instruction_count(function), frame_bytes(function)};
    const bool has_slots = weight.frame_bytes != 0;
    std::vector<Value> calls;
    uint64_t in_large_callees = 0;
    for (const ir::Block& block : function.blocks) {
      for (const Value value : block.insts) {
        if (!is_candidate(function, value) || !should_inline(function, weight, value)) continue;
        if (notes_[callee_of(function[value])].is_delicate) return false;
        calls.push_back(value);
        const Weight& part = notes_[callee_of(function[value])].weight;
        weight.add(part);
        if (repeats[function[value].block] && part.size < too_large_to_unroll) return false;
        if (part.size >= large_size) in_large_callees += part.size;
      }
    }
    const bool only_wraps = !has_slots && calls.size() == 1 && weight.size > wrapper_factor * own_size;
    if (2 * in_large_callees <= weight.size || weight.instructions > budget_) return false;
    if (!has_one_call(function) && !only_wraps) return false;
    if ((has_loop || function.pointer_arguments.size() > 1) && in_large_callees < very_large_size) return false;
    std::ranges::sort(calls);
    Notes& notes = notes_[function.index];
    notes.is_prepared = notes.may_copy = true;
    notes.weight = weight;
    notes.deferred = std::move(calls);
    return true;
  }

  /// Returns whether it has copied any calls.
  bool inline_into(ir::Function& caller) {
    // The caller's inputs go first, so that a callee's equal inputs are merged into them and get their known bits.
    std::ranges::stable_partition(caller.blocks[0].insts, [&](Value value) { return is_arrival(caller[value].op); });
    notes_[caller.index].deferred.clear();
    notes_[caller.index].is_prepared = false;
    Weight weight{.size = code_size(caller), .frame_bytes = frame_bytes(caller)};
    has_copied_calls_ = false;
    const std::vector<bool> repeats = blocks_in_cycles(caller);
    Rewriter rewriter(caller, context_);
    rewriter.run([&](Value value) {
      if (caller[value].op == Op::phi) return rewriter.keep(value);
      if (!is_candidate(caller, value) || !should_inline(caller, weight, value)) return rewriter.builder.refold(value);
      const Weight& added = notes_[callee_of(caller[value])].weight;
      budget_ -= added.instructions;
      weight.add(added);
      notes_[caller.index].unrolled += added.size - added.least_size;
      caller.unoptimised = true;
      return copy_bodies(rewriter.builder, value, repeats[caller[value].block]);
    });
    ir::order_blocks(caller);
    return has_copied_calls_;
  }

  /// Inlines a call, and those that its callee has deferred.
  Value copy_bodies(ir::Builder& builder, Value call, bool repeats) {
    const ir::Function& caller = builder.function();
    std::deque<BodyCopy> stack;
    const auto enter = [&](const ir::Inst& inst, std::span<const Value> arguments) {
      const ir::Function& callee = module_.functions[callee_of(inst)];
      stack.emplace_back(builder, callee, arguments, inst.type, adopt_scopes(caller, callee, repeats));
      note_copy(caller, callee);
      repeats = repeats || ir::has_loop(callee);  // For the calls that it defers.
    };
    enter(ir::Inst(caller[call]), std::vector(caller.args(call).begin(), caller.args(call).end()));
    for (;;) {
      BodyCopy& copy = stack.back();
      if (const Value inner = copy.copy_until(notes_[copy.callee.index].deferred); inner != no_value) {
        enter(copy.callee[inner], copy.call_arguments());
        continue;
      }
      const Value result = copy.finish(program_);
      stack.pop_back();
      if (stack.empty()) return result;
      stack.back().set_call_result(result);
    }
  }

  /// Each copy gets scopes of its own, while there are any. They hold for one call.
  Cloner::Scopes adopt_scopes(const ir::Function& caller, const ir::Function& callee, bool repeats) {
    FunctionInfo& outer = program_.functions[caller.index];
    const FunctionInfo& inner = program_.functions[callee.index];
    const unsigned shift = scope_count(outer);
    if (inner.alias_domains.empty() || shift + std::max(scope_count(inner), 1U) > 64) return {};
    for (const AliasDomain& domain : inner.alias_domains)
      outer.alias_domains.push_back({domain.scopes << shift, domain.per_iteration || repeats});
    return {~uint64_t{0}, shift};
  }

  void note_copy(const ir::Function& caller, const ir::Function& callee) {
    program_.functions[caller.index].calls_indirectly |= program_.functions[callee.index].calls_indirectly;
    size_t calls = 0;
    for_each_call(program_, callee, [&](uint32_t inner) {
      ++calls;
      if (!has_one_call(callee)) ++notes_[inner].calls;
    });
    has_copied_calls_ |= calls > notes_[callee.index].deferred.size();
  }

  ir::Module& module_;
  Program& program_;
  ir::PassContext context_;
  std::vector<Notes> notes_;
  uint64_t budget_ = fixed_growth;
  bool has_copied_calls_ = false;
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
