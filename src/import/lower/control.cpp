// Blocks, phis and terminators.
#include <algorithm>

#include "import/lower/lowering.h"
#include "support/worker_memory.h"

namespace comber::import {

using ir::BlockId;
using ir::IntPredicate;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

bool stays_packed(const TypeInfo& type) { return type.count > 1 && (type.width == 8 || type.width == 16); }

Type scalar_register(const TypeInfo& type, bool in_dwords) {
  if (!in_dwords && type.width == 1) return Type::b1;
  if (!in_dwords && type.width == 16 && type.is_float()) return Type::b16;
  return type.width > 32 && type.width <= 64 ? Type::b64 : Type::b32;
}

ir::Unrolling unrolling_asked(const source::Module& module, source::MetadataId loop) {
  for (const source::MetadataId id : module.members(loop)) {
    const std::span<const source::MetadataId> hint = module.members(id);
    const std::string_view name = hint.empty() ? "" : module.text(hint[0]);
    if (name == "llvm.loop.unroll.disable") return ir::Unrolling::never;
    if (name == "llvm.loop.unroll.enable" || name == "llvm.loop.unroll.full") return ir::Unrolling::always;
    if (name == "llvm.loop.unroll.count" && module.number(hint.back()) == 1) return ir::Unrolling::never;
  }
  return ir::Unrolling::usual;
}

/// Values from `low` to `high` that lead to one block.
struct CaseRange {
  uint64_t low;
  uint64_t high;
  BlockId target;
};

/// Ends the current block with comparisons that choose among sorted ranges, for a value from `least` to `most`.
void build_search(ir::Builder& b, Value value, std::span<const CaseRange> cases, BlockId fallback, uint64_t least,
                  uint64_t most) {
  constexpr size_t longest_chain = 3;
  if (cases.size() > longest_chain) {
    const size_t middle = cases.size() / 2;
    const BlockId lower = b.new_block();
    const BlockId upper = b.new_block();
    b.branch(b.icmp_imm(IntPredicate::ult, value, cases[middle].low), lower, upper);
    b.set_block(lower);
    build_search(b, value, cases.first(middle), fallback, least, cases[middle].low - 1);
    b.set_block(upper);
    return build_search(b, value, cases.subspan(middle), fallback, cases[middle].low, most);
  }
  for (const CaseRange& range : cases) {
    const bool is_last = &range == &cases.back();
    if ((range.low <= least && range.high >= most) || (is_last && fallback == ir::no_block)) {
      b.jump(range.target);
      return;
    }
    const Value hit = range.low == range.high
                          ? b.icmp_imm(IntPredicate::eq, value, range.low)
                          : b.icmp_imm(IntPredicate::ule, b.add_imm(value, -range.low), range.high - range.low);
    const BlockId next = is_last ? fallback : b.new_block();
    b.branch(hit, range.target, next);
    if (is_last) return;
    b.set_block(next);
    if (range.low == least) least = range.high + 1;
  }
  b.jump(fallback);
}

}  // namespace

void Lowering::register_types(TypeId type, bool in_dwords, std::vector<Type>& to) const {
  if (types_[type].parts > 1U << 16) fail("a value has more scalars than the limit of {}", 1U << 16);
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    to.insert(to.end(), stays_packed(info) ? divide_up(info.bits(), 32) : info.parts, scalar_register(info, in_dwords));
    if (stays_packed(info)) std::fill(to.end() - divide_up(info.bits(), 32), to.end(), Type::b32);
  });
}

void Lowering::to_registers(TypeId type, Parts value, bool in_dwords, Values& to) {
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    const Parts own = value.subspan(leaf.first_part, info.parts);
    if (stays_packed(info)) {
      BitCursor cursor(own);
      for (unsigned done = 0; done < info.bits(); done += 32) to.push_back(packer_.take_dwords(cursor, 1));
      return;
    }
    const Type form = scalar_register(info, in_dwords);
    for (const Part& part : own) {
      to.push_back(form == Type::b1    ? packer_.boolean(part)
                   : form == Type::b16 ? packer_.real(part)
                                       : packer_.bits(part));
    }
  });
}

