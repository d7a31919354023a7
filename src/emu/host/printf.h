#pragma once

#include <span>
#include <string>
#include <string_view>

namespace comber::emu {

/// The text of a message from HIP's printf: the format and then the arguments, each padded to eight bytes.
std::string format_hip_message(std::string_view message);

/// The text of the records in OpenCL's printf buffer. `formats` are the metadata's entries for them.
std::string format_opencl_records(std::string_view records, std::span<const std::string_view> formats);

}  // namespace comber::emu
