#include "hipcc/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/error.h"
#include "support/file.h"

namespace comber::hipcc {
namespace {

/// A longer command line goes into a response file, which clang and all the tools that it calls can read.
constexpr size_t longest_command = 100'000;

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return ::access(name.c_str(), X_OK) == 0;
  const std::string folders = environment("PATH");
  for (size_t start = 0, end = 0; start < folders.size(); start = end + 1) {
    end = std::min(folders.find(':', start), folders.size());
    if (::access(fmt::format("{}/{}", folders.substr(start, end - start), name).c_str(), X_OK) == 0) return true;
  }
  return false;
}

Workshop::Workshop() {
  const std::string parent = environment("TMPDIR");
  folder_ = (parent.empty() ? "/tmp" : parent) + "/comber-XXXXXX";
  if (::mkdtemp(folder_.data()) == nullptr) fail("cannot make the folder '{}': {}", folder_, std::strerror(errno));
}

Workshop::~Workshop() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workshop::path(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

/// `log`, unless it is empty, receives all that the program prints.
pid_t Workshop::start(Words command, Words variables, const std::string& log) const {
  if (signals_.any_pending()) fail("interrupted");
  const auto name_of = [](std::string_view variable) { return variable.substr(0, variable.find('=')); };
  const Words given = variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::ranges::count(given, name_of(*variable), name_of) == 0) variables.emplace_back(*variable);
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  if (!log.empty()) {
    ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  static_cast<void>(std::fflush(nullptr));
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &signals_.earlier_mask());
  sigset_t ignored_here;
  ::sigemptyset(&ignored_here);
  ::sigaddset(&ignored_here, SIGXFSZ);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                   pointers_to(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot run '{}': {}", command[0], std::strerror(error));
  return child;
}

Ending Workshop::attend(Words command, Words variables) const {
  const pid_t child = start(std::move(command), std::move(variables), "");
  int status = 0;
  int received = 0;
  for (pid_t ended = 0; (ended = ::waitpid(child, &status, WNOHANG)) != child;) {
    if (ended < 0 && errno != EINTR) fail("cannot wait for the program: {}", std::strerror(errno));
    if (const int number = signals_.take(std::chrono::milliseconds(10))) ::kill(child, received = number);
  }
  if (received != 0) ::raise(received);  // It takes effect once the folder is gone.
  return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.status = WEXITSTATUS(status)};
}

bool Workshop::run(Words command, std::string* output) const {
  if (const std::string text = quote_words(std::span(command).subspan(1)); text.size() > longest_command) {
    write_file(path("arguments"), text);
    command = {command[0], "@" + path("arguments")};
  }
  const std::string log = output != nullptr ? path("output") : "";
  const pid_t child = start(command, {"TMPDIR=" + folder_}, log);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail("cannot wait for '{}': {}", command[0], std::strerror(errno));
  }
  if (WIFSIGNALED(status)) fail("'{}' was ended by signal {}", command[0], WTERMSIG(status));
  if (output != nullptr) *output = read_file(log);
  return WEXITSTATUS(status) == 0;
}

}  // namespace comber::hipcc
