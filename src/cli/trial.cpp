#include "cli/trial.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include <cstring>
#include "support/error.h"

namespace comber::cli {
namespace {

/// Zero if unknown.
rlim_t mapped_bytes() {
  std::array<char, 32> text{};
  const int file = open("/proc/self/statm", O_RDONLY);
  if (file < 0) return 0;
  const ssize_t count = read(file, text.data(), text.size() - 1);
  close(file);
  if (count <= 0) return 0;
  return std::strtoul(text.data(), nullptr, 10) * sysconf(_SC_PAGESIZE);
}

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

/// The limits are some ten times what reading a sound module needs.
void confine(size_t input_bytes) {
  for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGALRM, SIGXCPU}) signal(fatal, SIG_DFL);
  prctl(PR_SET_DUMPABLE, 0);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const auto seconds = static_cast<unsigned>(5 + (input_bytes >> 18));
  lower_limit(RLIMIT_CPU, seconds);
  alarm(20 * seconds);  // Another thread may have held a lock when the copy was made.
  if (const rlim_t mapped = mapped_bytes()) lower_limit(RLIMIT_AS, mapped + (rlim_t{1} << 30) + 400 * input_bytes);
  // LLVM's fatal errors call exit, which must not run the program's own handlers.
  std::atexit([] { _exit(1); });
}

[[noreturn]] void refuse_without_trial(int code) {
  fail("cannot start the process in which LLVM's reader first tries this input: {}", std::strerror(code));
}

}  // namespace

bool survives(void (*work)(const void*), const void* context, size_t input_bytes) {
  // The answer comes through a pipe, since a parent that ignores SIGCHLD leaves no exit status to collect.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) refuse_without_trial(errno);
  char mark = 0;
  const pid_t child = fork();
  if (child == 0) {
    confine(input_bytes);
    try {
      work(context);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller will meet it again.
    } catch (...) {
      _exit(1);
    }
    _exit(write(ends[1], &mark, 1) == 1 ? 0 : 1);
  }
  const int fork_error = errno;
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  const bool survived = read(ends[0], &mark, 1) == 1;
  for (const int end : ends) close(end);
  if (child < 0) refuse_without_trial(fork_error);
  return survived;
}

}  // namespace comber::cli
