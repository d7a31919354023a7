#include "emu/launch/launch_file.h"

#include "fuzz.h"
#include "support/file.h"

/// The working directory holds the arrays that the seeds name. A launch that might name any other file is skipped.
void try_input(const std::string& input) {
  for (const char* way_out : {"\"/", "..", "\\", "\"-\""}) {
    if (input.find(way_out) != std::string::npos) return;
  }
  std::remove("launch.json");  // Replacing a file waits for the disk.
  comber::write_file("launch.json", input);
  static_cast<void>(comber::emu::LaunchFile("launch.json").mismatches());
}
