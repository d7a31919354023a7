#include "regalloc/save_waiting.h"

#include <algorithm>
#include <utility>

#include "regalloc/copies.h"
#include "regalloc/inactive_lanes.h"

namespace comber::regalloc {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// The spill slots are the top of the frame.
uint32_t first_spill_byte(const mir::Function& function) {
  return function.resources.frame_bytes - 4 * function.resources.spilled_vgprs;
}

enum class Access : uint8_t { read, write };

/// Calls `visit` with each vector register and spill slot that an instruction reads, or writes.
template <typename Visit>
void for_each_location(const mir::Function& function, const Inst& inst, Access access, Visit visit) {
  for (const Operand& operand : access == Access::read ? function.uses(inst) : function.defs(inst)) {
    if (!operand.is_reg() || !is_register_on(Side::vector, operand.id)) continue;
    for (Location reg = operand.id; reg < operand.id + operand.count; ++reg) visit(reg);
  }
  if (!inst.has(mir::InstFlag::spill) || inst.access_count == 0 || (inst.def_count == 0) != (access == Access::write))
    return;
  visit(first_slot + (static_cast<uint32_t>(function.accesses_of(inst)[0].begin) - first_spill_byte(function)) / 4);
}

class DangerFinder {
 public:
  explicit DangerFinder(const mir::Function& function)
      : function_(function),
        locations_(first_slot + function.resources.spilled_vgprs),
        live_in_(function.blocks.size(), nowhere),
        written_(function.blocks.size(), nowhere) {}

  std::vector<Endangered> run(std::span<const UnmaskedBlock> blocks, const RegisterFile& file) {
    for (const UnmaskedBlock& unmasked : blocks) note_writes(unmasked);
    for (const RegisterRun& run : file.reserved) {
      for (Location reg = run.first; reg < run.end(); ++reg) locations_[reg].overwritten_in.clear();
    }
    for (BlockId block = 0; block < function_.blocks.size(); ++block) note_first_accesses(block);
    std::vector<Endangered> found;
    for (Location location = 0; location < locations_.size(); ++location) {
      if (locations_[location].overwritten_in.empty()) continue;
      mark_live_in(location);
      for (const UnmaskedBlock* unmasked : locations_[location].overwritten_in) {
        for (const BlockId block : unmasked->waiting) {
          if (std::exchange(live_in_[block], nowhere) == location) found.push_back({location, block});
        }
      }
    }
    return found;
  }

 private:
  struct Accesses {
    std::vector<const UnmaskedBlock*> overwritten_in;
    std::vector<BlockId> read_first;
    std::vector<BlockId> written_first;
    BlockId last_seen = mir::no_block;
  };

  void note_writes(const UnmaskedBlock& unmasked) {
    for (const uint32_t index : unmasked.writes) {
      for_each_location(function_, function_.blocks[unmasked.block].insts[index], Access::write, [&](Location to) {
        std::vector<const UnmaskedBlock*>& blocks = locations_[to].overwritten_in;
        if (blocks.empty() || blocks.back() != &unmasked) blocks.push_back(&unmasked);
      });
    }
  }

  void note_first_accesses(BlockId block) {
    for (const Inst& inst : function_.blocks[block].insts) {
      for (const Access access : {Access::read, Access::write}) {
        for_each_location(function_, inst, access, [&](Location location) {
          Accesses& accesses = locations_[location];
          if (accesses.overwritten_in.empty() || std::exchange(accesses.last_seen, block) == block) return;
          (access == Access::read ? accesses.read_first : accesses.written_first).push_back(block);
        });
      }
    }
  }

  void mark_live_in(Location location) {
    for (const BlockId block : locations_[location].written_first) written_[block] = location;
    std::vector<BlockId>& work = locations_[location].read_first;
    for (const BlockId block : work) live_in_[block] = location;
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      for (const BlockId pred : function_.blocks[block].preds) {
        if (written_[pred] != location && std::exchange(live_in_[pred], location) != location) work.push_back(pred);
      }
    }
  }

  const mir::Function& function_;
  std::vector<Accesses> locations_;
  std::vector<Location> live_in_;  ///< Per block, the last location found to be live at its start.
  std::vector<Location> written_;  ///< Per block, the last location that it was found to write before reading.
};

class NoFreeRegisters final : public FreeRegisters {
 public:
  [[nodiscard]] bool is_free(Location /*reg*/) const override { return false; }
};

/// Writes single moves. Where one must pass through a VGPR it borrows v0, which waits in `spare_slot` meanwhile.
class Mover {
 public:
  Mover(mir::Function& function, const RegisterFile& file, SpillMemory& memory, Location spare_slot)
      : writer_(function, file, memory), spare_slot_(spare_slot) {}

  std::span<const Inst> move(Location to, Location from) {
    code_.clear();
    if (append(to, from)) return code_;
    append(spare_slot_, isa::reg::v0);
    append(isa::reg::v0, from);
    append(to, isa::reg::v0);
    append(isa::reg::v0, spare_slot_);
    return code_;
  }

 private:
  bool append(Location to, Location from) {
    const Move move{to, Operand::reg(from)};
    if (!writer_.write({&move, 1}, NoFreeRegisters(), 0, step_)) return false;
    code_.insert(code_.end(), step_.begin(), step_.end());
    return true;
  }

  CopyWriter writer_;
  Location spare_slot_;
  std::vector<Inst> code_;
  std::vector<Inst> step_;
};

}  // namespace

std::vector<Endangered> find_endangered(const mir::Function& function, const RegisterFile& file) {
  const std::vector<UnmaskedBlock> blocks = find_unmasked_blocks(function);
  return blocks.empty() ? std::vector<Endangered>() : DangerFinder(function).run(blocks, file);
}

void save_waiting_values(mir::Function& function, const RegisterFile& file, std::span<const Endangered> endangered,
                         uint32_t vgpr_limit) {
  mir::Resources used;
  count_registers(function, used);
  // A lane waits in one place at a time, so one copy of a location serves all blocks. v0 is the one that moves borrow.
  uint32_t vgprs = std::max<uint32_t>(used.vgprs, 1);
  uint32_t slots = function.resources.spilled_vgprs;
  std::vector<Location> copies;
  for (size_t i = 0; i < endangered.size(); ++i) {
    const bool is_new = i == 0 || endangered[i].location != endangered[i - 1].location;
    copies.push_back(!is_new ? copies.back() : vgprs < vgpr_limit ? isa::reg::v0 + vgprs++ : first_slot + slots++);
  }
  const Location spare_slot = copies.back() >= first_slot ? first_slot + slots++ : nowhere;

  function.resources.frame_bytes = first_spill_byte(function);
  SpillMemory memory(function, Side::vector, slots, {});
  Mover mover(function, file, memory, spare_slot);
  Edits edits;
  for (size_t i = 0; i < endangered.size(); ++i) {
    const auto [location, id] = endangered[i];
    const mir::Block& block = function.blocks[id];
    for (const BlockId pred : block.preds)
      edits.insert(pred, first_branch(function.blocks[pred]), mover.move(copies[i], location), Edits::Turn::last);
    edits.insert(id, phis_of(block).size(), mover.move(location, copies[i]), Edits::Turn::first);
  }
  memory.commit(edits);
  edits.apply(function);
}

}  // namespace comber::regalloc
