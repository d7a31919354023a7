// Immediates with a notation of their own, such as `vmcnt(0)` and `hwreg(HW_REG_MODE, 0, 4)`.

#include <algorithm>
#include <span>

#include "isa/chips.h"
#include "isa/scanner.h"
#include "isa/syntax.h"
#include "isa/wait_counts.h"
#include "program/hardware_field.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using namespace chips;

constexpr ChipSet to_gfx10 = gfx9 | gfx10, to_gfx11 = before_gfx12, from_gfx11 = gfx11 | gfx12;
static_assert(all == ChipSet::first(chip_count), "say which of these names the new chip has");

struct Named {
  Name name;
  uint8_t value;
  ChipSet chips = all;
};

/// Without `HW_REG_`. The first name of a number is the one that is printed.
constexpr auto hardware_registers = std::to_array<Named>({
    {"WAVE_MODE", 1, gfx12},
    {"MODE", 1},
    {"WAVE_STATUS", 2, gfx12},
    {"STATUS", 2},
    {"TRAPSTS", 3, to_gfx11},
    {"HW_ID", 4, gfx9},
    {"WAVE_STATE_PRIV", 4, gfx12},
    {"STATE_PRIV", 4, gfx12},
    {"WAVE_GPR_ALLOC", 5, gfx12},
    {"GPR_ALLOC", 5},
    {"WAVE_LDS_ALLOC", 6, gfx12},
    {"LDS_ALLOC", 6},
    {"IB_STS", 7},
    {"PERF_SNAPSHOT_DATA", 10, gfx12},
    {"PERF_SNAPSHOT_PC_LO", 11, gfx12},
    {"PERF_SNAPSHOT_PC_HI", 12, gfx12},
    {"SH_MEM_BASES", 15, to_gfx11},
    {"PERF_SNAPSHOT_DATA1", 15, gfx12},
    {"TBA_LO", 16, to_gfx10},
    {"PERF_SNAPSHOT_DATA2", 16, gfx12},
    {"TBA_HI", 17, to_gfx10},
    {"WAVE_EXCP_FLAG_PRIV", 17, gfx12},
    {"EXCP_FLAG_PRIV", 17, gfx12},
    {"TMA_LO", 18, to_gfx10},
    {"PERF_SNAPSHOT_PC_LO", 18, gfx11},
    {"WAVE_EXCP_FLAG_USER", 18, gfx12},
    {"EXCP_FLAG_USER", 18, gfx12},
    {"TMA_HI", 19, to_gfx10},
    {"PERF_SNAPSHOT_PC_HI", 19, gfx11},
    {"WAVE_TRAP_CTRL", 19, gfx12},
    {"TRAP_CTRL", 19, gfx12},
    {"XCC_ID", 20, gfx94},
    {"FLAT_SCR_LO", 20, gfx10 | gfx11},
    {"WAVE_SCRATCH_BASE_LO", 20, gfx12},
    {"SCRATCH_BASE_LO", 20, gfx12},
    {"SQ_PERF_SNAPSHOT_DATA", 21, gfx94},
    {"FLAT_SCR_HI", 21, gfx10 | gfx11},
    {"WAVE_SCRATCH_BASE_HI", 21, gfx12},
    {"SCRATCH_BASE_HI", 21, gfx12},
    {"SQ_PERF_SNAPSHOT_DATA1", 22, gfx94},
    {"XNACK_MASK", 22, rdna1},
    {"SQ_PERF_SNAPSHOT_PC_LO", 23, gfx94},
    {"WAVE_HW_ID1", 23, gfx12},
    {"HW_ID1", 23, gfx10 | from_gfx11},
    {"HW_ID", 23, gfx10},
    {"SQ_PERF_SNAPSHOT_PC_HI", 24, gfx94},
    {"WAVE_HW_ID2", 24, gfx12},
    {"HW_ID2", 24, gfx10 | from_gfx11},
    {"POPS_PACKER", 25, gfx10},
    {"WAVE_SCHED_MODE", 26, gfx12},
    {"PERF_SNAPSHOT_DATA", 27, gfx11},
    {"IB_STS2", 28, gfx1250},
    {"SHADER_CYCLES", 29, rdna2 | gfx11},
    {"SHADER_CYCLES_LO", 29, gfx12},
    {"SHADER_CYCLES_HI", 30, gfx12},
    {"WAVE_DVGPR_ALLOC_LO", 31, gfx12},
    {"WAVE_DVGPR_ALLOC_HI", 32, gfx12},
    {"XNACK_STATE_PRIV", 33, gfx1250},
    {"XNACK_MASK", 34, gfx1250},
});

