// Intrinsics that control the wave, or compute in one lane.
#include <algorithm>

#include "interpret/float_mode.h"
#include "interpret/operations.h"
#include "program/hardware_field.h"

namespace comber::interpret {
namespace {

using ir::Intrinsic;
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
  const auto field = HardwareField::decode(step.scalar(0));
  if (!field.is_mode() || field.mask() >> modelled_mode_bits != 0) fail("cannot interpret this hardware register");
  return static_cast<uint32_t>(field.mask());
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

constexpr auto handlers = std::to_array<IntrinsicHandler>({
    {Intrinsic::s_barrier, barrier},
    {Intrinsic::s_barrier_signal, signal_barrier},
    {Intrinsic::s_barrier_wait, wait_at_barrier},
    {Intrinsic::endpgm, [](S step) { step.wave.state = Wave::State::ended; }},
    {Intrinsic::trap, [](S step) { fail("lane {} traps", first_lane(step.lanes)); }},
    {Intrinsic::s_setreg, set_register},
    {Intrinsic::s_getreg, get_register},
    {Intrinsic::set_rounding, set_rounding},
    {Intrinsic::get_rounding, get_rounding},
    {Intrinsic::wave_id, [](S step) { step.set_all(step.wave.first_item / step.wave.size()); }},
    {Intrinsic::mul_u24, multiply_24<false, 0>},
    {Intrinsic::mul_i24, multiply_24<true, 0>},
    {Intrinsic::mulhi_u24, multiply_24<false, 32>},
    {Intrinsic::mulhi_i24, multiply_24<true, 32>},
    {Intrinsic::alignbyte, align_bytes},
    // These only change when things happen.
    {Intrinsic::wave_barrier, nothing},
    {Intrinsic::sched_barrier, nothing},
    {Intrinsic::sched_group_barrier, nothing},
    {Intrinsic::iglp_opt, nothing},
    {Intrinsic::asyncmark, nothing},
    {Intrinsic::wait_asyncmark, nothing},
    {Intrinsic::s_nop, nothing},
    {Intrinsic::s_sleep, nothing},
    {Intrinsic::s_setprio, nothing},
    {Intrinsic::s_waitcnt, nothing},
    {Intrinsic::s_wait_asynccnt, nothing},
    {Intrinsic::s_wait_dscnt, nothing},
    {Intrinsic::s_wait_kmcnt, nothing},
    {Intrinsic::s_wait_loadcnt, nothing},
    {Intrinsic::s_wait_storecnt, nothing},
});

}  // namespace

Handler find_handler(std::span<const IntrinsicHandler> table, ir::Intrinsic intrinsic) {
  const auto row = std::ranges::find(table, intrinsic, &IntrinsicHandler::intrinsic);
  return row != table.end() ? row->handler : nullptr;
}

void run_intrinsic(const Step& step) {
  const auto intrinsic = static_cast<Intrinsic>(step.inst.aux);
  Handler handler = find_cross_lane(intrinsic);
  if (handler == nullptr) handler = find_handler(handlers, intrinsic);
  if (handler == nullptr) handler = find_matrix_product(intrinsic);
  if (handler == nullptr) fail("cannot interpret the intrinsic '{}'", info(intrinsic).name);
  handler(step);
}

}  // namespace comber::interpret
