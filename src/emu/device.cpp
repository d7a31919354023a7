#include "emu/device.h"

#include <algorithm>
#include <cstring>

#include "emu/machine/dispatch.h"
#include "emu/shader/run.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

/// Of a larger allocation only this much is junk, so that a program may reserve a pool that it hardly uses.
constexpr uint64_t most_junk = 256 << 20;

/// Takes away what was there only for a launch, however that ends.
struct LaunchScope {
  ~LaunchScope() {
    host.end_launch();
    space.end_launch();
  }

  AddressSpace& space;
  HostServices& host;
};

/// Gives a launch's buffers their addresses, and turns the offsets that stand for pointers into addresses and back.
class MappedBuffers {
 public:
  MappedBuffers(AddressSpace& space, const Launch& launch) : launch_(launch), addresses_(launch.part_count()) {
    for (size_t index = 0; index < addresses_.size(); ++index) {
      const Argument& part = launch.part(index);
      if (part.kind != Argument::Kind::buffer) continue;
      addresses_[index] = space.map(launch.part_name(index), part.bytes, {AddressSpace::Lifetime::launch}).base;
    }
    launch.move_pointers(addresses_, 1);
  }
  ~MappedBuffers() { launch_.move_pointers(addresses_, -1); }
  MappedBuffers(const MappedBuffers&) = delete;
  MappedBuffers& operator=(const MappedBuffers&) = delete;

  [[nodiscard]] std::span<const uint64_t> addresses() const { return addresses_; }

 private:
  const Launch& launch_;
  std::vector<uint64_t> addresses_;
};

}  // namespace

std::string Launch::part_name(size_t index) const {
  return part(index).name.empty() ? fmt::format("argument {}", index) : part(index).name;
}

void Launch::move_pointers(std::span<const uint64_t> addresses, int direction) const {
  for (size_t index = 0; index < part_count(); ++index) {
    for (const Argument::Pointer& pointer : part(index).pointers) {
      uint8_t* place = &part(index).bytes[pointer.at];
      uint64_t value = 0;
      std::memcpy(&value, place, sizeof value);
      value += addresses[pointer.target] * direction;
      std::memcpy(place, &value, sizeof value);
    }
  }
}

void Launch::write_descriptors(std::span<const uint64_t> addresses, const isa::Target& target) const {
  for (size_t index = 0; index < part_count(); ++index) {
    for (Argument::Descriptor descriptor : part(index).descriptors) {
      if (Image* image = std::get_if<Image>(&descriptor.contents)) image->base = addresses[descriptor.texels];
      const auto write = [&](const auto& contents) {
        const auto words = encode(target, contents);
        std::memcpy(&part(index).bytes[descriptor.at], words.data(), descriptor.bytes());
      };
      try {
        std::visit(write, descriptor.contents);
      } catch (const Error& error) {
        fail("{}: {}", part_name(index), error.what());
      }
    }
  }
}

Module::Module(AddressSpace& space, const object::CodeObject& code) : code_(&code) { load(space); }

Module::Module(AddressSpace& space, std::string bytes)
    : bytes_(std::move(bytes)), own_code_(object::read_code_object(bytes_)), code_(&own_code_) {
  load(space);
}

void Module::load(AddressSpace& space) {
  if (code_->relocatable) {
    bytes_ = object::link(*code_);
    own_code_ = object::read_code_object(bytes_);
    code_ = &own_code_;
  }
  // The image depends on its address, and its address on its size.
  const uint64_t size = align_up(object::load_image(*code_, 0).size(), 64);
  Allocation& image = space.allocate("the code object", size, {.writable = false, .alignment = 65536});
  std::ranges::copy(object::load_image(*code_, image.base), image.bytes.begin());
  for (auto segment = code_->segments.rbegin(); segment != code_->segments.rend() && segment->writable; ++segment)
    image.first_writable = segment->address;
  image_ = &image;
}

