import re
import tomllib

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.console_driving import with_console
from rig.errors import UserError
from rig.experiment.files import load_calibration
from rig.experiment.model import Tank
from rig.preparation.clicking import save_tank
from rig.virtual.optics import true_calibration, true_corners_px

SIZE = true_calibration().camera_size
EXPERIMENT = """# Zoë's rig
fish = 5

[tank] # the old one
shape = "square" # as ever
size_cm = 40 # measured twice

[[protocol.conditions]]
label = "lead"
seconds = 5
pattern = "patch"
policy = "leader"
goal_cm = [32, 8] # by the filter
"""


def test_clicking_the_corners_calibrates_the_rig(page, click_pixel, tmp_path):
    file = tmp_path / "experiment.toml"
    file.write_text(EXPERIMENT + '[camera]\nkind = "virtual"\nfps = 25\n', "utf-8")
    with with_console("calibrate", file, "--click") as (command, url):
        page.goto(url)
        expect(page.locator("#sharpness")).to_contain_text("best so far")
        for corner in true_corners_px()[[2, 0, 1, 3]]:
            click_pixel(corner, SIZE)
        page.click("#calibrate")
        expect(page.locator("#outcome")).to_contain_text(re.compile(r"within 0\.\d+ mm RMS"))
        expect(page.locator("#switch")).to_contain_text("Show the camera")
        page.click("#done")
        assert command.wait(120) == 0
    clicked = tomllib.loads(file.read_text("utf-8"))["tank"]["outline_px"]
    np.testing.assert_allclose(clicked, true_corners_px()[[2, 0, 1, 3]], atol=2)
    fitted, places = load_calibration(tmp_path / "calibration.json", SIZE), np.array([[5.0, 5], [30, 20]])
    landed = true_calibration().projector_to_tank(fitted.tank_to_projector(places))
    np.testing.assert_allclose(landed, places, atol=0.15)


def test_clicking_a_rim_in_footage_gives_a_file_for_replay(
    shoalrig, filmed_trial, page, click_pixel, tmp_path
):
    video, out = filmed_trial.folder / "video.mkv", tmp_path / "rim.json"
    with with_console("calibrate", video, "--out", out) as (command, url):
        page.goto(url)
        expect(page.locator("#sharpness")).to_contain_text("best so far")
        page.select_option("#shape", "round")
        for angle in np.arange(6):
            click_pixel((500 + 400 * np.cos(angle), 480 + 400 * np.sin(angle)), SIZE)
        expect(page.locator("#advice")).to_contain_text("Type the floor's diameter")
        page.fill("#width", "0")
        expect(page.locator("#advice")).to_contain_text("from 1 to 1000")
        page.fill("#width", "50")
        page.click("#calibrate")
        expect(page.locator("#outcome")).to_contain_text("--calibration")
        page.click("#done")
        assert command.wait(120) == 0
    in_tank = load_calibration(out, SIZE).camera_to_tank(np.array([[500.0, 480], [900, 480]]))
    np.testing.assert_allclose(in_tank, [[25, 25], [50, 25]], atol=0.2)
    assert "already exists" in shoalrig("calibrate", video, "--out", out, status=2).stderr


def test_a_script_without_an_outline_gets_a_message_and_no_console(shoalrig, filmed_trial, tmp_path):
    file, video = tmp_path / "experiment.toml", filmed_trial.folder / "video.mkv"
    file.write_text(f"{EXPERIMENT}[camera]\nkind = 'file'\npath = '{video}'\n", "utf-8")
    done = shoalrig("calibrate", file, status=2)
    assert "outline_px" in done.stderr and "--click" in done.stderr and "Console" not in done.stdout


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_saving_a_tank_changes_nothing_else(tmp_path, newline):
    file = tmp_path / "experiment.toml"
    file.write_text(EXPERIMENT, "utf-8", newline=newline)
    tank = Tank(
        shape="rectangle", size_cm=(50.0, 30.0), outline_px=((1, 2), (500.5, 2), (500, 300), (1, 300))
    )
    assert save_tank(file, tank).tank == tank
    lines = [line for line in file.read_bytes().decode().split(newline) if not line.startswith("outline_px")]
    assert "\n".join(lines) == EXPERIMENT.replace("square", "rectangle").replace("40", "[50.0, 30.0]")

    saved = file.read_bytes()
    with pytest.raises(UserError, match=r"With this tank, .*experiment.toml: .*goal_cm lies outside"):
        save_tank(file, Tank(size_cm=20.0))
    assert file.read_bytes() == saved and list(tmp_path.iterdir()) == [file]
