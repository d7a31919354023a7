// Values from outside, addresses, the stack, and operations that move whole dwords.
#include "interpret/operations.h"

#include <algorithm>
#include <cstring>

#include "ir/properties.h"

namespace comber::interpret {
namespace {

using ir::Op;

void receive_parameter(const Step& step) {
  const Frame& caller = step.wave.frames.end()[-2];
  const ir::Value call = caller.current();
  const std::span<const ir::Value> given =
      caller.function.args(call).subspan(caller.function[call].op == Op::call ? 0 : 1);
  if (step.inst.aux >= given.size() || caller.function[given[step.inst.aux]].type != step.inst.type)
    fail("the caller passes no such argument");
  for (size_t dword = 0; dword < step.result.size(); ++dword)
    step.result[dword].copy(step.lanes, caller[given[step.inst.aux]][dword]);
}

void read_kernel_argument(const Step& step) {
  const Dispatch& dispatch = step.wave.dispatch;
  const size_t size = 4 * step.result.size();
  if (step.inst.aux + size > dispatch.arguments->size) fail("it is beyond the kernel's arguments");
  uint64_t bits = 0;
  std::memcpy(&bits, &dispatch.arguments->bytes[step.inst.aux], size);
  const auto buffer = std::ranges::find_if(
      dispatch.buffers, [&](const Object* each) { return each != nullptr && each->address == bits; });
  step.set_all(bits, buffer != dispatch.buffers.end() ? (*buffer)->id : 0);
}

void read_input(const Step& step) {
  const Wave& wave = step.wave;
  const Dispatch& dispatch = wave.dispatch;
  const auto& size = dispatch.launch.group_size;
  const auto item_id = [&](uint32_t divisor, uint32_t modulus) {
    step.set_each([&](unsigned lane) { return (wave.first_item + lane) / divisor % modulus; });
  };
  switch (static_cast<Input>(step.inst.aux)) {
    case Input::workitem_id_x: return item_id(1, size[0]);
    case Input::workitem_id_y: return item_id(size[0], size[1]);
    case Input::workitem_id_z: return item_id(size[0] * size[1], size[2]);
    case Input::workgroup_id_x: return step.set_all(wave.group[0]);
    case Input::workgroup_id_y: return step.set_all(wave.group[1]);
    case Input::workgroup_id_z: return step.set_all(wave.group[2]);
    case Input::dispatch_ptr: return step.set_all(dispatch.packet->address);
    case Input::queue_ptr: return step.set_all(dispatch.queue->address);
    case Input::kernarg_ptr: return step.set_all(dispatch.arguments->address);
    case Input::implicitarg_ptr:
      return step.set_all(dispatch.arguments->address +
                          dispatch.stage.program->functions[dispatch.kernel].kernel.implicit_offset);
    case Input::dispatch_id: return step.set_all(0);
    case Input::lds_kernel_id:
      return step.set_all(dispatch.stage.program->functions[dispatch.kernel].kernel.lds_kernel_id);
    default: fail("cannot interpret this input");
  }
}

uint64_t aperture_of(const Step& step) {
  return static_cast<Space>(step.inst.aux) == Space::lds ? lds_aperture : scratch_aperture;
}

/// The result points into what the first argument does.
void keep_object(const Step& step) {
  const std::span<const Column> pointer = step.arg(0);
  const Lanes lanes = step.lanes & pointer.back().pointers;
  for (Column& column : step.result) column.copy_objects(lanes, pointer.front());
}

void cast_pointer(const Step& step) {
  constexpr uint32_t null = ~uint32_t{0};
  const std::span<const Column> pointer = step.arg(0);
  step.set_each([&](unsigned lane) -> uint64_t {
    const uint64_t bits = bits_of(pointer, lane);
    if (step.inst.op == Op::from_flat) return bits == 0 ? null : static_cast<uint32_t>(bits);
    return bits == null ? 0 : aperture_of(step) << 32 | bits;
  });
  keep_object(step);
  for (Column& column : step.result) step.make_poison(column, poison_of(pointer) & step.lanes);
}

/// Copies the arguments' dwords from number `skipped` on.
void move_dwords(const Step& step, size_t skipped) {
  size_t position = 0;
  for (unsigned index = 0; index < step.inst.arg_count; ++index) {
    for (const Column& column : step.arg(index)) {
      if (const size_t at = position++ - skipped; at < step.result.size()) step.result[at].copy(step.lanes, column);
    }
  }
}

void freeze(const Step& step) {
  move_dwords(step, 0);
  for (Column& column : step.result) {
    step.scramble(column, column.poison & step.lanes);
    column.poison &= ~step.lanes;
    column.undef &= ~step.lanes;
  }
}

void select(const Step& step) {
  const Column& test = step.arg(0)[0];
  const Lanes first = test.true_lanes(step.lanes);
  for (size_t dword = 0; dword < step.result.size(); ++dword) {
    step.result[dword].copy(first, step.arg(1)[dword]);
    step.result[dword].copy(step.lanes & ~first, step.arg(2)[dword]);
    step.make_poison(step.result[dword], test.poison & step.lanes);
  }
}

void allocate(const Step& step) {
  step.require_no_poison(0, "a size");
  uint32_t size = 0;
  for (const unsigned lane : EachLane{step.lanes}) size = std::max(size, step.arg(0)[0].bits[lane]);
  const Object& object =
      step.wave.stack.push("a dynamic allocation", size, step.inst.aux, step.wave.dispatch.memory.new_id(), step.lanes);
  step.frame.facts.forget_ranges();
  step.set_all(object.address, object.id);
}

void restore_stack(const Step& step) {
  step.require_no_poison(0, "an address");
  const std::vector<Object*>& slots = step.frame.slots;
  const uint64_t lowest = slots.empty() ? step.frame.stack_base : slots.back()->address + 1;
  for (const unsigned lane : EachLane{step.lanes}) {
    const uint32_t address = step.arg(0)[0].bits[lane];
    if (address < lowest) fail("lane {} restores a stack pointer that this call did not save", lane);
    step.wave.stack.release(address, only(lane));
  }
}

}  // namespace

void create_slots(Wave& wave, Frame& frame) {
  for (const ir::StackSlot& slot : frame.function.slots) {
    frame.slots.push_back(&wave.stack.push(fmt::format("slot {}", frame.slots.size()), slot.size, slot.alignment,
                                           wave.dispatch.memory.new_id(), frame.entered));
  }
  for (const uint32_t slot : frame.plan.marked_slots) frame.slots[slot]->alive = 0;
}

void run_operation(const Step& step) {
  switch (step.inst.op) {
    case Op::parameter:
      if (step.wave.frames.size() == 1) fail("a kernel has no parameters");
      return receive_parameter(step);
    case Op::kernel_argument: return read_kernel_argument(step);
    case Op::input: return read_input(step);
    case Op::frame_address:
      return step.set_all(step.frame.slots[step.inst.aux]->address, step.frame.slots[step.inst.aux]->id);
    case Op::symbol_address: {
      const Dispatch::Pointer pointer = step.wave.dispatch.address_of(step.inst.aux);
      return step.set_all(pointer.address, pointer.object);
    }
    case Op::lds_variable: return step.set_all(step.scalar(0));
    case Op::aperture: return step.set_all(aperture_of(step) << (step.inst.type == ir::Type::b64 ? 32 : 0));
    case Op::to_flat:
    case Op::from_flat: return cast_pointer(step);
    case Op::ptr_add: calculate(step); return keep_object(step);
    case Op::lifetime_start:
      step.frame.slots[step.inst.aux]->alive |= step.lanes;
      return step.frame.slots[step.inst.aux]->make_undefined(step.lanes);
    case Op::lifetime_end: step.frame.slots[step.inst.aux]->alive &= ~step.lanes; return;
    case Op::select: return select(step);
    case Op::freeze: return freeze(step);
    case Op::arithmetic_fence:
    case Op::concat: return move_dwords(step, 0);
    case Op::extract: return move_dwords(step, step.inst.aux);
    case Op::image_read:
    case Op::image_write: fail("the interpreter has no images; run the compiled code on the emulator");
    case Op::fence: return;
    case Op::stack_allocate: return allocate(step);
    case Op::stack_save: return step.set_all(step.wave.stack.top());
    case Op::stack_restore: return restore_stack(step);
    case Op::intrinsic: return run_intrinsic(step);
    case Op::inline_asm: return run_assembly(step);
    default: return has_any(info(step.inst.op).traits, ir::Trait::has_address) ? access_memory(step) : calculate(step);
  }
}

}  // namespace comber::interpret
