#include "opt/linear_form.h"

#include <algorithm>

namespace comber::opt {
namespace {

constexpr unsigned max_steps = 20;

class Flattener : ir::Matcher {
 public:
  Flattener(const ir::Function& function, LinearForm& form, bool find_stride)
      : Matcher(function), form_(form), wants_stride_(find_stride) {}

  void run(Value value) {
    mask_ = ir::type_mask(type(value));
    flatten(value);
    // A product of uniform values is usually the start of a tile, so it is only the second choice.
    takes_uniform_ = wants_stride_ && skipped_uniform_;
    if (takes_uniform_) flatten(value);
    form_.constant = sign_extend(constant_, width(value));
    std::sort(form_.terms.begin(), form_.terms.begin() + form_.count,
              [](const LinearForm::Term& a, const LinearForm::Term& b) {
                return a.value != b.value ? a.value < b.value : a.shift < b.shift;
              });
  }

 private:
  void flatten(Value value) {
    form_.count = 0;
    form_.stride.value = no_value;
    constant_ = steps_ = 0;
    leaves_ = 1;
    visit(value, Extension::none, 1);
  }

  void visit(Value value, Extension extension, uint64_t factor) {
    if (is_constant(value)) {
      add_constant(factor * extended_constant(*this, value, extension));
    } else if (++steps_ > max_steps || !descend(value, extension, factor)) {
      add_term({value, 0, 0, extension, factor});
    }
  }

  bool descend(Value value, Extension extension, uint64_t factor) {
    const Op op = function_[value].op;
    if ((kind(op) != OpKind::integer && !has_trait(op, Trait::extension)) || !is(value, op)) return false;
    const Value x = arg(value, 0);
    if (op == Op::zext || op == Op::sext) {
      if (type(x) != Type::b32) return false;
      visit(x, op == Op::sext || non_negative(x) ? Extension::sign : Extension::zero, factor);
    } else if (is_sum(*this, value, extension) || (op == Op::sub && commutes_with(*this, value, extension))) {
      if (!is_constant(arg(value, 1)) && ++leaves_ > LinearForm::capacity) return false;
      visit(x, extension, factor);
      visit(arg(value, 1), extension, op == Op::sub ? 0 - factor : factor);
    } else if ((op == Op::shl || op == Op::mul) && is_imm(value, op) && commutes_with(*this, value, extension)) {
      visit(x, extension,
            op == Op::shl ? factor << amount(value) : factor * extended_constant(*this, arg(value, 1), extension));
    } else if (op == Op::bit_xor && is_imm(value, op) && type(value) == Type::b32 && extension == Extension::none) {
      add_constant(factor * (immediate(value) & ~most(x)));
      add_term({x, static_cast<uint32_t>(immediate(value) & most(x)), 0, extension, factor});
    } else if (op == Op::lshr && is_imm(value, op) && type(value) == Type::b32 && amount(value) != 0) {
      visit_quotient(x, amount(value), extension, factor);
    } else if (op == Op::mul && wants_stride_ && commutes_with(*this, value, extension)) {
      return visit_product(x, arg(value, 1), extension, factor);
    } else {
      return false;
    }
    return true;
  }

  /// `(x + c) >> k` is `(x >> k) + (c >> k)` if no carry crosses the cut, as in rows padded against bank conflicts.
  void visit_quotient(Value x, unsigned shift, Extension extension, uint64_t factor) {
    if (is_sum(*this, x, Extension::zero) && is_constant(arg(x, 1))) {
      const uint64_t below = low_mask(shift);
      if ((immediate(x) & below) + (most(arg(x, 0)) & below) <= below) {
        add_constant(factor * (immediate(x) >> shift));
        x = arg(x, 0);
      }
    }
    add_term({x, 0, static_cast<uint8_t>(shift), extension == Extension::none ? extension : Extension::sign, factor});
  }

  bool visit_product(Value x, Value y, Extension extension, uint64_t factor) {
    // Of two uniform factors, the older one is likelier to be the stride.
    if (divergent(y) || (!divergent(x) && x < y)) std::swap(x, y);
    if (divergent(y) || is_constant(y) || is_constant(x)) return false;
    if (!divergent(x) && !takes_uniform_) {
      skipped_uniform_ = true;
      return false;
    }
    wants_stride_ = false;
    form_.stride = {y, 0, 0, extension, 0};
    times_ = y;
    visit(x, extension, factor);
    times_ = no_value;
    return true;
  }

  void add_constant(uint64_t number) { (times_ == no_value ? constant_ : form_.stride.factor) += number; }

