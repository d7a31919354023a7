#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.h"

// The text form of the mid-level IR; docs/internals/ir.md describes it.
namespace comber::ir {

struct PrintOptions {
  /// Put `DIVERGENT:` before each divergent value and branch, in place of the `divergent` flag.
  bool mark_divergent = false;
  bool locations = false;
  /// By function and Value; a value with no name gets a number.
  std::span<const std::vector<std::string>> names;
};

std::string name(Type type);

/// Values are numbered in order of appearance, so equal functions print equally.
std::string print(const Function& function, const Program& program, const PrintOptions& options = {});
/// Variables, then functions.
std::string print(const Module& module, const PrintOptions& options = {});

/// Reads what `print` writes, with any names for values and blocks, and `;` comments. Nothing is folded.
/// Throws Error with the line and column.
Module parse(std::string_view text);

}  // namespace comber::ir
