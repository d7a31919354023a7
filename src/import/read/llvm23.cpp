#include "import/read/llvm23.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <bit>

#include "support/error.h"

namespace comber::import::source {
namespace {

constexpr std::array<std::string_view, 4> new_mode_names{"ieee", "preservesign", "positivezero", "dynamic"};
constexpr std::array<std::string_view, 4> old_mode_names{"ieee", "preserve-sign", "positive-zero", "dynamic"};

const llvm::fltSemantics& semantics_of(TypeId type) {
  if (type == half_type) return llvm::APFloat::IEEEhalf();
  if (type == bfloat_type) return llvm::APFloat::BFloat();
  return type == float_type ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEdouble();
}

bool is_in_word(char c) { return llvm::isAlnum(c) || c == '.' || c == '_' || c == '$' || c == '-' || c == '+'; }

llvm::StringRef take_word(llvm::StringRef& text) {
  const llvm::StringRef word = text.take_while(is_in_word);
  text = text.drop_front(word.size());
  return word;
}

std::optional<llvm::APFloat> take_special(llvm::StringRef word, llvm::StringRef& rest, const llvm::fltSemantics& type) {
  const bool is_negative = word[0] == '-';
  const llvm::StringRef name = word.drop_front();
  if (name == "inf") return llvm::APFloat::getInf(type, is_negative);
  if (name == "qnan") return llvm::APFloat::getQNaN(type, is_negative);
  llvm::APInt payload;
  if ((name != "nan" && name != "snan") || !rest.consume_front("(") || take_word(rest).getAsInteger(0, payload) ||
      !rest.consume_front(")"))
    return std::nullopt;
  return (name == "nan" ? llvm::APFloat::getQNaN : llvm::APFloat::getSNaN)(type, is_negative, &payload);
}

/// `output` or `output|input`, as two bits for each.
std::optional<uint64_t> mode_number(llvm::StringRef text) {
  const auto [output, input] = text.split('|');
  const auto number = [](llvm::StringRef name) {
    return static_cast<uint64_t>(std::ranges::find(new_mode_names, std::string_view(name.trim())) -
                                 new_mode_names.begin());
  };
  const std::array numbers{number(output), number(input.empty() ? output : input)};
  if (std::ranges::max(numbers) == new_mode_names.size()) return std::nullopt;
  return numbers[0] | numbers[1] << 2;
}

/// LLVM 22 spells a half or a bfloat by its bits, and a float as a double.
std::string old_spelling(uint64_t bits, TypeId type) {
  if (type == half_type || type == bfloat_type) return fmt::format("0x{}{:04X}", type == half_type ? 'H' : 'R', bits);
  if (type == float_type) {
    const bool is_special = (bits >> 23 & 0xff) == 0xff;
    const llvm::APFloat value(llvm::APFloat::IEEEsingle(), llvm::APInt(32, bits));
    bits = is_special ? bits >> 31 << 63 | uint64_t{0x7ff} << 52 | (bits & 0x7fffff) << 29
                      : std::bit_cast<uint64_t>(value.convertToDouble());
  }
  return fmt::format("0x{:016X}", bits);
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : rest_(text) { output_.reserve(text.size() + text.size() / 16); }

  std::string run() {
    while (!rest_.empty()) {
      const char first = rest_[0];
      if (first == '"' || first == ';') {
        copy(std::min(rest_.find(first == '"' ? '"' : '\n', 1), rest_.size() - 1) + 1);
      } else if (first == '%' || first == '@' || first == '!' || first == '#') {
        copy(1 + rest_.drop_front().take_while(is_in_word).size());
      } else if (is_in_word(first)) {
        rewrite_word();
      } else {
        copy(1);
      }
    }
    return std::move(output_);
  }

 private:
  void copy(size_t count) {
    output_ += rest_.take_front(count);
    rest_ = rest_.drop_front(count);
  }

  /// A constant has the float type that was named last.
  bool rewrite_float(llvm::StringRef word) {
    const bool is_number = word.contains('.') && (llvm::isDigit(word[0]) || word[0] == '-');
    const bool is_special = word[0] == '+' || (word[0] == '-' && word.size() > 1 && llvm::isAlpha(word[1]));
    if (type_ == void_type || rest_.substr(word.size()).starts_with(":")) return false;
    std::string_view text = rest_;
    const auto bits = is_number || is_special || word.starts_with("f0x") ? take_float(text, type_) : std::nullopt;
    if (!bits) return false;
    output_ += old_spelling(*bits, type_);
    rest_ = text;
    return true;
  }

  bool rewrite_denormal_modes() {
    constexpr llvm::StringRef start = "denormal_fpenv(";
    if (!rest_.starts_with(start)) return false;
    const auto [inside, after] = rest_.drop_front(start.size()).split(')');
    const std::optional<DenormalModes> modes = denormal_modes(std::string_view(inside));
    if (!modes) return false;
    output_ += fmt::format(R"("denormal-fp-math"="{}" "denormal-fp-math-f32"="{}")", (*modes)[0], (*modes)[1]);
    rest_ = after;
    return true;
  }

  /// As a label is.
  [[nodiscard]] bool is_at_line_start() const { return output_.empty() || output_.back() == '\n'; }

  /// One name stands for all of a target's own kinds of memory.
  bool rewrite_target_memory(llvm::StringRef word) {
    if (word != "target_mem" || is_at_line_start() || !rest_.consume_front("target_mem: ")) return false;
    output_ += fmt::format("target_mem0: {}, target_mem1: ", std::string_view(rest_.take_while(llvm::isAlpha)));
    return true;
  }

  static bool is_byte_type(llvm::StringRef word) {
    return word.consume_front("b") && !word.empty() && llvm::all_of(word, llvm::isDigit);
  }

  /// Bytes become integers, so a bitcast between them and pointers needs another name.
  bool rewrite_bytes(llvm::StringRef word) {
    llvm::StringRef after = rest_.drop_front(word.size());
    if (is_byte_type(word) && !after.starts_with(":")) {
      output_.append("i").append(word.drop_front());
    } else if (word == "bitcast") {
      const auto scalar_of = [](llvm::StringRef type) {
        type = type.ltrim(" (");
        return (type.starts_with("<") ? type.split(" x ").second : type).take_while(llvm::isAlnum);
      };
      constexpr size_t longest_operand = 1024;
      const llvm::StringRef from = scalar_of(after);
      const llvm::StringRef to = scalar_of(after.take_front(longest_operand).split(" to ").second);
      const bool gives_pointer = is_byte_type(from) && to == "ptr";
      output_ += gives_pointer ? "inttoptr" : from == "ptr" && is_byte_type(to) ? "ptrtoint" : "bitcast";
    } else {
      return false;
    }
    rest_ = after;
    return true;
  }

  void rewrite_word() {
    const llvm::StringRef word = rest_.take_while(is_in_word);
    if (rewrite_float(word) || rewrite_denormal_modes() || rewrite_target_memory(word) || rewrite_bytes(word)) return;
    constexpr std::array<llvm::StringRef, 8> fast_math{"nnan",     "ninf", "nsz",     "arcp",
                                                       "contract", "afn",  "reassoc", "fast"};
    if (is_after_conversion_ && llvm::is_contained(fast_math, word)) {
      rest_ = rest_.drop_front(word.size());
      return;
    }
    is_after_conversion_ = word == "sitofp" || word == "uitofp" || (is_after_conversion_ && word == "nneg");
    if (word == "half") type_ = half_type;
    if (word == "bfloat") type_ = bfloat_type;
    if (word == "float") type_ = float_type;
    if (word == "double") type_ = double_type;
    if (word == "fp128" || word == "x86_fp80" || word == "ppc_fp128") type_ = void_type;
    copy(word.size());
  }

  llvm::StringRef rest_;
  std::string output_;
  TypeId type_ = void_type;
  bool is_after_conversion_ = false;
};

}  // namespace

std::optional<uint64_t> take_float(std::string_view& text, TypeId type) {
  const llvm::fltSemantics& semantics = semantics_of(type);
  llvm::StringRef rest = text;
  llvm::StringRef word = take_word(rest);
  uint64_t bits = 0;
  if (word.consume_front("f0x")) {
    if (4 * word.size() != llvm::APFloat::getSizeInBits(semantics) || word.getAsInteger(16, bits)) return std::nullopt;
  } else if (word.size() > 1 && (word[0] == '+' || word[0] == '-') && llvm::isAlpha(word[1])) {
    const std::optional<llvm::APFloat> special = take_special(word, rest, semantics);
    if (!special) return std::nullopt;
    bits = special->bitcastToAPInt().getZExtValue();
  } else {
    if (!word.contains('.')) return std::nullopt;
    llvm::APFloat number(semantics);
    const auto status = llvm::expectedToOptional(number.convertFromString(word, llvm::APFloat::rmNearestTiesToEven));
    if (!status || number.isInfinity() || (number.isZero() && *status != llvm::APFloat::opOK)) return std::nullopt;
    bits = number.bitcastToAPInt().getZExtValue();
  }
  text = rest;
  return bits;
}

std::optional<DenormalModes> denormal_modes(std::string_view text) {
  auto [general, single] = llvm::StringRef(text).split("float:");
  general = general.trim().rtrim(',');
  const std::optional<uint64_t> all = general.empty() ? 0 : mode_number(general);
  const std::optional<uint64_t> of_floats = single.empty() ? all : mode_number(single);
  if (!all || !of_floats) return std::nullopt;
  return denormal_modes(*all | *of_floats << 4);
}

DenormalModes denormal_modes(uint64_t number) {
  const auto pair = [](uint64_t bits) {
    return fmt::format("{},{}", old_mode_names[bits & 3], old_mode_names[bits >> 2 & 3]);
  };
  return {pair(number), pair(number >> 4)};
}

void add_denormal_modes(Module& module, Attributes& attributes, DenormalModes modes) {
  if (modes[0] != "ieee,ieee") attributes.strings.emplace_back("denormal-fp-math", module.own(modes[0]));
  if (modes[1] != modes[0]) attributes.strings.emplace_back("denormal-fp-math-f32", module.own(std::move(modes[1])));
}

std::string older_twin(std::string_view intrinsic) {
  if (intrinsic == "llvm.amdgcn.asyncmark") return "llvm.amdgcn.s.barrier";
  if (intrinsic == "llvm.amdgcn.wait.asyncmark") return "llvm.amdgcn.s.wait.asynccnt";
  std::string name(intrinsic);
  if (name.starts_with("llvm.amdgcn.load.async.to.lds") || name.ends_with(".load.async.lds"))
    name.erase(name.find(".async"), std::string_view(".async").size());
  return name;
}

std::string in_older_syntax(std::string_view text) { return Rewriter(text).run(); }

}  // namespace comber::import::source
