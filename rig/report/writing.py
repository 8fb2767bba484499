"""Writes a study's folder: the page, its tables and its figures."""

from pathlib import Path

from rig.analysis.cohort import Cohort
from rig.analysis.study import Study
from rig.errors import UserError
from rig.export.files import prepare_files, write_csv
from rig.files import drafted
from rig.report.figures import PLATES, colours_of, draw
from rig.report.page import Drawings, Drawn, render_page
from rig.report.style import Colours, Unsupported
from rig.session.manifest import MANIFEST


def require_room(out: Path) -> list[Path]:
    """The places of the page, the tables and the figures, all of them free."""
    if (out / MANIFEST).exists():
        raise UserError(f"{out} is a session, which holds only its recording. Choose another --out.")
    return prepare_files(out, ["report.html", "tables", "figures"])


def write_report(study: Study, out: Path | str) -> Path:
    """Write report.html, tables/ and figures/ in the folder `out`, and return the page's path."""
    page, tables, figures = require_room(Path(out))
    with drafted(tables) as draft:
        draft.mkdir()
        for name, table in study.tables.items():
            write_csv([table], draft / f"{name}.csv")
    with drafted(figures) as draft:
        draft.mkdir()
        prefixes = [
            f"{cohort.kind.name.replace(' ', '-')}-" * (len(study.cohorts) > 1) for cohort in study.cohorts
        ]
        drawings = [
            _write_figures(cohort, colours_of(study), draft, prefix)
            for cohort, prefix in zip(study.cohorts, prefixes, strict=True)
        ]
    with drafted(page) as draft:
        draft.write_text(render_page(study, drawings), "utf-8")
    return page


def _write_figures(cohort: Cohort, colours: Colours, folder: Path, prefix: str) -> Drawings:
    drawings: Drawings = {}
    for name in PLATES:
        try:
            sheet = draw(name, cohort, colours)
        except Unsupported as reason:
            drawings[name] = str(reason)
            continue
        drawings[name] = drawn = Drawn(prefix + name, sheet.svg().encode())
        (folder / f"{drawn.file}.svg").write_bytes(drawn.svg)
        sheet.set_layout_engine("none")  # laying it out is half of the work, and is done
        sheet.savefig(folder / f"{drawn.file}.pdf", metadata={"CreationDate": None})
    return drawings
