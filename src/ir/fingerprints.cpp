#include "ir/fingerprints.h"

namespace comber::ir {
namespace {

uint32_t mix(uint32_t hash, uint64_t word) {
  return static_cast<uint32_t>(((hash ^ word) * 0x9e3779b97f4a7c15 + hash) >> 32) | 1;
}

}  // namespace

std::vector<uint32_t> fingerprints(const Function& function) {
  std::vector<uint32_t> prints(function.insts.size());
  const auto print_of = [&](Value value) -> uint32_t {
    const Inst& inst = function[value];
    const uint32_t kind = mix(static_cast<uint32_t>(inst.type), static_cast<uint64_t>(inst.op));
    if (inst.op == Op::phi) return 0;
    if (is_memory(inst.op)) return mix(mix(kind, value), function.memory[inst.aux].access.bytes);
    if (is_arrival(inst.op) || inst.op == Op::call || inst.op == Op::call_indirect) return mix(0, value);
    uint32_t hash = mix(kind, inst.aux);
    for (const Value argument : function.args(value)) {
      const Inst& operand = function[argument];
      if (operand.op != Op::constant && prints[argument] == 0) return 0;
      hash = mix(hash, operand.op == Op::constant ? operand.bits() : prints[argument]);
    }
    return hash;
  };
  for (const Block& block : function.blocks) {
    for (const Value value : block.insts) prints[value] = print_of(value);
  }
  return prints;
}

}  // namespace comber::ir
