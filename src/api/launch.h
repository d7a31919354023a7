#pragma once

#include "api/call.h"
#include "emu/emulator.h"

/// What comber_run and comber_device_launch share.
namespace comber::api {

/// These throw BadArgument.
emu::Launch convert(const comber_launch* given, const object::CodeObject& code);
emu::Options options_of(const comber_launch& launch);

/// Gives the call the launch's warnings.
void add_findings(Call& call, const emu::Report& report);

}  // namespace comber::api
