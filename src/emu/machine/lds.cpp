#include "emu/machine/lds.h"

#include <algorithm>
#include <cstring>

#include "emu/machine/machine.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using Access = Lds::Access;

bool only_reads(Access access) { return access == Access::read || access == Access::transfer_out; }
bool is_transfer(Access access) { return access == Access::transfer_in || access == Access::transfer_out; }

}  // namespace

void Lds::reset(uint32_t size, unsigned waves, uint32_t seed) {
  bytes_.resize(size);
  fill_with_junk(bytes_, seed);
  // The clock runs on, so stamps left by the previous workgroup count as long finished.
  arrived_.assign(waves, {.time = now_.time});
  released_ = arrived_;
  tracking_ = waves > 1;
}

uint32_t Lds::begin(const Wave& wave, const Step& step, Access access) {
  wave_ = &wave;
  now_ = {now_.time + 1, step.id, wave.index, static_cast<uint32_t>(access)};
  accepted_.fill(now_.time);
  tracking_ = tracking_ || is_transfer(access);
  if (tracking_) cells_.resize(bytes_.size());
  return now_.time;
}

void Lds::check_bounds(const char* verb, uint32_t address, unsigned size, unsigned lane) const {
  if (uint64_t{address} + size <= bytes_.size()) return;
  fail("lane {} {} {} bytes out of bounds, at LDS address {} ({} bytes)", lane, verb, size, address, bytes_.size());
}

bool Lds::is_concurrent(Stamp earlier) const {
  return earlier.wave != now_.wave && earlier.time > released_[earlier.wave].time;
}

void Lds::check(Stamp earlier, uint32_t address, unsigned lane) {
  uint32_t& accepted = accepted_[earlier.time % accepted_.size()];
  if (earlier.time == 0 || earlier.time == accepted) return;
  accepted = earlier.time;
  const auto first = static_cast<Access>(earlier.access);
  const auto second = static_cast<Access>(now_.access);
  if (first == Access::atomic && second == Access::atomic) return;

  Machine& machine = wave_->machine;
  const char* verb = only_reads(second) ? "reads" : "writes";
  if (is_concurrent(earlier)) {
    if (!machine.is_new_warning(earlier.step, now_.step)) return;
    machine.report.warnings.push_back(fmt::format(
        "LDS race: {}: lane {} {} address {}, which wave {} {} in {} with no barrier between them",
        wave_->describe(machine.program.step(now_.step)), lane, verb, address, uint32_t{earlier.wave},
        only_reads(first) ? "read" : "wrote", machine.program.describe(machine.program.step(earlier.step))));
    return;
  }
  if (earlier.wave == now_.wave) {
    if (!is_transfer(first) || first == second || !wave_->counters.is_unfinished(earlier.time)) return;
    fail("lane {} {} LDS address {} before {} has finished with it: a wait is missing or too weak", lane, verb, address,
         machine.program.describe(machine.program.step(earlier.step)));
  }
  const std::vector<uint32_t>& unfinished = released_[earlier.wave].unfinished;
  if (first == Access::read || std::find(unfinished.begin(), unfinished.end(), earlier.time) == unfinished.end())
    return;
  fail("lane {} {} LDS address {} too early: wave {} reached the barrier without waiting for {}", lane, verb, address,
       uint32_t{earlier.wave}, machine.program.describe(machine.program.step(earlier.step)));
}

void Lds::read(uint32_t address, unsigned size, uint8_t* data, unsigned lane) {
  const unsigned inside = readable_bytes(address, size, bytes_.size());
  if (inside == 0) check_bounds("reads", address, size, lane);
  if (inside != size) fill_with_junk({data, size}, lane);
  std::memcpy(data, &bytes_[address], inside);
  for (uint32_t at = address; tracking_ && at < address + inside; ++at) {
    Cell& cell = cells_[at];
    if (cell.write.time != accepted_[cell.write.time % accepted_.size()]) check(cell.write, at, lane);
    if (cell.reads[0].wave != now_.wave) cell.reads[1] = cell.reads[0];
    cell.reads[0] = now_;
  }
}

void Lds::note_write(uint32_t address, unsigned lane) {
  Cell& cell = cells_[address];
  for (const Stamp earlier : {cell.write, cell.reads[0], cell.reads[1]}) check(earlier, address, lane);
  cell.write = now_;
}

void Lds::write(uint32_t address, unsigned size, const uint8_t* data, unsigned lane) {
  check_bounds("writes", address, size, lane);
  const bool unchanged = std::memcmp(&bytes_[address], data, size) == 0;
  std::memcpy(&bytes_[address], data, size);
  for (uint32_t at = address; tracking_ && at < address + size; ++at) {
    Stamp& previous = cells_[at].write;
    // Waves often store the same value; then it does not matter who comes first.
    if (unchanged && is_concurrent(previous)) {
      previous.time = 0;
    } else if (!unchanged || previous.time != 0) {
      note_write(at, lane);
    }
  }
}

uint8_t* Lds::modify(uint32_t address, unsigned size, unsigned lane) {
  check_bounds("changes", address, size, lane);
  for (uint32_t at = address; tracking_ && at < address + size; ++at) note_write(at, lane);
  return &bytes_[address];
}

void Lds::arrive(const Wave& wave) {
  arrived_[wave.index].time = now_.time;
  wave.counters.list_lds_times(arrived_[wave.index].unfinished);
}

void Lds::release() { released_ = arrived_; }

}  // namespace comber::emu
