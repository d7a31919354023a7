#include "fuzz.h"
#include "import/import.h"

void try_input(const std::string& input) {
  comber::ThreadPool pool(1);
  comber::import::import_module(
      {.bytes = input, .file_name = "input.ll", .cpu = "gfx942", .reader = comber::import::Reader::own}, pool);
}
