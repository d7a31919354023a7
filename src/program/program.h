#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/memory_access.h"
#include "support/flags.h"

// What a module declares, apart from its code. Import writes it and emission reads it; both IRs point into it.
namespace comber {

/// An index into Program::symbols.
using SymbolId = uint32_t;
inline constexpr SymbolId no_symbol = ~SymbolId{0};

enum class Linkage : uint8_t { internal, external, weak };
enum class Visibility : uint8_t { normal, hidden, protected_symbol };

struct Symbol {
  enum class Kind : uint8_t { function, variable };
  std::string name;
  Kind kind = Kind::function;
  Linkage linkage = Linkage::external;
  Visibility visibility = Visibility::normal;
  bool defined = true;       ///< An undefined function is only an address, and so counts as a variable.
  bool replaceable = false;  ///< A linker may prefer another object's definition.
  uint32_t index = 0;        ///< Into the module's functions or Program::variables. An alias repeats its target's.
  /// Of an LDS variable that the driver places, which counts as undefined; otherwise zero.
  uint32_t lds_alignment = 0;
  uint32_t lds_size = 0;

  [[nodiscard]] bool is_in_got() const { return !defined || replaceable; }
};

/// A variable in global or constant memory. LDS variables are plain addresses after import.
struct Variable {
  struct Pointer {
    uint64_t offset;
    SymbolId symbol;
    int64_t addend;
    bool is_relative = false;  ///< It holds the distance from itself.
  };
  SymbolId symbol = no_symbol;
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool read_only = false;
  std::string section;            ///< Empty if the source names none.
  std::vector<uint8_t> bytes;     ///< Empty if all are zero.
  std::vector<Pointer> pointers;  ///< 64-bit addresses inside the initialiser.
};

/// What the hardware or the runtime hands to a kernel.
enum class Input : uint8_t {
  workitem_id_x,
  workitem_id_y,
  workitem_id_z,
  workgroup_id_x,
  workgroup_id_y,
  workgroup_id_z,
  dispatch_ptr,
  queue_ptr,
  kernarg_ptr,
  implicitarg_ptr,
  dispatch_id,
  flat_scratch_init,
  wave_scratch_offset,
  lds_kernel_id,
};
constexpr uint32_t input_bit(Input input) { return uint32_t{1} << static_cast<unsigned>(input); }

/// One entry of a kernel's `.args` metadata, hidden ones included. Empty strings are left out.
struct KernelArgument {
  std::string value_kind;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t pointee_align = 0;
  std::string name;
  std::string type_name;
  std::string address_space;
  std::string access;
  std::string actual_access;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool is_pipe = false;
};

struct KernelInterface {
  std::vector<KernelArgument> arguments;
  uint32_t kernarg_size = 0;
  uint32_t kernarg_align = 4;
  uint32_t implicit_offset = 0;  ///< Where the hidden arguments start.
  uint32_t preload_bytes = 0;    ///< The end of the leading `inreg` arguments.
  uint32_t lds_bytes = 0;
  uint32_t gds_bytes = 0;
  uint32_t named_barriers = 0;
  uint32_t lds_kernel_id = 0;  ///< Its row in the tables of LDS addresses, where LLVM has laid LDS out.
  bool uniform_group_size = false;
  std::optional<std::array<uint32_t, 3>> required_group_size;
  std::optional<std::array<uint32_t, 3>> group_size_hint;
  std::string vector_type_hint;
};

/// `shader` is amdgpu_ps, amdgpu_cs and the like: arguments arrive in registers, and there is no descriptor.
enum class FunctionKind : uint8_t { kernel, callable, shader };

/// How a callable function is called. All place their arguments as LLVM does; see docs/calls.md.
enum class Convention : uint8_t {
  local,     ///< Only direct calls in this module reach it, so it saves no registers for its caller.
  standard,  ///< LLVM's for C.
  graphics,  ///< amdgpu_gfx.
};

/// The hardware's stages. Before gfx9 merged them, `local` fed the hull shader and `exporting` the geometry shader.
enum class ShaderStage : uint8_t { compute, pixel, vertex, geometry, exporting, hull, local };

struct ShaderInterface {
  ShaderStage stage = ShaderStage::compute;
  bool returns = false;         ///< It leaves its results in registers, and runs on into the code that follows it.
  bool helpers_return = false;  ///< Those are also wanted in helper lanes.
  bool exports_colour = true;
  bool exports_depth = false;
  uint16_t enabled_inputs = 0;  ///< Of a pixel shader: see abi/pixel_inputs.h.
  uint16_t addressed_inputs = 0;
  uint32_t argument_sgprs = 0;
  uint32_t scalar_results = 0;              ///< How many operands of `ret` go to SGPRs, before those that go to VGPRs.
  std::optional<uint32_t> table_high_bits;  ///< Of PAL's global table; without them, those of the code.
};

/// Who loads the code: abi/abi.h has a record for each. `bare` is `amdgcn--`, the triple of Mesa's OpenGL driver.
enum class Runtime : uint8_t { hsa, mesa, bare, pal };

/// The kernels that the runtime launches by name, to run a module's constructors and its destructors.
inline constexpr std::string_view init_kernel_name = "amdgcn.device.init";
inline constexpr std::string_view fini_kernel_name = "amdgcn.device.fini";

/// MODE at a function's entry; rounding is to nearest. Denormal fields are as encoded: 0 flushes, 3 keeps.
struct FloatMode {
  uint8_t denormals_f32 = 3;
  uint8_t denormals_f16_f64 = 3;
  bool ieee = true;
  bool dx10_clamp = true;
  /// The denormal field is the caller's, so the code must be right for every value of it.
  bool dynamic_f32 = false;
  bool dynamic_f16_f64 = false;
};

struct FunctionInfo {
  SymbolId symbol = no_symbol;
  FunctionKind kind = FunctionKind::kernel;
  Convention convention = Convention::local;
  uint32_t scalar_dwords = 0;  ///< Of a callable function: how many of its first arguments' dwords go in SGPRs.
  FloatMode mode;
  bool changes_mode = false;  ///< It is strictfp, or writes MODE.
  bool prefers_ilp = false;   ///< Scheduling may spend occupancy to hide latency.
  bool address_taken = false;
  bool recursive = false;  ///< In a cycle of the call graph, where an indirect call may reach any taken address.
  bool calls_indirectly = false;
  std::vector<SymbolId> callees;   ///< Direct ones, each once.
  uint32_t max_group_size = 1024;  ///< For a callable function, the largest among the kernels that reach it.
  uint32_t inputs = 0;             ///< Of a callable function: the `input_bit` of all that it and its callees read.
  uint32_t min_waves = 0;          ///< amdgpu-waves-per-eu; zero is no limit, as in the next three.
  uint32_t max_waves = 0;
  uint32_t max_vgprs = 0;
  uint32_t max_sgprs = 0;
  std::optional<uint32_t> warned_frame_bytes;  ///< A larger frame gets a warning.
  std::vector<AliasDomain> alias_domains;
  KernelInterface kernel;
  ShaderInterface shader;

