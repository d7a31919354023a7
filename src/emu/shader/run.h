#pragma once

#include "emu/emulator.h"

namespace comber::emu {

/// Runs one workgroup of a shader that was compiled for Mesa. It fails as `run_kernel` does.
Report run_shader(const object::CodeObject& code, const Launch& launch, const ShaderLaunch& shader,
                  const Options& options);

}  // namespace comber::emu
