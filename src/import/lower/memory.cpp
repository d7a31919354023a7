// Loads, stores, fences and memory intrinsics, and the description of every access.
#include <algorithm>

#include "import/lower/lowering.h"
#include "import/lower/margin.h"
#include "import/lower/scalar_types.h"
#include "import/lower/structured.h"
#include "import/plan/lds_initialisers.h"
#include "ir/match.h"
#include "ir/pointers.h"
#include "isa/features.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Attachment;
using source::MetadataId;

namespace {

/// Copies and fills of up to this many bytes are unrolled, which lets stack slots become values.
constexpr uint64_t unroll_limit = 512;
constexpr unsigned chunk_bytes = 16;

/// The widest access that starts a run of bytes.
unsigned first_piece(unsigned bytes, Space space) {
  if (bytes < 4) return std::bit_floor(bytes);
  return std::min(bytes & ~3U, space == Space::buffer ? 16U : 128U);
}

void lower_alignment(MemoryAccess& access, uint64_t offset) {
  access.align_log2 = static_cast<uint8_t>(std::min<int>(access.align_log2, std::countr_zero(offset)));
}

/// An address as a value, or `no_value`, plus a constant.
std::pair<Value, int64_t> split_address(const ir::Function& function, Value address) {
  constexpr unsigned max_steps = 8;
  const ir::Matcher m(function);
  const unsigned width = m.width(address);
  uint64_t constant = 0;
  for (unsigned step = 0; step < max_steps; ++step) {
    if (m.is_constant(address)) return {ir::no_value, sign_extend(constant + m.bits(address), width)};
    if (m.is(address, Op::int_to_ptr)) {
      address = m.arg(address, 0);
      continue;
    }
    if (!m.is(address, Op::ptr_add) && !m.is(address, Op::add)) break;
    const unsigned fixed = m.is_constant(m.arg(address, 0)) ? 0 : 1;
    if (!m.is_constant(m.arg(address, fixed))) break;
    constant += m.bits(m.arg(address, fixed));
    address = m.arg(address, 1 - fixed);
  }
  return {address, sign_extend(constant, width)};
}

}  // namespace

bool Lowering::can_access(uint32_t number) const {
  if (number == address_space::gds) return target_.has(isa::Feature::gds);
  return number != address_space::buffer_resource && number != address_space::buffer_strided;
}

Space Lowering::space_of(uint32_t number) const {
  constexpr std::array spaces{Space::flat,     Space::global,  Space::gds,      Space::lds,
                              Space::constant, Space::scratch, Space::constant, Space::buffer};
  if (!can_access(number)) {
    if (number == address_space::gds)
      fail("it uses GDS (address space 2), which {} does not have", target_.processor->name);
    fail("memory cannot be accessed through a pointer in address space {}", number);
  }
  return number < spaces.size() ? spaces[number] : Space::global;  // The rest mean nothing to AMDGPU.
}

