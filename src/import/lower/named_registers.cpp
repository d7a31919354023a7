#include "import/lower/named_registers.h"

#include "ir/inline_assembly.h"
#include "program/hardware_field.h"

namespace comber::import {

using ir::Type;
using ir::Value;

namespace {

/// The operand of `s_getreg` and `s_setreg` for a register's lowest bits.
constexpr uint32_t low_field(uint32_t hardware_register, uint32_t bits) { return hardware_register | (bits - 1) << 11; }
constexpr uint32_t mode_id = 1;
/// An environment is these two, as AMDGPUUsage lays it out: MODE's controls, and the exceptions that TRAPSTS has seen.
constexpr std::array environment_fields{low_field(mode_id, 23), low_field(3, 5)};
/// Rounding, denormals, clamp, IEEE, the exception enables, and FP16_OVFL.
constexpr uint32_t float_mode_bits = 0x87f3ff;

/// A volatile statement, so that it keeps its place among the program's own inline assembly.
Value add_statement(ir::Builder& builder, ir::Function& function, std::string text, Type result,
                    std::span<const Value> inputs) {
  const bool has_result = result != Type::none;
  function.assembly.push_back({std::move(text), ir::Constraints(has_result ? "=s" : "s"),
                               has_result ? std::vector{result} : std::vector<Type>(), true});
  return builder.op(ir::Op::inline_asm, result, inputs, static_cast<uint32_t>(function.assembly.size() - 1));
}

}  // namespace

Parts read_register(Context& cx, const Node& call) {
  const std::string_view name = cx.metadata_text(cx.operand(call, 0));
  const unsigned width = cx.types[call.type].width;
  if (name == "exec" || name == "exec_lo" || name == "exec_hi") {
    const Value mask = cx.b.intrinsic(ir::Intrinsic::ballot, ir::dwords_type(cx.target.mask_dwords()), {cx.b.b1(true)});
    const Parts halves = cx.packer.regroup(cx.integers.from_unsigned(mask, 64), 32, 2);
    return cx.packer.regroup(halves.subspan(name == "exec_hi" ? 1 : 0), width, 1);
  }
  const bool is_pair = name == "flat_scratch";
  if (!is_pair && name != "m0" && name != "flat_scratch_lo" && name != "flat_scratch_hi")
    fail("the register '{}' cannot be read; exec, m0 and flat_scratch can", name);
  const unsigned bits = is_pair ? 64 : 32;
  if (width != bits) fail("the register '{}' has {} bits, not {}", name, bits, width);
  const auto read = [&](std::string_view source) {
    return add_statement(cx.b, cx.function, fmt::format("s_mov_b32 $0, {}", source), Type::b32, {});
  };
  if (name == "m0") return cx.integers.from_unsigned(read(name), 32);
  const auto half = [&](bool is_high) {
    if (cx.target.processor->generation == 9) return read(is_high ? "flat_scratch_hi" : "flat_scratch_lo");
    // Later chips have it among the hardware registers.
    constexpr uint32_t low_id = 20;
    const HardwareField field{.id = is_high ? low_id + 1 : low_id};
    return cx.b.intrinsic(ir::Intrinsic::s_getreg, Type::b32, {cx.b.b32(field.encode())});
  };
  const Value first = half(name == "flat_scratch_hi");
  return cx.integers.from_unsigned(is_pair ? cx.b.concat(first, half(true)) : first, bits);
}

void write_register(Context& cx, const Node& call) {
  const std::string_view name = cx.metadata_text(cx.operand(call, 0));
  if (name != "m0") fail("the register '{}' cannot be written; only m0 can", name);
  if (const unsigned width = cx.operand_type(call, 1).width; width != 32)
    fail("the register 'm0' has 32 bits, not {}", width);
  const Value value = cx.b.intrinsic(ir::Intrinsic::readfirstlane, Type::b32, {cx.dword(call, 1)});
  add_statement(cx.b, cx.function, "s_mov_b32 m0, $0", Type::none, std::array{value});
}

Parts float_environment(Context& cx, Builtin kind, const Node& call) {
  if (kind == Builtin::set_float_environment) {
    const Parts halves = cx.packer.regroup(cx.integers.resize(cx.parts(call, 0), 64, false), 32, 2);
    for (unsigned i = 0; i < 2; ++i)
      cx.b.intrinsic(ir::Intrinsic::s_setreg, Type::none, {cx.b.b32(environment_fields[i]), cx.packer.bits(halves[i])});
    return {};
  }
  const auto read = [&](uint32_t field) {
    return cx.b.intrinsic(ir::Intrinsic::s_getreg, Type::b32, {cx.b.b32(field)});
  };
  const unsigned width = cx.types[call.type].width;
  if (kind == Builtin::get_float_mode)
    return cx.integers.from_unsigned(cx.b.and_imm(read(low_field(mode_id, 24)), float_mode_bits), width);
  const Value mode = read(environment_fields[0]);
  return cx.integers.from_unsigned(cx.b.concat(mode, read(environment_fields[1])), width);
}

}  // namespace comber::import
