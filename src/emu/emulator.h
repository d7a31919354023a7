#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "emu/shader/launch.h"
#include "emu/statistics.h"
#include "emu/texture/descriptors.h"

namespace comber::object {
struct CodeObject;
}

namespace comber::emu {

/// One explicit argument of a kernel.
struct Argument {
  enum class Kind : uint8_t { value, buffer, local, null };
  /// Eight of the bytes hold an offset into a buffer, which is an address while the kernel runs.
  struct Pointer {
    uint64_t at = 0;
    size_t target = 0;  ///< For `Launch::part`.
  };
  /// Bytes that become a descriptor for the chip when the kernel starts.
  struct Descriptor {
    uint64_t at = 0;
    std::variant<Image, Sampler> contents;
    size_t texels = 0;  ///< Of an image, for `Launch::part`.

    [[nodiscard]] size_t bytes() const {
      const Image* image = std::get_if<Image>(&contents);
      return image != nullptr && !image->is_buffer ? sizeof(ImageWords) : sizeof(SamplerWords);
    }
  };

  Kind kind = Kind::null;
  /// A value's bytes, or a buffer, which the kernel changes in place. Overlapping buffers alias in the kernel too.
  std::span<uint8_t> bytes;
  uint32_t local_bytes = 0;
  std::vector<Pointer> pointers;
  std::string name;  ///< Of a buffer, for messages; its number if empty.
  std::vector<Descriptor> descriptors;
};

struct Launch {
  std::string kernel;
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::array<uint32_t, 3> group_size{1, 1, 1};
  std::array<uint64_t, 3> global_offset{};
  uint32_t dimensions = 0;  ///< Zero: as many as the sizes need.
  uint32_t dynamic_lds = 0;
  uint32_t stack = 16384;  ///< Bytes per lane, for a kernel whose stack has no fixed size.
  std::vector<Argument> arguments;
  bool cooperative = false;             ///< All workgroups run at once.
  std::vector<Argument> other_buffers;  ///< Those that only stored pointers lead to.
  /// With this, the launch is of a shader, and all its memory is among the other buffers.
  std::optional<ShaderLaunch> shader;

  /// The arguments, and then the other buffers.
  [[nodiscard]] size_t part_count() const { return arguments.size() + other_buffers.size(); }
  [[nodiscard]] const Argument& part(size_t index) const {
    return index < arguments.size() ? arguments[index] : other_buffers[index - arguments.size()];
  }
  [[nodiscard]] std::string part_name(size_t index) const;
  /// Adds its target's address to each stored pointer, or subtracts it if `direction` is -1.
  void move_pointers(std::span<const uint64_t> addresses, int direction) const;
  void write_descriptors(std::span<const uint64_t> addresses, const isa::Target& target) const;
};

struct Options {
  /// Wave-instructions that may run without any wave ending.
  uint64_t step_limit = 100'000'000;
  bool statistics = false;
  std::FILE* trace = nullptr;  ///< Receives every instruction with its results.
};

struct Report {
  uint64_t instructions = 0;          ///< Wave-instructions executed.
  std::vector<std::string> warnings;  ///< Races, and other things that may be harmless.
  Statistics statistics;              ///< Only if asked for.
};

/// Runs a kernel to its end, on a device of its own. emu/device.h has one that lasts.
///
/// Fails if the launch does not fit the kernel, or if the code breaks a rule of the machine (docs/emulator.md lists
/// them); the message then names the instruction, the wave and the lane.
Report run_kernel(const object::CodeObject& code, const Launch& launch, const Options& options = {});

}  // namespace comber::emu
