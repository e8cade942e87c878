"""The results as one offline page, with plots and without faces."""

import io
import json
import warnings
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from vfr.evaluation.figures import Evaluation, Row
from vfr.evaluation.tables import summary
from vfr.report.pages import write_page

_LONGEST_CMC, _MOST_LABELS, _MOST_MISTAKES = 20, 30, 8
_MEANINGS = {
    "Condition": "The part of the protocol that the row is about.",
    "Method": "The scorer, with any settings of its own.",
    "Trials": "Times that the gallery and the probes were drawn.",
    "Right": "Probes whose first candidate is the right person, over all trials.",
    "Rank-1 %": "The same as a share, ± its deviation between trials. ★ marks the best.",
    "95% interval": "Where the true rank-1 rate probably lies.",
    "Won, lost": "Probes that only this method got right, and that only the first method did.",
    "p": "The chance of such a difference from the first method, if the two are equally good.",
    "Published": "The rank-1 rate in the method's paper.",
    "No face": "Probes in which no face was found. They count as wrong.",
    "EER %": "Equal error rate: where false accepts are as common as false rejects.",
    "DIR %": "Enrolled probes identified, at the threshold that so many of the strangers pass.",
    "Named": "Probes that vfr's own threshold gives the right name.",
    "Misnamed": "Enrolled probes that it gives another person's name.",
    "Strangers named": "Probes of people who are not enrolled that it gives a name.",
    "Any wrong": "Probes in which any face gets a name other than the probe's.",
    "Fit s": "Seconds to fit the gallery.",
    "Match ms": "Milliseconds to match one probe.",
}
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
    context: dict[str, Any] = {
        "evaluation": evaluation,
        "headers": headers,
        "cells": cells,
        "sections": sections,
    }
    context |= {"is_best": _best(evaluation.rows), "meanings": _meanings(headers)}
    write_page(path, "evaluation.html", private=False, run=run, **context)


def _best(rows: Sequence[Row]) -> list[bool]:
    """Whether each has the highest rank-1 of its condition, where the methods differ at all."""
    rates = defaultdict(set)
    for row in rows:
        rates[row.condition].add(row.figures.rank1 or 0)
    return [len(own := rates[r.condition]) > 1 and r.figures.rank1 == max(own) for r in rows]


def _meanings(headers: Sequence[str]) -> dict[str, str]:
    return {
        header.rstrip(">"): meaning
        for header in headers
        for start, meaning in _MEANINGS.items()
        if header.rstrip(">") == start or header.startswith(f"{start} at")
    }


def _as_shares(axis: Axis) -> None:
    """Its ticks end at 0% and 100%, though there is room beyond for a mark."""
    low, high = axis.get_view_interval()
    low, high = min(max(low, 0), 0.96), min(high, 1)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, max(high, low + 0.04))
    ticks = [each for each in ticks if -1e-9 < each < 1 + 1e-9]
    axis.set_ticks(ticks)
    margin = 0.04 * (ticks[-1] - ticks[0])
    axis.set_view_interval(ticks[0] - margin, ticks[-1] + margin, ignore=True)
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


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
    _as_shares(axes.xaxis)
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
    """Where curves tie, each is narrower than the one beneath, so that all stay in sight."""
    for place, curve in enumerate(curves):
        colour, dashes = _line(place)
        above = sum(
            len(set(curve) & set(other)) > len(set(curve)) / 2 for other in curves[place + 1 :]
        )
        width = 1.5 + above * min(2, 9 / len(curves))
        axes.plot(*np.reshape(curve, (-1, 2)).T, color=colour, linestyle=dashes, linewidth=width)
    axes.set(xlabel=x, ylabel=y)
    _as_shares(axes.yaxis)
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
