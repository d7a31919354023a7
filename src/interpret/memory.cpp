#include "interpret/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/bits.h"
#include "support/error.h"

namespace comber::interpret {
namespace {

constexpr uint8_t junk_byte = 0xfd;
constexpr unsigned spacing_log2 = 34;
constexpr uint32_t stack_gap = 64;
constexpr uint32_t stack_limit = 1 << 20;

}  // namespace

void Object::allocate(unsigned copies) {
  bytes.assign(size * copies, junk_byte);
  marks.assign(size * copies, {.undef = space == Space::scratch});
}

void Object::make_undefined(Lanes lanes) {
  for (const unsigned lane : EachLane{lanes}) {
    std::fill_n(bytes.data() + lane * size, size, junk_byte);
    std::fill_n(marks.data() + lane * size, size, Mark{.undef = true});
  }
}

void Object::put(uint64_t offset, uint64_t value, unsigned count) {
  COMBER_ASSERT(offset + count <= size);
  std::memcpy(bytes.data() + offset, &value, std::min<size_t>(count, sizeof value));
}

Object& GlobalMemory::add(std::string name, uint64_t size, uint32_t alignment) {
  const uint64_t boundary = ((objects_.size() + 1) << spacing_log2) + (uint64_t{1} << 32);
  if (boundary >= end) fail("cannot interpret a launch with more than {} objects", objects_.size());
  if (size >> 30 != 0) fail("cannot interpret {}, which has 1 GiB or more", name);
  Object& object = objects_.emplace_back(Object{
      .name = std::move(name), .address = boundary - align_up(size / 2, alignment), .size = size, .id = new_id()});
  object.allocate();
  return object;
}

Object* GlobalMemory::near(uint64_t address) {
  const uint64_t index = (address >> spacing_log2) - 1;
  return index < objects_.size() ? &objects_[index] : nullptr;
}

Object& Stack::push(std::string name, uint32_t size, uint32_t alignment, uint32_t id, Lanes lanes) {
  const uint64_t address = align_up<uint64_t>(top(), std::max(alignment, 4U));
  if (address + size > stack_limit) fail("cannot interpret a stack of more than {} bytes in each lane", stack_limit);
  Object& object = objects_.emplace_back(Object{
      .name = std::move(name), .space = Space::scratch, .address = address, .size = size, .id = id, .alive = lanes});
  object.allocate(wave_size_);
  return object;
}

uint32_t Stack::top() const {
  return stack_gap + (objects_.empty() ? 0 : align_up(objects_.back().address + objects_.back().size, 16));
}

void Stack::release(uint32_t address, Lanes lanes) {
  for (auto object = objects_.rbegin(); object != objects_.rend() && object->address >= address; ++object)
    object->alive &= ~lanes;
  while (!objects_.empty() && objects_.back().address >= address && objects_.back().alive == 0) objects_.pop_back();
}

void Stack::pop(uint32_t address) { release(address, ~Lanes{0}); }

Object* Stack::near(uint64_t address) {
  const auto above = std::ranges::upper_bound(objects_, address, {}, &Object::address);
  return above == objects_.begin() ? nullptr : &above[-1];
}

}  // namespace comber::interpret
