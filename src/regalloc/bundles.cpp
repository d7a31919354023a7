#include "regalloc/bundles.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "support/short_lists.h"

namespace comber::regalloc {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using mir::Value;

class Bundles::Builder {
 public:
  Builder(const mir::Function& function, const LiveRanges& live, Side side)
      : function_(function), live_(live), side_(side), nodes_(function.banks.size()) {
    if (side == Side::vector) inactive_ = find_inactive_uses(function, live);
    segments_.reserve(2 * live.range_count());
    segments_.resize(live.range_count());
    uint32_t filled = 0;
    for (const Value value : live.values()) {
      const std::span<const Range> ranges = live.of(value);
      Node& node = nodes_[value];
      node.parent = value;
      node.first_segment = filled;
      node.segment_count = node.segment_room = static_cast<uint32_t>(ranges.size());
      for (const Range& range : ranges) segments_[filled++] = {range, value};
    }
  }

  void run(Bundles& result) {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) visit_block(block);
    for (size_t rank = wishes_.size(); rank-- > 0;) {
      minds_inactive_lanes_ = !inactive_.values.empty() && rank != tied_rank;
      for (const Wish& wish : wishes_[rank]) {
        const bool joined = join(find(wish.a), find(wish.b));
        COMBER_ASSERT(joined || rank != tied_rank);
      }
    }
    for (const Wish& pair : neighbouring_slots_) put_next(find(pair.a), find(pair.b));
    number(result);
    result.named_inactive_uses = std::move(inactive_.named_registers);
  }

 private:
  static constexpr uint32_t none = ~uint32_t{0};
  static constexpr Value undefined = none;  ///< As an origin.
  static constexpr unsigned deepest = 6;
  static constexpr size_t tied_rank = 2 * deepest + 2;
  /// Joining never makes a bundle wider than this, unless one of the two already is.
  static constexpr unsigned widest = 16;

  /// A value; a root of the union-find also stands for its web.
  struct Node {
    Value parent;
    Value below = none;
    Value above = none;
    uint32_t first_segment = 0;
    uint32_t segment_count = 0;
    uint32_t segment_room = 0;
    uint8_t alignment = 1;
    uint8_t residue = 0;
    bool has_phi = false;
  };

  struct Segment {
    Range range;
    Value origin;  ///< The value that its contents are a copy of.
  };

  /// Whether two segments that overlap can be one: an undefined part takes whatever is there already.
  static bool agree(const Segment& a, const Segment& b) {
    const Segment& later = a.range.start > b.range.start ? a : b;
    return a.origin == b.origin || (later.origin == undefined && a.range.start != b.range.start);
  }

  struct Wish {
    Value a;
    Value b;
  };

  [[nodiscard]] bool is_ours(const Operand& operand) const { return is_value_on(side_, function_, operand); }

  void visit_block(BlockId id) {
    const mir::Block& block = function_.blocks[id];
    const size_t rank = 2 * size_t{std::min(live_.layout().depth(id), deepest)};
    for (const uint32_t index : live_.involved(id)) {
      const Inst& inst = block.insts[index];
      for (const Operand& def : function_.defs(inst)) link(def, inst.pseudo != Pseudo::reg_sequence);
      if (inst.pseudo == Pseudo::whole_wave_begin || inst.pseudo == Pseudo::whole_wave_end) {
        for (const Operand& use : function_.uses(inst)) link(use, true);
        whole_wave_ = inst.pseudo == Pseudo::whole_wave_begin;
      } else if (inst.pseudo == Pseudo::reg_sequence) {
        visit_reg_sequence(inst, rank);
      } else if (inst.pseudo != Pseudo::phi) {
        for (const Operand& use : function_.uses(inst)) link(use, true);
        if (!may_be_tied(inst) && isa::row(inst.opcode).unit != isa::Unit::matrix) continue;
        const Overlap overlap = overlap_of(function_, inst);
        for (unsigned i = 0; i < overlap.ties; ++i)
          wish(function_.defs(inst)[i], function_.uses(inst)[overlap.source_under(i)], tied_rank);
        if (overlap.accumulator >= inst.use_count) continue;
        const Operand& result = function_.defs(inst)[0];
        const Operand& source = function_.uses(inst)[overlap.accumulator];
        if (overlap.tied || source.count == result.count) wish(result, source, overlap.tied ? tied_rank : rank + 1);
        if (overlap.exchanges) wish(function_.defs(inst)[1], function_.uses(inst)[0], tied_rank);
      }
    }
    // Copies on an otherwise empty edge block rank higher: without them, the block and its branch go too.
    const size_t edge_rank = rank + (block.insts.size() <= 1 ? 1 : 0);
    for (size_t edge = 0; edge < block.succs.size(); ++edge) {
      const uint32_t slot = live_.layout().phi_slot(id, edge);
      for (const Inst& phi : phis_of(function_.blocks[block.succs[edge]])) {
        const Operand& result = function_.defs(phi)[0];
        if (!is_ours(result)) continue;
        nodes_[result.id].has_phi = true;
        for (unsigned i = 0; i < result.count; ++i) {
          wish(dword_of(result, i), dword_of(function_.uses(phi)[slot], i), edge_rank);
        }
      }
    }
  }

