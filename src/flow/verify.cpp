#include "flow/verify.h"

#include "flow/layout.h"
#include "ir/properties.h"
#include "support/error.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::no_block;
using ir::Op;
using ir::Value;

void check_edge(const ir::Function& function, BlockId from, BlockId to) {
  const ir::Block& source = function.blocks[from];
  const ir::Block& target = function.blocks[to];
  if (to <= from) {
    if (target.loop_latch != from) fail("block {} leads back to block {}, but is not its latch", from, to);
    return;
  }
  if (source.succs.size() > 1 && target.preds.size() > 1) fail("the edge from block {} to {} is critical", from, to);
  for (BlockId loop = source.loop_header; loop != no_block && !in_loop(function, loop, to);
       loop = function.blocks[loop].outer_loop) {
    const ir::Block& header = function.blocks[loop];
    if (header.divergent_loop ? from != header.loop_latch : function[function.terminator(from)].divergent()) {
      fail("lanes may part as they leave the loop of block {} from block {}", loop, from);
    }
  }
}

void check_use(const ir::Function& function, Value user, Value used, BlockId use_block) {
  const ir::Inst& inst = function[user];
  if (function[used].block == no_block) return;
  const bool follows = (inst.type != ir::Type::none || inst.op == Op::branch) && inst.op != Op::inline_asm &&
                       ir::uniformity(function, user) != ir::Uniformity::always_uniform;
  if (follows && function[used].divergent() && !inst.divergent()) {
    fail("a uniform {} in block {} has a divergent argument", ir::name(inst.op), inst.block);
  }
  for (BlockId loop = function.blocks[function[used].block].loop_header;
       loop != no_block && !in_loop(function, loop, inst.block); loop = function.blocks[loop].outer_loop) {
    if (function.blocks[loop].divergent_loop && !(in_loop(function, loop, use_block) && inst.divergent())) {
      fail("a {} leaves the divergent loop of block {} for a {} in block {}", ir::name(function[used].op), loop,
           ir::name(inst.op), inst.block);
    }
  }
}

}  // namespace

void verify_shape(const ir::Function& function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const ir::Block& block = function.blocks[id];
    if (block.succs.empty() != (id + 1 == function.blocks.size())) fail("only the last block may end the function");
    for (const BlockId succ : block.succs) check_edge(function, id, succ);
    for (const Value user : block.insts) {
      for (uint32_t i = 0; i < function[user].arg_count; ++i) {
        check_use(function, user, function.arg(user, i), function[user].op == Op::phi ? block.preds[i] : id);
      }
    }
  }
}

}  // namespace comber::flow
