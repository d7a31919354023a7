#include "object/elf.h"

#include "isa/features.h"
#include "support/error.h"

namespace comber::object {
namespace {

constexpr uint32_t machine_mask = 0xff;
constexpr unsigned xnack_shift = 8;
constexpr unsigned sramecc_shift = 10;
constexpr uint32_t generic_version = 1U << 24;  // The first set of members, for each generic target.
static_assert(static_cast<unsigned>(isa::Setting::any) == 1 && static_cast<unsigned>(isa::Setting::on) == 3,
              "a Setting has the values of its two ELF flag bits");

}  // namespace

uint32_t elf_flags(const isa::Target& target) {
  return target.processor->elf_machine | static_cast<uint32_t>(target.xnack) << xnack_shift |
         static_cast<uint32_t>(target.sramecc) << sramecc_shift |
         (target.processor->is_generic() ? generic_version : 0);
}

isa::Target target_from_elf_flags(uint32_t flags, unsigned code_object_version) {
  for (const isa::Processor& processor : isa::processors()) {
    if (processor.elf_machine != (flags & machine_mask)) continue;
    isa::Target target = isa::parse_target(processor.name);
    if (code_object_version < 4) return target;
    if (target.has(isa::Feature::xnack)) target.xnack = static_cast<isa::Setting>(flags >> xnack_shift & 3);
    if (target.has(isa::Feature::sramecc)) target.sramecc = static_cast<isa::Setting>(flags >> sramecc_shift & 3);
    return target;
  }
  fail("the code object is for a chip that Comber does not support (EF_AMDGPU_MACH {:#x})", flags & machine_mask);
}

}  // namespace comber::object