  /// Whether the wave is over when the function is.
  [[nodiscard]] bool ends_wave() const { return kind != FunctionKind::callable && !shader.returns; }
};

struct SourceLocation {
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t scope = 0;       ///< Into DebugInfo::entries; zero if it has none.
  uint32_t inlined_at = 0;  ///< The location of the call that this code replaces, or zero.
};

struct DebugInfo;

/// Where a source variable, or some of its bits, is: first in terms of the IR, then of the machine.
struct VariableHome {
  enum class Kind : uint8_t {
    slot,      ///< `where` is a stack slot, and after selection its offset in the frame.
    value,     ///< `where` is an IR value, and after selection as mir/variables.h says.
    constant,  ///< `where` holds the bits.
  };
  Kind kind = Kind::slot;
  uint32_t variable = 0;  ///< Into DebugInfo::entries.
  uint32_t location = 0;  ///< Tells the inlined copies of a variable apart.
  uint32_t check = 0;     ///< Of a value: its fingerprint on import.
  uint64_t where = 0;
};

struct SourceFile {
  std::string directory;
  std::string name;
};

struct Program {
  std::vector<Symbol> symbols;
  std::vector<Variable> variables;
  std::vector<FunctionInfo> functions;
  std::vector<SourceFile> files;
  std::vector<SourceLocation> locations{1};  ///< Instructions hold an index; zero is no location.
  std::shared_ptr<DebugInfo> debug;          ///< Null without locations; see program/debug_info.h.
  std::vector<std::string> printf_formats;
  std::optional<std::array<uint32_t, 2>> opencl_version;
  std::string module_assembly;
  Runtime runtime = Runtime::hsa;
  bool has_shaders = false;
  bool wants_listing = false;            ///< The object is to hold the text of its code.
  std::string pal_metadata;              ///< MessagePack, as the front end wrote it.
  SymbolId scratch_symbols = no_symbol;  ///< The first of the two in abi::scratch_symbols, if the runtime has them.
  uint32_t code_object_version = 6;
  uint32_t indirect_inputs = 0;    ///< FunctionInfo::inputs of every function whose address is taken.
  bool calls_outside = false;      ///< An indirect call may reach another object's code.
  bool mixes_conventions = false;  ///< Both `standard` and `graphics` are used, which keep different SGPRs.
};

}  // namespace comber
