#pragma once

#include <string>
#include <string_view>

namespace comber {

/// The whole of a file; `-` is standard input. Fails with the path and the system's reason.
std::string read_file(const std::string& path);

/// Replaces a file in one step, so that a failure leaves the old one as it was; `-` is standard output.
/// Symbolic links are followed. Devices, pipes and open descriptors such as `/dev/fd/3` are written in place.
void write_file(const std::string& path, std::string_view bytes);

/// Fails if writing `output` would destroy `input`, under whatever names.
void require_different_files(const std::string& input, const std::string& output);

/// `text` without a leading UTF-8 byte-order mark.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

}  // namespace comber
