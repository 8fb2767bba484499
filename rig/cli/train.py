"""`shoalrig train`."""

import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig import limits
from rig.cli.options import Fps, between
from rig.errors import UserError

if TYPE_CHECKING:
    from tracker.training.samples import Sample

BURSTS = 50  # stretches of footage tracked, in all
HARVEST_S = 180.0


def train(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="VIDEO...", help="Videos or folders of pictures, or one YOLO data set's .yaml."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file for the detector.")] = Path(
        "adapted.onnx"
    ),
    fish: Annotated[
        int | None,
        typer.Option(
            metavar="N", callback=between(1, limits.MOST_FISH), help="How many fish each video shows."
        ),
    ] = None,
    fps: Fps = None,
    steps: Annotated[
        int, typer.Option(metavar="N", callback=between(30, 1e6), help="More take longer.")
    ] = 3000,
) -> None:
    """Adapt the detector to your own footage, with no labelling. It takes about 8 minutes.

    The result is kept only if it does better than the shipped detector on frames held back from training.
    Use it with `--weights`.
    """
    from rich.console import Console

    from rig.files import require_new
    from rig.progress import work_through

    require_new(out)
    if not out.resolve().parent.is_dir() or out.suffix != ".onnx":
        raise UserError("--out must end in .onnx, and lie in a folder that exists.")
    labelled = sources[0].suffix.lower() in (".yaml", ".yml")
    if labelled and len(sources) > 1:
        raise UserError("Give either one data set or videos.")
    if not (labelled or fish):
        raise UserError("Say how many fish the footage shows, with --fish.")
    if not find_spec("ultralytics"):
        raise UserError('Training needs PyTorch. In shoalrig\'s folder, run: pip install ".[train]"')

    from tracker.training.adapting import compare, fine_tune
    from tracker.training.dataset import read_dataset

    console = Console(stderr=True)
    with console.status("Collecting fish"):
        training, held_back = (
            _harvest(sources, fish, fps) if fish and not labelled else read_dataset(sources[0])
        )
    print(f"Training on {len(training)} frames, with {len(held_back)} held back.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        adapted = Path(scratch, out.name)
        work_through(fine_tune(training, steps, adapted), "Training", steps)
        with console.status("Comparing"):
            errors = compare(adapted, held_back, None if labelled else fish)
        for name, (before, after) in errors.items():
            print(f"{name}: {before:.1%} before, {after:.1%} after.")
        gains = [before - after for before, after in errors.values()]
        if min(gains) < 0 or max(gains) == 0:
            print("That is no clear gain, so nothing was saved. Keep the shipped detector.")
        else:
            require_new(out)
            shutil.copy(adapted, out)
            print(f"Saved. Use it with --weights {out}, or as `weights` under [tracking].")


def _harvest(videos: list[Path], fish: int, fps: float | None) -> tuple[list["Sample"], list["Sample"]]:
    """The end of each video is held back, since neighbouring frames are nearly the same picture."""
    from rig.experiment.model import FileCamera
    from rig.planning.footage import usable_footage
    from tracker.models import load_detector
    from tracker.training.harvest import harvest

    training, held_back, detector = [], [], load_detector(threads=2)
    for footage, _ in [usable_footage(FileCamera(path=str(video), fps=fps)) for video in videos]:
        samples = list(
            harvest(footage, fish, detector, max(BURSTS // len(videos), 2), HARVEST_S / len(videos))
        )
        training += samples[: len(samples) * 4 // 5]
        held_back += samples[len(samples) * 4 // 5 :]
    if len(training) < 8:
        raise UserError(
            f"The shipped detector follows {fish} fish in too few frames to learn from. Check --fish, "
            "give longer footage, or label some frames as a YOLO data set."
        )
    return training, held_back
