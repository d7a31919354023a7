#include "sync/errata.h"

#include <algorithm>
#include <array>

#include "isa/opcodes.h"
#include "isa/wait_counts.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;

/// As llc works around them.
struct Errata {
  bool last_vgpr_shift = false;   ///< A 64-bit shift misreads an amount that is in the wave's last VGPR.
  bool early_mode_write = false;  ///< s_setreg changes MODE under the two vector instructions before it.
  bool early_status_read = false;
  bool scratch_base_alias = false;   ///< A read of the flat scratch base may be given a new value of s102 or s103.
  bool single_group_replay = false;  ///< Waits for xcnt assume the other replay mode, which a kernel must choose.

  bool operator==(const Errata&) const = default;
};

constexpr std::array<Errata, isa::chip_count> errata{
    {{}, {.last_vgpr_shift = true}, {}, {}, {}, {}, {}, {false, true, true, true, true}}};

constexpr uint32_t mode_register = 1;
constexpr uint32_t replay_mode_field = mode_register | 25 << 6;
/// STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
constexpr uint64_t status_registers = 1 << 2 | 1 << 4 | 1 << 17 | 1 << 18;
constexpr unsigned first_aliased_sgpr = 102;

class ErrataPass {
 public:
  ErrataPass(mir::Function& function, Errata errata) : function_(function), errata_(errata) {}

  void run() {
    for (mir::Block& block : function_.blocks) {
      output_.clear();
      if (&block == function_.blocks.data()) choose_replay_mode();
      for (const Inst& inst : block.insts) rewrite(inst);
      block.insts.swap(output_);
    }
  }

 private:
  void add(Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    output_.push_back(function_.make({.opcode = opcode, .location = location_}, results, sources));
  }

  void choose_replay_mode() {
    if (!errata_.single_group_replay || function_.info().kind == FunctionKind::callable ||
        function_.target.xnack == isa::Setting::off)
      return;
    add(Opcode::s_setreg_imm32_b32, {}, {Operand::constant(replay_mode_field), Operand::constant(1)});
  }

  [[nodiscard]] uint32_t hardware_register(const Inst& inst) const { return function_.uses(inst)[0].id & 63; }

  [[nodiscard]] bool reads_scratch_base(const Inst& inst) const {
    if (function_.resources.sgprs <= first_aliased_sgpr && function_.info().kind != FunctionKind::callable)
      return false;
    const auto sources = function_.uses(inst);
    return std::any_of(sources.begin(), sources.end(), [](const Operand& source) {
      return source.is_reg() && (source.id & ~1U) == isa::reg::flat_scratch_base;
    });
  }

  void rewrite(const Inst& inst) {
    location_ = inst.location;
    switch (inst.opcode) {
      case Opcode::v_lshlrev_b64:
      case Opcode::v_lshrrev_b64:
      case Opcode::v_ashrrev_i64:
        if (errata_.last_vgpr_shift && is_last_vgpr(function_.uses(inst)[0])) return shift_elsewhere(inst);
        break;
      case Opcode::s_setreg_b32:
      case Opcode::s_setreg_imm32_b32:
        for (int i = 0; i < 2 && errata_.early_mode_write && hardware_register(inst) == mode_register; ++i)
          add(Opcode::v_nop, {}, {});
        break;
      case Opcode::s_getreg_b32:
        if (errata_.early_status_read && (status_registers >> hardware_register(inst) & 1) != 0)
          add(Opcode::s_waitcnt_depctr, {}, {Operand::constant(0)});
        break;
      default: break;
    }
    if (errata_.scratch_base_alias && inst.form != isa::Form::dual_y &&
        (reads_scratch_base(inst) || (inst.form == isa::Form::dual_x && reads_scratch_base((&inst)[1])))) {
      const uint16_t scalar = isa::with_dependency_wait(isa::no_dependency_wait, isa::Dependency::sa_sdst, 0);
      add(Opcode::s_waitcnt_depctr, {},
          {Operand::constant(isa::with_dependency_wait(scalar, isa::Dependency::va_sdst, 0))});
    }
    output_.push_back(inst);
  }

  [[nodiscard]] bool is_last_vgpr(const Operand& operand) const {
    return operand.is_reg() && operand.id >= isa::reg::v0 && operand.id % 8 == 7 &&
           operand.id - isa::reg::v0 + 1 >= function_.resources.vgprs;
  }

  /// Exchanges the amount's pair with one that the shift does not name, and back.
  void shift_elsewhere(const Inst& inst) {
    const std::span operands(function_.operands.data() + inst.first_operand, inst.def_count + inst.use_count);
    const uint32_t last = function_.uses(inst)[0].id - 1;
    uint32_t spare = isa::reg::v0;
    const auto in_spare = [&](const Operand& operand) { return operand.is_reg() && (operand.id & ~1U) == spare; };
    while (std::any_of(operands.begin(), operands.end(), in_spare)) spare += 2;
    for (Operand& operand : operands) {
      if (operand.is_reg() && (operand.id & ~1U) == last) operand.id -= last - spare;
    }
    const auto exchange = [&] {
      for (unsigned half = 0; half < 2; ++half) {
        const Operand low = Operand::reg(spare + half);
        const Operand high = Operand::reg(last + half);
        add(Opcode::v_swap_b32, {low, high}, {high, low});
      }
    };
    exchange();
    output_.push_back(inst);
    exchange();
  }

  mir::Function& function_;
  const Errata errata_;
  std::vector<Inst> output_;
  uint32_t location_ = 0;
};

}  // namespace

void work_around_errata(mir::Function& function) {
  const Errata own = errata[static_cast<unsigned>(function.target.chip())];
  if (own != Errata{}) ErrataPass(function, own).run();
}

}  // namespace comber::sync
