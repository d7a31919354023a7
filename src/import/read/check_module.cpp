#include <algorithm>
#include <optional>

#include "import/read/check.h"
#include "ir/cfg.h"
#include "support/worker_memory.h"

namespace comber::import::source {
namespace {

constexpr uint32_t none = ~uint32_t{0};

/// Cycles show as nesting past the limit.
unsigned constant_height(const Module& module, uint32_t index, unsigned depth, std::vector<uint16_t>& heights) {
  if (heights[index] != 0 || module.constants[index].operand_count == 0) return heights[index];
  expect(depth < constant_depth_limit, "constants nest too deeply");
  unsigned height = 0;
  for (const Ref operand : module.operands(module.constants[index])) {
    expect(is_constant(operand) && module.constant(operand).detail == 0, "a constant names a local value");
    height = std::max(height, constant_height(module, operand & ~constant_bit, depth + 1, heights));
  }
  expect(height + 1 < constant_depth_limit, "constants nest too deeply");
  return heights[index] = static_cast<uint16_t>(height + 1);
}

/// A register in braces, a letter for each class, or `^` and a class of two letters.
bool is_constraint_code(std::string_view code) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (code.starts_with('{')) return code.find('}') == code.size() - 1;
  if (code.starts_with('^') && code.size() == 3) code.remove_prefix(1);
  return !code.empty() && std::ranges::all_of(code, is_letter);
}

void check_assembly(const Module& module, const Node& call, std::string_view constraints) {
  unsigned outputs = 0;
  unsigned inputs = 0;
  unsigned tied = 0;  // One bit for each output.
  bool past_inputs = false;
  for (size_t start = 0; !constraints.empty() && start <= constraints.size();) {
    const size_t end = std::min(constraints.find(',', start), constraints.size());
    const std::string_view one = constraints.substr(start, end - start);
    const bool is_output = one.starts_with('=');
    const bool is_clobber = one.starts_with("~{");
    if (one.size() == 1 && one[0] >= '0' && one[0] <= '9') {
      const unsigned output = one[0] - '0';
      expect(output < outputs && (std::exchange(tied, tied | 1U << output) >> output & 1) == 0, "a tie has no output");
    } else {
      expect(is_constraint_code(one.substr(one.starts_with("=&")     ? 2
                                           : is_output || is_clobber ? 1
                                                                     : 0)),
             "an unusual constraint");
    }
    expect(is_clobber || (!past_inputs && (!is_output || inputs == 0)), "constraints are out of order");
    past_inputs = past_inputs || is_clobber;
    if (!past_inputs) ++(is_output ? outputs : inputs);
    start = end + 1;
  }
  const TypeInfo& result = module.types[call.type];
  const bool has_results = result.kind == TypeKind::structure ? outputs > 1 && outputs == result.count
                                                              : outputs == (call.type == void_type ? 0 : 1);
  expect(has_results && inputs + 1 == call.operand_count && !module.types[call.aux].packed,
         "constraints do not match the operands");
}

class FunctionChecker {
 public:
  FunctionChecker(const Module& module, const Global& function, std::span<const IntrinsicRules> intrinsics)
      : module_(module), function_(function), intrinsics_(intrinsics) {}

  void run() {
    for (size_t i = 0; i < function_.parameters.size(); ++i) check_parameter(i);
    check_blocks();
    build_graph();
    for (uint32_t block = 0; block < function_.block_count(); ++block) {
      Ref ref = function_.block_starts[block];
      for (; function_.nodes[ref].opcode == Opcode::phi; ++ref) check_phi(ref, block);
      for (; ref < function_.block_starts[block + 1]; ++ref) check_instruction(ref, block);
    }
  }

 private:
  void check_parameter(size_t index) const {
    const Attributes& attributes = module_.attributes[function_.parameters[index].attributes];
    const TypeInfo& type = module_.types[function_.nodes[index].type];
    const bool is_indirect = attributes.by_value != void_type || attributes.by_reference != void_type;
    if (function_.convention == FunctionKind::callable) return;
    expect(attributes.by_value == void_type && (!is_indirect || type.address_space == address_space::constant),
           "a kernel takes an argument on the stack");
  }

  [[nodiscard]] std::span<const uint32_t> successors(uint32_t block) const {
    return module_.literals(function_.nodes[function_.block_starts[block + 1] - 1]);
  }

