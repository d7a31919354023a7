#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "check/check.h"
#include "isa/instruction.h"
#include "isa/table.h"

namespace comber::emu {

struct LaneIo;
struct ScalarIo;
struct Step;
struct Wave;

/// How a vector ALU operand is read or written. A kernel sees 16-bit integers as `i32` and 16-bit floats as `f64`.
enum class LaneType : uint8_t { none, mask, u16, i16, f16, bf16, b32, i32, f32, b64, f64 };

/// An operation that treats each lane alike.
struct LaneOp {
  enum class Denormals : uint8_t { by_mode, flushed, inputs_kept };

  void (*kernel)(LaneIo&) = nullptr;
  std::array<LaneType, 4> sources{};
  LaneType result = LaneType::none;
  bool has_flag = false;  ///< Also gives a lane mask, as a second result.
  Denormals denormals = Denormals::by_mode;
};

/// Operations of one order finish in the sequence in which they were issued.
enum class Order : uint8_t { unordered, vector_memory, lds, gds, parameter, async_load, async_store, tensor };

enum class AtomicOp : uint8_t {
  none,
  swap,
  compare_swap,   ///< The new value, then the one to compare with.
  compare_store,  ///< The other way round.
  add,
  sub,
  reverse_sub,
  sub_clamp,
  sub_if_enough,
  increment,
  decrement,
  signed_min,
  signed_max,
  unsigned_min,
  unsigned_max,
  bit_and,
  bit_or,
  bit_xor,
  mask_or,
  float_add,
  float_min,
  float_max,
  float_compare_swap,
  float_compare_store,
  packed_f16_add,
  packed_bf16_add,
};

/// What a memory instruction does with each lane's data.
struct MemoryOp {
  enum class Kind : uint8_t { load, store, atomic, to_lds, from_lds };
  enum class Half : uint8_t { neither, low, high };

  Kind kind = Kind::load;
  uint8_t bytes = 0;
  bool is_signed = false;
  Half half = Half::neither;
  AtomicOp atomic = AtomicOp::none;
  uint8_t transposed_bits = 0;  ///< The element size of a transposing load.
};

/// A run of registers that an instruction reads or writes.
struct RegisterUse {
  static constexpr uint8_t low_half = 1, high_half = 2, whole = 3;

  isa::Reg first = 0;
  uint8_t count = 0;
  uint8_t halves = whole;
  bool written = false;
};

using Handler = void (*)(Wave&, const Step&);

/// A decoded instruction, bound to the code that executes it.
struct Step {
  Handler run = nullptr;
  uint8_t bytes = 0;
  uint8_t register_count = 0;
  bool touches_all_lanes = false;
  Order order = Order::unordered;
  uint32_t window = 0;  ///< The Wave::register_window under which its registers were numbered.
  std::array<RegisterUse, isa::Instruction::max_operands> registers;
  std::span<const check::Hazard> hazards;  ///< Those that it is the consumer of.

  isa::Instruction instruction;
  LaneOp lanes;
  MemoryOp memory;
  uint64_t (*scalar)(ScalarIo&) = nullptr;
  uint32_t detail = 0;               ///< Whatever else its handler needs.
  std::shared_ptr<const void> plan;  ///< The same, where a number is not enough.
  bool zeroes_high_half = false;

  const isa::Row* row = nullptr;
  std::string_view name;
  uint32_t id = 0;
  uint64_t address = 0;
  const Step* partner = nullptr;  ///< The second half of a dual-issue pair.
  Step* other_window = nullptr;

  [[nodiscard]] const isa::Operand& def(unsigned index) const { return instruction.def(index); }
  [[nodiscard]] const isa::Operand& use(unsigned index) const { return instruction.use(index); }
  [[nodiscard]] const isa::Modifiers& modifiers() const { return instruction.modifiers; }
  [[nodiscard]] bool has(isa::Flag flag) const { return has_any(instruction.modifiers.flags, flag); }
};

inline bool is_register(const isa::Operand& operand) { return operand.kind == isa::Operand::Kind::reg; }
inline bool is_vector(const isa::Operand& operand) { return is_register(operand) && operand.reg >= isa::reg::v0; }
/// False for an empty slot, `off` and `null`.
inline bool is_present(const isa::Operand& operand) {
  return operand.kind != isa::Operand::Kind::none && !(is_register(operand) && operand.reg == isa::reg::null);
}
inline bool has_mod(const isa::Operand& operand, isa::OperandMod mod) { return has_any(operand.mods, mod); }
inline bool is_dpp(isa::Form form) { return form >= isa::Form::dpp && form <= isa::Form::e64_dpp8; }

}  // namespace comber::emu
