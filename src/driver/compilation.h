#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "driver/source.h"
#include "driver/workers.h"
#include "emit/module.h"

namespace comber::driver {

using Clock = std::chrono::steady_clock;

/// Takes each function of a module through the steps after reading. After the module pass, functions share nothing
/// that changes, except that a caller reads what its finished callees need.
class Compilation : private GroupJob {
 public:
  Compilation(Source& source, std::span<const Step> steps, const Options& options);

  /// Appends what the options ask to see to `log`, in module order.
  void run_all(std::string& log);

  /// If the last step is `emit`.
  [[nodiscard]] emit::FinishedModule finished() const { return {source_.target, source_.module.program, finished_}; }
  /// Otherwise.
  [[nodiscard]] std::string text() const;
  /// Beside the steps, summed over all threads; zeros unless the options ask for times.
  [[nodiscard]] std::vector<Clock::duration> step_times() const;

 private:
  struct Report {
    std::string log;
    std::vector<Clock::duration> times;
  };

  void run(uint32_t group) override;
  [[nodiscard]] uint64_t cost(uint32_t group) const override;
  void run_module_passes(std::string& log);
  void compile_function(uint32_t index);
  void run_step(const Step& step, uint32_t index);
  void inspect(const Step& step, uint32_t index, std::string& log);
  void finish_function(uint32_t index, const mir::Resources& callees);
  template <typename Action>
  void in_function(uint32_t index, Action action);

  Source& source_;
  const Program& program_;
  std::span<const Step> steps_;
  const Options& options_;
  bool emits_;
  bool starts_as_machine_ir_;
  std::vector<Clock::duration> module_pass_times_;
  std::vector<CallGroup> groups_;
  std::vector<mir::Resources> group_needs_;
  // Beside Program::functions.
  std::vector<emit::FinishedFunction> finished_;
  std::vector<const mir::Resources*> published_;
  std::vector<Report> reports_;
};

}  // namespace comber::driver