/// Without `MSG_`.
constexpr auto plain_messages = std::to_array<Named>({
    {"INTERRUPT", 1},
    {"HS_TESSFACTOR", 2, from_gfx11},
    {"DEALLOC_VGPRS", 3, from_gfx11},
    {"SAVEWAVE", 4, to_gfx10},
    {"STALL_WAVE_GEN", 5, to_gfx11},
    {"HALT_WAVES", 6, to_gfx11},
    {"ORDERED_PS_DONE", 7, to_gfx10},
    {"EARLY_PRIM_DEALLOC", 8, to_gfx10},
    {"GS_ALLOC_REQ", 9},
    {"GET_DOORBELL", 10, to_gfx10},
    {"SAVEWAVE_HAS_TDM", 10, gfx1250},
    {"GET_DDID", 11, gfx10},
    {"RTN_GET_DOORBELL", 128, from_gfx11},
    {"RTN_GET_DDID", 129, from_gfx11},
    {"RTN_GET_TMA", 130, from_gfx11},
    {"RTN_GET_REALTIME", 131, from_gfx11},
    {"RTN_SAVE_WAVE", 132, from_gfx11},
    {"RTN_GET_TBA", 133, from_gfx11},
    {"RTN_GET_TBA_TO_PC", 134, from_gfx11},
    {"RTN_GET_SE_AID_ID", 135, gfx12},
    {"RTN_GET_CLUSTER_BARRIER_STATE", 136, gfx1250},
});
constexpr auto messages_with_operations =
    std::to_array<Named>({{"GS", 2, to_gfx10}, {"GS_DONE", 3, to_gfx10}, {"SYSMSG", 15, to_gfx10}});
constexpr auto message_operations = std::to_array<Named>({
    {"GS_OP_NOP", 0},
    {"GS_OP_CUT", 1},
    {"GS_OP_EMIT", 2},
    {"GS_OP_EMIT_CUT", 3},
    {"SYSMSG_OP_ECC_ERR_INTERRUPT", 1},
    {"SYSMSG_OP_REG_RD", 2},
    {"SYSMSG_OP_TTRACE_PC", 4},
});

constexpr auto delays = std::to_array<Named>({
    {"NO_DEP", 0},
    {"VALU_DEP_1", 1},
    {"VALU_DEP_2", 2},
    {"VALU_DEP_3", 3},
    {"VALU_DEP_4", 4},
    {"TRANS32_DEP_1", 5},
    {"TRANS32_DEP_2", 6},
    {"TRANS32_DEP_3", 7},
    {"FMA_ACCUM_CYCLE_1", 8},
    {"SALU_CYCLE_1", 9},
    {"SALU_CYCLE_2", 10},
    {"SALU_CYCLE_3", 11},
});
constexpr auto skips =
    std::to_array<Named>({{"SAME", 0}, {"NEXT", 1}, {"SKIP_1", 2}, {"SKIP_2", 3}, {"SKIP_3", 4}, {"SKIP_4", 5}});
constexpr auto index_modes = std::to_array<Named>({{"SRC0", 1}, {"SRC1", 2}, {"SRC2", 4}, {"DST", 8}});
/// Without `UC_VERSION_`.
constexpr auto versions = std::to_array<Named>({{"GFX7", 0}, {"GFX10", 4}, {"GFX11", 6}, {"GFX12", 9}});

/// The three parts of s_delay_alu's immediate.
struct DelayField {
  Name name;
  unsigned shift;
  bool is_skip;

  [[nodiscard]] std::span<const Named> names() const { return is_skip ? std::span<const Named>(skips) : delays; }
  [[nodiscard]] unsigned in(uint16_t value) const { return value >> shift & (is_skip ? 7 : 15); }
};
constexpr std::array<DelayField, 3> delay_fields{{{"instid0", 0, false}, {"instskip", 4, true}, {"instid1", 7, false}}};
constexpr unsigned delay_bits = 11;

constexpr auto counter_names = std::to_array<Named>({{"vmcnt", static_cast<uint8_t>(Counter::vm)},
                                                     {"expcnt", static_cast<uint8_t>(Counter::exp)},
                                                     {"lgkmcnt", static_cast<uint8_t>(Counter::lgkm)}});
/// In the order of `Dependency`.
constexpr std::array<Name, dependency_count> dependency_names{"depctr_hold_cnt", "depctr_sa_sdst", "depctr_va_vdst",
                                                              "depctr_va_sdst",  "depctr_va_ssrc", "depctr_va_vcc",
                                                              "depctr_vm_vsrc"};

bool exists(const Target& target, const Named& named) { return named.chips.has(target.chip()); }

std::string_view name_of(const Target& target, std::span<const Named> table, unsigned value) {
  const auto found = std::ranges::find_if(table, [&](const Named& n) { return n.value == value && exists(target, n); });
  return found == table.end() ? std::string_view() : found->name.view();
}

