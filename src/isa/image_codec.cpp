#include "isa/image_codec.h"

#include <algorithm>
#include <bit>

#include "isa/constants.h"
#include "isa/features.h"
#include "isa/image.h"
#include "support/bits.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

/// Single bits are given by position, and zero means that the format has no such bit.
struct ImageLayout {
  uint32_t prefix;
  uint8_t dwords;
  Bits number;
  Bits high_number;
  Bits more_dwords;  ///< They hold the registers of a scattered address, a byte each.
  Bits dimension;
  Bits dmask;
  Bits data;
  Bits descriptor;
  Bits sampler;
  std::array<uint8_t, 5> cache;  ///< For each bit of Modifiers::cache.
  std::array<uint8_t, 7> flags;  ///< For each bit of ImageFlag.
  uint8_t agpr_data = 0;
};

// clang-format off
constexpr ImageLayout
    //        prefix         number   high       more    dim     dmask    data     descriptor  sampler     cache                 unorm da r128 a16 d16 tfe lwe
    vega     {0xf0000000, 2, {18, 7}, {},        {},     {},     {8, 4},  {40, 8}, {48, 5, 2}, {53, 5, 2}, {13, 25},             {12, 14, 0,  15, 63, 16, 17}},
    cdna2    {0xf0000000, 2, {18, 7}, {},        {},     {},     {8, 4},  {40, 8}, {48, 5, 2}, {53, 5, 2}, {13, 25, 0, 0, 7},    {12, 14, 0,  15, 63, 0,  17}, 16},
    gfx10    {0xf0000000, 2, {18, 7}, {0, 1, 7}, {1, 2}, {3, 3}, {8, 4},  {40, 8}, {48, 5, 2}, {53, 5, 2}, {13, 25, 7},          {12, 0,  15, 62, 63, 16, 17}},
    gfx11    {0xf0000000, 2, {18, 8}, {},        {0, 1}, {2, 3}, {8, 4},  {40, 8}, {48, 5, 2}, {58, 5, 2}, {14, 12, 13},         {7,  0,  15, 16, 17, 53, 54}},
    vimage   {0xd0000000, 3, {14, 8}, {},        {},     {0, 3}, {22, 4}, {32, 8}, {41, 9},    {},         {52, 53, 54, 50, 51}, {0,  0,  4,  6,  5,  55, 0}},
    vsample  {0xe4000000, 3, {14, 8}, {},        {},     {0, 3}, {22, 4}, {32, 8}, {41, 9},    {55, 9},    {52, 53, 54, 50, 51}, {13, 0,  4,  6,  5,  3,  40}};
// clang-format on

const ImageLayout& image_layout(const Target& target, Format format) {
  switch (target.processor->generation) {
    case 9: return target.has(Feature::unified_agprs) ? cdna2 : vega;
    case 10: return gfx10;
    case 11: return gfx11;
    default: return format == Format::sample ? vsample : vimage;
  }
}

/// The byte that names a run of the address.
unsigned address_byte(const ImageLayout& layout, unsigned run) {
  if (layout.dwords == 2) return run == 0 ? 4 : 7 + run;
  return run == 4 ? 7 : 8 + run;
}

/// What a ray's instruction always has, and assembly does not spell.
ImageControl ray_control(const ImageLayout& layout, ImageControl control) {
  const ImageFlag unnormalised = layout.flags[0] != 0 ? ImageFlag::unnormalised : ImageFlag::none;
  return {15, ImageDimension::d1, (control.flags & ImageFlag::a16) | ImageFlag::r128 | unnormalised};
}

