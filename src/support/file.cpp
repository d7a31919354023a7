#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "support/error.h"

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

/// Devices, pipes and the names of open descriptors cannot be replaced.
void write_in_place(const std::string& path, std::string_view bytes) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (file.number() < 0 || !write_all(file.number(), bytes) || !file.close()) fail_with_reason(path, "write");
}

/// Renaming over a file makes ext4 and btrfs start writing to the disk, which takes longer than a small compilation.
/// An exchange is as atomic, and does not.
bool replace(const std::string& target, const std::string& temporary) {
  if (::renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) != 0)
    return ::rename(temporary.c_str(), target.c_str()) == 0;
  ::unlink(temporary.c_str());
  return true;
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
  if (path == "-" || path == "/dev/stdout") {
    if (std::fflush(stdout) != 0 || !write_all(STDOUT_FILENO, bytes)) fail_with_reason("standard output", "write");
    return;
  }
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  const bool names_descriptor = path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  if (exists && (names_descriptor || !S_ISREG(status.st_mode))) {
    write_in_place(path, bytes);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) fail_with_reason(path, "write");

  // Writing through a symbolic link keeps the link.
  std::array<char, PATH_MAX> resolved{};
  const std::string target = exists && ::realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
  const std::string temporary = fmt::format("{}.comber-{}.tmp", target.substr(0, target.rfind('/') + 1), ::gettid());
  ::unlink(temporary.c_str());
  Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.number() < 0) fail_with_reason(path, "write");
  if (exists) ::fchmod(file.number(), status.st_mode & 0777);
  if (!write_all(file.number(), bytes) || !file.close() || !replace(target, temporary)) {
    const int code = errno;
    ::unlink(temporary.c_str());
    fail_with_reason(path, "write", code);
  }
}

}  // namespace comber
