"""The report: one page that needs no other file, no script and no network."""

import base64
import re
from collections.abc import Callable
from datetime import date
from importlib.metadata import version
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed
from rig.analysis.speeds import PATCH
from rig.analysis.study import Study
from rig.report import grids
from rig.report.cautions import cautions
from rig.report.figures import PLATES
from rig.report.findings import findings
from rig.report.methods import REFERENCES, methods


class Drawn(NamedTuple):
    file: str  # without its ending
    svg: bytes


Drawings = dict[str, Drawn | str]  # by name; text says why there is none


def render_page(study: Study, drawings: list[Drawings]) -> str:
    """`drawings` has an item for each cohort."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rig.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable] = {
        "symbols": _symbols,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    templates.filters |= filters
    return templates.get_template("report.html.jinja").render(
        study=study,
        parts=zip(study.cohorts, drawings, strict=True),
        plates=PLATES,
        grids=grids,
        findings=findings,
        cautions=cautions,
        methods=methods,
        speed_notes=_speed_notes,
        references=REFERENCES,
        version=version("shoalrig"),
        today=date.today().isoformat(),
    )


def _speed_notes(cohort: Cohort) -> list[str]:
    if isinstance(speeds := cohort.speeds, Failed):
        return [f"The speed models were not fitted. {speeds.why}"]
    unfitted = [f"{label} has no fit of its own. {why}" for label, why in speeds.unfitted.items()]
    return [speeds.statement, *unfitted, *[PATCH] * ("patch" in cohort.tables["periods"]["pattern"])]


def _symbols(text: str) -> Markup:
    """Escapes the text, and sets the indices' names with their subscripts."""
    return Markup(
        re.sub(
            r"\b([SH](?=_(?:att|stim|influ)\b)|d(?=_z\b))_(\w+)", r"<i>\1</i><sub>\2</sub>", str(escape(text))
        )
    )
