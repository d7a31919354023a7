#include "assembler/assembler.h"
#include "fuzz.h"

void try_input(const std::string& input) {
  const bool names_chip = input.find(".amdgcn_target") != std::string::npos;
  comber::assembler::Assembled result =
      comber::assembler::assemble(input, "input.s", {.cpu = names_chip ? "" : "gfx942"});
  comber::object::write_relocatable(result.object);
  comber::object::write_linked(std::move(result.object));
}
