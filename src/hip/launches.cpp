// Launching kernels, and asking about them.
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <vector>

#include "emu/host/properties.h"
#include "hip/runtime.h"
#include "object/source_places.h"

namespace comber::hip {
namespace {

using emu::Properties;

struct Configuration {
  Dim3 groups;
  Dim3 group_size;
  size_t dynamic_lds;
  Stream* stream;
  bool cooperative = false;
};

/// What `<<<...>>>` has set aside for the kernel's stub.
thread_local std::vector<Configuration> configurations;

/// A pointer to each argument, or else a list of keys and values that leads to all of them in one buffer.
struct Arguments {
  void** each = nullptr;
  void** extra = nullptr;
};

uint32_t largest_group(const Function& function) {
  const uint32_t declared = function.kernel->metadata->max_flat_workgroup_size;
  return declared == 0 ? Properties::largest_group : std::min(declared, Properties::largest_group);
}

uint32_t most_dynamic_lds(const Function& function) {
  const uint32_t all = function.kernel->target.processor->lds_bytes;
  return all - std::min(function.kernel->descriptor.group_segment_fixed_size, all);
}

uint8_t* packed_arguments(void** extra) {
  enum : uint8_t { buffer = 1, size, end };
  require(address_of(extra[0]) == buffer && address_of(extra[2]) == size && address_of(extra[4]) == end);
  return static_cast<uint8_t*>(extra[1]);
}

std::vector<emu::Argument> convert(const Function& function, Arguments given) {
  require(given.each == nullptr || given.extra == nullptr);
  uint8_t* packed = given.extra == nullptr ? nullptr : packed_arguments(given.extra);
  std::vector<emu::Argument> arguments;
  for (const object::ArgumentMetadata& slot : function.kernel->metadata->args) {
    if (slot.is_hidden()) continue;
    require(packed != nullptr || (given.each != nullptr && given.each[arguments.size()] != nullptr));
    uint8_t* value = packed != nullptr ? packed + slot.offset : static_cast<uint8_t*>(given.each[arguments.size()]);
    arguments.push_back({emu::Argument::Kind::value, {value, slot.size}});
  }
  return arguments;
}

/// `bad_shape` is the error for a grid or a workgroup that no kernel could have.
emu::Launch check_launch(Runtime& runtime, const Function& function, const Configuration& given, Status bad_shape) {
  // The limit on the stack includes the part whose size is fixed.
  const size_t fixed = function.kernel->descriptor.private_segment_fixed_size;
  emu::Launch launch{.groups = {given.groups.x, given.groups.y, given.groups.z},
                     .group_size = {given.group_size.x, given.group_size.y, given.group_size.z},
                     .dimensions = 3,
                     .dynamic_lds = static_cast<uint32_t>(given.dynamic_lds),
                     .stack = static_cast<uint32_t>(std::max(runtime.limits.stack, fixed) - fixed),
                     .cooperative = given.cooperative};
  const auto check = [&](bool condition, Status status, std::string_view cause) {
    if (!condition) runtime.refuse(status, fmt::format("kernel `{}`: {}", object::demangle(function.name), cause));
  };
  uint64_t lanes = 1;
  double groups = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint64_t along = uint64_t{launch.groups[axis]} * launch.group_size[axis];
    check(along != 0 && along <= UINT32_MAX, bad_shape, "the grid is empty, or has 2^32 lanes along an axis");
    lanes *= launch.group_size[axis];
    groups *= launch.groups[axis];
    check(lanes <= Properties::largest_group, bad_shape, "a workgroup has more than 1024 lanes");
  }
  check(lanes <= largest_group(function), Status::launch_failure, "the workgroup exceeds its launch bounds");
  check(given.dynamic_lds <= most_dynamic_lds(function),
        given.cooperative ? Status::cooperative_launch_too_large : Status::invalid_value,
        "it needs more LDS than the chip has");
  check(!given.cooperative ||
            groups <= Properties::compute_units * emu::resident_groups(*function.kernel, lanes, given.dynamic_lds),
        Status::cooperative_launch_too_large, "the workgroups do not all fit at once");
  return launch;
}

/// The kernel and the instructions that a warning names, which stay the same from one launch to the next.
std::string subject_of(const Function& function, std::string_view warning) {
  constexpr std::string_view before_address = "` at 0x";
  std::set<std::string_view> addresses;
  for (size_t at = 0; (at = warning.find(before_address, at)) != std::string_view::npos;) {
    at += before_address.size();
    addresses.insert(warning.substr(at, warning.find_first_not_of("0123456789abcdef", at) - at));
  }
  return fmt::format("{} {:#x} {}", function.name, function.module->image().base, fmt::join(addresses, " "));
}

/// Adds what the emulator's report of a fault lacks.
Diagnostic explained(const Function& function, Diagnostic fault) {
  const auto mentions = [&](const std::string& words) { return fault.message.find(words) != std::string::npos; };
  const std::string name = object::demangle(function.name);
  if (!mentions('`' + name + '`')) fault.function = name;
  if (function.kernel->descriptor.uses_dynamic_stack != 0 && mentions("at scratch address"))
    fault.message += "; if the stack has overflowed, raise hipLimitStackSize with hipDeviceSetLimit";
  return fault;
}

/// As on a GPU, the launch of a kernel that faults succeeds, and the next wait fails.
void launch(Runtime& runtime, const Function& function, const Configuration& given, Arguments arguments,
            Status bad_shape = Status::invalid_configuration) {
  runtime.streams.get(given.stream);
  emu::Launch launch = check_launch(runtime, function, given, bad_shape);
  launch.arguments = convert(function, arguments);
  runtime.note(emu::journal::Event::launch);
  try {
    const emu::Report report = runtime.device.launch(*function.module, *function.kernel, launch, runtime.options);
    for (const std::string& warning : report.warnings) runtime.warn_once(subject_of(function, warning), warning);
  } catch (const Error& error) {
    runtime.report(explained(function, error.diagnostic));
    runtime.pending = Status::launch_failure;
  }
}

template <typename Launch>
void between(Runtime& runtime, Event* start, Event* stop, const Launch& launch) {
  if (start != nullptr) runtime.streams.record(start);
  launch();
  if (stop != nullptr) runtime.streams.record(stop);
}

void count_resident_groups(int* groups, const Function& function, int group_size, size_t dynamic_lds, unsigned flags) {
  require(group_size > 0 && flags <= 1);
  out(groups) = static_cast<int>(emu::resident_groups(*function.kernel, group_size, dynamic_lds));
}

/// The largest workgroup among those that keep the most lanes resident.
void choose_group_size(int* groups, int* group_size, const Function& function, size_t dynamic_lds, int limit) {
  const uint32_t wave = function.kernel->target.wave_size;
  const uint32_t most = limit <= 0 ? largest_group(function) : std::min<uint32_t>(limit, largest_group(function));
  out(groups) = out(group_size) = 0;
  uint32_t best = 0;
  for (uint32_t size = most; size != 0; size = (size - 1) / wave * wave) {
    const uint32_t resident = emu::resident_groups(*function.kernel, size, dynamic_lds);
    if (resident * size <= best) continue;
    best = resident * size;
    *group_size = static_cast<int>(size);
    *groups = static_cast<int>(resident * Properties::compute_units);
  }
}

FunctionAttributes attributes_of(const Function& function) {
  const object::Kernel& kernel = *function.kernel;
  const emu::Properties chip(kernel.target);
  const int version = chip.major * 10 + chip.minor;
  return {.binary_version = version,
          .scratch_bytes = kernel.descriptor.private_segment_fixed_size,
          .most_dynamic_lds = static_cast<int>(most_dynamic_lds(function)),
          .largest_group = static_cast<int>(largest_group(function)),
          .registers = static_cast<int>(kernel.metadata->vgpr_count),
          .ptx_version = version,
          .lds_bytes = kernel.descriptor.group_segment_fixed_size};
}

}  // namespace