  void visit_reg_sequence(const Inst& reg_sequence, size_t rank) {
    const Operand& result = function_.defs(reg_sequence)[0];
    if (!is_ours(result)) return;
    Value to = result.id;
    Value last_slot = none;
    for (const Operand& part : function_.uses(reg_sequence)) {
      const bool is_slot = part.is_value() && function_.banks[part.id] == slot_bank;
      if (is_slot && last_slot != none) neighbouring_slots_.push_back({last_slot, part.id});
      last_slot = is_slot ? part.id + part.count - 1 : none;
      for (unsigned i = 0; i < part.count; ++i, ++to) {
        if (is_ours(part)) {
          set_origin(to, segments_of(part.id + i)[0].origin);
          wish(Operand::value(to), Operand::value(part.id + i), rank);
        } else if (part.kind == Operand::Kind::undef) {
          set_origin(to, undefined);
        } else if (!whole_wave_ && part.is_constant()) {
          set_origin(to, origin_of_constant(dword_of(part, i), to));
        }
      }
    }
  }

  void set_origin(Value value, Value origin) {
    for (Segment& segment : segments_of(value)) segment.origin = origin;
  }

  /// reg_sequences of one constant may share a register. Only recent constants are remembered.
  Value origin_of_constant(const Operand& constant, Value value) {
    auto& [known, origin] = constants_[constant.id % constants_.size()];
    if (known != constant) {
      known = constant;
      origin = value;
    }
    return origin;
  }

  /// Chains two slots that one reload reads, so that a wide load can fetch both.
  void put_next(Value low, Value high) {
    if (low == high || nodes_[low].above != none || nodes_[high].below != none) return;
    const uint32_t below = reach(low, &Node::below, high);
    if (below == none || below + reach(high, &Node::above, low) + 2 > widest) return;
    nodes_[low].above = high;
    nodes_[high].below = low;
  }

  void wish(const Operand& a, const Operand& b, size_t rank) {
    if (is_ours(a) && b.is_value() && function_.banks[a.id] == function_.banks[b.id]) {
      wishes_[rank].push_back({a.id, b.id});
    }
  }

  /// Chains the dwords of a wide operand. A reg_sequence can write anywhere, so only its readers ask for alignment.
  void link(const Operand& operand, bool aligned) {
    if (operand.count > 1 && is_ours(operand)) chain(operand, aligned);
  }

  void chain(const Operand& operand, bool aligned) {
    const unsigned alignment = aligned ? alignment_of(function_.target, function_.banks[operand.id], operand.count) : 1;
    bool changed = nodes_[operand.id].alignment < alignment;
    for (Value value = operand.id; value + 1 < operand.id + operand.count; ++value) {
      changed = changed || nodes_[value].above == none;
      nodes_[value].above = value + 1;
      nodes_[value + 1].below = value;
    }
    if (changed) spread_alignment(operand.id, alignment, 0);
  }

  /// Gives a whole chain the strictest alignment among its webs and the one asked for `member`.
  void spread_alignment(Value member, unsigned alignment, unsigned residue) {
    Value first = member;
    for (; nodes_[first].below != none; --residue) first = nodes_[first].below;
    unsigned offset = 0;
    for (Value web = first; web != none; web = nodes_[web].above, ++offset) {
      if (nodes_[web].alignment <= alignment) continue;
      alignment = nodes_[web].alignment;
      residue = nodes_[web].residue - offset;
    }
    for (Value web = first; web != none; web = nodes_[web].above, ++residue) {
      nodes_[web].alignment = static_cast<uint8_t>(alignment);
      nodes_[web].residue = static_cast<uint8_t>(residue & (alignment - 1));
    }
  }