Parts Lowering::from_registers(TypeId type, std::span<const Value>& registers) {
  const std::span<Part> result = packer_.allocate(types_[type].parts);
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    const unsigned shared = stays_packed(info) ? 32 / info.width : 1;
    const unsigned limbs = limb_count(info.width);
    for (unsigned i = 0; i < info.parts; ++i) {
      result[leaf.first_part + i] = {registers[i / shared], static_cast<uint16_t>(i % shared * info.width),
                                     static_cast<uint16_t>(limb_width(info.width, i % limbs))};
    }
    registers = registers.subspan(divide_up(info.parts, shared));
  });
  return result;
}

void Lowering::order_blocks() {
  order_ = source::reverse_post_order(source_, global_);
  first_block_.assign(global_.block_count(), ir::no_block);
  function_.blocks.reserve(order_.size());
  for (const uint32_t block : order_) first_block_[block] = b_.new_block();
  origin_ = order_;
}

/// Sorts the phis' operands by the block that they come from.
void Lowering::collect_incoming() {
  const auto for_each_operand = [&](const auto& visit) {
    for (const uint32_t block : order_) {
      for (Ref ref = global_.block_starts[block]; global_.nodes[ref].opcode == Opcode::phi; ++ref) {
        const Node& phi = global_.nodes[ref];
        if (phi.operand_count == 1) continue;
        for (unsigned i = 0; i < phi.operand_count; ++i)
          visit(source_.literals(phi)[i], Incoming{ref, operand(phi, i)});
      }
    }
  };
  incoming_starts_.assign(global_.block_count() + 2, 0);
  for_each_operand([&](uint32_t from, const Incoming&) { ++incoming_starts_[from + 2]; });
  for (size_t i = 2; i < incoming_starts_.size(); ++i) incoming_starts_[i] += incoming_starts_[i - 1];
  incoming_.resize(incoming_starts_.back());
  phi_entries_.reserve(incoming_.size());
  for_each_operand([&](uint32_t from, const Incoming& incoming) {
    phi_entries_.push_back(incoming_starts_[from + 1]++);
    incoming_[phi_entries_.back()] = incoming;
  });
}

void Lowering::lower_block(uint32_t block) {
  block_ = block;
  if (block != 0) b_.set_block(first_block_[block]);
  const Ref end = global_.block_starts[block + 1];
  function_.blocks[b_.block()].insts.reserve(end - global_.block_starts[block] + 4);
  Ref ref = global_.block_starts[block];
  if (reach_[block] == Reach::reached) {
    for (; ref < end; ++ref) lower_instruction(ref);
    reach_successors(global_.nodes[end - 1]);
  } else {
    reach_[block] = Reach::skipped;
    for (; global_.nodes[ref].opcode == Opcode::phi; ++ref) lower_instruction(ref);
    for (; ref + 1 < end; ++ref) {
      const Parts undefined = filled(global_.nodes[ref].type, false);
      values_[ref] = {undefined.data(), static_cast<uint32_t>(undefined.size())};
    }
    lower_instruction(ref);
  }
  origin_.resize(function_.blocks.size(), block);
}

void Lowering::reach_successors(const Node& terminator) {
  std::span<const uint32_t> targets = source_.literals(terminator);
  const Parts tested = targets.size() > 1 ? parts(terminator, 0) : Parts();
  const bool is_plain = tested.size() == 1 && !tested[0].is_undefined();
  if (const std::optional<uint64_t> known = is_plain ? packer_.constant_bits(tested[0]) : std::nullopt) {
    size_t taken = terminator.opcode == Opcode::br && *known == 0 ? 1 : 0;
    for (unsigned i = 1; i < terminator.operand_count; ++i) {
      if (node(operand(terminator, i)).bits() == *known) taken = i;
    }
    targets = targets.subspan(taken, 1);
  }
  for (const uint32_t target : targets) {
    if (std::exchange(reach_[target], Reach::reached) == Reach::skipped) skipped_wrongly_ = true;
  }
}

Parts Lowering::lower_phi(Ref ref) {
  const Node& phi = global_.nodes[ref];
  if (phi.operand_count == 1) return parts(phi, 0);
  register_types_.clear();
  register_types(phi.type, false, register_types_);
  registers_.clear();
  for (const Type type : register_types_) registers_.push_back(b_.phi(type));
  std::span<const Value> registers = registers_;
  return from_registers(phi.type, registers);
}

