#include "object/assembly_text.h"

#include <algorithm>

#include "object/metadata.h"
#include "support/error.h"

namespace comber::object {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_plain_name(std::string_view name) {
  const auto plain = [](char letter) {
    return ((letter | 32) >= 'a' && (letter | 32) <= 'z') || is_digit(letter) || letter == '_' || letter == '.' ||
           letter == '$';
  };
  if (name.empty() || name == "." || name[0] == '$' || is_digit(name[0])) return false;
  return (name[0] != '.' || !is_digit(name[1])) && std::ranges::all_of(name, plain);
}

}  // namespace

std::string target_name(const isa::Target& target) { return "amdgcn-amd-amdhsa--" + target.id(); }

std::string symbol_text(std::string_view name) {
  if (is_plain_name(name)) return std::string(name);
  // LLVM's assembler knows no other escapes in a name.
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

std::string quoted(std::string_view bytes) {
  std::string text = "\"";
  for (const char letter : bytes) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code > '~') {
      text += {'\\', static_cast<char>('0' + code / 64), static_cast<char>('0' + code / 8 % 8),
               static_cast<char>('0' + code % 8)};
      continue;
    }
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

std::string_view relocation_suffix(RelocationType type) {
  switch (type) {
    case RelocationType::abs32_lo: return "@abs32@lo";
    case RelocationType::abs32_hi: return "@abs32@hi";
    case RelocationType::abs64: return "@abs64";
    case RelocationType::rel32_lo: return "@rel32@lo";
    case RelocationType::rel32_hi: return "@rel32@hi";
    case RelocationType::rel64: return "@rel64";
    case RelocationType::gotpcrel: return "@gotpcrel";
    case RelocationType::gotpcrel32_lo: return "@gotpcrel32@lo";
    case RelocationType::gotpcrel32_hi: return "@gotpcrel32@hi";
    default: return {};
  }
}

void print_target(const isa::Target& target, unsigned version, std::string& text) {
  if (version == 0) return;
  text += fmt::format("\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {}\n", target_name(target), version);
}

void print_attributes(std::string_view name, SymbolType type, Binding binding, Visibility visibility,
                      std::string& text) {
  const std::string symbol = symbol_text(name);
  if (binding != Binding::local)
    text += fmt::format("\t.{}\t{}\n", binding == Binding::weak ? "weak" : "globl", symbol);
  if (visibility != Visibility::normal) {
    text += fmt::format("\t.{}\t{}\n", visibility == Visibility::protected_ ? "protected" : "hidden", symbol);
  }
  if (type == SymbolType::function || type == SymbolType::object) {
    text += fmt::format("\t.type\t{},@{}\n", symbol, type == SymbolType::function ? "function" : "object");
  }
}

void print_bytes(std::string_view bytes, std::string& text) {
  constexpr size_t bytes_per_line = 32;
  while (!bytes.empty()) {
    const size_t zeros = std::min(bytes.find_first_not_of('\0'), bytes.size());
    const bool blank = zeros >= bytes_per_line || zeros == bytes.size();
    const size_t count = blank ? zeros : std::min(bytes_per_line, bytes.size());
    text += blank ? fmt::format("\t.zero\t{}\n", count) : fmt::format("\t.ascii\t{}\n", quoted(bytes.substr(0, count)));
    bytes.remove_prefix(count);
  }
}

void print_descriptor(const isa::Target& target, std::string_view kernel, const KernelDescriptor& descriptor,
                      std::string& text) {
  text += fmt::format("\t.amdhsa_kernel {}\n", symbol_text(kernel));
  for (const DescriptorField& field : descriptor_fields()) {
    if (field.exists_on(target)) text += fmt::format("\t\t.amdhsa_{} {}\n", field.name, descriptor.*field.member);
  }
  text += "\t.end_amdhsa_kernel\n";
}

void print_metadata(std::string_view messagepack, std::string& text) {
  text += fmt::format("\t.amdgpu_metadata\n{}\t.end_amdgpu_metadata\n", metadata_to_yaml(messagepack));
}

}  // namespace comber::object