/// What is wrong with the fields, whatever the registers are; null if nothing is.
const char* control_problem(const Target& target, ImageOperation operation, ImageControl control) {
  const bool is_single = operation.kind == ImageKind::gather ||
                         (operation.kind == ImageKind::fragment_load && target.processor->generation >= 11);
  if (is_single && !std::has_single_bit(control.dmask)) return "its dmask must name one channel";
  if (operation.kind == ImageKind::atomic) {
    const unsigned one = operation.compares_and_swaps() ? 3 : 1;
    if (control.dmask != one && control.dmask != (one == 1 ? 3 : 15)) return "its dmask does not suit the atomic";
  }
  const bool converts = operation.kind != ImageKind::atomic && operation.kind != ImageKind::size_query &&
                        operation.kind != ImageKind::lod_query && !operation.has(ImagePart::packed);
  if (control.has(ImageFlag::d16) && !converts) return "it has no 16-bit data";
  if (operation.kind == ImageKind::fragment_load && control.dimension < ImageDimension::d2_msaa)
    return "it needs a multisampled dimension";
  if (operation.transforms_ray() && control.has(ImageFlag::a16)) return "it has no 16-bit address";
  return target.processor->generation == 9 && control.dimension != ImageDimension::d1 ? "this chip has no dim"
                                                                                      : nullptr;
}

unsigned result_dwords(ImageOperation operation, ImageControl control, unsigned data_dwords) {
  return operation.compares_and_swaps() && !control.has(ImageFlag::tfe) ? data_dwords / 2 : data_dwords;
}

class ImageEncoder {
 public:
  ImageEncoder(const Target& target, const Instruction& instruction, ImageCode& code)
      : entry_(target, instruction.opcode, instruction.form),
        instruction_(instruction),
        layout_(image_layout(target, entry_.format)),
        operation_(image_operation(instruction.opcode)),
        control_(image_control(instruction.modifiers)),
        code_(code) {}

  Problem run() {
    if (!entry_.exists()) return {"this chip lacks the instruction"};
    if (instruction_.def_count != entry_.row.def_count || instruction_.use_count < entry_.row.use_count)
      return {"it has the wrong number of operands"};
    code_ = {{layout_.prefix}, layout_.dwords};
    put(layout_.number, entry_.encoding.number);
    put(layout_.high_number, entry_.encoding.number);
    add_modifiers();
    add_descriptors();
    add_data();
    add_address();
    return problem_;
  }

 private:
  void refuse(const char* reason, unsigned slot = Problem::whole) {
    if (!problem_) problem_ = {reason, static_cast<uint8_t>(slot)};
  }

  void put(Bits bits, uint32_t value) {
    code_.dwords[bits.shift / 32] |= (value >> bits.dropped & bits.mask()) << (bits.shift % 32);
  }

  void put_bits(unsigned bits, std::span<const uint8_t> positions) {
    for (; bits != 0; bits &= bits - 1) {
      const unsigned index = std::countr_zero(bits);
      if (index >= positions.size() || positions[index] == 0) return refuse("it has a modifier that this chip lacks");
      put({positions[index], 1}, 1);
    }
  }

  /// The number of the slot's first register.
  unsigned checked(unsigned slot, Bank bank, unsigned dwords) {
    const Operand& operand = instruction_.operands[slot];
    if (operand.kind != Kind::reg || bank_of(operand.reg) != bank) {
      refuse(bank == Bank::sgpr ? "must be scalar registers" : "must be VGPRs", slot);
      return 0;
    }
    if (operand.count != dwords) refuse("has the wrong number of registers", slot);
    if (const char* reason = register_problem(entry_, operand.reg, dwords)) refuse(reason, slot);
    if (operand.mods != OperandMod::none) refuse("has a modifier that this form lacks", slot);
    if (bank == Bank::sgpr && operand.reg >= reg::m0) refuse("must be scalar registers", slot);
    return operand.reg % 256;
  }

  void add_modifiers() {
    const Modifiers& modifiers = instruction_.modifiers;
    if (modifiers != Modifiers{.immediate = as_immediate(control_), .cache = modifiers.cache})
      refuse("it has a modifier that this form lacks");
    if (const char* reason = control_problem(entry_.target, operation_, control_)) refuse(reason);
    const bool is_ray = operation_.kind == ImageKind::ray;
    if (is_ray && (control_ != ImageControl{.flags = control_.flags & ImageFlag::a16} || modifiers.cache != 0))
      refuse("its only modifier is a16");
    const ImageControl encoded = is_ray ? ray_control(layout_, control_) : control_;
    put(layout_.dmask, encoded.dmask);
    put(layout_.dimension, static_cast<unsigned>(encoded.dimension));
    put_bits(to_bits(encoded.flags), layout_.flags);
    put_bits(modifiers.cache, layout_.cache);
  }

