"""Writes a study's folder: the page, its tables and its figures."""

from pathlib import Path

from rig.analysis.cohort import Cohort
from rig.analysis.pool import Failed, Pool
from rig.analysis.study import Study
from rig.errors import UserError
from rig.export.files import prepare_files, write_csv
from rig.files import drafted
from rig.report.figures import PLATES, colours_of, draw
from rig.report.page import Drawings, Drawn, render_page
from rig.report.style import Unsupported
from rig.session.manifest import MANIFEST


def prepare_report(out: Path) -> list[Path]:
    """The places of the page, the tables and the figures, all of them free."""
    if (out / MANIFEST).exists():
        raise UserError(f"{out} is a session, which holds only its recording. Choose another --out.")
    return prepare_files(out, ["report.html", "tables", "figures"])


def write_report(study: Study, out: Path | str, *, workers: int | None = None) -> Path:
    """Write report.html, tables/ and figures/ in the folder `out`, and return the page's path.

    The figures are drawn on all of this computer's cores, or on as many as `workers`.
    """
    page, tables, figures = prepare_report(Path(out))
    with drafted(tables) as draft:
        draft.mkdir()
        for name, table in study.tables.items():
            write_csv([table], draft / f"{name}.csv")
    with drafted(figures) as draft, Pool(workers) as pool:
        draft.mkdir()
        drawings = [_write_figures(study, cohort, draft, pool) for cohort in study.cohorts]
    with drafted(page) as draft:
        draft.write_text(render_page(study, drawings), "utf-8")
    return page


def _write_figures(study: Study, cohort: Cohort, folder: Path, pool: Pool) -> Drawings:
    """A figure is quick to build and slow to render, and far smaller than its data: workers only render."""
    prefix = f"{cohort.kind.name.replace(' ', '-')}-" * (len(study.cohorts) > 1)
    drawings: Drawings = {}
    tasks, colours = {}, colours_of(study)
    for name in PLATES:
        try:
            tasks[name] = draw(name, cohort, colours).svg_and_pdf
        except Unsupported as reason:
            drawings[name] = str(reason)
    for name, files in pool.run("Drawing", tasks).items():
        if isinstance(files, Failed):
            drawings[name] = f"It could not be drawn. {files.why}"
            continue
        drawings[name] = Drawn(prefix + name, files[0])
        for ending, content in zip(("svg", "pdf"), files, strict=True):
            (folder / f"{prefix}{name}.{ending}").write_bytes(content)
    return drawings
