#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace comber::import::text {

/// Maps names to numbers, by open addressing. The names' characters must outlive it.
class NameTable {
 public:
  static constexpr uint32_t absent = ~uint32_t{0};

  /// The name's entry, which is `absent` if new. It lasts until the next call.
  uint32_t& operator[](std::string_view name) {
    if (2 * used_ >= slots_.size()) grow();
    Slot& slot = find(name);
    if (slot.text == nullptr) {
      slot = {name.data(), static_cast<uint32_t>(name.size())};
      ++used_;
    }
    return slot.value;
  }
  void clear() {
    slots_.clear();
    used_ = 0;
  }

 private:
  struct Slot {
    const char* text = nullptr;
    uint32_t size = 0;
    uint32_t value = absent;
  };

  Slot& find(std::string_view name) {
    for (size_t i = std::hash<std::string_view>()(name);; ++i) {
      Slot& slot = slots_[i & (slots_.size() - 1)];
      if (slot.text == nullptr || std::string_view(slot.text, slot.size) == name) return slot;
    }
  }
  void grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : 4 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.text != nullptr) find({slot.text, slot.size}) = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

}  // namespace comber::import::text
