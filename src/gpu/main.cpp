// comber-gpu ANSWER describe: writes the GPU's target id, its name and the runtime's version to the file ANSWER.
// comber-gpu ANSWER compare|record CODE LAUNCH: runs a launch file. ANSWER is empty if it passes.
// If either fails, the status is 1 and ANSWER has the cause.
#include <algorithm>
#include <array>
#include <cstring>

#include "emu/launch/launch_file.h"
#include "gpu/hip_library.h"
#include "object/code_object.h"
#include "support/error.h"
#include "support/file.h"

namespace comber::gpu {
namespace {

using Kind = emu::Argument::Kind;

std::string describe(const HipLibrary& hip) {
  // In every version, the function of this name fills in hipDeviceProp_t as version 5 laid it out.
  constexpr size_t target_offset = 396;
  alignas(8) std::array<char, 4096> properties{};
  int version = 0;
  hip.call("hipGetDeviceProperties", properties.data(), 0);
  hip.call("hipRuntimeGetVersion", &version);
  return fmt::format("{}\n{}\n{}.{}\n", &properties[target_offset], properties.data(), version / 10'000'000,
                     version / 100'000 % 100);
}

/// Each argument's bytes, as many as the kernel takes.
std::vector<std::vector<uint8_t>> values_of(const emu::Launch& launch, const object::KernelMetadata& kernel,
                                            std::span<const uint64_t> addresses) {
  std::vector<std::vector<uint8_t>> values;
  for (const object::ArgumentMetadata& slot : kernel.args) {
    if (!slot.is_hidden()) values.emplace_back(slot.size);
  }
  if (values.size() != launch.arguments.size())
    fail("the kernel takes {} arguments, but the launch gives {}", values.size(), launch.arguments.size());
  for (size_t index = 0; index < values.size(); ++index) {
    const emu::Argument& given = launch.arguments[index];
    std::vector<uint8_t>& value = values[index];
    if (given.kind == Kind::local || (given.kind == Kind::null && value.size() != 8))
      fail("argument {}: HIP cannot pass a pointer to LDS", index);
    if (given.kind == Kind::null) continue;
    const size_t size = given.kind == Kind::buffer ? 8 : given.bytes.size();
    const bool is_vector_of_three = given.kind == Kind::value && size * 4 == value.size() * 3;
    if (size != value.size() && !is_vector_of_three)
      fail("argument {}: the kernel takes {} bytes, but the launch gives {}", index, value.size(), size);
    std::memcpy(value.data(),
                given.kind == Kind::buffer ? static_cast<const void*>(&addresses[index]) : given.bytes.data(), size);
  }
  return values;
}

template <typename Visit>
void for_each_buffer(const emu::Launch& launch, const Visit& visit) {
  for (size_t index = 0; index < launch.part_count(); ++index) {
    if (launch.part(index).kind == Kind::buffer) visit(index, launch.part(index).bytes);
  }
}

/// What is on the GPU goes when the process ends.
void run(const HipLibrary& hip, std::string bytes, const emu::Launch& launch) {
  if (object::read_code_object(bytes).relocatable) bytes = object::link(object::read_code_object(bytes));
  const object::CodeObject code = object::read_code_object(bytes);
  const object::Kernel* kernel = code.find_kernel(launch.kernel);
  if (kernel == nullptr || !kernel->metadata) fail("there is no kernel '{}' with metadata", launch.kernel);
  if (launch.global_offset != std::array<uint64_t, 3>{}) fail("HIP cannot launch with a global offset");

  constexpr int stack_limit = 0;
  if (kernel->descriptor.uses_dynamic_stack != 0)
    hip.call("hipDeviceSetLimit", stack_limit, size_t{launch.stack} + kernel->descriptor.private_segment_fixed_size);
  void* module = nullptr;
  void* function = nullptr;
  hip.call("hipModuleLoadData", &module, bytes.data());
  hip.call("hipModuleGetFunction", &function, module, launch.kernel.c_str());

  std::vector<uint64_t> addresses(launch.part_count());
  for_each_buffer(launch, [&](size_t index, std::span<uint8_t> data) {
    hip.call("hipMalloc", &addresses[index], std::max<size_t>(data.size(), 1));
  });
  for (size_t index = 0; index < launch.part_count(); ++index) {
    if (!launch.part(index).descriptors.empty()) fail("a launch with images or samplers runs only on the emulator");
  }
  launch.move_pointers(addresses, 1);
  for_each_buffer(launch, [&](size_t index, std::span<uint8_t> data) {
    if (!data.empty()) hip.call("hipMemcpyHtoD", addresses[index], data.data(), data.size());
  });
  std::vector<std::vector<uint8_t>> values = values_of(launch, *kernel->metadata, addresses);
  std::vector<void*> pointers;
  for (std::vector<uint8_t>& value : values) pointers.push_back(value.data());
  const auto [groups_x, groups_y, groups_z] = launch.groups;
  const auto [x, y, z] = launch.group_size;
  hip.call("hipModuleLaunchKernel", function, groups_x, groups_y, groups_z, x, y, z, launch.dynamic_lds,
           static_cast<void*>(nullptr), pointers.data(), static_cast<void**>(nullptr));
  hip.call("hipDeviceSynchronize");
  for_each_buffer(launch, [&](size_t index, std::span<uint8_t> data) {
    if (!data.empty()) hip.call("hipMemcpyDtoH", data.data(), addresses[index], data.size());
  });
  launch.move_pointers(addresses, -1);
}

std::string answer(std::span<const std::string> words) {
  if (words[0] == "describe") return describe(HipLibrary());
  using Expected = emu::LaunchFile::Expected;
  const bool records = words[0] == "record";
  const emu::LaunchFile file(words[2], records ? Expected::recorded : Expected::compared);
  run(HipLibrary(), read_file(words[1]), file.launch());
  if (records) file.record();
  std::string mismatches;
  for (const std::string& mismatch : file.mismatches()) mismatches += (mismatches.empty() ? "" : "\n") + mismatch;
  if (!mismatches.empty()) fail("{}", mismatches);
  return {};
}

}  // namespace
}  // namespace comber::gpu

int main(int count, char** words) {
  if (count < 3 || count != (std::string_view(words[2]) == "describe" ? 3 : 5)) {
    fmt::print(stderr, "This program is a part of `comber run --device`.\n");
    return 2;
  }
  try {
    comber::write_file(words[1], comber::gpu::answer(std::vector<std::string>(words + 2, words + count)));
    return 0;
  } catch (const std::exception& error) {
    comber::write_file(words[1], error.what());
    return 1;
  }
}
