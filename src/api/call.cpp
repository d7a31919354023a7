#include "api/call.h"

#include <memory>

#include "abi/abi.h"
#include "driver/version.h"
#include "isa/target.h"
#include "program/scratch_limit.h"
#include "support/float_environment.h"

namespace comber::api {
namespace {

constexpr comber_diagnostic no_memory{COMBER_ERROR, 0, 0, "", "", "out of memory", "error: out of memory"};
constexpr comber_result out_of_memory{COMBER_OUT_OF_MEMORY, 0, "", 0, "", "", &no_memory, 1, nullptr, 0};

/// A C caller may store any integer in an enumeration.
template <typename Enum>
uint32_t raw_value(const Enum& value) {
  uint32_t raw = 0;
  __builtin_memcpy(&raw, &value, sizeof raw);
  return raw;
}

void run_body(Call& call, void (*body)(Call&, const void*), const void* context) {
  const auto refuse = [&](comber_status status, const Diagnostic& diagnostic) {
    call.status = status;
    call.add(diagnostic);
  };
  try {
    body(call, context);
  } catch (const ScratchLimitError& error) {
    call.needed_scratch = error.needed;
    refuse(COMBER_OVER_SCRATCH_LIMIT, error.diagnostic);
  } catch (const Error& error) {
    refuse(COMBER_REFUSED, error.diagnostic);
  } catch (const BadArgument& error) {
    refuse(COMBER_BAD_ARGUMENT, {.message = error.message});
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    refuse(COMBER_REFUSED, {.message = fmt::format("internal error, please report it: {}", error.what())});
  }
}

}  // namespace

Call::Call() : comber_result{.status = COMBER_SUCCESS, .output = "", .assembly = "", .target = ""} {}

const char* Call::keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }

void Call::set_output(std::string bytes) {
  output_size = bytes.size();
  output = keep(std::move(bytes));
}

void Call::add(const Diagnostic& diagnostic) {
  Diagnostic named = diagnostic;
  if (named.file.empty()) named.file = name;
  diagnostics_.push_back({static_cast<comber_severity>(named.severity), named.line, named.column, keep(named.file),
                          keep(named.function), keep(named.message), keep(to_string(named))});
  diagnostics = diagnostics_.data();
  diagnostic_count = diagnostics_.size();
}

void Call::add(const driver::KernelStatistics& kernel) {
  kernels_.push_back({keep(kernel.name), kernel.limit, kernel.waves, kernel.vgprs, kernel.agprs, kernel.sgprs,
                      kernel.lds_bytes, kernel.scratch_bytes, kernel.spilled_vgprs, kernel.spilled_sgprs,
                      kernel.code_bytes, kernel.instructions, kernel.waits, kernel.nops});
  kernels = kernels_.data();
  kernel_count = kernels_.size();
}

const comber_result* perform(const void* input, size_t size, const comber_options* options,
                             void (*body)(Call&, const void*), const void* context) noexcept {
  const DefaultFloatEnvironment environment;
  try {
    auto call = std::make_unique<Call>();
    call->options = options != nullptr ? *options : comber_default_options();
    call->name = text_of(call->options.name).empty() ? "<input>" : call->options.name;
    if (input == nullptr && size != 0) body = [](Call&, const void*) { throw BadArgument{"the input is null"}; };
    // The readers may rely on a zero byte after the text, which the caller need not have.
    const std::string copy(input == nullptr ? "" : static_cast<const char*>(input), input == nullptr ? 0 : size);
    call->input = copy;
    run_body(*call, body, context);
    return call.release();
  } catch (...) {
    return &out_of_memory;
  }
}

driver::Options driver_options(const comber_options& options) {
  const uint32_t version = options.code_object_version;
  if (options.opt_level > 3) throw BadArgument{"opt_level is 0 to 3"};
  if (version != 0 && version != 5 && version != 6) throw BadArgument{"code_object_version is 5 or 6"};
  if (raw_value(options.file_type) > COMBER_ASSEMBLY) throw BadArgument{"file_type is not a comber_file_type"};
  if (raw_value(options.fp_contract) > COMBER_FP_FAST) throw BadArgument{"fp_contract is not a comber_fp_contract"};
  constexpr driver::FileType file_types[] = {driver::FileType::code_object, driver::FileType::object,
                                             driver::FileType::assembly};
  constexpr FpContract contracts[] = {FpContract::standard, FpContract::off, FpContract::fast};
  driver::Options result{.cpu = std::string(text_of(options.cpu)),
                         .attributes = std::string(text_of(options.attributes)),
                         .triple = std::string(text_of(options.triple)),
                         .file_type = file_types[options.file_type],
                         .keep_assembly = options.keep_assembly,
                         .line_tables = options.line_tables,
                         .code_object_version = version,
                         .threads = options.threads,
                         .passes = {.level = static_cast<uint8_t>(options.opt_level),
                                    .fp_contract = contracts[options.fp_contract],
                                    .verify = options.verify,
                                    .max_scratch = options.max_scratch}};
  try {
    abi::runtime_of(result.triple, "the triple");
    if (!result.cpu.empty()) isa::parse_target(result.cpu, result.attributes);
  } catch (const Error& error) {
    throw BadArgument{error.what()};
  }
  return result;
}

}  // namespace comber::api

const char* comber_version() { return comber::driver::version(); }

comber_options comber_default_options() {
  return {.opt_level = 3, .threads = 1, .max_scratch = UINT32_MAX, .line_tables = true};
}

void comber_free(const comber_result* result) {
  if (result != &comber::api::out_of_memory) delete static_cast<const comber::api::Call*>(result);
}
