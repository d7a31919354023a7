#include "hipcc/command_line.h"

#include <algorithm>

#include "hipcc/installation.h"
#include "hipcc/process.h"

namespace comber::hipcc {
namespace {

/// clang's flags whose value may be the next word, which then is no source file.
constexpr std::string_view flags_with_values[] = {
    "-o",      "-x",       "-MF",    "-MT",      "-MQ",         "-MJ",           "-I",
    "-D",      "-U",       "-L",     "-include", "-imacros",    "-isystem",      "-iquote",
    "-Xclang", "-Xlinker", "-mllvm", "-target",  "-Xarch_host", "-Xarch_device", "-Xpreprocessor",
};

std::string find_clang() {
  if (std::string chosen = environment("COMBER_CLANG"); !chosen.empty()) return chosen;
  if (const std::string folder = environment("HIP_CLANG_PATH"); !folder.empty()) return folder + "/clang";
  const std::string rocm = environment("ROCM_PATH");
  for (const std::string& name : Words{(rocm.empty() ? "/opt/rocm" : rocm) + "/llvm/bin/clang", "clang-22", "clang"}) {
    if (is_program(name)) return name;
  }
  fail("there is no clang on PATH; install one, or name it in COMBER_CLANG");
}

/// The language in which hipcc compiles a file; empty if clang is to judge by the extension.
std::string_view language_of(std::string_view file) {
  const std::string_view extension = file.substr(std::min(file.rfind('.'), file.size()));
  constexpr std::string_view hip[] = {".hip", ".cu", ".cpp", ".cc", ".cxx", ".C"};
  if (std::ranges::find(hip, extension) != std::end(hip)) return "hip";
  return extension == ".c" ? "c" : extension == ".cl" ? "cl" : extension == ".clcpp" ? "clcpp" : "";
}

bool compiles_hip(const Words& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return word == "hip" || word == "-xhip" || (word.ends_with(".hip") && !word.starts_with('-'));
  });
}

class HipccTranslation {
 public:
  explicit HipccTranslation(const Words& words) {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (std::ranges::find(flags_with_values, word) != std::end(flags_with_values) && index + 1 < words.size()) {
        if (word == "-x") set_language(words[index + 1]);
        arguments_.insert(arguments_.end(), {word, words[++index]});
      } else if (word.starts_with('-') && word != "-") {
        take_flag(word);
      } else {
        take_input(word);
      }
    }
  }

  /// `defaults` go first, where the user's flags override them and clang does not call them unused.
  Words finish(Words& defaults) {
    defaults.emplace_back("-O3");
    if (is_opencl_ && !is_hip_) {
      finish_opencl(defaults);
    } else {
      for (const std::string& chip : chips_) arguments_.push_back("--offload-arch=" + chip);
      if (device_only_) arguments_.emplace_back("--cuda-device-only");
      if (links() && inputs_ != 0) defaults.emplace_back("--hip-link");
    }
    return std::move(arguments_);
  }

 private:
  void set_language(const std::string& language) { language_ = chosen_ = language == "none" ? "" : language; }

  void take_flag(const std::string& word) {
    if (word.starts_with("--offload-arch=") || word.starts_with("--amdgpu-target=")) {
      std::string list = word.substr(word.find('=') + 1);
      std::ranges::replace(list, ',', ' ');
      for (std::string& chip : split_words(list)) chips_.push_back(std::move(chip));
    } else if (word == "--genco") {
      device_only_ = true;
    } else {
      is_opencl_ |= word.starts_with("-mcpu=gfx");
      if (word.starts_with("-x")) set_language(word.substr(2));
      arguments_.push_back(word);
    }
  }

  void take_input(const std::string& file) {
    ++inputs_;
    const bool is_forced = !language_.empty();
    const std::string language = is_forced ? language_ : std::string(language_of(file));
    is_hip_ |= language == "hip";
    is_opencl_ |= language == "cl" || language == "clcpp";
    // The language is reset only before a later input, since clang warns of an `-x` after the last one.
    if (!is_forced && language != chosen_)
      arguments_.insert(arguments_.end(), {"-x", language.empty() ? "none" : language});
    chosen_ = language;
    arguments_.push_back(file);
  }

  void finish_opencl(Words& defaults) {
    if (chips_.size() > 1) fail("an OpenCL code object is for one chip, and {} are named", chips_.size());
    if (chips_.empty() && value_joined(arguments_, "-mcpu=").empty())
      fail("name a chip with --offload-arch= or -mcpu=");
    defaults.emplace_back("--target=amdgcn-amd-amdhsa");
    if (!chips_.empty()) arguments_.push_back("-mcpu=" + chips_.front());
    if (!links() || inputs_ == 0) return;
    // Comber compiles a whole program: several files are joined as bitcode, and one keeps only what its kernels use.
    const Words flags = inputs_ > 1 ? Words{"-flto"} : Words{"-mllvm", "-amdgpu-internalize-symbols"};
    defaults.insert(defaults.end(), flags.begin(), flags.end());
  }

  [[nodiscard]] bool links() const {
    constexpr std::string_view stops[] = {
        "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--cuda-device-only", "--offload-device-only"};
    return std::ranges::none_of(stops, [&](std::string_view flag) { return has_word(arguments_, flag); });
  }

  Words arguments_;
  Words chips_;
  std::string language_;  ///< From the user's last `-x`.
  std::string chosen_;    ///< From the last `-x`, be it the user's or not.
  unsigned inputs_ = 0;
  bool is_hip_ = false;
  bool is_opencl_ = false;  ///< Also for a link of objects with `-mcpu=`.
  bool device_only_ = false;
};

}  // namespace

