#include "interpret/control.h"

#include <algorithm>
#include <utility>

#include "interpret/float_mode.h"
#include "interpret/operations.h"
#include "interpret/value_facts.h"
#include "ir/cfg.h"
#include "ir/text.h"

namespace comber::interpret {
namespace {

using ir::Op;

constexpr size_t deepest_call = 4096;

Frame& push_frame(Wave& wave, uint32_t index, uint32_t activation, Lanes lanes) {
  if (wave.frames.size() == deepest_call) fail("cannot interpret calls more than {} deep", deepest_call);
  const ir::Function& function = *wave.dispatch.stage.functions[index];
  const Plan& plan = wave.dispatch.plan(index);
  Frame& frame = wave.frames.emplace_back(Frame{.function = function,
                                                .plan = plan,
                                                .activation = activation,
                                                .entered = lanes,
                                                .stack_base = wave.stack.top(),
                                                .columns = std::make_unique_for_overwrite<Column[]>(plan.column_count),
                                                .waiting = std::vector<Lanes>(plan.stops.size()),
                                                .facts = AccessFacts(/*is_kernel=*/wave.frames.empty()),
                                                .active = lanes});
  for (const ir::Value constant : plan.constants)
    Step{wave, frame, constant, ~Lanes{0}}.set_all(function[constant].bits());
  create_slots(wave, frame);
  return frame;
}

/// The lanes take their phis' values as they leave, all at once, and wait at the edge's stop.
void take_edge(const Step& step, unsigned side, Lanes lanes) {
  if (lanes == 0) return;
  Frame& frame = step.frame;
  const ir::Function& function = frame.function;
  const ir::BlockId to = function.blocks[frame.block()].succs[side];
  const uint32_t position = ir::pred_index(function, to, frame.block());
  std::vector<std::pair<Column*, Column>> deferred;
  const std::span<const ir::Value> phis = ir::phis(function, to);
  const bool reads_own_phi = std::ranges::any_of(phis, [&](ir::Value phi) {
    const ir::Inst& source = function[function.arg(phi, position)];
    return source.op == Op::phi && source.block == to;
  });
  for (const ir::Value phi : phis) {
    const ir::Value source = function.arg(phi, position);
    refresh_undef(step.wave, frame, source);
    for (size_t dword = 0; dword < frame[phi].size(); ++dword) {
      if (reads_own_phi) {
        deferred.emplace_back(&frame[phi][dword], frame[source][dword]);
      } else {
        frame[phi][dword].copy(lanes, frame[source][dword]);
      }
    }
  }
  for (const auto& [column, source] : deferred) column->copy(lanes, source);
  frame.waiting[frame.plan.stops[frame.stop].next[side]] |= lanes;
}

void branch(const Step& step) {
  step.require_no_poison(0, "a branch's condition");
  const Lanes taken = step.arg(0)[0].true_lanes(step.lanes);
  check_branch(step, taken);
  take_edge(step, 0, taken);
  take_edge(step, 1, step.lanes & ~taken);
}

/// Goes to the first stop where lanes wait, or back to the caller if there is none.
void leave_block(Wave& wave, Frame& frame) {
  for (uint32_t stop = frame.stop + 1; stop < frame.waiting.size(); ++stop) {
    if (frame.waiting[stop] == 0) continue;
    const Plan::Stop& found = frame.plan.stops[stop];
    frame.active = std::exchange(frame.waiting[stop], 0);
    frame.stop = found.block != ir::no_block ? stop : found.next[0];
    frame.position = 0;
    ++frame.visit;
    return check_block_entry(wave, frame);
  }
  wave.stack.pop(frame.stack_base);
  wave.frames.pop_back();
  if (wave.frames.empty()) wave.state = Wave::State::ended;
}

void pass_results(const Step& step) {
  if (step.wave.frames.size() == 1) return;
  const Frame& caller = step.wave.frames.end()[-2];
  const std::span<Column> results = caller[caller.current()];
  size_t next = 0;
  for (unsigned index = 0; index < step.inst.arg_count; ++index) {
    for (const Column& column : step.arg(index)) {
      if (next < results.size()) results[next++].copy(step.lanes, column);
    }
  }
  if (next != results.size()) fail("the caller expects {} dwords of results", results.size());
}

/// Enters the callee of the first lane that has not been served, with all lanes that share it.
void call(const Step& step) {
  Dispatch& dispatch = step.wave.dispatch;
  Lanes lanes = step.lanes & ~step.frame.called;
  uint64_t address = 0;
  if (step.inst.op == Op::call) {
    address = dispatch.address_of(step.inst.aux).address;
  } else {
    step.require_no_poison(0, "a call's target");
    address = bits_of(step.arg(0), first_lane(lanes));
    for (const unsigned lane : EachLane{lanes}) {
      if (bits_of(step.arg(0), lane) != address) lanes &= ~only(lane);
    }
  }
  step.frame.called |= lanes;
  push_frame(step.wave, dispatch.function_at(address), ++dispatch.activations, lanes);
}

void run_instruction(Wave& wave, Frame& frame) {
  const Step step{wave, frame, frame.current(), frame.active};
  if (step.inst.op != Op::phi && frame.called == 0) read_operands(step);
  switch (step.inst.op) {
    case Op::phi: break;
    case Op::jump: take_edge(step, 0, step.lanes); return leave_block(wave, frame);
    case Op::branch: branch(step); return leave_block(wave, frame);
    case Op::ret: pass_results(step); return leave_block(wave, frame);
    case Op::unreachable: fail("lane {} gets here", first_lane(step.lanes));
    case Op::call:
    case Op::call_indirect:
      if (frame.called != step.lanes) return call(step);
      frame.called = 0;
      break;
    default: run_operation(step);
  }
  check_result(step);
  ++frame.position;
}

/// The current instruction, as the printer writes it.
std::string current_text(const Frame& frame, const Program& program) {
  const std::string text = ir::print(frame.function, program);
  size_t start = text.find(fmt::format("\nb{}:", frame.block()));
  for (uint32_t line = 0; line <= frame.position; ++line) start = text.find('\n', start + 1);
  start = text.find_first_not_of("\n ", start);
  return text.substr(start, text.find('\n', start) - start);
}

}  // namespace

void start_kernel(Wave& wave, Lanes lanes) {
  wave.mode = mode_register(wave.dispatch.stage.program->functions[wave.dispatch.kernel].mode);
  push_frame(wave, wave.dispatch.kernel, 1, lanes);
}

unsigned run_turn(Wave& wave, unsigned limit) {
  unsigned count = 0;
  try {
    for (; count < limit && wave.state == Wave::State::running; ++count) run_instruction(wave, wave.frames.back());
  } catch (const Error& error) {
    const Frame& frame = wave.frames.back();
    const Program& program = *wave.dispatch.stage.program;
    fail("`{}` in b{} of '{}', wave {} of workgroup ({}, {}, {}): {}", current_text(frame, program), frame.block(),
         program.symbols[program.functions[frame.function.index].symbol].name, wave.first_item / wave.size(),
         wave.group[0], wave.group[1], wave.group[2], error.what());
  }
  return count;
}

}  // namespace comber::interpret
