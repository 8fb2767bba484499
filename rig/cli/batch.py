"""What `import` and `replay` share when they are given several trials."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from rig.analysis.pool import Failed, Pool
from rig.errors import UserError
from rig.session.manifest import MANIFEST
from rig.session.reader import Session, open_session


def make_sessions(
    makers: Mapping[str, Callable[[Path], object]], out: Path, pool: Pool, verb: str
) -> Iterator[Session]:
    """Each maker writes a session of its name in `out`. One that fails is reported, and the rest go on."""
    if (out / MANIFEST).exists():
        raise UserError(f"{out} is a session, and these are {len(makers)} trials. Choose another --out.")
    with pool:
        results = pool.run(
            "Working", {name: partial(make, out.resolve() / name) for name, make in makers.items()}
        )
    failed = [name for name in makers if isinstance(results[name], Failed)]
    for name in makers:
        if name in failed:
            print(f"Error: {results[name].why}\n", file=sys.stderr)
        else:
            yield open_session(out / name)
    if failed:
        raise UserError(f"{len(failed)} of {len(makers)} trials were not {verb}: {', '.join(failed)}.")
