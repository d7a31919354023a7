#include "import/read/check_attributes.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <algorithm>
#include <bit>

#include "import/read/check.h"

namespace comber::import::source {
namespace {

using namespace llvm::bitc;
using enum Keyword;

struct Row {
  constexpr Row(Keyword which, std::string_view text, AttributeKindCodes number)
      : keyword(which), code(number), size(static_cast<uint8_t>(text.size())) {
    std::ranges::copy(text, letters.begin());
  }
  [[nodiscard]] constexpr std::string_view name() const { return {letters.data(), size}; }

  Keyword keyword;
  uint8_t code;
  uint8_t size;
  std::array<char, 33> letters{};  // Held in place, so that the table needs no relocation at start-up.
};

#define ROW(keyword, code) Row(keyword, #keyword, ATTR_KIND_##code)
// clang-format off
constexpr std::array rows{
    ROW(noundef, NOUNDEF), ROW(align, ALIGNMENT), ROW(nonnull, NON_NULL), ROW(noalias, NO_ALIAS),
    ROW(dereferenceable, DEREFERENCEABLE), ROW(dereferenceable_or_null, DEREFERENCEABLE_OR_NULL), ROW(range, RANGE),
    ROW(signext, S_EXT), ROW(zeroext, Z_EXT), ROW(inreg, IN_REG), ROW(nofpclass, NOFPCLASS), ROW(captures, CAPTURES),
    ROW(nocapture, NO_CAPTURE), ROW(readonly, READ_ONLY), ROW(writeonly, WRITEONLY), ROW(readnone, READ_NONE),
    ROW(immarg, IMMARG), ROW(byval, BY_VAL), ROW(byref, BYREF), ROW(sret, STRUCT_RET), ROW(returned, RETURNED),
    ROW(writable, WRITABLE), ROW(initializes, INITIALIZES), ROW(dead_on_unwind, DEAD_ON_UNWIND),
    ROW(dead_on_return, DEAD_ON_RETURN), ROW(nofree, NOFREE), ROW(nounwind, NO_UNWIND), ROW(mustprogress, MUSTPROGRESS),
    ROW(norecurse, NO_RECURSE), ROW(nosync, NOSYNC), ROW(willreturn, WILLRETURN), ROW(memory, MEMORY),
    ROW(convergent, CONVERGENT), ROW(nocallback, NO_CALLBACK), ROW(speculatable, SPECULATABLE),
    ROW(nocreateundeforpoison, NO_CREATE_UNDEF_OR_POISON), ROW(alwaysinline, ALWAYS_INLINE),
    ROW(inlinehint, INLINE_HINT), ROW(noinline, NO_INLINE), ROW(optnone, OPTIMIZE_NONE), ROW(optsize, OPTIMIZE_FOR_SIZE),
    ROW(minsize, MIN_SIZE), ROW(cold, COLD), ROW(hot, HOT), ROW(noreturn, NO_RETURN), ROW(strictfp, STRICT_FP),
    ROW(builtin, BUILTIN), ROW(nobuiltin, NO_BUILTIN), ROW(noduplicate, NO_DUPLICATE), ROW(nomerge, NO_MERGE),
    ROW(nodivergencesource, NO_DIVERGENCE_SOURCE), ROW(null_pointer_is_valid, NULL_POINTER_IS_VALID),
    ROW(ssp, STACK_PROTECT), ROW(sspstrong, STACK_PROTECT_STRONG),
    ROW(disable_sanitizer_instrumentation, DISABLE_SANITIZER_INSTRUMENTATION)};
// clang-format on
#undef ROW
static_assert(rows.size() == static_cast<size_t>(unknown));

template <typename... Keywords>
constexpr uint64_t set_of(Keywords... keywords) {
  return (bit_of(keywords) | ...);
}

constexpr uint64_t of_results = bit_of(captures) - 1;
constexpr uint64_t of_parameters = bit_of(nounwind) - 1;
constexpr uint64_t of_functions = bit_of(unknown) - bit_of(nofree);
constexpr uint64_t of_any_type = set_of(noundef, inreg, immarg, returned);
constexpr uint64_t of_pointers = of_parameters & ~of_any_type & ~set_of(range, signext, zeroext, nofpclass);
constexpr uint64_t with_numbers = set_of(align, dereferenceable, dereferenceable_or_null, nofpclass, captures, memory);
constexpr const char* misplaced = "an attribute is out of place";

/// No more than one of each set may be present.
void check_exclusive(uint64_t keywords, std::initializer_list<uint64_t> sets) {
  for (const uint64_t set : sets) expect((keywords & set & ((keywords & set) - 1)) == 0, "attributes conflict");
}

}  // namespace

Keyword keyword_named(std::string_view name) {
  const auto* const row = std::ranges::find(rows, name, &Row::name);
  return row != rows.end() ? row->keyword : unknown;
}

Keyword keyword_numbered(uint64_t code) {
  const auto* const row = std::ranges::find(rows, code, &Row::code);
  return row != rows.end() ? row->keyword : unknown;
}

void add_keyword(Attributes& attributes, Keyword keyword) {
  constexpr uint64_t not_alone = with_numbers | set_of(range, byval, byref, sret, unknown);
  expect((bit_of(keyword) & not_alone) == 0, "an unusual attribute");
  attributes.keywords |= bit_of(keyword);
  if (keyword == inreg) attributes.in_register = true;
  if (keyword == signext) attributes.sign_extend = true;
  if (keyword == noalias) attributes.no_alias = true;
  if (keyword == readonly || keyword == readnone) attributes.read_only = true;
  if (keyword == writeonly) attributes.write_only = true;
  if (keyword == noundef) attributes.no_undef = true;
  if (keyword == strictfp) attributes.strict_fp = true;
  if (keyword == noinline || keyword == noduplicate) attributes.no_inline = true;
  if (keyword == alwaysinline) attributes.always_inline = true;
}

void add_keyword_with_number(Attributes& attributes, Keyword keyword, uint64_t number) {
  constexpr uint64_t float_classes = 1023;
  constexpr uint64_t arguments_written = 2;
  expect((bit_of(keyword) & with_numbers & ~attributes.keywords) != 0, "an unusual attribute");
  expect(keyword == captures || keyword == memory || number != 0, "an attribute's number is zero");
  expect(keyword != nofpclass || number <= float_classes, "an unusual class of floats");
  attributes.keywords |= bit_of(keyword);
  if (keyword == align) attributes.alignment = checked_alignment(number);
  if (keyword == memory) attributes.spares_arguments = (number & arguments_written) == 0;
}

void add_keyword_with_type(Attributes& attributes, Keyword keyword, const TypeTable& types, TypeId type) {
  expect((bit_of(keyword) & set_of(byval, byref, sret)) != 0, "an unusual attribute");
  expect(is_sized(types[type]) && types[type].size <= UINT32_MAX, "an attribute has an unusual type");
  attributes.keywords |= bit_of(keyword);
  if (keyword == byval) attributes.by_value = type;
  if (keyword == byref) attributes.by_reference = type;
}

void add_range(Attributes& attributes, unsigned width, uint64_t begin, uint64_t end) {
  expect(width <= 64 && begin != end, "an unusual range");
  attributes.keywords |= bit_of(range);
  attributes.has_range = true;
  attributes.range_width = static_cast<uint8_t>(width);
  attributes.range_begin = begin;
  attributes.range_end = end;
}

void SignatureChecker::check_value(const Attributes& attributes, TypeId type) const {
  const TypeInfo& info = types_[type];
  uint64_t allowed = type == void_type ? 0 : of_any_type;
  if (info.kind == TypeKind::pointer) allowed |= of_pointers;
  if (info.scalar == TypeKind::pointer) allowed |= bit_of(align);
  if (info.kind == TypeKind::integer) allowed |= set_of(signext, zeroext);
  if (info.scalar == TypeKind::integer && info.width == attributes.range_width) allowed |= bit_of(range);
  if (info.is_float()) allowed |= bit_of(nofpclass);
  expect((attributes.keywords & ~allowed) == 0, "an attribute does not suit its type");
  if (std::has_single_bit(attributes.keywords)) return;
  check_exclusive(attributes.keywords, {set_of(byval, byref, sret, inreg), set_of(readonly, writeonly, readnone),
                                        set_of(readonly, readnone, writable), set_of(signext, zeroext),
                                        set_of(sret, returned), set_of(captures, nocapture)});
  expect((attributes.keywords & bit_of(immarg)) == 0 || (attributes.keywords & ~set_of(immarg, range)) == 0, misplaced);
}

void SignatureChecker::result(const Attributes& attributes, TypeId type) {
  expect((attributes.keywords & ~of_results) == 0, misplaced);
  check_value(attributes, type);
}

void SignatureChecker::parameter(const Attributes& attributes, TypeId type, size_t index) {
  const uint64_t keywords = attributes.keywords;
  check_value(attributes, type);
  expect((keywords & seen_ & set_of(sret, returned)) == 0 && (index < 2 || (keywords & bit_of(sret)) == 0), misplaced);
  if ((keywords & bit_of(returned)) != 0) returned_ = type;
  seen_ |= keywords;
}

void SignatureChecker::finish(const Attributes& attributes, TypeId result, FunctionKind convention) const {
  const uint64_t keywords = attributes.keywords;
  const auto on_parameter = [&](Keyword keyword) { return (seen_ & bit_of(keyword)) != 0; };
  expect((keywords & ~of_functions) == 0 && (keywords & bit_of(place_ == Place::call ? speculatable : builtin)) == 0,
         misplaced);
  check_exclusive(keywords, {set_of(alwaysinline, noinline), set_of(optnone, optsize), set_of(optnone, minsize),
                             set_of(hot, cold), set_of(ssp, sspstrong)});
  expect((keywords & set_of(optnone, noinline)) != bit_of(optnone), "'optnone' needs 'noinline'");
  expect(!on_parameter(immarg) || place_ == Place::intrinsic, misplaced);
  expect(!on_parameter(sret) || (result == void_type && convention == FunctionKind::callable), misplaced);
  expect(!on_parameter(returned) || returned_ == result, misplaced);
  expect(!on_parameter(writable) || !attributes.spares_arguments, misplaced);
}

}  // namespace comber::import::source
