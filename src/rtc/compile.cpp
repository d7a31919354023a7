#include "rtc/compile.h"

#include <algorithm>
#include <filesystem>

#include "emu/host/journal.h"
#include "hipcc/process.h"
#include "object/code_object.h"
#include "support/error.h"
#include "support/file.h"

namespace comber::rtc {
namespace {

using hipcc::Words;

/// Each expression initialises a pointer, whose relocation then leads to the symbol.
constexpr std::string_view pointer_prefix = "__comber_lowered_";

std::string with_pointers(const Program& program) {
  std::string text = program.source + '\n';
  unsigned number = 0;
  for (const auto& [expression, symbol] : program.lowered_names) {
    text += fmt::format("extern \"C\" {{ __device__ const void* {}{} = (const void*)(&{}); }}\n", pointer_prefix,
                        number++, expression.substr(std::min(expression.find_first_not_of("& "), expression.size())));
  }
  return text;
}

std::string_view symbol_at(const object::CodeObject& code, std::string_view pointer) {
  const auto variable = std::ranges::find(code.symbols, pointer, &object::Symbol::name);
  if (variable == code.symbols.end()) return {};
  const auto relocation = std::ranges::find(code.dynamic_relocations, variable->address, &object::Relocation::offset);
  if (relocation == code.dynamic_relocations.end()) return {};
  if (relocation->type != object::RelocationType::relative64) return code.dynamic_symbols[relocation->symbol].name;
  const auto target = std::ranges::find_if(code.symbols, [&](const object::Symbol& symbol) {
    return symbol.address == static_cast<uint64_t>(relocation->addend) && symbol.size != 0;
  });
  return target != code.symbols.end() ? target->name : std::string_view();
}

void find_lowered_names(Program& program) {
  const object::CodeObject code = object::read_code_object(program.code);
  unsigned number = 0;
  for (auto& [expression, symbol] : program.lowered_names) {
    symbol = symbol_at(code, fmt::format("{}{}", pointer_prefix, number++));
    if (symbol.empty()) fail("the expression '{}' names no kernel or variable", expression);
  }
}

/// Writes a file under `folder`, whatever its name, and gives its path.
std::string write_under(const std::filesystem::path& folder, const std::string& name, std::string_view text) {
  const std::filesystem::path path = folder / (std::filesystem::path("/") / name).lexically_normal().relative_path();
  std::filesystem::create_directories(path.parent_path());
  write_file(path, text);
  return path;
}

Words translate(std::span<const std::string> options) {
  constexpr std::string_view chip_option = "--gpu-architecture=";
  Words flags;
  for (const std::string& option : options) {
    if (option == "-fgpu-rdc") fail("-fgpu-rdc needs hipRTC's linker, which Comber does not have");
    if (option.starts_with(chip_option)) {
      flags.push_back("--offload-arch=" + option.substr(chip_option.size()));
    } else if (option.starts_with("-I") && option.size() > 2) {
      flags.push_back(option);
    } else if (option != "--hiprtc-no-builtin-header" && option != "-hip-pch") {
      std::ranges::move(hipcc::split_words(option), std::back_inserter(flags));
    }
  }
  if (hipcc::value_joined(flags, "--offload-arch=").empty()) {
    const std::string emulated = hipcc::environment(emu::journal::chip_variable);
    flags.push_back("--offload-arch=" + (emulated.empty() ? "native" : emulated));
  }
  if (std::ranges::count(options, "--hiprtc-no-builtin-header") == 0)
    flags.insert(flags.end(), {"-include", "hip/hip_runtime.h"});
  return flags;
}

}  // namespace

bool compile(Program& program, std::span<const std::string> options) {
  const std::string compiler = hipcc::environment(compiler_variable);
  if (compiler.empty()) fail("Comber's hipRTC works only under `comber rtc` and `comber emulate`");
  const hipcc::Workshop workshop;
  const std::string folder = workshop.path("source");
  for (const auto& [name, text] : program.headers) write_under(folder, name, text);
  Words command{compiler, "--genco", "--no-gpu-bundle-output", "-std=c++17", "-I", folder, "-o", workshop.path("code")};
  std::ranges::move(translate(options), std::back_inserter(command));
  const std::string name = std::filesystem::path(program.name).filename();
  command.insert(command.end(),
                 {"-x", "hip", write_under(folder, name.empty() ? "CompileSource" : name, with_pointers(program))});
  if (!workshop.run(command, &program.log)) return false;
  program.code = read_file(workshop.path("code"));
  find_lowered_names(program);
  return true;
}

}  // namespace comber::rtc
