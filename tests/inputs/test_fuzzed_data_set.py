import cv2
import numpy as np
import pytest

from tracker import TrackerError
from tracker.training.dataset import read_dataset

LABEL = "0 0.5 0.5 0.4 0.2 0.7 0.5 2 0.5 0.5 2 0.3 0.5 2\n"


@pytest.fixture
def data_set(tmp_path):
    for kind in ("images", "labels"):
        (tmp_path / kind).mkdir()
    cv2.imwrite(str(tmp_path / "images" / "a.png"), np.full((50, 100), 170, np.uint8))
    (tmp_path / "labels" / "a.txt").write_text(LABEL)
    (tmp_path / "data.yaml").write_text("train: images\nval: [images]\nkpt_shape: [3, 3]\n")
    return tmp_path / "data.yaml"


@pytest.mark.parametrize("name", ["data.yaml", "labels/a.txt"])
def test_a_damaged_data_set_gives_fish_of_a_usable_size_or_a_message(fuzz, data_set, name):
    def read(_):
        for samples in read_dataset(data_set):
            for _, poses, _, length in samples:
                assert np.isfinite(poses).all() and 1 <= length < 1000

    assert read_dataset(data_set)[0][0][1][0, :, 0] == pytest.approx([69.5, 49.5, 29.5])
    fuzz(data_set.parent / name, read, 100)


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("0 50 25 40 10 70 25 2 50 25 2 30 25 2", "shares of the picture"),
        ("0 0.5 0.5 0.4 0.2" + " 0.5 0.5 2" * 3, "no length"),
        (LABEL * 250_000, "10 MB"),
    ],
    ids=["pixels", "point", "huge"],
)
def test_labels_that_cant_be_right_are_refused(data_set, label, message):
    (data_set.parent / "labels" / "a.txt").write_text(label)
    with pytest.raises(TrackerError, match=message):
        read_dataset(data_set)
