#pragma once

#include "interpret/wave.h"

// The instructions that do not change where a lane is. Each function fails with "cannot interpret" at what it lacks.
namespace comber::interpret {

/// Any of them.
void run_operation(const Step& step);

/// Makes the stack slots of a frame that has just been entered.
void create_slots(Wave& wave, Frame& frame);

/// An operation whose formula is in the table.
void calculate(const Step& step);
/// The table's formula for plain bits, under the wave's mode.
uint64_t calculate(const Wave& wave, ir::Op op, ir::Type type, uint64_t a, uint64_t b);

/// Loads, stores, atomics and transfers.
void access_memory(const Step& step);

void run_intrinsic(const Step& step);
void run_assembly(const Step& step);

using Handler = void (*)(const Step&);
// These take an intrinsic's name, and give null if it is not one of theirs.
Handler find_cross_lane(std::string_view name);
Handler find_matrix_product(std::string_view name);

/// A row of a table of intrinsics.
struct NamedHandler {
  std::string_view name;
  Handler handler;
};
Handler find_handler(std::span<const NamedHandler> table, std::string_view name);

}  // namespace comber::interpret
