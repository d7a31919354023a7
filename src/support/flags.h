#pragma once

#include <type_traits>

/// Gives a scoped enum of single bits the operators of a set: `|`, `&`, `~`, `has_any` and `has_all`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define COMBER_FLAGS(Enum)                                                                                        \
  constexpr std::underlying_type_t<Enum> to_bits(Enum a) { return static_cast<std::underlying_type_t<Enum>>(a); } \
  constexpr Enum operator|(Enum a, Enum b) { return static_cast<Enum>(to_bits(a) | to_bits(b)); }                 \
  constexpr Enum operator&(Enum a, Enum b) { return static_cast<Enum>(to_bits(a) & to_bits(b)); }                 \
  constexpr Enum operator^(Enum a, Enum b) { return static_cast<Enum>(to_bits(a) ^ to_bits(b)); }                 \
  constexpr Enum operator~(Enum a) { return static_cast<Enum>(~to_bits(a)); }                                     \
  constexpr Enum& operator|=(Enum& a, Enum b) { return a = a | b; }                                               \
  constexpr Enum& operator&=(Enum& a, Enum b) { return a = a & b; }                                               \
  constexpr Enum& operator^=(Enum& a, Enum b) { return a = a ^ b; }                                               \
  constexpr bool has_any(Enum set, Enum wanted) { return to_bits(set & wanted) != 0; }                            \
  constexpr bool has_all(Enum set, Enum wanted) { return (set & wanted) == wanted; }
// NOLINTEND(bugprone-macro-parentheses)
