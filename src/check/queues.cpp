// From the "Data Dependency Resolution" sections of AMD's manuals.
#include "check/queues.h"

#include "isa/features.h"
#include "isa/image.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Feature;

Ticket vector_memory_ticket(const isa::Target& target, const Step& step) {
  const isa::Row& row = step.row();
  if (row.has(Effect::asynchronous) && row.format == isa::Format::other) return {Counter::tensor, Queue::tensor};
  if (row.has(Effect::asynchronous))
    return {Counter::async, row.has(Effect::to_lds) ? Queue::asynchronous : Queue::unordered};
  if (target.has(Feature::split_counters)) {
    const isa::TexturePath path = isa::texture_path(target, step.instruction.opcode);
    if (path == isa::TexturePath::sampler) return {Counter::sample, Queue::samples};
    if (path == isa::TexturePath::ray) return {Counter::bvh, Queue::rays};
  }
  const bool returns = row.has(Effect::to_lds) || (!step.written().empty() && step.written()[0].count != 0);
  const bool writes = row.has(Effect::stores) || step.instruction.opcode == isa::Opcode::global_wb ||
                      step.instruction.opcode == isa::Opcode::global_wbinv;
  if (writes && !returns && target.has(Feature::store_counter)) return {Counter::vs, Queue::vector_stores};
  return {Counter::vm, Queue::vector_memory};
}

}  // namespace

Tickets tickets_of(const isa::Target& target, const Step& step) {
  const isa::Row& row = step.row();
  const Counter scalar = target.has(Feature::split_counters) ? Counter::km : Counter::lgkm;
  Tickets tickets;
  switch (row.unit) {
    case isa::Unit::smem: tickets.add({scalar, Queue::unordered}); break;
    case isa::Unit::exports: tickets.add({Counter::exp, Queue::unordered, true}); break;
    case isa::Unit::param: tickets.add({Counter::exp, Queue::parameter}); break;
    case isa::Unit::lds:
      tickets.add({Counter::lgkm, has_any(step.instruction.modifiers.flags, isa::Flag::gds) ? Queue::gds : Queue::lds});
      break;
    case isa::Unit::vmem:
      // Not every cache instruction is counted, so none may vouch for an older load.
      if (!row.has(Effect::cache_control)) tickets.add(vector_memory_ticket(target, step));
      break;
    case isa::Unit::flat: {
      // A flat access leaves one of its counters early. On gfx9 that breaks their order.
      const bool ordered = target.has(Feature::flat_counts_in_order);
      const Ticket memory = vector_memory_ticket(target, step);
      tickets.add({memory.counter, ordered ? memory.queue : Queue::unordered});
      tickets.add({Counter::lgkm, ordered ? Queue::lds : Queue::unordered});
      break;
    }
    default:
      if (row.has(Effect::message) && row.def_count != 0) tickets.add({scalar, Queue::unordered});
  }
  // A fault in address translation replays the access, which then reads its registers again.
  const bool addresses = row.has(Effect::loads | Effect::stores) &&
                         (row.unit == isa::Unit::smem || row.unit == isa::Unit::vmem || row.unit == isa::Unit::flat);
  if (addresses && !row.has(Effect::asynchronous) && isa::counter_maximum(target, Counter::x) != 0)
    tickets.add({Counter::x, row.unit == isa::Unit::smem ? Queue::unordered : Queue::translation, true});
  return tickets;
}

bool drains_translations(const Step& step) {
  const isa::Opcode opcode = step.instruction.opcode;
  return step.row().has(Effect::jumps | Effect::message) || opcode == isa::Opcode::s_set_vgpr_msb ||
         opcode == isa::Opcode::s_getreg_b32 || opcode == isa::Opcode::s_setreg_b32 ||
         opcode == isa::Opcode::s_setreg_imm32_b32 || opcode == isa::Opcode::s_barrier_wait ||
         opcode == isa::Opcode::s_barrier_signal;
}

}  // namespace comber::check
