// Loads straight into half of a register, which save the instruction that would pack them and a register.
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;

// Indexed by Family.
constexpr std::array low_loads{flat_load_short_d16, global_load_short_d16, scratch_load_short_d16,
                               buffer_load_short_d16, ds_read_u16_d16};
constexpr std::array high_loads{flat_load_short_d16_hi, global_load_short_d16_hi, scratch_load_short_d16_hi,
                                buffer_load_short_d16_hi, ds_read_u16_d16_hi};

/// The two-byte load that only this half reads, if there is one.
Value load_behind(const Selector& s, Value half) {
  if (!s.is(half, Op::trunc16) || s.facts.use_count(half) != 1) return ir::no_value;
  const Value load = s.arg(half, 0);
  if (!s.is(load, Op::load) || s.facts.use_count(load) != 1 || s.is_scalar(load)) return ir::no_value;
  const MemoryAccess& access = s.in.memory[s.in[load].aux].access;
  // A buffer load that is out of range clears the whole register on some chips.
  return access.bytes == 2 && !access.is_atomic() && access.space != Space::buffer ? load : ir::no_value;
}

}  // namespace

void pair_half_loads(Selector& s) {
  // With ECC, a load always writes the whole register.
  if (s.options.level == 0 ||
      (!s.target.has(Feature::half_loads_keep_other_half) && s.target.sramecc != isa::Setting::off))
    return;
  for (const ir::Block& block : s.in.blocks) {
    for (const Value pack : block.insts) {
      if (!s.is(pack, Op::pack16)) continue;
      const Value low = load_behind(s, s.arg(pack, 0));
      const Value high = load_behind(s, s.arg(pack, 1));
      if (low == ir::no_value || high == ir::no_value || s.in[low].block != s.in[high].block) continue;
      s.partners.resize(s.in.insts.size(), ir::no_value);
      s.partners[low] = s.partners[high] = pack;
    }
  }
}

bool select_half_load(Selector& s, Value value) {
  if (s.partners.empty() || s.partners[value] == ir::no_value) return false;
  const Value pack = s.partners[value];
  const bool is_high = s.arg(s.arg(pack, 1), 0) == value;
  const Value other = s.arg(s.arg(pack, is_high ? 0 : 1), 0);
  if (!is_high && !s.is_defined(other)) return false;
  const MemoryAccess& access = s.in.memory[s.in[value].aux].access;
  Address address = select_address(s, value);
  address.append(s.is_defined(other) ? s.part(other) : Operand::undef());
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = (is_high ? high_loads : low_loads)[static_cast<unsigned>(family_of(s.target, access.space))],
          .modifiers = address.modifiers},
         std::span(&result, 1), address.sources());
  s.attach(access);
  s.define(value, result);
  if (s.is_defined(other)) s.define(pack, result);
  return true;
}

}  // namespace comber::select