  Value find(Value value) {
    while (nodes_[value].parent != value) value = nodes_[value].parent = nodes_[nodes_[value].parent].parent;
    return value;
  }

  [[nodiscard]] bool is_alone(Value web) const { return nodes_[web].below == none && nodes_[web].above == none; }

  /// How many webs of its chain lie on one side of `web`; `none` if `other` is among them.
  [[nodiscard]] uint32_t reach(Value web, Value Node::* step, Value other) const {
    uint32_t count = 0;
    for (web = nodes_[web].*step; web != none; web = nodes_[web].*step, ++count) {
      if (web == other) return none;
    }
    return count;
  }

  bool join(Value a, Value b) {
    if (a == b) return true;
    if (is_alone(a)) std::swap(a, b);
    if (is_alone(b)) {
      if (interfere(a, b)) return false;
      absorb(a, b);
      return true;
    }
    const unsigned common = std::min(nodes_[a].alignment, nodes_[b].alignment);
    if (((nodes_[a].residue ^ nodes_[b].residue) & (common - 1)) != 0) return false;
    const uint32_t a_below = reach(a, &Node::below, b);
    const uint32_t a_above = reach(a, &Node::above, b);
    if (a_below == none || a_above == none) return false;
    const uint32_t b_below = reach(b, &Node::below, a);
    const uint32_t b_above = reach(b, &Node::above, a);
    const uint32_t width = std::max(a_below, b_below) + 1 + std::max(a_above, b_above);
    if (width > std::max({widest, a_below + 1 + a_above, b_below + 1 + b_above})) return false;

    for (uint32_t i = std::min(a_below, b_below); i > 0; --i) {
      a = nodes_[a].below;
      b = nodes_[b].below;
    }
    for (Value x = a, y = b; x != none && y != none; x = nodes_[x].above, y = nodes_[y].above) {
      if (interfere(x, y)) return false;
    }
    zip(a, b);
    return true;
  }

  /// Joins two chains web by web; one of the two webs is the lowest of its chain.
  void zip(Value a, Value b) {
    const Node lowest = nodes_[b];
    if (lowest.below != none) {
      nodes_[a].below = lowest.below;
      nodes_[lowest.below].above = a;
    }
    for (Value x = a, y = b; y != none; x = nodes_[x].above) {
      absorb(x, y);
      y = nodes_[y].above;
      if (y != none && nodes_[x].above == none) {
        nodes_[x].above = y;
        nodes_[y].below = x;
        break;
      }
    }
    spread_alignment(a, lowest.alignment, lowest.residue);
  }

  std::span<Segment> segments_of(Value web) {
    return {segments_.data() + nodes_[web].first_segment, nodes_[web].segment_count};
  }

  /// The first segment that ends after `point`.
  static Segment* first_after(std::span<Segment> segments, Point point) {
    if (segments.back().range.end <= point) return segments.data() + segments.size();
    return std::partition_point(segments.data(), &segments.back(),
                                [&](const Segment& p) { return p.range.end <= point; });
  }

  bool interfere(Value a, Value b) {
    if (minds_inactive_lanes_ && inactive_.values[a].conflicts(inactive_.values[b])) return true;
    std::span<Segment> large = segments_of(a);
    std::span<Segment> small = segments_of(b);
    if (large.size() < small.size()) std::swap(large, small);
    const Segment* end = large.data() + large.size();
    for (const Segment& mine : small) {
      for (const Segment* other = first_after(large, mine.range.start);
           other != end && other->range.start < mine.range.end; ++other) {
        if (!agree(*other, mine)) return true;
      }
    }
    return false;
  }

  /// Makes `kept` the root of both webs; the shorter list of segments goes into the longer.
  void absorb(Value kept, Value gone) {
    Node& root = nodes_[kept];
    Node& other = nodes_[gone];
    if (root.segment_count < other.segment_count) {
      std::swap(root.first_segment, other.first_segment);
      std::swap(root.segment_count, other.segment_count);
      std::swap(root.segment_room, other.segment_room);
    }
    if (root.segment_room < root.segment_count + other.segment_count) {
      const size_t first = segments_.size();
      root.segment_room = 2 * (root.segment_count + other.segment_count);
      segments_.resize(first + root.segment_room);
      std::copy_n(&segments_[root.first_segment], root.segment_count, &segments_[first]);
      root.first_segment = static_cast<uint32_t>(first);
    }
    for (const Segment& segment : segments_of(gone)) add_segment(kept, segment);
    root.has_phi = root.has_phi || other.has_phi;
    if (!inactive_.values.empty()) inactive_.values[kept].add(inactive_.values[gone]);
    other.parent = kept;
  }

