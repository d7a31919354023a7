#include "interpret/dispatch.h"

#include <algorithm>
#include <cstring>

#include "support/bits.h"
#include "support/error.h"

namespace comber::interpret {
namespace {

constexpr uint64_t function_spacing = 256;

bool is_hidden(const KernelArgument& slot) { return slot.value_kind.starts_with("hidden_"); }

uint32_t find_kernel(const Program& program, std::string_view name) {
  std::optional<uint32_t> found;
  for (const Symbol& symbol : program.symbols) {
    if (symbol.kind != Symbol::Kind::function || !symbol.defined) continue;
    if (symbol.name == name && program.functions[symbol.index].kind == FunctionKind::kernel) found = symbol.index;
    if (symbol.name == init_kernel_name && name != init_kernel_name) fail("cannot interpret a module's constructors");
  }
  if (!found) fail("there is no kernel '{}'", name);
  return *found;
}

Object& add_constant_data(GlobalMemory& memory, std::string name, uint64_t size) {
  Object& object = memory.add(std::move(name), size);
  object.writable = false;
  std::ranges::fill(object.bytes, 0);
  return object;
}

}  // namespace

Dispatch::Dispatch(const Stage& code, const emu::Launch& given)
    : stage(code),
      launch(given),
      kernel(find_kernel(*code.program, given.kernel)),
      plans_(code.functions.size()),
      variables_(code.program->variables.size()) {
  const FunctionInfo& info = stage.program->functions[kernel];
  const auto& size = launch.group_size;
  if (std::ranges::max(size) > info.max_group_size || size[0] * size[1] * size[2] > info.max_group_size) {
    fail("a workgroup of {} x {} x {} does not fit the kernel, which takes 1 to {} lanes", size[0], size[1], size[2],
         info.max_group_size);
  }
  gds.size = info.kernel.gds_bytes;
  gds.allocate();
  queue = &add_constant_data(memory, "the queue", 256);
  queue->put(64, lds_aperture, 4);
  queue->put(68, scratch_aperture, 4);
  write_arguments();
  write_packet();
}

uint32_t Dispatch::dimensions() const {
  uint32_t count = 3;
  while (count > 1 && launch.groups[count - 1] == 1 && launch.group_size[count - 1] == 1) --count;
  return launch.dimensions != 0 ? launch.dimensions : count;
}

uint64_t Dispatch::hidden_argument(std::string_view kind) {
  const unsigned axis = static_cast<unsigned>(kind.back() - 'x') % 3;
  if (kind.starts_with("hidden_block_count_")) return launch.groups[axis];
  if (kind.starts_with("hidden_group_size_")) return launch.group_size[axis];
  if (kind.starts_with("hidden_global_offset_")) return launch.global_offset[axis];
  if (kind.starts_with("hidden_remainder_") || kind == "hidden_none") return 0;
  if (kind == "hidden_grid_dims") return dimensions();
  if (kind == "hidden_dynamic_lds_size") return lds_bytes - stage.program->functions[kernel].kernel.lds_bytes;
  if (kind == "hidden_private_base") return scratch_aperture;
  if (kind == "hidden_shared_base") return lds_aperture;
  if (kind == "hidden_queue_ptr") return queue->address;
  Object& service = memory.add(std::string(kind), 0);
  service.is_service = true;
  return service.address;
}

void Dispatch::write_argument(size_t index, const KernelArgument& slot) {
  using Kind = emu::Argument::Kind;
  const emu::Argument& given = launch.arguments[index];
  const size_t size = given.kind == Kind::value    ? given.bytes.size()
                      : given.kind == Kind::buffer ? 8
                      : given.kind == Kind::local  ? 4
                                                   : slot.size;
  const bool is_vector_of_three = given.kind == Kind::value && size * 4 == size_t{slot.size} * 3;
  if (size != slot.size && !is_vector_of_three)
    fail("argument {}: the kernel takes {} bytes, but the launch gives {}", index, slot.size, size);
  switch (given.kind) {
    case Kind::value: std::ranges::copy(given.bytes, arguments->bytes.begin() + slot.offset); break;
    case Kind::null: arguments->put(slot.offset, slot.size == 4 ? ~0U : 0, slot.size); break;
    case Kind::local:
      lds_bytes = align_up(lds_bytes, slot.pointee_align != 0 ? slot.pointee_align : 16);
      arguments->put(slot.offset, lds_bytes, 4);
      lds_bytes += std::min(given.local_bytes, stage.target.processor->lds_bytes + 1);
      break;
    case Kind::buffer: arguments->put(slot.offset, addresses_[index], 8);
  }
}

void Dispatch::add_buffers() {
  buffers.resize(launch.part_count());
  addresses_.resize(buffers.size());
  for (size_t index = 0; index < buffers.size(); ++index) {
    if (launch.part(index).kind != emu::Argument::Kind::buffer) continue;
    buffers[index] = &memory.add(launch.part_name(index), launch.part(index).bytes.size());
    addresses_[index] = buffers[index]->address;
  }
  launch.move_pointers(addresses_, 1);
  for (size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index] != nullptr) std::ranges::copy(launch.part(index).bytes, buffers[index]->bytes.begin());
  }
}

