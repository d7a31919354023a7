// What the device says about itself.
#include "emu/host/properties.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <vector>

#include "hip/runtime.h"
#include "isa/opcodes.h"

namespace comber::hip {
namespace {

/// hipDeviceProp_t has two layouts: that of version 5, and that of later ones.
struct Layout {
  size_t bytes;
  size_t chip_name;
};
constexpr std::array layouts{Layout{792, 396}, Layout{1472, 1160}};
constexpr size_t name_bytes = 256;
constexpr int none = -1;

/// One number: its hipDeviceAttribute_t, and its offset in each layout. What is not listed is zero.
struct Property {
  int attribute;
  std::array<int, 2> offsets;
  uint64_t value;
  size_t bytes = 4;
};

std::vector<Property> properties_of(const isa::Target& target) {
  using emu::Properties;
  const Properties chip(target);
  const uint64_t lds = target.processor->lds_bytes;
  const uint64_t has_images = target.supports(isa::Opcode::image_load) ? 1 : 0;
  // The emulator's clocks count instructions. At this rate, a kernel that waits for a second takes less than one.
  constexpr uint64_t kilohertz = 1000;
  constexpr uint64_t atomics_doubles_votes_shuffles_fences_grids = 0x97ff;
  return {
      {84, {256, 288}, Properties::memory_bytes, 8},   // totalGlobalMem
      {83, {320, 352}, INT_MAX, 8},                    // totalConstMem
      {74, {264, 296}, lds, 8},                        // sharedMemPerBlock
      {75, {none, 696}, lds, 8},                       // sharedMemPerBlockOptin
      {76, {none, 640}, lds, 8},                       // sharedMemPerMultiprocessor
      {10002, {376, 1416}, lds, 8},                    // maxSharedMemoryPerMultiProcessor
      {71, {272, 304}, chip.registers_per_unit},       // regsPerBlock
      {72, {none, 648}, chip.registers_per_unit},      // regsPerMultiprocessor
      {10019, {none, none}, target.processor->vgprs},  // MaxAvailableVgprsPerThread
      {87, {276, 308}, target.wave_size},              // warpSize
      {56, {280, 320}, Properties::largest_group},     // maxThreadsPerBlock
      {26, {284, 324}, Properties::largest_group},     // maxThreadsDim
      {27, {288, 328}, Properties::largest_group},
      {28, {292, 332}, Properties::largest_group},
      {29, {296, 336}, INT_MAX},  // maxGridSize
      {30, {300, 340}, 65536},
      {31, {304, 344}, 65536},
      {23, {328, 360}, chip.major},
      {61, {332, 364}, chip.minor},
      {63, {336, 388}, Properties::compute_units},                // multiProcessorCount
      {10015, {none, none}, Properties::compute_units},           // PhysicalMultiProcessorCount
      {10018, {none, none}, 1},                                   // NumberOfXccs
      {57, {344, 624}, chip.lanes_per_unit},                      // maxThreadsPerMultiProcessor
      {25, {none, 712}, chip.lanes_per_unit / target.wave_size},  // maxBlocksPerMultiProcessor
      {5, {308, 348}, kilohertz},                                 // clockRate
      {60, {312, 608}, kilohertz},                                // memoryClockRate
      {10000, {352, 1424}, kilohertz},                            // clockInstructionRate
      {10017, {none, none}, kilohertz},                           // WallClockRate
      {59, {316, 612}, 256},                                      // memoryBusWidth
      {19, {340, 616}, 4 << 20},                                  // l2CacheSize
      {58, {712, 312}, INT_MAX, 8},                               // memPitch
      {81, {720, 368}, 256, 8},                                   // textureAlignment
      {82, {728, 376}, 256, 8},                                   // texturePitchAlignment
      {10014, {none, none}, has_images},                          // ImageSupport
      {39, {668, 408}, has_images * most_texels},                 // maxTexture1D
      {41, {664, 416}, has_images * INT_MAX},                     // maxTexture1DLinear
      {43, {672, 420}, has_images * most_texels},                 // maxTexture2D
      {44, {676, 424}, has_images * most_texels},
      {49, {680, 456}, has_images * most_texels},  // maxTexture3D
      {50, {684, 460}, has_images * most_texels},
      {51, {688, 464}, has_images * most_slices},
      {none, {356, 1428}, atomics_doubles_votes_shuffles_fences_grids},  // arch
      {3, {388, 400}, 1},                                                // canMapHostMemory
      {4, {none, 684}, 1},                                               // canUseHostPointerForRegisteredMem
      {90, {none, 728}, 1},                                              // hostRegisterSupported
      {none, {none, 736}, 1},                                            // hostRegisterReadOnlySupported
      {15, {none, 664}, 1},                                              // hostNativeAtomicSupported
      {85, {none, 604}, 1},                                              // unifiedAddressing
      {24, {772, 652}, 1},                                               // managedMemory
      {9, {780, 676}, 1},                                                // concurrentManagedAccess
      {10, {656, 688}, 1},                                               // cooperativeLaunch
      {78, {none, 628}, 1},                                              // streamPrioritiesSupported
      {14, {none, 632}, 1},                                              // globalL1CacheSupported
      {20, {none, 636}, 1},                                              // localL1CacheSupported
      {10016, {none, none}, 1},                                          // FineGrainSupport
  };
}

std::string device_name(const Runtime& runtime) {
  return fmt::format("Comber's emulated {}", runtime.chip.processor->name);
}

void copy_text(char* to, size_t room, std::string_view text) { to[text.copy(to, room - 1)] = '\0'; }

void describe(const Runtime& runtime, char* structure, int device, size_t version) {
  require(structure != nullptr);
  require_device(device);
  std::memset(structure, 0, layouts[version].bytes);
  copy_text(structure, name_bytes, device_name(runtime));
  copy_text(structure + layouts[version].chip_name, name_bytes, runtime.chip.id());
  for (const Property& property : properties_of(runtime.chip)) {
    if (property.offsets[version] != none)
      std::memcpy(structure + property.offsets[version], &property.value, property.bytes);
  }
}

}  // namespace

HIP_EXPORT Status hipGetDeviceProperties(char* structure, int device) {
  return call([&](Runtime& runtime) { describe(runtime, structure, device, 0); });
}
HIP_ALIAS(hipGetDevicePropertiesR0000, hipGetDeviceProperties);

HIP_EXPORT Status hipGetDevicePropertiesR0600(char* structure, int device) {
  return call([&](Runtime& runtime) { describe(runtime, structure, device, 1); });
}

HIP_EXPORT Status hipDeviceGetAttribute(int* value, int attribute, int device) {
  return call([&](Runtime& runtime) {
    require(value != nullptr);
    require_device(device);
    require((attribute >= 0 && attribute <= 91) || (attribute >= 10000 && attribute <= 10020));
    const std::vector<Property> all = properties_of(runtime.chip);
    const auto found = std::ranges::find(all, attribute, &Property::attribute);
    *value = found == all.end() ? 0 : static_cast<int>(std::min<uint64_t>(found->value, INT_MAX));
  });
}

HIP_EXPORT Status hipDeviceComputeCapability(int* major, int* minor, int device) {
  return call([&](Runtime& runtime) {
    require_device(device);
    out(major) = emu::Properties(runtime.chip).major;
    out(minor) = emu::Properties(runtime.chip).minor;
  });
}

HIP_EXPORT Status hipDeviceTotalMem(size_t* bytes, int device) {
  return call([&](Runtime&) {
    require_device(device);
    out(bytes) = emu::Properties::memory_bytes;
  });
}

HIP_EXPORT Status hipDeviceGetName(char* name, int room, int device) {
  return call([&](Runtime& runtime) {
    require_device(device);
    require(name != nullptr && room > 0);
    copy_text(name, room, device_name(runtime));
  });
}

HIP_EXPORT Status hipDeviceGetUuid(std::array<char, 16>* id, int device) {
  return call([&](Runtime&) {
    require_device(device);
    out(id) = {};
  });
}

HIP_EXPORT Status hipDeviceGetPCIBusId(char* id, int room, int device) {
  return call([&](Runtime&) {
    constexpr std::string_view text = "0000:00:00.0";
    require_device(device);
    require(id != nullptr && room > 0);
    copy_text(id, room, text);
    require(static_cast<size_t>(room) > text.size());
  });
}

HIP_EXPORT Status hipDeviceGetByPCIBusId(int* device, const char* id) {
  return call([&](Runtime&) {
    std::array<unsigned, 3> place{};
    require(id != nullptr && std::sscanf(id, "%x:%x:%x", place.data(), &place[1], &place[2]) == 3 &&
            place == std::array{0U, 0U, 0U});
    out(device) = 0;
  });
}

}  // namespace comber::hip