  void check_blocks() {
    edge_counts_.resize(function_.block_count());
    block_of_.resize(function_.nodes.size());
    for (uint32_t block = 0; block < function_.block_count(); ++block) {
      const auto [first, end] = std::pair(function_.block_starts[block], function_.block_starts[block + 1]);
      expect(first < end && function_.nodes[end - 1].opcode >= Opcode::br, "a block has no terminator");
      std::fill(block_of_.begin() + first, block_of_.begin() + end, block);
      for (const uint32_t target : successors(block)) {
        expect(target != 0 && target < function_.block_count(), "a branch has a wrong target");
        ++edge_counts_[target];
      }
    }
  }

  void build_graph() {
    const std::vector<uint32_t> order = reverse_post_order(module_, function_);
    positions_.assign(function_.block_count(), none);
    for (uint32_t i = 0; i < order.size(); ++i) positions_[order[i]] = i;
    graph_.blocks.resize(order.size());
    for (uint32_t i = 0; i < order.size(); ++i) {
      for (const uint32_t target : successors(order[i])) {
        Edges& preds = graph_.blocks[positions_[target]].preds;
        if (!preds.empty() && preds.back() == i) continue;
        preds.push_back(i);
        graph_.blocks[i].succs.push_back(positions_[target]);
      }
    }
    ir::compute_dominators(graph_);
    tree_.emplace(graph_);
    incoming_.resize(order.size());
  }

  /// Whether a value of another block, or at the end of the same one, may be used in `block`.
  [[nodiscard]] bool reaches(Ref value, uint32_t block) const {
    const uint32_t home = positions_[block_of_[value]];
    return positions_[block] == none || (home != none && tree_->dominates(home, positions_[block]));
  }

  void check_phi(Ref ref, uint32_t block) {
    const Node& phi = function_.nodes[ref];
    expect(phi.operand_count == edge_counts_[block] && phi.operand_count != 0,
           "a phi does not match its block's edges");
    if (positions_[block] == none) return match_edges(phi, block);
    const Edges& preds = graph_.blocks[positions_[block]].preds;
    for (const ir::BlockId pred : preds) incoming_[pred] = {ref, no_ref};
    size_t covered = 0;
    for (unsigned i = 0; i < phi.operand_count; ++i) {
      const uint32_t from = module_.literals(phi)[i];
      const Ref value = module_.operands(phi)[i];
      expect(from < function_.block_count(), "a phi names no block");
      if (positions_[from] == none) continue;
      auto& [owner, earlier] = incoming_[positions_[from]];
      expect(owner == ref && (earlier == no_ref || is_same(earlier, value)), "a phi does not match its block's edges");
      covered += std::exchange(earlier, value) == no_ref ? 1 : 0;
      expect(is_constant(value) || reaches(value, from), "a definition does not dominate a use");
    }
    expect(covered == preds.size(), "a phi does not match its block's edges");
    if (covered != phi.operand_count) match_edges(phi, block);
  }

  /// For a block with edges that are repeated or cannot be reached.
  void match_edges(const Node& phi, uint32_t block) {
    if (edges_.empty()) {
      for (uint32_t from = 0; from < function_.block_count(); ++from) {
        for (const uint32_t target : successors(from)) edges_.emplace_back(target, from);
      }
      std::ranges::sort(edges_);
    }
    WorkVector<std::pair<uint32_t, Ref>> entries;
    entries.reserve(phi.operand_count);
    for (unsigned i = 0; i < phi.operand_count; ++i)
      entries.emplace_back(module_.literals(phi)[i], module_.operands(phi)[i]);
    std::ranges::sort(entries);
    auto edge = std::ranges::lower_bound(edges_, std::pair(block, 0U));
    for (size_t i = 0; i < entries.size(); ++i, ++edge) {
      const bool repeats = i != 0 && entries[i - 1].first == entries[i].first;
      expect(edge->second == entries[i].first && (!repeats || is_same(entries[i - 1].second, entries[i].second)),
             "a phi does not match its block's edges");
    }
  }

  [[nodiscard]] bool is_same(Ref a, Ref b) const {
    if (a == b || !is_constant(a & b)) return a == b;
    const Node& x = module_.constant(a);
    const Node& y = module_.constant(b);
    const std::span<const Ref> inner = module_.operands(x);
    return x.opcode == y.opcode && x.bits() == y.bits() && x.flags == y.flags && x.operand_count == y.operand_count &&
           std::equal(inner.begin(), inner.end(), module_.operands(y).begin(),
                      [&](Ref p, Ref q) { return is_same(p, q); });
  }

