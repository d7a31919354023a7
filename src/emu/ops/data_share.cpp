// DS instructions: LDS and GDS accesses, and the shuffles that go through the LDS's crossbar.
#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/timing/bank_conflicts.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using Kind = MemoryOp::Kind;
using Space = Location::Space;

uint32_t offset_of(const Step& step) { return step.modifiers().immediate & 0xffff; }

void finish(Wave& wave, const Step& step, Events events = {}) {
  wave.counters.issue(Counter::lds, {&step, wave.exec(), events, step.order});
}

Accessor begin(Wave& wave, const Step& step) {
  wave.lds_cycles = wave.lds_conflicts = 0;
  return {wave, step};
}

/// M0 holds the base above the size.
Location locate_in_gds(const Wave& wave, const Step& step, uint32_t address, unsigned lane) {
  const uint32_t size = wave.m0() & 0xffff;
  if (uint64_t{address} + step.memory.bytes > size) {
    fail("lane {} is out of bounds, at GDS address {}: M0 gives a size of {} bytes", lane, address, size);
  }
  return {address + (wave.m0() >> 16), Space::gds};
}

void access(Accessor& memory, const Lanes& bases, uint32_t offset, std::span<const isa::Operand> data, unsigned dword) {
  Wave& wave = memory.wave;
  const Step& step = memory.step;
  Locations locations;
  for (unsigned lane = 0; lane < wave.lane_count; ++lane) locations[lane] = {bases[lane] + offset, Space::lds};
  for (const unsigned lane : EachLane{step.has(isa::Flag::gds) ? wave.exec() : 0})
    locations[lane] = locate_in_gds(wave, step, bases[lane] + offset, lane);
  if (wave.machine.counts_lds_cycles) count_bank_cycles(wave, step, locations);
  access_memory(memory, locations, wave.exec(), data, dword);
}

void run_one_address(Wave& wave, const Step& step) {
  Accessor memory = begin(wave, step);
  access(memory, wave.vgpr(step.use(0).reg), offset_of(step), step.instruction.uses().subspan(1), 0);
  if (step.memory.transposed_bits != 0 && wave.exec() != 0) transpose_result(wave, step);
  finish(wave, step, memory.events());
}

/// Step::detail is the unit of the two offsets.
void run_two_addresses(Wave& wave, const Step& step) {
  Accessor memory = begin(wave, step);
  const Lanes bases = wave.vgpr(step.use(0).reg);
  for (unsigned part = 0; part < 2; ++part) {
    const auto data =
        step.memory.kind == Kind::load ? std::span<const isa::Operand>{} : step.instruction.uses().subspan(1 + part, 1);
    access(memory, bases, (offset_of(step) >> part * 8 & 0xff) * step.detail, data, part * step.memory.bytes / 4);
  }
  finish(wave, step, memory.events());
}

void run_by_lane(Wave& wave, const Step& step) {
  Accessor memory = begin(wave, step);
  Lanes bases;
  for (unsigned lane = 0; lane < max_lanes; ++lane) bases[lane] = (wave.m0() & 0xffff) + lane * 4;
  access(memory, bases, offset_of(step), step.instruction.uses(), 0);
  finish(wave, step, memory.events());
}

/// Applies one atomic for the whole wave; every lane gets the old value.
void change_counter(Accessor& memory, const Location& counter, AtomicOp op, uint32_t value) {
  const Wave& wave = memory.wave;
  const uint32_t old = memory.update(counter, 4, op, value, 0, std::countr_zero(wave.exec()));
  for (const unsigned lane : EachLane{wave.exec()}) wave.vgpr(memory.step.def(0).reg)[lane] = old;
}

Location gds_counter(const Wave& wave, uint32_t offset) { return {((wave.m0() >> 16) + offset) & ~3U, Space::gds}; }

template <AtomicOp Op>
void count_lanes(Wave& wave, const Step& step) {
  Accessor memory = begin(wave, step);
  if (wave.exec() != 0) {
    const Location counter = step.has(isa::Flag::gds) ? gds_counter(wave, offset_of(step))
                                                      : Location{wave.m0() + offset_of(step), Space::lds};
    change_counter(memory, counter, Op, std::popcount(wave.exec()));
  }
  finish(wave, step, memory.events());
}

/// Hardware serves waves in the order of their creation; here they are served as they come.
void count_in_order(Wave& wave, const Step& step) {
  if (wave.exec() != 0) {
    Accessor memory(wave, step);
    change_counter(memory, gds_counter(wave, offset_of(step) & 0xff),
                   (offset_of(step) >> 12 & 1) != 0 ? AtomicOp::swap : AtomicOp::add,
                   wave.lane_value(step.use(0), std::countr_zero(wave.exec())));
  }
  finish(wave, step);
}

void write_shuffled(Wave& wave, const Step& step, const Lanes& values) {
  for (const unsigned lane : EachLane{wave.exec()}) wave.vgpr(step.def(0).reg)[lane] = values[lane];
  wave.lds_cycles = wave.lane_count / 32;
  wave.lds_conflicts = 0;
  finish(wave, step);
}

