#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include <charconv>
#include <optional>
#include "support/error.h"
#include "support/held_signals.h"

namespace comber {
namespace {

constexpr size_t largest_input = size_t{2} << 30;

[[noreturn]] void fail_with_reason(const std::string& path, std::string_view action, int code = errno) {
  throw Error({.file = path, .message = fmt::format("cannot {}: {}", action, std::strerror(code))});
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  [[nodiscard]] int number() const { return number_; }
  /// Some file systems report a full disk only here.
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

/// The descriptor of this process that a path names.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    int number = 0;
    if (!path.starts_with(folder)) continue;
    const auto [end, error] = std::from_chars(path.begin() + folder.size(), path.end(), number);
    if (error == std::errc() && end == path.end()) return number;
  }
  return std::nullopt;
}

bool is_open_file(const std::string& path) { return descriptor_named(path) || path.starts_with("/proc/"); }

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Where a chain of symbolic links ends, whether or not a file is there.
std::string follow_links(const std::string& path) {
  constexpr unsigned most_links = 40;
  std::string target = path;
  std::array<char, PATH_MAX> text{};
  for (unsigned links = 0; links < most_links; ++links) {
    const ssize_t size = is_open_file(target) ? 0 : ::readlink(target.c_str(), text.data(), text.size());
    if (size <= 0) return target;
    target = (text[0] == '/' ? "" : folder_of(target)) + std::string(text.data(), size);
  }
  fail_with_reason(path, "write", ELOOP);
}

/// Makes a file beside `target`, and gives its descriptor. Another container may run a thread of the same number.
int create_temporary(const std::string& target, std::string& name) {
  for (unsigned attempt = 0;; ++attempt) {
    name = fmt::format("{}.comber-{}-{}.tmp", folder_of(target), ::gettid(), attempt);
    const int file = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 || errno != EEXIST) return file;
  }
}

}  // namespace

std::string read_file(const std::string& path) {
  const Descriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail_with_reason(path, "read");
  const size_t expected = S_ISREG(status.st_mode) ? status.st_size + 1 : 1 << 16;
  std::string bytes;
  size_t size = 0;
  for (;;) {
    if (size == bytes.size()) {
      const size_t room = size == 0 ? expected : 2 * size;
      if (room > largest_input) throw Error({.file = path, .message = "the file is larger than the limit of 2 GiB"});
      bytes.resize(room);
    }
    const ssize_t count = ::read(file.number(), bytes.data() + size, bytes.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_with_reason(path, "read");
    if (count > 0) size += count;
  }
  bytes.resize(size);
  return bytes;
}

void write_file(const std::string& path, std::string_view bytes) {
  const std::string target = path == "-" ? "/dev/stdout" : follow_links(path);
  // Opening it again would lose its position, and whether it appends.
  if (const std::optional<int> descriptor = descriptor_named(target)) {
    if (std::fflush(stdout) != 0 || !write_all(*descriptor, bytes))
      fail_with_reason(descriptor == STDOUT_FILENO ? "standard output" : path, "write");
    return;
  }
  struct stat status{};
  const bool exists = ::stat(target.c_str(), &status) == 0;
  if (exists && (is_open_file(target) || !S_ISREG(status.st_mode))) {
    Descriptor file(::open(target.c_str(), O_WRONLY | O_CLOEXEC | (S_ISREG(status.st_mode) ? O_APPEND : 0)));
    if (file.number() < 0 || !write_all(file.number(), bytes) || !file.close()) fail_with_reason(path, "write");
    return;
  }
  if (exists && ::access(target.c_str(), W_OK) != 0) fail_with_reason(path, "write");

  const HeldSignals held;
  std::string temporary;
  Descriptor file(create_temporary(target, temporary));
  if (file.number() < 0) fail_with_reason(path, "write");
  if (exists) ::fchmod(file.number(), status.st_mode & 0777);
  // File systems write the data out before they record a rename over another file.
  if (!write_all(file.number(), bytes) || !file.close() || ::rename(temporary.c_str(), target.c_str()) != 0) {
    const int code = errno;
    ::unlink(temporary.c_str());
    fail_with_reason(path, "write", code);
  }
}

void require_different_files(const std::string& input, const std::string& output) {
  struct stat from{};
  struct stat to{};
  if ((input == "-" ? ::fstat(STDIN_FILENO, &from) : ::stat(input.c_str(), &from)) != 0) return;
  if ((output == "-" ? ::fstat(STDOUT_FILENO, &to) : ::stat(output.c_str(), &to)) != 0) return;
  if (S_ISREG(from.st_mode) && from.st_dev == to.st_dev && from.st_ino == to.st_ino)
    throw Error({.file = output == "-" ? input : output, .message = "the output would overwrite the input"});
}

}  // namespace comber
