// The runtime's part of a launch: the code, the arguments and the dispatch packet.
#include "emu/machine/dispatch.h"

#include <algorithm>
#include <cstring>

#include "emu/host/properties.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

void put(std::span<uint8_t> bytes, size_t offset, uint64_t value, size_t size) {
  std::memcpy(&bytes[offset], &value, std::min(size, sizeof value));
}

}  // namespace

Dispatch::Dispatch(const Surroundings& device, const object::Kernel& kernel, const Launch& launch)
    : kernel_(kernel),
      descriptor_(kernel.descriptor),
      launch_(launch),
      space_(device.space),
      host_(device.host),
      buffer_addresses_(device.buffer_addresses) {
  check_geometry();
  // A callee may lie in a section of its own.
  uint64_t begin = kernel_.entry_address;
  uint64_t end = begin;
  for (const object::Section& section : device.code.sections) {
    if (!section.is_code()) continue;
    if (section.address > device.image.size || section.size > device.image.size - section.address)
      fail("the kernel's code lies outside the loadable segments");
    begin = std::min(begin, align_up(section.address, 4));
    end = std::max(end, section.address + section.size);
  }
  code_ = {device.image.bytes.subspan(begin, end - begin), device.image.base + begin, device.image.base};
  code_.object = &device.code;
  const uint64_t scratch =
      uint64_t{descriptor_.private_segment_fixed_size} + (descriptor_.uses_dynamic_stack != 0 ? launch.stack : 0);
  const isa::Processor& processor = *kernel.target.processor;
  if (scratch * kernel.target.wave_size > processor.max_scratch_per_wave) {
    fail("{} bytes of scratch for each lane are more than {} has", scratch, processor.name);
  }
  scratch_bytes_ = align_up(scratch, 4);

  const std::span<uint8_t> queue = add_constant_data("the queue", 256, queue_address_);
  put(queue, 64, shared_aperture >> 32, 4);
  put(queue, 68, private_aperture >> 32, 4);
  write_arguments();
  if (lds_bytes_ != 0 && descriptor_.tg_split != 0)
    fail("the launch needs LDS, which a workgroup that is split over compute units ('+tgsplit') does not have");
  if (lds_bytes_ > processor.lds_bytes) {
    fail("the launch needs {} bytes of LDS, but {} has {}", lds_bytes_, processor.name, processor.lds_bytes);
  }
  write_packet();
}

std::span<uint8_t> Dispatch::add_constant_data(std::string name, uint64_t size, uint64_t& address) {
  const Allocation& data = space_.allocate(std::move(name), size, {AddressSpace::Lifetime::launch, false});
  address = data.base;
  return data.bytes;
}

uint64_t Dispatch::group_count() const { return uint64_t{launch_.groups[0]} * launch_.groups[1] * launch_.groups[2]; }

void Dispatch::check_geometry() {
  constexpr uint32_t largest_group = 1024;
  const auto& size = launch_.group_size;
  const auto& metadata = kernel_.metadata;
  const uint32_t most = metadata && metadata->max_flat_workgroup_size != 0
                            ? std::min(metadata->max_flat_workgroup_size, largest_group)
                            : largest_group;
  group_lanes_ = *std::max_element(size.begin(), size.end()) > largest_group ? 0 : size[0] * size[1] * size[2];
  if (group_lanes_ == 0 || group_lanes_ > most) {
    fail("a workgroup of {} x {} x {} does not fit the kernel, which takes 1 to {} lanes", size[0], size[1], size[2],
         most);
  }
  if (metadata && metadata->reqd_workgroup_size && *metadata->reqd_workgroup_size != size) {
    const auto& required = *metadata->reqd_workgroup_size;
    fail("the kernel requires workgroups of {} x {} x {}", required[0], required[1], required[2]);
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (uint64_t{launch_.groups[axis]} * size[axis] >> 32 != 0) fail("the grid has 2^32 or more lanes along an axis");
  }
  if (is_cooperative() && metadata) {
    const uint64_t room =
        uint64_t{Properties::compute_units} * resident_groups(kernel_, group_lanes_, launch_.dynamic_lds);
    if (group_count() > room)
      fail("a cooperative launch of {} workgroups is too large: {} fit at once", group_count(), room);
  }
  if (launch_.dimensions > 3) fail("a launch has at most three dimensions");
}

uint32_t Dispatch::dimensions() const {
  if (launch_.dimensions != 0) return launch_.dimensions;
  const auto is_used = [&](unsigned axis) { return launch_.groups[axis] > 1 || launch_.group_size[axis] > 1; };
  return is_used(2) ? 3 : is_used(1) ? 2 : 1;
}

