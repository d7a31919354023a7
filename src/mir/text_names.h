#pragma once

#include <array>
#include <string_view>

#include "mir/function.h"

// The words of the machine IR's text, shared by its printer and its parser. A list follows its enum: by value, or by
// bit for a set of flags.
namespace comber::mir::names {

using namespace std::string_view_literals;

inline constexpr std::array pseudos{""sv,
                                    "phi"sv,
                                    "lane_phi"sv,
                                    "reg_sequence"sv,
                                    "entry"sv,
                                    "jump"sv,
                                    "branch_scc"sv,
                                    "branch_mask"sv,
                                    "branch_lanes"sv,
                                    "ret"sv,
                                    "call"sv,
                                    "symbol_address"sv,
                                    "fence"sv,
                                    "barrier"sv,
                                    "wave_barrier"sv,
                                    "sched_barrier"sv,
                                    "sched_group_barrier"sv,
                                    "iglp_opt"sv,
                                    "async_mark"sv,
                                    "async_wait"sv,
                                    "assembly"sv,
                                    "asm_begin"sv,
                                    "asm_end"sv,
                                    "whole_wave_begin"sv,
                                    "whole_wave_end"sv};
static_assert(pseudos.size() == static_cast<size_t>(Pseudo::whole_wave_end) + 1);

inline constexpr std::array forms{""sv,        "e64"sv,      "sdwa"sv,   "dpp"sv,   "dpp8"sv,
                                  "e64_dpp"sv, "e64_dpp8"sv, "dual_x"sv, "dual_y"sv};
inline constexpr std::array selects{""sv, "byte0"sv, "byte1"sv, "byte2"sv, "byte3"sv, "word0"sv, "word1"sv};
inline constexpr std::array operand_mods{"neg"sv, "abs"sv, "sext"sv, "op_sel"sv, "op_sel_hi"sv, "literal"sv};
inline constexpr std::array inst_flags{"may_raise"sv,       "early_clobber"sv, "verbatim"sv, "commutes"sv,
                                       "needs_denormals"sv, "spill"sv,         "tied"sv};
inline constexpr std::array modifier_flags{
    "clamp"sv,          "offen"sv,       "idxen"sv,           "gds"sv,          "tfe"sv,          "bound_ctrl"sv,
    "fetch_inactive"sv, "unused_sext"sv, "unused_preserve"sv, "scale_offset"sv, "non_volatile"sv, "reuse_a"sv,
    "reuse_b"sv};
inline constexpr std::array counters{"vmcnt"sv, "vscnt"sv, "expcnt"sv, "lgkmcnt"sv};
inline constexpr std::array function_kinds{"kernel"sv, "callable"sv, "shader"sv};
inline constexpr std::string_view banks = "sva";

inline constexpr std::array spaces{"flat"sv, "global"sv, "gds"sv, "lds"sv, "constant"sv, "scratch"sv, "buffer"sv};
inline constexpr std::array orderings{""sv,        "unordered"sv, "monotonic"sv, "acquire"sv,
                                      "release"sv, "acq_rel"sv,   "seq_cst"sv};
inline constexpr std::array scopes{"singlethread"sv, "wavefront"sv, "workgroup"sv, "cluster"sv, "agent"sv, "system"sv};
/// `known_range` has no word: `range=` stands for it.
inline constexpr std::array access_flags{
    "load"sv,        "store"sv,    "volatile"sv,        "nontemporal"sv,    "invariant"sv,
    "one_as"sv,      ""sv,         "no_fine_grained"sv, "no_remote"sv,      "ignore_denormal_mode"sv,
    "not_scratch"sv, "only_lds"sv, "only_global"sv,     "awaited_by_mark"sv};

struct ModifierField {
  std::string_view name;
  uint8_t isa::Modifiers::* member;
};
inline constexpr std::array<ModifierField, 10> modifier_fields{{
    {"cache", &isa::Modifiers::cache},
    {"omod", &isa::Modifiers::omod},
    {"row_mask", &isa::Modifiers::row_mask},
    {"bank_mask", &isa::Modifiers::bank_mask},
    {"cbsz", &isa::Modifiers::cbsz},
    {"blgp", &isa::Modifiers::blgp},
    {"abid", &isa::Modifiers::abid},
    {"selector", &isa::Modifiers::selector},
    {"scale_a", &isa::Modifiers::scale_a},
    {"scale_b", &isa::Modifiers::scale_b},
}};

struct SpecialRegister {
  std::string_view name;
  isa::Reg reg;
  uint8_t count;
};
/// Any other register beyond the numbered SGPRs is written as an SGPR, by its number.
inline constexpr std::array<SpecialRegister, 15> special_registers{{
    {"vcc", isa::reg::vcc, 2},
    {"vcc_lo", isa::reg::vcc, 1},
    {"vcc_hi", isa::reg::vcc + 1, 1},
    {"m0", isa::reg::m0, 1},
    {"null", isa::reg::null, 1},
    {"null64", isa::reg::null, 2},
    {"exec", isa::reg::exec, 2},
    {"exec_lo", isa::reg::exec, 1},
    {"exec_hi", isa::reg::exec + 1, 1},
    {"flat_scratch", isa::reg::flat_scratch, 2},
    {"shared_base", isa::reg::shared_base, 2},
    {"private_base", isa::reg::private_base, 2},
    {"vccz", isa::reg::vccz, 1},
    {"execz", isa::reg::execz, 1},
    {"scc", isa::reg::scc, 1},
}};

/// Calls `visit(name, field)` for each number in a function's heading. A field at its default is not printed.
template <typename AnyFunction, typename AnyInfo, typename Visit>
void for_each_attribute(AnyFunction& function, AnyInfo& info, Visit visit) {
  visit("group_size", info.max_group_size);
  visit("lds", info.kernel.lds_bytes);
  visit("min_waves", info.min_waves);
  visit("max_waves", info.max_waves);
  visit("max_vgprs", info.max_vgprs);
  visit("max_sgprs", info.max_sgprs);
  visit("denormals_f32", info.mode.denormals_f32);
  visit("denormals_f16_f64", info.mode.denormals_f16_f64);
  visit("changes_mode", info.changes_mode);
  visit("convention", info.convention);
  visit("address_taken", info.address_taken);
  visit("recursive", info.recursive);
  visit("inputs", function.resources.inputs);
  visit("frame", function.resources.frame_bytes);
  visit("frame_alignment", function.resources.frame_alignment);
  visit("dynamic_stack", function.resources.dynamic_stack);
  visit("stack_pointer", function.uses_stack_pointer);
  visit("frame_pointer", function.uses_frame_pointer);
  visit("stack_buffer", function.uses_stack_buffer);
  visit("stack_buffer_at", function.stack_buffer);
}

/// The successors that a block's real branches and its fall-through imply; the text leaves them out.
Edges implied_successors(const Function& function, BlockId block);
/// Each block's predecessors in ascending order; the text leaves those out too.
std::vector<Edges> implied_predecessors(const Function& function);

}  // namespace comber::mir::names
