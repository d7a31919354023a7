#include "explain/plot.h"

#include <algorithm>

namespace comber::explain {
namespace {

constexpr unsigned left = 44;
constexpr unsigned top = 12;
constexpr unsigned width = 1000;
constexpr unsigned height = 220;
constexpr unsigned bottom = top + height;

struct Series {
  isa::Bank bank;
  const char* style;
  const char* name;
};
constexpr Series all_series[] = {
    {isa::Bank::vgpr, "vgpr", "VGPRs"}, {isa::Bank::agpr, "agpr", "AGPRs"}, {isa::Bank::sgpr, "sgpr", "SGPRs"}};

/// A power of two that cuts `range` into at most eight parts.
unsigned tick_step(size_t range) {
  unsigned step = 1;
  while (size_t{8} * step < range) step *= 2;
  return step;
}

class Plot {
 public:
  explicit Plot(const Function& function) : function_(function) {
    for (const Instruction& instruction : function.instructions) {
      position_.push_back(shown_.size());
      if (!instruction.text.empty()) shown_.push_back(&instruction);
      for (size_t bank = 0; bank < peak_.size(); ++bank) peak_[bank] = std::max(peak_[bank], instruction.live[bank]);
    }
    const unsigned highest = std::max<unsigned>(std::ranges::max(peak_), 1);
    ceiling_ = (highest + tick_step(highest) - 1) / tick_step(highest) * tick_step(highest);
  }

  std::string draw() {
    if (shown_.empty()) return {};
    text_ = fmt::format(R"(<figure><svg viewBox="0 0 {} {}" role="img" aria-label="Live registers by instruction">)",
                        left + width + 16, bottom + 36);
    for (const Loop& loop : function_.loops) {
      const double start = x(position_[loop.first]);
      text_ += fmt::format(R"(<rect class="loop" x="{:.1f}" y="{}" width="{:.1f}" height="{}"/>)", start, top,
                           x(position_[loop.last] + 1) - start, height);
    }
    draw_axes();
    std::string legend;
    for (const Series& series : all_series) {
      const unsigned peak = peak_[static_cast<unsigned>(series.bank)];
      if (peak == 0) continue;
      draw_line(series);
      legend += fmt::format(R"(<span class="key {}">{}, at most {}</span>)", series.style, series.name, peak);
    }
    if (draw_spills()) legend += R"(<span class="key spill">Spills and reloads</span>)";
    if (!function_.loops.empty()) legend += R"(<span class="key loop">Loops</span>)";
    return fmt::format("{}</svg><figcaption>{}</figcaption></figure>\n", text_, legend);
  }

 private:
  [[nodiscard]] double x(size_t position) const {
    return left + static_cast<double>(width * position) / static_cast<double>(shown_.size());
  }
  [[nodiscard]] double y(unsigned registers) const {
    return bottom - static_cast<double>(height * registers) / ceiling_;
  }

  void draw_axes() {
    for (unsigned registers = 0; registers <= ceiling_; registers += tick_step(ceiling_)) {
      text_ += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
          left, y(registers), width, left - 8, registers);
    }
    for (size_t position = 0; position <= shown_.size(); position += tick_step(shown_.size()))
      text_ +=
          fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(position), bottom + 28, position);
  }

  /// Where several instructions share a column, it shows the highest.
  void draw_line(const Series& series) {
    const size_t stride = (shown_.size() + width - 1) / width;
    text_ += fmt::format(R"(<path class="line {}" d=")", series.style);
    for (size_t first = 0; first < shown_.size(); first += stride) {
      const size_t end = std::min(first + stride, shown_.size());
      uint16_t most = 0;
      for (size_t at = first; at < end; ++at)
        most = std::max(most, shown_[at]->live[static_cast<unsigned>(series.bank)]);
      text_ += first == 0 ? fmt::format("M{} ", left) : "V";
      text_ += fmt::format("{:.1f}H{:.1f}", y(most), x(end));
    }
    text_ += R"("/>)";
  }

  bool draw_spills() {
    std::string marks;
    for (size_t at = 0; at < shown_.size(); ++at) {
      if (shown_[at]->spill != Spill::none) marks += fmt::format("M{:.1f} {}v8", x(at), bottom + 3);
    }
    if (!marks.empty()) text_ += fmt::format(R"(<path class="line spill" d="{}"/>)", marks);
    return !marks.empty();
  }

  const Function& function_;
  std::vector<const Instruction*> shown_;
  std::vector<size_t> position_;  ///< Of each instruction among those shown.
  Pressure peak_{};
  unsigned ceiling_ = 1;
  std::string text_;
};

}  // namespace

std::string plot_pressure(const Function& function) { return Plot(function).draw(); }

}  // namespace comber::explain
