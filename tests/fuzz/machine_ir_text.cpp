#include "fuzz.h"
#include "mir/text.h"
#include "mir/verify.h"

void try_input(const std::string& input) {
  comber::Program program;
  const comber::isa::Target target =
      comber::isa::parse_target(input.find("gfx1") != std::string::npos ? "gfx1201" : "gfx942");
  for (const comber::mir::Function& function : comber::mir::parse(input, target, program)) {
    comber::mir::verify(function);
    comber::mir::to_text(function);
  }
}
