#include "regalloc/allocate.h"

#include <algorithm>

#include "mir/budget.h"
#include "mir/stack.h"
#include "program/scratch_limit.h"
#include "regalloc/assign.h"
#include "regalloc/banks.h"
#include "regalloc/checker.h"
#include "regalloc/follow_plan.h"
#include "regalloc/frame.h"
#include "regalloc/prepare.h"
#include "regalloc/save_waiting.h"
#include "regalloc/spill.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using isa::Bank;
using mir::Budget;

/// What is common to the two sides: a function, its live ranges, and the attempts to fit them into a file.
class Allocator {
 protected:
  Allocator(mir::Function& function, const mir::PassContext& context, Side side)
      : function_(function), context_(context), budget_(mir::budget_of(function, context.options)) {
    file_.side = side;
    reserve_assembly_state(function, file_);
  }
  ~Allocator() = default;

  /// Where slots go, or nothing if the file had to change for them.
  virtual std::optional<SpillMemory::Lanes> house_slots(uint32_t slots) = 0;
  /// Gives the file all that `budget_` allows.
  virtual void use_whole_budget() = 0;

  /// Keeps the prepared function for `finish` to check against.
  void begin() {
    if (context_.options.verify) {
      unallocated_ = function_;
      // A spare operand, so that the checker can tell new instructions from old ones by `first_operand`.
      function_.operands.emplace_back();
    }
    analyse();
  }

  void finish() const {
    if (unallocated_) check_allocation(*unallocated_, function_, context_, file_.side);
    require_scratch_within_limit(function_.resources.frame_bytes, context_.options);
  }

  void analyse() {
    live_.emplace(function_, context_, file_.side);
    bundles_.reset();
  }

  Bundles& bundles() { return bundles_ ? *bundles_ : bundles_.emplace(function_, *live_, file_.side); }

  /// The most registers of a bank that are taken at once, reserved ones included.
  uint32_t need(Bank bank) {
    return bundles().peak_pressure(*live_, file_, bank) + file_.limit(bank) - file_.capacity(bank);
  }

  [[nodiscard]] bool has_values(Bank bank) const {
    return std::find(function_.banks.begin(), function_.banks.end(), bank) != function_.banks.end();
  }

  /// The registers of a bank that named ones and callees take anyway.
  [[nodiscard]] uint32_t named(Bank bank) const {
    Location end = first_register(bank);
    const auto cover = [&](const RegisterRun& run) {
      if (run.count != 0 && bank_at(run.first) == bank && run.first - isa::reg::vcc >= 2)
        end = std::max(end, run.end());
    };
    for (const FixedRange& fixed : live_->fixed()) cover(fixed.run);
    for (const RegisterRun& run : file_.reserved) cover(run);
    return std::min(end - first_register(bank), file_.limit(bank));
  }

  /// `spread` trades registers for freedom in scheduling.
  bool colour(bool spread) {
    Bundles& bundles = this->bundles();
    Plan plan = plan_homes(function_, *live_, file_, spread, bundles);

    const std::optional<SpillMemory::Lanes> lanes = house_slots(plan.slots);
    if (!lanes) return false;
    SpillMemory memory(function_, file_.side, plan.slots, *lanes);
    return (plan.homeless == 0 && follow_plan(function_, *live_, file_, bundles, plan, memory)) ||
           assign_registers(function_, *live_, file_, bundles, plan, memory);
  }

  /// Once vector registers are allocated: how many VGPRs the budget allows beside the AGPRs in use.
  [[nodiscard]] uint32_t vgprs_beside_agprs() const {
    mir::Resources used;
    count_registers(function_, used);
    if (!function_.target.has(isa::Feature::unified_agprs) || used.agprs == 0) return budget_.vgprs;
    return std::min(budget_.vgprs, (budget_.vectors - std::min<uint32_t>(used.agprs, budget_.vectors)) / 4 * 4);
  }

