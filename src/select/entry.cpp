// What a function finds in its registers on entry, and a kernel's arguments.
#include <algorithm>
#include <bit>

#include "mir/hazards/errata.h"
#include "mir/stack.h"
#include "program/hardware_field.h"
#include "select/graphics.h"
#include "select/lowering.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using enum Opcode;

constexpr unsigned input_count = static_cast<unsigned>(Input::lds_kernel_id) + 1;
constexpr unsigned workitem_id_bits = 10;

Input offset_by(Input first, unsigned axis) { return static_cast<Input>(static_cast<unsigned>(first) + axis); }
Operand ttmp(unsigned index) { return Operand::reg(isa::reg::ttmp0 + index); }

bool may_lead_to_flat_stack_address(const ir::Inst& inst) {
  return inst.op == Op::frame_address || inst.op == Op::stack_allocate || inst.op == Op::call ||
         inst.op == Op::call_indirect;
}

class KernelEntry {
 public:
  explicit KernelEntry(Selector& selector) : s(selector), kernel_(selector.out.info().kernel) {}

  void select() {
    find_uses();
    lay_out_registers();
    s.emit({.pseudo = mir::Pseudo::entry}, live_in_, {});
    if (uses(Input::kernarg_ptr)) s.kernarg_pointer = copy_of(s, home(Input::kernarg_ptr));
    for (const Value value : s.in.blocks[0].insts) {
      const ir::Inst& inst = s.in[value];
      if (inst.op == Op::input) s.define(value, read_input(static_cast<Input>(inst.aux)));
      if (is_preloaded(inst))
        s.define(value, copy_of(s, Operand::reg(first_preloaded_ + inst.aux / 4, ir::dwords(inst.type))));
    }
    load_arguments();
  }

 private:
  [[nodiscard]] bool uses(Input input) const { return (s.out.resources.inputs & input_bit(input)) != 0; }
  void enable(Input input) { s.out.resources.inputs |= input_bit(input); }
  Operand& home(Input input) { return homes_[static_cast<unsigned>(input)]; }
  static unsigned end_dword(const ir::Inst& argument) { return argument.aux / 4 + ir::dwords(argument.type); }
  [[nodiscard]] bool is_preloaded(const ir::Inst& inst) const {
    return inst.op == Op::kernel_argument && end_dword(inst) <= s.out.resources.preloaded_dwords;
  }

  void find_uses() {
    for (const Value value : s.in.blocks[0].insts) {
      if (s.is(value, Op::input)) enable(static_cast<Input>(s.in[value].aux));
      if (s.is(value, Op::kernel_argument)) enable(Input::kernarg_ptr);
    }
    if (uses(Input::implicitarg_ptr)) enable(Input::kernarg_ptr);
    enable(Input::workitem_id_x);
    if (uses(Input::workitem_id_z)) enable(Input::workitem_id_y);
    if (!mir::stack_is_buffer(s.target)) return;
    // Nobody knows yet whether anything will be spilled. The descriptor comes with this offset.
    enable(Input::wave_scratch_offset);
    if (std::ranges::any_of(s.in.insts, may_lead_to_flat_stack_address)) enable(Input::flat_scratch_init);
  }

  void take_sgprs(Input input, unsigned count) {
    if (uses(input)) home(input) = Operand::reg(std::exchange(next_sgpr_, next_sgpr_ + count), count);
  }

  void preload_arguments() {
    if (!s.target.has(Feature::kernarg_preload)) return;
    const unsigned room =
        std::min(s.target.processor->max_user_sgprs - next_sgpr_, divide_up(kernel_.preload_bytes, 4));
    unsigned dwords = 0;
    for (const Value value : s.in.blocks[0].insts) {
      if (s.is(value, Op::kernel_argument) && end_dword(s.in[value]) <= room)
        dwords = std::max(dwords, end_dword(s.in[value]));
    }
    first_preloaded_ = next_sgpr_;
    s.out.resources.preloaded_dwords = dwords;
    if (dwords != 0) live_in_.push_back(Operand::reg(next_sgpr_, dwords));
    next_sgpr_ += dwords;
  }

