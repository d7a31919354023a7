// Image instructions: their addresses and their data. emu/texture has the formats and the filter.
#include "isa/image.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "emu/ops/packed_type.h"
#include "emu/texture/filter.h"
#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using Channels = std::array<uint32_t, 4>;
using enum ImageDimension;

bool has_slice(ImageDimension dimension) { return dimension >= cube && dimension != d2_msaa; }

/// gfx9 takes the dimension from the descriptor, and only whether there is a slice from the instruction.
ImageDimension dimension_on_gfx9(ImageDimension described, bool is_array) {
  constexpr std::array plain{d1, d2, d3, cube, d1, d2, d2_msaa, d2_msaa};
  constexpr std::array layered{d1_array, d2_array, d3, cube, d1_array, d2_array, d2_msaa_array, d2_msaa_array};
  return (is_array ? layered : plain)[static_cast<unsigned>(described)];
}

/// Reads the parts of one lane's address in their order.
class AddressReader {
 public:
  AddressReader(std::span<const Lanes* const> registers, unsigned lane) : registers_(registers), lane_(lane) {}

  /// A group starts in a register of its own. 16-bit ones share registers.
  template <typename Convert>
  auto read(unsigned count, bool is_short, Convert convert) {
    std::array<decltype(convert(0U)), 5> values{};
    for (unsigned index = 0; index < count; ++index) {
      const uint32_t dword = (*registers_[next_ + (is_short ? index / 2 : index)])[lane_];
      values[index] = convert(is_short ? dword >> (index % 2 * 16) & 0xffff : dword);
    }
    next_ += is_short ? divide_up(count, 2) : count;
    return values;
  }
  auto integers(unsigned count, bool is_short) {
    return read(count, is_short, [](uint32_t bits) { return bits; });
  }
  auto reals(unsigned count, bool is_short) {
    return read(count, is_short, [&](uint32_t bits) { return (is_short ? f16_format : f32_format).decode(bits); });
  }

 private:
  std::span<const Lanes* const> registers_;
  unsigned lane_;
  unsigned next_ = 0;
};

/// The address of a sample, a gather or a query of the level of detail.
struct SampleAddress {
  SampleRequest request;
  double bias = 0;
  double level = 0;  ///< Or the clamp.
  Point across{};
  Point down{};
};

class ImageAccess {
 public:
  ImageAccess(Wave& wave, const Step& step, Accessor& memory)
      : wave_(wave),
        step_(step),
        memory_(memory),
        operation_(isa::image_operation(step.instruction.opcode)),
        control_(isa::image_control(step.modifiers())),
        is_gfx9_(wave.target.processor->generation == 9),
        register_bits_(control_.has(ImageFlag::d16) ? 16 : 32) {}

  void run() {
    ImageWords words{};
    std::copy_n(&wave_.sgprs[step_.use(isa::image_descriptor).reg], control_.has(ImageFlag::r128) ? 4 : 8,
                words.begin());
    if (is_unbound(words)) {
      for (const unsigned lane : EachLane{wave_.exec()}) give_all({}, lane);
      return;
    }
    image_ = decode_image(wave_.target, words);
    if (is_gfx9_) control_.dimension = dimension_on_gfx9(image_.dimension, control_.has(ImageFlag::array));
    find_address_registers();
    if (operation_.has_sampler()) return run_sampler();
    for (lane_ = 0; lane_ < wave_.lane_count; ++lane_) {
      if ((wave_.exec() >> lane_ & 1) != 0) run_lane();
    }
  }

 private:
  [[nodiscard]] bool is_unbound(ImageWords words) const {
    constexpr uint32_t resource_level = 1U << 31;
    if (!is_gfx9_) words[2] &= ~resource_level;
    return words == ImageWords{};
  }

  void find_address_registers() {
    const std::span<const isa::Operand> runs = isa::image_addresses(step_.instruction);
    const auto dwords = static_cast<uint8_t>(isa::image_address_dwords(wave_.target, operation_, control_));
    if (is_gfx9_) {
      wave_.machine.program.check_limits({runs[0].reg, dwords});
      wave_.counters.check(wave_, step_, {runs[0].reg, dwords});
    }
    unsigned count = 0;
    for (const isa::Operand& run : runs) {
      for (unsigned offset = 0; offset < (is_gfx9_ ? dwords : run.count); ++offset)
        address_.at(count++) = &wave_.vgpr(run.reg + offset);
    }
  }

