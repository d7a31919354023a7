#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "import/read/check.h"
#include "support/bits.h"

namespace comber::import::bitcode {

/// Decodes LLVM's bitstream container into blocks and records. It deals with abbreviations itself.
class Bitstream {
 public:
  enum class Entry : uint8_t { end, block, record };

  /// Starts after the four magic bytes.
  explicit Bitstream(std::string_view bytes) : bytes_(bytes), scopes_(1) {}

  /// Reads the next entry of the current block. After a `block`, call `enter` or `skip`.
  Entry next();
  void enter();
  void skip();

  /// A block that has just been found, to be entered later.
  struct Bookmark {
    uint64_t position = 0;
    unsigned code = 0;
    unsigned id_width = 0;
    size_t bytes = 0;
  };
  [[nodiscard]] Bookmark bookmark() const { return {position_, code_, new_id_width_, block_bytes_}; }
  void go_to(const Bookmark& block) {
    position_ = block.position;
    code_ = block.code;
    new_id_width_ = block.id_width;
    block_bytes_ = block.bytes;
  }

  /// Of the block or the record last read.
  [[nodiscard]] unsigned code() const { return code_; }
  [[nodiscard]] size_t block_bytes() const { return block_bytes_; }
  [[nodiscard]] std::span<const uint64_t> fields() const { return {fields_.data(), field_count_}; }
  [[nodiscard]] std::string_view blob() const { return blob_; }

 private:
  enum class Encoding : uint8_t { literal, fixed, variable, array, six_bit_character, blob };
  struct Field {
    Encoding encoding;
    uint64_t value;  ///< The literal, or the width.
  };
  struct Abbreviation {
    uint32_t first;  ///< Into `layouts_`.
    uint32_t count;
  };
  struct Scope {
    unsigned block = ~0U;
    unsigned id_width = 2;
    size_t first_abbreviation = 0;  ///< Into `active_`.
  };

  /// At least the next 56 bits.
  [[nodiscard]] uint64_t peek() const {
    uint64_t word = 0;
    if (position_ / 8 + sizeof word > bytes_.size()) [[unlikely]]
      return peek_near_end();
    std::memcpy(&word, bytes_.data() + position_ / 8, sizeof word);
    return word >> position_ % 8;
  }
  [[nodiscard]] uint64_t peek_near_end() const;
  uint64_t fixed(unsigned width) {
    const uint64_t value = peek() & ((uint64_t{1} << width) - 1);
    position_ += width;
    return value;
  }
  [[gnu::always_inline]] uint64_t variable(unsigned width) {
    const uint64_t more = uint64_t{1} << (width - 1);
    const uint64_t word = peek();
    if ((word & more) != 0) return long_variable(width, word);
    position_ += width;
    return word & (more - 1);
  }
  /// `word` is what `peek` gives.
  uint64_t long_variable(unsigned width, uint64_t word);
  uint64_t scalar(const Field& field);
  /// Makes room for `count` more fields, each of which takes at least one bit of the input.
  uint64_t* extend(uint64_t count);
  void define_abbreviation();
  void read_abbreviated(Abbreviation abbreviation);
  void read_plain_fields(std::span<uint64_t> values);
  void read_block_info();

  std::string_view bytes_;
  uint64_t position_ = 32;  ///< In bits.
  std::vector<Scope> scopes_;
  std::vector<Field> layouts_;
  std::vector<Abbreviation> active_;
  std::vector<std::pair<unsigned, Abbreviation>> standard_;  ///< What blocks of each kind start with.
  unsigned code_ = 0;
  unsigned new_id_width_ = 0;
  size_t block_bytes_ = 0;
  std::vector<uint64_t> fields_;
  size_t field_count_ = 0;
  std::string_view blob_;
};

}  // namespace comber::import::bitcode
