#pragma once

#include <string>

#include "cli/arguments.h"
#include "driver/compile.h"
#include "isa/target.h"

namespace comber::cli {

/// -mcpu, -mattr and -mtriple.
struct TargetFlags {
  void declare(Arguments& arguments);
  /// Throws UsageError if they name an unknown chip or feature. Without -mcpu, the result has no processor.
  [[nodiscard]] isa::Target target() const;

  std::string cpu;
  std::string attributes;
  std::string triple;
};

/// The flags of every command that compiles.
class CompileFlags {
 public:
  void declare(Arguments& arguments);
  /// Throws UsageError. The output is a code object.
  [[nodiscard]] driver::Options options() const;

  TargetFlags target;

 private:
  std::string level_ = "3";
  std::string fp_contract_;
  std::string sched_direction_;
  uint32_t stress_vgprs_ = 0;
  uint32_t stress_sgprs_ = 0;
  bool no_line_tables_ = false;
  std::string code_object_version_;
  driver::Options options_;
};

/// Throws UsageError unless the pipeline has a pass of this name.
void require_pass(const std::string& name);

/// `-filetype`'s value, or else the extension of the output, or else `fallback`.
driver::FileType file_type_of(std::string_view flag, std::string_view output, driver::FileType fallback);

}  // namespace comber::cli
