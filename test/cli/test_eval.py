import json

import cv2
import numpy as np
import pytest
from gate_scenes import filmed, frames_and_plates, water
from support import hazed, steel, write_video

from uw_enhance_ros.simulation.flyover import Flyover

ALL = "--measures", "picture", "steadiness", "maps", "gate"


def evaluate(cli, tmp_path, *arguments):
    status, shown, errors = cli(
        "eval", *arguments, "--json", tmp_path / "figures.json", "--overwrite"
    )
    assert status == 0, errors
    return json.loads((tmp_path / "figures.json").read_text())["models"], shown


def test_eval_scores_pairs_and_says_which_path_it_used(cli, tmp_path):
    for side, picture in (("input", hazed(steel(), 0.4)), ("reference", steel())):
        (tmp_path / side).mkdir()
        cv2.imwrite(str(tmp_path / side / "a.png"), picture)
    models = "--model", "rovnet", "clahe", "--measures", "scores", "inspection"
    models += "--weights", "lsui"  # the set that aims at a reference; the default lifts texture
    figures, shown = evaluate(cli, tmp_path, tmp_path, *models, "--sheet", tmp_path / "out/s.png")
    assert "render: grid" in shown
    assert figures["rovnet"]["psnr"] > figures["raw"]["psnr"] + 3
    assert figures["raw"]["haze_gain"] == pytest.approx(1)
    assert cv2.imread(str(tmp_path / "out/s.png")).shape == (320, 4 * 320, 3)
    figures, shown = evaluate(cli, tmp_path, tmp_path / "input", "--render", "native")
    assert ("render: native" in shown, list(figures["rovnet"])) == (True, ["uciqe", "uiqm"])

    (tmp_path / "input/a.png").rename(tmp_path / "input/b.png")
    assert "b.png has no picture of that name" in cli("eval", tmp_path)[2]


def test_eval_measures_flicker_on_a_clip_and_agreement_with_range(cli, tmp_path):
    clip = write_video(tmp_path / "clip.mp4")
    smooth, rough = (
        evaluate(cli, tmp_path, clip, "--smoothing", s)[0]["rovnet"]["flicker"] for s in (0.3, 0)
    )
    assert smooth < rough / 2
    dive = Flyover(320, 180, 1)
    (tmp_path / "r").mkdir()
    cv2.imwrite(str(tmp_path / "r/a.png"), next(iter(dive)))
    cv2.imwrite(str(tmp_path / "r/a_range_mm.png"), (dive.range * 1000).astype(np.uint16))
    assert evaluate(cli, tmp_path, tmp_path / "r")[0]["rovnet"]["range_agreement"] > 0.6


def save(folder, *pictures):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}.png"), filmed(picture[::2, ::2]))
    return folder


def test_eval_needs_no_truth_for_a_users_pictures_and_has_the_baseline_beside_them(cli, tmp_path):
    folder = save(tmp_path / "dive", frames_and_plates(), water())
    figures, _ = evaluate(cli, tmp_path, folder, *ALL, "--model", "ulap", "baseline")
    assert figures["ulap"]["usable"] == 0.5
    assert figures["raw"]["mark_gain_least"] == pytest.approx(1, abs=1e-3)
    assert figures["baseline"]["mark_gain_median"] > 1.2
    assert figures["baseline"]["exposure_error_after_1s_worst"] == 0
    assert set(figures["ulap"]) - set(figures["baseline"]) == {
        "structure_share",
        "usable",
        "same_verdict_at_360p_and_1080p",
    }


def test_eval_takes_each_truth_from_its_subfolder(cli, tmp_path):
    scene, folder = frames_and_plates(), tmp_path / "set"
    save(folder / "turbid", *(t * scene + (1 - t) * water(glow=0) for t in (1, 0.1)))
    assert "nothing for scores" in cli("eval", folder)[2]
    for name, picture in (("murky", scene), ("empty", water()), ("drydock", scene)):
        save(folder / name, picture)
    found = evaluate(cli, tmp_path, folder, "--measures", "picture", "maps", "gate")[0]["rovnet"]
    assert (found["usable"], found["empty_usable"], found["empty_captioned_usable"]) == (1, 0, 0)
    assert {"murk_orb_matches", "murk_t_error", "wall_t_spread", "empty_noise_gain"} < set(found)

    cv2.imwrite(str(folder / "turbid/2.png"), steel())
    assert "2.png must be 320×180" in cli("eval", folder, "--measures", "picture")[2]


def test_eval_gives_a_clips_share_of_each_cause(cli, tmp_path):
    frames = [filmed(frames_and_plates()[::2, ::2], seed=i) for i in range(5)]
    clip = write_video(tmp_path / "clip.mp4", frames + [frames[0] * 0] * 15)
    arguments = "--measures", "gate", "--model", "ulap", "--sheet", tmp_path / "s.png"
    found = evaluate(cli, tmp_path, clip, *arguments)[0]["ulap"]
    assert (found["usable"], found["black"], found["frozen"]) == (0.25, 0.75, 0)
    assert cv2.imread(str(tmp_path / "s.png")).shape == (10 * 180, 2 * 320, 3)


def test_eval_replaces_nothing_unasked_and_never_an_input(cli, tmp_path):
    picture = save(tmp_path / "set/murky", water()) / "0.png"
    before = picture.read_bytes()
    assert "an input" in cli("eval", tmp_path / "set", "--sheet", picture, "--overwrite")[2]
    (tmp_path / "old.json").write_text("{}")
    assert "--overwrite" in cli("eval", tmp_path / "set", "--json", tmp_path / "old.json")[2]
    assert (picture.read_bytes(), (tmp_path / "old.json").read_text()) == (before, "{}")
