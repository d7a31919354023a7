#pragma once

#include <vector>

#include "import/lower/control.h"
#include "import/lower/registers.h"

namespace comber::import {

/// Makes the phis, and gives them their arguments once every block has been lowered.
class Phis {
 public:
  explicit Phis(Context& cx);

  Parts lower_phi(Ref ref);
  /// Packs the values that leave a block for phis. It comes just before the block's terminator.
  void pack_incoming(uint32_t block);
  void finish(const ControlFlow& flow);

 private:
  /// A phi's value on one edge.
  struct Incoming {
    uint32_t phi;
    Ref value;
    uint32_t first_register = 0;  ///< Into `edge_registers_`.
  };

  Context& cx_;
  std::vector<uint32_t> incoming_starts_;  ///< Into `incoming_`, by the source block that the edge leaves.
  std::vector<Incoming> incoming_;
  std::vector<uint32_t> phi_entries_;  ///< For each phi operand in order, its place in `incoming_`.
  Values edge_registers_;
  Values registers_;  ///< Scratch space, like the next.
  std::vector<ir::Type> register_types_;
};

}  // namespace comber::import
