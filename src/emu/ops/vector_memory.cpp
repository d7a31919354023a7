// Flat, global, scratch and buffer instructions.
#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Format;
using isa::Operand;
using Kind = MemoryOp::Kind;
using Space = Location::Space;

void require_flat_scratch(const Wave& wave) {
  if (wave.target.has(isa::Feature::architected_scratch) || wave.pair(isa::reg::flat_scratch) == wave.scratch_address)
    return;
  fail("FLAT_SCRATCH does not hold the address of the wave's scratch");
}

/// Until gfx1250 the aperture is chosen before the instruction's offset is added.
Location through_apertures(const Wave& wave, uint64_t base, int64_t offset, unsigned lane) {
  const bool holds_lane = wave.target.has(isa::Feature::global_scratch);
  const uint64_t aperture = (holds_lane ? base + offset : base) & ~low_mask(32);
  const auto inside = static_cast<uint32_t>(base + offset);
  if (aperture == shared_aperture) return {inside, Space::lds};
  if (aperture != (private_aperture | (holds_lane ? uint64_t{lane} << 52 : 0))) return {base + offset, Space::global};
  require_flat_scratch(wave);
  return {inside, Space::scratch};
}

void locate(const Wave& wave, const Step& step, Locations& locations) {
  const Operand& vector = step.use(0);
  const Format format = step.row->format;
  const int64_t offset = step.modifiers().immediate;
  const uint64_t scalar = wave.scalar(step.use(1));
  const bool is_offset = is_present(step.use(1)) || format == Format::scratch;
  const bool is_signed = wave.target.has(isa::Feature::signed_lane_offsets);
  const uint64_t scale = step.has(isa::Flag::scale_offset) ? step.memory.bytes : 1;
  if (format == Format::scratch && wave.exec() != 0) require_flat_scratch(wave);
  for (const unsigned lane : EachLane{wave.exec()}) {
    uint64_t base = wave.lane_value(vector, lane);
    if (is_offset) base = scalar + (is_signed ? sign_extend(base, 32) : base & low_mask(32)) * scale;
    if (format == Format::flat) {
      locations[lane] = through_apertures(wave, base, offset, lane);
    } else if (format == Format::scratch) {
      // Until gfx12 the registers are unsigned, so an offset does not bring a negative one back into range.
      locations[lane] = {(base + offset) & low_mask(wave.target.processor->generation >= 12 ? 32 : 64), Space::scratch};
    } else {
      locations[lane] = {base + offset, Space::global};
    }
  }
}

/// A flat instruction counts on two counters. Each one covers the lanes that went its way.
void count_flat(Wave& wave, const Step& step, uint64_t lds_lanes, Events events) {
  const uint64_t other_lanes = wave.exec() & ~lds_lanes;
  const bool in_order = wave.target.has(isa::Feature::flat_counts_in_order);
  wave.counters.issue(static_cast<Counter>(step.detail),
                      {&step,
                       other_lanes,
                       {.global = events.global},
                       in_order || lds_lanes == 0 ? Order::vector_memory : Order::unordered});
  wave.counters.issue(
      Counter::lds,
      {&step, lds_lanes, {.lds = events.lds}, in_order || other_lanes == 0 ? Order::lds : Order::unordered});
}

void run_access(Wave& wave, const Step& step) {
  const Format format = step.row->format;
  Locations locations;
  format == Format::mubuf ? locate_in_buffer(wave, step, step.memory, locations) : locate(wave, step, locations);
  uint64_t lds_lanes = 0;
  for (const unsigned lane : EachLane{format == Format::flat ? wave.exec() : 0}) {
    if (locations[lane].space == Space::lds) lds_lanes |= uint64_t{1} << lane;
  }
  Accessor memory(wave, step);
  access_memory(memory, locations, wave.exec(), step.instruction.uses().last(1));
  if (step.memory.transposed_bits != 0 && wave.exec() != 0) transpose_result(wave, step);
  if (format == Format::flat) return count_flat(wave, step, lds_lanes, memory.events());
  wave.counters.issue(static_cast<Counter>(step.detail), {&step, wave.exec(), memory.events(), step.order});
}

