// llvm.amdgcn.s.buffer.load. Graphics drivers ask for one dword at a time, so neighbours become one instruction.
#include <algorithm>
#include <bit>

#include "ir/known_bits.h"
#include "select/intrinsics.h"
#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;

/// How far a load looks for later ones, in instructions of the IR. What it takes along holds SGPRs meanwhile.
constexpr size_t reach = 48;
constexpr unsigned widest = 16;
constexpr std::array scalar_loads{s_buffer_load_dword, s_buffer_load_dwordx2, s_buffer_load_dwordx4,
                                  s_buffer_load_dwordx8, s_buffer_load_dwordx16};
constexpr std::array vector_loads{buffer_load_dword, buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4};

/// The cache bits that a scalar load can hold. Only a vector load obeys the others.
unsigned scalar_cache_bits(const isa::Target& target) {
  constexpr unsigned lower_hints = 3;
  return target.has(Feature::policy_scopes) ? lower_hints | isa::cache::scope_mask : isa::cache::glc | isa::cache::dlc;
}

struct Request {
  Value value;
  Value base;  ///< `no_value` if the offset is all constant.
  uint32_t offset;
  unsigned dwords;
  uint32_t addend = 0;  ///< The part of the constant that must join the base first.
};

/// The hardware adds without wrapping, so a constant leaves a sum only if that cannot wrap.
Request request_of(const Selector& s, Value value, uint32_t largest_offset) {
  const Value offset = s.arg(value, 1);
  const unsigned dwords = ir::dwords(s.in[value].type);
  const auto fits = [&](Value part) {
    return s.is(part, Op::constant) && s.in[part].aux % 4 == 0 && s.in[part].aux <= largest_offset - 4 * dwords;
  };
  if (fits(offset)) return {value, ir::no_value, s.in[offset].aux, dwords};
  const bool is_sum = s.is(offset, Op::add) || (s.is(offset, Op::bit_or) && s.in[offset].has(ir::Flag::nuw));
  if (is_sum && fits(s.arg(offset, 1)) && (s.in[offset].has(ir::Flag::nuw) || s.fits_unsigned(s.arg(offset, 0), 31)))
    return {value, s.arg(offset, 0), s.in[s.arg(offset, 1)].aux, dwords};
  if (!is_sum || !s.is(s.arg(offset, 1), Op::constant)) return {value, offset, 0, dwords};
  // Below the alignment of the base, nothing carries.
  const Value base = s.arg(offset, 0);
  const uint32_t constant = s.in[s.arg(offset, 1)].aux;
  const uint32_t low = constant & low_mask(std::min(ir::trailing_zeros(s.in.known[base]), 8U)) & ~3U;
  return {value, base, low, dwords, constant - low};
}

/// The same dwords are asked for by this load and the next few of its block that differ only in a constant.
std::vector<Request> find_neighbours(const Selector& s, const Request& own, uint32_t largest_offset) {
  std::vector<Request> found{own};
  const std::vector<Value>& insts = s.in.blocks[s.block()].insts;
  for (size_t at = s.position + 1; at < insts.size() && at <= s.position + reach; ++at) {
    const Value other = insts[at];
    if (!s.is(other, Op::intrinsic) || intrinsic_of(s, other) != ir::Intrinsic::s_buffer_load || s.is_defined(other) ||
        s.arg(other, 0) != s.arg(own.value, 0) || s.arg(other, 2) != s.arg(own.value, 2))
      continue;
    if (const Request request = request_of(s, other, largest_offset);
        request.base == own.base && request.addend == own.addend)
      found.push_back(request);
  }
  std::ranges::stable_sort(found, {}, &Request::offset);
  return found;
}

/// The run of requests that holds `own`, spans at most `most` dwords and uses at least half of them.
std::span<const Request> choose_run(std::span<const Request> sorted, Value own, unsigned most) {
  for (size_t first = 0;;) {
    size_t end = first + 1;
    unsigned used = sorted[first].dwords;
    uint32_t top = sorted[first].offset + 4 * used;
    for (size_t next = end; next < sorted.size(); ++next) {
      const uint32_t new_top = std::max(top, sorted[next].offset + 4 * sorted[next].dwords);
      used += (new_top - std::max(top, sorted[next].offset)) / 4;
      top = new_top;
      const unsigned span = (top - sorted[first].offset) / 4;
      if (span > most) break;
      if (2 * used > std::bit_ceil(span) || span <= 4) end = next + 1;
    }
    const std::span<const Request> run = sorted.subspan(first, end - first);
    if (std::ranges::count(run, own, &Request::value) != 0) return run;
    first = end;
  }
}

}  // namespace

void select_scalar_buffer_load(Selector& s, Value value, Opcode opcode) {
  if (s.is_defined(value)) return;
  const uint8_t policy = known_cache_bits(s.target, s.immediate(s.arg(value, 2)), AccessFlag::load);
  const bool is_narrow = opcode != s_buffer_load_dword;
  const bool per_lane = s.in[s.arg(value, 1)].divergent() || is_narrow || (policy & ~scalar_cache_bits(s.target)) != 0;
  const auto largest_offset =
      static_cast<uint32_t>(isa::offset_range(s.target, per_lane ? isa::Format::mubuf : isa::Format::smem).most);
  const unsigned most = per_lane ? vector_loads.size() : widest;
  const Request own = request_of(s, value, largest_offset);
  const std::vector<Request> all = is_narrow ? std::vector{own} : find_neighbours(s, own, largest_offset);
  const std::span<const Request> run = choose_run(all, value, most);
  unsigned total = 0;
  for (const Request& request : run) total = std::max(total, (request.offset - run[0].offset) / 4 + request.dwords);

  const Operand descriptor = s.sgpr(s.arg(value, 0));
  Operand base = own.base == ir::no_value ? Operand{} : per_lane ? s.vgpr(own.base) : s.sgpr(own.base);
  if (own.addend != 0) base = add(s, base, number(own.addend));
  const Operand zero = s.target.has(Feature::null_register) ? Operand::reg(isa::reg::null) : number(0);
  std::array<Operand, 64> parts;
  for (unsigned done = 0; done < total;) {
    // Each dword beyond a buffer's end reads as zero, so a scalar load may be wider than what is wanted.
    const unsigned wanted = std::min(most, total - done);
    const bool is_triple = wanted == 3 && s.supports(s_buffer_load_dwordx3);
    const unsigned count = per_lane || is_triple ? wanted : std::bit_ceil(wanted);
    isa::Modifiers modifiers{.immediate = static_cast<int32_t>(run[0].offset + 4 * done), .cache = policy};
    const Operand result = s.fresh(per_lane ? Bank::vgpr : Bank::sgpr, count);
    if (per_lane) {
      if (!base.is_none()) modifiers.flags = isa::Flag::offen;
      s.emit({.opcode = is_narrow ? opcode : vector_loads[count - 1], .modifiers = modifiers}, {result},
             {base, descriptor, zero});
    } else {
      s.emit(
          {.opcode = is_triple ? s_buffer_load_dwordx3 : scalar_loads[std::countr_zero(count)], .modifiers = modifiers},
          {result}, {descriptor, base});
    }
    s.attach({.space = Space::constant,
              .flags = AccessFlag::load | AccessFlag::invariant,
              .bytes = static_cast<uint16_t>(4 * count)});
    for (unsigned i = 0; i < wanted; ++i) parts[done++] = dword_of(result, i);
  }
  for (const Request& request : run)
    s.define_parts(request.value, std::span(parts).subspan((request.offset - run[0].offset) / 4, request.dwords));
}

}  // namespace comber::select
