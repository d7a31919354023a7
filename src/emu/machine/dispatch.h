#pragma once

#include <array>
#include <cstdint>

#include "emu/host/services.h"
#include "emu/machine/machine.h"
#include "emu/machine/workload.h"
#include "object/code_object.h"

namespace comber::emu {

/// What a dispatch finds on the device.
struct Surroundings {
  AddressSpace& space;
  HostServices& host;
  const object::CodeObject& code;
  const Allocation& image;
  std::span<const uint64_t> buffer_addresses;  ///< By argument.
  uint64_t& clock;                             ///< The wave-instructions of all earlier launches.
};

/// Gives the waves of a launch their turns, until all have ended.
Report run_dispatch(const Surroundings& device, const object::Kernel& kernel, const Launch& launch,
                    const Options& options);

inline constexpr uint64_t most_resident_groups = 16;

/// What the runtime and the hardware do before a kernel's first instruction: laying out the arguments,
/// and giving each wave its registers.
class Dispatch final : public Workload {
 public:
  /// Fails if the launch does not fit the kernel.
  Dispatch(const Surroundings& device, const object::Kernel& kernel, const Launch& launch);

  [[nodiscard]] Program::Code code() const { return code_; }
  [[nodiscard]] RegisterLimits register_limits() const;
  [[nodiscard]] Grid grid() const;
  [[nodiscard]] uint32_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] uint32_t lds_bytes() const override { return lds_bytes_; }
  [[nodiscard]] uint32_t group_lanes() const override { return group_lanes_; }
  [[nodiscard]] uint64_t group_count() const override;
  [[nodiscard]] bool is_cooperative() const override { return launch_.cooperative; }

  void start(Machine& machine, Group& group, uint64_t number) const override;

 private:
  /// Read-only memory that lasts for the launch; `address` receives its address.
  std::span<uint8_t> add_constant_data(std::string name, uint64_t size, uint64_t& address);
  void check_geometry();
  void write_arguments();
  void write_argument(size_t index, const object::ArgumentMetadata& slot);
  [[nodiscard]] uint64_t hidden_argument(std::string_view kind) const;
  void write_packet();
  [[nodiscard]] uint32_t dimensions() const;

  void start_wave(Wave& wave) const;
  void set_user_sgprs(Wave& wave) const;
  void set_system_sgprs(Wave& wave) const;
  void set_workitem_ids(Wave& wave) const;

  const object::Kernel& kernel_;
  const object::KernelDescriptor& descriptor_;
  const Launch& launch_;
  AddressSpace& space_;
  HostServices& host_;
  Program::Code code_;
  std::span<uint8_t> arguments_;
  std::span<const uint64_t> buffer_addresses_;
  uint64_t arguments_address_ = 0;
  uint64_t packet_address_ = 0;
  uint64_t queue_address_ = 0;
  uint64_t lds_bytes_ = 0;
  uint32_t scratch_bytes_ = 0;
  uint32_t group_lanes_ = 0;
};

}  // namespace comber::emu
