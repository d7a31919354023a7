#include "emu/coherence/load_roles.h"

#include <algorithm>
#include <bitset>
#include <unordered_set>
#include <vector>

#include "emu/machine/program.h"
#include "isa/opcodes.h"
#include "support/bits.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using isa::Effect;
using Registers = std::bitset<reg::end>;

/// The instructions that may follow one. A null entry stands for one that is unknown.
std::vector<const Step*> successors(Program& program, const Step& step) {
  std::vector<const Step*> found;
  const auto add = [&](uint64_t address) {
    try {
      found.push_back(&program.fetch(address, step.window));
    } catch (const Program::Undecodable&) {
      found.push_back(nullptr);
    }
  };
  const uint64_t next = step.address + step.bytes;
  if (step.row->has(Effect::jumps)) {
    if (step.row->format != isa::Format::sopp) return {nullptr};
    add(next + sign_extend(step.use(0).value, 16) * 4);
  }
  if (!step.row->has(Effect::ends_flow)) add(next);
  return found;
}

bool overlaps(const Registers& set, unsigned first, unsigned count) {
  for (unsigned offset = 0; offset < count; ++offset) {
    if (set[first + offset]) return true;
  }
  return false;
}

bool holds(const Registers& set, const isa::Operand& operand) {
  return is_register(operand) && overlaps(set, operand.reg, operand.count);
}

std::span<const RegisterUse> registers_of(const Step& step) { return {step.registers.data(), step.register_count}; }

/// A vector instruction's values do not depend on EXEC.
bool reads_any(const Step& step, const Registers& set) {
  const bool reads_exec = step.row->has(Effect::reads_exec) && !isa::is_vector_alu(step.row->unit) &&
                          !step.row->has(Effect::loads | Effect::stores);
  return (reads_exec && set[reg::exec]) || (step.row->has(Effect::reads_scc) && set[reg::scc]) ||
         std::ranges::any_of(registers_of(step), [&](const RegisterUse& use) {
           return !use.written && overlaps(set, use.first, use.count);
         });
}

void set_results(const Step& step, Registers& set, bool value) {
  for (const RegisterUse& use : registers_of(step)) {
    for (unsigned offset = 0; use.written && offset < use.count; ++offset) set[use.first + offset] = value;
  }
  if (step.row->has(Effect::writes_scc)) set[reg::scc] = value;
  if (step.row->has(Effect::writes_exec)) set[reg::exec] = set[reg::exec + 1] = value;
}

std::span<const isa::Operand> address_of(const Step& access) {
  if (access.row->format == isa::Format::image)
    return access.instruction.uses().first(access.instruction.use_count - (access.row->has(Effect::stores) ? 1 : 0));
  const bool is_buffer = access.row->format == isa::Format::mubuf;
  const size_t count = access.row->format == isa::Format::ds ? 1 : is_buffer ? 3 : 2;
  return access.instruction.uses().first(std::min<size_t>(count, access.instruction.use_count));
}

bool compares_with(const Step& step, const Registers& set) {
  using enum AtomicOp;
  const AtomicOp op = step.memory.atomic;
  const bool compares_first = op == compare_store || op == float_compare_store;
  if (!compares_first && op != compare_swap && op != float_compare_swap) return false;
  // The two values are operands of their own, or the halves of one.
  const auto data = step.instruction.uses().subspan(address_of(step).size());
  const unsigned dwords = step.memory.bytes / 4;
  return overlaps(set, compares_first ? data.front().reg : data.back().reg + data.back().count - dwords, dwords);
}

/// Whether an instruction has no place in a loop that only waits.
bool does_work(const Step& step) {
  return (step.row->has(Effect::stores | Effect::to_lds) && step.row->format != isa::Format::scratch) ||
         step.name.starts_with("s_barrier");
}

/// Follows a load's result along the paths after it, depth first.
class Exploration {
 public:
  Exploration(Program& program, const Step& load) : program_(program), load_(load) {
    Registers result;
    set_results(load, result, true);
    path_.push_back(&load);
    visit_successors(load, {result});
  }

