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
  std::string text = program.source + "\n\n";  // The source may end in a backslash.
  unsigned number = 0;
  for (const auto& [expression, symbol] : program.lowered_names) {
    text += fmt::format("extern \"C\" {{ __attribute__((device{})) const void* {}{} = (const void*)(&{}); }}\n",
                        program.is_bitcode ? ", weak" : "", pointer_prefix, number++,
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

/// What AMD's hipRTC gives every program. Under `__HIPCC_RTC__`, HIP's headers include neither the host's library nor
/// each other, so the order matters; older releases lack some.
std::string builtin_header() {
  std::string text = "#pragma clang system_header\n#include <hip/hip_runtime.h>\n";
  for (const std::string& name : hipcc::split_words(
           "amd_detail/device_library_decls amd_detail/hip_assert library_types driver_types surface_types "
           "amd_detail/amd_channel_descriptor texture_types amd_detail/ockl_image amd_detail/texture_fetch_functions "
           "amd_detail/texture_indirect_functions amd_detail/amd_surface_functions amd_detail/amd_hip_complex "
           "amd_detail/amd_hip_math_constants amd_detail/math_fwd amd_detail/amd_warp_functions "
           "amd_detail/amd_device_functions amd_detail/amd_warp_sync_functions amd_detail/amd_hip_unsafe_atomics "
           "amd_detail/amd_hip_atomic "
           "hip_fp16 amd_detail/amd_math_functions"))
    text += fmt::format("#if __has_include(<hip/{0}.h>)\n#include <hip/{0}.h>\n#endif\n", name);
  // Before HIP 6, cooperative groups need the host's library. So does `assert`.
  return text + R"(#if HIP_VERSION_MAJOR >= 6
#include <hip/amd_detail/hip_cooperative_groups_helper.h>
#include <hip/amd_detail/amd_hip_cooperative_groups.h>
#endif
#if !defined(assert) && defined(NDEBUG)
#define assert(condition) void()
#elif !defined(assert)
#define assert(condition) ((condition) ? void() : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif
)";
}

/// Writes the source and its headers under `folder`, whatever their names, and gives clang's words for them.
Words write_sources(const Program& program, std::filesystem::path folder) {
  namespace fs = std::filesystem;
  // The folder is nested so deeply that no `..` leads out.
  ptrdiff_t depth = 0;
  for (const auto& [name, text] : program.headers) depth = std::max(depth, std::ranges::count(fs::path(name), ".."));
  for (; depth > 0; --depth) folder /= "inner";
  fs::create_directories(folder);
  Words words{"-I", folder};
  for (const auto& [name, text] : program.headers) {
    const fs::path path = folder / fs::path(name).relative_path();
    fs::create_directories(path.parent_path());
    write_file(path, text);
    if (name.starts_with('/'))
      words.insert(words.end(), {"-Xclang", "-remap-file", "-Xclang", name + ';' + path.string()});
  }
  const std::string name = fs::path(program.name).filename();
  fs::path source = folder / (name.empty() ? "CompileSource" : name);
  while (fs::exists(source)) source += "_";
  write_file(source, with_pointers(program));
  words.insert(words.end(), {"-x", "hip", source});
  return words;
}

/// Each option is one word, whatever spaces and quotes it has.
Words translate(std::span<const std::string> options) {
  constexpr std::string_view chip_option = "--gpu-architecture=";
  Words flags;
  for (const std::string& option : options) {
    if (option.starts_with(chip_option)) {
      flags.push_back("--offload-arch=" + option.substr(chip_option.size()));
    } else if (!option.empty() && option != "--hiprtc-no-builtin-header" && option != "-hip-pch") {
      flags.push_back(option);
    }
  }
  if (hipcc::value_joined(flags, "--offload-arch=").empty()) flags.push_back("--offload-arch=" + present_chip());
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
  Words command{compiler,          "--genco", "--no-gpu-bundle-output", "-std=c++17",
                "-D__HIPCC_RTC__", "-o",      workshop.path("code")};
  if (program.is_bitcode) command.emplace_back("-c");
  if (std::ranges::count(options, "--hiprtc-no-builtin-header") == 0) {
    command.insert(command.end(), {"-include", workshop.path("hiprtc_runtime.h")});
    write_file(command.back(), builtin_header());
  }
  std::ranges::move(write_sources(program, workshop.path("source")), std::back_inserter(command));
  std::ranges::move(translate(options), std::back_inserter(command));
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
