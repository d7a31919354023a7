#include "interpret/value_facts.h"

namespace comber::interpret {
namespace {

using ir::Op;

/// Poison and `undef` may be anything, so they take the bits that the other lanes agree on.
void require_uniform(std::span<Column> value, Lanes lanes, std::string_view what) {
  for (Column& column : value) {
    const Lanes firm = lanes & ~column.poison & ~column.undef;
    if ((lanes & ~column.alike) == 0) continue;
    const unsigned first = first_lane(firm != 0 ? firm : lanes);
    for (const unsigned lane : EachLane{lanes}) {
      if (has_lane(firm, lane) && column.bits[lane] != column.bits[first]) {
        fail("{} is not marked divergent, but has {:#x} in lane {} and {:#x} in lane {}", what, column.bits[first],
             first, column.bits[lane], lane);
      }
      column.bits[lane] = column.bits[first];
    }
    column.alike = lanes;
  }
}

void check_known_bits(const Step& step) {
  const ir::KnownBits& known = step.frame.function.known[step.value];
  if ((known.zero | known.one) == 0 && known.sign_bits <= 1) return;
  const unsigned width = ir::bit_width(step.inst.type);
  const unsigned significant = width + 1 - std::clamp<unsigned>(known.sign_bits, 1, width);
  const Lanes firm = step.lanes & ~poison_of(step.result);
  const bool is_alike = step.result.front().is_alike(firm) && step.result.back().is_alike(firm);
  Lanes wrong = 0;
  for (const unsigned lane : EachLane{is_alike ? firm & -firm : firm}) {
    const uint64_t bits = bits_of(step.result, lane);
    if (((bits & known.zero) | (~bits & known.one)) != 0 || !fits_signed(sign_extend(bits, width), significant))
      wrong |= is_alike ? firm : only(lane);
  }
  if (wrong == 0) return;
  const bool is_claim = !known.defined && (known.stated || step.inst.op == Op::phi);
  if (!is_claim) {
    fail("lane {} has {:#x}, against its known bits: zeros {:#x}, ones {:#x}, {} sign bits", first_lane(wrong),
         bits_of(step.result, first_lane(wrong)), known.zero, known.one, known.sign_bits);
  }
  for (Column& column : step.result) step.make_poison(column, wrong);
}

}  // namespace

void refresh_undef(Wave& wave, Frame& frame, ir::Value value) {
  if (frame.function[value].op != Op::undef) return;
  const Step step{wave, frame, value, ~Lanes{0}};
  for (Column& column : step.result) {
    column.fill(step.lanes, step.junk());
    column.undef = step.lanes;
  }
}

void read_operands(const Step& step) {
  const ir::Function& function = step.frame.function;
  for (const ir::Value operand : function.args(step.value)) {
    refresh_undef(step.wave, step.frame, operand);
    if (step.wave.dispatch.stage.knows_divergence && !function[operand].divergent())
      require_uniform(step.frame[operand], step.lanes, "an operand");
  }
}

void check_result(const Step& step) {
  if (step.result.empty()) return;
  if (step.wave.dispatch.stage.knows_divergence && !step.inst.divergent())
    require_uniform(step.result, step.lanes, "the result");
  if (step.result.size() <= 2) check_known_bits(step);
  if (!step.frame.function.known[step.value].defined) return;
  for (const Column& column : step.result) {
    if (const Lanes bad = (column.poison | column.undef) & step.lanes) {
      fail("lane {} has {}, but the result is known to be defined", first_lane(bad),
           has_lane(column.poison, first_lane(bad)) ? "poison" : "undef");
    }
  }
}

void check_branch(const Step& step, Lanes taken) {
  if (step.wave.dispatch.stage.knows_divergence && !step.inst.divergent() && taken != 0 && taken != step.lanes)
    fail("the branch is not marked divergent, but lanes {} and {} part", first_lane(taken),
         first_lane(step.lanes & ~taken));
}

void check_block_entry(const Wave& wave, const Frame& frame) {
  if (wave.dispatch.stage.knows_divergence && !frame.function.blocks[frame.block()].partial &&
      frame.active != frame.entered) {
    fail("the block is not marked partial, but runs without lane {}", first_lane(frame.entered & ~frame.active));
  }
}

}  // namespace comber::interpret