  void add_descriptors() {
    const unsigned first = instruction_.def_count;
    put(layout_.descriptor, checked(first + image_descriptor, Bank::sgpr, operation_.kind == ImageKind::ray ? 4 : 8));
    if (operation_.has_sampler()) put(layout_.sampler, checked(first + image_sampler, Bank::sgpr, 4));
  }

  void add_data() {
    const unsigned slot = operation_.has_data() ? instruction_.def_count + instruction_.use_count - 1 : 0;
    const Operand& data = instruction_.operands[slot];
    const unsigned dwords = image_data_dwords(entry_.target, operation_, control_);
    const bool in_agprs = layout_.agpr_data != 0 && data.kind == Kind::reg && data.reg >= reg::a0;
    if (in_agprs) put({layout_.agpr_data, 1}, 1);
    put(layout_.data, checked(slot, in_agprs ? Bank::agpr : Bank::vgpr, dwords));
    if (operation_.kind != ImageKind::atomic) return;
    const Operand& result = instruction_.def(0);
    if ((result.kind == Kind::reg) != ((instruction_.modifiers.cache & cache::atomic_return) != 0))
      refuse("must be there exactly if the cache bits ask for it", 0);
    if (result.kind == Kind::reg && result.reg != data.reg) refuse("must be the same register as the data", 0);
  }

  void add_address() {
    const std::span<const Operand> given = image_addresses(instruction_);
    const unsigned first = instruction_.def_count + first_image_address;
    const unsigned dwords = image_address_dwords(entry_.target, operation_, control_);
    AddressRuns runs{1, {static_cast<uint8_t>(entry_.generation() == 9 ? given[0].count : dwords)}};
    if (given.size() > 1 || entry_.generation() == 12) runs = scattered_address(entry_.target, operation_, dwords);
    if (given.size() != runs.count) return refuse("does not have the registers that dim and a16 ask for", first);
    for (unsigned run = 0; run < runs.count; ++run) {
      const auto shift = static_cast<uint8_t>(8 * address_byte(layout_, run));
      put({shift, 8}, checked(first + run, Bank::vgpr, runs.dwords[run]));
    }
    if (layout_.more_dwords.width != 0) {
      code_.size += divide_up(runs.count - 1U, 4);
      put(layout_.more_dwords, code_.size - layout_.dwords);
    }
    if (operation_.transforms_ray() && (instruction_.def(1) != given[2] || instruction_.def(2) != given[3]))
      refuse("must be the ray's origin, and the next its direction", 1);
  }

  const Entry entry_;
  const Instruction& instruction_;
  const ImageLayout& layout_;
  const ImageOperation operation_;
  const ImageControl control_;
  ImageCode& code_;
  Problem problem_;
};

Operand registers(unsigned first, unsigned count) {
  return {.kind = Kind::reg, .count = static_cast<uint8_t>(count), .reg = static_cast<Reg>(first)};
}

class ImageDecoder {
 public:
  ImageDecoder(const Target& target, std::span<const uint32_t> code)
      : target_(target),
        code_(code),
        format_(code[0] >> 26 == vsample.prefix >> 26 ? Format::sample : Format::image),
        layout_(image_layout(target, format_)),
        size_(layout_.dwords + get(layout_.more_dwords)) {}

  Decoded run() {
    if (size_ > code_.size()) return {};
    const unsigned number = get(layout_.number) | get(layout_.high_number);
    instruction_.opcode = numbered_opcode(target_, static_cast<unsigned>(format_), number);
    if (instruction_.opcode == Opcode::invalid) return {};
    operation_ = image_operation(instruction_.opcode);
    read_modifiers();
    if (!read_operands()) return {};
    ImageCode again;
    if (encode_image(target_, instruction_, again)) return {};
    return {static_cast<uint8_t>(size_), 1, {instruction_}};
  }

