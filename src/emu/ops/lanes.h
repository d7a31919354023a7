#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "emu/machine/wave.h"
#include "emu/ops/bit_math.h"
#include "emu/vectorise.h"

// Turns a function of one lane's values into a LaneOp. The function's types say how its operands are read; modifiers,
// denormal modes and EXEC are applied around it, in vector_alu.cpp.
namespace comber::emu {

/// Sources and results of a kernel, a dword at a time. Lane masks are spread to a dword per lane.
struct LaneIo {
  const Wave* wave;
  const Step* step;
  std::array<const uint32_t*, 4> low;
  std::array<const uint32_t*, 4> high;
  Lanes result_low;
  Lanes result_high;
  Lanes flags;
};

/// An optional last parameter, for what is no source.
struct Lane {
  const Wave& wave;
  const Step& step;
  unsigned index;
};

/// A result with a carry, or another flag.
template <typename T>
struct Flagged {
  T value;
  bool flag;
};

/// An integer result that saturates to T if the instruction clamps, and else wraps.
template <typename T>
struct Exact {
  int64_t value;
};

namespace detail {

template <typename T>
inline constexpr LaneType lane_type = std::is_same_v<T, Lane>      ? LaneType::none
                                      : std::is_same_v<T, bool>    ? LaneType::mask
                                      : std::is_same_v<T, float>   ? LaneType::f32
                                      : std::is_same_v<T, double>  ? LaneType::f64
                                      : std::is_same_v<T, int32_t> ? LaneType::i32
                                      : sizeof(T) == 8             ? LaneType::b64
                                                                   : LaneType::b32;
template <typename T>
inline constexpr LaneType lane_type<Flagged<T>> = lane_type<T>;
template <typename T>
inline constexpr LaneType lane_type<Exact<T>> = lane_type<T>;
template <typename T>
inline constexpr bool is_flagged = false;
template <typename T>
inline constexpr bool is_flagged<Flagged<T>> = true;

template <typename T>
T load(const LaneIo& io, unsigned source, unsigned lane) {
  if constexpr (std::is_same_v<T, Lane>) {
    return {*io.wave, *io.step, lane};
  } else if constexpr (std::is_same_v<T, bool>) {
    return io.low[source][lane] != 0;
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(io.low[source][lane] | uint64_t{io.high[source][lane]} << 32);
  } else {
    return std::bit_cast<T>(io.low[source][lane]);
  }
}

template <typename T>
void store(LaneIo& io, unsigned lane, T value, bool) {
  if constexpr (std::is_same_v<T, bool>) {
    io.flags[lane] = value;
  } else if constexpr (sizeof(T) == 8) {
    io.result_low[lane] = std::bit_cast<uint64_t>(value);
    io.result_high[lane] = std::bit_cast<uint64_t>(value) >> 32;
  } else {
    io.result_low[lane] = std::bit_cast<uint32_t>(value);
  }
}
template <typename T>
void store(LaneIo& io, unsigned lane, Exact<T> result, bool clamp) {
  io.result_low[lane] = clamp ? saturate<T>(result.value) : result.value;
}
template <typename T>
void store(LaneIo& io, unsigned lane, Flagged<T> result, bool clamp) {
  store(io, lane, result.value, clamp);
  io.flags[lane] = result.flag;
}

template <typename Function, typename... Sources, size_t... Index>
[[gnu::always_inline]] inline void run_lanes(LaneIo& __restrict io, std::index_sequence<Index...>) {
  const bool clamp = io.step->has(isa::Flag::clamp);
  const unsigned count = io.wave->lane_count & (32 | 64);  // Tells the vectoriser that no lanes are left over.
  for (unsigned lane = 0; lane < count; ++lane) store(io, lane, Function{}(load<Sources>(io, Index, lane)...), clamp);
}

template <typename Function, typename Result, typename... Sources>
constexpr LaneOp make_lane_op(Result (Function::*)(Sources...) const) {
  const auto kernel = [](LaneIo& io) {
    const auto run = [&] { run_lanes<Function, Sources...>(io, std::index_sequence_for<Sources...>{}); };
    // Older hosts call the library for a fused multiply-add, or to round. Integers gain too little for a second copy.
    if constexpr (std::is_floating_point_v<Result>) {
      with_wide_vectors(run);
    } else {
      run();
    }
  };
  return {.kernel = kernel,
          .sources = {lane_type<Sources>...},
          .result = lane_type<Result>,
          .has_flag = is_flagged<Result>};
}

}  // namespace detail

template <typename Function>
constexpr LaneOp lanes(Function) {
  return detail::make_lane_op(&Function::operator());
}

/// The same kernel on narrower operands: each one of type `from` becomes `to`.
constexpr LaneOp retyped(LaneOp op, LaneType from, LaneType to) {
  for (LaneType& type : op.sources) type = type == from ? to : type;
  op.result = op.result == from ? to : op.result;
  return op;
}
constexpr LaneOp with_types(LaneOp op, LaneType result, std::array<LaneType, 4> sources) {
  op.result = result;
  op.sources = sources;
  return op;
}
constexpr LaneOp with_denormals(LaneOp op, LaneOp::Denormals denormals) {
  op.denormals = denormals;
  return op;
}

// Each family finds an operation by its name without `v_`, `v_pk_` or `s_`.
std::optional<LaneOp> find_integer_op(std::string_view name);
std::optional<LaneOp> find_float_op(std::string_view name);
std::optional<LaneOp> find_division_op(std::string_view name);
std::optional<LaneOp> find_conversion(std::string_view name);
std::optional<LaneOp> find_dot_product(std::string_view name);
/// `name` is `class` or a relation, and then a type. A relation's kernel finds it in Step::detail.
std::optional<LaneOp> find_comparison(std::string_view name);

/// The lane from which a DPP instruction's first source comes; negative if there is none.
int dpp_source_lane(const Wave& wave, const Step& step, unsigned lane);

}  // namespace comber::emu
