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
    text += fmt::format("extern \"C\" {{ __device__ {}const void* {}{} = (const void*)(&{}); }}\n",
                        program.is_bitcode ? "__attribute__((weak)) " : "", pointer_prefix, number++,
                        expression.substr(std::min(expression.find_first_not_of("& "), expression.size())));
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

/// The same in LLVM's text, where the pointer's line names no other global.
std::string_view symbol_in_text(std::string_view text, std::string_view pointer) {
  const size_t start = text.find(fmt::format("\n@{} = ", pointer));
  if (start == std::string_view::npos) return {};
  const std::string_view line = text.substr(start + 2, text.find('\n', start + 2) - start - 2);
  const size_t at = line.find('@');
  return at == std::string_view::npos ? std::string_view()
                                      : line.substr(at + 1, line.find_first_of(" ,)", at) - at - 1);
}

template <typename Find>
void find_lowered_names(Program& program, const Find& symbol_behind) {
  unsigned number = 0;
  for (auto& [expression, symbol] : program.lowered_names) {
    symbol = symbol_behind(fmt::format("{}{}", pointer_prefix, number++));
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
    if (option.starts_with(chip_option)) {
      flags.push_back("--offload-arch=" + option.substr(chip_option.size()));
    } else if (option.starts_with("-I") && option.size() > 2) {
      flags.push_back(option);
    } else if (option != "--hiprtc-no-builtin-header" && option != "-hip-pch") {
      std::ranges::move(hipcc::split_words(option), std::back_inserter(flags));
    }
  }
  if (hipcc::value_joined(flags, "--offload-arch=").empty()) flags.push_back("--offload-arch=" + present_chip());
  if (std::ranges::count(options, "--hiprtc-no-builtin-header") == 0)
    flags.insert(flags.end(), {"-include", "hip/hip_runtime.h"});
  return flags;
}

}  // namespace

std::string compiler_path() {
  std::string compiler = hipcc::environment(compiler_variable);
  if (compiler.empty()) fail("Comber's hipRTC works only under `comber rtc` and `comber emulate`");
  return compiler;
}

std::string present_chip() {
  const std::string emulated = hipcc::environment(emu::journal::chip_variable);
  return emulated.empty() ? "native" : emulated;
}

bool compile(Program& program, std::span<const std::string> options) {
  const std::string compiler = compiler_path();
  program.is_bitcode = std::ranges::count(options, "-fgpu-rdc") != 0;
  const hipcc::Workshop workshop;
  const std::string folder = workshop.path("source");
  for (const auto& [name, text] : program.headers) write_under(folder, name, text);
  Words command{compiler, "--genco", "--no-gpu-bundle-output", "-std=c++17", "-I", folder, "-o", workshop.path("code")};
  if (program.is_bitcode) command.emplace_back("-c");
  std::ranges::move(translate(options), std::back_inserter(command));
  const std::string name = std::filesystem::path(program.name).filename();
  command.insert(command.end(),
                 {"-x", "hip", write_under(folder, name.empty() ? "CompileSource" : name, with_pointers(program))});
  if (!workshop.run(command, &program.log)) return false;
  program.code = read_file(workshop.path("code"));
  if (program.lowered_names.empty()) return true;
  if (!program.is_bitcode) {
    const object::CodeObject code = object::read_code_object(program.code);
    find_lowered_names(program, [&](std::string_view pointer) { return symbol_at(code, pointer); });
    return true;
  }
  std::string text;
  if (!workshop.run({compiler, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O0", "-S", "-emit-llvm", "-x", "ir",
                     workshop.path("code"), "-o", "-"},
                    &text))
    fail("the bitcode cannot be read: {}", text);
  find_lowered_names(program, [&](std::string_view pointer) { return symbol_in_text(text, pointer); });
  return true;
}

}  // namespace comber::rtc
