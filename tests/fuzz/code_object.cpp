#include "assembler/disassembler.h"
#include "check/check.h"
#include "fuzz.h"
#include "object/bundle.h"

void try_input(const std::string& input) {
  namespace object = comber::object;
  object::find_bundled_code(input);
  const object::CodeObject code = object::read_code_object(input);
  comber::check::check(code);
  comber::assembler::disassemble(code, true);
  // A header may fairly ask for gigabytes of zeros or of alignment.
  constexpr uint64_t small = 1 << 20;
  for (const object::Segment& segment : code.segments) {
    if (segment.address + segment.size > small) return;
  }
  for (const object::Section& section : code.sections) {
    if (section.alignment > small) return;
  }
  code.relocatable ? object::link(code) : object::load_image(code, 0x10000);
}
