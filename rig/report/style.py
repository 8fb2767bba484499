"""How every figure looks: a journal's full width, and colours that all eyes can tell apart."""

import io
import string
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Ellipse, Rectangle

from calibration import Arena

Colours = dict[str, str]  # by condition
WIDTH_IN = 7.2
INK, GREY, PALE = "#1d2733", "#7d8590", "#dde1e6"
FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
INSTALLED = fontManager.get_font_names()
FONT = next(name for name in FONTS if name in INSTALLED)  # Matplotlib ships the last
OTHER_SCRIPTS = ["DejaVu Sans", "Yu Gothic", "Microsoft YaHei", "Arial Unicode MS", "Noto Sans CJK JP"]
STYLE: Any = {
    "font.family": ["sans-serif", *(name for name in OTHER_SCRIPTS if name in INSTALLED)],
    "font.sans-serif": FONTS,
    "font.size": 8,
    "mathtext.fontset": "custom",
    **dict.fromkeys(["mathtext.rm", "mathtext.cal"], FONT),
    "mathtext.it": f"{FONT}:italic",
    **dict.fromkeys(["text.usetex", "figure.autolayout", "figure.constrained_layout.use"], False),
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.linewidth": 1.1,
    "image.interpolation": "none",
    "svg.fonttype": "none",  # text stays text, which a journal or a drawing program can edit
    "pdf.fonttype": 42,
    "svg.hashsalt": "shoalrig",
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 7),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}
SYMBOLS = {name: rf"${name[0]}_\mathrm{{{name[2:]}}}$" for name in ("S_att", "S_stim", "H_influ", "H_stim")}


class Unsupported(Exception):
    """The data can't give this figure. The message, which says why, takes its place."""


class Sheet(Figure):
    """A figure that keeps its style wherever it is saved, and shows itself in a notebook."""

    def __init__(
        self, height_in: float, layout: Literal["constrained", "compressed"] = "constrained"
    ) -> None:
        super().__init__(figsize=(WIDTH_IN, height_in), layout=layout)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(STYLE):
            super().savefig(*arguments, **options)

    def svg(self) -> str:
        self.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
        # Text with a subscript names only the font found here, which a reader may lack.
        return text.getvalue().replace(
            f"font-family: '{FONT}';", f"font-family: '{FONT}', Arial, sans-serif;"
        )

    _repr_svg_ = svg

    def svg_and_pdf(self) -> tuple[bytes, bytes]:
        """Laying it out is half of the work, so the PDF keeps the SVG's layout."""
        svg = self.svg().encode()
        with mpl.rc_context(STYLE):
            self.set_layout_engine(None)
        self.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return svg, pdf.getvalue()

    def panels(self, columns: int, rows: int = 1, **options: Any) -> list[Axes]:
        return list(self.subplots(rows, columns, squeeze=False, **options).ravel())


def condition_colours(conditions: Sequence[str], controls: Sequence[str]) -> Colours:
    """Grey for a control. The others run from light to dark, so that their order shows without colour."""
    shown = [label for label in dict.fromkeys(conditions) if label not in controls]
    shades = mpl.colormaps["magma"](np.linspace(0.76, 0.24, len(shown)) if len(shown) > 1 else [0.45])
    return dict.fromkeys(controls, GREY) | dict(zip(shown, map(mpl.colors.to_hex, shades), strict=False))


def literal(text: str, width: int = 60) -> str:
    """A user's words as Matplotlib must be given them: it reads $…$ as a formula."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return textwrap.fill(printable, width, max_lines=3, placeholder="…").replace("$", r"\$")


def letter(panels: Sequence[Axes], titles: Sequence[str] = ()) -> None:
    for number, axes in enumerate(panels):
        mark = axes.set_title(string.ascii_lowercase[number], weight="bold")
        if titles:
            axes.annotate(
                titles[number], (1, 0), (5, 0), xycoords=mark, textcoords="offset points", va="bottom"
            )


def explain(axes: Axes, why: str) -> None:
    """In place of a panel that the data can't give."""
    axes.text(
        0.5, 0.5, textwrap.fill(why, 32), ha="center", va="center", color=GREY, transform=axes.transAxes
    )
    axes.set_axis_off()


def condition_axis(axes: Axes, conditions: Sequence[str], room: int = 24) -> None:
    """`room` is how many letters fit side by side under the panel."""
    crowded = max(map(len, conditions)) * len(conditions) > room
    turned: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(conditions)), [literal(label, 18) for label in conditions], **turned)
    margin = 1.4 if len(conditions) == 1 else 0.6
    axes.set_xlim(-margin, len(conditions) - 1 + margin)


def spread(count: int, width: float = 0.36) -> np.ndarray:
    """Sideways offsets that keep points off each other, the same every time."""
    offsets = np.arange(count) * 0.618034 % 1
    return (offsets - offsets.mean()) * width if count else offsets


def tank_axes(axes: Axes, arena: Arena, unit: str) -> None:
    """The tank as the camera sees it."""
    outline: dict[str, Any] = {"fill": False, "edgecolor": PALE, "linewidth": 1.2, "clip_on": False}
    if arena.shape == "round":
        axes.add_patch(Ellipse(arena.centre, *arena.size, **outline))
    else:
        axes.add_patch(Rectangle((arena.left, arena.top), *arena.size, **outline))
    margin = 0.03 * max(arena.size)
    axes.set(xlim=(arena.left - margin, arena.right + margin), xlabel=f"x ({unit})", aspect="equal")
    axes.set(ylim=(arena.bottom + margin, arena.top - margin), ylabel=f"y ({unit})")
