#include "import/lower/parts.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace comber::import {

using ir::Op;
using ir::Type;
using ir::Value;

unsigned total_width(Parts parts) {
  unsigned width = 0;
  for (const Part& part : parts) width += part.width;
  return width;
}

Part BitCursor::next(unsigned width) {
  if (index_ == parts_.size()) return low_bits(ir::no_value, width);
  const Part& part = parts_[index_];
  const Part piece{part.value, static_cast<uint16_t>(part.offset + used_),
                   static_cast<uint16_t>(std::min(width, part.width - used_))};
  used_ += piece.width;
  if (used_ == part.width) {
    ++index_;
    used_ = 0;
  }
  return piece;
}

void Packer::grow(size_t count) {
  constexpr size_t limit = 1 << 16;
  if (count > limit) fail("a value has more scalars than the limit of {}", limit);
  free_ = chunks_.emplace_back(std::max(count, size_t{256} << std::min<size_t>(chunks_.size(), 4)));
}

std::span<Part> Packer::copy(Parts parts) {
  const std::span<Part> result = allocate(parts.size());
  std::copy(parts.begin(), parts.end(), result.begin());
  return result;
}

std::optional<uint64_t> Packer::constant_bits(Part part) const {
  if (part.is_undefined()) return std::nullopt;
  const std::optional<uint64_t> whole = b_.constant_bits(part.value);
  return whole ? std::optional(*whole >> part.offset & low_mask(part.width)) : std::nullopt;
}

Value Packer::dword(Value value, unsigned index) {
  const Type type = b_.type(value);
  if (type == Type::b32) return value;
  return type < Type::b32 ? b_.zext(Type::b32, value) : b_.extract(Type::b32, value, index);
}

Value Packer::pick_bits(Part part) {
  const Type type = part.width <= 32 ? Type::b32 : Type::b64;
  if (part.is_undefined()) return b_.undef(type);
  if (const auto bits = constant_bits(part)) return b_.constant(type, *bits);
  const unsigned first = part.offset / 32;
  const unsigned shift = part.offset % 32;
  if (type == Type::b64) {
    if (shift == 0) return b_.extract(type, part.value, first);
    const Value low = pick_bits({part.value, part.offset, 32});
    const Part upper{part.value, static_cast<uint16_t>(part.offset + 32), static_cast<uint16_t>(part.width - 32)};
    return b_.concat(low, pick_bits(upper));
  }
  const Value low = dword(part.value, first);
  if (shift == 0) return low;
  if (shift + part.width <= 32) return b_.lshr_imm(low, shift);
  return b_.ternary(Op::fshr, dword(part.value, first + 1), low, b_.b32(shift));
}

Value Packer::zero_extended(Part part) {
  if (part.width % 32 == 0) return bits(part);
  if (part.is_undefined()) return b_.constant(part.width < 32 ? Type::b32 : Type::b64, 0);
  return b_.and_imm(bits(part), low_mask(part.width));
}

Value Packer::sign_extended(Part part) {
  if (part.width % 32 == 0) return bits(part);
  if (part.is_undefined()) return zero_extended(part);
  if (part.width > 32) return b_.ashr_imm(b_.shl_imm(bits(part), 64 - part.width), 64 - part.width);
  if (part.width == ir::bit_width(b_.type(part.value))) return b_.sext(Type::b32, part.value);
  const unsigned shift = part.offset % 32;
  if (shift + part.width > 32) return b_.ternary(Op::sbfe, bits(part), b_.b32(0), b_.b32(part.width));
  const Value whole = dword(part.value, part.offset / 32);
  if (shift + part.width == 32) return b_.ashr_imm(whole, shift);
  return b_.ternary(Op::sbfe, whole, b_.b32(shift), b_.b32(part.width));
}

Value Packer::boolean(Part part) {
  if (part.is_undefined()) return b_.b1(false);
  if (b_.type(part.value) == Type::b1) return part.value;
  const Value bit = b_.and_imm(dword(part.value, part.offset / 32), uint64_t{1} << part.offset % 32);
  return b_.icmp_imm(ir::IntPredicate::ne, bit, 0);
}

Value Packer::real(Part part) {
  if (part.width != 16) return bits(part);
  if (part.is_undefined()) return b_.undef(Type::b16);
  return b_.type(part.value) == Type::b16 ? part.value : b_.trunc16(bits(part));
}

