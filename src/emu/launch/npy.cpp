#include "emu/launch/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "support/error.h"

namespace comber::emu {
namespace {

/// The header's text after `'key':`.
std::string_view value_of(std::string_view header, std::string_view key) {
  size_t at = header.find(key);
  if (at != std::string_view::npos) at = header.find_first_not_of("'\": ", at + key.size());
  if (at == std::string_view::npos) fail("the array's header has no '{}'", key);
  return header.substr(at);
}

std::vector<size_t> parse_shape(std::string_view text) {
  const size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) fail("the array's shape is not a tuple");
  std::vector<size_t> shape;
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < close;) {
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + close, shape.emplace_back());
    if (error != std::errc{}) fail("the array's shape is not a tuple of sizes");
    at = end - text.data();
  }
  return shape;
}

struct Description {
  ElementType type;
  size_t item_bytes = 0;
  bool big_endian = false;
};

Description parse_description(std::string_view text) {
  if (text.starts_with('[')) fail("arrays with named fields are not supported; save a view as uint8");
  text = text.substr(0, text.find_first_of("'\""));
  Description result;
  if (text.size() > 2) std::from_chars(text.data() + 2, text.data() + text.size(), result.item_bytes);
  const char letter = result.item_bytes == 0 ? '?' : text[1];
  const size_t bytes = letter == 'c' ? result.item_bytes / 2 : letter == 'V' || letter == 'S' ? 1 : result.item_bytes;
  const bool is_float = letter == 'f' || letter == 'c';
  const bool known = std::string_view("biufcVS").find(letter) != std::string_view::npos;
  if (!known || !(bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && !is_float))) {
    fail("arrays of type '{}' are not supported", text);
  }
  result.big_endian = text[0] == '>';
  result.type.bytes = bytes;
  if (is_float) result.type.kind = ElementType::Kind::ieee_float;
  if (letter == 'i') result.type.kind = ElementType::Kind::signed_integer;
  return result;
}

std::vector<uint8_t> to_c_order(const std::vector<uint8_t>& bytes, const std::vector<size_t>& shape, size_t item) {
  std::vector<uint8_t> result(bytes.size());
  for (size_t from = 0; from < bytes.size() / item; ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const size_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&result[to * item], &bytes[from * item], item);
  }
  return result;
}

}  // namespace

Array parse_npy(std::string_view file) {
  if (!file.starts_with("\x93NUMPY") || file.size() < 12) fail("not a NumPy .npy file");
  const size_t length_bytes = file[6] == 1 ? 2 : 4;
  uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, file.data() + 8, length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (header_bytes > file.size()) fail("the file ends inside the array's header");
  const std::string_view header = file.substr(0, header_bytes);
  file.remove_prefix(header_bytes);

  const Description description = parse_description(value_of(header, "descr"));
  const std::vector<size_t> shape = parse_shape(value_of(header, "shape"));
  size_t size = description.item_bytes;
  for (const size_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size)) fail("the array's shape is too large");
  }
  if (size > file.size()) fail("the array needs {} bytes of data, but the file holds {}", size, file.size());

  Array array{.type = description.type, .bytes = {file.begin(), file.begin() + size}};
  if (description.big_endian) {
    for (auto at = array.bytes.begin(); at != array.bytes.end(); at += array.type.bytes) {
      std::reverse(at, at + array.type.bytes);
    }
  }
  if (value_of(header, "fortran_order").starts_with("True")) {
    array.bytes = to_c_order(array.bytes, shape, description.item_bytes);
  }
  return array;
}

std::string to_npy(ElementType type, std::span<const uint8_t> bytes) {
  constexpr size_t header_bytes = 118;  // With the ten before it, a multiple of 64.
  const char letter = type.kind == ElementType::Kind::ieee_float       ? 'f'
                      : type.kind == ElementType::Kind::signed_integer ? 'i'
                                                                       : 'u';
  const std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({},)}}", letter,
                                         type.bytes, bytes.size() / type.bytes);
  std::string file = "\x93NUMPY";
  file += {1, 0, header_bytes, 0};
  file += fmt::format("{:{}}\n", header, header_bytes - 1);
  return file.append(bytes.begin(), bytes.end());
}

}  // namespace comber::emu
