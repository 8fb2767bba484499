import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rig.errors import UserError

PLACES = (np.random.default_rng(0).normal(0, 3, (12, 2, 2)).cumsum(axis=0) + 1200).round(2)
ROWS = [(frame, fish + 1, *PLACES[frame, fish]) for frame in range(12) for fish in range(2)]


def table(header, rows, separator=","):
    return "".join(
        separator.join(map(str, row)) + "\n" for row in ([header.split(",")] if header else []) + list(rows)
    )


LONG = table("frame,fish,x,y", ROWS)
PAIRS = PLACES.reshape(12, 4).tolist()


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (LONG, None),
        ("\ufeffTank 3, x y positions\r\n\r\n" + LONG.replace("\n", ",\r\n") + ",,,,\r\n", None),
        (LONG.replace(",", ";").replace(".", ","), None),
        (table("Frame Number,Track ID,Centroid X (px),Centroid Y (px)", ROWS[::-1], "\t"), None),
        (
            table("frame,animal,x,y", [(f + 1, ("Fish 2", "fish 10")[k - 1], x, y) for f, k, x, y in ROWS]),
            None,
        ),
        (LONG.replace("\n3,1,", "\n3.0,1.0,"), None),
        (table("n,who,across,down", ROWS), "frame=n,fish=who,x=across,y=down"),
        (table("", ROWS, "  "), "frame=1,fish=2,x=3,y=4"),
        (table("x1,y1,x2,y2", PAIRS), None),
        (table("fish10_y,fish10_x,fish2_y,fish2_x", [row[::-1] for row in PAIRS]), None),
        (table("ann_x,ann_y,bob_x,bob_y", PAIRS), "x=*_x,y=*_y"),
        (table("a,b,c,d", PAIRS), "x=a,y=b,x=c,y=d"),
        ("Two tetras\n" + table("", PAIRS), None),
    ],
)
def test_one_school_in_many_spellings(imported, text, columns):
    assert_allclose(imported(text, fps=25, columns=columns).trajectories().positions_px, PLACES)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "is empty"),
        ("frame,fish,x,y\n", "no rows"),
        (table("n,who,across,down", ROWS), "Name others with --columns"),
        (table("", ROWS), "Name them by number"),
        (table("head_x,head_y,tail_x,tail_y", PAIRS), "isn't evident"),
        (table("x1,y1,x2,z2", PAIRS), "one x and one y for 2"),
        (LONG + "3,1,5,5\n", "lines 8 and 26"),
        (LONG + "12,1,about 5,5\n", "line 26, column x: 'about 5'"),
        (LONG + '12,1,"1,234",5\n', "line 26, column x: '1,234'"),
        (LONG + "12,1,5\n", "line 26: the row should have 4 cells"),
        (LONG + "12,,5,5\n", "must name the fish"),
        (LONG + "12.5,1,5,5\n", "no whole number"),
        (LONG + "1e12,1,5,5\n", "The limit is"),
        (LONG + "12,1,1e300,5\n", "can't be a place"),
        (LONG + "".join(f"0,{k},5,5\n" for k in range(3, 300)), "the limit is 200 fish"),
        ("frame,x,y\n0,5,\n1,6,\n", "no position"),
    ],
    ids=lambda value: value[-24:],
)
def test_doubtful_tables_are_refused_and_leave_nothing(imported, tmp_path, text, complaint):
    with pytest.raises(UserError, match=complaint):
        imported(text, fps=25)
    assert [path.suffix for path in tmp_path.iterdir()] == [".csv"]


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        table("frame,time,fish,x,y", [(row[0], *row) for row in ROWS]),
        table("time,fish,x,y", ROWS),
        table(
            "time,fish,x,y", [(40 * row[0], *row[1:]) for row in ROWS]
        ),  # milliseconds, but it doesn't say so
    ],
    ids=range(4),
)
def test_a_frame_rate_is_never_guessed(imported, text):
    with pytest.raises(UserError, match="--fps"):
        imported(text)


@pytest.mark.parametrize("fps", [15, 25, 29.97, 30, 59.94, 60])
@pytest.mark.parametrize("decimals", [2, 3, 9])
def test_rounded_times_give_even_ones_and_missing_rows_are_gaps(imported, fps, decimals):
    frames = np.delete(np.arange(900), [50, 51, 52])
    rows = [(round(7 + k / fps, decimals), 100 + k, 100 + k % 7) for k in frames]
    session = imported(table("time_s,x,y", rows))
    assert session.manifest.fps == pytest.approx(fps, rel=2e-4)
    assert_allclose(np.diff(session.times), 1 / session.manifest.fps)
    assert_array_equal(np.flatnonzero(np.isnan(session.trajectories().positions[:, 0, 0])), [50, 51, 52])


def test_uneven_times_are_kept_unless_fps_overrides_them(imported):
    times = np.arange(12) * 40 + np.tile([0, 6, 3], 4)
    text = table("frame,time_ms,x1,y1,x2,y2", [(k, times[k], *PAIRS[k]) for k in range(12)])
    assert_allclose(imported(text).times, times / 1000)
    assert_allclose(imported(text, fps=50).times, np.arange(12) / 50)


def test_every_fifth_frame_is_a_fifth_of_the_rate(imported):
    session = imported(table("frame,fish,x,y", [(5 * row[0], *row[1:]) for row in ROWS]), fps=60)
    assert session.manifest.fps == 12
    assert_allclose(session.trajectories().positions, PLACES)


@pytest.mark.parametrize("marker", ["0,0", "-1,-1", "NaN,NaN", ",", "inf,inf", "NA,5"])
def test_every_way_to_mark_a_lost_fish(imported, marker):
    lost = "".join(f"{frame},1,{marker}\n" for frame in (12, 13))
    paths = imported(LONG + lost, fps=25).trajectories()
    assert np.isnan(paths.positions[12:]).all() and (paths.confidence[12:] == 0).all()
    assert_allclose(paths.positions[:12], PLACES)


def test_the_origin_is_a_place_if_it_lies_in_the_tank(imported):
    session = imported("frame,x_mm,y_mm\n0,0,0\n1,0,0\n2,-10,20\n", fps=25, px_per_cm=4)
    paths = session.trajectories()
    assert paths.positions[:, 0].tolist() == [[0, 0], [0, 0], [-1, 2]]
    assert (session.manifest.calibration.unit, paths.positions_px[2, 0].tolist()) == ("cm", [-4, 8])
