#include "fuzz.h"
#include "import/import.h"

void try_input(const std::string& input) {
  if (!input.starts_with("BC\xc0\xde")) return;
  comber::ThreadPool pool(1);
  comber::import::import_module(
      {.bytes = input, .file_name = "input.bc", .cpu = "gfx942", .reader = comber::import::Reader::own}, pool);
}
