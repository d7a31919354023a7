#pragma once

#include <vector>

#include "regalloc/residents.h"

namespace comber::regalloc {

/// Reloads what the coming instructions of a block read, so that several loads are in flight and have time to arrive.
class EarlyReloads {
 public:
  EarlyReloads(const mir::Function& function, const Layout& layout, const NextUses& uses, const SpillPlaces& places,
               Residents& residents)
      : function_(function), layout_(layout), uses_(uses), places_(places), residents_(residents) {}

  void begin_block();
  /// Before each instruction.
  void fetch_ahead();

 private:
  void rewind();
  uint32_t list_absent_sources(const mir::Inst& inst);
  [[nodiscard]] bool is_in_memory(const mir::Operand& operand) const;

  const mir::Function& function_;
  const Layout& layout_;
  const NextUses& uses_;
  const SpillPlaces& places_;
  Residents& residents_;
  uint32_t ahead_ = 0;             ///< The first instruction whose sources have not been seen.
  std::vector<uint32_t> fetched_;  ///< Per dword fetched ahead, the instruction that reads it.
  std::vector<mir::Operand> absent_;
};

}  // namespace comber::regalloc
