// Image instructions, and buffer loads with a status result.
#include <algorithm>
#include <bit>

#include "isa/image.h"
#include "mir/hazards/errata.h"
#include "select/lowering.h"
#include "select/memory.h"
#include "support/bits.h"

namespace comber::select {
namespace {

using enum Opcode;

void find_dwords_read(Selector& s) {
  s.image_dwords_read.resize(s.in.memory.size());
  for (const ir::Block& block : s.in.blocks) {
    for (const Value user : block.insts) {
      const ir::Inst& inst = s.in[user];
      for (const Value argument : s.in.args(user)) {
        if (!s.is(argument, Op::image_read)) continue;
        s.image_dwords_read[s.in[argument].aux] |=
            inst.op == Op::extract ? low_mask(ir::dwords(inst.type)) << inst.aux : UINT16_MAX;
      }
    }
  }
}

class ImageBuilder {
 public:
  ImageBuilder(Selector& selector, Value value)
      : s(selector),
        value_(value),
        memory_(s.in.memory[s.in[value].aux]),
        operation_(memory_.image),
        control_(memory_.image_control),
        generation_(s.target.processor->generation) {
    for (unsigned i = memory_.descriptor_args(); i < s.in[value].arg_count - (operation_.has_data() ? 1 : 0); ++i)
      address_.push_back(s.part(s.arg(value, i)));
    inst_.modifiers.cache = known_cache_bits(s.target, memory_.cache, memory_.access.flags);
  }

  void run() {
    if (control_.has(ImageFlag::tfe) && s.target.has(Feature::unified_agprs))
      fail("a load cannot give a status on {}", s.target.processor->name);
    if (operation_.kind == ImageKind::buffer_load) return load_from_buffer();
    inst_.opcode = isa::image_opcode(operation_);
    if (!s.supports(inst_.opcode)) refuse_on_this_chip(s, "this image operation", isa::chips_with(inst_.opcode));
    sources_ = {s.sgpr(s.arg(value_, 0)), operation_.has_sampler() ? s.sgpr(s.arg(value_, 1)) : Operand{}};
    if (operation_.transforms_ray()) return transform_ray();
    add_address();
    if (operation_.has_data()) return write();
    const unsigned kept = s.is(value_, Op::image_read) ? trim_channels() : 1;
    if (s.is(value_, Op::image_write)) inst_.flags |= mir::InstFlag::verbatim;
    inst_.modifiers.immediate = isa::as_immediate(encoded_control());
    read(kept);
  }

 private:
  [[nodiscard]] ImageControl encoded_control() const {
    ImageControl control = control_;
    if (!operation_.has_sampler() && operation_.kind != ImageKind::ray && generation_ < 12)
      control.flags |= ImageFlag::unnormalised;
    if (generation_ > 9) return control;
    if (control.dimension >= ImageDimension::cube && control.dimension != ImageDimension::d2_msaa)
      control.flags |= ImageFlag::array;
    control.dimension = ImageDimension::d1;
    return control;
  }

  void add_address() {
    // Even a single address must be in an even register there.
    if (address_.size() == 1 && s.target.has(Feature::aligned_vgpr_tuples)) address_.push_back(Operand::undef());
    std::span<const Operand> rest = address_;
    if (mir::has_erratum(s.target, mir::Erratum::scattered_address)) return sources_.push_back(s.run(rest, Bank::vgpr));
    const isa::AddressRuns runs = isa::scattered_address(s.target, operation_, static_cast<unsigned>(rest.size()));
    for (const unsigned width : runs.widths()) {
      sources_.push_back(s.run(rest.first(width), Bank::vgpr));
      rest = rest.subspan(width);
    }
  }

  /// Takes the channels that nothing reads out of the dmask, and gives a bit for each dword that is left.
  unsigned trim_channels() {
    const unsigned all = low_mask(ir::dwords(s.in[value_].type));
    if (operation_.kind == ImageKind::gather || operation_.kind == ImageKind::fragment_load ||
        operation_.kind == ImageKind::ray || memory_.access.has(AccessFlag::is_volatile))
      return all;
    if (s.image_dwords_read.empty()) find_dwords_read(s);
    const unsigned status = control_.has_status() ? std::bit_floor(all) : 0;
    const unsigned data = std::max(s.image_dwords_read[s.in[value_].aux] & all & ~status, 1U);
    const unsigned per_dword = control_.has(ImageFlag::d16) ? 2 : 1;
    unsigned position = 0;
    for (unsigned channel = 1; channel < 16; channel *= 2) {
      if ((control_.dmask & channel) != 0 && (data >> (position++ / per_dword) & 1) == 0) control_.dmask &= ~channel;
    }
    return data | status;
  }

