"""Measurements as Markdown tables."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bench.measure import Measurement
from bench.timing import FEWEST_RUNS, PATIENCE_SECONDS


def legend(runs: int) -> str:
    return (
        f"- Times: milliseconds, the median of {runs} warm runs (cut short, to no fewer than "
        f"{FEWEST_RUNS}, after {PATIENCE_SECONDS:g} s). tensord's is `compute` from `Server-Timing`, "
        "and for a whole job `decode` too.\n"
        "- Each peer is shown at its fastest variant. Every variant's results equal tensord's bit for bit, "
        'or to the relative error after "within".\n'
        "- memcpy: one thread reading and writing, in all, as many bytes as the op's inputs and results hold."
    )


def summary_table(measurements: Sequence[Measurement]) -> str:
    """Each peer at its fastest variant."""
    peers = list(dict.fromkeys(timing.peer for row in measurements for timing in row.timings))
    yardsticks = list(dict.fromkeys(row.yardstick for row in measurements if row.yardstick))
    header = ["case", "input", "tensord", *peers, "memcpy", "tensord's peak MiB"]
    header += [f"{rival} ÷ tensord" for rival in ("fastest peer", *yardsticks)]
    rows = (
        [
            row.name,
            row.summary,
            figure(row.tensord),
            *(figure(row.fastest(peer)) for peer in peers),
            figure(row.memcpy),
            f"{row.peak_mebibytes:.0f}",
            ratio(row.fastest(), row.tensord),
            *(ratio(row.fastest_named(yardstick), row.tensord) for yardstick in yardsticks),
        ]
        for row in measurements
    )
    return table(header, rows, text_columns=2)


def geometric_mean(measurements: Sequence[Measurement]) -> str:
    ratios = [row.fastest() / row.tensord for row in measurements]
    mean = statistics.geometric_mean(ratios)
    return f"Geometric mean of the {len(ratios)} ratios: {mean:.2f}x. The lowest is {min(ratios):.2f}x."


def variant_table(measurements: Sequence[Measurement]) -> str:
    rows = (
        [
            row.name,
            timing.peer,
            timing.variant,
            figure(timing.milliseconds),
            ratio(timing.milliseconds, row.tensord),
        ]
        for row in measurements
        for timing in row.timings
    )
    return table(["case", "peer", "variant", "ms", "÷ tensord"], rows, text_columns=3)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def headed_rows(heading: str, figures: Mapping[str, str]) -> Iterator[list[str]]:
    """A row for each figure, with the heading in the first row alone."""
    for position, (name, value) in enumerate(figures.items()):
        yield ["" if position else heading, name, value]


def figure(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "-"
    return f"{milliseconds:.0f}" if milliseconds >= 100 else f"{milliseconds:#.3g}".rstrip(".")


def ratio(peer: float | None, tensord: float) -> str:
    return f"{peer / tensord:.2f}x" if peer and tensord else "-"
