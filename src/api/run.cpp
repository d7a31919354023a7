#include <algorithm>

#include "api/launch.h"
#include "object/code_object.h"

namespace comber::api {
namespace {

emu::Argument convert_argument(const comber_argument& argument) {
  using Kind = emu::Argument::Kind;
  switch (argument.kind) {
    case COMBER_VALUE:
    case COMBER_BUFFER:
      if (argument.data == nullptr && argument.size != 0) throw BadArgument{"an argument's data is null"};
      return {argument.kind == COMBER_VALUE ? Kind::value : Kind::buffer,
              {static_cast<uint8_t*>(argument.data), argument.size}};
    case COMBER_LOCAL:
      return {.kind = Kind::local, .local_bytes = static_cast<uint32_t>(std::min<size_t>(argument.size, UINT32_MAX))};
    case COMBER_NULL: return {};
  }
  throw BadArgument{"an argument's kind is not a comber_argument_kind"};
}

}  // namespace

emu::Launch convert(const comber_launch* pointer, const object::CodeObject& code) {
  if (pointer == nullptr) throw BadArgument{"the launch is null"};
  const comber_launch& given = *pointer;
  emu::Launch launch{
      .kernel = std::string(text_of(given.kernel)), .dimensions = given.dimensions, .dynamic_lds = given.dynamic_lds};
  if (launch.kernel.empty() && code.kernels.size() != 1) {
    throw BadArgument{fmt::format("the code object has {} kernels, so the launch must name one", code.kernels.size())};
  }
  if (launch.kernel.empty()) launch.kernel = code.kernels.front().name;
  for (unsigned axis = 0; axis < 3; ++axis) {
    launch.groups[axis] = std::max(given.groups[axis], 1U);
    launch.group_size[axis] = std::max(given.group_size[axis], 1U);
    launch.global_offset[axis] = given.global_offset[axis];
  }
  launch.cooperative = given.cooperative;
  if (given.stack != 0) launch.stack = given.stack;
  if (given.arguments == nullptr && given.argument_count != 0) throw BadArgument{"the arguments are null"};
  for (const comber_argument& argument : std::span(given.arguments, given.argument_count))
    launch.arguments.push_back(convert_argument(argument));
  return launch;
}

emu::Options options_of(const comber_launch& launch) {
  emu::Options options;
  if (launch.step_limit != 0) options.step_limit = launch.step_limit;
  return options;
}

void add_findings(Call& call, const emu::Report& report) {
  for (const std::string& warning : report.warnings) {
    call.status = COMBER_FINDINGS;
    call.add({.severity = Severity::warning, .message = warning});
  }
}

namespace {

void run(Call& call, const void* context) {
  const auto* given = static_cast<const comber_launch*>(context);
  if (given == nullptr) throw BadArgument{"the launch is null"};
  object::CodeObject code = object::read_code_object(call.input);
  const std::string linked = code.relocatable ? object::link(code) : std::string();
  if (code.relocatable) code = object::read_code_object(linked);
  call.target = call.keep(code.target.id());
  add_findings(call, emu::run_kernel(code, convert(given, code), options_of(*given)));
}

}  // namespace
}  // namespace comber::api

const comber_result* comber_run(const void* input, size_t size, const comber_launch* launch) {
  return comber::api::perform(input, size, nullptr, comber::api::run, launch);
}