  /// Spills ever more, from the same start, until the rest can be coloured.
  void spill_and_colour() {
    split_wide_phis(function_, file_.side);
    sink_reg_sequences(function_, file_.side);
    const mir::Function original = function_;
    constexpr uint32_t most_slack = 32;
    SpillGoal goal{};

    while (true) {
      const uint32_t shortage = spill(goal);
      if (shortage == 0 && colour(false)) return;
      const bool uses_frame_pointer = function_.uses_frame_pointer;
      const bool uses_stack_buffer = function_.uses_stack_buffer;
      function_ = original;
      function_.uses_frame_pointer = uses_frame_pointer;
      function_.uses_stack_buffer = uses_stack_buffer;
      if (shortage == 0 && goal.slack < most_slack) {
        goal.slack = std::max(2 * goal.slack, 1U);
      } else if (goal.pin_invariants) {
        goal.pin_invariants = false;
      } else if (ease_stress(goal.bank)) {
        goal = {};
      } else {
        refuse(goal.bank, shortage);
      }
    }
  }

  mir::Function& function_;
  const mir::PassContext& context_;
  Budget budget_;
  RegisterFile file_;
  std::optional<LiveRanges> live_;

 private:
  /// By values rather than webs, as the spiller counts.
  [[nodiscard]] bool may_exceed(Bank bank, uint32_t slack) const {
    const std::vector<int32_t> pressure = live_->pressure(function_, file_, bank);
    return *std::max_element(pressure.begin(), pressure.end()) + slack > file_.capacity(bank);
  }

  /// Leaves in `goal` the bank that was short.
  uint32_t spill(SpillGoal& goal) {
    analyse();
    for (const Bank bank : {Bank::agpr, Bank::vgpr, Bank::sgpr}) {
      if (!on_side(file_.side, bank)) continue;
      goal.bank = bank;
      if (!has_values(bank) || !may_exceed(bank, goal.slack)) continue;
      if (const uint32_t shortage = spill_values(function_, *live_, file_, goal)) return shortage;
      remove_dead_copies(function_, file_.side);
      analyse();
    }
    return 0;
  }

  /// A stress option shrinks the file only as far as the code allows.
  bool ease_stress(Bank bank) {
    uint16_t& stress = bank == Bank::sgpr ? options_.stress_sgprs : options_.stress_vgprs;
    if (stress == 0) return false;
    stress = stress < 256 ? static_cast<uint16_t>(stress + std::max(stress / 2, 8)) : 0;
    budget_ = mir::budget_of(function_, options_);
    use_whole_budget();
    return true;
  }

  /// The most dwords of a bank that one statement of inline assembly takes.
  [[nodiscard]] uint32_t widest_statement(Bank bank) const {
    uint32_t widest = 0;
    for (const mir::Block& block : function_.blocks) {
      for (const mir::Inst& inst : block.insts) {
        if (inst.pseudo != mir::Pseudo::assembly) continue;
        uint32_t dwords = 0;
        for (const mir::Operand& operand :
             std::span(function_.operands)
                 .subspan(inst.first_operand, inst.def_count + overlap_of(function_, inst).first_tied))
          dwords += operand.is_value() && function_.banks[operand.id] == bank ? operand.count : 0;
        widest = std::max(widest, dwords);
      }
    }
    return widest;
  }

  [[noreturn]] void refuse(Bank bank, uint32_t shortage) const {
    // The spiller's count includes copies that it would not need with more room.
    if (const uint32_t widest = widest_statement(bank); widest > file_.capacity(bank)) shortage = widest;
    const char* name = bank == Bank::sgpr ? "SGPRs" : bank == Bank::vgpr ? "VGPRs" : "AGPRs";
    fail("an instruction needs {} {} at once, but the function may use only {}",
         std::max(shortage, file_.capacity(bank) + 1), name, file_.capacity(bank));
  }

  PassOptions options_ = context_.options;
  std::optional<Bundles> bundles_;
  std::optional<mir::Function> unallocated_;
};