  LoadRole role;
  /// Loads of the same kind that a branch on the result leads to. The first round of a loop may have been peeled.
  std::vector<const Step*> repetitions;

 private:
  static constexpr size_t longest_path = 200;
  static constexpr size_t longest_test = 64;

  struct State {
    Registers dependent;
    bool has_branched = false;
    bool has_worked = false;
  };

  void visit_successors(const Step& step, const State& state) {
    for (const Step* next : successors(program_, step)) {
      if (next != nullptr && budget_ != 0 && path_.size() < longest_path) visit(*next, state);
    }
  }

  void visit(const Step& step, State state) {
    --budget_;
    const bool only_waits = state.has_branched && !state.has_worked && path_.size() < longest_test;
    if (&step == &load_) role.polls = role.polls || (only_waits && keeps_address());
    if (std::ranges::find(path_, &step) != path_.end()) return;
    if (only_waits && step.instruction.opcode == load_.instruction.opcode && step.modifiers() == load_.modifiers())
      repetitions.push_back(&step);
    if (load_.memory.kind == MemoryOp::Kind::load && compares_with(step, state.dependent))
      role.seeds_compare_swap = true;

    const bool depends = reads_any(step, state.dependent);
    if (depends && step.row->has(Effect::jumps)) {
      state.has_branched = true;
      role.is_tested = role.is_tested || (!state.has_worked && path_.size() < longest_test);
    }
    state.has_worked = state.has_worked || does_work(step);
    set_results(step, state.dependent, depends);
    path_.push_back(&step);
    if (state.dependent.any() || state.has_branched) visit_successors(step, state);
    path_.pop_back();
  }

  /// Whether the load has the same address after each round of the loop that `path_` holds.
  [[nodiscard]] bool keeps_address() const {
    Registers varying;
    for (const Step* step : path_) set_results(*step, varying, true);
    for (const Step* step : path_) set_results(*step, varying, step == &load_ || reads_any(*step, varying));
    return std::ranges::none_of(address_of(load_), [&](const isa::Operand& part) { return holds(varying, part); });
  }

  Program& program_;
  const Step& load_;
  std::vector<const Step*> path_;
  unsigned budget_ = 4000;
};

LoadRoles::Use find_use(Program& program, const Step& load, isa::Reg result) {
  constexpr size_t most_visited = 4000;
  Registers wanted;
  wanted[result] = true;
  LoadRoles::Use use = LoadRoles::Use::none;
  std::vector<const Step*> work = successors(program, load);
  std::unordered_set<const Step*> visited;
  while (!work.empty()) {
    const Step* step = work.back();
    work.pop_back();
    if (step == nullptr || visited.size() == most_visited) use = LoadRoles::Use::unknown;
    if (step == nullptr || visited.size() == most_visited || !visited.insert(step).second) continue;
    if (reads_any(*step, wanted)) return LoadRoles::Use::read;
    Registers written;
    set_results(*step, written, true);
    if (!written[result]) std::ranges::copy(successors(program, *step), std::back_inserter(work));
  }
  return use;
}

}  // namespace

const LoadRole& LoadRoles::of(const Step& load) {
  const auto [entry, is_new] = roles_.try_emplace(&load);
  if (!is_new) return entry->second;
  const Exploration found(program_, load);
  entry->second = found.role;
  if (!found.role.polls && !found.repetitions.empty())
    entry->second.polls = Exploration(program_, *found.repetitions.front()).role.polls;
  return entry->second;
}

LoadRoles::Use LoadRoles::use_of(const Step& load, unsigned dword) {
  if (!is_present(load.def(0))) return Use::none;
  const auto [entry, is_new] = uses_.try_emplace(uint64_t{load.id} << 32 | dword);
  if (is_new) entry->second = find_use(program_, load, load.def(0).reg + dword);
  return entry->second;
}

}  // namespace comber::emu
