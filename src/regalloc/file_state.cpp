#include "regalloc/file_state.h"

#include <algorithm>
#include <bit>

namespace comber::regalloc {
namespace {

constexpr uint32_t move_cost = 8;
/// The cost of taking a register that the plan gives to another bundle later.
constexpr uint32_t squatting_cost = 2;
constexpr uint32_t impossible = 1U << 20;

bool straddles(RegisterRun result, RegisterRun accumulator) {
  return result.first != accumulator.first && result.first < accumulator.end() && accumulator.first < result.end();
}

}  // namespace

FileState::FileState(const RegisterFile& file, Bundles& bundles, Plan& plan)
    : file_(file), bundles_(bundles), plan_(plan), tracks_(bundles.webs.size()) {
  const isa::Bank last = file.limit(isa::Bank::agpr) != 0 ? isa::Bank::agpr : isa::Bank::vgpr;
  registers_.resize(file.side == Side::scalar ? isa::reg::ttmp0 : first_register(last) + file.limit(last));
  occupied_.resize(registers_.size() / 64 + 1);
  for (const RegisterRun& run : file.reserved) fix(run, ~Point{0});
  if (plan.slots == 0) return;
  for (WebId web = 0; web < tracks_.size(); ++web) {
    if (bundles.webs[web].bank == slot_bank) tracks_[web].where = bundles.webs[web].home;
  }
}

bool FileState::is_in_place(const Tuple& tuple) const {
  const Location start = where(tuple.first);
  if (start == nowhere || (start & (tuple.alignment - 1)) != tuple.residue) return false;
  for (uint32_t i = 1; i < tuple.count; ++i) {
    if (where(tuple.first + i) != start + i) return false;
  }
  return true;
}

bool FileState::reaches(WebId web, Point point) {
  Track& track = tracks_[web];
  const std::span<const Range> ranges = bundles_.ranges_of(web);
  while (track.range < ranges.size() && ranges[track.range].end <= point) ++track.range;
  if (track.range == ranges.size() || ranges[track.range].start > point) return false;
  track.end = ranges[track.range].end;
  return true;
}

void FileState::put(WebId web, Location reg) {
  tracks_[web].where = reg;
  registers_[reg].web = web;
  occupied_[reg / 64] |= uint64_t{1} << reg % 64;
}

void FileState::release(WebId web) {
  const Location reg = tracks_[web].where;
  if (reg >= first_slot) return;
  tracks_[web].where = nowhere;
  registers_[reg].web = no_web;
  occupied_[reg / 64] &= ~(uint64_t{1} << reg % 64);
}

void FileState::drain(std::vector<Entry>& entries) {
  for (uint32_t word = 0; word < occupied_.size(); ++word) {
    while (occupied_[word] != 0) {
      const Location reg = 64 * word + static_cast<uint32_t>(std::countr_zero(occupied_[word]));
      entries.push_back({registers_[reg].web, reg});
      release(registers_[reg].web);
    }
  }
}

void FileState::fix(RegisterRun run, Point end) {
  for (Location reg = run.first; reg < run.end() && reg < registers_.size(); ++reg) {
    registers_[reg].fixed_until = std::max(registers_[reg].fixed_until, end);
  }
}

void FileState::begin_step(Point now, Point written) {
  ++step_;
  now_ = now;
  written_ = written;
  moved_.clear();
  lifted_.clear();
}

void FileState::undo_step() {
  for (const Entry& entry : moved_) release(entry.web);
  for (const Entry& entry : moved_) put(entry.web, entry.reg);
  begin_step(now_, written_);
}

void FileState::lift(WebId web) {
  Track& track = tracks_[web];
  if (track.moved_in != step_ && track.where != nowhere) moved_.push_back({web, track.where});
  track.moved_in = step_;
  release(web);
  lifted_.push_back(web);
}

void FileState::claim(RegisterRun run) {
  for (Location reg = run.first; reg < run.end() && reg < registers_.size(); ++reg) {
    registers_[reg].claimed_in = step_;
    const WebId web = registers_[reg].web;
    if (web != no_web && survives(web)) lift(web);
  }
}

RegisterRun FileState::bank_run(WebId web) const {
  const isa::Bank bank = bundles_.webs[web].bank;
  return {first_register(bank), file_.limit(bank)};
}

/// Evicting part of a tuple, or a phi, from its planned register costs a second move to bring it back.
uint32_t FileState::eviction_cost(WebId web) const {
  const Bundle& bundle = bundles_.bundle_of(web);
  const bool settled = where(web) == bundles_.webs[web].home;
  return move_cost + (settled && bundle.width > 1 ? move_cost : 0) + (settled && bundle.has_phi ? move_cost : 0);
}

uint32_t FileState::source_cost(const Tuple& tuple, Location start, uint32_t bound) const {
  uint32_t cost = 0;
  for (uint32_t i = 0; i < tuple.count && cost < bound; ++i) {
    const Register& reg = registers_[start + i];
    if (is_locked(start + i) || reg.fixed_until > now_) return impossible;
    if (is_claimed(start + i) && (tuple.tied || survives(tuple.first + i))) return impossible;
    if (reg.web == tuple.first + i) continue;
    cost += move_cost;
    if (reg.web != no_web && reg.web - tuple.first >= tuple.count) cost += eviction_cost(reg.web);
  }
  return cost;
}

bool FileState::lock_in_place(const Tuple& tuple) {
  if (!is_in_place(tuple) || source_cost(tuple, where(tuple.first), 1) != 0) return false;
  for (uint32_t i = 0; i < tuple.count; ++i) registers_[where(tuple.first) + i].locked_in = step_;
  return true;
}

bool FileState::assemble(const Tuple& tuple, bool packed) {
  const RegisterRun bank = bank_run(tuple.first);
  const Location home = bundles_.webs[tuple.first].home;
  Location best = nowhere;
  uint32_t least = impossible;
  for (Location start = bank.first + tuple.residue; start + tuple.count <= bank.end(); start += tuple.alignment) {
    const uint32_t cost = source_cost(tuple, start, least) + (start == home ? 0 : squatting_cost * tuple.count);
    if (cost >= least) continue;
    least = cost;
    best = start;
    if (packed) break;
  }
  if (best == nowhere) return false;
  for (uint32_t i = 0; i < tuple.count; ++i) {
    const WebId web = tuple.first + i;
    registers_[best + i].locked_in = step_;
    if (where(web) == best + i) continue;
    if (registers_[best + i].web != no_web) lift(registers_[best + i].web);
    lift(web);
    put(web, best + i);
  }
  return true;
}

uint32_t FileState::result_cost(Location reg) const {
  const WebId web = registers_[reg].web;
  if (is_claimed(reg) || registers_[reg].fixed_until > written_) return impossible;
  if (web == no_web || !survives(web)) return 0;
  return is_locked(reg) ? impossible : eviction_cost(web);
}

uint32_t FileState::result_cost(const Tuple& tuple, Location start, RegisterRun accumulator) const {
  if (straddles({start, tuple.count}, accumulator)) return impossible;
  uint32_t cost = 0;
  for (uint32_t i = 0; i < tuple.count && cost < impossible; ++i) cost += result_cost(start + i);
  return cost;
}

uint32_t FileState::cost_of_leaving_home(const Tuple& tuple) const {
  const Bundle& bundle = bundles_.bundle_of(tuple.first);
  bool awaited = bundle.has_phi;
  for (WebId web = bundle.first; web < bundle.first + bundle.width && !awaited; ++web) {
    awaited = web - tuple.first >= tuple.count && where(web) == bundles_.webs[web].home;
  }
  return awaited ? (move_cost + squatting_cost) * tuple.count : 0;
}

/// The first of the web's ranges that outlasts this step's sources.
const Range* FileState::next_range(WebId web) const {
  for (const Range& range : bundles_.ranges_of(web).subspan(tracks_[web].range)) {
    if (range.end > written_) return &range;
  }
  return nullptr;
}

/// The registers that are somebody's home during the web's next range.
RegisterBits FileState::promised(WebId web) const {
  RegisterBits taken;
  if (const Range* range = next_range(web)) {
    plan_.of(bundles_.webs[web].bank).collect({std::max(range->start, written_), range->end}, taken);
  }
  return taken;
}

/// The cheapest registers that cost less than `bound`, minding where the rest of the bundle would then go.
Location FileState::search_room(const Tuple& tuple, RegisterRun accumulator, uint32_t bound) {
  const RegisterRun bank = bank_run(tuple.first);
  const Bundle& bundle = bundles_.bundle_of(tuple.first);
  const uint32_t below = tuple.first - bundle.first;
  const RegisterBits taken = promised(tuple.first);
  sums_.resize(bank.count + 1);
  for (uint32_t i = 0; i < bank.count; ++i) {
    const uint32_t cost = result_cost(bank.first + i);
    sums_[i + 1] = {sums_[i].cost + cost, sums_[i].busy + (cost != 0 ? 1 : 0),
                    sums_[i].promised + (taken.test(i) ? 1 : 0)};
  }
  const auto sum = [&](uint32_t Sums::* field, Location first, uint32_t count) {
    return sums_[first - bank.first + count].*field - sums_[first - bank.first].*field;
  };
  Location best = nowhere;
  for (Location start = bank.first + tuple.residue; start + tuple.count <= bank.end(); start += tuple.alignment) {
    uint32_t cost = sum(&Sums::cost, start, tuple.count);
    if (cost >= bound || straddles({start, tuple.count}, accumulator)) continue;
    const bool whole = start >= bank.first + below && start - below + bundle.width <= bank.end() &&
                       ((start - below) & (bundle.alignment - 1U)) == bundle.residue;
    if (whole) {
      cost += squatting_cost * sum(&Sums::promised, start - below, bundle.width) +
              move_cost / 2 * (sum(&Sums::busy, start - below, bundle.width) - sum(&Sums::busy, start, tuple.count));
    } else {
      cost += move_cost * bundle.width;
    }
    if (cost >= bound) continue;
    bound = cost;
    best = start;
    if (cost == 0) break;
  }
  return best;
}

/// Lets the rest of a bundle follow a result that could not go home.
void FileState::move_home(const Tuple& tuple, Location start) {
  const RegisterRun bank = bank_run(tuple.first);
  const Bundle& bundle = bundles_.bundle_of(tuple.first);
  const Location first = start - (tuple.first - bundle.first);
  if (first - bank.first >= bank.count || first + bundle.width > bank.end()) return;
  if ((first & (bundle.alignment - 1U)) != bundle.residue) return;
  const isa::Bank bank_id = bundles_.webs[tuple.first].bank;
  for (uint32_t i = 0; i < bundle.width; ++i) {
    Web& web = bundles_.webs[bundle.first + i];
    if (web.bank != bank_id) continue;
    web.home = first + i;
    if (const Range* range = next_range(bundle.first + i)) plan_.of(bank_id).take(web.home - bank.first, 1, *range);
  }
}

Location FileState::make_room(const Tuple& tuple, RegisterRun accumulator, bool packed) {
  const Location home = bundles_.webs[tuple.first].home;
  const uint32_t at_home = home == nowhere ? impossible : result_cost(tuple, home, accumulator);
  Location start = at_home < impossible ? home : nowhere;
  if (packed) {
    const RegisterRun bank = bank_run(tuple.first);
    start = bank.first + tuple.residue;
    while (start + tuple.count <= bank.end() && result_cost(tuple, start, accumulator) >= impossible) {
      start += tuple.alignment;
    }
    if (start + tuple.count > bank.end()) return nowhere;
  } else if (at_home != 0) {
    const uint32_t leaving = home == nowhere ? 0 : cost_of_leaving_home(tuple);
    const uint32_t bound = at_home >= impossible ? impossible : at_home - std::min(at_home, leaving);
    const Location other = bound == 0 ? nowhere : search_room(tuple, accumulator, bound);
    if (other != nowhere) start = other;
    if (other != nowhere && leaving == 0) move_home(tuple, other);
  }
  if (start != nowhere) claim({start, tuple.count});
  return start;
}

Location FileState::find_spot(WebId web) {
  const bool lasting = survives(web);
  const auto suits = [&](Location reg) { return is_free(reg) && !(lasting && is_claimed(reg)); };
  const Location home = bundles_.webs[web].home;
  if (lasting && home != nowhere && suits(home)) return home;
  const RegisterRun bank = bank_run(web);
  if (bank.count == 0) return nowhere;
  const RegisterBits taken = promised(web);
  Location found = nowhere;
  Location overwritten = nowhere;
  for (Location reg = bank.first; reg < bank.end(); ++reg) {
    if (is_free(reg) && is_claimed(reg)) overwritten = reg;
    if (!suits(reg)) continue;
    if (lasting ? !taken.test(reg - bank.first) : is_claimed(reg)) return reg;
    found = reg;
  }
  if (found != nowhere || overwritten == nowhere) return found;
  // A source that dies here can make way, by moving into a register that the result will overwrite.
  for (Location reg = bank.first; reg < bank.end(); ++reg) {
    const WebId dying = registers_[reg].web;
    if (dying == no_web || survives(dying) || is_locked(reg) || is_claimed(reg)) continue;
    lift(dying);
    put(dying, overwritten);
    return reg;
  }
  return nowhere;
}

bool FileState::put_down_lifted() {
  for (size_t i = 0; i < lifted_.size(); ++i) {  // NOLINT(modernize-loop-convert): find_spot may append.
    const WebId web = lifted_[i];
    if (where(web) != nowhere) continue;
    const Location reg = find_spot(web);
    if (reg == nowhere) return false;
    put(web, reg);
  }
  return true;
}

void FileState::add_moves(std::vector<Move>& moves) const {
  for (const Entry& entry : moved_) moves.push_back({where(entry.web), mir::Operand::reg(entry.reg)});
}

}  // namespace comber::regalloc
