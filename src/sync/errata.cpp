#include "sync/errata.h"

#include <algorithm>

#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/function.h"
#include "mir/hazards/errata.h"
#include "program/hardware_field.h"
#include "sync/drain.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using mir::Erratum;
using mir::Inst;
using mir::Operand;

constexpr uint32_t replay_mode_field = HardwareField{HardwareField::mode, 25, 1}.encode();
/// STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
constexpr uint64_t status_registers = 1 << 2 | 1 << 4 | 1 << 17 | 1 << 18;
constexpr uint64_t scratch_base_registers = 1 << 20 | 1 << 21;
constexpr unsigned first_aliased_sgpr = 102;
constexpr uint32_t exporting_priority = 2;

class ErrataPass {
 public:
  explicit ErrataPass(mir::Function& function) : function_(function), errata_(mir::errata_of(function.target)) {}

  void run() {
    for (mir::Block& block : function_.blocks) {
      output_.clear();
      if (&block == function_.blocks.data() && function_.info().kind != FunctionKind::callable) start_wave();
      if (output_.empty() && std::ranges::none_of(block.insts, [&](const Inst& inst) { return is_suspect(inst); }))
        continue;
      for (const Inst& inst : block.insts) {
        rewrite(inst);
        const Opcode next = &inst != &block.insts.back() ? (&inst)[1].opcode : Opcode::invalid;
        if (yields_after_exports() && inst.opcode == Opcode::exp && next != Opcode::exp)
          yield(next == Opcode::s_endpgm);
      }
      block.insts.swap(output_);
    }
  }

 private:
  [[nodiscard]] bool has(Erratum erratum) const { return has_any(errata_, erratum); }

  void add(Opcode opcode, std::initializer_list<Operand> results, std::initializer_list<Operand> sources) {
    output_.push_back(function_.make({.opcode = opcode, .location = location_}, results, sources));
  }

  void drain(Drain kinds) {
    output_.push_back(
        function_.make({.pseudo = mir::Pseudo::fence, .location = location_}, {}, {Operand::constant(to_bits(kinds))}));
  }

  void wait_for(std::initializer_list<isa::Dependency> dependencies) {
    uint16_t immediate = isa::no_dependency_wait;
    for (const isa::Dependency dependency : dependencies)
      immediate = isa::with_dependency_wait(immediate, dependency, 0);
    add(Opcode::s_waitcnt_depctr, {}, {Operand::constant(immediate)});
  }

  [[nodiscard]] bool yields_after_exports() const {
    const FunctionInfo& info = function_.info();
    return has(Erratum::export_priority) && function_.program->has_shaders &&
           (info.kind == FunctionKind::callable || info.shader.stage != ShaderStage::compute);
  }

  void yield(bool ends) {
    add(Opcode::s_setprio, {}, {Operand::constant(0)});
    if (!ends) add(Opcode::s_waitcnt_expcnt, {}, {Operand::reg(isa::reg::null), Operand::constant(0)});
    for (int i = 0; i < 2; ++i) add(Opcode::s_nop, {}, {Operand::constant(0)});
    if (!ends) add(Opcode::s_setprio, {}, {Operand::constant(exporting_priority)});
  }

  void start_wave() {
    if (yields_after_exports()) add(Opcode::s_setprio, {}, {Operand::constant(exporting_priority)});
    if (has(Erratum::entry_sequence)) {
      // Hardware fills no SGPR this high. A base that is no legal address would fault, even in a prefetch.
      const Operand base = Operand::reg(64, 2);
      constexpr uint8_t engine_scope = 1 << isa::cache::scope_shift;
      add(Opcode::s_mov_b64, {base}, {Operand::constant(0, 2)});
      add(Opcode::v_nop, {}, {});
      add(Opcode::global_prefetch_b8, {}, {Operand::reg(isa::reg::v0), base});
      output_.back().modifiers.cache = engine_scope;
    }
    if (has(Erratum::single_group_replay))
      add(Opcode::s_setreg_imm32_b32, {}, {Operand::constant(replay_mode_field), Operand::constant(1)});
  }

