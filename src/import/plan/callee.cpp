#include "import/plan/callee.h"

#include <algorithm>
#include <array>
#include <string>

#include "import/source.h"

namespace comber::import {
namespace {

using ir::AtomicOp;
using ir::Intrinsic;
using ir::Op;
using source::Opcode;

struct Row {
  constexpr Row(std::string_view text, Callee lowering) : size(static_cast<uint8_t>(text.size())), callee(lowering) {
    std::copy(text.begin(), text.end(), letters.begin());
  }
  [[nodiscard]] constexpr std::string_view name() const { return {letters.data(), size}; }

  std::array<char, 49> letters{};  // Held in place, so that the table needs no relocation at start-up.
  uint8_t size;
  Callee callee;
};

constexpr uint16_t detail(auto value) { return static_cast<uint16_t>(value); }

/// Sorted by name.
constexpr Row rows[] = {
#include "import/callees.inc"
};

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

const Row* find_row(std::string_view name) {
  const Row* row = std::ranges::lower_bound(rows, name, {}, &Row::name);
  return row != std::end(rows) && row->name() == name ? row : nullptr;
}

/// Whether a component of a name is a mangled type, such as `i32`, `v4bf16` or `p1`.
bool is_type_suffix(std::string_view text) {
  if (text.starts_with("sl_") || text.starts_with("s_")) return true;
  consume(text, "b");
  return text.size() >= 2 && std::string_view("ifvpa").find(text[0]) != std::string_view::npos && text[1] >= '0' &&
         text[1] <= '9';
}

/// Empty if the name does not end with a type.
std::string_view without_type_suffix(std::string_view name) {
  const size_t dot = name.rfind('.');
  return dot != std::string_view::npos && is_type_suffix(name.substr(dot + 1)) ? name.substr(0, dot)
                                                                               : std::string_view();
}

/// An image intrinsic's name is put together from its operation and its dimension.
Callee classify_image(std::string_view name) {
  consume(name, "amdgcn.image.");
  const std::optional<ImageOperation> operation = take_image_operation(name);
  const bool gives_one_sample = consume(name, "x.");
  const std::optional<ImageDimension> dimension = take_image_dimension(name);
  if (!operation || (!dimension && operation->kind != ImageKind::ray)) return {Builtin::unknown};
  return {.kind = Builtin::image,
          .detail = detail(gives_one_sample),
          .image = *operation,
          .dimension = dimension.value_or(ImageDimension::d1)};
}

}  // namespace

Callee classify(std::string_view name) {
  if (name == "printf") return {Builtin::printf};
  if (name == "__printf_alloc") return {Builtin::printf_record};
  if (!consume(name, "llvm.")) return {};
  consume(name, "experimental.constrained.");
  for (std::string_view stem = name; !stem.empty(); stem = without_type_suffix(stem)) {
    if (const Row* row = find_row(stem)) return row->callee;
  }
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    if (const Row* family = find_row(std::string(name.substr(0, dot)) + ".*"))
      return family->callee.kind == Builtin::image ? classify_image(name) : family->callee;
  }
  return {Builtin::unknown};
}

}  // namespace comber::import