ir::Memory Lowering::describe(const Node& inst, Space space, Ref pointer) {
  ir::Memory memory{
      .access = {.space = space, .ordering = inst.ordering, .scope = inst.scope, .align_log2 = inst.align_log2}};
  MemoryAccess& access = memory.access;
  access.object = objects_.of(pointer);
  if (access.is_atomic() && inst.opcode <= source::Opcode::store) {
    const TypeInfo& type = inst.opcode == source::Opcode::load ? types_[inst.type] : type_of(operand(inst, 0));
    if (type.bits() > 64)
      fail("an atomic access to {} bytes; the chip has those to 1, 2, 4 and 8", type.stored_bytes());
  }
  if (inst.is_volatile) access.flags |= AccessFlag::is_volatile;
  if (inst.one_address_space) access.flags |= AccessFlag::one_address_space;
  if (space == Space::constant || objects_.is_invariant(access.object)) access.flags |= AccessFlag::invariant;
  if (space == Space::flat && access.object == ir::object::device_memory) access.flags |= AccessFlag::not_scratch;
  if (inst.literal_count == 0) return memory;
  constexpr std::array<std::pair<Attachment, AccessFlag>, 5> marks{
      {{Attachment::nontemporal, AccessFlag::nontemporal},
       {Attachment::invariant_load, AccessFlag::invariant},
       {Attachment::no_fine_grained, AccessFlag::no_fine_grained},
       {Attachment::no_remote, AccessFlag::no_remote},
       {Attachment::ignore_denormal_mode, AccessFlag::ignore_denormal_mode}}};
  for (const auto& [attachment, flag] : marks) {
    if (source_.attachment(inst, attachment) != source::no_metadata) access.flags |= flag;
  }
  const std::span<const MetadataId> excluded =
      source_.members(source_.attachment(inst, Attachment::noalias_address_space));
  for (size_t i = 0; i + 1 < excluded.size(); i += 2) {
    if (source_.number(excluded[i]) <= address_space::scratch &&
        address_space::scratch < source_.number(excluded[i + 1])) {
      access.flags |= AccessFlag::not_scratch;
    }
  }
  scopes_.describe(inst, access);
  if ((space == Space::global || space == Space::flat) && inst.opcode <= source::Opcode::store && !access.is_atomic())
    access.scalar_type = scalar_type_of(source_, source_.attachment(inst, Attachment::tbaa));
  return memory;
}

Place Lowering::place_of(const Node& inst, Ref pointer, unsigned lane) {
  const TypeInfo& type = type_of(pointer);
  const Space space = space_of(type.address_space);
  const Parts value = element(parts(pointer), type, lane);
  Place place{{packer_.bits(value[0]), b_.b32(0)}, describe(inst, space, pointer), range_of(pointer)};
  if (space == Space::buffer) place.args = {packer_.pack(value.subspan(1)), place.args[0], place.args[1]};
  if (space == Space::flat || space == Space::scratch) place.memory.margin = margin_below(source_, global_, pointer);
  if (type.address_space == address_space::constant32) place.args[0] = widen_constant_pointer(place.args[0]);
  return place;
}

Place Lowering::scratch_place(Value address, uint64_t alignment) {
  const auto align_log2 = static_cast<uint8_t>(std::countr_zero(alignment));
  return {{address, b_.b32(0)}, {.access = {.space = Space::scratch, .align_log2 = align_log2}}};
}

Place Lowering::advanced(Place place, uint64_t offset) {
  if (offset == 0) return place;
  if (place.memory.access.space == Space::buffer) {
    place.memory.offset += static_cast<int32_t>(offset);
  } else {
    place.args[0] = ir::ptr_add_imm(b_, place.args[0], offset, Flag::nuw);
  }
  if (place.memory.access.space == Space::flat)
    place.memory.margin = static_cast<uint16_t>(std::min<uint64_t>(place.memory.margin + offset, UINT16_MAX));
  lower_alignment(place.memory.access, offset);
  place.range = place.range.moved(static_cast<int64_t>(offset), static_cast<int64_t>(offset));
  return place;
}

Place Lowering::advanced(Place place, Value offset, unsigned step) {
  Value& address = place.args[place.memory.access.space == Space::buffer ? 1 : 0];
  const Value fitted = packer_.bits(integers_.from_unsigned(offset, ir::bit_width(b_.type(address)))[0]);
  address = ir::ptr_add(b_, address, fitted, place.memory.access.space == Space::buffer ? Flag::none : Flag::nuw);
  lower_alignment(place.memory.access, step);
  place.range = {};
  return place;
}

OffsetRange Lowering::bounds(const Place& place) const {
  if (place.memory.access.object != ir::object::unknown) return place.range;
  if (place.memory.access.space != Space::lds) return {};
  const ir::KnownBits known = b_.known(place.args[0]);
  return OffsetRange{0, 0}.moved(static_cast<int64_t>(known.one), static_cast<int64_t>(ir::unsigned_max(known, 32)));
}

