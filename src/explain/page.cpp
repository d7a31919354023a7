#include <algorithm>
#include <map>

#include "explain/plot.h"
#include "explain/report.h"

namespace comber::explain {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --rule: #d9dee5; --panel: #f3f5f8; --page: #fff;
  --vgpr: #0a66c2; --agpr: #b35900; --sgpr: #0b7a55; --spill: #c2183a; --mark: #fff3c4 }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ef; --faint: #9aa6b5; --rule: #333c48; --panel: #1e252e;
  --page: #14191f; --vgpr: #6cb2ff; --agpr: #ffb060; --sgpr: #4fd1a1; --spill: #ff7b93; --mark: #4a3f12 } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 1180px;
  margin: 0 auto; padding: 16px 24px 64px }
h1, h2, p, nav { overflow-wrap: anywhere }
h1 { font-size: 24px; margin-bottom: 0 } h3, summary { font-size: 16px; font-weight: 600; margin: 28px 0 8px }
h2 { font: 600 19px ui-monospace, monospace; border-top: 1px solid var(--rule); margin-top: 28px; padding-top: 20px }
a { color: var(--vgpr); text-decoration: none } a:hover { text-decoration: underline } summary { cursor: pointer }
p, th, dt, figcaption, small { color: var(--faint) } p { margin: 6px 0 } small { display: block }
code { font: 12.5px ui-monospace, monospace }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 10px }
dl div { background: var(--panel); border-radius: 6px; padding: 10px 14px }
dt { font-size: 13px } dd { margin: 0; font-size: 24px; font-weight: 600 }
.scroll { max-height: 520px; overflow: auto } table { border-collapse: collapse; font-size: 13.5px }
.wide { width: 100% } th { position: sticky; top: 0; background: var(--page); font-weight: 500 }
th, td { text-align: left; vertical-align: top; padding: 4px 18px 4px 0; border-bottom: 1px solid var(--rule) }
.listing td { padding-block: 0; border: 0; white-space: nowrap } tr { scroll-margin: 160px }
.causes td:first-child { white-space: nowrap } tr:target { background: var(--mark) } .limit { font-weight: 700 }
.bar { display: inline-block; height: 10px; margin-right: 8px; background: var(--faint) }
.limit .bar { background: var(--vgpr) }
figure { margin: 0 } svg { width: 100% } svg text { font-size: 12px; fill: var(--faint) } .grid { stroke: var(--rule) }
.line { fill: none; stroke: var(--c); stroke-width: 1.6 } rect.loop { fill: var(--faint); opacity: .11 }
.vgpr { --c: var(--vgpr) } .agpr { --c: var(--agpr) } .sgpr { --c: var(--sgpr) } .spill { --c: var(--spill) }
.loop { --c: var(--rule) } tr.spill code { color: var(--spill) } .key { margin-right: 20px; font-size: 13.5px }
.key::before { content: ""; display: inline-block; width: 11px; height: 11px; margin-right: 6px; background: var(--c) }
</style>
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"' || c == '\'';
    is_markup ? void(result += fmt::format("&#{};", static_cast<int>(c))) : result.push_back(c);
  }
  return result;
}

/// Writes one function's section. Its anchors are made of numbers, never of names.
class Section {
 public:
  Section(const Function& function, size_t id, std::string& page) : function_(function), id_(id), page_(page) {
    for (const Instruction& instruction : function.instructions) {
      // The second half of a pair has its first half's row.
      numbers_.push_back(instruction.text.empty() && shown_ != 0 ? shown_ - 1 : shown_);
      shown_ += instruction.text.empty() ? 0 : 1;
    }
  }

  void write() {
    add("<section id=\"f{}\"><h2>{}</h2>\n", id_, escaped(function_.name));
    write_figures();
    if (function_.resources) write_occupancy(*function_.resources);
    add("<h3>Live registers along the code</h3>\n{}", plot_pressure(function_));
    write_spills();
    write_causes();
    write_listing();
    add("</section>\n");
  }