  [[gnu::always_inline]] void add_term(LinearForm::Term added) {
    if (added.extension == Extension::zero && non_negative(added.value)) added.extension = Extension::sign;
    added.factor &= mask_;
    added.times = times_;
    for (unsigned i = 0; i < form_.count; ++i) {
      LinearForm::Term& term = form_.terms[i];
      if (term.value != added.value || term.times != times_ || term.flipped != added.flipped ||
          term.shift != added.shift || term.extension != added.extension)
        continue;
      term.factor = (term.factor + added.factor) & mask_;
      return;
    }
    form_.terms[form_.count++] = added;
  }

  LinearForm& form_;
  bool wants_stride_;
  bool takes_uniform_ = false;
  bool skipped_uniform_ = false;
  Value times_ = no_value;  ///< The stride, while its partner is being visited.
  uint64_t mask_ = 0;
  uint64_t constant_ = 0;
  unsigned steps_ = 0;
  unsigned leaves_ = 1;
};

/// Whether the sign bits of its operands leave room for the result of a b32 add, sub, mul or shl.
bool fits_signed_dword(const ir::Matcher& m, Value value) {
  const unsigned x = m.known(m.arg(value, 0)).sign_bits;
  const unsigned y = m.known(m.arg(value, 1)).sign_bits;
  if (m.type(value) != Type::b32) return false;
  if (m.is(value, Op::mul)) return x + y > 33;
  if (m.is_imm(value, Op::shl)) return x > m.amount(value);
  return (m.is(value, Op::add) || m.is(value, Op::sub)) && std::min(x, y) > 1;
}

}  // namespace

bool LinearForm::make_stride(Value value) {
  const auto end = terms.begin() + count;
  const auto found = std::find_if(terms.begin(), end, [&](const Term& term) {
    return term.value == value && term.flipped == 0 && term.shift == 0 && term.times == no_value;
  });
  if (found == end || stride.value != no_value) return false;
  stride = *found;
  stride_was_term = true;
  std::copy(found + 1, end, found);
  --count;
  return true;
}

bool LinearForm::has_same_terms(const LinearForm& other) const {
  if (stride.value != other.stride.value || (stride.value != no_value && stride.extension != other.stride.extension))
    return false;
  return count == other.count && std::equal(terms.begin(), terms.begin() + count, other.terms.begin());
}

uint64_t LinearForm::hash_of_terms() const {
  uint64_t hash = 0;
  for (unsigned i = 0; i < count; ++i) {
    hash = (hash + terms[i].value + (terms[i].factor << 20) + (uint64_t{terms[i].flipped} << 8)) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

LinearForm linear_form(const ir::Function& function, Value value, bool find_stride) {
  LinearForm form;  // NOLINT(cppcoreguidelines-pro-type-member-init): only `count` terms are read.
  Flattener(function, form, find_stride).run(value);
  return form;
}

bool is_sum(const ir::Matcher& m, Value value, Extension extension) {
  if (m.is(value, Op::add)) return commutes_with(m, value, extension);
  if (m.is(value, Op::bit_or) && has_all(m.flags(value), Flag::nuw | Flag::nsw)) return true;
  return (m.is(value, Op::bit_or) || m.is(value, Op::bit_xor)) && m.disjoint(m.arg(value, 0), m.arg(value, 1));
}

uint64_t largest_result(const ir::Matcher& m, Value value) {
  const uint64_t x = m.most(m.arg(value, 0));
  const uint64_t y = m.most(m.arg(value, 1));
  if (m.is(value, Op::add)) return x + y;
  if (m.is(value, Op::mul)) return x * y;
  return m.is(value, Op::shl) ? x << (y & 31) : ~uint64_t{0};
}

bool commutes_with(const ir::Matcher& m, Value value, Extension extension) {
  if (extension == Extension::none) return true;
  if (has_any(m.flags(value), extension == Extension::zero ? Flag::nuw : Flag::nsw)) return true;
  if (extension == Extension::sign && fits_signed_dword(m, value)) return true;
  if (m.is(value, Op::sub)) return false;
  if (m.is(value, Op::add) && m.disjoint(m.arg(value, 0), m.arg(value, 1))) return true;
  if (largest_result(m, value) >> (extension == Extension::zero ? 32 : 31) == 0) return true;
  // Nothing wrapped on the way to a result below 2^31.
  return has_any(m.flags(value), Flag::nuw) && m.non_negative(value);
}

uint64_t extended_constant(const ir::Matcher& m, Value constant, Extension extension) {
  return extension == Extension::zero ? m.bits(constant) : sign_extend(m.bits(constant), m.width(constant));
}

}  // namespace comber::opt
