// Modifiers of memory instructions that have a notation of their own: cache policies, swizzles and buffer formats.

#include <algorithm>
#include <bit>
#include <span>

#include "isa/scanner.h"
#include "isa/syntax.h"
#include "support/error.h"

namespace comber::isa {
namespace {

struct CacheBit {
  Name name;
  uint8_t bit;
  bool is_sc;  ///< Spelt so on the chips with `Feature::policy_sc`.
};
constexpr std::array<CacheBit, 7> cache_bits{{{"glc", cache::glc, false},
                                              {"slc", cache::slc, false},
                                              {"dlc", cache::dlc, false},
                                              {"scc", cache::scc, false},
                                              {"sc0", cache::sc0, true},
                                              {"nt", cache::nt, true},
                                              {"sc1", cache::sc1, true}}};

constexpr std::array<Name, 4> scopes{"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"};
constexpr unsigned system_scope = 3, bypass = 3;

/// The names of the eight temporal hints, after a prefix. Hint 3 is BYPASS at system scope.
struct Hints {
  Name prefix;
  std::array<Name, 8> names;
};
constexpr Hints load_hints{"TH_LOAD_", {"RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"}};
constexpr Hints store_hints{"TH_STORE_", {"RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"}};
constexpr Hints atomic_hints{"TH_ATOMIC_", {"RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT"}};

const Hints& hints_for(const Entry& entry) {
  if (entry.row.has(Effect::atomic)) return atomic_hints;
  return entry.row.has(Effect::stores) || name(entry.opcode).starts_with("tensor_s") ? store_hints : load_hints;
}

bool spells_sc(const Entry& entry) { return entry.target.has(Feature::policy_sc) && entry.format != Format::smem; }

std::optional<unsigned> index_in(std::span<const Name> names, std::string_view word) {
  const auto found = std::ranges::find_if(names, [&](const Name& name) { return same_word(name.view(), word); });
  return found == names.end() || word.empty() ? std::nullopt : std::optional<unsigned>(found - names.begin());
}

/// Removes the prefix, if the word has it.
bool take_prefix(std::string_view& word, std::string_view prefix) {
  if (!same_word(word.substr(0, prefix.size()), prefix)) return false;
  word.remove_prefix(prefix.size());
  return true;
}

unsigned parse_hint(const Entry& entry, Scanner& scanner) {
  const size_t start = scanner.position();
  std::string_view word = scanner.word();
  if (word.empty()) return scanner.integer("a temporal hint", 0, cache::hint_mask);
  if (same_word(word, "TH_DEFAULT")) return 0;
  const Hints& hints = hints_for(entry);
  if (take_prefix(word, hints.prefix.view())) {
    if (same_word(word, "RT_RETURN")) return cache::atomic_return;
    if (same_word(word, "BYPASS") || same_word(word, "RT_WB")) return bypass;
    if (const std::optional<unsigned> hint = index_in(hints.names, word)) return *hint;
  }
  scanner.fail_at(start, fmt::format("expected one of the {}* hints", hints.prefix.view()));
}

constexpr unsigned quad_mode = 0x8000, rotate_mode = 0xc000, fft_mode = 0xe000, lane_bits = 31;

constexpr uint16_t bit_pattern(unsigned keep, unsigned set, unsigned flip) { return keep | set << 5 | flip << 10; }

unsigned group_size(Scanner& scanner, unsigned least, unsigned most) {
  scanner.expect(',');
  const size_t start = scanner.position();
  const auto size = static_cast<unsigned>(scanner.integer("a group's size", least, most));
  if (!std::has_single_bit(size)) scanner.fail_at(start, "a group's size must be a power of two");
  return size;
}

unsigned argument(Scanner& scanner, unsigned most) {
  scanner.expect(',');
  return scanner.integer("a swizzle's argument", 0, most);
}

uint16_t parse_bit_mask(Scanner& scanner) {
  scanner.expect(',');
  const size_t start = scanner.position();
  const std::string_view letters = scanner.quoted();
  if (letters.size() != 5 || letters.find_first_not_of("01pi") != std::string_view::npos) {
    scanner.fail_at(start, "expected five of the letters 0, 1, p and i");
  }
  unsigned pattern = 0;
  for (const char letter : letters) {
    pattern = pattern << 1 |
              bit_pattern(letter == 'p' || letter == 'i' ? 1 : 0, letter == '1' ? 1 : 0, letter == 'i' ? 1 : 0);
  }
  return pattern;
}

uint16_t parse_swizzle_mode(Scanner& scanner) {
  const size_t start = scanner.position();
  const std::string_view mode = scanner.word();
  if (same_word(mode, "BITMASK_PERM")) return parse_bit_mask(scanner);
  if (same_word(mode, "SWAP")) return bit_pattern(lane_bits, 0, group_size(scanner, 1, 16));
  if (same_word(mode, "REVERSE")) return bit_pattern(lane_bits, 0, group_size(scanner, 2, 32) - 1);
  if (same_word(mode, "FFT")) return fft_mode | argument(scanner, lane_bits);
  if (same_word(mode, "BROADCAST")) {
    const unsigned size = group_size(scanner, 2, 32);
    return bit_pattern(32 - size, argument(scanner, size - 1), 0);
  }
  if (same_word(mode, "ROTATE")) {
    const unsigned direction = argument(scanner, 1);
    return rotate_mode | direction << 10 | argument(scanner, lane_bits) << 5;
  }
  if (!same_word(mode, "QUAD_PERM")) scanner.fail_at(start, "expected a swizzle mode, such as QUAD_PERM or SWAP");
  unsigned pattern = quad_mode;
  for (unsigned lane = 0; lane < 4; ++lane) pattern |= argument(scanner, 3) << (lane * 2);
  return pattern;
}

constexpr std::array<Name, 16> data_formats{"INVALID",     "8",        "16",          "8_8",        "32",      "16_16",
                                            "10_11_11",    "11_11_10", "10_10_10_2",  "2_10_10_10", "8_8_8_8", "32_32",
                                            "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15"};
constexpr std::array<Name, 8> number_formats{"UNORM", "SNORM", "USCALED",    "SSCALED",
                                             "UINT",  "SINT",  "RESERVED_6", "FLOAT"};
/// From gfx10 on, the pairs that exist are numbered in order. Each data format has one bit per number format.
constexpr std::array<uint8_t, 16> gfx10_pairs{0,    0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf,
                                              0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0};
constexpr std::array<uint8_t, 16> gfx11_pairs{0,    0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80,
                                              0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0};

std::optional<uint8_t> joined_format(const Target& target, unsigned data, unsigned number) {
  const unsigned generation = target.processor->generation;
  if (generation == 9) return data | number << 4;
  if (data == 0) return 0;
  const std::array<uint8_t, 16>& pairs = generation == 10 ? gfx10_pairs : gfx11_pairs;
  if ((pairs[data] >> number & 1) == 0) return std::nullopt;
  unsigned format = 1 + std::popcount(pairs[data] & ((1U << number) - 1));
  for (unsigned earlier = 0; earlier < data; ++earlier) format += std::popcount(pairs[earlier]);
  return format;
}

}  // namespace

void print_cache_policy(const Entry& entry, unsigned bits, std::string& text) {
  if (bits == 0) return;
  if (!entry.target.has(Feature::policy_scopes)) {
    for (const CacheBit& bit : cache_bits) {
      if ((bits & bit.bit) != 0 && bit.is_sc == spells_sc(entry)) text.append(" ").append(bit.name.view());
    }
    return;
  }
  const unsigned hint = bits & cache::hint_mask;
  const unsigned scope = (bits & cache::scope_mask) >> cache::scope_shift;
  const Hints& hints = hints_for(entry);
  const bool bypasses = hint == bypass && scope == system_scope && &hints != &atomic_hints;
  const std::string_view name = bypasses ? "BYPASS" : hints.names[hint].view();
  if (hint != 0) text.append(" th:").append(name.empty() ? "" : hints.prefix.view()).append(name);
  if (name.empty()) append_hexadecimal(hint, text);
  if (scope != 0) text.append(" scope:").append(scopes[scope].view());
}

bool parse_cache_policy(const Entry& entry, std::string_view name, Scanner& scanner, uint8_t& bits) {
  if (!entry.target.has(Feature::policy_scopes)) {
    const bool is_off = take_prefix(name, "no");
    const auto* found = std::ranges::find_if(cache_bits, [&](const CacheBit& bit) {
      return bit.is_sc == spells_sc(entry) && same_word(bit.name.view(), name);
    });
    if (found != cache_bits.end() && !is_off) bits |= found->bit;
    return found != cache_bits.end();
  }
  if (!same_word(name, "th") && !same_word(name, "scope")) return false;
  scanner.expect(':');
  if (same_word(name, "th")) {
    bits |= parse_hint(entry, scanner);
    return true;
  }
  const std::optional<unsigned> scope = index_in(scopes, scanner.peek_word());
  if (scope) scanner.word();
  bits |= (scope ? *scope : scanner.integer("a scope", 0, system_scope)) << cache::scope_shift;
  return true;
}

void print_swizzle(uint16_t pattern, std::string& text) {
  const unsigned keep = pattern & lane_bits;
  const unsigned set = pattern >> 5 & lane_bits;
  const unsigned flip = pattern >> 10;
  if (pattern >> 8 == quad_mode >> 8) {
    text += fmt::format("swizzle(QUAD_PERM,{},{},{},{})", pattern & 3, pattern >> 2 & 3, pattern >> 4 & 3,
                        pattern >> 6 & 3);
  } else if (keep == lane_bits && set == 0 && flip <= lane_bits && std::has_single_bit(flip)) {
    text += fmt::format("swizzle(SWAP,{})", flip);
  } else if (keep == lane_bits && set == 0 && flip <= lane_bits && flip != 0 && std::has_single_bit(flip + 1)) {
    text += fmt::format("swizzle(REVERSE,{})", flip + 1);
  } else if (flip == 0 && keep != lane_bits && std::has_single_bit(32 - keep) && set < 32 - keep) {
    text += fmt::format("swizzle(BROADCAST,{},{})", 32 - keep, set);
  } else {
    append_decimal(pattern, text);
  }
}

uint16_t parse_swizzle(Scanner& scanner) {
  const uint16_t pattern = parse_swizzle_mode(scanner);
  scanner.expect(')');
  return pattern;
}

uint8_t parse_buffer_format(const Target& target, Scanner& scanner) {
  const size_t start = scanner.position();
  if (!scanner.take('[')) return scanner.integer("a format", 0, 127);
  std::optional<unsigned> data = 1;
  std::optional<unsigned> number = 0;
  do {
    std::string_view word = scanner.word();
    if (take_prefix(word, "BUF_DATA_FORMAT_")) {
      data = index_in(data_formats, word);
    } else if (take_prefix(word, "BUF_NUM_FORMAT_")) {
      number = index_in(number_formats, word);
    } else {
      const size_t split = take_prefix(word, "BUF_FMT_") ? word.rfind('_') : 0;
      data = index_in(data_formats, word.substr(0, split));
      if (split != std::string_view::npos && data) number = index_in(number_formats, word.substr(split + 1));
    }
  } while (data && number && scanner.take(','));
  const std::optional<uint8_t> format = data && number ? joined_format(target, *data, *number) : std::nullopt;
  if (!format) scanner.fail_at(start, "this chip has no such buffer format");
  scanner.expect(']');
  return *format;
}

}  // namespace comber::isa
