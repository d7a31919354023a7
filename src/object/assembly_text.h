#pragma once

#include <string>
#include <string_view>

#include "isa/target.h"
#include "object/descriptor.h"
#include "object/elf.h"

/// Pieces of assembly text that the compiler and the disassembler both print.
namespace comber::object {

/// `amdgcn-amd-amdhsa--` and the target id.
std::string target_name(const isa::Target& target);

/// The name itself if it is a plain identifier, else in quotes.
std::string symbol_text(std::string_view name);
/// A string in quotes, with escapes.
std::string quoted(std::string_view bytes);
/// What follows a symbol in an operand, such as `@rel32@lo`; empty for a type that has no spelling.
std::string_view relocation_suffix(RelocationType type);

void print_target(const isa::Target& target, unsigned version, std::string& text);
/// The directives that give a symbol its binding, visibility and type.
void print_attributes(std::string_view name, SymbolType type, Binding binding, Visibility visibility,
                      std::string& text);
void print_bytes(std::string_view bytes, std::string& text);
void print_descriptor(const isa::Target& target, std::string_view kernel, const KernelDescriptor& descriptor,
                      std::string& text);
void print_metadata(std::string_view messagepack, std::string& text);

}  // namespace comber::object
