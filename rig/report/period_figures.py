"""One period, moment by moment: Kawashima, Malinda and Takizawa's figures 2 to 4, and the fish's paths."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from estimator.hmm.observations import nearest_index
from rig.analysis.fitting import Fit, mean
from rig.colours import FISH_COLOURS, fish_colour
from rig.report.style import GREY, INK, PALE, SYMBOLS, Sheet, Unsupported, letter, tank_axes

NO_NETWORK = "One fish has no network."
NO_WINDOW = "There is no window in which every fish was tracked, so there is nothing to draw."
STIMULUS = "#d1495b"
TRAIL_S = 10.0
WEAKEST_EDGE = 0.25  # of the strongest in a snapshot
MATRICES = 6
WEIGHTS_REACH_S = 20  # how far from the peak they may lie, where fish were lost


def indices(fit: Fit) -> Sheet:
    series, chance = fit.summary.network.indices, fit.summary.s_att
    if np.isnan(series.s_auto).all():
        raise Unsupported(NO_WINDOW)
    sheet = Sheet(2.5)
    (axes,) = sheet.panels(1)
    for values, label, look in (
        (series.s_att, f"Coordination, {SYMBOLS['S_att']}", {"color": INK}),
        (series.s_stim, f"Stimulus, {SYMBOLS['S_stim']}", {"color": STIMULUS}),
        (series.s_auto, "Autonomous", {"color": GREY, "linestyle": (0, (3, 1.5))}),
    ):
        if not np.isnan(values).all():
            axes.plot(_times(fit), values, label=label, **look)
    _chance_line(axes, chance.chance, f"Mean {SYMBOLS['S_att']} by chance")
    _time_axes(axes, fit, "Summed weight")
    return sheet


def influence(fit: Fit) -> Sheet:
    frames, series = _whole_frames(fit), fit.summary.network.influence
    sheet, fish = Sheet(5.3), series.shape[1]
    panels = sheet.subplot_mosaic("aa;bc", height_ratios=[1, 1.45])
    for number in range(fish):
        label = f"Fish {number + 1}" if fish <= len(FISH_COLOURS) else None
        panels["a"].plot(
            _times(fit), series[:, number], color=fish_colour(number), linewidth=0.9, label=label
        )
    edges = fit.summary.edges.chance
    _chance_line(panels["a"], (edges.sum() - edges.trace()) / fish, "Mean by chance")
    _time_axes(panels["a"], fit, "Influence")
    peaks = [half[series[half].max(axis=1).argmax()] for half in np.array_split(frames, 2) if len(half)]
    for axes, frame in zip((panels["b"], panels["c"]), (peaks[0], peaks[-1]), strict=True):
        panels["a"].axvline(_times(fit)[frame], color=PALE, linewidth=4, zorder=0)
        _snapshot(axes, fit, frame)
    letter(list(panels.values()), ["", *(f"{_times(fit)[frame]:.1f} s" for frame in (peaks[0], peaks[-1]))])
    return sheet


def weights(fit: Fit) -> Sheet:
    network, frames, times = fit.summary.network, _whole_frames(fit), _times(fit)
    peak = times[frames[network.influence[frames].max(axis=1).argmax()]]
    wanted = peak + np.arange(-WEIGHTS_REACH_S, WEIGHTS_REACH_S + 1)
    nearest = frames[nearest_index(times[frames], wanted)]
    on_time = np.unique(nearest[np.abs(times[nearest] - wanted) < 0.1])
    shown = np.sort(on_time[np.argsort(np.abs(times[on_time] - peak))[:MATRICES]])
    sheet, top = Sheet(1.65, "compressed"), max(float(network.weights[shown].max()), 1e-9)
    panels = sheet.panels(MATRICES, sharey=True)
    for spare in panels[len(shown) :]:
        spare.set_axis_off()
    for axes, frame in zip(panels, shown, strict=False):
        image = draw_matrix(axes, network.weights[frame], vmin=0, vmax=top)
        axes.set_title(f"{times[frame]:.1f} s")
        axes.label_outer()
    bar = sheet.colorbar(image, ax=panels, label=f"Weight ({fit.unit}/s)", shrink=0.65, aspect=12, pad=0.015)
    if not np.isnan(chance := fit.summary.edges.chance[~np.eye(len(network.weights[0]), dtype=bool)]).all():
        bar.ax.axhline(mean(chance), color=STIMULUS)
    return sheet


def paths(fit: Fit) -> Sheet:
    width, height = fit.arena.size
    sheet, times = Sheet(0.65 + 2.2 * min(height / width, 1.3), "compressed"), fit.summary.network.times
    panels = sheet.panels(3, sharey=True)
    length = min(TRAIL_S, np.ptp(times) / 3)
    ends = np.linspace(times[0] + length, times[-1], len(panels))
    for axes, end in zip(panels, ends, strict=True):
        trails = fit.positions[(times >= end - length) & (times <= end)].swapaxes(0, 1)
        for number, trail in enumerate(trails):
            axes.plot(*trail.T, color=fish_colour(number), linewidth=0.7)
            if len(seen := trail[~np.isnan(trail[:, 0])]):
                _node(axes, seen[-1], number, 8 if len(trails) <= len(FISH_COLOURS) else 3)
        tank_axes(axes, fit.arena, fit.unit)
        axes.label_outer()
    letter(panels, [f"{end - length:.1f} to {end:.1f} s" for end in ends])
    return sheet


def draw_matrix(axes: Axes, matrix: np.ndarray, cmap: str = "Blues", **scale: Any) -> AxesImage:
    """Row i, column j is j's pull on i."""
    edge = len(matrix) + 0.5
    image = axes.imshow(matrix, extent=(0.5, edge, edge, 0.5), cmap=cmap, **scale)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8 if len(matrix) < 10 else 4, integer=True))
    axes.set(xlabel="Pull of fish", ylabel="On fish")
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=PALE)
    return image