void Lowering::set_range(MemoryAccess& access, OffsetRange starts) {
  if (!starts.is_known()) return;
  access.flags |= AccessFlag::known_range;
  access.begin = starts.low;
  access.end = starts.high + access.bytes;
}

/// Completes the description from what is known of the address, and makes the instruction.
Value Lowering::access(Op op, Type type, const Place& place, unsigned bytes, std::span<const Value> data) {
  ir::Memory memory = place.memory;
  MemoryAccess& access = memory.access;
  access.bytes = static_cast<uint16_t>(bytes);
  if (op != Op::store && op != Op::from_lds) access.flags |= AccessFlag::load;
  if (op != Op::load && op != Op::to_lds) access.flags |= AccessFlag::store;
  if (access.has(AccessFlag::store | AccessFlag::is_volatile) || access.is_atomic())
    access.flags &= ~AccessFlag::invariant;
  if (access.space != Space::buffer) {
    const Value address = place.args[0];
    const ir::KnownBits known = b_.known(address);
    const auto zeros =
        static_cast<uint8_t>(std::min<unsigned>(ir::trailing_zeros(known), std::countr_zero(memory.offset | 0x100U)));
    access.align_log2 = std::max(access.align_log2, zeros);
    set_range(access, bounds(place));
    const auto [base, displacement] = split_address(function_, address);
    const bool is_split = fits_signed(displacement, 30) && fits_signed(memory.offset, 30);
    access.base = (!is_split ? address : base == ir::no_value ? b_.b32(0) : base) + 1;
    access.displacement = static_cast<int32_t>(is_split ? displacement : 0) + memory.offset;
  }
  std::array<Value, 6> args{};
  auto* const end =
      std::copy(data.begin(), data.end(), std::copy_n(place.args.begin(), memory.address_args(), args.begin()));
  return b_.memory(op, type, std::span(args.begin(), end), memory);
}

void Lowering::load_bytes(const Place& place, unsigned bytes, std::vector<Part>& to) {
  for (unsigned done = 0; done < bytes;) {
    const unsigned size = first_piece(bytes - done, place.memory.access.space);
    const Value value =
        access(Op::load, ir::dwords_type(divide_up(size, 4)), done == 0 ? place : advanced(place, done), size);
    for (unsigned bit = 0; bit < 8 * size; bit += 64) {
      to.push_back({value, static_cast<uint16_t>(bit), static_cast<uint16_t>(std::min(64U, 8 * size - bit))});
    }
    done += size;
  }
}

void Lowering::store_bytes(const Place& place, unsigned bytes, Parts from) {
  BitCursor cursor(from);
  for (unsigned done = 0; done < bytes;) {
    const unsigned size = std::min(first_piece(bytes - done, place.memory.access.space), chunk_bytes);
    Value value = ir::no_value;
    if (size >= 4) {
      value = packer_.take_dwords(cursor, size / 4);
    } else {
      const Part part = packer_.take_scalars(cursor, 8 * size);
      const bool is_half = !part.is_undefined() && part.offset == 0 && b_.type(part.value) == Type::b16;
      value = is_half ? part.value : packer_.bits(part);
    }
    access(Op::store, Type::none, done == 0 ? place : advanced(place, done), size, std::array{value});
    done += size;
  }
}

Parts Lowering::load(TypeId type, const Place& place) {
  const std::span<Part> result = packer_.allocate(types_[type].parts);
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    pieces_.clear();
    load_bytes(leaf.offset == 0 ? place : advanced(place, leaf.offset), info.stored_bytes(), pieces_);
    packer_.regroup(pieces_, info.width, info.lanes(), result.subspan(leaf.first_part));
  });
  return result;
}

void Lowering::store(TypeId type, Parts value, const Place& place) {
  types_.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = types_[leaf.type];
    Parts own = value.subspan(leaf.first_part, info.parts);
    if (info.bits() % 8 != 0) {
      own = join(own, integers_.constant(8, 0));
      if (info.count == 1) own = packer_.regroup(own, 8 * info.stored_bytes(), 1);
    }
    store_bytes(leaf.offset == 0 ? place : advanced(place, leaf.offset), info.stored_bytes(), own);
  });
}

