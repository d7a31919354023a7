#pragma once

#include "interpret/wave.h"
#include "ir/intrinsics.h"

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
// These give null for an intrinsic that is not one of theirs.
Handler find_cross_lane(ir::Intrinsic intrinsic);
Handler find_matrix_product(ir::Intrinsic intrinsic);

struct IntrinsicHandler {
  ir::Intrinsic intrinsic;
  Handler handler;
};
Handler find_handler(std::span<const IntrinsicHandler> table, ir::Intrinsic intrinsic);

}  // namespace comber::interpret
