// Both sides of a call: arguments, parameters and results. ir/calls.h has their order.
#include "ir/calls.h"

#include <algorithm>

#include "mir/convention.h"
#include "mir/stack.h"
#include "select/graphics.h"
#include "select/lowering.h"
#include "select/memory.h"

namespace comber::select {
namespace {

using enum Opcode;

constexpr unsigned workitem_id_bits = 10;

void append_dwords(const Selector& s, Value value, std::vector<Operand>& to) {
  for (unsigned i = 0; i < ir::dwords(s.in[value].type); ++i) to.push_back(s.part(value, i));
}

/// Copies dwords into consecutive registers, all at once, and appends those.
void pass_in(Selector& s, isa::Reg first, std::span<const Operand> dwords, std::vector<Operand>& registers) {
  constexpr size_t widest = 32;
  for (size_t done = 0; done < dwords.size(); done += widest) {
    const std::span<const Operand> piece = dwords.subspan(done, std::min(widest, dwords.size() - done));
    registers.push_back(Operand::reg(first + done, piece.size()));
    s.emit({.pseudo = mir::Pseudo::reg_sequence}, std::span(&registers.back(), 1), piece);
  }
}

/// For a value that is uniform, wherever it was computed.
void pass_in_sgpr(Selector& s, isa::Reg reg, Operand dword, std::vector<Operand>& registers) {
  pass_in(s, reg, std::array{dword.kind == Operand::Kind::undef ? dword : s.copy_to(dword, Bank::sgpr)}, registers);
}

/// The most dwords that one access to the stack moves.
unsigned stack_piece(const Selector& s) { return mir::stack_is_buffer(s.target) ? 1 : 4; }

/// Loads or stores `data`, some dwords above a stack or frame pointer.
void access_stack(Selector& s, AccessFlag direction, Operand base, unsigned dword, Operand data) {
  static constexpr std::array loads{scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3,
                                    scratch_load_dwordx4};
  static constexpr std::array stores{scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3,
                                     scratch_store_dwordx4};
  const bool is_store = direction == AccessFlag::store;
  Opcode opcode = (is_store ? stores : loads)[data.count - 1];
  if (mir::stack_is_buffer(s.target)) opcode = is_store ? buffer_store_dword : buffer_load_dword;
  Address address;
  address_stack(s, base, int64_t{4} * dword, address);
  if (is_store) address.append(data);
  s.emit({.opcode = opcode, .modifiers = address.modifiers}, std::span(&data, is_store ? 0 : 1), address.sources());
  s.attach(
      {.space = Space::scratch, .align_log2 = 2, .flags = direction, .bytes = static_cast<uint16_t>(4 * data.count)});
}

void pass_on_stack(Selector& s, std::span<const Operand> dwords) {
  for (unsigned first = 0; first < dwords.size(); first += stack_piece(s)) {
    const auto piece = dwords.subspan(first, std::min<size_t>(stack_piece(s), dwords.size() - first));
    if (std::ranges::count(piece, Operand::Kind::undef, &Operand::kind) == std::ssize(piece)) continue;
    access_stack(s, AccessFlag::store, Operand::reg(mir::abi::stack_pointer), first, s.run(piece, Bank::vgpr));
  }
}

Operand pack_workitem_id(Selector& s, Operand packed, Input axis, Operand id) {
  if (axis != Input::workitem_id_x) id = shift(s, Op::shl, id, number(workitem_id_bits * static_cast<unsigned>(axis)));
  return packed.is_none() ? id : bitwise(s, Op::bit_or, packed, id);
}

/// Finds where each dword of a callable function's parameters arrives, and reads those that are used.
class Receiver {
 public:
  explicit Receiver(Selector& selector)
      : s(selector), info_(s.out.info()), stack_(received_stack_dwords(s), Operand::undef()) {}

  void run() {
    std::vector<Value> used;
    std::ranges::copy_if(s.in.blocks[0].insts, std::back_inserter(used),
                         [&](Value value) { return s.is(value, Op::parameter); });
    find_homes();
    const Operand saved_top = Operand::reg(mir::abi::saved_pointers(s.out) + 1);
    const bool needs_saved_top = !stack_.empty() && mir::abi::is_realigned(s.out);
    if (needs_saved_top) live_in_.push_back(saved_top);
    s.emit({.pseudo = mir::Pseudo::entry}, live_in_, {});
    stack_base_ = needs_saved_top ? copy_of(s, saved_top) : Operand::reg(mir::abi::frame_pointer);
    // Registers first, since nothing else may come between them and the entry.
    std::vector<Operand> copies;
    for (const Value value : used) copies.push_back(copy_registers(homes_[s.in[value].aux]));
    for (size_t i = 0; i < used.size(); ++i) define(used[i], copies[i]);
  }

