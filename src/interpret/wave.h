#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "interpret/access_facts.h"
#include "interpret/dispatch.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::interpret {

/// One call of a function, by some lanes of a wave.
struct Frame {
  const ir::Function& function;
  const Plan& plan;
  uint32_t activation;  ///< Memory operands of different activations say nothing of each other.
  Lanes entered;
  uint32_t stack_base;
  std::unique_ptr<Column[]> columns;
  std::vector<Object*> slots;
  std::vector<Lanes> waiting;  ///< By stop.
  AccessFacts facts;

  uint32_t stop = 0;
  uint32_t position = 0;  ///< In the stop's block.
  Lanes active = 0;
  Lanes called = 0;    ///< Those that the call at `position` has served.
  uint64_t visit = 1;  ///< Counts the blocks that have run.

  [[nodiscard]] ir::BlockId block() const { return plan.stops[stop].block; }
  [[nodiscard]] ir::Value current() const { return function.blocks[block()].insts[position]; }
  [[nodiscard]] std::span<Column> operator[](ir::Value value) const {
    return {&columns[plan.first_column[value]], dwords(function[value].type)};
  }
};

struct Wave {
  enum class State : uint8_t { running, at_barrier, ended };

  Dispatch& dispatch;
  Object& lds;
  std::array<uint32_t, 3> group;
  uint32_t first_item;  ///< The flat work-item id of lane 0.
  Stack stack;
  std::deque<Frame> frames;
  State state = State::running;
  uint64_t signals = 0;  ///< How often it has arrived at the workgroup's barrier.
  uint32_t mode = 0;     ///< The MODE register.

  [[nodiscard]] const isa::Target& target() const { return dispatch.stage.target; }
  [[nodiscard]] unsigned size() const { return target().wave_size; }
};

/// A lane's bits of a value of at most b64.
inline uint64_t bits_of(std::span<const Column> value, unsigned lane) {
  return value[0].bits[lane] | (value.size() > 1 ? uint64_t{value[1].bits[lane]} << 32 : 0);
}

inline Lanes poison_of(std::span<const Column> value) {
  Lanes lanes = 0;
  for (const Column& column : value) lanes |= column.poison;
  return lanes;
}

/// The bits that a column of this type has.
constexpr uint32_t column_mask(ir::Type type) { return static_cast<uint32_t>(low_mask(ir::bit_width(type))); }

/// One instruction, about to run in some lanes.
struct Step {
  Wave& wave;
  Frame& frame;
  ir::Value value;
  Lanes lanes;
  const ir::Inst& inst = frame.function[value];
  std::span<Column> result = frame[value];

  [[nodiscard]] std::span<Column> arg(unsigned index) const { return frame[frame.function.arg(value, index)]; }
  [[nodiscard]] ir::Type arg_type(unsigned index) const {
    return frame.function[frame.function.arg(value, index)].type;
  }
  /// An argument that is read from one lane for all.
  [[nodiscard]] uint64_t scalar(unsigned index) const { return bits_of(arg(index), first_lane(lanes)); }
  [[nodiscard]] uint32_t junk() const { return wave.dispatch.junk.next() & column_mask(inst.type); }

  /// Gives all lanes one result of at most b64, which may point into an object.
  void set_all(uint64_t bits, uint32_t object = 0) const {
    for (size_t dword = 0; dword < result.size(); ++dword) {
      result[dword].fill(lanes, static_cast<uint32_t>(bits >> 32 * dword) & column_mask(inst.type));
      if (object != 0) result[dword].point_to(lanes, object);
    }
  }

  /// Gives each lane the result `of(lane)`, of at most b64.
  template <typename Of>
  void set_each(Of of) const {
    for (Column& column : result) column.clear(lanes);
    const uint32_t mask = column_mask(inst.type);
    for (const unsigned lane : EachLane{lanes}) {
      const uint64_t bits = of(lane);
      result[0].bits[lane] = static_cast<uint32_t>(bits) & mask;
      if (result.size() > 1) result[1].bits[lane] = static_cast<uint32_t>(bits >> 32);
    }
  }

  /// Gives some lanes of a column of the result the same junk.
  void scramble(Column& column, Lanes some) const {
    if (some == 0) return;
    const uint32_t bits = junk();
    for (const unsigned lane : EachLane{some}) column.bits[lane] = bits;
    column.alike = some == lanes ? lanes : column.alike & ~some;
  }
  void make_poison(Column& column, Lanes some) const {
    scramble(column, some);
    column.poison |= some;
  }

  /// Undefined behaviour, if an argument is poison.
  void require_no_poison(unsigned index, std::string_view role) const {
    if (const Lanes bad = poison_of(arg(index)) & lanes) fail("lane {} has poison for {}", first_lane(bad), role);
  }
};

}  // namespace comber::interpret
