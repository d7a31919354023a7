#include "regalloc/shader_scratch.h"

#include "abi/abi.h"
#include "isa/opcodes.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using isa::Opcode;
using mir::Operand;

/// Of the descriptor's last dword: the low bit of the number of lanes whose dwords are interleaved.
constexpr unsigned wave64_stride_bit = 21;

/// A buffer without bounds that interleaves the lanes' dwords.
uint32_t last_descriptor_dword(const isa::Target& target) {
  constexpr uint32_t swizzled_by_32 = 0x00c00000;
  constexpr uint32_t raw_floats = 0x31016000;
  return swizzled_by_32 | (target.wave_size == 64 ? 1U << wave64_stride_bit : 0) |
         (target.processor->generation >= 10 ? raw_floats : 0);
}

}  // namespace

void make_shader_stack_buffer(mir::Function& function, std::vector<mir::Inst>& code) {
  const auto add = [&](Opcode opcode, Operand result, std::initializer_list<Operand> sources, int32_t offset = 0) {
    code.push_back(function.make({.opcode = opcode, .modifiers = {.immediate = offset}}, {result}, sources));
  };
  const auto dwords = [&](unsigned first, unsigned count = 1) {
    return Operand::reg(function.stack_buffer + first, count);
  };
  const ShaderInterface& shader = function.info().shader;
  const bool is_compute = shader.stage == ShaderStage::compute;
  // The hardware runs two stages as one, and starts them with eight SGPRs of its own.
  const bool is_merged = shader.stage == ShaderStage::hull || shader.stage == ShaderStage::geometry;
  const abi::ScratchSource source = abi::abi_of(function.program->runtime).scratch;
  switch (source) {
    case abi::ScratchSource::none:
      fail("a shader can use scratch on {} only under Mesa or PAL", function.target.processor->name);
    case abi::ScratchSource::implicit_buffer:
      is_compute ? add(Opcode::s_mov_b64, dwords(0, 2), {Operand::reg(0, 2)})
                 : add(Opcode::s_load_dwordx2, dwords(0, 2), {Operand::reg(0, 2), {}});
      break;
    case abi::ScratchSource::symbols:
      for (unsigned i = 0; i < 2; ++i)
        add(Opcode::s_mov_b32, dwords(i), {Operand::symbol(function.program->scratch_symbols + i)});
      break;
    case abi::ScratchSource::global_table:
      shader.table_high_bits ? add(Opcode::s_mov_b32, dwords(1), {Operand::constant(*shader.table_high_bits)})
                             : add(Opcode::s_getpc_b64, dwords(0, 2), {});
      add(Opcode::s_mov_b32, dwords(0), {Operand::reg(is_merged ? 8 : 0)});
      add(Opcode::s_load_dwordx4, dwords(0, 4), {dwords(0, 2), {}}, is_compute ? 16 : 0);
      if (function.target.wave_size == 32)
        add(Opcode::s_bitset0_b32, dwords(3), {Operand::constant(wave64_stride_bit), dwords(3)});
  }
  if (source != abi::ScratchSource::global_table) {
    add(Opcode::s_mov_b32, dwords(2), {Operand::constant(~0U)});
    add(Opcode::s_mov_b32, dwords(3), {Operand::constant(last_descriptor_dword(function.target))});
  }
  add(Opcode::s_add_u32, dwords(0), {dwords(0), Operand::reg(is_merged ? 5 : shader.argument_sgprs)});
  add(Opcode::s_addc_u32, dwords(1), {dwords(1), Operand::constant(0)});
}

}  // namespace comber::regalloc
