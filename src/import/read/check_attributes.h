#pragma once

#include <cstdint>
#include <string_view>

#include "import/source.h"

// The attributes that our own readers know, other than strings, and LLVM's rules for them.
namespace comber::import::source {

/// Each is a bit of Attributes::keywords.
// clang-format off
enum class Keyword : uint8_t {
  // Of parameters and results.
  noundef, align, nonnull, noalias, dereferenceable, dereferenceable_or_null, range, signext, zeroext, inreg, nofpclass,
  // Of parameters.
  captures, nocapture, readonly, writeonly, readnone, immarg, byval, byref, sret, returned, writable, initializes,
  dead_on_unwind, dead_on_return,
  // Of parameters and functions.
  nofree,
  // Of functions.
  nounwind, mustprogress, norecurse, nosync, willreturn, memory, convergent, nocallback, speculatable,
  nocreateundeforpoison, alwaysinline, inlinehint, noinline, optnone, optsize, minsize, cold, hot, noreturn, strictfp,
  builtin, nobuiltin, noduplicate, nomerge, nodivergencesource, null_pointer_is_valid, ssp, sspstrong,
  disable_sanitizer_instrumentation,
  unknown,
};
// clang-format on

Keyword keyword_named(std::string_view name);
/// From the bitcode's number.
Keyword keyword_numbered(uint64_t code);

constexpr uint64_t bit_of(Keyword keyword) { return uint64_t{1} << static_cast<unsigned>(keyword); }

/// Adds a keyword, with the flag that lowering reads for it.
void add_keyword(Attributes& attributes, Keyword keyword);
/// Adds `align`, `dereferenceable` and the others that hold a number, which is encoded as in bitcode.
void add_keyword_with_number(Attributes& attributes, Keyword keyword, uint64_t number);
void add_keyword_with_type(Attributes& attributes, Keyword keyword, const TypeTable& types, TypeId type);
void add_range(Attributes& attributes, unsigned width, uint64_t begin, uint64_t end);

/// Checks the attributes of one function or one call.
class SignatureChecker {
 public:
  enum class Place : uint8_t { function, intrinsic, call };

  SignatureChecker(const TypeTable& types, Place place) : types_(types), place_(place) {}

  void result(const Attributes& attributes, TypeId type);
  void parameter(const Attributes& attributes, TypeId type, size_t index);
  /// Comes last, with the attributes of the function or call itself.
  void finish(const Attributes& attributes, TypeId result, FunctionKind convention) const;

 private:
  void check_value(const Attributes& attributes, TypeId type) const;

  const TypeTable& types_;
  Place place_;
  uint64_t seen_ = 0;  ///< The keywords of all parameters so far.
  TypeId returned_ = void_type;
};

}  // namespace comber::import::source
