#pragma once

#include <optional>
#include <string_view>

#include "emu/machine/step.h"

// Instructions are bound by their chip-independent names, so that one entry serves a whole family: "add" among the
// float operations stands for v_add_f16 to v_add_f64, their packed forms and s_add_f32.
namespace comber::emu {

/// Chooses the handler of a step whose instruction, row and name are set. False if there is none.
bool bind(const isa::Target& target, Step& step);

// One for each family; each answers false for an instruction that is not its own.
bool bind_control(Step& step);
bool bind_barrier(Step& step);
bool bind_tensor(Step& step);
bool bind_scalar(Step& step);
bool bind_lane_op(const isa::Target& target, Step& step);
bool bind_cross_lane(Step& step);
bool bind_small_floats(const isa::Target& target, Step& step);
bool bind_matrix(const isa::Target& target, Step& step);
bool bind_scalar_memory(Step& step);
bool bind_vector_memory(Step& step);
bool bind_image(const isa::Target& target, Step& step);
bool bind_data_share(Step& step);
bool bind_graphics(Step& step);

/// Runs both halves of a dual-issue pair; each reads its sources before the other writes.
void run_dual(Wave& wave, const Step& step);

template <typename T>
struct Named {
  std::string_view name;
  T value;
};

template <typename Table>
constexpr auto find_named(const Table& table, std::string_view name) {
  std::optional<decltype(std::begin(table)->value)> found;
  for (const auto& entry : table) {
    if (entry.name == name) return found = entry.value;
  }
  return found;
}

inline bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Removes and returns the text before the first underscore.
inline std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find('_'));
  text.remove_prefix(word.size());
  remove_prefix(text, "_");
  return word;
}

/// Removes and returns the digits at the start; zero if there are none.
inline unsigned take_number(std::string_view& text) {
  unsigned number = 0;
  for (; !text.empty() && text[0] >= '0' && text[0] <= '9'; text.remove_prefix(1)) number = number * 10 + text[0] - '0';
  return number;
}

/// A comparison is the set of the relations for which it holds.
namespace relation {
inline constexpr uint32_t less = 1, equal = 2, greater = 4, unordered = 8;

template <typename T>
uint32_t between(T a, T b) {
  return a < b ? less : a == b ? equal : a > b ? greater : unordered;
}
/// Reads `lt`, `nge` and so on.
std::optional<uint32_t> parse(std::string_view predicate);
}  // namespace relation

}  // namespace comber::emu
