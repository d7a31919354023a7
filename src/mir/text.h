#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mir/function.h"

namespace comber::mir {

/// The text form, which `parse` reads back.
std::string to_text(const Function& function);
/// One instruction, without indentation or a line end.
std::string to_text(const Function& function, const Inst& inst);

/// Reads functions, and adds their symbols and FunctionInfo to `program`, which must outlive them.
/// Fails with the line of the first mistake.
std::vector<Function> parse(std::string_view text, const isa::Target& target, Program& program);

}  // namespace comber::mir