HIP_EXPORT Status __hipPushCallConfiguration(Dim3 groups, Dim3 group_size, size_t dynamic_lds, Stream* stream) {
  return call([&](Runtime&) { configurations.push_back({groups, group_size, dynamic_lds, stream}); });
}

HIP_EXPORT Status __hipPopCallConfiguration(Dim3* groups, Dim3* group_size, size_t* dynamic_lds, Stream** stream) {
  return call([&](Runtime&) {
    require(!configurations.empty(), Status::missing_configuration);
    const Configuration& last = configurations.back();
    *groups = last.groups;
    *group_size = last.group_size;
    *dynamic_lds = last.dynamic_lds;
    *stream = last.stream;
    configurations.pop_back();
  });
}

HIP_EXPORT Status hipLaunchKernel(const void* stub, Dim3 groups, Dim3 group_size, void** arguments, size_t dynamic_lds,
                                  Stream* stream) {
  return submit([&](Runtime& runtime) {
    launch(runtime, runtime.modules.function(stub), {groups, group_size, dynamic_lds, stream}, {arguments});
  });
}
HIP_PER_THREAD(hipLaunchKernel);

HIP_EXPORT Status hipExtLaunchKernel(const void* stub, Dim3 groups, Dim3 group_size, void** arguments,
                                     size_t dynamic_lds, Stream* stream, Event* start, Event* stop) {
  return submit([&](Runtime& runtime) {
    between(runtime, start, stop, [&] {
      launch(runtime, runtime.modules.function(stub), {groups, group_size, dynamic_lds, stream}, {arguments});
    });
  });
}