  [[nodiscard]] uint32_t hardware_register(const Inst& inst) const {
    return HardwareField::decode(function_.uses(inst)[0].id).id;
  }

  [[nodiscard]] bool reads_scratch_base(const Inst& inst) const {
    if (function_.resources.sgprs <= first_aliased_sgpr && function_.info().kind != FunctionKind::callable)
      return false;
    if (inst.opcode == Opcode::s_getreg_b32) return (scratch_base_registers >> hardware_register(inst) & 1) != 0;
    const auto sources = function_.uses(inst);
    return std::any_of(sources.begin(), sources.end(), [](const Operand& source) {
      return source.is_reg() && (source.id & ~1U) == isa::reg::flat_scratch_base;
    });
  }

  /// Atomic stores count too: nothing in the instruction tells them from the others.
  static bool is_system_store(const Inst& inst) {
    const isa::Row& row = isa::row(inst.opcode);
    return (inst.modifiers.cache & isa::cache::scope_mask) == isa::cache::scope_mask && row.has(isa::Effect::stores) &&
           !row.has(isa::Effect::atomic);
  }

  static bool is_long_shift(const Inst& inst) {
    return inst.opcode == Opcode::v_lshlrev_b64 || inst.opcode == Opcode::v_lshrrev_b64 ||
           inst.opcode == Opcode::v_ashrrev_i64;
  }

  /// False only if `rewrite` would keep the instruction as it is. Most blocks need not be copied.
  [[nodiscard]] bool is_suspect(const Inst& inst) const {
    return has(Erratum::scratch_base_alias | Erratum::system_store_overtakes) || is_long_shift(inst) ||
           isa::row(inst.opcode).has(isa::Effect::side_effects | isa::Effect::message);
  }

  void rewrite(const Inst& inst) {
    location_ = inst.location;
    if (inst.pseudo != mir::Pseudo::none) return output_.push_back(inst);
    if (is_long_shift(inst) && has(Erratum::last_vgpr_shift) && is_last_vgpr(function_.uses(inst)[0]))
      return shift_elsewhere(inst);
    guard_before(inst);
    output_.push_back(inst);
    guard_after(inst);
  }

  void guard_before(const Inst& inst) {
    constexpr uint32_t most_tensor_transfers = 10;
    constexpr uint32_t deallocate_vgprs = 3;
    constexpr uint32_t geometry_done = 3;
    constexpr uint32_t forever = 0x8000;
    constexpr uint32_t longest_sleep = 0x7f;
    switch (inst.opcode) {
      case Opcode::s_sendmsg:
        if (has(Erratum::early_deallocation) && function_.uses(inst)[0].id == deallocate_vgprs)
          add(Opcode::s_nop, {}, {Operand::constant(0)});
        // Before gfx11 that number says that a geometry shader is done, and its vertices must be in memory by then.
        if (function_.target.processor->generation < 11 && (function_.uses(inst)[0].id & 15) == geometry_done)
          drain(function_.target.has(isa::Feature::store_counter) ? Drain::loads : Drain::loads | Drain::stores);
        break;
      case Opcode::s_setprio:
        if (uint32_t& priority = function_.uses(inst)[0].id; yields_after_exports() && priority < exporting_priority)
          priority += exporting_priority;
        break;
      case Opcode::s_monitor_sleep:
        if (has(Erratum::endless_sleep) && (function_.uses(inst)[0].id & forever) != 0)
          function_.uses(inst)[0].id = longest_sleep;
        break;
      case Opcode::s_setreg_b32:
      case Opcode::s_setreg_imm32_b32:
        for (int i = 0; i < 2 && has(Erratum::early_mode_write) && hardware_register(inst) == HardwareField::mode; ++i)
          add(Opcode::v_nop, {}, {});
        break;
      case Opcode::s_getreg_b32:
        if (has(Erratum::early_status_read) && (status_registers >> hardware_register(inst) & 1) != 0)
          add(Opcode::s_waitcnt_depctr, {}, {Operand::constant(0)});
        break;
      case Opcode::ds_atomic_async_barrier_arrive_b64:
        if (has(Erratum::barrier_arrive_pipe)) wait_for({isa::Dependency::vm_vsrc});
        break;
      case Opcode::tensor_load_to_lds:
      case Opcode::tensor_store_from_lds:
        if (has(Erratum::tensor_queue)) add(Opcode::s_wait_tensorcnt, {}, {Operand::constant(most_tensor_transfers)});
        break;
      default: break;
    }
    if (has(Erratum::system_store_overtakes) && is_system_store(inst)) drain(Drain::loads | Drain::stores);
    if (has(Erratum::scratch_base_alias) && inst.form != isa::Form::dual_y &&
        (reads_scratch_base(inst) || (inst.form == isa::Form::dual_x && reads_scratch_base((&inst)[1])))) {
      wait_for({isa::Dependency::sa_sdst, isa::Dependency::va_sdst});
    }
  }

