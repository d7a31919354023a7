#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/intrinsics.h"
#include "program/image_operation.h"

namespace comber::import {

/// How a call is lowered, as ir/data/intrinsics.txt gives it. The comments say what Callee::detail holds.
// clang-format off
enum class Builtin : uint8_t {
  function,  // Not an intrinsic.
  absent,    // A weak function that the module does not define: its address is null.
  unknown, needs_library,
  kept,      // It stays a call of Callee::intrinsic.
  ignored, first_argument, undefined, always_false, always_true, object_size, assume, declare_scope,
  input,     // Input
  wave_size, static_lds_size, read_register, write_register, stack_save, stack_restore, unreachable, trap,
  printf, printf_record,
  lifetime,           // Whether it starts.
  set_argument_list,  // Whether it copies another.
  get_float_mode, get_float_environment, set_float_environment,

  // Integers.
  integer_binary, count_bits, unsigned_overflow, signed_overflow, reduce_integers,  // ir::Op
  saturating_shift, three_way_compare,  // Whether it is signed.
  funnel_shift,                         // Whether it is to the left.
  fixed_product, fixed_quotient,        // Bit 0: it is signed. Bit 1: it saturates.
  absolute, swap_bytes, reverse_bits, carryless_product,
  dword_operation,  // ir::Op
  compare_integer_lanes, compare_float_lanes,

  // Floats.
  float_operation, reduce_floats, round_to_integer,  // ir::Op
  number_extremum,                 // ir::Op
  float_cast,                      // source::Opcode
  saturate_to_integer,             // Whether it is signed.
  multiply_add, round_in_mode, arithmetic_fence,
  float_compare, float_class, frexp, modf, sincos, power_of_integer, power, div_scale, div_fmas,
  truncate_with_rounding, half_to_float, float_to_half,

  // Vectors.
  reverse_vector, step_vector, extract_vector, insert_vector, interleave, deinterleave, compress_vector,
  splice,  // Whether it counts from the right.
  lane_mask, first_set_lane, partial_sum,

  // Waves and clusters.
  cluster_barrier, cluster_field, implicit_buffer_pointer,
  end_lanes,                            // Whether a pixel shader keeps them as helper lanes.
  cluster_id,                           // The Input that stands in on a chip without clusters.
  cooperative_load, cooperative_store,  // The size in bytes.

  // Pointers and memory.
  mask_pointer, cast_non_null,
  is_in_space,  // Space
  memory_copy, memory_move, memory_set, memory_pattern, load_relative,
  masked_load, masked_store,  // Whether the enabled elements lie side by side in memory.
  make_descriptor, buffer_load, buffer_store,
  buffer_atomic, pointer_atomic,  // ir::AtomicOp
  image,  // Whether it is the form of `msaa.load` that gives the channels of one sample.
  status_load,
  buffer_to_lds, pointer_to_lds,  // Whether only `wait.asyncmark` waits for it.
  async_to_lds, cluster_to_lds, async_from_lds,  // The size in bytes.
};
// clang-format on

struct Callee {
  Builtin kind = Builtin::function;
  uint16_t detail = 0;
  bool indexed = false;                          ///< A `struct` buffer access.
  std::optional<ir::Intrinsic> intrinsic;        ///< What it is, if it stays a call.
  std::optional<ir::Intrinsic> bfloat_overload;  ///< What it is instead, if its result is a bfloat.
  ImageOperation image;
  ImageDimension dimension = ImageDimension::d1;
};

/// Looks a declaration up in the table of intrinsics. Nothing else reads an intrinsic's name.
Callee classify(std::string_view name);

}  // namespace comber::import