const object::Kernel& Module::kernel(std::string_view name) const {
  constexpr size_t most_listed = 8;
  if (const object::Kernel* kernel = code_->find_kernel(name)) return *kernel;
  const auto& kernels = code_->kernels;
  std::string names = kernels.empty() ? "none" : "";
  for (size_t index = 0; index < std::min(kernels.size(), most_listed); ++index) {
    names += fmt::format("{}'{}'", index == 0 ? "" : ", ", kernels[index].name);
  }
  fail("there is no kernel '{}'; the code has {}{}", name, names, kernels.size() > most_listed ? " and more" : "");
}

std::optional<Module::Variable> Module::variable(std::string_view name) const {
  for (const object::Symbol& symbol : code_->symbols) {
    if (symbol.name == name && symbol.type == object::SymbolType::object && symbol.section < code_->sections.size())
      return Variable{image_->base + symbol.address, symbol.size};
  }
  return std::nullopt;
}

uint64_t Device::allocate(std::string name, uint64_t size) {
  const Allocation& allocation = space_.allocate(std::move(name), size, {});
  fill_with_junk(allocation.bytes.first(std::min(size, most_junk)), 0);
  return allocation.base;
}

std::span<uint8_t> Device::bytes(uint64_t address, uint64_t size) const {
  if (size == 0) return {};
  const Allocation& allocation = space_.nearest(address);
  const uint64_t offset = address - allocation.base;
  if (allocation.base == 0) fail("there is no memory at address {:#x}", address);
  if (!allocation.holds(address) || size > allocation.size - offset) {
    fail("{} bytes at offset {} are out of bounds of {} ({} bytes)", size, static_cast<int64_t>(offset),
         allocation.name, allocation.size);
  }
  if (allocation.is_freed())
    fail("use after free: {} ({} bytes) was freed by {}", allocation.name, allocation.size, allocation.freed_by);
  return allocation.bytes.subspan(offset, size);
}

void Device::run_all(const Module& module, std::string_view kind, const Options& options) {
  for (const object::Kernel& kernel : module.code().kernels) {
    if (kernel.metadata && kernel.metadata->kind == kind)
      launch(module, kernel, {}, {.step_limit = options.step_limit});
  }
}

const Module& Device::load(std::string bytes, const Options& options) {
  auto loaded = std::make_unique<Module>(space_, std::move(bytes));
  const Module& module = *loaded;
  modules_[module.image().base] = std::move(loaded);
  run_all(module, "init", options);
  return module;
}

void Device::unload(const Module& module, const Options& options) {
  // The module goes even if a destructor fails.
  const auto leaving = modules_.extract(module.image().base);
  run_all(module, "fini", options);
  space_.free(module.image().base, "unloading it");
}

const Module* Device::module_at(uint64_t base) const {
  const auto found = modules_.find(base);
  return found == modules_.end() ? nullptr : found->second.get();
}

Report Device::launch(const Module& module, const Launch& launch, const Options& options) {
  return this->launch(module, module.kernel(launch.kernel), launch, options);
}

Report Device::launch(const Module& module, const object::Kernel& kernel, const Launch& launch,
                      const Options& options) {
  const LaunchScope scope{space_, host_};
  const MappedBuffers buffers(space_, launch);
  launch.write_descriptors(buffers.addresses(), kernel.target);
  return run_dispatch({space_, host_, module.code(), module.image(), buffers.addresses(), clock_}, kernel, launch,
                      options);
}

Report run_kernel(const object::CodeObject& code, const Launch& launch, const Options& options) {
  if (launch.shader) return run_shader(code, launch, *launch.shader, options);
  Device device;
  const Module module(device.space_, code);
  const object::Kernel& kernel = module.kernel(launch.kernel);
  if (!kernel.metadata || kernel.metadata->kind != "init") device.run_all(module, "init", options);
  return device.launch(module, kernel, launch, options);
}

}  // namespace comber::emu