void Lowering::pack_incoming(uint32_t block) {
  for (uint32_t i = incoming_starts_[block]; i < incoming_starts_[block + 1]; ++i) {
    Incoming& incoming = incoming_[i];
    const Parts value = parts(incoming.value);
    incoming.first_register = static_cast<uint32_t>(edge_registers_.size());
    to_registers(global_.nodes[incoming.phi].type, value, false, edge_registers_);
  }
}

void Lowering::finish_phis() {
  std::vector<uint32_t> first_register(global_.block_count());
  auto entry = phi_entries_.begin();
  for (const uint32_t block : order_) {
    const ir::Block& target = function_.blocks[first_block_[block]];
    size_t next_phi = 0;
    for (Ref ref = global_.block_starts[block]; global_.nodes[ref].opcode == Opcode::phi; ++ref) {
      const Node& phi = global_.nodes[ref];
      if (phi.operand_count == 1) continue;
      for (const uint32_t from : source_.literals(phi)) first_register[from] = incoming_[*entry++].first_register;
      register_types_.clear();
      register_types(phi.type, false, register_types_);
      for (size_t i = 0; i < register_types_.size(); ++i) {
        registers_.clear();
        for (const BlockId pred : target.preds)
          registers_.push_back(edge_registers_[first_register[origin_[pred]] + i]);
        b_.set_phi_args(target.insts[next_phi++], registers_);
      }
    }
  }
}

void Lowering::lower_terminator(const Node& inst) {
  pack_incoming(block_);
  const std::span<const uint32_t> targets = source_.literals(inst);
  if (inst.opcode == Opcode::br && inst.aux != 0) {
    // Blocks are numbered in reverse post-order, so the header is the earliest target.
    const BlockId header = std::min(first_block_[targets.front()], first_block_[targets.back()]);
    function_.blocks[header].unrolling = unrolling_asked(source_, inst.aux - 1);
  }
  if (inst.opcode == Opcode::ret) {
    lower_return(inst);
  } else if (inst.opcode == Opcode::unreachable) {
    b_.unreachable();
  } else if (targets.size() == 1) {
    b_.jump(first_block_[targets[0]]);
  } else if (inst.opcode == Opcode::br) {
    b_.branch(packer_.boolean(parts(inst, 0)[0]), first_block_[targets[0]], first_block_[targets[1]]);
  } else {
    lower_switch(inst);
  }
}

void Lowering::lower_switch(const Node& inst) {
  const std::span<const uint32_t> targets = source_.literals(inst);
  const Parts value = parts(inst, 0);
  const BlockId fallback = first_block_[targets[0]];
  if (value.size() > 1) {
    for (unsigned i = 1; i < targets.size(); ++i) {
      const BlockId next = i + 1 == targets.size() ? fallback : b_.new_block();
      b_.branch(integers_.compare(IntPredicate::eq, value, parts(inst, i)), first_block_[targets[i]], next);
      b_.set_block(next);
    }
    return;
  }
  WorkVector<CaseRange> cases;
  for (unsigned i = 1; i < targets.size(); ++i) {
    const uint64_t number = node(operand(inst, i)).bits();
    if (targets[i] != targets[0]) cases.push_back({number, number, first_block_[targets[i]]});
  }
  std::sort(cases.begin(), cases.end(), [](const CaseRange& a, const CaseRange& b) { return a.low < b.low; });
  size_t kept = 0;
  for (const CaseRange& range : cases) {
    if (kept != 0 && cases[kept - 1].target == range.target && cases[kept - 1].high + 1 == range.low) {
      cases[kept - 1].high = range.high;
    } else {
      cases[kept++] = range;
    }
  }
  const bool has_default = kept == 0 || global_.nodes[global_.block_starts[targets[0]]].opcode != Opcode::unreachable;
  build_search(b_, packer_.zero_extended(value[0]), std::span(cases).first(kept), has_default ? fallback : ir::no_block,
               0, low_mask(value[0].width));
  may_have_dead_blocks_ = true;
}

}  // namespace comber::import