Part Packer::without_poison(Part part) {
  if (part.is_undefined() || b_.known(part.value).defined) return part;
  if (ir::dwords(b_.type(part.value)) == 1) return {b_.freeze(part.value), part.offset, part.width};
  const auto shift = static_cast<uint16_t>(part.offset % 32);
  const Type type = ir::dwords_type(divide_up<unsigned>(shift + part.width, 32));
  return {b_.freeze(b_.extract(type, part.value, part.offset / 32)), shift, part.width};
}

Parts Packer::join(Parts first, Parts second) {
  const std::span<Part> result = allocate(first.size() + second.size());
  std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), result.begin()));
  return result;
}

Parts Packer::frozen(Parts parts) {
  const std::span<Part> result = copy(parts);
  for (Part& part : result) part = part.is_undefined() ? constant(part.width, 0) : without_poison(part);
  return result;
}

/// Advances the cursor only if the bits are one run of one value, where undefined ones match anything.
std::optional<Part> Packer::as_run(BitCursor& cursor, unsigned width) const {
  BitCursor ahead = cursor;
  Part run = low_bits(ir::no_value, width);
  bool has_gap = false;
  for (unsigned position = 0; position < width;) {
    const Part piece = ahead.next(width - position);
    if (!piece.is_undefined()) {
      if (run.is_undefined()) {
        if (piece.offset < position) return std::nullopt;
        run.value = piece.value;
        run.offset = static_cast<uint16_t>(piece.offset - position);
        if (run.offset + width > ir::bit_width(b_.type(run.value))) return std::nullopt;
      } else if (piece.value != run.value || piece.offset != run.offset + position) {
        return std::nullopt;
      }
    }
    has_gap = has_gap || piece.is_undefined();
    position += piece.width;
  }
  // What is `undef` must not become another dword's poison.
  if (has_gap && !run.is_undefined() && run.offset % 32 + width > 32 && !b_.known(run.value).defined)
    return std::nullopt;
  cursor = ahead;
  return run;
}

Part Packer::take(BitCursor& cursor, unsigned width) {
  if (cursor.width_of_next() >= width) return cursor.next(width);
  if (const std::optional<Part> run = as_run(cursor, width)) return *run;
  if (width <= 32) return low_bits(combine(cursor, width), width);
  const Value low = bits(take(cursor, 32));
  return low_bits(b_.concat(low, bits(take(cursor, width - 32))), width);
}

Part Packer::take_scalars(BitCursor& cursor, unsigned width) {
  if (cursor.width_of_next() >= width) return cursor.next(width);
  std::array<Part, 32> pieces;
  unsigned count = 0;
  for (unsigned position = 0; position < width && cursor.width_of_next() != 0; position += pieces[count++].width)
    pieces[count] = cursor.next(width - position);
  const std::span<Part> taken(pieces.data(), count);
  // Scalars that share a dword already are poison together, if at all.
  const auto is_with_first = [&](const Part& piece) {
    const int dword = pieces[0].offset / 32;
    return piece.value == pieces[0].value && piece.offset / 32 == dword &&
           (piece.offset + piece.width - 1) / 32 == dword;
  };
  if (count > 1 && !std::ranges::all_of(taken, is_with_first)) {
    for (Part& piece : taken) piece = without_poison(piece);
  }
  BitCursor safe(taken);
  return take(safe, width);
}

/// Gathers whole bytes with `perm`; constant and undefined pieces come out as zero.
Value Packer::permute_bytes(Parts pieces) {
  constexpr uint32_t zero_byte = 0x0c;
  std::array<Value, 4> sources{ir::no_value, ir::no_value, ir::no_value, ir::no_value};
  std::array<uint32_t, 4> bytes{};
  unsigned position = 0;
  for (const Part& piece : pieces) {
    const bool is_variable = !piece.is_undefined() && !constant_bits(piece);
    for (unsigned bit = piece.offset; bit < unsigned{piece.offset} + piece.width; bit += 8, ++position) {
      if (is_variable) sources[position] = dword(piece.value, bit / 32);
      bytes[position] = bit % 32 / 8;
    }
  }
  Value result = ir::no_value;
  std::array<uint32_t, 4> selector{zero_byte, zero_byte, zero_byte, zero_byte};
  const auto permute = [&](Value high) {
    const uint32_t packed = selector[0] | selector[1] << 8 | selector[2] << 16 | selector[3] << 24;
    result = b_.ternary(Op::perm, high, result, b_.b32(packed));
    for (uint32_t i = 0; i < 4; ++i) selector[i] = selector[i] == zero_byte ? zero_byte : i;
  };
  unsigned source_count = 0;
  for (unsigned first = 0; first < 4; ++first) {
    const Value source = sources[first];
    if (source == ir::no_value) continue;
    for (unsigned i = first; i < 4; ++i) {
      if (sources[i] != source) continue;
      selector[i] = bytes[i] + (source_count == 0 ? 0 : 4);
      sources[i] = ir::no_value;
    }
    if (source_count++ == 0) {
      result = source;
    } else {
      permute(source);
    }
  }
  if (source_count == 1) permute(result);
  return result;
}

