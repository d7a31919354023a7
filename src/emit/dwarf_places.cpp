// Expressions for registers and memory, and call frame information.
#include <llvm/BinaryFormat/Dwarf.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "emit/dwarf.h"
#include "mir/stack.h"
#include "object/elf_file.h"
#include "support/leb128.h"

namespace comber::emit {
namespace {

using namespace llvm::dwarf;
using Target = DebugSection::Reference::Target;

constexpr unsigned program_counter = 16;
enum AddressSpace : uint8_t { local = 3, private_lane = 5, private_wave = 6 };

unsigned register_number(const isa::Target& target, isa::Reg reg) {
  const bool is_wide = target.wave_size == 64;
  if (reg >= isa::reg::a0) return (is_wide ? 3072 : 2048) + reg - isa::reg::a0;
  if (reg >= isa::reg::v0 + 512) return 3584 + reg - isa::reg::v0 - 512;
  if (reg >= isa::reg::v0) return (is_wide ? 2560 : 1536) + reg - isa::reg::v0;
  if (reg >= isa::reg::vcc) return is_wide ? 768 : 512;
  return reg < 64 ? 32 + reg : 1024 + reg;
}

class Expression {
 public:
  Expression& op(unsigned code) {
    bytes += static_cast<char>(code);
    return *this;
  }
  Expression& op(unsigned code, uint64_t operand) {
    append_uleb128(op(code).bytes, operand);
    return *this;
  }
  Expression& literal(unsigned number) { return op(DW_OP_lit0 + number); }
  Expression& contents(const isa::Target& target, isa::Reg reg) {
    return op(DW_OP_bregx, register_number(target, reg)).op(0);
  }
  Expression& in_space(AddressSpace space) {
    return literal(space).op(DW_OP_LLVM_user, DW_OP_LLVM_form_aspace_address);
  }
  Expression& scalar(const isa::Target& target, ScalarPlace place) {
    op(DW_OP_regx, register_number(target, place.reg));
    const unsigned dword = place.reg == isa::reg::vcc + 1 ? 1 : place.lane;
    if (dword != 0) append_uleb128(op(DW_OP_LLVM_user, DW_OP_LLVM_offset_uconst).bytes, uint64_t{4} * dword);
    return *this;
  }

  std::string bytes;
};

std::string& with_opcode(std::string& to, unsigned opcode) { return to += static_cast<char>(opcode); }

void append_block(std::string& to, const Expression& expression) {
  append_uleb128(to, expression.bytes.size());
  to += expression.bytes;
}

/// The frame's address counts the bytes of all lanes.
void define_frame_address(const isa::Target& target, ScalarPlace stack_pointer, std::string& to) {
  Expression address;
  if (!stack_pointer.is_known) {
    address.op(DW_OP_LLVM_user, DW_OP_LLVM_undefined);
  } else {
    address.scalar(target, stack_pointer).op(DW_OP_deref_size, 4);
    if (!mir::stack_is_buffer(target)) address.literal(std::countr_zero(unsigned{target.wave_size})).op(DW_OP_shl);
    address.in_space(private_wave);
  }
  append_block(with_opcode(to, DW_CFA_def_cfa_expression), address);
}

void define_register(const isa::Target& target, unsigned number, std::span<const ScalarPlace> dwords, std::string& to) {
  const bool is_known = std::ranges::all_of(dwords, &ScalarPlace::is_known);
  append_uleb128(with_opcode(to, is_known ? DW_CFA_expression : DW_CFA_undefined), number);
  if (!is_known) return;
  Expression location;
  for (const ScalarPlace& dword : dwords) {
    location.scalar(target, dword);
    if (dwords.size() > 1) location.op(DW_OP_piece, 4);
  }
  append_block(to, location);
}

void append_rows(const isa::Target& target, std::span<const FrameRow> rows, std::string& to) {
  const FrameRow* last = nullptr;
  for (const FrameRow& row : rows) {
    if (last != nullptr) object::append_raw(with_opcode(to, DW_CFA_advance_loc4), (row.offset - last->offset) / 4);
    const auto changes = [&](FrameRow::Part part) { return last == nullptr || last->places[part] != row.places[part]; };
    const std::span places(row.places);
    if (changes(FrameRow::stack_pointer)) {
      define_frame_address(target, places[FrameRow::stack_pointer], to);
      define_register(target, register_number(target, mir::abi::stack_pointer), places.first(1), to);
    }
    if (changes(FrameRow::frame_pointer))
      define_register(target, register_number(target, mir::abi::frame_pointer), places.subspan(1, 1), to);
    if (changes(FrameRow::return_low) || changes(FrameRow::return_high))
      define_register(target, program_counter, places.last(2), to);
    last = &row;
  }
}

void close_record(DebugSection& section, size_t start) {
  while (section.bytes.size() % 8 != 0) with_opcode(section.bytes, DW_CFA_nop);
  section.close_length(start);
}

}  // namespace

void DebugSection::close_length(size_t field) {
  const auto length = static_cast<uint32_t>(bytes.size() - field - 4);
  std::memcpy(&bytes[field], &length, sizeof length);
}

std::string register_location(const isa::Target& target, std::span<const isa::Reg> dwords) {
  Expression location;
  for (const isa::Reg reg : dwords) {
    location.op(DW_OP_regx, register_number(target, reg));
    if (reg >= isa::reg::v0)
      location.op(DW_OP_LLVM_user, DW_OP_LLVM_push_lane)
          .literal(4)
          .op(DW_OP_mul)
          .op(DW_OP_LLVM_user, DW_OP_LLVM_offset);
    if (dwords.size() > 1) location.op(DW_OP_piece, 4);
  }
  return location.bytes;
}

std::string frame_location(const FinishedModule& module, uint32_t function, uint32_t offset) {
  const isa::Target& target = module.target;
  Expression address;
  if (module.program.functions[function].kind != FunctionKind::callable)
    return address.op(DW_OP_constu, offset).in_space(private_lane).bytes;
  address.contents(target, module.functions[function].own.frame_base);
  if (mir::stack_is_buffer(target)) address.literal(std::countr_zero(mir::stack_scale(target))).op(DW_OP_shr);
  if (offset != 0) address.op(DW_OP_plus_uconst, offset);
  return address.in_space(private_lane).bytes;
}

std::string lds_location(uint32_t address) { return Expression().op(DW_OP_constu, address).in_space(local).bytes; }

void describe_frames(const FinishedModule& module, DebugSection& section) {
  using namespace std::string_view_literals;
  // Version 4, addresses of 8 bytes, no segments, and code and data aligned to 4.
  section.bytes = "\0\0\0\0\xff\xff\xff\xff\4[amd:v0.0]\0\x08\0\4\4"sv;
  append_uleb128(section.bytes, program_counter);
  close_record(section, 0);
  for (uint32_t index = 0; index < module.functions.size(); ++index) {
    const FunctionCode& code = module.functions[index].own;
    if (code.code.empty()) continue;
    const size_t start = section.bytes.size();
    section.bytes.append(4, '\0');
    section.refer(Target::section, DebugSection::frames);
    section.refer(Target::function, index);
    object::append_raw(section.bytes, uint64_t{4} * code.code.size());
    append_rows(module.target, code.frame_rows, section.bytes);
    if (code.frame_rows.empty()) {  // A kernel's stack starts at zero, and it has no caller.
      append_block(with_opcode(section.bytes, DW_CFA_def_cfa_expression),
                   Expression().literal(0).in_space(private_wave));
      append_uleb128(with_opcode(section.bytes, DW_CFA_undefined), program_counter);
    }
    close_record(section, start);
  }
}

}  // namespace comber::emit