 private:
  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    page_ += fmt::format(format, std::forward<Args>(args)...);
  }

  void open_table(std::string_view style, std::initializer_list<std::string_view> columns) {
    add(R"(<div class="scroll"><table class="{}"><thead><tr>)", style);
    for (const std::string_view column : columns) add("<th>{}</th>", column);
    add("</tr></thead><tbody>\n");
  }
  void close_table() { add("</tbody></table></div>\n"); }

  [[nodiscard]] std::string link(uint32_t index, std::string_view text) const {
    return fmt::format(R"(<a href="#f{}i{}">{}</a>)", id_, numbers_[index], text);
  }

  [[nodiscard]] std::string mention(uint32_t index) const {
    if (index == check::nowhere) return {};
    const Instruction& instruction = function_.instructions[index];
    const std::string& text = instruction.text.empty() ? function_.instructions[index - 1].text : instruction.text;
    return fmt::format("{}<small>#{} {}</small>", link(index, "<code>" + escaped(text) + "</code>"), numbers_[index],
                       escaped(instruction.source));
  }

  void write_figures() {
    const auto figure = [&](std::string_view name, size_t value) {
      add("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
    };
    add("<dl>");
    if (const std::optional<Resources>& used = function_.resources) {
      figure("Waves per SIMD", used->limit().waves);
      figure("Vector registers", used->vector_registers);
      if (used->agprs != 0) figure("AGPRs", used->agprs);
      figure("Scalar registers", used->sgprs);
      figure("LDS bytes", used->lds_bytes);
      figure("Scratch bytes", used->scratch_bytes);
    }
    figure("Instructions", shown_);
    add("</dl>\n");
  }

  void write_occupancy(const Resources& used) {
    constexpr unsigned bar_pixels = 240;
    const auto limits = [&](const Bound& bound) {
      return &used.limit() == &used.bounds.front() ? &bound == &used.limit() : bound.waves == used.limit().waves;
    };
    std::string names;
    for (const Bound& bound : used.bounds) {
      if (limits(bound)) names.append(names.empty() ? "" : " and ").append(bound.resource);
    }
    add("<h3>Occupancy is limited by {}</h3>\n", names);
    if (used.registers_for_another_wave != 0)
      add("<p>With at most {} vector registers, one more wave would fit.</p>\n", used.registers_for_another_wave);
    open_table("occupancy", {"Resource", "Use", "Waves per SIMD that it allows"});
    for (const Bound& bound : used.bounds) {
      add(R"(<tr{}><td>{}</td><td>{}</td><td><span class="bar" style="width:{}px"></span>{}</td></tr>)",
          limits(bound) ? R"( class="limit")" : "", bound.resource, bound.use,
          bar_pixels * bound.waves / used.bounds.front().waves, bound.waves);
    }
    close_table();
  }

  void write_spills() {
    struct Tally {
      uint32_t first;
      unsigned stores = 0;
      unsigned reloads = 0;
      unsigned in_loops = 0;
    };
    std::map<std::string_view, Tally> by_source;
    for (uint32_t index = 0; index < function_.instructions.size(); ++index) {
      const Instruction& instruction = function_.instructions[index];
      if (instruction.spill == Spill::none || instruction.text.empty()) continue;
      Tally& tally = by_source.try_emplace(instruction.source, Tally{index}).first->second;
      ++(instruction.spill == Spill::store ? tally.stores : tally.reloads);
      tally.in_loops +=
          std::ranges::any_of(function_.loops, [&](Loop loop) { return loop.first <= index && index <= loop.last; });
    }
    add("<h3>Spills by source line</h3>\n");
    if (by_source.empty()) return add("<p>No instruction is marked as a spill.</p>\n");
    std::vector<std::pair<std::string_view, Tally>> rows(by_source.begin(), by_source.end());
    std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) {
      return std::pair(row.second.in_loops, row.second.stores + row.second.reloads);
    });
    open_table("spills", {"Source", "Spills", "Reloads", "Of these, in loops"});
    for (const auto& [source, tally] : rows) {
      add("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
          link(tally.first, source.empty() ? "no line" : escaped(source)), tally.stores, tally.reloads, tally.in_loops);
    }
    close_table();
  }

  void write_causes() {
    add("<h3>Waits and nops</h3>\n");
    if (function_.causes.empty()) return add("<p>There are none.</p>\n");
    open_table("causes wide", {"Wait or nop", "Caused by", "Needed by", "Reason"});
    for (const check::Cause& cause : function_.causes) {
      add("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n", mention(cause.delay), mention(cause.producer),
          mention(cause.consumer), escaped(cause.reason));
    }
    close_table();
  }

  void write_listing() {
    add("<details><summary>Instructions</summary>\n");
    open_table("listing wide", {"#", "Label", "Instruction", "VGPRs", "AGPRs", "SGPRs", "Source"});
    for (size_t index = 0; index < function_.instructions.size(); ++index) {
      const Instruction& instruction = function_.instructions[index];
      if (instruction.text.empty()) continue;
      const auto [sgprs, vgprs, agprs] = instruction.live;
      add("<tr id=\"f{0}i{1}\"{2}><td>{1}<td>{3}<td><code>{4}</code><td>{5}<td>{6}<td>{7}<td>{8}\n", id_,
          numbers_[index], instruction.spill == Spill::none ? "" : R"( class="spill")",
          instruction.label == check::nowhere ? "" : fmt::format("BB{}", instruction.label), escaped(instruction.text),
          vgprs, agprs, sgprs, escaped(instruction.source));
    }
    close_table();
    add("</details>\n");
  }

  const Function& function_;
  size_t id_;
  std::string& page_;
  std::vector<uint32_t> numbers_;
  uint32_t shown_ = 0;
};

