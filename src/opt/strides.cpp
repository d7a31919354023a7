#include "opt/strides.h"

#include <algorithm>
#include <bit>

#include "opt/exact_sum.h"

namespace comber::opt {
namespace {

constexpr uint32_t none = ~uint32_t{0};
constexpr uint8_t least_multiples = 3;

/// Sums that differ only in their stride's factor and their constant.
struct Series {
  LinearForm form;  ///< Its factor and constant are those of `latest`.
  Type type;
  Value latest = no_value;
  bool has_steps = false;
};

struct Member {
  uint32_t series;
  uint64_t factor;
  int64_t constant;
  bool is_accessed;  ///< Every lane that computes it accesses it too, so it is not poison.
};

class StrideSearch : ir::Matcher {
 public:
  StrideSearch(ir::Function& function, std::span<const uint8_t> multiples)
      : Matcher(function),
        f_(function),
        multiples_(multiples),
        member_of_(function.insts.size(), none),
        stretch_of_(function.insts.size()),
        table_(std::bit_ceil(function.memory.size() * 2), none) {}

  void run(const ir::PassContext& context) {
    uint32_t stretch = 0;
    for (const ir::Block& block : f_.blocks) {
      ++stretch;
      for (const Value value : block.insts) {
        if (may_not_return(f_, value)) ++stretch;
        stretch_of_[value] = stretch;
        if (has_address(f_[value].op)) note_access(value);
      }
    }
    if (!any_step_) return;
    Rewriter rewriter(f_, context);
    rewriter.reuse_across_blocks();
    rewriter.replaced.keep_known_bits();
    rewriter.run([&](Value value) {
      const Value stepped = member_of_[value] != none ? step(rewriter, value) : no_value;
      return stepped != no_value ? stepped : rewriter.keep(value);
    });
    remove_dead_code(f_);
  }

 private:
  void note_access(Value access) {
    Value address = arg(access, f_.memory[aux(access)].access.space == Space::buffer ? 1 : 0);
    const bool is_masked = is(address, Op::select);
    if (is_masked) address = arg(address, 1);
    const uint32_t stretch = is_masked ? none : stretch_of_[access];
    // A uniform base with a lane offset steps by itself.
    if (is(address, Op::add) && type(address) == Type::b64 && !divergent(arg(address, 0)) &&
        fits_u32(arg(address, 1))) {
      address = arg(address, 0);
    }
    if (is_constant(address) || member_of_[address] != none) return;
    if (type(address) == Type::b64 && !multiples_.empty() && enrol_by_multiples(address, stretch)) return;
    const LinearForm form = linear_form(f_, address, true);
    if (form.stride.value != no_value) return enrol(address, form, stretch);
    // An index that may wrap steps in 32 bits.
    for (unsigned i = 0; i < form.count; ++i) {
      const Value index = form.terms[i].value;
      if (form.terms[i].extension == Extension::none || member_of_[index] != none) continue;
      const LinearForm inner = linear_form(f_, index, true);
      if (inner.stride.value != no_value) return enrol(index, inner, stretch);
    }
  }

  /// Unrolling leaves `x + 2 * stride`, `x + 3 * stride` and so on. The stride is the term with the most multiples.
  bool enrol_by_multiples(Value address, uint32_t stretch) {
    LinearForm form = linear_form(f_, address);
    const auto terms = std::span(form.terms).first(form.count);
    const auto best = std::ranges::max_element(terms, {}, [&](const auto& term) { return multiples_[term.value]; });
    if (best == terms.end() || multiples_[best->value] < least_multiples || !form.make_stride(best->value))
      return false;
    enrol(address, form, stretch);
    return true;
  }

  void enrol(Value value, const LinearForm& form, uint32_t accessed_in) {
    for (size_t slot = form.hash_of_terms() >> 32;; ++slot) {
      uint32_t& index = table_[slot & (table_.size() - 1)];
      if (index == none) {
        index = static_cast<uint32_t>(series_.size());
        series_.push_back({form, type(value)});
      }
      Series& series = series_[index];
      if (series.type != type(value) || !series.form.has_same_terms(form)) continue;
      series.has_steps |= series.form.stride.factor != form.stride.factor;
      any_step_ |= series.has_steps;
      member_of_[value] = static_cast<uint32_t>(members_.size());
      members_.push_back({index, form.stride.factor, form.constant, stretch_of_[value] == accessed_in});
      return;
    }
  }

  Value step(Rewriter& rewriter, Value value) {
    ir::Builder& b = rewriter.builder;
    const Member& member = members_[member_of_[value]];
    Series& series = series_[member.series];
    LinearForm::Term& stride = series.form.stride;
    const uint64_t rows = member.factor - std::exchange(stride.factor, member.factor);
    if (series.latest == no_value || !b.is_available(series.latest)) {
      // Later addresses step from this one, perhaps in lanes where its wrap flags do not hold. So it keeps the flags
      // only if every lane that computes it accesses it.
      series.form.constant = member.constant;
      series.latest = member.is_accessed ? value : series.has_steps ? exact_sum(b, value, series.form) : no_value;
      return series.latest != value ? series.latest : no_value;
    }
    const Value narrow = rewriter.replaced(stride.value);
    const Value unit = b.convert(stride.extension == Extension::sign ? Op::sext : Op::zext, series.type, narrow);
    series.latest = b.add(series.latest, b.mul(unit, b.constant(series.type, rows)));
    return b.add_imm(series.latest, member.constant - series.form.constant);
  }

  ir::Function& f_;
  std::span<const uint8_t> multiples_;  ///< By value, or empty: how many constants a uniform one is multiplied by.
  WorkVector<uint32_t> member_of_;      ///< By value.
  WorkVector<uint32_t> stretch_of_;     ///< By value. A lane that enters a stretch of a block runs all of it.
  WorkVector<Member> members_;
  WorkVector<Series> series_;
  WorkVector<uint32_t> table_;  ///< Series by the hash of their terms.
  bool any_step_ = false;
};

}  // namespace

void step_by_strides(ir::Function& function, const ir::PassContext& context) {
  if (function.memory.size() < 2) return;
  const ir::Matcher m(function);
  unsigned products = 0;
  std::vector<uint8_t> multiples;
  bool has_multiples = false;
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      if (!m.is(value, Op::mul) && !m.is(value, Op::shl)) continue;
      if (!m.is_constant(m.arg(value, 1))) {
        products += m.is(value, Op::mul) ? 1 : 0;
      } else if (!m.divergent(value)) {
        multiples.resize(function.insts.size());
        const Value x = m.arg(value, 0);
        const bool extends = (m.is(x, Op::sext) || m.is(x, Op::zext)) && m.type(m.arg(x, 0)) == Type::b32;
        uint8_t& count = multiples[extends ? m.arg(x, 0) : x];
        count = std::min(count + 1, UINT8_MAX);
        has_multiples |= count >= least_multiples;
      }
    }
  }
  if (!has_multiples) multiples.clear();
  if (products >= 2 || has_multiples) StrideSearch(function, multiples).run(context);
}

}  // namespace comber::opt
