#include "import/read/llvm_limits.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <vector>

#include "import/source.h"
#include "support/error.h"

namespace comber::import {
namespace {

class LimitChecker {
 public:
  explicit LimitChecker(std::string_view text) : text_(text) {}

  void run() {
    for (size_t at = 0; at < text_.size(); ++at) {
      const char c = text_[at];
      if (c == '"' || c == ';') at = std::min(text_.find_first_of(c == '"' ? "\"" : "\r\n", at + 1), text_.size());
      if (c == '%' && (depth_ == 0 || in_type_)) at = read_name(at) - 1;
      if (c == '<') check_vector(at);
      if ((c == ')' || c == ']' || c == '}' || c == '>') && depth_ != 0 && --depth_ == 0) in_type_ = false;
      if ((c == '(' || c == '[' || c == '{' || c == '<') && ++depth_ > type_depth_limit)
        refuse(at, fmt::format("brackets nest more deeply than the limit of {}", type_depth_limit));
    }
    for (NamedType& type : types_) height(type, 0);
  }

 private:
  struct NamedType {
    size_t position;
    std::vector<llvm::StringRef> members;
    unsigned height = 0;
  };

  [[noreturn]] void refuse(size_t at, std::string message) const {
    throw Error({.line = static_cast<uint32_t>(text_.take_front(at).count('\n') + 1),
                 .column = static_cast<uint32_t>(at - text_.rfind('\n', at)),
                 .message = std::move(message)});
  }

  void check_vector(size_t at) const {
    llvm::StringRef rest = text_.substr(at + 1).ltrim();
    uint64_t count = 0;
    if (!rest.consumeInteger(10, count) && count > vector_length_limit && rest.ltrim().starts_with("x"))
      refuse(at, fmt::format("a vector of {} elements is outside the limit of {}", count, vector_length_limit));
  }

  /// Notes the definition of a type, or a member of one. Gives the position after the name.
  size_t read_name(size_t at) {
    const llvm::StringRef rest = text_.substr(at + 1);
    const llvm::StringRef name =
        rest.starts_with("\"")
            ? rest.take_front(std::min(rest.find('"', 1), rest.size()) + 1)
            : rest.take_while([](char c) { return llvm::isAlnum(c) || llvm::StringRef("-$._").contains(c); });
    llvm::StringRef after = rest.drop_front(name.size()).ltrim();
    if (depth_ != 0) {
      const bool is_pointee = after.starts_with("*") || after.starts_with("addrspace") || after.starts_with("(");
      if (!is_pointee) types_.back().members.push_back(name.trim('"'));
    } else if (after.consume_front("=") && after.ltrim().starts_with("type")) {
      in_type_ = !after.ltrim().drop_front(4).ltrim().starts_with("opaque");
      indices_[name.trim('"')] = types_.size();
      types_.push_back({at});
    }
    return at + 1 + name.size();
  }

  /// A cycle is left to LLVM.
  unsigned height(NamedType& type, unsigned depth) {
    if (type.height == 0 && depth <= type_depth_limit) {
      unsigned tallest = type.height = 1;
      for (const llvm::StringRef member : type.members) {
        const auto found = indices_.find(member);
        if (found != indices_.end()) tallest = std::max(tallest, 1 + height(types_[found->second], depth + 1));
      }
      type.height = tallest;
    }
    if (depth + type.height > type_depth_limit)
      refuse(type.position, fmt::format("types nest more deeply than the limit of {}", type_depth_limit));
    return type.height;
  }

  llvm::StringRef text_;
  unsigned depth_ = 0;
  bool in_type_ = false;
  std::vector<NamedType> types_;
  llvm::StringMap<size_t> indices_;
};

class AliasShortener {
 public:
  /// How many aliases a constant leads through, once they are shortened.
  unsigned visit(llvm::Constant* constant) {
    if (!llvm::isa_and_nonnull<llvm::GlobalAlias, llvm::ConstantExpr>(constant)) return 0;
    // A cycle ends here, and is left for the verifier to report.
    if (const auto [known, is_new] = depths_.try_emplace(constant, 0); !is_new) return known->second;
    unsigned depth = 0;
    for (llvm::Value* const operand : constant->operand_values())
      depth = std::max(depth, visit(llvm::dyn_cast_or_null<llvm::Constant>(operand)));
    if (auto* const alias = llvm::dyn_cast<llvm::GlobalAlias>(constant); alias != nullptr && !skip_link(*alias))
      ++depth;
    if (depth > source::constant_depth_limit)
      fail("aliases nest more deeply than the limit of {}", source::constant_depth_limit);
    return depths_[constant] = depth;
  }

 private:
  /// Links that the verifier may object to stay.
  static bool skip_link(llvm::GlobalAlias& alias) {
    auto* const next = llvm::dyn_cast_or_null<llvm::GlobalAlias>(alias.getAliasee());
    if (next == nullptr || next->isInterposable() || next->getType() != alias.getType() ||
        next->hasAvailableExternallyLinkage() != alias.hasAvailableExternallyLinkage())
      return false;
    alias.setOperand(0, next->getAliasee());
    return true;
  }

  llvm::DenseMap<const llvm::Constant*, unsigned> depths_;
};

}  // namespace

void shorten_alias_chains(llvm::Module& module) {
  AliasShortener shortener;
  for (llvm::GlobalAlias& alias : module.aliases()) shortener.visit(&alias);
}

void check_text_limits(std::string_view text) { LimitChecker(text).run(); }

void run_on_deep_stack(size_t input_bytes, const std::function<void()>& work) {
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } job{work};
  const auto run = [](void* context) -> void* {
    Job& own = *static_cast<Job*>(context);
    try {
      own.work();
    } catch (...) {
      own.failure = std::current_exception();
    }
    return nullptr;
  };
  // A link of a chain of metadata takes a few bytes of input, and a few hundred of stack. Unused pages cost nothing.
  constexpr size_t least_bytes = 8 << 20;
  constexpr size_t most_bytes = size_t{4} << 30;
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::min(least_bytes + 64 * input_bytes, most_bytes));
  pthread_t thread{};
  const int error = ::pthread_create(&thread, &attributes, run, &job);
  ::pthread_attr_destroy(&attributes);
  if (error != 0) fail("cannot start the thread for LLVM's reader: {}", std::strerror(error));
  ::pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace comber::import
