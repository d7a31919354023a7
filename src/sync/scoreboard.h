#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "isa/wait_counts.h"
#include "support/worker_memory.h"

namespace comber::sync {

/// Operations that share a counter and, unless marked, finish in the order of their issue. If the counter is at most N
/// then so is each of its queues, whatever the others do.
enum class Queue : uint8_t {
  vector_load,  ///< And stores, on chips without a store counter.
  vector_store,
  sample,  ///< This and `ray` are used only on chips that count them apart.
  ray,
  lds,
  gds,
  async_load,
  async_store,
  parameter,           ///< Loads of a pixel shader's attributes.
  gds_source,          ///< Holds sources: GDS reads its data late.
  vector_translation,  ///< Holds sources: the instruction may be replayed.
  scalar_translation,  ///< Likewise, and unordered.
  exports,             ///< Holds sources and exec. Unordered, since each kind of target has an order of its own.
  scalar,              ///< Unordered: scalar memory and messages.
  loose_vector,        ///< Unordered: cache operations, and flat ones on gfx9.
  loose_lds,           ///< Unordered: the LDS half of flat operations before gfx12.
};
inline constexpr unsigned queue_count = 16;

using QueueSet = uint16_t;
constexpr QueueSet set_of(Queue queue) { return static_cast<QueueSet>(1U << static_cast<unsigned>(queue)); }
/// Queues whose registers may be read, but not written.
inline constexpr QueueSet source_holders = set_of(Queue::exports) | set_of(Queue::gds_source) |
                                           set_of(Queue::vector_translation) | set_of(Queue::scalar_translation);

/// What is in flight at the edge of a block.
struct Snapshot {
  struct Entry {
    uint32_t place;  ///< A register or a place beside them, or Scoreboard::first_access plus a memory operand.
    Queue queue;
    uint8_t younger;  ///< Operations certainly issued after it in its queue.
    bool operator==(const Entry&) const = default;
  };
  WorkVector<Entry> entries;  ///< Sorted by place and queue.
  QueueSet busy = 0;

  /// Keeps what either path may have in flight, with the smaller count. Tells whether this changed.
  bool join(const Snapshot& other);
  bool operator==(const Snapshot&) const = default;
};

/// The unfinished operations of one wave, and the registers and memory that they hold.
class Scoreboard {
 public:
  /// Two pseudo registers. Every LDS write in flight holds `lds_contents`, and every vector memory operation that
  /// another wave or a volatile access could observe holds `shared_memory`.
  static constexpr uint32_t lds_contents = isa::reg::end;
  static constexpr uint32_t shared_memory = lds_contents + 1;
  static constexpr uint32_t first_access = shared_memory + 1;
  /// Stand for memory operands that are missing or forgotten.
  static constexpr uint32_t any_lds = ~0U - first_access - 1;
  static constexpr uint32_t any_memory = any_lds + 1;

  struct HeldMemory {
    uint32_t access;
    Queue queue;
    uint32_t ticket;
  };

  explicit Scoreboard(const isa::Target& target);

  void restore(const Snapshot& snapshot);
  void save(Snapshot& snapshot) const;

  void issue(Queue queue) {
    ++issued_[index(queue)];
    busy_ |= set_of(queue);
  }
  /// These are for the operation last issued to the queue.
  void hold_registers(Queue queue, uint32_t first, unsigned count);
  void hold_memory(Queue queue, uint32_t access);

  [[nodiscard]] QueueSet busy() const { return busy_; }
  /// Places that may be held.
  [[nodiscard]] const WorkVector<uint16_t>& places() const { return places_; }
  [[nodiscard]] const WorkVector<HeldMemory>& held_memory() const { return memory_; }

  /// These lower `waits` until it releases something.
  void need_registers(uint32_t first, unsigned count, QueueSet queues, isa::WaitCounts& waits) const {
    for (uint32_t place = first; place < first + count; ++place) {
      if ((holders_[place] & queues & busy_) != 0) need_place(place, queues, waits);
    }
  }
  void need(Queue queue, uint32_t ticket, isa::WaitCounts& waits) const;
  void need_idle(QueueSet queues, isa::WaitCounts& waits) const;

  /// Drops the counts that others in `waits` imply.
  void simplify(isa::WaitCounts& waits) const;
  void apply(const isa::WaitCounts& waits);
  void finish(Queue queue, unsigned younger = 0);

 private:
  static constexpr unsigned index(Queue queue) { return static_cast<unsigned>(queue); }
  [[nodiscard]] uint32_t& ticket(uint32_t place, unsigned queue) const {
    return tickets_[queue * first_access + place];
  }
  [[nodiscard]] uint8_t younger_than(unsigned queue, uint32_t ticket) const;
  void need_place(uint32_t place, QueueSet queues, isa::WaitCounts& waits) const;
  void hold_place(uint32_t place, unsigned queue, uint32_t number);
  [[nodiscard]] bool covers_translation(const isa::WaitCounts& waits) const;

  std::array<isa::Counter, queue_count> counters_;
  std::array<uint8_t, queue_count> largest_wait_{};  ///< Zero for an unordered queue.
  /// An operation's ticket is its queue's count of issues; it has finished once `finished_` reaches that.
  std::array<uint32_t, queue_count> issued_{};
  std::array<uint32_t, queue_count> finished_{};
  QueueSet busy_ = 0;
  std::array<QueueSet, first_access> holders_{};
  std::unique_ptr<uint32_t[]> tickets_;  ///< Valid where `holders_` says so.
  WorkVector<uint16_t> places_;
  WorkVector<HeldMemory> memory_;
};

}  // namespace comber::sync
