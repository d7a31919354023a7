#include "import/lower/memory_intrinsic.h"

#include <algorithm>

#include "import/lower/registers.h"
#include "import/lower/structured.h"
#include "import/plan/lds_initialisers.h"
#include "ir/pointers.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

namespace {

/// Copies and fills of up to this many bytes are unrolled, which lets stack slots become values.
constexpr uint64_t unroll_limit = 512;

/// Calls `step(offset, bytes)` inside a loop over whole chunks, and then for what is left over.
template <typename Step>
void for_each_chunk(Context& cx, Value length, const Step& step) {
  const auto loop_over = [&](Value begin, Value end, unsigned bytes) {
    build_if(cx.b, cx.b.icmp(IntPredicate::ne, begin, end), [&] {
      DoLoop loop(cx.b, std::array{begin});
      step(loop.variables()[0], bytes);
      const Value next = cx.b.add_imm(loop.variables()[0], bytes, Flag::nuw);
      loop.repeat_while(cx.b.icmp(IntPredicate::ult, next, end), std::array{next});
    });
  };
  const Value whole = cx.b.and_imm(length, ~uint64_t{chunk_bytes - 1});
  loop_over(cx.b.constant(cx.b.type(length), 0), whole, chunk_bytes);
  if (const std::optional<uint64_t> known = cx.b.constant_bits(length)) {
    if (*known % chunk_bytes != 0) step(whole, static_cast<unsigned>(*known % chunk_bytes));
  } else {
    loop_over(whole, length, 1);
  }
}

void set_memory(Context& cx, Accessor& accessor, const Place& to, Part byte, Parts length) {
  const std::span<Part> pattern = cx.packer.allocate(chunk_bytes / 4);
  std::fill(pattern.begin(), pattern.end(), low_bits(cx.packer.pack(std::array{byte, byte, byte, byte}), 32));
  Value size = cx.packer.zero_extended(length[0]);
  const uint64_t known = cx.b.constant_bits(size).value_or(~uint64_t{0});
  if (known <= 2 * unroll_limit) {
    for (unsigned done = 0; done < known; done += chunk_bytes) {
      accessor.store_bytes(advanced(cx, to, done), std::min<unsigned>(chunk_bytes, known - done), pattern);
    }
    return;
  }
  if (known <= INT32_MAX) size = cx.b.b32(static_cast<uint32_t>(known));
  for_each_chunk(cx, size, [&](Value offset, unsigned bytes) {
    accessor.store_bytes(advanced(cx, to, offset, bytes == 1 ? 1 : chunk_bytes), bytes, pattern);
  });
}

void set_pattern(Context& cx, Accessor& accessor, const Place& to, const Node& call) {
  const TypeId type = cx.operand_node(call, 1).type;
  const auto step = static_cast<unsigned>(cx.types[type].size);
  const Parts pattern = cx.parts(call, 1);
  const Value end =
      cx.b.mul(cx.b.freeze(cx.packer.bits(cx.integers.resize(cx.parts(call, 2), 64, false)[0])), cx.b.b64(step));
  build_if(cx.b, cx.b.icmp_imm(IntPredicate::ne, end, 0), [&] {
    DoLoop loop(cx.b, std::array{cx.b.b64(0)});
    accessor.store(type, pattern, advanced(cx, to, loop.variables()[0], step));
    const Value next = cx.b.add_imm(loop.variables()[0], step, Flag::nuw);
    loop.repeat_while(cx.b.icmp(IntPredicate::ult, next, end), std::array{next});
  });
}

Parts masked_access(Context& cx, Accessor& accessor, const Node& call, bool is_store, bool is_dense) {
  const unsigned pointer = is_store ? 1 : 0;
  const TypeInfo& type = is_store ? cx.operand_type(call, 0) : cx.types[call.type];
  if (type.width % 8 != 0) fail("'{}' needs elements of whole bytes", cx.callee_name(call));
  const bool is_gather = cx.operand_type(call, pointer).kind == TypeKind::vector;
  const Parts mask = cx.parts(call, pointer + 1);
  const Parts values = cx.parts(call, is_store ? 0 : 2);
  const unsigned bytes = type.width / 8;
  Value dense_offset = cx.b.b32(0);
  const Parts result = cx.packer.each_lane(type, [&](unsigned lane) {
    Place place = accessor.argument_place(call, pointer, is_gather ? lane : 0);
    if (is_dense) {
      place = advanced(cx, place, dense_offset, bytes);
    } else if (!is_gather) {
      // Elements that are masked off may lie outside the object, so this sum may wrap and leaves no margin.
      const int64_t offset = int64_t{lane} * bytes;
      Value& address = place.args[place.memory.access.space == Space::buffer ? 1 : 0];
      address = ir::ptr_add_imm(cx.b, address, offset);
      lower_alignment(place.memory.access, offset);
      place.range = place.range.moved(offset, offset);
    }
    if (is_dense) dense_offset = cx.b.add(dense_offset, cx.b.mul(cx.packer.zero_extended(mask[lane]), cx.b.b32(bytes)));
    const Value enabled = cx.packer.boolean(mask[lane]);
    const Parts given = element(values, type, lane);
    if (is_store) {
      build_if(cx.b, enabled, [&] { accessor.store(type.element, given, place); });
      return given;
    }
    if (const auto known = cx.b.constant_bits(enabled)) return *known != 0 ? accessor.load(type.element, place) : given;
    Values skipped;
    Values loaded;
    to_registers(cx, type.element, given, false, skipped);
    build_if(cx.b, enabled, [&] { to_registers(cx, type.element, accessor.load(type.element, place), false, loaded); });
    for (size_t i = 0; i < loaded.size(); ++i) {
      const std::array choices{skipped[i], loaded[i]};
      loaded[i] = cx.b.phi(cx.b.type(choices[0]));
      cx.b.set_phi_args(loaded[i], choices);
    }
    std::span<const Value> merged = loaded;
    return from_registers(cx, type.element, merged);
  });
  return is_store ? Parts() : result;
}

Parts load_relative(Context& cx, Accessor& accessor, const Node& call) {
  Place place = accessor.place_of(call, cx.operand(call, 0));
  const Value table = place.args[0];
  place.args[0] = ir::ptr_add(cx.b, table, cx.packer.bits(cx.integers.resize(cx.parts(call, 1), 64, true)[0]));
  place.range = {};
  place.memory.margin = 0;
  const Value target = cx.b.add(table, cx.b.sext(Type::b64, accessor.access(Op::load, Type::b32, place, 4)));
  return cx.packer.one(low_bits(cx.b.unary(Op::int_to_ptr, target), 64));
}

}  // namespace

