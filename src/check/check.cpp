#include "check/check.h"

#include <algorithm>
#include <cstring>

#include "check/analyses.h"
#include "check/functions.h"
#include "isa/opcodes.h"
#include "isa/printer.h"
#include "object/code_object.h"

namespace comber::check {
namespace {

/// Reports the undecodable bytes that some path reaches.
struct Reachability {
  struct State {};
  void sweep(const Block& block, State& /*state*/, bool report) const {
    const uint32_t last = block.end - 1;
    if (report && listing.steps[last].instruction.opcode == isa::Opcode::invalid) {
      notes.push_back({Problem::undecodable,
                       last,
                       last,
                       "these bytes are no instruction that the checker knows, so the path ends here",
                       {}});
    }
  }
  static bool join(State& /*into*/, const State& /*from*/) { return false; }

  const Listing& listing;
  std::vector<Note>& notes;
};

Site site_of(const Listing& listing, uint32_t step, const object::CodeObject& code, uint32_t section) {
  const Step& found = listing.steps[step];
  Site site{found.address, section, found.address - code.sections[section].address};
  isa::Instruction instruction = found.instruction;
  if (instruction.form == isa::Form::dual_x || instruction.form == isa::Form::dual_y)
    instruction.form = isa::Form::native;
  if (instruction.opcode != isa::Opcode::invalid) isa::print(listing.target, instruction, site.text);
  return site;
}

void check_timing(const Listing& listing, const Options& options, std::vector<Note>& notes) {
  check_wait_states(listing, options, notes);
  check_sgpr_hazards(listing, notes);
  check_partial_forwarding(listing, notes);
  check_parameter_loads(listing, notes);
  check_memory_order(listing, options, notes);
}

/// ROCr's loader takes a global symbol that has a type for a definition.
void check_symbols(const object::CodeObject& code, Report& report) {
  for (const object::Symbol& symbol : code.symbols) {
    if (symbol.section != object::undefined_section || symbol.type != object::SymbolType::object) continue;
    const Site site{.section = object::undefined_section, .text = std::string(symbol.name)};
    report.findings.push_back({Problem::erratum, {}, site, site, "an undefined symbol must have the type NOTYPE"});
  }
}

void check_section(const object::CodeObject& code, uint32_t index, const Options& options, Report& report) {
  const object::Section& section = code.sections[index];
  const std::vector<uint32_t> dwords = section.dwords();
  const std::vector<Function> functions = find_functions(code, index);
  Listing listing;
  std::vector<Note> notes;
  for (size_t i = 0; i < functions.size(); ++i) {
    const Function& function = functions[i];
    const size_t first = (function.address - section.address) / 4;
    const size_t end = i + 1 < functions.size() ? (functions[i + 1].address - section.address) / 4 : dwords.size();
    if (first >= end) continue;
    listing.target = function.kernel != nullptr ? function.kernel->target : code.target;
    listing.is_kernel = function.kernel != nullptr;
    decode_function(std::span(dwords).subspan(first, end - first), function.address, listing);
    notes.clear();
    Reachability reachability{listing, notes};
    follow_paths<Reachability::State>(listing, reachability);
    check_counters(listing, options, notes);
    check_timing(listing, options, notes);
    check_replay(listing, function.kernel, options, notes);
    check_errata(listing, function.kernel, options, notes);
    std::stable_sort(notes.begin(), notes.end(), [](const Note& a, const Note& b) { return a.consumer < b.consumer; });
    for (Note& note : notes) {
      report.findings.push_back({note.problem, std::string(function.name), site_of(listing, note.producer, code, index),
                                 site_of(listing, note.consumer, code, index), std::move(note.cause),
                                 std::move(note.fix)});
    }
    report.instructions += listing.steps.size();
    ++report.functions;
  }
}

}  // namespace

const char* name(Problem problem) {
  constexpr std::array names{"missing-wait",     "missing-wait-states", "lds-write-at-barrier",
                             "transfer-overlap", "unsafe-replay",       "erratum",
                             "undecodable",      "needless-wait"};
  return names[static_cast<unsigned>(problem)];
}

bool Report::has_errors() const {
  return std::any_of(findings.begin(), findings.end(),
                     [](const Finding& finding) { return finding.problem != Problem::needless_wait; });
}

Report check(const object::CodeObject& code, const Options& options) {
  Report report;
  for (uint32_t index = 0; index < code.sections.size(); ++index) {
    if (code.sections[index].is_code()) check_section(code, index, options, report);
  }
  check_symbols(code, report);
  return report;
}

FunctionHazards find_hazards(const object::CodeObject& code, const isa::Target& target, uint64_t address,
                             const Options& options) {
  const object::Section* section = code.section_at(address);
  if (section == nullptr || !section->is_code()) return {address, address + 4};
  const std::vector<Function> functions = find_functions(code, section - code.sections.data());
  const auto next = std::ranges::upper_bound(functions, address, {}, &Function::address);
  FunctionHazards found{next == functions.begin() ? section->address : std::prev(next)->address,
                        next == functions.end() ? section->address + section->bytes.size() : next->address};
  std::vector<uint32_t> dwords((found.end - found.begin) / 4);
  if (dwords.empty()) return {address, address + 4};
  std::memcpy(dwords.data(), &section->bytes[found.begin - section->address], 4 * dwords.size());
  Listing listing{.target = target};
  decode_function(dwords, found.begin, listing);
  std::vector<Note> notes;
  check_timing(listing, options, notes);
  for (Note& note : notes)
    found.hazards.push_back(
        {listing.steps[note.producer].address, listing.steps[note.consumer].address, std::move(note.cause)});
  std::ranges::stable_sort(found.hazards, {}, &Hazard::consumer);
  return found;
}

}  // namespace comber::check
