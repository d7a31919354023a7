#pragma once

#include "select/selector.h"

// What only shaders have.
namespace comber::select {

/// Sets exec as the shader asks, before anything reads the `homes` of its parameters.
void start_shader_lanes(Selector& s, std::span<const Operand> homes);
/// The intrinsics that `start_shader_lanes` has served.
void select_first_lanes(Selector& s, Value value);
void select_keep_lanes(Selector& s, Value value);
void select_shader_return(Selector& s, Value value);

/// Whether each quad has all its lanes on, or none.
inline bool has_whole_quads(const Selector& s) { return s.helpers_on && !s.in.blocks[s.block()].partial; }

void select_export(Selector& s, Value value);
/// Before gfx11, where the instruction reads the attribute from LDS.
void select_interpolation(Selector& s, Value value, Opcode opcode);
void select_parameter_load(Selector& s, Value value, Opcode opcode);
void select_register_interpolation(Selector& s, Value value, Opcode opcode);
void select_streamout_counter(Selector& s, Value value, Opcode opcode);

}  // namespace comber::select
