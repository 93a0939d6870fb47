"""A strong column's effect, beside the rate that its rows show and the way that they spread."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maxmargin._report.pictures.svg import figure_as_data_url
from maxmargin._tables.columns.axes import CYCLES
from maxmargin._tables.explaining.effects import Effect, Explanation
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.profiles import Profile, Ranges, Terms
from maxmargin._tables.reasons import favouring
from maxmargin._types import Floats, Indices
from maxmargin.plot._style import COLOURS, GREY, INK, PLAIN, line_style, shortened

_WIDTH, _HEIGHT = 4.3, 3.3  # inches
_LEAST_SHARE = 0.002  # of the rows. The rate of fewer would be noise, and would set the scale.
_LEAST_REACH = 0.25  # of an axis of log-odds, so that a weak effect looks weak
_MOST_PAIR_LABELS = 9
_SPREAD, _GRID = "#b9c2cb", "#eeeeee"
_CYCLE_TICKS = {"season": [0, 90, 181, 273], "weekday": range(7), "hour": range(0, 25, 6)}


class EffectPicture(NamedTuple):
    name: str
    url: str
    kind: str  # a role, or "pair"
    shown: float  # the share of the rows that it holds
    is_logarithmic: bool = False
    label: Any = None  # the class whose score a pair's picture is for


class Subject(NamedTuple):
    """A profile, with what the model makes of its column."""

    profile: Profile
    effects: list[Effect]  # one for each score
    classes: Indices  # those that are drawn
    mixture: Floats  # (those classes, scores): what each score says for each

    @property
    def shares(self) -> Floats:
        return self.profile.weights / self.profile.total

    def centred(self, values: Floats, at_bins: Floats) -> Floats:
        """From the scores' values, the classes', as measured from the average row."""
        means = np.average(at_bins, axis=1, weights=self.shares + np.finfo(float).tiny)
        return self.mixture @ (values - means[:, None])


def drawn_classes(model: Predictor, counts: list[int]) -> Indices:
    """The positive class, or else as many of the commonest as there are colours."""
    if model.decision.positive is not None:
        return np.array([model.decision.positive])
    return np.sort(np.argsort(np.negative(counts), kind="stable")[: len(COLOURS)])


def subjects_of(
    model: Predictor, explanation: Explanation, profiles: Sequence[Profile], classes: Indices
) -> list[Subject]:
    scores, mixture = explanation.scores, favouring(model.decision)[classes]
    by_name = [{one.column: one for one in score.effects} for score in scores]
    return [
        Subject(profile, [own[profile.bins.column] for own in by_name], classes, mixture)
        for profile in profiles
    ]


def effect_picture(model: Predictor, subject: Subject) -> EffectPicture:
    bins, role = subject.profile.bins, subject.effects[0].role
    name, shown = bins.column, float(subject.shares.sum())
    if isinstance(bins, Ranges):
        url = figure_as_data_url(partial(draw_ranges, subject, bins), _WIDTH, _HEIGHT)
        name += f" ({bins.cycle})" if bins.cycle else ""
        return EffectPicture(name, url, role, shown, bins.knee is not None)
    if isinstance(bins, Terms):
        height = 0.85 + max(len(bins.labels), 4) * (0.2 if len(subject.classes) == 1 else 0.24)
        url = figure_as_data_url(partial(draw_terms, subject, bins), _WIDTH, height)
        return EffectPicture(name, url, role, shown)
    tables = np.tensordot(subject.mixture, [one.grids[0].values for one in subject.effects], 1)
    k = int((np.abs(subject.mixture) @ [one.strength for one in subject.effects]).argmax())
    url = figure_as_data_url(partial(draw_pair, subject, tables[k]), _WIDTH, _HEIGHT)
    return EffectPicture(name, url, role, shown, label=model.classes_.tolist()[subject.classes[k]])


def draw_ranges(subject: Subject, bins: Ranges, figure: Figure) -> None:
    layout = {"left": 0.16, "right": 0.93, "bottom": 0.09, "top": 0.98, "hspace": 0.16}
    effect, rate, spread = figure.subplots(
        3, sharex=True, height_ratios=[5, 5, 2], gridspec_kw=layout
    )
    middles = (bins.lows + bins.highs) / 2.0
    x, values = _along(subject.effects, bins, middles)
    at_bins = np.array([np.interp(middles, x, one) for one in values])
    for k, line in enumerate(subject.centred(values, at_bins)):
        effect.plot(x, line, **line_style(k))
    effect.axhline(0.0, color=GREY, lw=0.8)
    bottom, top = effect.get_ylim()
    effect.set_ylim(min(bottom, -_LEAST_REACH), max(top, _LEAST_REACH))

    for k, (seen, actual, predicted) in enumerate(_rates(subject)):
        rate.plot(middles[seen], predicted, **line_style(k) | {"lw": 1.2})
        rate.scatter(middles[seen], actual, **_dots(subject, seen, k))
    rate.set_ylim(np.multiply([-0.07, 1.07], rate.get_ylim()[1]))
    rate.yaxis.set_major_formatter(_percent)

    widths = bins.highs - bins.lows
    if not widths.any():
        widths = 0.6 * np.diff(middles).min(initial=np.ptp(middles) / 6.0 or 1.0)
    spread.bar(middles, subject.shares, widths, color=_SPREAD, edgecolor=_SPREAD, lw=0.8)
    spread.yaxis.set_major_formatter(_percent)
    for ax, title, ticks in (effect, "effect", 4), (rate, "rate", 4), (spread, "rows", 1):
        ax.set(ylabel=title, axisbelow=True)
        ax.yaxis.set_label_coords(-0.145, 0.5)
        ax.locator_params(axis="y", nbins=ticks, min_n_ticks=2, steps=[1, 2, 5, 10])
        ax.grid(axis="y", color=_GRID)
    _label_numbers(spread, bins, subject.effects[0].role)


def _along(effects: list[Effect], bins: Ranges, middles: Floats) -> tuple[Floats, Floats]:
    """Enough points to draw the column's line or curve exactly, and each score's values there."""
    low, high = bins.lows[0], bins.highs[-1]
    x = np.unique([*bins.lows, *middles, high])
    if effects[0].step and not bins.cycle:
        return x, np.outer([one.terms[0].weight for one in effects], x)
    curves = [grid for one in effects for grid in one.grids if grid.axes[0].cycle == bins.cycle]
    knots = np.array(curves[0].axes[0].knots)
    x = np.union1d(x, knots.clip(low, high))
    return x, np.array([np.interp(x, knots, curve.values) for curve in curves])


def _label_numbers(ax: Axes, bins: Ranges, role: str) -> None:
    low, high = bins.lows[0], bins.highs[-1]
    if bins.cycle:
        ticks, spelled = list(_CYCLE_TICKS[bins.cycle]), CYCLES[bins.cycle].spelled
        ax.set_xticks(ticks, [spelled(k)[: 3 if bins.cycle == "weekday" else None] for k in ticks])
    elif role == "date":
        # Matplotlib knows only the years from 1 to 9999.
        ax.set_xlim(np.clip(ax.get_xlim(), *dates.datestr2num(["0002-01-01", "9998-12-31"])))
        ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=2, maxticks=6))
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, show_offset=False))
    elif bins.knee:
        ax.set_xscale("asinh", linear_width=bins.knee)
        ax.set_xlim(low, high)
        first = np.ceil(np.log10(bins.knee) - 0.2)
        powers = 10.0 ** np.arange(first, np.log10(max(-low, high)) + 1e-9)
        powers = powers[:: 1 + len(powers) // 5]
        ax.set_xticks([one for one in (*-powers, 0.0, *powers) if low <= one <= high])
        ax.minorticks_off()
        ax.xaxis.set_major_formatter(_number)
    else:
        are_whole = bool((bins.lows == np.rint(bins.lows)).all())
        ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=are_whole))
        ax.xaxis.set_major_formatter(_number)


def draw_terms(subject: Subject, bins: Terms, figure: Figure) -> None:
    labels, height = [shortened(label, 22) for label in bins.labels], figure.get_figheight()
    left = (0.2 + 0.066 * max(map(len, labels), default=0)) / _WIDTH
    layout = {"left": left, "right": 0.94, "bottom": 0.3 / height, "top": 1.0 - 0.28 / height}
    effect, rate, spread = figure.subplots(
        1, 3, sharey=True, width_ratios=[5, 5, 3], gridspec_kw=layout | {"wspace": 0.42}
    )
    weights = [one.words or dict(one.terms) for one in subject.effects]
    values = np.array([[own[label] for label in bins.labels] for own in weights])
    is_text = subject.effects[0].words is not None
    values = subject.mixture @ values if is_text else subject.centred(values, values)
    y, thickness = np.arange(len(labels)), 0.7 / len(values)
    offsets = thickness * (np.arange(len(values)) - (len(values) - 1) / 2.0)
    for k, (seen, actual, predicted) in enumerate(_rates(subject)):
        effect.barh(y + offsets[k], values[k], thickness, color=COLOURS[k])
        rate.scatter(predicted, y[seen], s=130, marker="|", color=COLOURS[k], lw=1.2, zorder=4)
        rate.scatter(actual, y[seen], **_dots(subject, seen, k))
    effect.axvline(0.0, color=GREY, lw=0.8)
    spread.barh(y, subject.shares, 0.7, color=_SPREAD)

    effect.set_yticks(y, labels, fontsize="small", **PLAIN)
    effect.set_ylim(len(labels) - 0.4, -0.6)
    reach = _round_above(np.abs(values).max(initial=_LEAST_REACH))
    effect.set_xticks([-reach, 0.0, reach], map(_number, [-reach, 0.0, reach]))
    for ax, most in (rate, rate.dataLim.x1), (spread, subject.shares.max(initial=0.0)):
        top = _round_above(np.clip(most, 1e-4, 1.0))
        ax.set_xticks([0.0, top], ["0", _percent(top)])
        ax.set_xlim(np.multiply([-0.08, 1.08] if ax is rate else [0.0, 1.0], top))
    for ax, title in (effect, "effect"), (rate, "rate"), (spread, "rows"):
        ax.set_title(title, fontsize="medium")
        ax.tick_params(axis="y", length=0)
        ax.tick_params(axis="x", labelsize="small")
        ax.spines.left.set_visible(False)
        ax.set_axisbelow(True)
        ax.grid(axis="x", color=_GRID)


def draw_pair(subject: Subject, values: Floats, figure: Figure) -> None:
    figure.set_layout_engine("constrained")
    ax, shares = figure.add_subplot(), subject.shares.reshape(values.shape)
    values = values - np.sum(shares * values)
    values = np.ma.masked_array(values, shares == 0.0)
    reach = max(np.abs(values).max(), _LEAST_REACH)
    mesh = ax.pcolormesh(
        *map(np.arange, values.shape[::-1]), values, cmap="RdBu_r", vmin=-reach, vmax=reach
    )
    figure.colorbar(mesh, label="effect", aspect=30).outline.set_visible(False)
    y, x = np.nonzero(shares)
    largest = (130.0 / max(*values.shape, 10)) ** 2
    sizes = largest * shares[y, x] / shares.max()
    ax.scatter(x, y, s=sizes, facecolors="#ffffff55", edgecolors=INK, lw=0.6)
    for axis, points in zip((ax.yaxis, ax.xaxis), subject.effects[0].grids[0].axes, strict=True):
        size = len(points.labels)
        ticks = range(0, size, 1 if points.knots is None else -(-size // _MOST_PAIR_LABELS))
        names = [shortened(points.labels[k], 14) for k in ticks]
        axis.set_ticks(ticks, names, fontsize="small", **PLAIN)
        cycle = f" ({points.cycle})" if points.cycle else ""
        axis.set_label_text(shortened(points.column, 24) + cycle, **PLAIN)
    for label in ax.get_xticklabels():
        label.set(rotation=40, ha="right", rotation_mode="anchor")


def _rates(subject: Subject) -> list[tuple[Any, Floats, Floats]]:
    """For each class, the bins with enough rows, and their actual and predicted rates."""
    seen, profile = subject.shares >= _LEAST_SHARE, subject.profile
    return [(seen, profile.actual[seen, k], profile.predicted[seen, k]) for k in subject.classes]


def _dots(subject: Subject, seen: Any, k: int) -> dict[str, Any]:
    sizes = 6.0 + 40.0 * np.sqrt(subject.shares[seen] / (subject.shares.max(initial=0.0) or 1.0))
    return {"s": sizes, "color": INK if len(subject.classes) == 1 else COLOURS[k], "zorder": 3}


def _round_above(size: float) -> float:
    rounds = 10.0 ** np.floor(np.log10(size)) * np.array([1, 2, 3, 4, 5, 6, 8, 10])
    return float(rounds[rounds.searchsorted(size * (1.0 - 1e-9))])


def _percent(share: float, _: Any = None) -> str:
    return f"{100.0 * share:.3g}%"


def _number(value: float, _: Any = None) -> str:
    """A small number has no separator, since it may be a year."""
    text = f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.6g}"
    return text.replace("-", "\N{MINUS SIGN}")
