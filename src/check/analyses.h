#pragma once

#include <string>
#include <vector>

#include "check/check.h"
#include "check/listing.h"

namespace comber::object {
struct Kernel;
}

namespace comber::check {

/// A finding, in terms of a listing's steps.
struct Note {
  Problem problem;
  uint32_t producer;
  uint32_t consumer;
  std::string cause;
  std::string fix;
};

/// LDS bytes that a step certainly touches when work-item 0 runs it; empty if they are not known.
struct LdsRange {
  uint32_t begin = 0;
  uint32_t end = 0;
  [[nodiscard]] bool overlaps(const LdsRange& other) const { return begin < other.end && other.begin < end; }
};
/// Two ranges for each step. Empty if the function has no transfer to LDS.
std::vector<std::array<LdsRange, 2>> find_lds_ranges(const Listing& listing);

void check_counters(const Listing& listing, const Options& options, std::vector<Note>& notes);
void check_wait_states(const Listing& listing, const Options& options, std::vector<Note>& notes);
void check_sgpr_hazards(const Listing& listing, std::vector<Note>& notes);
void check_parameter_loads(const Listing& listing, std::vector<Note>& notes);
void check_partial_forwarding(const Listing& listing, std::vector<Note>& notes);
void check_memory_order(const Listing& listing, const Options& options, std::vector<Note>& notes);
/// `kernel` is null for any other function.
void check_replay(const Listing& listing, const object::Kernel* kernel, const Options& options,
                  std::vector<Note>& notes);
void check_errata(const Listing& listing, const object::Kernel* kernel, const Options& options,
                  std::vector<Note>& notes);

}  // namespace comber::check