  /// Segments of one origin fuse where they touch.
  void add_segment(Value web, Segment added) {
    const std::span<Segment> list = segments_of(web);
    Segment* const end = list.data() + list.size();
    Segment* first = first_after(list, added.range.start);
    if (first != list.data() && first[-1].range.end == added.range.start && first[-1].origin == added.origin) --first;
    Segment* last = first;
    for (; last != end; ++last) {
      const bool touches = last->range.start == added.range.end && last->origin == added.origin;
      if (last->range.start >= added.range.end && !touches) break;
      if (added.origin == undefined) added.origin = last->origin;
      added.range = {std::min(added.range.start, last->range.start), std::max(added.range.end, last->range.end)};
    }
    if (last != end && last != first + 1)
      std::memmove(first + 1, last, static_cast<size_t>(end - last) * sizeof(Segment));
    *first = added;
    nodes_[web].segment_count += 1 - static_cast<uint32_t>(last - first);
  }

  void number(Bundles& result) {
    result.web_of_.assign(nodes_.size(), no_web);
    result.webs.reserve(live_.range_count());
    result.bundles.reserve(live_.range_count());
    result.ranges_.reserve(live_.range_count());
    for (const Value first : live_.values()) {
      const Node& node = nodes_[first];
      if (node.parent != first || node.below != none) continue;
      Bundle bundle{static_cast<WebId>(result.webs.size()), 0, node.alignment, node.residue, false, {~Point{0}, 0}};
      for (Value web = first; web != none; web = nodes_[web].above, ++bundle.width) {
        const uint32_t count = nodes_[web].segment_count;
        result.web_of_[web] = static_cast<WebId>(result.webs.size());
        append(result.webs, {static_cast<uint32_t>(result.ranges_.size()), count,
                             static_cast<uint32_t>(result.bundles.size()), nowhere, function_.banks[web]});
        for (const Segment& segment : segments_of(web)) result.ranges_.push_back(segment.range);
        if (!inactive_.values.empty()) result.inactive_uses.push_back(inactive_.values[web]);
        bundle.has_phi = bundle.has_phi || nodes_[web].has_phi;
        bundle.hull = {std::min(bundle.hull.start, segments_of(web)[0].range.start),
                       std::max(bundle.hull.end, result.ranges_.back().end)};
      }
      append(result.bundles, bundle);
    }
    for (const Value value : live_.values()) {
      if (nodes_[value].parent != value) result.web_of_[value] = result.web_of_[find(value)];
    }
  }

  const mir::Function& function_;
  const LiveRanges& live_;
  Side side_;
  WorkVector<Node> nodes_;
  /// Each web owns an ascending slice, which is moved to the vector's end when it must grow.
  WorkVector<Segment> segments_;
  InactiveUses inactive_;  ///< A root's entry is its web's.
  bool minds_inactive_lanes_ = false;
  WorkVector<Wish> neighbouring_slots_;
  std::array<std::pair<Operand, Value>, 31> constants_{};
  bool whole_wave_ = false;  ///< Here a constant must be written in all lanes, so no earlier copy will do.
  std::array<WorkVector<Wish>, tied_rank + 1> wishes_;  ///< The highest rank is granted first.
};

Bundles::Bundles(const mir::Function& function, const LiveRanges& live, Side side) {
  Builder(function, live, side).run(*this);
}

uint32_t Bundles::peak_pressure(const LiveRanges& live, const RegisterFile& file, isa::Bank bank) const {
  std::vector<int32_t> changes = live.fixed_changes(file, bank);
  for (WebId web = 0; web < webs.size(); ++web) {
    if (webs[web].bank != bank) continue;
    for (const Range& range : ranges_of(web)) {
      ++changes[range.start];
      --changes[range.end];
    }
  }
  int32_t count = 0;
  int32_t peak = 0;
  for (const int32_t change : changes) peak = std::max(peak, count += change);
  return static_cast<uint32_t>(peak);
}

}  // namespace comber::regalloc
