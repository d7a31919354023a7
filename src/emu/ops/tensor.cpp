// Transfers of a tile between a tensor and LDS, from "Tensor Data Mover Instructions" in the CDNA5 manual.
#include <algorithm>

#include "emu/machine/machine.h"
#include "emu/ops/accessor.h"
#include "emu/ops/bind.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

constexpr unsigned dimensions = 5;

/// One of a descriptor's four groups of SGPRs; all zeros if it is absent.
class DescriptorGroup {
 public:
  DescriptorGroup(const Wave& wave, const isa::Operand& registers) {
    if (is_register(registers) && registers.reg != isa::reg::null)
      std::copy_n(wave.sgprs.begin() + registers.reg, registers.count, dwords_.begin());
  }

  [[nodiscard]] uint64_t field(unsigned first, unsigned width) const {
    const uint64_t pair = dwords_[first / 32] | uint64_t{dwords_[first / 32 + 1]} << 32;
    return pair >> first % 32 & low_mask(width);
  }

 private:
  std::array<uint32_t, 9> dwords_{};
};

struct Tile {
  Tile(const Wave& wave, const Step& step) {
    const DescriptorGroup place(wave, step.use(0));
    const DescriptorGroup shape(wave, step.use(1));
    const DescriptorGroup third(wave, step.use(2));
    const DescriptorGroup fourth(wave, step.use(3));
    if (place.field(31, 1) != 0 || shape.field(18, 2) != 0)
      fail("the emulator does not implement tensor transfers that gather, iterate or signal a barrier");
    is_valid = place.field(0, 2) != 0;
    lds = place.field(32, 32);
    global = place.field(64, 57);
    element_bytes = 1 << shape.field(16, 2);
    if (shape.field(20, 1) != 0 && step.row->has(isa::Effect::to_lds)) {
      pad_interval = 8 << shape.field(22, 3);
      pad_bytes = 4 * (shape.field(25, 7) + 1);
    }
    sizes = {shape.field(112, 16), shape.field(128, 16), shape.field(144, 16), third.field(112, 16),
             fourth.field(80, 16)};
    bounds = {shape.field(48, 32), shape.field(80, 32), third.field(0, 32), third.field(32, 32), fourth.field(48, 32)};
    strides = {1, shape.field(160, 48), shape.field(208, 48), third.field(64, 48), fourth.field(0, 48)};
    // A size of zero leaves a higher dimension out.
    for (unsigned i = 1; i < dimensions; ++i) {
      if (sizes[i] == 0) sizes[i] = bounds[i] = 1;
    }
  }

  bool is_valid;
  uint32_t lds;
  uint64_t global;
  unsigned element_bytes;
  uint32_t pad_interval = 0;
  uint32_t pad_bytes = 0;
  std::array<uint64_t, dimensions> sizes;
  std::array<uint64_t, dimensions> bounds;
  std::array<uint64_t, dimensions> strides;  ///< In elements.
};

void transfer_tile(Wave& wave, const Step& step) {
  const Tile tile(wave, step);
  const bool loads = step.row->has(isa::Effect::to_lds);
  Accessor memory(wave, step);
  std::array<uint64_t, dimensions> index{};
  // The bounds of LDS end a tile that is too large.
  for (uint32_t moved = 0; tile.is_valid && tile.sizes[0] != 0 && index.back() < tile.sizes.back();
       moved += tile.element_bytes) {
    uint64_t address = tile.global;
    bool inside = true;
    for (unsigned i = 0; i < dimensions; ++i) {
      address += index[i] * tile.strides[i] * tile.element_bytes;
      inside = inside && index[i] < tile.bounds[i];
    }
    const uint32_t place = tile.lds + moved + (tile.pad_interval == 0 ? 0 : moved / tile.pad_interval * tile.pad_bytes);
    std::array<uint8_t, 8> element{};
    const Location global{address, Location::Space::global};
    const Location lds{place, Location::Space::lds};
    if (inside || !loads) memory.read(loads ? global : lds, tile.element_bytes, element.data(), 0);
    if (inside || loads) memory.write(loads ? lds : global, tile.element_bytes, element.data(), 0);
    for (unsigned i = 0; ++index[i] == tile.sizes[i] && i + 1 < dimensions; ++i) index[i] = 0;
  }
  wave.counters.issue(Counter::tensor, {.step = &step, .events = memory.events(), .order = Order::tensor});
}

}  // namespace

bool bind_tensor(Step& step) {
  if (!step.row->has(isa::Effect::to_lds | isa::Effect::from_lds)) return false;
  step.memory.kind = step.row->has(isa::Effect::to_lds) ? MemoryOp::Kind::to_lds : MemoryOp::Kind::from_lds;
  step.run = transfer_tile;
  return true;
}

}  // namespace comber::emu
