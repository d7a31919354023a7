#include "api/call.h"
#include "assembler/assembler.h"
#include "assembler/disassembler.h"

namespace comber::api {
namespace {

void compile(Call& call, const void*) {
  driver::Result result = driver::compile(call.input, call.name, driver_options(call.options));
  call.set_output(std::move(result.output));
  call.assembly = call.keep(std::move(result.assembly));
  call.target = call.keep(std::move(result.target));
  for (const Diagnostic& warning : result.warnings) call.add(warning);
  for (const driver::KernelStatistics& kernel : result.kernels) call.add(kernel);
}

void assemble(Call& call, const void*) {
  const driver::Options options = driver_options(call.options);
  if (options.file_type == driver::FileType::assembly)
    throw BadArgument{"the assembler makes an object or a code object"};
  assembler::Assembled result =
      assembler::assemble(call.input, call.name, {.cpu = options.cpu, .attributes = options.attributes});
  for (const Diagnostic& warning : result.warnings) call.add(warning);
  call.target = call.keep(result.object.target.id());
  const bool linked = options.file_type == driver::FileType::code_object;
  call.set_output(linked ? object::write_linked(std::move(result.object)) : object::write_relocatable(result.object));
}

void disassemble(Call& call, const void*) {
  const object::CodeObject code = object::read_code_object(call.input);
  call.target = call.keep(code.target.id());
  call.set_output(assembler::disassemble(code, false));
}

}  // namespace
}  // namespace comber::api

const comber_result* comber_compile(const void* input, size_t size, const comber_options* options) {
  return comber::api::perform(input, size, options, comber::api::compile);
}

const comber_result* comber_assemble(const void* input, size_t size, const comber_options* options) {
  return comber::api::perform(input, size, options, comber::api::assemble);
}

const comber_result* comber_disassemble(const void* input, size_t size, const comber_options* options) {
  return comber::api::perform(input, size, options, comber::api::disassemble);
}
