// Bringing dwords into a bank and into a run, and sharing the copies that this takes.
#include <algorithm>
#include <bit>

#include "select/selector.h"

namespace comber::select {
namespace {

/// How many IR instructions a VGPR copy stays shared for: making it again is cheaper than holding a register.
constexpr uint32_t vgpr_copy_reach = 160;
/// The dwords of invariant copies that one loop's preheader takes.
constexpr unsigned hoisted_sgprs = 16;
constexpr unsigned hoisted_vgprs = 4;
/// A loop of few blocks, with no other inside it or around it, needs few SGPRs for anything else.
constexpr unsigned hoisted_sgprs_of_simple_loop = 64;
constexpr unsigned blocks_of_simple_loop = 24;

bool is_simple_loop(const ir::Function& function, ir::BlockId header) {
  const auto blocks = std::span(function.blocks).subspan(header, function.blocks[header].loop_latch - header + 1);
  return blocks.size() <= blocks_of_simple_loop &&
         std::ranges::all_of(blocks, [](const ir::Block& block) { return block.loop_depth == 1; });
}

uint64_t key_of(const Operand& operand) { return uint64_t{operand.id} << 8 | static_cast<unsigned>(operand.kind); }

}  // namespace

bool Selector::is_aligned_run(std::span<const Operand> parts, Bank bank) const {
  const Operand& first = parts[0];
  if (!first.is_value() || out.banks[first.id] != bank) return false;
  for (unsigned i = 1; i < parts.size(); ++i) {
    if (!parts[i].is_value() || parts[i].id != first.id + i || origins_[parts[i].id].position == 0) return false;
  }
  unsigned alignment = parts.size() > 1 && target.has(Feature::aligned_vgpr_tuples) ? 2 : 1;
  if (bank == Bank::sgpr) alignment = std::min<unsigned>(4, std::bit_ceil(parts.size()));
  return origins_[first.id].position % alignment == 0;
}

Operand Selector::run(std::span<const Operand> parts, Bank bank) {
  if (is_aligned_run(parts, bank)) return Operand::value(parts[0].id, parts.size());
  const bool all_in_bank = std::all_of(parts.begin(), parts.end(), [&](const Operand& operand) {
    return (operand.kind == Operand::Kind::undef && parts.size() == 1) ||
           (operand.is_value() && out.banks[operand.id] == bank);
  });
  const bool has_register =
      std::any_of(parts.begin(), parts.end(), [](const Operand& operand) { return operand.is_reg(); });
  if (parts.size() > 2 || all_in_bank || has_register || in_whole_wave_) return gather(parts, bank);
  // Extensions that share their zero can take turns in the register below it, and need no move each.
  const bool extends = bank == Bank::vgpr && parts.size() == 2 && is_vector(parts[0]) && is_number(parts[1], 0);
  return extends ? shared_copy(std::array{parts[0], copy_to(parts[1], bank)}, bank) : shared_copy(parts, bank);
}

Operand Selector::copy_to(Operand operand, Bank bank) {
  if (operand.is_value() && out.banks[operand.id] == bank) return operand;
  std::array<Operand, 32> parts;
  for (unsigned i = 0; i < operand.count; ++i) {
    if (operand.is_constant()) {
      parts[i] = number(static_cast<uint32_t>(operand.constant_bits() >> (32 * i)));
    } else {
      parts[i] = operand.kind == Operand::Kind::undef ? Operand::undef() : dword_of(operand, i);
    }
  }
  Operand copy = run(std::span(parts.data(), operand.count), bank);
  copy.mods = operand.mods;
  copy.select = operand.select;
  return copy;
}

/// The copy is the value's home until the block ends.
void Selector::copy_from_agprs(Value value) {
  if (!is_defined(value)) return;
  const auto in_agpr = [&](const Operand& dword) { return dword.is_value() && out.banks[dword.id] == Bank::agpr; };
  const auto first = parts_.begin() + homes_[value].first_part;
  const auto end = first + ir::dwords(in[value].type);
  if (std::none_of(first, end, in_agpr)) return;
  const std::vector<Operand> parts(first, end);
  const Operand copy = fresh(Bank::vgpr, parts.size());
  emit({.pseudo = mir::Pseudo::gather}, std::span(&copy, 1), parts);
  for (unsigned i = 0; i < copy.count; ++i) {
    if (!in_agpr(parts[i])) continue;
    origins_[copy.id + i].kind = Origin::Kind::from_agpr;
    origins_[copy.id + i].source = parts[i];
  }
  agpr_homes_.emplace_back(value, std::exchange(homes_[value], {}));
  define(value, copy);
}

Operand Selector::agpr_behind(const Operand& dword) const {
  return dword.is_value() && origins_[dword.id].kind == Origin::Kind::from_agpr ? origins_[dword.id].source : dword;
}

Operand Selector::gather(std::span<const Operand> parts, Bank bank) {
  std::array<Operand, 32> sources;
  for (unsigned i = 0; i < parts.size(); ++i) {
    sources[i] = parts[i];
    if (bank != Bank::sgpr || !is_vector(parts[i])) continue;
    sources[i] = fresh(Bank::sgpr);
    emit({.opcode = Opcode::v_readfirstlane_b32}, {sources[i]}, {copy_to(parts[i], Bank::vgpr)});
    if (parts.size() == 1) return sources[i];
  }
  const Operand result = fresh(bank, parts.size());
  emit({.pseudo = mir::Pseudo::gather}, std::span(&result, 1), std::span(sources.data(), parts.size()));
  return result;
}

bool Selector::can_share(const Copy& copy, Bank bank, bool constant) const {
  if (!copy.result.is_value() || out.banks[copy.result.id] != bank || !facts.dominates(copy.block, block_))
    return false;
  const ir::BlockId header = in.blocks[block_].loop_header;
  if (header != ir::no_block && copy.block + 1 == header) return true;
  return (bank == Bank::sgpr && constant) || time_ - copy.time < vgpr_copy_reach;
}

/// The preheader of the current loop if the copy is invariant and there is room, otherwise the current block.
ir::BlockId Selector::block_for_copy(std::span<const Operand> parts, Bank bank) {
  const ir::BlockId header = in.blocks[block_].loop_header;
  if (header == ir::no_block || options.level == 0) return block_;
  for (const Operand& operand : parts) {
    if (is_vector(operand) || (operand.is_value() && origins_[operand.id].block >= header)) return block_;
  }
  const ir::BlockId preheader = std::ranges::min(in.blocks[header].preds);
  uint8_t& used = hoisted_[2 * preheader + (bank == Bank::sgpr ? 0 : 1)];
  const unsigned room = bank != Bank::sgpr           ? hoisted_vgprs
                        : is_simple_loop(in, header) ? hoisted_sgprs_of_simple_loop
                                                     : hoisted_sgprs;
  if (used + parts.size() > room) return block_;
  used += parts.size();
  return preheader;
}

Selector::Copy& Selector::copy_slot(uint64_t low, uint64_t high, Bank bank) {
  const uint64_t hash = ((low * 31 + high) * 3 + static_cast<unsigned>(bank)) * 0x9e3779b97f4a7c15ULL;
  return copies_[(hash >> 40) & (copies_.size() - 1)];
}

Operand Selector::offset_address(Operand base, uint32_t offset) {
  if (base.is_constant() || offset == 0) return copy_to(offset == 0 ? base : number(base.id + offset), Bank::vgpr);
  // No operand has this kind, so the key is no copy's.
  const uint64_t addend = uint64_t{offset} << 8 | 0xff;
  if (const Copy& sum = copy_slot(key_of(base), addend, Bank::vgpr);
      sum.low == key_of(base) && sum.high == addend && can_share(sum, Bank::vgpr, false))
    return sum.result;
  const Operand result = valu(Opcode::v_add_u32, {number(offset), base});
  copy_slot(key_of(base), addend, Bank::vgpr) = {key_of(base), addend, result, block_, time_};
  return result;
}

Operand Selector::shared_copy(std::span<const Operand> parts, Bank bank) {
  const uint64_t low = key_of(parts[0]);
  const uint64_t high = parts.size() == 2 ? key_of(parts[1]) : 0;
  Copy& copy = copy_slot(low, high, bank);
  const bool constant = !parts.front().is_value() && !parts.back().is_value();
  // Which lane is the first depends on the block.
  const bool reads_lane = bank == Bank::sgpr && (is_vector(parts.front()) || is_vector(parts.back()));
  if (copy.low == low && copy.high == high && can_share(copy, bank, constant) &&
      (!reads_lane || copy.block == block_)) {
    copy.time = time_;
    return copy.result;
  }
  const ir::BlockId place = block_for_copy(parts, bank);
  return (copy = {low, high, gather_in(place, parts, bank), place, time_}).result;
}

Operand Selector::gather_in(ir::BlockId place, std::span<const Operand> parts, Bank bank) {
  const Operand result = gather(parts, bank);
  if (place != block_) {
    auto& preheader = out.blocks[place].insts;
    preheader.insert(preheader.end() - 1, last());
    out.blocks[block_].insts.pop_back();
    for (unsigned i = 0; i < result.count; ++i) origins_[result.id + i].block = place;
  }
  return result;
}

/// The preheader of the current loop, if the optimiser has left a vector pair outside the loop; else the current block.
ir::BlockId Selector::block_for_pair(Value value) const {
  const ir::BlockId header = in.blocks[block_].loop_header;
  if (header == ir::no_block || options.level == 0 || in[value].block >= header || is_scalar(value) ||
      in[value].type != Type::b64 || in_whole_wave_ || has_agpr_values)
    return block_;
  return std::ranges::min(in.blocks[header].preds);
}

}  // namespace comber::select
