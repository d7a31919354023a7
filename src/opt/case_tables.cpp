#include "opt/case_tables.h"

#include <array>
#include <bit>

namespace comber::opt {

/// Whether `value` is `key == k ? constant : other`, for a k that could index eight bytes.
bool CaseTables::is_case(Value value) const {
  if (!is(value, Op::select) || type(value) != Type::b32 || !is_constant(arg(value, 1))) return false;
  const Value test = arg(value, 0);
  return is_imm(test, Op::icmp) && aux(test) == static_cast<uint32_t>(ir::IntPredicate::eq) && immediate(test) < 8 &&
         type(arg(test, 0)) == Type::b32;
}

void CaseTables::note(Value select) {
  const Value rest = arg(select, 2);
  if (is_case(select) && is_case(rest) && key_of(select) == key_of(rest)) is_link_[rest] = true;
}

Value CaseTables::rewrite(ir::Builder& b, Value chain) const {
  if (is_link_[chain] || !is_case(chain) || !divergent(key_of(chain))) return no_value;
  const Value key = key_of(chain);
  std::array<uint64_t, 8> results{};
  uint64_t all_bits = 0;
  unsigned seen = 0;
  Value rest = chain;
  for (; is_case(rest) && key_of(rest) == key && (rest == chain || uses_.is_sole(rest)); rest = arg(rest, 2)) {
    const uint64_t index = immediate(arg(rest, 0));
    if ((seen >> index & 1) != 0) break;
    seen |= 1U << index;
    all_bits |= results[index] = bits(arg(rest, 1));
  }
  const unsigned shift = std::countr_zero(all_bits | 1U << 24) / 8 * 8;
  if (seen < 15 || !std::has_single_bit(seen + 1) || all_bits >> shift > 0xff) return no_value;
  uint64_t table = 0;
  for (unsigned index = 0; index < results.size(); ++index) table |= results[index] >> shift << index * 8;
  // The other bytes of the selector pick a zero: the table's first entry, or else the constant one.
  const uint32_t others = results[0] == 0 ? 0 : 0x0c0c0c0c & ~(0xffU << shift);
  const Value moved = b.shl_imm(key, shift);
  const Value selector = b.bit_or(moved, b.b32(others));
  const Value entry = b.op(Op::perm, Type::b32, {b.b32(table >> 32), b.b32(static_cast<uint32_t>(table)), selector});
  return b.select(b.icmp_imm(ir::IntPredicate::ult, key, std::countr_one(seen)), entry, rest);
}

}  // namespace comber::opt
