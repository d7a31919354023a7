#include "import/lower/registers.h"

#include <algorithm>

namespace comber::import {

using ir::Type;
using ir::Value;

namespace {

bool stays_packed(const TypeInfo& type) { return type.count > 1 && (type.width == 8 || type.width == 16); }

Type scalar_register(const TypeInfo& type, bool in_dwords) {
  if (!in_dwords && type.width == 1) return Type::b1;
  if (!in_dwords && type.width == 16 && type.is_float()) return Type::b16;
  return type.width > 32 && type.width <= 64 ? Type::b64 : Type::b32;
}

}  // namespace

void register_types(const SourceFunction& in, TypeId type, bool in_dwords, std::vector<Type>& to) {
  if (in.types[type].parts > 1U << 16) fail("a value has more scalars than the limit of {}", 1U << 16);
  in.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = in.types[leaf.type];
    to.insert(to.end(), stays_packed(info) ? divide_up(info.bits(), 32) : info.parts, scalar_register(info, in_dwords));
    if (stays_packed(info)) std::fill(to.end() - divide_up(info.bits(), 32), to.end(), Type::b32);
  });
}

void to_registers(Context& cx, TypeId type, Parts value, bool in_dwords, Values& to) {
  cx.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx.types[leaf.type];
    const Parts own = value.subspan(leaf.first_part, info.parts);
    if (stays_packed(info)) {
      BitCursor cursor(own);
      for (unsigned done = 0; done < info.bits(); done += 32) to.push_back(cx.packer.take_dwords(cursor, 1));
      return;
    }
    const Type form = scalar_register(info, in_dwords);
    for (const Part& part : own) {
      to.push_back(form == Type::b1    ? cx.packer.boolean(part)
                   : form == Type::b16 ? cx.packer.real(part)
                                       : cx.packer.bits(part));
    }
  });
}

Parts from_registers(Context& cx, TypeId type, std::span<const Value>& registers) {
  const std::span<Part> result = cx.packer.allocate(cx.types[type].parts);
  cx.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx.types[leaf.type];
    const unsigned shared = stays_packed(info) ? 32 / info.width : 1;
    const unsigned limbs = limb_count(info.width);
    for (unsigned i = 0; i < info.parts; ++i) {
      result[leaf.first_part + i] = {registers[i / shared], static_cast<uint16_t>(i % shared * info.width),
                                     static_cast<uint16_t>(limb_width(info.width, i % limbs))};
    }
    registers = registers.subspan(divide_up(info.parts, shared));
  });
  return result;
}

Value intrinsic_argument(Context& cx, Ref ref) {
  const TypeInfo& type = cx.type_of(ref);
  const Parts value = cx.parts(ref);
  if (type.is_aggregate() || value.size() > 1) return cx.packer.pack(value);
  if (type.width == 1) return cx.packer.boolean(value[0]);
  return type.is_float() ? cx.packer.real(value[0]) : cx.packer.zero_extended(value[0]);
}

Type packed_type(const SourceFunction& in, TypeId type) {
  const TypeInfo& info = in.types[type];
  if (info.parts == 0) return Type::none;
  if (!info.is_aggregate() && info.bits() == 1) return Type::b1;
  if (info.is_float() && info.bits() == 16) return Type::b16;
  uint64_t dwords = 0;
  if (info.parts <= 1024)
    in.types.for_each_leaf({type}, [&](const Member& leaf) { dwords += divide_up(in.types[leaf.type].bits(), 32); });
  if (dwords == 0 || dwords > 64) fail("a result is wider than the limit of 64 dwords");
  return ir::dwords_type(static_cast<unsigned>(dwords));
}

Parts unpack(Context& cx, TypeId type, Value value) {
  const std::span<Part> result = cx.packer.allocate(cx.types[type].parts);
  if (result.empty()) return result;
  unsigned first = 0;
  cx.types.for_each_leaf({type}, [&](const Member& leaf) {
    const TypeInfo& info = cx.types[leaf.type];
    Packer::split(value, first, info.width, info.lanes(), result.subspan(leaf.first_part));
    first += align_up(info.bits(), 32);
  });
  return result;
}

}  // namespace comber::import
