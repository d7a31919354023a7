#pragma once

#include <optional>
#include <random>

#include "isa/codec.h"
#include "isa/table.h"

namespace comber::isa::testing {

/// Draws instructions from what table.h says that a chip accepts.
class RandomInstructions {
 public:
  RandomInstructions(const Target& target, unsigned seed) : target_(target), random_(seed) {}

  /// One that can be encoded; empty if many tries find none.
  std::optional<Decoded> single(Opcode opcode, Form form);
  std::optional<Decoded> pair(Opcode x, Opcode y);

 private:
  unsigned below(uint64_t bound) { return random_() % bound; }
  bool one_in(unsigned chances) { return below(chances) == 0; }
  Instruction draw_image(Opcode opcode);
  Instruction draw(Opcode opcode, Form form);
  void draw_vector_modifiers(Instruction& instruction);
  Instruction draw_graphics(Instruction instruction);
  void draw_memory_modifiers(Instruction& instruction);
  void draw_operand(Instruction& instruction, unsigned slot);
  Reg draw_scalar(unsigned dwords, bool is_ordinary);

  Target target_;
  std::mt19937_64 random_;
};

}  // namespace comber::isa::testing
