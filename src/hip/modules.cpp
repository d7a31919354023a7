// Loading code, and finding kernels and variables in it.
#include "hip/modules.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emu/host/properties.h"
#include "hip/runtime.h"
#include "object/bundle.h"
#include "support/file.h"

namespace comber::hip {
namespace {

/// A bundle may also hold code for chips that Comber does not know.
std::optional<isa::Target> target_named(std::string_view id) {
  try {
    return isa::parse_target(id);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Code for the chip itself comes before code for a generic target.
std::string code_for(const isa::Target& chip, std::string_view image) {
  std::vector<object::BundledCode> codes =
      object::is_elf(image)
          ? std::vector<object::BundledCode>{{object::read_code_object(image).target.id(), std::string(image)}}
          : object::find_bundled_code(image);
  require(!codes.empty(), Status::invalid_image);
  std::string names;
  object::BundledCode* best = nullptr;
  for (object::BundledCode& code : codes) {
    names += (names.empty() ? "" : ", ") + code.target;
    const auto target = target_named(code.target);
    if (target && emu::runs_on(*target, chip) && (best == nullptr || target->processor == chip.processor)) best = &code;
  }
  if (best == nullptr) fail("there is no code for {}, only for {}", chip.id(), names);
  return std::move(best->bytes);
}

}  // namespace

const emu::Module& Modules::load_code(std::string_view image) {
  try {
    return runtime_.device.load(code_for(runtime_.chip, image), runtime_.options);
  } catch (const Error& error) {
    runtime_.report({.message = fmt::format("{} cannot load the code: {}", runtime_.site.describe(), error.what())});
    throw Refusal{.status = Status::no_binary, .is_reported = true};
  }
}

Module* Modules::load(std::string_view image) { return modules_.add({.loaded = &load_code(image)}); }

const emu::Module& Modules::loaded(Module* module) {
  require(modules_.has(module), Status::invalid_handle);
  if (module->loaded != nullptr) return *module->loaded;
  module->loaded = &load_code(object::image_at(module->image));
  // On the device, a managed variable is a pointer to its memory.
  for (const Module::ManagedVariable& managed : module->managed) {
    if (const auto pointer = module->loaded->variable(managed.name))
      std::memcpy(runtime_.device.bytes(pointer->address, 8).data(), static_cast<const void*>(&managed.memory), 8);
  }
  return *module->loaded;
}

void Modules::unload_code(Module& module) {
  for (const auto& [name, function] : module.functions) functions_.erase(&function);
  module.functions.clear();
  if (const emu::Module* code = std::exchange(module.loaded, nullptr)) runtime_.device.unload(*code, runtime_.options);
}

void Modules::unload(Module* module) {
  require(modules_.has(module), module == nullptr ? Status::invalid_handle : Status::not_found);
  for (auto* symbols : {&kernels_, &variables_})
    std::erase_if(*symbols, [&](const auto& entry) { return entry.second.module == module; });
  unload_code(*module);
  modules_.remove(module);
}

void Modules::reset() {
  for (const auto* symbols : {&kernels_, &variables_}) {
    for (const auto& [address, symbol] : *symbols) unload_code(*symbol.module);
  }
}

void Modules::add_kernel(const void* stub, Module* module, const char* name) {
  kernels_.insert({stub, {module, name}});
}

void Modules::add_variable(const void* shadow, Module* module, const char* name) {
  variables_.insert({shadow, {module, name}});
}

void Modules::add_managed(void** pointer, Module* module, const char* name, uint64_t size) {
  require(modules_.has(module), Status::invalid_handle);
  module->managed.push_back({name, *pointer});
  managed_[*pointer] = managed_[pointer] = {address_of(*pointer), size};
}

const Function& Modules::function(Module* module, const char* name) {
  require(name != nullptr && *name != '\0');
  const emu::Module& code = loaded(module);
  auto found = module->functions.find(std::string_view(name));
  if (found == module->functions.end()) {
    const object::Kernel* kernel = code.code().find_kernel(name);
    require(kernel != nullptr && kernel->metadata, Status::not_found);
    found = module->functions.insert({name, {&code, kernel}}).first;
    found->second.name = found->first.c_str();
    functions_.insert(&found->second);
  }
  return found->second;
}

const Function& Modules::function(const void* stub) {
  const auto found = kernels_.find(stub);
  require(found != kernels_.end(), Status::invalid_function);
  return function(found->second.module, found->second.name);
}

const Function& Modules::checked(const Function* function) const {
  require(functions_.contains(function), Status::invalid_handle);
  return *function;
}

emu::Module::Variable Modules::variable(Module* module, const char* name) {
  require(name != nullptr && *name != '\0');
  const auto variable = loaded(module).variable(name);
  require(variable.has_value(), Status::not_found);
  return *variable;
}

emu::Module::Variable Modules::variable(const void* shadow) {
  if (const auto found = managed_.find(shadow); found != managed_.end()) return found->second;
  const auto found = variables_.find(shadow);
  require(found != variables_.end(), Status::invalid_symbol);
  return variable(found->second.module, found->second.name);
}

// The code that clang adds to a program calls these.

HIP_EXPORT Module* __hipRegisterFatBinary(const FatBinaryWrapper* wrapper) {
  constexpr uint32_t magic = 0x48495046;
  Module* module = nullptr;
  call([&](Runtime& runtime) {
    if (wrapper->magic != magic || wrapper->version != 1) fail("the program's device code is in an unknown format");
    module = runtime.modules.add_image(wrapper->bundle);
  });
  return module;
}

HIP_EXPORT void __hipUnregisterFatBinary(Module* module) {
  call([&](Runtime& runtime) { runtime.modules.unload(module); });
}

HIP_EXPORT void __hipRegisterFunction(Module* module, const void* stub, const char* /*host_name*/, const char* name) {
  call([&](Runtime& runtime) { runtime.modules.add_kernel(stub, &out(module), name); });
}

HIP_EXPORT void __hipRegisterVar(Module* module, const void* shadow, const char* /*host_name*/, const char* name) {
  call([&](Runtime& runtime) { runtime.modules.add_variable(shadow, &out(module), name); });
}
HIP_ALIAS(__hipRegisterTexture, __hipRegisterVar);
HIP_ALIAS(__hipRegisterSurface, __hipRegisterVar);

HIP_EXPORT void __hipRegisterManagedVar(Module* module, void** pointer, const void* first_value, const char* name,
                                        size_t size) {
  call([&](Runtime& runtime) {
    *pointer = std::memcpy(runtime.memory.allocate_variable(size, name), first_value, size);
    runtime.modules.add_managed(pointer, module, name, size);
  });
}

HIP_EXPORT Status hipModuleLoad(Module** module, const char* path) {
  return call([&](Runtime& runtime) {
    require(module != nullptr && path != nullptr && *path != '\0');
    std::string image;
    try {
      image = read_file(path);
    } catch (const Error&) {
      throw Refusal{Status::file_not_found};
    }
    *module = runtime.modules.load(image);
  });
}

HIP_EXPORT Status hipModuleLoadData(Module** module, const char* image) {
  return call([&](Runtime& runtime) {
    require(module != nullptr && image != nullptr);
    *module = runtime.modules.load(object::image_at(image));
  });
}
HIP_ALIAS(hipModuleLoadDataEx, hipModuleLoadData);  // AMD's runtime ignores the options too.
HIP_ALIAS(hipModuleLoadFatBinary, hipModuleLoadData);

HIP_EXPORT Status hipModuleUnload(Module* module) {
  return call([&](Runtime& runtime) { runtime.modules.unload(module); });
}

HIP_EXPORT Status hipModuleGetFunction(const Function** function, Module* module, const char* name) {
  return call([&](Runtime& runtime) { out(function) = &runtime.modules.function(module, name); });
}

HIP_EXPORT Status hipGetFuncBySymbol(const Function** function, const void* stub) {
  return call([&](Runtime& runtime) { out(function) = &runtime.modules.function(stub); });
}

HIP_EXPORT Status hipModuleGetGlobal(void** pointer, size_t* size, Module* module, const char* name) {
  return call([&](Runtime& runtime) {
    const emu::Module::Variable variable = runtime.modules.variable(module, name);
    if (pointer != nullptr) *pointer = pointer_to(variable.address);
    if (size != nullptr) *size = variable.size;
  });
}

HIP_EXPORT Status hipGetSymbolAddress(void** pointer, const void* symbol) {
  return call([&](Runtime& runtime) {
    require(pointer != nullptr);
    *pointer = pointer_to(runtime.modules.variable(symbol).address);
  });
}

HIP_EXPORT Status hipGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](Runtime& runtime) {
    require(size != nullptr);
    *size = runtime.modules.variable(symbol).size;
  });
}

HIP_EXPORT const char* hipKernelNameRef(const Function* function) {
  const char* name = nullptr;
  call([&](Runtime& runtime) { name = runtime.modules.checked(function).name; });
  return name;
}

HIP_EXPORT const char* hipKernelNameRefByPtr(const void* stub) {
  const char* name = nullptr;
  call([&](Runtime& runtime) { name = runtime.modules.function(stub).name; });
  return name;
}

}  // namespace comber::hip