 private:
  struct Home {
    std::optional<Input> input;
    Operand registers;       ///< Those of its dwords that are in registers, if they are consecutive.
    unsigned first = 0;      ///< Its first dword's place among the scalar arguments, or among the others.
    unsigned scattered = 0;  ///< Its size, if its SGPRs are no aligned run.
  };

  void find_homes() {
    ir::for_each_input(info_.inputs, [&](Input input) {
      const Operand home =
          input <= Input::workitem_id_z ? Operand::reg(mir::abi::workitem_ids) : mir::abi::home_of(s.target, input);
      homes_.push_back({input, home});
      if (!home.is_none() && (live_in_.empty() || live_in_.back() != home)) live_in_.push_back(home);
    });
    if (homes_.size() > s.in.parameters.size()) fail("its inputs must be parameters; run `lower-calls` first");
    unsigned scalars = 0;
    unsigned vectors = 0;
    for (const ir::Parameter& parameter : std::span(s.in.parameters).subspan(homes_.size())) {
      const unsigned size = ir::dwords(parameter.type);
      unsigned& next = parameter.scalar ? scalars : vectors;
      const unsigned first = std::exchange(next, next + size);
      homes_.push_back(parameter.scalar ? scalar_home(first, size) : vector_home(first, size));
      if (!homes_.back().registers.is_none()) live_in_.push_back(homes_.back().registers);
    }
  }

  [[nodiscard]] Operand sgpr(unsigned index) const {
    return Operand::reg(mir::abi::scalar_argument(s.target, info_.convention, index));
  }

  Home scalar_home(unsigned first, unsigned size) {
    const unsigned most = ir::argument_sgprs(info_.convention, mir::stack_is_buffer(s.target));
    if (first + size > most) fail("a function can take at most {} dwords of scalar arguments", most);
    const unsigned start = sgpr(first).id;
    if (sgpr(first + size - 1).id == start + size - 1 && start % std::min(std::bit_ceil(size), 4U) == 0)
      return {.registers = Operand::reg(start, size)};
    for (unsigned i = 0; i < size; ++i) live_in_.push_back(sgpr(first + i));
    return {.first = first, .scattered = size};
  }

  [[nodiscard]] Home vector_home(unsigned first, unsigned size) const {
    const unsigned most = ir::argument_vgprs(info_.convention);
    if (first >= most) return {.first = first};
    return {.registers = Operand::reg(isa::reg::v0 + first, std::min(size, most - first)), .first = first};
  }

  Operand copy_registers(const Home& home) {
    if (home.scattered == 0) return home.registers.is_none() ? Operand{} : copy_of(s, home.registers);
    std::vector<Operand> parts;
    for (unsigned i = 0; i < home.scattered; ++i) parts.push_back(sgpr(home.first + i));
    const Operand copy = s.fresh(Bank::sgpr, home.scattered);
    s.emit({.pseudo = mir::Pseudo::reg_sequence}, std::span(&copy, 1), parts);
    return copy;
  }

  void define(Value value, Operand copy) {
    const Home& home = homes_[s.in[value].aux];
    if (home.input && *home.input <= Input::workitem_id_z) {
      const unsigned offset = workitem_id_bits * static_cast<unsigned>(*home.input);
      return s.define(value, bit_field(s, copy, offset, workitem_id_bits, false, false));
    }
    if (home.input && copy.is_none()) return s.define(value, workgroup_id_from_ttmp(s, *home.input, in_cluster_));
    const unsigned size = ir::dwords(s.in[value].type);
    if (copy.count == size) return s.define(value, copy);
    std::vector<Operand> parts;
    for (unsigned i = 0; i < size; ++i)
      parts.push_back(i < copy.count ? dword_of(copy, i) : load(home.first + i - ir::argument_vgprs(info_.convention)));
    s.define_parts(value, parts);
  }

