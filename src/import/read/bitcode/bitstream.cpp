#include "import/read/bitcode/bitstream.h"

#include <bit>

namespace comber::import::bitcode {

using source::expect;

namespace {
enum StandardId : uint8_t { end_block, enter_block, define_abbreviation_id, unabbreviated, first_abbreviation };
constexpr unsigned block_info_block = 0;
}  // namespace

uint64_t Bitstream::peek_near_end() const {
  expect(position_ / 8 < bytes_.size(), "the bitcode is cut short");
  uint64_t word = 0;
  std::memcpy(&word, bytes_.data() + position_ / 8, bytes_.size() - position_ / 8);
  return word >> position_ % 8;
}

uint64_t Bitstream::long_variable(unsigned width, uint64_t word) {
  const uint64_t more = uint64_t{1} << (width - 1);
  uint64_t value = 0;
  unsigned used = 0;
  for (unsigned shift = 0; shift < 64; shift += width - 1, word >>= width) {
    if (used + width > 56) {
      position_ += std::exchange(used, 0);
      word = peek();
    }
    value |= (word & (more - 1)) << shift;
    used += width;
    if ((word & more) == 0) {
      position_ += used;
      return value;
    }
  }
  source::give_up("a number is too long");
}

[[gnu::always_inline]] inline uint64_t Bitstream::scalar(const Field& field) {
  if (field.encoding == Encoding::variable) return variable(static_cast<unsigned>(field.value));
  if (field.encoding == Encoding::fixed) return fixed(static_cast<unsigned>(field.value));
  if (field.encoding == Encoding::literal) return field.value;
  return "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[fixed(6)];
}

inline uint64_t* Bitstream::extend(uint64_t count) {
  expect(count <= 8 * bytes_.size(), "a record is longer than the input");
  field_count_ += count;
  if (field_count_ > fields_.size()) fields_.resize(field_count_ + 64);
  return fields_.data() + (field_count_ - count);
}

void Bitstream::define_abbreviation() {
  const uint64_t count = variable(5);
  active_.push_back({static_cast<uint32_t>(layouts_.size()), static_cast<uint32_t>(count)});
  expect(count != 0 && count < 256, "an unusual abbreviation");
  for (uint64_t i = 0; i < count; ++i) {
    Field field{fixed(1) != 0 ? Encoding::literal : static_cast<Encoding>(fixed(3)), 0};
    if (field.encoding <= Encoding::variable) field.value = variable(field.encoding == Encoding::literal ? 8 : 5);
    const bool has_width = field.encoding == Encoding::fixed || field.encoding == Encoding::variable;
    const bool is_list = field.encoding == Encoding::array || field.encoding == Encoding::blob;
    const bool is_element = i != 0 && layouts_.back().encoding == Encoding::array;
    expect(field.encoding <= Encoding::blob && (!has_width || field.value <= 32) &&
               (field.encoding != Encoding::variable || field.value != 1) &&
               (!is_list || (i != 0 && !is_element && i + (field.encoding == Encoding::array ? 2 : 1) == count)),
           "an unusual abbreviation");
    if (has_width && field.value == 0) field.encoding = Encoding::literal;
    layouts_.push_back(field);
  }
}

inline void Bitstream::read_abbreviated(Abbreviation abbreviation) {
  const Field* field = &layouts_[abbreviation.first];
  const Field* const end = field + abbreviation.count;
  code_ = static_cast<unsigned>(scalar(*field++));
  uint64_t* out = extend(abbreviation.count);
  for (; field != end && field->encoding != Encoding::array && field->encoding != Encoding::blob; ++field)
    *out++ = scalar(*field);
  field_count_ = out - fields_.data();
  if (field == end) return;
  const uint64_t count = variable(6);
  if (field->encoding == Encoding::array) {
    const Field element = field[1];
    for (uint64_t& value : std::span(extend(count), count)) value = scalar(element);
    return;
  }
  const uint64_t start = align_up(position_, 32) / 8;
  expect(start <= bytes_.size() && count <= bytes_.size() - start, "the bitcode is cut short");
  blob_ = bytes_.substr(start, count);
  position_ = align_up(8 * (start + count), 32);
}

/// The fields of a record without an abbreviation are in 6-bit chunks. Up to eight are joined without a branch.
inline void Bitstream::read_plain_fields(std::span<uint64_t> values) {
  constexpr uint64_t continuation_bits = 0x820'820'820'820;
  // Copies, since for all that the compiler knows a store of a value could change the members.
  const std::string_view bytes = bytes_;
  uint64_t position = position_;
  for (uint64_t& value : values) {
    uint64_t word = ~uint64_t{0};
    if (position / 8 + sizeof word <= bytes.size()) std::memcpy(&word, bytes.data() + position / 8, sizeof word);
    word >>= position % 8;
    const uint64_t last_chunks = ~word & continuation_bits;
    if (last_chunks == 0) {
      position_ = position;
      value = variable(6);
      position = position_;
      continue;
    }
    position += std::countr_zero(last_chunks) + 1;
    word &= last_chunks ^ (last_chunks - 1);
    word = (word & 0x01f'01f'01f'01f) | (word & 0x7c0'7c0'7c0'7c0) >> 1;
    word = (word & 0x0003ff'0003ff) | (word & 0x3ff000'3ff000) >> 2;
    value = (word & 0xfffff) | word >> 24 << 20;
  }
  position_ = position;
}

Bitstream::Entry Bitstream::next() {
  for (;;) {
    const Scope& scope = scopes_.back();
    if (scopes_.size() == 1 && position_ / 8 + 8 >= bytes_.size()) return Entry::end;
    const uint64_t id = fixed(scope.id_width);
    field_count_ = 0;
    if (id >= first_abbreviation) {
      const uint64_t index = scope.first_abbreviation + id - first_abbreviation;
      expect(index < active_.size(), "an abbreviation is not defined");
      read_abbreviated(active_[index]);
      return Entry::record;
    }
    if (id == unabbreviated) {
      code_ = static_cast<unsigned>(variable(6));
      const uint64_t count = variable(6);
      read_plain_fields({extend(count), count});
      return Entry::record;
    }
    if (id == end_block) {
      expect(scopes_.size() > 1, "a block ends that never began");
      active_.resize(scope.first_abbreviation);
      scopes_.pop_back();
      position_ = align_up(position_, 32);
      return Entry::end;
    }
    if (id == define_abbreviation_id) {
      define_abbreviation();
      if (scope.block == block_info_block) standard_.emplace_back(code_, active_.back());
      continue;
    }
    code_ = static_cast<unsigned>(variable(8));
    new_id_width_ = static_cast<unsigned>(variable(4));
    position_ = align_up(position_, 32);
    block_bytes_ = 4 * fixed(32);
    expect(position_ / 8 + block_bytes_ <= bytes_.size(), "the bitcode is cut short");
    if (code_ != block_info_block) return Entry::block;
    read_block_info();
  }
}

/// Each record names the kind of block that the abbreviations after it are for.
void Bitstream::read_block_info() {
  expect(scopes_.back().block != block_info_block, "an unusual block");
  enter();
  for (Entry entry = next(); entry != Entry::end; entry = next()) {
    expect(entry == Entry::record && code_ == 1 && field_count_ == 1, "an unusual record");
    code_ = static_cast<unsigned>(fields_[0]);
  }
}

void Bitstream::enter() {
  expect(new_id_width_ >= 2 && new_id_width_ <= 32, "an unusual block");
  scopes_.push_back({code_, new_id_width_, active_.size()});
  for (const auto& [block, abbreviation] : standard_) {
    if (block == code_) active_.push_back(abbreviation);
  }
}

void Bitstream::skip() { position_ += 8 * block_bytes_; }

}  // namespace comber::import::bitcode