class VectorAllocator final : Allocator {
 public:
  VectorAllocator(mir::Function& function, const mir::PassContext& context)
      : Allocator(function, context, Side::vector), unified_(function.target.has(isa::Feature::unified_agprs)) {}

  void run() {
    isolate_constraints(function_, Side::vector);
    begin();
    check_named_registers();
    measure();
    if (vgprs_ > near_256 && function_.target.has(isa::Feature::vgpr_msb) && keep_scales_low(function_)) {
      begin();
      measure();
    }
    if (!colour_at_best_occupancy()) colour_in_whole_budget();
    if (const std::vector<Endangered> endangered = find_endangered(function_, file_); !endangered.empty()) {
      const uint32_t limit = vgprs_beside_agprs();
      save_waiting_values(function_, file_, endangered, limit - std::min(limit, lane_registers(cautious_margin)));
    }
    finish();
  }

 private:
  std::optional<SpillMemory::Lanes> house_slots(uint32_t /*slots*/) override { return SpillMemory::Lanes{}; }

  /// One more than the highest register of a bank that inline assembly or a call's operands name.
  [[nodiscard]] uint32_t highest_named(Bank bank) const {
    Location end = first_register(bank);
    for (const FixedRange& fixed : live_->fixed()) {
      if (fixed.run.count == 1 && bank_at(fixed.run.first) == bank) end = std::max(end, fixed.run.end());
    }
    return end - first_register(bank);
  }

  void check_named_registers() const {
    uint32_t vgprs = highest_named(Bank::vgpr);
    if (vgprs <= budget_.vgprs && function_.statements.empty()) return;
    uint32_t limit = mir::budget_of(function_, {}).vgprs;
    // "amdgpu-num-vgpr" binds only the compiler: libraries use it to keep the higher registers for their assembly.
    if (!function_.statements.empty()) {
      limit = function_.target.vector_registers_for_waves(budget_.min_waves);
      if (const uint32_t agprs = highest_named(Bank::agpr); agprs != 0)
        vgprs = unified_ ? align_up(vgprs, 4) + agprs : std::max(vgprs, agprs);
    }
    if (vgprs > limit)
      fail("inline assembly or arguments need {} VGPRs, but the function may use only {}", vgprs, limit);
  }

  void measure() {
    file_.limit(Bank::vgpr) = budget_.vgprs;
    file_.limit(Bank::agpr) = budget_.agprs;
    vgprs_ = std::max(need(Bank::vgpr), named(Bank::vgpr));
    agprs_ = has_values(Bank::agpr) ? need(Bank::agpr) : 0;
    // A callee's AGPRs count only if there are values to keep away from them.
    if (agprs_ != 0) agprs_ = std::max(agprs_, named(Bank::agpr));
    if (!function_.statements.empty()) agprs_ = std::max(agprs_, std::min(highest_named(Bank::agpr), budget_.agprs));
  }

  [[nodiscard]] uint32_t total(uint32_t vgprs) const {
    return unified_ && agprs_ != 0 ? align_up(vgprs, 4) + agprs_ : std::max(vgprs, agprs_);
  }

  /// Linearisation keeps a mask for each side of a divergent branch that is yet to run. The margins cover a few.
  [[nodiscard]] uint32_t masks_beyond_margin() const {
    constexpr int32_t covered = 10;
    WorkVector<int32_t> ending(function_.blocks.size());
    int32_t open = 0;
    int32_t most = covered;
    for (mir::BlockId id = 0; id < function_.blocks.size(); ++id) {
      const mir::Block& block = function_.blocks[id];
      open -= ending[id];
      if (block.insts.empty() || block.insts.back().pseudo != mir::Pseudo::branch_lanes) continue;
      const mir::BlockId later = std::max(block.succs[0], block.succs[1]);
      if (later <= id) continue;
      ++ending[later];
      most = std::max(most, ++open);
    }
    return most - covered;
  }