Parts Lowering::lower_load(const Node& inst) {
  // The device library's settings are such constants, and guard code for other chips even in unoptimised input.
  const source::Global* variable = plan_.constant_variable(operand(inst, 0));
  if (variable != nullptr && variable->type == inst.type && !inst.is_volatile &&
      inst.ordering == Ordering::not_atomic && node(variable->initializer).opcode == source::Opcode::scalar) {
    return parts(variable->initializer);
  }
  // A dead load needs no instruction, so there need be none for its address space.
  if (!can_access(type_of(operand(inst, 0)).address_space) && !inst.is_volatile &&
      inst.ordering == Ordering::not_atomic && use_count(static_cast<Ref>(&inst - global_.nodes.data())) == 0)
    return filled(inst.type, false);
  const Place place = place_of(inst, operand(inst, 0));
  const auto first_new = static_cast<Value>(function_.insts.size());
  const Parts result = load(inst.type, place);
  if (inst.literal_count != 0) facts_.describe_result(inst, result, first_new);
  return result;
}

void Lowering::lower_fence(const Node& inst) {
  ir::Memory memory{.access = {.ordering = inst.ordering, .scope = inst.scope}};
  if (inst.one_address_space) memory.access.flags |= AccessFlag::one_address_space;
  AccessFlag limits = AccessFlag::none;
  const auto read_tag = [&](MetadataId id) {
    const std::span<const MetadataId> tag = source_.members(id);
    if (tag.size() != 2 || (source_.text(tag[0]) != "amdgpu-synchronize-as" && source_.text(tag[0]) != "amdgpu-as"))
      return;
    if (source_.text(tag[1]) == "local") limits |= AccessFlag::fences_only_lds;
    if (source_.text(tag[1]) == "global") limits |= AccessFlag::fences_only_global;
  };
  const MetadataId tags = source_.attachment(inst, Attachment::mmra);
  read_tag(tags);
  for (const MetadataId tag : source_.members(tags)) read_tag(tag);
  if (std::has_single_bit(to_bits(limits))) memory.access.flags |= limits;
  b_.memory(Op::fence, Type::none, {}, memory);
}

/// Calls `step(offset, bytes)` inside a loop over whole chunks, and then for what is left over.
template <typename Step>
void Lowering::for_each_chunk(Value length, const Step& step) {
  const auto loop_over = [&](Value begin, Value end, unsigned bytes) {
    build_if(b_, b_.icmp(IntPredicate::ne, begin, end), [&] {
      DoLoop loop(b_, std::array{begin});
      step(loop.variables()[0], bytes);
      const Value next = b_.add_imm(loop.variables()[0], bytes, Flag::nuw);
      loop.repeat_while(b_.icmp(IntPredicate::ult, next, end), std::array{next});
    });
  };
  const Value whole = b_.and_imm(length, ~uint64_t{chunk_bytes - 1});
  loop_over(b_.constant(b_.type(length), 0), whole, chunk_bytes);
  if (const std::optional<uint64_t> known = b_.constant_bits(length)) {
    if (*known % chunk_bytes != 0) step(whole, static_cast<unsigned>(*known % chunk_bytes));
  } else {
    loop_over(whole, length, 1);
  }
}

