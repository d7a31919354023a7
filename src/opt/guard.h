#pragma once

#include <optional>

#include "ir/function.h"

namespace comber::opt {

/// An `if` of one block with no `else`, as a masked load or store is written.
struct Guard {
  ir::BlockId head;
  ir::BlockId body;
  ir::BlockId join;
  ir::Value condition;
  unsigned side;  ///< The body is this successor of the head.
};

/// The guard that `head` ends in, before `shape` has split its edges.
inline std::optional<Guard> guard_at(const ir::Function& function, ir::BlockId head) {
  const auto& succs = function.blocks[head].succs;
  for (unsigned side = 0; succs.size() == 2 && side < 2; ++side) {
    const ir::Block& body = function.blocks[succs[side]];
    const ir::BlockId join = succs[1 - side];
    if (body.preds.size() == 1 && body.succs.size() == 1 && body.succs[0] == join && join > head &&
        function.blocks[join].preds.size() == 2)
      return Guard{head, succs[side], join, function.arg(function.terminator(head), 0), side};
  }
  return std::nullopt;
}

}  // namespace comber::opt
