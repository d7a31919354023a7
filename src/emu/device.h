#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "emu/emulator.h"
#include "emu/host/services.h"
#include "emu/machine/address_space.h"
#include "object/code_object.h"

namespace comber::emu {

/// A code object in a device's memory, with its variables.
class Module {
 public:
  struct Variable {
    uint64_t address = 0;
    uint64_t size = 0;
  };

  /// The bytes that `code` points into must outlive the module.
  Module(AddressSpace& space, const object::CodeObject& code);
  Module(AddressSpace& space, std::string bytes);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  [[nodiscard]] const object::CodeObject& code() const { return *code_; }
  [[nodiscard]] const Allocation& image() const { return *image_; }
  /// Fails with the names of those that there are.
  [[nodiscard]] const object::Kernel& kernel(std::string_view name) const;
  [[nodiscard]] std::optional<Variable> variable(std::string_view name) const;

 private:
  void load(AddressSpace& space);

  std::string bytes_;
  object::CodeObject own_code_;
  const object::CodeObject* code_;
  const Allocation* image_ = nullptr;
};

/// An emulated GPU. Memory, modules and the heap of device-side `malloc` last from one launch to the next, and a
/// launch that fails leaves them usable. One thread at a time may use it.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Memory that starts as junk. Reports call it `name`.
  uint64_t allocate(std::string name, uint64_t size);
  AddressSpace& space() { return space_; }
  [[nodiscard]] const AddressSpace& space() const { return space_; }
  /// The host's view of a range, to copy to or from. Fails unless one live allocation holds all of it.
  [[nodiscard]] std::span<uint8_t> bytes(uint64_t address, uint64_t size) const;

  /// Loads a code object or an object file, and runs its constructors.
  const Module& load(std::string bytes, const Options& options = {});
  /// Runs the module's destructors, and frees its memory.
  void unload(const Module& module, const Options& options = {});

  /// The module whose image starts there, or null.
  [[nodiscard]] const Module* module_at(uint64_t base) const;

  /// Runs a kernel to its end. It fails as `run_kernel` does.
  Report launch(const Module& module, const Launch& launch, const Options& options = {});
  /// The same, where the caller has already found the kernel that `launch` names.
  Report launch(const Module& module, const object::Kernel& kernel, const Launch& launch, const Options& options);

 private:
  friend Report run_kernel(const object::CodeObject& code, const Launch& launch, const Options& options);

  /// Runs the kernels that the metadata marks as `init` or `fini`.
  void run_all(const Module& module, std::string_view kind, const Options& options);

  uint64_t clock_ = 0;
  AddressSpace space_;
  HostServices host_{space_};
  std::map<uint64_t, std::unique_ptr<Module>> modules_;  ///< By the base of their images.
};

}  // namespace comber::emu