  Operand load(unsigned dword) {
    if (stack_[dword].is_value()) return stack_[dword];
    const unsigned first = dword - dword % stack_piece(s);
    const Operand loaded = s.fresh(Bank::vgpr, std::min<size_t>(stack_piece(s), stack_.size() - first));
    access_stack(s, AccessFlag::load, stack_base_, first, loaded);
    for (unsigned i = 0; i < loaded.count; ++i) stack_[first + i] = dword_of(loaded, i);
    return stack_[dword];
  }

  Selector& s;
  const FunctionInfo& info_;
  std::vector<Operand> stack_;  ///< The dwords that have been loaded.
  std::vector<Home> homes_;     ///< By parameter.
  std::vector<Operand> live_in_;
  Operand stack_base_;
  Operand in_cluster_;
};

}  // namespace

unsigned received_stack_dwords(const Selector& s) {
  const FunctionInfo& info = s.out.info();
  if (info.kind != FunctionKind::callable) return 0;
  unsigned dwords = 0;
  for (size_t index = std::popcount(info.inputs); index < s.in.parameters.size(); ++index)
    dwords += s.in.parameters[index].scalar ? 0 : ir::dwords(s.in.parameters[index].type);
  return dwords - std::min(dwords, ir::argument_vgprs(info.convention));
}

void receive_parameters(Selector& s) { Receiver(s).run(); }

void select_call(Selector& s, Value value) {
  const bool direct = s.is(value, Op::call);
  const ir::CallShape shape = ir::shape_of_call(*s.out.program, s.in[value]);
  std::span<const Value> args = s.in.args(value).subspan(direct ? 0 : 1);
  if (std::popcount(shape.inputs) > std::ssize(args)) fail("a call lacks its inputs; run `lower-calls` first");
  std::vector<Operand> sources{direct ? Operand::symbol(s.in[value].aux) : s.sgpr(s.arg(value, 0))};
  Operand ids;
  std::vector<std::pair<Operand, Operand>> inputs;
  ir::for_each_input(shape.inputs, [&](Input input) {
    if (input <= Input::workitem_id_z) {
      ids = pack_workitem_id(s, ids, input, s.get(args[0]));
    } else if (const Operand home = mir::abi::home_of(s.target, input); !home.is_none()) {
      inputs.emplace_back(home, s.sgpr(args[0]));
    }
    args = args.subspan(1);
  });
  std::vector<Operand> dwords;
  for (const Value argument : args) append_dwords(s, argument, dwords);
  const auto scalars = std::span(dwords).first(std::min<size_t>(shape.scalar_dwords, dwords.size()));
  const auto vectors = std::span(dwords).subspan(scalars.size());
  const size_t in_registers = std::min<size_t>(vectors.size(), ir::argument_vgprs(shape.convention));

  s.out.uses_stack_pointer = true;
  pass_on_stack(s, vectors.subspan(in_registers));
  for (const auto& [home, input] : inputs) {
    s.emit({.pseudo = mir::Pseudo::reg_sequence}, {home}, {input});
    sources.push_back(home);
  }
  for (unsigned i = 0; i < scalars.size(); ++i)
    pass_in_sgpr(s, mir::abi::scalar_argument(s.target, shape.convention, i), scalars[i], sources);
  if (!ids.is_none()) pass_in(s, mir::abi::workitem_ids, std::array{ids}, sources);
  pass_in(s, isa::reg::v0, vectors.first(in_registers), sources);
  if (!direct && s.out.program->calls_outside) s.out.resources.calls_outside = true;

  const unsigned count = s.facts.use_count(value) != 0 ? ir::dwords(s.in[value].type) : 0;
  const Operand registers = Operand::reg(isa::reg::v0, count);
  s.emit({.pseudo = mir::Pseudo::call}, std::span(&registers, count != 0 ? 1 : 0), sources);
  if (count != 0) s.define(value, copy_of(s, registers));
}

void select_return(Selector& s, Value value) {
  if (s.out.info().kind == FunctionKind::shader) return select_shader_return(s, value);
  std::vector<Operand> dwords;
  for (const Value result : s.in.args(value)) append_dwords(s, result, dwords);
  std::vector<Operand> registers;
  pass_in(s, isa::reg::v0, dwords, registers);
  s.emit({.pseudo = mir::Pseudo::ret}, {}, registers);
}

}  // namespace comber::select
