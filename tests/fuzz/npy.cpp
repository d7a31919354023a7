#include "emu/launch/npy.h"

#include "fuzz.h"

void try_input(const std::string& input) { comber::emu::parse_npy(input); }
