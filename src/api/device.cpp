#include "emu/device.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "api/launch.h"
#include "emu/host/properties.h"

struct comber_device {
  comber::isa::Target chip;
  comber::emu::Device device;
  std::unordered_set<uint64_t> allocated;
  std::unordered_set<uint64_t> shared;
  uint64_t allocations = 0;
  std::mutex mutex;
};

namespace comber::api {
namespace {

template <typename Body>
const comber_result* perform_with(const Body& body, const void* input = nullptr, size_t size = 0) {
  const auto call_body = [](Call& call, const void* context) { (*static_cast<const Body*>(context))(call); };
  return perform(input, size, nullptr, call_body, &body);
}

template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw BadArgument{fmt::format("{} is null", name)};
  return *pointer;
}

/// Runs `body` while no other thread uses the device.
template <typename Body>
const comber_result* on_device(comber_device* device, const Body& body, const void* input = nullptr, size_t size = 0) {
  const auto locked = [&](Call& call) {
    const std::scoped_lock lock(required(device, "the device").mutex);
    call.name = {};
    body(call);
  };
  return perform_with(locked, input, size);
}

const emu::Module& module_of(const comber_device& device, uint64_t handle) {
  const emu::Module* module = device.device.module_at(handle);
  if (module == nullptr) throw BadArgument{"the module is not loaded on this device"};
  return *module;
}

std::string allocation_name(comber_device& device, const char* name) {
  ++device.allocations;
  return text_of(name).empty() ? fmt::format("allocation {}", device.allocations) : name;
}

void require_data(const void* data, size_t size) {
  if (data == nullptr && size != 0) throw BadArgument{"the data is null"};
}

void list_kernels(Call& call, const object::CodeObject& code) {
  for (const object::Kernel& kernel : code.kernels) {
    const object::KernelMetadata metadata = kernel.metadata.value_or(object::KernelMetadata{});
    driver::KernelStatistics listed{.name = std::string(kernel.name)};
    listed.vgprs = metadata.vgpr_count;
    listed.agprs = metadata.agpr_count.value_or(0);
    listed.sgprs = metadata.sgpr_count;
    listed.lds_bytes = kernel.descriptor.group_segment_fixed_size;
    listed.scratch_bytes = kernel.descriptor.private_segment_fixed_size;
    listed.spilled_vgprs = metadata.vgpr_spill_count;
    listed.spilled_sgprs = metadata.sgpr_spill_count;
    call.add(listed);
  }
}

}  // namespace
}  // namespace comber::api

using namespace comber;
using namespace comber::api;

const comber_result* comber_device_open(const char* cpu, comber_device** device) {
  return perform_with([&](Call& call) {
    required(device, "the place for the device") = nullptr;
    if (text_of(cpu).empty()) throw BadArgument{"a device needs a chip"};
    call.options.cpu = cpu;
    const isa::Target chip = isa::parse_target(driver_options(call.options).cpu, "");
    call.target = call.keep(chip.id());
    *device = new comber_device{chip};
  });
}

void comber_device_close(comber_device* device) { delete device; }

comber_properties comber_device_properties(const comber_device* device) {
  if (device == nullptr) return {};
  const emu::Properties properties(device->chip);
  return {device->chip.wave_size, device->chip.processor->lds_bytes, emu::Properties::compute_units,
          properties.lanes_per_unit, properties.registers_per_unit};
}

const comber_result* comber_device_allocate(comber_device* device, size_t size, const char* name, uint64_t* address) {
  return on_device(device, [&](Call&) {
    uint64_t& result = required(address, "the place for the address");
    result = device->device.allocate(allocation_name(*device, name), size);
    device->allocated.insert(result);
  });
}

const comber_result* comber_device_share(comber_device* device, void* data, size_t size, const char* name) {
  return on_device(device, [&](Call&) {
    require_data(data, size);
    device->shared.insert(
        device->device.space().share(allocation_name(*device, name), {static_cast<uint8_t*>(data), size}).base);
  });
}

const comber_result* comber_device_release(comber_device* device, uint64_t address) {
  return on_device(device, [&](Call&) {
    emu::AddressSpace& space = device->device.space();
    if (device->shared.erase(address) != 0) return space.forget(address);
    if (device->allocated.erase(address) == 0 && !space.nearest(address).is_freed())
      fail("address {:#x} is not the start of memory that was allocated or shared", address);
    space.free(address, "releasing it");
  });
}

const comber_result* comber_device_write(comber_device* device, uint64_t address, const void* data, size_t size) {
  return on_device(device, [&](Call&) {
    require_data(data, size);
    std::copy_n(static_cast<const uint8_t*>(data), size, device->device.bytes(address, size).data());
  });
}

const comber_result* comber_device_read(comber_device* device, uint64_t address, void* data, size_t size) {
  return on_device(device, [&](Call&) {
    require_data(data, size);
    std::ranges::copy(device->device.bytes(address, size), static_cast<uint8_t*>(data));
  });
}

const comber_result* comber_device_load(comber_device* device, const void* input, size_t size, uint64_t* module) {
  const auto load = [&](Call& call) {
    uint64_t& result = required(module, "the place for the module");
    emu::require_runs_on(object::read_code_object(call.input).target, device->chip);
    const emu::Module& loaded = device->device.load(std::string(call.input));
    result = loaded.image().base;
    call.target = call.keep(loaded.code().target.id());
    list_kernels(call, loaded.code());
  };
  return on_device(device, load, input, size);
}

const comber_result* comber_device_unload(comber_device* device, uint64_t module) {
  return on_device(device, [&](Call&) { device->device.unload(module_of(*device, module)); });
}

const comber_result* comber_device_variable(comber_device* device, uint64_t module, const char* name, uint64_t* address,
                                            uint64_t* size) {
  return on_device(device, [&](Call&) {
    const auto variable = module_of(*device, module).variable(text_of(name));
    if (!variable) fail("the module has no variable '{}'", text_of(name));
    if (address != nullptr) *address = variable->address;
    if (size != nullptr) *size = variable->size;
  });
}

const comber_result* comber_device_launch(comber_device* device, uint64_t module, const comber_launch* launch,
                                          comber_statistics* statistics) {
  return on_device(device, [&](Call& call) {
    const emu::Module& loaded = module_of(*device, module);
    const emu::Launch converted = convert(launch, loaded.code());
    emu::Options options = options_of(*launch);
    options.statistics = statistics != nullptr;
    const emu::Report report = device->device.launch(loaded, converted, options);
    add_findings(call, report);
    if (statistics != nullptr)
      *statistics = {report.instructions, report.statistics.cycles_low_latency, report.statistics.cycles_high_latency};
  });
}