  /// The order is the hardware's.
  void lay_out_registers() {
    if (uses(Input::wave_scratch_offset)) {
      live_in_.push_back(Operand::reg(mir::abi::stack_buffer, 4));
      next_sgpr_ = 4;
    }
    for (const Input input :
         {Input::dispatch_ptr, Input::queue_ptr, Input::kernarg_ptr, Input::dispatch_id, Input::flat_scratch_init})
      take_sgprs(input, 2);
    preload_arguments();
    if (mir::has_erratum(s.target, mir::Erratum::padded_user_sgprs) && s.target.wave_size == 32) {
      // An erratum: the hardware must fill exactly 16 SGPRs.
      const unsigned ids = std::popcount(s.out.resources.inputs & (input_bit(Input::workgroup_id_x) * 7));
      next_sgpr_ = std::max(next_sgpr_, 16 - ids);
    }
    s.out.resources.user_sgprs = next_sgpr_;
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (!s.target.has(Feature::workgroup_ids_in_ttmp)) take_sgprs(offset_by(Input::workgroup_id_x, axis), 1);
      const Input id = offset_by(Input::workitem_id_x, axis);
      if (uses(id) && (axis == 0 || !s.target.has(Feature::packed_workitem_ids)))
        home(id) = Operand::reg(isa::reg::v0 + axis);
    }
    take_sgprs(Input::wave_scratch_offset, 1);
    for (const Operand& registers : homes_) {
      if (!registers.is_none()) live_in_.push_back(registers);
    }
  }

  Operand workitem_id(unsigned axis) {
    if (!s.target.has(Feature::packed_workitem_ids) || !uses(Input::workitem_id_y))
      return copy_of(s, home(offset_by(Input::workitem_id_x, axis)));
    if (packed_ids_.is_none()) packed_ids_ = copy_of(s, home(Input::workitem_id_x));
    return bit_field(s, packed_ids_, workitem_id_bits * axis, workitem_id_bits, false, false);
  }

  Operand read_input(Input input) {
    const auto index = static_cast<unsigned>(input);
    if (input <= Input::workitem_id_z) return workitem_id(index);
    if (input <= Input::workgroup_id_z && s.target.has(Feature::workgroup_ids_in_ttmp))
      return workgroup_id_from_ttmp(s, input, in_cluster_);
    if (input == Input::kernarg_ptr) return s.kernarg_pointer;
    if (input == Input::lds_kernel_id) return number(kernel_.lds_kernel_id);
    if (input != Input::implicitarg_ptr) return copy_of(s, home(input));
    return add_constant64(s, dword_of(s.kernarg_pointer, 0), dword_of(s.kernarg_pointer, 1), kernel_.implicit_offset);
  }

  /// The widest load from `first` that stays inside the segment, ends on a wanted dword's half, and wastes little.
  [[nodiscard]] unsigned load_width(const std::vector<Operand>& dwords, unsigned first) const {
    for (unsigned width = 16; width > 1; width /= 2) {
      if (first + width > dwords.size()) continue;
      const auto wanted = [&](unsigned from) {
        return std::count_if(&dwords[first] + from, &dwords[first] + width,
                             [](const Operand& o) { return !o.is_none(); });
      };
      if (2 * wanted(0) >= width && 4 * wanted(width / 2) >= width / 2 + 1) return width;
    }
    return 1;
  }

  void load_arguments() {
    std::vector<Operand> dwords(divide_up(kernel_.kernarg_size, 4));
    const auto is_loaded = [&](const ir::Inst& inst) { return inst.op == Op::kernel_argument && !is_preloaded(inst); };
    for (const Value value : s.in.blocks[0].insts) {
      if (!is_loaded(s.in[value])) continue;
      dwords.resize(std::max<size_t>(dwords.size(), end_dword(s.in[value])));
      std::fill_n(&dwords[s.in[value].aux / 4], ir::dwords(s.in[value].type), Operand::undef());
    }
    for (unsigned next = 0; next < dwords.size(); ++next) {
      if (dwords[next].kind != Operand::Kind::undef) continue;
      // An even start keeps pointers in aligned pairs.
      const unsigned first = next % 2 == 1 && load_width(dwords, next - 1) > 2 ? next - 1 : next;
      const unsigned width = first % 2 == 0 ? load_width(dwords, first) : 1;
      const MemoryAccess access{.space = Space::constant,
                                .align_log2 = 2,
                                .flags = AccessFlag::load | AccessFlag::invariant,
                                .bytes = static_cast<uint16_t>(4 * width)};
      const Operand loaded = load_scalars(s, s.kernarg_pointer, {}, int64_t{4} * first, width, access);
      for (unsigned i = next - first; i < width; ++i) dwords[first + i] = dword_of(loaded, i);
    }
    for (const Value value : s.in.blocks[0].insts) {
      if (is_loaded(s.in[value]))
        s.define_parts(value, std::span(&dwords[s.in[value].aux / 4], ir::dwords(s.in[value].type)));
    }
  }

  Selector& s;
  const KernelInterface& kernel_;
  std::array<Operand, input_count> homes_{};
  std::vector<Operand> live_in_;
  Operand packed_ids_;
  Operand in_cluster_;
  unsigned next_sgpr_ = 0;
  unsigned first_preloaded_ = 0;
};