void Dispatch::write_arguments() {
  const KernelInterface& interface = stage.program->functions[kernel].kernel;
  const size_t wanted = interface.arguments.size() - std::ranges::count_if(interface.arguments, is_hidden);
  if (wanted != launch.arguments.size())
    fail("the kernel takes {} arguments, but the launch gives {}", wanted, launch.arguments.size());
  // Runtimes pad the segment, and compilers load a little beyond its end.
  arguments = &add_constant_data(memory, "the kernel's arguments", align_up(interface.kernarg_size + uint64_t{32}, 64));
  const uint32_t lds_limit = stage.target.processor->lds_bytes;
  lds_bytes = interface.lds_bytes + std::min(launch.dynamic_lds, lds_limit + 1);
  add_buffers();
  size_t index = 0;
  for (const KernelArgument& slot : interface.arguments) {
    if (uint64_t{slot.offset} + slot.size > interface.kernarg_size) fail("an argument lies beyond the arguments' end");
    if (is_hidden(slot)) {
      arguments->put(slot.offset, hidden_argument(slot.value_kind), slot.size);
    } else {
      write_argument(index++, slot);
    }
  }
  if (lds_bytes > lds_limit) fail("the launch needs more than the {} bytes of LDS that the chip has", lds_limit);
}

void Dispatch::write_packet() {
  packet = &add_constant_data(memory, "the dispatch packet", 64);
  packet->put(2, dimensions(), 2);
  for (unsigned axis = 0; axis < 3; ++axis) {
    packet->put(4 + axis * 2, launch.group_size[axis], 2);
    packet->put(12 + axis * 4, uint64_t{launch.groups[axis]} * launch.group_size[axis], 4);
  }
  packet->put(28, lds_bytes, 4);
  packet->put(40, arguments->address, 8);
}

void Dispatch::finish() {
  for (size_t index = 0; index < buffers.size(); ++index) {
    if (buffers[index] != nullptr) std::ranges::copy(buffers[index]->bytes, launch.part(index).bytes.begin());
  }
  launch.move_pointers(addresses_, -1);
}

const Plan& Dispatch::plan(uint32_t function) {
  if (stage.functions[function]->blocks.empty()) {
    fail("cannot interpret '{}', which has no body",
         stage.program->symbols[stage.program->functions[function].symbol].name);
  }
  if (!plans_[function]) plans_[function].emplace(*stage.functions[function]);
  return *plans_[function];
}

Dispatch::Pointer Dispatch::place(SymbolId id) {
  const Symbol& symbol = stage.program->symbols[id];
  if (!symbol.defined) fail("cannot interpret '{}', which is left to the loader", symbol.name);
  if (symbol.kind == Symbol::Kind::function) return {GlobalMemory::end + symbol.index * function_spacing};
  Object*& object = variables_[symbol.index];
  if (object == nullptr) {
    const Variable& variable = stage.program->variables[symbol.index];
    object = &memory.add(fmt::format("'{}'", symbol.name), variable.size, std::max(variable.alignment, 4U));
    object->writable = !variable.read_only;
    object->bytes = variable.bytes;
    object->bytes.resize(variable.size);
    unlinked_.push_back(symbol.index);
  }
  return {object->address, object->id};
}

Dispatch::Pointer Dispatch::address_of(SymbolId symbol) {
  const Pointer result = place(symbol);
  while (!unlinked_.empty()) {
    const uint32_t index = unlinked_.back();
    unlinked_.pop_back();
    for (const Variable::Pointer& pointer : stage.program->variables[index].pointers) {
      const uint64_t origin = pointer.is_relative ? variables_[index]->address + pointer.offset : 0;
      variables_[index]->put(pointer.offset, place(pointer.symbol).address + pointer.addend - origin, 8);
    }
  }
  return result;
}

uint32_t Dispatch::function_at(uint64_t address) const {
  const uint64_t index = (address - GlobalMemory::end) / function_spacing;
  if (index >= stage.functions.size() || address % function_spacing != 0) fail("no function is at {:#x}", address);
  return static_cast<uint32_t>(index);
}

}  // namespace comber::interpret
