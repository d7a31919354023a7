// Groups and lists of attributes.
#include <algorithm>

#include "import/read/bitcode/parser.h"
#include "import/read/llvm23.h"

namespace comber::import::bitcode {

using source::expect;
using source::Keyword;

void Parser::read_attribute_group() {
  enum Form : uint8_t { plain, with_number, key_only = 3, key_and_value, typeless, with_type, with_range, with_ranges };
  const auto text = [&] {
    const std::string_view result = characters(std::find(rest_.begin(), rest_.end(), 0) - rest_.begin());
    field();
    return result;
  };
  const uint64_t id = field();
  expect(id < request_.bytes.size(), "attributes are numbered sparsely");
  attribute_groups_.resize(std::max<size_t>(attribute_groups_.size(), id + 1));
  attribute_groups_[id] = {static_cast<uint32_t>(field()),
                           static_cast<source::AttributesId>(module_.attributes.size())};
  source::Attributes& attributes = module_.attributes.emplace_back();
  while (!rest_.empty()) {
    const uint64_t form = field();
    if (form == key_only || form == key_and_value) {
      const std::string_view key = text();
      const std::string_view value = form == key_and_value ? text() : std::string_view();
      source::check_string_attribute(key, value);
      attributes.strings.emplace_back(key, value);
      continue;
    }
    constexpr uint64_t unwind_table = 33;
    constexpr uint64_t denormal_environment = 106;
    const uint64_t code = field();
    const Keyword keyword = source::keyword_numbered(code);
    if (form == with_number && code == denormal_environment) {
      source::add_denormal_modes(module_, attributes, source::denormal_modes(field()));
    } else if (form == with_number && code == unwind_table) {
      field();
    } else if (form == with_number && keyword == Keyword::dead_on_return) {
      field();  // LLVM 23 says how many bytes.
      source::add_keyword(attributes, keyword);
    } else if (form == with_number) {
      source::add_keyword_with_number(attributes, keyword, field());
    } else if (form == with_type) {
      source::add_keyword_with_type(attributes, keyword, types_, type_field());
    } else if (keyword == Keyword::range || keyword == Keyword::initializes) {
      expect(form == (keyword == Keyword::range ? with_range : with_ranges), "an unusual attribute");
      read_ranges(attributes, keyword, form == with_range ? 1 : field());
    } else {
      expect(form == plain, "an unusual attribute");
      source::add_keyword(attributes, keyword);
    }
  }
}

source::AttributesId Parser::attributes_at(uint64_t list, uint32_t position) const {
  expect(list < attribute_lists_.size(), "attributes are not defined");
  for (const AttributeGroup& group : attribute_lists_[list]) {
    if (group.position == position) return group.attributes;
  }
  return 0;
}

void Parser::read_ranges(source::Attributes& attributes, Keyword keyword, uint64_t count) {
  const auto width = static_cast<unsigned>(std::min<uint64_t>(field(), 65));
  expect(width <= 64 && count != 0, "an unusual range");
  if (keyword == Keyword::range) {
    const uint64_t begin = signed_field() & low_mask(width);
    return source::add_range(attributes, width, begin, signed_field() & low_mask(width));
  }
  source::add_keyword(attributes, keyword);
  int64_t last = INT64_MIN;
  for (; count != 0; --count) {
    const std::array bounds{static_cast<int64_t>(signed_field()), static_cast<int64_t>(signed_field())};
    expect(std::exchange(last, bounds[1]) < bounds[0] && bounds[0] < bounds[1], "ranges are out of order");
  }
}

void Parser::check_attributes(uint64_t list, TypeId function, source::SignatureChecker::Place place,
                              FunctionKind convention) {
  expect(list < attribute_lists_.size(), "attributes are not defined");
  const TypeInfo& type = types_[function];
  const bool is_call = place == source::SignatureChecker::Place::call;
  checked_calls_.resize(attribute_lists_.size());
  if (is_call && !type.packed && std::exchange(checked_calls_[list], function) == function) return;
  source::SignatureChecker signature(types_, place);
  source::AttributesId own = 0;
  for (const auto& [position, id] : attribute_lists_[list]) {
    if (position == ~0U) {
      own = id;
    } else if (position == 0) {
      signature.result(module_.attributes[id], type.element);
    } else if (is_call) {
      expect(position < operands_.size(), "attributes have no argument");
      const Ref ref = operands_[position - 1];
      const Node& argument = source::is_constant(ref) ? module_.constant(ref) : function_->nodes[ref];
      signature.parameter(module_.attributes[id], argument.type, position - 1);
    } else {
      expect(position <= type.count, "attributes have no parameter");
      signature.parameter(module_.attributes[id], types_.members(function)[position - 1].type, position - 1);
    }
  }
  signature.finish(module_.attributes[own], type.element, convention);
}

}  // namespace comber::import::bitcode
