#include "sync/alu_delays.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using isa::Unit;
using mir::Inst;
using mir::Operand;

/// Cycles after which a result is near enough that the stall costs less than the hint.
constexpr uint32_t valu_cycles = 3;
constexpr uint32_t trans_cycles = 7;
constexpr uint32_t farthest_valu = 4;
constexpr uint32_t farthest_trans = 3;
constexpr uint32_t first_trans_code = 4;
constexpr uint32_t longest_skip = 5;
constexpr unsigned skip_shift = 4;
constexpr unsigned second_shift = 7;

class DelayInserter {
 public:
  explicit DelayInserter(mir::Function& function) : function_(function), results_(isa::reg::a0) {}

  void run(mir::Block& block) {
    output_.clear();
    cycle_ += trans_cycles;
    since_open_ = longest_skip + 1;
    for (const Inst& inst : block.insts) {
      if (inst.pseudo == mir::Pseudo::none) step(inst);
      output_.push_back(inst);
    }
    if (output_.size() != block.insts.size()) block.insts.swap(output_);
  }

 private:
  struct Result {
    uint32_t ready = 0;
    uint32_t number = 0;  ///< Among the transcendental instructions, or among the others.
    bool trans = false;
  };

  /// The source that arrives last.
  void find_latest(const Inst& inst, Result& latest) const {
    for (const Operand& source : function_.uses(inst)) {
      for (unsigned i = 0; source.is_reg() && i < source.count; ++i) {
        if (results_[source.id + i].ready > latest.ready) latest = results_[source.id + i];
      }
    }
  }

  void delay(const Inst& inst) {
    Result latest{cycle_};
    find_latest(inst, latest);
    if (inst.form == isa::Form::dual_x) find_latest((&inst)[1], latest);
    const uint32_t back = (latest.trans ? trans_count_ : valu_count_) - latest.number;
    if (latest.ready == cycle_ || back > (latest.trans ? farthest_trans : farthest_valu) ||
        inst.has(mir::InstFlag::verbatim))
      return;
    cycle_ = latest.ready;
    const uint32_t code = latest.trans ? first_trans_code + back : back;
    if (since_open_ <= longest_skip) {
      function_.operands[open_operand_].id |= since_open_ << skip_shift | code << second_shift;
      since_open_ = longest_skip + 1;
      return;
    }
    output_.push_back(
        function_.make({.opcode = Opcode::s_delay_alu, .location = inst.location}, {}, {Operand::constant(code)}));
    open_operand_ = output_.back().first_operand;
    since_open_ = 0;
  }

  void step(const Inst& inst) {
    const Unit unit = isa::row(inst.opcode).unit;
    const bool second_half = inst.form == isa::Form::dual_y;
    if ((unit == Unit::valu || unit == Unit::trans) && !second_half) delay(inst);
    if (!second_half) {
      ++cycle_;
      ++since_open_;
      if (isa::is_vector_alu(unit)) ++(unit == Unit::trans ? trans_count_ : valu_count_);
    }
    // These wait for the vector ALU anyway, or take long.
    if (unit == Unit::lds || unit == Unit::vmem || unit == Unit::flat || unit == Unit::matrix ||
        unit == Unit::control) {
      if (unit != Unit::control || inst.opcode == Opcode::s_waitcnt_depctr || isa::is_counter_wait(inst.opcode))
        cycle_ += valu_cycles;
      if (inst.opcode == Opcode::s_waitcnt_depctr &&
          isa::dependency_wait(static_cast<uint16_t>(function_.uses(inst)[0].id), isa::Dependency::va_vdst) == 0) {
        cycle_ += trans_cycles;
      }
      since_open_ = longest_skip + 1;
    }
    if (unit == Unit::branch) since_open_ = longest_skip + 1;
    if (unit != Unit::valu && unit != Unit::trans) return;
    const bool trans = unit == Unit::trans;
    const Result result{cycle_ - 1 + (trans ? trans_cycles : valu_cycles), (trans ? trans_count_ : valu_count_) - 1,
                        trans};
    for (const Operand& written : function_.defs(inst)) {
      if (written.is_reg() && written.id != isa::reg::null)
        std::fill_n(results_.begin() + written.id, written.count, result);
    }
  }

  mir::Function& function_;
  WorkVector<Result> results_;
  std::vector<Inst> output_;
  uint32_t cycle_ = 0;
  uint32_t valu_count_ = 0;
  uint32_t trans_count_ = 0;
  uint32_t open_operand_ = 0;  ///< The immediate of the last s_delay_alu, while its second half is free.
  uint32_t since_open_ = 0;
};

}  // namespace

void insert_alu_delays(mir::Function& function) {
  if (!function.target.supports(Opcode::s_delay_alu)) return;
  DelayInserter inserter(function);
  for (mir::Block& block : function.blocks) inserter.run(block);
}

}  // namespace comber::sync