void select_parameters(Selector& s) {
  std::vector<Operand> homes;
  unsigned next_scalar = isa::reg::s0;
  unsigned next_vector = isa::reg::v0;
  for (const ir::Parameter& parameter : s.in.parameters) {
    unsigned& next = parameter.scalar ? next_scalar : next_vector;
    homes.push_back(Operand::reg(std::exchange(next, next + ir::dwords(parameter.type)), ir::dwords(parameter.type)));
  }
  if (next_scalar > s.target.processor->sgprs || next_vector > isa::reg::v0 + s.target.processor->vgprs)
    fail("the parameters need more registers than the chip has");
  s.emit({.pseudo = mir::Pseudo::entry}, homes, {});
  if (s.out.info().kind == FunctionKind::shader) {
    // Past the arguments, and the offset of the wave's scratch, which follows them or is among the first eight.
    s.out.stack_buffer = align_up(std::max(next_scalar, 8U) + 1, 4);
    start_shader_lanes(s, homes);
  }
  for (const Value value : s.in.blocks[0].insts) {
    if (s.is(value, Op::parameter)) s.define(value, copy_of(s, homes[s.in[value].aux]));
  }
  Operand in_cluster;
  for (const Value value : s.in.blocks[0].insts) {
    if (!s.is(value, Op::input)) continue;
    s.define(value, workgroup_id_from_ttmp(s, static_cast<Input>(s.in[value].aux), in_cluster));
  }
}

}  // namespace

Operand copy_of(Selector& s, Operand registers) {
  const Operand copy = s.fresh(isa::bank_of(registers.id), registers.count);
  s.emit({.pseudo = mir::Pseudo::reg_sequence}, {copy}, {registers});
  return copy;
}

Operand workgroup_id_from_ttmp(Selector& s, Input input, Operand& in_cluster) {
  const unsigned axis = static_cast<unsigned>(input) - static_cast<unsigned>(Input::workgroup_id_x);
  const Operand id =
      axis == 0 ? s.salu(s_mov_b32, {ttmp(9)}) : bit_field(s, ttmp(7), 16 * (axis - 1), 16, false, false);
  if (!s.target.has(Feature::clusters)) return id;
  // In a launch with clusters that was the cluster's id; ttmp6 has its size less one and this group's place in it.
  constexpr uint32_t cluster_id_field = HardwareField{28, 6, 4}.encode();  // Of HW_REG_IB_STS2.
  const Operand size = add(s, bit_field(s, ttmp(6), 12 + 4 * axis, 4, false, false), number(1));
  const Operand clustered = add(s, s.salu(s_mul_i32, {id, size}), bit_field(s, ttmp(6), 4 * axis, 4, false, false));
  if (in_cluster.is_none()) in_cluster = s.salu(s_getreg_b32, {number(cluster_id_field)});
  s.salu(s_cmp_eq_u32, {in_cluster, number(0)});
  return s.salu(s_cselect_b32, {id, clustered});
}

void select_entry(Selector& s) {
  lay_out_frame(s);
  if (s.out.info().kind == FunctionKind::callable) return receive_parameters(s);
  s.out.info().kind == FunctionKind::kernel ? KernelEntry(s).select() : select_parameters(s);
}

}  // namespace comber::select
