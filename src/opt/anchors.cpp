#include "opt/anchors.h"

#include <algorithm>

#include "ir/properties.h"
#include "isa/features.h"
#include "opt/exact_sum.h"

namespace comber::opt {
namespace {

/// Whether the hardware checks the base register alone, before it adds the immediate offset.
bool checks_base(Space space) { return space == Space::flat || space == Space::scratch || space == Space::buffer; }

int64_t best_constant(isa::OffsetRange range, int64_t least, int64_t most) {
  return most - least <= range.most ? least : least - range.least;
}

}  // namespace

// Chips with wide buffer records also read a lane offset as signed.
Anchors::Anchors(ir::Builder& builder, const isa::Target& target)
    : Matcher(builder.function()),
      b_(builder),
      uses_(count_uses(builder.function())),
      lane_bits_(target.has(isa::Feature::signed_lane_offsets) ? 31 : 32) {}

Anchor Anchors::find(const GroupMember& member, AccessGroup& group) {
  own_origin_.rest = no_value;
  const auto serve = [&](Anchor& anchor) {
    if (!member.is_masked && !has_run(anchor.witness)) anchor.witness = member.access;
    return anchor;
  };
  const Anchor* distant = nullptr;
  for (Anchor& anchor : group.anchors) {
    if (anchor.base == no_value || !b_.is_available(anchor.base) || !b_.is_available(anchor.lane)) continue;
    if (!is_right(anchor, member, group)) continue;
    if (member.range.holds(member.constant - anchor.constant) && is_valid_base(anchor, member, group))
      return serve(anchor);
    distant = &anchor;
  }
  const Anchor anchor = make(member, group, distant);
  std::copy_backward(group.anchors.begin(), group.anchors.end() - 1, group.anchors.end());
  return serve(group.anchors[0] = anchor);
}

/// What is left of the member's own address without its constants.
const Peeled& Anchors::own_origin(const GroupMember& member) {
  if (own_origin_.rest == no_value) {
    const Peeled peeled = peel_constant(b_, uses_, member.address);
    own_origin_ = {peeled.rest, member.constant - memory(member.access).offset - peeled.constant};
  }
  return own_origin_;
}

/// Whether the anchor has the value of its linear form wherever the member runs.
bool Anchors::is_right(Anchor& anchor, const GroupMember& member, const AccessGroup& group) {
  if (anchor.is_exact || has_run(anchor.witness)) return true;
  const Peeled& own = own_origin(member);
  if (own.rest == anchor.origin.rest && own.constant == anchor.origin.constant) return true;
  anchor.is_exact = exact(anchor.origin, group) == anchor.origin.rest;
  return anchor.is_exact;
}

Value Anchors::exact(const Peeled& origin, const AccessGroup& group) {
  LinearForm form = group.form;
  form.constant = origin.constant;
  return exact_sum(b_, origin.rest, form);
}

/// A flat base must lie in the aperture of the access; a scratch or buffer base must not wrap when the offset is added.
bool Anchors::is_valid_base(const Anchor& anchor, const GroupMember& member, const AccessGroup& group) const {
  const int64_t distance = member.constant - anchor.constant;
  if (!checks_base(group.space) || distance == 0 || anchor.base == member.address) return true;
  // Apertures start at multiples of 2^32.
  if (((most(anchor.base) & UINT32_MAX) + distance) >> 32 == 0) return true;
  const bool is_addend = is_sum(*this, member.address, Extension::zero) && arg(member.address, 0) == anchor.base &&
                         is_constant(arg(member.address, 1)) && immediate(member.address) >> 30 == 0;
  if (is_addend && group.space != Space::flat) return true;
  // A buffer access may be out of range on purpose. Any other shows that its address is valid.
  if (group.space == Space::buffer) return static_cast<uint64_t>(distance) <= known(member.address).one;
  return has_run(anchor.witness) || distance <= memory(member.access).margin ||
         (group.all_run && anchor.constant >= group.least);
}

Anchor Anchors::make(const GroupMember& member, const AccessGroup& group, const Anchor* distant) {
  // The members that are likely to come next decide where the anchor goes.
  const isa::OffsetRange range = member.range;
  const int64_t span = int64_t{range.most} - range.least;
  const int64_t least = member.constant - group.least <= span ? group.least : member.constant;
  const int64_t most = std::min(group.most, least + span);
  const auto serves = [&](const Anchor& anchor) {
    return range.holds(least - anchor.constant) && range.holds(most - anchor.constant) &&
           is_valid_base(anchor, member, group);
  };
  if (distant != nullptr) {
    const Anchor anchor = further(*distant, group, range, least, most);
    return is_valid_base(anchor, member, group) ? anchor : moved(*distant, member.constant);
  }
  if (const std::optional<Anchor> twin = repeat_latest(member, group); twin && serves(*twin)) return *twin;
  const Anchor peeled = start_at(own_origin(member), member, group);
  if (serves(peeled)) return peeled;
  const int64_t own = member.constant - memory(member.access).offset;
  if (checks_base(group.space) && is_sum(*this, member.address, Extension::none) &&
      is_constant(arg(member.address, 1))) {
    const auto last = static_cast<int64_t>(extended_constant(*this, arg(member.address, 1), Extension::none));
    const Anchor addend = start_at({arg(member.address, 0), own - last}, member, group);
    if (serves(addend)) return addend;
  }
  const int64_t best = best_constant(range, least, most);
  const auto as_written = [&] { return start_at({member.address, own}, member, group); };
  if (checks_base(group.space) && best == own) return as_written();
  const Anchor anchor = moved(peeled, best);
  if (is_valid_base(anchor, member, group)) return anchor;
  return own == member.constant ? as_written() : moved(peeled, member.constant);
}

/// The latest anchor lies under another guard. If this guard computes the same, `place` can share the two.
std::optional<Anchor> Anchors::repeat_latest(const GroupMember& member, const AccessGroup& group) {
  const Peeled& origin = group.anchors[0].origin;
  if (group.space != Space::global || origin.rest == no_value || origin.constant == own_origin(member).constant)
    return std::nullopt;
  unsigned steps = 0;
  const Value copy = copy_here(origin.rest, steps);
  const Value plain = copy == no_value ? no_value : exact({copy, origin.constant}, group);
  if (plain == no_value) return std::nullopt;
  Anchor anchor = start_at({plain, origin.constant}, member, group);
  anchor.is_exact = true;
  return anchor;
}

Value Anchors::copy_here(Value value, unsigned& steps) {
  constexpr unsigned most_steps = 4;
  if (b_.is_available(value)) return value;
  const ir::Inst inst = function_[value];
  if (++steps > most_steps || !ir::is_pure(function_, value) || inst.arg_count > 2) return no_value;
  ir::Node node{inst.op, inst.type, ir::Flag::none, inst.aux, inst.arg_count};
  for (unsigned i = 0; i < inst.arg_count; ++i) {
    if ((node.args[i] = copy_here(arg(value, i), steps)) == no_value) return no_value;
  }
  return b_.make(node);
}

Anchor Anchors::start_at(Peeled origin, const GroupMember& member, const AccessGroup& group) {
  // A masked access's address may be poison, so others can share its anchor only if that rests on no wrap flag.
  const Value plain = member.is_masked ? exact(origin, group) : no_value;
  if (plain != no_value) origin.rest = plain;
  const bool is_global = group.space == Space::global || group.space == Space::constant;
  Anchor anchor = is_global ? split(origin.rest, origin.constant) : Anchor{origin.rest, b_.b32(0), origin.constant};
  anchor.origin = origin;
  anchor.is_exact = plain != no_value;
  return anchor;
}

/// Where each member has a guard of its own, the anchor goes above the guard, to serve the next ones too.
Anchor Anchors::further(Anchor from, const AccessGroup& group, isa::OffsetRange range, int64_t least, int64_t most) {
  const BlockId here = b_.block();
  const ir::Block& block = function_.blocks[here];
  if (group.last_block == here || block.preds.size() != 1 ||
      function_.blocks[block.dominator].loop_header != block.loop_header || function_[from.base].block == here ||
      function_[from.lane].block == here) {
    return moved(from, best_constant(range, least, most));
  }
  b_.set_block(block.dominator);
  const Anchor anchor = moved(from, least - range.least);
  b_.set_block(here);
  return anchor;
}

Anchor Anchors::moved(Anchor anchor, int64_t constant) {
  const int64_t distance = constant - anchor.constant;
  const bool has_room = !is_constant(anchor.lane) && distance >= 0 && fits_lane(most(anchor.lane) + distance);
  Value& part = has_room && divergent(anchor.lane) ? anchor.lane : anchor.base;
  part = b_.add_imm(part, distance);
  anchor.constant = constant;
  // The witness showed that the old base is valid, which says nothing of a lower one.
  if (distance < 0 && anchor.witness != no_value && checks_base(memory(anchor.witness).access.space))
    anchor.witness = no_value;
  return anchor;
}

Anchor Anchors::split(Value address, int64_t constant) {
  const Anchor whole{address, b_.b32(0), constant};
  if (!is(address, Op::add)) return whole;
  if (!divergent(address)) {
    const Value offset = arg(address, 1);
    return is(offset, Op::zext) && fits_lane(most(offset)) ? Anchor{arg(address, 0), arg(offset, 0), constant} : whole;
  }
  uint64_t largest = 0;
  if (!lanes_fit(address, largest, 0)) return whole;
  const Anchor parts = gather(address);
  return {parts.base, parts.lane, constant};
}

bool Anchors::lanes_fit(Value value, uint64_t& largest, unsigned depth) const {
  if (!divergent(value)) return true;
  if (fits_u32(value)) return fits_lane(largest += most(value));
  return depth < 4 && is_sum(*this, value, Extension::none) && lanes_fit(arg(value, 0), largest, depth + 1) &&
         lanes_fit(arg(value, 1), largest, depth + 1);
}

Anchor Anchors::gather(Value value) {
  if (!divergent(value)) return {value, b_.b32(0)};
  if (fits_u32(value)) return {b_.b64(0), b_.low(value)};
  const Anchor left = gather(arg(value, 0));
  const Anchor right = gather(arg(value, 1));
  const Value base = b_.add(left.base, right.base);
  return {base, b_.add(left.lane, right.lane, Flag::nuw)};
}

}  // namespace comber::opt
