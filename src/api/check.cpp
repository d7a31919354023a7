#include "api/call.h"
#include "driver/checking.h"

namespace comber::api {
namespace {

void check(Call& call, const void*) {
  const driver::Options options = driver_options(call.options);
  const driver::CheckedFile checked =
      driver::check_file(call.input, call.name, {.cpu = options.cpu, .attributes = options.attributes},
                         {.pedantic = call.options.pedantic});
  if (checked.report.has_errors()) call.status = COMBER_FINDINGS;
  call.target = call.keep(checked.target);
  call.set_output(checked.json());
  for (const Diagnostic& diagnostic : checked.diagnostics()) call.add(diagnostic);
}

}  // namespace
}  // namespace comber::api

const comber_result* comber_check(const void* input, size_t size, const comber_options* options) {
  return comber::api::perform(input, size, options, comber::api::check);
}
