// SGPRs that lose their interlock once the vector ALU has read them: as a lane mask on gfx11 in wave64
// (VALUMaskWriteHazard), and in any way on RDNA 4 (VALUReadSGPRHazard). A later write must be awaited before a read.
#include <algorithm>
#include <bitset>

#include "check/analyses.h"
#include "isa/chips.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Dependency;
using isa::Unit;

enum class Reads : uint8_t { harmless, as_wave64_mask, all };
constexpr isa::PerChip<Reads> harmful_reads{
    {isa::chips::gfx9 | isa::chips::gfx10 | isa::chips::gfx1250, Reads::harmless},
    {isa::chips::gfx11, Reads::as_wave64_mask},
    {isa::chips::rdna4, Reads::all}};

constexpr unsigned register_count = isa::reg::vcc + 2;

struct Write {
  uint32_t step;
  Registers registers;
  Dependency counter;
  bool operator==(const Write&) const = default;
};

struct State {
  std::bitset<register_count> unlocked;
  std::vector<Write> writes;
};

bool is_watched(const Registers& registers) { return registers.count != 0 && registers.first < register_count; }

class SgprAnalysis {
 public:
  SgprAnalysis(const Listing& listing, Reads reads, std::vector<Note>& notes)
      : listing_(listing), all_reads_(reads == Reads::all), notes_(notes) {}

  void sweep(const Block& block, State& state, bool report) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = listing_.steps[index];
      const Unit unit = step.row().unit;
      // Hardware finishes all scalar results before it reads an address for these.
      const isa::Format format = step.row().format;
      const bool drains = all_reads_ && (unit == Unit::smem || format == isa::Format::mubuf ||
                                         format == isa::Format::mtbuf || format == isa::Format::image);
      std::erase_if(state.writes, [&](const Write& write) { return drains || waits_for(step, write.counter); });
      const bool vector = isa::is_vector_alu(unit);
      if (!vector && unit != Unit::salu && unit != Unit::branch) continue;
      for (unsigned slot = 0; slot < step.read().size(); ++slot) {
        const bool is_mask = step.row().slots[step.instruction.def_count + slot].type == isa::ValueType::lane_mask;
        read(index, step.read()[slot], vector && (all_reads_ || is_mask), state, report);
      }
      if (step.row().has(isa::Effect::reads_vcc))
        read(index, {isa::reg::vcc, static_cast<uint8_t>(listing_.target.mask_dwords())}, vector, state, report);
      for (const Registers& result : step.written()) write(index, result, vector, state);
      if (is_call(step)) state = at_foreign_code();
    }
  }

  [[nodiscard]] State at_foreign_code() const {
    State state;
    if (all_reads_) state.unlocked.set();
    return state;
  }

  static bool join(State& into, const State& from) {
    bool changed = (from.unlocked & ~into.unlocked).any();
    into.unlocked |= from.unlocked;
    for (const Write& write : from.writes) {
      if (std::ranges::find(into.writes, write) != into.writes.end()) continue;
      into.writes.push_back(write);
      changed = true;
    }
    return changed;
  }

 private:
  void read(uint32_t index, const Registers& source, bool unlocks, State& state, bool report) {
    if (!is_watched(source)) return;
    // A scalar instruction does wait for the vector ALU's results.
    if (!isa::is_vector_alu(listing_.steps[index].row().unit)) {
      const Dependency kind = source.first >= isa::reg::vcc ? Dependency::va_vcc : Dependency::va_sdst;
      std::erase_if(state.writes, [&](const Write& write) { return write.counter == kind; });
    }
    const auto late = std::ranges::find_if(state.writes, [&](const Write& w) { return w.registers.overlaps(source); });
    if (late != state.writes.end()) {
      const Dependency counter = late->counter;
      if (report) note(late->step, index, counter);
      std::erase_if(state.writes, [&](const Write& write) { return write.counter == counter; });
    }
    // The interlock belongs to a pair of registers.
    for (unsigned r = source.first & ~1U; unlocks && r < source.first + source.count; r += 2)
      state.unlocked[r] = state.unlocked[r + 1] = true;
  }

  void write(uint32_t index, const Registers& result, bool vector, State& state) const {
    if (!is_watched(result) || !state.unlocked[result.first]) return;
    std::erase_if(state.writes, [&](const Write& write) { return write.registers == result; });
    const Dependency by_vector = result.first >= isa::reg::vcc ? Dependency::va_vcc : Dependency::va_sdst;
    state.writes.push_back({index, result, vector ? by_vector : Dependency::sa_sdst});
    for (unsigned i = 0; !all_reads_ && i < result.count; ++i) state.unlocked[result.first + i] = false;
  }

  void note(uint32_t producer, uint32_t consumer, Dependency counter) {
    const char* field = counter == Dependency::sa_sdst  ? "sa_sdst"
                        : counter == Dependency::va_vcc ? "va_vcc"
                                                        : "va_sdst";
    notes_.push_back({Problem::missing_wait_states, producer, consumer,
                      std::string("a write of an SGPR that the vector ALU has read is not interlocked ") +
                          (all_reads_ ? "(VALUReadSGPRHazard)" : "(VALUMaskWriteHazard)"),
                      std::string("s_waitcnt_depctr depctr_") + field + "(0)"});
  }

  const Listing& listing_;
  const bool all_reads_;
  std::vector<Note>& notes_;
};

}  // namespace

void check_sgpr_hazards(const Listing& listing, std::vector<Note>& notes) {
  const Reads reads = harmful_reads[listing.target.chip()];
  if (reads == Reads::harmless || (reads == Reads::as_wave64_mask && listing.target.wave_size != 64)) return;
  SgprAnalysis analysis(listing, reads, notes);
  // Code without a kernel's descriptor may be a whole program, so only calls unlock everything.
  follow_paths<State>(listing, analysis);
}

}  // namespace comber::check
