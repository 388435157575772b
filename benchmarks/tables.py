"""Measurements as Markdown tables, and as a plot of error against time."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.contenders import Row
from daskbgi.metrics import CLEAN

_FORMATS = {
    "peps": ".2%",
    "remnants": ".2%",
    "seconds": ".2f",
    "cpu_seconds": ".2f",
    "megabytes": ",.0f",
}


def markdown(title: str, header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    """Return a titled table whose first column is text and whose others are figures."""
    rule = [":--", *["--:"] * (len(header) - 1)]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in (header, rule, *lines))
    return f"### {title}\n\n{table}"


def _cell(row: Row, key: str) -> str:
    if "error" in row:
        return "failed"
    return format(row[key], _FORMATS.get(key, "")) if key in row else "–"


def _by(key: str, rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def summary(group: str, rows: list[Row]) -> str:
    """Tabulate each method over the cases that it finished, and how well confidence did."""
    done = [row for row in rows if "error" not in row]
    ours = {row["case"]: row["seconds"] for row in done if row["method"] == "auto"}
    lines = []
    for method, runs in _by("method", done).items():
        seconds = sum(run["seconds"] for run in runs)
        quality = ["–"] * 5
        if "peps" in runs[0]:
            errors, age = [run["peps"] for run in runs], mean(run["age"] for run in runs)
            left = [run["remnants"] for run in runs]
            quality = [str(sum(share < CLEAN for share in left)), f"{mean(left):.2%}"]
            quality += [f"{mean(errors):.2%}", f"{max(errors):.2%}", f"{age:.2f}"]
        paired = all(run["case"] in ours for run in runs)
        ratio = f"{seconds / sum(ours[run['case']] for run in runs):.2f}×" if paired else "–"
        peak = _cell(max(runs, key=lambda run: run.get("megabytes", 0)), "megabytes")
        lines.append([method, len(runs), *quality, f"{seconds:.2f}", ratio, peak])
    header = [
        "Method",
        "Cases",
        "Clean",
        "Mean remnants",
        "Mean pEPs",
        "Worst",
        "Mean AGE",
        "Seconds",
        "Of auto's",
        "Peak MB",
    ]
    text = markdown(group, header, lines)
    if judged := [row for row in done if "doubted" in row and row["eps"]]:
        pooled = sum(row["doubted"] for row in judged) / sum(row["eps"] for row in judged)
        typical = mean(row["doubted"] / row["eps"] for row in judged)
        text += (
            f"\nError pixels inside the least confident 5%: {pooled:.0%} of all,"
            f" {typical:.0%} in the mean over the {len(judged)} cases that have any.\n"
        )
    return text + _failures(rows)


def _failures(rows: list[Row]) -> str:
    return "".join(
        f"\nFailed: {row.get('method') or row['command']} on {row.get('case') or row['input']}:"
        f" {row['error']}\n"
        for row in rows
        if "error" in row
    )


def by_case(title: str, rows: list[Row], key: str) -> str:
    """Tabulate one figure for each case and each method that has it."""
    methods = list(_by("method", (row for row in rows if key in row)))
    lines = []
    for case, runs in _by("case", rows).items():
        found = {run["method"]: run for run in runs}
        samples = next((run["samples"] for run in runs if "samples" in run), "–")
        lines.append([case, samples, *(_cell(found.get(method, {}), key) for method in methods)])
    return markdown(title, ["Case", "Samples", *methods], lines)


def commands(rows: list[Row]) -> str:
    """Tabulate the other commands."""
    keys = ("seconds", "cpu_seconds", "megabytes")
    lines = [[f"`{row['command']}`", row["input"], *(_cell(row, k) for k in keys)] for row in rows]
    header = ["Command", "Input", "Seconds", "CPU seconds", "Peak MB"]
    return markdown("Other commands", header, lines) + _failures(rows)


def plot(path: Path, rows: list[Row]) -> None:
    """Draw each method's mean error against its mean time, on the cases that all finished."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

    groups = _by("group", (row for row in rows if "peps" in row))
    if not groups:
        return
    columns = min(3, len(groups))
    shape = (-(-len(groups) // columns), columns)
    figure = Figure(figsize=(4.2 * columns, 3.4 * shape[0]), layout="constrained")
    names = _by("method", (row for scored in groups.values() for row in scored))
    styles = {name: f"{'*Posv^DX'[n % 8]}C{n % 10}" for n, name in enumerate(names)}
    dots = {}
    for number, (group, scored) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(*shape, number, xscale="log", yscale="symlog")
        methods = _by("method", scored)
        shared = [case for case, runs in _by("case", scored).items() if len(runs) == len(methods)]
        for method, runs in methods.items() if shared else ():
            runs = [run for run in runs if run["case"] in shared]
            point = mean(run["seconds"] for run in runs), 100 * mean(run["peps"] for run in runs)
            (dots[method],) = axes.plot(*point, styles[method], markersize=9, clip_on=False)
        cases = shared[0] if len(shared) == 1 else f"{len(shared)} cases"
        axes.set(title=f"{group}: {cases}", xlabel="seconds a case", ylabel="wrong pixels, %")
        axes.margins(0.2)
        axes.set_yticks([0, 1, 2, 5, 10, 20, 40])
        axes.set_ylim(bottom=0)
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FormatStrFormatter("%g"))
        axes.grid(color="#e6e9ee")
    figure.legend(dots.values(), dots, loc="outside lower center", ncols=3 * columns, frameon=False)
    figure.savefig(path, dpi=110)