void control_caches(Wave& wave, const Step& step) { wave.machine.coherence.control_caches(wave, step); }

void control_caches_and_count(Wave& wave, const Step& step) {
  const Time time = wave.machine.coherence.control_caches(wave, step);
  wave.counters.issue(static_cast<Counter>(step.detail), {&step, 0, {.global = time}, Order::vector_memory});
}

constexpr auto atomics = std::to_array<Named<AtomicOp>>({
    {"swap", AtomicOp::swap},
    {"cmpswap", AtomicOp::compare_swap},
    {"add", AtomicOp::add},
    {"sub", AtomicOp::sub},
    {"csub", AtomicOp::sub_clamp},
    {"cond_sub_u32", AtomicOp::sub_if_enough},
    {"inc", AtomicOp::increment},
    {"dec", AtomicOp::decrement},
    {"smin", AtomicOp::signed_min},
    {"smax", AtomicOp::signed_max},
    {"umin", AtomicOp::unsigned_min},
    {"umax", AtomicOp::unsigned_max},
    {"and", AtomicOp::bit_and},
    {"or", AtomicOp::bit_or},
    {"xor", AtomicOp::bit_xor},
    {"add_f32", AtomicOp::float_add},
    {"add_f64", AtomicOp::float_add},
    {"fmin", AtomicOp::float_min},
    {"fmax", AtomicOp::float_max},
    {"min_f64", AtomicOp::float_min},
    {"max_f64", AtomicOp::float_max},
    {"fcmpswap", AtomicOp::float_compare_swap},
    {"pk_add_f16", AtomicOp::packed_f16_add},
    {"pk_add_bf16", AtomicOp::packed_bf16_add},
});

bool bind_cache_control(Step& step, std::string_view name) {
  const bool writes_back = name == "wb" || name == "wbinv" || name == "wbl2";
  step.detail = static_cast<uint32_t>(writes_back ? Counter::store : Counter::load);
  step.run = writes_back || step.name == "global_inv" ? control_caches_and_count : control_caches;
  return true;
}

}  // namespace

bool bind_vector_memory(Step& step) {
  std::string_view name = step.name;
  if (take_word(name) == "tensor") return false;
  if (step.row->has(isa::Effect::cache_control) || name.starts_with("prefetch")) return bind_cache_control(step, name);
  if (contains(name, "lds_format") || contains(name, "block") || contains(name, "addtid") || name == "store_lds_dword")
    return false;

  const bool is_async = contains(name, "_async_");
  const bool is_load = name.starts_with("load_");
  const Kind kind = name.starts_with("atomic_") ? Kind::atomic
                    : contains(name, "lds")     ? (is_load ? Kind::to_lds : Kind::from_lds)
                                                : (is_load ? Kind::load : Kind::store);
  step.memory = parse_data_type(name, kind, step.row->access_bytes);
  if (remove_prefix(name, "atomic_")) {
    remove_suffix(name, "_x2");
    step.memory.atomic = find_named(atomics, name).value_or(AtomicOp::none);
    if (step.memory.atomic == AtomicOp::none) return false;
  }
  // In a wave of 64, a transposing load fills half as many registers, in a layout that is not published.
  if (step.memory.transposed_bits != 0 && step.def(0).count * 4 != step.memory.bytes) return false;
  const bool returns = is_load || (step.instruction.def_count != 0 && is_register(step.def(0)));
  step.detail = static_cast<uint32_t>(is_async ? Counter::async : returns ? Counter::load : Counter::store);
  step.order = is_async ? (is_load ? Order::async_load : Order::async_store) : Order::vector_memory;
  step.run = contains(name, "format") ? run_typed_access : run_access;
  return true;
}

}  // namespace comber::emu