  /// Writes as many values as the result has.
  void give_all(const Channels& values, unsigned lane) {
    if (step_.instruction.def_count == 0 || !is_register(step_.def(0))) return;
    const unsigned count =
        std::min(isa::image_channels(wave_.target, operation_, control_), step_.def(0).count * 32U / register_bits_);
    for (unsigned index = 0; index < count; ++index)
      write_element(wave_, step_.def(0), lane, index, register_bits_, values[index]);
  }

  /// Writes the channels that the dmask names.
  void give(const Channels& channels, unsigned lane) {
    Channels named{};
    unsigned count = 0;
    for (const unsigned channel : EachLane{control_.dmask}) named[count++] = channels[channel];
    give_all(named, lane);
  }

  [[nodiscard]] Location location(uint64_t offset) const { return {image_.base + offset, Location::Space::global}; }

  Record fetch(uint64_t offset) {
    Record record{};
    memory_.read(location(offset), image_.format.bytes(), reinterpret_cast<uint8_t*>(record.data()), lane_);
    return record;
  }

  // Without a sampler.

  /// The offset of the texel that the lane's address names; nothing if that is outside the image.
  [[nodiscard]] std::optional<uint64_t> find_texel(std::optional<unsigned> sample_in_four = {}) const {
    const ImageDimension dimension = control_.dimension;
    const unsigned count = coordinate_count(dimension);
    const auto at = AddressReader(address_, lane_)
                        .integers(count + (operation_.has(ImagePart::level) ? 1 : 0), control_.has(ImageFlag::a16));
    const unsigned axes = axis_count(dimension);
    const uint64_t third = dimension == d3 ? at[2] : uint64_t{has_slice(dimension) ? at[axes] : 0} + image_.first_slice;
    uint32_t sample = dimension >= d2_msaa ? at[count - 1] : 0;
    if (sample_in_four) sample = (sample & ~3U) + *sample_in_four;
    if (at[count] > image_.last_level - image_.first_level || sample >= image_.samples) return std::nullopt;
    const unsigned level = image_.first_level + at[count];
    const Image::Size size = image_.size_at(level);
    const Image::Size texel{at[0], axes > 1 ? at[1] : 0, static_cast<uint32_t>(third)};
    if (texel[0] >= size[0] || texel[1] >= size[1] || third >= size[2]) return std::nullopt;
    return image_.offset_of(level, texel) + (uint64_t{sample} * image_.format.bytes());
  }

  Channels load(std::optional<uint64_t> offset) {
    const TexelFormat& format = image_.format;
    Record record = offset ? fetch(*offset) : Record{};
    if (operation_.has(ImagePart::sign) && format.bytes() < 4) record[0] = sign_extend(record[0], 8 * format.bytes());
    if (operation_.has(ImagePart::packed)) return record;
    Channels channels{};
    for (unsigned channel = 0; channel < 4; ++channel) {
      const Select select = image_.swizzle[channel];
      channels[channel] = select >= Select::x ? format.load(record, static_cast<unsigned>(select) % 4, register_bits_)
                                              : format.in_register(select == Select::one ? 1 : 0, register_bits_);
    }
    return channels;
  }

  void store(uint64_t offset) {
    Record record{};
    unsigned index = 0;
    for (const unsigned channel : EachLane{control_.dmask}) {
      const uint32_t contents = read_element(wave_, step_.instruction.uses().back(), lane_, index++, register_bits_);
      if (operation_.has(ImagePart::packed)) {
        record[channel] = contents;
      } else if (const Select select = image_.swizzle[channel]; select >= Select::x) {
        image_.format.store(record, static_cast<unsigned>(select) % 4, contents, register_bits_);
      }
    }
    memory_.write(location(offset), image_.format.bytes(), reinterpret_cast<uint8_t*>(record.data()), lane_);
  }

  void change(std::optional<uint64_t> offset) {
    const unsigned bytes = step_.memory.bytes;
    if (bytes != image_.format.bytes()) fail("its atomic has {} bytes, and a texel {}", bytes, image_.format.bytes());
    const auto data = [&](unsigned index) {
      return read_element(wave_, step_.instruction.uses().back(), lane_, index, 8 * bytes);
    };
    const uint64_t second = operation_.compares_and_swaps() ? data(1) : 0;
    const uint64_t old =
        offset ? memory_.update(location(*offset), bytes, step_.memory.atomic, data(0), second, lane_) : 0;
    if (is_register(step_.def(0))) write_element(wave_, step_.def(0), lane_, 0, 8 * bytes, old);
  }