/// Takes the next word if it is `prefix` and one of the table's names.
std::optional<unsigned> take_named(const Target& target, Scanner& scanner, std::span<const Named> table,
                                   std::string_view prefix = {}) {
  const std::string_view word = scanner.peek_word();
  if (!same_word(word.substr(0, prefix.size()), prefix)) return std::nullopt;
  for (const Named& named : table) {
    if (!exists(target, named) || !same_word(word.substr(prefix.size()), named.name.view())) continue;
    scanner.word();
    return named.value;
  }
  return std::nullopt;
}

unsigned named_or_number(const Target& target, Scanner& scanner, std::span<const Named> table, std::string_view prefix,
                         std::string_view what, unsigned most) {
  const std::optional<unsigned> value = take_named(target, scanner, table, prefix);
  return value ? *value : scanner.integer(what, 0, most);
}

void append_call(std::string_view separator, size_t start, std::string_view name, unsigned value, std::string& text) {
  text.append(text.size() == start ? "" : separator).append(name).append("(");
  append_decimal(value, text);
  text += ')';
}

// Each of these prints nothing if the notation cannot express the value.

void print_counts(const Target& target, uint16_t value, std::string& text) {
  const WaitCounts counts = unpack_wait(target, Opcode::s_waitcnt, value);
  if (pack_wait(target, Opcode::s_waitcnt, counts) != value) return;
  const size_t start = text.size();
  for (const Named& named : counter_names) {
    const Counter counter{named.value};
    if (counts[counter] == WaitCounts::no_wait && counts != WaitCounts{}) continue;
    append_call(" ", start, named.name.view(), std::min<unsigned>(counts[counter], counter_maximum(target, counter)),
                text);
  }
}

bool exists(const Target& target, Dependency dependency) {
  return dependency != Dependency::hold_cnt || !chips::rdna1.has(target.chip());
}

/// The bits of the fields that the chip has.
uint16_t dependency_bits(const Target& target) {
  return exists(target, Dependency::hold_cnt) ? no_dependency_wait
                                              : with_dependency_wait(no_dependency_wait, Dependency::hold_cnt, 0);
}

void print_dependencies(const Target& target, uint16_t value, std::string& text) {
  if ((value & ~dependency_bits(target)) != 0) return;
  const size_t start = text.size();
  for (uint8_t index = 0; index < dependency_count; ++index) {
    if (!exists(target, Dependency{index})) continue;
    const unsigned count = dependency_wait(value, Dependency{index});
    if (count != dependency_maximum(Dependency{index}))
      append_call(" ", start, dependency_names[index].view(), count, text);
  }
}

void print_delay(uint16_t value, std::string& text) {
  const auto is_named = [&](const DelayField& field) { return field.in(value) < field.names().size(); };
  if (value >> delay_bits != 0 || !std::ranges::all_of(delay_fields, is_named)) return;
  const size_t start = text.size();
  for (const DelayField& field : delay_fields) {
    if (field.in(value) == 0) continue;
    text.append(text.size() == start ? "" : " | ").append(field.name.view());
    text.append("(").append(field.names()[field.in(value)].name.view()).append(")");
  }
}

void print_hardware_register(const Target& target, uint16_t value, std::string& text) {
  const auto [id, offset, size] = HardwareField::decode(value);
  const std::string_view name = name_of(target, hardware_registers, id);
  text += name.empty() ? fmt::format("hwreg({}", id) : fmt::format("hwreg(HW_REG_{}", name);
  text += offset == 0 && size == 32 ? ")" : fmt::format(", {}, {})", offset, size);
}

void print_index_mode(uint16_t value, std::string& text) {
  if (value > 15) return;
  text += "gpr_idx(";
  for (const Named& mode : index_modes) {
    if ((value & mode.value) != 0) text.append(text.back() == '(' ? "" : ",").append(mode.name.view());
  }
  text += ')';
}

/// Reads items such as `name(3)` while `read` knows the name; they may be joined by `&`, `|` or a comma.
template <typename Read>
bool parse_calls(Scanner& scanner, Read read) {
  if (!read()) return false;
  scanner.expect(')');
  while (!scanner.at_end()) {
    if (!scanner.take('&') && !scanner.take('|')) scanner.take(',');
    if (!read()) scanner.fail_here("expected the name of a counter, and its value in parentheses");
    scanner.expect(')');
  }
  return true;
}

