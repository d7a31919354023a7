#pragma once

#include <string>

#include "object/code_object.h"

namespace comber::assembler {

/// The loadable contents of an object as assembly that assembles again: labels for branches and for addresses taken
/// from the program counter, data, descriptors and metadata. Bytes that are no instruction become `.long`.
/// With `show_encoding`, a comment gives each instruction's address and dwords.
std::string disassemble(const object::CodeObject& code, bool show_encoding);

}  // namespace comber::assembler