void copy_memory(Context& cx, Accessor& accessor, const Place& to, const Place& from, Parts length, bool may_overlap) {
  const auto copy_at = [&](Value offset, unsigned bytes) {
    const unsigned step = bytes == 1 ? 1 : chunk_bytes;
    const Place origin = advanced(cx, from, offset, step);
    accessor.copy_bytes(advanced(cx, to, offset, step), origin, bytes);
  };
  Value size = cx.packer.zero_extended(length[0]);
  const uint64_t known = cx.b.constant_bits(size).value_or(~uint64_t{0});
  if (known <= (may_overlap ? unroll_limit / 4 : unroll_limit)) {
    const unsigned batch = may_overlap ? unroll_limit : 4 * chunk_bytes;
    for (unsigned done = 0; done < known; done += batch) {
      const Place origin = advanced(cx, from, done);
      accessor.copy_bytes(advanced(cx, to, done), origin, std::min<unsigned>(batch, known - done));
    }
    return;
  }
  if (known <= INT32_MAX) size = cx.b.b32(static_cast<uint32_t>(known));
  if (!may_overlap || !comber::may_overlap(to.memory.access, from.memory.access, {}))
    return for_each_chunk(cx, size, copy_at);
  // Overlapping addresses differ by less than the length, in any address space.
  const auto position = [&](const Place& place) {
    return place.args[place.memory.access.space == Space::buffer ? 1 : 0];
  };
  std::array ends{position(to), position(from)};
  if (cx.b.type(ends[0]) != cx.b.type(ends[1])) {
    for (Value& end : ends) end = cx.b.type(end) == Type::b64 ? cx.b.low(end) : end;
  }
  // With a length of zero, the pointers may be poison.
  const Value backwards = cx.b.freeze(cx.b.icmp(IntPredicate::ugt, ends[0], ends[1]));
  const Value zero = cx.b.constant(cx.b.type(size), 0);
  for_each_chunk(cx, cx.b.select(backwards, zero, size), copy_at);
  build_if(cx.b, cx.b.bit_and(backwards, cx.b.icmp(IntPredicate::ne, size, zero)), [&] {
    DoLoop loop(cx.b, std::array{size});
    const Value offset = cx.b.add_imm(loop.variables()[0], ~uint64_t{0});
    copy_at(offset, 1);
    loop.repeat_while(cx.b.icmp(IntPredicate::ne, offset, zero), std::array{offset});
  });
}

Parts memory_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call) {
  if (callee.kind == Builtin::masked_load || callee.kind == Builtin::masked_store) {
    return masked_access(cx, accessor, call, callee.kind == Builtin::masked_store, callee.detail != 0);
  }
  if (callee.kind == Builtin::load_relative) return load_relative(cx, accessor, call);
  const auto side = [&](unsigned index) {
    Place place = accessor.argument_place(call, index);
    if (cx.immediate(call, 3) != 0) place.memory.access.flags |= AccessFlag::is_volatile;
    return place;
  };
  const Place to = side(0);
  const Parts length = cx.parts(call, 2);
  if (callee.kind == Builtin::memory_set) {
    set_memory(cx, accessor, to, cx.parts(call, 1)[0], length);
  } else if (callee.kind == Builtin::memory_pattern) {
    set_pattern(cx, accessor, to, call);
  } else if (const Ref initialiser = copied_lds_initialiser(cx.plan, call); initialiser != source::no_ref) {
    accessor.store(cx.node(initialiser).type, cx.parts(initialiser), to);
  } else {
    copy_memory(cx, accessor, to, side(1), length, callee.kind == Builtin::memory_move);
  }
  return {};
}

}  // namespace comber::import
