#include "driver/checking.h"

#include <nlohmann/json.hpp>

#include "object/code_object.h"

namespace comber::driver {
namespace {

using Place = CheckedFile::Place;

std::string describe(const check::Site& site, const Place& place) {
  const std::string text = site.text.empty() ? "the code" : fmt::format("'{}'", site.text);
  return place.position.line != 0 ? text : fmt::format("{} at {:#x}", text, site.address);
}

Diagnostic at(const Place& place, Severity severity, std::string message) {
  return {.severity = severity,
          .file = place.file,
          .line = place.position.line,
          .column = place.position.column,
          .message = std::move(message)};
}

nlohmann::ordered_json to_json(const check::Site& site, const Place& place) {
  nlohmann::ordered_json json{{"instruction", site.text}, {"address", site.address}};
  if (place.position.line != 0)
    json.update({{"file", place.file}, {"line", place.position.line}, {"column", place.position.column}});
  if (place.position.expanded_at != 0) json["expanded_at"] = place.position.expanded_at;
  return json;
}

}  // namespace

std::vector<Diagnostic> CheckedFile::diagnostics() const {
  std::vector<Diagnostic> result;
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const check::Finding& finding = report.findings[i];
    const auto& [producer, consumer] = places[i];
    const bool needless = finding.problem == check::Problem::needless_wait;
    result.push_back(at(
        consumer, needless ? Severity::warning : Severity::error,
        fmt::format("{}: {} [{}]", describe(finding.consumer, consumer), finding.cause, check::name(finding.problem))));
    result.back().function = finding.function;
    if (consumer.position.expanded_at != 0)
      result.push_back(at({name, {.line = consumer.position.expanded_at}}, Severity::note, "in the macro used here"));
    const bool is_alone = finding.problem == check::Problem::undecodable || finding.problem == check::Problem::erratum;
    if (!needless && !is_alone)
      result.push_back(at(producer, Severity::note, "the producer is " + describe(finding.producer, producer)));
    if (!finding.fix.empty())
      result.push_back(at(consumer, Severity::note,
                          fmt::format(fmt::runtime(needless ? "'{}' is enough" : "put '{}' before it"), finding.fix)));
  }
  return result;
}

std::string CheckedFile::json() const {
  auto findings = nlohmann::ordered_json::array();
  for (size_t i = 0; i < report.findings.size(); ++i) {
    const check::Finding& finding = report.findings[i];
    findings.push_back({{"kind", check::name(finding.problem)},
                        {"function", finding.function},
                        {"cause", finding.cause},
                        {"producer", to_json(finding.producer, places[i].producer)},
                        {"consumer", to_json(finding.consumer, places[i].consumer)},
                        {"mend", finding.fix}});
  }
  const nlohmann::ordered_json json{{"file", name},
                                    {"target", target},
                                    {"functions", report.functions},
                                    {"instructions", report.instructions},
                                    {"findings", findings}};
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

CheckedFile check_file(std::string_view bytes, std::string_view name, const assembler::Options& assembly,
                       const check::Options& options) {
  assembler::Assembled assembled;
  std::string object_bytes;
  const bool is_text = !object::is_elf(bytes);
  if (is_text) {
    assembled = assembler::assemble(bytes, name, assembly);
    object_bytes = object::write_relocatable(assembled.object);
  }
  object::CodeObject code = object::read_code_object(is_text ? object_bytes : bytes);
  if (!assembly.cpu.empty()) {
    const isa::Target wanted = isa::parse_target(assembly.cpu);
    if (wanted.processor != code.target.processor && !code.target.processor->members.has(wanted.chip()))
      fail("the file is for {}, but -mcpu is {}", code.target.id(), wanted.id());
  }
  // Without a kernel descriptor, only the flags can tell the wave size.
  if (code.kernels.empty() && !assembly.attributes.empty())
    code.target = isa::parse_target(code.target.id(), assembly.attributes);
  CheckedFile checked{std::string(name), code.target.id(), check::check(code, options)};
  const auto place_of = [&](const check::Site& site) {
    const assembler::Position* position = is_text ? assembled.position_of(site.section - 1, site.offset) : nullptr;
    return position != nullptr ? Place{assembled.files[position->file], *position} : Place{checked.name};
  };
  for (const check::Finding& finding : checked.report.findings)
    checked.places.push_back({place_of(finding.producer), place_of(finding.consumer)});
  return checked;
}

void require_no_findings(std::string_view object_bytes, const isa::Target& target) {
  object::CodeObject code = object::read_code_object(object_bytes);
  code.target = target;  // Only a kernel's descriptor would tell the wave size.
  const check::Report report = check::check(code);
  if (report.findings.empty()) return;
  const check::Finding& finding = report.findings.front();
  throw Error({.function = finding.function,
               .message = fmt::format("the checker rejects the generated code: {} after {}: {}",
                                      describe(finding.consumer, {}), describe(finding.producer, {}), finding.cause)});
}

}  // namespace comber::driver
