#include "import/lower/phis.h"

namespace comber::import {

using ir::BlockId;
using ir::Type;
using ir::Value;
using source::Opcode;

/// Sorts the phis' operands by the block that they come from.
Phis::Phis(Context& cx) : cx_(cx) {
  const auto for_each_operand = [&](const auto& visit) {
    for (const uint32_t block : cx_.order) {
      for (Ref ref = cx_.global.block_starts[block]; cx_.global.nodes[ref].opcode == Opcode::phi; ++ref) {
        const Node& phi = cx_.global.nodes[ref];
        if (phi.operand_count == 1) continue;
        for (unsigned i = 0; i < phi.operand_count; ++i)
          visit(cx_.source.literals(phi)[i], Incoming{ref, cx_.operand(phi, i)});
      }
    }
  };
  incoming_starts_.assign(cx_.global.block_count() + 2, 0);
  for_each_operand([&](uint32_t from, const Incoming&) { ++incoming_starts_[from + 2]; });
  for (size_t i = 2; i < incoming_starts_.size(); ++i) incoming_starts_[i] += incoming_starts_[i - 1];
  incoming_.resize(incoming_starts_.back());
  phi_entries_.reserve(incoming_.size());
  for_each_operand([&](uint32_t from, const Incoming& incoming) {
    phi_entries_.push_back(incoming_starts_[from + 1]++);
    incoming_[phi_entries_.back()] = incoming;
  });
}

Parts Phis::lower_phi(Ref ref) {
  const Node& phi = cx_.global.nodes[ref];
  if (phi.operand_count == 1) return cx_.parts(phi, 0);
  register_types_.clear();
  register_types(cx_, phi.type, false, register_types_);
  registers_.clear();
  for (const Type type : register_types_) registers_.push_back(cx_.b.phi(type));
  std::span<const Value> registers = registers_;
  return from_registers(cx_, phi.type, registers);
}

void Phis::pack_incoming(uint32_t block) {
  for (uint32_t i = incoming_starts_[block]; i < incoming_starts_[block + 1]; ++i) {
    Incoming& incoming = incoming_[i];
    const Parts value = cx_.parts(incoming.value);
    incoming.first_register = static_cast<uint32_t>(edge_registers_.size());
    to_registers(cx_, cx_.global.nodes[incoming.phi].type, value, false, edge_registers_);
  }
}

void Phis::finish(const ControlFlow& flow) {
  std::vector<uint32_t> first_register(cx_.global.block_count());
  auto entry = phi_entries_.begin();
  for (const uint32_t block : cx_.order) {
    const ir::Block& target = cx_.function.blocks[flow.first_block(block)];
    size_t next_phi = 0;
    for (Ref ref = cx_.global.block_starts[block]; cx_.global.nodes[ref].opcode == Opcode::phi; ++ref) {
      const Node& phi = cx_.global.nodes[ref];
      if (phi.operand_count == 1) continue;
      for (const uint32_t from : cx_.source.literals(phi)) first_register[from] = incoming_[*entry++].first_register;
      register_types_.clear();
      register_types(cx_, phi.type, false, register_types_);
      for (size_t i = 0; i < register_types_.size(); ++i) {
        registers_.clear();
        for (const BlockId pred : target.preds)
          registers_.push_back(edge_registers_[first_register[flow.origin(pred)] + i]);
        cx_.b.set_phi_args(target.insts[next_phi++], registers_);
      }
    }
  }
}

}  // namespace comber::import