  [[nodiscard]] const Node& node(Ref ref) const {
    return is_constant(ref) ? module_.constant(ref) : function_.nodes[ref];
  }

  void check_instruction(Ref ref, uint32_t block) const {
    const Node& inst = function_.nodes[ref];
    const std::span<const Ref> operands = module_.operands(inst);
    const Ref first = block == 0 ? 0 : function_.block_starts[block];
    for (const Ref operand : operands) {
      if (is_constant(operand) || (operand >= first && operand < ref)) continue;
      expect(positions_[block] == none || (block_of_[operand] != block && reaches(operand, block)),
             "a definition does not dominate a use");
    }
    expect(inst.opcode != Opcode::phi, "a phi comes after other instructions");
    if (inst.opcode < Opcode::call) return;
    if (inst.opcode == Opcode::call) return check_call(inst);
    expect(ref + 1 == function_.block_starts[block + 1], "a terminator is in the middle of a block");
    if (inst.opcode == Opcode::switch_on) check_cases(operands.subspan(1));
    if (inst.opcode != Opcode::ret) return;
    expect(module_.types[function_.type].element == (operands.empty() ? void_type : node(operands[0]).type),
           "a result has the wrong type");
  }

  void check_cases(std::span<const Ref> cases) const {
    WorkVector<uint64_t> numbers;
    for (const Ref ref : cases) {
      expect(node(ref).opcode == Opcode::scalar, "an unusual case");
      numbers.push_back(node(ref).bits());
    }
    std::sort(numbers.begin(), numbers.end());
    expect(std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end(), "a case is repeated");
  }

  void check_call(const Node& call) const {
    const std::span<const Ref> operands = module_.operands(call);
    const Node& callee = node(operands.back());
    if (callee.opcode == Opcode::inline_asm) check_assembly(module_, call, module_.assembly[callee.aux].constraints);
    if (callee.opcode == Opcode::global && module_.globals[callee.aux].type == call.aux)
      return check_arguments(operands, intrinsics_[callee.aux]);
    expect(is_ordinary_signature(module_.types, call.aux), "only an intrinsic takes metadata");
    expect(callee.opcode != Opcode::global || module_.globals[callee.aux].is_defined(),
           "a call's type is not its callee's");
  }

  void check_arguments(std::span<const Ref> operands, IntrinsicRules rules) const {
    for (uint32_t wanted = rules.constant_arguments; wanted != 0; wanted &= wanted - 1) {
      expect(node(operands[std::countr_zero(wanted)]).opcode == Opcode::scalar, "an argument must be a constant");
    }
    const Node& first = node(operands[0]);
    if (rules.first_argument == IntrinsicRules::Argument::slot)
      expect(first.opcode == Opcode::alloca, "a lifetime marker names no stack slot");
    if (rules.first_argument == IntrinsicRules::Argument::scope) {
      expect(first.opcode == Opcode::metadata && module_.members(first.aux).size() == 1 &&
                 is_scope_list(module_, first.aux),
             "a declaration names no scope");
    }
  }

  const Module& module_;
  const Global& function_;
  std::span<const IntrinsicRules> intrinsics_;
  WorkVector<std::pair<uint32_t, uint32_t>> edges_;  ///< Each as its target and its origin, sorted; made when needed.
  WorkVector<uint32_t> edge_counts_;
  WorkVector<uint32_t> block_of_;   ///< By node; arguments are in the entry.
  WorkVector<uint32_t> positions_;  ///< Of each block in `graph_`, which holds the reachable ones.
  ir::Function graph_;
  std::optional<ir::DominatorTree> tree_;
  WorkVector<std::pair<Ref, Ref>> incoming_;  ///< By position: the phi being checked, and its value from there.
};

}  // namespace

void check_module(const Module& module, std::span<const IntrinsicRules> intrinsics, ThreadPool& pool) {
  std::vector<uint16_t> heights(module.constants.size());
  for (uint32_t i = 0; i < heights.size(); ++i) constant_height(module, i, 0, heights);
  check_globals(module);
  check_metadata(module);
  WorkVector<const Global*> functions;
  std::vector<size_t> sizes;
  for (const Global& global : module.globals) {
    if (global.kind != Global::Kind::function || !global.is_defined()) continue;
    functions.push_back(&global);
    sizes.push_back(global.nodes.size());
  }
  pool.for_each(sizes, [&](uint32_t index) { FunctionChecker(module, *functions[index], intrinsics).run(); });
}

}  // namespace comber::import::source
