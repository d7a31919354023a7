#include "sync/clauses.h"

#include "isa/image.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using isa::Effect;

constexpr size_t shortest_clause = 3;
constexpr size_t longest_clause = 32;

bool may_join_clause(const mir::Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  return row.unit == isa::Unit::vmem && row.has(Effect::loads) && !row.has(Effect::stores | Effect::to_lds) &&
         !inst.has(mir::InstFlag::verbatim);
}

/// A clause holds one kind of instruction.
bool are_alike(const isa::Target& target, isa::Opcode a, isa::Opcode b) {
  return isa::is_image(a) == isa::is_image(b) && isa::texture_path(target, a) == isa::texture_path(target, b);
}

}  // namespace

void form_clauses(mir::Function& function) {
  if (!function.target.supports(isa::Opcode::s_clause)) return;
  std::vector<mir::Inst> output;
  for (mir::Block& block : function.blocks) {
    const std::vector<mir::Inst>& insts = block.insts;
    auto copied = insts.begin();
    output.clear();
    for (auto first = insts.begin(); first != insts.end();) {
      size_t length = 0;
      while (first + length != insts.end() && length < longest_clause && may_join_clause(first[length]) &&
             are_alike(function.target, first->opcode, first[length].opcode))
        ++length;
      if (length >= shortest_clause) {
        output.insert(output.end(), copied, first);
        output.push_back(function.make({.opcode = isa::Opcode::s_clause, .location = first->location}, {},
                                       {mir::Operand::constant(length - 1)}));
        copied = first;
      }
      first += length == 0 ? 1 : length;
    }
    if (output.empty()) continue;
    output.insert(output.end(), copied, insts.end());
    block.insts.swap(output);
  }
}

}  // namespace comber::sync