  /// VGPRs to leave for the lanes of spilled SGPRs. `margin` is the SGPRs that linearisation may add.
  uint32_t lane_registers(uint32_t margin) {
    if (!sgpr_need_) {
      sgpr_need_ = 0;
      if (has_calls(function_) ||
          std::count(function_.banks.begin(), function_.banks.end(), Bank::sgpr) + function_.blocks.size() >
              budget_.sgprs / 2) {
        const LiveRanges scalars(function_, context_, Side::scalar);
        const std::vector<int32_t> pressure =
            scalars.pressure(function_, {.side = Side::scalar, .limits = {budget_.sgprs}}, Bank::sgpr);
        uint32_t depth = 0;
        for (const Loop& loop : scalars.layout().loops()) depth = std::max(depth, loop.depth);
        sgpr_need_ = *std::max_element(pressure.begin(), pressure.end()) +
                     (2 * depth + masks_beyond_margin()) * function_.target.mask_dwords();
      }
    }
    const uint32_t excess = std::max(*sgpr_need_ + margin, budget_.sgprs) - budget_.sgprs;
    // An SGPR in scratch costs ten times what a VGPR does, so a large file gives up more of itself.
    const uint32_t most = std::max(budget_.vgprs / 8, std::max(budget_.vgprs, 128U) - 128);
    return std::min(divide_up(excess + excess / 4, function_.target.wave_size), most);
  }

  void share_out(uint32_t registers, uint32_t lanes) {
    uint32_t vgprs = std::min(registers, budget_.vgprs);
    uint32_t agprs = agprs_ == 0 ? 0 : std::min(registers, budget_.agprs);
    if (unified_ && agprs_ != 0) {
      vgprs = std::min((registers - agprs_) / 4 * 4, budget_.vgprs);
      agprs = std::min(registers - align_up(vgprs, 4), budget_.agprs);
    }
    file_.limit(Bank::vgpr) = vgprs - lanes;
    file_.limit(Bank::agpr) = agprs;
  }

  bool colour_at_best_occupancy() {
    if (vgprs_ > budget_.vgprs || agprs_ > budget_.agprs) return false;
    const bool may_spread = function_.info().kind != FunctionKind::callable && !has_calls(function_);
    uint32_t tried = 0;
    for (uint32_t waves = mir::waves_with(function_, budget_, total(vgprs_)); waves >= budget_.min_waves; --waves) {
      const uint32_t registers = mir::vectors_for_waves(function_, budget_, waves);
      if (registers == tried || total(vgprs_) > registers) continue;
      tried = registers;
      share_out(registers, 0);
      const uint32_t spare = file_.limit(Bank::vgpr) - vgprs_;
      const uint32_t margin = waves == budget_.min_waves ? cautious_margin : 4;
      const uint32_t lanes = spare >= plenty && may_spread ? 2 : lane_registers(margin);
      if (lanes > spare) continue;
      share_out(registers, lanes);
      if (colour(may_spread && spare >= lanes + 4)) return true;
    }
    return false;
  }

  void use_whole_budget() override {
    const uint32_t lanes = lane_registers(cautious_margin);
    uint32_t vgprs = budget_.vgprs;
    if (unified_ && agprs_ != 0 && align_up(vgprs, 4) + std::min(agprs_, budget_.agprs) > budget_.vectors) {
      const uint32_t unwanted = budget_.vectors - std::min(align_up(vgprs_ + lanes, 4), budget_.vectors / 2);
      vgprs = std::min((budget_.vectors - std::min(agprs_, unwanted)) / 4 * 4, vgprs);
    }
    file_.limit(Bank::vgpr) = vgprs - lanes;
    file_.limit(Bank::agpr) = std::min(budget_.agprs, budget_.vectors - std::min(align_up(vgprs, 4), budget_.vectors));
    if (!unified_) file_.limit(Bank::agpr) = budget_.agprs;
  }

  void colour_in_whole_budget() {
    use_whole_budget();
    if (unified_ && file_.limit(Bank::agpr) != 0) move_to_agprs(function_, *live_, bundles(), file_);
    spill_and_colour();
  }