def _times(fit: Fit) -> np.ndarray:
    """Each fit belongs at the centre of its window."""
    return fit.summary.network.times - fit.summary.network.delay_s


def _whole_frames(fit: Fit) -> np.ndarray:
    if fit.positions.shape[1] < 2:
        raise Unsupported(NO_NETWORK)
    if not len(frames := np.flatnonzero(np.isfinite(fit.summary.network.weights).all(axis=(1, 2)))):
        raise Unsupported(NO_WINDOW)
    return frames


def _chance_line(axes: Axes, level: float, label: str) -> None:
    if np.isfinite(level):
        axes.axhline(level, color=INK, linewidth=0.8, linestyle=":", label=label)


def _time_axes(axes: Axes, fit: Fit, quantity: str) -> None:
    axes.set(xlabel="Time in the session (s)", ylabel=f"{quantity} ({fit.unit}/s)")
    axes.set(xlim=(fit.segment.start_s, fit.segment.end_s), ylim=(0, None))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=7, borderaxespad=0.1, columnspacing=1.2)


def _snapshot(axes: Axes, fit: Fit, frame: int) -> None:
    """The shoal at the centre of this frame's window, with the second before it as trails."""
    network = fit.summary.network
    lead_s = _times(fit)[frame] - network.times
    places = np.array([_nearest_sighting(track, lead_s) for track in fit.positions.swapaxes(0, 1)])
    pulls = np.where(np.eye(len(places), dtype=bool), 0, network.weights[frame])
    strongest, crowd = max(pulls.max(), 1e-9), min(1, np.sqrt(len(FISH_COLOURS) / len(places)))
    sizes = crowd * np.sqrt(80 + 380 * pulls.sum(axis=0) / max(pulls.sum(axis=0).max(), 1e-9))
    for on, of in np.argwhere(pulls > WEAKEST_EDGE * strongest):
        arrow = FancyArrowPatch(
            places[of],
            places[on],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.15",
            mutation_scale=8,
            shrinkA=sizes[of] / 2,
            shrinkB=sizes[on] / 2 + 1,
            linewidth=2.6 * crowd * pulls[on, of] / strongest,
            color=fish_colour(of),
        )
        axes.add_patch(arrow)
    for number, place in enumerate(places):
        axes.plot(*fit.positions[(lead_s >= 0) & (lead_s < 1), number].T, color=PALE, zorder=0)
        _node(axes, place, number, sizes[number])
    (x, y), reach = (places.min(axis=0) + places.max(axis=0)) / 2, 0.68 * np.ptp(places, axis=0).max() or 1
    axes.set(xlim=(x - reach, x + reach), ylim=(y + reach, y - reach), aspect="equal")
    axes.set(xlabel=f"x ({fit.unit})", ylabel=f"y ({fit.unit})")


def _nearest_sighting(track: np.ndarray, lead_s: np.ndarray) -> np.ndarray:
    return track[np.where(np.isnan(track[:, 0]), np.inf, np.abs(lead_s)).argmin()]


def _node(axes: Axes, place: np.ndarray, number: int, size: float) -> None:
    axes.plot(
        *place, "o", color=fish_colour(number), markersize=size, mec="white", mew=0.6, zorder=3 + number
    )
    if size >= 8:
        ink = INK if fish_colour(number) in ("#E69F00", "#56B4E9", "#F0E442") else "white"
        axes.annotate(
            str(number + 1),
            tuple(place),
            ha="center",
            va="center_baseline",
            color=ink,
            size=6,
            weight="bold",
            zorder=3 + number,
        )
