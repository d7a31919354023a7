#pragma once

/// How `comber emulate` and the stand-in for HIP's runtime talk. The command sets these variables, and each process
/// appends a letter to the journal for each event, so that the count survives a crash.
namespace comber::emu::journal {

inline constexpr const char* chip_variable = "COMBER_EMULATE_CHIP";
inline constexpr const char* step_limit_variable = "COMBER_EMULATE_STEP_LIMIT";
inline constexpr const char* path_variable = "COMBER_EMULATE_JOURNAL";

enum class Event : char { start = 's', launch = 'l', warning = 'w', error = 'e' };

}  // namespace comber::emu::journal
