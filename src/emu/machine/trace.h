#pragma once

#include <cstdio>

#include "emu/machine/wave.h"

namespace comber::emu {

/// Prints an instruction that has just run, and the values of its results.
void print_trace(std::FILE* file, const Wave& wave, const Step& step);

}  // namespace comber::emu