HIP_EXPORT Status hipLaunchCooperativeKernel(const void* stub, Dim3 groups, Dim3 group_size, void** arguments,
                                             unsigned dynamic_lds, Stream* stream) {
  return submit([&](Runtime& runtime) {
    launch(runtime, runtime.modules.function(stub), {groups, group_size, dynamic_lds, stream, true}, {arguments});
  });
}
HIP_PER_THREAD(hipLaunchCooperativeKernel);

HIP_EXPORT Status hipModuleLaunchKernel(const Function* function, unsigned groups_x, unsigned groups_y,
                                        unsigned groups_z, unsigned x, unsigned y, unsigned z, unsigned dynamic_lds,
                                        Stream* stream, void** arguments, void** extra) {
  return submit([&](Runtime& runtime) {
    launch(runtime, runtime.modules.checked(function), {{groups_x, groups_y, groups_z}, {x, y, z}, dynamic_lds, stream},
           {arguments, extra}, Status::invalid_value);
  });
}

HIP_EXPORT Status hipModuleLaunchCooperativeKernel(const Function* function, unsigned groups_x, unsigned groups_y,
                                                   unsigned groups_z, unsigned x, unsigned y, unsigned z,
                                                   unsigned dynamic_lds, Stream* stream, void** arguments) {
  return submit([&](Runtime& runtime) {
    launch(runtime, runtime.modules.checked(function),
           {{groups_x, groups_y, groups_z}, {x, y, z}, dynamic_lds, stream, true}, {arguments}, Status::invalid_value);
  });
}

/// The grid is given in lanes.
HIP_EXPORT Status hipExtModuleLaunchKernel(const Function* function, uint32_t lanes_x, uint32_t lanes_y,
                                           uint32_t lanes_z, uint32_t x, uint32_t y, uint32_t z, size_t dynamic_lds,
                                           Stream* stream, void** arguments, void** extra, Event* start, Event* stop) {
  return submit([&](Runtime& runtime) {
    const Dim3 size{std::min(x, lanes_x), std::min(y, lanes_y), std::min(z, lanes_z)};
    require(size.x != 0 && size.y != 0 && size.z != 0, Status::invalid_configuration);
    if (lanes_x % size.x != 0 || lanes_y % size.y != 0 || lanes_z % size.z != 0)
      fail("a grid that is no multiple of its workgroup is not implemented");
    const Configuration given{{lanes_x / size.x, lanes_y / size.y, lanes_z / size.z}, size, dynamic_lds, stream};
    between(runtime, start, stop,
            [&] { launch(runtime, runtime.modules.checked(function), given, {arguments, extra}); });
  });
}
// Older headers declare it as C++.
HIP_ALIAS(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
          hipExtModuleLaunchKernel);

