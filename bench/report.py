"""Comparisons as Markdown tables and as the README's chart."""

from __future__ import annotations

from collections.abc import Callable
from html import escape

from bench.compare import OUTLIER, Comparison, Ratio

BAR, INK, FAINT = "#1f77b4", "#24292f", "#6e7781"
ROW_HEIGHT, TOP, PANEL_WIDTH = 22, 62, 250


def table(heading: list[str], rows: list[list[str]]) -> str:
    widths = [max(len(row[column]) for row in [heading, *rows]) for column in range(len(heading))]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "".join(f"| {' | '.join(cell.ljust(width) for cell, width in zip(line, widths))} |\n" for line in lines)


def worst(ratio: Ratio, form: str) -> str:
    return f"{form.format(ratio.worst)} `{ratio.worst_module}`"


def tables(comparisons: list[Comparison]) -> str:
    speed = table(
        ["Suite", "Chip", "Modules", "llc s", "Comber s", "Speed-up", "Whole process", "Least", "llc MiB",
         "Comber MiB"],
        [[c.suite, c.cpu, f"{c.modules}" + (f" ({len(c.failures)} failed)" if c.failures else ""),
          f"{c.seconds[0]:.1f}", f"{c.seconds[1]:.2f}", f"{c.speed.mean:.1f}x", f"{c.whole_process_speed:.1f}x",
          worst(c.speed, "{:.1f}x"), f"{c.mebibytes[0]:.0f}", f"{c.mebibytes[1]:.0f}"] for c in comparisons])
    code = table(
        ["Suite", "Chip", "Instructions", "Worst", "llc scratch", "Comber scratch", "Kernels with fewer waves"],
        [[c.suite, c.cpu, f"{c.instructions.mean:.3f}", worst(c.instructions, "{:.2f}"), f"{c.scratch[0]}",
          f"{c.scratch[1]}", f"{c.kernels_with_fewer_waves} of {c.kernels}"] for c in comparisons])
    executed = table(
        ["Suite", "Chip", "Launches", "Executed", "Worst", "Modelled cycles, low latency", "Worst", "High latency",
         "Worst", f"Above {OUTLIER}"],
        [[c.suite, c.cpu, f"{c.launches}",
          *(cell for ratio in c.executed for cell in (f"{ratio.mean:.3f}", worst(ratio, "{:.2f}"))),
          f"{len(c.outliers)}"]
         for c in comparisons if c.launches])
    return "\n".join([speed, code, executed] if any(c.launches for c in comparisons) else [speed, code])


def text(x: float, y: float, words: str, colour: str = INK, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" {style}>{escape(words)}</text>'


def panel(left: int, title: str, note: str, ratios: list[Ratio], label: Callable[[float], str]) -> list[str]:
    """Bars from zero, a tick at each worst case, and a dashed line where the two compilers are equal."""
    scale = PANEL_WIDTH / max(1.0, *(max(ratio.mean, ratio.worst) for ratio in ratios))
    shapes = [text(left, 24, title, style='font-weight="bold"'), text(left, 42, note, FAINT)]
    for row, ratio in enumerate(ratios):
        y = TOP + row * ROW_HEIGHT
        shapes += [f'<rect x="{left}" y="{y}" width="{ratio.mean * scale:.1f}" height="14" fill="{BAR}"/>',
                   f'<rect x="{left + ratio.worst * scale - 1:.1f}" y="{y - 2}" width="2" height="18" fill="{INK}"/>',
                   text(left + PANEL_WIDTH + 48, y + 12, label(ratio.mean), style='text-anchor="end"')]
    line = f"M{left + scale:.1f} {TOP - 8}v{len(ratios) * ROW_HEIGHT + 8}"
    return [*shapes, f'<path d="{line}" stroke="{FAINT}" stroke-dasharray="3 3"/>']


def chart(comparisons: list[Comparison]) -> str:
    height = TOP + len(comparisons) * ROW_HEIGHT + 32
    shapes = [text(150, TOP + row * ROW_HEIGHT + 12, f"{c.suite} {c.cpu}", style='text-anchor="end"')
              for row, c in enumerate(comparisons)]
    shapes += panel(162, "Compile speed over llc -O3", "CPU time less start-up; more is better",
                    [c.speed for c in comparisons], "{:.0f}x".format)
    shapes += panel(500, "Instructions over llc's", "Static count, geometric mean; less is better",
                    [c.instructions for c in comparisons], "{:.2f}".format)
    shapes.append(text(162, height - 12, "A tick marks the worst module, and the dashed line marks llc.", FAINT))
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}" viewBox="0 0 820 {height}"'
            f' font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>\n'
            + "\n".join(shapes) + "\n</svg>\n")
