#include "import/lower/bit_count.h"

#include "support/bits.h"

namespace comber::import {
namespace {

using source::Opcode;
using source::Ref;
using Found = std::optional<Ref>;

class BitCountMatcher {
 public:
  BitCountMatcher(const source::Module& module, const source::Global& function, unsigned width)
      : module_(module), function_(function), width_(width) {}

  [[nodiscard]] Found match(const source::Node& shift) const {
    if (!is_number(module_.operands(shift)[1], width_ - 8)) return {};
    const Found bytes = masked(with(Opcode::mul, module_.operands(shift)[0], each_byte(1)), 0x0f);
    const Found nibbles =
        sum_of(bytes, [&](Ref a, Ref b) { return with(Opcode::lshr, b, 4) == a ? Found(a) : Found(); });
    const Found pairs = sum_of(nibbles, [&](Ref a, Ref b) {
      const Found low = masked(a, 0x33);
      return with(Opcode::lshr, masked(b, 0x33), 2) == low ? low : Found();
    });
    const std::span<const Ref> terms = operands_of(Opcode::sub, pairs);
    return !terms.empty() && with(Opcode::lshr, masked(terms[1], 0x55), 1) == terms[0] ? Found(terms[0]) : Found();
  }

 private:
  [[nodiscard]] uint64_t each_byte(uint8_t byte) const {
    return 0x0101010101010101 * uint64_t{byte} & low_mask(width_);
  }

  [[nodiscard]] bool is_number(Ref ref, uint64_t number) const {
    return source::is_constant(ref) && module_.constant(ref).opcode == Opcode::scalar &&
           module_.constant(ref).bits() == number;
  }

  [[nodiscard]] std::span<const Ref> operands_of(Opcode opcode, Found ref) const {
    if (!ref || source::is_constant(*ref) || function_.nodes[*ref].opcode != opcode) return {};
    return module_.operands(function_.nodes[*ref]);
  }

  /// The other operand, if `ref` is this operation with this number.
  [[nodiscard]] Found with(Opcode opcode, Found ref, uint64_t number) const {
    const std::span<const Ref> operands = operands_of(opcode, ref);
    if (operands.empty()) return {};
    if (is_number(operands[1], number)) return operands[0];
    return opcode != Opcode::lshr && is_number(operands[0], number) ? Found(operands[1]) : Found();
  }

  [[nodiscard]] Found masked(Found ref, uint8_t byte) const { return with(Opcode::bit_and, ref, each_byte(byte)); }

  /// What `find` makes of a sum's terms, in either order.
  template <typename Find>
  [[nodiscard]] Found sum_of(Found ref, Find find) const {
    const std::span<const Ref> terms = operands_of(Opcode::add, ref);
    if (terms.empty()) return {};
    const Found found = find(terms[0], terms[1]);
    return found ? found : find(terms[1], terms[0]);
  }

  const source::Module& module_;
  const source::Global& function_;
  unsigned width_;
};

}  // namespace

std::optional<Ref> counted_value(const source::Module& module, const source::Global& function,
                                 const source::Node& shift, unsigned width) {
  return width == 32 || width == 64 ? BitCountMatcher(module, function, width).match(shift) : Found();
}

}  // namespace comber::import