  /// With more live values than this, some may end up above v255.
  static constexpr uint32_t near_256 = 224;
  /// With this many VGPRs to spare for the lanes of spilled SGPRs, there is no need to count the live SGPRs.
  static constexpr uint32_t plenty = 6;
  /// The margin of SGPRs where too low an estimate would spill them to scratch, and not merely cost a wave.
  static constexpr uint32_t cautious_margin = 20;

  bool unified_;
  uint32_t vgprs_ = 0;
  uint32_t agprs_ = 0;
  std::optional<uint32_t> sgpr_need_;
};

class ScalarAllocator final : Allocator {
 public:
  ScalarAllocator(mir::Function& function, const mir::PassContext& context)
      : Allocator(function, context, Side::scalar) {}

  void run() {
    open_frame(function_);
    isolate_constraints(function_, Side::scalar);
    use_whole_budget();
    begin();
    if (!colour_at_best_occupancy()) {
      use_whole_budget();
      spill_and_colour();
    }
    finish();
    if (lanes_.vgprs.count != 0) keep_lanes_across_calls(function_, context_, lanes_.vgprs);
  }

 private:
  void use_whole_budget() override {
    file_.limit(Bank::sgpr) = budget_.sgprs;
    if (function_.uses_stack_pointer) file_.reserve({mir::abi::stack_pointer, 1});
    if (function_.uses_frame_pointer) file_.reserve({mir::abi::frame_pointer, 1});
    if (!function_.uses_stack_buffer) return;
    file_.reserve({mir::abi::stack_buffer, 4});
    file_.reserve({function_.stack_buffer, 4});
  }

  bool colour_at_best_occupancy() {
    const uint32_t sgprs = need(Bank::sgpr);
    if (sgprs > budget_.sgprs) return false;
    const uint32_t waves = mir::waves_with(function_, budget_, 1, std::max(sgprs, named(Bank::sgpr)));
    file_.limit(Bank::sgpr) = std::max(mir::sgprs_for_waves(function_, budget_, waves), sgprs);
    return colour(function_.info().kind != FunctionKind::callable && sgprs + 16 <= file_.limit(Bank::sgpr));
  }

  std::optional<SpillMemory::Lanes> house_slots(uint32_t slots) override {
    lanes_.vgprs = {};
    if (slots == 0) return lanes_;
    mir::Resources used;
    count_registers(function_, used);
    const uint32_t limit = vgprs_beside_agprs();
    const uint32_t wanted = divide_up(slots, function_.target.wave_size);
    // v0 is the one that spills to scratch borrow.
    uint32_t first = std::max<uint32_t>(used.vgprs, 1);
    const uint32_t above_callees = callee_vgprs(function_, context_);
    if (above_callees + wanted <= limit) first = std::max(first, above_callees);
    lanes_.vgprs = {isa::reg::v0 + first, std::min(wanted, std::max(limit, first) - first)};
    if (lanes_.vgprs.count == wanted || lanes_.temporaries != nowhere) return lanes_;

    lanes_.temporaries =
        align_up(std::max<uint32_t>({used.sgprs, first_free_after_frame, function_.stack_buffer + 4U}), 2);
    if (lanes_.temporaries + scratch_spill_temporaries > function_.target.processor->sgprs) {
      fail("no register is left for spilling SGPRs: the function may use only {} VGPRs", limit);
    }
    file_.reserve({lanes_.temporaries, scratch_spill_temporaries});
    function_.uses_frame_pointer = true;
    function_.uses_stack_buffer = mir::stack_is_buffer(function_.target);
    use_whole_budget();
    return std::nullopt;
  }

  SpillMemory::Lanes lanes_;
};

}  // namespace

void allocate_vgprs(mir::Function& function, const mir::PassContext& context) {
  VectorAllocator(function, context).run();
}

void allocate_sgprs(mir::Function& function, const mir::PassContext& context) {
  ScalarAllocator(function, context).run();
}

}  // namespace comber::regalloc
