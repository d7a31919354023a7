#include "opt/restrict_scopes.h"

#include <algorithm>
#include <bit>

#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr unsigned max_sweeps = 8;

/// What a pointer may be derived from: a bit for each `noalias` parameter, and these two. Zero until it is seen.
using Sources = uint32_t;
constexpr Sources other = 1U << 30;
constexpr Sources unknown = 1U << 31;
constexpr size_t max_parameters = 8;

Sources derive(const ir::Function& function, std::span<const Sources> sources, Value value) {
  const ir::Inst& inst = function[value];
  const auto of = [&](Value arg) { return is_floating(function[arg].op) ? other : sources[arg]; };
  switch (inst.op) {
    case Op::parameter: {
      const auto found = std::ranges::find(function.pointer_arguments, inst.aux, &ir::PointerArgument::offset);
      return found == function.pointer_arguments.end() ? other : 1U << (found - function.pointer_arguments.begin());
    }
    case Op::frame_address:
    case Op::lds_variable:
    case Op::symbol_address: return other;
    case Op::select: return of(function.arg(value, 1)) | of(function.arg(value, 2));
    case Op::phi: {
      Sources all = 0;
      for (const Value incoming : function.args(value)) all |= of(incoming);
      return all;
    }
    case Op::to_flat:
    case Op::from_flat:
    case Op::ptr_add:
    case Op::freeze: return of(function.arg(value, 0));
    default: return unknown;
  }
}

/// Empty if they have not settled.
std::vector<Sources> find_sources(const ir::Function& function) {
  std::vector<Sources> sources(function.insts.size());
  for (unsigned sweep = 0; sweep < max_sweeps; ++sweep) {
    bool changed = false;
    for (const ir::Block& block : function.blocks) {
      for (const Value value : block.insts) {
        const Sources now = derive(function, sources, value);
        changed |= std::exchange(sources[value], now) != now;
      }
    }
    if (!changed) return sources;
  }
  return {};
}

}  // namespace

void add_restrict_scopes(ir::Function& function, FunctionInfo& info) {
  const size_t count = function.pointer_arguments.size();
  const unsigned first = scope_count(info);
  if (info.kind != FunctionKind::callable || count == 0 || count > max_parameters || first + count > 64) return;
  const std::vector<Sources> sources = find_sources(function);
  if (sources.empty()) return;
  std::vector<std::pair<MemoryAccess*, Sources>> accesses;
  Sources touched = 0;
  bool stores = false;
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      if (function[value].op != Op::load && function[value].op != Op::store) continue;
      const Value pointer = function.arg(value, 0);
      const Sources from = is_floating(function[pointer].op) ? other : sources[pointer];
      MemoryAccess& access = function.memory[function[value].aux].access;
      if ((from & unknown) != 0 || access.is_atomic() || access.has(AccessFlag::is_volatile)) continue;
      accesses.emplace_back(&access, from);
      touched |= from;
      stores = stores || function[value].op == Op::store;
    }
  }
  if (!stores || std::popcount(touched) < 2) return;
  const uint64_t all = (uint64_t{1} << count) - 1;
  for (const auto& [access, from] : accesses) {
    if ((from & other) == 0) access->alias_scopes |= uint64_t{from} << first;
    access->noalias_scopes |= (all & ~uint64_t{from}) << first;
  }
  info.alias_domains.push_back({all << first});
  function.pointer_arguments.clear();
}

uint64_t lasting_scopes(const FunctionInfo& info) {
  uint64_t scopes = 0;
  for (const AliasDomain& domain : info.alias_domains) scopes |= domain.per_iteration ? 0 : domain.scopes;
  return scopes;
}

unsigned scope_count(const FunctionInfo& info) {
  uint64_t scopes = 0;
  for (const AliasDomain& domain : info.alias_domains) scopes |= domain.scopes;
  return std::bit_width(scopes);
}

}  // namespace comber::opt
