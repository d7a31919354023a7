#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// What a report needs to speak of a kernel as its author does.
namespace comber::object {

struct CodeObject;

/// `file:line:column` of the instruction at an address of a linked code object, from a line table of DWARF 2 to 5.
/// A place in a header, such as that of `atomicAdd`, is followed by the last one before it that is in none.
/// Empty if no table says, or if it is damaged.
std::string source_place(const CodeObject& code, uint64_t address);

/// A symbol as C++ spells it; any other name is kept.
std::string demangle(std::string_view name);
/// Whether `text` is part of a symbol's name, as it stands or demangled.
bool name_contains(std::string_view name, std::string_view text);

}  // namespace comber::object
