// Intrinsics that control the wave, or compute in one lane.
#include <algorithm>

#include "interpret/float_mode.h"
#include "interpret/operations.h"
#include "ir/intrinsics.h"

namespace comber::interpret {
namespace {

using S = const Step&;

void nothing(S) {}

void require_workgroup_barrier(S step) {
  if (static_cast<int16_t>(step.scalar(0)) != -1) fail("cannot interpret a barrier other than the workgroup's");
}

void signal_barrier(S step) {
  require_workgroup_barrier(step);
  ++step.wave.signals;
}

void wait_at_barrier(S step) {
  require_workgroup_barrier(step);
  step.wave.state = Wave::State::at_barrier;
}

void barrier(S step) {
  ++step.wave.signals;
  step.wave.state = Wave::State::at_barrier;
}

/// The bits of MODE that the first argument of `s_getreg` or `s_setreg` names.
uint32_t mode_field(S step) {
  const uint64_t field = step.scalar(0);
  const uint64_t mask = low_mask((field >> 11 & 31) + 1) << (field >> 6 & 31);
  if ((field & 63) != 1 || mask >> modelled_mode_bits != 0) fail("cannot interpret this hardware register");
  return static_cast<uint32_t>(mask);
}

void set_register(S step) {
  const uint32_t mask = mode_field(step);
  step.wave.mode = (step.wave.mode & ~mask) | (step.scalar(1) << std::countr_zero(mask) & mask);
}

void get_register(S step) {
  const uint32_t mask = mode_field(step);
  step.set_all((step.wave.mode & mask) >> std::countr_zero(mask));
}

// C numbers the four roundings one place on from MODE, starting with towards zero.
void set_rounding(S step) {
  if (step.scalar(0) > 3) fail("cannot interpret a rounding mode that differs between types");
  step.wave.mode = (step.wave.mode & ~15U) | (step.scalar(0) + 3) % 4 * 5;
}

void get_rounding(S step) {
  if (step.wave.mode % 16 % 5 != 0) fail("cannot interpret a rounding mode that differs between types");
  step.set_all((step.wave.mode + 1) % 4);
}

template <bool IsSigned, unsigned Shift>
void multiply_24(S step) {
  step.set_each([&](unsigned lane) {
    const auto factor = [&](unsigned index) -> uint64_t {
      const uint32_t bits = step.arg(index)[0].bits[lane];
      return IsSigned ? sign_extend(bits, 24) : bits & low_mask(24);
    };
    return factor(0) * factor(1) >> Shift;
  });
}

void align_bytes(S step) {
  step.set_each([&](unsigned lane) {
    if (bits_of(step.arg(2), lane) > 3) fail("cannot interpret a shift by more than three bytes");
    return (bits_of(step.arg(0), lane) << 32 | bits_of(step.arg(1), lane)) >> 8 * bits_of(step.arg(2), lane);
  });
}

constexpr auto handlers = std::to_array<NamedHandler>({
    {"s.barrier", barrier},
    {"s.barrier.signal", signal_barrier},
    {"s.barrier.wait", wait_at_barrier},
    {"endpgm", [](S step) { step.wave.state = Wave::State::ended; }},
    {"trap", [](S step) { fail("lane {} traps", first_lane(step.lanes)); }},
    {"s.setreg", set_register},
    {"s.getreg", get_register},
    {"set.rounding", set_rounding},
    {"get.rounding", get_rounding},
    {"wave.id", [](S step) { step.set_all(step.wave.first_item / step.wave.size()); }},
    {"mul.u24", multiply_24<false, 0>},
    {"mul.i24", multiply_24<true, 0>},
    {"mulhi.u24", multiply_24<false, 32>},
    {"mulhi.i24", multiply_24<true, 32>},
    {"alignbyte", align_bytes},
    // These only change when things happen.
    {"wave.barrier", nothing},
    {"sched.barrier", nothing},
    {"sched.group.barrier", nothing},
    {"iglp.opt", nothing},
    {"s.nop", nothing},
    {"s.sleep", nothing},
    {"s.setprio", nothing},
    {"s.waitcnt", nothing},
    {"s.wait.asynccnt", nothing},
    {"s.wait.dscnt", nothing},
    {"s.wait.kmcnt", nothing},
    {"s.wait.loadcnt", nothing},
    {"s.wait.storecnt", nothing},
});

}  // namespace

Handler find_handler(std::span<const NamedHandler> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &NamedHandler::name);
  return row != table.end() ? row->handler : nullptr;
}

void run_intrinsic(const Step& step) {
  const std::string_view name = info(static_cast<ir::Intrinsic>(step.inst.aux)).name;
  Handler handler = find_cross_lane(name);
  if (handler == nullptr) handler = find_handler(handlers, name);
  if (handler == nullptr) handler = find_matrix_product(name);
  if (handler == nullptr) fail("cannot interpret the intrinsic '{}'", name);
  handler(step);
}

}  // namespace comber::interpret
