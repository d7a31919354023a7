#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.h"
#include "isa/target.h"
#include "program/options.h"
#include "support/error.h"
#include "support/thread_pool.h"

namespace comber::import {

/// `automatic` reads text with our own reader, and hands LLVM's whatever that one does not know or finds wrong.
/// The other two are for tests: `own` fails instead of handing over.
enum class Reader : uint8_t { automatic, llvm, own };

struct Request {
  std::string_view bytes;       ///< LLVM IR, as text or bitcode.
  std::string_view file_name;   ///< For messages.
  std::string_view cpu;         ///< -mcpu: a chip or a target id. If empty, the module must name one.
  std::string_view attributes;  ///< -mattr.
  std::string_view triple;      ///< -mtriple; if empty, the module's.
  PassOptions options;
  bool whole_program = true;  ///< Otherwise a linker may join the output with other objects.
  uint32_t preloaded_arguments = 0;
  bool locations = true;    ///< Keep source locations. They never change the code.
  bool keep_names = false;  ///< Fill in Imported::names.
  bool exits_soon = false;  ///< The process ends after this module, so the reader's memory need not be freed.
  Reader reader = Reader::automatic;
};

struct Imported {
  ir::Module module;
  isa::Target target;
  std::vector<Diagnostic> warnings;
  /// Of a whole program: the functions that it names and lacks. No use of one may be left in the end.
  std::vector<std::string> missing_functions;
  /// If asked for: by function and Value, the name in the input; empty where it has none.
  std::vector<std::vector<std::string>> names;
};

/// Reads and verifies LLVM IR, and lowers it to the mid-level IR. The result does not depend on the number of threads.
///
/// Ensures   every value is a b1, a b16 or whole dwords; LDS variables are addresses; kernel arguments are laid out;
///           calls are plain, and pointers and lifetimes abstract; every memory access is described.
/// Errors    Throws Error, with the file and, where known, the position or the function.
/// Cost      Linear in the input.
Imported import_module(const Request& request, ThreadPool& pool);

/// For a whole program that names a function which it lacks.
[[noreturn]] void refuse_undefined_function(std::string_view name);

}  // namespace comber::import
