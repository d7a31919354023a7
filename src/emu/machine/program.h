#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "emu/machine/step.h"

namespace comber::object {
struct CodeObject;
}

namespace comber::emu {

class Hazards;

/// The registers that a kernel's descriptor asks for.
struct RegisterLimits {
  unsigned sgprs = 0;
  unsigned vgprs = 0;
  unsigned agprs = 0;
};

/// A kernel's code. Each instruction is decoded and bound when a wave first reaches it.
class Program {
 public:
  struct Code {
    std::span<const uint8_t> bytes;
    uint64_t address = 0;    ///< Of the first byte, in the emulator's memory.
    uint64_t load_bias = 0;  ///< Messages subtract it, to show the addresses that a disassembler does.
    Hazards* hazards = nullptr;
    const object::CodeObject* object = nullptr;  ///< For the places in the source.
  };

  /// Thrown by `fetch`, where there is no instruction that can run.
  struct Undecodable {
    std::string cause;
  };

  Program(const isa::Target& target, Code code, RegisterLimits limits);

  const Step& fetch(uint64_t address, uint32_t window) {
    const uint64_t index = std::rotr(address - code_.address, 2);
    const Step* step = index < by_dword_.size() ? by_dword_[index] : nullptr;
    return step != nullptr && step->window == window ? *step : fetch_slowly(address, window);
  }
  [[nodiscard]] const Step& step(uint32_t id) const { return steps_[id]; }
  [[nodiscard]] size_t step_count() const { return steps_.size(); }
  [[nodiscard]] const RegisterLimits& limits() const { return limits_; }

  /// The address that a disassembler shows.
  [[nodiscard]] uint64_t offset(const Step& step) const { return step.address - code_.load_bias; }
  [[nodiscard]] std::string text(const Step& step) const;
  /// The instruction's text, address and place in the source, for a message.
  [[nodiscard]] std::string describe(const Step& step) const;
  /// Fails if the kernel's descriptor does not ask for these registers.
  void check_limits(const RegisterUse& use) const;

 private:
  const Step& fetch_slowly(uint64_t address, uint32_t window);
  const Step& find_or_decode(uint64_t address, uint32_t window);
  Step& add_step(const isa::Instruction& instruction, uint64_t address, uint32_t window);
  void prepare(Step& step) const;

  const isa::Target& target_;
  Code code_;
  RegisterLimits limits_;
  std::vector<Step*> by_dword_;
  std::deque<Step> steps_;
};

}  // namespace comber::emu