  [[nodiscard]] Channels sizes() const {
    const uint32_t level = AddressReader(address_, lane_).integers(1, control_.has(ImageFlag::a16))[0];
    const uint32_t levels = image_.last_level - image_.first_level + 1;
    if (level >= levels) return {0, 0, 0, levels};
    const Image::Size size = image_.size_at(image_.first_level + level);
    const uint32_t depth = size[2] - image_.first_slice;
    return {size[0], image_.dimension == d1_array ? depth : size[1], depth, levels};
  }

  void run_lane() {
    if (operation_.kind == ImageKind::size_query) return give(sizes(), lane_);
    if (operation_.kind == ImageKind::atomic) return change(find_texel());
    if (operation_.kind == ImageKind::store) {
      if (const std::optional<uint64_t> offset = find_texel()) store(*offset);
    } else if (operation_.kind == ImageKind::fragment_load && wave_.target.processor->generation >= 11) {
      Channels samples{};
      for (unsigned index = 0; index < 4; ++index)
        samples[index] = load(find_texel(index))[std::countr_zero(control_.dmask)];
      give_all(samples, lane_);
    } else {
      give(load(find_texel()), lane_);
    }
  }

  // With a sampler.

  [[nodiscard]] uint32_t slice_at(double coordinate) const {
    const auto slice = static_cast<uint32_t>(std::fmin(std::fmax(std::nearbyint(coordinate), 0), 1 << 20));
    // A cube's index counts in eights.
    return control_.dimension == cube
               ? (std::min(slice / 8, std::max(image_.size[2] / 6, 1U) - 1) * 6) + std::min(slice % 8, 5U)
               : slice;
  }

  [[nodiscard]] SampleAddress sample_address(unsigned lane) const {
    const bool a16 = control_.has(ImageFlag::a16);
    const unsigned axes = axis_count(control_.dimension);
    const unsigned count = coordinate_count(control_.dimension);
    AddressReader reader(address_, lane);
    SampleAddress address;
    SampleRequest& request = address.request;
    if (operation_.has(ImagePart::offset)) {
      const uint32_t fields = reader.integers(1, false)[0];
      for (unsigned axis = 0; axis < 3; ++axis)
        request.offset[axis] = static_cast<int>(sign_extend(fields >> (8 * axis), 6));
    }
    if (operation_.has(ImagePart::bias)) address.bias = reader.reals(1, a16)[0];
    if (operation_.has(ImagePart::compare)) request.reference = reader.reals(1, false)[0];
    for (Point* gradient : {&address.across, &address.down}) {
      if (!operation_.has(ImagePart::gradients)) break;
      const auto values = reader.reals(axes, operation_.has(ImagePart::short_gradients) || (is_gfx9_ && a16));
      std::copy_n(values.begin(), axes, gradient->begin());
    }
    const auto body = reader.reals(count + (operation_.has(ImagePart::level | ImagePart::clamp) ? 1 : 0), a16);
    std::copy_n(body.begin(), axes, request.position.begin());
    // Graphics drivers give a face's coordinates from 1 to 2. Those below 1 are taken as they are.
    for (double& coordinate : request.position) coordinate -= control_.dimension == cube && coordinate >= 1 ? 1 : 0;
    if (has_slice(control_.dimension)) request.slice = slice_at(body[axes]);
    address.level = body[count];
    return address;
  }

  /// The quad's registers are read whether their lanes are on or not.
  [[nodiscard]] double lod_of(SampleAddress address, const TextureFilter& filter, const Sampler& sampler) const {
    if (operation_.has(ImagePart::level | ImagePart::level_zero)) return address.level + sampler.lod_bias;
    const unsigned quad = lane_ & ~3U;
    if (operation_.takes_derivatives()) {
      const Point origin = sample_address(quad).request.position;
      std::ranges::transform(sample_address(quad + 1).request.position, origin, address.across.begin(), std::minus());
      std::ranges::transform(sample_address(quad + 2).request.position, origin, address.down.begin(), std::minus());
    }
    const double lod = filter.lod_for(address.across, address.down) + address.bias;
    return operation_.has(ImagePart::clamp) ? std::fmax(lod, address.level) : lod;
  }