 private:
  [[nodiscard]] unsigned get(Bits bits) const {
    return (code_[bits.shift / 32] >> (bits.shift % 32) & bits.mask()) << bits.dropped;
  }

  [[nodiscard]] unsigned get_bits(std::span<const uint8_t> positions) const {
    unsigned bits = 0;
    for (unsigned index = 0; index < positions.size(); ++index)
      bits |= (positions[index] != 0 ? get({positions[index], 1}) : 0) << index;
    return bits;
  }

  void read_modifiers() {
    control_ = {static_cast<uint8_t>(get(layout_.dmask)), static_cast<ImageDimension>(get(layout_.dimension)),
                static_cast<ImageFlag>(get_bits(layout_.flags))};
    if (operation_.kind == ImageKind::ray && control_ == ray_control(layout_, control_))
      control_ = {.flags = control_.flags & ImageFlag::a16};
    instruction_.modifiers = {.immediate = as_immediate(control_),
                              .cache = static_cast<uint8_t>(get_bits(layout_.cache))};
  }

  void add_source(const Operand& operand) {
    instruction_.operands[instruction_.def_count + instruction_.use_count++] = operand;
  }

  bool read_operands() {
    instruction_.def_count = row(instruction_.opcode).def_count;
    add_source(registers(get(layout_.descriptor), operation_.kind == ImageKind::ray ? 4 : 8));
    add_source(operation_.has_sampler() ? registers(get(layout_.sampler), 4) : Operand{});
    if (get(layout_.descriptor) >= reg::m0 || get(layout_.sampler) >= reg::m0) return false;
    const unsigned dwords = image_address_dwords(target_, operation_, control_);
    const AddressRuns runs =
        size_ == 2 ? AddressRuns{1, {static_cast<uint8_t>(dwords)}} : scattered_address(target_, operation_, dwords);
    for (unsigned run = 0; run < runs.count; ++run) {
      const unsigned byte = address_byte(layout_, run);
      if (byte >= 4 * size_) return false;
      add_source(registers(reg::v0 + get({static_cast<uint8_t>(8 * byte), 8}), runs.dwords[run]));
    }
    const bool in_agprs = layout_.agpr_data != 0 && get({layout_.agpr_data, 1}) != 0;
    const Operand data =
        registers((in_agprs ? reg::a0 : reg::v0) + get(layout_.data), image_data_dwords(target_, operation_, control_));
    if (operation_.has_data()) add_source(data);
    const bool returns = (instruction_.modifiers.cache & cache::atomic_return) != 0;
    if (!operation_.has_data() || (operation_.kind == ImageKind::atomic && returns))
      instruction_.operands[0] = registers(data.reg, result_dwords(operation_, control_, data.count));
    if (operation_.transforms_ray())
      std::ranges::copy(image_addresses(instruction_).subspan(2, 2), &instruction_.operands[1]);
    return true;
  }

  const Target& target_;
  std::span<const uint32_t> code_;
  const Format format_;
  const ImageLayout& layout_;
  const unsigned size_;
  Instruction instruction_;
  ImageOperation operation_;
  ImageControl control_;
};

}  // namespace

Problem encode_image(const Target& target, const Instruction& instruction, ImageCode& code) {
  return ImageEncoder(target, instruction, code).run();
}

bool starts_image(const Target& target, uint32_t first) {
  const auto has = [&](const ImageLayout& layout) { return first >> 26 == layout.prefix >> 26; };
  return (target.processor->generation == 12 ? has(vimage) || has(vsample) : has(vega)) &&
         target.supports(Opcode::image_load);
}

Decoded decode_image(const Target& target, std::span<const uint32_t> code) { return ImageDecoder(target, code).run(); }

}  // namespace comber::isa
