import shutil

import av
import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose

from calibration import Calibration
from rig.bus.messages import FrameArrived
from rig.cli.export import Format, export
from rig.colours import fish_colour
from rig.errors import UserError
from rig.experiment.model import Experiment, FileCamera
from rig.export.pictures import open_pictures
from rig.importing.recording import Reading, import_trial
from rig.session.manifest import FileReference, Manifest
from rig.session.reader import open_session
from rig.session.writer import RecordingWriter, create_session
from tracker.sources.footage import open_footage


def decode(file):
    with av.open(str(file)) as container:
        return [(picture.time, picture.to_ndarray(format="rgb24")) for picture in container.decode(video=0)]


def pixels_of(fish, image):
    colour = np.frombuffer(bytes.fromhex(fish_colour(fish)[1:]), np.uint8)
    return np.argwhere(np.abs(image.astype(int) - colour).max(axis=2) < 20)[:, ::-1]


def test_a_span_shows_each_fish_in_its_colour_over_the_right_picture(filmed_trial, tmp_path):
    export(filmed_trial.folder, tmp_path, [Format.mp4], start=4.5, end=4.75)
    frames = decode(tmp_path / "overlay_4.5-4.75s.mp4")
    assert_allclose([time_s for time_s, _ in frames], np.arange(15) / 60, atol=1e-4)
    image, places = frames[0][1], filmed_trial.trajectories().positions_px[270]
    for fish in np.flatnonzero(np.isfinite(places[:, 0])):
        assert (np.hypot(*(pixels_of(fish, image) - places[fish]).T) < 30).sum() > 30
    filmed = [
        f.image.copy()
        for f in open_footage(filmed_trial.folder / "video.mkv").frames()
        if 269 <= f.number <= 271
    ]
    unlike = [np.abs(image[: len(picture), :, 1].astype(int) - picture).mean() for picture in filmed]
    assert np.argmin(unlike) == 1


def test_an_import_is_drawn_on_a_plain_canvas(tmp_path):
    np.save(tmp_path / "tracks.npy", np.random.default_rng(0).normal(0, 1, (10, 2, 2)).cumsum(axis=0) - 3)
    session = import_trial([tmp_path / "tracks.npy"], tmp_path / "session", Reading(fps=25))
    export(session.folder, tmp_path / "out", [Format.mp4])
    frames = decode(tmp_path / "out/overlay.mp4")
    assert len(frames) == 10 and all(len(pixels_of(fish, frames[-1][1])) > 30 for fish in range(2))
    with pytest.raises(UserError, match=r"lasts 0.40 s"):
        export(session.folder, tmp_path / "out", [Format.mp4], start=1)


def replay_of(folder, suffix, fps):
    """A replay's session without tracks, of a video with B-frames whose brightness counts its frames."""
    video = folder / f"footage{suffix}"
    with av.open(str(video), "w") as container:
        stream = container.add_stream(
            "mpeg4" if suffix == ".avi" else "libx264", 30, {"g": "12", "bf": "2", "b": "1M"}
        )
        stream.width, stream.height = 64, 48
        for k in range(50):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64), 5 * k, np.uint8), format="gray"))
            )
        container.mux(stream.encode(None))
    experiment = msgspec.to_builtins(Experiment(fish=1, camera=FileCamera(path=str(video), fps=fps)))
    sources, calibration = (FileReference.of(video),), Calibration.overhead((64, 48))
    create_session(
        folder / "s",
        Manifest(
            kind="replay",
            fish=1,
            fps=fps or 30,
            experiment=experiment,
            calibration=calibration,
            sources=sources,
        ),
    )
    writer, frames = RecordingWriter(folder / "s"), {}
    for frame in open_footage(video, fps).frames():
        writer.write(FrameArrived(frame=frame.number, time_s=frame.time_s, arrival_ns=0))
        frames[frame.number] = frame.image.mean()
    writer.close()
    return open_session(folder / "s"), video, frames


@pytest.mark.parametrize(
    ("suffix", "fps"), [(".mp4", None), (".mkv", None), (".avi", None), (".ts", None), (".mp4", 50)]
)
@pytest.mark.parametrize("span", [range(5), range(23, 40), range(48, 50)])
def test_a_replays_pictures_are_the_ones_tracked(tmp_path, suffix, fps, span):
    session, _, brightness = replay_of(tmp_path, suffix, fps)
    assert [(k, image.mean()) for k, image in open_pictures(session, span)] == [
        (k, brightness[k]) for k in span
    ]


def test_moved_footage_is_asked_for_and_checked(tmp_path):
    session, video, _ = replay_of(tmp_path, ".mp4", None)
    moved = shutil.move(video, tmp_path / "moved.mp4")
    with pytest.raises(UserError, match="--footage"):
        export(session.folder, tmp_path / "out", [Format.mp4])
    export(session.folder, tmp_path / "out", [Format.mp4], footage=moved)
    assert len(decode(tmp_path / "out/overlay.mp4")) == 50
    moved.write_bytes(moved.read_bytes() + b"\0")
    with pytest.raises(UserError, match="checksum"):
        export(session.folder, tmp_path / "other", [Format.mp4], footage=moved)
    assert not any((tmp_path / "other").iterdir())
