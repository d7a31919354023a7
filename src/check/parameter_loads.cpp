// A parameter load writes its VGPR without waiting for earlier instructions that use it. From the section "LDS
// Parameter Loads" of the RDNA3 manual, and Mesa's README-ISA.
#include <algorithm>

#include "check/analyses.h"
#include "isa/graphics.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Unit;

/// An instruction that may be using its VGPRs still.
struct User {
  uint32_t step;
  uint8_t later_valus = 0;  ///< The fewest on any path.
  bool unordered = false;   ///< It, or one of those, is transcendental.
};
using Users = std::vector<User>;

class ParameterLoads {
 public:
  ParameterLoads(const Listing& listing, std::vector<Note>& notes) : listing_(listing), notes_(notes) {}

  void sweep(const Block& block, Users& users, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      const Unit unit = step.row().unit;
      const bool is_valu = isa::is_vector_alu(unit);
      const bool is_access = unit == Unit::vmem || unit == Unit::flat || unit == Unit::lds;
      const isa::Modifiers& modifiers = step.instruction.modifiers;
      const bool is_load = unit == Unit::param;
      const bool ends_valus = is_access || unit == Unit::exports || waits_for(step, isa::Dependency::va_vdst) ||
                              (is_load && modifiers.selector == 0);
      const bool ends_accesses = is_valu || unit == Unit::exports || waits_for(step, isa::Dependency::vm_vsrc) ||
                                 (step.instruction.opcode == isa::Opcode::s_waitcnt && step.immediate() == 0) ||
                                 (is_load && listing_.target.processor->generation >= 12 && modifiers.abid == 0);
      std::erase_if(users, [&](User& user) {
        if (!is_valu_user(user)) return ends_accesses;
        user.unordered = user.unordered || unit == Unit::trans;
        if (is_valu && step.instruction.form != isa::Form::dual_y) ++user.later_valus;
        return ends_valus || user.later_valus >= isa::no_valu_wait;
      });
      if (is_load && report) inspect(index, users);
      if (!is_valu && !is_access) continue;
      std::erase_if(users, [&](const User& user) { return user.step == index; });
      users.push_back({index, 0, unit == Unit::trans});
    }
  }

  static bool join(Users& into, const Users& from) {
    bool changed = false;
    for (const User& user : from) {
      const auto same = std::ranges::find(into, user.step, &User::step);
      if (same == into.end()) {
        into.push_back(user);
        changed = true;
      } else if (user.later_valus < same->later_valus || (user.unordered && !same->unordered)) {
        *same = {user.step, std::min(user.later_valus, same->later_valus), user.unordered || same->unordered};
        changed = true;
      }
    }
    return changed;
  }

 private:
  [[nodiscard]] bool is_valu_user(const User& user) const {
    return isa::is_vector_alu(listing_.steps[user.step].row().unit);
  }

  void inspect(uint32_t index, const Users& users) {
    const Step& load = listing_.steps[index];
    const auto overlaps = [&](const Registers& registers) { return registers.overlaps(load.written()[0]); };
    for (const User& user : users) {
      const bool is_valu = is_valu_user(user);
      if (std::ranges::none_of(listing_.steps[user.step].registers, overlaps) ||
          (is_valu && !user.unordered && user.later_valus >= load.instruction.modifiers.selector))
        continue;
      notes_.push_back({Problem::missing_wait_states, user.step, index,
                        is_valu ? "it overwrites a VGPR that the vector ALU may still be using (LdsDirectVALUHazard)"
                                : "it overwrites a VGPR that an access may not have read yet (LdsDirectVMEMHazard)",
                        is_valu ? "s_waitcnt_depctr depctr_va_vdst(0)" : "s_waitcnt_depctr depctr_vm_vsrc(0)"});
      return;
    }
  }

  const Listing& listing_;
  std::vector<Note>& notes_;
};

}  // namespace

void check_parameter_loads(const Listing& listing, std::vector<Note>& notes) {
  if (std::ranges::none_of(listing.steps, [](const Step& step) { return step.row().unit == Unit::param; })) return;
  ParameterLoads analysis(listing, notes);
  follow_paths<Users>(listing, analysis);
}

}  // namespace comber::check
