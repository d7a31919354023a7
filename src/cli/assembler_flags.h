#pragma once

#include "assembler/assembler.h"
#include "cli/compile_flags.h"

namespace comber::cli {

/// The flags of every command that reads assembly.
class AssemblerFlags {
 public:
  void declare(Arguments& arguments) {
    arguments.list("I", options_.include_folders, "FOLDER", "Where .include also looks");
    arguments.list("defsym", options_.definitions, "NAME=VALUE", "Set a symbol before the first line");
    target.declare(arguments);
  }

  /// Throws UsageError.
  [[nodiscard]] assembler::Options options() const {
    static_cast<void>(target.target());
    assembler::Options options = options_;
    options.cpu = target.cpu;
    options.attributes = target.attributes;
    options.may_include = true;
    return options;
  }

  TargetFlags target;

 private:
  assembler::Options options_;
};

}  // namespace comber::cli