HIP_EXPORT Status hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* groups, const void* stub, int group_size,
                                                                        size_t dynamic_lds, unsigned flags) {
  return call([&](Runtime& runtime) {
    count_resident_groups(groups, runtime.modules.function(stub), group_size, dynamic_lds, flags);
  });
}

HIP_EXPORT Status hipOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, const void* stub, int group_size,
                                                               size_t dynamic_lds) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(groups, stub, group_size, dynamic_lds, 0);
}

HIP_EXPORT Status hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* groups, const Function* function,
                                                                              int group_size, size_t dynamic_lds,
                                                                              unsigned flags) {
  return call([&](Runtime& runtime) {
    require(function != nullptr);
    count_resident_groups(groups, runtime.modules.checked(function), group_size, dynamic_lds, flags);
  });
}

HIP_EXPORT Status hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, const Function* function,
                                                                     int group_size, size_t dynamic_lds) {
  return hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(groups, function, group_size, dynamic_lds, 0);
}

HIP_EXPORT Status hipOccupancyMaxPotentialBlockSize(int* groups, int* group_size, const void* stub, size_t dynamic_lds,
                                                    int limit) {
  return call([&](Runtime& runtime) {
    require(stub != nullptr || Runtime::abi() > 5);
    choose_group_size(groups, group_size, runtime.modules.function(stub), dynamic_lds, limit);
  });
}

HIP_EXPORT Status hipModuleOccupancyMaxPotentialBlockSize(int* groups, int* group_size, const Function* function,
                                                          size_t dynamic_lds, int limit) {
  return call([&](Runtime& runtime) {
    require(function != nullptr);
    choose_group_size(groups, group_size, runtime.modules.checked(function), dynamic_lds, limit);
  });
}
HIP_ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipModuleOccupancyMaxPotentialBlockSize);

HIP_EXPORT Status hipFuncGetAttributes(FunctionAttributes* attributes, const void* stub) {
  return call([&](Runtime& runtime) { out(attributes) = attributes_of(runtime.modules.function(stub)); });
}

HIP_EXPORT Status hipFuncGetAttribute(int* value, unsigned attribute, const Function* function) {
  return call([&](Runtime& runtime) {
    const FunctionAttributes all = attributes_of(runtime.modules.checked(function));
    const std::array values{all.largest_group,
                            static_cast<int>(all.lds_bytes),
                            static_cast<int>(all.constant_bytes),
                            static_cast<int>(all.scratch_bytes),
                            all.registers,
                            all.ptx_version,
                            all.binary_version,
                            all.cache_mode,
                            all.most_dynamic_lds,
                            all.preferred_carveout};
    require(attribute < values.size());
    out(value) = values[attribute];
  });
}

// AMD's GPUs have neither a choice of cache and LDS nor a limit to raise, so these only check their arguments.

HIP_EXPORT Status hipFuncSetAttribute(const void* stub, int attribute, int value) {
  enum : uint8_t { dynamic_lds = 8, carveout };
  return call([&](Runtime& runtime) {
    const auto most = static_cast<int>(most_dynamic_lds(runtime.modules.function(stub)));
    require(attribute == dynamic_lds ? value >= 0 && value <= most
                                     : attribute == carveout && value >= -1 && value <= 100);
  });
}

HIP_EXPORT Status hipFuncSetCacheConfig(const void* stub, unsigned choice) {
  return call([&](Runtime& runtime) {
    runtime.modules.function(stub);
    require(choice <= 3);
  });
}

HIP_EXPORT Status hipFuncSetSharedMemConfig(const void* stub, unsigned choice) {
  return call([&](Runtime& runtime) {
    runtime.modules.function(stub);
    require(choice <= 2);
  });
}

}  // namespace comber::hip
