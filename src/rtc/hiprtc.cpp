// hipRTC's C interface.
#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <new>
#include <string_view>

#include "rtc/compile.h"
#include "rtc/link.h"
#include "support/file.h"

namespace {

using comber::rtc::Link;
using comber::rtc::Program;

// NOLINTNEXTLINE(performance-enum-size): it is C's.
enum Result : int {
  success,
  out_of_memory,
  creation_failure,
  invalid_input,
  invalid_program,
  invalid_option,
  compilation,
  builtin_failure,
  expression_after_compilation,
  name_before_compilation,
  invalid_expression,
  internal_error,
  linking = 100,
};

template <typename Work>
Result on(Program* program, const void* needed, const Work& work) noexcept {
  if (program == nullptr) return invalid_program;
  if (needed == nullptr) return invalid_input;
  try {
    return work();
  } catch (const std::exception&) {
    return out_of_memory;
  }
}

Result copy_out(std::string_view bytes, char* to) {
  std::ranges::copy(bytes, to);
  return success;
}

Result set(size_t* to, size_t size) {
  *to = size;
  return success;
}

/// The linker's interface has no log, so the cause of a failure is printed.
template <typename Work>
Result in_link(Link* link, const void* needed, Result failure, const Work& work) noexcept {
  if (link == nullptr || needed == nullptr) return invalid_input;
  try {
    work();
    return success;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "comber: error: %s\n", error.what()));
    return failure;
  }
}

// The kinds of input that are not CUDA's.
constexpr int plain_bitcode = 100;
constexpr int archive_of_bundles = 102;
bool is_llvm_input(int kind) { return kind >= plain_bitcode && kind <= archive_of_bundles; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* hiprtcGetErrorString(int result) {
  static constexpr std::array names{"HIPRTC_SUCCESS",
                                    "HIPRTC_ERROR_OUT_OF_MEMORY",
                                    "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                    "HIPRTC_ERROR_INVALID_INPUT",
                                    "HIPRTC_ERROR_INVALID_PROGRAM",
                                    "HIPRTC_ERROR_INVALID_OPTION",
                                    "HIPRTC_ERROR_COMPILATION",
                                    "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                    "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                    "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                    "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                    "HIPRTC_ERROR_INTERNAL_ERROR"};
  if (result == linking) return "HIPRTC_ERROR_LINKING";
  return result >= 0 && result < std::ssize(names) ? names[result] : "Invalid HIPRTC error code";
}

Result hiprtcVersion(int* major, int* minor) {
  if (major == nullptr || minor == nullptr) return invalid_input;
  *major = 9;  // As AMD's says, whatever its release.
  *minor = 0;
  return success;
}

Result hiprtcCreateProgram(Program** program, const char* source, const char* name, int count,
                           const char* const* headers, const char* const* header_names) {
  if (program == nullptr) return invalid_program;
  if (source == nullptr || count < 0 || (count != 0 && (headers == nullptr || header_names == nullptr)))
    return invalid_input;
  Program made;
  return on(&made, source, [&] {
    made = {name != nullptr ? name : "", source};
    for (int i = 0; i < count; ++i) {
      if (headers[i] == nullptr || header_names[i] == nullptr) return invalid_input;
      made.headers.emplace_back(header_names[i], headers[i]);
    }
    *program = new Program(std::move(made));
    return success;
  });
}

Result hiprtcDestroyProgram(Program** program) {
  if (program == nullptr) return invalid_input;
  delete *program;
  *program = nullptr;
  return success;
}

Result hiprtcAddNameExpression(Program* program, const char* expression) {
  return on(program, expression, [&] {
    if (!program->code.empty()) return expression_after_compilation;
    program->lowered_names.try_emplace(expression);
    return success;
  });
}

Result hiprtcCompileProgram(Program* program, int count, const char* const* options) {
  return on(program, program, [&] {
    if (count < 0 || (count != 0 && (options == nullptr || std::count(options, options + count, nullptr) != 0)))
      return invalid_input;
    program->log.clear();
    try {
      if (comber::rtc::compile(*program, std::vector<std::string>(options, options + count))) return success;
    } catch (const std::exception& error) {
      program->log.append("error: ").append(error.what()).append("\n");
    }
    program->code.clear();
    return compilation;
  });
}

Result hiprtcGetLoweredName(Program* program, const char* expression, const char** name) {
  return on(program, name != nullptr ? expression : nullptr, [&] {
    if (program->code.empty()) return name_before_compilation;
    const auto found = program->lowered_names.find(expression);
    if (found == program->lowered_names.end()) return invalid_expression;
    *name = found->second.c_str();
    return success;
  });
}

// As in AMD's, the size of a log does not count a terminator, and none is written.
Result hiprtcGetProgramLogSize(Program* program, size_t* size) {
  return on(program, size, [&] { return set(size, program->log.size()); });
}
Result hiprtcGetProgramLog(Program* program, char* log) {
  return on(program, log, [&] { return copy_out(program->log, log); });
}
Result hiprtcGetCodeSize(Program* program, size_t* size) {
  return on(program, size, [&] { return set(size, program->code.size()); });
}
Result hiprtcGetCode(Program* program, char* code) {
  return on(program, code, [&] { return copy_out(program->code, code); });
}

Result hiprtcGetBitcodeSize(Program* program, size_t* size) {
  return on(program, size, [&] { return program->is_bitcode ? set(size, program->code.size()) : invalid_program; });
}
Result hiprtcGetBitcode(Program* program, char* code) {
  return on(program, code, [&] { return program->is_bitcode ? copy_out(program->code, code) : invalid_program; });
}

// The options are CUDA's, and tune its linker. AMD's takes them without effect too.
Result hiprtcLinkCreate(unsigned count, const int* options, void* const* values, Link** link) {
  if (link == nullptr || (count != 0 && (options == nullptr || values == nullptr))) return invalid_input;
  *link = new (std::nothrow) Link;
  return *link != nullptr ? success : out_of_memory;
}

Result hiprtcLinkAddData(Link* link, int kind, const char* image, size_t size) {
  if (!is_llvm_input(kind) || size == 0) return invalid_input;
  return in_link(link, image, creation_failure, [&] { add_modules(*link, {image, size}, kind != plain_bitcode); });
}

Result hiprtcLinkAddFile(Link* link, int kind, const char* path) {
  if (!is_llvm_input(kind)) return invalid_input;
  return in_link(link, path, creation_failure,
                 [&] { add_modules(*link, comber::read_file(path), kind != plain_bitcode); });
}

Result hiprtcLinkComplete(Link* link, void** code, size_t* size) {
  return in_link(link, size != nullptr ? static_cast<const void*>(code) : nullptr, linking, [&] {
    complete(*link);
    *code = link->code.data();
    *size = link->code.size();
  });
}

Result hiprtcLinkDestroy(Link* link) {
  if (link == nullptr) return invalid_input;
  delete link;
  return success;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
