#include "import/lower/debug_records.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include <algorithm>
#include <map>

#include "ir/fingerprints.h"

namespace comber::import {

namespace {

using source::DebugRecord;

/// Whether it does nothing but name the address space, as clang's do.
bool is_plain_expression(const source::Module& module, source::MetadataId id) {
  using namespace llvm::dwarf;
  if (!module.is(id, source::Metadata::Kind::expression)) return false;
  const auto operations = std::span(module.pool).subspan(module.metadata[id].first, module.metadata[id].count);
  return operations.empty() || (operations.size() == 4 && operations[0] == DW_OP_constu &&
                                operations[2] == DW_OP_swap && operations[3] == DW_OP_xderef);
}

/// By block: whether it may be in a loop. All of a loop lies between the ends of a back edge in `order`.
std::vector<bool> find_loops(const source::Module& module, const source::Global& function,
                             std::span<const uint32_t> order) {
  std::vector<uint32_t> positions(function.block_count());
  for (uint32_t position = 0; position < order.size(); ++position) positions[order[position]] = position;
  std::vector<bool> in_loop(positions.size());
  auto earliest = static_cast<uint32_t>(order.size());
  for (uint32_t position = earliest; position-- > 0;) {
    for (const uint32_t successor : module.literals(function.nodes[function.block_starts[order[position] + 1] - 1]))
      earliest = positions[successor] <= position ? std::min(earliest, positions[successor]) : earliest;
    in_loop[order[position]] = earliest <= position;
  }
  return in_loop;
}

std::optional<VariableHome> home_of(const Context& cx, const DebugRecord& record) {
  using Kind = VariableHome::Kind;
  if (record.value == source::no_ref || !is_plain_expression(cx.source, record.expression)) return std::nullopt;
  const Node& given = cx.node(record.value);
  if (source::is_constant(record.value)) {
    if (record.is_address || given.opcode != source::Opcode::scalar) return std::nullopt;
    return VariableHome{.kind = Kind::constant, .where = given.bits()};
  }
  if (cx.lowered(record.value).size() != 1) return std::nullopt;
  const Part part = cx.lowered(record.value)[0];
  if (part.is_undefined() || part.offset != 0 || part.width == 1) return std::nullopt;
  if (!record.is_address) return VariableHome{.kind = Kind::value, .where = part.value};
  const ir::Value address = cx.function[part.value].op == ir::Op::to_flat ? cx.function.arg(part.value, 0) : part.value;
  if (cx.plan.request.options.level != 0 || cx.function[address].op != ir::Op::frame_address) return std::nullopt;
  return VariableHome{.kind = Kind::slot, .where = cx.function[address].aux};
}

}  // namespace

void find_variables(const Context& cx) {
  const std::vector<bool> in_loop = find_loops(cx.source, cx.global, cx.order);
  const auto runs_once = [&](const DebugRecord& record) {
    const auto block = std::ranges::upper_bound(cx.global.block_starts, record.before) - cx.global.block_starts.begin();
    return block != 0 && !in_loop[block - 1];
  };
  std::map<std::pair<uint32_t, uint32_t>, std::optional<VariableHome>> homes;  // By variable and inlined call.
  for (const DebugRecord& record : cx.global.debug_records) {
    const uint32_t variable = cx.plan.debug_entry(record.variable);
    const uint32_t location = record.location < cx.plan.locations.size() ? cx.plan.locations[record.location] : 0;
    if (variable == 0 || location == 0) continue;
    std::optional<VariableHome> home = record.is_address || runs_once(record) ? home_of(cx, record) : std::nullopt;
    if (home) std::tie(home->variable, home->location) = std::pair(variable, location);
    auto& known = homes.try_emplace({variable, cx.plan.program().locations[location].inlined_at}, home).first->second;
    if (known && (!home || home->kind != known->kind || home->where != known->where)) known.reset();
  }
  const std::vector<uint32_t> prints = ir::fingerprints(cx.function);
  for (auto& [key, home] : homes) {
    if (!home) continue;
    if (home->kind == VariableHome::Kind::value) home->check = prints[home->where];
    cx.function.variables.push_back(*home);
  }
}

}  // namespace comber::import
