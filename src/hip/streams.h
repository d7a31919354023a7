#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <unordered_map>

namespace comber::hip {

struct Stream {
  unsigned flags = 0;
  int priority = 0;
};

struct Event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

/// Objects that the program holds by address.
template <typename T>
class Handles {
 public:
  T* add(T value) {
    auto object = std::make_unique<T>(std::move(value));
    return (objects_[object.get()] = std::move(object)).get();
  }
  [[nodiscard]] bool has(const T* handle) const { return objects_.contains(handle); }
  bool remove(const T* handle) { return objects_.erase(handle) != 0; }

 private:
  std::unordered_map<const T*, std::unique_ptr<T>> objects_;
};

/// Streams hold no work, since it is done as it is given. That is one of the orders that HIP allows.
class Streams {
 public:
  /// These refuse a handle that is not valid.
  const Stream& get(const Stream* stream) const;
  Event& get(Event* event) const;
  void record(Event* event) const { get(event).recorded = std::chrono::steady_clock::now(); }

  Handles<Stream> streams;
  Handles<Event> events;
};

}  // namespace comber::hip
