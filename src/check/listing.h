#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "isa/table.h"
#include "isa/wait_counts.h"

namespace comber::check {

/// A run of physical registers. `halves` has bit 0 for the low 16 bits of each, and bit 1 for the high ones.
struct Registers {
  isa::Reg first = 0;
  uint8_t count = 0;
  uint8_t halves = 3;

  [[nodiscard]] bool overlaps(const Registers& other) const {
    return first < other.first + other.count && other.first < first + count && count != 0 && other.count != 0 &&
           (halves & other.halves) != 0;
  }
  [[nodiscard]] bool is_vector() const { return count != 0 && first >= isa::reg::v0; }
  [[nodiscard]] bool is_scalar() const { return count != 0 && first < isa::reg::v0; }
  bool operator==(const Registers&) const = default;
};

struct Step {
  isa::Instruction instruction;  ///< Opcode::invalid for bytes that are none.
  uint64_t address = 0;
  /// Beside the instruction's operands; empty for what is no register.
  std::array<Registers, isa::Instruction::max_operands> registers{};

  [[nodiscard]] const isa::Row& row() const { return isa::row(instruction.opcode); }
  [[nodiscard]] std::span<const Registers> written() const { return {registers.data(), instruction.def_count}; }
  [[nodiscard]] std::span<const Registers> read() const {
    return {registers.data() + instruction.def_count, instruction.use_count};
  }
  [[nodiscard]] std::span<const Registers> operands() const {
    return {registers.data(), size_t{instruction.def_count} + instruction.use_count};
  }
  /// The raw field of an instruction whose last source is one.
  [[nodiscard]] uint32_t immediate() const { return instruction.use(instruction.use_count - 1).value & 0xffff; }
};

inline constexpr uint32_t nowhere = ~0U;

struct Block {
  uint32_t first = 0;
  uint32_t end = 0;
  std::array<uint32_t, 2> successors{nowhere, nowhere};
};

/// One function's instructions and their control flow. Block 0 is the entry.
struct Listing {
  isa::Target target;
  bool is_kernel = false;
  std::vector<Step> steps;
  std::vector<Block> blocks;
};

/// Decodes `code`, which starts at `address`, into `listing`. A jump that leaves it ends its path.
void decode_function(std::span<const uint32_t> code, uint64_t address, Listing& listing);

/// Whether the step hands control to another function, which leaves nothing in flight when it comes back.
bool is_call(const Step& step);
bool writes_exec(const Step& step);
/// Whether the step is a wait for zero of this kind of dependency.
bool waits_for(const Step& step, isa::Dependency dependency);
/// Nothing, unless the step is a wait for counters.
isa::WaitCounts counts_awaited(const isa::Target& target, const Step& step);

/// Carries a state along every path until no block's entry state changes, then once more to report.
/// `analysis.sweep(block, state, report)` turns an entry state into an exit state, and `analysis.join(into, from)` says
/// whether it changed `into`.
template <typename State, typename Analysis>
void follow_paths(const Listing& listing, Analysis& analysis, State initial = {}) {
  const auto count = static_cast<uint32_t>(listing.blocks.size());
  std::vector<State> entry(count);
  std::vector<uint8_t> reached(count);
  std::vector<uint8_t> stale(count);
  entry[0] = std::move(initial);
  reached[0] = stale[0] = 1;
  State state;
  for (uint32_t start = count > 1 || listing.blocks[0].successors[0] != nowhere ? 0 : count; start < count;) {
    uint32_t next_start = count;
    for (uint32_t id = start; id < count; ++id) {
      if (stale[id] == 0) continue;
      stale[id] = 0;
      state = entry[id];
      analysis.sweep(listing.blocks[id], state, false);
      for (const uint32_t successor : listing.blocks[id].successors) {
        if (successor == nowhere || (reached[successor] != 0 && !analysis.join(entry[successor], state))) continue;
        if (reached[successor] == 0) entry[successor] = state;
        reached[successor] = stale[successor] = 1;
        if (successor <= id && successor < next_start) next_start = successor;
      }
    }
    start = next_start;
  }
  for (uint32_t id = 0; id < count; ++id) {
    if (reached[id] != 0) analysis.sweep(listing.blocks[id], entry[id], true);
  }
}

}  // namespace comber::check
