#include "select/matcher.h"

#include "support/bits.h"
#include "support/error.h"

namespace comber::select {

bool Matcher::fits_unsigned(Value value, unsigned bits) const {
  const uint64_t upper = low_mask(ir::bit_width(in[value].type)) & ~low_mask(bits);
  const uint64_t zero = is(value, Op::constant) ? ~in[value].bits() : in.known[value].zero;
  return (zero & upper) == upper;
}

bool Matcher::fits_signed(Value value, unsigned bits) const {
  const unsigned width = ir::bit_width(in[value].type);
  if (is(value, Op::constant)) return comber::fits_signed(sign_extend(in[value].bits(), width), bits);
  return in.known[value].sign_bits > width - bits || fits_unsigned(value, bits - 1);
}

uint32_t Matcher::immediate(Value value) const {
  if (is(value, Op::undef)) return 0;
  if (!is(value, Op::constant)) fail("an intrinsic's immediate argument is not a constant");
  return in[value].aux;
}

}  // namespace comber::select
