#include "mir/convention.h"

#include "mir/stack.h"
#include "support/error.h"

namespace comber::mir::abi {
namespace {

constexpr isa::Reg after_inputs = 16;
constexpr isa::Reg after_pointers = frame_pointer + 1;

}  // namespace

Operand home_of(const isa::Target& target, Input input) {
  switch (input) {
    case Input::dispatch_ptr: return Operand::reg(4, 2);
    case Input::queue_ptr: return Operand::reg(6, 2);
    case Input::implicitarg_ptr: return Operand::reg(8, 2);
    case Input::dispatch_id: return Operand::reg(10, 2);
    case Input::lds_kernel_id: return Operand::reg(15);
    case Input::workgroup_id_x:
    case Input::workgroup_id_y:
    case Input::workgroup_id_z:
      if (target.has(isa::Feature::workgroup_ids_in_ttmp)) return {};
      return Operand::reg(12 + static_cast<unsigned>(input) - static_cast<unsigned>(Input::workgroup_id_x));
    // LLVM gives a callee no such pointer, so only our own callers fill this in.
    case Input::kernarg_ptr: return Operand::reg(after_pointers + 2, 2);
    default: COMBER_UNREACHABLE("not passed in SGPRs");
  }
}

isa::Reg scalar_argument(const isa::Target& target, Convention convention, unsigned index) {
  constexpr unsigned descriptor = 4;
  if (convention == Convention::graphics) return descriptor + index;
  if (stack_is_buffer(target)) return after_inputs + index;
  return index < descriptor ? index : after_inputs + index - descriptor;
}

bool is_callee_saved(const isa::Target& target, Convention convention, isa::Reg reg) {
  if (convention == Convention::local) return false;
  if (reg >= isa::reg::a0) return target.has(isa::Feature::unified_agprs) && reg >= isa::reg::a0 + 32;
  if (reg >= isa::reg::v0) {
    const unsigned number = reg - isa::reg::v0;
    return number >= 40 && number < 256 && number % 16 >= 8;
  }
  if (reg >= target.processor->sgprs) return false;
  // From LLVM 21 on a caller counts on only every other eight of these; earlier ones count on all.
  return convention == Convention::standard ? reg >= after_pointers : (reg >= 4 && reg < return_address) || reg >= 64;
}

isa::Reg saved_pointers(const Function& function) {
  const FunctionInfo& info = function.info();
  if (info.convention != Convention::standard) return after_pointers;
  constexpr isa::Reg last_pair = return_address - 2;
  return scalar_argument(function.target, info.convention, info.scalar_dwords) <= last_pair ? last_pair : isa::reg::vcc;
}

}  // namespace comber::mir::abi
