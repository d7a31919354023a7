#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace comber::hip {

class Runtime;

/// The program's allocations. Device memory has addresses at which the host has none; all other kinds have the same
/// address on both sides.
class Memory {
 public:
  enum class Kind : uint8_t { device, pinned, managed, registered };
  struct Block {
    uint64_t base;
    uint64_t size;
    Kind kind;
    unsigned flags;
    uint64_t number;
    bool is_variable = false;  ///< It lasts as long as the program.
  };

  explicit Memory(Runtime& runtime) : runtime_(runtime) {}

  /// Null for a size of zero.
  void* allocate(Kind kind, uint64_t size, unsigned flags = 0);
  /// Memory for a `__managed__` variable.
  void* allocate_variable(uint64_t size, std::string_view name);
  void add_registered(void* pointer, uint64_t size, unsigned flags);
  void free(const void* pointer);
  void remove_registered(const void* pointer);
  void free_all();

  /// The block that holds an address, or null.
  [[nodiscard]] const Block* find(const void* pointer) const;
  [[nodiscard]] uint64_t bytes_in_use() const { return in_use_; }
  /// Whether only the device can use the address. It need not be valid.
  [[nodiscard]] bool is_on_device(const void* pointer) const;
  /// What a copy reads or writes: the device's memory, with its bounds checked, or else the host's.
  [[nodiscard]] std::span<uint8_t> bytes(const void* pointer, uint64_t size) const;

 private:
  Block& add(Kind kind, uint64_t size, unsigned flags, std::string name);
  void release(Block block);

  Runtime& runtime_;
  std::map<uint64_t, Block> blocks_;  ///< By base.
  uint64_t in_use_ = 0;
  uint64_t count_ = 0;
};

}  // namespace comber::hip
