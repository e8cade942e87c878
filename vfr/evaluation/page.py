"""The results as one offline page, with plots and without faces."""

import io
import json
import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vfr.evaluation.figures import Evaluation, Row
from vfr.evaluation.tables import summary
from vfr.report.pages import write_page

_LONGEST_CMC, _MOST_LABELS, _MOST_MISTAKES = 20, 30, 8
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "text.parse_math": False,  # a name with dollar signs is no formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e8ec",
}


def write_report(evaluation: Evaluation, path: Path) -> None:
    headers, cells = summary(evaluation)
    sections = []
    for condition, group in groupby(evaluation.rows, lambda row: row.condition):
        rows = [row for row in group if row.figures.probes]
        plots = {"Rank-1, with its 95% interval": _rank1, "Cumulative match": _cmc}
        if any(row.figures.roc for row in rows):
            plots["ROC"] = _roc
        if rows:
            sections.append(
                {
                    "condition": condition,
                    "plots": {title: _drawn(draw, rows) for title, draw in plots.items()},
                    "legend": [(row.method, *_line(place)) for place, row in enumerate(rows)],
                    "confusions": [(r.method, _drawn(_confusion, [r]), _mistakes(r)) for r in rows],
                }
            )
    run = json.dumps(evaluation.run, indent=2, ensure_ascii=False)
    context = {"evaluation": evaluation, "headers": headers, "cells": cells, "sections": sections}
    write_page(path, "evaluation.html", private=False, run=run, **context)


def _drawn(draw: Callable[[Axes, Sequence[Row]], None], rows: Sequence[Row]) -> str:
    """A plot as the address of an image."""
    svg = io.BytesIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.simplefilter("ignore", UserWarning)  # of glyphs that only the browser will need
        figure = Figure((4.4, max(3.4, 0.2 * len(rows))), layout="constrained")
        draw(figure.subplots(), rows)
        figure.savefig(svg, format="svg")
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"


def _line(place: int) -> tuple[str, str]:
    """A method's colour and dashes, in words that CSS and Matplotlib share."""
    return mpl.colors.to_hex(f"C{place % 10}"), ("solid", "dashed", "dotted")[place // 10 % 3]


def _rank1(axes: Axes, rows: Sequence[Row]) -> None:
    for place, row in enumerate(rows):
        axes.plot(row.figures.interval or (), [place] * 2, color=_line(place)[0])
        axes.plot(row.figures.rank1 or 0, place, "o", color=_line(place)[0])
        if row.published is not None:
            axes.plot(row.published, place, "kx")
            axes.set_xlabel("× is the published figure")
    axes.set_yticks(range(len(rows)), [row.method.replace(",", "\n", 1) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="x")


def _cmc(axes: Axes, rows: Sequence[Row]) -> None:
    curves = [list(enumerate(row.figures.cmc[:_LONGEST_CMC], start=1)) for row in rows]
    _curves(axes, curves, "Rank", "Identified")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _roc(axes: Axes, rows: Sequence[Row]) -> None:
    curves = [[point for point in row.figures.roc if point[0]] for row in rows]
    axes.set_xscale("log")
    _curves(axes, curves, "False accepts", "True accepts")
    axes.xaxis.set_major_formatter(lambda rate, _: f"{rate * 100:g}%")
    axes.xaxis.set_minor_formatter("")


def _curves(axes: Axes, curves: Sequence[Sequence[tuple[float, float]]], x: str, y: str) -> None:
    for place, curve in enumerate(curves):
        colour, dashes = _line(place)
        axes.plot(*np.reshape(curve, (-1, 2)).T, color=colour, linestyle=dashes)
    axes.set(xlabel=x, ylabel=y)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()


def _confusion(axes: Axes, rows: Sequence[Row]) -> None:
    confusion = rows[0].figures.confusion
    people = dict.fromkeys(person for trial in rows[0].trials for person in trial.people)
    places = {name: place for place, name in enumerate([*people, None])}
    counts = np.zeros((len(people), len(places)))
    for truth, name, count in confusion:
        counts[places[truth], places[name]] = count
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="none")
    axes.set(xlabel="First candidate", ylabel="Truth", xticks=[], yticks=[])
    if len(people) <= _MOST_LABELS:
        names = [name[:16] for name in people]
        axes.set_xticks(range(len(places)), [*names, "no face"], rotation=90, size=7)
        axes.set_yticks(range(len(people)), names, size=7)


def _mistakes(row: Row) -> list[tuple[str, str | None, int]]:
    wrong = (each for each in row.figures.confusion if each[0] != each[1])
    return sorted(wrong, key=lambda each: -each[2])[:_MOST_MISTAKES]