/// Services that the emulator lacks, such as device-side queues, get null pointers.
uint64_t Dispatch::hidden_argument(std::string_view kind) const {
  const unsigned axis = static_cast<unsigned>(kind.back() - 'x') % 3;
  if (kind.starts_with("hidden_block_count_")) return launch_.groups[axis];
  if (kind.starts_with("hidden_group_size_")) return launch_.group_size[axis];
  if (kind.starts_with("hidden_global_offset_")) return launch_.global_offset[axis];
  if (kind == "hidden_grid_dims") return dimensions();
  if (kind == "hidden_dynamic_lds_size") return lds_bytes_ - descriptor_.group_segment_fixed_size;
  if (kind == "hidden_private_base") return private_aperture >> 32;
  if (kind == "hidden_shared_base") return shared_aperture >> 32;
  if (kind == "hidden_heap_v1") return host_.heap();
  if (kind == "hidden_multigrid_sync_arg" && is_cooperative()) return host_.grid_barrier(group_count(), group_lanes_);
  if (kind == "hidden_printf_buffer") return host_.printf_buffer();
  if (kind == "hidden_hostcall_buffer") {
    const uint64_t waves = divide_up(group_lanes_, kernel_.target.wave_size);
    return host_.hostcall_buffer(waves *
                                 (is_cooperative() ? group_count() : std::min(group_count(), most_resident_groups)));
  }
  return kind == "hidden_queue_ptr" ? queue_address_ : 0;
}

void Dispatch::write_argument(size_t index, const object::ArgumentMetadata& slot) {
  const Argument& argument = launch_.arguments[index];
  const auto require_size = [&](size_t size, const char* what) {
    if (slot.size != size)
      fail("argument {}: the kernel takes {} bytes, but the launch gives {} of {}", index, slot.size, what, size);
  };
  switch (argument.kind) {
    case Argument::Kind::value:
      // A vector of three may come without its padding.
      if (argument.bytes.size() * 4 != size_t{slot.size} * 3) require_size(argument.bytes.size(), "a value");
      std::copy(argument.bytes.begin(), argument.bytes.end(), &arguments_[slot.offset]);
      break;
    case Argument::Kind::buffer:
      require_size(8, "a pointer");
      put(arguments_, slot.offset, buffer_addresses_[index], 8);
      break;
    case Argument::Kind::local:
      require_size(4, "an LDS pointer");
      lds_bytes_ = align_up(lds_bytes_, std::max(slot.pointee_align.value_or(16), 1U));
      put(arguments_, slot.offset, lds_bytes_, 4);
      lds_bytes_ += argument.local_bytes;
      break;
    case Argument::Kind::null: put(arguments_, slot.offset, slot.size == 4 ? ~0U : 0, slot.size); break;
  }
}

void Dispatch::write_arguments() {
  if (!kernel_.metadata) fail("the code object has no metadata for the kernel, so its arguments cannot be placed");
  const auto& slots = kernel_.metadata->args;
  const size_t wanted = std::count_if(slots.begin(), slots.end(), [](const auto& slot) { return !slot.is_hidden(); });
  if (wanted != launch_.arguments.size())
    fail("the kernel takes {} arguments, but the launch gives {}", wanted, launch_.arguments.size());

  // Runtimes pad the segment, and compilers load a little beyond its end.
  const uint32_t size = kernel_.metadata->kernarg_segment_size;
  if (size > 1 << 24) fail("the kernel's arguments take {} bytes, which is more than the emulator allows", size);
  arguments_ = add_constant_data("the kernel's arguments", align_up(size + 32, 64), arguments_address_);
  fill_with_junk(arguments_, 0);
  lds_bytes_ = uint64_t{descriptor_.group_segment_fixed_size} + launch_.dynamic_lds;
  size_t index = 0;
  for (const object::ArgumentMetadata& slot : slots) {
    if (uint64_t{slot.offset} + slot.size > size) fail("the metadata places an argument beyond the arguments' end");
    if (slot.is_hidden()) {
      put(arguments_, slot.offset, hidden_argument(slot.value_kind), slot.size);
    } else {
      write_argument(index++, slot);
    }
  }
}

void Dispatch::write_packet() {
  constexpr unsigned kernel_dispatch = 2;
  const std::span<uint8_t> packet = add_constant_data("the dispatch packet", 64, packet_address_);
  put(packet, 0, kernel_dispatch, 2);
  put(packet, 2, dimensions(), 2);
  for (unsigned axis = 0; axis < 3; ++axis) {
    put(packet, 4 + axis * 2, launch_.group_size[axis], 2);
    put(packet, 12 + axis * 4, uint64_t{launch_.groups[axis]} * launch_.group_size[axis], 4);
  }
  put(packet, 24, scratch_bytes_, 4);
  put(packet, 28, lds_bytes_, 4);
  put(packet, 32, code_.load_bias + kernel_.descriptor_address, 8);
  put(packet, 40, arguments_address_, 8);
}

}  // namespace comber::emu
