#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/features.h"
#include "isa/table.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"

// What one run of the allocator may hand out, and the rules that operands obey.
namespace comber::regalloc {

/// The bank of values that stand for spill slots. They exist only while the allocator runs.
inline constexpr auto slot_bank = static_cast<isa::Bank>(3);

/// A register, or a spill slot counted from `first_slot`.
using Location = uint32_t;
inline constexpr Location first_slot = isa::reg::end;
inline constexpr Location nowhere = ~Location{0};

constexpr Location first_register(isa::Bank bank) {
  return bank == isa::Bank::sgpr ? isa::reg::s0 : bank == isa::Bank::vgpr ? isa::reg::v0 : isa::reg::a0;
}
constexpr isa::Bank bank_at(Location location) {
  return location >= first_slot ? slot_bank : isa::bank_of(static_cast<isa::Reg>(location));
}

/// Which registers a run of the allocator deals with: a bit for each bank, from the SGPRs up to the slots.
enum class Side : uint8_t { vector = 0b1110, scalar = 0b1001 };

constexpr bool on_side(Side side, isa::Bank bank) {
  return (static_cast<unsigned>(side) >> static_cast<unsigned>(bank) & 1) != 0;
}
inline bool is_value_on(Side side, const mir::Function& function, const mir::Operand& operand) {
  return operand.is_value() && on_side(side, function.banks[operand.id]);
}
/// Whether a named register is one that values compete for.
constexpr bool is_register_on(Side side, Location reg) {
  return side == Side::scalar ? reg < isa::reg::ttmp0 : reg >= isa::reg::v0;
}

struct RegisterRun {
  Location first = 0;
  uint32_t count = 0;

  [[nodiscard]] Location end() const { return first + count; }
};

/// The registers that a run hands out. vcc is an extra: it is used where it helps, and never counted on.
struct RegisterFile {
  Side side = Side::vector;
  std::array<uint32_t, 3> limits{};   ///< By bank; zero on the other side.
  std::vector<RegisterRun> reserved;  ///< Disjoint runs that no value may use.

  [[nodiscard]] uint32_t& limit(isa::Bank bank) { return limits[static_cast<unsigned>(bank)]; }
  [[nodiscard]] uint32_t limit(isa::Bank bank) const { return limits[static_cast<unsigned>(bank)]; }
  void reserve(RegisterRun run);
  /// How many registers of a run inside one bank could hold values.
  [[nodiscard]] uint32_t usable(RegisterRun run) const;
  [[nodiscard]] uint32_t capacity(isa::Bank bank) const { return usable({first_register(bank), limit(bank)}); }
};

/// The multiple at which a tuple starts.
inline unsigned alignment_of(const isa::Target& target, isa::Bank bank, unsigned count) {
  if (count < 2 || bank == slot_bank) return 1;
  if (bank == isa::Bank::sgpr) return count == 2 ? 2 : 4;
  return target.has(isa::Feature::aligned_vgpr_tuples) ? 2 : 1;
}

inline constexpr unsigned no_source = ~0U;

/// How an instruction's results may share registers with sources that it reads for the last time.
struct Overlap {
  /// The source that the first result may replace exactly, even under `early_clobber`; it must if `tied`.
  unsigned accumulator = no_source;
  bool early_clobber = false;
  bool tied = false;
  bool exchanges = false;  ///< The second result must replace the first source.
  unsigned ties = 0;  ///< Of inline assembly: this many first results must replace the sources from `first_tied` on.
  unsigned first_tied = no_source;

  /// Whether a source keeps its registers until the results are written.
  [[nodiscard]] bool holds(size_t source) const { return early_clobber && source != accumulator && !is_tied(source); }
  [[nodiscard]] bool is_tied(size_t source) const {
    return (tied && source == accumulator) || (exchanges && source == 0) || source >= first_tied;
  }
  /// The source at whose first register a result must start.
  [[nodiscard]] unsigned source_under(size_t result) const {
    if (result < ties) return first_tied + result;
    return tied && result == 0 ? accumulator : exchanges && result == 1 ? 0 : no_source;
  }
};

inline bool may_be_tied(const mir::Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  if (inst.pseudo != mir::Pseudo::none) return inst.pseudo == mir::Pseudo::assembly;
  return row.has(isa::Effect::tied_result) || mir::has_old_value(inst, row) || inst.has(mir::InstFlag::tied);
}

inline bool clobbers_early(const mir::Function& function, const mir::Inst& inst) {
  if (inst.has(mir::InstFlag::early_clobber)) return true;
  // The errata that add to the table's effect all concern wide results.
  return isa::row(inst.opcode).has(isa::Effect::early_clobber) ||
         (inst.def_count != 0 && function.operands[inst.first_operand].count > 1 &&
          mir::wide_result_clobbers_early(function.target, inst.opcode));
}

inline Overlap overlap_of(const mir::Function& function, const mir::Inst& inst) {
  Overlap overlap{.early_clobber = clobbers_early(function, inst)};
  if (inst.pseudo == mir::Pseudo::assembly) {
    overlap.ties = inst.modifiers.selector;
    overlap.first_tied = inst.use_count - overlap.ties;
  }
  if (inst.pseudo != mir::Pseudo::none || inst.def_count == 0) return overlap;
  constexpr unsigned matrix_c = 2;
  const isa::Row& row = isa::row(inst.opcode);
  const mir::Operand& result = function.operands[inst.first_operand];
  overlap.tied = may_be_tied(inst) && !result.is_none();
  overlap.exchanges = row.has(isa::Effect::exchanges);
  if (overlap.tied || row.unit == isa::Unit::matrix) overlap.accumulator = overlap.tied ? inst.use_count - 1 : matrix_c;
  return overlap;
}

/// One dword of a source of a reg_sequence or a phi.
mir::Operand dword_of(const mir::Operand& operand, unsigned index);

/// How many registers of each bank, from the first, a call may change.
std::array<uint32_t, 3> clobbered_by(const mir::Function& function, const mir::Inst& call,
                                     const mir::PassContext& context);

/// Reserves the registers that inline assembly reads without being given them: statements pass values in those.
void reserve_assembly_state(const mir::Function& function, RegisterFile& file);

/// Sets the register counts of `resources` from the registers that instructions name.
void count_registers(const mir::Function& function, mir::Resources& resources);

}  // namespace comber::regalloc
