#pragma once

#include <string>
#include <vector>

#include "abi/registers.h"
#include "emit/module.h"

/// What Mesa and PAL are told about a module's shaders.
namespace comber::emit {

abi::ShaderUsage shader_usage(const FinishedModule& module, size_t function);

/// The sections that describe the shaders: `.AMDGPU.config` and the listing, or PAL's note.
std::vector<object::OutputSection> shader_sections(const FinishedModule& module);
/// The same as assembly.
void print_shader_sections(const FinishedModule& module, std::string& text);

}  // namespace comber::emit