void Lowering::copy_memory(const Place& to, const Place& from, Parts length, bool may_overlap) {
  const auto copy = [&](const Place& target, const Place& origin, unsigned bytes) {
    pieces_.clear();
    for (unsigned done = 0; done < bytes; done += chunk_bytes)
      load_bytes(advanced(origin, done), std::min(chunk_bytes, bytes - done), pieces_);
    store_bytes(target, bytes, pieces_);
  };
  const auto copy_at = [&](Value offset, unsigned bytes) {
    const unsigned step = bytes == 1 ? 1 : chunk_bytes;
    const Place origin = advanced(from, offset, step);
    copy(advanced(to, offset, step), origin, bytes);
  };
  Value size = packer_.zero_extended(length[0]);
  const uint64_t known = b_.constant_bits(size).value_or(~uint64_t{0});
  if (known <= (may_overlap ? unroll_limit / 4 : unroll_limit)) {
    const unsigned batch = may_overlap ? unroll_limit : 4 * chunk_bytes;
    for (unsigned done = 0; done < known; done += batch) {
      const Place origin = advanced(from, done);
      copy(advanced(to, done), origin, std::min<unsigned>(batch, known - done));
    }
    return;
  }
  if (known <= INT32_MAX) size = b_.b32(static_cast<uint32_t>(known));
  if (!may_overlap || !comber::may_overlap(to.memory.access, from.memory.access, {}))
    return for_each_chunk(size, copy_at);
  // Overlapping addresses differ by less than the length, in any address space.
  const auto position = [&](const Place& place) {
    return place.args[place.memory.access.space == Space::buffer ? 1 : 0];
  };
  std::array ends{position(to), position(from)};
  if (b_.type(ends[0]) != b_.type(ends[1])) {
    for (Value& end : ends) end = b_.type(end) == Type::b64 ? b_.low(end) : end;
  }
  // With a length of zero, the pointers may be poison.
  const Value backwards = b_.freeze(b_.icmp(IntPredicate::ugt, ends[0], ends[1]));
  const Value zero = b_.constant(b_.type(size), 0);
  for_each_chunk(b_.select(backwards, zero, size), copy_at);
  build_if(b_, b_.bit_and(backwards, b_.icmp(IntPredicate::ne, size, zero)), [&] {
    DoLoop loop(b_, std::array{size});
    const Value offset = b_.add_imm(loop.variables()[0], ~uint64_t{0});
    copy_at(offset, 1);
    loop.repeat_while(b_.icmp(IntPredicate::ne, offset, zero), std::array{offset});
  });
}

void Lowering::set_memory(const Place& to, Part byte, Parts length) {
  const std::span<Part> pattern = packer_.allocate(chunk_bytes / 4);
  std::fill(pattern.begin(), pattern.end(), low_bits(packer_.pack(std::array{byte, byte, byte, byte}), 32));
  Value size = packer_.zero_extended(length[0]);
  const uint64_t known = b_.constant_bits(size).value_or(~uint64_t{0});
  if (known <= 2 * unroll_limit) {
    for (unsigned done = 0; done < known; done += chunk_bytes) {
      store_bytes(advanced(to, done), std::min<unsigned>(chunk_bytes, known - done), pattern);
    }
    return;
  }
  if (known <= INT32_MAX) size = b_.b32(static_cast<uint32_t>(known));
  for_each_chunk(size, [&](Value offset, unsigned bytes) {
    store_bytes(advanced(to, offset, bytes == 1 ? 1 : chunk_bytes), bytes, pattern);
  });
}

Place Lowering::argument_place(const Node& call, unsigned index, unsigned lane) {
  Place place = place_of(call, operand(call, index), lane);
  const uint64_t alignment = source_.attached_attributes(call, source::attributes_of_argument(index)).alignment;
  if (alignment != 0) place.memory.access.align_log2 = static_cast<uint8_t>(std::countr_zero(alignment));
  return place;
}