std::string overview(const Report& report) {
  const auto brief =
      std::ranges::count_if(report.functions, [](const Function& each) { return each.instructions.empty(); });
  std::string text = "<nav>";
  if (brief != 0) {
    text += fmt::format(
        "<p>{} of the {} functions have only a row here. For their details, give <code>--kernel</code> "
        "part of a name.</p>\n",
        brief, report.functions.size());
  }
  text += R"(<div class="scroll"><table class="wide"><thead><tr><th>Function<th>Waves<th>VGPRs<th>SGPRs<th>LDS)"
          "<th>Scratch<th>Bytes</thead>\n";
  for (size_t id = 0; id < report.functions.size(); ++id) {
    const Function& function = report.functions[id];
    const std::string name = "<code>" + escaped(function.name) + "</code>";
    text += "<tr><td>" + (function.instructions.empty() ? name : fmt::format(R"(<a href="#f{}">{}</a>)", id, name));
    const std::optional<Resources>& used = function.resources;
    text += used ? fmt::format("<td>{}<td>{}<td>{}<td>{}<td>{}", used->limit().waves, used->vector_registers,
                               used->sgprs, used->lds_bytes, used->scratch_bytes)
                 : "<td><td><td><td><td>";
    text += fmt::format("<td>{}\n", function.code_bytes);
  }
  return text + "</table></div></nav>\n";
}

}  // namespace

std::string write_page(const Report& report) {
  std::string page = fmt::format(
      "{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n<p>{2}. Every figure is read from the code; none is a run "
      "time.</p>\n",
      head, escaped(report.name), escaped(report.target));
  if (report.functions.empty()) page += "<p>There is no code.</p>\n";
  if (report.functions.size() > 1) page += overview(report);
  for (size_t id = 0; id < report.functions.size(); ++id) {
    if (!report.functions[id].instructions.empty()) Section(report.functions[id], id, page).write();
  }
  return page + "</body></html>\n";
}

}  // namespace comber::explain
