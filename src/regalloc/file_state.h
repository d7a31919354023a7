#pragma once

#include <span>
#include <vector>

#include "regalloc/copies.h"
#include "regalloc/plan.h"

namespace comber::regalloc {

/// What each register holds at one point of the scan, and the search for room in it.
///
/// A step is one instruction or block entry. During it webs may be lifted out of the way and put down elsewhere;
/// `add_moves` then tells the parallel copy that does so.
class FileState final : public FreeRegisters {
 public:
  struct Entry {
    WebId web;
    Location reg;
  };

  /// Consecutive webs that need consecutive registers.
  struct Tuple {
    WebId first = 0;
    uint32_t count = 1;
    uint32_t alignment = 1;
    uint32_t residue = 0;
    bool tied = false;  ///< A source that the result replaces.
  };

  FileState(const RegisterFile& file, Bundles& bundles, Plan& plan);

  [[nodiscard]] Location where(WebId web) const { return tracks_[web].where; }
  [[nodiscard]] bool is_free(Location reg) const override {
    return registers_[reg].web == no_web && registers_[reg].fixed_until <= now_;
  }
  [[nodiscard]] bool is_in_place(const Tuple& tuple) const;

  /// Whether the web is live at `point`, which never decreases. If so, `ends_by` is then about that range.
  bool reaches(WebId web, Point point);
  [[nodiscard]] bool ends_by(WebId web, Point point) const { return tracks_[web].end <= point; }

  void put(WebId web, Location reg);
  void release(WebId web);
  /// Appends the registers' contents, and empties them.
  void drain(std::vector<Entry>& entries);
  /// Keeps values out of named registers until `end`.
  void fix(RegisterRun run, Point end);

  /// `now` is the point at which lifted webs must have registers again; `written` is where results appear.
  void begin_step(Point now, Point written);
  /// Puts every web back where it was when the step began.
  void undo_step();
  /// Marks registers as written by this step, and lifts what would be lost.
  void claim(RegisterRun run);
  /// Keeps a source where it is, if that is allowed.
  bool lock_in_place(const Tuple& tuple);
  /// Moves a source together, and keeps it there. `packed` takes the lowest registers whatever they hold.
  bool assemble(const Tuple& tuple, bool packed);
  /// Claims registers for a result, which may overlap `accumulator` only exactly. The caller puts its webs there.
  Location make_room(const Tuple& tuple, RegisterRun accumulator, bool packed);
  /// Asks for any register for a web that has none.
  void want(WebId web) { lifted_.push_back(web); }
  /// Finds registers for the lifted webs.
  bool put_down_lifted();
  void add_moves(std::vector<Move>& moves) const;
  [[nodiscard]] bool has_moves() const { return !moved_.empty(); }

 private:
  struct Track {
    Location where = nowhere;
    uint32_t range = 0;  ///< The first that may still matter.
    Point end = 0;
    uint32_t moved_in = 0;
  };

  /// Over the registers below one.
  struct Sums {
    uint32_t cost = 0;
    uint32_t busy = 0;
    uint32_t promised = 0;
  };

  struct Register {
    WebId web = no_web;
    Point fixed_until = 0;
    uint32_t claimed_in = 0;
    uint32_t locked_in = 0;
  };

  [[nodiscard]] bool survives(WebId web) const { return tracks_[web].end > written_; }
  [[nodiscard]] bool is_claimed(Location reg) const { return registers_[reg].claimed_in == step_; }
  [[nodiscard]] bool is_locked(Location reg) const { return registers_[reg].locked_in == step_; }
  [[nodiscard]] RegisterRun bank_run(WebId web) const;
  [[nodiscard]] uint32_t eviction_cost(WebId web) const;
  [[nodiscard]] uint32_t source_cost(const Tuple& tuple, Location start, uint32_t bound) const;
  [[nodiscard]] uint32_t result_cost(Location reg) const;
  [[nodiscard]] uint32_t result_cost(const Tuple& tuple, Location start, RegisterRun accumulator) const;
  [[nodiscard]] uint32_t cost_of_leaving_home(const Tuple& tuple) const;
  [[nodiscard]] const Range* next_range(WebId web) const;
  [[nodiscard]] RegisterBits promised(WebId web) const;
  Location search_room(const Tuple& tuple, RegisterRun accumulator, uint32_t bound);
  void move_home(const Tuple& tuple, Location start);
  void lift(WebId web);
  Location find_spot(WebId web);

  const RegisterFile& file_;
  Bundles& bundles_;
  Plan& plan_;
  std::vector<Track> tracks_;
  std::vector<Register> registers_;
  std::vector<uint64_t> occupied_;  ///< One bit per register that holds a web.
  std::vector<Entry> moved_;        ///< With the register that each had when the step began.
  std::vector<WebId> lifted_;
  std::vector<Sums> sums_;
  uint32_t step_ = 0;
  Point now_ = 0;
  Point written_ = 0;
};

}  // namespace comber::regalloc
