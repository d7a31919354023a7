// Attributes of functions, calls, parameters and results.
#include <algorithm>

#include "import/read/llvm23.h"
#include "import/read/text/parser.h"

namespace comber::import::text {

using source::Attributes;
using source::expect;
using source::Keyword;

namespace {

/// The position of the next word among these.
size_t choose(Scanner& in, std::initializer_list<std::string_view> words) {
  const auto* const found = std::ranges::find(words, in.word());
  expect(found != words.end(), "an unusual attribute");
  return found - words.begin();
}

/// Gives what may be done to the arguments' memory: bit 0 reads, and bit 1 writes.
uint64_t read_memory_effects(Scanner& in) {
  const auto access = [&] { return choose(in, {"none", "read", "write", "readwrite"}); };
  const bool has_default = !in.at_label();
  uint64_t of_arguments = has_default ? access() : 0;
  for (bool more = !has_default || in.accept(','); more; more = in.accept(',')) {
    const size_t place =
        choose(in, {"argmem", "inaccessiblemem", "errnomem", "target_mem0", "target_mem1", "target_mem"});
    in.require(':');
    if (const uint64_t effect = access(); place == 0) of_arguments = effect;
  }
  return of_arguments;
}

void read_captures(Scanner& in) {
  if (in.accept("none")) return;
  bool has_result = false;
  do {
    if (!has_result && in.accept("ret:")) has_result = true;
    choose(in, {"address", "address_is_null", "provenance", "read_provenance"});
  } while (in.accept(','));
}

void read_float_classes(Scanner& in) {
  do {
    choose(in, {"nan", "inf", "norm", "sub", "zero", "snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub",
                "pnorm", "pinf", "all"});
  } while (in.at_letter());
}

/// Pairs of offsets, which must rise.
void read_initialised_bytes(Scanner& in) {
  int64_t last = -1;
  const auto bound = [&] {
    const int64_t offset = in.small_number();
    expect(std::exchange(last, offset) < offset, "ranges are out of order");
  };
  do {
    in.require('(');
    bound();
    in.require(',');
    bound();
    in.require(')');
  } while (in.accept(','));
}

}  // namespace

void Parser::read_range(Attributes& attributes) {
  const TypeInfo& of = types_[type()];
  expect(of.kind == TypeKind::integer && of.width <= 64, "an unusual range");
  const auto bound = [&] {
    const bool is_negative = in_.accept_prefix('-');
    const uint64_t size = in_.number();
    expect(size <= (is_negative ? uint64_t{1} << (of.width - 1) : low_mask(of.width)), "a bound does not fit its type");
    return (is_negative ? -size : size) & low_mask(of.width);
  };
  const uint64_t begin = bound();
  in_.require(',');
  source::add_range(attributes, of.width, begin, bound());
}

bool Parser::read_keyword(Attributes& attributes) {
  const Keyword keyword = in_.at_letter() ? source::keyword_named(in_.peek_word()) : Keyword::unknown;
  if (keyword == Keyword::unknown) return false;
  in_.word();
  if (keyword == Keyword::align) {
    source::add_keyword_with_number(attributes, keyword, in_.number());
    return true;
  }
  if (!in_.accept('(')) {
    expect(keyword != Keyword::initializes, "an attribute lacks its argument");
    source::add_keyword(attributes, keyword);
    return true;
  }
  switch (keyword) {
    case Keyword::range: read_range(attributes); break;
    case Keyword::byval:
    case Keyword::byref:
    case Keyword::sret: source::add_keyword_with_type(attributes, keyword, types_, type()); break;
    case Keyword::memory: source::add_keyword_with_number(attributes, keyword, read_memory_effects(in_)); break;
    case Keyword::dead_on_return:
      in_.number();
      source::add_keyword(attributes, keyword);
      break;
    case Keyword::initializes:
      read_initialised_bytes(in_);
      source::add_keyword(attributes, keyword);
      break;
    case Keyword::captures:
    case Keyword::nofpclass:
      (keyword == Keyword::captures ? read_captures : read_float_classes)(in_);
      source::add_keyword_with_number(attributes, keyword, 1);  // Nothing reads which.
      break;
    default: source::add_keyword_with_number(attributes, keyword, in_.number());
  }
  in_.require(')');
  return true;
}

Attributes Parser::read_value_attributes() {
  Attributes attributes;
  while (!in_.at_numbered('i') && read_keyword(attributes)) continue;
  return attributes;
}

source::AttributesId Parser::keep(const Attributes& attributes) {
  using enum Keyword;
  constexpr uint64_t lowered = bit_of(inreg) | bit_of(signext) | bit_of(noalias) | bit_of(readonly) | bit_of(readnone) |
                               bit_of(writeonly) | bit_of(align) | bit_of(byval) | bit_of(byref) | bit_of(range);
  const bool is_plain = (attributes.keywords & lowered) == 0;
  if (is_plain && !attributes.no_undef) return 0;
  if (is_plain && only_no_undef_ != 0) return only_no_undef_;
  const auto id = static_cast<source::AttributesId>(module_.attributes.size());
  module_.attributes.push_back(attributes);
  if (is_plain) only_no_undef_ = id;
  return id;
}

void Parser::read_own_attributes(Attributes& attributes) {
  for (;;) {
    if (in_.peek() == '"') {
      const std::string_view key = string();
      expect(attributes.strings.size() < 256 && attributes.find(key) == nullptr, "an attribute is repeated");
      source::check_string_attribute(
          key, attributes.strings.emplace_back(key, in_.accept('=') ? string() : std::string_view()).second);
    } else if (in_.accept("denormal_fpenv(")) {
      const std::string_view rest(in_.position(), text_.end());
      const std::string_view inside = rest.substr(0, rest.find_first_of(")\n"));
      const std::optional<source::DenormalModes> modes = source::denormal_modes(inside);
      if (!modes) source::give_up("an unusual denormal mode");
      source::add_denormal_modes(module_, attributes, *modes);
      in_.move_to(inside.end());
      in_.require(')');
    } else if (in_.accept("uwtable(sync)") || in_.accept("uwtable")) {
      continue;
    } else if (in_.at("align") || !read_keyword(attributes)) {
      return;
    }
  }
}

source::AttributesId Parser::read_function_attributes() {
  if (in_.accept_prefix('#')) {
    const uint32_t number = in_.small_number();
    expect(number < attribute_groups_.size() && attribute_groups_[number] != 0, "attributes are not defined");
    return attribute_groups_[number];
  }
  Attributes own;
  read_own_attributes(own);
  if (own.keywords == 0 && own.strings.empty()) return 0;
  module_.attributes.push_back(std::move(own));
  return static_cast<source::AttributesId>(module_.attributes.size() - 1);
}

void Parser::read_attribute_group() {
  expect(in_.accept_prefix('#'), "a token is missing");
  const uint32_t number = in_.small_number();
  expect(number < text_.size(), "attributes are numbered sparsely");
  in_.require('=');
  in_.require('{');
  expect(in_.peek() != '}', "a group is empty");
  Attributes group;
  read_own_attributes(group);
  in_.require('}');
  in_.end_line();
  if (number >= attribute_groups_.size()) attribute_groups_.resize(number + 1);
  expect(std::exchange(attribute_groups_[number], static_cast<uint32_t>(module_.attributes.size())) == 0,
         "a group is defined twice");
  module_.attributes.push_back(std::move(group));
}

}  // namespace comber::import::text
