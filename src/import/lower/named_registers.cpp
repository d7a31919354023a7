// llvm.read_register and llvm.write_register.
#include "import/lower/lowering.h"
#include "ir/inline_assembly.h"
#include "support/hardware_field.h"

namespace comber::import {

using ir::Type;
using ir::Value;

namespace {

/// A volatile statement, so that it keeps its place among the program's own inline assembly.
Value add_statement(ir::Builder& builder, ir::Function& function, std::string text, Type result,
                    std::span<const Value> inputs) {
  const bool has_result = result != Type::none;
  function.assembly.push_back({std::move(text), ir::Constraints(has_result ? "=s" : "s"),
                               has_result ? std::vector{result} : std::vector<Type>(), true});
  return builder.op(ir::Op::inline_asm, result, inputs, static_cast<uint32_t>(function.assembly.size() - 1));
}

}  // namespace

Parts Lowering::read_register(const Node& call) {
  const std::string_view name = metadata_text(operand(call, 0));
  const unsigned width = types_[call.type].width;
  if (name == "exec" || name == "exec_lo" || name == "exec_hi") {
    const Value mask = b_.intrinsic(ir::Intrinsic::ballot, ir::dwords_type(target_.mask_dwords()), {b_.b1(true)});
    const Parts halves = packer_.regroup(integers_.from_unsigned(mask, 64), 32, 2);
    return packer_.regroup(halves.subspan(name == "exec_hi" ? 1 : 0), width, 1);
  }
  const bool is_pair = name == "flat_scratch";
  if (!is_pair && name != "m0" && name != "flat_scratch_lo" && name != "flat_scratch_hi")
    fail("the register '{}' cannot be read; exec, m0 and flat_scratch can", name);
  const unsigned bits = is_pair ? 64 : 32;
  if (width != bits) fail("the register '{}' has {} bits, not {}", name, bits, width);
  const auto read = [&](std::string_view source) {
    return add_statement(b_, function_, fmt::format("s_mov_b32 $0, {}", source), Type::b32, {});
  };
  if (name == "m0") return integers_.from_unsigned(read(name), 32);
  const auto half = [&](bool is_high) {
    if (target_.processor->generation == 9) return read(is_high ? "flat_scratch_hi" : "flat_scratch_lo");
    // Later chips have it among the hardware registers.
    constexpr uint32_t low_id = 20;
    const HardwareField field{.id = is_high ? low_id + 1 : low_id};
    return b_.intrinsic(ir::Intrinsic::s_getreg, Type::b32, {b_.b32(field.encode())});
  };
  const Value first = half(name == "flat_scratch_hi");
  return integers_.from_unsigned(is_pair ? b_.concat(first, half(true)) : first, bits);
}

void Lowering::write_register(const Node& call) {
  const std::string_view name = metadata_text(operand(call, 0));
  if (name != "m0") fail("the register '{}' cannot be written; only m0 can", name);
  if (const unsigned width = type_of(operand(call, 1)).width; width != 32)
    fail("the register 'm0' has 32 bits, not {}", width);
  const Value value = b_.intrinsic(ir::Intrinsic::readfirstlane, Type::b32, {dword(call, 1)});
  add_statement(b_, function_, "s_mov_b32 m0, $0", Type::none, std::array{value});
}

}  // namespace comber::import