  [[nodiscard]] Channels filtered(const TextureFilter& filter, const SampleRequest& request) const {
    if (operation_.kind == ImageKind::lod_query)
      return {f32_format.encode(filter.clamped(request.lod)), f32_format.encode(request.lod)};
    const Colour colour = operation_.kind == ImageKind::gather
                              ? filter.gather(request, std::countr_zero(control_.dmask))
                              : filter.sample(request);
    Channels channels{};
    std::ranges::transform(colour, channels.begin(), [&](double value) {
      return image_.format.in_register(std::abs(value) < FLT_MIN ? std::copysign(0.0, value) : value, register_bits_);
    });
    return channels;
  }

  void run_sampler() {
    Sampler sampler =
        decode_sampler(wave_.target, std::span(wave_.sgprs).subspan(step_.use(isa::image_sampler).reg).first<4>());
    sampler.unnormalised = sampler.unnormalised || control_.has(ImageFlag::unnormalised);
    const TextureFilter filter(image_, sampler, control_.dimension, [&](uint64_t offset) { return fetch(offset); });
    // A result may replace an address that the rest of the quad has yet to read.
    std::array<Channels, max_lanes> results;
    for (const unsigned lane : EachLane{wave_.exec()}) {
      lane_ = lane;
      SampleAddress address = sample_address(lane);
      address.request.lod = lod_of(address, filter, sampler);
      results[lane] = filtered(filter, address.request);
    }
    for (const unsigned lane : EachLane{wave_.exec()})
      operation_.kind == ImageKind::gather ? give_all(results[lane], lane) : give(results[lane], lane);
  }

  Wave& wave_;
  const Step& step_;
  Accessor& memory_;
  const ImageOperation operation_;
  ImageControl control_;
  const bool is_gfx9_;
  const unsigned register_bits_;
  Image image_;
  std::array<const Lanes*, isa::most_image_addresses + 1> address_{};
  unsigned lane_ = 0;
};

/// No access fails, so the register for a status keeps what it held.
void run_image(Wave& wave, const Step& step) {
  Accessor memory(wave, step);
  if (wave.exec() != 0) ImageAccess(wave, step, memory).run();
  wave.counters.issue(static_cast<Counter>(step.detail), {&step, wave.exec(), memory.events(), step.order});
}

AtomicOp atomic_of(ImageAtomic atomic) {
  using enum AtomicOp;
  constexpr std::array in_order{none,           swap,           compare_swap,       add,       sub,       signed_min,
                                unsigned_min,   signed_max,     unsigned_max,       bit_and,   bit_or,    bit_xor,
                                increment,      decrement,      float_compare_swap, float_min, float_max, float_add,
                                packed_f16_add, packed_bf16_add};
  static_assert(in_order.size() == static_cast<size_t>(ImageAtomic::pk_add_bf16) + 1);
  return in_order[static_cast<unsigned>(atomic)];
}

}  // namespace

bool bind_image(const isa::Target& target, Step& step) {
  const ImageOperation operation = isa::image_operation(step.instruction.opcode);
  if (operation.kind == ImageKind::ray || operation.has(ImagePart::horizontal)) return false;
  const unsigned dwords = std::max(std::popcount(isa::image_control(step.modifiers()).dmask), 1);
  step.memory = {.kind = operation.kind == ImageKind::store    ? MemoryOp::Kind::store
                         : operation.kind == ImageKind::atomic ? MemoryOp::Kind::atomic
                                                               : MemoryOp::Kind::load,
                 .bytes = static_cast<uint8_t>(dwords * (operation.compares_and_swaps() ? 2 : 4)),
                 .atomic = atomic_of(operation.atomic)};
  const bool returns = step.instruction.def_count != 0 && is_register(step.def(0));
  const bool is_sampled = isa::texture_path(target, step.instruction.opcode) == isa::TexturePath::sampler;
  step.detail = static_cast<uint32_t>(is_sampled ? Counter::sample : returns ? Counter::load : Counter::store);
  step.order = Order::vector_memory;
  step.run = run_image;
  return true;
}

}  // namespace comber::emu