std::optional<uint16_t> parse_counts(const Target& target, Scanner& scanner) {
  WaitCounts counts;
  const bool found = parse_calls(scanner, [&] {
    return std::ranges::any_of(counter_names, [&](const Named& named) {
      const std::string_view name = named.name.view();
      const bool saturates = scanner.take_call(std::string(name) + "_sat");
      if (!saturates && !scanner.take_call(name)) return false;
      const int64_t most = counter_maximum(target, Counter{named.value});
      counts[Counter{named.value}] = std::min(scanner.integer(name, 0, saturates ? INT64_MAX : most), most);
      return true;
    });
  });
  return found ? std::optional(pack_wait(target, Opcode::s_waitcnt, counts)) : std::nullopt;
}

std::optional<uint16_t> parse_dependencies(const Target& target, Scanner& scanner) {
  uint16_t value = dependency_bits(target);
  const bool found = parse_calls(scanner, [&] {
    for (uint8_t index = 0; index < dependency_count; ++index) {
      const std::string_view name = dependency_names[index].view();
      if (!exists(target, Dependency{index}) || !scanner.take_call(name)) continue;
      value = with_dependency_wait(value, Dependency{index},
                                   scanner.integer(name, 0, dependency_maximum(Dependency{index})));
      return true;
    }
    return false;
  });
  return found ? std::optional(value) : std::nullopt;
}

std::optional<uint16_t> parse_delay(const Target& target, Scanner& scanner) {
  uint16_t value = 0;
  const bool found = parse_calls(scanner, [&] {
    return std::ranges::any_of(delay_fields, [&](const DelayField& field) {
      if (!scanner.take_call(field.name.view())) return false;
      value |= named_or_number(target, scanner, field.names(), {}, field.name.view(), field.names().size() - 1)
               << field.shift;
      return true;
    });
  });
  return found ? std::optional(value) : std::nullopt;
}

uint16_t parse_message(const Target& target, Scanner& scanner) {
  std::optional<unsigned> message = take_named(target, scanner, messages_with_operations, "MSG_");
  unsigned value = message ? *message : named_or_number(target, scanner, plain_messages, "MSG_", "a message", 255);
  if (scanner.take(',')) value |= named_or_number(target, scanner, message_operations, {}, "an operation", 7) << 4;
  if (scanner.take(',')) value |= scanner.integer("a stream", 0, 3) << 8;
  scanner.expect(')');
  return value;
}

uint16_t parse_hardware_register(const Target& target, Scanner& scanner) {
  const unsigned number = named_or_number(target, scanner, hardware_registers, "HW_REG_", "a hardware register", 63);
  HardwareField field{number};
  if (scanner.take(',')) {
    field.offset = scanner.integer("a bit offset", 0, 31);
    scanner.expect(',');
    field.width = scanner.integer("a width", 1, 32);
  }
  scanner.expect(')');
  return field.encode();
}

uint16_t parse_index_mode(const Target& target, Scanner& scanner) {
  uint16_t value = 0;
  while (!scanner.take(')')) {
    value |= named_or_number(target, scanner, index_modes, {}, "an index mode", 15);
    scanner.take(',');
  }
  return value;
}

}  // namespace

void print_immediate(const Target& target, Notation notation, uint16_t value, std::string& text) {
  const size_t start = text.size();
  switch (notation) {
    case Notation::counts: print_counts(target, value, text); break;
    case Notation::dependencies: print_dependencies(target, value, text); break;
    case Notation::delay: print_delay(value, text); break;
    case Notation::hardware_register: print_hardware_register(target, value, text); break;
    case Notation::index_mode: print_index_mode(value, text); break;
    case Notation::signed_decimal: append_decimal(static_cast<int16_t>(value), text); break;
    case Notation::branch: append_decimal(value, text); break;
    case Notation::message:
      if (const std::string_view name = name_of(target, plain_messages, value); !name.empty()) {
        text.append("sendmsg(MSG_").append(name).append(")");
      }
      break;
    default: break;
  }
  if (text.size() != start) return;
  const bool is_small = value <= 64 && notation != Notation::hexadecimal && notation != Notation::version;
  return is_small ? append_decimal(value, text) : append_hexadecimal(value, text);
}

std::optional<uint16_t> parse_immediate(const Target& target, Notation notation, Scanner& scanner) {
  const auto when_called = [&](std::string_view name, auto parse) {
    return scanner.take_call(name) ? std::optional(parse(target, scanner)) : std::nullopt;
  };
  switch (notation) {
    case Notation::counts: return parse_counts(target, scanner);
    case Notation::dependencies: return parse_dependencies(target, scanner);
    case Notation::delay: return parse_delay(target, scanner);
    case Notation::message: return when_called("sendmsg", parse_message);
    case Notation::hardware_register: return when_called("hwreg", parse_hardware_register);
    case Notation::index_mode: return when_called("gpr_idx", parse_index_mode);
    case Notation::version: return take_named(target, scanner, versions, "UC_VERSION_");
    default: return std::nullopt;
  }
}

}  // namespace comber::isa