Value Packer::combine(BitCursor& cursor, unsigned width) {
  std::array<Part, 32> pieces;
  unsigned count = 0;
  unsigned variable_count = 0;
  uint32_t fixed = 0;
  bool whole_bytes = true;
  bool defined_after_first = false;
  for (unsigned position = 0; position < width;) {
    const Part piece = cursor.next(width - position);
    const std::optional<uint64_t> known = constant_bits(piece);
    const bool is_variable = !known && !piece.is_undefined();
    fixed |= static_cast<uint32_t>(known.value_or(0) << position);
    position += piece.width;
    whole_bytes = whole_bytes && (piece.offset | piece.width) % 8 == 0;
    Part* last = count != 0 ? &pieces[count - 1] : nullptr;
    if (last != nullptr && last->value == piece.value &&
        (piece.is_undefined() || last->offset + last->width == piece.offset)) {
      last->width += piece.width;
      continue;
    }
    defined_after_first = defined_after_first || (count != 0 && !piece.is_undefined());
    variable_count += is_variable ? 1 : 0;
    pieces[count++] = piece;
  }
  if (variable_count == 0) return b_.b32(fixed);
  if (!defined_after_first) return bits(pieces[0]);
  if (count == 2 && pieces[0].width == 16 && pieces[1].width == 16) {
    const Value low = real(pieces[0]);
    return b_.pack16(low, real(pieces[1]));
  }
  if (whole_bytes && variable_count > 1) return b_.bit_or(permute_bytes({pieces.data(), count}), b_.b32(fixed));
  Value result = b_.b32(fixed);
  for (unsigned i = 0, position = 0; i < count; position += pieces[i++].width) {
    if (pieces[i].is_undefined() || constant_bits(pieces[i])) continue;
    result = b_.bit_or(b_.shl_imm(i + 1 == count ? bits(pieces[i]) : zero_extended(pieces[i]), position), result);
  }
  return result;
}

Value Packer::take_dwords(BitCursor& cursor, unsigned count) {
  if (count == 1) return bits(take_scalars(cursor, 32));
  if (count > 32) fail("an operand of {} dwords is wider than the limit of 32", count);
  const Type type = ir::dwords_type(count);
  BitCursor ahead = cursor;
  if (const std::optional<Part> run = as_run(ahead, 32 * count);
      run && (run->is_undefined() || run->offset % 32 == 0)) {
    cursor = ahead;
    if (run->is_undefined()) return b_.undef(type);
    return b_.type(run->value) == type ? run->value : b_.extract(type, run->value, run->offset / 32);
  }
  std::array<Value, 32> values{};
  unsigned used = 0;
  for (unsigned done = 0; done < count;) {
    const unsigned step = cursor.width_of_next() == 64 && done + 2 <= count ? 2 : 1;
    values[used++] = bits(step == 2 ? take(cursor, 64) : take_scalars(cursor, 32));
    done += step;
  }
  return used == 1 ? values[0] : b_.concat(std::span(values.data(), used));
}

Value Packer::pack(Parts parts) {
  if (parts.size() == 1) return bits(parts[0]);
  BitCursor cursor(parts);
  return take_dwords(cursor, divide_up(total_width(parts), 32));
}

void Packer::regroup(Parts from, unsigned width, unsigned count, std::span<Part> to) {
  BitCursor cursor(from);
  const unsigned limbs = limb_count(width);
  for (unsigned i = 0; i < count; ++i) {
    for (unsigned limb = 0; limb < limbs; ++limb) to[i * limbs + limb] = take(cursor, limb_width(width, limb));
  }
}

Parts Packer::regroup(Parts from, unsigned width, unsigned count) {
  const std::span<Part> result = allocate(size_t{count} * limb_count(width));
  regroup(from, width, count, result);
  return result;
}

void Packer::split(Value value, unsigned first, unsigned width, unsigned count, std::span<Part> to) {
  const unsigned limbs = limb_count(width);
  for (unsigned i = 0; i < count; ++i) {
    for (unsigned limb = 0; limb < limbs; ++limb) {
      to[i * limbs + limb] = {value, static_cast<uint16_t>(first), static_cast<uint16_t>(limb_width(width, limb))};
      first += limb_width(width, limb);
    }
  }
}

}  // namespace comber::import