  void guard_after(const Inst& inst) {
    constexpr uint32_t fatal_trap = 2;
    switch (inst.opcode) {
      case Opcode::s_trap:
        if (has(Erratum::trap_is_nop) && function_.uses(inst)[0].id == fatal_trap) abort_queue();
        break;
      case Opcode::ds_atomic_async_barrier_arrive_b64:
        if (has(Erratum::barrier_arrive_pipe)) wait_for({isa::Dependency::vm_vsrc});
        break;
      case Opcode::ds_gws_init:
      case Opcode::ds_gws_barrier:
      case Opcode::ds_gws_sema_br:
      case Opcode::ds_gws_sema_p:
      case Opcode::ds_gws_sema_v:
      case Opcode::ds_gws_sema_release_all:
        if (has(Erratum::gws_replay)) add(Opcode::s_waitcnt, {}, {Operand::constant(0)});
        break;
      case Opcode::v_perm_pk16_b4_u4:
      case Opcode::v_perm_pk16_b6_u4:
      case Opcode::v_perm_pk16_b8_u4:
        if (has(Erratum::perm_pk16)) add(Opcode::v_nop, {}, {});
        break;
      default: break;
    }
  }

  /// Does what the trap handler would: interrupts the host with the queue's doorbell and the code for an aborted wave,
  /// and halts for good. Nothing runs afterwards, so any register will do.
  void abort_queue() {
    constexpr uint32_t get_doorbell = 128;
    constexpr uint32_t interrupt = 1;
    constexpr uint32_t doorbell_mask = 0x3ff;
    constexpr uint32_t wave_abort = 0x400;
    constexpr uint32_t fatal_halt = 5;
    constexpr uint32_t back_one_instruction = 0xfffe;
    const Operand doorbell = Operand::reg(isa::reg::s0);
    add(Opcode::s_sendmsg_rtn_b32, {doorbell}, {Operand::constant(get_doorbell)});
    add(Opcode::s_and_b32, {doorbell}, {doorbell, Operand::constant(doorbell_mask)});
    add(Opcode::s_or_b32, {Operand::reg(isa::reg::m0)}, {doorbell, Operand::constant(wave_abort)});
    add(Opcode::s_sendmsg, {}, {Operand::constant(interrupt)});
    add(Opcode::s_sethalt, {}, {Operand::constant(fatal_halt)});
    add(Opcode::s_branch, {}, {Operand::constant(back_one_instruction)});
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
  const Erratum errata_;
  std::vector<Inst> output_;
  uint32_t location_ = 0;
};

}  // namespace

void work_around_errata(mir::Function& function) { ErrataPass(function).run(); }

}  // namespace comber::sync