CommandLine translate(Manner manner, std::span<const std::string> arguments) {
  Words words = expand_response_files(arguments);
  if (manner == Manner::hipcc) {
    const bool compiles_only = has_word(words, "-c") || has_word(words, "-E") || has_word(words, "--genco");
    for (std::string& word : split_words(environment("HIPCC_COMPILE_FLAGS_APPEND") + "\n" +
                                         (compiles_only ? "" : environment("HIPCC_LINK_FLAGS_APPEND"))))
      words.push_back(std::move(word));
  }
  CommandLine line{.verify = std::erase(words, "--comber-verify") != 0,
                   .statistics = std::erase(words, "--comber-stats") != 0};
  constexpr std::string_view optimiser_flag = "--comber-optimiser=";
  const auto names_optimiser = [&](const std::string& word) { return word.starts_with(optimiser_flag); };
  for (const std::string& word : words) {
    if (!names_optimiser(word)) continue;
    const std::string_view name = std::string_view(word).substr(optimiser_flag.size());
    if (name != "llvm" && name != "comber") fail("the optimiser is '{}', but must be 'llvm' or 'comber'", name);
    line.skips_llvm_optimiser = name == "comber";
  }
  std::erase_if(words, names_optimiser);
  if (manner == Manner::linker) {
    line.clang = std::move(words);
    return line;
  }
  // The older driver takes fewer steps, and lets Comber's optimiser stand in for LLVM's. OpenMP has only the newer.
  const bool has_openmp =
      std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("-fopenmp"); });
  Words defaults;
  if (!has_openmp || manner == Manner::hipcc || compiles_hip(words)) defaults.emplace_back("--no-offload-new-driver");
  if (manner == Manner::hipcc) words = HipccTranslation(words).finish(defaults);
  if (compiles_hip(words) && !has_word(words, "-nogpuinc") && !has_word(words, "--no-offload-inc")) {
    if (has_word(words, "-mwavefrontsize64")) defaults.emplace_back("-DCOMBER_WAVE64");
    defaults.insert(defaults.end(), {"-include", private_file("debian12.h")});
  }
  line.clang = {find_clang()};
  if (manner != Manner::clang) line.clang.emplace_back("--driver-mode=g++");
  line.clang.emplace_back("--start-no-unused-arguments");
  line.clang.insert(line.clang.end(), defaults.begin(), defaults.end());
  line.clang.emplace_back("--end-no-unused-arguments");
  line.clang.insert(line.clang.end(), words.begin(), words.end());
  return line;
}

}  // namespace comber::hipcc
