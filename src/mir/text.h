#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mir/function.h"

// The machine IR as text:
//
//   kernel @scale group_size=256           ; or callable, shader; without a heading, one kernel named `test`
//   bb0: succs(bb1, bb2) partial           ; edges are left out where branches, fall-through and block order imply them
//     s[0:1], v0 = entry
//     %s[0:1] = s_load_dwordx2 s[0:1] imm=8 {constant load bytes=8}
//     %v2 = v_mul_f32.e64 v0.neg, 0x40400000 clamp
//     %v[3:4] = reg_sequence 0:2                 ; a constant or undef of two dwords
//     s_waitcnt lgkmcnt(0)
//
// `%` marks a value; its letter is its bank, and all banks share one numbering. `off` is an absent slot, and may be
// left out at the end. Braces hold a memory operand. text_names.h lists every word.
namespace comber::mir {

/// The text form, which `parse` reads back.
std::string to_text(const Function& function);
/// One instruction, without indentation or a line end.
std::string to_text(const Function& function, const Inst& inst);

/// Reads functions, and adds their symbols and FunctionInfo to `program`, which must outlive them.
/// Fails with the line of the first mistake.
std::vector<Function> parse(std::string_view text, const isa::Target& target, Program& program);

}  // namespace comber::mir