  /// `kept` has a bit for each dword of the value that the instruction gives.
  void read(unsigned kept) {
    const Operand result = s.fresh(Bank::vgpr, std::popcount(kept));
    // image-gather4-d16-bug (llc 22): gfx9 checks that the wave has a register for each half. Every wave has v0 to v3.
    const bool overcounts = generation_ == 9 && operation_.kind == ImageKind::gather && control_.has(ImageFlag::d16);
    const Operand written = overcounts ? Operand::reg(isa::reg::v0, result.count) : result;
    if (control_.has_status()) {
      // The hardware writes the status only after a failure, and then may leave the data alone.
      sources_.push_back(s.run(std::vector(result.count, number(0)), Bank::vgpr));
      if (overcounts) s.set_register(written.id, std::exchange(sources_.back(), written));
      inst_.flags |= mir::InstFlag::tied;
    }
    s.emit(inst_, std::span(&written, 1), sources_);
    s.attach(memory_.access);
    if (overcounts) s.emit({.pseudo = mir::Pseudo::reg_sequence}, {result}, {written});
    std::vector parts(ir::dwords(s.in[value_].type), Operand::undef());
    for (unsigned i = 0, next = 0; i < parts.size(); ++i) {
      if ((kept >> i & 1) != 0) parts[i] = dword_of(result, next++);
    }
    if (!parts.empty()) s.define_parts(value_, parts);
  }

  /// Before RDNA 4 the channels that the dmask leaves out are stored as zeros.
  Operand stored_data() {
    const Value data = s.in.args(value_).back();
    if (operation_.kind != ImageKind::store || generation_ >= 12 || control_.has(ImageFlag::d16) ||
        !s.is(data, Op::concat) || control_.dmask != low_mask(s.in[data].arg_count) ||
        s.in[data].arg_count != ir::dwords(s.in[data].type))
      return s.vgpr(data);
    std::span<const Value> parts = s.in.args(data);
    while (parts.size() > 1 && (s.is_constant(parts.back(), 0) || s.is(parts.back(), Op::undef)))
      parts = parts.first(parts.size() - 1);
    if (parts.size() == s.in[data].arg_count) return s.vgpr(data);
    control_.dmask = low_mask(parts.size());
    std::vector<Operand> kept;
    for (const Value part : parts) kept.push_back(s.part(part));
    return s.run(kept, Bank::vgpr);
  }

  void write() {
    sources_.push_back(stored_data());
    const bool is_atomic = operation_.kind == ImageKind::atomic;
    const bool returns = is_atomic && s.facts.use_count(value_) != 0;
    uint8_t& cache = inst_.modifiers.cache;
    if (is_atomic) cache = (cache & ~isa::cache::atomic_return) | (returns ? isa::cache::atomic_return : 0);
    inst_.modifiers.immediate = isa::as_immediate(encoded_control());
    const Operand result = returns ? s.fresh(Bank::vgpr, ir::dwords(s.in[value_].type)) : Operand{};
    s.emit(inst_, std::span(&result, is_atomic ? 1 : 0), sources_);
    s.attach(memory_.access);
    if (returns) s.define(value_, result);
  }

  /// The origin and the direction are both sources and results, so they get fixed registers.
  void transform_ray() {
    constexpr unsigned first_run = isa::first_image_address + 2;
    const std::array ray{Operand::reg(isa::reg::v0, 3), Operand::reg(isa::reg::v0 + 3, 3)};
    add_address();
    for (unsigned i = 0; i < ray.size(); ++i) s.set_register(ray[i].id, std::exchange(sources_[first_run + i], ray[i]));
    const std::array results{s.fresh(Bank::vgpr, isa::image_channels(s.target, operation_, control_)), ray[0], ray[1]};
    s.emit(inst_, results, sources_);
    s.attach(memory_.access);
    const Operand changed = s.fresh(Bank::vgpr, 6);
    s.emit({.pseudo = mir::Pseudo::reg_sequence}, {changed}, {ray[0], ray[1]});
    std::vector<Operand> parts;
    for (const Operand& run : {results[0], changed}) {
      for (unsigned i = 0; i < run.count; ++i) parts.push_back(dword_of(run, i));
    }
    s.define_parts(value_, parts);
  }

  void load_from_buffer() {
    constexpr std::array plain{buffer_load_dword, buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4};
    constexpr std::array formatted{buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz,
                                   buffer_load_format_xyzw};
    constexpr std::array halves{buffer_load_format_d16_x, buffer_load_format_d16_xy, buffer_load_format_d16_xyz,
                                buffer_load_format_d16_xyzw};
    const auto& family = operation_.has(ImagePart::packed) ? plain : control_.has(ImageFlag::d16) ? halves : formatted;
    const unsigned bytes = memory_.access.bytes;
    inst_.opcode = bytes == 1   ? buffer_load_ubyte
                   : bytes == 2 ? buffer_load_ushort
                                : family[std::popcount(control_.dmask) - 1];
    inst_.modifiers.flags = isa::Flag::tfe | isa::Flag::offen | (memory_.indexed ? isa::Flag::idxen : isa::Flag::none);
    sources_ = {s.run(address_, Bank::vgpr), s.sgpr(s.arg(value_, 0)), s.sgpr(s.arg(value_, 1))};
    read(low_mask(ir::dwords(s.in[value_].type)));
  }

  Selector& s;
  const Value value_;
  const ir::Memory& memory_;
  const ImageOperation operation_;
  ImageControl control_;
  const unsigned generation_;
  std::vector<Operand> address_;  ///< A dword each.
  std::vector<Operand> sources_;
  mir::Inst inst_;
};

}  // namespace

void select_image(Selector& s, Value value) { ImageBuilder(s, value).run(); }

}  // namespace comber::select
