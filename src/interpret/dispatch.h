#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emu/emulator.h"
#include "interpret/memory.h"
#include "interpret/plan.h"
#include "interpret/stages.h"

namespace comber::interpret {

/// What all waves of one launch share: the code, global memory, and the runtime's data.
class Dispatch {
 public:
  /// Fails if the launch does not fit the kernel.
  Dispatch(const Stage& code, const emu::Launch& given);

  /// Copies the buffers back to the launch's arguments.
  void finish();

  const Plan& plan(uint32_t function);
  /// Whether a wave has entered the function.
  [[nodiscard]] bool has_run(uint32_t function) const { return plans_[function].has_value(); }

  struct Pointer {
    uint64_t address;
    uint32_t object = 0;
  };
  Pointer address_of(SymbolId symbol);
  /// The index of the function at an address. Fails if there is none.
  [[nodiscard]] uint32_t function_at(uint64_t address) const;

  const Stage& stage;
  const emu::Launch& launch;
  uint32_t kernel = 0;
  uint32_t lds_bytes = 0;
  GlobalMemory memory;
  Object gds{.name = "GDS", .space = Space::gds};
  Object* arguments = nullptr;
  Object* packet = nullptr;
  Object* queue = nullptr;
  std::vector<Object*> buffers;  ///< By part of the launch; null for any other kind.
  Junk junk;
  uint32_t activations = 1;  ///< The kernel's, in all waves, is the first.

 private:
  void add_buffers();
  void write_arguments();
  void write_argument(size_t index, const KernelArgument& slot);
  uint64_t hidden_argument(std::string_view kind);
  void write_packet();
  [[nodiscard]] uint32_t dimensions() const;
  Pointer place(SymbolId symbol);

  std::vector<uint64_t> addresses_;  ///< Of `buffers`.
  std::vector<std::optional<Plan>> plans_;
  std::vector<Object*> variables_;  ///< Each is made when its address is first needed.
  std::vector<uint32_t> unlinked_;  ///< Variables whose pointers are still to be filled in.
};

}  // namespace comber::interpret
