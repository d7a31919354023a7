#include "select/copier.h"

#include <algorithm>
#include <array>
#include <bit>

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
/// No operand has this kind, so the key is no copy's.
uint64_t key_of_addend(uint32_t offset) { return uint64_t{offset} << 8 | 0xff; }

}  // namespace

Copier::Copier(const ir::Function& source, const ir::PassContext& context, mir::Function& result)
    : Emitter(source, context, result),
      copies_(std::clamp<size_t>(std::bit_ceil(source.insts.size()), 64, 2048)),
      hoisted_(2 * source.blocks.size()) {}

bool Copier::is_aligned_run(std::span<const Operand> parts, Bank bank) const {
  const Operand& first = parts[0];
  if (!first.is_value() || out.banks[first.id] != bank) return false;
  for (unsigned i = 1; i < parts.size(); ++i) {
    if (!parts[i].is_value() || parts[i].id != first.id + i || origin(parts[i]).position == 0) return false;
  }
  unsigned alignment = parts.size() > 1 && target.has(Feature::aligned_vgpr_tuples) ? 2 : 1;
  if (bank == Bank::sgpr) alignment = std::min<unsigned>(4, std::bit_ceil(parts.size()));
  return origin(first).position % alignment == 0;
}

Operand Copier::run(std::span<const Operand> parts, Bank bank) {
  if (is_aligned_run(parts, bank)) return Operand::value(parts[0].id, parts.size());
  const bool all_in_bank = std::all_of(parts.begin(), parts.end(), [&](const Operand& operand) {
    return (operand.kind == Operand::Kind::undef && parts.size() == 1) ||
           (operand.is_value() && out.banks[operand.id] == bank);
  });
  const bool has_register =
      std::any_of(parts.begin(), parts.end(), [](const Operand& operand) { return operand.is_reg(); });
  // A sampler is such a run.
  if (parts.size() == 4 && bank == Bank::sgpr && !in_whole_wave() && std::ranges::all_of(parts, &Operand::is_constant))
    return shared_copy(parts, bank);
  if (parts.size() > 2 || all_in_bank || has_register || in_whole_wave()) return reg_sequence(parts, bank);
  // Zero-extensions share one VGPR of zeros. Each low half can then be allocated just below it, and needs no move.
  const bool extends = bank == Bank::vgpr && parts.size() == 2 && is_vector(parts[0]) && is_number(parts[1], 0);
  return extends ? shared_copy(std::array{parts[0], copy_to(parts[1], bank)}, bank) : shared_copy(parts, bank);
}

Operand Copier::copy_to(Operand operand, Bank bank) {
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

Operand Copier::reg_sequence(std::span<const Operand> parts, Bank bank) {
  std::array<Operand, 32> sources;
  for (unsigned i = 0; i < parts.size(); ++i) {
    sources[i] = parts[i];
    if (bank != Bank::sgpr || !is_vector(parts[i])) continue;
    sources[i] = fresh(Bank::sgpr);
    emit({.opcode = Opcode::v_readfirstlane_b32}, {sources[i]}, {copy_to(parts[i], Bank::vgpr)});
    if (parts.size() == 1) return sources[i];
  }
  const Operand result = fresh(bank, parts.size());
  emit({.pseudo = mir::Pseudo::reg_sequence}, std::span(&result, 1), std::span(sources.data(), parts.size()));
  return result;
}

bool Copier::can_share(const Copy& copy, Bank bank, bool constant) const {
  if (!copy.result.is_value() || out.banks[copy.result.id] != bank || !facts.dominates(copy.block, block()))
    return false;
  const ir::BlockId header = in.blocks[block()].loop_header;
  if (header != ir::no_block && copy.block + 1 == header) return true;
  return (bank == Bank::sgpr && constant) || time() - copy.time < vgpr_copy_reach;
}

/// The preheader of the current loop if the copy is invariant and there is room, otherwise the current block.
ir::BlockId Copier::block_for_copy(std::span<const Operand> parts, Bank bank) {
  const ir::BlockId header = in.blocks[block()].loop_header;
  if (header == ir::no_block || options.level == 0) return block();
  for (const Operand& operand : parts) {
    if (is_vector(operand) || (operand.is_value() && origin(operand).block >= header)) return block();
  }
  const ir::BlockId preheader = std::ranges::min(in.blocks[header].preds);
  uint8_t& used = hoisted_[2 * preheader + (bank == Bank::sgpr ? 0 : 1)];
  const unsigned room = bank != Bank::sgpr           ? hoisted_vgprs
                        : is_simple_loop(in, header) ? hoisted_sgprs_of_simple_loop
                                                     : hoisted_sgprs;
  if (used + parts.size() > room) return block();
  used += parts.size();
  return preheader;
}

Copier::Copy& Copier::copy_slot(uint64_t low, uint64_t high, Bank bank) {
  const uint64_t hash = ((low * 31 + high) * 3 + static_cast<unsigned>(bank)) * 0x9e3779b97f4a7c15ULL;
  return copies_[(hash >> 40) & (copies_.size() - 1)];
}

Operand Copier::find_sum(Operand base, uint32_t offset) {
  const Copy& sum = copy_slot(key_of(base), key_of_addend(offset), Bank::vgpr);
  const bool is_same = sum.low == key_of(base) && sum.high == key_of_addend(offset);
  return is_same && can_share(sum, Bank::vgpr, false) ? sum.result : Operand{};
}

void Copier::note_sum(Operand base, uint32_t offset, Operand sum) {
  const uint64_t addend = key_of_addend(offset);
  copy_slot(key_of(base), addend, Bank::vgpr) = {key_of(base), addend, sum, block(), time()};
}

Operand Copier::shared_copy(std::span<const Operand> parts, Bank bank) {
  uint64_t low = key_of(parts[0]);
  uint64_t high = parts.size() == 2 ? key_of(parts[1]) : 0;
  if (parts.size() == 4) {
    low = uint64_t{parts[1].id} << 32 | parts[0].id;
    high = uint64_t{parts[3].id} << 32 | parts[2].id;
  }
  Copy& copy = copy_slot(low, high, bank);
  const bool constant = !parts.front().is_value() && !parts.back().is_value();
  // v_readfirstlane depends on the active lanes, so its result is shared only inside a block.
  const bool reads_lane = bank == Bank::sgpr && (is_vector(parts.front()) || is_vector(parts.back()));
  if (copy.low == low && copy.high == high && copy.result.count == parts.size() && can_share(copy, bank, constant) &&
      (!reads_lane || copy.block == block())) {
    copy.time = time();
    return copy.result;
  }
  const ir::BlockId place = block_for_copy(parts, bank);
  return (copy = {low, high, reg_sequence_in(place, parts, bank), place, time()}).result;
}

Operand Copier::reg_sequence_in(ir::BlockId place, std::span<const Operand> parts, Bank bank) {
  const Operand result = reg_sequence(parts, bank);
  if (place != block()) {
    auto& preheader = out.blocks[place].insts;
    preheader.insert(preheader.end() - 1, last());
    out.blocks[block()].insts.pop_back();
    for (unsigned i = 0; i < result.count; ++i) origin(dword_of(result, i)).block = place;
  }
  return result;
}

}  // namespace comber::select