/// gfx10 and gfx11 permute each half of a 64-lane wave by itself.
unsigned addressed_lane(const Wave& wave, const Step& step, unsigned lane) {
  const unsigned generation = wave.target.processor->generation;
  const unsigned reach = generation == 10 || generation == 11 ? 32 : wave.lane_count;
  return lane / reach * reach + (wave.vgpr(step.use(0).reg)[lane] + offset_of(step)) / 4 % reach;
}

unsigned swizzled_lane(const Wave&, const Step& step, unsigned lane) {
  const uint32_t pattern = offset_of(step);
  const unsigned mask = pattern & 31;
  const unsigned amount = pattern >> 5 & 31;
  unsigned from = ((lane & mask) | amount) ^ pattern >> 10;
  if (pattern >= 0xe000) {
    from = reverse_bits(lane & 31, 5) >> std::popcount(mask) | (lane & mask);
  } else if (pattern >= 0xc000) {
    from = (lane & mask) | (((pattern & 0x400) != 0 ? lane - amount : lane + amount) & ~mask);
  } else if (pattern >= 0x8000) {
    from = (lane & ~3U) | (pattern >> lane % 4 * 2 & 3);
  }
  return (lane & 32) | (from & 31);
}

template <unsigned (*SourceLane)(const Wave&, const Step&, unsigned), bool ReadsInactive = false>
void pull(Wave& wave, const Step& step) {
  const Lanes& source = wave.vgpr(step.instruction.uses().back().reg);
  Lanes values{};
  for (const unsigned lane : EachLane{wave.exec()}) {
    const unsigned from = SourceLane(wave, step, lane);
    if (ReadsInactive || (wave.exec() >> from & 1) != 0) values[lane] = source[from];
  }
  write_shuffled(wave, step, values);
}

void push(Wave& wave, const Step& step) {
  Lanes values{};
  for (const unsigned lane : EachLane{wave.exec()})
    values[addressed_lane(wave, step, lane)] = wave.vgpr(step.use(1).reg)[lane];
  write_shuffled(wave, step, values);
}

constexpr auto special_handlers = std::to_array<Named<Handler>>({
    {"bpermute_b32", pull<addressed_lane>},
    {"bpermute_fi_b32", pull<addressed_lane, true>},
    {"swizzle_b32", pull<swizzled_lane>},
    {"permute_b32", push},
    {"append", count_lanes<AtomicOp::add>},
    {"consume", count_lanes<AtomicOp::sub>},
    {"ordered_count", count_in_order},
    {"nop", [](Wave& wave, const Step& step) { finish(wave, step); }},
});

/// By the operation and the first letter of its type.
constexpr auto atomics = std::to_array<Named<AtomicOp>>({
    {"wrxchg_b", AtomicOp::swap},
    {"cmpst_b", AtomicOp::compare_store},
    {"cmpstore_b", AtomicOp::compare_swap},
    {"cmpst_f", AtomicOp::float_compare_store},
    {"cmpstore_f", AtomicOp::float_compare_swap},
    {"add_u", AtomicOp::add},
    {"sub_u", AtomicOp::sub},
    {"rsub_u", AtomicOp::reverse_sub},
    {"sub_clamp_u", AtomicOp::sub_clamp},
    {"cond_sub_u", AtomicOp::sub_if_enough},
    {"inc_u", AtomicOp::increment},
    {"dec_u", AtomicOp::decrement},
    {"min_i", AtomicOp::signed_min},
    {"max_i", AtomicOp::signed_max},
    {"min_u", AtomicOp::unsigned_min},
    {"max_u", AtomicOp::unsigned_max},
    {"and_b", AtomicOp::bit_and},
    {"or_b", AtomicOp::bit_or},
    {"xor_b", AtomicOp::bit_xor},
    {"mskor_b", AtomicOp::mask_or},
    {"add_f", AtomicOp::float_add},
    {"min_f", AtomicOp::float_min},
    {"max_f", AtomicOp::float_max},
    {"pk_add_f", AtomicOp::packed_f16_add},
    {"pk_add_b", AtomicOp::packed_bf16_add},
});

}  // namespace

bool bind_data_share(Step& step) {
  const std::string_view name = step.name.substr(3);
  step.order = step.has(isa::Flag::gds) ? Order::gds : Order::lds;
  const Kind kind = name.starts_with("read") || name.starts_with("load_tr") ? Kind::load
                    : name.starts_with("write")                             ? Kind::store
                                                                            : Kind::atomic;
  step.memory = parse_data_type(name, kind, step.row->access_bytes);

  step.run = find_named(special_handlers, name).value_or(nullptr);
  if (step.run != nullptr) return true;

  const size_t type = name.rfind('_');
  std::string_view operation = name.substr(0, type);
  remove_suffix(operation, "_rtn");
  step.detail = step.memory.bytes * (remove_suffix(operation, "st64") ? 64 : 1);
  step.run = remove_suffix(operation, "2")   ? run_two_addresses
             : operation.ends_with("addtid") ? run_by_lane
                                             : run_one_address;
  if (kind != Kind::atomic) return true;
  step.memory.atomic =
      find_named(atomics, std::string(operation).append(name.substr(type, 2))).value_or(AtomicOp::none);
  return step.memory.atomic != AtomicOp::none;
}

}  // namespace comber::emu