Parts Lowering::masked_access(const Node& call, bool is_store, bool is_dense) {
  const unsigned pointer = is_store ? 1 : 0;
  const TypeInfo& type = is_store ? type_of(operand(call, 0)) : types_[call.type];
  if (type.width % 8 != 0) fail("'{}' needs elements of whole bytes", callee_name(call));
  const bool is_gather = type_of(operand(call, pointer)).kind == TypeKind::vector;
  const Parts mask = parts(call, pointer + 1);
  const Parts values = parts(call, is_store ? 0 : 2);
  const unsigned bytes = type.width / 8;
  Value dense_offset = b_.b32(0);
  const Parts result = each_lane(type, [&](unsigned lane) {
    Place place = argument_place(call, pointer, is_gather ? lane : 0);
    if (is_dense) {
      place = advanced(place, dense_offset, bytes);
    } else if (!is_gather) {
      // Elements that are masked off may lie outside the object, so this sum may wrap and leaves no margin.
      const int64_t offset = int64_t{lane} * bytes;
      Value& address = place.args[place.memory.access.space == Space::buffer ? 1 : 0];
      address = ir::ptr_add_imm(b_, address, offset);
      lower_alignment(place.memory.access, offset);
      place.range = place.range.moved(offset, offset);
    }
    if (is_dense) dense_offset = b_.add(dense_offset, b_.mul(packer_.zero_extended(mask[lane]), b_.b32(bytes)));
    const Value enabled = packer_.boolean(mask[lane]);
    const Parts given = element(values, type, lane);
    if (is_store) {
      build_if(b_, enabled, [&] { store(type.element, given, place); });
      return given;
    }
    if (const auto known = b_.constant_bits(enabled)) return *known != 0 ? load(type.element, place) : given;
    Values skipped;
    Values loaded;
    to_registers(type.element, given, false, skipped);
    build_if(b_, enabled, [&] { to_registers(type.element, load(type.element, place), false, loaded); });
    for (size_t i = 0; i < loaded.size(); ++i) {
      const std::array choices{skipped[i], loaded[i]};
      loaded[i] = b_.phi(b_.type(choices[0]));
      b_.set_phi_args(loaded[i], choices);
    }
    std::span<const Value> merged = loaded;
    return from_registers(type.element, merged);
  });
  return is_store ? Parts() : result;
}

void Lowering::set_pattern(const Place& to, const Node& call) {
  const TypeId type = node(operand(call, 1)).type;
  const auto step = static_cast<unsigned>(types_[type].size);
  const Parts pattern = parts(call, 1);
  const Value end = b_.mul(b_.freeze(packer_.bits(integers_.resize(parts(call, 2), 64, false)[0])), b_.b64(step));
  build_if(b_, b_.icmp_imm(IntPredicate::ne, end, 0), [&] {
    DoLoop loop(b_, std::array{b_.b64(0)});
    store(type, pattern, advanced(to, loop.variables()[0], step));
    const Value next = b_.add_imm(loop.variables()[0], step, Flag::nuw);
    loop.repeat_while(b_.icmp(IntPredicate::ult, next, end), std::array{next});
  });
}

Parts Lowering::load_relative(const Node& call) {
  Place place = place_of(call, operand(call, 0));
  const Value table = place.args[0];
  place.args[0] = ir::ptr_add(b_, table, packer_.bits(integers_.resize(parts(call, 1), 64, true)[0]));
  place.range = {};
  place.memory.margin = 0;
  const Value target = b_.add(table, b_.sext(Type::b64, access(Op::load, Type::b32, place, 4)));
  return packer_.one(low_bits(b_.unary(Op::int_to_ptr, target), 64));
}

Parts Lowering::memory_intrinsic(const Callee& callee, const Node& call) {
  if (callee.kind == Builtin::masked_load || callee.kind == Builtin::masked_store) {
    return masked_access(call, callee.kind == Builtin::masked_store, callee.detail != 0);
  }
  if (callee.kind == Builtin::load_relative) return load_relative(call);
  const auto side = [&](unsigned index) {
    Place place = argument_place(call, index);
    if (immediate(call, 3) != 0) place.memory.access.flags |= AccessFlag::is_volatile;
    return place;
  };
  const Place to = side(0);
  const Parts length = parts(call, 2);
  if (callee.kind == Builtin::memory_set) {
    set_memory(to, parts(call, 1)[0], length);
  } else if (callee.kind == Builtin::memory_pattern) {
    set_pattern(to, call);
  } else if (const Ref initialiser = copied_lds_initialiser(plan_, call); initialiser != source::no_ref) {
    store(node(initialiser).type, parts(initialiser), to);
  } else {
    copy_memory(to, side(1), length, callee.kind == Builtin::memory_move);
  }
  return {};
}

}  // namespace comber::import
