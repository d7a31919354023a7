#include "cli/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace comber::cli {
namespace {

std::string with_dashes(std::string_view names) {
  std::string result;
  for (const std::string& name : CLI::detail::split(std::string(names), ',')) {
    result += (result.empty() ? "" : ",") + std::string(name.size() == 1 ? "-" : "--") + name;
  }
  return result;
}

}  // namespace

struct Arguments::Parser {
  CLI::App app;
  std::string heading = "Options";
  std::map<std::string, std::string> implied_values;
  CLI::Option* operands_option = nullptr;
  std::vector<std::string>* operands = nullptr;

  template <typename T>
  CLI::Option* add(std::string_view name, T& value, std::string_view meaning, std::string_view help) {
    return app.add_option(with_dashes(name), value, std::string(help))
        ->option_text(std::string(meaning))
        ->group(heading)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }

  /// Rewrites llc's spellings, `-mcpu=gfx942` and `-O=2`, into the usual ones.
  [[nodiscard]] std::string conventional(const std::string& word) const {
    if (word.size() < 3 || word[0] != '-') return word;
    const size_t start = word[1] == '-' ? 2 : 1;
    const size_t equals = word.find('=');
    const std::string name = word.substr(start, equals - start);
    if (name.size() == 1) return "-" + name + (equals == std::string::npos ? "" : word.substr(equals + 1));
    const auto implied = implied_values.find("--" + word.substr(start));
    if (implied != implied_values.end()) return implied->first + "=" + implied->second;
    if (app.get_option_no_throw("--" + name) != nullptr) return "--" + word.substr(start);
    if (start == 1 && name[0] == 'I') return word;
    if (name.size() == 2 && name[0] == 'O') return "-" + name;
    // Anything else but a number or a path after one letter is a misspelt long option, not that letter's value.
    const bool looks_long = equals != std::string::npos || name.find_first_of("0123456789./") == std::string::npos;
    return looks_long ? "--" + word.substr(start) : word;
  }
};

Arguments::Arguments(std::string_view program, std::string_view summary, std::string_view examples)
    : parser_(std::make_unique<Parser>()) {
  parser_->app.name(std::string(program))->description(std::string(summary));
  parser_->app.get_formatter()->column_width(34);
  parser_->app.get_formatter()->label("Positionals", "Operands");
  if (!examples.empty()) parser_->app.footer(fmt::format("Examples:\n{}", examples));
}

Arguments::~Arguments() = default;

void Arguments::heading(std::string_view title) { parser_->heading = title; }

void Arguments::flag(std::string_view name, bool& value, std::string_view help) {
  parser_->app.add_flag(with_dashes(name), value, std::string(help))->group(parser_->heading);
}

void Arguments::option(std::string_view name, std::string& value, std::string_view meaning, std::string_view help) {
  parser_->add(name, value, meaning, help);
}

void Arguments::option(std::string_view name, uint32_t& value, std::string_view meaning, std::string_view help) {
  parser_->add(name, value, meaning, help);
}

void Arguments::option(std::string_view name, uint64_t& value, std::string_view meaning, std::string_view help) {
  parser_->add(name, value, meaning, help);
}

void Arguments::list(std::string_view name, std::vector<std::string>& values, std::string_view meaning,
                     std::string_view help) {
  parser_->add(name, values, meaning, help)->take_all()->delimiter(',')->allow_extra_args(false);
}

void Arguments::choice(std::string_view name, std::string& value, std::initializer_list<const char*> choices,
                       std::string_view help) {
  const std::vector<std::string> allowed(choices.begin(), choices.end());
  parser_->add(name, value, CLI::detail::join(allowed, "|"), help)->check(CLI::IsMember(allowed));
}

void Arguments::optional_choice(std::string_view name, std::string& value, std::initializer_list<const char*> choices,
                                std::string_view help) {
  const std::vector<std::string> allowed(choices.begin(), choices.end());
  parser_->add(name, value, "[=" + CLI::detail::join(allowed, "|") + "]", help)->check(CLI::IsMember(allowed));
  parser_->implied_values.emplace(with_dashes(name), allowed.front());
}

void Arguments::operand(std::string_view meaning, std::string& value, std::string_view help) {
  parser_->app.add_option(std::string(meaning), value, std::string(help))->required()->option_text(" ");
}

void Arguments::operands(std::string_view meaning, std::vector<std::string>& values, std::string_view help) {
  parser_->operands_option =
      parser_->app.add_option(std::string(meaning), values, std::string(help))->required()->option_text(" ");
  parser_->operands = &values;
}

bool Arguments::parse(std::span<const std::string> words) {
  // Operands after `--` are taken as they are: CLI11 would read `[a,b]` as a list.
  std::span<const std::string> literal;
  if (const size_t dashes = std::ranges::find(words, "--") - words.begin();
      parser_->operands != nullptr && dashes + 1 < words.size()) {
    literal = words.subspan(dashes + 1);
    words = words.first(dashes);
    parser_->operands_option->required(false);
  }
  std::vector<std::string> rewritten;
  bool operands_only = false;
  for (const std::string& word : words) {
    operands_only = operands_only || word == "--";
    // CLI11 would take the next word as the value of `--mattr=`.
    const bool empty_value = !operands_only && word.starts_with('-') && word.find('=') == word.size() - 1;
    if (!empty_value) rewritten.push_back(operands_only ? word : parser_->conventional(word));
  }
  std::ranges::reverse(rewritten);
  try {
    parser_->app.parse(rewritten);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", parser_->app.help());
    return false;
  } catch (const CLI::Error& error) {
    throw UsageError{error.what()};
  }
  for (const std::string& word : literal) parser_->operands->push_back(word);
  return true;
}

}  // namespace comber::cli
