#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/import.h"
#include "import/plan/callee.h"
#include "import/source.h"

namespace comber::import {

/// Which floating-point operations a function's writes to MODE can affect.
enum class ModeWrites : uint8_t { none, narrow_results, all };

/// What is decided about a global before any function is lowered.
struct GlobalPlan {
  bool live = false;
  SymbolId symbol = no_symbol;
  std::vector<uint32_t> references;  ///< The globals that its body or initialiser names, each once.

  // Functions.
  Callee callee;
  bool is_outside = false;       ///< A linker supplies it, or may replace it, so it is called through its address.
  bool names_registers = false;  ///< Its inline assembly may leave values in registers that it calls clobbered.
  uint32_t inputs = 0;           ///< The `input_bit` of all that it and its callees read.
  ModeWrites mode_writes = ModeWrites::none;
  uint32_t address_high_bits = 0;  ///< Of its 32-bit pointers to constant memory.
  bool uses_dynamic_lds = false;
  bool shares_dynamic_lds = false;  ///< A kernel whose callees use dynamic LDS.
  uint32_t shared_lds_end = 0;      ///< Of a kernel: where the LDS variables that callable functions use end.
  std::vector<uint32_t> callees;
  /// Of a kernel: the LDS and GDS variables that are not shared, and their addresses, sorted.
  std::vector<std::pair<uint32_t, uint32_t>> own_variables;

  // Variables in LDS or GDS.
  bool shared = false;   ///< A callable function uses it, so it has one address in all kernels.
  uint32_t address = 0;  ///< If shared.
};

/// Where the hidden arguments hold the address of OpenCL's printf buffer.
constexpr uint8_t printf_buffer_offset(uint32_t code_object_version) { return code_object_version == 4 ? 24 : 72; }

/// The state that the stages of lowering share.
struct ModulePlan {
  const source::Module& source;
  const Request& request;
  Imported& result;
  std::vector<GlobalPlan> globals;
  std::vector<uint32_t> functions;      ///< The global behind each of Program::functions.
  uint32_t shared_dynamic_lds = 0;      ///< Where dynamic LDS starts for callable functions.
  uint32_t shared_barriers = 0;         ///< The named barriers that callable functions use.
  bool calls_graphics = false;          ///< Some call through an address follows amdgpu_gfx.
  bool calls_standard = false;          ///< Some other one does not.
  bool prints = false;                  ///< It calls printf, or clang has lowered such calls.
  std::vector<uint32_t> locations;      ///< By MetadataId: an index into Program::locations, or zero.
  std::vector<uint32_t> debug_entries;  ///< Beside source::Module::debug_nodes: into DebugInfo::entries, or zero.

  [[nodiscard]] Program& program() const { return result.module.program; }
  [[nodiscard]] FunctionInfo& info(uint32_t global) const {
    return program().functions[program().symbols[globals[global].symbol].index];
  }
  /// The global that a constant names, through aliases; `no_global` for any other constant.
  [[nodiscard]] uint32_t named_global(source::Ref ref) const;
  /// The defined, read-only variable that a pointer names, through casts; otherwise null.
  [[nodiscard]] const source::Global* constant_variable(source::Ref pointer) const;
  [[nodiscard]] std::string name(uint32_t global) const;
  [[nodiscard]] uint32_t debug_entry(source::MetadataId id) const;

  static constexpr uint32_t no_global = ~uint32_t{0};
};

/// Runs `work()`, and names the function in any Error that it throws.
template <typename Work>
void in_function(const ModulePlan& plan, uint32_t global, const Work& work) {
  try {
    work();
  } catch (Error& error) {
    if (error.diagnostic.function.empty()) error.diagnostic.function = plan.name(global);
    throw;
  }
}

inline bool is_in_lds_or_gds(const source::Global& global) {
  return global.kind == source::Global::Kind::variable &&
         (global.address_space == address_space::lds || global.address_space == address_space::gds);
}
/// An LDS array whose size is given at launch.
bool is_dynamic_lds(const source::Module& module, const source::Global& global);
/// The address that `!absolute_symbol` gives an LDS variable, as it does to all once LLVM has laid LDS out.
std::optional<uint32_t> fixed_lds_address(const source::Module& module, const source::Global& global);
/// An LDS variable that a graphics driver places.
bool is_linked_lds(const ModulePlan& plan, const source::Global& global);
bool is_named_barrier(const source::Module& module, const source::Global& global);
uint32_t variable_alignment(const source::Module& module, const source::Global& global);

// The stages, in order.

/// Adds the kernels that call the functions of `llvm.global_ctors` and `llvm.global_dtors`, and exports enqueued
/// blocks.
void prepare_runtime_kernels(source::Module& module);
/// LLVM's optimiser ends by listing the inputs that each kernel does without.
bool is_optimised_by_llvm(const source::Module& module);
/// Whether no other object will call the hidden and protected functions beside a kernel.
bool hides_functions(const source::Module& module, const Request& request);
/// Makes those internal, if so.
void internalise_functions(source::Module& module, const Request& request);
/// Fails for a triple that is not ours, and for a kernel outside HSA.
Runtime choose_runtime(const source::Module& module, const Request& request);
/// Settles the chip from the request and the functions' attributes, and fails if they conflict.
isa::Target choose_target(const source::Module& module, const Request& request);
/// Finds the live globals, gives them symbols, and works out the call graph and what travels along it.
void plan_symbols(ModulePlan& plan);
/// Part of that, once the call graph is known: chooses each callable function's convention.
void choose_conventions(ModulePlan& plan);
/// Reads each function's limits and float mode, and the module's own metadata.
void read_attributes(ModulePlan& plan);
/// Fills in Program::files, Program::locations and the entries of Program::debug.
void convert_locations(ModulePlan& plan);
/// Fills in Program::variables.
void lower_variables(ModulePlan& plan);
/// Places the LDS variables that callable functions use.
void lay_out_shared_lds(ModulePlan& plan);
/// Places a kernel's other LDS and GDS variables.
void lay_out_kernel_lds(ModulePlan& plan, uint32_t kernel);
/// Parts of those two. The first takes the named barriers out of `shared`.
void number_shared_barriers(ModulePlan& plan, std::vector<uint32_t>& shared);
void number_kernel_barriers(ModulePlan& plan, uint32_t kernel);
/// Lays out a kernel's arguments, explicit ones first, and describes them for the metadata.
void lay_out_arguments(ModulePlan& plan, uint32_t kernel);
/// Lowers every function, and throws the first one's error. Unoptimised input holds code for other chips behind
/// conditions that are constant, so blocks and local functions that such conditions cut off are left empty.
void lower_functions(ModulePlan& plan, ThreadPool& pool);
/// Fills in DebugInfo::globals.
void describe_global_variables(ModulePlan& plan);

}  // namespace comber::import
