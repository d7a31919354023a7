#include "hip/runtime.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "support/float_environment.h"

namespace comber::hip {
namespace {

thread_local Status latest_status = Status::success;
thread_local Status latest_failure = Status::success;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Before version 7, a call that succeeds clears the last error.
Status last_error() { return Runtime::abi() >= 7 ? latest_failure : latest_status; }

struct Wording {
  const char* name;
  const char* text;
};

Wording wording_of(Status status) {
  switch (status) {
    case Status::success: return {"hipSuccess", "no error"};
#define STATUS(name, hip_name, number, text) \
  case Status::name: return {"hipError" #hip_name, text};
#include "hip/statuses.def"
#undef STATUS
  }
  return wording_of(Status::unknown);
}

Status run_body(Runtime& runtime, void (*body)(Runtime&, const void*), const void* context) {
  try {
    require(runtime.chip.processor != nullptr, Status::no_device);
    body(runtime, context);
    return Status::success;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (const std::exception& error) {
    runtime.report({.message = fmt::format("{}: {}", runtime.site.describe(), error.what())});
    return Status::unknown;
  }
}

}  // namespace

const char* describe(Status status) { return wording_of(status).text; }

std::string Site::describe() const {
  Dl_info place{};
  if (::dladdr(caller, &place) == 0) return function;
  // A program that is not position-independent keeps the addresses of its file.
  const bool is_fixed = static_cast<const Elf64_Ehdr*>(place.dli_fbase)->e_type == ET_EXEC;
  const uint64_t offset = address_of(caller) - 1 - (is_fixed ? 0 : address_of(place.dli_fbase));
  return fmt::format("{} at {}+{:#x}", function, file_name(place.dli_fname), offset);
}

Runtime& Runtime::instance() {
  static auto* const runtime = new Runtime;
  return *runtime;
}

int Runtime::abi() {
  static const int version = [] {
    Dl_info library{};
    ::dladdr(reinterpret_cast<void*>(&Runtime::abi), &library);
    const std::string_view name = library.dli_fname;
    return name.ends_with(".5") ? 5 : name.ends_with(".7") ? 7 : 6;
  }();
  return version;
}

Runtime::Runtime() {
  const char* name = std::getenv(emu::journal::chip_variable);
  if (const char* path = std::getenv(emu::journal::path_variable)) journal_ = path;
  if (const char* limit = std::getenv(emu::journal::step_limit_variable))
    options.step_limit = std::strtoull(limit, nullptr, 10);
  note(emu::journal::Event::start);
  try {
    if (name == nullptr) fail("this stands in for HIP's runtime only under `comber emulate`");
    chip = isa::parse_target(name);
  } catch (const Error& error) {
    report(error.diagnostic);
  }
}

// The file is opened each time, because programs close descriptors that they do not know.
void Runtime::note(emu::journal::Event event) const {
  std::ofstream(journal_, std::ios::app) << static_cast<char>(event);
}

void Runtime::report(const Diagnostic& diagnostic) const {
  Diagnostic named = diagnostic;
  if (named.file.empty()) named.file = "comber";
  const std::string text = to_string(named) + '\n';
  note(diagnostic.severity == Severity::error ? emu::journal::Event::error : emu::journal::Event::warning);
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void Runtime::warn_once(std::string subject, std::string message) {
  if (warned_subjects_.insert(std::move(subject)).second)
    report({.severity = Severity::warning, .message = std::move(message)});
}

void Runtime::refuse(Status status, std::string_view cause) {
  const std::string message = fmt::format("{} fails: {}", site.describe(), cause);
  warn_once(message, message);
  throw Refusal{.status = status, .is_reported = true};
}

void Runtime::synchronise() {
  const Status status = std::exchange(pending, Status::success);
  if (status != Status::success) throw Refusal{.status = status, .is_reported = true};
}

Status perform(Site site, void (*body)(Runtime&, const void*), const void* context) noexcept {
  const DefaultFloatEnvironment environment;
  Runtime& runtime = Runtime::instance();
  const std::scoped_lock lock(runtime.mutex);
  runtime.site = site;
  latest_status = run_body(runtime, body, context);
  if (latest_status != Status::success) latest_failure = latest_status;
  return latest_status;
}

HIP_EXPORT Status hipPeekAtLastError() { return last_error(); }

HIP_EXPORT Status hipGetLastError() {
  const Status status = last_error();
  latest_status = latest_failure = Status::success;
  return status;
}

HIP_EXPORT Status hipExtGetLastError() { return std::exchange(latest_status, Status::success); }
HIP_EXPORT const char* hipGetErrorName(Status status) { return wording_of(status).name; }
HIP_EXPORT const char* hipGetErrorString(Status status) { return wording_of(status).text; }

HIP_EXPORT Status hipDrvGetErrorName(Status status, const char** name) {
  return call([&](Runtime&) {
    out(name) = wording_of(status).name;
    require(status == Status::unknown || *name != wording_of(Status::unknown).name);
  });
}

HIP_EXPORT Status hipDrvGetErrorString(Status status, const char** text) {
  return call([&](Runtime&) {
    out(text) = wording_of(status).text;
    require(status == Status::unknown || *text != wording_of(Status::unknown).text);
  });
}

}  // namespace comber::hip
