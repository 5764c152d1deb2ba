import json

import cv2
import pytest

from roombox.commands.main import main


def figures(capsys, *arguments):
    assert main(["eval", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_shipped_model_holds_its_error_on_hedau(shared_data, tmp_path, capsys):
    found = figures(capsys, "hedau", shared_data / "hedau", "--sheet", tmp_path / "worst.jpg")
    assert found["pictures"] == 209
    assert found["pixel error %"] < 6.2
    assert found["tracking %"] >= 85
    assert found["pixel error % when not"] > 1.5 * found["pixel error % when tracking"]
    assert cv2.imread(str(tmp_path / "worst.jpg")).shape == (960, 1600, 3)


def test_most_wrong_rooms_that_are_not_boxes_are_not_trusted(shared_data, capsys):
    assert figures(capsys, "panoramas", shared_data / "panoramas" / "not-a-box")["tracking % of those"] <= 25


def test_tracking_beats_solving_cold_on_real_turns(shared_data, capsys):
    found = figures(capsys, "turns", shared_data / "panoramas" / "val", "--count", 4)
    assert found["tracked over cold"] < 1
    assert found["median floor plan error %"] < 15


def test_the_tracker_is_right_again_soon_after_a_cut(shared_data, capsys):
    found = figures(capsys, "cuts", shared_data / "panoramas" / "val", "--count", 8)
    assert found["cuts"] == 7 and found["still tracking the old room %"] == 0
    assert found["pixel error % 5 frames after"] < found["cold pixel error % there"] + 2


def test_odometry_holds_an_anchor_on_a_walk(capsys):
    found = figures(capsys, "walks", "--count", 3, "--given", "lens", "height", "odometry")
    assert found["median rotation error, degrees"] < 2
    assert found["median anchor drift at the end, cm"] < 10


def test_a_real_walk_is_run_three_ways_and_drawn(shared_data, tmp_path, capsys):
    runs = figures(capsys, "walk", shared_data / "video" / "hololens", "--stride", 8, "--plan", tmp_path / "plan.png")
    assert list(runs) == ["lens poses depth", "lens poses", "lens"]
    assert [(run["frames"], run["depth maps given"]) for run in runs.values()] == [(47, 47), (47, 0), (47, 0)]
    assert cv2.imread(str(tmp_path / "plan.png")).std() > 10


def test_each_disturbance_is_given_what_it_needs_and_has_an_undisturbed_run(capsys):
    runs = figures(capsys, "walks", "--count", 1, "--stride", 20, "--given", "lens", "--disturb", "blur", "feet-depth")
    assert list(runs) == ["undisturbed: lens", "blur: lens", "undisturbed: lens depth", "feet-depth: lens depth"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["walk", "nowhere"], "truth.json"),
        (["walks", "--plan", "plan.png"], "--plan"),
        (["renders", "--disturb", "blur"], "--disturb"),
        (["walks", "--disturb", "fog"], "exposure-step"),
        (["walks", "--stride", "500"], "--stride"),
        (["walk", "nowhere", "--given", "odometry"], "odometry"),
    ],
)
def test_what_cannot_be_scored_is_named(arguments, named, capsys):
    assert main(["eval", *arguments]) == 2
    assert named in capsys.readouterr().err


def test_renders_need_no_data(capsys):
    assert figures(capsys, "renders", "--count", 20)["pixel error %"] < 12


@pytest.mark.parametrize("arguments", [["hedau"], ["hedau", "nowhere"], ["renders", "."], ["turns", "nowhere"]])
def test_a_missing_or_surplus_folder_is_one_message(arguments, capsys):
    assert main(["eval", *arguments]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
